/* SPDX-License-Identifier: GPL-2.0-only */
/* IP ports as service IDs, and rdma_cm's header. ibtl_cm.ko has these calls. */
#ifndef _IBTL_IP_CM_H
#define _IBTL_IP_CM_H

#include <ibtl/cm_event.h>

typedef u16 in_port_t;

#define IB_SID_IPADDR_PREFIX		0x1000000ULL
#define IB_SID_IPADDR_PREFIX_MASK	0xfffffffffe000000ULL
#define IB_SID_IPADDR_IPNUM_MASK	0xff0000ULL
#define IB_SID_IPADDR_PORTNUM_MASK	0xffffULL

#define IBT_CM_IP_MAJ_VER	0
#define IBT_CM_IP_MIN_VER	0
#define IBT_CM_IP_IPV_V4	4
#define IBT_CM_IP_IPV_V6	6

/**
 * struct ibt_ip_cm_info - the header of a request for an IP service
 * @src_addr: the requester, as it claims
 * @dst_addr: the service
 * @src_port: the requester's port, copied as it is. rdma_cm has it in network order
 */
struct ibt_ip_cm_info {
	ibt_ip_addr_t src_addr;
	ibt_ip_addr_t dst_addr;
	in_port_t src_port;
};

typedef struct ibt_ip_cm_info ibt_ip_cm_info_t;

/**
 * ibt_get_ip_sid() - give the service ID of an IP port
 * @protocol: 6 for rdma_cm's connections, 17 for its UD services; 0 picks a port that is free
 * @port: the port, in host order; ignored with protocol 0
 *
 * Context: Any; with protocol 0 it sleeps.
 * Return: The ID, or 0 if none could be picked.
 */
ib_svc_id_t ibt_get_ip_sid(u8 protocol, in_port_t port);

/**
 * ibt_release_ip_sid() - give back a service ID that ibt_get_ip_sid() picked
 * @sid: the ID
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, or %IBT_INVALID_PARAM for any other.
 */
ibt_status_t ibt_release_ip_sid(ib_svc_id_t sid);

/**
 * ibt_get_ip_protocol_num() - give the protocol of an IP service ID
 * @sid: the ID
 *
 * Context: Any.
 * Return: The protocol.
 */
u8 ibt_get_ip_protocol_num(ib_svc_id_t sid);

/**
 * ibt_get_ip_dst_port() - give the port of an IP service ID
 * @sid: the ID
 *
 * Context: Any.
 * Return: The port, in host order.
 */
in_port_t ibt_get_ip_dst_port(ib_svc_id_t sid);

/**
 * ibt_format_ip_private_data() - write the header that a request for an IP service starts with
 * @info: what it says, in the family of src_addr
 * @len: the room, at least %IBT_IP_HDR_PRIV_DATA_SZ
 * @priv: receives that many bytes. The caller's own data may follow them
 *
 * Context: Any.
 * Return: %IBT_SUCCESS or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_format_ip_private_data(ibt_ip_cm_info_t *info, ibt_priv_data_len_t len,
					void *priv);

/**
 * ibt_get_ip_data() - read that header
 * @len: the length of a request's private data
 * @priv: the data
 * @info: receives what it says
 *
 * Context: Any.
 * Return: %IBT_SUCCESS or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_get_ip_data(ibt_priv_data_len_t len, void *priv, ibt_ip_cm_info_t *info);

#endif /* _IBTL_IP_CM_H */
