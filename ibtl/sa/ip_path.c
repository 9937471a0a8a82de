// SPDX-License-Identifier: GPL-2.0-only
/* Paths to IP addresses, and the addresses of a GID. */

#include <linux/slab.h>
#include <net/ipv6.h>

#include "hca/roce.h"
#include "sa/sa.h"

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

static struct ibt_ip_addr address_of(struct ibt_gid gid, int ifindex)
{
	struct ibt_ip_addr ip = ibt_gid_to_ip(gid);

	if (ibtl_gid_is_link_local(&gid))
		ip.ip6_scope_id = ifindex;
	return ip;
}

/* A local destination is its own default source. */
static ibt_status_t list_sources(struct net *net, const struct ibt_ip_addr *from,
				 const struct ibt_ip_addr *to, struct ibtl_source_list *list)
{
	union ib_gid routed, peer = ibtl_wire_gid(ibt_ip_to_gid(to));
	int err, ifindex = scope_of(from) ?: scope_of(to);
	ibt_status_t status;

	if (from->family != AF_UNSPEC)
		return sa_list_addresses(net, ibt_ip_to_gid(from), ifindex, list);

	status = sa_list_addresses(net, ibt_ip_to_gid(to), ifindex, list);
	if (status || list->count)
		return status;
	kvfree(list->sources);

	err = ibtl_route_source(net, ifindex, &peer, &routed);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_DEST_IP_GID_NOT_FOUND;
	return sa_list_addresses(net, ibtl_host_gid(&routed), ifindex, list);
}

static const struct ibt_source *first_that_fits(const struct ibtl_source_list *list,
						const struct ibt_ip_path_attr *attr)
{
	const struct ibt_source *source;

	for (source = list->sources; source < list->sources + list->count; source++)
		if ((!attr->ipa_hca_guid || source->hca_guid == attr->ipa_hca_guid) &&
		    (!attr->ipa_hca_port_num || source->port == attr->ipa_hca_port_num))
			return source;
	return NULL;
}

static noinline_for_stack bool can_migrate(u64 guid)
{
	struct ibt_hca_attr attr;

	return !ibt_query_hca_byguid(guid, &attr) && (attr.hca_flags & IBT_HCA_AUTO_PATH_MIG);
}

static ibt_status_t find_path(u32 flags, const struct ibt_ip_path_attr *attr,
			      const struct ibt_ip_addr *to, struct ibt_path_info *path,
			      struct ibt_path_ip_src *from)
{
	const struct sa_wishes wishes = {
		.mtu = attr->ipa_mtu,
		.flow = attr->ipa_flow,
		.sl = attr->ipa_sl,
		.tclass = attr->ipa_tclass,
	};
	struct net *net = attr->ipa_net ?: &init_net;
	const struct ibt_source *source;
	struct ibtl_source_list list;
	ibt_status_t status;

	status = list_sources(net, &attr->ipa_src_ip, to, &list);
	if (status)
		return status;

	source = first_that_fits(&list, attr);
	if (!source)
		status = list.count ? IBT_PATH_RECORDS_NOT_FOUND : IBT_SRC_IP_NOT_FOUND;
	else if ((flags & IBT_PATH_APM) && !can_migrate(source->hca_guid))
		status = IBT_APM_NOT_SUPPORTED;
	else
		status = sa_make_roce_path(net, source, ibt_ip_to_gid(to), &wishes, path);

	if (!status && from)
		*from = (struct ibt_path_ip_src){
			.ip_primary = address_of(source->gid, source->ifindex),
		};
	kvfree(list.sources);
	return status;
}

/* The request has been checked. @sources may be NULL. */
ibt_status_t sa_find_ip_paths(u32 flags, const struct ibt_ip_path_attr *attr,
			      struct ibt_path_info *paths, u8 *count,
			      struct ibt_path_ip_src *sources)
{
	ibt_status_t status, failure = IBT_SUCCESS;
	u32 i, found = 0;

	for (i = 0; i < attr->ipa_ndst && found < attr->ipa_max_paths; i++) {
		status = find_path(flags, attr, &attr->ipa_dst_ip[i], &paths[found],
				   sources ? &sources[found] : NULL);
		if (!status)
			found++;
		else if (!failure)
			failure = status;
	}
	*count = found;
	return sa_outcome(found, attr->ipa_max_paths, failure);
}

ibt_status_t ibt_get_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_ip_path_attr_t *attr,
			      ibt_path_info_t *paths, u8 *count, ibt_path_ip_src_t *sources)
{
	ibt_status_t status = clnt && paths ? sa_check_ip_request(flags, attr) : IBT_INVALID_PARAM;
	u8 found = 0;

	might_sleep();
	if (!status)
		status = sa_find_ip_paths(flags, attr, paths, &found, sources);
	if (count)
		*count = found;
	return status;
}

static bool is_wanted(const struct ibt_srcip_attr *attr, const struct ibtl_gid_slot *slot)
{
	u16 index;

	if (attr->sip_zoneid == GLOBAL_ZONEID && !slot->is_source)
		return false;
	if (attr->sip_family && attr->sip_family != ibt_gid_to_ip(attr->sip_gid).family)
		return false;
	return !attr->sip_pkey ||
	       !ibt_find_partition_byguid(slot->guid, slot->port, attr->sip_pkey, &index);
}

ibt_status_t ibt_get_src_ip(ibt_srcip_attr_t *attr, ibt_srcip_info_t **list, uint_t *count)
{
	struct ibtl_gid_slot slot;

	might_sleep();
	if (!attr || !list || !count)
		return IBT_INVALID_PARAM;

	*list = NULL;
	*count = 0;
	if (ibtl_gid_is_zero(&attr->sip_gid) ||
	    (attr->sip_zoneid != GLOBAL_ZONEID && attr->sip_zoneid != ALL_ZONES))
		return IBT_INVALID_PARAM;
	if (!ibtl_locate_gid(attr->sip_gid, 0, &slot))
		return IBT_SRC_IP_NOT_FOUND;
	if (slot.link_layer != IBT_LINK_LAYER_ROCE)
		return IBT_NOT_SUPPORTED;
	if (!is_wanted(attr, &slot))
		return IBT_SRC_IP_NOT_FOUND;

	*list = kzalloc(sizeof(**list), GFP_KERNEL);
	if (!*list)
		return IBT_INSUFF_KERNEL_RESOURCE;
	(*list)->ip_addr = address_of(attr->sip_gid, slot.ifindex);
	*count = 1;
	return IBT_SUCCESS;
}

void ibt_free_srcip_info(ibt_srcip_info_t *list, uint_t count)
{
	kvfree(list);
}
