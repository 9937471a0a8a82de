// SPDX-License-Identifier: GPL-2.0-only
/* A module's exit cannot fail, so one may go with its functions still installed. */

#include <linux/rwsem.h>

#include "callback/callback.h"
#include "callback/lockdep.h"
#include "compat.h"

/* Read while the listeners run, which may wait for any client's code. */
static DECLARE_RWSEM(listeners_rwsem);
static LIST_HEAD(listeners);	/* newest first, since a later module builds on the earlier */

void ibtl_add_module_listener(struct ibtl_module_listener *listener)
{
	down_write(&listeners_rwsem);
	list_add(&listener->node, &listeners);
	up_write(&listeners_rwsem);
}

IBTL_EXPORT_INTERNAL(ibtl_add_module_listener);

void ibtl_remove_module_listener(struct ibtl_module_listener *listener)
{
	down_write(&listeners_rwsem);
	list_del(&listener->node);
	up_write(&listeners_rwsem);
}

IBTL_EXPORT_INTERNAL(ibtl_remove_module_listener);

/*
 * This comes after the module's exit function, or its failed init, and before its memory goes. Any
 * earlier would take events from a client that is tidying up.
 */
static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct ibtl_going_module going = { .mod = data };
	struct ibtl_module_listener *listener;
	struct module *mod = data;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	ibtl_refuse_calls_in(&going);
	down_read(&listeners_rwsem);
	list_for_each_entry(listener, &listeners, node)
		if (listener->module_going)
			listener->module_going(mod);
	/* Before anything is freed: a callback of one client may use what another has. */
	ibtl_wait_for_calls_in(mod);
	list_for_each_entry(listener, &listeners, node)
		listener->module_gone(mod);
	up_read(&listeners_rwsem);

	ibtl_drop_callbacks_in(&going);
	ibtl_lockdep_forget(mod);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

int ibtl_module_notifier_init(void)
{
	return register_module_notifier(&module_notifier);
}

void ibtl_module_notifier_exit(void)
{
	unregister_module_notifier(&module_notifier);
	ibtl_lockdep_forget(NULL);
}
