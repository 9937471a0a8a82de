// SPDX-License-Identifier: GPL-2.0-only
/* ibmf and the Device Management agent on the QP1 of two rxe devices. */

#include <ibtl/ibdma.h>

#include "agent.h"
#include "fixture/pair.h"

static struct agent *join_rxe(struct kunit *test, u32 side, u32 type, u32 flags)
{
	struct agent *agent;

	ASSERT_MF(test, try_join(pair_guid(side), type, flags, &agent));
	return agent;
}

static struct packet *global_packet(struct kunit *test, u32 type, u32 flags, size_t len)
{
	struct packet *packet = make_packet(test, join_rxe(test, NEAR, type, flags), type, len);

	packet->msg->im_local_addr.ia_remote_lid = 0;
	packet->msg->im_msg_flags = IBMF_MSG_FLAGS_GLOBAL_ADDRESS;
	packet->msg->im_global_addr = (ibmf_global_addr_info_t){ near.self.gid, far.self.gid };
	/* The first packets may come before the far address is ready. */
	packet->retrans = (ibmf_retrans_t){ 20, USEC_PER_SEC };
	return packet;
}

static void requests_need_a_grh_and_get_replies(struct kunit *test)
{
	struct packet *packet = global_packet(test, PLAIN, 0, PLAIN_DATA);
	struct agent *agent;

	EXPECT_MF(test, try_join(pair_guid(NEAR), SUBN_MANAGER, 0, &agent), IBMF_NOT_SUPPORTED);
	serve(test, join_rxe(test, FAR, PLAIN, 0), echo);
	ASSERT_MF(test, send_and_wait(packet, SEQ));
	expect_echo(test, packet, IB_MGMT_MAD_HDR);

	packet->msg->im_msg_flags = 0;
	EXPECT_MF(test, send_and_wait(packet, SEQ), IBMF_INVALID_ARG);
}

static void ipv4_carries_only_what_needs_no_answer(struct kunit *test)
{
	struct agent *agent = serve(test, join_rxe(test, FAR, SUBN_ADM_AGENT, 0), keep);
	struct packet *packet = global_packet(test, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP, 100);
	const ibmf_global_addr_info_t *got;

	packet->msg->im_global_addr.ig_sender_gid = gid_of(0, 0xffffc0000201);
	packet->msg->im_global_addr.ig_recver_gid = gid_of(0, 0xffffc0000202);
	EXPECT_MF(test, send_and_wait(packet, SEQ), IBMF_NOT_SUPPORTED);
	EXPECT_MF(test, send_and_wait(packet, RMPP), IBMF_NOT_SUPPORTED);
	ASSERT_MF(test, send_and_wait(packet, 0));

	got = &kept(test, agent, 0)->im_global_addr;
	KUNIT_EXPECT_EQ(test, got->ig_sender_gid.gid_guid, 0xffffc0000201);
	KUNIT_EXPECT_EQ(test, got->ig_recver_gid.gid_guid, 0xffffc0000202);
}

static void rmpp_works(struct kunit *test)
{
	struct packet *packet = global_packet(test, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP, 5000);

	serve(test, join_rxe(test, FAR, SUBN_ADM_AGENT, IBMF_REG_FLAG_RMPP), echo);
	ASSERT_MF(test, send_and_wait(packet, SEQ | RMPP));
	expect_echo(test, packet, IB_MGMT_RMPP_HDR);
}

static void the_device_management_agent_answers(struct kunit *test)
{
	struct packet *packet = global_packet(test, DEV_MGT_MANAGER, 0, 0);
	ib_dm_ioc_ctrl_profile_t profile = { .ioc_service_entries = 1, .ioc_id_string = "RoCE" };
	ib_dm_srv_t service = {};
	ibdma_hdl_t hdl = ibdma_ioc_register(pair_guid(FAR), &profile, &service);
	int status;

	packet->hdr.attr_id = cpu_to_be16(IB_DM_ATTR_IOC_CTRL_PROFILE);
	packet->hdr.attr_mod = cpu_to_be32(1);
	status = send_and_wait(packet, SEQ);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(hdl), IBDMA_SUCCESS);
	ASSERT_MF(test, status);
	KUNIT_EXPECT_EQ(test, memcmp(packet->msg->im_msgbufs_recv.im_bufs_cl_data, &profile,
				     sizeof(profile)), 0);
}

static void roce_exit(struct kunit *test)
{
	unregister_agents(test);
	pair_exit(test);
}

static struct kunit_case mad_roce_cases[] = {
	KUNIT_CASE(requests_need_a_grh_and_get_replies),
	KUNIT_CASE(ipv4_carries_only_what_needs_no_answer),
	KUNIT_CASE(rmpp_works),
	KUNIT_CASE(the_device_management_agent_answers),
	{}
};

MAD_SUITE_ON(mad_roce, pair_init, roce_exit, pair_suite_exit);
