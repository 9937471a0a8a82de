// SPDX-License-Identifier: GPL-2.0-only
/* The IP addresses of a local GID. */

#include <linux/slab.h>

#include "sa/path.h"

static bool is_wanted(const struct ibt_srcip_attr *attr, const struct ibtl_gid_slot *slot)
{
	u16 index;

	if (attr->sip_zoneid == GLOBAL_ZONEID && !slot->is_source)
		return false;
	if (attr->sip_family && attr->sip_family != ibt_gid_to_ip(attr->sip_gid).family)
		return false;
	return !attr->sip_pkey ||
	       !ibt_find_partition_byguid(slot->guid, slot->port, attr->sip_pkey, &index);
}

/* Returns how many there are, which may be more than @room. */
static u32 list_addresses(const struct ibt_srcip_attr *attr, const struct ibtl_gid_slot *slot,
			  struct ibt_srcip_info *list, u32 room)
{
	if (slot->link_layer != IBT_LINK_LAYER_ROCE)
		return sa_list_ipoib_addresses(attr, list, room);

	list->ip_addr = sa_address_of(attr->sip_gid, slot->ifindex);
	return is_wanted(attr, slot);
}

ibt_status_t ibt_get_src_ip(ibt_srcip_attr_t *attr, ibt_srcip_info_t **list, uint_t *count)
{
	struct ibt_srcip_info *found;
	struct ibtl_gid_slot slot;
	u32 room, needed = 1;

	might_sleep();
	if (!attr || !list || !count)
		return IBT_INVALID_PARAM;

	*list = NULL;
	*count = 0;
	if (ibtl_gid_is_zero(&attr->sip_gid) ||
	    (attr->sip_zoneid != GLOBAL_ZONEID && attr->sip_zoneid != ALL_ZONES))
		return IBT_INVALID_PARAM;
	if (!ibtl_locate_gid(attr->sip_gid, 0, &slot))
		return IBT_SRC_IP_NOT_FOUND;
	if (slot.link_layer == IBT_LINK_LAYER_IWARP)
		return IBT_NOT_SUPPORTED;

	while (needed) {
		room = needed;
		found = kvcalloc(room, sizeof(*found), GFP_KERNEL);
		if (!found)
			return IBT_INSUFF_KERNEL_RESOURCE;

		needed = list_addresses(attr, &slot, found, room);
		if (needed && needed <= room) {
			*list = found;
			*count = needed;
			return IBT_SUCCESS;
		}
		kvfree(found);
	}
	return IBT_SRC_IP_NOT_FOUND;
}

void ibt_free_srcip_info(ibt_srcip_info_t *list, uint_t count)
{
	kvfree(list);
}
