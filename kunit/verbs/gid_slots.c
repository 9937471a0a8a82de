// SPDX-License-Identifier: GPL-2.0-only
/* Which slot of the host's GID table an address takes, and what that does to the table. */

#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "fixture/pair.h"

#define OTHER_MAC "02:00:00:00:00:77"

/* The last byte of near's default GID in ib_core's table, or -1 if it has none. */
static int default_gid_end(void)
{
	union ib_gid gid;

	return rdma_query_gid(ibt_hca_ib_device(near.hca), 1, 0, &gid) ? -1 : gid.raw[15];
}

static int gid_slots_init(struct kunit *test)
{
	int err = pair_init(test);

	NEED_RXE(test);
	/* No address, so that the default GID is the only one, and nothing that pins it. */
	KUNIT_ASSERT_EQ(test, shell("ip address flush dev near0"), 0);
	ASSERT_OK(test, endpoint_destroy(&near));
	ASSERT_OK(test, endpoint_create(&near));
	return err;
}

/* The next test gets a new cable. */
static void gid_slots_exit(struct kunit *test)
{
	pair_exit(test);
	pair_suite_exit(NULL);
}

static void registration_leaves_no_slot_pinned(struct kunit *test)
{
	struct ib_pd *pd = driver_qp(test, near.rc)->pd;
	int users = atomic_read(&pd->usecnt);
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	mr = register_mr(test, &near, near.buffer, 8, 0, &desc);
	KUNIT_EXPECT_EQ(test, atomic_read(&pd->usecnt), users + 1);
	KUNIT_ASSERT_EQ(test, shell("ip link set near0 address " OTHER_MAC), 0);
	WAIT_FOR(test, default_gid_end() == 0x77);
	EXPECT_OK(test, ibt_deregister_mr(near.hca, mr));
}

static ibt_status_t aim_dest(void)
{
	ibt_adds_vect_t av = endpoint_vector(&near);

	return ibt_modify_ud_dest(near.dest, 0, 0, &av);
}

static ibt_status_t free_dest(void)
{
	return ibt_free_ud_dest(xchg(&near.dest, NULL));
}

static ibt_status_t connect_rc(void)
{
	return endpoint_connect_channel(&near, near.rc, near.self.rc_qpn);
}

static ibt_status_t free_rc(void)
{
	return ibt_free_channel(xchg(&near.rc, NULL));
}

static const struct pin {
	const char *name;
	ibt_status_t (*take)(void);
	ibt_status_t (*drop)(void);
} pins[] = {
	{ "a destination", aim_dest, free_dest },
	{ "a connected channel", connect_rc, free_rc },
};

NAMED_PARAMS(pins);

static bool cache_lacks_default_gid(void)
{
	struct ibt_sgid_info slot;

	return ibt_query_sgid(near.hca, 1, 0, &slot);
}

static void default_gid_comes_back_with_the_last_pin(struct kunit *test)
{
	const struct pin *row = test->param_value;

	near.peer = near.self;
	ASSERT_OK(test, row->take());
	KUNIT_ASSERT_EQ(test, shell("ip link set near0 address " OTHER_MAC), 0);
	WAIT_FOR(test, cache_lacks_default_gid());

	/* Not a wait: time for the rescan that this loss starts, which must come too early. */
	msleep(500);
	KUNIT_EXPECT_EQ(test, default_gid_end(), -1);

	EXPECT_OK(test, row->drop());
	WAIT_FOR(test, default_gid_end() == 0x77);
}

#define IPV4(last) gid_of(0, 0xffffc0000200 + (last))

static bool slot_holds(u16 index, ib_gid_t gid)
{
	struct ibt_sgid_info slot;

	return !ibt_query_sgid(near.hca, 1, index, &slot) && slot.gid.gid_guid == gid.gid_guid;
}

/* Aims at the source's own address. Gives the slot that was taken, or the negated status. */
static int aim_from(ib_gid_t gid, u16 index)
{
	ibt_adds_vect_t av = { .av_dgid = gid, .av_sgid = gid, .av_sgid_ix = index };
	ibt_ud_dest_query_attr_t attr;
	ibt_ud_dest_hdl_t dest = NULL;
	ibt_status_t status;

	av.av_port_num = 1;
	status = ibt_alloc_ud_dest(near.hca, IBT_UD_DEST_NO_FLAGS, near.pd, &dest) ?:
		 ibt_modify_ud_dest(dest, 0, 0, &av) ?: ibt_query_ud_dest(dest, &attr);
	ibt_free_ud_dest(dest);
	return status ? -status : attr.ud_addr_vect.av_sgid_ix;
}

static void source_gid_decides_when_addresses_move(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, shell("ip address add 192.0.2.7/32 dev near0"), 0);
	WAIT_FOR(test, slot_holds(1, IPV4(7)));
	KUNIT_ASSERT_EQ(test, shell("ip address flush dev near0"), 0);
	WAIT_FOR(test, !slot_holds(1, IPV4(7)));
	KUNIT_ASSERT_EQ(test, shell("ip address add 192.0.2.8/32 dev near0"), 0);
	WAIT_FOR(test, slot_holds(1, IPV4(8)));
	KUNIT_EXPECT_EQ(test, aim_from(IPV4(7), 1), -IBT_SGID_INVALID);

	KUNIT_ASSERT_EQ(test, shell("ip netns add two\n"
				    "ip link add mv link near0 netns two type macvlan\n"
				    "ip -n two link set mv addrgenmode none\n"
				    "ip -n two link set mv up\n"
				    "ip -n two address add 192.0.2.7/32 dev mv"), 0);
	WAIT_FOR(test, slot_holds(2, IPV4(7)));
	KUNIT_EXPECT_EQ(test, aim_from(IPV4(7), 1), -IBT_SGID_INVALID);
	KUNIT_ASSERT_EQ(test, shell("ip address add 192.0.2.7/32 dev near0"), 0);
	WAIT_FOR(test, slot_holds(3, IPV4(7)));
	KUNIT_EXPECT_EQ(test, aim_from(IPV4(7), 1), 3);
	KUNIT_EXPECT_EQ(test, aim_from(IPV4(7), 1000), 3);
	/* The container's, on purpose. */
	KUNIT_EXPECT_EQ(test, aim_from(IPV4(7), 2), 2);
	KUNIT_EXPECT_EQ(test, shell("ip -n two link delete mv; ip netns delete two"), 0);
}

static struct kunit_case gid_slots_cases[] = {
	KUNIT_CASE(source_gid_decides_when_addresses_move),
	KUNIT_CASE(registration_leaves_no_slot_pinned),
	KUNIT_CASE_PARAM(default_gid_comes_back_with_the_last_pin, pins_gen_params),
	{}
};

PAIR_SUITE_ON("ibtl_verbs_", gid_slots, gid_slots_init, gid_slots_exit, NULL);
