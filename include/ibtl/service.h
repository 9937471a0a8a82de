/* SPDX-License-Identifier: GPL-2.0-only */
/* Listening for connections and SIDR requests. ibtl_cm.ko has these calls. */
#ifndef _IBTL_SERVICE_H
#define _IBTL_SERVICE_H

#include <ibtl/sidr.h>

typedef struct ibtl_service *ibt_srv_hdl_t;
typedef struct ibtl_binding *ibt_sbind_hdl_t;

/* The most service IDs that one service can have. */
#define IBT_MAX_SERVICE_IDS	1024

#define IB_SID_MASK		0xffffffffffffffULL
#define IB_SID_AGN_MASK		0xff00000000000000ULL
#define IB_SID_AGN_IBTA		0ULL
#define IB_SID_AGN_IETF		0x100000000000000ULL
#define IB_SID_AGN_LOCAL	0x200000000000000ULL

typedef enum {
	IBT_SRV_NO_FLAGS	= 0,
	IBT_SRV_PEER_TYPE_SID	= 0x1,
} ibt_service_flags_t;

/**
 * struct ibt_srv_desc - a service's handlers; it needs one of them
 * @sd_ud_handler: for SIDR requests, or NULL
 * @sd_handler: for connections, or NULL
 * @sd_flags: ignored
 */
struct ibt_srv_desc {
	ibt_cm_ud_handler_t sd_ud_handler;
	ibt_cm_handler_t sd_handler;
	ibt_service_flags_t sd_flags;
};

typedef struct ibt_srv_desc ibt_srv_desc_t;

#define IBT_SBIND_NO_FLAGS	0
#define IBT_SBIND_NO_CLEANUP	1

/**
 * struct ibt_srv_bind - what the subnet administrator is told of a service
 * @sb_key: the service key, high half first
 * @sb_name: of 63 bytes at most, or NULL
 * @sb_lease: in seconds, and not renewed; 0 or 0xffffffff is indefinite
 * @sb_pkey: a partition of the port. Lookups pass over a record with a limited P_Key
 * @sb_data: for whoever looks it up
 * @sb_flag: if ibtl picked the service ID, it first deletes the records of this name, GID and P_Key
 *	whose IDs nobody has registered, such as those of the last boot. %IBT_SBIND_NO_CLEANUP
 *	keeps them
 */
struct ibt_srv_bind {
	u64 sb_key[2];
	char *sb_name;
	u32 sb_lease;
	ib_pkey_t sb_pkey;
	ibt_srv_data_t sb_data;
	uint_t sb_flag;
};

typedef struct ibt_srv_bind ibt_srv_bind_t;

/**
 * ibt_register_service() - claim service IDs for the whole host
 * @clnt: the client, which cannot ibt_detach() until it has deregistered the service
 * @desc: the handlers; it is copied
 * @sid: the first ID, or 0 to have ibtl pick. The top byte must not be 2
 * @count: how many, from 1 to %IBT_MAX_SERVICE_IDS
 * @srvp: receives the service, or NULL
 * @ret_sid: receives the first ID; may be NULL unless @sid is 0
 *
 * An IP service ID of protocol 6 or 17 also reserves that port with rdma_cm.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_CM_SERVICE_EXISTS (an ID or a port is taken),
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_register_service(ibt_clnt_hdl_t clnt, ibt_srv_desc_t *desc, ib_svc_id_t sid,
				  int count, ibt_srv_hdl_t *srvp, ib_svc_id_t *ret_sid);

/**
 * ibt_deregister_service() - give up a service
 * @clnt: the client that registered it
 * @srv: the service. Its connections and deferred requests go on, and still call its handlers
 *
 * Context: Sleeps, and waits for the handlers of new requests.
 * Return: %IBT_SUCCESS, %IBT_CM_SERVICE_BUSY (a binding is left), or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_deregister_service(ibt_clnt_hdl_t clnt, ibt_srv_hdl_t srv);

/**
 * ibt_bind_service() - open a service on the port that has a GID
 * @srv: the service
 * @gid: any GID of the port. On RoCE the binding serves the addresses of this GID's namespace;
 *	of several namespaces that have it, the initial one
 * @record: NULL, or what to publish for each of the service's IDs; it is copied. ibtl publishes
 *	it again when the subnet manager may have forgotten it. RoCE ignores it
 * @arg: passed to the handlers
 * @bindp: receives the binding, or NULL; may be NULL
 *
 * A request takes the binding with its GID and partition, or else one with its GID, or else any on
 * its port. A binding outlasts a port that goes down. After its HCA's removal it serves nothing,
 * and must still be unbound.
 *
 * Context: Sleeps. With a record, a silent subnet administrator makes it fail after 20 s at most.
 * Return: %IBT_SUCCESS; %IBT_CM_SERVICE_EXISTS (it is bound to that GID, with a record also to that
 * partition; or another user of Linux's CM listens there); %IBT_NOT_SUPPORTED (a port without a CM,
 * as on iWARP); %IBT_INVALID_PARAM (also if no active port has the GID); or a failure of a query,
 * as for ibt_get_paths().
 */
ibt_status_t ibt_bind_service(ibt_srv_hdl_t srv, ib_gid_t gid, ibt_srv_bind_t *record, void *arg,
			      ibt_sbind_hdl_t *bindp);

/**
 * ibt_unbind_service() - end one binding
 * @srv: the service
 * @bind: its binding
 *
 * Context: Sleeps, for up to 10 s if it has records to delete. It does not wait for handlers;
 * ibt_deregister_service() does.
 * Return: %IBT_SUCCESS or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_unbind_service(ibt_srv_hdl_t srv, ibt_sbind_hdl_t bind);

/**
 * ibt_unbind_all_services() - end all the bindings of a service, if it has any
 * @srv: the service
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_unbind_all_services(ibt_srv_hdl_t srv);

#endif /* _IBTL_SERVICE_H */
