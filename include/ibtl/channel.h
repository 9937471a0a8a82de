/* SPDX-License-Identifier: GPL-2.0-only */
/* RC and UD channels. */
#ifndef _IBTL_CHANNEL_H
#define _IBTL_CHANNEL_H

#include <ibtl/qp_attr.h>
#include <ibtl/status.h>

typedef enum {
	IBT_ACHAN_NO_FLAGS	= 0,
	IBT_ACHAN_CLONE		= 0x1,
	IBT_ACHAN_USER_MAP	= 0x2,
	IBT_ACHAN_DEFER_ALLOC	= 0x4,
	IBT_ACHAN_USES_SRQ	= 0x8,
} ibt_chan_alloc_flags_t;

/**
 * struct ibt_rc_chan_alloc_args - a request for an RC channel
 * @rc_flags: with %IBT_WR_SIGNALED a send completes only if it asks to, or fails
 * @rc_control: what the peer may do
 * @rc_hca_port_num: the port
 * @rc_sizes: the least sizes
 * @rc_scq: where sends complete
 * @rc_rcq: where receives complete
 * @rc_pd: the domain
 * @rc_clone_chan: with %IBT_ACHAN_CLONE, an RC channel that supplies all of the above
 * @rc_srq: ignored without %IBT_ACHAN_USES_SRQ
 */
struct ibt_rc_chan_alloc_args {
	ibt_attr_flags_t rc_flags;
	ibt_cep_flags_t rc_control;
	u32 rc_hca_port_num;
	ibt_chan_sizes_t rc_sizes;
	ibt_cq_hdl_t rc_scq;
	ibt_cq_hdl_t rc_rcq;
	ibt_pd_hdl_t rc_pd;
	ibt_channel_hdl_t rc_clone_chan;
	ibt_srq_hdl_t rc_srq;
};

typedef struct ibt_rc_chan_alloc_args ibt_rc_chan_alloc_args_t;

/**
 * struct ibt_rc_chan_query_attr - all about an RC channel
 * @rc_hca_guid: the HCA
 * @rc_scq: where sends complete
 * @rc_rcq: where receives complete
 * @rc_pd: the domain
 * @rc_state: the state
 * @rc_path_mtu: the MTU
 * @rc_path_retry_cnt: how often it tries again after a timeout
 * @rc_path_rnr_retry_cnt: and when the peer has no receive posted
 * @rc_min_rnr_nak: how long the peer is to wait when no receive is posted
 * @rc_prim_path: the path
 * @rc_alt_path: the alternate path
 * @rc_chan_sizes: its sizes
 * @rc_rdma_ra_out: reads and atomics that it may have outstanding
 * @rc_rdma_ra_in: those that the peer may
 * @rc_flags: as it was made
 * @rc_control: what the peer may do
 * @rc_mig_state: the state of path migration
 * @rc_qpn: its number
 * @rc_dst_qpn: the peer's
 * @rc_srq: or NULL
 */
struct ibt_rc_chan_query_attr {
	ib_guid_t rc_hca_guid;
	ibt_cq_hdl_t rc_scq;
	ibt_cq_hdl_t rc_rcq;
	ibt_pd_hdl_t rc_pd;
	ibt_cep_state_t rc_state;
	ib_mtu_t rc_path_mtu;
	u8 rc_path_retry_cnt:3;
	ibt_rnr_retry_cnt_t rc_path_rnr_retry_cnt;
	ibt_rnr_nak_time_t rc_min_rnr_nak;
	ibt_cep_path_t rc_prim_path;
	ibt_cep_path_t rc_alt_path;
	ibt_chan_sizes_t rc_chan_sizes;
	u8 rc_rdma_ra_out;
	u8 rc_rdma_ra_in;
	ibt_attr_flags_t rc_flags;
	ibt_cep_flags_t rc_control;
	ibt_cep_cmstate_t rc_mig_state;
	ib_qpn_t rc_qpn;
	ib_qpn_t rc_dst_qpn;
	ibt_srq_hdl_t rc_srq;
};

typedef struct ibt_rc_chan_query_attr ibt_rc_chan_query_attr_t;

/**
 * struct ibt_ud_chan_alloc_args - a request for a UD channel
 * @ud_flags: with %IBT_WR_SIGNALED a send completes only if it asks to, or fails
 * @ud_hca_port_num: the port
 * @ud_pkey_ix: the slot of the P_Key, which must not be empty
 * @ud_sizes: the least sizes
 * @ud_qkey: the Q_Key that senders must give
 * @ud_scq: where sends complete
 * @ud_rcq: where receives complete
 * @ud_pd: the domain
 * @ud_clone_chan: with %IBT_ACHAN_CLONE, a UD channel that supplies all of the above
 * @ud_srq: ignored without %IBT_ACHAN_USES_SRQ
 */
struct ibt_ud_chan_alloc_args {
	ibt_attr_flags_t ud_flags;
	u32 ud_hca_port_num;
	u16 ud_pkey_ix;
	ibt_chan_sizes_t ud_sizes;
	ib_qkey_t ud_qkey;
	ibt_cq_hdl_t ud_scq;
	ibt_cq_hdl_t ud_rcq;
	ibt_pd_hdl_t ud_pd;
	ibt_channel_hdl_t ud_clone_chan;
	ibt_srq_hdl_t ud_srq;
};

typedef struct ibt_ud_chan_alloc_args ibt_ud_chan_alloc_args_t;

/**
 * struct ibt_ud_chan_query_attr - all about a UD channel
 * @ud_qpn: its number
 * @ud_hca_guid: the HCA
 * @ud_scq: where sends complete
 * @ud_rcq: where receives complete
 * @ud_pd: the domain
 * @ud_hca_port_num: the port
 * @ud_state: the state
 * @ud_pkey_ix: the slot of the P_Key
 * @ud_qkey: the Q_Key
 * @ud_chan_sizes: its sizes
 * @ud_flags: as it was made
 * @ud_srq: or NULL
 */
struct ibt_ud_chan_query_attr {
	ib_qpn_t ud_qpn;
	ib_guid_t ud_hca_guid;
	ibt_cq_hdl_t ud_scq;
	ibt_cq_hdl_t ud_rcq;
	ibt_pd_hdl_t ud_pd;
	u32 ud_hca_port_num;
	ibt_cep_state_t ud_state;
	u16 ud_pkey_ix;
	ib_qkey_t ud_qkey;
	ibt_chan_sizes_t ud_chan_sizes;
	ibt_attr_flags_t ud_flags;
	ibt_srq_hdl_t ud_srq;
};

typedef struct ibt_ud_chan_query_attr ibt_ud_chan_query_attr_t;

/**
 * ibt_alloc_rc_channel() - make an RC channel, in INIT with the port's default P_Key
 * @hca: an open handle, which owns the result and all that @args names
 * @flags: %IBT_ACHAN_CLONE and %IBT_ACHAN_USES_SRQ, or none
 * @args: what is wanted
 * @chan: receives the channel, or NULL. ibt_open_rc_channel() connects it
 * @got: receives the sizes that it has; may be NULL
 *
 * Context: Device.
 * Return: %IBT_HCA_PORT_INVALID, %IBT_INVALID_PARAM (also for a flag without its handle,
 * or a clone of another HCA handle), or as ibt_alloc_qp().
 */
ibt_status_t ibt_alloc_rc_channel(ibt_hca_hdl_t hca, ibt_chan_alloc_flags_t flags,
				  ibt_rc_chan_alloc_args_t *args, ibt_channel_hdl_t *chan,
				  ibt_chan_sizes_t *got);

/**
 * ibt_query_rc_channel() - ask the device about an RC channel
 * @chan: the channel
 * @attr: receives the answer
 *
 * Context: Device.
 * Return: %IBT_CHAN_SRV_TYPE_INVALID, or as ibt_query_qp().
 */
ibt_status_t ibt_query_rc_channel(ibt_channel_hdl_t chan, ibt_rc_chan_query_attr_t *attr);

/**
 * ibt_alloc_ud_channel() - make a UD channel, in RTS
 * @hca: an open handle, which owns the result and all that @args names
 * @flags: %IBT_ACHAN_CLONE and %IBT_ACHAN_USES_SRQ, or none
 * @args: what is wanted
 * @chan: receives the channel, or NULL
 * @got: receives the sizes that it has; may be NULL
 *
 * Context: Device.
 * Return: %IBT_PKEY_IX_ILLEGAL, %IBT_PKEY_IX_INVALID, or as ibt_alloc_rc_channel().
 */
ibt_status_t ibt_alloc_ud_channel(ibt_hca_hdl_t hca, ibt_chan_alloc_flags_t flags,
				  ibt_ud_chan_alloc_args_t *args, ibt_channel_hdl_t *chan,
				  ibt_chan_sizes_t *got);

/**
 * ibt_query_ud_channel() - ask the device about a UD channel
 * @chan: the channel
 * @attr: receives the answer
 *
 * Context: Device.
 * Return: %IBT_CHAN_SRV_TYPE_INVALID, or as ibt_query_qp().
 */
ibt_status_t ibt_query_ud_channel(ibt_channel_hdl_t chan, ibt_ud_chan_query_attr_t *attr);

/**
 * ibt_recover_ud_channel() - take a UD channel from SQE, after a failed send, back to RTS
 * @chan: the channel. rxe goes to ERROR instead, from which only RESET leads on
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_CHAN_SRV_TYPE_INVALID, %IBT_CHAN_STATE_INVALID,
 * %IBT_CHAN_HDL_INVALID, or %IBT_FAILURE.
 */
ibt_status_t ibt_recover_ud_channel(ibt_channel_hdl_t chan);

/**
 * ibt_recycle_ud() - take a UD channel from ERROR back to RTS
 * @chan: the channel, which stays in ERROR on failure
 * @port: its new port
 * @pkey_ix: the slot of its P_Key
 * @qkey: its Q_Key
 *
 * Context: Device.
 * Return: %IBT_HCA_PORT_INVALID, %IBT_PKEY_IX_ILLEGAL, %IBT_PKEY_IX_INVALID, or as
 * ibt_recover_ud_channel().
 */
ibt_status_t ibt_recycle_ud(ibt_channel_hdl_t chan, u32 port, u16 pkey_ix, ib_qkey_t qkey);

/**
 * ibt_flush_channel() - move a channel to ERROR
 * @chan: the channel. Its requests complete with %IBT_WC_WR_FLUSHED_ERR, maybe later
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_CHAN_HDL_INVALID, %IBT_CHAN_STATE_INVALID (close its connection
 * instead), or %IBT_FAILURE.
 */
ibt_status_t ibt_flush_channel(ibt_channel_hdl_t chan);

/**
 * ibt_free_channel() - free a channel, flushed or not
 * @chan: the channel. Its completions that were not polled may be lost
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_CHAN_HDL_INVALID, %IBT_CHAN_STATE_INVALID (its connection has not had
 * its last event), %IBT_CHAN_IN_USE (attached to a group), or %IBT_FAILURE (the driver refused).
 */
ibt_status_t ibt_free_channel(ibt_channel_hdl_t chan);

/**
 * ibt_set_chan_private() - keep a pointer with a channel
 * @chan: the channel
 * @priv: any value
 *
 * Context: Any.
 */
void ibt_set_chan_private(ibt_channel_hdl_t chan, void *priv);

/**
 * ibt_get_chan_private() - read the pointer kept with a channel
 * @chan: the channel
 *
 * Context: Any.
 * Return: What ibt_set_chan_private() stored, else NULL.
 */
void *ibt_get_chan_private(ibt_channel_hdl_t chan);

#endif /* _IBTL_CHANNEL_H */
