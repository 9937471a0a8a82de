// SPDX-License-Identifier: GPL-2.0-only
/* The calls that change a channel's state, and which steps each of them means. */

#include "verbs/channel.h"

#define STEP_FLAGS	(IBT_CEP_SET_RESET_INIT | IBT_CEP_SET_INIT_RTR | IBT_CEP_SET_RTR_RTS)
#define RIGHTS		(IBT_CEP_SET_RDMA_R | IBT_CEP_SET_RDMA_W | IBT_CEP_SET_ATOMIC | \
			 IBT_CEP_SET_QKEY)
#define PLACE		(IBT_CEP_SET_PKEY_IX | IBT_CEP_SET_PORT)
#define RECEIVING	(IBT_CEP_SET_ADDS_VECT | IBT_CEP_SET_RDMARA_IN)
#define SENDING		(IBT_CEP_SET_TIMEOUT | IBT_CEP_SET_RETRY | IBT_CEP_SET_RNR_NAK_RETRY | \
			 IBT_CEP_SET_RDMARA_OUT)
#define TUNING		(IBT_CEP_SET_MIN_RNR_NAK | IBT_CEP_SET_ALT_PATH)

static_assert((int)IBT_STATE_RESET == IB_QPS_RESET && (int)IBT_STATE_ERROR == IB_QPS_ERR);

/* The flags of attributes that each starting state accepts. */
static const u32 accepted[] = {
	[IB_QPS_RESET] = RIGHTS | PLACE,
	[IB_QPS_INIT] = RIGHTS | PLACE | RECEIVING | TUNING,
	[IB_QPS_RTR] = RIGHTS | SENDING | TUNING | IBT_CEP_SET_MIG,
	[IB_QPS_RTS] = RIGHTS | TUNING | IBT_CEP_SET_MIG | IBT_CEP_SET_SQD_EVENT,
	[IB_QPS_SQD] = RIGHTS | PLACE | RECEIVING | SENDING | TUNING | IBT_CEP_SET_MIG,
	[IB_QPS_SQE] = RIGHTS,
	[IB_QPS_ERR] = 0,
};

/* Enough for every step that reads no more than a port. */
static const struct ibt_qp_info rc_on_port_1 = { .qp_transport.rc.rc_path.cep_hca_port_num = 1 };
static const struct ibt_qp_info ud_on_port_1 = { .qp_transport.ud.ud_port = 1 };

/* The device changes the state by itself when a request fails, and the path when one does. */
ibt_status_t ibtl_channel_query(struct ibtl_channel *chan, struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_init_attr unused = {};
	int err;

	memset(attr, 0, sizeof(*attr));
	if (chan->armed)
		mask |= IB_QP_PATH_MIG_STATE;
	err = ib_query_qp(chan->qp, attr, mask | IB_QP_STATE, &unused);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_RESOURCE : IBT_FAILURE;

	WRITE_ONCE(chan->state, min_t(u32, attr->qp_state, IB_QPS_ERR));
	if (chan->armed && attr->path_mig_state == IB_MIG_MIGRATED)
		ibtl_channel_migrated(chan);
	return IBT_SUCCESS;
}

noinline_for_stack ibt_status_t ibtl_channel_update_state(struct ibtl_channel *chan)
{
	struct ib_qp_attr attr;

	return ibtl_channel_query(chan, &attr, 0);
}

static ibt_status_t plain_transition(struct ibtl_channel *chan, enum ib_qp_state to)
{
	bool is_rc = chan->transport == IBT_RC_SRV;

	return ibtl_channel_transition(chan, to, 0, is_rc ? &rc_on_port_1 : &ud_on_port_1);
}

/* With no attributes of its own. */
ibt_status_t ibtl_channel_move(struct ibtl_channel *chan, enum ib_qp_state to)
{
	if (to == IB_QPS_RESET && chan->state != IB_QPS_RESET &&
	    ibtl_driver_of(chan->qp->device)->cannot_restart)
		return IBT_NOT_SUPPORTED;
	return plain_transition(chan, to);
}

ibt_status_t ibtl_channel_flush(struct ibtl_channel *chan)
{
	ibt_status_t status = IBT_SUCCESS;

	/* Linux has no step from RESET to ERROR. */
	if (chan->state == IB_QPS_RESET)
		status = plain_transition(chan, IB_QPS_INIT);
	if (!status)
		status = plain_transition(chan, IB_QPS_ERR);
	if (!status || !ibtl_hca_is_dead(chan->res.owner->hca))
		return status;

	/* It takes no more commands, and sends nothing either. */
	WRITE_ONCE(chan->state, IB_QPS_ERR);
	return IBT_SUCCESS;
}

/* The channel is in RESET, and is so again after a failure. */
ibt_status_t ibtl_channel_initialize(struct ibtl_channel *chan, const struct ibt_qp_info *info)
{
	ibt_status_t status = ibtl_channel_transition(chan, IB_QPS_INIT, 0, info);

	if (status || chan->transport == IBT_RC_SRV)
		return status;

	status = ibtl_channel_move(chan, IB_QPS_RTR);
	if (!status)
		status = ibtl_channel_transition(chan, IB_QPS_RTS, 0, info);
	if (status)
		ibtl_channel_move(chan, IB_QPS_RESET);
	return status;
}

/* The state that the flags ask for, or a negative number if they make no sense in this one. */
static int target_state(enum ib_qp_state from, u32 flags, const struct ibt_qp_info *info)
{
	static const u32 step_from[IB_QPS_ERR + 1] = {
		[IB_QPS_RESET] = IBT_CEP_SET_RESET_INIT,
		[IB_QPS_INIT] = IBT_CEP_SET_INIT_RTR,
		[IB_QPS_RTR] = IBT_CEP_SET_RTR_RTS,
	};
	u32 to = info->qp_state, step = flags & STEP_FLAGS;

	if (step && (step != step_from[from] || ((flags & IBT_CEP_SET_STATE) && to != from + 1)))
		return -1;
	if (step)
		return from + 1;
	if (!(flags & IBT_CEP_SET_STATE))
		return from;
	if (to > IB_QPS_ERR || (to == IB_QPS_RTS && (u32)info->qp_current_state != from))
		return -1;
	return to;
}

static ibt_status_t modify(struct ibtl_channel *chan, u32 flags, const struct ibt_qp_info *info)
{
	int to = target_state(chan->state, flags, info);

	if (to < 0)
		return IBT_CHAN_STATE_INVALID;
	if (flags & ~(STEP_FLAGS | IBT_CEP_SET_STATE | accepted[chan->state]))
		return IBT_CHAN_ATTR_RO;
	if (!flags)
		return IBT_SUCCESS;
	if (to == IB_QPS_ERR)
		return ibtl_channel_flush(chan);
	if (to == IB_QPS_RESET)
		return ibtl_channel_move(chan, IB_QPS_RESET);
	return ibtl_channel_transition(chan, to, flags, info);
}

static ibt_status_t check_info(struct ibtl_channel *chan, u32 flags, const struct ibt_qp_info *info)
{
	if (!info)
		return IBT_INVALID_PARAM;
	if (info->qp_trans != chan->transport)
		return IBT_CHAN_SRV_TYPE_INVALID;
	/* These work from any state, and a dead device answers no query. */
	if (flags == IBT_CEP_SET_STATE &&
	    (info->qp_state == IBT_STATE_ERROR || info->qp_state == IBT_STATE_RESET))
		return IBT_SUCCESS;
	return ibtl_channel_update_state(chan);
}

ibt_status_t ibt_modify_qp(ibt_qp_hdl_t qp, ibt_cep_modify_flags_t flags, ibt_qp_info_t *info,
			   ibt_queue_sizes_t *got)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(qp)))
		return IBT_CHAN_HDL_INVALID;
	status = check_info(qp, flags, info);
	if (!status)
		status = modify(qp, flags, info);
	if (!status && got)
		*got = (struct ibt_queue_sizes){ qp->sends.depth, qp->receives.depth };
	ibtl_resource_unlock(&qp->res);
	return status;
}

ibt_status_t ibt_initialize_qp(ibt_qp_hdl_t qp, ibt_qp_info_t *info)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(qp)))
		return IBT_CHAN_HDL_INVALID;
	status = check_info(qp, 0, info);
	if (!status && qp->state != IB_QPS_RESET)
		status = IBT_CHAN_STATE_INVALID;
	if (!status)
		status = ibtl_channel_initialize(qp, info);
	if (!status)
		info->qp_state = (ibt_cep_state_t)qp->state;
	ibtl_resource_unlock(&qp->res);
	return status;
}

ibt_status_t ibt_recover_ud_channel(ibt_channel_hdl_t chan)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;
	status = chan->transport == IBT_UD_SRV ? ibtl_channel_update_state(chan) :
						 IBT_CHAN_SRV_TYPE_INVALID;
	if (!status && chan->state != IB_QPS_SQE)
		status = IBT_CHAN_STATE_INVALID;
	if (!status)
		status = ibtl_channel_move(chan, IB_QPS_RTS);
	ibtl_resource_unlock(&chan->res);
	return status;
}

ibt_status_t ibt_flush_channel(ibt_channel_hdl_t chan)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;
	/* Only ibtl takes a channel out of RESET, so there is no need to ask. */
	if (READ_ONCE(chan->connection_state) == IBTL_CONNECTED)
		status = IBT_CHAN_STATE_INVALID;
	else
		status = ibtl_channel_flush(chan);
	ibtl_resource_unlock(&chan->res);
	return status;
}

ibt_status_t ibt_flush_qp(ibt_qp_hdl_t qp)
{
	return ibt_flush_channel(qp);
}
