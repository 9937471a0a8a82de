// SPDX-License-Identifier: GPL-2.0-only
/* Deciding a connection's last event, which happens once. */

#include "conn/connection.h"

static void set_last(struct connection *conn, ibt_cm_event_type_t type,
		     const struct conn_message *message)
{
	conn->last.cm_type = type;
	if (message && message->data_len) {
		memcpy(conn->last_data, message->data, message->data_len);
		conn->last.cm_priv_data = conn->last_data;
		conn->last.cm_priv_data_len = message->data_len;
	}
	conn->has_ended = true;
	conn->last_is_due = true;
	conn_schedule(conn);
}

/* For a request that was refused, and for an open that gives an error. */
void conn_end_silently(struct connection *conn)
{
	conn->has_ended = true;
	conn_release_channel(conn, IBTL_UNCONNECTED);
	conn_destroy_id(conn);
}

static void fail(struct connection *conn, u8 code, u8 refused, ibt_cm_reason_t reason,
		 const struct conn_message *message)
{
	struct ibt_cm_conn_failed *failed = &conn->last.cm_event.failed;

	/* One that is still in INIT is fit to be used again. */
	if (conn->has_claim && READ_ONCE(conn->chan->state) != IB_QPS_INIT)
		conn_break_channel(conn);
	conn_destroy_id(conn);
	failed->cf_code = code;
	failed->cf_msg = refused;
	failed->cf_reason = reason;
	set_last(conn, IBT_CM_EVENT_FAILURE, message);
}

void conn_end_as_failed(struct connection *conn, u8 code, u8 message, ibt_cm_reason_t reason)
{
	fail(conn, code, message, reason, NULL);
}

/* By a REJ of our REQ or REP. */
void conn_end_as_rejected(struct connection *conn, const struct conn_message *message)
{
	const struct ib_cm_rej_event_param *rej = &message->event.param.rej_rcvd;
	struct ibt_cm_conn_failed *failed = &conn->last.cm_event.failed;
	u8 refused = conn->is_passive ? IBT_CM_FAILURE_REP : IBT_CM_FAILURE_REQ;
	ibt_cm_reason_t reason = (ibt_cm_reason_t)rej->reason;

	/* A peer must not claim success, or a reason that is ibtl's own. */
	if (reason == IBT_CM_SUCCESS || reason >= IBT_CM_DUP_CONN_REQ)
		reason = IBT_CM_NOT_SUPPORTED;
	if (reason == IBT_CM_TIMEOUT)
		refused = IBT_CM_FAILURE_UNKNOWN;
	failed->cf_arej_info_valid = conn_read_rej_info(rej, &failed->cf_additional);
	fail(conn, IBT_CM_FAILURE_REJ_RCV, refused, reason, message);
}

/* @message brought that about, or is NULL. The id is the caller's to see to. */
void conn_end_as_closed(struct connection *conn, u8 how, const struct conn_message *message)
{
	conn_break_channel(conn);
	conn->last.cm_event.closed = how;
	set_last(conn, IBT_CM_EVENT_CONN_CLOSED, message);
}

/* In any state, and without waiting for the peer. */
void conn_abort(struct connection *conn)
{
	bool is_unheard_request = conn->is_passive && conn->state == CONN_IDLE;
	/* The answer to a request decides whether an event follows. */
	bool awaits_answer = conn->unanswered == IBT_CM_EVENT_REQ_RCV;

	if (is_unheard_request)
		conn->has_ended = true;
	if (!conn->has_ended && !awaits_answer) {
		if (conn->is_sidr)
			conn_end_sidr(conn, NULL);
		else
			conn_end_as_closed(conn, IBT_CM_CLOSED_ABORT, NULL);
	}
	conn_destroy_id(conn);
}
