// SPDX-License-Identifier: GPL-2.0-only
/* Calling a client with a message, and knowing which such calls are running. */

#include "mad/message.h"

/* Any other kind is the serial number of a receive callback. */
#define CALL_OUTCOME U64_MAX

/* On the stack of the thread that makes it. */
struct mad_call {
	struct list_head node;
	struct task_struct *task;
	u64 kind;
};

static void begin_call(struct mad_client *client, struct mad_call *call, u64 kind)
{
	lockdep_assert_held(&client->lock);
	call->task = current;
	call->kind = kind;
	list_add(&call->node, &client->calls);
}

static void end_call(struct mad_client *client, struct mad_call *call)
{
	spin_lock(&client->lock);
	list_del(&call->node);
	/* A waiter queues itself before it takes the lock to look. */
	if (waitqueue_active(&client->call_ended))
		wake_up_all(&client->call_ended);
	spin_unlock(&client->lock);
}

static bool others_are_calling(struct mad_client *client, u64 kind)
{
	struct mad_call *call;
	bool found = false;

	spin_lock(&client->lock);
	list_for_each_entry(call, &client->calls, node)
		found |= call->task != current && call->kind == kind;
	spin_unlock(&client->lock);
	return found;
}

bool mad_in_message_callback(struct mad_client *client)
{
	struct mad_call *call;
	bool found = false;

	spin_lock(&client->lock);
	list_for_each_entry(call, &client->calls, node)
		found |= call->task == current;
	spin_unlock(&client->lock);
	return found;
}

/*
 * The message may be gone when these two callbacks return. The client is not:
 * unregistering waits for ib_mad's handlers and for the workqueue.
 */
static void call_receiver(struct mad_message *msg)
{
	struct mad_client *client = msg->client;
	struct mad_call call;
	ibmf_msg_cb_t cb;
	void *arg;

	spin_lock(&client->lock);
	cb = client->receive_cb;
	arg = client->receive_arg;
	begin_call(client, &call, client->receive_serial);
	spin_unlock(&client->lock);

	if (cb)
		cb(mad_handle(client), &msg->public, arg);
	else
		mad_message_destroy(msg);
	end_call(client, &call);
}

static void call_sender(struct mad_message *msg)
{
	struct mad_client *client = msg->client;
	ibmf_msg_cb_t cb = msg->sent.cb;
	void *arg = msg->sent.arg;
	struct mad_call call;

	spin_lock(&client->lock);
	begin_call(client, &call, CALL_OUTCOME);
	spin_unlock(&client->lock);

	mad_message_release(msg);
	cb(mad_handle(client), &msg->public, arg);
	end_call(client, &call);
}

static void call_offloaded(struct work_struct *work)
{
	struct mad_message *msg = container_of(work, struct mad_message, work);

	msg->call(msg);
	mad_message_put(msg);
}

static __always_inline void deliver(struct mad_message *msg, void (*call)(struct mad_message *msg))
{
	if (!msg->client->wq) {
		call(msg);
		return;
	}
	/* A new message at this address would have to wait until the callback has returned. */
	refcount_inc(&msg->memory);
	msg->call = call;
	/* An earlier callback may still be running, but the workqueue is done with the item. */
	INIT_WORK(&msg->work, call_offloaded);
	queue_work(msg->client->wq, &msg->work);
}

void mad_deliver_unsolicited(struct mad_message *msg)
{
	deliver(msg, call_receiver);
}

void mad_deliver_outcome(struct mad_message *msg)
{
	if (msg->sent.cb)
		deliver(msg, call_sender);
	else
		complete(msg->sent.done);
}

static int install(struct mad_client *client, ibmf_msg_cb_t cb, void *arg)
{
	int status = IBMF_SUCCESS;

	if (!cb)
		return IBMF_INVALID_ARG;
	if (mad_class_has_oui((u8)client->type))
		return IBMF_NOT_SUPPORTED;

	spin_lock(&client->lock);
	if (client->unregistering) {
		status = IBMF_BUSY;
	} else if (client->receive_cb) {
		status = IBMF_CB_REGISTERED;
	} else {
		WRITE_ONCE(client->receive_cb, cb);
		client->receive_arg = arg;
		client->receive_serial++;
	}
	spin_unlock(&client->lock);
	return status;
}

int ibmf_setup_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, ibmf_msg_cb_t cb, void *arg,
			uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, qp, &client);

	if (status)
		return status;

	status = flags ? IBMF_BAD_FLAGS : install(client, cb, arg);
	mad_client_put(client);
	return status;
}

static int uninstall(struct mad_client *client)
{
	bool installed;
	u64 serial;

	spin_lock(&client->lock);
	installed = client->receive_cb;
	WRITE_ONCE(client->receive_cb, NULL);
	serial = client->receive_serial++;
	spin_unlock(&client->lock);
	if (!installed)
		return IBMF_CB_NOT_REGISTERED;

	wait_event(client->call_ended, !others_are_calling(client, serial));
	return IBMF_SUCCESS;
}

int ibmf_tear_down_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, qp, &client);

	if (status)
		return status;

	status = flags ? IBMF_BAD_FLAGS : uninstall(client);
	mad_client_put(client);
	return status;
}
