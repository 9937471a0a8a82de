// SPDX-License-Identifier: GPL-2.0-only
/* Finding the port that has a GID. */

#include <ibtl/cm.h>

#include "hca/registry.h"
#include "port/gid_index.h"

/* The newest HCA wins, and then the lowest port. */
static bool outranks(const struct ibtl_port *port, const struct ibtl_port *best)
{
	if (!best)
		return true;
	if (port->owner == best->owner)
		return port->num < best->num;
	return ibtl_owner_hca(port->owner)->serial > ibtl_owner_hca(best->owner)->serial;
}

/* Returns false, and leaves @out alone, unless the port is active and has the GID. */
static bool describe_match(const struct ibtl_port *port, const struct ibt_gid *gid,
			   struct ibtl_cm_hca_port *out)
{
	const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);
	const struct ibtl_gid_entry *entry = ibtl_gid_find(snap->gids, gid);

	if (!entry || !ibtl_snapshot_active(snap))
		return false;

	out->hp_hca_guid = ibtl_owner_hca(port->owner)->guid;
	out->hp_port_guid = snap->gid0.gid_guid;
	out->hp_base_lid = snap->info.p_base_lid;
	out->hp_port = port->num;
	out->hp_sgid_ix = entry->index;
	out->hp_lmc = snap->info.p_lmc;
	out->hp_mtu = snap->info.p_mtu;
	return true;
}

ibt_status_t ibtl_cm_get_hca_port(ib_gid_t gid, ib_guid_t guid, ibtl_cm_hca_port_t *out)
{
	const struct ibtl_port *best = NULL;
	struct rhlist_head *list, *pos;
	struct ibtl_gid_node *node;

	if (!out)
		return IBT_INVALID_PARAM;

	rcu_read_lock();
	list = ibtl_gid_index_lookup(&gid);
	rhl_for_each_entry_rcu(node, pos, list, hash_node) {
		struct ibtl_hca *hca = ibtl_owner_hca(node->port->owner);

		/* Pairs with ibtl_registry_list(), which sets the serial. */
		if (!smp_load_acquire(&hca->listed) || (guid && hca->guid != guid))
			continue;
		if (outranks(node->port, best) && describe_match(node->port, &gid, out))
			best = node->port;
	}
	rcu_read_unlock();

	return best ? IBT_SUCCESS : IBT_INVALID_PARAM;
}
