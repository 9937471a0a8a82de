// SPDX-License-Identifier: GPL-2.0-only
/* One path on RoCE, from a source that has been chosen. */

#include <linux/slab.h>
#include <rdma/ib_addr.h>

#include "hca/registry.h"
#include "hca/roce.h"
#include "sa/sa.h"

/* As rdma_cm has it: about 0.27 s. */
#define PACKET_LIFETIME 16

bool sa_is_multicast(struct ibt_gid gid)
{
	if (ibtl_gid_is_ipv4(&gid))
		return ipv4_is_multicast(cpu_to_be32(lower_32_bits(gid.gid_guid)));
	return gid.gid_prefix >> 56 == 0xff;
}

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

static bool mtu_satisfies(enum ib_mtu mtu, const struct ibt_mtu_req *request)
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

ibt_status_t sa_make_roce_path(const struct net *net, const struct ibt_source *source,
			       struct ibt_gid peer, const struct sa_wishes *wishes,
			       struct ibt_path_info *path)
{
	enum ib_mtu mtu = ib_mtu_int_to_enum(source->mtu);
	ibt_status_t status = IBT_SUCCESS;
	struct ibt_adds_vect av;

	if (!mtu_satisfies(mtu, &wishes->mtu))
		return IBT_PATH_RECORDS_NOT_FOUND;

	ibt_source_to_av(source, peer, 0, &av);
	av.av_srvl = wishes->sl;
	av.av_flow = wishes->flow;
	av.av_tclass = wishes->tclass;
	if (!sa_is_multicast(peer) && !is_local(net, peer))
		status = ask_neighbour(source->hca_guid, &av);
	if (status)
		return status;

	*path = (struct ibt_path_info){
		.pi_hca_guid = source->hca_guid,
		.pi_prim_cep_path = {
			.cep_adds_vect = av,
			.cep_pkey_ix = source->pkey_index,
			.cep_hca_port_num = source->port,
		},
		.pi_path_mtu = mtu,
		.pi_prim_pkt_lt = PACKET_LIFETIME,
	};
	return IBT_SUCCESS;
}
