// SPDX-License-Identifier: GPL-2.0-only
/* One transition of a queue pair: which attributes it takes, and their values for ib_core. */

#include "verbs/channel.h"

#define QPN_MASK	GENMASK(23, 0)
#define MAX_TIMEOUT	31

static const struct {
	u32 flags;
	int mask;
} attributes[] = {
	{ IBT_CEP_SET_RDMA_R | IBT_CEP_SET_RDMA_W | IBT_CEP_SET_ATOMIC, IB_QP_ACCESS_FLAGS },
	{ IBT_CEP_SET_ALT_PATH, IB_QP_ALT_PATH },
	{ IBT_CEP_SET_ADDS_VECT, IB_QP_AV },
	{ IBT_CEP_SET_PORT, IB_QP_PORT },
	{ IBT_CEP_SET_RETRY, IB_QP_RETRY_CNT },
	{ IBT_CEP_SET_RNR_NAK_RETRY, IB_QP_RNR_RETRY },
	{ IBT_CEP_SET_MIN_RNR_NAK, IB_QP_MIN_RNR_TIMER },
	{ IBT_CEP_SET_QKEY, IB_QP_QKEY },
	{ IBT_CEP_SET_RDMARA_OUT, IB_QP_MAX_QP_RD_ATOMIC },
	{ IBT_CEP_SET_RDMARA_IN, IB_QP_MAX_DEST_RD_ATOMIC },
	{ IBT_CEP_SET_SQD_EVENT, IB_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBT_CEP_SET_TIMEOUT, IB_QP_TIMEOUT },
	{ IBT_CEP_SET_PKEY_IX, IB_QP_PKEY_INDEX },
	{ IBT_CEP_SET_MIG, IB_QP_PATH_MIG_STATE },
};

struct transition {
	struct ibtl_channel *chan;
	int mask;
	struct ib_qp_attr attr;
	u32 control;
};

static int required_mask(bool rc, enum ib_qp_state from, enum ib_qp_state to)
{
	if (from == IB_QPS_RESET && to == IB_QPS_INIT)
		return IB_QP_PKEY_INDEX | IB_QP_PORT | (rc ? IB_QP_ACCESS_FLAGS : IB_QP_QKEY);
	if (from == IB_QPS_INIT && to == IB_QPS_RTR && rc)
		return IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	if (from == IB_QPS_RTR && to == IB_QPS_RTS)
		return IB_QP_SQ_PSN | (rc ? IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
					    IB_QP_MAX_QP_RD_ATOMIC : 0);
	return 0;
}

/* 0 for an illegal transition. ib_core refuses attributes that mean nothing to it, so those go. */
static int choose_mask(const struct ibtl_channel *chan, enum ib_qp_state to, u32 flags)
{
	int mask = IB_QP_STATE | required_mask(chan->transport == IBT_RC_SRV, chan->state, to);
	enum ib_qp_type type = chan->qp->qp_type;
	size_t i;

	if (!ib_modify_qp_is_ok(chan->state, to, type, mask))
		return 0;

	for (i = 0; i < ARRAY_SIZE(attributes); i++)
		if ((flags & attributes[i].flags) &&
		    ib_modify_qp_is_ok(chan->state, to, type, mask | attributes[i].mask))
			mask |= attributes[i].mask;
	return mask;
}

/* An @mtu of 0 is not checked. */
static ibt_status_t check_port(struct ibtl_hca *hca, u32 num, u16 pkey_index, u32 mtu)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_snapshot *snap;
	ibt_status_t status = IBT_SUCCESS;

	if (!port)
		return IBT_HCA_PORT_INVALID;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	if (pkey_index >= snap->pkeys->nslots)
		status = IBT_PKEY_IX_ILLEGAL;
	else if (mtu > snap->info.p_mtu)
		status = IBT_HCA_PORT_MTU_EXCEEDED;
	rcu_read_unlock();
	return status;
}

/* What the transition does not set keeps its value. */
static ibt_status_t read_port(struct transition *change, u32 port, u16 pkey_index, u32 mtu)
{
	const struct ibt_cep_path *path = &change->chan->path;
	struct ib_qp_attr *attr = &change->attr;

	attr->port_num = change->mask & IB_QP_PORT ? port : path->cep_hca_port_num;
	attr->pkey_index = change->mask & IB_QP_PKEY_INDEX ? pkey_index : path->cep_pkey_ix;
	attr->path_mtu = change->mask & IB_QP_PATH_MTU ? mtu ?: U8_MAX : 0;
	if (!(change->mask & (IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_PATH_MTU)))
		return IBT_SUCCESS;
	return check_port(change->chan->res.owner->hca, attr->port_num, attr->pkey_index,
			  attr->path_mtu);
}

static ibt_status_t read_rights(struct transition *change, u32 flags, u32 wanted)
{
	u32 copied = (flags & IBT_CEP_SET_RDMA_R ? IBT_CEP_RDMA_RD : 0) |
		     (flags & IBT_CEP_SET_RDMA_W ? IBT_CEP_RDMA_WR : 0) |
		     (flags & IBT_CEP_SET_ATOMIC ? IBT_CEP_ATOMIC : 0);
	u32 control;

	if (change->chan->state == IB_QPS_RESET)
		copied = IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR | IBT_CEP_ATOMIC;
	control = (change->chan->control & ~copied) | (wanted & copied);
	/* With any right, a peer could use that key, and no region would limit it. */
	if (control && ibtl_driver_of(change->chan->qp->device)->key_0_opens_all)
		return IBT_NOT_SUPPORTED;

	change->control = control;
	/* mlx5 would refuse the step to RTR for a right that no peer could use. */
	if (!ibtl_serves_atomics(change->chan->qp->device))
		control &= ~IBT_CEP_ATOMIC;
	change->attr.qp_access_flags = (control & IBT_CEP_RDMA_RD ? IB_ACCESS_REMOTE_READ : 0) |
				     (control & IBT_CEP_RDMA_WR ? IB_ACCESS_REMOTE_WRITE : 0) |
				     (control & IBT_CEP_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
	return IBT_SUCCESS;
}

static ibt_status_t read_rc_numbers(struct transition *change, const struct ibt_qp_rc_attr *rc)
{
	const struct ibt_hca_attr *limits = &change->chan->res.owner->hca->attr;
	struct ib_qp_attr *attr = &change->attr;
	int mask = change->mask;

	if (((mask & IB_QP_MAX_QP_RD_ATOMIC) && rc->rc_rdma_ra_out > limits->hca_max_rdma_out_qp) ||
	    ((mask & IB_QP_MAX_DEST_RD_ATOMIC) && rc->rc_rdma_ra_in > limits->hca_max_rdma_in_qp) ||
	    ((mask & IB_QP_RNR_RETRY) && (u32)rc->rc_rnr_retry_cnt > IBT_RNR_INFINITE_RETRY) ||
	    ((mask & IB_QP_MIN_RNR_TIMER) && (u32)rc->rc_min_rnr_nak > IBT_RNR_NAK_492ms) ||
	    ((mask & IB_QP_DEST_QPN) && (rc->rc_dst_qpn & ~QPN_MASK)))
		return IBT_INVALID_PARAM;

	attr->sq_psn = rc->rc_sq_psn;
	attr->rq_psn = rc->rc_rq_psn;
	attr->dest_qp_num = rc->rc_dst_qpn;
	attr->rnr_retry = rc->rc_rnr_retry_cnt;
	attr->retry_cnt = rc->rc_retry_cnt;
	attr->max_rd_atomic = rc->rc_rdma_ra_out;
	attr->max_dest_rd_atomic = rc->rc_rdma_ra_in;
	attr->min_rnr_timer = rc->rc_min_rnr_nak;
	attr->timeout = min_t(u8, rc->rc_path.cep_timeout, MAX_TIMEOUT);
	return IBT_SUCCESS;
}

static ibt_status_t read_migration(struct transition *change, const struct ibt_qp_rc_attr *rc)
{
	const struct ibt_cep_path *alt = &rc->rc_alt_path;
	struct ibtl_hca *hca = change->chan->res.owner->hca;
	struct ib_qp_attr *attr = &change->attr;
	ibt_status_t status;

	if (!(change->mask & (IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE)))
		return IBT_SUCCESS;
	if (!(hca->attr.hca_flags & IBT_HCA_AUTO_PATH_MIG) ||
	    !rdma_protocol_ib(hca->owner.ibdev, attr->port_num))
		return IBT_APM_NOT_SUPPORTED;

	if (change->mask & IB_QP_PATH_MIG_STATE) {
		if (rc->rc_mig_state != IBT_STATE_MIGRATED && rc->rc_mig_state != IBT_STATE_REARMED)
			return IBT_CHAN_APM_STATE_INVALID;
		attr->path_mig_state = rc->rc_mig_state == IBT_STATE_REARMED ? IB_MIG_REARM :
									       IB_MIG_MIGRATED;
	}
	if (!(change->mask & IB_QP_ALT_PATH))
		return IBT_SUCCESS;

	attr->alt_port_num = alt->cep_hca_port_num;
	attr->alt_pkey_index = alt->cep_pkey_ix;
	attr->alt_timeout = min_t(u8, alt->cep_timeout, MAX_TIMEOUT);
	status = check_port(hca, attr->alt_port_num, attr->alt_pkey_index, 0);
	if (status)
		return status;
	return ibtl_route_from_vector(change->chan->pd, attr->alt_port_num, &alt->cep_adds_vect,
				      &attr->alt_ah_attr);
}

static ibt_status_t read_rc(struct transition *change, u32 flags, const struct ibt_qp_info *info)
{
	const struct ibt_qp_rc_attr *rc = &info->qp_transport.rc;
	const struct ibt_cep_path *path = &rc->rc_path;
	ibt_status_t status;

	status = read_rights(change, flags, info->qp_flags);
	if (status)
		return status;
	status = read_port(change, path->cep_hca_port_num, path->cep_pkey_ix, rc->rc_path_mtu);
	if (status)
		return status;
	status = read_rc_numbers(change, rc);
	if (status)
		return status;
	status = read_migration(change, rc);
	if (status || !(change->mask & IB_QP_AV))
		return status;
	return ibtl_route_from_vector(change->chan->pd, change->attr.port_num, &path->cep_adds_vect,
				      &change->attr.ah_attr);
}

static ibt_status_t read_ud(struct transition *change, const struct ibt_qp_ud_attr *ud)
{
	change->attr.qkey = ud->ud_qkey;
	change->attr.sq_psn = ud->ud_sq_psn;
	return read_port(change, ud->ud_port, ud->ud_pkey_ix, 0);
}

/* The alternate path has become the one in use. */
void ibtl_channel_migrated(struct ibtl_channel *chan)
{
	chan->path = chan->alt_path;
	chan->alt_path = (struct ibt_cep_path){};
	chan->armed = false;
}

/* No send that was accepted so far can leave any more, and the next will be the queue's first. */
static void restart_history(struct ibtl_channel *chan)
{
	/* Else a completion of an earlier send would be counted for a later one. */
	ibtl_cq_sweep(chan->send_cq);
	ibtl_history_clear(chan->history);
	ibtl_destroy_unused_addresses(chan->pd);
}

static void remember(const struct transition *change)
{
	const struct ib_qp_attr *attr = &change->attr;
	struct ibtl_channel *chan = change->chan;

	WRITE_ONCE(chan->state, attr->qp_state);
	/* A post that saw the old state must not count its sends into the new history. */
	if (chan->history && attr->qp_state == IB_QPS_RESET)
		ibtl_queue_drain(&chan->sends);
	if (chan->history && (attr->qp_state == IB_QPS_RESET || attr->qp_state == IB_QPS_ERR))
		restart_history(chan);
	WRITE_ONCE(chan->path.cep_hca_port_num, attr->port_num);
	WRITE_ONCE(chan->path.cep_pkey_ix, attr->pkey_index);
	if (change->mask & IB_QP_PORT)
		WRITE_ONCE(chan->on_roce, rdma_protocol_roce(chan->qp->device, attr->port_num));
	if (change->mask & IB_QP_ACCESS_FLAGS)
		chan->control = change->control;
	if (change->mask & IB_QP_QKEY)
		chan->qkey = attr->qkey;
	if (change->mask & IB_QP_TIMEOUT)
		chan->path.cep_timeout = attr->timeout;
	if (change->mask & IB_QP_AV)
		ibtl_route_to_vector(&attr->ah_attr, &chan->path.cep_adds_vect);
	if (change->mask & IB_QP_ALT_PATH) {
		ibtl_route_to_vector(&attr->alt_ah_attr, &chan->alt_path.cep_adds_vect);
		chan->alt_path.cep_hca_port_num = attr->alt_port_num;
		chan->alt_path.cep_pkey_ix = attr->alt_pkey_index;
		chan->alt_path.cep_timeout = attr->alt_timeout;
	}

	if (attr->qp_state == IB_QPS_RESET)
		chan->armed = false;
	else if ((change->mask & IB_QP_PATH_MIG_STATE) && attr->path_mig_state == IB_MIG_REARM)
		chan->armed = true;
	else if ((change->mask & IB_QP_PATH_MIG_STATE) && chan->armed)
		ibtl_channel_migrated(chan);
}

/* From chan->state. @flags are those of attributes; others are ignored. */
ibt_status_t ibtl_channel_transition(struct ibtl_channel *chan, enum ib_qp_state to, u32 flags,
				     const struct ibt_qp_info *info)
{
	struct transition change = {
		.chan = chan,
		.mask = choose_mask(chan, to, flags),
		.attr = { .qp_state = to, .en_sqd_async_notify = 1 },
	};
	ibt_status_t status;

	if (!change.mask)
		return IBT_CHAN_STATE_INVALID;

	if (chan->transport == IBT_RC_SRV)
		status = read_rc(&change, flags, info);
	else
		status = read_ud(&change, &info->qp_transport.ud);
	if (!status)
		status = ibtl_verb_status(ibtl_modify_qp(chan->qp, &change.attr, change.mask));
	if (!status)
		remember(&change);

	ibtl_destroy_ah_attr(&change.attr.ah_attr);
	ibtl_destroy_ah_attr(&change.attr.alt_ah_attr);
	return status;
}

/* The step to RTR or RTS, with the values that ib_cm has worked out. */
ibt_status_t ibtl_channel_apply(struct ibtl_channel *chan, const struct ib_qp_attr *attr)
{
	struct transition change = {
		.chan = chan,
		.mask = choose_mask(chan, attr->qp_state, 0),
		.attr = *attr,
	};
	int err;

	if (!change.mask)
		return IBT_CHAN_STATE_INVALID;

	change.attr.port_num = chan->path.cep_hca_port_num;
	change.attr.pkey_index = chan->path.cep_pkey_ix;
	err = ibtl_modify_qp(chan->qp, &change.attr, change.mask);
	if (!err)
		remember(&change);
	return ibtl_verb_status(err);
}
