// SPDX-License-Identifier: GPL-2.0-only
/* Lists of the GIDs of active ports, from which a path could start. */

#include <linux/slab.h>
#include <linux/sort.h>
#include <ibtl/cm.h>

#include "hca/registry.h"

#define ALL_PATH_FLAGS (IBT_PATH_APM | IBT_PATH_AVAIL | IBT_PATH_PERF | IBT_PATH_MULTI_SVC_DEST | \
			IBT_PATH_HOP | IBT_PATH_PKEY)

struct sources {
	/* What is wanted; 0 is any. */
	u64 guid;
	u32 port;
	u32 min_mtu;
	bool needs_apm;

	struct ibtl_cm_port_list *list;
	u32 room;
	u32 count;		/* goes on past the room */
	bool hca_found;
	ibt_status_t why_none;
};

static void gather_rank(struct sources *found, const struct ibtl_port *port,
			const struct ibtl_snapshot *snap, u32 rank, bool multi_sm)
{
	const struct ibtl_gid_entry *entry;

	ibtl_for_each_gid(entry, snap->gids) {
		if (!entry->is_source || ibtl_gid_rank(&entry->gid, entry->type) != rank)
			continue;
		if (found->count < found->room)
			found->list[found->count] = (struct ibtl_cm_port_list){
				.p_hca_guid = ibtl_owner_hca(port->owner)->guid,
				.p_sgid = entry->gid,
				.p_base_lid = snap->info.p_base_lid,
				.p_mtu = snap->info.p_mtu,
				.p_sgid_ix = entry->index,
				.p_port_num = port->num,
				.p_multism = multi_sm,
				.p_multi = multi_sm ? IBTL_CM_MULTI_SM : IBTL_CM_SIMPLE_SETUP,
			};
		found->count++;
	}
}

static void gather_port(struct sources *found, const struct ibtl_port *port, bool multi_sm)
{
	u32 rank, ranks = port->link_layer == IBT_LINK_LAYER_ROCE ? IBTL_GID_RANKS : 1;
	const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);

	if (!ibtl_snapshot_active(snap)) {
		found->why_none = IBT_HCA_PORT_NOT_ACTIVE;
		return;
	}
	if (port->only_manages || snap->info.p_mtu < found->min_mtu)
		return;

	for (rank = 0; rank < ranks; rank++)
		gather_rank(found, port, snap, rank, multi_sm);
}

static void gather_hca(struct ibtl_hca *hca, void *data)
{
	struct sources *found = data;
	struct ibtl_port *port;
	bool multi_sm;

	if (found->guid && hca->guid != found->guid)
		return;

	found->hca_found = true;
	if (found->needs_apm && !(hca->attr.hca_flags & IBT_HCA_AUTO_PATH_MIG)) {
		found->why_none = IBT_APM_NOT_SUPPORTED;
		return;
	}

	multi_sm = ibtl_hca_multi_sm(hca);
	rcu_read_lock();
	ibtl_for_each_port(port, hca)
		if (!found->port || port->num == found->port)
			gather_port(found, port, multi_sm);
	rcu_read_unlock();
}

/* The list is by HCA, port, rank and slot. It is NULL if empty, and without memory (false). */
static bool gather(struct sources *found)
{
	for (;;) {
		found->count = 0;
		found->hca_found = false;
		found->why_none = IBT_NO_HCAS_AVAILABLE;
		ibtl_registry_for_each(gather_hca, found);
		if (found->count && found->count <= found->room)
			return true;

		kvfree(found->list);
		found->list = NULL;
		if (!found->count)
			return true;

		/* The first pass only counts. Spare room lets the tables grow before the next. */
		found->room = found->count + found->count / 8;
		found->list = kvcalloc(found->room, sizeof(*found->list),
				       GFP_KERNEL | __GFP_NOWARN);
		if (!found->list)
			return false;
	}
}

/* A path and its alternate must start at one HCA: the first that has two sources, if any has. */
static void keep_one_hca(struct sources *found)
{
	struct ibtl_cm_port_list *list = found->list;
	u32 first, end;

	for (first = 0; first + 1 < found->count; first++)
		if (list[first].p_hca_guid == list[first + 1].p_hca_guid)
			break;
	if (first + 1 == found->count)
		first = 0;

	for (end = first; end < found->count; end++)
		if (list[end].p_hca_guid != list[first].p_hca_guid)
			break;

	found->count = end - first;
	memmove(list, &list[first], found->count * sizeof(*list));
}

static int compare_mtu(const void *left, const void *right)
{
	const struct ibtl_cm_port_list *a = left, *b = right;

	return (int)b->p_mtu - (int)a->p_mtu ?: (int)a->p_count - (int)b->p_count;
}

static void sort_by_mtu(struct ibtl_cm_port_list *list, u32 count)
{
	u32 i;

	/* sort() is not stable, so p_count holds each entry's old place meanwhile. */
	for (i = 0; i < count; i++)
		list[i].p_count = i;
	sort(list, count, sizeof(*list), compare_mtu, NULL);
}

static void alternate_hcas(struct ibtl_cm_port_list *list, u32 count)
{
	struct ibtl_cm_port_list next;
	u32 i, other;

	for (i = 1; i < count; i++) {
		for (other = i; list[other].p_hca_guid == list[i - 1].p_hca_guid;)
			if (++other == count)
				return;

		next = list[other];
		memmove(&list[i + 1], &list[i], (other - i) * sizeof(*list));
		list[i] = next;
	}
}

static void prefer_gid(struct ibtl_cm_port_list *list, u32 count, const struct ibt_gid *gid)
{
	struct ibtl_cm_port_list *entry, *best = NULL;

	for (entry = list; entry < list + count; entry++) {
		if (ibtl_gid_equal(&entry->p_sgid, gid)) {
			best = entry;
			break;
		}
		if (!best && gid->gid_guid && entry->p_sgid.gid_guid == gid->gid_guid)
			best = entry;
	}
	if (best)
		swap(*list, *best);
}

static void mark_entries(struct ibtl_cm_port_list *list, u32 count)
{
	u8 multi_hca = 0;
	u32 i;

	for (i = 0; i < count; i++)
		if (list[i].p_hca_guid != list[0].p_hca_guid)
			multi_hca = IBTL_CM_MULTI_HCA;

	for (i = 0; i < count; i++) {
		list[i].p_count = count;
		list[i].p_multi |= multi_hca;
	}
}

static u32 least_mtu(const struct ibt_mtu_req *request)
{
	u32 mtu = min_t(u32, request->r_mtu, U8_MAX);

	if (mtu && request->r_selector == IBT_GT)
		return mtu + 1;
	return request->r_selector == IBT_EQU ? mtu : 0;
}

ibt_status_t ibtl_cm_get_active_plist(ibt_path_attr_t *attr, ibt_path_flags_t flags,
				      ibtl_cm_port_list_t **list)
{
	struct sources found = { .needs_apm = flags & IBT_PATH_APM };

	might_sleep();
	if (!attr || !list || (flags & ~ALL_PATH_FLAGS))
		return IBT_INVALID_PARAM;

	*list = NULL;
	found.guid = attr->pa_hca_guid;
	found.port = attr->pa_hca_port_num;
	found.min_mtu = least_mtu(&attr->pa_mtu);
	if (!gather(&found))
		return IBT_INSUFF_KERNEL_RESOURCE;
	if (!found.count)
		return found.why_none;

	if (flags & IBT_PATH_APM) {
		keep_one_hca(&found);
		attr->pa_hca_guid = found.list->p_hca_guid;
	} else if (flags & IBT_PATH_AVAIL) {
		sort_by_mtu(found.list, found.count);
		alternate_hcas(found.list, found.count);
	} else if (attr->pa_mtu.r_selector == IBT_GT) {
		sort_by_mtu(found.list, found.count);
	}
	prefer_gid(found.list, found.count, &attr->pa_sgid);
	mark_entries(found.list, found.count);

	*list = found.list;
	return IBT_SUCCESS;
}

void ibtl_cm_free_active_plist(ibtl_cm_port_list_t *list)
{
	might_sleep();
	kvfree(list);
}

static ibt_status_t copy_companions(const struct sources *found, const struct ibt_gid *gid,
				    struct ibt_gid **gids, unsigned int *count)
{
	u32 i, others = 0;

	for (i = 0; i < found->count; i++)
		others += !ibtl_gid_equal(&found->list[i].p_sgid, gid);
	if (!others)
		return found->hca_found ? IBT_GIDS_NOT_FOUND : IBT_NO_HCAS_AVAILABLE;

	*gids = kvmalloc_array(others, sizeof(**gids), GFP_KERNEL);
	if (!*gids)
		return IBT_INSUFF_KERNEL_RESOURCE;

	for (i = 0; i < found->count; i++)
		if (!ibtl_gid_equal(&found->list[i].p_sgid, gid))
			(*gids)[(*count)++] = found->list[i].p_sgid;
	return IBT_SUCCESS;
}

ibt_status_t ibtl_cm_get_local_comp_gids(ib_guid_t guid, ib_gid_t gid, ib_gid_t **gids,
					 uint_t *count)
{
	struct sources found = { .guid = guid };
	ibt_status_t status;

	might_sleep();
	if (!gids || !count)
		return IBT_INVALID_PARAM;

	*gids = NULL;
	*count = 0;
	if (!guid)
		return IBT_NO_HCAS_AVAILABLE;
	if (!gather(&found))
		return IBT_INSUFF_KERNEL_RESOURCE;

	status = copy_companions(&found, &gid, gids, count);
	kvfree(found.list);
	return status;
}
