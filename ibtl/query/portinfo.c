// SPDX-License-Identifier: GPL-2.0-only
/* The port queries that sleep: they ask the driver, or allocate their answer. */

#include <linux/slab.h>
#include <ibtl/ibtl.h>

#include "client/client.h"
#include "hca/registry.h"
#include "query/query.h"

enum source { FROM_CACHE, FROM_DEVICE };

static ibt_status_t fresh_state(struct ibtl_hca *hca, u32 num, struct ibt_gid *sgid, u16 *lid)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	ibt_status_t status;

	/* By now the GUID may be another HCA's. */
	if (port)
		ibtl_port_refresh(port);

	rcu_read_lock();
	status = ibtl_cached_port_state(hca, num, sgid, lid);
	rcu_read_unlock();
	return status;
}

ibt_status_t ibt_get_port_state(ibt_hca_hdl_t hca, u32 port, ib_gid_t *sgid, ib_lid_t *lid)
{
	ibt_status_t status = IBTL_BY_HANDLE(hca, ibtl_cached_port_state, port, sgid, lid);

	might_sleep();
	if (status != IBT_HCA_PORT_NOT_ACTIVE)
		return status;
	return IBTL_WITH_HANDLE(hca, fresh_state, port, sgid, lid);
}

ibt_status_t ibt_get_port_state_byguid(ib_guid_t guid, u32 port, ib_gid_t *sgid, ib_lid_t *lid)
{
	ibt_status_t status = IBTL_BY_GUID(guid, ibtl_cached_port_state, port, sgid, lid);

	might_sleep();
	if (status != IBT_HCA_PORT_NOT_ACTIVE)
		return status;
	return IBTL_WITH_GUID(guid, fresh_state, port, sgid, lid);
}

/* The same for every snapshot of a port, and a multiple of a GID's alignment. */
static size_t tables_size(const struct ibtl_port *port)
{
	const struct ibtl_snapshot *snap;
	size_t size;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	size = snap->gids->nslots * sizeof(struct ibt_gid) + snap->pkeys->nslots * sizeof(u16);
	rcu_read_unlock();
	return ALIGN(size, sizeof(u64));
}

/* @tables is zeroed, and has room for tables_size(). */
static void copy_port(const struct ibtl_port *port, struct ibt_hca_portinfo *info, void *tables)
{
	const struct ibtl_gid_entry *entry;
	const struct ibtl_snapshot *snap;

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	*info = snap->info;
	info->p_sgid_tbl = tables;
	info->p_pkey_tbl = (u16 *)&info->p_sgid_tbl[info->p_sgid_tbl_sz];

	ibtl_for_each_gid(entry, snap->gids)
		info->p_sgid_tbl[entry->index] = entry->gid;
	memcpy(info->p_pkey_tbl, snap->pkeys->slots, info->p_pkey_tbl_sz * sizeof(u16));
	rcu_read_unlock();
}

static ibt_status_t no_ports(ibt_status_t status, struct ibt_hca_portinfo **info,
			     unsigned int *nports, unsigned int *size)
{
	if (info)
		*info = NULL;
	if (nports)
		*nports = 0;
	if (size)
		*size = 0;
	return status;
}

static ibt_status_t query_ports(struct ibtl_hca *hca, u32 num, enum source source,
				struct ibt_hca_portinfo **info, unsigned int *nports,
				unsigned int *size)
{
	struct ibt_hca_portinfo *array;
	struct ibtl_port *ports;
	size_t offset, total;
	u32 i, count;

	if (!info || !nports || !size)
		return IBT_INVALID_PARAM;
	count = ibtl_select_ports(hca, num, &ports);
	if (!count)
		return IBT_HCA_PORT_INVALID;

	offset = ALIGN(count * sizeof(*array), sizeof(u64));
	for (total = offset, i = 0; i < count; i++)
		total = size_add(total, tables_size(&ports[i]));

	array = kvzalloc(total, GFP_KERNEL | __GFP_NOWARN);
	if (!array)
		return no_ports(IBT_INSUFF_KERNEL_RESOURCE, info, nports, size);

	for (i = 0; i < count; i++) {
		if (source == FROM_DEVICE)
			ibtl_port_refresh(&ports[i]);
		copy_port(&ports[i], &array[i], (void *)array + offset);
		offset += tables_size(&ports[i]);
	}

	*info = array;
	*nports = count;
	*size = total;
	return IBT_SUCCESS;
}

ibt_status_t ibt_query_hca_ports(ibt_hca_hdl_t hca, u32 port, ibt_hca_portinfo_t **info,
				 uint_t *nports, uint_t *size)
{
	return IBTL_WITH_HANDLE(hca, query_ports, port, FROM_DEVICE, info, nports, size);
}

ibt_status_t ibt_query_hca_ports_byguid(ib_guid_t guid, u32 port, ibt_hca_portinfo_t **info,
					uint_t *nports, uint_t *size)
{
	return IBTL_WITH_HCA(ibtl_hca_get(guid), no_ports(IBT_HCA_INVALID, info, nports, size),
			     query_ports, port, FROM_DEVICE, info, nports, size);
}

ibt_status_t ibtl_cm_query_hca_ports_byguid(ib_guid_t guid, u32 port, ibt_hca_portinfo_t **info,
					    uint_t *nports, uint_t *size)
{
	return IBTL_WITH_HCA(ibtl_hca_get(guid), no_ports(IBT_HCA_INVALID, info, nports, size),
			     query_ports, port, FROM_CACHE, info, nports, size);
}

void ibt_free_portinfo(ibt_hca_portinfo_t *info, uint_t size)
{
	might_sleep();
	kvfree(info);
}
