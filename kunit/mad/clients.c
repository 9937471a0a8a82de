// SPDX-License-Identifier: GPL-2.0-only
/* Registering with ibmf, and the calls that send nothing. */

#include "agent.h"
#include "torture/torture.h"

static void register_checks_its_arguments_in_order(struct kunit *test)
{
	u32 both = IBMF_REG_FLAG_NO_OFFLOAD | IBMF_REG_FLAG_SINGLE_OFFLOAD;
	static const u32 bad_types[] = { 0, 0x10002, 0x30001, 0x10009, 0x30050, 0x40003, 0x30109 };
	ibmf_register_info_t info = { UNKNOWN_GUID, 2 };
	ibmf_impl_caps_t caps;
	ibmf_handle_t hdl;
	size_t i;

	EXPECT_MF(test, ibmf_register(NULL, 0, both, NULL, NULL, &hdl, &caps), IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_register(&info, 0, both, NULL, NULL, NULL, &caps), IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_register(&info, 0, both, NULL, NULL, &hdl, NULL), IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_register(&info, 2, both, NULL, NULL, &hdl, &caps), IBMF_BAD_VERSION);
	EXPECT_MF(test, ibmf_register(&info, 1, both, NULL, NULL, &hdl, &caps), IBMF_BAD_FLAGS);
	EXPECT_MF(test, ibmf_register(&info, 1, 0x8, NULL, NULL, &hdl, &caps), IBMF_BAD_FLAGS);
	for (i = 0; i < ARRAY_SIZE(bad_types); i++) {
		info.ir_client_class = bad_types[i];
		EXPECT_MF(test, ibmf_register(&info, 1, 0, NULL, NULL, &hdl, &caps),
			  IBMF_BAD_CLASS);
	}
	info.ir_client_class = PLAIN;
	EXPECT_MF(test, ibmf_register(&info, 1, 0, NULL, NULL, &hdl, &caps), IBMF_BAD_NODE);
	info.ir_ci_guid = SUBNET_GUID(NEAR);
	EXPECT_MF(test, ibmf_register(&info, 1, 0, NULL, NULL, &hdl, &caps), IBMF_BAD_PORT);
	info.ir_port_num = 0;
	EXPECT_MF(test, ibmf_register(&info, 1, 0, NULL, NULL, &hdl, &caps), IBMF_BAD_PORT);

	info.ir_port_num = 1;
	ASSERT_MF(test, ibmf_register(&info, 1, 0, NULL, NULL, &hdl, &caps));
	KUNIT_EXPECT_EQ(test, caps, IBMF_DEF_QP_HDL_P_KEY_ANY);
	EXPECT_MF(test, ibmf_unregister(&hdl, 1), IBMF_BAD_FLAGS);
	EXPECT_MF(test, ibmf_unregister(&hdl, 0), IBMF_SUCCESS);
	KUNIT_EXPECT_NULL(test, hdl);
}

static void each_type_has_one_holder_on_a_port(struct kunit *test)
{
	struct agent *agent;
	u32 role, class;
	int status, types = 0;

	for (role = 1; role <= 3; role++) {
		for (class = 0; class <= 0x50; class++) {
			u32 type = role << 16 | class;

			/* That one is ibtl_dm's. */
			if (type == DEV_MGT_AGENT)
				continue;
			status = try_join(SUBNET_GUID(NEAR), type, IBMF_REG_FLAG_RMPP, &agent);
			if (status == IBMF_BAD_CLASS)
				continue;
			ASSERT_MF(test, status);
			EXPECT_MF(test, try_join(SUBNET_GUID(NEAR), type, 0, &agent),
				  IBMF_PORT_IN_USE);
			join(test, FAR, type, 0);
			unregister_agents(test);
			types++;
		}
	}
	KUNIT_EXPECT_EQ(test, types, 9 + 0x4f - 6);
}

static void a_port_without_the_qp_is_not_supported(struct kunit *test)
{
	struct listener *listener = listen_as(test, IBT_GENERIC);
	ibt_hca_hdl_t near = open_hca(test, listener, SUBNET_GUID(NEAR));
	struct agent *agent;

	plug_hca(test, GUID);
	EXPECT_MF(test, try_join(GUID, PLAIN, 0, &agent), IBMF_NOT_SUPPORTED);
	KUNIT_EXPECT_FALSE(test, ibmf_has_qp(open_hca(test, listener, GUID), 1, 1));

	KUNIT_EXPECT_TRUE(test, ibmf_has_qp(near, 1, 0) && ibmf_has_qp(near, 1, 1));
	KUNIT_EXPECT_FALSE(test, ibmf_has_qp(near, 1, 2) || ibmf_has_qp(near, 0, 1) ||
			   ibmf_has_qp(near, 2, 1) || ibmf_has_qp(NULL, 1, 1));
}

static void agents_share_a_class_but_no_method(struct kunit *test)
{
	struct ibmf_agent_info info = { SUBNET_GUID(FAR), 1, 1, PLAIN_CLASS, 1 };
	struct agent *getter, *setter, *agent;
	struct packet *packet;

	info.methods[0] = BIT(MAD_METHOD_GET);
	ASSERT_MF(test, try_join_as_agent(&info, 0, &getter));
	EXPECT_MF(test, try_join_as_agent(&info, 0, &agent), IBMF_PORT_IN_USE);
	EXPECT_MF(test, try_join(info.guid, PLAIN, 0, &agent), IBMF_PORT_IN_USE);
	info.methods[0] = BIT(MAD_METHOD_SET);
	ASSERT_MF(test, try_join_as_agent(&info, 0, &setter));
	serve(test, getter, keep);
	serve(test, setter, keep);

	packet = make_packet(test, join(test, NEAR, PLAIN, 0), PLAIN_CLASS, 0);
	packet->hdr.method = MAD_METHOD_SET;
	ASSERT_MF(test, send_and_wait(packet, 0));
	KUNIT_EXPECT_EQ(test, received_hdr(kept(test, setter, 0))->method, MAD_METHOD_SET);
	KUNIT_EXPECT_EQ(test, atomic_read(&getter->entered), 0);

	EXPECT_MF(test, try_join_as_agent(&info, IBMF_REG_FLAG_RMPP, &agent), IBMF_INVALID_ARG);
	EXPECT_MF(test, try_join_as_agent(&info, 0x8, &agent), IBMF_BAD_FLAGS);
	EXPECT_MF(test, try_join_as_agent(NULL, 0, &agent), IBMF_INVALID_ARG);
	for (info.qpn = 0; info.qpn <= 2; info.qpn += 2)
		EXPECT_MF(test, try_join_as_agent(&info, 0, &agent), IBMF_INVALID_ARG);
}

static void a_vendor_class_needs_an_oui_to_receive(struct kunit *test)
{
	struct ibmf_agent_info info = { SUBNET_GUID(FAR), 1, 1, 0x30, 1, {},
					{ BIT(MAD_METHOD_GET) } };
	struct agent *sender = join(test, NEAR, VENDOR_30_MANAGER_AGENT, 0), *agent;
	struct packet *packet = make_packet(test, sender, 0x30, 220);

	EXPECT_MF(test, ibmf_setup_async_cb(sender->hdl, DEFAULT_QP, (void *)keep, NULL, 0),
		  IBMF_NOT_SUPPORTED);
	EXPECT_MF(test, try_join_as_agent(&info, 0, &agent), IBMF_INVALID_ARG);
	memcpy(info.oui, packet->data + 1, sizeof(info.oui));
	ASSERT_MF(test, try_join_as_agent(&info, 0, &agent));
	serve(test, agent, echo);

	ASSERT_MF(test, send_and_wait(packet, SEQ));
	expect_echo(test, packet, IB_MGMT_RMPP_HDR);
	KUNIT_EXPECT_EQ(test, packet->msg->im_msgbufs_recv.im_bufs_cl_hdr_len, 4);
	KUNIT_EXPECT_EQ(test, packet->msg->im_msgbufs_recv.im_bufs_cl_data_len, 216);
}

static void expect_handle_refused(struct kunit *test, ibmf_handle_t hdl, int want)
{
	ibmf_msg_t *msg = NULL;

	EXPECT_MF(test, ibmf_setup_async_cb(hdl, DEFAULT_QP, NULL, NULL, 0), want);
	EXPECT_MF(test, ibmf_tear_down_async_cb(hdl, DEFAULT_QP, 0), want);
	EXPECT_MF(test, ibmf_alloc_msg(hdl, IBMF_ALLOC_SLEEP, &msg), want);
	EXPECT_MF(test, ibmf_free_msg(hdl, &msg), want);
	EXPECT_MF(test, ibmf_msg_transport(hdl, DEFAULT_QP, msg, NULL, NULL, NULL, 0), want);
	EXPECT_MF(test, ibmf_shutdown(hdl), want);
	EXPECT_MF(test, ibmf_unregister(&hdl, 0), want);
}

static void every_call_refuses_a_bad_handle(struct kunit *test)
{
	ibmf_handle_t stale = join(test, NEAR, PLAIN, 0)->hdl;

	unregister_agents(test);
	join(test, NEAR, PLAIN, 0);
	expect_handle_refused(test, stale, IBMF_BAD_HANDLE);
	expect_handle_refused(test, (void *)test, IBMF_BAD_HANDLE);
	expect_handle_refused(test, NULL, IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_unregister(NULL, 0), IBMF_INVALID_ARG);
}

static void messages_are_zeroed_and_belong_to_one_client(struct kunit *test)
{
	ibmf_handle_t own = join(test, NEAR, PLAIN, 0)->hdl, other = join(test, FAR, PLAIN, 0)->hdl;
	ibmf_msg_t *msg;
	int status;

	EXPECT_MF(test, ibmf_alloc_msg(own, 2, &msg), IBMF_BAD_FLAGS);
	EXPECT_MF(test, ibmf_alloc_msg(own, IBMF_ALLOC_SLEEP, NULL), IBMF_INVALID_ARG);
	local_irq_disable();
	status = ibmf_alloc_msg(own, IBMF_ALLOC_NOSLEEP, &msg);
	local_irq_enable();
	ASSERT_MF(test, status);
	KUNIT_EXPECT_NULL(test, memchr_inv(msg, 0, sizeof(*msg)));

	EXPECT_MF(test, ibmf_msg_transport(other, DEFAULT_QP, msg, NULL, NULL, NULL, 0),
		  IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_free_msg(other, &msg), IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_free_msg(own, NULL), IBMF_INVALID_ARG);
	EXPECT_MF(test, ibmf_free_msg(own, &msg), IBMF_SUCCESS);
	EXPECT_MF(test, ibmf_free_msg(own, &msg), IBMF_FAILURE);
}

static long unregister_agent(struct job *job)
{
	ibmf_handle_t hdl = ((struct agent *)job->data)->hdl;

	return ibmf_unregister(&hdl, 0);
}

static void unregister_needs_no_callback_and_waits_for_messages(struct kunit *test)
{
	struct agent *agent = serve(test, join(test, NEAR, PLAIN, 0), discard);
	struct packet *packet = make_packet(test, agent, PLAIN_CLASS, 0);
	struct job *job;

	EXPECT_MF(test, ibmf_unregister(&agent->hdl, 0), IBMF_BUSY);
	ASSERT_MF(test, ibmf_tear_down_async_cb(agent->hdl, DEFAULT_QP, 0));

	job = start_job(test, unregister_agent, agent);
	WAIT_FOR(test, is_asleep(job));
	EXPECT_MF(test, ibmf_unregister(&agent->hdl, 0), IBMF_BUSY);
	EXPECT_MF(test, ibmf_setup_async_cb(agent->hdl, DEFAULT_QP, (void *)keep, NULL, 0),
		  IBMF_BUSY);
	ASSERT_MF(test, ibmf_free_msg(agent->hdl, &packet->msg));
	ASSERT_MF(test, finish_job(test, job));
	agent->hdl = NULL;
}

/* The allocator may get over a failure by itself, so only a try that met none is the last. */
static bool try_next(struct kunit *test, int status, int refusal, int *refusals)
{
	bool failed = hit();

	EXPECT_MF(test, status, failed && status ? refusal : IBMF_SUCCESS);
	*refusals += !!status;
	return failed;
}

static void registering_may_find_no_memory(struct kunit *test)
{
	int nth = 0, refusals = 0, status;
	struct agent *agent;

	need_failslab(test);
	do {
		unregister_agents(test);
		*fail_nth() = ++nth;
		status = try_join(SUBNET_GUID(NEAR), SUBN_MANAGER, 0, &agent);
	} while (try_next(test, status, IBMF_NO_RESOURCES, &refusals));
	KUNIT_EXPECT_GE(test, refusals, 4);
}

static void sending_may_find_no_memory(struct kunit *test)
{
	struct agent *agent = join(test, NEAR, SUBN_ADM_MANAGER, IBMF_REG_FLAG_RMPP);
	struct packet *packet = make_packet(test, agent, MAD_MGMT_CLASS_SUBN_ADM, 500);
	int nth = 0, refusals = 0, status;
	ibmf_msg_t *msg;

	need_failslab(test);
	*fail_nth() = 1;
	status = ibmf_alloc_msg(agent->hdl, IBMF_ALLOC_SLEEP, &msg);
	KUNIT_ASSERT_TRUE(test, hit());
	EXPECT_MF(test, status, IBMF_NO_RESOURCES);

	serve(test, join(test, FAR, SUBN_ADM_AGENT, IBMF_REG_FLAG_RMPP), echo);
	do {
		be64_add_cpu(&packet->hdr.tid, 1);
		*fail_nth() = ++nth;
		status = send_and_wait(packet, SEQ | RMPP);
	} while (try_next(test, status, IBMF_NO_MEMORY, &refusals));
	KUNIT_EXPECT_GE(test, refusals, 4);
	expect_echo(test, packet, IB_MGMT_RMPP_HDR);
}

static struct kunit_case mad_clients_cases[] = {
	KUNIT_CASE(register_checks_its_arguments_in_order),
	KUNIT_CASE(each_type_has_one_holder_on_a_port),
	KUNIT_CASE(a_port_without_the_qp_is_not_supported),
	KUNIT_CASE(agents_share_a_class_but_no_method),
	KUNIT_CASE(a_vendor_class_needs_an_oui_to_receive),
	KUNIT_CASE(every_call_refuses_a_bad_handle),
	KUNIT_CASE(messages_are_zeroed_and_belong_to_one_client),
	KUNIT_CASE(unregister_needs_no_callback_and_waits_for_messages),
	KUNIT_CASE(registering_may_find_no_memory),
	KUNIT_CASE(sending_may_find_no_memory),
	{}
};

MAD_SUITE(mad_clients);
