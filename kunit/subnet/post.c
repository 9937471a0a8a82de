// SPDX-License-Identifier: GPL-2.0-only
/* Taking requests, serving a send queue in order, and flushing. */

#include "node.h"

static struct node_request *copy_request(const struct ib_sge *segments, int count)
{
	struct node_request *request;

	request = kzalloc(struct_size(request, segments, count), GFP_ATOMIC | __GFP_NOWARN);
	if (request && count)
		memcpy(request->segments, segments, count * sizeof(*segments));
	return request;
}

static struct node_srq *to_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct node_srq, ibsrq);
}

static struct node_receives *receives_of(struct node_qp *qp)
{
	return qp->ibqp.srq ? &to_srq(qp->ibqp.srq)->receives : &qp->receives;
}

struct node_request *node_peek_receive(struct node_qp *qp)
{
	return list_first_entry_or_null(&receives_of(qp)->list, struct node_request, node);
}

static void check_limit(struct node_srq *srq)
{
	struct ib_srq *ibsrq = &srq->ibsrq;
	struct ib_event event = { ibsrq->device, .element.srq = ibsrq, IB_EVENT_SRQ_LIMIT_REACHED };

	if (srq->receives.count >= READ_ONCE(srq->limit))
		return;
	WRITE_ONCE(srq->limit, 0);
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

void node_end_receive(struct node_qp *qp, struct node_request *receive, const struct ib_wc *wc,
		      bool solicited)
{
	list_del(&receive->node);
	receives_of(qp)->count--;
	kfree(receive);
	node_complete(qp->ibqp.recv_cq, wc, 0, solicited);
	if (qp->ibqp.srq)
		check_limit(to_srq(qp->ibqp.srq));
}

static bool is_datagram(const struct node_qp *qp)
{
	return qp->ibqp.qp_type != IB_QPT_RC;
}

static void free_send(struct node_qp *qp, struct node_request *send)
{
	if (is_datagram(qp) && send->ud.ah)
		to_ah(send->ud.ah)->queued--;
	list_del(&send->node);
	kfree(send);
}

static bool is_signaled(const struct node_qp *qp, const struct ib_send_wr *wr)
{
	if (wr->send_flags & IB_SEND_SIGNALED)
		return true;
	return qp->signals_all &&
	       !(wr->opcode == IB_WR_REG_MR && model_of(qp->ibqp.device)->registers_silently);
}

static void end_send(struct node_qp *qp, struct node_request *send, enum ib_wc_status status)
{
	static const enum ib_wc_opcode opcodes[IB_WR_REG_MR + 1] = {
		[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
		[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
		[IB_WR_ATOMIC_CMP_AND_SWP] = IB_WC_COMP_SWAP,
		[IB_WR_ATOMIC_FETCH_AND_ADD] = IB_WC_FETCH_ADD,
		[IB_WR_LSO] = IB_WC_LSO,
		[IB_WR_LOCAL_INV] = IB_WC_LOCAL_INV,
		[IB_WR_REG_MR] = IB_WC_REG_MR,
	};
	struct ib_wc wc = node_junk_completion(qp, send, status);

	if (!status)
		wc.opcode = opcodes[send->wr.opcode];
	if (status || is_signaled(qp, &send->wr))
		node_complete(qp->ibqp.send_cq, &wc, send->number, false);
	free_send(qp, send);
}

static void flush(struct node_qp *qp)
{
	struct node_request *request, *next;
	struct ib_wc wc;

	list_for_each_entry_safe(request, next, &qp->sends, node)
		end_send(qp, request, IB_WC_WR_FLUSH_ERR);
	if (qp->attr.qp_state != IB_QPS_ERR)
		return;

	list_for_each_entry_safe(request, next, &qp->receives.list, node) {
		wc = node_junk_completion(qp, request, IB_WC_WR_FLUSH_ERR);
		node_end_receive(qp, request, &wc, false);
	}
}

static enum ib_wc_status carry_out(struct node_qp *qp, struct node_request *send, u64 *wait_us)
{
	if (is_datagram(qp))
		return wire_carry(qp, &send->ud);
	if (send->wr.opcode == IB_WR_REG_MR)
		return node_register(qp, &send->reg) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	if (send->wr.opcode == IB_WR_LOCAL_INV)
		return node_invalidate(qp, send->wr.ex.invalidate_rkey) ? IB_WC_SUCCESS :
									  IB_WC_MW_BIND_ERR;
	return node_carry_rc(qp, send, wait_us);
}

static bool is_served(const struct node_qp *qp)
{
	const struct subnet_node *node = node_of(qp->ibqp.device);

	/* ib_mad needs its sends back, also from a port that is dead. */
	return qp->attr.qp_state == IB_QPS_RTS &&
	       (qp->ibqp.qp_num <= 1 || (!node->holds_sends && qp->attr.port_num == node->port));
}

/* Does all that its state and its peer allow now. */
void node_serve(struct node_qp *qp)
{
	struct node_request *send;
	enum ib_wc_status status;
	u64 wait_us = 0;

	while (is_served(qp) && !list_empty(&qp->sends)) {
		send = list_first_entry(&qp->sends, struct node_request, node);
		/* Off the queue meanwhile, since one that is its own peer may be flushed. */
		list_del_init(&send->node);
		status = carry_out(qp, send, &wait_us);
		if (status == NODE_LATER) {
			list_add(&send->node, &qp->sends);
			mod_delayed_work(system_long_wq, &qp->retry,
					 usecs_to_jiffies(min_t(u64, wait_us, INT_MAX)));
			return;
		}

		end_send(qp, send, status);
		if (status && is_datagram(qp))
			qp->attr.qp_state = IB_QPS_SQE;
		else if (status)
			node_break(qp);
	}
	if (qp->attr.qp_state == IB_QPS_ERR || qp->attr.qp_state == IB_QPS_SQE)
		flush(qp);
}

void node_retry_work(struct work_struct *work)
{
	struct node_qp *qp = container_of(work, struct node_qp, retry.work);

	spin_lock_irq(&wire_lock);
	if (!list_empty(&qp->sends))
		list_first_entry(&qp->sends, struct node_request, node)->tries++;
	node_serve(qp);
	spin_unlock_irq(&wire_lock);
}

void node_drop_receives(struct node_receives *receives)
{
	struct node_request *request, *next;

	list_for_each_entry_safe(request, next, &receives->list, node)
		kfree(request);
	INIT_LIST_HEAD(&receives->list);
	receives->count = 0;
}

/* Without completions. */
void node_drop_requests(struct node_qp *qp)
{
	struct node_request *send, *next;

	list_for_each_entry_safe(send, next, &qp->sends, node)
		free_send(qp, send);
	node_drop_receives(&qp->receives);
}

/* How long the request's struct is, or 0 if the device refuses it. */
static size_t size_of(struct node_qp *qp, const struct ib_send_wr *wr)
{
	const struct subnet_model *model = model_of(qp->ibqp.device);

	if ((wr->send_flags & IB_SEND_IP_CSUM) && (!is_datagram(qp) || !model->has_offloads))
		return 0;

	switch (wr->opcode) {
	case IB_WR_LSO:
		WARN(model->lso_lacks_room && qp->has_lso &&
		     ud_wr(wr)->hlen + 16 * wr->num_sge > qp->attr.cap.max_inline_data,
		     "a large send overruns its entry\n");
		if (!qp->has_lso ||
		    WARN(ud_wr(wr)->hlen > NODE_MAX_HEADER, "a header is too long\n"))
			return 0;
		return sizeof(struct ib_ud_wr);
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return is_datagram(qp) ? sizeof(struct ib_ud_wr) : sizeof(*wr);
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return is_datagram(qp) ? 0 : sizeof(*wr);
	case IB_WR_RDMA_READ:
		if (WARN(wr->num_sge > NODE_MAX_SGE_RD, "a read has too many segments\n"))
			return 0;
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		/* ib_drain_sq() posts a write on a queue pair of any kind. */
		if (is_datagram(qp))
			return qp->attr.qp_state == IB_QPS_ERR ? sizeof(*wr) : 0;
		return sizeof(struct ib_rdma_wr);
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		if (is_datagram(qp) || !model->atomics || model->refuses_atomic_requests)
			return 0;
		return sizeof(struct ib_atomic_wr);
	case IB_WR_REG_MR:
		if (is_datagram(qp) ||
		    (!model->atomics && (reg_wr(wr)->access & IB_ACCESS_REMOTE_ATOMIC)))
			return 0;
		return sizeof(struct ib_reg_wr);
	default:
		return 0;
	}
}

static int queue_send(struct node_qp *qp, const struct ib_send_wr *wr)
{
	struct subnet_node *node = node_of(qp->ibqp.device);
	size_t size = size_of(qp, wr);
	struct node_request *send;

	if (node->is_dead)
		return -EIO;
	if (!size || qp->attr.qp_state < IB_QPS_RTS || wr->num_sge > qp->attr.cap.max_send_sge)
		return -EINVAL;
	if (qp->posted - qp->polled >= qp->attr.cap.max_send_wr * (node->model->overfill ?: 1))
		return -ENOMEM;
	send = copy_request(wr->sg_list, wr->num_sge);
	if (!send)
		return -ENOMEM;

	memcpy((void *)send + offsetof(struct node_request, wr), wr, size);
	send->wr.sg_list = send->segments;
	if (wr->opcode == IB_WR_LSO)
		send->ud.header = memcpy(send->header, send->ud.header, send->ud.hlen);
	send->number = ++qp->posted;
	if (is_datagram(qp) && send->ud.ah)
		to_ah(send->ud.ah)->queued++;
	list_add_tail(&send->node, &qp->sends);
	return 0;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *first,
		     const struct ib_send_wr **bad)
{
	const struct ib_send_wr *wr;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&wire_lock, flags);
	for (wr = first; wr && !err; wr = wr->next) {
		err = queue_send(to_qp(ibqp), wr);
		*bad = wr;
	}
	if (err == -ENOMEM && model_of(ibqp->device)->blames_first_request)
		*bad = first;
	node_serve(to_qp(ibqp));
	spin_unlock_irqrestore(&wire_lock, flags);
	return err;
}

static int queue_receives(struct ib_device *ibdev, struct node_receives *receives,
			  const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct node_request *receive;

	for (; wr; wr = wr->next) {
		*bad = wr;
		if (wr->num_sge > receives->max_segments)
			return -EINVAL;
		if (receives->count == receives->depth)
			return model_of(ibdev)->einval_when_full ? -EINVAL : -ENOMEM;
		receive = copy_request(wr->sg_list, wr->num_sge);
		if (!receive)
			return -ENOMEM;

		receive->wr.wr_id = wr->wr_id;
		receive->wr.num_sge = wr->num_sge;
		list_add_tail(&receive->node, &receives->list);
		receives->count++;
	}
	return 0;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct node_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err = -EINVAL;

	*bad = wr;
	spin_lock_irqsave(&wire_lock, flags);
	if (qp->attr.qp_state != IB_QPS_RESET && !ibqp->srq)
		err = queue_receives(ibqp->device, &qp->receives, wr, bad);
	if (qp->attr.qp_state == IB_QPS_ERR)
		flush(qp);
	spin_unlock_irqrestore(&wire_lock, flags);
	return err;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&wire_lock, flags);
	err = queue_receives(ibsrq->device, &to_srq(ibsrq)->receives, wr, bad);
	spin_unlock_irqrestore(&wire_lock, flags);
	return err;
}

const struct ib_device_ops node_post_verbs = {
	.post_recv = post_recv,
	.post_send = post_send,
	.post_srq_recv = post_srq_recv,
};
