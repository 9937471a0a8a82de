/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for a connection manager. Any module may call them. */
#ifndef _IBTL_CM_H
#define _IBTL_CM_H

#include <ibtl/port_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

/**
 * struct ibtl_cm_hca_port - where a GID was found
 * @hp_hca_guid: the HCA
 * @hp_port_guid: the GUID half of the port's GID slot 0
 * @hp_base_lid: the port's base LID
 * @hp_port: the port
 * @hp_sgid_ix: the slot that holds the GID
 * @hp_lmc: the port's LMC
 * @hp_mtu: the port's p_mtu
 */
struct ibtl_cm_hca_port {
	ib_guid_t hp_hca_guid;
	ib_guid_t hp_port_guid;
	ib_lid_t hp_base_lid;
	u32 hp_port;
	u16 hp_sgid_ix;
	u8 hp_lmc:3;
	ib_mtu_t hp_mtu;
};

typedef struct ibtl_cm_hca_port ibtl_cm_hca_port_t;

/**
 * ibtl_cm_get_hca_port() - find a GID on the active ports
 * @gid: the GID; an IPv4 address is ::ffff:a.b.c.d
 * @guid: the HCA to search, or 0 for all
 * @out: receives the match
 *
 * Of several matches the newest HCA wins, then the lowest port, then RoCE v2
 * before v1, then the lowest slot.
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, or %IBT_INVALID_PARAM (no match, or @out is NULL).
 */
ibt_status_t ibtl_cm_get_hca_port(ib_gid_t gid, ib_guid_t guid, ibtl_cm_hca_port_t *out);

/**
 * ibtl_cm_query_hca_ports_byguid() - ibt_query_hca_ports_byguid() from the cache alone
 * @guid: the HCA
 * @port: the port, or 0 for all in order
 * @info: receives an array, for ibt_free_portinfo()
 * @nports: receives the length of the array
 * @size: receives the size of the allocation
 *
 * Context: Sleeps.
 * Return: As ibt_query_hca_ports_byguid().
 */
ibt_status_t ibtl_cm_query_hca_ports_byguid(ib_guid_t guid, u32 port, ibt_hca_portinfo_t **info,
					    uint_t *nports, uint_t *size);

#endif /* _IBTL_CM_H */
