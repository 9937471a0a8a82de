// SPDX-License-Identifier: GPL-2.0-only
/* Copies a port's P_Keys from ib_core's cache or the driver, and indexes them. */

#include <linux/log2.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "port/pkey_table.h"

#define MAX_PASSES 8

static struct ibtl_pkey_table *alloc_table(u16 nslots, u32 occupied)
{
	u32 nbuckets = roundup_pow_of_two(2 * max(occupied, 1U));
	struct ibtl_pkey_table *table;

	table = kvzalloc(struct_size(table, buckets, nbuckets) + nslots * sizeof(u16), GFP_KERNEL);
	if (!table)
		return NULL;

	table->slots = &table->buckets[nbuckets];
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
		if (ibtl_pkey_is_empty(slots[i]))
			continue;

		table->buckets[ibtl_pkey_probe(table, slots[i])] = i + 1;
		table->first_member = i;
		if (slots[i] & IBTL_PKEY_FULL_MEMBER) {
			table->has_full = true;
			table->first_full = i;
		}
	}
	return table;
}

static u16 cached_pkey(struct ib_device *ibdev, u32 port, u16 index)
{
	u16 pkey;

	return ib_get_cached_pkey(ibdev, port, index, &pkey) ? 0 : pkey;
}

/* One pass over ib_core's table. *@slots stays NULL for as long as they are those of @old. */
static int read_slots(struct ib_device *ibdev, u32 port, const struct ibtl_pkey_table *old,
		      u16 **slots)
{
	u16 i, pkey;

	for (i = 0; i < old->nslots; i++) {
		pkey = cached_pkey(ibdev, port, i);
		if (!*slots && pkey == old->slots[i])
			continue;

		if (!*slots) {
			*slots = kvmalloc_array(old->nslots, sizeof(u16), GFP_KERNEL);
			if (!*slots)
				return -ENOMEM;
			memcpy(*slots, old->slots, i * sizeof(u16));
		}
		(*slots)[i] = pkey;
	}
	return 0;
}

/*
 * A field of ib_core's own, which is compared and never followed. No call reads the whole table at
 * once, and the event of a swap comes only some time after it.
 */
static const void *core_table(struct ib_device *ibdev, u32 port)
{
	return READ_ONCE(ibdev->port_data[port].cache.pkey);
}

/*
 * Returns @old if nothing changed, else a new table, or an ERR_PTR().
 * @swaps counts ib_core's P_Key events for the port.
 *
 * ib_core may swap its table between two slots, and the mixture could lack a
 * P_Key that only moved. The table's address shows a swap at once. A second swap
 * may bring that address back, and then an event shows it, unless both are held
 * up. Those events still bring the next refresh.
 */
struct ibtl_pkey_table *ibtl_pkey_table_read(struct ib_device *ibdev, u32 port,
					     struct ibtl_pkey_table *old, const atomic_t *swaps)
{
	struct ibtl_pkey_table *table = ERR_PTR(-EAGAIN);
	u16 *slots = NULL;
	int pass;

	for (pass = 0; pass < MAX_PASSES; pass++) {
		int swaps_before = atomic_read_acquire(swaps);
		const void *before = core_table(ibdev, port);

		if (read_slots(ibdev, port, old, &slots))
			return ERR_PTR(-ENOMEM);

		smp_rmb(); /* the slots before the signs of a swap; pairs with ib_core's lock */
		if (core_table(ibdev, port) != before || atomic_read(swaps) != swaps_before)
			continue;

		table = old;
		if (slots && memcmp(slots, old->slots, old->nslots * sizeof(u16)))
			table = build_table(slots, old->nslots) ?: ERR_PTR(-ENOMEM);
		break;
	}
	kvfree(slots);
	return table;
}

static __always_inline u16 driver_pkey(struct ib_device *ibdev, u32 port, u16 index)
{
	u16 pkey;

	if (!ibdev->ops.query_pkey || ibdev->ops.query_pkey(ibdev, port, index, &pkey))
		return cached_pkey(ibdev, port, index);
	return pkey;
}

/* Nearly always, and the timer asks each second. */
static bool driver_agrees(struct ib_device *ibdev, u32 port, const struct ibtl_pkey_table *table)
{
	u16 i;

	for (i = 0; i < table->nslots; i++)
		if (driver_pkey(ibdev, port, i) != table->slots[i])
			return false;
	return true;
}

/* One pass over the driver's table. Returns whether it changed @slots. */
static bool query_slots(struct ib_device *ibdev, u32 port, u16 *slots, u16 nslots)
{
	bool changed = false;
	u16 i, pkey;

	for (i = 0; i < nslots; i++) {
		pkey = driver_pkey(ibdev, port, i);
		changed |= slots[i] != pkey;
		slots[i] = pkey;
	}
	return changed;
}

/* As ibtl_pkey_table_read(), from the driver. A new table is believed when two passes agree. */
struct ibtl_pkey_table *ibtl_pkey_table_query(struct ib_device *ibdev, u32 port,
					      struct ibtl_pkey_table *old)
{
	size_t size = old->nslots * sizeof(u16);
	struct ibtl_pkey_table *table = old;
	int passes = 0;
	u16 *slots;

	if (driver_agrees(ibdev, port, old))
		return old;
	slots = kvmalloc(size, GFP_KERNEL);
	if (!slots)
		return ERR_PTR(-ENOMEM);

	memcpy(slots, old->slots, size);
	while (passes < MAX_PASSES && query_slots(ibdev, port, slots, old->nslots))
		passes++;

	if (passes == MAX_PASSES)
		table = ERR_PTR(-EAGAIN);
	else if (passes && memcmp(slots, old->slots, size))
		table = build_table(slots, old->nslots) ?: ERR_PTR(-ENOMEM);
	kvfree(slots);
	return table;
}

/* Whether ib_core has the same. */
bool ibtl_pkey_table_is_current(const struct ibtl_pkey_table *table, struct ib_device *ibdev,
				u32 port)
{
	u16 i;

	for (i = 0; i < table->nslots; i++)
		if (cached_pkey(ibdev, port, i) != table->slots[i])
			return false;
	return true;
}
