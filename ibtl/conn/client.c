// SPDX-License-Identifier: GPL-2.0-only
/* Each client's handlers run on workqueues of its own, so one that blocks stalls no other. */

#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "client/cm_hooks.h"
#include "conn/service.h"

static DEFINE_MUTEX(clients_lock);
static LIST_HEAD(clients);		/* a reference each */
static atomic_t client_count;		/* also those that have left the list */
static struct workqueue_struct *release_wq;

const char *conn_client_name(const struct conn_client *client)
{
	return client->client ? client->client->name : "";
}

/* Detaching waits for all that has this as its parent. */
struct ibtl_callback *conn_client_callback(struct conn_client *client)
{
	return client->client ? &client->client->callback : NULL;
}

static void destroy_client(struct conn_client *client)
{
	if (client->wq)
		destroy_workqueue(client->wq);
	if (client->request_wq)
		destroy_workqueue(client->request_wq);
	ibtl_client_put(client->client);
	kfree(client);
}

static void release_work(struct work_struct *work)
{
	destroy_client(container_of(work, struct conn_client, release_work));
	if (atomic_dec_and_test(&client_count))
		wake_up_var(&client_count);
}

/* The last reference may go on one of its own workqueues. */
static void release_client(struct kref *ref)
{
	queue_work(release_wq, &container_of(ref, struct conn_client, ref)->release_work);
}

void conn_client_put(struct conn_client *client)
{
	kref_put(&client->ref, release_client);
}

static struct conn_client *find_client(const struct ibtl_client *client)
{
	struct conn_client *found;

	list_for_each_entry(found, &clients, node)
		if (found->client == client)
			return found;
	return NULL;
}

static ibt_status_t add_client(struct ibtl_client *client, struct conn_client **result)
{
	struct conn_client *new = kzalloc(sizeof(*new), GFP_KERNEL);

	if (!new)
		return IBT_INSUFF_KERNEL_RESOURCE;
	if (client && !ibtl_get_attached_client(client)) {
		kfree(new);
		return IBT_INVALID_PARAM;
	}

	new->client = client;
	new->wq = alloc_workqueue("ibtl_cm", WQ_UNBOUND, WQ_MAX_ACTIVE);
	new->request_wq = alloc_workqueue("ibtl_cm_request", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!new->wq || !new->request_wq) {
		destroy_client(new);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}

	kref_init(&new->ref);
	INIT_WORK(&new->release_work, release_work);
	list_add(&new->node, &clients);
	atomic_inc(&client_count);
	*result = new;
	return IBT_SUCCESS;
}

/* With a reference. @client may be NULL. */
ibt_status_t conn_get_client(struct ibtl_client *client, struct conn_client **result)
{
	ibt_status_t status = IBT_SUCCESS;

	mutex_lock(&clients_lock);
	*result = find_client(client);
	if (!*result)
		status = add_client(client, result);
	if (!status)
		kref_get(&(*result)->ref);
	mutex_unlock(&clients_lock);
	return status;
}

static void client_gone(struct ibtl_client *client)
{
	struct conn_client *found;

	mutex_lock(&clients_lock);
	found = find_client(client);
	if (found)
		list_del(&found->node);
	mutex_unlock(&clients_lock);

	if (found)
		conn_abandon_services(found, NULL);
	/* Another client's service may have accepted a request with one of its channels. */
	conn_abandon(client, NULL);
	if (found)
		conn_client_put(found);
}

static void first_packet(u32 number)
{
	struct connection *conn = conn_find(number);

	if (!conn)
		return;

	mutex_lock(&conn->lock);
	if (conn->state == CONN_REP_SENT)
		ib_cm_notify(conn->id, IB_EVENT_COMM_EST);
	mutex_unlock(&conn->lock);
	conn_put(conn);
}

static const struct ibtl_cm_hooks hooks = {
	.client_gone = client_gone,
	.first_packet = first_packet,
};

/* A handler may lie in another module than the one that attached its client. */
static void module_gone(struct module *mod)
{
	conn_abandon_services(NULL, mod);
	conn_abandon(NULL, mod);
}

static struct ibtl_module_listener listener = {
	.module_gone = module_gone,
};

int conn_clients_init(void)
{
	release_wq = alloc_workqueue("ibtl_cm_release", WQ_UNBOUND, 0);
	if (!release_wq)
		return -ENOMEM;

	ibtl_add_module_listener(&listener);
	ibtl_set_cm_hooks(&hooks);
	return 0;
}

/* No device is left. Clients that are still attached never called this module themselves. */
void conn_clients_exit(void)
{
	struct conn_client *client;

	ibtl_set_cm_hooks(NULL);
	ibtl_remove_module_listener(&listener);
	while ((client = list_first_entry_or_null(&clients, struct conn_client, node)))
		client_gone(client->client);
	wait_var_event(&client_count, !atomic_read(&client_count));
	destroy_workqueue(release_wq);
}
