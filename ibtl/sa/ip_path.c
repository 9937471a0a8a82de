// SPDX-License-Identifier: GPL-2.0-only
/* Paths to IP addresses. The source address decides whether they are on RoCE or InfiniBand. */

#include <linux/slab.h>
#include <net/ipv6.h>

#include "hca/roce.h"
#include "sa/path.h"

static bool is_loopback_or_wildcard(const struct ibt_ip_addr *ip)
{
	struct ibt_gid gid = ibt_ip_to_gid(ip);
	__be32 ipv4 = cpu_to_be32(lower_32_bits(gid.gid_guid));

	if (ibtl_gid_is_ipv4(&gid))
		return !ipv4 || ipv4_is_loopback(ipv4);
	return !gid.gid_prefix && gid.gid_guid <= 1;
}

ibt_status_t sa_check_ip_request(u32 flags, const struct ibt_ip_path_attr *attr)
{
	sa_family_t family;
	u32 i;

	if (!attr || !attr->ipa_ndst || !attr->ipa_dst_ip || attr->ipa_zoneid != GLOBAL_ZONEID ||
	    !sa_flags_are_valid(flags, attr->ipa_max_paths) ||
	    ((flags & IBT_PATH_APM) && attr->ipa_ndst > IBT_MAX_SPECIAL_PATHS))
		return IBT_INVALID_PARAM;

	family = attr->ipa_dst_ip->family;
	if ((family != AF_INET && family != AF_INET6) ||
	    (attr->ipa_src_ip.family != AF_UNSPEC && attr->ipa_src_ip.family != family))
		return IBT_INVALID_PARAM;
	for (i = 0; i < attr->ipa_ndst; i++)
		if (attr->ipa_dst_ip[i].family != family)
			return IBT_INVALID_PARAM;

	for (i = 0; i < attr->ipa_ndst; i++)
		if (is_loopback_or_wildcard(&attr->ipa_dst_ip[i]))
			return IBT_NOT_SUPPORTED;
	if (attr->ipa_src_ip.family != AF_UNSPEC && is_loopback_or_wildcard(&attr->ipa_src_ip))
		return IBT_NOT_SUPPORTED;
	return IBT_SUCCESS;
}

/* The interface of a link-local address, or 0. */
static int scope_of(const struct ibt_ip_addr *ip)
{
	struct ibt_gid gid = ibt_ip_to_gid(ip);

	return ibtl_gid_is_link_local(&gid) ? ip->ip6_scope_id : 0;
}

/* Where an address is: in RoCE sources, or else on an IPoIB interface, or nowhere. */
struct local_address {
	struct ibt_gid address;
	struct ibtl_source_list roce;	/* to be freed, whatever happened */
	struct sa_ipoib ipoib;		/* its ifindex is 0 if there is none */
};

static ibt_status_t locate(struct net *net, struct ibt_gid address, int ifindex,
			   struct local_address *local)
{
	ibt_status_t status;

	kvfree(local->roce.sources);
	*local = (struct local_address){ .address = address };
	status = sa_list_addresses(net, address, ifindex, &local->roce);
	if (!status && !local->roce.count && !sa_find_ipoib(net, address, ifindex, &local->ipoib))
		return IBT_SRC_IP_NOT_FOUND;
	return status;
}

/* A local destination is its own default source. */
static ibt_status_t locate_source(struct net *net, const struct ibt_ip_addr *from,
				  const struct ibt_ip_addr *to, struct local_address *source)
{
	union ib_gid routed, peer = ibtl_wire_gid(ibt_ip_to_gid(to));
	int err, ifindex = scope_of(from) ?: scope_of(to);
	ibt_status_t status;

	if (from->family != AF_UNSPEC)
		return locate(net, ibt_ip_to_gid(from), ifindex, source);

	status = locate(net, ibt_ip_to_gid(to), ifindex, source);
	if (status != IBT_SRC_IP_NOT_FOUND)
		return status;

	err = ibtl_route_source(net, ifindex, &peer, &routed);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_DEST_IP_GID_NOT_FOUND;
	return locate(net, ibtl_host_gid(&routed), ifindex, source);
}

static bool is_on_wanted_port(const struct ibt_ip_path_attr *attr, u64 guid, u32 port)
{
	return (!attr->ipa_hca_guid || guid == attr->ipa_hca_guid) &&
	       (!attr->ipa_hca_port_num || port == attr->ipa_hca_port_num);
}

static const struct ibt_source *first_that_fits(const struct ibtl_source_list *list,
						const struct ibt_ip_path_attr *attr)
{
	const struct ibt_source *source;

	for (source = list->sources; source < list->sources + list->count; source++)
		if (is_on_wanted_port(attr, source->hca_guid, source->port))
			return source;
	return NULL;
}

static noinline_for_stack bool lacks_wanted_migration(const struct sa_search *search, u64 guid)
{
	struct ibt_hca_attr attr;

	return (search->flags & IBT_PATH_APM) &&
	       (ibt_query_hca_byguid(guid, &attr) || !(attr.hca_flags & IBT_HCA_AUTO_PATH_MIG));
}

static ibt_status_t add_roce_path(struct sa_search *search, const struct ibt_ip_path_attr *attr,
				  const struct local_address *from, struct ibt_gid to, int *ifindex)
{
	const struct ibt_source *source = first_that_fits(&from->roce, attr);

	if (!source)
		return IBT_PATH_RECORDS_NOT_FOUND;
	if (lacks_wanted_migration(search, source->hca_guid))
		return IBT_APM_NOT_SUPPORTED;

	*ifindex = source->ifindex;
	return sa_add_roce_path(search, attr->ipa_net ?: &init_net, source, to);
}

static ibt_status_t find_peer_gid(struct sa_port *port, struct net *net,
				  const struct local_address *from, struct ibt_gid to,
				  struct ibt_gid *gid)
{
	union ib_gid own = ibtl_wire_gid(from->address), peer = ibtl_wire_gid(to), found;
	int err, scope = ibtl_gid_is_link_local(&to) ? from->ipoib.ifindex : 0;
	struct sa_ipoib local;

	if (sa_find_ipoib(net, to, scope, &local)) {
		*gid = local.gid;
		return IBT_SUCCESS;
	}

	err = ibtl_find_ipoib_neighbour(port->hca, net, from->ipoib.ifindex, &own, &peer, &found);
	if (!err) {
		*gid = ibtl_host_gid(&found);
		return IBT_SUCCESS;
	}
	if (sa_port_is_going(port))
		return IBT_HCA_BUSY_DETACHING;
	return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_DEST_IP_GID_NOT_FOUND;
}

static ibt_status_t add_ib_paths(struct sa_search *search, const struct ibt_ip_path_attr *attr,
				 const struct local_address *from, struct ibt_gid to, u32 limit)
{
	struct sa_destination destination = { .pkey = from->ipoib.pkey };
	struct net *net = attr->ipa_net ?: &init_net;
	struct ibtl_cm_hca_port source;
	struct sa_port *port;
	ibt_status_t status;

	if (ibtl_cm_get_hca_port(from->ipoib.gid, 0, &source))
		return IBT_SRC_IP_NOT_FOUND;
	if (!is_on_wanted_port(attr, source.hp_hca_guid, source.hp_port))
		return IBT_PATH_RECORDS_NOT_FOUND;
	if (lacks_wanted_migration(search, source.hp_hca_guid))
		return IBT_APM_NOT_SUPPORTED;
	status = sa_enter_port(source.hp_hca_guid, source.hp_port, &port);
	if (status)
		return status;

	if (rdma_dev_access_netns(sa_port_device(port), net))
		status = find_peer_gid(port, net, from, to, &destination.gid);
	else
		status = IBT_SRC_IP_NOT_FOUND;
	if (!status)
		sa_add_ib_paths(search, port, from->ipoib.gid, source.hp_sgid_ix, &destination,
				limit);
	sa_port_leave(port);
	return status;
}

static void add_paths(struct sa_search *search, const struct ibt_ip_path_attr *attr, u32 index,
		      struct ibt_path_ip_src *sources)
{
	const struct ibt_ip_addr *to = &attr->ipa_dst_ip[index];
	struct local_address from = {};
	u32 i = search->found;
	ibt_status_t status;
	int ifindex;

	status = locate_source(attr->ipa_net ?: &init_net, &attr->ipa_src_ip, to, &from);
	ifindex = from.ipoib.ifindex;
	if (!status && ifindex)
		status = add_ib_paths(search, attr, &from, ibt_ip_to_gid(to),
				      sa_share(search, attr->ipa_ndst - index));
	else if (!status)
		status = add_roce_path(search, attr, &from, ibt_ip_to_gid(to), &ifindex);
	sa_note_failure(search, status);
	kvfree(from.roce.sources);

	for (; sources && i < search->found; i++)
		sources[i] = (struct ibt_path_ip_src){ sa_address_of(from.address, ifindex) };
}

/* @sources may be NULL. */
ibt_status_t sa_find_ip_paths(u32 flags, const struct ibt_ip_path_attr *attr, u64 began,
			      struct ibt_path_info *paths, u8 *count,
			      struct ibt_path_ip_src *sources)
{
	struct sa_search search = {
		.flags = flags,
		.began = began,
		.mtu = attr->ipa_mtu,
		.rate = attr->ipa_srate,
		.lifetime = attr->ipa_pkt_lt,
		.flow = attr->ipa_flow,
		.sl = attr->ipa_sl,
		.tclass = attr->ipa_tclass,
		.hop_limit = attr->ipa_hop,
		.paths = paths,
		.max = attr->ipa_max_paths,
	};
	u32 i;

	for (i = 0; i < attr->ipa_ndst && search.found < search.max; i++)
		add_paths(&search, attr, i, sources);
	return sa_outcome(&search, count);
}

ibt_status_t ibt_get_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_ip_path_attr_t *attr,
			      ibt_path_info_t *paths, u8 *count, ibt_path_ip_src_t *sources)
{
	ibt_status_t status = clnt && paths ? sa_check_ip_request(flags, attr) : IBT_INVALID_PARAM;
	u8 found = 0;

	might_sleep();
	if (!status)
		status = sa_find_ip_paths(flags, attr, sa_now(), paths, &found, sources);
	if (count)
		*count = found;
	return status;
}

ibt_status_t ibt_get_ip_alt_path(ibt_channel_hdl_t chan, ibt_path_flags_t flags,
				 ibt_alt_ip_path_attr_t *attr, ibt_alt_path_info_t *alt)
{
	return IBT_APM_NOT_SUPPORTED;
}
