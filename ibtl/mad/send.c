// SPDX-License-Identifier: GPL-2.0-only
/* Transactions, from ibmf_msg_transport() to ib_mad's word that they have ended. */

#include <linux/hash.h>
#include <linux/random.h>

#include "compat.h"
#include "mad/message.h"

#define ALL_FLAGS	(IBMF_MSG_TRANS_FLAG_RMPP | IBMF_MSG_TRANS_FLAG_SEQ | \
			 IBMF_MSG_TRANS_FLAG_ROUTE | IBMF_MSG_TRANS_FLAG_VERBATIM)
/* The peer answers these, with a reply or with acknowledgements. */
#define ANSWERED_FLAGS	(IBMF_MSG_TRANS_FLAG_RMPP | IBMF_MSG_TRANS_FLAG_SEQ)

#define DEFAULT_RTV_US	(4 * USEC_PER_SEC)
#define DEFAULT_RTTV_US	(100 * USEC_PER_MSEC)

/* @invalid is the status of what ib_core calls a bad argument. */
static int refusal(struct mad_message *msg, int err, int invalid)
{
	msg->public.im_errno = err;
	switch (err) {
	case -EMSGSIZE:
		return IBMF_BAD_SIZE;
	case -ENOMEM:
		return IBMF_NO_MEMORY;
	case -EINVAL:
	case -ENODATA:
	case -ENOENT:
		return invalid;
	default:
		return IBMF_TRANSPORT_FAILURE;
	}
}

static bool is_in_receive_buffer(const struct ibmf_msg *msg, const void *pointer)
{
	uintptr_t start = (uintptr_t)msg->im_msgbufs_recv.im_bufs_mad_hdr;

	return start && (uintptr_t)pointer - start < msg->im_recv_size;
}

static int check(struct mad_client *client, const struct ibmf_msg *msg, u32 flags)
{
	const struct ibmf_msg_bufs *bufs = &msg->im_msgbufs_send;
	const struct ib_mad_hdr *hdr = (void *)bufs->im_bufs_mad_hdr;

	if (client->offline)
		return IBMF_BAD_NODE;
	if (!hdr)
		return IBMF_BAD_SIZE;
	if ((flags & IBMF_MSG_TRANS_FLAG_RMPP) && !ib_mad_kernel_rmpp_agent(client->agent))
		return IBMF_BAD_RMPP_OPT;
	if (client->agent->rmpp_version && !ib_is_mad_class_rmpp(hdr->mgmt_class))
		return IBMF_BAD_RMPP_OPT;
	if ((flags & IBMF_MSG_TRANS_FLAG_SEQ) &&
	    (is_in_receive_buffer(msg, hdr) || is_in_receive_buffer(msg, bufs->im_bufs_cl_hdr) ||
	     is_in_receive_buffer(msg, bufs->im_bufs_cl_data)))
		return IBMF_REQ_INVALID;
	return IBMF_SUCCESS;
}

static void set_timing(struct ib_mad_send_buf *buf, const struct ibmf_retrans *retrans, u32 flags)
{
	u64 us = (u64)(retrans->retrans_rtv ?: DEFAULT_RTV_US) +
		 (retrans->retrans_rttv ?: DEFAULT_RTTV_US);

	if (buf->mad_agent->rmpp_version)
		us = max_t(u64, us, retrans->retrans_trans_to);
	if (flags & IBMF_MSG_TRANS_FLAG_SEQ)
		buf->timeout_ms = DIV_ROUND_UP_ULL(us, USEC_PER_MSEC);
	buf->retries = min_t(u32, retrans->retrans_retries, INT_MAX);
}

static bool have_same_peer(const struct ibmf_route *a, const struct ibmf_route *b)
{
	if (a->has_grh != b->has_grh)
		return false;
	return a->has_grh ? !memcmp(&a->gid, &b->gid, sizeof(a->gid)) : a->lid == b->lid;
}

/* One whose answers ib_mad could not tell from those of @new. */
static const struct mad_transaction *find_twin(struct mad_client *client,
					       const struct mad_transaction *new)
{
	bool is_response = ib_response_mad(&new->hdr);
	const struct mad_transaction *old;

	hash_for_each_possible(client->sent, old, node, (__force u64)new->hdr.tid)
		if (old->hdr.tid == new->hdr.tid && old->hdr.mgmt_class == new->hdr.mgmt_class &&
		    ib_response_mad(&old->hdr) == is_response &&
		    (!is_response || have_same_peer(&old->route, &new->route)))
			return old;
	return NULL;
}

static __be64 routable_tid(const struct ib_mad_agent *agent, u32 low)
{
	return cpu_to_be64((u64)agent->hi_tid << 32 | low);
}

/* A client that does its own RMPP sends many segments under one ID. */
static bool is_own_segment(const struct ib_mad_send_buf *buf)
{
	struct ib_rmpp_mad *mad = buf->mad;

	return !ib_mad_kernel_rmpp_agent(buf->mad_agent) &&
	       ib_is_mad_class_rmpp(mad->mad_hdr.mgmt_class) &&
	       (ib_get_rmpp_flags(&mad->rmpp_hdr) & IB_MGMT_RMPP_FLAG_ACTIVE);
}

/* Gives the MAD the ID that it has on the wire, and lists the transaction if that matters. */
static int assign_tid(struct mad_client *client, struct mad_transaction *sent,
		      struct ib_mad_send_buf *buf)
{
	bool verbatim = sent->flags & IBMF_MSG_TRANS_FLAG_VERBATIM;
	const struct mad_transaction *twin;
	struct ib_mad_hdr *hdr = buf->mad;
	u64 tid = be64_to_cpu(hdr->tid);

	sent->own_tid = hdr->tid;
	if (!verbatim && !(sent->flags & ANSWERED_FLAGS))
		return IBMF_SUCCESS;

	/* The upper half must count too, or a late reply could be taken for another request's. */
	if (!verbatim)
		tid ^= hash_32(upper_32_bits(tid), 32);
	if (!ib_response_mad(hdr))
		hdr->tid = routable_tid(buf->mad_agent, tid);
	if (verbatim)
		sent->own_tid = hdr->tid;
	if (is_own_segment(buf))
		return IBMF_SUCCESS;
	sent->hdr = *hdr;

	spin_lock(&client->lock);
	/* Two of the client's IDs may still come to the same. */
	while ((twin = find_twin(client, sent)) && !verbatim && twin->own_tid != sent->own_tid)
		sent->hdr.tid = routable_tid(buf->mad_agent, get_random_u32());
	if (!twin && (sent->flags & ANSWERED_FLAGS))
		hash_add(client->sent, &sent->node, (__force u64)sent->hdr.tid);
	spin_unlock(&client->lock);

	hdr->tid = sent->hdr.tid;
	return twin ? IBMF_TID_IN_USE : IBMF_SUCCESS;
}

static void unlist(struct mad_client *client, struct mad_transaction *sent)
{
	if (hlist_unhashed_lockless(&sent->node))
		return;

	spin_lock(&client->lock);
	hash_del(&sent->node);
	spin_unlock(&client->lock);
}

/* The reply can come before the post returns, so the old one is set aside first. */
static int post_for_reply(struct mad_message *msg, struct ib_mad_send_buf *buf)
{
	struct ibmf_msg_bufs bufs = msg->public.im_msgbufs_recv;
	struct mad_received old = msg->received;
	size_t size = msg->public.im_recv_size;
	int err;

	msg->received = (struct mad_received){};
	msg->public.im_msgbufs_recv = (struct ibmf_msg_bufs){};
	msg->public.im_recv_size = 0;
	err = ib_post_send_mad(buf, NULL);
	if (!err) {
		mad_received_free(&old);
		return 0;
	}

	msg->received = old;
	msg->public.im_msgbufs_recv = bufs;
	msg->public.im_recv_size = size;
	return err;
}

/* After success the message may be gone. */
static int post(struct mad_client *client, struct mad_message *msg, struct ib_mad_send_buf *buf)
{
	struct ib_mad_hdr *own_hdr = (void *)msg->public.im_msgbufs_send.im_bufs_mad_hdr;
	struct mad_transaction *sent = &msg->sent;
	bool verbatim = sent->flags & IBMF_MSG_TRANS_FLAG_VERBATIM;
	int err, status = assign_tid(client, sent, buf);

	if (status)
		return status;

	if (verbatim)
		own_hdr->tid = sent->own_tid;
	/* ib_mad does not wait if a directed route ends at an agent of this port. */
	sent->reply_status = verbatim ? IBMF_SUCCESS : IBMF_TRANS_TIMEOUT;
	buf->context[0] = msg;
	err = buf->timeout_ms ? post_for_reply(msg, buf) : ib_post_send_mad(buf, NULL);
	if (!err)
		return IBMF_SUCCESS;

	unlist(client, sent);
	return refusal(msg, err, IBMF_REQ_INVALID);
}

static int start(struct mad_client *client, struct mad_message *msg,
		 const struct ibmf_retrans *retrans)
{
	struct mad_transaction *sent = &msg->sent;
	struct ib_mad_send_buf *buf;
	int status = check(client, &msg->public, sent->flags);

	if (sent->flags & IBMF_MSG_TRANS_FLAG_ROUTE)
		sent->route = msg->public.im_route;
	else if (!status)
		status = mad_route_from_address(client, &msg->public,
						sent->flags & ANSWERED_FLAGS, &sent->route);
	if (status)
		return status;

	buf = mad_pack(client->agent, &msg->public.im_msgbufs_send, &sent->route, sent->flags);
	if (IS_ERR(buf))
		return refusal(msg, PTR_ERR(buf), IBMF_REQ_INVALID);

	buf->ah = mad_create_ah(client->agent, &sent->route);
	if (IS_ERR(buf->ah)) {
		status = refusal(msg, PTR_ERR(buf->ah), IBMF_INVALID_ARG);
		goto free_buf;
	}

	set_timing(buf, retrans, sent->flags);
	status = post(client, msg, buf);
	if (!status)
		return status;

	ibtl_destroy_ah(buf->ah);
free_buf:
	ib_free_send_mad(buf);
	return status;
}

static int outcome(const struct mad_transaction *sent, enum ib_wc_status status)
{
	switch (status) {
	case IB_WC_SUCCESS:
		return sent->flags & IBMF_MSG_TRANS_FLAG_SEQ ? sent->reply_status : IBMF_SUCCESS;
	case IB_WC_RESP_TIMEOUT_ERR:
		return IBMF_TRANS_TIMEOUT;
	case IB_WC_WR_FLUSH_ERR:
	case IB_WC_REM_ABORT_ERR:
		return IBMF_TRANS_FAILURE;
	default:
		return IBMF_TRANSPORT_FAILURE;
	}
}

/* It runs after the reply's receive handler. */
void mad_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct mad_message *msg = wc->send_buf->context[0];

	msg->public.im_msg_status = outcome(&msg->sent, wc->status);
	unlist(msg->client, &msg->sent);
	ibtl_destroy_ah(wc->send_buf->ah);
	ib_free_send_mad(wc->send_buf);
	mad_deliver_outcome(msg);
}

/* The message is busy, and stays so only if the transaction has begun. */
static int begin(struct mad_client *client, struct mad_message *msg,
		 const struct ibmf_retrans *retrans)
{
	static const struct ibmf_retrans defaults;
	int status;

	msg->public.im_errno = 0;
	down_read(&client->send_rwsem);
	status = start(client, msg, retrans ?: &defaults);
	up_read(&client->send_rwsem);
	if (!status)
		return status;

	if (!msg->public.im_errno)
		msg->public.im_errno = status == IBMF_BAD_NODE ? -ENODEV : -EINVAL;
	msg->public.im_msg_status = status;
	mad_message_release(msg);
	return status;
}

static int run_to_end(struct mad_client *client, struct mad_message *msg,
		      const struct ibmf_retrans *retrans)
{
	DECLARE_COMPLETION_ONSTACK(done);
	int status;

	msg->sent.done = &done;
	status = begin(client, msg, retrans);
	if (status)
		return status;

	/* The caller chose how long this takes, so it is no hung task. */
	wait_for_completion_state(&done, TASK_IDLE);
	status = msg->public.im_msg_status;
	mad_message_release(msg);
	return status;
}

int ibmf_msg_transport(ibmf_handle_t hdl, ibmf_qp_handle_t qp, ibmf_msg_t *public,
		       ibmf_retrans_t *retrans, ibmf_msg_cb_t cb, void *arg, uint_t flags)
{
	struct mad_message *msg = mad_message_of(hdl, public);
	struct mad_client *client;
	int status;

	if (!msg || qp != IBMF_QP_HANDLE_DEFAULT || (flags & ~ALL_FLAGS))
		return mad_check_handles(hdl, qp) ?:
		       flags & ~ALL_FLAGS ? IBMF_BAD_FLAGS : IBMF_INVALID_ARG;

	client = msg->client;
	/* It would wait for the thread that it is on. */
	if (!cb && !client->wq && ibtl_callback_is_current(&client->message_callback))
		return IBMF_REQ_INVALID;
	if (!mad_message_claim(msg))
		return IBMF_BUSY;

	WRITE_ONCE(msg->sent.cb, cb);
	msg->sent.arg = arg;
	msg->sent.flags = flags;
	/* The callback may free the message before we have let go of send_rwsem. */
	kref_get(&client->ref);
	if (cb)
		status = begin(client, msg, retrans);
	else
		status = run_to_end(client, msg, retrans);
	mad_client_put(client);
	return status;
}
