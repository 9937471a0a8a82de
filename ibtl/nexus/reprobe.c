// SPDX-License-Identifier: GPL-2.0-only
/* The nexus driver's one callback, through which a client asks to be probed again. */

#include <ibtl/nexus.h>

#include "callback/callback.h"
#include "hca/registry.h"

static struct ibtl_callback callback = {
	.kind = "nexus callback",
	.node = LIST_HEAD_INIT(callback.node),
};

static ibt_status_t run_callback(struct ibtl_ibnex_cb_args *args)
{
	ibtl_ibnex_callback_t function;
	struct ibtl_call call;
	ibt_status_t status;

	if (!ibtl_call_begin(&call, &callback, 0))
		return IBT_ILLEGAL_OP;

	function = call.function;
	status = function(args);
	ibtl_call_end(&call);
	return status;
}

ibt_status_t ibt_reprobe_dev(dev_info_t *dev)
{
	struct ibtl_ibnex_cb_args args = { .cb_flag = IBTL_IBNEX_REPROBE_DEV_REQ, .cb_dip = dev };

	might_sleep();
	/* An HCA is no nexus, and a rename could free its name under us. */
	if (!dev || !dev->parent || ibtl_device_to_guid(dev->parent) ||
	    strcmp(dev_name(dev->parent) ?: "", "ib") ||
	    strstarts(dev_name(dev) ?: "", IBNEX_IBPORT_CNAME))
		return IBT_NOT_SUPPORTED;
	return run_callback(&args);
}

void ibtl_ibnex_register_callback(ibtl_ibnex_callback_t cb)
{
	might_sleep();
	if (ibtl_callback_is_current(&callback))
		ibtl_callback_replace(&callback, cb, NULL, NULL);
	else
		ibtl_callback_set(&callback, cb, NULL);
}

void ibtl_ibnex_unregister_callback(void)
{
	ibtl_ibnex_register_callback(NULL);
}
