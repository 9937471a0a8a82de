// SPDX-License-Identifier: GPL-2.0-only
/* Paths to GIDs. */

#include <linux/slab.h>
#include <net/ip_fib.h>

#include "hca/roce.h"
#include "port/gid_table.h"
#include "sa/sa.h"

struct search {
	u32 flags;
	const struct ibt_path_attr *attr;
	struct ibtl_cm_port_list *ports;
	u32 nports;
	bool source_is_fixed;
	bool met_roce;
};

static bool names_service(const struct ibt_path_attr *attr)
{
	return attr->pa_sid || (attr->pa_sname && *attr->pa_sname);
}

static bool destinations_are_valid(u32 flags, const struct ibt_path_attr *attr)
{
	u32 i;

	if (!attr->pa_num_dgids)
		return names_service(attr);
	if (!attr->pa_dgids || (flags & IBT_PATH_MULTI_SVC_DEST) ||
	    ((flags & IBT_PATH_APM) && attr->pa_num_dgids > IBT_MAX_SPECIAL_PATHS))
		return false;

	for (i = 0; i < attr->pa_num_dgids; i++)
		if (ibtl_gid_is_zero(&attr->pa_dgids[i]) ||
		    ((flags & IBT_PATH_APM) && sa_is_multicast(attr->pa_dgids[i])))
			return false;
	return true;
}

ibt_status_t sa_check_gid_request(u32 flags, const struct ibt_path_attr *attr, u32 max)
{
	if (!attr || !sa_flags_are_valid(flags, max) || !destinations_are_valid(flags, attr) ||
	    (attr->pa_sname && strnlen(attr->pa_sname, IB_SVC_NAME_LEN) == IB_SVC_NAME_LEN) ||
	    ((flags & IBT_PATH_MULTI_SVC_DEST) && max < 2) ||
	    ((flags & IBT_PATH_PKEY) && attr->pa_pkey && attr->pa_pkey <= IB_PKEY_INVALID_FULL))
		return IBT_INVALID_PARAM;
	/* Only a subnet administrator knows services. */
	return names_service(attr) ? IBT_NOT_SUPPORTED : IBT_SUCCESS;
}

/* Told an interface, IPv4 takes any address for a neighbour on it, which costs 3 s to disprove. */
static bool has_ipv4_route(int ifindex, struct ibt_gid peer)
{
	struct flowi4 flow = { .daddr = cpu_to_be32(lower_32_bits(peer.gid_guid)) };
	struct fib_result result;

	flow.flowi4_oif = ifindex;
	return !fib_lookup(&init_net, &flow, &result, 0);
}

/* Whether the IP stack would send from this address, if it had to use its interface. */
static bool is_routed_from(const struct ibt_source *source, struct ibt_gid peer)
{
	union ib_gid routed, own = ibtl_wire_gid(source->gid), to = ibtl_wire_gid(peer);

	if (ibtl_gid_equal(&source->gid, &peer) || sa_is_multicast(peer))
		return true;
	if (ibtl_gid_is_link_local(&peer))
		return ibtl_gid_is_link_local(&source->gid);
	if (ibtl_gid_is_ipv4(&peer) && !has_ipv4_route(source->ifindex, peer))
		return false;
	return !ibtl_route_source(&init_net, source->ifindex, &to, &routed) &&
	       !memcmp(&routed, &own, sizeof(own));
}

/* Version 1 of an address that has been tried would only be silent again. */
static bool has_been_tried(const struct search *search, const struct ibtl_cm_port_list *port)
{
	const struct ibtl_cm_port_list *other;

	for (other = search->ports; other < port; other++)
		if (other->p_hca_guid == port->p_hca_guid &&
		    other->p_port_num == port->p_port_num &&
		    ibtl_gid_equal(&other->p_sgid, &port->p_sgid))
			return true;
	return false;
}

static bool is_in_partition(const struct search *search, const struct ibtl_cm_port_list *port)
{
	u16 index, pkey = search->flags & IBT_PATH_PKEY ? search->attr->pa_pkey : 0;

	return !pkey ||
	       !ibt_find_partition_byguid(port->p_hca_guid, port->p_port_num, pkey, &index);
}

static ibt_status_t try_source(struct search *search, const struct ibtl_cm_port_list *port,
			       struct ibt_gid peer, struct ibt_path_info *path)
{
	const struct ibt_path_attr *attr = search->attr;
	const struct sa_wishes wishes = {
		.mtu = attr->pa_mtu,
		.flow = attr->pa_flow,
		.sl = attr->pa_sl,
		.tclass = attr->pa_tclass,
	};
	const struct ibt_source *source;
	struct ibtl_source_list list;
	ibt_status_t status;

	status = sa_list_addresses(&init_net, port->p_sgid, 0, &list);
	if (status)
		return status;

	status = IBT_PATH_RECORDS_NOT_FOUND;
	for (source = list.sources; source < list.sources + list.count; source++) {
		if (source->hca_guid != port->p_hca_guid || source->port != port->p_port_num)
			continue;
		search->met_roce = true;
		if (ibtl_gid_is_ipv4(&source->gid) == ibtl_gid_is_ipv4(&peer) &&
		    is_in_partition(search, port) &&
		    (search->source_is_fixed || is_routed_from(source, peer)))
			status = sa_make_roce_path(&init_net, source, peer, &wishes, path);
		break;
	}
	kvfree(list.sources);
	return status;
}

static ibt_status_t find_path(struct search *search, struct ibt_gid peer,
			      struct ibt_path_info *path)
{
	ibt_status_t status;
	u32 i;

	for (i = 0; i < search->nports; i++) {
		if (has_been_tried(search, &search->ports[i]))
			continue;
		status = try_source(search, &search->ports[i], peer, path);
		if (!status || status == IBT_INSUFF_KERNEL_RESOURCE ||
		    status == IBT_HCA_BUSY_DETACHING)
			return status;
	}
	return search->met_roce ? IBT_PATH_RECORDS_NOT_FOUND : IBT_NOT_SUPPORTED;
}

/* The request has been checked. */
ibt_status_t sa_find_gid_paths(u32 flags, const struct ibt_path_attr *attr, u32 max,
			       struct ibt_path_info *paths, u8 *count)
{
	struct search search = { .flags = flags, .attr = attr };
	ibt_status_t status, failure = IBT_SUCCESS;
	struct ibt_path_attr copy = *attr;
	u32 i, found = 0;

	status = ibtl_cm_get_active_plist(&copy, flags, &search.ports);
	if (status)
		return status;
	search.source_is_fixed = ibtl_gid_equal(&search.ports->p_sgid, &attr->pa_sgid) &&
				 !(flags & (IBT_PATH_APM | IBT_PATH_AVAIL));
	search.nports = search.source_is_fixed ? 1 : search.ports->p_count;

	for (i = 0; i < attr->pa_num_dgids && found < max; i++) {
		status = find_path(&search, attr->pa_dgids[i], &paths[found]);
		if (!status)
			found++;
		else if (!failure)
			failure = status;
	}
	ibtl_cm_free_active_plist(search.ports);
	*count = found;
	return sa_outcome(found, max, failure);
}

ibt_status_t ibt_get_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			   u8 max, ibt_path_info_t *paths, u8 *count)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	u8 found = 0;

	might_sleep();
	if (clnt && paths)
		status = sa_check_gid_request(flags, attr, max);
	if (!status)
		status = sa_find_gid_paths(flags, attr, max, paths, &found);
	if (count)
		*count = found;
	return status;
}
