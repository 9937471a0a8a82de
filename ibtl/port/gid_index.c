// SPDX-License-Identifier: GPL-2.0-only
/* Which ports have a GID as a source, across all HCAs. */

#include <linux/slab.h>

#include "port/gid_index.h"

struct rhltable ibtl_gid_index;

static int add_node(struct ibtl_port *port, const struct ibt_gid *gid)
{
	struct ibtl_gid_node *node;
	int err;

	node = kzalloc(sizeof(*node), GFP_KERNEL);
	if (!node)
		return -ENOMEM;
	node->gid = *gid;
	node->port = port;

	err = rhltable_insert(&ibtl_gid_index, &node->hash_node, ibtl_gid_index_params);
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

		rhltable_remove(&ibtl_gid_index, &node->hash_node, ibtl_gid_index_params);
		list_del(&node->port_node);
		kfree_rcu(node, rcu);
	}
}

int ibtl_gid_index_init(void)
{
	return rhltable_init(&ibtl_gid_index, &ibtl_gid_index_params);
}

void ibtl_gid_index_exit(void)
{
	rhltable_destroy(&ibtl_gid_index);
}
