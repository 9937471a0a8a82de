// SPDX-License-Identifier: GPL-2.0-only
/* One path on RoCE, from a source that has been chosen. */

#include <linux/slab.h>
#include <net/ip_fib.h>
#include <rdma/ib_addr.h>

#include "hca/registry.h"
#include "hca/roce.h"
#include "port/gid_table.h"
#include "sa/path.h"

/* The sources in @net that have this address, in the order of paths. @ifindex may be 0. */
ibt_status_t sa_list_addresses(const struct net *net, struct ibt_gid gid, int ifindex,
			       struct ibtl_source_list *list)
{
	struct ibt_source_filter filter = { .net = net, .subnet = ibt_gid_to_ip(gid) };
	ibt_status_t status;
	u32 i, kept = 0;

	filter.prefix_len = filter.subnet.family == AF_INET ? 32 : 128;
	status = ibtl_list_path_sources(&filter, list);
	if (status)
		return status;

	for (i = 0; i < list->count; i++)
		if (!ifindex || list->sources[i].ifindex == ifindex)
			list->sources[kept++] = list->sources[i];
	list->count = kept;
	return IBT_SUCCESS;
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
bool sa_is_routed_from(const struct ibt_source *source, struct ibt_gid peer)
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

bool sa_mtu_satisfies(enum ib_mtu mtu, const struct ibt_mtu_req *request)
{
	if (!request->r_mtu || request->r_selector == IBT_BEST)
		return true;
	if (request->r_selector == IBT_EQU)
		return mtu == request->r_mtu;
	return request->r_selector == IBT_GT ? mtu > request->r_mtu : mtu < request->r_mtu;
}

static bool is_local(const struct net *net, struct ibt_gid gid)
{
	struct ibt_source_filter filter = { .net = net, .subnet = ibt_gid_to_ip(gid) };
	struct ibt_source source;
	uint_t count;

	filter.prefix_len = filter.subnet.family == AF_INET ? 32 : 128;
	return !ibt_get_sources(&filter, &source, 1, &count) && count;
}

/* Waits for the peer's MAC address, and takes the route's hop limit. */
static ibt_status_t ask_neighbour(u64 guid, struct ibt_adds_vect *av)
{
	union ib_gid peer = ibtl_wire_gid(av->av_dgid);
	struct ibtl_hca *hca = ibtl_hca_get(guid);
	const struct ib_gid_attr *source;
	struct ibtl_neighbour neighbour;
	ibt_status_t status;
	int err;

	if (!hca)
		return IBT_HCA_BUSY_DETACHING;

	source = ibtl_get_source_attr(hca->owner.ibdev, av->av_port_num, av);
	err = source ? ibtl_find_neighbour(hca, source, &peer, &neighbour) : -ENOENT;
	if (!err) {
		av->av_hop = neighbour.hop_limit;
		status = IBT_SUCCESS;
	} else if (READ_ONCE(hca->leaving)) {
		status = IBT_HCA_BUSY_DETACHING;
	} else if (err == -ENOMEM) {
		status = IBT_INSUFF_KERNEL_RESOURCE;
	} else {
		status = source ? IBT_DEST_IP_GID_NOT_FOUND : IBT_SRC_IP_NOT_FOUND;
	}
	ibtl_put_gid_attr(source);
	ibtl_hca_put(hca);
	return status;
}

ibt_status_t sa_add_roce_path(struct sa_search *search, const struct net *net,
			      const struct ibt_source *source, struct ibt_gid peer)
{
	enum ib_mtu mtu = ib_mtu_int_to_enum(source->mtu);
	ibt_status_t status = IBT_SUCCESS;
	struct ibt_adds_vect av;

	if (!sa_mtu_satisfies(mtu, &search->mtu))
		return IBT_PATH_RECORDS_NOT_FOUND;

	ibt_source_to_av(source, peer, 0, &av);
	av.av_srvl = search->sl;
	av.av_flow = search->flow;
	av.av_tclass = search->tclass;
	if (!sa_is_multicast(peer) && !is_local(net, peer))
		status = ask_neighbour(source->hca_guid, &av);
	if (status)
		return status;

	search->paths[search->found++] = (struct ibt_path_info){
		.pi_hca_guid = source->hca_guid,
		.pi_prim_cep_path = {
			.cep_adds_vect = av,
			.cep_pkey_ix = source->pkey_index,
			.cep_hca_port_num = source->port,
		},
		.pi_path_mtu = mtu,
		.pi_prim_pkt_lt = SA_ROCE_LIFETIME,
	};
	return IBT_SUCCESS;
}
