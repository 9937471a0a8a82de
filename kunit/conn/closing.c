// SPDX-License-Identifier: GPL-2.0-only
/* Ending a connection, and using its channel again. */

#include "sides.h"

#define CLOSED IBT_CM_EVENT_CONN_CLOSED

static void blocking_close_exchanges_data_and_flushes(struct kunit *test)
{
	u8 how = 0, len = 50;

	establish(test);
	ASSERT_OK(test, endpoint_receive(&far, server.chan, 0, 8));
	server.answer_len = IBT_DREP_PRIV_DATA_SZ;
	EXPECT_STATUS(test,
		      ibt_close_rc_channel(client.chan, 0, pattern, 221, NULL, NULL, NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, close_side(&client, 3, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_close_rc_channel(near.ud, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL),
		      IBT_CHAN_SRV_TYPE_INVALID);
	memset(returned, 0, sizeof(returned));
	ASSERT_OK(test, ibt_close_rc_channel(client.chan, IBT_BLOCKING, pattern,
					     IBT_DREQ_PRIV_DATA_SZ, &how, returned, &len));

	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP EST CLOSED(DREP) ");
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ EST CLOSED(DREQ) ");
	KUNIT_EXPECT_EQ(test, how, IBT_CM_CLOSED_DREP_RCVD);
	KUNIT_EXPECT_EQ(test, len, 50);
	KUNIT_EXPECT_TRUE(test, !memcmp(returned, pattern, 50) && !returned[50]);
	expect_data(test, &server, CLOSED, IBT_DREQ_PRIV_DATA_SZ, IBT_DREQ_PRIV_DATA_SZ);
	expect_data(test, &client, CLOSED, IBT_DREP_PRIV_DATA_SZ, IBT_DREP_PRIV_DATA_SZ);
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_WR_FLUSHED_ERR);

	/* In time-wait, and after it. */
	EXPECT_OK(test, close_side(&server, IBT_BLOCKING, &how));
	KUNIT_EXPECT_EQ(test, how, IBT_CM_CLOSED_ALREADY);
	WAIT_FOR(test, !*cm_file(test, "connections"));
	EXPECT_OK(test, ibt_close_rc_channel(client.chan, IBT_BLOCKING, NULL, 0, &how, NULL, &len));
	KUNIT_EXPECT_TRUE(test, how == IBT_CM_CLOSED_ALREADY && !len);
}

static long close_job(struct job *job)
{
	return close_side(job->data, IBT_NOCALLBACKS, NULL);
}

static void close_without_callbacks_waits_for_the_handler_alone(struct kunit *test)
{
	struct job *job;

	be_quick(15);
	server.blocked_in = IBT_CM_EVENT_CONN_EST;
	establish(test);
	drop(CM_DREQ_ATTR_ID, 2);
	job = start_job(test, close_job, &server);
	WAIT_FOR(test, still_to_drop(CM_DREQ_ATTR_ID) < 2 && is_asleep(job));
	WRITE_ONCE(server.blocked_in, 0);
	EXPECT_OK(test, finish_job(test, job));
	KUNIT_EXPECT_EQ(test, atomic_read(&server.running), 0);

	/* The DREQ is repeated after the channel has gone. */
	EXPECT_OK(test, ibt_free_channel(xchg(&server.chan, NULL)));
	EXPECT_HEARD(test, &client, "REP EST CLOSED(DREQ) ");
	WAIT_FOR(test, !*cm_file(test, "connections"));
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ EST ");
}

static void any_one_lost_message_is_made_up_for(struct kunit *test)
{
	const __be16 kinds[] = { CM_REQ_ATTR_ID, CM_REP_ATTR_ID, CM_RTU_ATTR_ID, CM_DREQ_ATTR_ID,
				 CM_DREP_ATTR_ID };
	int i;

	be_quick(15);
	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		renew_sides(test);
		drop(kinds[i], 1);
		establish(test);
		EXPECT_OK(test, close_side(&client, IBT_BLOCKING, NULL));
		EXPECT_HEARD(test, &client, "REP EST CLOSED(DREP) ");
		EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) ");
		KUNIT_EXPECT_EQ(test, still_to_drop(kinds[i]), 0);
	}
}

static void close_that_overtakes_the_rtu_comes_second(struct kunit *test)
{
	drop(CM_RTU_ATTR_ID, 99);
	ASSERT_OK(test, open_blocking());
	EXPECT_OK(test, close_side(&client, IBT_BLOCKING, NULL));
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) ");
}

static void closing_succeeds_though_the_peer_is_silent(struct kunit *test)
{
	u8 how = 0, len = 9;

	be_quick(8);
	establish(test);
	drop(CM_DREQ_ATTR_ID, 99);
	EXPECT_OK(test, ibt_close_rc_channel(server.chan, IBT_BLOCKING, NULL, 0, &how, returned,
					     &len));
	KUNIT_EXPECT_TRUE(test, how == IBT_CM_CLOSED_DREQ_TIMEOUT && !len);
	KUNIT_EXPECT_EQ(test, still_to_drop(CM_DREQ_ATTR_ID), 99 - 9);
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ EST CLOSED(TIMEOUT) ");
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP EST ");
}

static void both_close_at_once(struct kunit *test)
{
	be_quick(15);
	establish(test);
	drop(CM_DREQ_ATTR_ID, 99);
	EXPECT_OK(test, close_side(&client, IBT_NONBLOCKING, NULL));
	EXPECT_OK(test, close_side(&server, IBT_NONBLOCKING, NULL));
	drop(CM_DREQ_ATTR_ID, 0);
	EXPECT_OK(test, close_side(&client, IBT_BLOCKING, NULL));
	EXPECT_OK(test, close_side(&server, IBT_BLOCKING, NULL));
	KUNIT_EXPECT_TRUE(test, has_heard(&client, "REP EST CLOSED(DUP) ") ||
			  has_heard(&server, "REQ EST CLOSED(DUP) "));
	KUNIT_EXPECT_TRUE(test, strstr(client.text, "CLOSED") && strstr(server.text, "CLOSED"));
}

static void answer_to_a_close_can_be_deferred(struct kunit *test)
{
	establish(test);
	server.answers[CLOSED] = IBT_CM_DEFER;
	EXPECT_OK(test, close_side(&client, IBT_NONBLOCKING, NULL));
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) ");
	EXPECT_OK(test, ibt_free_channel(xchg(&server.chan, NULL)));
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP EST ");
	EXPECT_OK(test, ibt_cm_proceed(CLOSED, session_of(&server, CLOSED), IBT_CM_ACCEPT, NULL,
				       pattern, 40));
	EXPECT_HEARD(test, &client, "REP EST CLOSED(DREP) ");
	expect_data(test, &client, CLOSED, 40, IBT_DREP_PRIV_DATA_SZ);
}

static void close_then_free(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret)
{
	if (event->cm_type == IBT_CM_EVENT_CONN_EST) {
		if (close_side(side, IBT_BLOCKING, NULL) != IBT_ILLEGAL_OP ||
		    close_side(side, IBT_NOCALLBACKS, NULL) != IBT_ILLEGAL_OP)
			note(side, "waited ");
		side->status = close_side(side, IBT_NONBLOCKING, NULL);
	} else if (event->cm_type == CLOSED) {
		if (ibt_recycle_rc(side->chan, 0, 1, NULL, NULL) != IBT_ILLEGAL_OP)
			note(side, "waited ");
		side->status |= ibt_free_channel(xchg(&side->chan, NULL));
	}
}

static void handler_closes_and_frees_but_never_waits_for_itself(struct kunit *test)
{
	server.react = close_then_free;
	ASSERT_OK(test, open_blocking());
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREP) ");
	EXPECT_OK(test, server.status);
}

static void close_the_other(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret)
{
	struct side *other = side == &client ? &server : &client;

	if (event->cm_type != IBT_CM_EVENT_CONN_EST)
		return;
	note(side, "in ");
	(void)COMES_TRUE(strstr(other->text, "in "));
	side->status = close_side(other, IBT_NOCALLBACKS, NULL);
}

static void handlers_that_close_each_other_do_not_deadlock(struct kunit *test)
{
	client.react = close_the_other;
	server.react = close_the_other;
	ASSERT_OK(test, open_blocking());
	WAIT_FOR(test, strstr(server.text, "EST"));
	EXPECT_STATUS(test, client.status ^ server.status, IBT_ILLEGAL_OP);
}

static struct side crowd[40];

static void blocked_handlers_delay_no_other_connection(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_chan_open_args_t unserved = open_args;
	ibt_path_info_t nowhere = path;
	struct side *side;

	nowhere.pi_sid = SID + 1;
	unserved.oc_path = &nowhere;
	for (side = crowd; side < crowd + ARRAY_SIZE(crowd); side++) {
		memset(side, 0, sizeof(*side));
		side->blocked_in = IBT_CM_EVENT_FAILURE;
		unserved.oc_cm_clnt_private = side;
		ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &side->chan, NULL));
		ASSERT_OK(test,
			  ibt_open_rc_channel(side->chan, 0, IBT_NONBLOCKING, &unserved, NULL));
		EXPECT_HEARD(test, side, "FAILED(got,REQ,INVALID_SID) ");
	}

	establish(test);
	for (side = crowd; side < crowd + ARRAY_SIZE(crowd); side++) {
		KUNIT_EXPECT_EQ(test, atomic_read(&side->running), 1);
		WRITE_ONCE(side->blocked_in, 0);
		EXPECT_OK(test, ibt_free_channel(side->chan));
	}
}

static void recycled(ibt_status_t status, void *arg)
{
	note(arg, ibt_status_name(status));
}

static void recycled_channels_connect_again(struct kunit *test)
{
	EXPECT_STATUS(test, ibt_recycle_rc(client.chan, 0, 1, NULL, NULL), IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_recycle_rc(near.ud, 0, 1, NULL, NULL), IBT_CHAN_SRV_TYPE_INVALID);
	establish(test);
	server.answers[CLOSED] = IBT_CM_DEFER;
	ASSERT_OK(test, close_side(&client, IBT_NONBLOCKING, NULL));
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) ");

	EXPECT_STATUS(test, open_blocking(), IBT_CHAN_IN_USE);
	EXPECT_STATUS(test, ibt_recycle_rc(server.chan, 0, 2, NULL, NULL), IBT_HCA_PORT_INVALID);
	EXPECT_OK(test, ibt_recycle_rc(server.chan, IBT_CEP_RDMA_WR, 1, recycled, &server));
	EXPECT_STATUS(test, ibt_recycle_rc(server.chan, 0, 1, recycled, &server), IBT_CHAN_IN_USE);
	EXPECT_OK(test, ibt_cm_proceed(CLOSED, session_of(&server, CLOSED), 0, NULL, NULL, 0));
	EXPECT_OK(test, ibt_recycle_rc(client.chan, 0, 1, NULL, NULL));
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) IBT_SUCCESS");
	KUNIT_EXPECT_EQ(test, query_qp(test, server.chan)->qp_info.qp_flags, IBT_CEP_RDMA_WR);

	*client.text = '\0';
	*server.text = '\0';
	server.answers[CLOSED] = IBT_CM_ACCEPT;
	establish(test);
	exchange_data(test);
}

static void ud_channel_is_recycled_with_a_new_key(struct kunit *test)
{
	EXPECT_STATUS(test, ibt_recycle_ud(near.ud, 1, 0, 77), IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_recycle_ud(near.rc, 1, 0, 77), IBT_CHAN_SRV_TYPE_INVALID);
	ASSERT_OK(test, ibt_flush_channel(near.ud));
	EXPECT_STATUS(test, ibt_recycle_ud(near.ud, 1, 9, 77), IBT_PKEY_IX_ILLEGAL);
	KUNIT_EXPECT_EQ(test, state_of(test, near.ud), IBT_STATE_ERROR);
	EXPECT_OK(test, ibt_recycle_ud(near.ud, 1, 0, 77));
	KUNIT_EXPECT_EQ(test, state_of(test, near.ud), IBT_STATE_RTS);
	KUNIT_EXPECT_EQ(test, query_qp(test, near.ud)->qp_info.qp_transport.ud.ud_qkey, 77);
}

/* The peer has restarted, and uses the number of its queue pair again. */
static void stale_connection_is_closed(struct kunit *test)
{
	u8 mad[IB_MGMT_MAD_SIZE];

	establish(test);
	prepare_forging(test);
	last_message(CM_REQ_ATTR_ID, mad);
	/* Its communication ID. */
	mad[IB_MGMT_MAD_HDR] ^= 0x40;
	forge(test, mad);
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(STALE) ");
	EXPECT_HEARD(test, &client, "REP EST CLOSED(DREQ) ");
}

static struct kunit_case conn_closing_cases[] = {
	KUNIT_CASE(blocking_close_exchanges_data_and_flushes),
	KUNIT_CASE(close_without_callbacks_waits_for_the_handler_alone),
	KUNIT_CASE(any_one_lost_message_is_made_up_for),
	KUNIT_CASE(close_that_overtakes_the_rtu_comes_second),
	KUNIT_CASE(closing_succeeds_though_the_peer_is_silent),
	KUNIT_CASE(both_close_at_once),
	KUNIT_CASE(answer_to_a_close_can_be_deferred),
	KUNIT_CASE(handler_closes_and_frees_but_never_waits_for_itself),
	KUNIT_CASE(handlers_that_close_each_other_do_not_deadlock),
	KUNIT_CASE(blocked_handlers_delay_no_other_connection),
	KUNIT_CASE(recycled_channels_connect_again),
	KUNIT_CASE(ud_channel_is_recycled_with_a_new_key),
	KUNIT_CASE(stale_connection_is_closed),
	{}
};

CONN_SUITE(conn_closing);
