/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking a service for its UD channel's number and Q_Key. ibtl_cm.ko has these calls. */
#ifndef _IBTL_SIDR_H
#define _IBTL_SIDR_H

#include <ibtl/cm_event.h>

typedef enum {
	IBT_CM_UD_EVENT_SIDR_REQ	= 1,
	IBT_CM_UD_EVENT_SIDR_REP	= 2,
} ibt_cm_ud_event_type_t;

typedef enum {
	IBT_CM_SREP_CHAN_VALID	= 0,
	IBT_CM_SREP_SID_INVALID	= 1,
	IBT_CM_SREP_REJ		= 2,
	IBT_CM_SREP_NO_CHAN	= 3,
	IBT_CM_SREP_REDIRECT	= 4,
	IBT_CM_SREP_CL_INVALID	= 5,
	IBT_CM_SREP_TIMEOUT	= 1000,
	IBT_CM_SREP_QPN_VALID	= 0,
} ibt_sidr_status_t;

struct ibt_cm_sidr_req {
	ib_guid_t sreq_hca_guid;
	u32 sreq_hca_port;
	ib_pkey_t sreq_pkey;
	ib_svc_id_t sreq_service_id;
};

typedef struct ibt_cm_sidr_req ibt_cm_sidr_req_t;

struct ibt_cm_sidr_rep {
	ibt_sidr_status_t srep_status;
	ib_svc_id_t srep_service_id;
	ib_qkey_t srep_remote_qkey;
	ib_qpn_t srep_remote_qpn;
	ibt_redirect_info_t srep_redirect;
};

typedef struct ibt_cm_sidr_rep ibt_cm_sidr_rep_t;

typedef union ibt_cm_ud_event_data {
	ibt_cm_sidr_rep_t sidr_rep;
	ibt_cm_sidr_req_t sidr_req;
} ibt_cm_ud_event_data_t;

/* As struct ibt_cm_event. */
struct ibt_cm_ud_event {
	ibt_cm_ud_event_type_t cm_type;
	void *cm_session_id;
	ibt_priv_data_len_t cm_priv_data_len;
	void *cm_priv_data;
	ibt_cm_ud_event_data_t cm_event;
};

typedef struct ibt_cm_ud_event ibt_cm_ud_event_t;

/**
 * struct ibt_cm_ud_return_args - the details of a service's answer
 * @ud_ret_len: how much private data it wrote
 * @ud_channel: with %IBT_CM_ACCEPT, a UD channel on the HCA of the request
 * @ud_redirect: with %IBT_CM_REDIRECT, where to ask instead
 */
struct ibt_cm_ud_return_args {
	ibt_priv_data_len_t ud_ret_len;
	ibt_channel_hdl_t ud_channel;
	ibt_redirect_info_t ud_redirect;
};

typedef struct ibt_cm_ud_return_args ibt_cm_ud_return_args_t;

/**
 * typedef ibt_cm_ud_handler_t - hears a service's request, or the reply to one's own
 * @arg: the binding's argument, or ud_cm_private
 * @event: what happened
 * @ret: receives the details of the answer to a request
 * @buf: receives its private data; it is zeroed
 * @room: its size
 *
 * Context: As an &ibt_cm_handler_t.
 * Return: To a request %IBT_CM_ACCEPT, %IBT_CM_NO_CHANNEL, %IBT_CM_REDIRECT or %IBT_CM_DEFER.
 * Anything else refuses it.
 */
typedef ibt_cm_status_t (*ibt_cm_ud_handler_t)(void *arg, ibt_cm_ud_event_t *event,
					       ibt_cm_ud_return_args_t *ret, void *buf,
					       ibt_priv_data_len_t room);

/**
 * struct ibt_ud_dest_attr - a question for a service
 * @ud_sid: the service
 * @ud_addr: the way there, from the port that has av_sgid
 * @ud_pkey_ix: the P_Key's slot
 * @ud_pkt_lt: how long a packet may live
 * @ud_cm_handler: gets the one event of a call that does not block
 * @ud_cm_private: passed to it
 * @ud_priv_data_len: up to %IBT_SIDR_REQ_PRIV_DATA_SZ
 * @ud_priv_data: private data for the request
 */
struct ibt_ud_dest_attr {
	ib_svc_id_t ud_sid;
	ibt_adds_vect_t *ud_addr;
	u16 ud_pkey_ix;
	ib_time_t ud_pkt_lt;
	ibt_cm_ud_handler_t ud_cm_handler;
	void *ud_cm_private;
	ibt_priv_data_len_t ud_priv_data_len;
	void *ud_priv_data;
};

typedef struct ibt_ud_dest_attr ibt_ud_dest_attr_t;

/**
 * struct ibt_ud_returns - the outcome of a blocking question
 * @ud_status: the answer
 * @ud_redirect: with %IBT_CM_SREP_REDIRECT
 * @ud_dqpn: the service's channel
 * @ud_qkey: its Q_Key
 * @ud_priv_data_len: the caller sets it to the room
 * @ud_priv_data: the caller sets it; it receives the reply's private data
 */
struct ibt_ud_returns {
	ibt_sidr_status_t ud_status;
	ibt_redirect_info_t ud_redirect;
	ib_qpn_t ud_dqpn;
	ib_qkey_t ud_qkey;
	ibt_priv_data_len_t ud_priv_data_len;
	void *ud_priv_data;
};

typedef struct ibt_ud_returns ibt_ud_returns_t;

/**
 * ibt_ud_get_dqpn() - ask a service for its UD channel
 * @attr: the question; nothing of it is kept
 * @mode: %IBT_BLOCKING with @ret, which calls no handler, or %IBT_NONBLOCKING with a handler
 * @ret: receives the outcome
 *
 * It asks 12 times, 0.27 s and two lifetimes apart.
 *
 * Context: As ibt_open_rc_channel().
 * Return: %IBT_SUCCESS; %IBT_CM_FAILURE (see ud_status); %IBT_INVALID_PARAM (also if no active port
 * has av_sgid); %IBT_PATH_PKT_LT_TOO_HIGH; %IBT_NOT_SUPPORTED; %IBT_HCA_BUSY_DETACHING;
 * %IBT_INSUFF_KERNEL_RESOURCE; or as ibt_index2pkey().
 */
ibt_status_t ibt_ud_get_dqpn(ibt_ud_dest_attr_t *attr, ibt_execution_mode_t mode,
			     ibt_ud_returns_t *ret);

/**
 * ibt_request_ud_dest() - ibt_ud_get_dqpn(), and aim a destination at the service
 * @dest: a destination on the HCA that has av_sgid. It has the number and the key before the
 *	outcome is reported
 * @mode: as there
 * @attr: as there
 * @ret: as there
 *
 * Context: As ibt_open_rc_channel().
 * Return: As ibt_ud_get_dqpn() and ibt_modify_ud_dest().
 */
ibt_status_t ibt_request_ud_dest(ibt_ud_dest_hdl_t dest, ibt_execution_mode_t mode,
				 ibt_ud_dest_attr_t *attr, ibt_ud_returns_t *ret);

/**
 * ibt_cm_ud_proceed() - give the answer that a service's UD handler deferred
 * @session: the request's cm_session_id
 * @chan: with %IBT_CM_ACCEPT, the UD channel
 * @answer: as a handler's, but not %IBT_CM_DEFER
 * @redirect: with %IBT_CM_REDIRECT, where to ask instead
 * @priv: private data, or NULL
 * @len: its length
 *
 * Context: As ibt_cm_proceed().
 * Return: As ibt_cm_proceed(), with %IBT_INVALID_PARAM for a channel that is not UD too.
 */
ibt_status_t ibt_cm_ud_proceed(void *session, ibt_channel_hdl_t chan, ibt_cm_status_t answer,
			       ibt_redirect_info_t *redirect, void *priv, ibt_priv_data_len_t len);

#endif /* _IBTL_SIDR_H */
