/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_GID_INDEX_H
#define IBTL_PORT_GID_INDEX_H

#include <linux/rhashtable.h>

#include "port/port.h"

/*
 * Says that @port may hold @gid; the port's snapshot has the last word. A node
 * comes before the first snapshot with its GID and goes after the last, so a
 * refresh never makes a reader miss.
 */
struct ibtl_gid_node {
	struct rhlist_head hash_node;
	struct ibt_gid gid;
	struct ibtl_port *port;
	union {
		struct list_head port_node;	/* in port->gid_nodes; no reader uses it */
		struct rcu_head rcu;
	};
};

/* Quicker than jhash, and these keys are the host's own addresses. */
static inline u32 ibtl_gid_hash(const void *key, u32 len, u32 seed)
{
	const struct ibt_gid *gid = key;
	u64 mixed = (gid->gid_prefix + seed) * GOLDEN_RATIO_64 + gid->gid_guid;

	return hash_64(mixed ^ mixed >> 32, 32);
}

static inline int ibtl_gid_differs(struct rhashtable_compare_arg *arg, const void *obj)
{
	const struct ibtl_gid_node *node = obj;

	return !ibtl_gid_equal(arg->key, &node->gid);
}

/* Here, so that a lookup is compiled with its two functions inline. */
static const struct rhashtable_params ibtl_gid_index_params = {
	.head_offset = offsetof(struct ibtl_gid_node, hash_node),
	.key_offset = offsetof(struct ibtl_gid_node, gid),
	.key_len = sizeof(struct ibt_gid),
	.hashfn = ibtl_gid_hash,
	.obj_cmpfn = ibtl_gid_differs,
	.automatic_shrinking = true,
};

extern struct rhltable ibtl_gid_index;

int ibtl_gid_index_init(void);
void ibtl_gid_index_exit(void);
int ibtl_gid_index_extend(struct ibtl_port *port, const struct ibtl_gid_table *old,
			  const struct ibtl_gid_table *next);
void ibtl_gid_index_prune(struct ibtl_port *port, const struct ibtl_gid_table *keep);

/* For rhl_for_each_entry_rcu(); good until the caller's rcu_read_unlock(). */
static inline struct rhlist_head *ibtl_gid_index_lookup(const struct ibt_gid *gid)
{
	return rhltable_lookup(&ibtl_gid_index, gid, ibtl_gid_index_params);
}

#endif /* IBTL_PORT_GID_INDEX_H */
