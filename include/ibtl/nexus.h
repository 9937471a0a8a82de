/* SPDX-License-Identifier: GPL-2.0-only */
/* The nexus: the parent of clients' pseudo devices, and the calls that serve it. */
#ifndef _IBTL_NEXUS_H
#define _IBTL_NEXUS_H

#include <ibtl/hca_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

#define IBNEX_IOC_CNAME			"ioc"
#define IBNEX_IBPORT_CNAME		"ibport"

#define IBTL_IBNEX_LIST_CLNTS_FLAG	0x1
#define IBTL_IBNEX_UNCFG_CLNTS_FLAG	0x2

#define IBTL_IBNEX_IBC_INIT		0x11
#define IBTL_IBNEX_IBC_FINI		0x22
#define IBTL_IBNEX_REPROBE_DEV_REQ	0x33

#define IBTL_IBNEX_APID_LEN		31
#define IBTL_IBNEX_STR_LEN		64
#define IBTL_IBNEX_PATH_LEN		1024

struct modlinkage;

/**
 * struct ibtl_ibnex_cb_args - a request to the nexus callback
 * @cb_flag: always %IBTL_IBNEX_REPROBE_DEV_REQ
 * @cb_dip: the device to probe again
 * @cb_modlp: NULL
 * @cb_hca_guid: 0
 */
struct ibtl_ibnex_cb_args {
	uint_t cb_flag;
	dev_info_t *cb_dip;
	struct modlinkage *cb_modlp;
	ib_guid_t cb_hca_guid;
};

typedef struct ibtl_ibnex_cb_args ibtl_ibnex_cb_args_t;
typedef ibt_status_t (*ibtl_ibnex_callback_t)(ibtl_ibnex_cb_args_t *args);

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

/**
 * ibtl_ibnex_get_hca_info() - describe the clients that have an HCA open
 * @guid: the HCA
 * @flag: %IBTL_IBNEX_LIST_CLNTS_FLAG or %IBTL_IBNEX_UNCFG_CLNTS_FLAG
 * @buf: receives text for kvfree(), also if there is no record; NULL on failure
 * @size: receives its length, without its NUL
 * @apid: writes a device's attachment point into the %IBTL_IBNEX_APID_LEN bytes that
 *	its second argument leads to. NULL to use the device's name. It is bound by
 *	the rules of an event handler
 *
 * The text has a record for each client, the last to open the HCA first, and a
 * line "Key=value" for each field. Values are escaped as in sysfs. A client's
 * registered device is managed if its parent is the nexus, or if its parent is
 * this HCA's device and its name starts with "ibport".
 *
 * %IBTL_IBNEX_LIST_CLNTS_FLAG gives Client, Alt_HCA ("yes" if it has another HCA
 * open, else "no") and ApID ("-" unless its device is managed).
 * %IBTL_IBNEX_UNCFG_CLNTS_FLAG gives ApID and devpath (below /sys), only of clients
 * with a managed device and no other HCA.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_INVALID_PARAM (another flag, or a NULL output),
 * %IBT_HCA_INVALID, or %IBT_INSUFF_KERNEL_RESOURCE.
 */
ibt_status_t ibtl_ibnex_get_hca_info(ib_guid_t guid, int flag, char **buf, size_t *size,
				     void (*apid)(dev_info_t *dev, char **id));

/**
 * ibtl_ibnex_get_hca_verbose_data() - describe an HCA in a line
 * @guid: the HCA
 * @buf: receives text for kvfree(), or NULL. For example:
 *	"VID: 0x2c9, PID: 0x101b, #ports: 0x1, port1 GUID: 0x2C90300A1"
 * @size: receives its length, without its NUL
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_INVALID_PARAM (a NULL output), %IBT_HCA_INVALID, or
 * %IBT_INSUFF_KERNEL_RESOURCE.
 */
ibt_status_t ibtl_ibnex_get_hca_verbose_data(ib_guid_t guid, char **buf, size_t *size);

/**
 * ibtl_ibnex_query_hca_byguid() - get an HCA's attributes, driver and place in sysfs
 * @guid: the HCA
 * @attr: receives its attributes
 * @name: receives the name of its driver, or of a software device's module
 * @name_size: the room in @name
 * @instance: receives ib_core's index of the device
 * @path: %IBTL_IBNEX_PATH_LEN bytes, which receive its path below /sys
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_HCA_INVALID, %IBT_INVALID_PARAM (a NULL output), or
 * %IBT_INSUFF_KERNEL_RESOURCE (no memory, or the name or path does not fit). On
 * failure nothing is stored.
 */
ibt_status_t ibtl_ibnex_query_hca_byguid(ib_guid_t guid, ibt_hca_attr_t *attr, char *name,
					 size_t name_size, int *instance, char *path);

/**
 * ibtl_ibnex_register_callback() - become the one who serves ibt_reprobe_dev()
 * @cb: replaces any other callback. It may sleep, and make any ibtl call
 *
 * If the callback's module goes first, ibtl logs that and drops the callback.
 *
 * Context: Sleeps. It waits for calls of the old callback, unless it is made from one.
 */
void ibtl_ibnex_register_callback(ibtl_ibnex_callback_t cb);

/**
 * ibtl_ibnex_unregister_callback() - remove the nexus callback
 *
 * Context: As ibtl_ibnex_register_callback().
 */
void ibtl_ibnex_unregister_callback(void);

/**
 * ibt_reprobe_dev() - ask the nexus callback to probe a device again
 * @dev: a child of the nexus
 *
 * Context: Sleeps.
 * Return: The callback's result; %IBT_NOT_SUPPORTED if @dev is NULL, its parent is
 * not named "ib" or its own name starts with "ibport"; %IBT_ILLEGAL_OP without a callback.
 */
ibt_status_t ibt_reprobe_dev(dev_info_t *dev);

/**
 * ibtl_ibnex_phci_register() - mark an HCA as a path for multipath I/O
 * @dev: the HCA's device
 *
 * Linux has no MPxIO. The mark shows in sysfs, ends with the HCA, and does no more.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, or %IBT_FAILURE (not a listed HCA, or marked already).
 */
ibt_status_t ibtl_ibnex_phci_register(dev_info_t *dev);

/**
 * ibtl_ibnex_phci_unregister() - remove the mark of ibtl_ibnex_phci_register()
 * @dev: the HCA's device
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, or %IBT_FAILURE (not a listed HCA, or not marked).
 */
ibt_status_t ibtl_ibnex_phci_unregister(dev_info_t *dev);

#endif /* _IBTL_NEXUS_H */
