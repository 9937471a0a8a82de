// SPDX-License-Identifier: GPL-2.0-only
/* IP ports as service IDs, which rdma_cm shares, and the header of a request for one. */

#include <linux/idr.h>
#include <net/ipv6.h>
#include <rdma/rdma_cm.h>

#include "conn/service.h"

struct ip_header {
	u8 version;
	u8 ip_version;			/* in the upper half */
	u16 port;			/* as the client gave it */
	struct in6_addr source;		/* an IPv4 address is the last word */
	struct in6_addr destination;
};

static_assert(sizeof(struct ip_header) == IBT_IP_HDR_PRIV_DATA_SZ);

static DEFINE_IDA(picked_ports);

u8 ibt_get_ip_protocol_num(ib_svc_id_t sid)
{
	return (sid & IB_SID_IPADDR_IPNUM_MASK) >> 16;
}

in_port_t ibt_get_ip_dst_port(ib_svc_id_t sid)
{
	return sid & IB_SID_IPADDR_PORTNUM_MASK;
}

static u64 pick_sid(void)
{
	int port = 0;

	mutex_lock(&conn_services_lock);
	while ((port = ida_alloc_range(&picked_ports, port + 1, U16_MAX, GFP_KERNEL)) > 0 &&
	       conn_sids_are_taken(IB_SID_IPADDR_PREFIX + port, 1))
		ida_free(&picked_ports, port);
	mutex_unlock(&conn_services_lock);
	return port > 0 ? IB_SID_IPADDR_PREFIX + port : 0;
}

ib_svc_id_t ibt_get_ip_sid(u8 protocol, in_port_t port)
{
	return protocol ? IB_SID_IPADDR_PREFIX + (protocol << 16) + port : pick_sid();
}

ibt_status_t ibt_release_ip_sid(ib_svc_id_t sid)
{
	u16 port = ibt_get_ip_dst_port(sid);
	int got;

	if (!port || sid != IB_SID_IPADDR_PREFIX + port)
		return IBT_INVALID_PARAM;

	mutex_lock(&conn_services_lock);
	/* Older kernels cannot ask whether an ID is taken, except by trying to take it. */
	got = ida_alloc_range(&picked_ports, port, port, GFP_KERNEL);
	if (got == port || got == -ENOSPC)
		ida_free(&picked_ports, port);
	mutex_unlock(&conn_services_lock);
	return got == -ENOSPC ? IBT_SUCCESS : IBT_INVALID_PARAM;
}

void conn_ip_exit(void)
{
	ida_destroy(&picked_ports);
}

static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

/*
 * If rdma_cm were to listen on a port where ibtl does, it would fail, and might give up the whole
 * device. An id that is bound but does not listen keeps its users off. It is NULL if none is
 * needed.
 */
ibt_status_t conn_reserve_port(u64 sid, struct rdma_cm_id **reservation)
{
	struct sockaddr_in6 any = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(ibt_get_ip_dst_port(sid)),
	};
	u8 protocol = ibt_get_ip_protocol_num(sid);
	struct rdma_cm_id *id;
	int err;

	if (!IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS) || !conn_is_ip_sid(sid) || !any.sin6_port)
		return IBT_SUCCESS;
	if (protocol == IPPROTO_TCP)
		id = rdma_create_id(&init_net, ignore_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	else if (protocol == IPPROTO_UDP)
		id = rdma_create_id(&init_net, ignore_event, NULL, RDMA_PS_UDP, IB_QPT_UD);
	else
		return IBT_SUCCESS;
	if (IS_ERR(id))
		return IBT_INSUFF_KERNEL_RESOURCE;

	*reservation = id;
	/* So it covers IPv4 too. */
	rdma_set_afonly(id, 0);
	err = rdma_bind_addr(id, (struct sockaddr *)&any);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_CM_SERVICE_EXISTS;
	return IBT_SUCCESS;
}

void conn_release_port(struct rdma_cm_id *reservation)
{
	if (IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS) && reservation)
		rdma_destroy_id(reservation);
}

static struct in6_addr to_header(const struct ibt_ip_addr *ip, sa_family_t family)
{
	struct in6_addr address = {};

	if (family == AF_INET)
		memcpy(&address.s6_addr32[3], &ip->un.ip4addr, sizeof(ip->un.ip4addr));
	else
		memcpy(&address, &ip->un.ip6addr, sizeof(address));
	return address;
}

static struct ibt_ip_addr from_header(const struct in6_addr *address, sa_family_t family)
{
	struct ibt_ip_addr ip;

	memset(&ip, 0, sizeof(ip));
	ip.family = family;
	if (family == AF_INET)
		memcpy(&ip.un.ip4addr, &address->s6_addr32[3], sizeof(ip.un.ip4addr));
	else
		memcpy(&ip.un.ip6addr, address, sizeof(*address));
	return ip;
}

ibt_status_t ibt_format_ip_private_data(ibt_ip_cm_info_t *info, ibt_priv_data_len_t len, void *priv)
{
	sa_family_t family = info ? info->src_addr.family : AF_UNSPEC;
	struct ip_header header;

	if (!priv || len < sizeof(header) || (family != AF_INET && family != AF_INET6))
		return IBT_INVALID_PARAM;

	header = (struct ip_header){
		.ip_version = (family == AF_INET ? IBT_CM_IP_IPV_V4 : IBT_CM_IP_IPV_V6) << 4,
		.port = info->src_port,
		.source = to_header(&info->src_addr, family),
		.destination = to_header(&info->dst_addr, family),
	};
	memcpy(priv, &header, sizeof(header));
	return IBT_SUCCESS;
}

ibt_status_t ibt_get_ip_data(ibt_priv_data_len_t len, void *priv, ibt_ip_cm_info_t *info)
{
	struct ip_header header;
	sa_family_t family;

	if (!priv || !info || len < sizeof(header))
		return IBT_INVALID_PARAM;

	memcpy(&header, priv, sizeof(header));
	if (header.ip_version >> 4 == IBT_CM_IP_IPV_V4)
		family = AF_INET;
	else if (header.ip_version >> 4 == IBT_CM_IP_IPV_V6)
		family = AF_INET6;
	else
		return IBT_INVALID_PARAM;

	info->src_addr = from_header(&header.source, family);
	info->dst_addr = from_header(&header.destination, family);
	info->src_port = header.port;
	return IBT_SUCCESS;
}

bool conn_ip_header_is_valid(void *data)
{
	struct ibt_ip_cm_info info;
	const u8 *version = data;

	return !*version && !ibt_get_ip_data(IBT_IP_HDR_PRIV_DATA_SZ, data, &info) &&
	       memchr_inv(&info.src_addr.un, 0, sizeof(info.src_addr.un)) &&
	       memchr_inv(&info.dst_addr.un, 0, sizeof(info.dst_addr.un));
}
