/* SPDX-License-Identifier: GPL-2.0-only */
/* What a client's handler is told. */
#ifndef _IBTL_EVENT_H
#define _IBTL_EVENT_H

#include <ibtl/types.h>

typedef enum {
	IBT_EVENT_PATH_MIGRATED		= 0x1,
	IBT_EVENT_SQD			= 0x2,
	IBT_EVENT_COM_EST		= 0x4,
	IBT_ERROR_CATASTROPHIC_CHAN	= 0x8,
	IBT_ERROR_INVALID_REQUEST_CHAN	= 0x10,
	IBT_ERROR_ACCESS_VIOLATION_CHAN	= 0x20,
	IBT_ERROR_PATH_MIGRATE_REQ	= 0x40,
	IBT_ERROR_CQ			= 0x80,
	IBT_EVENT_PORT_UP		= 0x100,
	IBT_ERROR_PORT_DOWN		= 0x200,
	IBT_ERROR_LOCAL_CATASTROPHIC	= 0x400,
	IBT_HCA_ATTACH_EVENT		= 0x800,
	IBT_HCA_DETACH_EVENT		= 0x1000,
	IBT_ASYNC_OPAQUE1		= 0x2000,
	IBT_ASYNC_OPAQUE2		= 0x4000,
	IBT_ASYNC_OPAQUE3		= 0x8000,
	IBT_ASYNC_OPAQUE4		= 0x10000,
	IBT_EVENT_LIMIT_REACHED_SRQ	= 0x20000,
	IBT_EVENT_EMPTY_CHAN		= 0x40000,
	IBT_ERROR_CATASTROPHIC_SRQ	= 0x80000,
	IBT_PORT_CHANGE_EVENT		= 0x100000,
	IBT_CLNT_REREG_EVENT		= 0x200000,
	IBT_FEXCH_ERROR			= 0x400000,
	IBT_PORT_EVENTS			= 0x300300,
	IBT_EVENT_PATH_MIGRATED_QP	= IBT_EVENT_PATH_MIGRATED,
	IBT_EVENT_COM_EST_QP		= IBT_EVENT_COM_EST,
	IBT_ERROR_CATASTROPHIC_QP	= IBT_ERROR_CATASTROPHIC_CHAN,
	IBT_ERROR_INVALID_REQUEST_QP	= IBT_ERROR_INVALID_REQUEST_CHAN,
	IBT_ERROR_ACCESS_VIOLATION_QP	= IBT_ERROR_ACCESS_VIOLATION_CHAN,
	IBT_ERROR_PATH_MIGRATE_REQ_QP	= IBT_ERROR_PATH_MIGRATE_REQ,
	IBT_EVENT_COM_EST_EEC		= IBT_ASYNC_OPAQUE2,
	IBT_EVENT_EMPTY_QP		= IBT_EVENT_EMPTY_CHAN,
} ibt_async_code_t;

typedef enum {
	IBT_PORT_CHANGE_SGID		= 0x1,
	IBT_PORT_CHANGE_PKEY		= 0x2,
	IBT_PORT_CHANGE_SM_LID		= 0x4,
	IBT_PORT_CHANGE_SM_SL		= 0x8,
	IBT_PORT_CHANGE_SUB_TIMEOUT	= 0x10,
	IBT_PORT_CHANGE_SM_FLAG		= 0x20,
	IBT_PORT_CHANGE_REREG		= 0x40,
	IBT_PORT_CHANGE_LID		= 0x100,
	IBT_PORT_CHANGE_MTU		= 0x200,
} ibt_port_change_t;

typedef u8 ibt_fc_syndrome_t;
#define IBT_FC_BAD_IU		0
#define IBT_FC_BROKEN_SEQ	1

/**
 * struct ibt_async_event - the details of an event; unused fields are 0
 * @ev_fma_ena: always 0
 * @ev_chan_hdl: the channel of a channel event
 * @ev_cq_hdl: the queue of a CQ event
 * @ev_hca_guid: the HCA of an attach, detach, port or catastrophic event
 * @ev_srq_hdl: the queue of an SRQ event
 * @ev_port_flags: what changed, for %IBT_PORT_CHANGE_EVENT
 * @ev_port: the port of a port event
 * @ev_fc: always 0
 */
struct ibt_async_event {
	u64 ev_fma_ena;
	ibt_channel_hdl_t ev_chan_hdl;
	ibt_cq_hdl_t ev_cq_hdl;
	ib_guid_t ev_hca_guid;
	ibt_srq_hdl_t ev_srq_hdl;
	ibt_port_change_t ev_port_flags;
	u32 ev_port;
	ibt_fc_syndrome_t ev_fc;
};

typedef struct ibt_async_event ibt_async_event_t;

/**
 * typedef ibt_async_handler_t - a client's event handler
 * @priv: as given to ibt_attach()
 * @hca: the client's handle; NULL in an attach event, and for a manager in all
 *	but the detach event of %IBT_IBMA and %IBT_DM, and those of its own objects
 * @code: one event
 * @event: its details, good until the handler returns
 *
 * The cache shows a change before its event is delivered. Events of one HCA
 * come one at a time, but those of two HCAs may overlap. Pending events go by
 * rank: catastrophic, down, up, change, re-register, and within a rank by
 * port. An up or down event cancels what is pending on its port, so read the
 * port afresh on either.
 *
 * The events of a channel, CQ or SRQ go to its owner, at any time beside those of
 * the HCA, and one at a time for each object. Its handle can be used until the
 * handler returns, even if it is freed meanwhile. %IBT_EVENT_COM_EST goes to the
 * CM alone.
 *
 * The handler of %IBT_HCA_DETACH_EVENT should free its resources and close @hca.
 * The device goes when it returns, whether it did or not.
 *
 * Context: A thread that holds no lock of ibtl. The handler may sleep and make
 * any call, but cannot detach its own client. A removal waits for handlers, and
 * may be part of deleting a network namespace. So a handler must not unregister
 * an RDMA device, add or remove a netdev notifier or pernet operations, or wait
 * for a thread that does.
 */
typedef void (*ibt_async_handler_t)(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
				    ibt_async_event_t *event);

/**
 * ibt_async_code_name() - name an event
 * @code: one event
 *
 * Context: Any.
 * Return: The constant's name, such as "IBT_ERROR_PORT_DOWN", or "unknown".
 */
const char *ibt_async_code_name(ibt_async_code_t code);

#endif /* _IBTL_EVENT_H */
