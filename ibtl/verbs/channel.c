// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing channels, under both their names. */

#include "client/cm_hooks.h"
#include "verbs/channel.h"

/* RCU to read, channels_lock to write. */
DEFINE_HASHTABLE(ibtl_channels_by_qp, IBTL_QP_HASH_BITS);
static DEFINE_SPINLOCK(channels_lock);

/* What any of the three calls asks for. */
struct channel_request {
	u8 transport;
	struct ibt_qp_alloc_attr attr;
	bool initialize;
	bool default_pkey;
	struct ibt_qp_info info;
};

static struct ibtl_channel *to_channel(struct ibtl_resource *res)
{
	return container_of(res, struct ibtl_channel, res);
}

/*
 * Some drivers leave the completions of a destroyed queue pair on their CQs, and its address may be
 * used again at once. So those are swept before the handle's qp_lock lets in another channel.
 */
static int destroy_qp_and_sweep(struct ibtl_channel *chan)
{
	struct ibtl_handle *handle = ibtl_resource_handle(&chan->res);
	int err;

	mutex_lock(&handle->qp_lock);
	err = ibtl_destroy_qp(chan->qp);
	if (!err) {
		ibtl_cq_sweep(chan->recv_cq);
		if (chan->send_cq != chan->recv_cq)
			ibtl_cq_sweep(chan->send_cq);
	}
	mutex_unlock(&handle->qp_lock);
	return err;
}

static void hash_channel(struct ibtl_channel *chan)
{
	struct ibtl_handle *handle = ibtl_resource_handle(&chan->res);

	/* At the head of its chain, before one with that address which is being freed. */
	mutex_lock(&handle->qp_lock);
	spin_lock(&channels_lock);
	hash_add_rcu(ibtl_channels_by_qp, &chan->qp_node, (unsigned long)chan->qp);
	spin_unlock(&channels_lock);
	mutex_unlock(&handle->qp_lock);
}

static int destroy_channel(struct ibtl_resource *res)
{
	struct ibtl_channel *chan = to_channel(res);
	int err = ibtl_channel_detach_all(chan);

	if (err)
		return err;

	ibtl_queue_drain(&chan->sends);
	ibtl_queue_drain(&chan->receives);
	if (ibtl_driver_of(ibtl_resource_device(res))->keeps_completions)
		err = destroy_qp_and_sweep(chan);
	else
		err = ibtl_destroy_qp(chan->qp);
	if (err)
		return err;

	spin_lock(&channels_lock);
	hash_del_rcu(&chan->qp_node);
	spin_unlock(&channels_lock);
	ibtl_cq_disown_backlog(chan->recv_cq, chan->qpn);

	if (chan->history) {
		ibtl_history_destroy(chan->history);
		ibtl_destroy_unused_addresses(chan->pd);
	}
	ibtl_queue_destroy(&chan->sends);
	ibtl_queue_destroy(&chan->receives);
	return 0;
}

static void identify_channel(struct ibtl_resource *res, struct ibt_async_event *event)
{
	event->ev_chan_hdl = to_channel(res);
}

static void first_packet(struct ibtl_resource *res)
{
	u32 connection;

	if (ibtl_channel_connection(to_channel(res), &connection) == IBTL_CONNECTING)
		ibtl_cm_first_packet(connection);
}

static const struct ibtl_resource_ops channel_ops = {
	.kind = IBTL_CHANNEL,
	.invalid = IBT_CHAN_HDL_INVALID,
	.busy = IBT_CHAN_STATE_INVALID,
	.destroy = destroy_channel,
	.identify = identify_channel,
	.first_packet = first_packet,
};

static ibt_status_t take_parts(struct ibtl_channel *chan, const struct ibt_qp_alloc_attr *attr)
{
	chan->pd = attr->qp_pd_hdl;
	chan->send_cq = attr->qp_scq_hdl;
	chan->recv_cq = attr->qp_rcq_hdl;
	if (!ibtl_resource_need(&chan->res, ibtl_res(chan->pd)))
		return IBT_PD_HDL_INVALID;
	if (!ibtl_resource_need(&chan->res, ibtl_res(chan->send_cq)) ||
	    !ibtl_resource_need(&chan->res, ibtl_res(chan->recv_cq)))
		return IBT_CQ_HDL_INVALID;
	if (!(attr->qp_alloc_flags & IBT_QP_USES_SRQ))
		return IBT_SUCCESS;

	chan->srq = attr->qp_srq_hdl;
	if (!ibtl_resource_need(&chan->res, ibtl_res(chan->srq)))
		return IBT_SRQ_HDL_INVALID;
	return chan->srq->pd == chan->pd ? IBT_SUCCESS : IBT_PD_HDL_INVALID;
}

static ibt_status_t convert_sizes(const struct ibtl_channel *chan,
				  const struct ibt_chan_sizes *sizes, struct ib_qp_cap *cap)
{
	const struct ibt_hca_attr *limits = &chan->res.owner->hca->attr;

	cap->max_send_wr = max(sizes->cs_sq, 1U);
	cap->max_send_sge = max(sizes->cs_sq_sgl, 1U);
	if (!chan->srq) {
		cap->max_recv_wr = max(sizes->cs_rq, 1U);
		cap->max_recv_sge = max(sizes->cs_rq_sgl, 1U);
	}

	if (max(cap->max_send_wr, cap->max_recv_wr) > limits->hca_max_chan_sz)
		return IBT_HCA_WR_EXCEEDED;
	if (cap->max_send_sge > limits->hca_conn_send_sgl_sz ||
	    cap->max_recv_sge > limits->hca_recv_sgl_sz)
		return IBT_HCA_SGL_EXCEEDED;
	return IBT_SUCCESS;
}

/*
 * A client must be able to ask again for the sizes that it is told. So it gets the depth that was
 * granted, within the HCA's limit, but only the segments that it asked for: mlx5 rounds a queue up
 * in bytes, and grants the slack both ways.
 */
static bool prepare_posting(struct ibtl_channel *chan, const struct ib_qp_cap *asked,
			    const struct ib_qp_cap *granted)
{
	const struct ibtl_driver *driver = ibtl_driver_of(chan->qp->device);
	u32 most = chan->res.owner->hca->attr.hca_max_chan_sz;

	if (chan->transport == IBT_UD_SRV) {
		chan->history = ibtl_history_create(granted->max_send_wr *
						    (driver->send_queue_factor ?: 1));
		if (!chan->history)
			return false;
	}
	if (!ibtl_send_queue_init(chan, min(granted->max_send_wr, most), asked->max_send_sge))
		return false;
	/* Else nobody could say how many it has taken. */
	if (driver->blames_first_request)
		chan->sends.chain.room = 1;
	return chan->srq || ibtl_queue_init(&chan->receives, chan->pd->ibpd,
					    min(granted->max_recv_wr, most), asked->max_recv_sge,
					    sizeof(struct ib_recv_wr));
}

/* Completes and checks the port and the P_Key, before the driver is troubled. */
static ibt_status_t choose_pkey(struct ibtl_channel *chan, struct channel_request *request)
{
	struct ibt_cep_path *path = &request->info.qp_transport.rc.rc_path;
	const struct ibt_qp_ud_attr *ud = &request->info.qp_transport.ud;
	bool is_ud = chan->transport == IBT_UD_SRV;
	ibt_status_t status = IBT_SUCCESS;
	const struct ibtl_snapshot *snap;
	struct ibtl_port *port;

	if (!request->initialize)
		return IBT_SUCCESS;
	port = ibtl_hca_port(chan->res.owner->hca, is_ud ? ud->ud_port : path->cep_hca_port_num);
	if (!port)
		return IBT_HCA_PORT_INVALID;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	if (is_ud && ud->ud_pkey_ix >= snap->pkeys->nslots)
		status = IBT_PKEY_IX_ILLEGAL;
	else if (is_ud && ibtl_pkey_is_empty(snap->pkeys->slots[ud->ud_pkey_ix]))
		status = IBT_PKEY_IX_INVALID;
	else if (request->default_pkey)
		path->cep_pkey_ix = snap->info.p_def_pkey_ix;
	rcu_read_unlock();
	return status;
}

static void choose_offloads(struct ibtl_channel *chan, struct ib_qp_init_attr *init)
{
	const struct ib_device *ibdev = ibtl_resource_device(&chan->res);
	const struct ibtl_driver *driver = ibtl_driver_of(ibdev);

	chan->has_checksums = chan->transport == IBT_UD_SRV && ibtl_has_checksums(ibdev);
	if (chan->transport != IBT_UD_SRV || !ibtl_has_lso(ibdev))
		chan->flags &= ~IBT_USES_LSO;

	if ((chan->flags & IBT_USES_LSO) && driver->lso_lacks_opcode)
		ibtl_cq_preset_opcodes(chan->send_cq);
	if ((chan->flags & IBT_USES_LSO) || (chan->has_checksums && driver->checksum_needs_lso))
		init->create_flags = IB_QP_CREATE_IPOIB_UD_LSO;
	if ((chan->flags & IBT_USES_LSO) && driver->lso_lacks_room)
		init->cap.max_inline_data = ALIGN(IBTL_MAX_LSO_HEADER, sizeof(struct ib_sge)) +
					    init->cap.max_send_sge * sizeof(struct ib_sge);
}

static ibt_status_t create_channel(struct ibtl_channel *chan, struct channel_request *request)
{
	struct ib_qp_init_attr init = {
		.event_handler = ibtl_resource_event,
		.qp_context = &chan->res,
		.sq_sig_type = chan->flags & IBT_WR_SIGNALED ? IB_SIGNAL_REQ_WR : IB_SIGNAL_ALL_WR,
		.qp_type = chan->transport == IBT_UD_SRV ? IB_QPT_UD : IB_QPT_RC,
	};
	struct ib_qp_cap asked;
	ibt_status_t status;

	status = choose_pkey(chan, request);
	if (status)
		return status;
	status = take_parts(chan, &request->attr);
	if (status)
		return status;
	status = convert_sizes(chan, &request->attr.qp_sizes, &init.cap);
	if (status)
		return status;

	asked = init.cap;
	choose_offloads(chan, &init);
	init.send_cq = chan->send_cq->ibcq;
	init.recv_cq = chan->recv_cq->ibcq;
	init.srq = chan->srq ? chan->srq->ibsrq : NULL;
	chan->qp = ib_create_qp_kernel(chan->pd->ibpd, &init, chan->res.owner->name);
	if (IS_ERR(chan->qp))
		return ibtl_made_status(chan->qp);

	chan->qpn = chan->qp->qp_num;
	if (!prepare_posting(chan, &asked, &init.cap))
		status = IBT_INSUFF_KERNEL_RESOURCE;
	hash_channel(chan);

	if (!status && request->initialize)
		status = ibtl_channel_initialize(chan, &request->info);
	if (status && destroy_channel(&chan->res))
		ibtl_resource_leak(&chan->res);
	return status;
}

void ibtl_channel_sizes(const struct ibtl_channel *chan, struct ibt_chan_sizes *sizes)
{
	*sizes = (struct ibt_chan_sizes){
		.cs_sq = chan->sends.depth,
		.cs_rq = chan->receives.depth,
		.cs_sq_sgl = chan->sends.max_segments,
		.cs_rq_sgl = chan->receives.max_segments,
	};
}

static ibt_status_t alloc_channel(struct ibtl_handle *handle, struct channel_request *request,
				  struct ibtl_channel **result, struct ibt_chan_sizes *got)
{
	struct ibtl_channel *chan = kzalloc(sizeof(*chan), GFP_KERNEL);
	ibt_status_t status = ibtl_begin_resource(ibtl_res(chan), &channel_ops, handle);

	if (status)
		return status;

	chan->transport = request->transport;
	chan->flags = request->attr.qp_flags &
		      (IBT_WR_SIGNALED | IBT_FAST_REG_RES_LKEY | IBT_USES_LSO);
	INIT_LIST_HEAD(&chan->groups);
	mutex_init(&chan->cm_lock);
	init_waitqueue_head(&chan->cm_gone);
	status = create_channel(chan, request);
	status = ibtl_resource_finish(&chan->res, status);
	if (status)
		return status;

	if (got)
		ibtl_channel_sizes(chan, got);
	*result = chan;
	return IBT_SUCCESS;
}

ibt_status_t ibt_alloc_qp(ibt_hca_hdl_t hca, ibt_qp_type_t type, ibt_qp_alloc_attr_t *attr,
			  ibt_chan_sizes_t *got, ib_qpn_t *qpn, ibt_qp_hdl_t *qp)
{
	struct channel_request request = {
		.transport = type == IBT_UD_RQP ? IBT_UD_SRV : IBT_RC_SRV,
	};
	ibt_status_t status;

	status = ibtl_check_making(hca, qp, attr) ?:
		 ibtl_check_flags(attr->qp_alloc_flags, IBT_QP_USES_SRQ,
				  IBT_QP_USER_MAP | IBT_QP_DEFER_ALLOC);
	if (status)
		return status;
	if (type == IBT_RD_RQP || type == IBT_UC_RQP)
		return IBT_NOT_SUPPORTED;
	if (type != IBT_RC_RQP && type != IBT_UD_RQP)
		return IBT_CHAN_SRV_TYPE_INVALID;

	request.attr = *attr;
	status = alloc_channel(hca, &request, qp, got);
	if (!status && qpn)
		*qpn = (*qp)->qpn;
	return status;
}

static ibt_status_t copy_request(struct ibtl_handle *handle, struct ibtl_channel *original,
				 struct channel_request *request)
{
	struct ibt_qp_info *info = &request->info;

	if (!original || original->res.owner != &handle->owner)
		return IBT_INVALID_PARAM;
	if (original->transport != request->transport)
		return IBT_CHAN_SRV_TYPE_INVALID;
	if (!ibtl_resource_lock(&original->res))
		return IBT_HCA_HDL_INVALID;

	request->attr.qp_scq_hdl = original->send_cq;
	request->attr.qp_rcq_hdl = original->recv_cq;
	request->attr.qp_pd_hdl = original->pd;
	request->attr.qp_flags = original->flags;
	ibtl_channel_sizes(original, &request->attr.qp_sizes);

	request->default_pkey = false;
	info->qp_flags = original->control;
	if (original->transport == IBT_UD_SRV)
		info->qp_transport.ud = (struct ibt_qp_ud_attr){
			.ud_qkey = original->qkey,
			.ud_pkey_ix = original->path.cep_pkey_ix,
			.ud_port = original->path.cep_hca_port_num,
		};
	else
		info->qp_transport.rc.rc_path = original->path;
	ibtl_resource_unlock(&original->res);
	return IBT_SUCCESS;
}

static ibt_status_t alloc_ready_channel(struct ibtl_handle *handle, u32 flags,
					struct ibtl_channel *original,
					struct channel_request *request,
					struct ibtl_channel **result, struct ibt_chan_sizes *got)
{
	ibt_status_t status;

	status = ibtl_check_flags(flags, IBT_ACHAN_CLONE | IBT_ACHAN_USES_SRQ,
				  IBT_ACHAN_USER_MAP | IBT_ACHAN_DEFER_ALLOC);
	if (!status && (flags & IBT_ACHAN_CLONE))
		status = copy_request(handle, original, request);
	if (status)
		return status;

	if (flags & IBT_ACHAN_USES_SRQ) {
		if (!request->attr.qp_srq_hdl)
			return IBT_INVALID_PARAM;
		request->attr.qp_alloc_flags = IBT_QP_USES_SRQ;
	}
	request->initialize = true;
	return alloc_channel(handle, request, result, got);
}

ibt_status_t ibt_alloc_rc_channel(ibt_hca_hdl_t hca, ibt_chan_alloc_flags_t flags,
				  ibt_rc_chan_alloc_args_t *args, ibt_channel_hdl_t *chan,
				  ibt_chan_sizes_t *got)
{
	struct channel_request request = { .transport = IBT_RC_SRV, .default_pkey = true };
	ibt_status_t status = ibtl_check_making(hca, chan, args);

	if (status)
		return status;

	request.attr = (struct ibt_qp_alloc_attr){
		.qp_scq_hdl = args->rc_scq,
		.qp_rcq_hdl = args->rc_rcq,
		.qp_pd_hdl = args->rc_pd,
		.qp_sizes = args->rc_sizes,
		.qp_flags = args->rc_flags,
		.qp_srq_hdl = args->rc_srq,
	};
	request.info.qp_flags = args->rc_control;
	request.info.qp_transport.rc.rc_path.cep_hca_port_num = args->rc_hca_port_num;
	return alloc_ready_channel(hca, flags, args->rc_clone_chan, &request, chan, got);
}

ibt_status_t ibt_alloc_ud_channel(ibt_hca_hdl_t hca, ibt_chan_alloc_flags_t flags,
				  ibt_ud_chan_alloc_args_t *args, ibt_channel_hdl_t *chan,
				  ibt_chan_sizes_t *got)
{
	ibt_status_t status = ibtl_check_making(hca, chan, args);
	struct channel_request request = { .transport = IBT_UD_SRV };

	if (status)
		return status;

	request.attr = (struct ibt_qp_alloc_attr){
		.qp_scq_hdl = args->ud_scq,
		.qp_rcq_hdl = args->ud_rcq,
		.qp_pd_hdl = args->ud_pd,
		.qp_sizes = args->ud_sizes,
		.qp_flags = args->ud_flags,
		.qp_srq_hdl = args->ud_srq,
	};
	request.info.qp_transport.ud = (struct ibt_qp_ud_attr){
		.ud_qkey = args->ud_qkey,
		.ud_pkey_ix = args->ud_pkey_ix,
		.ud_port = args->ud_hca_port_num,
	};
	return alloc_ready_channel(hca, flags, args->ud_clone_chan, &request, chan, got);
}

ibt_status_t ibt_free_channel(ibt_channel_hdl_t chan)
{
	might_sleep();
	if (!chan)
		return IBT_CHAN_HDL_INVALID;
	/* Destroying it detaches it anyway, so a race with an attach does no harm. */
	if (!list_empty(&chan->groups) && ibtl_resource_usable(&chan->res))
		return IBT_CHAN_IN_USE;
	return ibtl_resource_free(&chan->res);
}

ibt_status_t ibt_free_qp(ibt_qp_hdl_t qp)
{
	return ibt_free_channel(qp);
}

void ibt_set_chan_private(ibt_channel_hdl_t chan, void *priv)
{
	ibtl_resource_set_private(ibtl_res(chan), priv);
}

void *ibt_get_chan_private(ibt_channel_hdl_t chan)
{
	return ibtl_resource_private(ibtl_res(chan));
}
