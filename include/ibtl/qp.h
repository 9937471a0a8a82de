/* SPDX-License-Identifier: GPL-2.0-only */
/* Queue pairs: channels whose states the client steps through itself. */
#ifndef _IBTL_QP_H
#define _IBTL_QP_H

#include <ibtl/qp_attr.h>
#include <ibtl/status.h>

typedef ibt_channel_hdl_t ibt_qp_hdl_t;
typedef struct ibtl_rdd *ibt_rdd_hdl_t;

typedef enum {
	IBT_QP_NO_FLAGS		= 0,
	IBT_QP_USER_MAP		= 0x1,
	IBT_QP_DEFER_ALLOC	= 0x2,
	IBT_QP_USES_SRQ		= 0x4,
} ibt_qp_alloc_flags_t;

typedef enum {
	IBT_RC_RQP	= 0,
	IBT_RD_RQP	= 1,
	IBT_UC_RQP	= 2,
	IBT_UD_RQP	= 3,
} ibt_qp_type_t;

typedef enum {
	IBT_CEP_SET_NOTHING		= 0,
	IBT_CEP_SET_SQ_SIZE		= 0x2,
	IBT_CEP_SET_RQ_SIZE		= 0x4,
	IBT_CEP_SET_RDMA_R		= 0x8,
	IBT_CEP_SET_RDMA_W		= 0x10,
	IBT_CEP_SET_ATOMIC		= 0x20,
	IBT_CEP_SET_ALT_PATH		= 0x40,
	IBT_CEP_SET_ADDS_VECT		= 0x80,
	IBT_CEP_SET_PORT		= 0x100,
	IBT_CEP_SET_MTU			= 0x200,
	IBT_CEP_SET_RETRY		= 0x400,
	IBT_CEP_SET_RNR_NAK_RETRY	= 0x800,
	IBT_CEP_SET_MIN_RNR_NAK		= 0x1000,
	IBT_CEP_SET_QKEY		= 0x2000,
	IBT_CEP_SET_RDMARA_OUT		= 0x4000,
	IBT_CEP_SET_RDMARA_IN		= 0x8000,
	IBT_CEP_SET_RESET_INIT		= 0x10000,
	IBT_CEP_SET_INIT_RTR		= 0x20000,
	IBT_CEP_SET_RTR_RTS		= 0x40000,
	IBT_CEP_SET_STATE		= 0x80000,
	IBT_CEP_SET_SQD_EVENT		= 0x100000,
	IBT_CEP_SET_TIMEOUT		= 0x200000,
	IBT_CEP_SET_PKEY_IX		= 0x400000,
	IBT_CEP_SET_MIG			= 0x800000,
} ibt_cep_modify_flags_t;

/**
 * struct ibt_qp_alloc_attr - a request for a queue pair
 * @qp_alloc_flags: %IBT_QP_USES_SRQ, or none
 * @qp_scq_hdl: where sends complete
 * @qp_rcq_hdl: where receives complete
 * @qp_rdd_hdl: ignored
 * @qp_pd_hdl: the domain
 * @qp_sizes: the least sizes
 * @qp_flags: with %IBT_WR_SIGNALED a send completes only if it asks to, or fails
 * @qp_srq_hdl: ignored without %IBT_QP_USES_SRQ
 */
struct ibt_qp_alloc_attr {
	ibt_qp_alloc_flags_t qp_alloc_flags;
	ibt_cq_hdl_t qp_scq_hdl;
	ibt_cq_hdl_t qp_rcq_hdl;
	ibt_rdd_hdl_t qp_rdd_hdl;
	ibt_pd_hdl_t qp_pd_hdl;
	ibt_chan_sizes_t qp_sizes;
	ibt_attr_flags_t qp_flags;
	ibt_srq_hdl_t qp_srq_hdl;
};

typedef struct ibt_qp_alloc_attr ibt_qp_alloc_attr_t;

/**
 * struct ibt_qp_rc_attr - the attributes of an RC queue pair
 * @rc_sq_psn: the first packet number that it sends
 * @rc_rq_psn: the first that it expects
 * @rc_dst_qpn: the peer
 * @rc_mig_state: the state of path migration
 * @rc_rnr_retry_cnt: how often to try again when the peer has no receive posted
 * @rc_retry_cnt: how often to try again after a timeout
 * @rc_rdma_ra_out: reads and atomics that it may have outstanding
 * @rc_rdma_ra_in: those that the peer may
 * @rc_min_rnr_nak: how long the peer is to wait when no receive is posted
 * @rc_path_mtu: at most the port's p_mtu
 * @rc_path: the path
 * @rc_alt_path: the alternate path, on InfiniBand
 */
struct ibt_qp_rc_attr {
	u32 rc_sq_psn:24;
	u32 rc_rq_psn:24;
	ib_qpn_t rc_dst_qpn;
	ibt_cep_cmstate_t rc_mig_state;
	ibt_rnr_retry_cnt_t rc_rnr_retry_cnt;
	u8 rc_retry_cnt:3;
	u8 rc_rdma_ra_out;
	u8 rc_rdma_ra_in;
	ibt_rnr_nak_time_t rc_min_rnr_nak;
	ib_mtu_t rc_path_mtu;
	ibt_cep_path_t rc_path;
	ibt_cep_path_t rc_alt_path;
};

typedef struct ibt_qp_rc_attr ibt_qp_rc_attr_t;

/**
 * struct ibt_qp_ud_attr - the attributes of a UD queue pair
 * @ud_qkey: the Q_Key that senders must give
 * @ud_sq_psn: the first packet number that it sends
 * @ud_pkey_ix: the slot of the P_Key
 * @ud_port: the port
 */
struct ibt_qp_ud_attr {
	ib_qkey_t ud_qkey;
	u32 ud_sq_psn:24;
	u16 ud_pkey_ix;
	u32 ud_port;
};

typedef struct ibt_qp_ud_attr ibt_qp_ud_attr_t;

/**
 * struct ibt_qp_info - the state of a queue pair. A call reads only what it needs of it
 * @qp_sq_sz: the requests of the send queue, in a query
 * @qp_rq_sz: those of the receive queue
 * @qp_state: the state to go to, or in a query the one that it is in
 * @qp_current_state: the state that it is in, for %IBT_CEP_SET_STATE towards RTS
 * @qp_flags: what an RC peer may do
 * @qp_trans: the transport; always checked
 * @qp_transport: by the transport
 * @qp_transport.rc: for %IBT_RC_SRV
 * @qp_transport.ud: for %IBT_UD_SRV
 */
struct ibt_qp_info {
	uint_t qp_sq_sz;
	uint_t qp_rq_sz;
	ibt_cep_state_t qp_state;
	ibt_cep_state_t qp_current_state;
	ibt_cep_flags_t qp_flags;
	ibt_tran_srv_t qp_trans;
	union {
		ibt_qp_rc_attr_t rc;
		ibt_qp_ud_attr_t ud;
	} qp_transport;
};

typedef struct ibt_qp_info ibt_qp_info_t;

/**
 * struct ibt_qp_query_attr - all about a queue pair
 * @qp_sq_cq: where sends complete
 * @qp_rq_cq: where receives complete
 * @qp_rdd_hdl: NULL
 * @qp_qpn: its number
 * @qp_sq_sgl: the segments of a send request
 * @qp_rq_sgl: those of a receive request
 * @qp_info: its state
 * @qp_srq: or NULL
 * @qp_flags: as it was made
 */
struct ibt_qp_query_attr {
	ibt_cq_hdl_t qp_sq_cq;
	ibt_cq_hdl_t qp_rq_cq;
	ibt_rdd_hdl_t qp_rdd_hdl;
	ib_qpn_t qp_qpn;
	uint_t qp_sq_sgl;
	uint_t qp_rq_sgl;
	ibt_qp_info_t qp_info;
	ibt_srq_hdl_t qp_srq;
	ibt_attr_flags_t qp_flags;
};

typedef struct ibt_qp_query_attr ibt_qp_query_attr_t;

/**
 * struct ibt_queue_sizes - the depths of a queue pair
 * @qs_sq: of the send queue
 * @qs_rq: of the receive queue
 */
struct ibt_queue_sizes {
	uint_t qs_sq;
	uint_t qs_rq;
};

typedef struct ibt_queue_sizes ibt_queue_sizes_t;

/**
 * ibt_alloc_qp() - make a queue pair, in RESET
 * @hca: an open handle, which owns the result and all that @attr names
 * @type: %IBT_RC_RQP or %IBT_UD_RQP
 * @attr: what is wanted
 * @got: receives the sizes that it has; may be NULL
 * @qpn: receives its number; may be NULL
 * @qp: receives the queue pair, or NULL
 *
 * Context: Device.
 * Return: %IBT_PD_HDL_INVALID (also for an SRQ of another domain), %IBT_CQ_HDL_INVALID,
 * %IBT_SRQ_HDL_INVALID, %IBT_HCA_WR_EXCEEDED, %IBT_HCA_SGL_EXCEEDED,
 * %IBT_CHAN_SRV_TYPE_INVALID, %IBT_NOT_SUPPORTED (also for UC and RD), or as
 * ibt_alloc_pd().
 */
ibt_status_t ibt_alloc_qp(ibt_hca_hdl_t hca, ibt_qp_type_t type, ibt_qp_alloc_attr_t *attr,
			  ibt_chan_sizes_t *got, ib_qpn_t *qpn, ibt_qp_hdl_t *qp);

/**
 * ibt_initialize_qp() - take a queue pair from RESET to INIT (RC) or to RTS (UD)
 * @qp: the queue pair
 * @info: what those steps read. Its qp_state receives the new state
 *
 * Context: Device.
 * Return: As ibt_modify_qp().
 */
ibt_status_t ibt_initialize_qp(ibt_qp_hdl_t qp, ibt_qp_info_t *info);

/**
 * ibt_modify_qp() - change the state or the attributes of a queue pair
 * @qp: the queue pair
 * @flags: a step's own flag, or %IBT_CEP_SET_STATE with qp_state, or neither to stay;
 *	and those of the attributes to change besides
 * @info: the values. docs/channels.md says what each step reads and accepts
 * @got: receives the depths; may be NULL
 *
 * Context: Device. On RoCE it waits up to a second for the peer's MAC address.
 * Return: %IBT_SUCCESS, %IBT_CHAN_SRV_TYPE_INVALID, %IBT_CHAN_STATE_INVALID,
 * %IBT_CHAN_ATTR_RO (a flag that this state does not accept), %IBT_HCA_PORT_INVALID,
 * %IBT_PKEY_IX_ILLEGAL, %IBT_HCA_PORT_MTU_EXCEEDED, %IBT_APM_NOT_SUPPORTED,
 * %IBT_CHAN_APM_STATE_INVALID, %IBT_INVALID_PARAM (another value out of range),
 * %IBT_CHAN_HDL_INVALID, or what ibt_modify_ud_dest() gives for an address.
 */
ibt_status_t ibt_modify_qp(ibt_qp_hdl_t qp, ibt_cep_modify_flags_t flags, ibt_qp_info_t *info,
			   ibt_queue_sizes_t *got);

/**
 * ibt_query_qp() - ask the device about a queue pair
 * @qp: the queue pair
 * @attr: receives the answer
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_CHAN_HDL_INVALID, %IBT_INVALID_PARAM (@attr is NULL),
 * %IBT_INSUFF_RESOURCE, or %IBT_FAILURE.
 */
ibt_status_t ibt_query_qp(ibt_qp_hdl_t qp, ibt_qp_query_attr_t *attr);

/**
 * ibt_flush_qp() - ibt_flush_channel() by its other name
 * @qp: the queue pair
 *
 * Context: Device.
 * Return: As ibt_flush_channel().
 */
ibt_status_t ibt_flush_qp(ibt_qp_hdl_t qp);

/**
 * ibt_free_qp() - ibt_free_channel() by its other name
 * @qp: the queue pair
 *
 * Context: Device.
 * Return: As ibt_free_channel().
 */
ibt_status_t ibt_free_qp(ibt_qp_hdl_t qp);

#endif /* _IBTL_QP_H */
