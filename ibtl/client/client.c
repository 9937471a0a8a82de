// SPDX-License-Identifier: GPL-2.0-only
/* Attaching and detaching, and clients whose module goes without detaching. */

#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "client/resource.h"
#include "hca/registry.h"

DEFINE_MUTEX(ibtl_clients_lock);	/* see client.h */
DEFINE_XARRAY_ALLOC(ibtl_clients);

/* ibtl_clients_lock */
static u32 next_id;
static DEFINE_HASHTABLE(attached_clients, 8);
static struct ibtl_client *managers[IBTL_ROLE_ORDINARY];

static DECLARE_WAIT_QUEUE_HEAD(client_gone);

/* @client may be any pointer: it is not dereferenced. */
bool ibtl_client_is_attached(const struct ibtl_client *client)
{
	struct ibtl_client *found;

	lockdep_assert_held(&ibtl_clients_lock);

	hash_for_each_possible(attached_clients, found, hash_node, (unsigned long)client)
		if (found == client)
			return true;
	return false;
}

/* The client with a handler that holds a manager's role, or NULL. */
struct ibtl_client *ibtl_manager(enum ibtl_role role)
{
	lockdep_assert_held(&ibtl_clients_lock);

	return role == IBTL_ROLE_ORDINARY ? NULL : managers[role];
}

static enum ibtl_role role_of(u32 class)
{
	switch (class) {
	case IBT_IBMA:
		return IBTL_ROLE_IBMA;
	case IBT_DM:
		return IBTL_ROLE_DM;
	case IBT_CM:
		return IBTL_ROLE_CM;
	default:
		return IBTL_ROLE_ORDINARY;
	}
}

static bool parent_matters(u32 class)
{
	return role_of(class) == IBTL_ROLE_ORDINARY && class != IBT_DM_AGENT &&
	       class != IBT_GENERIC_MISC && class != IBT_TEST_DEV;
}

static struct ibtl_client *alloc_client(const struct ibt_clnt_modinfo *modinfo)
{
	size_t name_size = ibtl_escape(NULL, 0, modinfo->mi_clnt_name) + 1;
	struct ibtl_client *client;

	client = kzalloc(struct_size(client, name, name_size), GFP_KERNEL);
	if (!client)
		return NULL;

	ibtl_escape(client->name, name_size, modinfo->mi_clnt_name);
	strscpy(client->short_name, modinfo->mi_clnt_name, sizeof(client->short_name));
	client->role = role_of(modinfo->mi_clnt_class);
	client->handler = modinfo->mi_async_handler;
	INIT_LIST_HEAD(&client->handles);
	INIT_LIST_HEAD(&client->resources);
	return client;
}

static ibt_status_t enrol(struct ibtl_client *client)
{
	if (ibtl_manager(client->role))
		return IBT_INVALID_PARAM;
	if (xa_alloc_cyclic(&ibtl_clients, &client->id, client, xa_limit_31b, &next_id,
			    GFP_KERNEL) < 0)
		return IBT_INSUFF_KERNEL_RESOURCE;

	client->first_serial = ibtl_registry_next_serial();
	hash_add(attached_clients, &client->hash_node, (unsigned long)client);
	if (client->role != IBTL_ROLE_ORDINARY && client->handler)
		managers[client->role] = client;
	return IBT_SUCCESS;
}

ibt_status_t __ibt_attach(const ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			  ibt_clnt_hdl_t *clnt, struct module *owner)
{
	struct ibtl_client *client;
	ibt_status_t status;

	might_sleep();
	if (!modinfo || !clnt || !modinfo->mi_clnt_name ||
	    strnlen(modinfo->mi_clnt_name, IBT_CLNT_NAME_MAX + 1) > IBT_CLNT_NAME_MAX)
		return IBT_INVALID_PARAM;
	if (modinfo->mi_ibt_version != IBTI_V_CURR)
		return IBT_NOT_SUPPORTED;
	if (dev && parent_matters(modinfo->mi_clnt_class) && !ibtl_is_client_parent(dev->parent))
		return IBT_INVALID_PARAM;

	client = alloc_client(modinfo);
	if (!client)
		return IBT_INSUFF_KERNEL_RESOURCE;
	client->priv = priv;
	client->owner = owner;
	client->dev = get_device(dev);

	mutex_lock(&ibtl_clients_lock);
	status = enrol(client);
	if (status == IBT_SUCCESS)
		*clnt = client;
	mutex_unlock(&ibtl_clients_lock);

	if (status != IBT_SUCCESS) {
		put_device(dev);
		kfree(client);
	}
	return status;
}

/* For callers that go through a pointer. Their module is known by the handler alone. */
#undef ibt_attach
ibt_status_t ibt_attach(ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			ibt_clnt_hdl_t *clnt)
{
	return __ibt_attach(modinfo, dev, priv, clnt, NULL);
}

/* Drops ibtl_clients_lock while it waits and while it frees. */
static void remove_client(struct ibtl_client *client)
{
	struct device *dev = client->dev;

	/* From here a handler that is still running cannot open anything. */
	hash_del(&client->hash_node);
	ibtl_wait_for_handler(client);
	ibtl_silence_resources(client);

	while (!list_empty(&client->handles))
		ibtl_handle_abandon(list_first_entry(&client->handles, struct ibtl_handle,
						     client_node), ibtl_handle_close);
	ibtl_free_resources(client);
	if (ibtl_manager(client->role) == client)
		managers[client->role] = NULL;

	/* The release function may be in the client's module, which waits for the xa_erase(). */
	client->dev = NULL;
	mutex_unlock(&ibtl_clients_lock);
	put_device(dev);
	mutex_lock(&ibtl_clients_lock);

	xa_erase(&ibtl_clients, client->id);
	wake_up_all(&client_gone);
	kfree(client);
}

/* Waits until a client that another task is removing has gone. Drops ibtl_clients_lock. */
void ibtl_wait_for_client(const struct ibtl_client *client)
{
	u32 id = client->id;

	mutex_unlock(&ibtl_clients_lock);
	wait_event(client_gone, !xa_load(&ibtl_clients, id));
	mutex_lock(&ibtl_clients_lock);
}

unsigned int ibtl_count_open_hcas(const struct ibtl_client *client)
{
	const struct ibtl_handle *handle;
	unsigned int count = 0;

	list_for_each_entry(handle, &client->handles, client_node)
		count += !!rcu_access_pointer(handle->hca);
	return count;
}

static ibt_status_t detach_locked(struct ibtl_client *client)
{
	unsigned int open;

	if (!ibtl_client_is_attached(client))
		return IBT_INVALID_PARAM;
	if (ibtl_handler_waits_for(client, current))
		return IBT_ILLEGAL_OP;

	open = ibtl_count_open_hcas(client);
	if (open || client->services) {
		pr_warn("client '%s' cannot detach: open HCAs: %u, services: %lld\n", client->name,
			open, client->services);
		return IBT_HCA_RESOURCES_NOT_FREED;
	}

	remove_client(client);
	return IBT_SUCCESS;
}

ibt_status_t ibt_detach(ibt_clnt_hdl_t clnt)
{
	ibt_status_t status;

	mutex_lock(&ibtl_clients_lock);
	status = detach_locked(clnt);
	mutex_unlock(&ibtl_clients_lock);
	return status;
}

/*
 * This comes after the module's exit function, or its failed init, and before
 * its memory goes. Any earlier would take events from a client that is tidying up.
 */
static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct ibtl_client *client;
	struct module *mod = data;
	unsigned long id;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	mutex_lock(&ibtl_clients_lock);
	xa_for_each(&ibtl_clients, id, client) {
		if (client->owner != mod && !within_module((unsigned long)client->handler, mod))
			continue;

		if (client->detacher) {
			ibtl_wait_for_client(client);
		} else {
			pr_warn("module %s went without detaching client '%s'; open HCAs: %u\n",
				mod->name, client->name, ibtl_count_open_hcas(client));
			remove_client(client);
		}
	}
	mutex_unlock(&ibtl_clients_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

int ibtl_clients_init(void)
{
	return register_module_notifier(&module_notifier);
}

/* Only a client with no known module can be left. It has no handler that could still run. */
void ibtl_clients_exit(void)
{
	struct ibtl_client *client;
	unsigned long id;

	unregister_module_notifier(&module_notifier);

	mutex_lock(&ibtl_clients_lock);
	xa_for_each(&ibtl_clients, id, client) {
		pr_warn("client '%s' never detached\n", client->name);
		remove_client(client);
	}
	mutex_unlock(&ibtl_clients_lock);
}
