/* SPDX-License-Identifier: GPL-2.0-only */
/* Becoming a client, and opening HCAs. */
#ifndef _IBTL_CLIENT_H
#define _IBTL_CLIENT_H

#include <linux/module.h>
#include <ibtl/event.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

typedef int ibt_version_t;
#define IBTI_V1		1
#define IBTI_V2		2
#define IBTI_V3		3
#define IBTI_V4		4
#define IBTI_V_CURR	4

typedef enum {
	IBT_STORAGE_DEV		= 1,
	IBT_NETWORK_DEV		= 2,
	IBT_GENERIC_DEV		= 3,
	IBT_NETWORK		= 4,
	IBT_GENERIC		= 5,
	IBT_USER		= 6,
	IBT_IBMA		= 7,
	IBT_CM			= 8,
	IBT_DM			= 9,
	IBT_DM_AGENT		= 10,
	IBT_GENERIC_MISC	= 11,
	IBT_CLASS_NUM		= 12,
	IBT_TEST_DEV		= 999,
} ibt_clnt_class_t;

/* The longest name of a client, in bytes and without its NUL. */
#define IBT_CLNT_NAME_MAX	255

typedef void (*ibt_memory_handler_t)(void);

/**
 * struct ibt_clnt_modinfo - what a client says of itself
 * @mi_ibt_version: %IBTI_V_CURR
 * @mi_clnt_class: %IBT_GENERIC, for most. %IBT_IBMA, %IBT_CM and %IBT_DM are the
 *	managers: one client each, which hears of every HCA, open or not
 * @mi_async_handler: gets the events; may be NULL
 * @mi_reserved: ignored
 * @mi_clnt_name: shown in sysfs and the log
 */
struct ibt_clnt_modinfo {
	ibt_version_t mi_ibt_version;
	ibt_clnt_class_t mi_clnt_class;
	ibt_async_handler_t mi_async_handler;
	ibt_memory_handler_t mi_reserved;
	char *mi_clnt_name;
};

typedef struct ibt_clnt_modinfo ibt_clnt_modinfo_t;

/* The tag by which illumos' drivers declare it. */
#define ibt_clnt_modinfo_s ibt_clnt_modinfo

/**
 * ibt_attach() - become a client
 * @modinfo: copied, with its name
 * @dev: the client's device, or NULL. Its parent must pass
 *	ibtl_ibnex_valid_hca_parent(), unless the class is a manager's,
 *	%IBT_DM_AGENT, %IBT_GENERIC_MISC or %IBT_TEST_DEV. If it is registered,
 *	it must stay so until ibt_detach() returns
 * @priv: passed to the handler
 * @clnt: receives the handle, before the handler can run, and only on success
 *
 * HCAs that are listed already are not announced: attach first, then call
 * ibt_get_hca_list(). If the calling module, or the handler's, is unloaded
 * without ibt_detach(), ibtl logs that and detaches the client itself.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_NOT_SUPPORTED (another version),
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (a NULL argument, no name or
 * one over %IBT_CLNT_NAME_MAX, an unsuitable @dev, or a manager's role is taken).
 */
ibt_status_t ibt_attach(ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			ibt_clnt_hdl_t *clnt);

/* A direct call of ibt_attach() comes here, so that ibtl knows the calling module. */
ibt_status_t __ibt_attach(const ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			  ibt_clnt_hdl_t *clnt, struct module *owner);
#define ibt_attach(...) __ibt_attach(__VA_ARGS__, THIS_MODULE)

/* For a client that must hear only of the HCAs that ibt_get_usable_hca_list() would give. */
ibt_status_t __ibt_attach_usable(const ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
				 ibt_clnt_hdl_t *clnt, struct module *owner);

/**
 * ibt_detach() - stop being a client
 * @clnt: the client
 *
 * On success its handlers have returned and are not called again, and the handles
 * and resources that it left on removed HCAs are freed.
 *
 * Context: Sleeps, and waits for the client's handlers. The caller must not hold
 * RTNL, or a lock that a handler takes.
 * Return: %IBT_SUCCESS, %IBT_INVALID_PARAM (not a client), %IBT_ILLEGAL_OP (called
 * from one of its handlers, a CQ's too, or from one that those are waiting for), or
 * %IBT_HCA_RESOURCES_NOT_FREED (it has an HCA open or a service counted, and stays
 * attached).
 */
ibt_status_t ibt_detach(ibt_clnt_hdl_t clnt);

/**
 * ibt_open_hca() - get a handle on an HCA, and its events
 * @clnt: the client
 * @guid: the HCA
 * @hca: receives the handle, or NULL
 *
 * A handle does not delay the HCA's removal. After that it gives
 * %IBT_HCA_HDL_INVALID for good, but can be closed, and keeps its GUID and
 * private pointer.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_HCA_IN_USE (open already: @hca receives that handle,
 * and opens are not counted), %IBT_HCA_INVALID, %IBT_HCA_BUSY_DETACHING,
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_open_hca(ibt_clnt_hdl_t clnt, ib_guid_t guid, ibt_hca_hdl_t *hca);

/**
 * ibt_close_hca() - give up a handle
 * @hca: the handle
 *
 * It does not wait for the handler, which may still get one event for @hca.
 * The handle's memory lasts until that call returns.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_HCA_HDL_INVALID (not an open handle), or
 * %IBT_HCA_RESOURCES_NOT_FREED (it owns resources on an HCA that is still there;
 * the log counts each kind, and it stays open).
 */
ibt_status_t ibt_close_hca(ibt_hca_hdl_t hca);

/**
 * ibt_hca_guid_to_handle() - find a client's handle on a listed HCA
 * @clnt: the client
 * @guid: the HCA
 * @hca: receives the handle, or NULL
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_HCA_INVALID (not open), or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_hca_guid_to_handle(ibt_clnt_hdl_t clnt, ib_guid_t guid, ibt_hca_hdl_t *hca);

/**
 * ibt_hca_handle_to_guid() - name the HCA of a handle
 * @hca: the handle
 *
 * Context: Any.
 * Return: The GUID, or 0 if @hca is NULL.
 */
ib_guid_t ibt_hca_handle_to_guid(ibt_hca_hdl_t hca);

/**
 * ibt_set_hca_private() - keep a pointer with a handle
 * @hca: the handle
 * @priv: any value
 *
 * Context: Any.
 */
void ibt_set_hca_private(ibt_hca_hdl_t hca, void *priv);

/**
 * ibt_get_hca_private() - read the pointer kept with a handle
 * @hca: the handle
 *
 * Context: Any.
 * Return: What ibt_set_hca_private() stored, else NULL.
 */
void *ibt_get_hca_private(ibt_hca_hdl_t hca);

/**
 * ibt_hca_ib_device() - reach ib_core's device from a handle
 * @hca: the handle
 *
 * No reference is taken. The device is good while the handle is open, and until
 * the client's handler returns from the detach event. Check its kverbs_provider
 * before using ib_core's verbs.
 *
 * Context: Any.
 * Return: The device, or NULL once it is no longer good.
 */
struct ib_device *ibt_hca_ib_device(ibt_hca_hdl_t hca);

#endif /* _IBTL_CLIENT_H */
