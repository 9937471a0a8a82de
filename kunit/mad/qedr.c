// SPDX-License-Identifier: GPL-2.0-only
/* qedr's QP1 leaves the GRH out of a MAD's length. */

#include "agent.h"

static ib_gid_t default_gid(struct kunit *test, u32 side)
{
	ib_gid_t gid = {};

	WAIT_FOR(test, !ibt_get_port_state_byguid(SUBNET_GUID(side), 1, &gid, NULL) &&
		 gid.gid_guid);
	return gid;
}

static void last_bytes_of_a_mad_arrive(struct kunit *test)
{
	struct agent *client, *server;
	struct packet *packet;

	ASSERT_MF(test, try_join(SUBNET_GUID(NEAR), PLAIN, 0, &client));
	ASSERT_MF(test, try_join(SUBNET_GUID(FAR), PLAIN, 0, &server));
	serve(test, server, echo);
	packet = make_packet(test, client, PLAIN_CLASS, PLAIN_DATA);
	packet->msg->im_local_addr.ia_remote_lid = 0;
	packet->msg->im_msg_flags = IBMF_MSG_FLAGS_GLOBAL_ADDRESS;
	packet->msg->im_global_addr.ig_sender_gid = default_gid(test, NEAR);
	packet->msg->im_global_addr.ig_recver_gid = default_gid(test, FAR);
	ASSERT_MF(test, send_and_wait(packet, SEQ));
	expect_echo(test, packet, IB_MGMT_MAD_HDR);
}

static int qedr_init(struct kunit *test)
{
	const struct subnet_model *model = subnet_models;
	int err;

	while (model->id != RDMA_DRIVER_QEDR)
		model++;
	subnet_set_model(model);
	err = agents_init(test);
	subnet_set_model(subnet_models);
	return err;
}

static struct kunit_case mad_qedr_cases[] = {
	KUNIT_CASE(last_bytes_of_a_mad_arrive),
	{}
};

MAD_SUITE_ON(mad_qedr, qedr_init, agents_exit, NULL);
