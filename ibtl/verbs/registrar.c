// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linux gives a kernel region its keys through a work request. A client may have
 * no channel yet, and UD ones take no such request, so each domain borrows an RC
 * queue pair that is connected to itself. It never sends a packet.
 */

#include "verbs/address.h"

#define TIMEOUT		(10 * HZ)
/* On RoCE it pins a GID slot, which ib_core cannot use again meanwhile. */
#define IDLE_LIFE	HZ

static void close_registrar(struct ibtl_registrar *registrar)
{
	if (!registrar->qp)
		return;
	ib_destroy_qp(registrar->qp);
	ib_free_cq(registrar->cq);
	registrar->qp = NULL;
}

static void expire(struct work_struct *work)
{
	struct ibtl_registrar *registrar = container_of(work, struct ibtl_registrar, expiry.work);

	mutex_lock(&registrar->lock);
	close_registrar(registrar);
	mutex_unlock(&registrar->lock);
}

static void on_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ibtl_registrar *registrar = container_of(wc->wr_cqe, struct ibtl_registrar, cqe);

	registrar->result = wc->status;
	complete(&registrar->done);
}

void ibtl_registrar_init(struct ibtl_registrar *registrar)
{
	mutex_init(&registrar->lock);
	registrar->cqe.done = on_completion;
	init_completion(&registrar->done);
	INIT_DELAYED_WORK(&registrar->expiry, expire);
}

/* No registration may be running, or come later. */
void ibtl_registrar_stop(struct ibtl_registrar *registrar)
{
	cancel_delayed_work_sync(&registrar->expiry);
	close_registrar(registrar);
}

/* The last GID that will do, since the first is the one that a new MAC address replaces. */
static bool aim_at_self(struct ibtl_port *port, struct ibt_adds_vect *av)
{
	const struct ibtl_gid_entry *entry;
	const struct ibtl_snapshot *snap;
	bool found = false;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	av->av_dlid = snap->info.p_base_lid;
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

static ibt_status_t route_to_self(struct ibtl_pd *pd, struct rdma_ah_attr *route)
{
	struct ibt_adds_vect av = {};
	struct ibtl_port *port;
	int tries;

	/* The cache may be behind ib_core, above all just after the HCA came. */
	for (tries = 0; tries < 2; tries++) {
		ibtl_for_each_port(port, pd->res.hca) {
			if (tries)
				ibtl_port_refresh(port);
			if (aim_at_self(port, &av) &&
			    !ibtl_route_from_vector(pd, port->num, &av, route))
				return IBT_SUCCESS;
		}
	}
	return IBT_SGID_INVALID;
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
	/* With no rights and no receives, a packet that finds it can reach no memory. */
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
	struct ibtl_registrar *registrar = &pd->registrar;
	struct ib_qp_init_attr init = {
		.cap = { .max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp;

	registrar->cq = ib_alloc_cq(pd->ibpd->device, NULL, 4, 0, IB_POLL_UNBOUND_WORKQUEUE);
	if (IS_ERR(registrar->cq))
		return ibtl_made_status(registrar->cq);

	init.send_cq = registrar->cq;
	init.recv_cq = registrar->cq;
	qp = ib_create_qp(pd->ibpd, &init);
	if (IS_ERR(qp))
		ib_free_cq(registrar->cq);
	else
		registrar->qp = qp;
	return ibtl_made_status(qp);
}

static ibt_status_t open_registrar(struct ibtl_pd *pd)
{
	struct rdma_ah_attr route;
	ibt_status_t status = route_to_self(pd, &route);

	if (status)
		return status;

	status = make_queues(pd) ?: ibtl_verb_status(connect_to_self(pd->registrar.qp, &route));
	rdma_destroy_ah_attr(&route);
	return status;
}

static ibt_status_t post_and_wait(struct ibtl_registrar *registrar, struct ib_mr *mr, int access)
{
	struct ib_reg_wr request = {
		.wr = { .wr_cqe = &registrar->cqe, .opcode = IB_WR_REG_MR },
		.mr = mr,
		.key = mr->rkey,
		.access = access,
	};
	int err;

	reinit_completion(&registrar->done);
	err = ib_post_send(registrar->qp, &request.wr, NULL);
	/* mlx5 refuses so the rights that its firmware cannot give in this way. */
	if (err)
		return err == -EINVAL ? IBT_NOT_SUPPORTED : ibtl_verb_status(err);
	if (!wait_for_completion_timeout(&registrar->done, TIMEOUT) || registrar->result)
		return IBT_FAILURE;
	return IBT_SUCCESS;
}

/* On return the device has finished with the request, whatever the result. */
ibt_status_t ibtl_registrar_register(struct ibtl_pd *pd, struct ib_mr *mr, int access)
{
	struct ibtl_registrar *registrar = &pd->registrar;
	ibt_status_t status;
	bool fresh;

	mutex_lock(&registrar->lock);
	/* One that has waited may have fallen into error meanwhile. */
	do {
		fresh = !registrar->qp;
		status = fresh ? open_registrar(pd) : IBT_SUCCESS;
		status = status ?: post_and_wait(registrar, mr, access);
		if (status)
			close_registrar(registrar);
	} while (status && !fresh);

	mod_delayed_work(system_power_efficient_wq, &registrar->expiry, IDLE_LIFE);
	mutex_unlock(&registrar->lock);
	return status;
}
