// SPDX-License-Identifier: GPL-2.0-only
/* Acting on the client's answer to a request, a reply or a close. */

#include "conn/connection.h"

/* How much private data the message that this answer sends can hold. */
u8 conn_room_for(u8 event, ibt_cm_status_t status, bool is_sidr)
{
	if (is_sidr)
		return IBT_SIDR_REP_PRIV_DATA_SZ;
	if (event == IBT_CM_EVENT_CONN_CLOSED)
		return IBT_DREP_PRIV_DATA_SZ;
	if (event == IBT_CM_EVENT_REQ_RCV)
		return status == IBT_CM_ACCEPT ? IBT_REP_PRIV_DATA_SZ : IBT_REJ_PRIV_DATA_SZ;
	return status == IBT_CM_ACCEPT || status == IBT_CM_DEFAULT ? IBT_RTU_PRIV_DATA_SZ :
								     IBT_REJ_PRIV_DATA_SZ;
}

/* For an answer that cannot be carried out. */
static void fail(struct connection *conn, ibt_cm_reason_t reason)
{
	conn_send_rej(conn, reason);
	conn_end_as_failed(conn, IBT_CM_FAILURE_REJ_SENT,
			   conn->is_passive ? IBT_CM_FAILURE_REQ : IBT_CM_FAILURE_REP, reason);
}

static void fail_too_late(struct connection *conn)
{
	conn_break_channel(conn);
	conn_end_as_failed(conn, IBT_CM_FAILURE_REJ_RCV, IBT_CM_FAILURE_UNKNOWN, IBT_CM_TIMEOUT);
}

/* ib_cm refuses with -EINVAL once the peer's REJ has come. */
static void fail_to_send(struct connection *conn, int err)
{
	if (err == -EINVAL)
		fail_too_late(conn);
	else
		fail(conn, IBT_CM_NO_RESC);
}

/* Those of all three steps. False if the peer has given up. */
static bool get_attributes(struct connection *conn, struct ib_qp_attr *attr)
{
	int mask;

	for (attr->qp_state = IB_QPS_INIT; attr->qp_state <= IB_QPS_RTS; attr->qp_state++)
		if (ib_cm_init_qp_attr(conn->id, attr, &mask))
			return false;
	return true;
}

static ibt_cm_reason_t check_acceptance(struct connection *conn, const struct conn_answer *answer)
{
	const struct ibt_cm_ret_rep *rep = &answer->reply.rep;

	if (answer->too_long || rep->cm_rdma_ra_out > conn->requester_serves ||
	    rep->cm_rdma_ra_in > conn->device->ibdev->attrs.max_qp_rd_atom ||
	    (u32)rep->cm_rnr_retry_cnt > IBT_RNR_INFINITE_RETRY)
		return IBT_CM_NOT_SUPPORTED;
	return IBT_CM_SUCCESS;
}

/* A channel that another connection has is not for this one's last event to free. */
static ibt_cm_reason_t claim(struct connection *conn, struct ibtl_channel *chan, u16 pkey_index)
{
	ibt_status_t status = IBT_CHAN_HDL_INVALID;

	if (!chan || conn_channel_is_in_use(chan))
		return IBT_CM_NO_CHAN;
	if (conn->id && chan->res.owner->guid == conn->guid)
		status = ibtl_channel_claim(chan, conn->number, conn->port, pkey_index);
	if (status == IBT_CHAN_IN_USE)
		return IBT_CM_NO_CHAN;

	conn_set_channel(conn, chan);
	conn->has_claim = !status;
	if (status == IBT_CHAN_HDL_INVALID || status == IBT_CHAN_SRV_TYPE_INVALID ||
	    status == IBT_CHAN_STATE_INVALID)
		return IBT_CM_CHAN_INVALID_STATE;
	return status ? IBT_CM_CI_FAILURE : IBT_CM_SUCCESS;
}

static int send_rep(struct connection *conn, const struct conn_answer *answer, u32 psn)
{
	const struct ibt_cm_ret_rep *rep = &answer->reply.rep;
	struct ib_cm_rep_param param = {
		.qp_num = conn->chan->qpn,
		.starting_psn = psn,
		.private_data = answer->data,
		.private_data_len = answer->len,
		.responder_resources = rep->cm_rdma_ra_in,
		.initiator_depth = rep->cm_rdma_ra_out,
		.failover_accepted = conn->alternate_offered ? IBT_CM_FAILOVER_REJ_NOTSUPP : 0,
		.flow_control = 1,
		.rnr_retry_count = rep->cm_rnr_retry_cnt,
		.srq = !!conn->chan->srq,
	};

	return ib_send_cm_rep(conn->id, &param);
}

/* The channel is in RTS before the REP leaves, so it can answer the first message that comes. */
static noinline_for_stack void accept_request(struct connection *conn,
					      const struct conn_answer *answer)
{
	const struct ibt_cm_ret_rep *rep = &answer->reply.rep;
	struct ib_qp_attr attr = {};
	bool in_time = conn->id && get_attributes(conn, &attr);
	ibt_cm_reason_t reason = claim(conn, rep->cm_channel, attr.pkey_index);
	int err;

	if (!conn->id)
		reason = IBT_CM_ABORT;
	if (!reason && !in_time) {
		fail_too_late(conn);
		return;
	}
	if (!reason)
		reason = check_acceptance(conn, answer);

	/* ib_cm learns these only from the REP. */
	attr.rq_psn = conn_random_psn();
	attr.max_dest_rd_atomic = rep->cm_rdma_ra_in;
	attr.max_rd_atomic = rep->cm_rdma_ra_out;
	if (!reason && ibtl_channel_connect(conn->chan, &attr))
		reason = IBT_CM_CI_FAILURE;
	if (reason) {
		fail(conn, reason);
		return;
	}

	err = send_rep(conn, answer, attr.rq_psn);
	if (err)
		fail_to_send(conn, err);
	else
		conn_set_state(conn, CONN_REP_SENT);
}

static noinline_for_stack void accept_reply(struct connection *conn,
					    const struct conn_answer *answer)
{
	struct ib_qp_attr attr = {};
	int err;

	if (!get_attributes(conn, &attr)) {
		fail_too_late(conn);
		return;
	}
	attr.max_rd_atomic = min_t(int, attr.max_rd_atomic,
				   conn->device->ibdev->attrs.max_qp_init_rd_atom);
	if (ibtl_channel_connect(conn->chan, &attr)) {
		fail(conn, IBT_CM_CI_FAILURE);
		return;
	}

	err = ib_send_cm_rtu(conn->id, answer->data, answer->len);
	if (err) {
		fail_to_send(conn, err);
		return;
	}
	conn_set_state(conn, CONN_ESTABLISHED);
	conn->established_is_due = true;
}

static void answer_request(struct connection *conn, const struct conn_answer *answer)
{
	if (answer->status == IBT_CM_ACCEPT) {
		accept_request(conn, answer);
		return;
	}
	conn_refuse(conn, answer);
	conn_end_silently(conn);
}

static void answer_reply(struct connection *conn, const struct conn_answer *answer)
{
	if (conn->has_ended)
		return;

	if (answer->status != IBT_CM_ACCEPT && answer->status != IBT_CM_DEFAULT)
		conn_end_as_failed(conn, IBT_CM_FAILURE_REJ_SENT, IBT_CM_FAILURE_REP,
				   conn_refuse(conn, answer));
	else if (conn->abort_is_due)
		conn_abort(conn);
	else if (answer->too_long)
		fail(conn, IBT_CM_NOT_SUPPORTED);
	else
		accept_reply(conn, answer);
}

static void answer_close(struct connection *conn, const struct conn_answer *answer)
{
	if (conn->id && !ib_send_cm_drep(conn->id, answer->data, answer->len))
		conn_set_state(conn, CONN_TIMEWAIT);
	else
		conn_destroy_id(conn);
}

/* To conn->unanswered. The device may have gone since, and the id with it. */
void conn_answer(struct connection *conn, const struct conn_answer *answer)
{
	u8 event = conn->unanswered;

	conn->unanswered = 0;
	conn->is_deferred = false;
	if (conn->is_sidr)
		conn_answer_sidr(conn, answer);
	else if (event == IBT_CM_EVENT_REQ_RCV)
		answer_request(conn, answer);
	else if (event == IBT_CM_EVENT_REP_RCV)
		answer_reply(conn, answer);
	else
		answer_close(conn, answer);
	conn_schedule(conn);
}
