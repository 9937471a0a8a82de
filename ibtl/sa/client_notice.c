// SPDX-License-Identifier: GPL-2.0-only
/* ibt_register_subnet_notices(). */

#include <linux/slab.h>

#include "client/client.h"
#include "client/cm_hooks.h"
#include "sa/notice.h"

/* From a client's first handler until it detaches. */
struct client_listener {
	struct sa_listener listener;
	struct ibtl_client *client;	/* a reference */
	struct list_head node;		/* clients_lock */
};

static DEFINE_MUTEX(clients_lock);	/* outside notice.c's lock */
static LIST_HEAD(clients);

static ibt_subnet_event_code_t code_of(const struct sa_notice *notice)
{
	switch (notice->event) {
	case IBMF_SAA_EVENT_GID_AVAILABLE:
		return IBT_SM_EVENT_GID_AVAIL;
	case IBMF_SAA_EVENT_GID_UNAVAILABLE:
		return IBT_SM_EVENT_GID_UNAVAIL;
	case IBMF_SAA_EVENT_MCG_CREATED:
		return IBT_SM_EVENT_MCG_CREATED;
	case IBMF_SAA_EVENT_MCG_DELETED:
		return IBT_SM_EVENT_MCG_DELETED;
	case IBMF_SAA_EVENT_SUBSCRIBER_STATUS_CHG:
		if (notice->details.ie_producer_event_status_mask &
		    IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_SM)
			return IBT_SM_EVENT_AVAILABLE;
		return IBT_SM_EVENT_UNAVAILABLE;
	default:
		return 0;
	}
}

static void tell(struct sa_listener *listener, struct ibtl_call *call, struct sa_notice *notice)
{
	struct ibt_subnet_event event = { .sm_notice_gid = notice->details.ie_gid };
	ibt_subnet_event_code_t code = code_of(notice);
	ibt_sm_notice_handler_t handler = call->function;

	if (code)
		handler(call->arg, notice->port, code, &event);
}

static void release(struct kref *ref)
{
	struct client_listener *own = container_of(ref, struct client_listener, listener.ref);

	ibtl_client_put(own->client);
	kfree(own);
}

static struct client_listener *find(const struct ibtl_client *client)
{
	struct client_listener *own;

	list_for_each_entry(own, &clients, node)
		if (own->client == client)
			return own;
	return NULL;
}

/* NULL if the client is not attached. */
static struct client_listener *add(struct ibtl_client *client)
{
	struct client_listener *own;

	if (!ibtl_get_attached_client(client))
		return NULL;

	/* The call has no way to fail. */
	own = kzalloc(sizeof(*own), GFP_KERNEL | __GFP_NOFAIL);
	own->client = client;
	own->listener.tell = tell;
	own->listener.release = release;
	sa_listener_init(&own->listener, &client->callback, client->name);
	list_add(&own->node, &clients);
	return own;
}

static void wait_for_subscriptions(void)
{
	struct sa_port *port;
	unsigned long id;

	sa_for_each_port(port, id)
		flush_work(&port->subscription.work.work);
}

void ibt_register_subnet_notices(ibt_clnt_hdl_t clnt, ibt_sm_notice_handler_t fn, void *arg)
{
	struct client_listener *own;

	mutex_lock(&clients_lock);
	own = find(clnt);
	if (!own && fn)
		own = add(clnt);
	if (own)
		sa_listen(&own->listener, fn, arg);
	mutex_unlock(&clients_lock);

	if (own && fn)
		wait_for_subscriptions();
}

static void forget(struct client_listener *own)
{
	list_del(&own->node);
	sa_listen(&own->listener, NULL, NULL);
	kref_put(&own->listener.ref, release);
}

static int client_gone(struct notifier_block *block, unsigned long unused, void *client)
{
	struct client_listener *own;

	mutex_lock(&clients_lock);
	own = find(client);
	if (own)
		forget(own);
	mutex_unlock(&clients_lock);
	return NOTIFY_OK;
}

static struct notifier_block client_notifier = { .notifier_call = client_gone };

void sa_notices_init(void)
{
	blocking_notifier_chain_register(&ibtl_client_gone_chain, &client_notifier);
}

/* It lets the ports unsubscribe. */
void sa_notices_exit(void)
{
	struct client_listener *own, *next;

	blocking_notifier_chain_unregister(&ibtl_client_gone_chain, &client_notifier);
	list_for_each_entry_safe(own, next, &clients, node)
		forget(own);
	wait_for_subscriptions();
}
