// SPDX-License-Identifier: GPL-2.0-only
/* Lookups on one port through a handle, beside ib_core's on the same port. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "bench.h"

#define MISSES 256

static __always_inline bool pkey2index(const struct probe *p)
{
	u16 index;

	return !ibt_pkey2index(p->hca, p->port, p->pkey, &index) && index == p->index;
}

static __always_inline bool pkey2index_miss(const struct probe *p)
{
	u16 index;

	return ibt_pkey2index(p->hca, p->port, p->pkey, &index) == IBT_INVALID_PARAM;
}

static __always_inline bool find_partition(const struct probe *p)
{
	u16 index;

	return !ibt_find_partition(p->hca, p->port, p->pkey, &index) && index == p->index;
}

static __always_inline bool peer_find_partition(const struct probe *p)
{
	u16 index;

	return !ib_find_cached_pkey(p->ibdev, p->port, p->pkey, &index) && index == p->index;
}

static __always_inline bool index2pkey(const struct probe *p)
{
	u16 pkey;

	return !ibt_index2pkey(p->hca, p->port, p->index, &pkey) && pkey == p->pkey;
}

static __always_inline bool peer_index2pkey(const struct probe *p)
{
	u16 pkey;

	return !ib_get_cached_pkey(p->ibdev, p->port, p->index, &pkey) && pkey == p->pkey;
}

LOOP(pkey2index);
LOOP(pkey2index_miss);
LOOP(find_partition);
LOOP(peer_find_partition);
LOOP(index2pkey);
LOOP(peer_index2pkey);

#ifdef HAVE_FIND_EXACT_PKEY
static __always_inline bool peer_pkey2index(const struct probe *p)
{
	u16 index;

	return !ib_find_exact_cached_pkey(p->ibdev, p->port, p->pkey, &index) && index == p->index;
}

static __always_inline bool peer_pkey2index_miss(const struct probe *p)
{
	u16 index;

	return ib_find_exact_cached_pkey(p->ibdev, p->port, p->pkey, &index) == -ENOENT;
}

LOOP(peer_pkey2index);
LOOP(peer_pkey2index_miss);
#endif

static bool table_has(const ibt_hca_portinfo_t *info, u16 pkey, u32 slots)
{
	while (slots--)
		if (info->p_pkey_tbl[slots] == pkey)
			return true;
	return false;
}

/* The first slot of each P_Key; with @alone, only if its partition has no other. */
static u32 list_hits(struct bench *bench, struct probe *probes, bool alone)
{
	const ibt_hca_portinfo_t *info = bench->info;
	u32 i, count = 0;

	for (i = 0; i < info->p_pkey_tbl_sz; i++) {
		u16 pkey = info->p_pkey_tbl[i];

		if (!(pkey & 0x7fff) || table_has(info, pkey, i) ||
		    (alone && table_has(info, pkey ^ 0x8000, info->p_pkey_tbl_sz)))
			continue;
		probes[count] = bench_probe(bench);
		probes[count].index = i;
		probes[count++].pkey = pkey;
	}
	return count;
}

static u32 list_misses(struct bench *bench, struct probe *probes)
{
	u32 pkey, count = 0;

	for (pkey = 3; pkey <= U16_MAX && count < MISSES; pkey += 251) {
		if (table_has(bench->info, pkey, bench->info->p_pkey_tbl_sz))
			continue;
		probes[count] = bench_probe(bench);
		probes[count++].pkey = pkey;
	}
	return count;
}

void bench_pkeys(struct bench *bench)
{
	struct probe *hits, *misses;
	u32 nhits, nmisses;

	misses = kvcalloc(MISSES + bench->info->p_pkey_tbl_sz, sizeof(*hits), GFP_KERNEL);
	if (!bench_check(bench, misses, "memory"))
		return;
	hits = misses + MISSES;
	nhits = list_hits(bench, hits, false);
	nmisses = list_misses(bench, misses);

	bench_loop(bench, "pkey2index", &pkey2index_loop, hits, nhits);
	bench_repeat(bench, "pkey2index_first", &pkey2index_loop, hits);
	bench_loop(bench, "pkey2index_miss", &pkey2index_miss_loop, misses, nmisses);
#ifdef HAVE_FIND_EXACT_PKEY
	bench_loop(bench, "pkey2index.peer", &peer_pkey2index_loop, hits, nhits);
	bench_repeat(bench, "pkey2index_first.peer", &peer_pkey2index_loop, hits);
	bench_loop(bench, "pkey2index_miss.peer", &peer_pkey2index_miss_loop, misses, nmisses);
#endif
	bench_loop(bench, "index2pkey", &index2pkey_loop, hits, nhits);
	bench_loop(bench, "index2pkey.peer", &peer_index2pkey_loop, hits, nhits);

	nhits = list_hits(bench, hits, true);
	if (nhits) {
		bench_loop(bench, "find_partition", &find_partition_loop, hits, nhits);
		bench_loop(bench, "find_partition.peer", &peer_find_partition_loop, hits, nhits);
	}
	kvfree(misses);
}

static __always_inline bool port_state(const struct probe *p)
{
	ib_gid_t gid;
	u16 lid;

	return !ibt_get_cached_port_state(p->hca, p->port, &gid, &lid) &&
	       gid.gid_guid == p->gid.gid_guid && lid == p->lid;
}

/* ib_core caches no LID, so its LMC stands in. */
static __always_inline bool peer_port_state(const struct probe *p)
{
	enum ib_port_state state;
	union ib_gid gid;
	u8 lmc;

	return !ib_get_cached_port_state(p->ibdev, p->port, &state) && state == IB_PORT_ACTIVE &&
	       !rdma_query_gid(p->ibdev, p->port, 0, &gid) &&
	       gid.global.interface_id == p->raw_gid.global.interface_id &&
	       !ib_get_cached_lmc(p->ibdev, p->port, &lmc) && lmc == p->index;
}

LOOP(port_state);
LOOP(peer_port_state);

void bench_port_state(struct bench *bench)
{
	struct probe probe = bench_probe(bench);

	if (!bench_check(bench, bench->info->p_sgid_tbl_sz, "a port with a GID"))
		return;
	probe.gid = bench->info->p_sgid_tbl[0];
	probe.raw_gid = raw_gid(probe.gid);
	probe.lid = bench->info->p_base_lid;
	probe.index = bench->info->p_lmc;

	bench_repeat(bench, "port_state", &port_state_loop, &probe);
	bench_repeat(bench, "port_state.peer", &peer_port_state_loop, &probe);
}
