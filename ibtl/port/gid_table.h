/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_GID_TABLE_H
#define IBTL_PORT_GID_TABLE_H

#include <linux/hash.h>
#include <linux/if.h>

#include "gid.h"

/* An occupied slot. Its padding is zeroed, so entries compare with memcmp(). */
struct ibtl_gid_entry {
	struct ibt_gid gid;
	int ifindex;
	u32 netns;
	u16 index;
	u8 type;
	bool up;		/* its interface is, or it has none */

	/* A change from here on makes no event. */
	char ifname[IFNAMSIZ];
	u16 interface_mtu;
	bool is_source;		/* it is up, and for the initial namespace */
};

/* A port's occupied GID slots; never changes once built. */
struct ibtl_gid_table {
	struct rcu_head rcu;
	u16 *buckets;		/* open-addressed: 1 + the position of a GID's best source, or 0 */
	u16 nslots;		/* empty ones too */
	u16 count;
	u8 hash_bits;
	u32 hash_mask;
	struct ibtl_gid_entry entries[];	/* by index */
};

#define ibtl_for_each_gid(entry, table) \
	for (entry = (table)->entries; entry < (table)->entries + (table)->count; entry++)

struct ibtl_gid_table *ibtl_gid_table_empty(u16 nslots);
struct ibtl_gid_table *ibtl_gid_table_read(struct ib_device *ibdev, u32 port,
					   struct ibtl_gid_table *old, bool from_driver);
bool ibtl_gid_table_is_current(const struct ibtl_gid_table *table, struct ib_device *ibdev,
			       u32 port);
bool ibtl_gid_tables_differ(const struct ibtl_gid_table *a, const struct ibtl_gid_table *b);
const struct ibtl_gid_entry *ibtl_gid_at(const struct ibtl_gid_table *table, u16 index);

static inline bool ibtl_gid_equal(const struct ibt_gid *a, const struct ibt_gid *b)
{
	return a->gid_guid == b->gid_guid && a->gid_prefix == b->gid_prefix;
}

#define IBTL_GID_RANKS 6

/* Lower is better. Routers forward only RoCE v2, and no link-local address. */
static inline u32 ibtl_gid_rank(const struct ibt_gid *gid, enum ib_gid_type type)
{
	u32 rank = type == IB_GID_TYPE_ROCE ? IBTL_GID_RANKS / 2 : 0;

	if (type == IB_GID_TYPE_IB || ibtl_gid_is_ipv4(gid))
		return rank;
	return rank + (ibtl_gid_is_link_local(gid) ? 2 : 1);
}

/* The bucket that leads to @gid, or the free one where it belongs. */
static inline u16 *ibtl_gid_probe(const struct ibtl_gid_table *table, const struct ibt_gid *gid)
{
	u32 i = hash_64(gid->gid_prefix * GOLDEN_RATIO_64 + gid->gid_guid, table->hash_bits);

	while (table->buckets[i] &&
	       !ibtl_gid_equal(&table->entries[table->buckets[i] - 1].gid, gid))
		i = (i + 1) & table->hash_mask;
	return &table->buckets[i];
}

/* Finds only sources. Of several with @gid, RoCE v2 wins over v1, and then the lowest slot. */
static inline const struct ibtl_gid_entry *ibtl_gid_find(const struct ibtl_gid_table *table,
							 const struct ibt_gid *gid)
{
	u16 bucket = *ibtl_gid_probe(table, gid);

	return bucket ? &table->entries[bucket - 1] : NULL;
}

#endif /* IBTL_PORT_GID_TABLE_H */
