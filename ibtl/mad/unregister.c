// SPDX-License-Identifier: GPL-2.0-only
/* ibmf: ceasing to be a client, by a call or because the module has gone. */

#include <linux/wait_bit.h>

#include "mad/message.h"
#include "resource/resource.h"

#define UNREGISTER_WAIT (60 * HZ)

static void destroy_workqueue_of(struct work_struct *work)
{
	struct mad_client *client = container_of(work, struct mad_client, wq_work);

	destroy_workqueue(client->wq);
	mad_client_put(client);
}

/* Puts the first reference. Destroying a workqueue flushes it, which not every caller may do. */
void mad_client_destroy(struct mad_client *client)
{
	if (!client->wq) {
		mad_client_put(client);
		return;
	}
	INIT_WORK(&client->wq_work, destroy_workqueue_of);
	queue_work(ibtl_cleanup_wq, &client->wq_work);
}

int ibmf_shutdown(ibmf_handle_t hdl)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, IBMF_QP_HANDLE_DEFAULT, &client);

	if (status)
		return status;

	if (ibtl_callback_is_current(&client->message_callback))
		status = IBMF_BUSY;
	else
		mad_client_shut_down(client);
	mad_client_put(client);
	return status;
}

/* False if another thread is unregistering it, or unless @forced if it has a receive callback. */
static bool begin_unregistering(struct mad_client *client, bool forced)
{
	bool begun;

	mutex_lock(&client->callback_lock);
	begun = !client->unregistering &&
		(forced || !ibtl_callback_is_installed(&client->receive_callback));
	if (begun)
		client->unregistering = true;
	mutex_unlock(&client->callback_lock);
	return begun;
}

static void cancel_unregistering(struct mad_client *client)
{
	mutex_lock(&client->callback_lock);
	client->unregistering = false;
	mutex_unlock(&client->callback_lock);
}

/* It has no message and no agent, and no message callback is running. */
static void finish_unregistering(struct mad_client *client)
{
	ibtl_callback_set(&client->event_callback, NULL, NULL);
	/* First, since the next step lets ibtl_mad be unloaded. The caller has a reference. */
	mad_client_destroy(client);
	mad_client_remove(client);
}

/* True if it has no message, and then it can never have one. */
static bool close_messages(struct mad_client *client)
{
	return atomic_cmpxchg(&client->messages, 0, -1) <= 0;
}

static bool would_wait_for_a_callback_in_vain(struct mad_client *client)
{
	if (ibtl_callback_is_current(&client->message_callback))
		return true;
	/* Each of two event callbacks might be unregistering the other's client. */
	return ibtl_callback_is_current(&mad_event_callbacks) &&
	       ibtl_callback_runs_elsewhere(&client->event_callback);
}

static int unregister(struct mad_client *client)
{
	struct ibtl_wait wait;

	if (would_wait_for_a_callback_in_vain(client) || !begin_unregistering(client, false))
		return IBMF_BUSY;
	if (!wait_var_event_timeout(&client->messages, close_messages(client), UNREGISTER_WAIT))
		goto cancel;

	/* A callback that has freed its message may still be running. */
	if (ibtl_callback_disable(&client->message_callback, &wait))
		goto reopen_messages;
	ibtl_callback_wait(&wait);

	mad_client_shut_down(client);
	finish_unregistering(client);
	return IBMF_SUCCESS;

reopen_messages:
	atomic_set(&client->messages, 0);
cancel:
	cancel_unregistering(client);
	return IBMF_BUSY;
}

int ibmf_unregister(ibmf_handle_t *hdlp, uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdlp ? *hdlp : NULL, IBMF_QP_HANDLE_DEFAULT, &client);

	if (status)
		return status;

	if (flags)
		status = IBMF_BAD_FLAGS;
	else
		status = unregister(client);
	mad_client_put(client);
	if (!status)
		*hdlp = NULL;
	return status;
}

static bool belongs_to(const struct mad_client *client, const struct module *mod)
{
	if (client->module)
		return client->module == mod;
	return ibtl_function_in_module(READ_ONCE(client->event_callback.function), mod) ||
	       ibtl_function_in_module(READ_ONCE(client->receive_callback.function), mod);
}

static void force_unregister(struct mad_client *client, const struct module *mod)
{
	struct ibtl_wait wait;

	pr_warn("module %s went without unregistering its client on port %u\n", mod->name,
		client->port);

	/* The thread that unloads a module is no callback, so it closes no circle. */
	if (!ibtl_callback_disable(&client->message_callback, &wait)) {
		/* A callback of the module may have registered it since module_going(). */
		mad_client_shut_down(client);
		ibtl_callback_wait(&wait);
	}
	ibtl_callback_replace(&client->receive_callback, NULL, NULL, NULL);
	ibtl_callback_set(&client->event_callback, NULL, NULL);

	/* What is still queued calls nobody. After it, only the list leads to a message. */
	if (client->wq)
		flush_workqueue(client->wq);
	mad_destroy_messages(client);
	close_messages(client);
	finish_unregistering(client);
}

/* This ends the transactions that the module's callbacks may be waiting for. */
static void module_going(struct module *mod)
{
	struct mad_client *client;
	unsigned long id;

	for (id = 0; (client = mad_get_next_client(&id)); id++) {
		if (belongs_to(client, mod))
			mad_client_shut_down(client);
		mad_client_put(client);
	}
}

static void module_gone(struct module *mod)
{
	struct mad_client *client;
	unsigned long id;

	for (id = 0; (client = mad_get_next_client(&id)); id++) {
		if (belongs_to(client, mod) && begin_unregistering(client, true))
			force_unregister(client, mod);
		else
			mad_cancel_outcomes_in(client, mod);
		mad_client_put(client);
	}
}

struct ibtl_module_listener mad_module_listener = {
	.module_going = module_going,
	.module_gone = module_gone,
};
