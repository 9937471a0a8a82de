// SPDX-License-Identifier: GPL-2.0-only
/* Attaching, and the tables of clients. teardown.c has the way out. */

#include <linux/hashtable.h>
#include <linux/slab.h>

#include "client/client.h"
#include "compat.h"
#include "hca/registry.h"

DEFINE_MUTEX(ibtl_clients_lock);	/* see client.h */
DEFINE_XARRAY_ALLOC(ibtl_clients);

/* ibtl_clients_lock */
static u32 next_id;
static DEFINE_HASHTABLE(attached_clients, 8);
static struct ibtl_client *managers[IBTL_ROLE_ORDINARY];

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

/* @client with a reference if it is attached, else NULL. */
struct ibtl_client *ibtl_get_attached_client(struct ibtl_client *client)
{
	mutex_lock(&ibtl_clients_lock);
	client = ibtl_client_is_attached(client) ? ibtl_client_get(client) : NULL;
	mutex_unlock(&ibtl_clients_lock);
	return client;
}

IBTL_EXPORT_INTERNAL(ibtl_get_attached_client);

/* The client with a handler that holds a manager's role, or NULL. */
struct ibtl_client *ibtl_manager(enum ibtl_role role)
{
	lockdep_assert_held(&ibtl_clients_lock);

	return role == IBTL_ROLE_ORDINARY ? NULL : managers[role];
}

/* The same, with a reference. */
struct ibtl_client *ibtl_get_manager(enum ibtl_role role)
{
	struct ibtl_client *client;

	if (!READ_ONCE(managers[role]))
		return NULL;

	mutex_lock(&ibtl_clients_lock);
	client = ibtl_client_get(managers[role]);
	mutex_unlock(&ibtl_clients_lock);
	return client;
}

/* The first client from *@id on, with a reference, or NULL. *@id becomes its id. */
struct ibtl_client *ibtl_get_next_client(unsigned long *id)
{
	struct ibtl_client *client;

	mutex_lock(&ibtl_clients_lock);
	client = ibtl_client_get(xa_find(&ibtl_clients, id, ULONG_MAX, XA_PRESENT));
	mutex_unlock(&ibtl_clients_lock);
	return client;
}

static void destroy_client(struct work_struct *work)
{
	struct ibtl_client *client = container_of(work, struct ibtl_client, release_work);

	destroy_workqueue(client->wq);
	kfree(client);
}

static void release_client(struct kref *ref)
{
	struct ibtl_client *client = container_of(ref, struct ibtl_client, ref);

	kfree(client->managed);
	if (!client->wq) {
		kfree(client);
		return;
	}
	/* The last reference may be that of work on that very queue. */
	INIT_WORK(&client->release_work, destroy_client);
	queue_work(ibtl_cleanup_wq, &client->release_work);
}

/* In any context. */
void ibtl_client_put(struct ibtl_client *client)
{
	if (client)
		kref_put(&client->ref, release_client);
}

IBTL_EXPORT_INTERNAL(ibtl_client_put);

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
	client->is_storage = modinfo->mi_clnt_class == IBT_STORAGE_DEV;
	kref_init(&client->ref);
	ibtl_callback_init(&client->callback, NULL, "event handler", client->name);
	INIT_LIST_HEAD(&client->handles);
	INIT_LIST_HEAD(&client->closed);
	return client;
}

static ibt_status_t list_client(struct ibtl_client *client)
{
	if (ibtl_manager(client->role))
		return IBT_INVALID_PARAM;
	if (xa_alloc_cyclic(&ibtl_clients, &client->id, client, xa_limit_31b, &next_id,
			    GFP_KERNEL) < 0)
		return IBT_INSUFF_KERNEL_RESOURCE;

	client->first_serial = ibtl_registry_next_serial();
	hash_add(attached_clients, &client->hash_node, (unsigned long)client);
	if (client->role != IBTL_ROLE_ORDINARY && client->handler)
		WRITE_ONCE(managers[client->role], client);
	return IBT_SUCCESS;
}

void ibtl_client_unlist(struct ibtl_client *client)
{
	if (ibtl_manager(client->role) == client)
		WRITE_ONCE(managers[client->role], NULL);
	xa_erase(&ibtl_clients, client->id);
}

/* @managed may be NULL. If not, on success the client owns it, and the caller gets a reference. */
ibt_status_t ibtl_attach(const struct ibt_clnt_modinfo *modinfo, struct device *dev, void *priv,
			 struct ibtl_client **result, struct module *owner,
			 struct ibtl_managed *managed, bool only_usable)
{
	struct ibtl_client *client;
	ibt_status_t status;

	might_sleep();
	if (!modinfo || !result || !modinfo->mi_clnt_name ||
	    strnlen(modinfo->mi_clnt_name, IBT_CLNT_NAME_MAX + 1) > IBT_CLNT_NAME_MAX)
		return IBT_INVALID_PARAM;
	if (modinfo->mi_ibt_version != IBTI_V_CURR)
		return IBT_NOT_SUPPORTED;
	if (dev && parent_matters(modinfo->mi_clnt_class) && !ibtl_is_client_parent(dev->parent))
		return IBT_INVALID_PARAM;
	if (managed && role_of(modinfo->mi_clnt_class) != IBTL_ROLE_ORDINARY)
		return IBT_INVALID_PARAM;

	client = alloc_client(modinfo);
	if (!client)
		return IBT_INSUFF_KERNEL_RESOURCE;
	client->module = owner;
	client->only_usable = only_usable;
	client->dev = get_device(dev);
	ibtl_callback_replace(&client->callback, client->handler, priv, NULL);

	mutex_lock(&ibtl_clients_lock);
	status = list_client(client);
	if (status == IBT_SUCCESS)
		*result = client;
	if (status == IBT_SUCCESS && managed) {
		client->managed = managed;
		managed->client = ibtl_client_get(client);
	}
	mutex_unlock(&ibtl_clients_lock);

	if (status != IBT_SUCCESS) {
		ibtl_callback_replace(&client->callback, NULL, NULL, NULL);
		put_device(dev);
		ibtl_client_put(client);
	}
	return status;
}

ibt_status_t __ibt_attach(const ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			  ibt_clnt_hdl_t *clnt, struct module *owner)
{
	return ibtl_attach(modinfo, dev, priv, clnt, owner, NULL, false);
}

ibt_status_t __ibt_attach_usable(const ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
				 ibt_clnt_hdl_t *clnt, struct module *owner)
{
	return ibtl_attach(modinfo, dev, priv, clnt, owner, NULL, true);
}

/* For callers that go through a pointer. Their module is known by the handler alone. */
#undef ibt_attach
ibt_status_t ibt_attach(ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
			ibt_clnt_hdl_t *clnt)
{
	return __ibt_attach(modinfo, dev, priv, clnt, NULL);
}

/* One by which its module is known, or NULL. */
void *ibtl_client_function(const struct ibtl_client *client)
{
	const struct ibtl_managed *managed = client->managed;

	if (managed && managed->ops.remove)
		return managed->ops.remove;
	if (managed && managed->ops.add)
		return managed->ops.add;
	if (managed && managed->ops.port_change)
		return managed->ops.port_change;
	return client->handler;
}

unsigned int ibtl_count_open_hcas(const struct ibtl_client *client)
{
	const struct ibtl_handle *handle;
	unsigned int count = 0;

	list_for_each_entry(handle, &client->handles, client_node)
		count += !!rcu_access_pointer(handle->hca);
	return count;
}
