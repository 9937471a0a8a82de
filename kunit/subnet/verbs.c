// SPDX-License-Identifier: GPL-2.0-only
/* As much of the verbs as ib_mad needs. With no DMA device, addresses are the kernel's. */

#include <rdma/uverbs_ioctl.h>

#include "node.h"

/* Their parameters differ between kernels. */
#define TAKES(op, ...) __same_type(node_verbs.op, __VA_ARGS__)
#define CQ_TAKES_UDATA \
	TAKES(create_cq, int (*)(struct ib_cq *, const struct ib_cq_init_attr *, struct ib_udata *))

static struct node_cq *to_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct node_cq, ibcq);
}

static struct node_qp *to_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct node_qp, ibqp);
}

static int keep_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return kzalloc(sizeof(struct ib_mr), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 struct ib_udata *udata)
{
	return get_dma_mr(pd, access);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	kfree(mr);
	return 0;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	container_of(ibah, struct node_ah, ibah)->attr = *init->ah_attr;
	return 0;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = container_of(ibah, struct node_ah, ibah)->attr;
	attr->grh.sgid_attr = NULL;
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	ibcq->cqe = attr->cqe;
	return node_answer_user(udata) ?:
	       kfifo_alloc(&to_cq(ibcq)->entries, max(attr->cqe, 2U), GFP_KERNEL);
}

static int create_cq_from_bundle(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				 struct uverbs_attr_bundle *bundle)
{
	return create_cq(ibcq, attr, bundle ? &bundle->driver_udata : NULL);
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	kfifo_free(&to_cq(ibcq)->entries);
	return 0;
}

void node_complete(struct ib_cq *ibcq, const struct ib_wc *wc)
{
	struct node_cq *cq = to_cq(ibcq);

	lockdep_assert_held(&wire_lock);
	WARN_ON(!kfifo_in(&cq->entries, wc, 1));
	if (cq->armed) {
		cq->armed = false;
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	}
}

static int poll_cq(struct ib_cq *ibcq, int room, struct ib_wc *wc)
{
	return kfifo_out_spinlocked(&to_cq(ibcq)->entries, wc, room, &wire_lock);
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct node_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&wire_lock, flags);
	cq->armed = true;
	missed = !kfifo_is_empty(&cq->entries);
	spin_unlock_irqrestore(&wire_lock, flags);
	return missed && (how & IB_CQ_REPORT_MISSED_EVENTS);
}

static void set_qp(struct ib_qp *ibqp, struct node_qp *qp)
{
	spin_lock_irq(&wire_lock);
	node_of(ibqp->device)->qps[ibqp->qp_num] = qp;
	spin_unlock_irq(&wire_lock);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	int err;

	if (udata) {
		ibqp->qp_num = 2;
		return node_answer_user(udata);
	}
	if (init->qp_type != IB_QPT_SMI && init->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;

	ibqp->qp_num = init->qp_type == IB_QPT_GSI;
	err = kfifo_alloc(&to_qp(ibqp)->receives, init->cap.max_recv_wr, GFP_KERNEL);
	if (!err)
		set_qp(ibqp, to_qp(ibqp));
	return err;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	return 0;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	if (ibqp->qp_num <= 1)
		set_qp(ibqp, NULL);
	kfifo_free(&to_qp(ibqp)->receives);
	return 0;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		struct node_receive receive = { wr->wr_cqe, (void *)(uintptr_t)wr->sg_list->addr };

		if (!kfifo_in_spinlocked(&to_qp(ibqp)->receives, &receive, 1, &wire_lock)) {
			*bad = wr;
			return -ENOMEM;
		}
	}
	return 0;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	unsigned long flags;

	spin_lock_irqsave(&wire_lock, flags);
	for (; wr; wr = wr->next) {
		struct ib_wc wc = { .wr_cqe = wr->wr_cqe, .opcode = IB_WC_SEND, .qp = ibqp };

		wire_carry(node_of(ibqp->device), ibqp->qp_num, ud_wr(wr));
		node_complete(ibqp->send_cq, &wc);
	}
	spin_unlock_irqrestore(&wire_lock, flags);
	return 0;
}

const struct ib_device_ops node_verbs = {
	.alloc_pd = keep_pd,
	.create_ah = create_ah,
	.create_cq = __builtin_choose_expr(CQ_TAKES_UDATA, create_cq, create_cq_from_bundle),
	.create_qp = create_qp,
	.dealloc_pd = keep_pd,
	.dereg_mr = dereg_mr,
	.destroy_ah = destroy_ah,
	.destroy_cq = destroy_cq,
	.destroy_qp = destroy_qp,
	.get_dma_mr = get_dma_mr,
	.modify_qp = modify_qp,
	.poll_cq = poll_cq,
	.post_recv = post_recv,
	.post_send = post_send,
	.process_mad = sma_process_mad,
	.query_ah = query_ah,
	/* It gained a parameter, and uses none but the first. */
	.reg_user_mr = (void *)reg_user_mr,
	.req_notify_cq = req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, node_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, node_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_qp, node_qp, ibqp),
	.size_ib_pd = sizeof(struct ib_pd),
};
