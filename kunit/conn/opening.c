// SPDX-License-Identifier: GPL-2.0-only
/* Making a connection, and the ways in which that fails. */

#include "sides.h"

#define REQ IBT_CM_EVENT_REQ_RCV
#define REP IBT_CM_EVENT_REP_RCV
#define FAILURE IBT_CM_EVENT_FAILURE

static void both_sides_get_what_was_asked_for(struct kunit *test)
{
	const ibt_cm_req_rcv_t *req = &server.events[REQ].cm_event.req;
	const ibt_qp_rc_attr_t *active, *passive;

	open_flags = IBT_OCHAN_STARTING_PSN;
	open_args.oc_starting_psn = 0x123456;
	open_args.oc_rdma_ra_in = 3;
	open_args.oc_rdma_ra_out = 2;
	open_args.oc_path_retry_cnt = 5;
	open_args.oc_path_rnr_retry_cnt = 4;
	establish(test);

	KUNIT_EXPECT_NULL(test, server.events[REQ].cm_channel);
	KUNIT_EXPECT_PTR_EQ(test, server.events[IBT_CM_EVENT_CONN_EST].cm_channel, server.chan);
	KUNIT_EXPECT_EQ(test, req->req_service_id, SID);
	KUNIT_EXPECT_EQ(test, req->req_hca_guid, pair_guid(1));
	KUNIT_EXPECT_EQ(test, req->req_prim_hca_port, 1);
	KUNIT_EXPECT_EQ(test, req->req_prim_addr.av_sgid.gid_guid, ipv4_gid(FAR_IP).gid_guid);
	KUNIT_EXPECT_EQ(test, req->req_prim_addr.av_dgid.gid_guid, ipv4_gid(NEAR_IP).gid_guid);
	KUNIT_EXPECT_EQ(test, req->req_remote_qpn, query_qp(test, client.chan)->qp_qpn);
	KUNIT_EXPECT_EQ(test, req->req_rdma_ra_in, 3);
	KUNIT_EXPECT_EQ(test, req->req_rdma_ra_out, 2);
	KUNIT_EXPECT_EQ(test, req->req_pkey, 0xffff);
	KUNIT_EXPECT_EQ(test, req->req_flags, IBT_CM_FLOW_CONTROL);
	KUNIT_EXPECT_LE(test, req->req_timeout, 536870);
	KUNIT_EXPECT_EQ(test, returns.rc_rdma_ra_in, 3);
	KUNIT_EXPECT_EQ(test, returns.rc_rdma_ra_out, 2);

	active = &query_qp(test, client.chan)->qp_info.qp_transport.rc;
	passive = &query_qp(test, server.chan)->qp_info.qp_transport.rc;
	KUNIT_EXPECT_EQ(test, (u32)passive->rc_sq_psn, 0x123456);
	KUNIT_EXPECT_EQ(test, (u32)passive->rc_rq_psn, (u32)active->rc_sq_psn);
	KUNIT_EXPECT_EQ(test, (u32)passive->rc_retry_cnt, 5);
	KUNIT_EXPECT_EQ(test, passive->rc_rnr_retry_cnt, 4);
	KUNIT_EXPECT_EQ(test, active->rc_rdma_ra_out, 2);
	KUNIT_EXPECT_EQ(test, passive->rc_rdma_ra_in, 2);
	exchange_data(test);

	EXPECT_STATUS(test, open_blocking(), IBT_CHAN_IN_USE);
	EXPECT_STATUS(test, ibt_free_channel(server.chan), IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_flush_channel(client.chan), IBT_CHAN_STATE_INVALID);
	EXPECT_OK(test, ibt_prime_close_rc_channel(client.chan));
	EXPECT_STATUS(test, ibt_migrate_path(client.chan), IBT_APM_NOT_SUPPORTED);
}

static void private_data_arrives_whole_and_padded(struct kunit *test)
{
	static const u8 lengths[][3] = { { 0, 0, 0 }, { 40, 40, 40 }, { 92, 196, 224 } };
	int i;

	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		renew_sides(test);
		open_args.oc_priv_data_len = lengths[i][0];
		server.answer_len = lengths[i][1];
		client.answer_len = lengths[i][2];
		establish(test);
		expect_data(test, &server, REQ, lengths[i][0], IBT_REQ_PRIV_DATA_SZ);
		expect_data(test, &client, REP, lengths[i][1], IBT_REP_PRIV_DATA_SZ);
		expect_data(test, &server, IBT_CM_EVENT_CONN_EST, lengths[i][2],
			    IBT_RTU_PRIV_DATA_SZ);
		KUNIT_EXPECT_EQ(test, memcmp(returned, client.data[REP], IBT_REP_PRIV_DATA_SZ), 0);
		KUNIT_EXPECT_EQ(test, returned[IBT_REP_PRIV_DATA_SZ], 0xee);
	}
}

static void refusal_has_its_data_or_none_but_never_a_part(struct kunit *test)
{
	static const u8 lengths[][2] = { { 0, 0 }, { 40, 40 }, { 148, 148 }, { 149, 0 } };
	int i;

	count_log_lines(test, "ibtl_cm");
	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		renew_sides(test);
		server.answers[REQ] = IBT_CM_REJECT;
		server.answer_len = lengths[i][0];
		EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
		KUNIT_EXPECT_STREQ(test, (char *)client.text, "FAILED(got,REQ,CONSUMER) ");
		expect_data(test, &client, FAILURE, lengths[i][1], IBT_REJ_PRIV_DATA_SZ);
		KUNIT_EXPECT_EQ(test, memcmp(returned, pattern, lengths[i][1]), 0);
		EXPECT_HEARD(test, &server, "REQ ");
	}
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "149 bytes of private data; 148 fit"), 1);
}

static void too_much_data_opens_nothing(struct kunit *test)
{
	open_args.oc_priv_data_len = IBT_REQ_PRIV_DATA_SZ + 1;
	EXPECT_STATUS(test, open_blocking(), IBT_INVALID_PARAM);
	open_args.oc_priv_data_len = 0;
	server.answer_len = IBT_REP_PRIV_DATA_SZ + 1;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	EXPECT_HEARD(test, &client, "FAILED(got,REQ,NOT_SUPPORTED) ");
	EXPECT_HEARD(test, &server, "REQ FAILED(sent,REQ,NOT_SUPPORTED) ");

	renew_sides(test);
	client.answer_len = IBT_RTU_PRIV_DATA_SZ + 1;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	EXPECT_HEARD(test, &client, "REP FAILED(sent,REP,NOT_SUPPORTED) ");
	EXPECT_HEARD(test, &server, "REQ FAILED(got,REP,NOT_SUPPORTED) ");
}

static const ibt_redirect_info_t elsewhere = {
	{ .gid_prefix = 1, .gid_guid = 2 }, 3, 4, 5, 6, 7, 8, 9
};

static void add_information(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret)
{
	ibt_arej_info_t *info = &ret->cm_ret.rej;

	if (side->answers[REQ] == IBT_CM_REJECT)
		info->ari_consumer = (ibt_ari_con_t){ 3, { 7, 8, 9 } };
	else if (side->answers[REQ] == IBT_CM_REDIRECT)
		info->ari_redirect = elsewhere;
	else if (side->answers[REQ] == IBT_CM_REDIRECT_PORT)
		info->ari_gid = elsewhere.rdi_gid;
}

static ibt_arej_info_t *refuse_with(struct kunit *test, ibt_cm_status_t answer,
				    ibt_cm_reason_t reason, bool has_information)
{
	server.answers[REQ] = answer;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_STREQ(test, ibt_cm_reason_name(returns.rc_status), ibt_cm_reason_name(reason));
	KUNIT_EXPECT_EQ(test, client.events[FAILURE].cm_event.failed.cf_arej_info_valid,
			has_information);
	return &returns.rc_arej_info;
}

/* All with one channel, which a failure leaves fit for the next try. */
static void each_refusal_has_its_reason_and_information(struct kunit *test)
{
	const ibt_redirect_info_t *redirect;

	server.react = add_information;
	refuse_with(test, IBT_CM_NO_CHANNEL, IBT_CM_NO_CHAN, false);
	refuse_with(test, IBT_CM_NO_RESOURCE, IBT_CM_NO_RESC, false);
	refuse_with(test, IBT_CM_DEFAULT, IBT_CM_CONSUMER, false);
	refuse_with(test, 99, IBT_CM_CONSUMER, false);
	KUNIT_EXPECT_EQ(test, memcmp(refuse_with(test, IBT_CM_REJECT, IBT_CM_CONSUMER, true),
				     (u8[]){ 3, 7, 8, 9, 0 }, 5), 0);
	refuse_with(test, IBT_CM_REDIRECT_PORT, IBT_CM_PORT_REDIRECT, true);
	KUNIT_EXPECT_EQ(test, returns.rc_arej_info.ari_gid.gid_guid, 2);
	redirect = &refuse_with(test, IBT_CM_REDIRECT, IBT_CM_REDIRECT_CM, true)->ari_redirect;
	KUNIT_EXPECT_TRUE(test, redirect->rdi_gid.gid_prefix == 1 && redirect->rdi_tclass == 3 &&
			  redirect->rdi_sl == 4 && redirect->rdi_flow == 5 &&
			  redirect->rdi_dlid == 6 && redirect->rdi_qpn == 7 &&
			  redirect->rdi_qkey == 8 && redirect->rdi_pkey == 9);

	path.pi_sid = SID + 1;
	refuse_with(test, IBT_CM_ACCEPT, IBT_CM_INVALID_SID, false);
	EXPECT_STATUS(test, close_side(&client, IBT_BLOCKING, NULL), IBT_CHAN_STATE_INVALID);
	path.pi_sid = SID;
	EXPECT_OK(test, open_blocking());
	exchange_data(test);
	KUNIT_EXPECT_STREQ(test, ibt_cm_reason_name(34), "unknown");
}

static void refusing_the_reply_fails_both_sides(struct kunit *test)
{
	client.answers[REP] = IBT_CM_NO_RESOURCE;
	client.answer_len = 40;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	EXPECT_HEARD(test, &client, "REP FAILED(sent,REP,NO_RESC) ");
	EXPECT_HEARD(test, &server, "REQ FAILED(got,REP,NO_RESC) ");
	expect_data(test, &server, FAILURE, 40, IBT_REJ_PRIV_DATA_SZ);
	KUNIT_EXPECT_EQ(test, state_of(test, client.chan), IBT_STATE_INIT);
	KUNIT_EXPECT_EQ(test, state_of(test, server.chan), IBT_STATE_ERROR);
}

static ibt_cm_ret_rep_t bad_acceptance;

static void accept_badly(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret)
{
	ret->cm_ret.rep = bad_acceptance;
}

static ibt_cm_ret_rep_t nth_bad_acceptance(int n)
{
	const ibt_cm_ret_rep_t all[] = {
		{ NULL }, { client.chan }, { far.ud }, { far.rc }, { server.chan, 1 },
		{ server.chan, 0, 255 },
	};

	return all[n];
}

static void bad_acceptance_is_refused_and_reported(struct kunit *test)
{
	static const struct {
		const char *heard;
		ibt_cm_reason_t on_the_wire;
		bool names_channel;
	} cases[] = {
		{ "REQ FAILED(sent,REQ,NO_CHAN) ", IBT_CM_NO_CHAN },
		{ "REQ FAILED(sent,REQ,NO_CHAN) ", IBT_CM_NO_CHAN },
		{ "REQ FAILED(sent,REQ,CHAN_INVALID_STATE) ", IBT_CM_NO_CHAN, true },
		{ "REQ FAILED(sent,REQ,CHAN_INVALID_STATE) ", IBT_CM_NO_CHAN, true },
		{ "REQ FAILED(sent,REQ,NOT_SUPPORTED) ", IBT_CM_NOT_SUPPORTED, true },
		{ "REQ FAILED(sent,REQ,NOT_SUPPORTED) ", IBT_CM_NOT_SUPPORTED, true },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		renew_sides(test);
		bad_acceptance = nth_bad_acceptance(i);
		server.react = accept_badly;
		EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
		KUNIT_EXPECT_EQ(test, returns.rc_status, cases[i].on_the_wire);
		EXPECT_HEARD(test, &server, cases[i].heard);
		if (!cases[i].names_channel)
			bad_acceptance.cm_channel = NULL;
		KUNIT_EXPECT_PTR_EQ(test, server.events[FAILURE].cm_channel,
				    bad_acceptance.cm_channel);
	}
}

#define EXPECT_REFUSED(test, field, value, want)	\
do {							\
	typeof(field) *__field = &(field);		\
	typeof(*__field) __good = *__field;		\
							\
	*__field = (value);				\
	EXPECT_STATUS(test, open_blocking(), want);	\
	*__field = __good;				\
} while (0)

static void bad_arguments_are_refused_without_an_event(struct kunit *test)
{
	ibt_cep_path_t *cep = &path.pi_prim_cep_path;

	EXPECT_REFUSED(test, client.chan, NULL, IBT_CHAN_HDL_INVALID);
	EXPECT_REFUSED(test, client.chan, server.chan, IBT_CHAN_HDL_INVALID);
	EXPECT_REFUSED(test, client.chan, near.ud, IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_REFUSED(test, client.chan, near.rc, IBT_CHAN_STATE_INVALID);
	EXPECT_REFUSED(test, open_args.oc_cm_handler, NULL, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, open_args.oc_path, NULL, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, open_args.oc_path_rnr_retry_cnt, 8, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, open_args.oc_rdma_ra_in, 255, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, open_flags, IBT_OCHAN_DUP, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, open_flags, IBT_OCHAN_REDIRECTED, IBT_NOT_SUPPORTED);
	EXPECT_REFUSED(test, path.pi_sid, 0, IBT_INVALID_PARAM);
	EXPECT_REFUSED(test, path.pi_prim_pkt_lt, 21, IBT_PATH_PKT_LT_TOO_HIGH);
	EXPECT_REFUSED(test, path.pi_path_mtu, IB_MTU_4K, IBT_HCA_PORT_MTU_EXCEEDED);
	EXPECT_REFUSED(test, cep->cep_hca_port_num, 2, IBT_HCA_PORT_INVALID);
	EXPECT_REFUSED(test, cep->cep_pkey_ix, 9, IBT_PKEY_IX_ILLEGAL);
	EXPECT_REFUSED(test, cep->cep_adds_vect.av_sgid, ipv4_gid(FAR_IP), IBT_SGID_INVALID);
	EXPECT_STATUS(test, ibt_open_rc_channel(client.chan, 0, IBT_BLOCKING, &open_args, NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_open_rc_channel(client.chan, 0, IBT_NOCALLBACKS, &open_args, NULL),
		      IBT_INVALID_PARAM);
	establish(test);
}

static void delay_and_proceed(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret)
{
	if (event->cm_type != REQ && event->cm_type != REP)
		return;
	side->status = ibt_cm_delay(event->cm_type == REQ ? IBT_CM_DELAY_REQ : IBT_CM_DELAY_REP,
				    event->cm_session_id, 30 * USEC_PER_SEC, pattern, 40) ?:
		       ibt_cm_proceed(event->cm_type, event->cm_session_id, IBT_CM_REJECT, NULL,
				      NULL, 0);
}

static void answers_can_be_delayed_and_deferred(struct kunit *test)
{
	void *session;

	server.answers[REQ] = IBT_CM_DEFER;
	client.answers[REP] = IBT_CM_DEFER;
	server.react = delay_and_proceed;
	client.react = delay_and_proceed;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &client, "MRA ");
	EXPECT_HEARD(test, &server, "REQ ");
	EXPECT_STATUS(test, server.status, IBT_ILLEGAL_OP);
	expect_data(test, &client, IBT_CM_EVENT_MRA_RCV, 40, IBT_MRA_PRIV_DATA_SZ);
	KUNIT_EXPECT_EQ(test, client.events[IBT_CM_EVENT_MRA_RCV].cm_event.mra.mra_service_time,
			34359738);

	session = session_of(&server, REQ);
	EXPECT_STATUS(test, ibt_cm_delay(IBT_CM_DELAY_REQ, session, 1, NULL, 0),
		      IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_cm_proceed(REP, session, IBT_CM_REJECT, NULL, NULL, 0),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_cm_proceed(REQ, session, IBT_CM_DEFER, NULL, NULL, 0),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_cm_proceed(REQ, session, IBT_CM_REJECT, NULL, pattern, 149),
		      IBT_INVALID_PARAM);
	server.answer_len = IBT_REP_PRIV_DATA_SZ + 1;
	EXPECT_STATUS(test, accept_later(), IBT_INVALID_PARAM);
	server.answer_len = IBT_REP_PRIV_DATA_SZ;
	EXPECT_OK(test, accept_later());
	EXPECT_STATUS(test, accept_later(), IBT_INVALID_PARAM);

	EXPECT_HEARD(test, &server, "REQ MRA ");
	EXPECT_HEARD(test, &client, "MRA REP ");
	expect_data(test, &client, REP, IBT_REP_PRIV_DATA_SZ, IBT_REP_PRIV_DATA_SZ);
	EXPECT_OK(test,
		  ibt_cm_proceed(REP, session_of(&client, REP), IBT_CM_ACCEPT, NULL, NULL, 0));
	EXPECT_HEARD(test, &client, "MRA REP EST ");
	EXPECT_HEARD(test, &server, "REQ MRA EST ");
	exchange_data(test);
	EXPECT_STATUS(test, ibt_cm_delay(IBT_CM_DELAY_REQ, &session, 1, NULL, 0),
		      IBT_INVALID_PARAM);
}

static long accept_job(struct job *job)
{
	return accept_later();
}

static void proceeding_waits_for_the_handler_that_defers(struct kunit *test)
{
	struct job *job;

	server.answers[REQ] = IBT_CM_DEFER;
	server.blocked_in = REQ;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &server, "REQ ");
	job = start_job(test, accept_job, NULL);
	WAIT_FOR(test, is_asleep(job));
	WRITE_ONCE(server.blocked_in, 0);
	EXPECT_OK(test, finish_job(test, job));
	EXPECT_HEARD(test, &server, "REQ EST ");
}

static bool has_state_count(struct kunit *test, const char *state, int count)
{
	const char *text = cm_file(test, "connections");

	while ((text = strstr(text + 1, state)))
		count--;
	return !count;
}

static void session_outlasts_a_peer_that_gave_up(struct kunit *test)
{
	u8 how = 0;

	server.answers[REQ] = IBT_CM_DEFER;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &server, "REQ ");
	KUNIT_EXPECT_TRUE(test, has_state_count(test, " RC passive REQ_RCVD ", 1));
	EXPECT_STATUS(test, ibt_prime_close_rc_channel(client.chan), IBT_CHAN_STATE_INVALID);
	EXPECT_OK(test, close_side(&client, IBT_NOCALLBACKS, &how));
	KUNIT_EXPECT_EQ(test, how, IBT_CM_CLOSED_ABORT);
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "CLOSED(ABORT) ");
	KUNIT_EXPECT_EQ(test, state_of(test, client.chan), IBT_STATE_ERROR);

	/* Whether or not its REJ has come yet, the acceptance comes to the same end. */
	EXPECT_OK(test, accept_later());
	EXPECT_HEARD(test, &server, "REQ FAILED(got,?,TIMEOUT) ");
	KUNIT_EXPECT_EQ(test, state_of(test, server.chan), IBT_STATE_ERROR);
}

static void abort_waits_for_the_answer_to_the_reply(struct kunit *test)
{
	client.answers[REP] = IBT_CM_DEFER;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &client, "REP ");
	EXPECT_OK(test, close_side(&client, IBT_NONBLOCKING, NULL));
	EXPECT_STATUS(test, ibt_free_channel(client.chan), IBT_CHAN_STATE_INVALID);
	EXPECT_OK(test,
		  ibt_cm_proceed(REP, session_of(&client, REP), IBT_CM_ACCEPT, NULL, NULL, 0));
	EXPECT_HEARD(test, &client, "REP CLOSED(ABORT) ");
	EXPECT_HEARD(test, &server, "REQ FAILED(got,REP,CONSUMER) ");
}

static void silence_is_a_timeout(struct kunit *test)
{
	be_quick(2);
	drop(CM_REQ_ATTR_ID, 9);
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	EXPECT_HEARD(test, &client, "FAILED(timeout,REQ,TIMEOUT) ");
	KUNIT_EXPECT_EQ(test, still_to_drop(CM_REQ_ATTR_ID), 9 - 3);
	drop(CM_REQ_ATTR_ID, 0);

	renew_sides(test);
	be_quick(8);
	drop(CM_RTU_ATTR_ID, 99);
	EXPECT_OK(test, open_blocking());
	EXPECT_HEARD(test, &server, "REQ FAILED(timeout,REP,TIMEOUT) ");
	KUNIT_EXPECT_EQ(test, state_of(test, server.chan), IBT_STATE_ERROR);
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP EST ");

	/* Nobody answers the question for its MAC address. */
	renew_sides(test);
	path.pi_prim_cep_path.cep_adds_vect.av_dgid = ipv4_gid(FAR_IP + 9);
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	EXPECT_HEARD(test, &client, "FAILED(timeout,REQ,TIMEOUT) ");
}

static void first_packet_stands_for_a_lost_rtu(struct kunit *test)
{
	struct ib_event event = { .event = IB_EVENT_COMM_EST };
	ibt_path_info_t back;
	struct ib_qp *qp;

	/* The fixture can reach the queue pairs of near, so the two change places. */
	swap(client.chan, server.chan);
	swap(client.ep, server.ep);
	ASSERT_OK(test, find_path(ipv4(FAR_IP), ipv4(NEAR_IP), &back));
	back.pi_sid = SID;
	open_args.oc_path = &back;
	ASSERT_OK(test, ibt_bind_service(service, ipv4_gid(NEAR_IP), NULL, &server, NULL));
	drop(CM_RTU_ATTR_ID, 99);
	ASSERT_OK(test, open_blocking());
	exchange_data(test);
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ ");

	/* rxe does not raise it. */
	qp = driver_qp(test, server.chan);
	event.device = qp->device;
	event.element.qp = qp;
	qp->event_handler(&event, qp->qp_context);
	EXPECT_HEARD(test, &server, "REQ EST ");
	KUNIT_EXPECT_NULL(test, server.events[IBT_CM_EVENT_CONN_EST].cm_priv_data);
}

static long open_job(struct job *job)
{
	return open_blocking();
}

/* It is the refusal of the first try, forged to name the second. */
static void peer_cannot_refuse_with_success(struct kunit *test)
{
	static u8 req[IB_MGMT_MAD_SIZE], rej[IB_MGMT_MAD_SIZE];
	static ibt_path_info_t back;
	struct job *job;

	swap(client.chan, server.chan);
	ASSERT_OK(test, find_path(ipv4(FAR_IP), ipv4(NEAR_IP), &back));
	back.pi_sid = SID;
	open_args.oc_path = &back;
	refuse_with(test, IBT_CM_ACCEPT, IBT_CM_INVALID_SID, false);
	last_message(CM_REJ_ATTR_ID, rej);

	drop(CM_REQ_ATTR_ID, 99);
	job = start_job(test, open_job, NULL);
	WAIT_FOR(test, still_to_drop(CM_REQ_ATTR_ID) < 99);
	last_message(CM_REQ_ATTR_ID, req);
	/* The remote communication ID, and the reason. */
	memcpy(rej + IB_MGMT_MAD_HDR + 4, req + IB_MGMT_MAD_HDR, 4);
	memset(rej + IB_MGMT_MAD_HDR + 10, 0, 2);
	prepare_forging(test);
	forge(test, rej);
	EXPECT_STATUS(test, finish_job(test, job), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_NOT_SUPPORTED);
}

static void request_that_would_hold_the_server_for_long_is_refused(struct kunit *test)
{
	open_flags = IBT_OCHAN_LOCAL_CM_TM;
	open_args.oc_local_cm_time = 70 * USEC_PER_SEC;
	refuse_with(test, IBT_CM_ACCEPT, IBT_CM_NOT_SUPPORTED, false);
	*client.text = '\0';
	open_args.oc_local_cm_time = 60 * USEC_PER_SEC;
	establish(test);
}

static struct kunit_case conn_opening_cases[] = {
	KUNIT_CASE(both_sides_get_what_was_asked_for),
	KUNIT_CASE(private_data_arrives_whole_and_padded),
	KUNIT_CASE(refusal_has_its_data_or_none_but_never_a_part),
	KUNIT_CASE(too_much_data_opens_nothing),
	KUNIT_CASE(each_refusal_has_its_reason_and_information),
	KUNIT_CASE(refusing_the_reply_fails_both_sides),
	KUNIT_CASE(bad_acceptance_is_refused_and_reported),
	KUNIT_CASE(bad_arguments_are_refused_without_an_event),
	KUNIT_CASE(answers_can_be_delayed_and_deferred),
	KUNIT_CASE(proceeding_waits_for_the_handler_that_defers),
	KUNIT_CASE(session_outlasts_a_peer_that_gave_up),
	KUNIT_CASE(abort_waits_for_the_answer_to_the_reply),
	KUNIT_CASE(peer_cannot_refuse_with_success),
	KUNIT_CASE(request_that_would_hold_the_server_for_long_is_refused),
	KUNIT_CASE(silence_is_a_timeout),
	KUNIT_CASE(first_packet_stands_for_a_lost_rtu),
	{}
};

CONN_SUITE(conn_opening);
