// SPDX-License-Identifier: GPL-2.0-only
/* GID tables, and the search for a GID. */

#include <linux/netdevice.h>

#include "fixture/fixture.h"

#define ALIAS 0xa11a5

static void add_gid(struct kunit *test, struct swhca *hca, u32 port, u16 index, u64 guid)
{
	ibt_hca_portinfo_t *info;
	uint_t nports, size;

	swhca_set_gid(hca, port, index, SWHCA_PREFIX, guid);
	swhca_event(hca, port, IB_EVENT_GID_CHANGE);
	ASSERT_OK(test, ibt_query_hca_ports_byguid(guid_of(hca), port, &info, &nports, &size));
	ibt_free_portinfo(info, size);
}

static void expect_alias_at(struct kunit *test, u64 within, u64 guid, u32 port, u16 index)
{
	ibtl_cm_hca_port_t found;

	ASSERT_OK(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, ALIAS), within, &found));
	KUNIT_EXPECT_EQ(test, found.hp_hca_guid, guid);
	KUNIT_EXPECT_EQ(test, found.hp_port, port);
	KUNIT_EXPECT_EQ(test, found.hp_sgid_ix, index);
}

static void holes_keep_the_indexes(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ibt_sgid_info slot;
	ibt_hca_portinfo_t *info;
	ib_gid_t gid0;

	add_gid(test, f->hca, 1, 5, ALIAS);
	add_gid(test, f->hca, 1, 0, 0);

	info = cached_port(test, GUID, 1);
	KUNIT_EXPECT_EQ(test, info->p_sgid_tbl[5].gid_guid, ALIAS);
	KUNIT_EXPECT_EQ(test, info->p_sgid_tbl[0].gid_prefix, 0);
	KUNIT_EXPECT_EQ(test, info->p_sgid_tbl[4].gid_prefix, 0);
	EXPECT_OK(test, ibt_get_cached_port_state(f->handle, 1, &gid0, NULL));
	KUNIT_EXPECT_EQ(test, gid0.gid_prefix | gid0.gid_guid, 0);

	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 1, 4, &slot), IBT_SGID_INVALID);
	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 1, NGIDS, &slot), IBT_SGID_INVALID);
	ASSERT_OK(test, ibt_query_sgid(f->handle, 1, 5, &slot));
	KUNIT_EXPECT_EQ(test, slot.gid.gid_guid, ALIAS);
	KUNIT_EXPECT_EQ(test, slot.type, IB_GID_TYPE_IB);
	KUNIT_EXPECT_EQ(test, slot.ifindex, 0);
	KUNIT_EXPECT_EQ(test, slot.netns, 0);
}

static void match_describes_its_port(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 2, NULL, 1, 300 });
	ibtl_cm_hca_port_t found;

	hca->ports[2].attr.lmc = 2;
	swhca_set_gid(hca, 2, 299, SWHCA_PREFIX, ALIAS);
	plug(test, hca);

	expect_alias_at(test, 0, OTHER_GUID, 2, 299);
	ASSERT_OK(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, ALIAS), 0, &found));
	KUNIT_EXPECT_EQ(test, found.hp_port_guid, OTHER_GUID + 2);
	KUNIT_EXPECT_EQ(test, found.hp_base_lid, 0x12);
	KUNIT_EXPECT_EQ(test, (u8)found.hp_lmc, 2);
	KUNIT_EXPECT_EQ(test, found.hp_mtu, IB_MTU_4K);
}

static void newest_hca_then_lowest_port_then_lowest_slot_wins(struct kunit *test)
{
	struct swhca *newer = plug_hca(test, OTHER_GUID);
	struct fixture *f = test->priv;

	add_gid(test, newer, 1, 6, ALIAS);
	add_gid(test, newer, 1, 4, ALIAS);
	add_gid(test, f->hca, 1, 1, ALIAS);
	add_gid(test, newer, 2, 2, ALIAS);
	expect_alias_at(test, 0, OTHER_GUID, 1, 4);
	expect_alias_at(test, GUID, GUID, 1, 1);

	add_gid(test, newer, 1, 4, 0);
	expect_alias_at(test, 0, OTHER_GUID, 1, 6);

	newer->ports[1].attr.state = IB_PORT_ARMED;
	refresh(test, open_hca(test, f->client, OTHER_GUID));
	expect_alias_at(test, 0, OTHER_GUID, 2, 2);

	swhca_unregister(newer);
	expect_alias_at(test, 0, GUID, 1, 1);
}

static void misses_and_bad_arguments_are_refused(struct kunit *test)
{
	ib_gid_t present = gid_of(SWHCA_PREFIX, GUID + 1);
	struct fixture *f = test->priv;
	struct ibt_sgid_info slot;
	ibtl_cm_hca_port_t out;

	EXPECT_OK(test, ibtl_cm_get_hca_port(present, GUID, &out));
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(present, UNKNOWN_GUID, &out), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(present, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(gid_of(1, GUID + 1), 0, &out), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(gid_of(0, 0), 0, &out), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, 0), 0, &out),
		      IBT_INVALID_PARAM);

	add_gid(test, f->hca, 1, 0, ALIAS);
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(present, 0, &out), IBT_INVALID_PARAM);

	EXPECT_STATUS(test, ibt_query_sgid(NULL, 1, 0, &slot), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 3, 0, &slot), IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 1, 0, NULL), IBT_INVALID_PARAM);
}

/* ib_core enters a netdev's default GID as v1 and then as v2. */
static void roce_v2_wins_over_v1(struct kunit *test)
{
	static const enum swhca_link roce = SWHCA_ROCE;
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, &roce, 1, 8 });
	ibt_hca_hdl_t handle = plug_and_open(test, hca);
	struct ibt_sgid_info v1, v2;
	ibtl_cm_hca_port_t found;

	ASSERT_OK(test, ibt_query_sgid(handle, 1, 0, &v1));
	ASSERT_OK(test, ibt_query_sgid(handle, 1, 1, &v2));
	KUNIT_EXPECT_EQ(test, v1.type, IB_GID_TYPE_ROCE);
	KUNIT_EXPECT_EQ(test, v2.type, IB_GID_TYPE_ROCE_UDP_ENCAP);
	KUNIT_EXPECT_EQ(test, v2.ifindex, hca->ports[1].ndev->ifindex);
	KUNIT_EXPECT_EQ(test, v2.netns, init_net.ns.inum);

	ASSERT_OK(test, ibtl_cm_get_hca_port(v1.gid, 0, &found));
	KUNIT_EXPECT_EQ(test, found.hp_sgid_ix, 1);
	KUNIT_EXPECT_NOT_NULL(test,
			      strstr(hca_file(test, OTHER_GUID, "ports/1/sgids"), " RoCEv1 sw"));
}

static void half_of_a_gid_may_be_zero_off_infiniband(struct kunit *test)
{
	static const enum swhca_link links[] = { SWHCA_IWARP, SWHCA_OTHER };
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 2, links, 1, 1 });
	ibtl_cm_hca_port_t found;

	swhca_set_gid(hca, 1, 0, 0x0211223344550000, 0);
	swhca_set_gid(hca, 2, 0, 0, 0xffffc0000201);
	plug(test, hca);

	EXPECT_OK(test, ibtl_cm_get_hca_port(gid_of(0x0211223344550000, 0), 0, &found));
	KUNIT_EXPECT_EQ(test, found.hp_port, 1);
	EXPECT_OK(test, ibtl_cm_get_hca_port(gid_of(0, 0xffffc0000201), 0, &found));
	KUNIT_EXPECT_EQ(test, found.hp_port, 2);
}

/* ib_core's table has such a hole for a moment whenever it rewrites an entry. */
static void hole_in_ib_core_is_believed_only_if_the_driver_agrees(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ibt_sgid_info slot;

	swhca_set_gid(f->hca, 1, 0, 0, 0);
	swhca_event(f->hca, 1, IB_EVENT_GID_CHANGE);
	swhca_set_gid(f->hca, 1, 0, SWHCA_PREFIX, GUID + 1);
	refresh(test, f->handle);
	f->hca->ports[1].gid_error = -EIO;
	refresh(test, f->handle);
	f->hca->ports[1].gid_error = 0;
	EXPECT_OK(test, ibt_query_sgid(f->handle, 1, 0, &slot));
	EXPECT_NO_EVENT(test, f->client, f->hca);

	swhca_set_gid(f->hca, 1, 0, 0, 0);
	refresh(test, f->handle);
	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 1, 0, &slot), IBT_SGID_INVALID);
}

static long count_misses(struct job *job)
{
	ibtl_cm_hca_port_t found;
	long misses = 0;

	while (!READ_ONCE(job->stop)) {
		if (ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, ALIAS), 0, &found) != IBT_SUCCESS)
			misses++;
		cond_resched();
	}
	return misses;
}

static void gid_that_moves_between_slots_is_never_missed(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct job *reader;
	int i;

	add_gid(test, f->hca, 1, 1, ALIAS);
	reader = start_job(test, count_misses, NULL);
	for (i = 1; i < 200; i++) {
		swhca_set_gid(f->hca, 1, 1 + (i - 1) % 4, SWHCA_PREFIX, 0x1000 + i);
		add_gid(test, f->hca, 1, 1 + i % 4, ALIAS);
	}
	KUNIT_EXPECT_EQ(test, finish_job(test, reader), 0);
}

static struct kunit_case gid_cases[] = {
	KUNIT_CASE(holes_keep_the_indexes),
	KUNIT_CASE(match_describes_its_port),
	KUNIT_CASE(newest_hca_then_lowest_port_then_lowest_slot_wins),
	KUNIT_CASE(misses_and_bad_arguments_are_refused),
	KUNIT_CASE(roce_v2_wins_over_v1),
	KUNIT_CASE(half_of_a_gid_may_be_zero_off_infiniband),
	KUNIT_CASE(hole_in_ib_core_is_believed_only_if_the_driver_agrees),
	KUNIT_CASE(gid_that_moves_between_slots_is_never_missed),
	{}
};

IBTL_SUITE(gid, fixture_init_open);
