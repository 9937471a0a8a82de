/* SPDX-License-Identifier: GPL-2.0-only */
/* Querying and modifying ports. */
#ifndef _IBTL_PORT_H
#define _IBTL_PORT_H

#include <ibtl/port_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

typedef enum {
	IBT_PORT_NO_FLAGS	= 0,
	IBT_PORT_RESET_QKEY	= 0x1,
	IBT_PORT_RESET_SM	= 0x2,
	IBT_PORT_SET_SM		= 0x4,
	IBT_PORT_RESET_SNMP	= 0x8,
	IBT_PORT_SET_SNMP	= 0x10,
	IBT_PORT_RESET_DEVMGT	= 0x20,
	IBT_PORT_SET_DEVMGT	= 0x40,
	IBT_PORT_RESET_VENDOR	= 0x80,
	IBT_PORT_SET_VENDOR	= 0x100,
	IBT_PORT_SHUTDOWN	= 0x200,
	IBT_PORT_SET_INIT_TYPE	= 0x400,
} ibt_port_modify_flags_t;

#define IBT_PINIT_NO_LOAD		0x1
#define IBT_PINIT_PRESERVE_CONTENT	0x2
#define IBT_PINIT_PRESERVE_PRESENCE	0x4
#define IBT_PINIT_NO_RESUSCITATE	0x8

/**
 * ibt_get_port_state() - tell whether a port is active, and its addresses
 * @hca: an open handle
 * @port: the port
 * @sgid: receives GID slot 0, also of a port that is not active; may be NULL
 * @lid: receives the base LID, likewise; may be NULL
 *
 * Context: Device. It asks only if the cache says that the port is not active.
 * Return: %IBT_SUCCESS, %IBT_HCA_PORT_NOT_ACTIVE, %IBT_HCA_PORT_INVALID, or
 * %IBT_HCA_HDL_INVALID.
 */
ibt_status_t ibt_get_port_state(ibt_hca_hdl_t hca, u32 port, ib_gid_t *sgid, ib_lid_t *lid);

/**
 * ibt_get_port_state_byguid() - ibt_get_port_state() without a handle
 * @guid: the HCA
 * @port: the port
 * @sgid: receives GID slot 0; may be NULL
 * @lid: receives the base LID; may be NULL
 *
 * Context: Device.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_get_port_state().
 */
ibt_status_t ibt_get_port_state_byguid(ib_guid_t guid, u32 port, ib_gid_t *sgid, ib_lid_t *lid);

/**
 * ibt_get_cached_port_state() - ibt_get_port_state() from the cache alone
 * @hca: an open handle
 * @port: the port
 * @sgid: receives GID slot 0; may be NULL
 * @lid: receives the base LID; may be NULL
 *
 * Context: Any.
 * Return: As ibt_get_port_state().
 */
ibt_status_t ibt_get_cached_port_state(ibt_hca_hdl_t hca, u32 port, ib_gid_t *sgid, ib_lid_t *lid);

/**
 * ibt_query_hca_ports() - read ports afresh, with their tables
 * @hca: an open handle
 * @port: the port, or 0 for all in order
 * @info: receives an array, for ibt_free_portinfo()
 * @nports: receives the length of the array
 * @size: receives the size of the allocation, which holds the tables too
 *
 * The cache gets what was read. If a read fails, the result is the last good
 * data, and ibt_query_port_ext() says that the port is stale.
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_INSUFF_KERNEL_RESOURCE (the outputs are zeroed),
 * %IBT_HCA_PORT_INVALID, %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM (a NULL output).
 */
ibt_status_t ibt_query_hca_ports(ibt_hca_hdl_t hca, u32 port, ibt_hca_portinfo_t **info,
				 uint_t *nports, uint_t *size);

/**
 * ibt_query_hca_ports_byguid() - ibt_query_hca_ports() without a handle
 * @guid: the HCA
 * @port: the port, or 0 for all in order
 * @info: receives an array, for ibt_free_portinfo()
 * @nports: receives the length of the array
 * @size: receives the size of the allocation
 *
 * Context: Device.
 * Return: %IBT_HCA_INVALID for an unknown GUID, with the outputs zeroed; else as
 * ibt_query_hca_ports().
 */
ibt_status_t ibt_query_hca_ports_byguid(ib_guid_t guid, u32 port, ibt_hca_portinfo_t **info,
					uint_t *nports, uint_t *size);

/**
 * ibt_free_portinfo() - free the result of ibt_query_hca_ports()
 * @info: the array, or NULL
 * @size: ignored
 *
 * Context: Sleeps.
 */
void ibt_free_portinfo(ibt_hca_portinfo_t *info, uint_t size);

/**
 * ibt_query_port_ext() - read a port's link layer, MTU and freshness
 * @hca: an open handle
 * @port: the port
 * @ext: receives them, all of one moment
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_HCA_PORT_INVALID, %IBT_HCA_HDL_INVALID, or
 * %IBT_INVALID_PARAM (@ext is NULL).
 */
ibt_status_t ibt_query_port_ext(ibt_hca_hdl_t hca, u32 port, struct ibt_port_ext *ext);

/**
 * ibt_query_sgid() - read one slot of a port's GID table
 * @hca: an open handle
 * @port: the port
 * @index: the slot
 * @info: receives the GID, with its type and interface
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_SGID_INVALID (empty, or past the table),
 * %IBT_HCA_PORT_INVALID, %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM (@info is NULL).
 */
ibt_status_t ibt_query_sgid(ibt_hca_hdl_t hca, u32 port, u16 index, struct ibt_sgid_info *info);

/**
 * ibt_modify_port() - change capability bits, reset the Q_Key counter, or shut down
 * @hca: an open handle
 * @port: the port, or 0 for each in turn until one fails
 * @flags: what to do; resetting a bit wins over setting it
 * @init_type: ignored, since no Linux driver offers %IBT_PORT_SET_INIT_TYPE
 *
 * Many drivers report success and do nothing, so ibtl reads the port back. If a
 * part of the request did not take, it restores the port's capability bits. On
 * return the cache shows the change, or the port is stale.
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_NOT_SUPPORTED, %IBT_HCA_PORT_INVALID,
 * %IBT_HCA_HDL_INVALID, %IBT_INVALID_PARAM (an undefined flag),
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_FAILURE (the driver or the HCA has failed).
 */
ibt_status_t ibt_modify_port(ibt_hca_hdl_t hca, u32 port, ibt_port_modify_flags_t flags,
			     u8 init_type);

/**
 * ibt_modify_port_byguid() - ibt_modify_port() without a handle
 * @guid: the HCA
 * @port: the port, or 0 for each in turn
 * @flags: what to do
 * @init_type: ignored
 *
 * Context: Device.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_modify_port().
 */
ibt_status_t ibt_modify_port_byguid(ib_guid_t guid, u32 port, ibt_port_modify_flags_t flags,
				    u8 init_type);

#endif /* _IBTL_PORT_H */
