// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linux gives a kernel region its keys through a work request. A client may have
 * no channel yet, and UD ones take no such request, so each domain borrows an RC
 * queue pair that is connected to itself. It never sends a packet.
 */

#include "verbs/address.h"

#define TIMEOUT		(10 * HZ)
#define IDLE_LIFE	HZ

static int close_qp(struct ibtl_reg_qp *reg)
{
	int err;

	if (!reg->qp)
		return 0;

	err = ibtl_destroy_qp(reg->qp);
	if (err)
		return err;
	ib_free_cq(reg->cq);
	reg->qp = NULL;
	return 0;
}

static void expire(struct work_struct *work)
{
	struct ibtl_pd *pd = container_of(work, struct ibtl_pd, reg_qp.expiry.work);

	mutex_lock(&pd->reg_qp.lock);
	close_qp(&pd->reg_qp);
	mutex_unlock(&pd->reg_qp.lock);
	ibtl_resource_put(&pd->res);
}

static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ibtl_reg_qp *reg = container_of(wc->wr_cqe, struct ibtl_reg_qp, cqe);

	reg->result = wc->status;
	complete(&reg->done);
}

void ibtl_reg_qp_init(struct ibtl_pd *pd)
{
	struct ibtl_reg_qp *reg = &pd->reg_qp;

	mutex_init(&reg->lock);
	reg->cqe.done = on_completion;
	init_completion(&reg->done);
	INIT_DELAYED_WORK(&reg->expiry, expire);
}

/* No registration may be running. An expiry that has begun will find nothing to do. */
int ibtl_reg_qp_stop(struct ibtl_pd *pd)
{
	struct ibtl_reg_qp *reg = &pd->reg_qp;
	int err;

	if (cancel_delayed_work(&reg->expiry))
		ibtl_resource_put(&pd->res);

	mutex_lock(&reg->lock);
	err = close_qp(reg);
	mutex_unlock(&reg->lock);
	return err;
}

/* The last GID that will do, since the first is the one that a new MAC address replaces. */
static bool aim_at_self(struct ibtl_port *port, struct ibt_adds_vect *av)
{
	const struct ibtl_gid_entry *entry;
	const struct ibtl_snapshot *snap;
	bool found = false;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	/* Firmware may refuse LID 0, which a port has until a subnet manager comes. */
	av->av_dlid = snap->info.p_base_lid ?: 1;
	ibtl_for_each_gid(entry, snap->gids) {
		if (entry->index > U8_MAX)
			break;
		av->av_dgid = entry->gid;
		av->av_sgid_ix = entry->index;
		found = true;
	}
	rcu_read_unlock();
	return found;
}

static bool route_to_self(struct ibtl_pd *pd, struct ibtl_port *port, struct rdma_ah_attr *route)
{
	struct ibt_adds_vect av = {};

	if (aim_at_self(port, &av) && !ibtl_route_from_vector(pd, port->num, &av, route))
		return true;

	/* The cache may be behind ib_core, above all just after the HCA came. */
	ibtl_port_refresh(port);
	return aim_at_self(port, &av) && !ibtl_route_from_vector(pd, port->num, &av, route);
}

static int connect_to_self(struct ib_qp *qp, const struct rdma_ah_attr *route)
{
	static const struct {
		enum ib_qp_state state;
		int mask;
	} steps[] = {
		{ IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS },
		{ IB_QPS_RTR, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			      IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER },
		{ IB_QPS_RTS, IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
			      IB_QP_MAX_QP_RD_ATOMIC },
	};
	/*
	 * It has no rights and no receives. bnxt_re and irdma ignore the first; keys still count.
	 */
	struct ib_qp_attr attr = {
		.port_num = route->port_num,
		.ah_attr = *route,
		.path_mtu = IB_MTU_256,
		.dest_qp_num = qp->qp_num,
	};
	int i, err = 0;

	for (i = 0; i < ARRAY_SIZE(steps) && !err; i++) {
		attr.qp_state = steps[i].state;
		err = ib_modify_qp(qp, &attr, IB_QP_STATE | steps[i].mask);
	}
	return err;
}

static ibt_status_t make_queues(struct ibtl_pd *pd)
{
	struct ibtl_reg_qp *reg = &pd->reg_qp;
	struct ib_qp_init_attr init = {
		.cap = { .max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp;

	reg->cq = ib_alloc_cq(pd->ibpd->device, NULL, 4, 0, IB_POLL_UNBOUND_WORKQUEUE);
	if (IS_ERR(reg->cq))
		return ibtl_made_status(reg->cq);

	init.send_cq = reg->cq;
	init.recv_cq = reg->cq;
	qp = ib_create_qp(pd->ibpd, &init);
	if (IS_ERR(qp))
		ib_free_cq(reg->cq);
	else
		reg->qp = qp;
	return ibtl_made_status(qp);
}

static ibt_status_t open_qp(struct ibtl_pd *pd, struct ibtl_port *port)
{
	struct rdma_ah_attr route;
	ibt_status_t status;

	if (!route_to_self(pd, port, &route))
		return IBT_SGID_INVALID;

	status = make_queues(pd);
	if (!status)
		status = ibtl_verb_status(connect_to_self(pd->reg_qp.qp, &route));
	ibtl_destroy_ah_attr(&route);
	return status;
}

static ibt_status_t post_and_wait(struct ibtl_reg_qp *reg, struct ib_mr *mr, int access)
{
	struct ib_reg_wr request = {
		/*
		 * rdmavt completes a registration only with the flag, whatever the queue pair
		 * says.
		 */
		.wr = { .wr_cqe = &reg->cqe, .opcode = IB_WR_REG_MR,
			.send_flags = IB_SEND_SIGNALED },
		.mr = mr,
		.key = mr->rkey,
		.access = access,
	};
	int err;

	reinit_completion(&reg->done);
	err = ib_post_send(reg->qp, &request.wr, NULL);
	/* mlx5 gives this error for rights that its firmware cannot set by a work request. */
	if (err)
		return err == -EINVAL ? IBT_NOT_SUPPORTED : ibtl_verb_status(err);
	if (!wait_for_completion_timeout(&reg->done, TIMEOUT) || reg->result)
		return IBT_FAILURE;
	return IBT_SUCCESS;
}

/* Whether another queue pair might do better. */
static bool is_worth_retrying(ibt_status_t status)
{
	return status && status != IBT_NOT_SUPPORTED;
}

static bool is_active(struct ibtl_port *port)
{
	bool active;

	rcu_read_lock();
	active = ibtl_snapshot_active(ibtl_port_snapshot(port));
	rcu_read_unlock();
	return active;
}

/* On each port, or each that is active, until it works. @status is that so far. */
static ibt_status_t try_ports(struct ibtl_pd *pd, bool only_active, struct ib_mr *mr, int access,
			      ibt_status_t status)
{
	struct ibtl_port *port;

	ibtl_for_each_port(port, pd->res.owner->hca) {
		if (!is_worth_retrying(status))
			break;
		if ((only_active && !is_active(port)) || close_qp(&pd->reg_qp))
			continue;
		status = open_qp(pd, port);
		if (status)
			close_qp(&pd->reg_qp);
		else
			status = post_and_wait(&pd->reg_qp, mr, access);
	}
	return status;
}

/* On return the device has finished with the request, whatever the result. */
ibt_status_t ibtl_reg_qp_register(struct ibtl_pd *pd, struct ib_mr *mr, int access)
{
	struct ibtl_reg_qp *reg = &pd->reg_qp;
	ibt_status_t status = IBT_FAILURE;

	mutex_lock(&reg->lock);
	/* One that has waited may have fallen into error meanwhile. */
	if (reg->qp)
		status = post_and_wait(reg, mr, access);
	/* Firmware may serve no queue on a port that is down, so those come last. */
	status = try_ports(pd, true, mr, access, status);
	status = try_ports(pd, false, mr, access, status);

	/* It is kept for the next region only if it pins no GID slot, which on RoCE it does. */
	if (reg->qp && (is_worth_retrying(status) || reg->qp->av_sgid_attr))
		close_qp(reg);
	if (reg->qp) {
		kref_get(&pd->res.ref);
		if (mod_delayed_work(ibtl_cleanup_wq, &reg->expiry, IDLE_LIFE))
			ibtl_resource_put(&pd->res);
	}
	mutex_unlock(&reg->lock);
	return status;
}
