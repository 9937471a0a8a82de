/* SPDX-License-Identifier: GPL-2.0-only */
/* Looking up P_Keys. The state of the port does not matter to any of these. */
#ifndef _IBTL_PKEY_H
#define _IBTL_PKEY_H

#include <ibtl/status.h>
#include <ibtl/types.h>

#define IB_PKEY_DEFAULT_FULL	0xffff
#define IB_PKEY_DEFAULT_LIMITED	0x7fff
#define IB_PKEY_INVALID_FULL	0x8000
#define IB_PKEY_INVALID_LIMITED	0x0000

/**
 * ibt_pkey2index() - find a P_Key, membership bit and all
 * @hca: an open handle
 * @port: the port
 * @pkey: the P_Key
 * @index: receives the lowest slot that holds it
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_HCA_PORT_INVALID, %IBT_HCA_HDL_INVALID, or
 * %IBT_INVALID_PARAM (not in the table, 0x0000 or 0x8000, or @index is NULL).
 */
ibt_status_t ibt_pkey2index(ibt_hca_hdl_t hca, u32 port, ib_pkey_t pkey, u16 *index);

/**
 * ibt_pkey2index_byguid() - ibt_pkey2index() without a handle
 * @guid: the HCA
 * @port: the port
 * @pkey: the P_Key
 * @index: receives the lowest slot that holds it
 *
 * Context: Any.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_pkey2index().
 */
ibt_status_t ibt_pkey2index_byguid(ib_guid_t guid, u32 port, ib_pkey_t pkey, u16 *index);

/**
 * ibt_find_partition() - find a P_Key, whatever its membership bit
 * @hca: an open handle
 * @port: the port
 * @pkey: the partition
 * @index: receives the slot of the first full member, else of the first limited one
 *
 * Context: Any.
 * Return: As ibt_pkey2index().
 */
ibt_status_t ibt_find_partition(ibt_hca_hdl_t hca, u32 port, ib_pkey_t pkey, u16 *index);

/**
 * ibt_find_partition_byguid() - ibt_find_partition() without a handle
 * @guid: the HCA
 * @port: the port
 * @pkey: the partition
 * @index: receives the slot of the first full member, else of the first limited one
 *
 * Context: Any.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_pkey2index().
 */
ibt_status_t ibt_find_partition_byguid(ib_guid_t guid, u32 port, ib_pkey_t pkey, u16 *index);

/**
 * ibt_index2pkey() - read one slot of a port's P_Key table
 * @hca: an open handle
 * @port: the port
 * @index: the slot
 * @pkey: receives the slot's value, even if the slot is empty
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_PKEY_IX_INVALID (empty slot), %IBT_PKEY_IX_ILLEGAL (past
 * the table), %IBT_HCA_PORT_INVALID, %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM
 * (@pkey is NULL).
 */
ibt_status_t ibt_index2pkey(ibt_hca_hdl_t hca, u32 port, u16 index, ib_pkey_t *pkey);

/**
 * ibt_index2pkey_byguid() - ibt_index2pkey() without a handle
 * @guid: the HCA
 * @port: the port
 * @index: the slot
 * @pkey: receives the slot's value, even if the slot is empty
 *
 * Context: Any.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_index2pkey().
 */
ibt_status_t ibt_index2pkey_byguid(ib_guid_t guid, u32 port, u16 index, ib_pkey_t *pkey);

#endif /* _IBTL_PKEY_H */
