/* SPDX-License-Identifier: GPL-2.0-only */
/* The nodes of an InfiniBand subnet, and its notices. ibtl_sa.ko has these calls. */
#ifndef _IBTL_SUBNET_H
#define _IBTL_SUBNET_H

#include <ibtl/status.h>
#include <ibtl/types.h>

#define IBT_NODE_TYPE_CHANNEL_ADAPTER	1
#define IBT_NODE_TYPE_SWITCH		2
#define IBT_NODE_TYPE_ROUTER		3

/**
 * struct ibt_node_info - a node, as seen at one of its ports
 * @n_sys_img_guid: its system image
 * @n_node_guid: the node
 * @n_port_guid: the port
 * @n_dev_id: the vendor's number for the device
 * @n_revision: and its revision
 * @n_vendor_id: the vendor
 * @n_num_ports: how many ports the node has
 * @n_port_num: which this is
 * @n_node_type: one of IBT_NODE_TYPE_*
 * @n_description: whatever the node says of itself, terminated but not escaped
 */
struct ibt_node_info {
	ib_guid_t n_sys_img_guid;
	ib_guid_t n_node_guid;
	ib_guid_t n_port_guid;
	u16 n_dev_id;
	u32 n_revision;
	u32 n_vendor_id:24;
	u8 n_num_ports;
	u8 n_port_num;
	u8 n_node_type;
	char n_description[64];
};

typedef struct ibt_node_info ibt_node_info_t;

/**
 * ibt_gid_to_node_info() - describe the node that has a GID
 * @gid: the GID. Off InfiniBand it must be local
 * @info: receives the answer
 *
 * Context: Sleeps, for up to 10 s for each port whose subnet administrator is silent.
 * Return: %IBT_SUCCESS, %IBT_NODE_RECORDS_NOT_FOUND, %IBT_NO_HCAS_AVAILABLE (no port is active),
 * %IBT_NOT_SUPPORTED (none is on InfiniBand), %IBT_INVALID_PARAM, or a failure of a query, as for
 * ibt_get_paths().
 */
ibt_status_t ibt_gid_to_node_info(ib_gid_t gid, ibt_node_info_t *info);

/**
 * ibt_lid_to_node_info() - describe the node that has a LID
 * @lid: the LID. Each active port's subnet is asked in turn, and the first answer wins
 * @info: receives the answer
 *
 * Context: As ibt_gid_to_node_info().
 * Return: As ibt_gid_to_node_info().
 */
ibt_status_t ibt_lid_to_node_info(ib_lid_t lid, ibt_node_info_t *info);

/**
 * ibt_get_companion_port_gids() - list the GIDs of a node's other ports
 * @gid: a GID of the node, which is left out; or zero
 * @node_guid: the node, or 0
 * @image_guid: the system image, or 0. One of the three must be given
 * @gids: receives an array for kvfree(), or NULL
 * @count: receives its length
 *
 * Context: As ibt_gid_to_node_info().
 * Return: %IBT_GIDS_NOT_FOUND, or as ibt_gid_to_node_info().
 */
ibt_status_t ibt_get_companion_port_gids(ib_gid_t gid, ib_guid_t node_guid, ib_guid_t image_guid,
					 ib_gid_t **gids, uint_t *count);

typedef enum {
	IBT_SM_EVENT_MCG_CREATED	= 1,
	IBT_SM_EVENT_MCG_DELETED	= 2,
	IBT_SM_EVENT_AVAILABLE		= 3,
	IBT_SM_EVENT_UNAVAILABLE	= 4,
	IBT_SM_EVENT_GID_AVAIL		= 5,
	IBT_SM_EVENT_GID_UNAVAIL	= 6,
} ibt_subnet_event_code_t;

/* The port or the group that came or went. */
typedef struct ibt_subnet_event {
	ib_gid_t sm_notice_gid;
} ibt_subnet_event_t;

/**
 * typedef ibt_sm_notice_handler_t - hears what the subnet manager announces
 * @arg: as given with the handler
 * @port: GID slot 0 of the local port that heard it
 * @code: what happened. %IBT_SM_EVENT_UNAVAILABLE says that this port gets no notices for now, and
 *	%IBT_SM_EVENT_AVAILABLE that it does again. ibtl keeps trying by itself
 * @event: the subject
 *
 * The calls for one client never overlap. While 1024 notices wait for it, more are dropped.
 *
 * Context: A thread that holds no lock of ibtl. It may sleep.
 */
typedef void (*ibt_sm_notice_handler_t)(void *arg, ib_gid_t port, ibt_subnet_event_code_t code,
					ibt_subnet_event_t *event);

/**
 * ibt_register_subnet_notices() - set a client's one handler, for all InfiniBand ports
 * @clnt: the client
 * @fn: the handler. NULL clears it, and does not wait for a call; ibt_detach() does
 * @arg: passed to it
 *
 * On return each port has subscribed, or its %IBT_SM_EVENT_UNAVAILABLE is on the way.
 *
 * Context: Sleeps, and waits for the subnet administrators.
 */
void ibt_register_subnet_notices(ibt_clnt_hdl_t clnt, ibt_sm_notice_handler_t fn, void *arg);

/* An address record. ibtl has no call that takes one; the type is for drivers that declare it. */
struct ibt_ar {
	ib_gid_t ar_gid;
	ib_pkey_t ar_pkey;
	u8 ar_data[16];
};

typedef struct ibt_ar ibt_ar_t;

#endif /* _IBTL_SUBNET_H */
