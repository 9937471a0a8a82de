// SPDX-License-Identifier: GPL-2.0-only
/* ibmf: becoming a client. */

#include <linux/module.h>
#include <linux/slab.h>

#include "build.h"
#include "mad/message.h"
#include "resource/resource.h"

#define OFFLOAD_FLAGS		(IBMF_REG_FLAG_NO_OFFLOAD | IBMF_REG_FLAG_SINGLE_OFFLOAD)
#define MAX_PARALLEL_CALLBACKS	16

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

static int create_client(const struct ibmf_agent_info *info, u32 type, u32 flags,
			 ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
			 struct module *owner)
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
	client->module = owner;
	mutex_init(&client->shutdown_lock);
	init_rwsem(&client->send_rwsem);
	spin_lock_init(&client->lock);
	spin_lock_init(&client->message_lock);
	INIT_LIST_HEAD(&client->message_list);
	mad_init_callbacks(client);
	ibtl_callback_replace(&client->event_callback, event_cb, event_arg, NULL);

	if (!(flags & IBMF_REG_FLAG_NO_OFFLOAD))
		client->wq = create_workqueue_for(flags);
	if (client->wq || (flags & IBMF_REG_FLAG_NO_OFFLOAD))
		status = mad_client_add(client, info, flags, hdlp);
	if (status) {
		ibtl_callback_replace(&client->event_callback, NULL, NULL, NULL);
		mad_client_destroy(client);
	}
	return status;
}

int __ibmf_register(ibmf_register_info_t *info, uint_t version, uint_t flags,
		    ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
		    ibmf_impl_caps_t *capsp, struct module *owner)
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
	return create_client(&agent, info->ir_client_class, flags, event_cb, event_arg,
			     hdlp, owner);
}

int __ibmf_register_agent(const struct ibmf_agent_info *info, uint_t flags,
			  ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
			  struct module *owner)
{
	if (!info || !hdlp || info->qpn > 1)
		return IBMF_INVALID_ARG;
	if (!flags_are_valid(flags, IBMF_REG_FLAG_RMPP | IBMF_REG_FLAG_OWN_RMPP))
		return IBMF_BAD_FLAGS;
	return create_client(info, 0, flags, event_cb, event_arg, hdlp, owner);
}

/* For callers that go through a pointer. Their module is known by their callbacks alone. */
#undef ibmf_register
int ibmf_register(ibmf_register_info_t *info, uint_t version, uint_t flags,
		  ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp,
		  ibmf_impl_caps_t *capsp)
{
	return __ibmf_register(info, version, flags, event_cb, event_arg, hdlp, capsp, NULL);
}

#undef ibmf_register_agent
int ibmf_register_agent(const struct ibmf_agent_info *info, uint_t flags,
			ibmf_async_event_cb_t event_cb, void *event_arg, ibmf_handle_t *hdlp)
{
	return __ibmf_register_agent(info, flags, event_cb, event_arg, hdlp, NULL);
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

	err = mad_registry_init();
	if (err) {
		mad_messages_exit();
		return err;
	}

	ibtl_add_module_listener(&mad_module_listener);
	return 0;
}
module_init(mad_init);

static void __exit mad_exit(void)
{
	ibtl_remove_module_listener(&mad_module_listener);
	mad_registry_exit();
	/* The clients' workqueues, whose last work may still be putting a message. */
	flush_workqueue(ibtl_cleanup_wq);
	mad_messages_exit();
}
module_exit(mad_exit);

MODULE_DESCRIPTION("The illumos management datagram interface (ibmf) on ib_mad");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
