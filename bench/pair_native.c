// SPDX-License-Identifier: GPL-2.0-only

#include <linux/slab.h>

#include "pair.h"

struct side {
	struct ib_pd *pd;
	struct ib_cq *cqs[2];
	struct ib_qp *qp;
	struct ib_sge from;
	struct ib_sge to;
	struct ib_send_wr sends[BATCH];
	struct ib_recv_wr receives[BATCH];
};

struct native_pair {
	struct pair pair;
	struct side sides[2];
	struct ib_wc wc[BATCH];
	struct workqueue_struct *wq;
	struct work_struct work;
};

static struct side *side_of(void *pair, int side)
{
	return &((struct native_pair *)pair)->sides[side];
}

static void prepare(void *pair, int number, u32 count, u32 len)
{
	struct side *side = side_of(pair, number);
	u64 mapped = ((struct pair *)pair)->mapped[number];
	u32 i;

	side->from = (struct ib_sge){ mapped, len, side->pd->local_dma_lkey };
	side->to = (struct ib_sge){ mapped + MAX_MESSAGE, len, side->pd->local_dma_lkey };
	for (i = 0; i < count; i++) {
		bool last = i + 1 == count;

		side->sends[i] = (struct ib_send_wr){ last ? NULL : &side->sends[i + 1], { i },
						      &side->from, 1, IB_WR_SEND };
		side->receives[i] = (struct ib_recv_wr){ last ? NULL : &side->receives[i + 1],
							 { i }, &side->to, 1 };
	}
}

static bool post_send(void *pair, int side, u32 count)
{
	return !ib_post_send(side_of(pair, side)->qp, side_of(pair, side)->sends, NULL);
}

static bool post_recv(void *pair, int side, u32 count)
{
	return !ib_post_recv(side_of(pair, side)->qp, side_of(pair, side)->receives, NULL);
}

static int poll_cq(void *pair, int side, enum pair_cq cq, u32 count)
{
	return ib_poll_cq(side_of(pair, side)->cqs[cq], count, ((struct native_pair *)pair)->wc);
}

static bool verify(void *pair, enum pair_cq cq, u32 count, u32 len)
{
	const struct ib_wc *wc = ((struct native_pair *)pair)->wc;

	for (; count && !wc->status && (cq == SENDS || wc->byte_len == len); count--)
		wc++;
	return !count;
}

static bool arm(void *pair, int side)
{
	return !ib_req_notify_cq(side_of(pair, side)->cqs[RECEIVES], IB_CQ_NEXT_COMP);
}

static const struct pair_ops ops = { prepare, post_send, post_recv, poll_cq, verify, arm };

static void handle_completion(struct work_struct *work)
{
	complete(&container_of(work, struct native_pair, work)->pair.woken);
}

/* As ib_core's own IB_POLL_UNBOUND_WORKQUEUE does for a handler that may sleep. */
static void on_completion(struct ib_cq *cq, void *context)
{
	struct native_pair *p = context;

	queue_work(p->wq, &p->work);
}

static bool make_side(struct native_pair *p, int number, struct ib_device *ibdev)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 4 * ENDPOINT_DEPTH };
	struct side *side = &p->sides[number];
	struct ib_qp_init_attr init = {
		.cap = { ENDPOINT_DEPTH, ENDPOINT_DEPTH, ENDPOINT_SEGMENTS, ENDPOINT_SEGMENTS },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};

	side->pd = ib_alloc_pd(ibdev, 0);
	side->cqs[SENDS] = ib_create_cq(ibdev, on_completion, NULL, p, &cq_attr);
	side->cqs[RECEIVES] = ib_create_cq(ibdev, on_completion, NULL, p, &cq_attr);
	if (IS_ERR(side->pd) || IS_ERR(side->cqs[SENDS]) || IS_ERR(side->cqs[RECEIVES]))
		return false;

	init.send_cq = side->cqs[SENDS];
	init.recv_cq = side->cqs[RECEIVES];
	side->qp = ib_create_qp(side->pd, &init);
	return !IS_ERR(side->qp) && pair_map(&p->pair, number, ibdev);
}

/* With the values of endpoint_connect_channel(). */
static bool connect_side(struct side *side, u32 qpn, const struct endpoint *ep)
{
	union ib_gid peer = raw_gid(ep->peer.gid);
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.path_mtu = min(ep->self.mtu, ep->peer.mtu),
		.dest_qp_num = qpn,
		.ah_attr.type = rdma_ah_find_type(side->pd->device, ep->port),
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = IB_RNR_TIMER_000_64,
		.port_num = ep->port,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	struct ib_ah *ah;
	int err;

	rdma_ah_set_port_num(&attr.ah_attr, ep->port);
	rdma_ah_set_dlid(&attr.ah_attr, ep->peer.lid);
	rdma_ah_set_grh(&attr.ah_attr, &peer, 0, ep->gid_index, 64, 0);
	/* This fills in the MAC address. */
	ah = rdma_create_user_ah(side->pd, &attr.ah_attr, NULL);
	if (IS_ERR(ah))
		return false;
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);

	err = ib_modify_qp(side->qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	attr.qp_state = IB_QPS_RTR;
	err = err ?: ib_modify_qp(side->qp, &attr, IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU |
				  IB_QP_DEST_QPN | IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
				  IB_QP_MIN_RNR_TIMER);
	attr.qp_state = IB_QPS_RTS;
	return !err &&
	       !ib_modify_qp(side->qp, &attr, IB_QP_STATE | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			     IB_QP_RNR_RETRY | IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC);
}

struct pair *native_pair_create(const struct endpoint *ends)
{
	struct native_pair *p = kzalloc(sizeof(*p), GFP_KERNEL);

	if (!p)
		return NULL;
	p->pair.ops = &ops;
	init_completion(&p->pair.woken);
	INIT_WORK(&p->work, handle_completion);
	p->wq = alloc_workqueue("ibtl_bench", WQ_UNBOUND | WQ_HIGHPRI, 0);

	if (p->wq && make_side(p, 0, ibt_hca_ib_device(ends[0].hca)) &&
	    make_side(p, 1, ibt_hca_ib_device(ends[1].hca)) &&
	    connect_side(&p->sides[0], p->sides[1].qp->qp_num, &ends[0]) &&
	    connect_side(&p->sides[1], p->sides[0].qp->qp_num, &ends[1]))
		return &p->pair;
	native_pair_destroy(&p->pair);
	return NULL;
}

static bool post_registration(struct side *side, struct ib_mr *mr)
{
	struct ib_reg_wr request = { { .opcode = IB_WR_REG_MR }, mr, mr->rkey,
				     IB_ACCESS_LOCAL_WRITE };
	unsigned long deadline = jiffies + 60 * HZ;
	struct ib_wc wc = { .status = IB_WC_GENERAL_ERR };

	if (ib_post_send(side->qp, &request.wr, NULL))
		return false;
	while (!ib_poll_cq(side->cqs[SENDS], 1, &wc) && time_before(jiffies, deadline))
		schedule();
	return !wc.status;
}

/* Maps the memory, registers it on the queue pair that is connected already, and undoes both. */
bool native_pair_register(struct pair *pair, void *start, size_t len)
{
	struct side *side = side_of(pair, 0);
	struct ib_device *ibdev = side->pd->device;
	struct scatterlist sg;
	struct ib_mr *mr;
	bool done = false;

	sg_init_one(&sg, start, len);
	if (!ib_dma_map_sg(ibdev, &sg, 1, DMA_BIDIRECTIONAL))
		return false;

	mr = ib_alloc_mr(side->pd, IB_MR_TYPE_MEM_REG, len / PAGE_SIZE);
	if (!IS_ERR(mr)) {
		done = ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE) == 1 &&
		       post_registration(side, mr);
		ib_dereg_mr(mr);
	}
	ib_dma_unmap_sg(ibdev, &sg, 1, DMA_BIDIRECTIONAL);
	return done;
}

void native_pair_destroy(struct pair *pair)
{
	struct native_pair *p = container_of(pair, struct native_pair, pair);
	struct side *side;
	int cq;

	for (side = p->sides; side < p->sides + 2; side++) {
		if (!IS_ERR_OR_NULL(side->qp))
			ib_destroy_qp(side->qp);
		for (cq = SENDS; cq <= RECEIVES; cq++)
			if (!IS_ERR_OR_NULL(side->cqs[cq]))
				ib_destroy_cq(side->cqs[cq]);
		if (!IS_ERR_OR_NULL(side->pd))
			ib_dealloc_pd(side->pd);
		pair_unmap(pair, side - p->sides);
	}
	if (p->wq)
		destroy_workqueue(p->wq);
	kfree(p);
}
