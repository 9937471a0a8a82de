// SPDX-License-Identifier: GPL-2.0-only
/* The calls that answer from the cache in any context. They write no shared memory. */

#include <ibtl/ibtl.h>

#include "client/client.h"
#include "hca/registry.h"
#include "query/query.h"

static __always_inline ibt_status_t query_hca(struct ibtl_hca *hca, struct ibt_hca_attr *attr)
{
	if (!attr)
		return IBT_INVALID_PARAM;
	ibtl_hca_copy_attr(hca, attr);
	return IBT_SUCCESS;
}

/* Looks for @first, and then for @second if that is another P_Key. */
static __always_inline ibt_status_t find_either(struct ibtl_hca *hca, u32 num, u16 first,
						u16 second, u16 *index)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_pkey_table *table;

	if (!index || ibtl_pkey_is_empty(first))
		return IBT_INVALID_PARAM;
	if (!port)
		return IBT_HCA_PORT_INVALID;

	table = ibtl_port_snapshot(port)->pkeys;
	if (ibtl_pkey_find(table, first, index) ||
	    (second != first && ibtl_pkey_find(table, second, index)))
		return IBT_SUCCESS;
	return IBT_INVALID_PARAM;
}

static __always_inline ibt_status_t read_pkey(struct ibtl_hca *hca, u32 num, u16 index, u16 *pkey)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_pkey_table *table;
	u16 value;

	if (!pkey)
		return IBT_INVALID_PARAM;
	if (!port)
		return IBT_HCA_PORT_INVALID;

	table = ibtl_port_snapshot(port)->pkeys;
	if (index >= table->nslots)
		return IBT_PKEY_IX_ILLEGAL;

	value = table->slots[index];
	*pkey = value;
	return ibtl_pkey_is_empty(value) ? IBT_PKEY_IX_INVALID : IBT_SUCCESS;
}

static ibt_status_t query_port_ext(struct ibtl_hca *hca, u32 num, struct ibt_port_ext *ext)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_snapshot *snap;

	if (!ext)
		return IBT_INVALID_PARAM;
	if (!port)
		return IBT_HCA_PORT_INVALID;

	snap = ibtl_port_snapshot(port);
	*ext = (struct ibt_port_ext){
		.link_layer = port->link_layer,
		.active_mtu = snap->active_mtu,
		.lid = ibtl_snapshot_lid(snap),
		.has_full_pkey = snap->pkeys->has_full,
		.stale = snap->stale,
		.generation = snap->generation,
	};
	return IBT_SUCCESS;
}

static ibt_status_t query_sgid(struct ibtl_hca *hca, u32 num, u16 index,
			       struct ibt_sgid_info *info)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_gid_entry *entry;

	if (!info)
		return IBT_INVALID_PARAM;
	if (!port)
		return IBT_HCA_PORT_INVALID;

	entry = ibtl_gid_at(ibtl_port_snapshot(port)->gids, index);
	if (!entry)
		return IBT_SGID_INVALID;

	*info = (struct ibt_sgid_info){
		.gid = entry->gid,
		.type = entry->type,
		.ifindex = entry->ifindex,
		.netns = entry->netns,
	};
	return IBT_SUCCESS;
}

ibt_status_t ibt_query_hca(ibt_hca_hdl_t hca, ibt_hca_attr_t *attr)
{
	return IBTL_BY_HANDLE(hca, query_hca, attr);
}

ibt_status_t ibt_query_hca_byguid(ib_guid_t guid, ibt_hca_attr_t *attr)
{
	return IBTL_BY_GUID(guid, query_hca, attr);
}

ibt_status_t ibt_pkey2index(ibt_hca_hdl_t hca, u32 port, ib_pkey_t pkey, u16 *index)
{
	return IBTL_BY_HANDLE(hca, find_either, port, pkey, pkey, index);
}

ibt_status_t ibt_pkey2index_byguid(ib_guid_t guid, u32 port, ib_pkey_t pkey, u16 *index)
{
	return IBTL_BY_GUID(guid, find_either, port, pkey, pkey, index);
}

ibt_status_t ibt_find_partition(ibt_hca_hdl_t hca, u32 port, ib_pkey_t pkey, u16 *index)
{
	return IBTL_BY_HANDLE(hca, find_either, port, pkey | IBTL_PKEY_FULL_MEMBER,
			      pkey & ~IBTL_PKEY_FULL_MEMBER, index);
}

ibt_status_t ibt_find_partition_byguid(ib_guid_t guid, u32 port, ib_pkey_t pkey, u16 *index)
{
	return IBTL_BY_GUID(guid, find_either, port, pkey | IBTL_PKEY_FULL_MEMBER,
			    pkey & ~IBTL_PKEY_FULL_MEMBER, index);
}

ibt_status_t ibt_index2pkey(ibt_hca_hdl_t hca, u32 port, u16 index, ib_pkey_t *pkey)
{
	return IBTL_BY_HANDLE(hca, read_pkey, port, index, pkey);
}

ibt_status_t ibt_index2pkey_byguid(ib_guid_t guid, u32 port, u16 index, ib_pkey_t *pkey)
{
	return IBTL_BY_GUID(guid, read_pkey, port, index, pkey);
}

ibt_status_t ibt_get_cached_port_state(ibt_hca_hdl_t hca, u32 port, ib_gid_t *sgid, ib_lid_t *lid)
{
	return IBTL_BY_HANDLE(hca, ibtl_cached_port_state, port, sgid, lid);
}

ibt_status_t ibt_query_port_ext(ibt_hca_hdl_t hca, u32 port, struct ibt_port_ext *ext)
{
	return IBTL_BY_HANDLE(hca, query_port_ext, port, ext);
}

ibt_status_t ibt_query_sgid(ibt_hca_hdl_t hca, u32 port, u16 index, struct ibt_sgid_info *info)
{
	return IBTL_BY_HANDLE(hca, query_sgid, port, index, info);
}
