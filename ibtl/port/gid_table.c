// SPDX-License-Identifier: GPL-2.0-only
/* Copies a port's GIDs from ib_core's cache or the driver, and indexes them. */

#include <linux/bsearch.h>
#include <linux/log2.h>
#include <linux/netdevice.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "port/gid_table.h"
#include "port/netdev.h"

static struct ibtl_gid_table *build_table(const struct ibtl_gid_entry *entries, u16 count,
					  u16 nslots)
{
	u32 nbuckets = roundup_pow_of_two(2 * max_t(u32, count, 1));
	struct ibtl_gid_table *table;
	u16 i;

	table = kvzalloc(struct_size(table, entries, count) + nbuckets * sizeof(u16), GFP_KERNEL);
	if (!table)
		return NULL;

	table->buckets = (u16 *)&table->entries[count];
	table->nslots = nslots;
	table->count = count;
	table->hash_bits = ilog2(nbuckets);
	table->hash_mask = nbuckets - 1;

	for (i = 0; i < count; i++) {
		u16 *bucket = ibtl_gid_probe(table, &entries[i].gid);

		memcpy(&table->entries[i], &entries[i], sizeof(*entries));
		if (entries[i].is_source &&
		    (!*bucket || entries[i].type > entries[*bucket - 1].type))
			*bucket = i + 1;
	}
	return table;
}

struct ibtl_gid_table *ibtl_gid_table_empty(u16 nslots)
{
	return build_table(NULL, 0, nslots);
}

static int compare_index(const void *index, const void *entry)
{
	return *(const u16 *)index - ((const struct ibtl_gid_entry *)entry)->index;
}

const struct ibtl_gid_entry *ibtl_gid_at(const struct ibtl_gid_table *table, u16 index)
{
	return bsearch(&index, table->entries, table->count, sizeof(*table->entries),
		       compare_index);
}

/*
 * Returns whether the slot is occupied. An unused InfiniBand slot still holds
 * the prefix; elsewhere half of a real GID may be zero.
 */
static bool convert_gid(struct ib_device *ibdev, u32 port, const union ib_gid *raw,
			struct ibt_gid *gid)
{
	gid->gid_prefix = be64_to_cpu(raw->global.subnet_prefix);
	gid->gid_guid = be64_to_cpu(raw->global.interface_id);
	return gid->gid_guid || (gid->gid_prefix && !rdma_protocol_ib(ibdev, port));
}

/* The port that is being read, and the entries so far. */
struct reading {
	struct ib_device *ibdev;
	u32 port;
	bool in_init_net;
	const struct ibtl_gid_table *old;
	struct ibtl_gid_entry *entries;		/* NULL while they are the first of @old */
	u32 count;
	u32 room;
};

/* As for a GID without an interface. */
static void init_entry(const struct reading *reading, u16 index, struct ibtl_gid_entry *entry)
{
	memset(entry, 0, sizeof(*entry));
	entry->index = index;
	entry->up = true;
	entry->is_source = reading->in_init_net;
}

/* Returns false if ib_core has dropped the entry meanwhile. */
static bool copy_interface(const struct ib_gid_attr *attr, struct ibtl_gid_entry *entry)
{
	struct net_device *ndev;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(attr);
	if (!IS_ERR(ndev)) {
		entry->ifindex = READ_ONCE(ndev->ifindex);
		entry->netns = dev_net(ndev)->ns.inum;
		entry->up = ibtl_netdev_is_up(ndev);
		entry->interface_mtu = min_t(u32, READ_ONCE(ndev->mtu), U16_MAX);
		entry->is_source &= entry->up && entry->netns == init_net.ns.inum;
		/* Its last byte is always NUL. With many GIDs, strscpy_pad() is too slow. */
		memcpy(entry->ifname, ndev->name, sizeof(entry->ifname));
	}
	rcu_read_unlock();

	return !IS_ERR(ndev) ||
	       (PTR_ERR(ndev) == -ENODEV && !rdma_protocol_roce(attr->device, attr->port_num));
}

/* Not on RoCE, where the table is ib_core's own, and it tells the driver. */
static int query_driver(const struct reading *reading, u16 index, union ib_gid *raw)
{
	struct ib_device *ibdev = reading->ibdev;

	if (!ibdev->ops.query_gid)
		return -EOPNOTSUPP;
	return ibdev->ops.query_gid(ibdev, reading->port, index, raw);
}

/*
 * ib_core rewrites a table that is not RoCE's by deleting and adding each
 * entry, and tells nobody. So a GID that seems to have gone is only believed
 * gone if the driver agrees.
 */
static bool bridge_hole(const struct reading *reading, u16 index, struct ibtl_gid_entry *entry)
{
	const struct ibtl_gid_entry *before;
	union ib_gid raw;

	if (rdma_protocol_roce(reading->ibdev, reading->port))
		return false;

	before = ibtl_gid_at(reading->old, index);
	if (!before)
		return false;

	memcpy(entry, before, sizeof(*entry));
	return query_driver(reading, index, &raw) ||
	       convert_gid(reading->ibdev, reading->port, &raw, &entry->gid);
}

/* Returns whether the slot is occupied. */
static __always_inline bool read_slot(const struct reading *reading, u16 index,
				      struct ibtl_gid_entry *entry)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(reading->ibdev, reading->port, index);
	bool occupied, present;

	if (IS_ERR(attr))
		return bridge_hole(reading, index, entry);

	init_entry(reading, index, entry);
	entry->type = attr->gid_type;
	occupied = convert_gid(reading->ibdev, reading->port, &attr->gid, &entry->gid);
	present = copy_interface(attr, entry);
	rdma_put_gid_attr(attr);

	return present ? occupied : bridge_hole(reading, index, entry);
}

/* The same, with the driver's value if it gives one. */
static bool read_driver_slot(const struct reading *reading, u16 index, struct ibtl_gid_entry *entry)
{
	bool iwarp = rdma_protocol_iwarp(reading->ibdev, reading->port);
	struct ibt_gid gid;
	union ib_gid raw;

	if (query_driver(reading, index, &raw))
		return read_slot(reading, index, entry);
	if (!convert_gid(reading->ibdev, reading->port, &raw, &gid))
		return false;

	/* Only ib_core knows the interface of an iWARP GID. */
	if (!iwarp || !read_slot(reading, index, entry))
		init_entry(reading, index, entry);
	entry->gid = gid;
	return true;
}

/* Entries are copied only from the first that is new. */
static bool note_entry(struct reading *reading, const struct ibtl_gid_entry *entry)
{
	const struct ibtl_gid_table *old = reading->old;
	struct ibtl_gid_entry *larger;

	if (!reading->entries && reading->count < old->count &&
	    !memcmp(entry, &old->entries[reading->count], sizeof(*entry))) {
		reading->count++;
		return true;
	}

	if (reading->count >= reading->room) {
		reading->room = max_t(u32, 2 * reading->count, old->count) + 4;
		larger = kvmalloc_array(reading->room, sizeof(*larger), GFP_KERNEL);
		if (!larger)
			return false;
		memcpy(larger, reading->entries ?: old->entries, reading->count * sizeof(*larger));
		kvfree(reading->entries);
		reading->entries = larger;
	}
	memcpy(&reading->entries[reading->count++], entry, sizeof(*entry));
	return true;
}

/* Returns @old if nothing changed, else a new table, or NULL without memory. */
struct ibtl_gid_table *ibtl_gid_table_read(struct ib_device *ibdev, u32 port,
					   struct ibtl_gid_table *old, bool from_driver)
{
	struct reading reading = {
		.ibdev = ibdev,
		.port = port,
		.in_init_net = rdma_dev_access_netns(ibdev, &init_net),
		.old = old,
	};
	struct ibtl_gid_table *table = old;
	struct ibtl_gid_entry entry;
	u16 i;

	for (i = 0; table && i < old->nslots; i++) {
		bool occupied = from_driver ? read_driver_slot(&reading, i, &entry) :
					      read_slot(&reading, i, &entry);

		if (occupied && !note_entry(&reading, &entry))
			table = NULL;
	}

	if (table && (reading.entries || reading.count != old->count))
		table = build_table(reading.entries ?: old->entries, reading.count, old->nslots);
	kvfree(reading.entries);
	return table;
}

/* Compares the values alone with ib_core's. Never sleeps, and never asks the driver. */
bool ibtl_gid_table_is_current(const struct ibtl_gid_table *table, struct ib_device *ibdev,
			       u32 port)
{
	u16 i, seen = 0;

	for (i = 0; i < table->nslots; i++) {
		struct ibt_gid gid;
		union ib_gid raw;

		if (rdma_query_gid(ibdev, port, i, &raw) || !convert_gid(ibdev, port, &raw, &gid))
			continue;
		if (seen == table->count || table->entries[seen].index != i ||
		    !ibtl_gid_equal(&table->entries[seen].gid, &gid))
			return false;
		seen++;
	}
	return seen == table->count;
}

/* Whether a client could tell them apart. */
bool ibtl_gid_tables_differ(const struct ibtl_gid_table *a, const struct ibtl_gid_table *b)
{
	u16 i;

	if (a == b)
		return false;
	if (a->count != b->count)
		return true;

	for (i = 0; i < a->count; i++)
		if (memcmp(&a->entries[i], &b->entries[i], offsetof(struct ibtl_gid_entry, ifname)))
			return true;
	return false;
}
