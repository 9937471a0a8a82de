// SPDX-License-Identifier: GPL-2.0-only
/* Requests and replies on the subnet. */

#include <linux/hash.h>
#include <rdma/ib_smi.h>

#include "agent.h"

#define SA_CLASS	MAD_MGMT_CLASS_SUBN_ADM
#define SA_HDR_LEN	sizeof(struct ib_sa_hdr)
#define SHORT_US	(50 * USEC_PER_MSEC)

static struct packet *plain_packet(struct kunit *test, size_t len)
{
	return make_packet(test, join(test, NEAR, PLAIN, 0), PLAIN_CLASS, len);
}

static void a_request_gets_its_reply_and_its_own_id(struct kunit *test)
{
	struct packet *packet = plain_packet(test, 100);
	const ibmf_msg_bufs_t *reply = &packet->msg->im_msgbufs_recv;

	serve(test, join(test, FAR, PLAIN, 0), echo);
	ASSERT_MF(test, ibmf_msg_transport(packet->agent->hdl, DEFAULT_QP, packet->msg, NULL, NULL,
					   NULL, SEQ));
	expect_echo(test, packet, IB_MGMT_MAD_HDR);
	KUNIT_EXPECT_NULL(test, reply->im_bufs_cl_hdr);
	KUNIT_ASSERT_EQ(test, reply->im_bufs_cl_data_len, PLAIN_DATA);
	KUNIT_EXPECT_NULL(test, memchr_inv(reply->im_bufs_cl_data + 100, 0, PLAIN_DATA - 100));

	packet->data[0]++;
	ASSERT_MF(test, send_with_callback(packet, SEQ));
	WAIT_FOR(test, atomic_read(&packet->agent->outcomes) == 1);
	expect_echo(test, packet, IB_MGMT_MAD_HDR);
	KUNIT_EXPECT_EQ(test, atomic_read(&on_wire[NEAR]), 2);
}

static void a_class_header_has_its_own_place(struct kunit *test)
{
	struct agent *agent = serve(test, join(test, FAR, BM_AGENT, 0), keep);
	struct packet *packet = make_packet(test, join(test, NEAR, BM_MANAGER, 0),
					     MAD_MGMT_CLASS_BM, 192);
	const ibmf_msg_bufs_t *got;

	packet->msg->im_msgbufs_send.im_bufs_cl_hdr = "header";
	packet->msg->im_msgbufs_send.im_bufs_cl_hdr_len = 6;
	ASSERT_MF(test, send_and_wait(packet, 0));

	got = &kept(test, agent, 0)->im_msgbufs_recv;
	KUNIT_EXPECT_EQ(test, got->im_bufs_cl_hdr - (void *)got->im_bufs_mad_hdr, 24);
	KUNIT_EXPECT_EQ(test, got->im_bufs_cl_data - (void *)got->im_bufs_mad_hdr, 64);
	KUNIT_EXPECT_STREQ(test, (char *)got->im_bufs_cl_hdr, "header");
	KUNIT_EXPECT_EQ(test, memcmp(got->im_bufs_cl_data, packet->data, 192), 0);
	/* Nobody waits for an answer, so the ID went as it was. */
	KUNIT_EXPECT_TRUE(test, received_hdr(agent->kept[0])->tid == packet->hdr.tid);
}

static void lost_requests_are_sent_again_until_the_retries_end(struct kunit *test)
{
	struct packet *packet = plain_packet(test, 8);
	ktime_t began = ktime_get();

	serve(test, join(test, FAR, PLAIN, 0), echo);
	packet->retrans = (ibmf_retrans_t){ 2, SHORT_US, SHORT_US };
	lose(GENMASK(2, 0));
	EXPECT_MF(test, send_and_wait(packet, SEQ), IBMF_TRANS_TIMEOUT);
	KUNIT_EXPECT_EQ(test, atomic_read(&on_wire[NEAR]), 3);
	KUNIT_EXPECT_GE(test, ktime_us_delta(ktime_get(), began), 5 * SHORT_US);
	KUNIT_EXPECT_NULL(test, received_hdr(packet->msg));

	lose(GENMASK(2, 0));
	packet->retrans.retrans_retries = 100;
	ASSERT_MF(test, send_and_wait(packet, SEQ));
	expect_echo(test, packet, IB_MGMT_MAD_HDR);
	KUNIT_EXPECT_GE(test, atomic_read(&on_wire[NEAR]), 4);

	subnet_set_cable(false);
	packet->retrans.retrans_retries = 0;
	ASSERT_MF(test, send_with_callback(packet, SEQ));
	WAIT_FOR(test, atomic_read(&packet->agent->outcomes) == 1);
	EXPECT_MF(test, packet->msg->im_msg_status, IBMF_TRANS_TIMEOUT);
}

/* Changes one field for one try. */
#define EXPECT_REFUSED(test, packet, field, value, flags, want)	\
do {								\
	typeof(field) __old = (field);				\
								\
	(field) = (value);					\
	EXPECT_MF(test, send_with_callback(packet, flags), want);\
	(field) = __old;					\
} while (0)

static void what_is_refused_is_not_sent(struct kunit *test)
{
	struct packet *packet = plain_packet(test, PLAIN_DATA);
	ibmf_msg_t *msg = packet->msg;
	ibmf_msg_bufs_t *bufs = &msg->im_msgbufs_send;
	struct ibmf_addr_info *to = &msg->im_local_addr;

	EXPECT_MF(test, send_and_wait(packet, 0x4), IBMF_BAD_FLAGS);
	EXPECT_MF(test, send_and_wait(packet, RMPP), IBMF_BAD_RMPP_OPT);
	EXPECT_MF(test, ibmf_msg_transport(packet->agent->hdl, (void *)1, msg, NULL, NULL, NULL, 0),
		  IBMF_BAD_QP_HANDLE);
	EXPECT_REFUSED(test, packet, packet->msg, NULL, 0, IBMF_INVALID_ARG);
	EXPECT_REFUSED(test, packet, to->ia_p_key, 0x8001, 0, IBMF_BAD_QP_HANDLE);
	EXPECT_REFUSED(test, packet, to->ia_q_key, 1, 0, IBMF_BAD_QP_HANDLE);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_mad_hdr, NULL, 0, IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_cl_data, NULL, 0, IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_cl_data_len, PLAIN_DATA + 1, 0, IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_cl_data_len, SIZE_MAX, 0, IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, msg->im_msg_flags, IBMF_MSG_FLAGS_GLOBAL_ADDRESS, 0,
		       IBMF_INVALID_ARG);
	msg->im_route = (struct ibmf_route){ .has_grh = true, .gid_index = 200 };
	EXPECT_MF(test, send_and_wait(packet, IBMF_MSG_TRANS_FLAG_ROUTE), IBMF_INVALID_ARG);
	KUNIT_EXPECT_EQ(test, atomic_read(&on_wire[NEAR]), 0);

	/* ib_mad itself answers this. */
	ASSERT_MF(test, send_and_wait(packet, SEQ));
	KUNIT_EXPECT_EQ(test, be16_to_cpu(received_hdr(msg)->status),
			MAD_STATUS_UNSUPP_METHOD_ATTR);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_cl_data, msg->im_msgbufs_recv.im_bufs_cl_data,
		       SEQ, IBMF_REQ_INVALID);
	KUNIT_EXPECT_EQ(test, atomic_read(&packet->agent->entered), 0);
}

static void only_equal_ids_clash(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), echo);
	struct packet *first = plain_packet(test, 8);
	struct packet *second = make_packet(test, first->agent, PLAIN_CLASS, 8);
	u64 tid = be64_to_cpu(first->hdr.tid);

	set_blocked(far, true);
	ASSERT_MF(test, send_with_callback(first, SEQ));
	EXPECT_MF(test, send_with_callback(first, SEQ), IBMF_BUSY);
	EXPECT_MF(test, ibmf_free_msg(first->agent->hdl, &first->msg), IBMF_BUSY);

	second->hdr.tid = first->hdr.tid;
	EXPECT_MF(test, send_with_callback(second, SEQ), IBMF_TID_IN_USE);
	/* One that ibmf would make the same of. */
	second->hdr.tid = cpu_to_be64((u32)tid ^ hash_32(upper_32_bits(tid), 32));
	ASSERT_MF(test, send_with_callback(second, SEQ));

	set_blocked(far, false);
	WAIT_FOR(test, atomic_read(&first->agent->outcomes) == 2);
	expect_echo(test, first, IB_MGMT_MAD_HDR);
	expect_echo(test, second, IB_MGMT_MAD_HDR);
}

static void answer_kept(struct kunit *test, struct agent *agent, int index)
{
	ibmf_msg_t *msg = kept(test, agent, index);

	agent->kept[index] = NULL;
	echo(agent, msg);
}

static void a_late_reply_does_not_end_another_request(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), keep);
	struct packet *first = plain_packet(test, 8);
	struct packet *second = make_packet(test, first->agent, PLAIN_CLASS, 8);

	first->retrans = (ibmf_retrans_t){ 0, 1, 1 };
	EXPECT_MF(test, send_and_wait(first, SEQ), IBMF_TRANS_TIMEOUT);
	kept(test, far, 0);
	second->hdr.tid = first->hdr.tid ^ cpu_to_be64(BIT_ULL(40));
	ASSERT_MF(test, send_with_callback(second, SEQ));

	answer_kept(test, far, 0);
	answer_kept(test, far, 1);
	WAIT_FOR(test, atomic_read(&first->agent->outcomes) == 1);
	expect_echo(test, second, IB_MGMT_MAD_HDR);
}

static void configure(struct kunit *test, u32 side, u8 lmc, u16 slot, u16 pkey)
{
	struct swhca *hca = subnet_hca(side);
	u16 index;

	hca->ports[1].attr.lmc = lmc;
	hca->ports[1].pkeys[slot] = pkey;
	swhca_event(hca, 1, IB_EVENT_PKEY_CHANGE);
	WAIT_FOR(test, !ibt_pkey2index_byguid(SUBNET_GUID(side), 1, pkey, &index));
}

static void a_reply_goes_back_the_way_that_the_request_came(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), keep);
	ibmf_global_addr_info_t global = {
		gid_of(SWHCA_PREFIX, SUBNET_PORT_GUID(NEAR)),
		gid_of(SWHCA_PREFIX, SUBNET_PORT_GUID(FAR)), 0x12345, 0x67, 9
	};
	struct packet *packet = plain_packet(test, 8);
	ibmf_msg_t *got;

	configure(test, NEAR, 2, 3, 0x0005);
	configure(test, FAR, 2, 9, 0x8005);
	packet->msg->im_local_addr = (ibmf_addr_info_t){
		SUBNET_LID(NEAR) + 1, SUBNET_LID(FAR) + 3, 1, 0x8005, IB_QP1_QKEY, 5
	};
	packet->msg->im_global_addr = global;
	packet->msg->im_msg_flags = IBMF_MSG_FLAGS_GLOBAL_ADDRESS;
	ASSERT_MF(test, send_with_callback(packet, SEQ));

	got = kept(test, far, 0);
	KUNIT_EXPECT_EQ(test, got->im_local_addr.ia_local_lid, SUBNET_LID(FAR) + 3);
	KUNIT_EXPECT_EQ(test, got->im_local_addr.ia_remote_lid, SUBNET_LID(NEAR) + 1);
	KUNIT_EXPECT_EQ(test, got->im_local_addr.ia_p_key, 0x8005);
	KUNIT_EXPECT_EQ(test, (u8)got->im_local_addr.ia_service_level, 5);
	KUNIT_EXPECT_EQ(test, got->im_route.pkey_index, 9);
	KUNIT_EXPECT_EQ(test, got->im_global_addr.ig_sender_gid.gid_guid, SUBNET_PORT_GUID(NEAR));
	KUNIT_EXPECT_EQ(test, got->im_global_addr.ig_recver_gid.gid_guid, SUBNET_PORT_GUID(FAR));
	KUNIT_EXPECT_EQ(test, got->im_global_addr.ig_flow_label, 0x12345);
	KUNIT_EXPECT_EQ(test, got->im_global_addr.ig_tclass, 0x67);

	answer_kept(test, far, 0);
	WAIT_FOR(test, atomic_read(&packet->agent->outcomes) == 1);
	expect_echo(test, packet, IB_MGMT_MAD_HDR);
	KUNIT_EXPECT_EQ(test, packet->msg->im_route.lid, SUBNET_LID(FAR) + 3);
	KUNIT_EXPECT_EQ(test, packet->msg->im_route.pkey_index, 3);
}

static struct packet *directed(struct kunit *test, struct agent *from, u8 hops, __be16 attribute)
{
	struct packet *packet = make_packet(test, from, MAD_MGMT_CLASS_SUBN_DIRECT_ROUTE, 232);
	struct ib_smp *smp = (void *)&packet->hdr;

	memset(packet->data, 0, 232);
	smp->attr_id = attribute;
	smp->hop_cnt = hops;
	smp->dr_slid = IB_LID_PERMISSIVE;
	smp->dr_dlid = IB_LID_PERMISSIVE;
	smp->initial_path[1] = 1;
	packet->msg->im_local_addr.ia_remote_lid = 0xffff;
	return packet;
}

static u64 node_guid_from(struct kunit *test, struct packet *packet)
{
	const struct ib_node_info *info;

	ASSERT_MF(test, send_and_wait(packet, SEQ));
	KUNIT_EXPECT_TRUE(test, received_hdr(packet->msg)->tid == packet->hdr.tid);
	info = packet->msg->im_msgbufs_recv.im_bufs_cl_data;
	return be64_to_cpu(info->node_guid);
}

static void directed_routes_work_before_there_is_a_lid(struct kunit *test)
{
	struct packet *packet;
	struct agent *manager;

	subnet_unplug(NEAR);
	KUNIT_ASSERT_EQ(test, subnet_plug(NEAR, false), 0);
	EXPECT_MF(test, send_and_wait(plain_packet(test, 0), 0), IBMF_BAD_PORT_STATE);

	manager = join(test, NEAR, SUBN_MANAGER, 0);
	packet = directed(test, manager, 0, IB_SMP_ATTR_NODE_INFO);
	KUNIT_EXPECT_EQ(test, node_guid_from(test, packet), SUBNET_GUID(NEAR));
	packet = directed(test, manager, 1, IB_SMP_ATTR_NODE_INFO);
	KUNIT_EXPECT_EQ(test, node_guid_from(test, packet), SUBNET_GUID(FAR));

	/* The port has no second one. The last reply is kept. */
	((struct ib_smp *)&packet->hdr)->initial_path[1] = 2;
	EXPECT_MF(test, send_and_wait(packet, SEQ), IBMF_REQ_INVALID);
	KUNIT_EXPECT_NOT_NULL(test, received_hdr(packet->msg));
}

static void sm_info_goes_to_the_manager(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, SUBN_MANAGER, 0), keep);
	struct agent *near = join(test, NEAR, SUBN_MANAGER, 0);
	struct packet *by_lid = make_packet(test, near, MAD_MGMT_CLASS_SUBN_LID_ROUTED, 0);

	by_lid->hdr.attr_id = IB_SMP_ATTR_NODE_INFO;
	KUNIT_EXPECT_EQ(test, node_guid_from(test, by_lid), SUBNET_GUID(FAR));
	by_lid->hdr.attr_id = IB_SMP_ATTR_SM_INFO;
	ASSERT_MF(test, send_and_wait(by_lid, 0));
	KUNIT_EXPECT_EQ(test, received_hdr(kept(test, far, 0))->mgmt_class, 0x01);
	ASSERT_MF(test, send_and_wait(directed(test, near, 1, IB_SMP_ATTR_SM_INFO), 0));
	KUNIT_EXPECT_EQ(test, received_hdr(kept(test, far, 1))->mgmt_class, 0x81);

	/* To the port itself. Success would promise a reply. */
	EXPECT_MF(test, send_and_wait(directed(test, far, 0, IB_SMP_ATTR_SM_INFO), SEQ),
		  IBMF_TRANS_TIMEOUT);
	KUNIT_EXPECT_EQ(test, kept(test, far, 2)->im_local_addr.ia_remote_lid, 0xffff);
}

static struct packet *sa_packet(struct kunit *test, struct agent *from, size_t len)
{
	struct packet *packet = make_packet(test, from, SA_CLASS, SA_HDR_LEN + len);

	packet->retrans.retrans_retries = 3;
	return packet;
}

static void rmpp_carries_any_length_both_ways(struct kunit *test)
{
	static const size_t lengths[] = { 0, 1, 199, 200, 201, 400, 401, 100001 };
	struct agent *near = join(test, NEAR, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP);
	struct packet *packet;
	size_t i;

	serve(test, join(test, FAR, SUBN_ADM_AGENT, IBMF_REG_FLAG_RMPP), echo);
	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		packet = sa_packet(test, near, lengths[i]);
		ASSERT_MF(test, send_and_wait(packet, SEQ | RMPP));
		expect_echo(test, packet, IB_MGMT_RMPP_HDR);
		KUNIT_EXPECT_EQ(test, packet->msg->im_msgbufs_recv.im_bufs_cl_data_len, lengths[i]);
	}

	packet = sa_packet(test, near, 2000);
	lose(BIT(3));
	ASSERT_MF(test, send_and_wait(packet, SEQ | RMPP));
	expect_echo(test, packet, IB_MGMT_RMPP_HDR);
}

static void rmpp_has_limits(struct kunit *test)
{
	struct agent *near = join(test, NEAR, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP);
	struct packet *packet = sa_packet(test, near, 1000);
	ibmf_msg_bufs_t *bufs = &packet->msg->im_msgbufs_send;

	serve(test, join(test, FAR, SUBN_ADM_AGENT, IBMF_REG_FLAG_RMPP), echo);
	EXPECT_MF(test, send_and_wait(packet, SEQ), IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, bufs->im_bufs_cl_data_len, IBMF_MAX_MSG_SIZE, RMPP,
		       IBMF_BAD_SIZE);
	EXPECT_REFUSED(test, packet, packet->hdr.mgmt_class, PLAIN_CLASS, RMPP, IBMF_BAD_RMPP_OPT);

	packet->msg->im_msg_sz_limit = IB_MGMT_SA_HDR + 999;
	EXPECT_MF(test, send_and_wait(packet, SEQ | RMPP), IBMF_BAD_SIZE);
	KUNIT_EXPECT_NULL(test, received_hdr(packet->msg));
}

static void a_client_may_do_its_own_rmpp(struct kunit *test)
{
	struct ibmf_agent_info info = { SUBNET_GUID(FAR), 1, 1, SA_CLASS, 2, {},
					{ BIT(MAD_METHOD_GET) } };
	struct agent *near = join(test, NEAR, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP), *far;
	const struct ib_rmpp_mad *first;

	ASSERT_MF(test, try_join_as_agent(&info, IBMF_REG_FLAG_RMPP | IBMF_REG_FLAG_OWN_RMPP,
					  &far));
	serve(test, far, keep);
	ASSERT_MF(test, send_with_callback(sa_packet(test, near, 1000), RMPP));

	first = (void *)received_hdr(kept(test, far, 0));
	KUNIT_EXPECT_EQ(test, far->kept[0]->im_recv_size, IBMF_MAD_SIZE);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(first->rmpp_hdr.seg_num), 1);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(first->rmpp_hdr.paylen_newwin), 1000 + 5 * SA_HDR_LEN);
}

static struct kunit_case mad_transport_cases[] = {
	KUNIT_CASE(a_request_gets_its_reply_and_its_own_id),
	KUNIT_CASE(a_class_header_has_its_own_place),
	KUNIT_CASE(lost_requests_are_sent_again_until_the_retries_end),
	KUNIT_CASE(what_is_refused_is_not_sent),
	KUNIT_CASE(only_equal_ids_clash),
	KUNIT_CASE(a_late_reply_does_not_end_another_request),
	KUNIT_CASE(a_reply_goes_back_the_way_that_the_request_came),
	KUNIT_CASE(directed_routes_work_before_there_is_a_lid),
	KUNIT_CASE(sm_info_goes_to_the_manager),
	KUNIT_CASE(rmpp_carries_any_length_both_ways),
	KUNIT_CASE(rmpp_has_limits),
	KUNIT_CASE(a_client_may_do_its_own_rmpp),
	{}
};

MAD_SUITE(mad_transport);
