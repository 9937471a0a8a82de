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

int ibtl_gid_index_init(void);
void ibtl_gid_index_exit(void);
int ibtl_gid_index_extend(struct ibtl_port *port, const struct ibtl_gid_table *old,
			  const struct ibtl_gid_table *next);
void ibtl_gid_index_prune(struct ibtl_port *port, const struct ibtl_gid_table *keep);

/* For rhl_for_each_entry_rcu(); good until the caller's rcu_read_unlock(). */
struct rhlist_head *ibtl_gid_index_lookup(const struct ibt_gid *gid);

#endif /* IBTL_PORT_GID_INDEX_H */
