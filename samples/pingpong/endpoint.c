// SPDX-License-Identifier: GPL-2.0-only

#include <linux/vmalloc.h>

#include "endpoint.h"

#define PATIENCE (20 * HZ)

static void wake_waiter(ibt_cq_hdl_t cq, void *arg)
{
	wake_up(arg);
}

static ibt_status_t learn_address(struct endpoint *ep)
{
	struct ibt_sgid_info slot;
	struct ibt_port_ext port;
	ibt_status_t status;

	status = ibt_query_sgid(ep->hca, ep->port, ep->gid_index, &slot) ?:
		 ibt_query_port_ext(ep->hca, ep->port, &port);
	if (status)
		return status;

	ep->self.gid = slot.gid;
	ep->self.lid = port.lid;
	ep->self.mtu = ib_mtu_int_to_enum(port.active_mtu);
	return IBT_SUCCESS;
}

static ibt_status_t register_buffer(struct endpoint *ep)
{
	ibt_mr_attr_t attr = {
		.mr_len = ep->size,
		.mr_flags = IBT_MR_ENABLE_LOCAL_WRITE | IBT_MR_ENABLE_REMOTE_READ |
			    IBT_MR_ENABLE_REMOTE_WRITE | IBT_MR_ENABLE_REMOTE_ATOMIC,
	};
	ibt_status_t status;
	ibt_mr_desc_t desc;

	ep->buffer = vzalloc(ep->size);
	if (!ep->buffer)
		return IBT_INSUFF_KERNEL_RESOURCE;

	attr.mr_vaddr = (uintptr_t)ep->buffer;
	status = ibt_register_mr(ep->hca, ep->pd, &attr, &ep->mr, &desc);
	if (status == IBT_NOT_SUPPORTED) {
		attr.mr_flags &= ~IBT_MR_ENABLE_REMOTE_ATOMIC;
		status = ibt_register_mr(ep->hca, ep->pd, &attr, &ep->mr, &desc);
	}
	if (status)
		return status;

	ep->lkey = desc.md_lkey;
	ep->self.buffer = desc.md_vaddr;
	ep->self.rkey = desc.md_rkey;
	return IBT_SUCCESS;
}

static ibt_status_t make_cq(struct endpoint *ep, ibt_cq_hdl_t *cq)
{
	ibt_cq_attr_t attr = { .cq_size = 4 * ENDPOINT_DEPTH };
	ibt_status_t status = ibt_alloc_cq(ep->hca, &attr, cq, NULL);

	ibt_set_cq_handler(*cq, wake_waiter, &ep->woken);
	return status;
}

static ibt_status_t learn_qpn(ibt_channel_hdl_t chan, ib_qpn_t *qpn)
{
	ibt_qp_query_attr_t attr = {};
	ibt_status_t status = ibt_query_qp(chan, &attr);

	*qpn = attr.qp_qpn;
	return status;
}

static ibt_status_t make_channels(struct endpoint *ep)
{
	const ibt_chan_sizes_t sizes = { ENDPOINT_DEPTH, ENDPOINT_DEPTH, ENDPOINT_SEGMENTS,
					 ENDPOINT_SEGMENTS };
	ibt_rc_chan_alloc_args_t rc = {
		.rc_control = IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR | IBT_CEP_ATOMIC,
		.rc_hca_port_num = ep->port,
		.rc_sizes = sizes,
		.rc_scq = ep->send_cq,
		.rc_rcq = ep->recv_cq,
		.rc_pd = ep->pd,
	};
	ibt_ud_chan_alloc_args_t ud = {
		.ud_hca_port_num = ep->port,
		.ud_sizes = sizes,
		.ud_qkey = ENDPOINT_QKEY,
		.ud_scq = ep->send_cq,
		.ud_rcq = ep->recv_cq,
		.ud_pd = ep->pd,
	};

	return ibt_alloc_rc_channel(ep->hca, IBT_ACHAN_NO_FLAGS, &rc, &ep->rc, NULL) ?:
	       ibt_find_partition(ep->hca, ep->port, IB_PKEY_DEFAULT_FULL, &ud.ud_pkey_ix) ?:
	       ibt_alloc_ud_channel(ep->hca, IBT_ACHAN_NO_FLAGS, &ud, &ep->ud, NULL) ?:
	       learn_qpn(ep->rc, &ep->self.rc_qpn) ?: learn_qpn(ep->ud, &ep->self.ud_qpn);
}

ibt_status_t endpoint_create(struct endpoint *ep)
{
	init_waitqueue_head(&ep->woken);
	return learn_address(ep) ?: ibt_alloc_pd(ep->hca, IBT_PD_NO_FLAGS, &ep->pd) ?:
	       register_buffer(ep) ?: make_cq(ep, &ep->send_cq) ?: make_cq(ep, &ep->recv_cq) ?:
	       make_channels(ep) ?:
	       ibt_alloc_ud_dest(ep->hca, IBT_UD_DEST_NO_FLAGS, ep->pd, &ep->dest);
}

ibt_adds_vect_t endpoint_vector(const struct endpoint *ep)
{
	return (ibt_adds_vect_t){
		.av_dgid = ep->peer.gid,
		.av_hop = 64,
		.av_port_num = ep->port,
		.av_send_grh = true,
		.av_dlid = ep->peer.lid,
		.av_sgid_ix = ep->gid_index,
	};
}

ibt_status_t endpoint_connect_channel(struct endpoint *ep, ibt_channel_hdl_t chan, ib_qpn_t qpn)
{
	ibt_qp_info_t info = {
		.qp_trans = IBT_RC_SRV,
		.qp_transport.rc = {
			.rc_dst_qpn = qpn,
			.rc_rnr_retry_cnt = IBT_RNR_INFINITE_RETRY,
			.rc_retry_cnt = 6,	/* rxe takes 7 to mean for ever */
			.rc_rdma_ra_out = 4,
			.rc_rdma_ra_in = 4,
			.rc_min_rnr_nak = IBT_RNR_NAK_640us,
			.rc_path_mtu = min(ep->self.mtu, ep->peer.mtu),
			.rc_path = { .cep_adds_vect = endpoint_vector(ep), .cep_timeout = 18 },
		},
	};

	return ibt_modify_qp(chan, IBT_CEP_SET_INIT_RTR, &info, NULL) ?:
	       ibt_modify_qp(chan, IBT_CEP_SET_RTR_RTS, &info, NULL);
}

ibt_status_t endpoint_connect(struct endpoint *ep, const struct endpoint_address *peer)
{
	ibt_adds_vect_t av;

	ep->peer = *peer;
	av = endpoint_vector(ep);
	return endpoint_connect_channel(ep, ep->rc, peer->rc_qpn) ?:
	       ibt_modify_ud_dest(ep->dest, ENDPOINT_QKEY, peer->ud_qpn, &av);
}

/* Each thing goes before those that it needs. This works after the HCA has gone, too. */
ibt_status_t endpoint_destroy(struct endpoint *ep)
{
	ibt_status_t status;

	status = (ep->dest ? ibt_free_ud_dest(ep->dest) : IBT_SUCCESS) ?:
		 (ep->ud ? ibt_free_channel(ep->ud) : IBT_SUCCESS) ?:
		 (ep->rc ? ibt_free_channel(ep->rc) : IBT_SUCCESS) ?:
		 (ep->recv_cq ? ibt_free_cq(ep->recv_cq) : IBT_SUCCESS) ?:
		 (ep->send_cq ? ibt_free_cq(ep->send_cq) : IBT_SUCCESS) ?:
		 (ep->mr ? ibt_deregister_mr(ep->hca, ep->mr) : IBT_SUCCESS) ?:
		 (ep->pd ? ibt_free_pd(ep->hca, ep->pd) : IBT_SUCCESS);

	/* Else the device may still reach it. */
	if (!status)
		kvfree(ep->buffer);
	*ep = (struct endpoint){ ep->hca, ep->port, ep->gid_index, ep->size };
	return status;
}

ibt_status_t endpoint_receive(struct endpoint *ep, ibt_channel_hdl_t chan, size_t offset, u32 len)
{
	ibt_wr_ds_t segment = { ep->self.buffer + offset, ep->lkey, len };
	ibt_recv_wr_t wr = { .wr_id = offset, .wr_nds = 1, .wr_sgl = &segment };

	return ibt_post_recv(chan, &wr, 1, NULL);
}

ibt_status_t endpoint_post(struct endpoint *ep, ibt_send_wr_t *wr, size_t offset, u32 len)
{
	ibt_wr_ds_t segment = { ep->self.buffer + offset, ep->lkey, len };
	ibt_send_wr_t whole = *wr;

	whole.wr_nds = 1;
	whole.wr_sgl = &segment;
	return ibt_post_send(wr->wr_trans == IBT_UD_SRV ? ep->ud : ep->rc, &whole, 1, NULL);
}

/* A completion that comes just before the arming wakes nobody, so look again after it. */
static ibt_status_t poll_or_arm(ibt_cq_hdl_t cq, ibt_wc_t *wc)
{
	ibt_status_t status = ibt_poll_cq(cq, wc, 1, NULL);

	if (status != IBT_CQ_EMPTY)
		return status;
	return ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION) ?: ibt_poll_cq(cq, wc, 1, NULL);
}

ibt_status_t endpoint_wait(struct endpoint *ep, ibt_cq_hdl_t cq, ibt_wc_t *wc)
{
	ibt_status_t status;

	wait_event_timeout(ep->woken, (status = poll_or_arm(cq, wc)) != IBT_CQ_EMPTY, PATIENCE);
	return status ?: wc->wc_status == IBT_WC_SUCCESS ? IBT_SUCCESS : IBT_FAILURE;
}
