// SPDX-License-Identifier: GPL-2.0-only
/* Groups on RoCE. */

#include "sides.h"

#define MCKEY		"timeout 20 mckey -m 239.1.2.3 -b 192.0.2.2 -C 1 >/dev/null"
#define MCKEY_QKEY	0x01234567
#define IPV4_GROUP	0xef010203

static ibt_mcg_attr_t group(ib_gid_t mgid)
{
	return (ibt_mcg_attr_t){
		.mc_mgid = mgid,
		.mc_qkey = MCKEY_QKEY,
		.mc_pkey = IB_PKEY_DEFAULT_FULL,
		.mc_join_state = IB_MC_JSTATE_FULL,
	};
}

static void join_and_attach(struct kunit *test, struct endpoint *ep, ib_gid_t via,
			    ibt_mcg_attr_t *attr, ibt_mcg_info_t *info)
{
	ASSERT_OK(test, ibt_join_mcg(via, attr, info, NULL, NULL));
	ASSERT_OK(test, ibt_flush_channel(ep->ud) ?: ibt_recycle_ud(ep->ud, 1, 0, info->mc_qkey));
	/* On rxe a second attachment could never be undone. */
	ASSERT_OK(test, ibt_attach_mcg(ep->ud, info) ?: ibt_attach_mcg(ep->ud, info));
	ASSERT_OK(test,
		  ibt_modify_ud_dest(ep->dest, info->mc_qkey, IB_MC_QPN, &info->mc_adds_vect));
}

static ibt_status_t detach_and_leave(struct endpoint *ep, ibt_mcg_info_t *info)
{
	const ibt_adds_vect_t *av = &info->mc_adds_vect;

	return ibt_detach_mcg(ep->ud, info) ?:
	       ibt_leave_mcg(av->av_sgid, av->av_dgid, gid_of(0, 0), IB_MC_JSTATE_FULL);
}

static bool send_datagram(struct endpoint *ep)
{
	ibt_send_wr_t wr = ud_send(ep->dest);
	ibt_wc_t wc;

	return !endpoint_post(ep, &wr, 0, 100) && !endpoint_wait(ep, ep->send_cq, &wc);
}

static void mckey_and_a_member_exchange_datagrams(struct kunit *test)
{
	ibt_mcg_attr_t attr = group(ipv4_gid(IPV4_GROUP));
	ibt_mcg_info_t info;

	join_and_attach(test, &near, ipv4_gid(NEAR_IP), &attr, &info);
	ASSERT_OK(test, endpoint_receive(&near, near.ud, SZ_4K, SZ_1K));
	/* It exits without waiting for its send, so rxe's thread must be able to overtake it. */
	KUNIT_EXPECT_EQ(test, shell("modprobe -a ib_uverbs rdma_ucm; chrt --idle 0 " MCKEY " -s"),
			0);
	KUNIT_EXPECT_EQ(test, next_completion(test, near.recv_cq).wc_bytes_xfer, GRH_SIZE + 100);

	KUNIT_EXPECT_EQ(test, shell(MCKEY " && touch /tmp/received &"), 0);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(send_datagram(&near) && !shell("rm /tmp/received")));

	EXPECT_OK(test, detach_and_leave(&near, &info));
	KUNIT_EXPECT_NE(test, shell("ip maddress show near0 | grep -q 239.1.2.3"), 0);
	KUNIT_EXPECT_EQ(test, shell("rmmod rdma_ucm"), 0);
}

static void ipv6_group_works_and_outlasts_its_device(struct kunit *test)
{
	ibt_mcg_attr_t attr = group(gid_of(0xff12401bffff0000ULL, 1));
	ibt_mcg_info_t sender, receiver, *list;
	ibt_node_info_t node;
	uint_t count;

	join_and_attach(test, &near, near.self.gid, &attr, &sender);
	join_and_attach(test, &far, far.self.gid, &attr, &receiver);
	ASSERT_OK(test, endpoint_receive(&far, far.ud, 0, SZ_1K));
	KUNIT_EXPECT_TRUE(test, send_datagram(&near));
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_SUCCESS);

	EXPECT_STATUS(test, ibt_join_mcg(ipv4_gid(NEAR_IP), &attr, &sender, NULL, NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_query_mcg(near.self.gid, NULL, 0, &list, &count),
		      IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_lid_to_node_info(1, &node), IBT_NOT_SUPPORTED);
	EXPECT_OK(test, ibt_gid_to_node_info(ipv4_gid(FAR_IP), &node));
	KUNIT_EXPECT_EQ(test, node.n_node_guid, pair_guid(1));

	KUNIT_EXPECT_EQ(test, shell("ip maddress show far0 | grep -q ff12:401b:ffff::1"), 0);
	KUNIT_EXPECT_EQ(test, delete_side(1), 0);
	KUNIT_EXPECT_NE(test, shell("ip maddress show far0 | grep -q ff12:401b:ffff::1"), 0);
	EXPECT_OK(test, ibt_leave_mcg(far.self.gid, attr.mc_mgid, gid_of(0, 0), 0));
	EXPECT_OK(test, detach_and_leave(&near, &sender));
}

static struct kunit_case conn_groups_cases[] = {
	KUNIT_CASE(mckey_and_a_member_exchange_datagrams),
	KUNIT_CASE(ipv6_group_works_and_outlasts_its_device),
	{}
};

CONN_SUITE(conn_groups);
