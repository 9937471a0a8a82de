// SPDX-License-Identifier: GPL-2.0-only
/* The three ways to query a channel. */

#include "verbs/channel.h"

#define RC_ATTRIBUTES	(IB_QP_SQ_PSN | IB_QP_RQ_PSN | IB_QP_DEST_QPN | IB_QP_PATH_MIG_STATE | \
			 IB_QP_RNR_RETRY | IB_QP_RETRY_CNT | IB_QP_MAX_QP_RD_ATOMIC | \
			 IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER | IB_QP_PATH_MTU)
#define ANY_TRANSPORT	(-1)

static ibt_cep_cmstate_t migration_state(const struct ibtl_channel *chan,
					 const struct ib_qp_attr *attr)
{
	if (!(chan->res.owner->hca->attr.hca_flags & IBT_HCA_AUTO_PATH_MIG))
		return IBT_STATE_NOT_SUPPORTED;
	return IBT_STATE_MIGRATED + attr->path_mig_state;
}

static void describe(const struct ibtl_channel *chan, const struct ib_qp_attr *attr,
		     struct ibt_qp_info *info)
{
	bool draining = chan->state == IB_QPS_SQD && attr->sq_draining;

	memset(info, 0, sizeof(*info));
	info->qp_sq_sz = chan->sends.depth;
	info->qp_rq_sz = chan->receives.depth;
	info->qp_state = draining ? IBT_STATE_SQDRAIN : (ibt_cep_state_t)chan->state;
	info->qp_current_state = info->qp_state;
	info->qp_flags = chan->control;
	info->qp_trans = chan->transport;

	if (chan->transport == IBT_UD_SRV)
		info->qp_transport.ud = (struct ibt_qp_ud_attr){
			.ud_qkey = chan->qkey,
			.ud_sq_psn = attr->sq_psn,
			.ud_pkey_ix = chan->path.cep_pkey_ix,
			.ud_port = chan->path.cep_hca_port_num,
		};
	else
		info->qp_transport.rc = (struct ibt_qp_rc_attr){
			.rc_sq_psn = attr->sq_psn,
			.rc_rq_psn = attr->rq_psn,
			.rc_dst_qpn = attr->dest_qp_num,
			.rc_mig_state = migration_state(chan, attr),
			.rc_rnr_retry_cnt = attr->rnr_retry,
			.rc_retry_cnt = attr->retry_cnt,
			.rc_rdma_ra_out = attr->max_rd_atomic,
			.rc_rdma_ra_in = attr->max_dest_rd_atomic,
			.rc_min_rnr_nak = attr->min_rnr_timer,
			.rc_path_mtu = attr->path_mtu,
			.rc_path = chan->path,
			.rc_alt_path = chan->alt_path,
		};
}

static ibt_status_t query_info(struct ibtl_channel *chan, int transport, bool has_output,
			       struct ibt_qp_info *info)
{
	struct ib_qp_attr attr;
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;

	if (transport != ANY_TRANSPORT && transport != chan->transport)
		status = IBT_CHAN_SRV_TYPE_INVALID;
	else if (!has_output)
		status = IBT_INVALID_PARAM;
	else
		status = ibtl_channel_query(chan, &attr, chan->transport == IBT_RC_SRV ?
							  RC_ATTRIBUTES : IB_QP_SQ_PSN);
	if (!status)
		describe(chan, &attr, info);
	ibtl_resource_unlock(&chan->res);
	return status;
}

ibt_status_t ibt_query_qp(ibt_qp_hdl_t qp, ibt_qp_query_attr_t *attr)
{
	struct ibt_qp_info info;
	ibt_status_t status = query_info(qp, ANY_TRANSPORT, attr, &info);

	if (status)
		return status;

	*attr = (struct ibt_qp_query_attr){
		.qp_sq_cq = qp->send_cq,
		.qp_rq_cq = qp->recv_cq,
		.qp_qpn = qp->qpn,
		.qp_sq_sgl = qp->sends.max_segments,
		.qp_rq_sgl = qp->receives.max_segments,
		.qp_info = info,
		.qp_srq = qp->srq,
		.qp_flags = qp->flags,
	};
	return IBT_SUCCESS;
}

ibt_status_t ibt_query_rc_channel(ibt_channel_hdl_t chan, ibt_rc_chan_query_attr_t *attr)
{
	struct ibt_qp_info info;
	const struct ibt_qp_rc_attr *rc = &info.qp_transport.rc;
	ibt_status_t status = query_info(chan, IBT_RC_SRV, attr, &info);

	if (status)
		return status;

	*attr = (struct ibt_rc_chan_query_attr){
		.rc_hca_guid = chan->res.owner->guid,
		.rc_scq = chan->send_cq,
		.rc_rcq = chan->recv_cq,
		.rc_pd = chan->pd,
		.rc_state = info.qp_state,
		.rc_path_mtu = rc->rc_path_mtu,
		.rc_path_retry_cnt = rc->rc_retry_cnt,
		.rc_path_rnr_retry_cnt = rc->rc_rnr_retry_cnt,
		.rc_min_rnr_nak = rc->rc_min_rnr_nak,
		.rc_prim_path = rc->rc_path,
		.rc_alt_path = rc->rc_alt_path,
		.rc_rdma_ra_out = rc->rc_rdma_ra_out,
		.rc_rdma_ra_in = rc->rc_rdma_ra_in,
		.rc_flags = chan->flags,
		.rc_control = info.qp_flags,
		.rc_mig_state = rc->rc_mig_state,
		.rc_qpn = chan->qpn,
		.rc_dst_qpn = rc->rc_dst_qpn,
		.rc_srq = chan->srq,
	};
	ibtl_channel_sizes(chan, &attr->rc_chan_sizes);
	return IBT_SUCCESS;
}

ibt_status_t ibt_query_ud_channel(ibt_channel_hdl_t chan, ibt_ud_chan_query_attr_t *attr)
{
	struct ibt_qp_info info;
	ibt_status_t status = query_info(chan, IBT_UD_SRV, attr, &info);

	if (status)
		return status;

	*attr = (struct ibt_ud_chan_query_attr){
		.ud_qpn = chan->qpn,
		.ud_hca_guid = chan->res.owner->guid,
		.ud_scq = chan->send_cq,
		.ud_rcq = chan->recv_cq,
		.ud_pd = chan->pd,
		.ud_hca_port_num = info.qp_transport.ud.ud_port,
		.ud_state = info.qp_state,
		.ud_pkey_ix = info.qp_transport.ud.ud_pkey_ix,
		.ud_qkey = info.qp_transport.ud.ud_qkey,
		.ud_flags = chan->flags,
		.ud_srq = chan->srq,
	};
	ibtl_channel_sizes(chan, &attr->ud_chan_sizes);
	return IBT_SUCCESS;
}
