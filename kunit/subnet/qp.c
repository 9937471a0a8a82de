// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs and their states, shared receive queues, and multicast groups. */

#include "node.h"

/* mlx5's sum for an RC entry. */
#define ENTRY_BYTES	132
#define SEGMENT_BYTES	16
#define BLOCK_BYTES	64
#define MAX_QUEUE_BYTES	SZ_2M

struct membership {
	struct list_head node;
	union ib_gid gid;
	u16 lid;
};

void node_raise(struct node_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { qp->ibqp.device, .element.qp = &qp->ibqp, type };

	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

/* To ERR, which flushes it. */
void node_break(struct node_qp *qp)
{
	bool is_new = qp->attr.qp_state != IB_QPS_ERR;

	qp->attr.qp_state = IB_QPS_ERR;
	node_serve(qp);
	if (is_new && qp->ibqp.srq)
		node_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

static int grant_in_bytes(struct ib_qp_cap *cap)
{
	u32 entry = ALIGN(ENTRY_BYTES + SEGMENT_BYTES * cap->max_send_sge, BLOCK_BYTES);
	u32 bytes = roundup_pow_of_two(max(cap->max_send_wr, 1U) * entry);

	if (bytes > MAX_QUEUE_BYTES)
		return -ENOMEM;
	cap->max_send_wr = bytes / entry;
	cap->max_send_sge = min_t(u32, (entry - 36) / SEGMENT_BYTES, NODE_MAX_SGE);
	return 0;
}

static int check_creation(const struct subnet_model *model, struct ib_qp_init_attr *init)
{
	struct ib_qp_cap *cap = &init->cap;
	u32 flags = 0;

	if (init->qp_type == IB_QPT_UD && model->has_offloads &&
	    !(model->checksum_needs_lso && model->is_roce))
		flags = IB_QP_CREATE_IPOIB_UD_LSO;
	if ((init->qp_type > IB_QPT_RC && init->qp_type != IB_QPT_UD) ||
	    (init->create_flags & ~flags) ||
	    (init->qp_type == IB_QPT_UD && model->has_no_ud))
		return -EOPNOTSUPP;
	if (max(cap->max_send_wr, cap->max_recv_wr) > NODE_MAX_WR ||
	    max(cap->max_send_sge, cap->max_recv_sge) > NODE_MAX_SGE)
		return -EINVAL;
	return model->rounds_in_bytes ? grant_in_bytes(cap) : 0;
}

static void init_receives(struct node_receives *receives, u32 depth, u32 max_segments)
{
	INIT_LIST_HEAD(&receives->list);
	receives->depth = depth;
	receives->max_segments = max_segments;
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct subnet_node *node = node_of(ibqp->device);
	struct node_qp *qp = to_qp(ibqp);
	static u32 next_number;
	int err;

	err = udata ? node_answer_user(udata) : check_creation(node->model, init);
	if (err)
		return err;

	qp->attr.cap = init->cap;
	qp->attr.port_num = init->port_num;
	qp->has_lso = init->create_flags & IB_QP_CREATE_IPOIB_UD_LSO;
	qp->signals_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	init_receives(&qp->receives, init->cap.max_recv_wr, init->cap.max_recv_sge);
	INIT_LIST_HEAD(&qp->sends);
	INIT_LIST_HEAD(&qp->groups);
	INIT_DELAYED_WORK(&qp->retry, node_retry_work);
	if (init->qp_type > IB_QPT_GSI)
		return min(xa_alloc_cyclic(&node->qps, &ibqp->qp_num, qp, XA_LIMIT(2, SZ_1M),
					   &next_number, GFP_KERNEL), 0);

	ibqp->qp_num = init->qp_type == IB_QPT_GSI;
	if (init->port_num != node->port)
		return 0;
	return xa_insert(&node->qps, ibqp->qp_num, qp, GFP_KERNEL);
}

static void reset(struct node_qp *qp)
{
	node_drop_requests(qp);
	node_forget_completions(qp);
	qp->attr = (struct ib_qp_attr){ .cap = qp->attr.cap, .port_num = qp->attr.port_num };
	qp->polled = qp->posted;
	qp->has_heard = false;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct node_qp *qp = to_qp(ibqp);

	xa_cmpxchg(&node_of(ibqp->device)->qps, ibqp->qp_num, qp, NULL, 0);
	spin_lock_irq(&wire_lock);
	reset(qp);
	spin_unlock_irq(&wire_lock);
	cancel_delayed_work_sync(&qp->retry);
	WARN(!list_empty(&qp->groups), "a queue pair goes while it is in a group\n");
	return 0;
}

#ifndef CORE_ALLOCATES_QP
static struct ib_qp *allocate_qp(struct ib_pd *pd, struct ib_qp_init_attr *init,
				 struct ib_udata *udata)
{
	struct node_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->ibqp.device = pd->device;
	err = create_qp(&qp->ibqp, init, udata);
	if (err)
		kfree(qp);
	return err ? ERR_PTR(err) : &qp->ibqp;
}

static int free_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	destroy_qp(ibqp, udata);
	kfree(to_qp(ibqp));
	return 0;
}
#endif

static int check_step(struct node_qp *qp, const struct ib_qp_attr *attr, int mask,
		      enum ib_qp_state to)
{
	struct subnet_node *node = node_of(qp->ibqp.device);
	const struct subnet_model *model = node->model;
	enum ib_qp_state from = qp->attr.qp_state;

	if (node->is_dead && (model->fails_when_dead || (to != IB_QPS_ERR && to != IB_QPS_RESET)))
		return -EIO;
	if (to != IB_QPS_ERR && !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask))
		return -EINVAL;
	if (model->cannot_restart && from == IB_QPS_RESET && to == IB_QPS_INIT && qp->has_run)
		return -EINVAL;
	if (to == IB_QPS_RTR && model->atomics == IB_ATOMIC_NONE &&
	    (qp->attr.qp_access_flags & IB_ACCESS_REMOTE_ATOMIC))
		return -EOPNOTSUPP;
	if ((mask & IB_QP_AV) && !model->is_roce && !rdma_ah_get_dlid(&attr->ah_attr))
		return -EINVAL;
	return (mask & IB_QP_PKEY_INDEX) && attr->pkey_index >= NODE_PKEYS ? -EINVAL : 0;
}

static void copy_attributes(struct ib_qp_attr *to, const struct ib_qp_attr *from, int mask)
{
#define FIELD(flag, name) \
	{ IB_QP_##flag, offsetof(struct ib_qp_attr, name), sizeof_field(struct ib_qp_attr, name) }
	static const struct {
		int flag;
		size_t offset;
		size_t size;
	} fields[] = {
		FIELD(ACCESS_FLAGS, qp_access_flags), FIELD(PKEY_INDEX, pkey_index),
		FIELD(PORT, port_num), FIELD(QKEY, qkey), FIELD(AV, ah_attr),
		FIELD(PATH_MTU, path_mtu), FIELD(TIMEOUT, timeout), FIELD(RETRY_CNT, retry_cnt),
		FIELD(RNR_RETRY, rnr_retry), FIELD(RQ_PSN, rq_psn), FIELD(SQ_PSN, sq_psn),
		FIELD(MAX_QP_RD_ATOMIC, max_rd_atomic),
		FIELD(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
		FIELD(MIN_RNR_TIMER, min_rnr_timer), FIELD(DEST_QPN, dest_qp_num),
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(fields); i++)
		if (mask & fields[i].flag)
			memcpy((void *)to + fields[i].offset, (void *)from + fields[i].offset,
			       fields[i].size);
}

static void take_step(struct node_qp *qp, const struct ib_qp_attr *attr, int mask,
		      enum ib_qp_state to)
{
	bool drains = qp->attr.qp_state == IB_QPS_RTS && to == IB_QPS_SQD;

	copy_attributes(&qp->attr, attr, mask);
	if (to == IB_QPS_RESET) {
		reset(qp);
	} else if (to == IB_QPS_ERR) {
		node_break(qp);
	} else {
		qp->attr.qp_state = to;
		qp->has_run = true;
		node_serve(qp);
	}
	if (drains && (mask & IB_QP_EN_SQD_ASYNC_NOTIFY) && attr->en_sqd_async_notify)
		node_raise(qp, IB_EVENT_SQ_DRAINED);
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct node_qp *qp = to_qp(ibqp);
	enum ib_qp_state to;
	int err;

	if (udata)
		return 0;

	spin_lock_irq(&wire_lock);
	to = mask & IB_QP_STATE ? attr->qp_state : qp->attr.qp_state;
	err = check_step(qp, attr, mask, to);
	if (!err)
		take_step(qp, attr, mask, to);
	spin_unlock_irq(&wire_lock);
	return err;
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	bool is_dead;

	spin_lock_irq(&wire_lock);
	*attr = to_qp(ibqp)->attr;
	is_dead = node_of(ibqp->device)->is_dead;
	spin_unlock_irq(&wire_lock);
	attr->cur_qp_state = attr->qp_state;
	attr->ah_attr.grh.sgid_attr = NULL;
	init->cap = attr->cap;
	return is_dead ? -EIO : 0;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	if (init->srq_type != IB_SRQT_BASIC || udata)
		return -EOPNOTSUPP;
	if (init->attr.max_wr > NODE_MAX_WR || init->attr.max_sge > NODE_MAX_SGE)
		return -EINVAL;

	init_receives(&container_of(ibsrq, struct node_srq, ibsrq)->receives, init->attr.max_wr,
		      init->attr.max_sge);
	return 0;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	if (mask != IB_SRQ_LIMIT)
		return -EINVAL;
	WRITE_ONCE(container_of(ibsrq, struct node_srq, ibsrq)->limit, attr->srq_limit);
	return 0;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	const struct node_srq *srq = container_of(ibsrq, struct node_srq, ibsrq);

	*attr = (struct ib_srq_attr){
		srq->receives.depth, srq->receives.max_segments, READ_ONCE(srq->limit)
	};
	return 0;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	node_drop_receives(&container_of(ibsrq, struct node_srq, ibsrq)->receives);
	return 0;
}

static struct membership *find_membership(const struct node_qp *qp, const union ib_gid *gid,
					  u16 lid)
{
	struct membership *member;

	list_for_each_entry(member, &qp->groups, node)
		if (member->lid == lid && !memcmp(&member->gid, gid, sizeof(*gid)))
			return member;
	return NULL;
}

bool node_is_in_group(const struct node_qp *qp, const union ib_gid *gid, u16 lid)
{
	return find_membership(qp, gid, lid);
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct membership *member = kmalloc(sizeof(*member), GFP_KERNEL);

	if (!member)
		return -ENOMEM;

	member->gid = *gid;
	member->lid = lid;
	spin_lock_irq(&wire_lock);
	if (find_membership(to_qp(ibqp), gid, lid))
		kfree(member);
	else
		list_add(&member->node, &to_qp(ibqp)->groups);
	spin_unlock_irq(&wire_lock);
	return 0;
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct membership *member;

	spin_lock_irq(&wire_lock);
	member = find_membership(to_qp(ibqp), gid, lid);
	if (member)
		list_del(&member->node);
	spin_unlock_irq(&wire_lock);
	if (!member)
		return -EINVAL;
	kfree(member);
	return 0;
}

const struct ib_device_ops node_qp_verbs = {
	.attach_mcast = attach_mcast,
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.detach_mcast = detach_mcast,
	.modify_qp = modify_qp,
	.modify_srq = modify_srq,
	.query_qp = query_qp,
	.query_srq = query_srq,

#ifdef CORE_ALLOCATES_QP
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, node_qp, ibqp),
#else
	.create_qp = allocate_qp,
	.destroy_qp = free_qp,
#endif
	INIT_RDMA_OBJ_SIZE(ib_srq, node_srq, ibsrq),
};
