// SPDX-License-Identifier: GPL-2.0-only
/* Answers that come after the handler has returned, and asking the peer to wait for them. */

#include "compat.h"
#include "conn/connection.h"

static ibt_status_t delay(struct connection *conn, u8 event, clock_t usec, void *priv, u8 len)
{
	u8 time = conn_ns_to_time(min_t(u64, usec, U64_MAX / NSEC_PER_USEC) * NSEC_PER_USEC);
	int err;

	if (conn->is_sidr || conn->unanswered != event || conn->is_delayed || !conn->id)
		return IBT_CHAN_STATE_INVALID;

	err = ibtl_send_cm_mra(conn->id, time, priv, len);
	if (err)
		return err == -EINVAL ? IBT_CHAN_STATE_INVALID : IBT_INSUFF_KERNEL_RESOURCE;
	conn->is_delayed = true;
	return IBT_SUCCESS;
}

ibt_status_t ibt_cm_delay(ibt_cmdelay_flags_t which, void *session, clock_t usec, void *priv,
			  ibt_priv_data_len_t len)
{
	static const u8 events[] = {
		[IBT_CM_DELAY_REQ] = IBT_CM_EVENT_REQ_RCV,
		[IBT_CM_DELAY_REP] = IBT_CM_EVENT_REP_RCV,
		[IBT_CM_DELAY_LAP] = IBT_CM_EVENT_LAP_RCV,
	};
	struct connection *conn;
	ibt_status_t status;

	if ((u32)which >= ARRAY_SIZE(events) || usec < 0 ||
	    !conn_data_fits(priv, len, IBT_MRA_PRIV_DATA_SZ))
		return IBT_INVALID_PARAM;
	conn = conn_find((unsigned long)session);
	if (!conn)
		return IBT_INVALID_PARAM;

	mutex_lock(&conn->lock);
	status = delay(conn, events[which], usec, priv, len);
	mutex_unlock(&conn->lock);
	conn_put(conn);
	return status;
}

static bool handler_has_answered(const struct connection *conn)
{
	return !conn->unanswered || conn->is_deferred;
}

static ibt_status_t proceed_with(struct connection *conn, u8 event,
				 const struct conn_answer *answer)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	bool is_unanswered, is_deferred;
	struct ibtl_wait wait;

	mutex_lock(&conn->lock);
	is_unanswered = conn->unanswered == event;
	is_deferred = conn->is_deferred;
	mutex_unlock(&conn->lock);
	if (!is_unanswered)
		return IBT_INVALID_PARAM;

	if (!is_deferred) {
		if (ibtl_callback_begin_waiting(&conn->callback, &wait))
			return IBT_ILLEGAL_OP;
		conn_wait(conn, handler_has_answered);
		ibtl_callback_end_waiting(&wait);
	}

	mutex_lock(&conn->lock);
	if (conn->unanswered == event && conn->is_deferred) {
		conn_answer(conn, answer);
		conn_settle(conn);
		status = IBT_SUCCESS;
	}
	mutex_unlock(&conn->lock);
	return status;
}

static ibt_status_t proceed(void *session, bool is_sidr, u8 event, const struct conn_answer *answer)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	struct connection *conn;

	if (answer->status == IBT_CM_DEFER ||
	    !conn_data_fits(answer->data, answer->len,
			    conn_room_for(event, answer->status, is_sidr)))
		return IBT_INVALID_PARAM;
	conn = conn_find((unsigned long)session);
	if (!conn)
		return IBT_INVALID_PARAM;

	if (conn->is_sidr == is_sidr)
		status = proceed_with(conn, event, answer);
	conn_put(conn);
	return status;
}

ibt_status_t ibt_cm_proceed(ibt_cm_event_type_t event, void *session, ibt_cm_status_t answer,
			    ibt_cm_proceed_reply_t *reply, void *priv, ibt_priv_data_len_t len)
{
	struct conn_answer copy = { .status = answer, .data = priv, .len = len };
	bool redirects = answer == IBT_CM_REDIRECT || answer == IBT_CM_REDIRECT_PORT;

	if (reply)
		copy.reply = *reply;
	if (event == IBT_CM_EVENT_CONN_CLOSED)
		return proceed(session, false, event, &copy);

	if (event != IBT_CM_EVENT_REQ_RCV && event != IBT_CM_EVENT_REP_RCV)
		return IBT_INVALID_PARAM;
	if (!reply && (redirects || (event == IBT_CM_EVENT_REQ_RCV && answer == IBT_CM_ACCEPT)))
		return IBT_INVALID_PARAM;
	if (answer == IBT_CM_REJECT &&
	    copy.reply.rej.ari_consumer.rej_ari_len > IBT_CM_ADDL_REJ_LEN)
		return IBT_INVALID_PARAM;
	return proceed(session, false, event, &copy);
}

ibt_status_t ibt_cm_ud_proceed(void *session, ibt_channel_hdl_t chan, ibt_cm_status_t answer,
			       ibt_redirect_info_t *redirect, void *priv, ibt_priv_data_len_t len)
{
	struct conn_answer copy = { .status = answer, .data = priv, .len = len };

	if (answer == IBT_CM_ACCEPT) {
		if (!chan || chan->transport != IBT_UD_SRV)
			return IBT_INVALID_PARAM;
		copy.reply.rep.cm_channel = chan;
	} else if (answer == IBT_CM_REDIRECT) {
		if (!redirect)
			return IBT_INVALID_PARAM;
		copy.reply.rej.ari_redirect = *redirect;
	}
	return proceed(session, true, IBT_CM_EVENT_REQ_RCV, &copy);
}
