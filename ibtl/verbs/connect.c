// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a connection does to its channel, and making the channel fit for the next. ibtl_cm.ko has a
 * reference on the channel's memory for each of these calls; the queue pair may have gone.
 */

#include "compat.h"
#include "verbs/channel.h"

enum ibtl_connection_state ibtl_channel_connection(struct ibtl_channel *chan, u32 *connection)
{
	enum ibtl_connection_state state;

	spin_lock(&chan->res.owner->lock);
	state = chan->connection_state;
	*connection = chan->connection;
	spin_unlock(&chan->res.owner->lock);
	return state;
}

IBTL_EXPORT_INTERNAL(ibtl_channel_connection);

static bool is_claimed(enum ibtl_connection_state state)
{
	return state == IBTL_CONNECTING || state == IBTL_CONNECTED;
}

/* A connection counts as something that needs the channel, which keeps it from being freed. */
static void set_state_locked(struct ibtl_channel *chan, enum ibtl_connection_state state)
{
	lockdep_assert_held(&chan->res.owner->lock);

	chan->res.dependants = is_claimed(state);
	WRITE_ONCE(chan->connection_state, state);
	if (state == IBTL_UNCONNECTED)
		chan->connection = 0;
}

/* Only for the connection that has claimed it. */
void ibtl_channel_set_connection_state(struct ibtl_channel *chan, enum ibtl_connection_state state)
{
	spin_lock(&chan->res.owner->lock);
	set_state_locked(chan, state);
	spin_unlock(&chan->res.owner->lock);
}

IBTL_EXPORT_INTERNAL(ibtl_channel_set_connection_state);

static ibt_status_t move_to_port(struct ibtl_channel *chan, u32 port, u16 pkey_index)
{
	struct ibt_qp_info info = {
		.qp_transport.rc.rc_path = { .cep_hca_port_num = port, .cep_pkey_ix = pkey_index },
	};

	if (chan->path.cep_hca_port_num == port && chan->path.cep_pkey_ix == pkey_index)
		return IBT_SUCCESS;
	return ibtl_channel_transition(chan, IB_QPS_INIT, IBT_CEP_SET_PORT | IBT_CEP_SET_PKEY_IX,
				       &info);
}

static ibt_status_t claim_locked(struct ibtl_channel *chan, u32 connection, u32 port,
				 u16 pkey_index)
{
	ibt_status_t status;

	if (is_claimed(READ_ONCE(chan->connection_state)))
		return IBT_CHAN_IN_USE;
	if (chan->transport != IBT_RC_SRV)
		return IBT_CHAN_SRV_TYPE_INVALID;
	if (chan->state != IB_QPS_INIT)
		return IBT_CHAN_STATE_INVALID;
	status = move_to_port(chan, port, pkey_index);
	if (status)
		return status;

	spin_lock(&chan->res.owner->lock);
	if (chan->res.freeing) {
		status = IBT_CHAN_HDL_INVALID;
	} else {
		chan->connection = connection;
		set_state_locked(chan, IBTL_CONNECTING);
	}
	spin_unlock(&chan->res.owner->lock);
	return status;
}

/* Gives an RC channel in INIT to a connection, on that port and with that P_Key. */
ibt_status_t ibtl_channel_claim(struct ibtl_channel *chan, u32 connection, u32 port, u16 pkey_index)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(&chan->res))
		return IBT_CHAN_HDL_INVALID;
	status = claim_locked(chan, connection, port, pkey_index);
	ibtl_resource_unlock(&chan->res);
	return status;
}

IBTL_EXPORT_INTERNAL(ibtl_channel_claim);

/* From INIT to RTS. @attr has the values of both steps. */
ibt_status_t ibtl_channel_connect(struct ibtl_channel *chan, struct ib_qp_attr *attr)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(&chan->res))
		return IBT_CHAN_HDL_INVALID;
	attr->qp_state = IB_QPS_RTR;
	status = ibtl_channel_apply(chan, attr);
	if (!status) {
		attr->qp_state = IB_QPS_RTS;
		status = ibtl_channel_apply(chan, attr);
	}
	ibtl_resource_unlock(&chan->res);
	return status;
}

IBTL_EXPORT_INTERNAL(ibtl_channel_connect);

/* To ERROR. A device that refuses that has failed, and sends nothing either. */
void ibtl_channel_break(struct ibtl_channel *chan)
{
	if (!ibtl_resource_lock(&chan->res))
		return;
	if (chan->state != IB_QPS_ERR)
		ibtl_channel_flush(chan);
	ibtl_resource_unlock(&chan->res);
}

IBTL_EXPORT_INTERNAL(ibtl_channel_break);

static ibt_status_t check_recycling(struct ibtl_channel *chan, u8 transport, u32 port)
{
	ibt_status_t status;

	if (chan->transport != transport)
		return IBT_CHAN_SRV_TYPE_INVALID;
	status = ibtl_channel_update_state(chan);
	if (status)
		return status;
	if (chan->state != IB_QPS_ERR)
		return IBT_CHAN_STATE_INVALID;
	return ibtl_hca_port(chan->res.owner->hca, port) ? IBT_SUCCESS : IBT_HCA_PORT_INVALID;
}

ibt_status_t ibtl_channel_check_recycling(struct ibtl_channel *chan, u8 transport, u32 port)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;
	status = check_recycling(chan, transport, port);
	ibtl_resource_unlock(&chan->res);
	return status;
}

IBTL_EXPORT_INTERNAL(ibtl_channel_check_recycling);

/* From ERROR, to which a failure leads back. */
static ibt_status_t start_again(struct ibtl_channel *chan, const struct ibt_qp_info *info)
{
	ibt_status_t status = ibtl_channel_move(chan, IB_QPS_RESET);

	if (!status)
		status = ibtl_channel_initialize(chan, info);
	if (status)
		ibtl_channel_flush(chan);
	return status;
}

ibt_status_t ibtl_channel_recycle_rc(struct ibtl_channel *chan, u32 control, u32 port)
{
	struct ibt_qp_info info = { .qp_flags = control };
	ibt_status_t status;

	if (!ibtl_resource_lock(&chan->res))
		return IBT_CHAN_HDL_INVALID;

	info.qp_transport.rc.rc_path.cep_hca_port_num = port;
	info.qp_transport.rc.rc_path.cep_pkey_ix = chan->path.cep_pkey_ix;
	status = check_recycling(chan, IBT_RC_SRV, port);
	if (!status && is_claimed(READ_ONCE(chan->connection_state)))
		status = IBT_CHAN_STATE_INVALID;
	if (!status)
		status = start_again(chan, &info);
	if (!status)
		ibtl_channel_set_connection_state(chan, IBTL_UNCONNECTED);
	ibtl_resource_unlock(&chan->res);
	return status;
}

IBTL_EXPORT_INTERNAL(ibtl_channel_recycle_rc);

ibt_status_t ibt_recycle_ud(ibt_channel_hdl_t chan, u32 port, u16 pkey_ix, ib_qkey_t qkey)
{
	struct ibt_qp_info info = {
		.qp_transport.ud = { .ud_qkey = qkey, .ud_pkey_ix = pkey_ix, .ud_port = port },
	};
	ibt_status_t status;
	u16 pkey;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;
	status = check_recycling(chan, IBT_UD_SRV, port);
	if (!status)
		status = ibt_index2pkey(ibtl_resource_handle(&chan->res), port, pkey_ix, &pkey);
	if (!status)
		status = start_again(chan, &info);
	ibtl_resource_unlock(&chan->res);
	return status;
}
