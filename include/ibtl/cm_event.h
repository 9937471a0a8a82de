/* SPDX-License-Identifier: GPL-2.0-only */
/* What a connection's handler is told, and how it answers. Times are in microseconds. */
#ifndef _IBTL_CM_EVENT_H
#define _IBTL_CM_EVENT_H

#include <ibtl/qp_attr.h>
#include <ibtl/reject.h>
#include <ibtl/status.h>

typedef enum {
	IBT_BLOCKING	= 0,
	IBT_NONBLOCKING	= 1,
	IBT_NOCALLBACKS	= 2,
} ibt_execution_mode_t;

/* The room for private data in each message. */
typedef u8 ibt_priv_data_len_t;
#define IBT_MAX_PRIV_DATA_SZ		224
#define IBT_DREP_PRIV_DATA_SZ		224
#define IBT_RTU_PRIV_DATA_SZ		224
#define IBT_MRA_PRIV_DATA_SZ		222
#define IBT_DREQ_PRIV_DATA_SZ		220
#define IBT_REP_PRIV_DATA_SZ		196
#define IBT_LAP_PRIV_DATA_SZ		168
#define IBT_APR_PRIV_DATA_SZ		148
#define IBT_REJ_PRIV_DATA_SZ		148
#define IBT_REQ_PRIV_DATA_SZ		92
#define IBT_SIDR_REQ_PRIV_DATA_SZ	216
#define IBT_SIDR_REP_PRIV_DATA_SZ	136
#define IBT_IP_HDR_PRIV_DATA_SZ		36

typedef enum {
	IBT_CM_EVENT_REQ_RCV		= 1,
	IBT_CM_EVENT_REP_RCV		= 2,
	IBT_CM_EVENT_MRA_RCV		= 3,
	IBT_CM_EVENT_LAP_RCV		= 4,
	IBT_CM_EVENT_APR_RCV		= 5,
	IBT_CM_EVENT_CONN_EST		= 6,
	IBT_CM_EVENT_CONN_CLOSED	= 7,
	IBT_CM_EVENT_FAILURE		= 8,
} ibt_cm_event_type_t;

typedef enum {
	IBT_CM_ACCEPT		= 0,
	IBT_CM_REJECT		= 1,
	IBT_CM_REDIRECT_PORT	= 2,
	IBT_CM_REDIRECT		= 3,
	IBT_CM_NO_CHANNEL	= 4,
	IBT_CM_NO_RESOURCE	= 5,
	IBT_CM_DEFAULT		= 6,
	IBT_CM_DEFER		= 7,
} ibt_cm_status_t;

typedef u8 ibt_cm_flags_t;
#define IBT_CM_NO_FLAGS		0
#define IBT_CM_FLOW_CONTROL	0x1
#define IBT_CM_SRQ_EXISTS	0x2

/**
 * struct ibt_cm_req_rcv - a request for a connection
 * @req_service_id: the service
 * @req_transport: %IBT_RC_SRV
 * @req_hca_guid: the HCA on which to make the channel
 * @req_prim_hca_port: the port
 * @req_alt_hca_port: 0
 * @req_prim_addr: the way to the requester: av_sgid is local
 * @req_alt_addr: zero
 * @req_rdma_ra_in: reads and atomics that the requester serves, up to what this HCA can
 *	issue
 * @req_rdma_ra_out: those that it issues, up to what this HCA can serve
 * @req_timeout: the time left to answer
 * @req_remote_qpn: the requester's channel
 * @req_remote_qkey: as the requester sent it
 * @req_pkey: the partition
 * @req_flags: what the requester has
 * @req_retry_cnt: the retry count of both channels
 * @req_rnr_retry_cnt: the RNR retry count that the local channel gets
 */
struct ibt_cm_req_rcv {
	ib_svc_id_t req_service_id;
	ibt_tran_srv_t req_transport;
	ib_guid_t req_hca_guid;
	u32 req_prim_hca_port;
	u32 req_alt_hca_port;
	ibt_adds_vect_t req_prim_addr;
	ibt_adds_vect_t req_alt_addr;
	u8 req_rdma_ra_in;
	u8 req_rdma_ra_out;
	clock_t req_timeout;
	ib_qpn_t req_remote_qpn;
	ib_qkey_t req_remote_qkey;
	ib_pkey_t req_pkey;
	ibt_cm_flags_t req_flags;
	u8 req_retry_cnt:3;
	ibt_rnr_retry_cnt_t req_rnr_retry_cnt;
};

typedef struct ibt_cm_req_rcv ibt_cm_req_rcv_t;

#define IBT_CM_FAILOVER_ACCEPT		0
#define IBT_CM_FAILOVER_REJ_NOTSUPP	1
#define IBT_CM_FAILOVER_REJ		2

/**
 * struct ibt_cm_rep_rcv - the peer's acceptance
 * @rep_rdma_ra_in: reads and atomics that the local channel serves
 * @rep_rdma_ra_out: those that it may issue
 * @rep_service_time: the time left to answer
 * @rep_failover_status: as the peer sent it; no alternate path was offered
 * @rep_flags: what the peer has
 */
struct ibt_cm_rep_rcv {
	u8 rep_rdma_ra_in;
	u8 rep_rdma_ra_out;
	clock_t rep_service_time;
	u8 rep_failover_status;
	ibt_cm_flags_t rep_flags;
};

typedef struct ibt_cm_rep_rcv ibt_cm_rep_rcv_t;

#define IBT_CM_MRA_TYPE_REQ	0
#define IBT_CM_MRA_TYPE_REP	1
#define IBT_CM_MRA_TYPE_LAP	2

/* The peer asks for more time. */
struct ibt_cm_mra_rcv {
	u8 mra_msg_type;
	clock_t mra_service_time;
};

typedef struct ibt_cm_mra_rcv ibt_cm_mra_rcv_t;

/* ibtl has no alternate paths, so these three are never filled in. */
typedef enum {
	IBT_CM_AP_LOADED		= 0,
	IBT_CM_AP_INVALID_COMMID	= 1,
	IBT_CM_AP_NOT_SUPPORTED		= 2,
	IBT_CM_AP_REJECT		= 3,
	IBT_CM_AP_REDIRECT		= 4,
	IBT_CM_AP_MATCH_PRIM		= 5,
	IBT_CM_AP_QPNEECN_INVALID	= 6,
	IBT_CM_AP_RLID_REJECTED		= 7,
	IBT_CM_AP_RGID_REJECTED		= 8,
	IBT_CM_AP_FLOW_REJECTED		= 9,
	IBT_CM_AP_TCLASS_REJECTED	= 10,
	IBT_CM_AP_HOP_REJECTED		= 11,
	IBT_CM_AP_RATE_REJECTED		= 12,
	IBT_CM_AP_SL_REJECTED		= 13,
	IBT_CM_AP_TIMEOUT		= 1000,
	IBT_CM_AP_ABORT			= 1001,
} ibt_ap_status_t;

struct ibt_cm_lap_rcv {
	ibt_adds_vect_t lap_alternate_path;
	clock_t lap_timeout;
};

typedef struct ibt_cm_lap_rcv ibt_cm_lap_rcv_t;

struct ibt_cm_apr_rcv {
	ibt_ap_status_t apr_status;
	bool apr_arej_info_valid;
	ibt_arej_info_t apr_arej_info;
};

typedef struct ibt_cm_apr_rcv ibt_cm_apr_rcv_t;

#define IBT_CM_FAILURE_REJ_SENT	0
#define IBT_CM_FAILURE_REJ_RCV	1
#define IBT_CM_FAILURE_TIMEOUT	2
#define IBT_CM_FAILURE_DUP	3
#define IBT_CM_FAILURE_STALE	4

#define IBT_CM_FAILURE_REQ	0
#define IBT_CM_FAILURE_REP	1
#define IBT_CM_FAILURE_UNKNOWN	2
#define IBT_CM_FAILURE_LAP	3

/**
 * struct ibt_cm_conn_failed - why no connection came about
 * @cf_code: %IBT_CM_FAILURE_REJ_SENT, %IBT_CM_FAILURE_REJ_RCV or %IBT_CM_FAILURE_TIMEOUT
 * @cf_msg: what was refused or not answered: %IBT_CM_FAILURE_REQ, %IBT_CM_FAILURE_REP or
 *	%IBT_CM_FAILURE_UNKNOWN
 * @cf_arej_info_valid: @cf_additional has the member that fits the reason
 * @cf_reason: the reason
 * @cf_additional: more about it
 */
struct ibt_cm_conn_failed {
	u8 cf_code;
	u8 cf_msg;
	bool cf_arej_info_valid;
	ibt_cm_reason_t cf_reason;
	ibt_arej_info_t cf_additional;
};

typedef struct ibt_cm_conn_failed ibt_cm_conn_failed_t;

#define IBT_CM_CLOSED_DREP_RCVD		1
#define IBT_CM_CLOSED_DREQ_RCVD		2
#define IBT_CM_CLOSED_REJ_RCVD		3
#define IBT_CM_CLOSED_DREQ_TIMEOUT	4
#define IBT_CM_CLOSED_DUP		5
#define IBT_CM_CLOSED_ABORT		6
#define IBT_CM_CLOSED_STALE		7
#define IBT_CM_CLOSED_ALREADY		8

typedef union ibt_cm_event_data {
	ibt_cm_rep_rcv_t rep;
	ibt_cm_req_rcv_t req;
	ibt_cm_lap_rcv_t lap;
	ibt_cm_apr_rcv_t apr;
	ibt_cm_mra_rcv_t mra;
	ibt_cm_conn_failed_t failed;
	u8 closed;
} ibt_cm_event_data_t;

/**
 * struct ibt_cm_event - an event of a connection; it lasts until the handler returns
 * @cm_type: which event
 * @cm_session_id: names the connection to ibt_cm_delay() and ibt_cm_proceed()
 * @cm_channel: NULL in a request, and if accepting it gave no channel that is free
 * @cm_priv_data_len: all the room of the message that brought the event, or 0
 * @cm_priv_data: its private data, padded with zeros; or NULL
 * @cm_event: the member for @cm_type; `closed` is one of IBT_CM_CLOSED_*
 */
struct ibt_cm_event {
	ibt_cm_event_type_t cm_type;
	void *cm_session_id;
	ibt_channel_hdl_t cm_channel;
	ibt_priv_data_len_t cm_priv_data_len;
	void *cm_priv_data;
	ibt_cm_event_data_t cm_event;
};

typedef struct ibt_cm_event ibt_cm_event_t;

/**
 * struct ibt_cm_ret_rep - how to accept a request
 * @cm_channel: an RC channel in INIT, on the HCA of the request
 * @cm_rdma_ra_out: reads and atomics that it issues; no more than the requester serves
 * @cm_rdma_ra_in: those that it serves
 * @cm_rnr_retry_cnt: the RNR retry count that the requester's channel gets
 */
struct ibt_cm_ret_rep {
	ibt_channel_hdl_t cm_channel;
	u8 cm_rdma_ra_out;
	u8 cm_rdma_ra_in;
	ibt_rnr_retry_cnt_t cm_rnr_retry_cnt;
};

typedef struct ibt_cm_ret_rep ibt_cm_ret_rep_t;

typedef union ibt_cm_proceed_reply {
	ibt_cm_ret_rep_t rep;
	ibt_arej_info_t rej;
	ibt_redirect_info_t apr;
} ibt_cm_proceed_reply_t;

/**
 * struct ibt_cm_return_args - the details of a handler's answer
 * @cm_ret_len: how much private data it wrote
 * @cm_ret: `rep` to accept a request, which comes filled in but for the channel; `rej` to
 *	refuse. They share their memory, so a handler that has named a channel and then gives
 *	%IBT_CM_REJECT must set rej_ari_len
 */
struct ibt_cm_return_args {
	ibt_priv_data_len_t cm_ret_len;
	ibt_cm_proceed_reply_t cm_ret;
};

typedef struct ibt_cm_return_args ibt_cm_return_args_t;

/**
 * typedef ibt_cm_handler_t - hears the events of a connection
 * @arg: the opener's oc_cm_clnt_private, or the binding's argument
 * @event: what happened
 * @ret: receives the details of the answer
 * @buf: receives private data for the next message; it is zeroed
 * @room: its size; 0 where the answer is ignored. A refusal takes only %IBT_REJ_PRIV_DATA_SZ
 *
 * [The manual](connections.md#events) has the order of the events and their answers.
 *
 * Context: A thread that holds no lock of ibtl. It may sleep, close other connections, and free
 * the channel in the last event. The events of one connection never overlap. It has the limits of
 * an &ibt_async_handler_t, since a removal waits for it.
 * Return: The answer. %IBT_CM_DEFER leaves that to ibt_cm_proceed().
 */
typedef ibt_cm_status_t (*ibt_cm_handler_t)(void *arg, ibt_cm_event_t *event,
					    ibt_cm_return_args_t *ret, void *buf,
					    ibt_priv_data_len_t room);

typedef enum {
	IBT_CM_DELAY_REQ	= 0,
	IBT_CM_DELAY_REP	= 1,
	IBT_CM_DELAY_LAP	= 2,
} ibt_cmdelay_flags_t;

/**
 * ibt_cm_delay() - ask the peer to wait longer for an answer
 * @which: %IBT_CM_DELAY_REQ or %IBT_CM_DELAY_REP
 * @session: of the event that is unanswered, in its handler or deferred
 * @usec: how long
 * @priv: private data, or NULL
 * @len: its length
 *
 * From Linux 6.16 on, the peer hears only when it repeats its message, is told 69 s, and gets no
 * private data.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_CHAN_STATE_INVALID (no such event is unanswered, or it is the second
 * call), %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (no such session, or too much data).
 */
ibt_status_t ibt_cm_delay(ibt_cmdelay_flags_t which, void *session, clock_t usec, void *priv,
			  ibt_priv_data_len_t len);

/**
 * ibt_cm_proceed() - give the answer that a handler deferred
 * @event: the event: a request, a reply, or the close that the peer began
 * @session: its cm_session_id
 * @answer: as a handler's, but not %IBT_CM_DEFER
 * @reply: as cm_ret, with no defaults; may be NULL unless it accepts a request or redirects
 * @priv: private data, or NULL
 * @len: its length
 *
 * Each deferred event needs one answer, even if the peer has given up or the HCA has gone.
 * If it comes to nothing, an event says so.
 *
 * Context: Device, and waits for that handler to return.
 * Return: %IBT_SUCCESS, %IBT_ILLEGAL_OP (called from that handler, or from one that it waits for),
 * or %IBT_INVALID_PARAM (no such deferred event, or too much data for the answer's message).
 */
ibt_status_t ibt_cm_proceed(ibt_cm_event_type_t event, void *session, ibt_cm_status_t answer,
			    ibt_cm_proceed_reply_t *reply, void *priv, ibt_priv_data_len_t len);

#endif /* _IBTL_CM_EVENT_H */
