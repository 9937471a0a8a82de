/* SPDX-License-Identifier: GPL-2.0-only */
/* A client for which ibtl opens and closes the HCAs. New code should start here. */
#ifndef _IBTL_MANAGED_H
#define _IBTL_MANAGED_H

#include <ibtl/client.h>

/**
 * struct ibt_managed_client - a client's name and callbacks, each of which may be NULL
 * @name: shown in sysfs and the log
 * @class: 0 for %IBT_GENERIC; not a manager's
 * @dev: the client's device, as for ibt_attach(), or NULL
 * @add: an HCA has come, or was there. It returns 0, or else ibtl closes the HCA and tells
 *	no more of it
 * @remove: the HCA or the client is going. The handle, the resources and their handlers work
 *	until it returns. What is left then is logged and destroyed
 * @port_change: one of %IBT_PORT_EVENTS, with the flags of an %IBT_PORT_CHANGE_EVENT
 * @event: a catastrophic error, or an event of a channel, CQ or SRQ. The latter may overlap any
 *	other callback. Freeing a resource waits for its event, unless that closes a circle
 *
 * For each HCA, @add comes once and first, and @remove once and last. Those two, @port_change
 * and a catastrophic error never overlap on one HCA; those of two HCAs may. All have the
 * context of an &ibt_async_handler_t.
 */
struct ibt_managed_client {
	const char *name;
	ibt_clnt_class_t class;
	dev_info_t *dev;
	int (*add)(void *priv, ibt_hca_hdl_t hca);
	void (*remove)(void *priv, ibt_hca_hdl_t hca);
	void (*port_change)(void *priv, ibt_hca_hdl_t hca, u32 port, ibt_async_code_t code,
			    ibt_port_change_t changes);
	ibt_async_handler_t event;
};

/**
 * ibt_register_client() - become a managed client
 * @client: copied, with its name
 * @priv: passed to the callbacks
 * @clnt: receives the handle, before any callback, and only on success
 *
 * The HCAs that are there are added before it returns, oldest first. ibt_open_hca(),
 * ibt_close_hca() and ibt_detach() give such a client %IBT_ILLEGAL_OP; other calls take it as any
 * other. If its module is unloaded first, ibtl logs that and tidies up, without callbacks.
 *
 * Context: Sleeps. The caller must not hold a lock that a callback takes.
 * Return: %IBT_SUCCESS, %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (as for ibt_attach(),
 * or a manager's class).
 */
ibt_status_t ibt_register_client(const struct ibt_managed_client *client, void *priv,
				 ibt_clnt_hdl_t *clnt);

/* A direct call of ibt_register_client() comes here, so that ibtl knows the calling module. */
ibt_status_t __ibt_register_client(const struct ibt_managed_client *client, void *priv,
				   ibt_clnt_hdl_t *clnt, struct module *owner);
#define ibt_register_client(...) __ibt_register_client(__VA_ARGS__, THIS_MODULE)

/**
 * ibt_unregister_client() - remove each HCA from a managed client, and end it
 * @clnt: the client, or NULL
 *
 * On return none of its code is running or will be called. The exception is a call from one of
 * its own callbacks or handlers, or from one that those wait for. That returns at once, and the
 * rest follows in another thread. A second call, such as from the module's exit, waits for that.
 *
 * Context: Sleeps. The caller must not hold RTNL, or a lock that a callback takes.
 */
void ibt_unregister_client(ibt_clnt_hdl_t clnt);

#endif /* _IBTL_MANAGED_H */
