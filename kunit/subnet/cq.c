// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. */

#include <rdma/uverbs_ioctl.h>

#include "node.h"

/* Its parameters differ between kernels. */
#define CQ_TAKES_UDATA						\
	__same_type(node_cq_verbs.create_cq,			\
		    int (*)(struct ib_cq *, const struct ib_cq_init_attr *, struct ib_udata *))

static struct node_cq *to_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct node_cq, ibcq);
}

static struct node_completion *entry_at(struct node_cq *cq, u32 position)
{
	return &cq->ring[(cq->first + position) % cq->ibcq.cqe];
}

static void on_interrupt(struct irq_work *work)
{
	struct ib_cq *ibcq = &container_of(work, struct node_cq, interrupt)->ibcq;

	ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void interrupt(struct node_cq *cq)
{
	cq->armed = 0;
	/* User Mode Linux interrupts only at its next tick, which is too slow for opensm. */
	if (model_of(cq->ibcq.device) == subnet_models)
		on_interrupt(&cq->interrupt);
	else
		irq_work_queue(&cq->interrupt);
}

static void end_moderation(struct work_struct *work)
{
	struct node_cq *cq = container_of(work, struct node_cq, moderation.work);

	spin_lock_irq(&wire_lock);
	if (cq->armed && cq->count)
		interrupt(cq);
	spin_unlock_irq(&wire_lock);
}

static int modify_cq(struct ib_cq *ibcq, u16 count, u16 usec)
{
	spin_lock_irq(&wire_lock);
	to_cq(ibcq)->moderation_count = count;
	to_cq(ibcq)->moderation_usec = usec;
	spin_unlock_irq(&wire_lock);
	return 0;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	struct node_cq *cq = to_cq(ibcq);
	int err = node_answer_user(udata);

	if (err || !attr->cqe || attr->cqe > NODE_MAX_CQE)
		return err ?: -EINVAL;

	ibcq->cqe = attr->cqe;
	cq->interrupt = IRQ_WORK_INIT_HARD(on_interrupt);
	INIT_DELAYED_WORK(&cq->moderation, end_moderation);
	cq->ring = kvcalloc(attr->cqe, sizeof(*cq->ring), GFP_KERNEL);
	return cq->ring ? 0 : -ENOMEM;
}

static int create_cq_from_bundle(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				 struct uverbs_attr_bundle *bundle)
{
	return create_cq(ibcq, attr, bundle ? &bundle->driver_udata : NULL);
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	cancel_delayed_work_sync(&to_cq(ibcq)->moderation);
	irq_work_sync(&to_cq(ibcq)->interrupt);
	kvfree(to_cq(ibcq)->ring);
	return 0;
}

/* With only what every completion defines. The caller fills in what its kind does. */
struct ib_wc node_junk_completion(struct node_qp *qp, const struct node_request *request,
				  enum ib_wc_status status)
{
	struct ib_wc wc;

	memset(&wc, 0xa5, sizeof(wc));
	wc.wr_id = request->wr.wr_id;
	wc.status = status;
	wc.qp = &qp->ibqp;
	if (status == IB_WC_SUCCESS)
		wc.wc_flags = 0;
	return wc;
}

/* @send_number is 0 for a receive. */
void node_complete(struct ib_cq *ibcq, const struct ib_wc *wc, u32 send_number, bool solicited)
{
	struct ib_event overrun = { ibcq->device, .element.cq = ibcq, IB_EVENT_CQ_ERR };
	struct node_cq *cq = to_cq(ibcq);

	lockdep_assert_held(&wire_lock);
	if (cq->count == ibcq->cqe) {
		if (!WARN(!ibcq->event_handler, "a CQ has overrun\n"))
			ibcq->event_handler(&overrun, ibcq->cq_context);
		return;
	}

	*entry_at(cq, cq->count++) = (struct node_completion){
		*wc, send_number ? to_qp(wc->qp) : NULL, send_number
	};
	if (!cq->armed || (cq->armed == IB_CQ_SOLICITED && !solicited && !wc->status))
		return;

	if (cq->count < cq->moderation_count)
		schedule_delayed_work(&cq->moderation, usecs_to_jiffies(cq->moderation_usec) + 1);
	else
		interrupt(cq);
}

static void forget_on(struct node_cq *cq, struct node_qp *qp)
{
	bool keeps = model_of(qp->ibqp.device)->keeps_completions;
	struct node_completion *entry;
	u32 i, kept = 0;

	for (i = 0; i < cq->count; i++) {
		entry = entry_at(cq, i);
		if (entry->sender == qp)
			entry->sender = NULL;
		if (keeps || entry->wc.qp != &qp->ibqp)
			*entry_at(cq, kept++) = *entry;
	}
	cq->count = kept;
}

/* It is being reset or destroyed. */
void node_forget_completions(struct node_qp *qp)
{
	forget_on(to_cq(qp->ibqp.send_cq), qp);
	forget_on(to_cq(qp->ibqp.recv_cq), qp);
}

static int poll_cq(struct ib_cq *ibcq, int room, struct ib_wc *wc)
{
	struct node_cq *cq = to_cq(ibcq);
	struct node_completion *entry;
	unsigned long flags;
	int polled;

	spin_lock_irqsave(&wire_lock, flags);
	for (polled = 0; polled < room && cq->count; polled++) {
		entry = entry_at(cq, 0);
		if (entry->wc.opcode == IB_WC_LSO && model_of(ibcq->device)->lso_lacks_opcode)
			entry->wc.opcode = wc[polled].opcode;
		wc[polled] = entry->wc;
		if (entry->sender)
			entry->sender->polled = entry->sends_over;
		cq->first = (cq->first + 1) % ibcq->cqe;
		cq->count--;
	}
	spin_unlock_irqrestore(&wire_lock, flags);
	return polled;
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct node_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&wire_lock, flags);
	if (cq->armed != IB_CQ_NEXT_COMP)
		cq->armed = how & IB_CQ_SOLICITED_MASK;
	missed = cq->count;
	spin_unlock_irqrestore(&wire_lock, flags);
	return missed && (how & IB_CQ_REPORT_MISSED_EVENTS);
}

const struct ib_device_ops node_cq_verbs = {
	.create_cq = __builtin_choose_expr(CQ_TAKES_UDATA, create_cq, create_cq_from_bundle),
	.destroy_cq = destroy_cq,
	.modify_cq = modify_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, node_cq, ibcq),
};
