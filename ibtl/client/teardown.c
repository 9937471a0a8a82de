// SPDX-License-Identifier: GPL-2.0-only
/* The two ways in which a client and an HCA part: the client goes, or the HCA does. */

#include <linux/hashtable.h>
#include <linux/wait.h>

#include "client/cm_hooks.h"
#include "client/hca_clients.h"

static DECLARE_WAIT_QUEUE_HEAD(client_gone);

/* Under ibtl_clients_lock. After success, the wait and finish_detaching() must follow. */
static int begin_detaching(struct ibtl_client *client, struct ibtl_wait *wait)
{
	int err = ibtl_callback_disable(&client->callback, wait);

	/* From here a handler that is still running cannot open anything. */
	if (!err)
		hash_del(&client->hash_node);
	return err;
}

/* The newest that it has open, with a reference, or NULL. */
struct ibtl_handle *ibtl_get_first_handle(struct ibtl_client *client)
{
	struct ibtl_handle *handle;

	mutex_lock(&ibtl_clients_lock);
	handle = list_first_entry_or_null(&client->handles, struct ibtl_handle, client_node);
	ibtl_handle_get(handle);
	mutex_unlock(&ibtl_clients_lock);
	return handle;
}

static void close_handles(struct ibtl_client *client)
{
	struct ibtl_handle *handle;

	while ((handle = ibtl_get_first_handle(client))) {
		ibtl_handle_destroy(handle);
		ibtl_handle_put(handle);
	}
}

static void free_resources(struct ibtl_client *client)
{
	struct ibtl_handle *handle, *next;
	LIST_HEAD(closed);

	mutex_lock(&ibtl_clients_lock);
	list_splice_init(&client->closed, &closed);
	mutex_unlock(&ibtl_clients_lock);

	list_for_each_entry_safe(handle, next, &closed, client_node) {
		ibtl_owner_free_resources(&handle->owner);
		ibtl_handle_put(handle);
	}
}

static void flush_client_wq(struct work_struct *work)
{
	struct ibtl_client *client = container_of(work, struct ibtl_client, flush_work);

	flush_workqueue(client->wq);
	ibtl_client_put(client);
}

/* Not every caller may flush, but ibtl must not be unloaded under the client's last work. */
static void flush_later(struct ibtl_client *client)
{
	INIT_WORK(&client->flush_work, flush_client_wq);
	ibtl_client_get(client);
	queue_work(ibtl_cleanup_wq, &client->flush_work);
}

/* No code of the client's runs any more, for an event or for a completion. */
static void finish_detaching(struct ibtl_client *client)
{
	ibtl_callback_replace(&client->callback, NULL, NULL, NULL);

	/* Its peers hear that it has gone, while its channels are still there. */
	ibtl_cm_client_gone(client);
	/* Now nothing of it is on a device, and no removal finds it. */
	close_handles(client);
	/* Work that is still queued keeps its resource by a reference, and calls nobody. */
	free_resources(client);
	if (client->wq)
		flush_later(client);
	/* The release function may be in the client's module, which waits for the next step. */
	put_device(client->dev);

	mutex_lock(&ibtl_clients_lock);
	ibtl_client_unlist(client);
	mutex_unlock(&ibtl_clients_lock);
	wake_up_all(&client_gone);
	ibtl_client_put(client);
}

/* For a client that another thread is detaching. The caller has a reference. */
void ibtl_wait_until_gone(const struct ibtl_client *client)
{
	wait_event(client_gone, xa_load(&ibtl_clients, client->id) != client);
}

static ibt_status_t check_detach(struct ibtl_client *client)
{
	unsigned int open;

	if (!ibtl_client_is_attached(client))
		return IBT_INVALID_PARAM;
	if (client->managed)
		return IBT_ILLEGAL_OP;

	open = ibtl_count_open_hcas(client);
	if (!open && !client->services)
		return IBT_SUCCESS;
	if (ibtl_callback_would_deadlock(&client->callback))
		return IBT_ILLEGAL_OP;

	pr_warn("client '%s' cannot detach: open HCAs: %u, services: %lld\n", client->name, open,
		client->services);
	return IBT_HCA_RESOURCES_NOT_FREED;
}

ibt_status_t ibt_detach(ibt_clnt_hdl_t clnt)
{
	struct ibtl_wait wait;
	ibt_status_t status;

	mutex_lock(&ibtl_clients_lock);
	status = check_detach(clnt);
	if (!status && begin_detaching(clnt, &wait))
		status = IBT_ILLEGAL_OP;
	mutex_unlock(&ibtl_clients_lock);
	if (status)
		return status;

	ibtl_callback_wait(&wait);
	finish_detaching(clnt);
	return IBT_SUCCESS;
}

/* Whatever it has open. The caller has a reference. -EDEADLK if the wait could never end. */
int ibtl_detach_regardless(struct ibtl_client *client)
{
	struct ibtl_wait wait;
	int err = -EALREADY;

	mutex_lock(&ibtl_clients_lock);
	if (!ibtl_client_is_detaching(client))
		err = begin_detaching(client, &wait);
	mutex_unlock(&ibtl_clients_lock);
	if (err)
		return err;

	ibtl_callback_wait(&wait);
	finish_detaching(client);
	return 0;
}

/* Whatever it has open. @mod is NULL when ibtl itself goes. */
static void begin_forced_detach(struct ibtl_client *client, const struct module *mod)
{
	struct ibtl_wait wait;
	unsigned int open;
	bool ours;

	mutex_lock(&ibtl_clients_lock);
	open = ibtl_count_open_hcas(client);
	/* The thread that unloads a module is no handler, so it closes no circle. */
	ours = !ibtl_client_is_detaching(client) && !begin_detaching(client, &wait);
	mutex_unlock(&ibtl_clients_lock);
	if (!ours)
		return;

	if (mod)
		pr_warn("module %s went without detaching client '%s'; open HCAs: %u\n", mod->name,
			client->name, open);
	else
		pr_warn("client '%s' never detached\n", client->name);
	WRITE_ONCE(client->detacher, current);
	ibtl_callback_wait(&wait);
}

static void finish_forced_detach(struct ibtl_client *client, const struct module *mod)
{
	/* A callback of the module may have attached it since the first pass. */
	begin_forced_detach(client, mod);
	if (READ_ONCE(client->detacher) == current)
		finish_detaching(client);
	else
		ibtl_wait_until_gone(client);
}

static void visit_clients_of(const struct module *mod,
			     void (*action)(struct ibtl_client *client, const struct module *mod))
{
	struct ibtl_client *client;
	unsigned long id;

	for (id = 0; (client = ibtl_get_next_client(&id)); id++) {
		if (!mod || client->module == mod ||
		    ibtl_function_in_module(ibtl_client_function(client), mod))
			action(client, mod);
		ibtl_client_put(client);
	}
}

/* A handler may be retrying a call until its client is no longer attached. */
static void module_going(struct module *mod)
{
	visit_clients_of(mod, begin_forced_detach);
}

static void module_gone(struct module *mod)
{
	visit_clients_of(mod, finish_forced_detach);
}

static struct ibtl_module_listener listener = {
	.module_going = module_going,
	.module_gone = module_gone,
};

int ibtl_teardown_init(void)
{
	ibtl_add_module_listener(&listener);
	return 0;
}

/* Only a client with no known module can be left. */
void ibtl_teardown_exit(void)
{
	ibtl_remove_module_listener(&listener);
	module_gone(NULL);
}

static void cut_off(struct ibtl_hca *hca, struct ibtl_handle *handle)
{
	bool detaching;

	mutex_lock(&ibtl_clients_lock);
	detaching = ibtl_client_is_detaching(handle->client);
	mutex_unlock(&ibtl_clients_lock);
	/* Its module is going. It missed the event, and its handler may use the device. */
	if (detaching || ibtl_function_is_going(ibtl_client_function(handle->client))) {
		ibtl_wait_until_gone(handle->client);
		return;
	}

	pr_warn("hca%u: removed while client '%s' has it open\n", hca->owner.id,
		handle->client->name);
	ibtl_owner_destroy_objects(&handle->owner);
	mutex_lock(&ibtl_clients_lock);
	ibtl_handle_cut_off(handle);
	mutex_unlock(&ibtl_clients_lock);
}

/* On return no handle leads to the HCA, and no resource is left on it. */
void ibtl_evict_clients(struct ibtl_hca *hca)
{
	struct ibtl_handle *handle;
	unsigned long id;

	/* From here nobody can open it. */
	mutex_lock(&ibtl_clients_lock);
	hca->clients->detaching = true;
	mutex_unlock(&ibtl_clients_lock);

	/* What is pending comes first, and nothing comes after the detach event. */
	ibtl_hca_flush_fatal(hca);
	ibtl_end_events(hca);
	ibtl_deliver(hca, IBT_HCA_DETACH_EVENT, 0, 0);

	/* The handles that are still open stay safe to use, and lead nowhere. */
	for (id = 0; (handle = ibtl_get_next_handle(hca, &id)); id++) {
		cut_off(hca, handle);
		ibtl_handle_put(handle);
	}
}
