// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing messages. */

#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "mad/message.h"

#define VENDOR_HDR_LEN	(IB_MGMT_VENDOR_HDR - IB_MGMT_RMPP_HDR)
#define SA_HDR_LEN	(IB_MGMT_SA_HDR - IB_MGMT_RMPP_HDR)
#define USUAL_HDR_LEN	40

/* In kmalloc's slabs they would mix with ib_mad's long-lived buffers, and miss the fast path. */
static struct kmem_cache *message_cache;

int __init mad_messages_init(void)
{
	message_cache = kmem_cache_create("ibtl_mad_message", sizeof(struct mad_message), 0, 0,
					  NULL);
	return message_cache ? 0 : -ENOMEM;
}

void mad_messages_exit(void)
{
	kmem_cache_destroy(message_cache);
}

struct mad_layout mad_layout_of(u8 mgmt_class)
{
	switch (mgmt_class) {
	case MAD_MGMT_CLASS_SUBN_ADM:
		return (struct mad_layout){ IB_MGMT_RMPP_HDR, SA_HDR_LEN };
	case MAD_MGMT_CLASS_VENDOR2_START ... MAD_MGMT_CLASS_VENDOR2_END:
		return (struct mad_layout){ IB_MGMT_RMPP_HDR, VENDOR_HDR_LEN };
	case MAD_MGMT_CLASS_SUBN_LID_ROUTED:
	case MAD_MGMT_CLASS_SUBN_DIRECT_ROUTE:
	case MAD_MGMT_CLASS_PERF:
	case MAD_MGMT_CLASS_BM:
	case MAD_MGMT_CLASS_DEV_MGT:
	case MAD_MGMT_CLASS_SNMP:
		return (struct mad_layout){ IB_MGMT_MAD_HDR, USUAL_HDR_LEN };
	default:
		return (struct mad_layout){ IB_MGMT_MAD_HDR, 0 };
	}
}

/* NULL without memory, or if the client has all but unregistered. */
struct mad_message *mad_message_create(struct mad_client *client, gfp_t gfp)
{
	struct mad_message *msg = kmem_cache_zalloc(message_cache, gfp);
	unsigned long flags;

	if (!msg)
		return NULL;
	if (!atomic_inc_unless_negative(&client->messages)) {
		kmem_cache_free(message_cache, msg);
		return NULL;
	}
	msg->client = client;
	refcount_set(&msg->memory, 1);

	spin_lock_irqsave(&client->message_lock, flags);
	list_add(&msg->node, &client->message_list);
	spin_unlock_irqrestore(&client->message_lock, flags);
	return msg;
}

void mad_message_put(struct mad_message *msg)
{
	if (refcount_dec_and_test(&msg->memory))
		kmem_cache_free(message_cache, msg);
}

void mad_received_free(struct mad_received *received)
{
	if (received->wc)
		ib_free_recv_mad(received->wc);
	else if (received->joined)
		kvfree(received->joined);
}

void mad_message_destroy(struct mad_message *msg)
{
	struct mad_client *client = msg->client;
	unsigned long flags;

	spin_lock_irqsave(&client->message_lock, flags);
	list_del(&msg->node);
	spin_unlock_irqrestore(&client->message_lock, flags);

	atomic_sub(msg->charge, &client->unsolicited);
	mad_received_free(&msg->received);
	mad_message_put(msg);
	/* The client may be gone after this; the wake-up needs only its address. */
	if (atomic_dec_and_test(&client->messages))
		wake_up_var(&client->messages);
}

/* Those that a client's module has left. Nothing else can touch them. */
void mad_destroy_messages(struct mad_client *client)
{
	while (!list_empty(&client->message_list))
		mad_message_destroy(list_first_entry(&client->message_list,
						     struct mad_message, node));
}

static void ignore_outcome(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
}

/* Transactions that @mod began through another module's client end without a call into it. */
void mad_cancel_outcomes_in(struct mad_client *client, const struct module *mod)
{
	struct mad_message *msg;

	spin_lock_irq(&client->message_lock);
	list_for_each_entry(msg, &client->message_list, node) {
		ibmf_msg_cb_t cb = READ_ONCE(msg->sent.cb);

		/* Its owner may be sending it anew, with another callback. */
		if (ibtl_function_in_module(cb, mod))
			cmpxchg(&msg->sent.cb, cb, ignore_outcome);
	}
	spin_unlock_irq(&client->message_lock);
}

/* A message keeps its client registered, so the handle needs no lookup if it is that one's. */
struct mad_message *mad_message_of(ibmf_handle_t hdl, struct ibmf_msg *public)
{
	struct mad_message *msg = container_of(public, struct mad_message, public);

	return public && mad_handle(msg->client) == hdl ? msg : NULL;
}

static int alloc_msg(struct mad_client *client, int flag, struct ibmf_msg **result)
{
	struct mad_message *msg;

	if (!result)
		return IBMF_INVALID_ARG;
	if (flag != IBMF_ALLOC_SLEEP && flag != IBMF_ALLOC_NOSLEEP)
		return IBMF_BAD_FLAGS;

	msg = mad_message_create(client, flag == IBMF_ALLOC_SLEEP ? GFP_KERNEL : GFP_ATOMIC);
	if (!msg)
		return atomic_read(&client->messages) < 0 ? IBMF_BAD_HANDLE : IBMF_NO_RESOURCES;
	*result = &msg->public;
	return IBMF_SUCCESS;
}

int ibmf_alloc_msg(ibmf_handle_t hdl, int flag, ibmf_msg_t **msgp)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, IBMF_QP_HANDLE_DEFAULT, &client);

	if (status)
		return status;

	status = alloc_msg(client, flag, msgp);
	mad_client_put(client);
	return status;
}

int ibmf_free_msg(ibmf_handle_t hdl, ibmf_msg_t **msgp)
{
	struct mad_message *msg = msgp ? mad_message_of(hdl, *msgp) : NULL;

	if (!msg)
		return mad_check_handles(hdl, IBMF_QP_HANDLE_DEFAULT) ?:
		       msgp && !*msgp ? IBMF_FAILURE : IBMF_INVALID_ARG;
	if (!mad_message_claim(msg))
		return IBMF_BUSY;

	/* First, since the last message lets a waiting ibmf_unregister() return. */
	*msgp = NULL;
	mad_message_destroy(msg);
	return IBMF_SUCCESS;
}
