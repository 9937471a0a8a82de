// SPDX-License-Identifier: GPL-2.0-only
/* A connection's work, which calls its handler for one event after another. */

#include <linux/slab.h>

#include "conn/connection.h"

/* One call of a handler. */
struct delivery {
	struct conn_message *message;	/* that has the event's data, or NULL */
	union {
		struct ibt_cm_event event;
		struct ibt_cm_ud_event ud_event;
	};
	bool has_event;
	bool is_last;
	bool ends_open;			/* a blocking open returns after it */
	u8 room;

	void *arg;
	struct ibtl_call call;		/* each has begun if it has a callback */
	struct ibtl_call service_call;

	struct conn_answer answer;
	u8 buf[IBT_MAX_PRIV_DATA_SZ];
};

/* NULL means that the work ends. What comes while an answer is deferred waits for that. */
static struct conn_message *peek_message(struct connection *conn)
{
	struct conn_message *message = NULL;

	spin_lock(&conn->queue_lock);
	if (!conn->unanswered)
		message = list_first_entry_or_null(&conn->messages, struct conn_message, node);
	if (!message)
		conn->work_is_due = false;
	spin_unlock(&conn->queue_lock);
	return message;
}

static void take_message(struct connection *conn, struct conn_message *message,
			 struct delivery *delivery)
{
	struct ibt_cm_event *event = &delivery->event;

	/* It has overtaken a lost RTU, and stays for the turn after next. */
	if (conn->state == CONN_REP_SENT && message->event.event == IB_CM_DREQ_RECEIVED) {
		conn_set_state(conn, CONN_ESTABLISHED);
		conn->established_is_due = true;
		return;
	}

	spin_lock(&conn->queue_lock);
	list_del(&message->node);
	spin_unlock(&conn->queue_lock);
	delivery->message = message;

	if (conn->state == CONN_IDLE)
		delivery->has_event = conn_handle_request(conn, message, event,
							  &delivery->service_call);
	else
		delivery->has_event = conn_handle_message(conn, message, event);

	if (conn->is_sidr) {
		delivery->ud_event.cm_priv_data = message->data;
		delivery->ud_event.cm_priv_data_len = message->data_len;
	} else if (message->data_len) {
		event->cm_priv_data = message->data;
		event->cm_priv_data_len = message->data_len;
	}
}

/* False if there is nothing to do. */
static bool find_event(struct connection *conn, struct delivery *delivery)
{
	struct conn_message *message;

	if (conn->established_is_due) {
		conn->established_is_due = false;
		delivery->event.cm_type = IBT_CM_EVENT_CONN_EST;
		delivery->has_event = true;
	} else if (conn->last_is_due) {
		conn->last_is_due = false;
		if (conn->is_sidr)
			delivery->ud_event = conn->last_ud;
		else
			delivery->event = conn->last;
		delivery->has_event = true;
		delivery->is_last = true;
	} else {
		message = peek_message(conn);
		if (!message)
			return false;
		take_message(conn, message, delivery);
	}
	return true;
}

static void return_data(struct ibt_rc_returns *ret, const struct ibt_cm_event *event)
{
	u8 len = min(ret->rc_priv_data_len, event->cm_priv_data_len);

	if (len)
		memcpy(ret->rc_priv_data, event->cm_priv_data, len);
}

/* What a blocking open gives back. Returns whether this event decides that. */
static bool fill_returns(struct ibt_rc_returns *ret, const struct ibt_cm_event *event)
{
	const struct ibt_cm_conn_failed *failed = &event->cm_event.failed;
	const struct ibt_cm_rep_rcv *rep = &event->cm_event.rep;

	switch (event->cm_type) {
	case IBT_CM_EVENT_REP_RCV:
		ret->rc_rdma_ra_in = rep->rep_rdma_ra_in;
		ret->rc_rdma_ra_out = rep->rep_rdma_ra_out;
		ret->rc_failover_status = rep->rep_failover_status;
		return_data(ret, event);
		return false;
	case IBT_CM_EVENT_CONN_EST:
		ret->rc_status = IBT_CM_SUCCESS;
		return true;
	case IBT_CM_EVENT_FAILURE:
		ret->rc_status = failed->cf_reason == IBT_CM_CI_FAILURE ? IBT_CM_NO_RESC :
									  failed->cf_reason;
		ret->rc_arej_info = failed->cf_additional;
		return_data(ret, event);
		return true;
	case IBT_CM_EVENT_CONN_CLOSED:
		ret->rc_status = IBT_CM_ABORT;
		return true;
	default:
		return false;
	}
}

/* The event that needs an answer, or 0. */
static u8 prepare_rc(struct connection *conn, struct delivery *delivery)
{
	struct ibt_cm_ret_rep *rep = &delivery->answer.reply.rep;
	struct ibt_cm_event *event = &delivery->event;

	event->cm_session_id = conn_session(conn);
	event->cm_channel = conn->chan;
	if (conn->returns)
		delivery->ends_open = fill_returns(conn->returns, event);

	switch (event->cm_type) {
	case IBT_CM_EVENT_REQ_RCV:
		rep->cm_rdma_ra_out = event->cm_event.req.req_rdma_ra_in;
		rep->cm_rdma_ra_in = event->cm_event.req.req_rdma_ra_out;
		rep->cm_rnr_retry_cnt = event->cm_event.req.req_rnr_retry_cnt;
		return IBT_CM_EVENT_REQ_RCV;
	case IBT_CM_EVENT_REP_RCV:
		return IBT_CM_EVENT_REP_RCV;
	case IBT_CM_EVENT_CONN_EST:
		if (conn->has_claim)
			ibtl_channel_set_connection_state(conn->chan, IBTL_CONNECTED);
		return 0;
	case IBT_CM_EVENT_CONN_CLOSED:
		conn_release_channel(conn, IBTL_DISCONNECTED);
		return event->cm_event.closed == IBT_CM_CLOSED_DREQ_RCVD ? event->cm_type : 0;
	case IBT_CM_EVENT_FAILURE:
		conn_release_channel(conn, IBTL_UNCONNECTED);
		return 0;
	default:
		return 0;
	}
}

/* Under the lock, so that whoever takes the handler away knows whether it is running. */
static void begin(struct connection *conn, struct delivery *delivery)
{
	u8 question;

	if (conn->is_sidr) {
		delivery->ud_event.cm_session_id = conn_session(conn);
		question = conn->is_passive ? IBT_CM_EVENT_REQ_RCV : 0;
	} else {
		question = prepare_rc(conn, delivery);
	}
	if (question) {
		conn->unanswered = question;
		conn->is_deferred = false;
		conn->is_delayed = false;
		delivery->room = conn_room_for(question, IBT_CM_ACCEPT, conn->is_sidr);
	}

	conn->in_handler = true;
	delivery->arg = conn->arg;
	/* It stands if nobody is there to ask. */
	delivery->answer.status = IBT_CM_REJECT;
	if (conn->handler)
		ibtl_call_begin_function(&delivery->call, &conn->callback, conn->guid,
					 conn->handler);
}

static noinline_for_stack void call_rc_handler(struct delivery *delivery)
{
	struct ibt_cm_return_args ret = { .cm_ret = delivery->answer.reply };
	ibt_cm_handler_t handler = delivery->call.function;

	delivery->answer.status = handler(delivery->arg, &delivery->event, &ret, delivery->buf,
					  delivery->room);
	delivery->answer.reply = ret.cm_ret;
	delivery->answer.len = ret.cm_ret_len;
}

static noinline_for_stack void call_ud_handler(struct delivery *delivery)
{
	ibt_cm_ud_handler_t handler = delivery->call.function;
	struct conn_answer *answer = &delivery->answer;
	struct ibt_cm_ud_return_args ret = {};

	answer->status = handler(delivery->arg, &delivery->ud_event, &ret, delivery->buf,
				 delivery->room);
	answer->len = ret.ud_ret_len;
	if (answer->status == IBT_CM_REDIRECT)
		answer->reply.rej.ari_redirect = ret.ud_redirect;
	else
		answer->reply.rep.cm_channel = ret.ud_channel;
}

static void take_answer(struct connection *conn, struct delivery *delivery)
{
	struct conn_answer *answer = &delivery->answer;
	u8 room = conn_room_for(conn->unanswered, answer->status, conn->is_sidr);

	if (answer->status == IBT_CM_DEFER) {
		conn->is_deferred = true;
		return;
	}

	answer->data = delivery->buf;
	if (answer->len > room) {
		pr_warn_ratelimited("client '%s' answered with %u bytes of private data; %u fit\n",
				    conn_client_name(conn->client), answer->len, room);
		answer->too_long = true;
		answer->len = 0;
	}
	conn_answer(conn, answer);
}

static void finish(struct connection *conn, struct delivery *delivery)
{
	conn->in_handler = false;
	conn_end_request(conn);
	if (delivery->room)
		take_answer(conn, delivery);
	if (delivery->is_last)
		conn->handler = NULL;
	if (delivery->ends_open)
		conn->returns = NULL;
}

/* False when there is nothing more to do. */
static bool take_turn(struct connection *conn)
{
	struct delivery delivery = {};
	bool busy;

	mutex_lock(&conn->lock);
	busy = find_event(conn, &delivery);
	if (delivery.has_event)
		begin(conn, &delivery);
	else if (busy)
		conn_settle(conn);
	mutex_unlock(&conn->lock);

	if (delivery.call.callback && conn->is_sidr)
		call_ud_handler(&delivery);
	else if (delivery.call.callback)
		call_rc_handler(&delivery);

	if (delivery.has_event) {
		mutex_lock(&conn->lock);
		finish(conn, &delivery);
		conn_settle(conn);
		mutex_unlock(&conn->lock);
	}

	/* Only now, since whoever waits for them may free the channel that the answer named. */
	if (delivery.call.callback)
		ibtl_call_end(&delivery.call);
	if (delivery.service_call.callback)
		conn_end_service_call(&delivery.service_call);
	kfree(delivery.message);
	return busy;
}

void conn_work(struct work_struct *work)
{
	struct connection *conn = container_of(work, struct connection, work);

	while (take_turn(conn))
		;
	conn_put(conn);
}
