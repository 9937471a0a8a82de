// SPDX-License-Identifier: GPL-2.0-only
/* The best source in the subnet of the newest HCA's last IPv4 address, among all RoCE ports. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "bench.h"

#define MAX_DEVICES	64
#define MAX_ENTRIES	256

struct search {
	struct ibt_source_filter filter;
	struct ib_device *devices[MAX_DEVICES + 1];	/* ends in NULL */
	struct ib_uverbs_gid_entry entries[MAX_ENTRIES];
};

static __always_inline bool best_source(const struct probe *p)
{
	const struct search *search = p->data;
	struct ibt_source best;
	uint_t count;

	return !ibt_get_sources(&search->filter, &best, 1, &count) && count;
}

/* It only reads the tables, and chooses nothing. */
static __always_inline bool peer_tables(const struct probe *p)
{
	struct search *search = p->data;
	struct ib_device **ibdev;

	for (ibdev = search->devices; *ibdev; ibdev++)
		if (rdma_query_gid_table(*ibdev, search->entries, MAX_ENTRIES) <= 0)
			return false;
	return true;
}

LOOP(best_source);
LOOP(peer_tables);

static void list_devices(struct search *search)
{
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = 0; i < count && i < MAX_DEVICES; i++)
		search->devices[i] = container_of(ibtl_ibnex_hcaguid2dip(guids[i]),
						  struct ib_device, dev);
	ibt_free_hca_list(guids, count);
}

void bench_sources(struct bench *bench)
{
	struct search *search = kvzalloc(sizeof(*search), GFP_KERNEL);
	struct probe probe = { .data = search };
	u32 i;

	if (!bench_check(bench, search, "memory"))
		return;

	list_devices(search);
	search->filter.prefix_len = 24;
	for (i = 0; i < bench->info->p_sgid_tbl_sz; i++)
		if (ibt_gid_to_ip(bench->info->p_sgid_tbl[i]).family == AF_INET)
			search->filter.subnet = ibt_gid_to_ip(bench->info->p_sgid_tbl[i]);

	bench_loop(bench, "best_source", &best_source_loop, &probe, 1);
	bench_loop(bench, "best_source.peer", &peer_tables_loop, &probe, 1);
	kvfree(search);
}
