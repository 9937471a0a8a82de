// SPDX-License-Identifier: GPL-2.0-only
/* Finds the usable sources in the cache, and ranks them. It takes no lock. */

#include <linux/sort.h>
#include <rdma/ib_addr.h>

#include "hca/registry.h"
#include "source/source.h"

#define GID_BITS	128
#define IPV4_BITS	32

/* The best so far. They are in order once there is no room left. */
struct ranking {
	struct ibt_source *sources;
	u32 count;
	u32 max;
};

static u64 leading_bits(int count)
{
	return count > 0 ? U64_MAX << (64 - min(count, 64)) : 0;
}

static bool set_subnet(struct ibtl_selector *selector, const struct ibt_source_filter *filter)
{
	int bits = filter->prefix_len;

	selector->family = filter->subnet.family;
	if (selector->family == AF_UNSPEC)
		return !bits;
	if (selector->family == AF_INET)
		bits += GID_BITS - IPV4_BITS;
	else if (selector->family != AF_INET6)
		return false;

	selector->subnet = ibt_ip_to_gid(&filter->subnet);
	selector->mask.gid_prefix = leading_bits(bits);
	selector->mask.gid_guid = leading_bits(bits - 64);
	/* An IPv4 subnet may come in IPv6's spelling. */
	if (ibtl_gid_is_ipv4(&selector->subnet) && bits >= GID_BITS - IPV4_BITS)
		selector->family = AF_INET;
	return bits <= GID_BITS;
}

/* @filter may be NULL. Returns whether it is valid. */
bool ibtl_selector_init(struct ibtl_selector *selector, const struct ibt_source_filter *filter)
{
	static const struct ibt_source_filter anything;

	if (!filter)
		filter = &anything;

	*selector = (struct ibtl_selector){
		.net = filter->net ?: &init_net,
		.pkey = filter->pkey,
		.full_member = filter->full_member,
		.guid = filter->hca_guid,
		.port = filter->port,
	};
	selector->netns = selector->net->ns.inum;
	return filter->pkey != IB_PKEY_INVALID_FULL && set_subnet(selector, filter);
}

static bool gid_fits(const struct ibtl_selector *selector, const struct ibtl_gid_entry *entry)
{
	const struct ibt_gid *gid = &entry->gid;

	if (((gid->gid_guid ^ selector->subnet.gid_guid) & selector->mask.gid_guid) ||
	    ((gid->gid_prefix ^ selector->subnet.gid_prefix) & selector->mask.gid_prefix))
		return false;
	if (selector->family == AF_INET6 && ibtl_gid_is_ipv4(gid))
		return false;
	return entry->up && (!entry->netns || entry->netns == selector->netns);
}

/* Returns false if the port has no P_Key that will do. */
static bool choose_pkey(const struct ibtl_selector *selector, const struct ibtl_pkey_table *table,
			struct ibt_source *source)
{
	u16 full = selector->pkey | IBTL_PKEY_FULL_MEMBER, index;

	if (!table->nslots)
		return !selector->pkey && !selector->full_member;

	if (!selector->pkey)
		index = table->has_full ? table->first_full : table->first_member;
	else if (!ibtl_pkey_find(table, full, &index) &&
		 !ibtl_pkey_find(table, full & ~IBTL_PKEY_FULL_MEMBER, &index))
		return false;

	source->pkey_index = index;
	source->pkey = table->slots[index];
	return !ibtl_pkey_is_empty(source->pkey) &&
	       (!selector->full_member || (source->pkey & IBTL_PKEY_FULL_MEMBER));
}

static int compare_numbers(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Negative if @left is the better. */
static int compare_sources(const void *left, const void *right)
{
	const struct ibt_source *a = left, *b = right;

	return compare_numbers(b->pkey & IBTL_PKEY_FULL_MEMBER, a->pkey & IBTL_PKEY_FULL_MEMBER) ?:
	       compare_numbers(b->rate, a->rate) ?:
	       compare_numbers(ibtl_gid_rank(&a->gid, a->gid_type),
			       ibtl_gid_rank(&b->gid, b->gid_type)) ?:
	       compare_numbers(a->hca_guid, b->hca_guid) ?:
	       compare_numbers(a->port, b->port) ?:
	       compare_numbers(a->gid_index, b->gid_index);
}

static void sort_ranking(struct ranking *ranking)
{
	sort(ranking->sources, ranking->count, sizeof(*ranking->sources), compare_sources, NULL);
}

/* memcpy() keeps the padding zero, so that a watch can compare two lists. */
static void rank_source(struct ranking *ranking, const struct ibt_source *source)
{
	struct ibt_source *first = ranking->sources, *end = first + ranking->count, *place = end;

	if (ranking->count < ranking->max) {
		memcpy(end, source, sizeof(*source));
		if (++ranking->count == ranking->max)
			sort_ranking(ranking);
		return;
	}

	while (place > first && compare_sources(source, place - 1) < 0)
		place--;
	if (place == end)
		return;
	memmove(place + 1, place, (end - place - 1) * sizeof(*source));
	memcpy(place, source, sizeof(*source));
}

static u32 source_mtu(const struct ibtl_snapshot *snap, const struct ibtl_gid_entry *entry)
{
	enum ib_mtu carried = iboe_get_mtu(entry->interface_mtu) ?: IB_MTU_256;

	if (entry->type == IB_GID_TYPE_IB)
		return snap->active_mtu;
	return min_t(u32, snap->active_mtu, ib_mtu_enum_to_int(carried));
}

static void select_on_port(const struct ibtl_selector *selector, struct ibtl_hca *hca,
			   const struct ibtl_port *port, struct ranking *ranking)
{
	const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);
	const struct ibtl_gid_entry *entry;
	struct ibt_source source;

	if (!ibtl_snapshot_usable(snap) || port->only_manages ||
	    (selector->family != AF_UNSPEC && port->link_layer != IBT_LINK_LAYER_ROCE))
		return;

	ibtl_for_each_gid(entry, snap->gids) {
		if (!gid_fits(selector, entry))
			continue;

		memset(&source, 0, sizeof(source));
		if (!choose_pkey(selector, snap->pkeys, &source))
			return;
		source.hca_guid = hca->guid;
		source.gid = entry->gid;
		source.port = port->num;
		source.link_layer = port->link_layer;
		source.gid_type = entry->type;
		source.gid_index = entry->index;
		source.lid = ibtl_snapshot_lid(snap);
		source.mtu = source_mtu(snap, entry);
		source.rate = snap->rate;
		source.ifindex = entry->ifindex;
		strscpy_pad(source.ifname, entry->ifname, sizeof(source.ifname));
		ibtl_hca_name(hca, source.ibdev_name);
		rank_source(ranking, &source);
	}
}

static void select_on_hca(const struct ibtl_selector *selector, struct ibtl_hca *hca,
			  struct ranking *ranking)
{
	struct ibtl_port *port;

	/* ib_core frees a device only a grace period after ibtl has unlisted it. */
	if (READ_ONCE(hca->leaving) || !rdma_dev_access_netns(hca->owner.ibdev, selector->net))
		return;

	ibtl_for_each_port(port, hca)
		if (!selector->port || port->num == selector->port)
			select_on_port(selector, hca, port, ranking);
}

/* Returns how many it stored. */
u32 ibtl_select_sources(const struct ibtl_selector *selector, struct ibt_source *sources, u32 max)
{
	struct ranking ranking = { .sources = sources, .max = max };
	struct ibtl_hca *hca;

	rcu_read_lock();
	ibtl_for_each_hca_rcu(hca)
		if (!selector->guid || hca->guid == selector->guid)
			select_on_hca(selector, hca, &ranking);
	rcu_read_unlock();

	if (ranking.count < max)
		sort_ranking(&ranking);
	return ranking.count;
}

ibt_status_t ibt_get_sources(const struct ibt_source_filter *filter, struct ibt_source *sources,
			     uint_t max, uint_t *count)
{
	struct ibtl_selector selector;

	if (!sources || !count || !ibtl_selector_init(&selector, filter))
		return IBT_INVALID_PARAM;

	*count = ibtl_select_sources(&selector, sources, max);
	return IBT_SUCCESS;
}
