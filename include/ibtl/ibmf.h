/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Management datagrams: all that ibtl_mad.ko exports.
 *
 * Each call returns IBMF_SUCCESS or a negative status. Any of them gives
 * IBMF_INVALID_ARG for a NULL handle or pointer, IBMF_BAD_HANDLE for a handle that
 * is not registered, IBMF_BAD_QP_HANDLE for a QP but IBMF_QP_HANDLE_DEFAULT, and
 * IBMF_BAD_FLAGS for a flag that it does not have.
 */
#ifndef _IBTL_IBMF_H
#define _IBTL_IBMF_H

#include <linux/module.h>
#include <ibtl/ibmf_class.h>
#include <ibtl/ibmf_msg.h>
#include <ibtl/ibmf_saa.h>

#define IBMF_SUCCESS		0
#define IBMF_FAILURE		(-1)
#define IBMF_PORT_IN_USE	(-2)
#define IBMF_BAD_CLASS		(-3)
#define IBMF_BAD_HANDLE		(-4)
#define IBMF_BAD_QP_HANDLE	(-5)
#define IBMF_BAD_NODE		(-6)
#define IBMF_BAD_PORT		(-7)
#define IBMF_BAD_PORT_STATE	(-8)
#define IBMF_BAD_VERSION	(-9)
#define IBMF_BAD_FLAGS		(-10)
#define IBMF_BAD_SIZE		(-11)
#define IBMF_BAD_RMPP_OPT	(-12)
#define IBMF_BUSY		(-13)
#define IBMF_NO_RESOURCES	(-14)
#define IBMF_NOT_SUPPORTED	(-15)
#define IBMF_TRANS_TIMEOUT	(-18)
#define IBMF_TRANS_FAILURE	(-19)
#define IBMF_NO_MEMORY		(-20)
#define IBMF_REQ_INVALID	(-21)
#define IBMF_NO_RECORDS		(-22)
#define IBMF_TOO_MANY_RECORDS	(-23)
#define IBMF_INVALID_GID	(-24)
#define IBMF_INSUFF_COMPS	(-25)
#define IBMF_UNSUPP_METHOD	(-26)
#define IBMF_UNSUPP_METHOD_ATTR	(-27)
#define IBMF_INVALID_FIELD	(-28)
#define IBMF_INVALID_ARG	(-29)
#define IBMF_CB_REGISTERED	(-30)
#define IBMF_CB_NOT_REGISTERED	(-31)
#define IBMF_TRANSPORT_FAILURE	(-32)
#define IBMF_TID_IN_USE		(-33)

#define IBMF_VERSION			1

#define IBMF_ALLOC_SLEEP		0
#define IBMF_ALLOC_NOSLEEP		1

#define IBMF_REG_FLAG_RMPP		0x1
#define IBMF_REG_FLAG_NO_OFFLOAD	0x2
#define IBMF_REG_FLAG_SINGLE_OFFLOAD	0x4
#define IBMF_REG_FLAG_OWN_RMPP		0x100

#define IBMF_MSG_TRANS_FLAG_RMPP	0x1
#define IBMF_MSG_TRANS_FLAG_SEQ		0x2
#define IBMF_MSG_TRANS_FLAG_ROUTE	0x100
#define IBMF_MSG_TRANS_FLAG_VERBATIM	0x200

typedef struct ibmf_handle *ibmf_handle_t;
typedef struct ibmf_qp_handle *ibmf_qp_handle_t;
#define IBMF_QP_HANDLE_DEFAULT		((ibmf_qp_handle_t)0)

typedef enum {
	IBMF_CI_OFFLINE	= 0x1,
} ibmf_async_event_t;

typedef enum {
	IBMF_DEF_QP_HDL_P_KEY_ANY	= 0x1,
	IBMF_DEF_QP_HDL_Q_KEY_ANY	= 0x2,
} ibmf_impl_caps_t;

/**
 * typedef ibmf_msg_cb_t - gets an unsolicited message, or one whose transaction has ended
 * @hdl: the client
 * @msg: now the callback's, which frees it, sends it again or passes it on
 * @arg: as given with the callback
 *
 * Context: It may sleep. By default up to 16 run at once on the client's own
 * workqueue; with %IBMF_REG_FLAG_SINGLE_OFFLOAD one at a time, in order. With
 * %IBMF_REG_FLAG_NO_OFFLOAD they run in ib_mad's handlers, which holds up every MAD
 * of the port, and may overlap. Such a callback must not wait for a MAD, nor register,
 * shut down or unregister any client, nor call ibdma, nor wait for a thread that does.
 */
typedef void (*ibmf_msg_cb_t)(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg);

/**
 * typedef ibmf_async_event_cb_t - tells a client that its HCA is being removed
 * @hdl: the client, which is shut down already and should unregister
 * @arg: as given with the callback
 * @event: %IBMF_CI_OFFLINE
 *
 * It comes after the detach event of ibtl's ordinary clients. The device goes when
 * it returns; a handle that is kept can still free its messages and unregister.
 *
 * Context: As ibt_async_handler_t.
 */
typedef void (*ibmf_async_event_cb_t)(ibmf_handle_t hdl, void *arg, ibmf_async_event_t event);

/**
 * struct ibmf_register_info - a client of illumos' kind
 * @ir_ci_guid: the HCA
 * @ir_port_num: its port
 * @ir_client_class: the class, and the role in it
 */
struct ibmf_register_info {
	ib_guid_t ir_ci_guid;
	uint_t ir_port_num;
	ibmf_client_type_t ir_client_class;
};

typedef struct ibmf_register_info ibmf_register_info_t;

/**
 * ibmf_register() - become a port's one client of a type
 * @info: the port and the type
 * @version: %IBMF_VERSION
 * @flags: %IBMF_REG_FLAG_RMPP, and %IBMF_REG_FLAG_NO_OFFLOAD or
 *	%IBMF_REG_FLAG_SINGLE_OFFLOAD. RMPP has no effect in a class for which Linux has none
 * @event_cb: may be NULL
 * @event_arg: passed to it
 * @hdlp: receives the handle, before @event_cb can run
 * @capsp: receives %IBMF_DEF_QP_HDL_P_KEY_ANY
 *
 * If the calling module is unloaded without ibmf_unregister(), ibmf logs that, ends the
 * client's transactions without their callbacks, frees its messages and unregisters it.
 *
 * Context: Sleeps.
 * Return: %IBMF_BAD_VERSION, %IBMF_BAD_CLASS, %IBMF_BAD_NODE, %IBMF_BAD_PORT,
 * %IBMF_NOT_SUPPORTED (the port lacks that QP), %IBMF_PORT_IN_USE (also if another
 * driver or a program has one of the type's methods), %IBMF_NO_RESOURCES, or
 * %IBMF_FAILURE (a security module refused).
 */
int ibmf_register(ibmf_register_info_t *info, uint_t version, uint_t flags,
		  ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
		  ibmf_impl_caps_t *capsp);

/**
 * struct ibmf_agent_info - a client of Linux's kind
 * @guid: the HCA
 * @port: its port
 * @qpn: 0 for the classes of subnet management, else 1
 * @mgmt_class: 0 to get nothing but replies
 * @class_version: of the requests that it gets
 * @oui: of those requests, for the classes 0x30 to 0x4f
 * @methods: a bitmap of their methods; may be empty
 * @max_unsolicited: replaces the module parameter of that name, unless it is 0
 */
struct ibmf_agent_info {
	ib_guid_t guid;
	u32 port;
	u32 qpn;
	u8 mgmt_class;
	u8 class_version;
	u8 oui[3];
	DECLARE_BITMAP(methods, 128);
	u32 max_unsolicited;
};

/**
 * ibmf_register_agent() - become a client that chooses what it gets; not in illumos
 * @info: the port, and the requests
 * @flags: as for ibmf_register(). %IBMF_REG_FLAG_OWN_RMPP overrules %IBMF_REG_FLAG_RMPP:
 *	the client then sends and gets each segment itself
 * @event_cb: may be NULL
 * @event_arg: passed to it
 * @hdlp: receives the handle, before @event_cb can run
 *
 * A port has any number of these, so long as no two claim one method. Replies that
 * ib_mad passes on without a transaction reach such a client as unsolicited messages.
 *
 * Context: Sleeps.
 * Return: As ibmf_register(), or %IBMF_INVALID_ARG if ib_mad has no such agent: the class
 * is reserved or not of that QP, has no RMPP, or needs an OUI.
 */
int ibmf_register_agent(const struct ibmf_agent_info *info, uint_t flags,
			ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp);

/* Direct calls of those two come here, so that ibmf knows the calling module. */
int __ibmf_register(ibmf_register_info_t *info, uint_t version, uint_t flags,
		    ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
		    ibmf_impl_caps_t *capsp, struct module *owner);
int __ibmf_register_agent(const struct ibmf_agent_info *info, uint_t flags,
			  ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
			  struct module *owner);
#define ibmf_register(...) __ibmf_register(__VA_ARGS__, THIS_MODULE)
#define ibmf_register_agent(...) __ibmf_register_agent(__VA_ARGS__, THIS_MODULE)

/**
 * ibmf_has_qp() - tell whether a port carries MADs; not in illumos
 * @hca: an open handle, whose detach event has not been returned from
 * @port: the port
 * @qpn: 0 or 1
 *
 * Context: Any.
 * Return: True if it has that QP. RoCE has only QP1, and iWARP neither.
 */
bool ibmf_has_qp(ibt_hca_hdl_t hca, u32 port, u32 qpn);

/**
 * ibmf_shutdown() - take a client off its port at once; not in illumos
 * @hdl: the client
 *
 * Its methods are free for others, and its transactions end with %IBMF_TRANS_FAILURE.
 * Callbacks on its workqueue may be still to come, and the event of a removal that has
 * begun, but no others. It keeps its messages, and must still unregister.
 *
 * Context: Sleeps.
 * Return: %IBMF_BUSY if called from a message callback of this client.
 */
int ibmf_shutdown(ibmf_handle_t hdl);

/**
 * ibmf_unregister() - stop being a client
 * @hdlp: the client; set to NULL on success
 * @flags: 0
 *
 * On success no callback is running, but for an event callback that made this call.
 * The unloading of its module waits for that one.
 *
 * Context: Sleeps. It waits up to 60 s for the client's messages to be freed, and then
 * for its callbacks.
 * Return: %IBMF_BUSY if messages remain. Also, and at once, if a receive callback is
 * installed, another thread is in this call, the caller is a message callback of this
 * client, or the caller is an event callback and this client's runs on another thread.
 * And if a message callback of this client is waiting for the caller.
 */
int ibmf_unregister(ibmf_handle_t *hdlp, uint_t flags);

/**
 * ibmf_setup_async_cb() - start getting unsolicited MADs, which are dropped until then
 * @hdl: the client
 * @qp: %IBMF_QP_HANDLE_DEFAULT
 * @cb: may run before this returns
 * @arg: passed to it
 * @flags: 0
 *
 * While the client has max_unsolicited such MADs, queued or not yet freed, more are
 * dropped and counted.
 *
 * Context: Sleeps.
 * Return: %IBMF_CB_REGISTERED, %IBMF_BUSY (it is unregistering), or %IBMF_NOT_SUPPORTED
 * (a type of the classes 0x30 to 0x4f, which need the OUI of ibmf_register_agent()).
 */
int ibmf_setup_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, ibmf_msg_cb_t cb, void *arg,
			uint_t flags);

/**
 * ibmf_tear_down_async_cb() - stop getting unsolicited MADs
 * @hdl: the client
 * @qp: %IBMF_QP_HANDLE_DEFAULT
 * @flags: 0
 *
 * Context: Sleeps. It waits for running calls of the callback, other than its caller.
 * Return: %IBMF_CB_NOT_REGISTERED.
 */
int ibmf_tear_down_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, uint_t flags);

/**
 * ibmf_alloc_msg() - make a zeroed message
 * @hdl: the client
 * @flag: %IBMF_ALLOC_SLEEP or %IBMF_ALLOC_NOSLEEP
 * @msgp: receives it
 *
 * Context: Sleeps; with %IBMF_ALLOC_NOSLEEP it also works in interrupts.
 * Return: %IBMF_NO_RESOURCES.
 */
int ibmf_alloc_msg(ibmf_handle_t hdl, int flag, ibmf_msg_t **msgp);

/**
 * ibmf_free_msg() - free a message and its receive buffer
 * @hdl: the client that it belongs to
 * @msgp: the message; set to NULL on success
 *
 * Context: Sleeps.
 * Return: %IBMF_BUSY (in a transaction), %IBMF_FAILURE (it is NULL), or
 * %IBMF_INVALID_ARG (another client's).
 */
int ibmf_free_msg(ibmf_handle_t hdl, ibmf_msg_t **msgp);

/**
 * ibmf_msg_transport() - send a message, and perhaps get its reply
 * @hdl: the client that it belongs to
 * @qp: %IBMF_QP_HANDLE_DEFAULT
 * @msg: the message; the caller must leave it alone until the transaction ends
 * @retrans: NULL for the default times and no retry
 * @cb: NULL to wait for the end. Else, if this call succeeds, it is called once,
 *	perhaps before the return, and im_msg_status has the outcome
 * @arg: passed to it
 * @flags: %IBMF_MSG_TRANS_FLAG_SEQ waits for a reply, and %IBMF_MSG_TRANS_FLAG_RMPP sends
 *	segments. The other two are not in illumos. %IBMF_MSG_TRANS_FLAG_ROUTE takes the
 *	address from im_route alone. %IBMF_MSG_TRANS_FLAG_VERBATIM takes the data as all
 *	that follows the common header, and leaves the transaction ID as it is on the wire,
 *	in the send buffer too
 *
 * Linux routes replies by the transaction ID, so ibmf changes that in a request that needs
 * an answer, and restores it in the reply. VERBATIM changes only its upper half.
 *
 * Linux does not wait if a directed route ends at another agent of the port itself. That
 * gives %IBMF_TRANS_TIMEOUT at once, or with VERBATIM success without a receive buffer.
 *
 * Context: Device. On RoCE it may wait a second for the peer's MAC address.
 * Return: A refusal, after which nothing was sent: %IBMF_BUSY (in a transaction),
 * %IBMF_BAD_NODE (shut down), %IBMF_BAD_QP_HANDLE (a wrong Q_Key, or a partition that the
 * port is not in), %IBMF_BAD_PORT_STATE (QP1 on InfiniBand without a LID),
 * %IBMF_NOT_SUPPORTED (SEQ or RMPP from an IPv4 address of RoCE v2),
 * %IBMF_BAD_SIZE, %IBMF_BAD_RMPP_OPT, %IBMF_TID_IN_USE, %IBMF_INVALID_ARG (an address that
 * the port cannot use), %IBMF_REQ_INVALID (SEQ out of the receive buffer; a wait in this
 * client's callback without offload; an impossible directed route), %IBMF_NO_MEMORY or
 * %IBMF_TRANSPORT_FAILURE. Or an outcome: %IBMF_TRANS_TIMEOUT, %IBMF_TRANS_FAILURE (shut
 * down, or the peer gave up), %IBMF_TRANSPORT_FAILURE, %IBMF_BAD_SIZE or %IBMF_NO_MEMORY.
 */
int ibmf_msg_transport(ibmf_handle_t hdl, ibmf_qp_handle_t qp, ibmf_msg_t *msg,
		       ibmf_retrans_t *retrans, ibmf_msg_cb_t cb, void *arg, uint_t flags);

#endif /* _IBTL_IBMF_H */
