// SPDX-License-Identifier: GPL-2.0-only
/* ibmf: becoming a client, and ceasing to be one. */

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "build.h"
#include "mad/message.h"

#define OFFLOAD_FLAGS		(IBMF_REG_FLAG_NO_OFFLOAD | IBMF_REG_FLAG_SINGLE_OFFLOAD)
#define MAX_PARALLEL_CALLBACKS	16
#define UNREGISTER_WAIT		(60 * HZ)

static bool flags_are_valid(u32 flags, u32 others)
{
	return !(flags & ~(OFFLOAD_FLAGS | others)) && (flags & OFFLOAD_FLAGS) != OFFLOAD_FLAGS;
}

static struct workqueue_struct *create_workqueue_for(u32 flags)
{
	if (flags & IBMF_REG_FLAG_SINGLE_OFFLOAD)
		return alloc_ordered_workqueue(KBUILD_MODNAME, 0);
	return alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, MAX_PARALLEL_CALLBACKS);
}

static void destroy_client(struct mad_client *client)
{
	if (client->wq)
		destroy_workqueue(client->wq);
	mad_client_put(client);
}

static int create_client(const struct ibmf_agent_info *info, u32 type, u32 flags,
			 ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp)
{
	struct mad_client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int status = IBMF_NO_RESOURCES;

	if (!client)
		return status;

	kref_init(&client->ref);
	client->type = type;
	client->port = info->port;
	client->qpn = info->qpn;
	client->max_unsolicited = info->max_unsolicited;
	client->event_cb = event_cb;
	client->event_arg = event_arg;
	mutex_init(&client->shutdown_lock);
	init_rwsem(&client->gate);
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->calls);
	init_waitqueue_head(&client->call_ended);

	if (!(flags & IBMF_REG_FLAG_NO_OFFLOAD))
		client->wq = create_workqueue_for(flags);
	if (client->wq || (flags & IBMF_REG_FLAG_NO_OFFLOAD))
		status = mad_client_enlist(client, info, flags, hdlp);
	if (status)
		destroy_client(client);
	return status;
}

int ibmf_register(ibmf_register_info_t *info, uint_t version, uint_t flags,
		  ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
		  ibmf_impl_caps_t *capsp)
{
	struct ibmf_agent_info agent;
	int status;

	if (!info || !hdlp || !capsp)
		return IBMF_INVALID_ARG;
	if (version != IBMF_VERSION)
		return IBMF_BAD_VERSION;
	if (!flags_are_valid(flags, IBMF_REG_FLAG_RMPP))
		return IBMF_BAD_FLAGS;
	status = mad_type_to_agent(info, &agent);
	if (status)
		return status;

	if (!ib_is_mad_class_rmpp((u8)info->ir_client_class))
		flags &= ~IBMF_REG_FLAG_RMPP;
	*capsp = IBMF_DEF_QP_HDL_P_KEY_ANY;
	return create_client(&agent, info->ir_client_class, flags, event_cb, event_arg, hdlp);
}

int ibmf_register_agent(const struct ibmf_agent_info *info, uint_t flags,
			ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp)
{
	if (!info || !hdlp || info->qpn > 1)
		return IBMF_INVALID_ARG;
	if (!flags_are_valid(flags, IBMF_REG_FLAG_RMPP | IBMF_REG_FLAG_OWN_RMPP))
		return IBMF_BAD_FLAGS;
	return create_client(info, 0, flags, event_cb, event_arg, hdlp);
}

int ibmf_shutdown(ibmf_handle_t hdl)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, IBMF_QP_HANDLE_DEFAULT, &client);

	if (status)
		return status;

	if (mad_in_message_callback(client))
		status = IBMF_BUSY;
	else
		mad_client_shut_down(client);
	mad_client_put(client);
	return status;
}

static bool begin_unregistering(struct mad_client *client)
{
	bool begun;

	spin_lock(&client->lock);
	begun = !client->receive_cb && !client->unregistering;
	if (begun)
		client->unregistering = true;
	spin_unlock(&client->lock);
	return begun;
}

/* True if it has no message, and then it can never have one. */
static bool close_messages(struct mad_client *client)
{
	return atomic_cmpxchg(&client->messages, 0, -1) <= 0;
}

static int unregister(struct mad_client *client)
{
	if (mad_in_message_callback(client) || mad_event_may_deadlock(client) ||
	    !begin_unregistering(client))
		return IBMF_BUSY;

	if (!wait_var_event_timeout(&client->messages, close_messages(client), UNREGISTER_WAIT)) {
		spin_lock(&client->lock);
		client->unregistering = false;
		spin_unlock(&client->lock);
		return IBMF_BUSY;
	}

	/* These wait for ib_mad's handlers, the event, and the workqueue. */
	mad_client_shut_down(client);
	mad_cancel_event(client);
	mad_client_delist(client);
	destroy_client(client);
	return IBMF_SUCCESS;
}

int ibmf_unregister(ibmf_handle_t *hdlp, uint_t flags)
{
	struct mad_client *client;
	int status = mad_client_get(hdlp ? *hdlp : NULL, IBMF_QP_HANDLE_DEFAULT, &client);

	if (status)
		return status;

	status = flags ? IBMF_BAD_FLAGS : unregister(client);
	mad_client_put(client);
	if (!status)
		*hdlp = NULL;
	return status;
}

static int __init mad_init(void)
{
	int err;

	err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);
	if (err)
		return err;

	err = mad_messages_init();
	if (err)
		return err;

	err = register_module_notifier(&mad_module_notifier) ?: mad_registry_init();
	if (err) {
		unregister_module_notifier(&mad_module_notifier);
		mad_messages_exit();
	}
	return err;
}
module_init(mad_init);

static void __exit mad_exit(void)
{
	mad_registry_exit();
	unregister_module_notifier(&mad_module_notifier);
	mad_messages_exit();
}
module_exit(mad_exit);

MODULE_DESCRIPTION("The illumos management datagram interface (ibmf) on ib_mad");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
