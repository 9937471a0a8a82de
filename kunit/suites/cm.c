// SPDX-License-Identifier: GPL-2.0-only
/* The CM helpers, but for the order of the list of active ports, which plist.c checks. */

#include <linux/netdevice.h>
#include <linux/umh.h>

#include "fixture/fixture.h"

static void first_full_pkey_is_that_of_an_active_port(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[2].pkeys[0] = 0x7fff;
	f->hca->ports[2].pkeys[9] = 0x8009;
	swhca_event(f->hca, 2, IB_EVENT_PKEY_CHANGE);
	next_event(test, f->client);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_1st_full_pkey_ix(GUID, 2), 9);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_1st_full_pkey_ix(GUID, 3), 0);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_1st_full_pkey_ix(UNKNOWN_GUID, 2), 0);

	set_state(f->hca, 2, IB_PORT_DOWN);
	next_event(test, f->client);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_1st_full_pkey_ix(GUID, 2), 0);
}

static void only_infiniband_ports_count_for_multiple_sms(struct kunit *test)
{
	static const enum swhca_link links[] = { SWHCA_IB, SWHCA_OTHER, SWHCA_OPA, SWHCA_IB };
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 4, links, 1, 1 });
	ibt_hca_hdl_t handle;
	u32 port;

	for (port = 2; port <= 4; port++)
		swhca_set_gid(hca, port, 0, port, OTHER_GUID + port);
	hca->ports[4].attr.state = IB_PORT_ARMED;
	handle = plug_and_open(test, hca);
	KUNIT_EXPECT_EQ(test, ibtl_cm_is_multi_sm(OTHER_GUID), 0);

	hca->ports[4].attr.state = IB_PORT_ACTIVE;
	refresh(test, handle);
	KUNIT_EXPECT_EQ(test, ibtl_cm_is_multi_sm(OTHER_GUID), 1);
	KUNIT_EXPECT_EQ(test, ibtl_cm_is_multi_sm(UNKNOWN_GUID), -1);
}

static void companions_are_the_other_gids_of_active_ports(struct kunit *test)
{
	static const enum swhca_link links[] = { SWHCA_OTHER, SWHCA_IB, SWHCA_OTHER };
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 3, links, 1, 4 });
	uint_t count;
	ib_gid_t *gids;

	swhca_set_gid(hca, 1, 1, 0, 0xffffc0000201);
	swhca_set_gid(hca, 1, 3, 0, 0xffffc0000202);
	swhca_set_gid(hca, 3, 2, 0, 0xffffc0000201);
	hca->ports[2].attr.state = IB_PORT_DOWN;
	plug(test, hca);

	ASSERT_OK(test, ibtl_cm_get_local_comp_gids(OTHER_GUID, gid_of(0, 0xffffc0000201), &gids,
						    &count));
	KUNIT_ASSERT_EQ(test, count, 3);
	KUNIT_EXPECT_EQ(test, gids[0].gid_guid, OTHER_GUID + 1);
	KUNIT_EXPECT_EQ(test, gids[1].gid_guid, 0xffffc0000202);
	KUNIT_EXPECT_EQ(test, gids[2].gid_guid, OTHER_GUID + 3);
	kvfree(gids);
}

static void no_companion_gives_a_reason(struct kunit *test)
{
	ib_gid_t own = gid_of(SWHCA_PREFIX, GUID + 1), *gids = ERR_PTR(-1);
	struct fixture *f = test->priv;
	uint_t count = 7;

	set_state(f->hca, 2, IB_PORT_DOWN);
	next_event(test, f->client);
	EXPECT_STATUS(test, ibtl_cm_get_local_comp_gids(GUID, own, &gids, &count),
		      IBT_GIDS_NOT_FOUND);
	KUNIT_EXPECT_NULL(test, gids);
	KUNIT_EXPECT_EQ(test, count, 0);

	EXPECT_STATUS(test, ibtl_cm_get_local_comp_gids(UNKNOWN_GUID, own, &gids, &count),
		      IBT_NO_HCAS_AVAILABLE);
	EXPECT_STATUS(test, ibtl_cm_get_local_comp_gids(0, own, &gids, &count),
		      IBT_NO_HCAS_AVAILABLE);
	EXPECT_STATUS(test, ibtl_cm_get_local_comp_gids(GUID, own, NULL, &count),
		      IBT_INVALID_PARAM);
}

static void services_block_detach_and_stop_at_zero(struct kunit *test)
{
	ibt_clnt_hdl_t clnt = listen_as(test, IBT_GENERIC)->clnt;

	ibtl_cm_change_service_cnt(NULL, 1);
	ibtl_cm_change_service_cnt(clnt, -5);
	ibtl_cm_change_service_cnt(clnt, 2);
	ibtl_cm_change_service_cnt(clnt, -1);
	EXPECT_STATUS(test, ibt_detach(clnt), IBT_HCA_RESOURCES_NOT_FREED);
	ibtl_cm_change_service_cnt(clnt, -1);
	EXPECT_OK(test, ibt_detach(clnt));
}

static void name_is_cut_to_seven_bytes(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_STREQ(test, ibtl_cm_get_clnt_name(f->client->clnt), "listene");
	KUNIT_EXPECT_NULL(test, ibtl_cm_get_clnt_name(NULL));
}

static void active_list_refuses_bad_arguments(struct kunit *test)
{
	ibtl_cm_port_list_t *list = ERR_PTR(-1);
	ibt_path_attr_t attr = {};

	EXPECT_STATUS(test, ibtl_cm_get_active_plist(NULL, 0, &list), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_active_plist(&attr, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_active_plist(&attr, 0x2, &list), IBT_INVALID_PARAM);
	KUNIT_EXPECT_PTR_EQ(test, (void *)list, ERR_PTR(-1));
	ibtl_cm_free_active_plist(NULL);
}

static void run_ip(struct kunit *test, char *verb, struct net_device *ndev)
{
	char *argv[7] = { "/bin/ip", "address", verb, "192.0.2.1/32", "dev", ndev->name };
	char *envp[1] = {};
	int status = call_usermodehelper(argv[0], argv, envp, UMH_WAIT_PROC);

	if (status == -ENOENT)
		kunit_skip(test, "this needs /bin/ip");
	KUNIT_ASSERT_EQ(test, status, 0);
}

static int slot_of(ibt_hca_hdl_t handle, ib_gid_t gid, enum ib_gid_type type)
{
	struct ibt_sgid_info slot;
	int i;

	for (i = 0; i < NGIDS; i++)
		if (!ibt_query_sgid(handle, 1, i, &slot) && slot.type == type &&
		    !memcmp(&slot.gid, &gid, sizeof(gid)))
			return i;
	return -1;
}

static void ipv4_address_is_found_in_its_v2_slot_every_time(struct kunit *test)
{
	static const enum swhca_link roce = SWHCA_ROCE;
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, &roce, 1, NGIDS });
	ibt_hca_hdl_t handle = plug_and_open(test, hca);
	ib_gid_t address = gid_of(0, 0xffffc0000201);
	ibtl_cm_hca_port_t found;
	int round, v2;

	for (round = 0; round < 3; round++) {
		run_ip(test, "add", hca->ports[1].ndev);
		WAIT_FOR(test, slot_of(handle, address, IB_GID_TYPE_ROCE_UDP_ENCAP) >= 0);
		v2 = slot_of(handle, address, IB_GID_TYPE_ROCE_UDP_ENCAP);
		KUNIT_EXPECT_EQ(test, slot_of(handle, address, IB_GID_TYPE_ROCE), v2 - 1);

		ASSERT_OK(test, ibtl_cm_get_hca_port(address, 0, &found));
		KUNIT_EXPECT_EQ(test, found.hp_hca_guid, OTHER_GUID);
		KUNIT_EXPECT_EQ(test, found.hp_sgid_ix, v2);

		run_ip(test, "delete", hca->ports[1].ndev);
		WAIT_FOR(test, ibtl_cm_get_hca_port(address, 0, &found) == IBT_INVALID_PARAM);
	}
}

static struct kunit_case cm_cases[] = {
	KUNIT_CASE(first_full_pkey_is_that_of_an_active_port),
	KUNIT_CASE(only_infiniband_ports_count_for_multiple_sms),
	KUNIT_CASE(companions_are_the_other_gids_of_active_ports),
	KUNIT_CASE(no_companion_gives_a_reason),
	KUNIT_CASE(services_block_detach_and_stop_at_zero),
	KUNIT_CASE(name_is_cut_to_seven_bytes),
	KUNIT_CASE(active_list_refuses_bad_arguments),
	KUNIT_CASE(ipv4_address_is_found_in_its_v2_slot_every_time),
	{}
};

IBTL_SUITE(cm, fixture_init_open);
