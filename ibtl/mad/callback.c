// SPDX-License-Identifier: GPL-2.0-only
/* Calling a client: with a message, or to say that its HCA has gone. */

#include "mad/message.h"

/* The parent of every client's event callback. */
struct ibtl_callback mad_event_callbacks;

void mad_init_callbacks(struct mad_client *client)
{
	ibtl_callback_init(&client->event_callback, &mad_event_callbacks, "ibmf event callback",
			   NULL);
	ibtl_callback_init(&client->message_callback, NULL, "ibmf outcome callback", NULL);
	ibtl_callback_init(&client->receive_callback, &client->message_callback,
			   "ibmf receive callback", NULL);
	mutex_init(&client->callback_lock);
}

/* The caller has a reference, since the client may unregister in it. */
void mad_call_event(struct mad_client *client)
{
	ibmf_async_event_cb_t cb;
	struct ibtl_call call;

	if (!ibtl_call_begin(&call, &client->event_callback, 0))
		return;

	cb = call.function;
	cb(mad_handle(client), call.arg, IBMF_CI_OFFLINE);
	ibtl_call_end(&call);
}

/* The message may be gone when these two callbacks return. Unregistering waits for both. */
static void call_receiver(struct mad_message *msg)
{
	struct mad_client *client = msg->client;
	struct ibtl_call call;
	ibmf_msg_cb_t cb;

	if (!ibtl_call_begin(&call, &client->receive_callback, 0)) {
		mad_message_destroy(msg);
		return;
	}

	cb = call.function;
	cb(mad_handle(client), &msg->public, call.arg);
	ibtl_call_end(&call);
}

static void call_sender(struct mad_message *msg)
{
	ibmf_msg_cb_t cb = READ_ONCE(msg->sent.cb);
	struct mad_client *client = msg->client;
	void *arg = msg->sent.arg;
	struct ibtl_call call;

	if (!ibtl_call_begin_function(&call, &client->message_callback, 0, cb)) {
		/* The module of the callback or of the client is going. */
		mad_message_release(msg);
		return;
	}

	/* The callback's module may have gone before the call was listed. */
	cb = READ_ONCE(msg->sent.cb);
	mad_message_release(msg);
	cb(mad_handle(client), &msg->public, arg);
	ibtl_call_end(&call);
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
	if (READ_ONCE(msg->sent.cb))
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

	mutex_lock(&client->callback_lock);
	if (client->unregistering)
		status = IBMF_BUSY;
	else if (ibtl_callback_is_installed(&client->receive_callback))
		status = IBMF_CB_REGISTERED;
	else
		ibtl_callback_replace(&client->receive_callback, cb, arg, NULL);
	mutex_unlock(&client->callback_lock);
	return status;
}

int ibmf_setup_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, ibmf_msg_cb_t cb, void *arg,
			uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, qp, &client);

	if (status)
		return status;

	if (flags)
		status = IBMF_BAD_FLAGS;
	else
		status = install(client, cb, arg);
	mad_client_put(client);
	return status;
}

static int uninstall(struct mad_client *client)
{
	struct ibtl_wait wait;
	bool installed;

	mutex_lock(&client->callback_lock);
	installed = ibtl_callback_is_installed(&client->receive_callback);
	if (installed)
		ibtl_callback_replace(&client->receive_callback, NULL, NULL, &wait);
	mutex_unlock(&client->callback_lock);
	if (!installed)
		return IBMF_CB_NOT_REGISTERED;

	ibtl_callback_wait(&wait);
	return IBMF_SUCCESS;
}

int ibmf_tear_down_async_cb(ibmf_handle_t hdl, ibmf_qp_handle_t qp, uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, qp, &client);

	if (status)
		return status;

	if (flags)
		status = IBMF_BAD_FLAGS;
	else
		status = uninstall(client);
	mad_client_put(client);
	return status;
}
