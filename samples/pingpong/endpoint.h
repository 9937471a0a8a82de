/* SPDX-License-Identifier: GPL-2.0-only */
/* One side of a conversation: a registered buffer, an RC channel and a UD channel. */
#ifndef PINGPONG_ENDPOINT_H
#define PINGPONG_ENDPOINT_H

#include <linux/wait.h>
#include <ibtl/ibtl.h>

#define ENDPOINT_DEPTH		128
#define ENDPOINT_SEGMENTS	4
#define ENDPOINT_QKEY		0x11223344
#define GRH_SIZE		40

/* What the other side must know. This sample uses no CM; ../connect does. */
struct endpoint_address {
	ib_gid_t gid;
	ib_lid_t lid;
	ib_mtu_t mtu;
	ib_qpn_t rc_qpn;
	ib_qpn_t ud_qpn;
	ib_vaddr_t buffer;
	ibt_rkey_t rkey;
};

struct endpoint {
	/* The caller sets these, and zeroes the rest. */
	ibt_hca_hdl_t hca;
	u32 port;
	u16 gid_index;
	size_t size;

	struct endpoint_address self;
	struct endpoint_address peer;
	u8 *buffer;
	ibt_lkey_t lkey;
	ibt_pd_hdl_t pd;
	ibt_mr_hdl_t mr;
	ibt_cq_hdl_t send_cq;
	ibt_cq_hdl_t recv_cq;
	ibt_channel_hdl_t rc;
	ibt_channel_hdl_t ud;
	ibt_ud_dest_hdl_t dest;
	wait_queue_head_t woken;
};

/* Whatever this gives, end with endpoint_destroy(). */
ibt_status_t endpoint_create(struct endpoint *ep);
ibt_status_t endpoint_connect(struct endpoint *ep, const struct endpoint_address *peer);
ibt_status_t endpoint_destroy(struct endpoint *ep);

/* The parts of endpoint_connect(), for further channels. */
ibt_adds_vect_t endpoint_vector(const struct endpoint *ep);
ibt_status_t endpoint_connect_channel(struct endpoint *ep, ibt_channel_hdl_t chan, ib_qpn_t qpn);

/* These name memory by its offset in the buffer. */
ibt_status_t endpoint_receive(struct endpoint *ep, ibt_channel_hdl_t chan, size_t offset, u32 len);
ibt_status_t endpoint_post(struct endpoint *ep, ibt_send_wr_t *wr, size_t offset, u32 len);

/* IBT_CQ_EMPTY if nothing comes in 20 s, and IBT_FAILURE for a request that failed. */
ibt_status_t endpoint_wait(struct endpoint *ep, ibt_cq_hdl_t cq, ibt_wc_t *wc);

#endif /* PINGPONG_ENDPOINT_H */
