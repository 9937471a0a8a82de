// SPDX-License-Identifier: GPL-2.0-only
/* One call of a client's handler, and waiting for such calls to end. */

#include <linux/sched.h>
#include <linux/wait.h>

#include "client/client.h"

struct handler_call {
	struct list_head node;
	struct task_struct *task;
	struct ibtl_client *client;
};

static LIST_HEAD(running_calls);	/* ibtl_clients_lock */
static DECLARE_WAIT_QUEUE_HEAD(call_ended);

/*
 * Drops ibtl_clients_lock around the handler. The client outlasts the call, and
 * is good until the caller next drops the lock; @handle may be gone on return.
 */
void ibtl_call_handler(struct ibtl_client *client, struct ibtl_handle *handle, u32 code,
		       const struct ibt_async_event *event)
{
	struct handler_call call = { .task = current, .client = client };
	struct ibt_async_event copy = *event;

	lockdep_assert_held(&ibtl_clients_lock);
	if (!client->handler || client->detacher)
		return;

	if (handle)
		kref_get(&handle->ref);
	list_add(&call.node, &running_calls);
	WRITE_ONCE(client->running_calls, client->running_calls + 1);
	mutex_unlock(&ibtl_clients_lock);

	client->handler(client->priv, handle, code, &copy);

	mutex_lock(&ibtl_clients_lock);
	WRITE_ONCE(client->running_calls, client->running_calls - 1);
	list_del(&call.node);
	if (handle)
		ibtl_handle_put(handle);
	if (client->detacher)
		wake_up_all(&call_ended);
}

/*
 * Whether @task runs @client's handler, or one that this is waiting for through
 * a chain of ibt_detach() calls. No such chain is a circle, because the call
 * that would close it is refused.
 */
bool ibtl_handler_waits_for(const struct ibtl_client *client, const struct task_struct *task)
{
	struct handler_call *call;

	lockdep_assert_held(&ibtl_clients_lock);

	list_for_each_entry(call, &running_calls, node)
		if (call->task == task &&
		    (call->client == client ||
		     ibtl_handler_waits_for(client, call->client->detacher)))
			return true;
	return false;
}

/* Silences the client and waits for its handler. Drops ibtl_clients_lock meanwhile. */
void ibtl_wait_for_handler(struct ibtl_client *client)
{
	lockdep_assert_held(&ibtl_clients_lock);

	client->detacher = current;
	mutex_unlock(&ibtl_clients_lock);
	wait_event(call_ended, !READ_ONCE(client->running_calls));
	mutex_lock(&ibtl_clients_lock);
}
