// SPDX-License-Identifier: GPL-2.0-only
/* Copies a port's P_Keys out of ib_core's cache, and indexes them. */

#include <linux/log2.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "port/pkey_table.h"

#define MAX_PASSES 4

static struct ibtl_pkey_table *alloc_table(u16 nslots, u32 occupied)
{
	u32 nbuckets = roundup_pow_of_two(2 * max(occupied, 1U));
	struct ibtl_pkey_table *table;

	table = kvzalloc(struct_size(table, buckets, nbuckets) + nslots * sizeof(u16), GFP_KERNEL);
	if (!table)
		return NULL;

	table->slots = (u16 *)&table->buckets[nbuckets];
	table->nslots = nslots;
	table->hash_bits = ilog2(nbuckets);
	table->hash_mask = nbuckets - 1;
	return table;
}

struct ibtl_pkey_table *ibtl_pkey_table_empty(u16 nslots)
{
	return alloc_table(nslots, 0);
}

static struct ibtl_pkey_table *build_table(const u16 *slots, u16 nslots)
{
	struct ibtl_pkey_table *table;
	u32 i, occupied = 0;

	for (i = 0; i < nslots; i++)
		occupied += !ibtl_pkey_is_empty(slots[i]);

	table = alloc_table(nslots, occupied);
	if (!table)
		return NULL;
	memcpy(table->slots, slots, nslots * sizeof(*slots));

	/* Downwards, so that the lowest slot has the last word. */
	for (i = nslots; i--;) {
		struct ibtl_pkey_bucket *bucket;

		if (ibtl_pkey_is_empty(slots[i]))
			continue;

		bucket = &table->buckets[ibtl_pkey_probe(table, slots[i])];
		bucket->pkey = slots[i];
		bucket->index = i;
		if (slots[i] & IBTL_PKEY_FULL_MEMBER) {
			table->has_full = true;
			table->first_full = i;
		}
	}
	return table;
}

/* Returns whether any slot changed. */
static bool update_slots(struct ib_device *ibdev, u32 port, u16 *slots, u16 nslots)
{
	bool changed = false;
	u16 i, pkey;

	for (i = 0; i < nslots; i++) {
		if (ib_get_cached_pkey(ibdev, port, i, &pkey))
			pkey = 0;
		changed |= slots[i] != pkey;
		slots[i] = pkey;
	}
	return changed;
}

/* Returns @old if nothing changed, else a new table, or NULL without memory. */
struct ibtl_pkey_table *ibtl_pkey_table_read(struct ib_device *ibdev, u32 port,
					     struct ibtl_pkey_table *old)
{
	size_t size = old->nslots * sizeof(u16);
	struct ibtl_pkey_table *table = old;
	int passes = 0;
	u16 *slots;

	slots = kvmalloc(size, GFP_KERNEL);
	if (!slots)
		return NULL;
	memcpy(slots, old->slots, size);

	/*
	 * ib_core may swap its table between two slots, and the mixture could lack
	 * a P_Key that only moved. So read until two passes agree. If they never
	 * do, the event of the last swap is still to come.
	 */
	while (passes++ < MAX_PASSES && update_slots(ibdev, port, slots, old->nslots))
		;

	if (memcmp(slots, old->slots, size))
		table = build_table(slots, old->nslots);
	kvfree(slots);
	return table;
}
