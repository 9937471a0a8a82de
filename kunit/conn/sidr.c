// SPDX-License-Identifier: GPL-2.0-only

#include "sides.h"

static ibt_cm_status_t answer;
static ibt_channel_hdl_t offered;
static ibt_cm_ud_event_t request, reply;
static u8 request_data[IBT_SIDR_REQ_PRIV_DATA_SZ];
static ibt_ud_dest_attr_t attr;
static ibt_ud_returns_t outcome;

static ibt_cm_status_t ud_handler(void *arg, ibt_cm_ud_event_t *event, ibt_cm_ud_return_args_t *ret,
				  void *buf, ibt_priv_data_len_t room)
{
	struct side *side = arg;

	if (event->cm_type == IBT_CM_UD_EVENT_SIDR_REP) {
		reply = *event;
		note(side, "REP ");
		return IBT_CM_ACCEPT;
	}

	request = *event;
	memcpy(request_data, event->cm_priv_data, event->cm_priv_data_len);
	memcpy(buf, pattern, min(room, side->answer_len));
	*ret = (ibt_cm_ud_return_args_t){ side->answer_len, offered, { .rdi_qpn = 77 } };
	note(side, "REQ ");
	return answer;
}

static void serve(struct kunit *test)
{
	ibt_srv_desc_t desc = { .sd_ud_handler = ud_handler };

	ASSERT_OK(test, ibt_unbind_all_services(service) ?: ibt_deregister_service(clnt, service));
	ASSERT_OK(test, ibt_register_service(clnt, &desc, SID, 1, &service, NULL));
	ASSERT_OK(test, ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &server, NULL));
}

static void prepare(void)
{
	answer = IBT_CM_ACCEPT;
	offered = far.ud;
	outcome = (ibt_ud_returns_t){ .ud_priv_data = returned, .ud_priv_data_len = 200 };
	attr = (ibt_ud_dest_attr_t){
		.ud_sid = SID,
		.ud_addr = &path.pi_prim_cep_path.cep_adds_vect,
		.ud_cm_handler = ud_handler,
		.ud_cm_private = &client,
		.ud_priv_data = pattern,
	};
}

static ibt_sidr_status_t ask(struct kunit *test)
{
	ibt_status_t status = ibt_ud_get_dqpn(&attr, IBT_BLOCKING, &outcome);

	EXPECT_STATUS(test, status, outcome.ud_status ? IBT_CM_FAILURE : IBT_SUCCESS);
	return outcome.ud_status;
}

static void destination_is_aimed_at_the_services_channel(struct kunit *test)
{
	ibt_send_wr_t wr;
	ibt_ud_dest_hdl_t dest;

	prepare();
	serve(test);
	attr.ud_priv_data_len = IBT_SIDR_REQ_PRIV_DATA_SZ;
	server.answer_len = IBT_SIDR_REP_PRIV_DATA_SZ;
	ASSERT_OK(test, ibt_alloc_ud_dest(near.hca, 0, near.pd, &dest));
	EXPECT_OK(test, ibt_request_ud_dest(dest, IBT_BLOCKING, &attr, &outcome));
	KUNIT_EXPECT_EQ(test, outcome.ud_dqpn, far.self.ud_qpn);
	KUNIT_EXPECT_EQ(test, outcome.ud_qkey, ENDPOINT_QKEY);
	KUNIT_EXPECT_EQ(test, memcmp(returned, pattern, IBT_SIDR_REP_PRIV_DATA_SZ), 0);
	KUNIT_EXPECT_EQ(test, memcmp(request_data, pattern, IBT_SIDR_REQ_PRIV_DATA_SZ), 0);
	KUNIT_EXPECT_EQ(test, request.cm_event.sidr_req.sreq_hca_guid, pair_guid(1));
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "");

	wr = ud_send(dest);
	EXPECT_OK(test, endpoint_receive(&far, far.ud, 0, 100) ?: endpoint_post(&near, &wr, 0, 8));
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_SUCCESS);
	EXPECT_OK(test, ibt_free_ud_dest(dest));
}

static void each_answer_has_its_status(struct kunit *test)
{
	prepare();
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_SID_INVALID);
	serve(test);
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_INVALID_SRV_TYPE);

	offered = far.rc;
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_NO_CHAN);
	offered = far.ud;
	server.answer_len = IBT_SIDR_REP_PRIV_DATA_SZ + 1;
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_NO_CHAN);
	server.answer_len = 0;
	answer = IBT_CM_NO_RESOURCE;
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_REJ);
	answer = IBT_CM_REDIRECT;
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_REDIRECT);
	KUNIT_EXPECT_EQ(test, outcome.ud_redirect.rdi_qpn, 77);

	drop(CM_SIDR_REQ_ATTR_ID, 99);
	KUNIT_EXPECT_EQ(test, ask(test), IBT_CM_SREP_TIMEOUT);
	KUNIT_EXPECT_EQ(test, still_to_drop(CM_SIDR_REQ_ATTR_ID), 99 - 12);
}

static void deferred_answer_reaches_a_handler(struct kunit *test)
{
	prepare();
	serve(test);
	answer = IBT_CM_DEFER;
	EXPECT_STATUS(test, ibt_ud_get_dqpn(&attr, IBT_NONBLOCKING, &outcome), IBT_INVALID_PARAM);
	attr.ud_priv_data_len = IBT_SIDR_REQ_PRIV_DATA_SZ + 1;
	EXPECT_STATUS(test, ibt_ud_get_dqpn(&attr, IBT_NONBLOCKING, NULL), IBT_INVALID_PARAM);
	attr.ud_priv_data_len = 0;
	ASSERT_OK(test, ibt_ud_get_dqpn(&attr, IBT_NONBLOCKING, NULL));
	EXPECT_HEARD(test, &server, "REQ ");

	EXPECT_STATUS(test, ibt_cm_ud_proceed(request.cm_session_id, far.rc, IBT_CM_ACCEPT, NULL,
					      NULL, 0), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_cm_proceed(IBT_CM_EVENT_REQ_RCV, request.cm_session_id,
					   IBT_CM_REJECT, NULL, NULL, 0), IBT_INVALID_PARAM);
	EXPECT_OK(test,
		  ibt_cm_ud_proceed(request.cm_session_id, far.ud, IBT_CM_ACCEPT, NULL, NULL, 0));
	EXPECT_HEARD(test, &client, "REP ");
	KUNIT_EXPECT_EQ(test, reply.cm_event.sidr_rep.srep_remote_qpn, far.self.ud_qpn);
	KUNIT_EXPECT_EQ(test, reply.cm_priv_data_len, IBT_SIDR_REP_PRIV_DATA_SZ);
}

static void removal_ends_a_question_as_a_timeout(struct kunit *test)
{
	prepare();
	attr.ud_pkt_lt = 20;
	drop(CM_SIDR_REQ_ATTR_ID, 99);
	ASSERT_OK(test, ibt_ud_get_dqpn(&attr, IBT_NONBLOCKING, NULL));
	KUNIT_ASSERT_EQ(test, delete_side(0), 0);
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP ");
	KUNIT_EXPECT_EQ(test, reply.cm_event.sidr_rep.srep_status, IBT_CM_SREP_TIMEOUT);
	EXPECT_STATUS(test, ibt_ud_get_dqpn(&attr, IBT_NONBLOCKING, NULL), IBT_INVALID_PARAM);
}

static struct kunit_case conn_sidr_cases[] = {
	KUNIT_CASE(destination_is_aimed_at_the_services_channel),
	KUNIT_CASE(each_answer_has_its_status),
	KUNIT_CASE(deferred_answer_reaches_a_handler),
	KUNIT_CASE(removal_ends_a_question_as_a_timeout),
	{}
};

CONN_SUITE(conn_sidr);
