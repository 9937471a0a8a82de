// SPDX-License-Identifier: GPL-2.0-only
/* Which ports hold a GID, across all HCAs. */

#include <linux/slab.h>

#include "port/gid_index.h"

static int gid_differs(struct rhashtable_compare_arg *arg, const void *obj)
{
	const struct ibtl_gid_node *node = obj;

	return !ibtl_gid_equal(arg->key, &node->gid);
}

static const struct rhashtable_params index_params = {
	.head_offset = offsetof(struct ibtl_gid_node, hash_node),
	.key_offset = offsetof(struct ibtl_gid_node, gid),
	.key_len = sizeof(struct ibt_gid),
	.obj_cmpfn = gid_differs,
	.automatic_shrinking = true,
};

static struct rhltable gid_index;

struct rhlist_head *ibtl_gid_index_lookup(const struct ibt_gid *gid)
{
	return rhltable_lookup(&gid_index, gid, index_params);
}

static int add_node(struct ibtl_port *port, const struct ibt_gid *gid)
{
	struct ibtl_gid_node *node;
	int err;

	node = kzalloc(sizeof(*node), GFP_KERNEL);
	if (!node)
		return -ENOMEM;
	node->gid = *gid;
	node->port = port;

	err = rhltable_insert(&gid_index, &node->hash_node, index_params);
	if (err) {
		kfree(node);
		return err;
	}
	list_add(&node->port_node, &port->gid_nodes);
	return 0;
}

/* Adds the GIDs that @next has and @old lacks: all of them, or none. */
int ibtl_gid_index_extend(struct ibtl_port *port, const struct ibtl_gid_table *old,
			  const struct ibtl_gid_table *next)
{
	const struct ibtl_gid_entry *entry;
	int err;

	lockdep_assert_held(&port->refresh_lock);

	ibtl_for_each_gid(entry, next) {
		if (ibtl_gid_find(old, &entry->gid) || ibtl_gid_find(next, &entry->gid) != entry)
			continue;

		err = add_node(port, &entry->gid);
		if (err) {
			ibtl_gid_index_prune(port, old);
			return err;
		}
	}
	return 0;
}

/* Drops the port's GIDs that are not in @keep; all of them if that is NULL. */
void ibtl_gid_index_prune(struct ibtl_port *port, const struct ibtl_gid_table *keep)
{
	struct ibtl_gid_node *node, *tmp;

	lockdep_assert_held(&port->refresh_lock);

	list_for_each_entry_safe(node, tmp, &port->gid_nodes, port_node) {
		if (keep && ibtl_gid_find(keep, &node->gid))
			continue;

		rhltable_remove(&gid_index, &node->hash_node, index_params);
		list_del(&node->port_node);
		kfree_rcu(node, rcu);
	}
}

int ibtl_gid_index_init(void)
{
	return rhltable_init(&gid_index, &index_params);
}

void ibtl_gid_index_exit(void)
{
	rhltable_destroy(&gid_index);
}
