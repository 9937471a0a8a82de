// SPDX-License-Identifier: GPL-2.0-only
/* The nexus driver's one callback, through which a client asks to be probed again. */

#include <linux/module.h>
#include <linux/wait.h>
#include <ibtl/nexus.h>

#include "hca/registry.h"
#include "nexus/nexus.h"

struct running_call {
	struct list_head node;
	struct task_struct *task;
	ibtl_ibnex_callback_t callback;
	u64 epoch;
};

static DEFINE_SPINLOCK(callback_lock);	/* never held across the callback */
static ibtl_ibnex_callback_t callback;	/* callback_lock */
static u64 epoch;			/* callback_lock; rises when the callback is replaced */
static LIST_HEAD(running_calls);	/* callback_lock */
static DECLARE_WAIT_QUEUE_HEAD(call_ended);

static ibt_status_t run_callback(struct ibtl_ibnex_cb_args *args)
{
	struct running_call call = { .task = current };
	ibt_status_t status;

	spin_lock(&callback_lock);
	call.callback = callback;
	call.epoch = epoch;
	list_add(&call.node, &running_calls);
	spin_unlock(&callback_lock);

	status = call.callback ? call.callback(args) : IBT_ILLEGAL_OP;

	spin_lock(&callback_lock);
	list_del(&call.node);
	spin_unlock(&callback_lock);
	wake_up_all(&call_ended);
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

/* Never from inside a callback, which would wait for itself, or for one that waits for it. */
static bool must_wait(u64 new_epoch)
{
	bool older = false, inside = false;
	struct running_call *call;

	spin_lock(&callback_lock);
	list_for_each_entry(call, &running_calls, node) {
		older |= call->epoch < new_epoch;
		inside |= call->task == current;
	}
	spin_unlock(&callback_lock);
	return older && !inside;
}

void ibtl_ibnex_register_callback(ibtl_ibnex_callback_t cb)
{
	u64 new_epoch;

	might_sleep();
	spin_lock(&callback_lock);
	callback = cb;
	new_epoch = ++epoch;
	spin_unlock(&callback_lock);
	wait_event(call_ended, !must_wait(new_epoch));
}

void ibtl_ibnex_unregister_callback(void)
{
	ibtl_ibnex_register_callback(NULL);
}

static bool runs_in(const struct module *mod)
{
	struct running_call *call;
	bool found = false;

	spin_lock(&callback_lock);
	list_for_each_entry(call, &running_calls, node)
		found |= within_module((unsigned long)call->callback, mod);
	spin_unlock(&callback_lock);
	return found;
}

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	spin_lock(&callback_lock);
	if (callback && within_module((unsigned long)callback, mod)) {
		pr_warn("module %s went without unregistering the nexus callback\n", mod->name);
		callback = NULL;
	}
	spin_unlock(&callback_lock);
	wait_event(call_ended, !runs_in(mod));
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

int ibtl_reprobe_init(void)
{
	return register_module_notifier(&module_notifier);
}

void ibtl_reprobe_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
