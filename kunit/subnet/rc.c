// SPDX-License-Identifier: GPL-2.0-only
/* One request of a connected queue pair, at both ends. */

#include "node.h"

#define RNR_FOR_EVER	7
#define RNR_WAIT_US	1000
#define LOOK_AGAIN_US	10000

/* NULL if no acknowledgment would come. */
static struct node_qp *find_peer(struct node_qp *qp)
{
	struct subnet_node *from = node_of(qp->ibqp.device);
	struct subnet_node *to = wire_destination(from, qp->ibqp.qp_num, &qp->attr.ah_attr);
	struct node_qp *peer = to ? xa_load(&to->qps, qp->attr.dest_qp_num) : NULL;
	u16 slot;

	if (!peer || peer->ibqp.qp_type != IB_QPT_RC || peer->attr.qp_state < IB_QPS_RTR ||
	    peer->attr.qp_state == IB_QPS_ERR || peer->attr.dest_qp_num != qp->ibqp.qp_num ||
	    peer->attr.rq_psn != qp->attr.sq_psn ||
	    wire_destination(to, peer->ibqp.qp_num, &peer->attr.ah_attr) != from)
		return NULL;
	return wire_pkeys_match(qp, qp->attr.pkey_index, peer, &slot) ? peer : NULL;
}

/* The responder's own failure ends it too. */
static enum ib_wc_status refuse(struct node_qp *peer, enum ib_event_type event)
{
	node_raise(peer, event);
	node_break(peer);
	return event == IB_EVENT_QP_ACCESS_ERR ? IB_WC_REM_ACCESS_ERR : IB_WC_REM_INV_REQ_ERR;
}

static bool is_allowed(const struct node_buffer *remote, int access)
{
	struct node_qp *peer = remote->qp;

	return ((peer->attr.qp_access_flags & access) ||
		model_of(peer->ibqp.device)->ignores_qp_rights) && node_may_access(remote, access);
}

static void end_receive(struct node_qp *peer, const struct ib_send_wr *wr, u32 len)
{
	struct node_request *receive = node_peek_receive(peer);
	struct ib_wc wc = node_junk_completion(peer, receive, IB_WC_SUCCESS);

	wc.opcode = wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM ? IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV;
	wc.byte_len = len;
	if (wr->opcode != IB_WR_SEND) {
		wc.wc_flags = wr->opcode == IB_WR_SEND_WITH_INV ? IB_WC_WITH_INVALIDATE :
								  IB_WC_WITH_IMM;
		wc.ex.imm_data = wr->ex.imm_data;
	}
	node_end_receive(peer, receive, &wc, wr->send_flags & IB_SEND_SOLICITED);
}

static enum ib_wc_status send(struct node_qp *peer, const struct ib_send_wr *wr,
			      struct node_buffer *local, u64 len)
{
	struct node_request *receive = node_peek_receive(peer);
	struct node_buffer room = { peer, receive->segments, receive->wr.num_sge };
	bool fits = len <= node_buffer_length(&room);
	struct ib_wc wc;

	if (!fits || !node_may_access(&room, IB_ACCESS_LOCAL_WRITE)) {
		wc = node_junk_completion(peer, receive,
					  fits ? IB_WC_LOC_PROT_ERR : IB_WC_LOC_LEN_ERR);
		node_end_receive(peer, receive, &wc, false);
		node_break(peer);
		return fits ? IB_WC_REM_OP_ERR : IB_WC_REM_INV_REQ_ERR;
	}
	if (wr->opcode == IB_WR_SEND_WITH_INV && !node_invalidate(peer, wr->ex.invalidate_rkey))
		return refuse(peer, IB_EVENT_QP_ACCESS_ERR);

	node_copy(&room, local, len);
	end_receive(peer, wr, len);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status rdma(struct node_qp *peer, const struct ib_rdma_wr *wr,
			      struct node_buffer *local, u64 len)
{
	struct ib_sge segment = { wr->remote_addr, len, wr->rkey };
	struct node_buffer remote = { peer, &segment, 1 };
	bool reads = wr->wr.opcode == IB_WR_RDMA_READ;

	if (!is_allowed(&remote, reads ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE))
		return refuse(peer, IB_EVENT_QP_ACCESS_ERR);
	if (reads && !peer->attr.max_dest_rd_atomic)
		return refuse(peer, IB_EVENT_QP_REQ_ERR);

	node_copy(reads ? local : &remote, reads ? &remote : local, len);
	if (wr->wr.opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		end_receive(peer, &wr->wr, len);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status atomic(struct node_qp *peer, const struct ib_atomic_wr *wr,
				struct node_buffer *local, u64 len)
{
	struct ib_sge segment = { wr->remote_addr, sizeof(u64), wr->rkey };
	struct node_buffer remote = { peer, &segment, 1 }, again = remote;
	u64 old, new;

	if (len != sizeof(u64))
		return IB_WC_LOC_LEN_ERR;
	if (!IS_ALIGNED(wr->remote_addr, sizeof(u64)) || !peer->attr.max_dest_rd_atomic)
		return refuse(peer, IB_EVENT_QP_REQ_ERR);
	if (!is_allowed(&remote, IB_ACCESS_REMOTE_ATOMIC))
		return refuse(peer, IB_EVENT_QP_ACCESS_ERR);

	node_read(&remote, &old, sizeof(old));
	if (wr->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		new = old + wr->compare_add;
	else
		new = old == wr->compare_add ? wr->swap : old;
	node_write(&again, &new, sizeof(new));
	node_write(local, &old, sizeof(old));
	return IB_WC_SUCCESS;
}

enum ib_wc_status node_carry_rc(struct node_qp *qp, struct node_request *request, u64 *wait_us)
{
	const struct ib_send_wr *wr = &request->wr;
	struct node_buffer local = { qp, wr->sg_list, wr->num_sge };
	bool is_atomic = wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP ||
			 wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
	bool fetches = is_atomic || wr->opcode == IB_WR_RDMA_READ;
	u64 len = node_buffer_length(&local);
	struct node_qp *peer = find_peer(qp);

	if (!node_may_access(&local, fetches ? IB_ACCESS_LOCAL_WRITE : 0))
		return IB_WC_LOC_PROT_ERR;
	if (!peer) {
		*wait_us = qp->attr.timeout ? 4ULL << qp->attr.timeout : LOOK_AGAIN_US;
		if (qp->attr.timeout && request->tries > qp->attr.retry_cnt)
			return IB_WC_RETRY_EXC_ERR;
		return NODE_LATER;
	}

	if (peer->attr.qp_state == IB_QPS_RTR && !peer->has_heard)
		node_raise(peer, IB_EVENT_COMM_EST);
	peer->has_heard = true;
	if (!fetches && wr->opcode != IB_WR_RDMA_WRITE && !node_peek_receive(peer)) {
		*wait_us = RNR_WAIT_US;
		if (qp->attr.rnr_retry != RNR_FOR_EVER)
			return request->tries < qp->attr.rnr_retry ? NODE_LATER :
								     IB_WC_RNR_RETRY_EXC_ERR;
		/* The peer has answered, so none of this counts against the retries. */
		request->tries = 0;
		return NODE_LATER;
	}

	if (is_atomic)
		return atomic(peer, &request->atomic, &local, len);
	if (fetches || wr->opcode == IB_WR_RDMA_WRITE || wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		return rdma(peer, &request->rdma, &local, len);
	return send(peer, wr, &local, len);
}
