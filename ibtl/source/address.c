// SPDX-License-Identifier: GPL-2.0-only
/* Between GIDs, IP addresses and address vectors. */

#include <net/ipv6.h>
#include <ibtl/source.h>

#include "gid.h"
#include "hca/roce.h"

ib_gid_t ibt_ip_to_gid(const ibt_ip_addr_t *ip)
{
	struct in6_addr address = {};
	union ib_gid raw;

	if (ip && ip->family == AF_INET)
		ipv6_addr_set_v4mapped((__force __be32)ip->un.ip4addr, &address);
	else if (ip && ip->family == AF_INET6)
		address = ip->un.ip6addr;

	memcpy(&raw, &address, sizeof(raw));
	return ibtl_host_gid(&raw);
}

ibt_ip_addr_t ibt_gid_to_ip(ib_gid_t gid)
{
	struct ibt_ip_addr ip = { .un.ip6addr = {} };
	union ib_gid raw = ibtl_wire_gid(gid);

	if (ibtl_gid_is_ipv4(&gid)) {
		ip.family = AF_INET;
		ip.un.ip4addr = (__force in_addr_t)cpu_to_be32(lower_32_bits(gid.gid_guid));
	} else {
		ip.family = AF_INET6;
		memcpy(&ip.un.ip6addr, &raw, sizeof(raw));
	}
	return ip;
}

ibt_status_t ibt_source_to_av(const struct ibt_source *source, ib_gid_t dgid, ib_lid_t dlid,
			      ibt_adds_vect_t *av)
{
	bool needs_grh;

	if (!source || !av)
		return IBT_INVALID_PARAM;

	needs_grh = source->link_layer == IBT_LINK_LAYER_ROCE ||
		    (!ibtl_gid_is_zero(&dgid) && dgid.gid_prefix != source->gid.gid_prefix);
	*av = (struct ibt_adds_vect){
		.av_dgid = dgid,
		.av_sgid = source->gid,
		.av_hop = needs_grh ? IBTL_DEFAULT_HOP_LIMIT : 0,
		.av_port_num = source->port,
		.av_send_grh = needs_grh,
		.av_dlid = dlid,
		.av_sgid_ix = source->gid_index,
	};
	return IBT_SUCCESS;
}
