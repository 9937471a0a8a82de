// SPDX-License-Identifier: GPL-2.0-only
/*
 * The event callbacks that are running. A client may unregister in its own, and then has
 * no call left with which to wait for it. So the unloading of its module waits here.
 */

#include <linux/module.h>

#include "mad/client.h"

/* On the stack of the thread that makes it. */
struct event_call {
	struct list_head node;
	struct task_struct *task;
	struct mad_client *client;
	ibmf_async_event_cb_t cb;
};

static DEFINE_SPINLOCK(calls_lock);	/* also guards each client's event_cb */
static LIST_HEAD(calls);
static DECLARE_WAIT_QUEUE_HEAD(call_ended);

void mad_call_event(struct mad_client *client)
{
	struct event_call call = { .task = current, .client = client };

	spin_lock(&calls_lock);
	call.cb = client->event_cb;
	if (call.cb)
		list_add(&call.node, &calls);
	spin_unlock(&calls_lock);
	if (!call.cb)
		return;

	call.cb(mad_handle(client), client->event_arg, IBMF_CI_OFFLINE);

	spin_lock(&calls_lock);
	list_del(&call.node);
	spin_unlock(&calls_lock);
	wake_up_all(&call_ended);
}

static bool any_call(bool (*matches)(const struct event_call *call, const void *arg),
		     const void *arg)
{
	const struct event_call *call;
	bool found = false;

	spin_lock(&calls_lock);
	list_for_each_entry(call, &calls, node)
		found |= matches(call, arg);
	spin_unlock(&calls_lock);
	return found;
}

static bool is_own(const struct event_call *call, const void *unused)
{
	return call->task == current;
}

static bool is_elsewhere(const struct event_call *call, const void *client)
{
	return call->client == client && call->task != current;
}

static bool is_in_module(const struct event_call *call, const void *module)
{
	return within_module((unsigned long)dereference_function_descriptor(call->cb), module);
}

/* True if the caller is an event callback, and the client's might be waiting for that. */
bool mad_event_may_deadlock(struct mad_client *client)
{
	return any_call(is_own, NULL) && any_call(is_elsewhere, client);
}

/* On return the client's event callback cannot run, unless it is the caller. */
void mad_cancel_event(struct mad_client *client)
{
	spin_lock(&calls_lock);
	client->event_cb = NULL;
	spin_unlock(&calls_lock);
	wait_event(call_ended, !any_call(is_elsewhere, client));
}

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING)
		wait_event(call_ended, !any_call(is_in_module, module));
	return NOTIFY_DONE;
}

struct notifier_block mad_module_notifier = { .notifier_call = module_changed };
