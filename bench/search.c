// SPDX-License-Identifier: GPL-2.0-only
/* Lookups that must first find the HCA: by its GUID, or by a GID. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "bench.h"

#define MISSES		64
#define MAX_PROBES	SZ_16K

/* A probe for each GID of each active port. The devices are in the order of a search. */
struct census {
	struct probe probes[MAX_PROBES];
	u32 nprobes;
	struct ib_device *devices[MAX_PROBES + 1];	/* ends in NULL */
};

static __always_inline bool gid_miss(const struct probe *p)
{
	ibtl_cm_hca_port_t found;

	return ibtl_cm_get_hca_port(p->gid, p->guid, &found) == IBT_INVALID_PARAM;
}

static __always_inline bool peer_finds(struct ib_device *ibdev, const struct probe *p, u32 *port)
{
	const struct ib_gid_attr *attr = rdma_find_gid(ibdev, &p->raw_gid, p->gid_type, NULL);

	if (IS_ERR(attr))
		return false;
	*port = attr->port_num;
	rdma_put_gid_attr(attr);
	return true;
}

static __always_inline bool peer_gid_miss(const struct probe *p)
{
	u32 port;

	return !peer_finds(p->ibdev, p, &port);
}

static __always_inline bool gid_search(const struct probe *p)
{
	ibtl_cm_hca_port_t found;

	return !ibtl_cm_get_hca_port(p->gid, 0, &found) && found.hp_hca_guid == p->guid &&
	       found.hp_port == p->port;
}

static __always_inline bool peer_gid_search(const struct probe *p)
{
	struct ib_device **ibdev;
	u32 port;

	for (ibdev = p->data; *ibdev; ibdev++)
		if (peer_finds(*ibdev, p, &port))
			return *ibdev == p->ibdev && port == p->port;
	return false;
}

LOOP(gid_miss);
LOOP(peer_gid_miss);
LOOP(gid_search);
LOOP(peer_gid_search);

void bench_gid_miss(struct bench *bench)
{
	struct probe *probes = kcalloc(MISSES, sizeof(*probes), GFP_KERNEL);
	u32 i;

	if (!bench_check(bench, probes, "memory"))
		return;

	for (i = 0; i < MISSES; i++) {
		probes[i] = bench_probe(bench);
		/* 2001:db8::/32 is for documentation, so no port has it. */
		probes[i].gid.gid_prefix = 0x20010db8ffff0000ULL;
		probes[i].gid.gid_guid = i + 1;
		probes[i].raw_gid = raw_gid(probes[i].gid);
		probes[i].gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP;
	}
	bench_loop(bench, "gid_miss", &gid_miss_loop, probes, MISSES);
	bench_loop(bench, "gid_miss.peer", &peer_gid_miss_loop, probes, MISSES);
	kfree(probes);
}

static void count_port(struct census *census, ibt_hca_hdl_t hca, const ibt_hca_portinfo_t *info)
{
	struct ibt_sgid_info slot;
	ibtl_cm_hca_port_t found;
	u32 i;

	for (i = 0; i < info->p_sgid_tbl_sz && census->nprobes < MAX_PROBES; i++) {
		if (info->p_linkstate != IBT_PORT_ACTIVE ||
		    ibt_query_sgid(hca, info->p_port_num, i, &slot))
			continue;
		/* Of a GID that several ports have, only the one that a search gives. */
		if (!ibtl_cm_get_hca_port(slot.gid, 0, &found) &&
		    (found.hp_hca_guid != ibt_hca_handle_to_guid(hca) ||
		     found.hp_port != info->p_port_num))
			continue;

		census->probes[census->nprobes++] = (struct probe){
			.ibdev = ibt_hca_ib_device(hca),
			.guid = ibt_hca_handle_to_guid(hca),
			.port = info->p_port_num,
			.index = info->p_def_pkey_ix,
			.pkey = info->p_pkey_tbl_sz ? info->p_pkey_tbl[info->p_def_pkey_ix] : 0,
			.lid = info->p_base_lid,
			.gid = slot.gid,
			.raw_gid = raw_gid(slot.gid),
			.gid_type = slot.type,
			.data = census->devices,
		};
	}
}

/* For kvfree(). */
static struct census *take_census(struct bench *bench)
{
	struct census *census = kvzalloc(sizeof(*census), GFP_KERNEL);
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = 0; bench_check(bench, census && i < MAX_PROBES, "memory") && i < count; i++) {
		ibt_hca_portinfo_t *info = NULL;
		uint_t nports = 0, size;
		ibt_hca_hdl_t hca;

		bench_check(bench, !ibt_open_hca(bench->client, guids[i], &hca) &&
			    !ibt_query_hca_ports(hca, 0, &info, &nports, &size), "reading an HCA");
		census->devices[i] = ibt_hca_ib_device(hca);
		while (nports--)
			count_port(census, hca, &info[nports]);
		ibt_free_portinfo(info, 0);
		ibt_close_hca(hca);
	}
	ibt_free_hca_list(guids, count);
	return census;
}

void bench_gid_search(struct bench *bench)
{
	struct census *all = take_census(bench);

	if (all) {
		bench_loop(bench, "gid_search", &gid_search_loop, all->probes, all->nprobes);
		bench_loop(bench, "gid_search.peer", &peer_gid_search_loop, all->probes,
			   all->nprobes);
	}
	kvfree(all);
}

static __always_inline bool query_hca(const struct probe *p)
{
	ibt_hca_attr_t attr;

	return !ibt_query_hca_byguid(p->guid, &attr) && attr.hca_node_guid == p->guid;
}

static __always_inline bool pkey2index(const struct probe *p)
{
	u16 index;

	return !ibt_pkey2index_byguid(p->guid, p->port, p->pkey, &index) && index == p->index;
}

static __always_inline bool index2pkey(const struct probe *p)
{
	u16 pkey;

	return !ibt_index2pkey_byguid(p->guid, p->port, p->index, &pkey) && pkey == p->pkey;
}

static __always_inline bool port_state(const struct probe *p)
{
	u16 lid;

	return !ibt_get_port_state_byguid(p->guid, p->port, NULL, &lid) && lid == p->lid;
}

static __always_inline bool cached_ports(const struct probe *p)
{
	ibt_hca_portinfo_t *info = NULL;
	uint_t nports, size = 0;
	bool right;

	right = !ibtl_cm_query_hca_ports_byguid(p->guid, p->port, &info, &nports, &size) &&
		info->p_base_lid == p->lid;
	ibt_free_portinfo(info, size);
	return right;
}

LOOP(query_hca);
LOOP(pkey2index);
LOOP(index2pkey);
LOOP(port_state);
LOOP(cached_ports);

void bench_by_guid(struct bench *bench)
{
	struct census *all = take_census(bench);

	if (!all)
		return;
	bench_loop(bench, "query_hca_byguid", &query_hca_loop, all->probes, all->nprobes);
	bench_loop(bench, "pkey2index_byguid", &pkey2index_loop, all->probes, all->nprobes);
	bench_loop(bench, "index2pkey_byguid", &index2pkey_loop, all->probes, all->nprobes);
	bench_loop(bench, "port_state_byguid", &port_state_loop, all->probes, all->nprobes);
	bench_loop(bench, "cached_ports_byguid", &cached_ports_loop, all->probes, all->nprobes);
	bench_loop(bench, "gid_search", &gid_search_loop, all->probes, all->nprobes);
	kvfree(all);
}
