// SPDX-License-Identifier: GPL-2.0-only
/* One call of a client's handler, and waiting for such calls to end. */

#include <linux/sched.h>
#include <linux/wait.h>

#include "client/users.h"
#include "trace.h"

static LIST_HEAD(running_calls);	/* ibtl_clients_lock */
static DECLARE_WAIT_QUEUE_HEAD(call_ended);

/* Drops ibtl_clients_lock. The client must not be detaching. */
void ibtl_call_begin(struct ibtl_call *call, struct ibtl_client *client, u64 guid, void *function)
{
	call->task = current;
	call->client = client;
	call->guid = guid;
	call->function = function;
	call->began = ktime_get_ns();
	list_add(&call->node, &running_calls);
	WRITE_ONCE(client->running_calls, client->running_calls + 1);
	mutex_unlock(&ibtl_clients_lock);
}

/* Takes ibtl_clients_lock again. The client is good until the caller next drops it. */
void ibtl_call_end(struct ibtl_call *call)
{
	mutex_lock(&ibtl_clients_lock);
	WRITE_ONCE(call->client->running_calls, call->client->running_calls - 1);
	list_del(&call->node);
	if (call->client->detacher)
		wake_up_all(&call_ended);
}

/* Drops ibtl_clients_lock around the handler. @handle may be gone on return. */
void ibtl_call_handler(struct ibtl_client *client, struct ibtl_handle *handle, u32 code,
		       const struct ibt_async_event *event)
{
	u64 guid = handle ? handle->guid : event->ev_hca_guid;
	struct ibt_async_event copy = *event;
	struct ibtl_call call;

	lockdep_assert_held(&ibtl_clients_lock);
	if (!client->handler || client->detacher)
		return;

	if (handle)
		kref_get(&handle->ref);
	ibtl_call_begin(&call, client, guid, client->handler);
	client->handler(client->priv, handle, code, &copy);
	trace_ibtl_deliver(client->name, guid, event->ev_port, code, ktime_get_ns() - call.began);

	ibtl_call_end(&call);
	if (handle)
		ibtl_handle_put(handle);
}

/* Logs the clients that the HCA's removal is waiting for. */
void ibtl_name_blockers(const struct ibtl_hca *hca, unsigned int seconds)
{
	struct ibtl_handle *handle;
	struct ibtl_call *call;
	unsigned long id;

	mutex_lock(&ibtl_clients_lock);
	list_for_each_entry(call, &running_calls, node)
		if (call->guid == hca->guid ||
		    (call->client->detacher && xa_load(&hca->users->handles, call->client->id)))
			pr_warn("hca%u: removal has waited %u s; %ps has run for %llu s for client '%s'\n",
				hca->owner.id, seconds, call->function,
				div_u64(ktime_get_ns() - call->began, NSEC_PER_SEC),
				call->client->name);

	/* Calls of CQ handlers are not listed, since that would take this lock for each. */
	xa_for_each(&hca->users->handles, id, handle)
		if (handle->client->detacher && !handle->client->running_calls)
			pr_warn("hca%u: removal has waited %u s for client '%s' to detach\n",
				hca->owner.id, seconds, handle->client->name);
	mutex_unlock(&ibtl_clients_lock);
}

/*
 * Whether @task runs @client's handler, or one that this is waiting for through
 * a chain of ibt_detach() calls. No such chain is a circle, because the call
 * that would close it is refused.
 */
bool ibtl_handler_waits_for(const struct ibtl_client *client, const struct task_struct *task)
{
	struct ibtl_call *call;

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
