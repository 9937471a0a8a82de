/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_PKEY_TABLE_H
#define IBTL_PORT_PKEY_TABLE_H

#include <linux/hash.h>
#include <ibtl/pkey.h>

#define IBTL_PKEY_FULL_MEMBER BIT(15)

/*
 * A port's P_Keys; never changes once built. The index is an open-addressed
 * array and not a kernel hash table, which would take many times the room.
 */
struct ibtl_pkey_table {
	struct rcu_head rcu;
	u16 *slots;		/* in this allocation */
	u16 nslots;
	u16 first_full;		/* 0 unless has_full */
	u16 first_member;	/* of either kind; 0 if all slots are empty */
	bool has_full;
	u8 hash_bits;
	u32 hash_mask;
	u16 buckets[];		/* 1 + a P_Key's lowest slot, or 0; at most half are used */
};

struct ibtl_pkey_table *ibtl_pkey_table_empty(u16 nslots);
struct ibtl_pkey_table *ibtl_pkey_table_read(struct ib_device *ibdev, u32 port,
					     struct ibtl_pkey_table *old, const atomic_t *swaps);
struct ibtl_pkey_table *ibtl_pkey_table_query(struct ib_device *ibdev, u32 port,
					      struct ibtl_pkey_table *old);
bool ibtl_pkey_table_is_current(const struct ibtl_pkey_table *table, struct ib_device *ibdev,
				u32 port);

static inline bool ibtl_pkey_is_empty(u16 pkey)
{
	return !(pkey & ~IBTL_PKEY_FULL_MEMBER);
}

/* The bucket that leads to @pkey, or the free one where it belongs. */
static inline u32 ibtl_pkey_probe(const struct ibtl_pkey_table *table, u16 pkey)
{
	u32 i = hash_32(pkey, table->hash_bits);

	while (table->buckets[i] && table->slots[table->buckets[i] - 1] != pkey)
		i = (i + 1) & table->hash_mask;
	return i;
}

static inline bool ibtl_pkey_find(const struct ibtl_pkey_table *table, u16 pkey, u16 *index)
{
	u16 bucket = table->buckets[ibtl_pkey_probe(table, pkey)];

	if (bucket)
		*index = bucket - 1;
	return bucket;
}

#endif /* IBTL_PORT_PKEY_TABLE_H */
