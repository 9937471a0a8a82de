/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing connections. ibtl_cm.ko has these calls. */
#ifndef _IBTL_CONNECTION_H
#define _IBTL_CONNECTION_H

#include <ibtl/cm_event.h>
#include <ibtl/path_lookup.h>

typedef enum {
	IBT_OCHAN_NO_FLAGS		= 0,
	IBT_OCHAN_REDIRECTED		= 0x1,
	IBT_OCHAN_PORT_REDIRECTED	= 0x2,
	IBT_OCHAN_DUP			= 0x4,
	IBT_OCHAN_PORT_FIXED		= 0x8,
	IBT_OCHAN_OPAQUE1		= 0x10,
	IBT_OCHAN_OPAQUE2		= 0x20,
	IBT_OCHAN_OPAQUE3		= 0x40,
	IBT_OCHAN_OPAQUE4		= 0x80,
	IBT_OCHAN_OPAQUE5		= 0x100,
	IBT_OCHAN_OPAQUE6		= 0x200,
	IBT_OCHAN_CM_RETRY		= 0x10,
	IBT_OCHAN_STARTING_PSN		= 0x20,
	IBT_OCHAN_LOCAL_CM_TM		= 0x40,
	IBT_OCHAN_REMOTE_CM_TM		= 0x80,
	IBT_OCHAN_RDC_EXISTS		= 0x100,
	IBT_OCHAN_OFUV			= 0x200,
} ibt_chan_open_flags_t;

/**
 * struct ibt_chan_open_args - how to open a connection
 * @oc_path: the path, with the service in pi_sid
 * @oc_cm_handler: gets every event, also of a blocking call
 * @oc_cm_clnt_private: passed to it
 * @oc_path_rnr_retry_cnt: the RNR retry count that the peer's channel gets
 * @oc_path_retry_cnt: the retry count of both channels
 * @oc_rdma_ra_out: reads and atomics that the channel issues
 * @oc_rdma_ra_in: those that it serves
 * @oc_priv_data_len: up to %IBT_REQ_PRIV_DATA_SZ
 * @oc_priv_data: private data for the request
 * @oc_dup_channel: ignored
 * @oc_cm_redirect_info: ignored
 * @oc_cm_cep_path: ignored
 * @oc_cm_pkt_lt: ignored
 * @oc_cm_retry_cnt: with %IBT_OCHAN_CM_RETRY, how often a message is repeated; else 11
 * @oc_starting_psn: with %IBT_OCHAN_STARTING_PSN; else it is random
 * @oc_local_cm_time: with %IBT_OCHAN_LOCAL_CM_TM, the microseconds that this side takes to
 *	answer; else 0.54 s
 * @oc_remote_cm_time: with %IBT_OCHAN_REMOTE_CM_TM, those that the peer may take; else 0.54
 *	s
 */
struct ibt_chan_open_args {
	ibt_path_info_t *oc_path;
	ibt_cm_handler_t oc_cm_handler;
	void *oc_cm_clnt_private;
	ibt_rnr_retry_cnt_t oc_path_rnr_retry_cnt;
	u8 oc_path_retry_cnt:3;
	u8 oc_rdma_ra_out;
	u8 oc_rdma_ra_in;
	ibt_priv_data_len_t oc_priv_data_len;
	void *oc_priv_data;
	ibt_channel_hdl_t oc_dup_channel;
	ibt_redirect_info_t *oc_cm_redirect_info;
	ibt_cep_path_t *oc_cm_cep_path;
	ib_time_t oc_cm_pkt_lt;
	u32 oc_cm_retry_cnt:4;
	u32 oc_starting_psn:24;
	u32 oc_local_cm_time;
	u32 oc_remote_cm_time;
};

typedef struct ibt_chan_open_args ibt_chan_open_args_t;

/**
 * struct ibt_rc_returns - the outcome of a blocking open
 * @rc_rdma_ra_in: as rep_rdma_ra_in
 * @rc_rdma_ra_out: as rep_rdma_ra_out
 * @rc_arej_info: as cf_additional
 * @rc_status: %IBT_CM_SUCCESS, or why it failed
 * @rc_failover_status: as rep_failover_status
 * @rc_priv_data_len: the caller sets it to the room, up to %IBT_REP_PRIV_DATA_SZ
 * @rc_priv_data: the caller sets it; it receives the private data of the peer's answer
 */
struct ibt_rc_returns {
	u8 rc_rdma_ra_in;
	u8 rc_rdma_ra_out;
	ibt_arej_info_t rc_arej_info;
	ibt_cm_reason_t rc_status;
	u8 rc_failover_status;
	ibt_priv_data_len_t rc_priv_data_len;
	void *rc_priv_data;
};

typedef struct ibt_rc_returns ibt_rc_returns_t;

/**
 * ibt_open_rc_channel() - connect a channel to a service
 * @chan: an RC channel in INIT. It moves to the path's port and P_Key
 * @flags: which optional members of @args count; %IBT_OCHAN_PORT_FIXED forbids another port
 * @mode: %IBT_BLOCKING with @ret, or %IBT_NONBLOCKING without
 * @args: what is wanted; nothing of it is kept
 * @ret: receives the outcome
 *
 * After %IBT_SUCCESS or %IBT_CM_FAILURE the handler gets events, and after other results none.
 * A blocking call returns after the handler of %IBT_CM_EVENT_CONN_EST, or of the event that came
 * in its place.
 *
 * Context: Device. In either mode it waits up to 3 s for a RoCE peer's MAC address.
 * Return: %IBT_SUCCESS; %IBT_CM_FAILURE (see rc_status); %IBT_INVALID_PARAM; %IBT_CHAN_IN_USE (it
 * has a connection, be it in time-wait); %IBT_CHAN_HDL_INVALID (also for a path of another HCA);
 * %IBT_CHAN_SRV_TYPE_INVALID; %IBT_CHAN_STATE_INVALID; %IBT_PATH_PKT_LT_TOO_HIGH (above 20);
 * %IBT_NOT_SUPPORTED (a flag for redirection, RD or OFUV, or a port without a CM);
 * %IBT_SGID_INVALID; %IBT_HCA_PORT_MTU_EXCEEDED; %IBT_HCA_BUSY_DETACHING;
 * %IBT_INSUFF_KERNEL_RESOURCE; or as ibt_get_port_state() and ibt_index2pkey().
 */
ibt_status_t ibt_open_rc_channel(ibt_channel_hdl_t chan, ibt_chan_open_flags_t flags,
				 ibt_execution_mode_t mode, ibt_chan_open_args_t *args,
				 ibt_rc_returns_t *ret);

/**
 * ibt_close_rc_channel() - end a connection, or abort one that is being made
 * @chan: the channel, which moves to ERROR
 * @mode: %IBT_NONBLOCKING returns at once. %IBT_BLOCKING returns after the handler of the last
 *	event. With %IBT_NOCALLBACKS the handler is not running on return and is not called again;
 *	but an abort's event comes first. After those two the channel can be freed
 * @priv: private data for the peer, or NULL
 * @len: its length, up to %IBT_DREQ_PRIV_DATA_SZ
 * @how: receives one of IBT_CM_CLOSED_*, or 0 if the call did not wait to find out; may be NULL
 * @ret_priv: receives the private data of the peer's answer; may be NULL
 * @ret_len: its room, which becomes 0 if no answer came; may be NULL
 *
 * It succeeds even if the peer is dead, or the connection is closing or closed already.
 *
 * Context: Device. The modes that wait must not hold a lock that the handler takes.
 * Return: %IBT_SUCCESS; %IBT_CHAN_STATE_INVALID (never opened, or that failed); %IBT_ILLEGAL_OP
 * (a mode that waits, from the connection's handler or from one that it waits for; nothing was
 * done); %IBT_CHAN_SRV_TYPE_INVALID; %IBT_CHAN_HDL_INVALID; or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_close_rc_channel(ibt_channel_hdl_t chan, ibt_execution_mode_t mode, void *priv,
				  ibt_priv_data_len_t len, u8 *how, void *ret_priv,
				  ibt_priv_data_len_t *ret_len);

/**
 * ibt_prime_close_rc_channel() - check that a channel is connected, or has no connection
 * @chan: the channel
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_CHAN_STATE_INVALID, %IBT_CHAN_SRV_TYPE_INVALID, or
 * %IBT_CHAN_HDL_INVALID.
 */
ibt_status_t ibt_prime_close_rc_channel(ibt_channel_hdl_t chan);

typedef void (*ibt_recycle_handler_t)(ibt_status_t status, void *arg);

/**
 * ibt_recycle_rc() - take an RC channel from ERROR back to INIT, once its time-wait is over
 * @chan: the channel, which keeps its P_Key's slot
 * @control: what the next peer may do
 * @port: its port
 * @fn: NULL to wait. Otherwise, after success, it is called with the status in a thread
 * @arg: passed to it
 *
 * Context: Device.
 * Return: %IBT_SUCCESS; %IBT_CHAN_STATE_INVALID; %IBT_ILLEGAL_OP (waiting, from the connection's
 * handler); %IBT_CHAN_IN_USE (another @fn is waiting); %IBT_CHAN_SRV_TYPE_INVALID;
 * %IBT_HCA_PORT_INVALID; %IBT_CHAN_HDL_INVALID; or %IBT_INSUFF_KERNEL_RESOURCE.
 */
ibt_status_t ibt_recycle_rc(ibt_channel_hdl_t chan, ibt_cep_flags_t control, u32 port,
			    ibt_recycle_handler_t fn, void *arg);

struct ibt_ap_returns {
	ibt_ap_status_t ap_status;
	bool ap_arej_info_valid;
	ibt_arej_info_t ap_arej_info;
	ibt_priv_data_len_t ap_priv_data_len;
	void *ap_priv_data;
};

typedef struct ibt_ap_returns ibt_ap_returns_t;

/**
 * ibt_set_alt_path() - would load an alternate path, which Linux's CM cannot do
 * @chan: ignored
 * @mode: ignored
 * @path: ignored
 * @priv: ignored
 * @len: ignored
 * @ret: ignored
 *
 * Context: Any.
 * Return: %IBT_APM_NOT_SUPPORTED.
 */
ibt_status_t ibt_set_alt_path(ibt_channel_hdl_t chan, ibt_execution_mode_t mode,
			      ibt_alt_path_info_t *path, void *priv, ibt_priv_data_len_t len,
			      ibt_ap_returns_t *ret);

/**
 * ibt_migrate_path() - would switch to the alternate path
 * @chan: ignored
 *
 * Context: Any.
 * Return: %IBT_APM_NOT_SUPPORTED.
 */
ibt_status_t ibt_migrate_path(ibt_channel_hdl_t chan);

/* ibtl has no call that takes this; the type is for drivers that declare it. */
struct ibt_ofuvcm_req_data {
	u32 req_rq_psn:24;
	ib_mtu_t req_path_mtu;
	ibt_rnr_nak_time_t req_rnr_nak_time;
};

typedef struct ibt_ofuvcm_req_data ibt_ofuvcm_req_data_t;

#endif /* _IBTL_CONNECTION_H */
