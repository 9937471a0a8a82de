// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memberships on RoCE, where a group is an IP group. A socket holds each, so the IP stack counts
 * them with its other users', speaks IGMP or MLD, and forgets them when the interface goes.
 */

#include <linux/in.h>
#include <linux/net.h>
#include <linux/slab.h>

#include "hca/roce.h"
#include "sa/group.h"
#include "sa/path.h"

static int add_membership(struct sa_member *member, int ifindex)
{
	struct ibt_ip_addr group = ibt_gid_to_ip(member->mgid);
	struct ipv6_mreq ipv6 = { .ipv6mr_multiaddr = group.un.ip6addr, .ipv6mr_ifindex = ifindex };
	struct ip_mreqn ipv4 = { .imr_ifindex = ifindex };
	struct socket *socket;
	int err = sock_create_kern(&init_net, group.family, SOCK_DGRAM, IPPROTO_UDP, &socket);

	if (err)
		return err;

	member->socket = socket;
	if (group.family == AF_INET6)
		return socket->ops->setsockopt(socket, SOL_IPV6, IPV6_ADD_MEMBERSHIP,
					       KERNEL_SOCKPTR(&ipv6), sizeof(ipv6));
	ipv4.imr_multiaddr.s_addr = (__force __be32)group.un.ip4addr;
	return socket->ops->setsockopt(socket, SOL_IP, IP_ADD_MEMBERSHIP, KERNEL_SOCKPTR(&ipv4),
				       sizeof(ipv4));
}

static ibt_status_t join_from(struct sa_member *member, const struct ibt_source *source,
			      struct ibt_mcg_info *info)
{
	const struct ibt_mcg_attr *attr = &member->attr;
	enum ib_mtu mtu = ib_mtu_int_to_enum(source->mtu);
	struct ibt_adds_vect *av = &info->mc_adds_vect;
	int err = 0;

	if (!sa_mtu_satisfies(mtu, &attr->mc_mtu_req))
		return IBT_MCG_RECORDS_NOT_FOUND;
	if (attr->mc_join_state & (IB_MC_JSTATE_FULL | IB_MC_JSTATE_NON))
		err = add_membership(member, source->ifindex);
	if (err)
		return err == -ENODEV ? IBT_HCA_PORT_NOT_ACTIVE : IBT_INSUFF_KERNEL_RESOURCE;

	*info = (struct ibt_mcg_info){
		.mc_mtu = mtu,
		.mc_qkey = attr->mc_qkey,
		.mc_scope = attr->mc_scope,
		.mc_pkt_lt = SA_ROCE_LIFETIME,
	};
	ibt_source_to_av(source, member->mgid, 0, av);
	av->av_send_grh = true;
	av->av_srvl = attr->mc_sl;
	av->av_flow = attr->mc_flow;
	av->av_tclass = attr->mc_tclass;
	av->av_hop = attr->mc_hop ?: IBTL_DEFAULT_HOP_LIMIT;
	return IBT_SUCCESS;
}

/* The member is not listed yet. After a failure its socket must still be released. */
ibt_status_t sa_join_roce_group(struct sa_member *member, struct ibt_mcg_info *info)
{
	const struct ibt_source *source;
	struct ibtl_source_list list;
	ibt_status_t status;

	if (ibtl_gid_is_ipv4(&member->gid) != ibtl_gid_is_ipv4(&member->mgid))
		return IBT_INVALID_PARAM;
	status = sa_list_addresses(&init_net, member->gid, 0, &list);
	if (status)
		return status;

	status = IBT_INVALID_PARAM;
	for (source = list.sources; source < list.sources + list.count; source++) {
		if (source->hca_guid == member->port->guid && source->port == member->port->num) {
			status = join_from(member, source, info);
			break;
		}
	}
	kvfree(list.sources);
	return status;
}
