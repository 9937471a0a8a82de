// SPDX-License-Identifier: GPL-2.0-only
/*
 * The list of active ports, against a plain model on random fabrics. The model
 * reads the software HCAs' own fields, and nothing of ibtl.
 */

#include "fixture/fixture.h"

#define FABRICS		30
#define REQUESTS	200
#define MAX_HCAS	4
#define MAX_PORTS	3
#define SLOTS		3
#define MAX_ENTRIES	(MAX_HCAS * MAX_PORTS * SLOTS)

struct model {
	struct rnd_state random;
	struct swhca *hcas[MAX_HCAS];	/* newest first */
	int nhcas;

	ibtl_cm_port_list_t list[MAX_ENTRIES];
	int count;
	ibt_status_t noted;
};

static u32 below(struct model *m, u32 limit)
{
	return prandom_u32_state(&m->random) % limit;
}

/* Few values, so that whole GIDs and GUID halves repeat. A zero half is an empty slot. */
static ib_gid_t random_gid(struct model *m)
{
	return gid_of(SWHCA_PREFIX + !below(m, 4), below(m, 3) ? 1 + below(m, 6) : 0);
}

static struct swhca *random_hca(struct kunit *test, struct model *m, u64 guid)
{
	struct swhca_config config = { guid, 1 + below(m, MAX_PORTS), NULL, 1, 1 + below(m,
											 SLOTS) };
	struct swhca *hca = swhca_alloc(&config);
	u32 port, slot;

	KUNIT_ASSERT_NOT_NULL(test, hca);
	hca->attr.device_cap_flags = below(m, 4) ? IB_DEVICE_AUTO_PATH_MIG : 0;
	for (port = 1; port <= config.nports; port++) {
		hca->ports[port].attr.state = below(m, 4) ? IB_PORT_ACTIVE : 1 + below(m, 3);
		hca->ports[port].attr.max_mtu = IB_MTU_1024 + below(m, 3);
		for (slot = 0; slot < config.ngids; slot++) {
			ib_gid_t gid = random_gid(m);

			swhca_set_gid(hca, port, slot, gid.gid_prefix, gid.gid_guid);
		}
	}
	KUNIT_EXPECT_EQ(test, swhca_register(hca), 0);
	return hca;
}

static ib_gid_t slot_gid(const struct swhca_port *port, u32 slot)
{
	u64 guid = be64_to_cpu(port->gids[slot].global.interface_id);

	return gid_of(guid ? be64_to_cpu(port->gids[slot].global.subnet_prefix) : 0, guid);
}

static bool on_two_subnets(const struct swhca *hca)
{
	const struct swhca_port *a, *b;

	for (a = &hca->ports[1]; a <= &hca->ports[hca->nports]; a++)
		for (b = &hca->ports[1]; b < a; b++)
			if (a->attr.state == IB_PORT_ACTIVE && b->attr.state == IB_PORT_ACTIVE &&
			    slot_gid(a, 0).gid_prefix != slot_gid(b, 0).gid_prefix)
				return true;
	return false;
}

static void visit_port(struct model *m, const struct swhca *hca, u32 num, ibt_mtu_req_t mtu)
{
	const struct swhca_port *port = &hca->ports[num];
	u32 slot;

	if (port->attr.state != IB_PORT_ACTIVE) {
		m->noted = IBT_HCA_PORT_NOT_ACTIVE;
		return;
	}
	if (mtu.r_mtu && mtu.r_selector == IBT_GT && !(port->attr.max_mtu > mtu.r_mtu))
		return;
	if (mtu.r_mtu && mtu.r_selector == IBT_EQU && !(port->attr.max_mtu >= mtu.r_mtu))
		return;

	for (slot = 0; slot < port->attr.gid_tbl_len; slot++)
		if (slot_gid(port, slot).gid_guid)
			m->list[m->count++] = (ibtl_cm_port_list_t){
				.p_hca_guid = be64_to_cpu(hca->ibdev.node_guid),
				.p_sgid = slot_gid(port, slot),
				.p_base_lid = port->attr.lid,
				.p_mtu = port->attr.max_mtu,
				.p_sgid_ix = slot,
				.p_port_num = num,
				.p_multism = on_two_subnets(hca),
			};
}

static void visit_hca(struct model *m, const struct swhca *hca, const ibt_path_attr_t *attr,
		      u32 flags)
{
	u32 num;

	if (attr->pa_hca_guid && attr->pa_hca_guid != be64_to_cpu(hca->ibdev.node_guid))
		return;
	if ((flags & IBT_PATH_APM) && !hca->attr.device_cap_flags) {
		m->noted = IBT_APM_NOT_SUPPORTED;
		return;
	}
	for (num = 1; num <= hca->nports; num++)
		if (!attr->pa_hca_port_num || attr->pa_hca_port_num == num)
			visit_port(m, hca, num, attr->pa_mtu);
}

/* Leaves the entries of the first HCA that has so many. */
static bool take_first_hca_with(struct model *m, int least, const ibt_path_attr_t *attr)
{
	int i;

	for (i = 0; i < m->nhcas; i++) {
		m->count = 0;
		visit_hca(m, m->hcas[i], attr, IBT_PATH_APM);
		if (m->count >= least)
			return true;
	}
	return false;
}

static void move_back(struct model *m, int from, int to)
{
	for (; from > to; from--)
		swap(m->list[from], m->list[from - 1]);
}

static void order_by_mtu(struct model *m)
{
	int i, j;

	for (i = 0; i < m->count; i++)
		for (j = i + 1; j < m->count; j++)
			if (m->list[j].p_mtu > m->list[i].p_mtu)
				move_back(m, j, i);
}

static void spread(struct model *m)
{
	int i, j;

	for (i = 1; i < m->count; i++) {
		for (j = i; j < m->count && m->list[j].p_hca_guid == m->list[i - 1].p_hca_guid;)
			j++;
		move_back(m, j < m->count ? j : i, i);
	}
}

static int preferred(const struct model *m, ib_gid_t gid)
{
	int i;

	for (i = 0; i < m->count; i++)
		if (!memcmp(&m->list[i].p_sgid, &gid, sizeof(gid)))
			return i;
	for (i = 0; i < m->count; i++)
		if (gid.gid_guid && m->list[i].p_sgid.gid_guid == gid.gid_guid)
			return i;
	return 0;
}

static ibt_status_t run_model(struct model *m, ibt_path_attr_t *attr, u32 flags)
{
	int i;

	m->count = 0;
	m->noted = IBT_NO_HCAS_AVAILABLE;
	for (i = 0; i < m->nhcas; i++)
		visit_hca(m, m->hcas[i], attr, flags);
	if (!m->count)
		return m->noted;

	if ((flags & IBT_PATH_APM) && !attr->pa_hca_guid) {
		if (!take_first_hca_with(m, 2, attr))
			take_first_hca_with(m, 1, attr);
		attr->pa_hca_guid = m->list[0].p_hca_guid;
	}
	if (!(flags & IBT_PATH_APM)) {
		if (attr->pa_mtu.r_selector == IBT_GT || (flags & IBT_PATH_AVAIL))
			order_by_mtu(m);
		if (flags & IBT_PATH_AVAIL)
			spread(m);
	}

	i = preferred(m, attr->pa_sgid);
	swap(m->list[0], m->list[i]);
	return IBT_SUCCESS;
}

static void spell(char text[128], const ibtl_cm_port_list_t *entry)
{
	snprintf(text, 128, "%llx/%u/%u %llx:%llx lid=%u mtu=%d sm=%u multi=%u of %u",
		 entry->p_hca_guid, entry->p_port_num, entry->p_sgid_ix, entry->p_sgid.gid_prefix,
		 entry->p_sgid.gid_guid, entry->p_base_lid, entry->p_mtu, entry->p_multism,
		 entry->p_multi, entry->p_count);
}

static void compare_lists(struct kunit *test, struct model *m, const ibtl_cm_port_list_t *list)
{
	char got[128], want[128];
	bool several = false;
	int i;

	for (i = 0; i < m->count; i++)
		several |= m->list[i].p_hca_guid != m->list[0].p_hca_guid;

	for (i = 0; i < min_t(int, m->count, list->p_count); i++) {
		m->list[i].p_count = m->count;
		m->list[i].p_multi = (m->list[i].p_multism ? IBTL_CM_MULTI_SM : 0) |
				     (several ? IBTL_CM_MULTI_HCA : 0);
		spell(got, &list[i]);
		spell(want, &m->list[i]);
		KUNIT_EXPECT_STREQ_MSG(test, got, want, "entry %d", i);
		KUNIT_EXPECT_NULL(test, list[i].p_saa_hdl);
	}
}

/* Returns the status, once ibtl and the model agree on it. */
static ibt_status_t try_request(struct kunit *test, struct model *m)
{
	u32 flags = below(m, 0x80) & ~0x2 & (below(m, 2) ? ~IBT_PATH_APM : ~0);
	ibtl_cm_port_list_t *list = ERR_PTR(-1);
	ibt_path_attr_t attr = {}, expected;
	ibt_status_t status;

	attr.pa_hca_guid = below(m, 3) ? 0 : GUID + below(m, MAX_HCAS);
	attr.pa_hca_port_num = below(m, 3) ? 0 : 1 + below(m, MAX_PORTS);
	attr.pa_mtu.r_mtu = below(m, 2) ? 0 : 1 + below(m, 5);
	attr.pa_mtu.r_selector = below(m, 4);
	attr.pa_sgid = random_gid(m);
	expected = attr;

	status = run_model(m, &expected, flags);
	EXPECT_STATUS(test, ibtl_cm_get_active_plist(&attr, flags, &list), status);
	KUNIT_EXPECT_EQ(test, attr.pa_hca_guid, expected.pa_hca_guid);
	KUNIT_EXPECT_EQ(test, !list, status != IBT_SUCCESS);
	if (list && status == IBT_SUCCESS)
		compare_lists(test, m, list);
	ibtl_cm_free_active_plist(list);
	return status;
}

static void list_is_the_models(struct kunit *test)
{
	struct model *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);
	int fabric, i, found = 0, no_apm = 0, not_active = 0;

	KUNIT_ASSERT_NOT_NULL(test, m);
	if (ibt_hw_is_present())
		kunit_skip(test, "this machine has RDMA devices");
	seed_random(test, &m->random);

	for (fabric = 0; fabric < FABRICS && test->status != KUNIT_FAILURE; fabric++) {
		m->nhcas = fabric % (MAX_HCAS + 1);
		for (i = m->nhcas - 1; i >= 0; i--)
			m->hcas[i] = random_hca(test, m, GUID + i);

		for (i = 0; i < REQUESTS && test->status != KUNIT_FAILURE; i++) {
			ibt_status_t status = try_request(test, m);

			found += status == IBT_SUCCESS;
			no_apm += status == IBT_APM_NOT_SUPPORTED;
			not_active += status == IBT_HCA_PORT_NOT_ACTIVE;
		}

		for (i = 0; i < m->nhcas; i++)
			swhca_free(m->hcas[i]);
	}

	/* The fabrics were not all dull. */
	KUNIT_EXPECT_GT(test, min3(found, no_apm, not_active), 0);
}

static struct kunit_case plist_cases[] = {
	KUNIT_CASE(list_is_the_models),
	{}
};

IBTL_SUITE(plist, fixture_init);
