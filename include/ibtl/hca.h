/* SPDX-License-Identifier: GPL-2.0-only */
/* Listing, querying and modifying HCAs. */
#ifndef _IBTL_HCA_H
#define _IBTL_HCA_H

#include <ibtl/hca_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

/**
 * ibt_get_hca_list() - list the HCAs, newest first
 * @list: receives their GUIDs, for ibt_free_hca_list(); NULL to count them only
 *
 * Each has a unique GUID that is not 0. That is its node GUID, unless the node
 * GUID is 0 or was in use when the HCA came: then ibtl made one up.
 *
 * Context: Sleeps.
 * Return: The count. With no HCA it is 0, and @list receives NULL. It does not fail.
 */
uint_t ibt_get_hca_list(ib_guid_t **list);

/**
 * ibt_get_usable_hca_list() - list the HCAs that have channels and fewer than 255 ports
 * @list: as for ibt_get_hca_list()
 *
 * illumos' drivers assume both of every HCA, so their calls of ibt_get_hca_list() come here.
 *
 * Context: Sleeps; any, if @list is NULL.
 * Return: As ibt_get_hca_list().
 */
uint_t ibt_get_usable_hca_list(ib_guid_t **list);

/**
 * ibt_free_hca_list() - free the result of ibt_get_hca_list()
 * @list: the GUIDs, or NULL
 * @count: ignored
 *
 * Context: Sleeps.
 */
void ibt_free_hca_list(ib_guid_t *list, uint_t count);

/**
 * ibt_hw_is_present() - tell whether any HCA is listed
 *
 * Context: Any.
 * Return: 1 or 0.
 */
int ibt_hw_is_present(void);

/**
 * ibt_ib_device_to_guid() - find the HCA of an ib_core device
 * @ibdev: the device; it is not dereferenced
 *
 * Context: Any.
 * Return: The GUID, or 0 if the device is not listed.
 */
ib_guid_t ibt_ib_device_to_guid(struct ib_device *ibdev);

/**
 * ibt_get_hca_name() - copy the name of an HCA's ib_core device
 * @hca: an open handle
 * @name: receives it. An administrator chose it, so it may hold any byte
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM (@name is NULL).
 */
ibt_status_t ibt_get_hca_name(ibt_hca_hdl_t hca, char name[IB_DEVICE_NAME_MAX]);

/**
 * ibt_hca_in_netns() - tell whether the programs of a network namespace may use an HCA
 * @hca: an open handle
 * @net: the namespace
 *
 * ibtl lists the HCAs of all namespaces, so a client that serves programs must ask.
 *
 * Context: Sleeps.
 * Return: False if ib_core keeps the device for another namespace, or the handle is dead.
 */
bool ibt_hca_in_netns(ibt_hca_hdl_t hca, const struct net *net);

/**
 * ibt_query_hca() - copy an HCA's attributes
 * @hca: an open handle
 * @attr: receives them
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM (@attr is NULL).
 */
ibt_status_t ibt_query_hca(ibt_hca_hdl_t hca, ibt_hca_attr_t *attr);

/**
 * ibt_query_hca_byguid() - ibt_query_hca() without a handle
 * @guid: the HCA
 * @attr: receives its attributes
 *
 * Context: Any.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_query_hca().
 */
ibt_status_t ibt_query_hca_byguid(ib_guid_t guid, ibt_hca_attr_t *attr);

/**
 * ibt_modify_system_image() - set an HCA's system image GUID
 * @hca: an open handle
 * @image: the new value of hca_si_guid
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_NOT_SUPPORTED (most drivers), %IBT_HCA_HDL_INVALID,
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_FAILURE (the driver or the HCA has failed).
 */
ibt_status_t ibt_modify_system_image(ibt_hca_hdl_t hca, ib_guid_t image);

/**
 * ibt_modify_system_image_byguid() - ibt_modify_system_image() without a handle
 * @guid: the HCA
 * @image: the new value of hca_si_guid
 *
 * Context: Device.
 * Return: %IBT_HCA_INVALID for an unknown GUID, else as ibt_modify_system_image().
 */
ibt_status_t ibt_modify_system_image_byguid(ib_guid_t guid, ib_guid_t image);

#endif /* _IBTL_HCA_H */
