/* SPDX-License-Identifier: GPL-2.0-only */
/* The nexus: the parent of clients' pseudo devices, and the calls that serve it. */
#ifndef _IBTL_NEXUS_H
#define _IBTL_NEXUS_H

#include <ibtl/status.h>
#include <ibtl/types.h>

/**
 * ibt_nexus_device() - get the nexus, /sys/devices/ib
 *
 * Context: Any.
 * Return: The device, which lasts for as long as ibtl is loaded.
 */
dev_info_t *ibt_nexus_device(void);

/**
 * ibtl_ibnex_hcadip2guid() - find the HCA of a device
 * @dev: the dev member of an ib_device; it is not dereferenced
 *
 * Context: Sleeps.
 * Return: The GUID, or 0 if @dev is not that of a listed HCA.
 */
ib_guid_t ibtl_ibnex_hcadip2guid(dev_info_t *dev);

/**
 * ibtl_ibnex_hcaguid2dip() - find the device of an HCA
 * @guid: the HCA
 *
 * No reference is taken. The device is good while the caller has the HCA open,
 * and until its handler returns from the detach event.
 *
 * Context: Sleeps.
 * Return: The device, or NULL for an unknown GUID.
 */
dev_info_t *ibtl_ibnex_hcaguid2dip(ib_guid_t guid);

/**
 * ibtl_ibnex_valid_hca_parent() - tell whether a device may be the parent of a client's
 * @parent: the device, or NULL
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS for a listed HCA's device, or a name that starts with "ib"
 * or "eibnx"; else %IBT_NO_HCAS_AVAILABLE.
 */
ibt_status_t ibtl_ibnex_valid_hca_parent(dev_info_t *parent);

#endif /* _IBTL_NEXUS_H */
