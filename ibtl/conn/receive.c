// SPDX-License-Identifier: GPL-2.0-only
/* ib_cm's events: its callback copies them, and the connection's work handles them in order. */

#include <linux/slab.h>

#include "conn/connection.h"

static u8 data_size_of(enum ib_cm_event_type type)
{
	switch (type) {
	case IB_CM_REQ_RECEIVED:
		return IBT_REQ_PRIV_DATA_SZ;
	case IB_CM_REP_RECEIVED:
		return IBT_REP_PRIV_DATA_SZ;
	case IB_CM_RTU_RECEIVED:
		return IBT_RTU_PRIV_DATA_SZ;
	case IB_CM_DREQ_RECEIVED:
		return IBT_DREQ_PRIV_DATA_SZ;
	case IB_CM_DREP_RECEIVED:
		return IBT_DREP_PRIV_DATA_SZ;
	case IB_CM_MRA_RECEIVED:
		return IBT_MRA_PRIV_DATA_SZ;
	case IB_CM_REJ_RECEIVED:
		return IBT_REJ_PRIV_DATA_SZ;
	case IB_CM_SIDR_REQ_RECEIVED:
		return IBT_SIDR_REQ_PRIV_DATA_SZ;
	case IB_CM_SIDR_REP_RECEIVED:
		return IBT_SIDR_REP_PRIV_DATA_SZ;
	default:
		return 0;
	}
}

/* The length is the peer's word, and may be more than the field holds. */
static void copy_info(struct conn_message *message, void **info, u8 *len)
{
	*len = min_t(u8, *len, sizeof(message->info));
	memcpy(message->info, *info, *len);
	*info = message->info;
}

struct conn_message *conn_copy_event(const struct ib_cm_event *event, gfp_t gfp)
{
	struct conn_message *message = kzalloc(sizeof(*message), gfp);
	struct ib_cm_event *copy;

	if (!message)
		return NULL;

	copy = &message->event;
	*copy = *event;
	copy->private_data = NULL;
	message->data_len = data_size_of(event->event);
	if (message->data_len)
		memcpy(message->data, event->private_data, message->data_len);

	if (event->event == IB_CM_REQ_RECEIVED) {
		message->path = *event->param.req_rcvd.primary_path;
		copy->param.req_rcvd.primary_path = &message->path;
		copy->param.req_rcvd.alternate_path = NULL;
	} else if (event->event == IB_CM_REJ_RECEIVED) {
		copy_info(message, &copy->param.rej_rcvd.ari, &copy->param.rej_rcvd.ari_length);
	} else if (event->event == IB_CM_SIDR_REP_RECEIVED) {
		/* Linux sends the information, and leaves its length 0. */
		copy->param.sidr_rep_rcvd.info_len = sizeof(message->info);
		copy_info(message, &copy->param.sidr_rep_rcvd.info,
			  &copy->param.sidr_rep_rcvd.info_len);
	}
	return message;
}

/*
 * ib_cm has one thread for each CPU, which all its users share, so this waits for nothing.
 * Destroying an id does not wait for the callback of a timeout, so its context is only a number.
 */
int conn_receive(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct conn_message *message;
	struct connection *conn;

	/* Nothing can answer it. */
	if (event->event == IB_CM_LAP_RECEIVED)
		return 0;
	conn = conn_find((unsigned long)id->context);
	if (!conn)
		return 0;

	/* ib_cm has moved on, and would not tell again. Its states let only a few come. */
	message = conn_copy_event(event, GFP_KERNEL | __GFP_NOFAIL);
	spin_lock(&conn->queue_lock);
	list_add_tail(&message->node, &conn->messages);
	spin_unlock(&conn->queue_lock);
	conn_schedule(conn);
	conn_put(conn);
	return 0;
}

static void describe_reply(struct connection *conn, const struct ib_cm_rep_event_param *rep,
			   struct ibt_cm_rep_rcv *event)
{
	int most_issued = conn->device->ibdev->attrs.max_qp_init_rd_atom;

	event->rep_rdma_ra_in = rep->responder_resources;
	event->rep_rdma_ra_out = min_t(int, rep->initiator_depth, most_issued);
	event->rep_service_time = conn_time_to_us(conn->local_response_time);
	event->rep_failover_status = rep->failover_accepted;
	event->rep_flags = (rep->flow_control ? IBT_CM_FLOW_CONTROL : 0) |
			   (rep->srq ? IBT_CM_SRQ_EXISTS : 0);
}

/* In REQ_SENT or REP_SENT. */
static ibt_cm_event_type_t handle_while_opening(struct connection *conn,
						const struct conn_message *message,
						union ibt_cm_event_data *event)
{
	const struct ib_cm_event *received = &message->event;

	switch (received->event) {
	case IB_CM_MRA_RECEIVED:
		event->mra.mra_msg_type = conn->is_passive ? IBT_CM_MRA_TYPE_REP :
							     IBT_CM_MRA_TYPE_REQ;
		event->mra.mra_service_time =
			conn_time_to_us(received->param.mra_rcvd.service_timeout);
		return IBT_CM_EVENT_MRA_RCV;
	case IB_CM_REP_RECEIVED:
		conn_set_state(conn, CONN_REP_RCVD);
		WRITE_ONCE(conn->remote_qpn, received->param.rep_rcvd.remote_qpn);
		describe_reply(conn, &received->param.rep_rcvd, &event->rep);
		return IBT_CM_EVENT_REP_RCV;
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		conn_set_state(conn, CONN_ESTABLISHED);
		return IBT_CM_EVENT_CONN_EST;
	case IB_CM_REJ_RECEIVED:
		conn_end_as_rejected(conn, message);
		return 0;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
		conn_end_as_failed(conn, IBT_CM_FAILURE_TIMEOUT,
				   conn->is_passive ? IBT_CM_FAILURE_REP : IBT_CM_FAILURE_REQ,
				   IBT_CM_TIMEOUT);
		return 0;
	default:
		/* The end of a connection that ib_cm saw as up before its event could say so. */
		conn_end_as_failed(conn, IBT_CM_FAILURE_REJ_RCV, IBT_CM_FAILURE_UNKNOWN,
				   IBT_CM_CONN_STALE);
		return 0;
	}
}

static void handle_dreq(struct connection *conn, const struct conn_message *message)
{
	if (conn->state == CONN_ESTABLISHED) {
		conn_set_state(conn, CONN_DREQ_RCVD);
		conn_end_as_closed(conn, IBT_CM_CLOSED_DREQ_RCVD, message);
		return;
	}

	conn_set_state(conn, CONN_TIMEWAIT);
	conn_end_as_closed(conn, IBT_CM_CLOSED_DUP, message);
	if (ib_send_cm_drep(conn->id, NULL, 0))
		conn_destroy_id(conn);
}

/*
 * In ESTABLISHED or DREQ_SENT. ib_cm sends a DREQ of its own if the peer uses its QP number anew.
 */
static void handle_while_open(struct connection *conn, const struct conn_message *message)
{
	bool asked = conn->state == CONN_DREQ_SENT;
	u8 how;

	switch (message->event.event) {
	case IB_CM_DREQ_RECEIVED:
		handle_dreq(conn, message);
		return;
	case IB_CM_DREP_RECEIVED:
		how = asked ? IBT_CM_CLOSED_DREP_RCVD : IBT_CM_CLOSED_STALE;
		break;
	case IB_CM_DREQ_ERROR:
	case IB_CM_TIMEWAIT_EXIT:
		how = asked ? IBT_CM_CLOSED_DREQ_TIMEOUT : IBT_CM_CLOSED_STALE;
		break;
	case IB_CM_REJ_RECEIVED:
		how = IBT_CM_CLOSED_REJ_RCVD;
		break;
	default:
		return;
	}

	conn_set_state(conn, CONN_TIMEWAIT);
	conn_end_as_closed(conn, how, how == IBT_CM_CLOSED_DREP_RCVD ? message : NULL);
}

/* Any but a request, under conn->lock. True if @event is to be delivered; never the last one. */
bool conn_handle_message(struct connection *conn, struct conn_message *message,
			 struct ibt_cm_event *event)
{
	enum ib_cm_event_type type = message->event.event;

	switch (conn->state) {
	case CONN_REQ_SENT:
	case CONN_REP_SENT:
		event->cm_type = handle_while_opening(conn, message, &event->cm_event);
		break;
	case CONN_ESTABLISHED:
	case CONN_DREQ_SENT:
		handle_while_open(conn, message);
		break;
	case CONN_SIDR_REQ_SENT:
		conn_end_sidr(conn, type == IB_CM_SIDR_REP_RECEIVED ? message : NULL);
		conn_destroy_id(conn);
		break;
	default:
		break;
	}
	if (type == IB_CM_TIMEWAIT_EXIT)
		conn_destroy_id(conn);
	return event->cm_type;
}
