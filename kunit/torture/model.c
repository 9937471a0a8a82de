// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random sequences of calls, one at a time, against a plain model of the contract.
 * Values come from small sets, so that they collide, and arguments are often wrong.
 */

#include "torture.h"

#define DEVICES	3
#define PORTS	2
#define CLIENTS	3
#define SLOTS	4

struct model_port {
	enum ib_port_state state;
	u16 lid;
	bool is_sm;
	u16 pkeys[SLOTS];
	u64 prefix;
	u64 guids[SLOTS];
};

struct model_device {
	struct swhca *hca;		/* NULL while unplugged */
	u32 arrival;
	bool phci;
	struct model_port ports[PORTS + 1];
};

struct model_handle {
	ibt_hca_hdl_t hdl;		/* NULL while closed */
	bool dead;
	void *priv;
};

struct model_client {
	ibt_clnt_hdl_t clnt;		/* NULL while detached */
	int services;
	struct model_handle handles[DEVICES];
};

struct model {
	struct kunit *test;
	struct rnd_state random;
	u32 steps;
	bool failed;
	struct model_device devices[DEVICES];
	struct model_client clients[CLIENTS];
	ibtl_cm_port_list_t sources[DEVICES * PORTS * SLOTS];

	/* What this step is about. */
	struct model_device *device;
	struct model_client *client;
	struct model_handle *handle;
	u64 guid;
	u32 num;
	struct model_port *port;	/* NULL if @num is none */
	bool by_guid;
};

static bool agree(struct model *m, u64 got, u64 want, const char *text)
{
	KUNIT_EXPECT_EQ_MSG(m->test, got, want, "step %u: %s", m->steps, text);
	m->failed |= got != want;
	return got == want;
}

#define AGREE(m, got, want) agree(m, (u64)(got), (u64)(want), #got)
/* Checks a status, and says whether there is an answer to check too. */
#define GIVES(m, call, want) (AGREE(m, call, want) && (want) == IBT_SUCCESS)
#define EITHER(m, name, ...) \
	((m)->by_guid ? name##_byguid((m)->guid, __VA_ARGS__) : name((m)->handle->hdl, __VA_ARGS__))
#define PICK(m, ...)								\
({										\
	static const u64 __set[] = { __VA_ARGS__ };				\
										\
	__set[below(&(m)->random, ARRAY_SIZE(__set))];				\
})

static u16 some_pkey(struct model *m)
{
	return PICK(m, 0, 0x8000, 0x0001, 0x8001, 0x0002, 0x8002, 0x7fff, 0xffff);
}

static ib_gid_t some_gid(struct model *m)
{
	return gid_of(PICK(m, SWHCA_PREFIX, SWHCA_PREFIX, 1), below(&m->random, 6));
}

static u64 guid_at(struct model *m, const struct model_device *device)
{
	return GUID + (device - m->devices);
}

static bool is_live(const struct model_handle *handle)
{
	return handle->hdl && !handle->dead;
}

static ibt_status_t reach_hca(struct model *m)
{
	if (m->by_guid)
		return m->device->hca ? IBT_SUCCESS : IBT_HCA_INVALID;
	return is_live(m->handle) ? IBT_SUCCESS : IBT_HCA_HDL_INVALID;
}

static ibt_status_t reach_port(struct model *m)
{
	return reach_hca(m) ?: m->port ? IBT_SUCCESS : IBT_HCA_PORT_INVALID;
}

static bool is_up(const struct model_port *port)
{
	return port->state == IB_PORT_ACTIVE;
}

static u16 shown_lid(const struct model_port *port)
{
	return port->state >= IB_PORT_ARMED ? port->lid : 0;
}

static ib_gid_t shown_gid(const struct model_port *port, u32 slot)
{
	return gid_of(port->guids[slot] ? port->prefix : 0, port->guids[slot]);
}

static bool same_gid(ib_gid_t a, ib_gid_t b)
{
	return a.gid_prefix == b.gid_prefix && a.gid_guid == b.gid_guid;
}

/* SLOTS if it is not there. */
static u16 slot_of(const struct model_port *port, u16 pkey)
{
	u16 i;

	for (i = 0; i < SLOTS && port->pkeys[i] != pkey; i++)
		;
	return i;
}

static u16 default_slot(const struct model_port *port)
{
	u16 i;

	for (i = 0; is_up(port) && i < SLOTS; i++)
		if (port->pkeys[i] > 0x8000)
			return i;
	return 0;
}

/* The newest device that came before @after, or of all for NULL. */
static struct model_device *next_device(struct model *m, const struct model_device *after)
{
	struct model_device *device, *best = NULL;

	for (device = m->devices; device < m->devices + DEVICES; device++)
		if (device->hca && (!after || device->arrival < after->arrival) &&
		    (!best || device->arrival > best->arrival))
			best = device;
	return best;
}

static void scramble_port(struct model *m, u32 num)
{
	struct model_port *port = &m->device->ports[num];
	struct swhca *hca = m->device->hca;
	u32 i;

	port->state = PICK(m, IB_PORT_DOWN, IB_PORT_INIT, IB_PORT_ARMED, IB_PORT_ACTIVE,
			   IB_PORT_ACTIVE, IB_PORT_ACTIVE);
	port->lid = below(&m->random, 0xc000);
	port->prefix = some_gid(m).gid_prefix;
	hca->ports[num].attr.state = port->state;
	hca->ports[num].attr.lid = port->lid;
	for (i = 0; i < SLOTS; i++) {
		port->pkeys[i] = some_pkey(m);
		port->guids[i] = some_gid(m).gid_guid;
		hca->ports[num].pkeys[i] = port->pkeys[i];
		swhca_set_gid(hca, num, i, port->prefix, port->guids[i]);
	}
}

static void unplug(struct model *m, struct model_device *device)
{
	u32 i;

	if (device->hca)
		swhca_free(device->hca);
	*device = (struct model_device){};
	for (i = 0; i < CLIENTS; i++)
		m->clients[i].handles[device - m->devices].dead = true;
}

static void change_hardware(struct model *m)
{
	struct swhca_config config = { m->guid, PORTS, NULL, SLOTS, SLOTS };
	struct model_device *device = m->device;
	ibt_hca_portinfo_t *info = NULL;
	uint_t num, size;

	if (!device->hca) {
		device->hca = swhca_alloc(&config);
		KUNIT_ASSERT_NOT_NULL(m->test, device->hca);
		device->arrival = m->steps;
		for (num = 1; num <= PORTS; num++)
			scramble_port(m, num);
		AGREE(m, swhca_register(device->hca), 0);
	} else if (m->port) {
		scramble_port(m, m->num);
		swhca_event(device->hca, m->num, IB_EVENT_GID_CHANGE);
		swhca_event(device->hca, m->num, IB_EVENT_PKEY_CHANGE);
		AGREE(m, ibt_query_hca_ports_byguid(m->guid, m->num, &info, &num, &size), 0);
		ibt_free_portinfo(info, 0);
	} else if (one_in(&m->random, 4)) {
		unplug(m, device);
	}
}

static void attach_or_detach(struct model *m)
{
	ibt_clnt_modinfo_t modinfo = { PICK(m, IBTI_V3, IBTI_V4, IBTI_V4), IBT_GENERIC, NULL, NULL,
				       "model" };
	struct model_client *client = m->client;
	bool busy = client->services;
	u32 i;

	if (!client->clnt) {
		AGREE(m, ibt_attach(&modinfo, NULL, NULL, &client->clnt),
		      modinfo.mi_ibt_version == IBTI_V4 ? IBT_SUCCESS : IBT_NOT_SUPPORTED);
		return;
	}

	for (i = 0; i < DEVICES; i++)
		busy |= is_live(&client->handles[i]);
	if (GIVES(m, ibt_detach(client->clnt), busy ? IBT_HCA_RESOURCES_NOT_FREED : IBT_SUCCESS))
		*client = (struct model_client){};
}

static void count_services(struct model *m)
{
	int delta = m->client->services ? -1 : one_in(&m->random, 4);

	ibtl_cm_change_service_cnt(m->client->clnt, delta);
	if (m->client->clnt)
		m->client->services += delta;
}

static void open_handle(struct model *m)
{
	ibt_status_t want = !m->client->clnt ? IBT_INVALID_PARAM :
			    !m->device->hca ? IBT_HCA_INVALID :
			    is_live(m->handle) ? IBT_HCA_IN_USE : IBT_SUCCESS;
	ibt_hca_hdl_t hdl = NULL;

	if (GIVES(m, ibt_open_hca(m->client->clnt, m->guid, &hdl), want)) {
		AGREE(m, ibt_close_hca(m->handle->hdl), m->handle->hdl ? 0 : IBT_HCA_HDL_INVALID);
		*m->handle = (struct model_handle){ hdl };
	}
	AGREE(m, hdl == (is_live(m->handle) ? m->handle->hdl : NULL), true);
}

static void close_handle(struct model *m)
{
	if (one_in(&m->random, 2))
		return;
	AGREE(m, ibt_close_hca(m->handle->hdl), m->handle->hdl ? 0 : IBT_HCA_HDL_INVALID);
	*m->handle = (struct model_handle){};
}

static void ask_about_handle(struct model *m)
{
	struct model_handle *handle = m->handle;
	ibt_status_t want = !m->client->clnt ? IBT_INVALID_PARAM :
			    is_live(handle) ? IBT_SUCCESS : IBT_HCA_INVALID;
	ibt_hca_hdl_t found;

	if (GIVES(m, ibt_hca_guid_to_handle(m->client->clnt, m->guid, &found), want))
		AGREE(m, found == handle->hdl, true);
	AGREE(m, ibt_hca_handle_to_guid(handle->hdl), handle->hdl ? m->guid : 0);
	AGREE(m, ibt_ib_device_to_guid(ibt_hca_ib_device(handle->hdl)), is_live(handle) * m->guid);
	AGREE(m, ibt_get_hca_private(handle->hdl) == handle->priv, true);
	handle->priv = handle->hdl ? &m->clients[m->num % CLIENTS] : NULL;
	ibt_set_hca_private(handle->hdl, handle->priv);
}

static void list_hcas(struct model *m)
{
	struct model_device *device = NULL;
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);
	ibt_hca_attr_t attr;

	for (i = 0; (device = next_device(m, device)); i++)
		AGREE(m, i < count ? guids[i] : 0, guid_at(m, device));
	AGREE(m, count, i);
	AGREE(m, ibt_hw_is_present(), !!i);
	ibt_free_hca_list(guids, count);

	if (GIVES(m, EITHER(m, ibt_query_hca, &attr), reach_hca(m)))
		AGREE(m, attr.hca_node_guid, m->guid);
}

static void find_pkey(struct model *m)
{
	u16 pkey = some_pkey(m), slot = m->port ? slot_of(m->port, pkey) : 0, index;
	ibt_status_t want = reach_hca(m) ?: !(pkey & 0x7fff) ? IBT_INVALID_PARAM : reach_port(m);

	if (GIVES(m, EITHER(m, ibt_pkey2index, m->num, pkey, &index),
		  want ?: slot < SLOTS ? IBT_SUCCESS : IBT_INVALID_PARAM))
		AGREE(m, index, slot);
	if (m->by_guid)
		return;

	if (m->port)
		slot = slot_of(m->port, pkey | 0x8000);
	if (slot == SLOTS)
		slot = slot_of(m->port, pkey & 0x7fff);
	if (GIVES(m, ibt_find_partition(m->handle->hdl, m->num, pkey, &index),
		  want ?: slot < SLOTS ? IBT_SUCCESS : IBT_INVALID_PARAM))
		AGREE(m, index, slot);
}

static void read_slot(struct model *m)
{
	u16 slot = below(&m->random, SLOTS + 1), pkey;
	ibt_status_t want = reach_port(m) ?: slot == SLOTS ? IBT_PKEY_IX_ILLEGAL : IBT_SUCCESS;
	struct ibt_sgid_info info;

	AGREE(m, EITHER(m, ibt_index2pkey, m->num, slot, &pkey),
	      want ?: m->port->pkeys[slot] & 0x7fff ? IBT_SUCCESS : IBT_PKEY_IX_INVALID);
	if (!want)
		AGREE(m, pkey, m->port->pkeys[slot]);
	AGREE(m, ibtl_cm_get_1st_full_pkey_ix(m->guid, m->num),
	      m->port ? default_slot(m->port) : 0);

	m->by_guid = false;
	want = reach_port(m) ?: slot < SLOTS && m->port->guids[slot] ? 0 : IBT_SGID_INVALID;
	if (GIVES(m, ibt_query_sgid(m->handle->hdl, m->num, slot, &info), want))
		AGREE(m, same_gid(info.gid, shown_gid(m->port, slot)), true);
}

static void read_state(struct model *m)
{
	ibt_status_t got, want = reach_port(m);
	ib_gid_t gid;
	u16 lid;

	got = m->by_guid || one_in(&m->random, 2) ?
	      EITHER(m, ibt_get_port_state, m->num, &gid, &lid) :
	      ibt_get_cached_port_state(m->handle->hdl, m->num, &gid, &lid);
	AGREE(m, got, want ?: is_up(m->port) ? IBT_SUCCESS : IBT_HCA_PORT_NOT_ACTIVE);
	if (!want) {
		AGREE(m, lid, shown_lid(m->port));
		AGREE(m, same_gid(gid, shown_gid(m->port, 0)), true);
	}
}

static void read_ports(struct model *m)
{
	ibt_hca_portinfo_t *info;
	uint_t i, slot, count, size;

	if (!GIVES(m, EITHER(m, ibt_query_hca_ports, m->num, &info, &count, &size),
		   m->num ? reach_port(m) : reach_hca(m)))
		return;

	AGREE(m, count, m->num ? 1 : PORTS);
	for (i = 0; i < count && AGREE(m, info[i].p_port_num, m->num ?: i + 1); i++) {
		const struct model_port *port = &m->device->ports[m->num ?: i + 1];

		AGREE(m, info[i].p_linkstate, port->state);
		AGREE(m, info[i].p_base_lid, shown_lid(port));
		AGREE(m, info[i].p_def_pkey_ix, default_slot(port));
		AGREE(m, info[i].p_capabilities, port->is_sm ? IBT_PORT_CAP_SM : 0);
		for (slot = 0; slot < SLOTS; slot++) {
			AGREE(m, info[i].p_pkey_tbl[slot], port->pkeys[slot]);
			AGREE(m, same_gid(info[i].p_sgid_tbl[slot], shown_gid(port, slot)), true);
		}
	}
	ibt_free_portinfo(info, size);
}

static void modify_port(struct model *m)
{
	u32 num, flags = PICK(m, IBT_PORT_SET_SM, IBT_PORT_RESET_SM, IBT_PORT_SHUTDOWN,
			      IBT_PORT_SET_SM | IBT_PORT_RESET_SM);
	ibt_status_t want = m->num ? reach_port(m) : reach_hca(m);

	if (!want && flags == IBT_PORT_SHUTDOWN)
		want = IBT_NOT_SUPPORTED;
	if (GIVES(m, EITHER(m, ibt_modify_port, m->num, flags, 0), want))
		for (num = m->num ?: 1; num <= (m->num ?: PORTS); num++)
			m->device->ports[num].is_sm = flags == IBT_PORT_SET_SM;
}

/* As the calls order them: by HCA, port and slot. Only this step's HCA if it goes by GUID. */
static u32 list_sources(struct model *m, ibtl_cm_port_list_t *list)
{
	struct model_device *device = NULL;
	u32 num, slot, count = 0;

	while ((device = next_device(m, device)))
		for (num = 1; num <= PORTS && (!m->by_guid || device == m->device); num++)
			for (slot = 0; slot < SLOTS && is_up(&device->ports[num]); slot++)
				if (device->ports[num].guids[slot])
					list[count++] = (ibtl_cm_port_list_t){
						.p_hca_guid = guid_at(m, device),
						.p_sgid = shown_gid(&device->ports[num], slot),
						.p_base_lid = device->ports[num].lid,
						.p_sgid_ix = slot,
						.p_port_num = num,
					};
	return count;
}

static void search_gid(struct model *m, const ibtl_cm_port_list_t *want, u32 count)
{
	ib_gid_t gid = some_gid(m);
	ibtl_cm_hca_port_t found;

	for (; count && !same_gid(want->p_sgid, gid); count--)
		want++;
	if (!GIVES(m, ibtl_cm_get_hca_port(gid, m->by_guid * m->guid, &found),
		   count ? IBT_SUCCESS : IBT_INVALID_PARAM))
		return;

	AGREE(m, found.hp_hca_guid, want->p_hca_guid);
	AGREE(m, found.hp_port, want->p_port_num);
	AGREE(m, found.hp_sgid_ix, want->p_sgid_ix);
	AGREE(m, found.hp_base_lid, want->p_base_lid);
}

static void list_companions(struct model *m, const ibtl_cm_port_list_t *want, u32 count)
{
	ib_gid_t *gids, gid = some_gid(m);
	uint_t i, listed, others = 0;
	ibt_status_t status = ibtl_cm_get_local_comp_gids(m->guid, gid, &gids, &listed);

	for (i = 0; i < count; i++)
		if (!same_gid(want[i].p_sgid, gid) && others++ < listed)
			AGREE(m, same_gid(gids[others - 1], want[i].p_sgid), true);
	AGREE(m, listed, others);
	AGREE(m, status, !m->device->hca ? IBT_NO_HCAS_AVAILABLE : others ? 0 : IBT_GIDS_NOT_FOUND);
	kvfree(gids);
}

static void use_gids(struct model *m)
{
	ibtl_cm_port_list_t *got, *want = m->sources;
	ibt_path_attr_t attr = { .pa_hca_guid = m->by_guid * m->guid };
	u32 i, count;

	count = list_sources(m, want);
	search_gid(m, want, count);
	if (m->by_guid)
		list_companions(m, want, count);

	AGREE(m, !ibtl_cm_get_active_plist(&attr, 0, &got), !!count);
	for (i = 0; got && i < count && AGREE(m, got[i].p_count, count); i++) {
		AGREE(m, got[i].p_hca_guid, want[i].p_hca_guid);
		AGREE(m, got[i].p_port_num, want[i].p_port_num);
		AGREE(m, got[i].p_sgid_ix, want[i].p_sgid_ix);
	}
	ibtl_cm_free_active_plist(got);
}

static void ask_about_hca(struct model *m)
{
	struct device *dev = ibtl_ibnex_hcaguid2dip(m->guid);
	const struct model_port *ports = m->device->ports;
	bool mark = one_in(&m->random, 2);

	AGREE(m, ibtl_ibnex_hcadip2guid(dev), m->device->hca ? m->guid : 0);
	AGREE(m, ibtl_cm_is_multi_sm(m->guid),
	      !m->device->hca ? -1 : is_up(&ports[1]) && is_up(&ports[2]) &&
	      shown_gid(&ports[1], 0).gid_prefix != shown_gid(&ports[2], 0).gid_prefix);
	if (GIVES(m, mark ? ibtl_ibnex_phci_register(dev) : ibtl_ibnex_phci_unregister(dev),
		  dev && mark != m->device->phci ? IBT_SUCCESS : IBT_FAILURE))
		m->device->phci = mark;
}

static void take_step(struct model *m)
{
	static void (*const steps[])(struct model *m) = {
		change_hardware, attach_or_detach, count_services, open_handle, open_handle,
		close_handle, ask_about_handle, list_hcas, find_pkey, find_pkey, read_slot,
		read_state, read_ports, modify_port, use_gids, use_gids, ask_about_hca,
	};
	u32 device = below(&m->random, DEVICES);

	m->steps++;
	m->device = &m->devices[device];
	m->client = &m->clients[below(&m->random, CLIENTS)];
	m->handle = &m->client->handles[device];
	m->guid = guid_at(m, m->device);
	m->num = PICK(m, 0, 1, 1, 1, 2, 2, 2, PORTS + 1, U32_MAX);
	m->port = m->num - 1 < PORTS ? &m->device->ports[m->num] : NULL;
	m->by_guid = one_in(&m->random, 2);
	steps[below(&m->random, ARRAY_SIZE(steps))](m);
}

static void calls_agree_with_the_model(struct kunit *test)
{
	struct model *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);
	unsigned long deadline = torture_deadline(10);
	/* User Mode Linux's clock hardly moves while it is busy. */
	u32 i, most_steps = 100 * jiffies_to_msecs(deadline - jiffies);

	KUNIT_ASSERT_NOT_NULL(test, m);
	m->test = test;
	seed_random(test, &m->random);
	while (!m->failed &&
	       (m->steps < 2000 || (m->steps < most_steps && time_before(jiffies, deadline))))
		take_step(m);
	kunit_info(test, "steps: %u\n", m->steps);

	for (i = 0; i < DEVICES; i++)
		unplug(m, &m->devices[i]);
	for (i = 0; i < CLIENTS; i++) {
		ibtl_cm_change_service_cnt(m->clients[i].clnt, -m->clients[i].services);
		ibt_detach(m->clients[i].clnt);
	}
}

static struct kunit_case model_cases[] = {
	KUNIT_CASE(calls_agree_with_the_model),
	{}
};

TORTURE_SUITE(model, fixture_init);
