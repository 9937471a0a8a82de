// SPDX-License-Identifier: GPL-2.0-only
/* Whole lists of sources, and finding a GID in any namespace. */

#include <linux/slab.h>
#include <linux/sort.h>
#include <ibtl/cm.h>

#include "compat.h"
#include "hca/registry.h"
#include "source/source.h"

#define SPARE_ROOM 4

/* Returns false without memory, and then the array is NULL. */
bool ibtl_list_sources(const struct ibtl_selector *selector, u32 expected,
		       struct ibtl_source_list *list)
{
	u32 room;

	for (room = expected + SPARE_ROOM;; room *= 4) {
		list->sources = kvmalloc_array(room, sizeof(*list->sources), GFP_KERNEL);
		if (!list->sources)
			return false;
		list->count = ibtl_select_sources(selector, list->sources, room);
		if (list->count < room)
			return true;
		kvfree(list->sources);
	}
}

static u64 serial_of(u64 guid)
{
	struct ibtl_hca *hca;
	u64 serial;

	rcu_read_lock();
	hca = ibtl_hca_find_rcu(guid);
	serial = hca ? hca->serial : 0;
	rcu_read_unlock();
	return serial;
}

static int compare_for_paths(const void *left, const void *right)
{
	const struct ibt_source *a = left, *b = right;
	int rank = ibtl_gid_rank(&a->gid, a->gid_type) - ibtl_gid_rank(&b->gid, b->gid_type);

	if (a->hca_guid != b->hca_guid)
		return serial_of(a->hca_guid) > serial_of(b->hca_guid) ? -1 : 1;
	if (a->port != b->port)
		return a->port < b->port ? -1 : 1;
	return rank ?: a->gid_index - b->gid_index;
}

/* In the order of ibtl_cm_get_active_plist(). On failure there is nothing to free. */
ibt_status_t ibtl_list_path_sources(const struct ibt_source_filter *filter,
				    struct ibtl_source_list *list)
{
	struct ibtl_selector selector;

	if (!ibtl_selector_init(&selector, filter))
		return IBT_INVALID_PARAM;
	if (!ibtl_list_sources(&selector, 0, list))
		return IBT_INSUFF_KERNEL_RESOURCE;
	sort(list->sources, list->count, sizeof(*list->sources), compare_for_paths, NULL);
	return IBT_SUCCESS;
}

IBTL_EXPORT_INTERNAL(ibtl_list_path_sources);

static bool locate_on_port(struct ibtl_port *port, const struct ibt_gid *gid,
			   struct ibtl_gid_slot *slot)
{
	const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);
	const struct ibtl_gid_entry *entry, *best = NULL;

	ibtl_for_each_gid(entry, snap->gids)
		if (entry->up && ibtl_gid_equal(&entry->gid, gid) &&
		    (!best || entry->type > best->type))
			best = entry;
	best = ibtl_gid_find(snap->gids, gid) ?: best;
	if (!best || !ibtl_snapshot_active(snap))
		return false;

	*slot = (struct ibtl_gid_slot){
		.guid = ibtl_owner_hca(port->owner)->guid,
		.port = port->num,
		.link_layer = port->link_layer,
		.index = best->index,
		.ifindex = best->ifindex,
		.netns = best->netns,
		.is_source = best->is_source,
	};
	return true;
}

/* On an active port: in the initial namespace if that has it, else in any. @guid may be 0. */
bool ibtl_locate_gid(struct ibt_gid gid, u64 guid, struct ibtl_gid_slot *slot)
{
	struct ibtl_cm_hca_port initial = { .hp_hca_guid = guid };
	struct ibtl_port *port;
	struct ibtl_hca *hca;
	bool found = false;

	ibtl_cm_get_hca_port(gid, guid, &initial);
	rcu_read_lock();
	ibtl_for_each_hca_rcu(hca) {
		if (initial.hp_hca_guid && hca->guid != initial.hp_hca_guid)
			continue;
		ibtl_for_each_port(port, hca)
			if (!found && (!initial.hp_port || port->num == initial.hp_port))
				found = locate_on_port(port, &gid, slot);
	}
	rcu_read_unlock();
	return found;
}

IBTL_EXPORT_INTERNAL(ibtl_locate_gid);

/* The active port whose first GID has this second half. */
bool ibtl_locate_port_guid(u64 port_guid, struct ibtl_gid_slot *slot)
{
	struct ibtl_port *port;
	struct ibtl_hca *hca;
	struct ibt_gid gid;
	bool found = false;

	rcu_read_lock();
	ibtl_for_each_hca_rcu(hca) {
		ibtl_for_each_port(port, hca) {
			gid = ibtl_port_snapshot(port)->gid0;
			if (!found && gid.gid_guid == port_guid)
				found = locate_on_port(port, &gid, slot);
		}
	}
	rcu_read_unlock();
	return found;
}

IBTL_EXPORT_INTERNAL(ibtl_locate_port_guid);
