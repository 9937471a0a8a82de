// SPDX-License-Identifier: GPL-2.0-only
/* The life of what clients make on an HCA: who owns it, who needs it, and how it ends. */

#include <linux/slab.h>

#include "client/resource.h"

const char *const ibtl_kind_names[IBTL_NKINDS] = {
	[IBTL_PD] = "pd",
	[IBTL_CQ] = "cq",
	[IBTL_MR] = "mr",
	[IBTL_SRQ] = "srq",
	[IBTL_UD_DEST] = "ud_dest",
	[IBTL_CHANNEL] = "channel",
};

static void free_memory(struct kref *ref)
{
	struct ibtl_resource *res = container_of(ref, struct ibtl_resource, ref);
	int i;

	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		ibtl_resource_put(res->needs[i]);
	ibtl_handle_put(res->handle);
	kfree_rcu(res, rcu);
}

/* In any context. */
void ibtl_resource_put(struct ibtl_resource *res)
{
	kref_put(&res->ref, free_memory);
}

static ibt_status_t link_resource(struct ibtl_resource *res, struct ibtl_handle *handle)
{
	if (handle->ended)
		return IBT_HCA_HDL_INVALID;

	res->hca = rcu_dereference_protected(handle->hca, lockdep_is_held(&ibtl_clients_lock));
	if (!ibtl_has_channels(ibtl_resource_device(res)))
		return IBT_NOT_SUPPORTED;
	if (ibtl_hca_is_dead(res->hca))
		return IBT_FAILURE;

	res->handle = handle;
	kref_get(&handle->ref);
	handle->counts[res->ops->kind]++;
	list_add(&res->handle_node, &handle->resources);
	list_add(&res->client_node, &handle->client->resources);
	return IBT_SUCCESS;
}

static void unlink_resource(struct ibtl_resource *res)
{
	int i;

	mutex_lock(&ibtl_clients_lock);
	res->leaving = true;
	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		res->needs[i]->dependants--;
	res->handle->counts[res->ops->kind]--;
	list_del(&res->handle_node);
	list_del(&res->client_node);
	mutex_unlock(&ibtl_clients_lock);
}

/*
 * Takes over @res, which is fresh from kzalloc() and may be NULL. On success the
 * caller makes the driver's object, and must then call ibtl_resource_finish().
 */
ibt_status_t ibtl_resource_begin(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_handle *handle)
{
	ibt_status_t status;

	if (!res)
		return IBT_INSUFF_KERNEL_RESOURCE;

	res->ops = ops;
	mutex_init(&res->lock);
	kref_init(&res->ref);
	INIT_WORK(&res->event_work, ibtl_resource_deliver);

	down_read(&handle->gate);
	mutex_lock(&ibtl_clients_lock);
	status = link_resource(res, handle);
	mutex_unlock(&ibtl_clients_lock);
	if (status) {
		up_read(&handle->gate);
		kfree(res);
	}
	return status;
}

/* Keeps @other for as long as @res, which is being made. False if it is NULL, or another's. */
bool ibtl_resource_need(struct ibtl_resource *res, struct ibtl_resource *other)
{
	bool good;
	int i = 0;

	while (res->needs[i])
		i++;

	mutex_lock(&ibtl_clients_lock);
	good = other && other->handle == res->handle && !other->leaving;
	if (good) {
		other->dependants++;
		kref_get(&other->ref);
		res->needs[i] = other;
	}
	mutex_unlock(&ibtl_clients_lock);
	return good;
}

/* Returns @status. Unless that is success, there is no driver's object, and @res is freed. */
ibt_status_t ibtl_resource_finish(struct ibtl_resource *res, ibt_status_t status)
{
	if (status)
		unlink_resource(res);
	else
		WRITE_ONCE(res->usable, true);
	up_read(&res->handle->gate);

	if (status)
		ibtl_resource_put(res);
	return status;
}

/* False, with nothing held, if @res is NULL or the driver's object has ended. Does not nest. */
bool ibtl_resource_enter(struct ibtl_resource *res)
{
	might_sleep();
	if (!res)
		return false;

	down_read(&res->handle->gate);
	mutex_lock(&res->lock);
	if (res->usable)
		return true;
	ibtl_resource_leave(res);
	return false;
}

void ibtl_resource_leave(struct ibtl_resource *res)
{
	mutex_unlock(&res->lock);
	up_read(&res->handle->gate);
}

static int destroy_object(struct ibtl_resource *res, bool may_be_in_use)
{
	int err = 0;

	mutex_lock(&res->lock);
	if (res->usable) {
		WRITE_ONCE(res->usable, false);
		if (may_be_in_use || (res->ops->in_use && res->ops->in_use(res)))
			synchronize_rcu();
		err = res->ops->destroy(res);
		WRITE_ONCE(res->usable, !!err);
	}
	mutex_unlock(&res->lock);
	return err;
}

/* Once the HCA has gone, resources can be freed in any order. */
ibt_status_t ibtl_resource_free(struct ibtl_resource *res)
{
	ibt_status_t status = IBT_SUCCESS;
	bool delivering;

	down_read(&res->handle->gate);
	mutex_lock(&ibtl_clients_lock);
	if (res->leaving)
		status = res->ops->invalid;
	else if (res->dependants && !res->handle->ended)
		status = res->ops->busy;
	else
		res->leaving = true;
	/* The handler of its own event may use a resource that is being freed. */
	delivering = res->delivering;
	mutex_unlock(&ibtl_clients_lock);

	if (!status && destroy_object(res, delivering)) {
		status = IBT_FAILURE;
		mutex_lock(&ibtl_clients_lock);
		res->leaving = false;
		mutex_unlock(&ibtl_clients_lock);
	}
	if (!status)
		unlink_resource(res);
	up_read(&res->handle->gate);

	if (!status)
		ibtl_resource_put(res);
	return status;
}

void ibtl_resource_set_private(struct ibtl_resource *res, void *priv)
{
	if (res) {
		/* A handler may run at any moment, and must see what @priv points to. */
		smp_store_release(&res->priv, priv);
	}
}

void *ibtl_resource_private(struct ibtl_resource *res)
{
	/* Pairs with ibtl_resource_set_private(). */
	return res ? smp_load_acquire(&res->priv) : NULL;
}

/* One line for each kind that the open handle owns. Returns whether there was any. */
bool ibtl_log_resources(const struct ibtl_handle *handle, const char *what)
{
	bool any = false;
	int kind;

	lockdep_assert_held(&ibtl_clients_lock);

	for (kind = 0; kind < IBTL_NKINDS; kind++) {
		if (!handle->counts[kind])
			continue;
		pr_warn("client '%s' %s %016llx with %s=%u\n", handle->client->name, what,
			handle->guid, ibtl_kind_names[kind], handle->counts[kind]);
		any = true;
	}
	return any;
}

/* Gives up on an object that the driver would not destroy. What it points to stays for good. */
void ibtl_resource_strand(struct ibtl_resource *res)
{
	int i;

	pr_err("%016llx: cannot destroy a %s of client '%s'; ibtl can no longer be unloaded\n",
	       res->handle->guid, ibtl_kind_names[res->ops->kind], res->handle->client_name);
	kref_get(&res->ref);
	__module_get(THIS_MODULE);

	mutex_lock(&ibtl_clients_lock);
	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		res->needs[i]->kept = true;
	mutex_unlock(&ibtl_clients_lock);
}

static void destroy_objects(struct ibtl_handle *handle)
{
	struct ibtl_resource *res;
	int kind;

	list_for_each_entry(res, &handle->resources, handle_node)
		WRITE_ONCE(res->usable, false);
	synchronize_rcu();

	for (kind = IBTL_NKINDS; kind--;)
		list_for_each_entry(res, &handle->resources, handle_node)
			if (res->ops->kind == kind && res->ops->destroy(res))
				ibtl_resource_strand(res);
}

/*
 * Destroys the driver's objects, and lets no more be made. It waits for calls in
 * flight, but for no handler. Drops ibtl_clients_lock, so the caller needs a reference.
 */
void ibtl_end_resources(struct ibtl_handle *handle)
{
	bool any;

	mutex_unlock(&ibtl_clients_lock);
	down_write(&handle->gate);
	mutex_lock(&ibtl_clients_lock);
	any = !handle->ended && ibtl_log_resources(handle, "leaves");
	handle->ended = true;
	mutex_unlock(&ibtl_clients_lock);

	if (any)
		destroy_objects(handle);
	up_write(&handle->gate);
	mutex_lock(&ibtl_clients_lock);
}

/* Drops ibtl_clients_lock. A handler that is still running may make and free resources. */
void ibtl_silence_resources(struct ibtl_client *client)
{
	struct ibtl_resource *res;
	LIST_HEAD(silenced);

	while (!list_empty(&client->resources)) {
		res = list_first_entry(&client->resources, struct ibtl_resource, client_node);
		list_move(&res->client_node, &silenced);
		if (!res->ops->silence)
			continue;

		kref_get(&res->ref);
		mutex_unlock(&ibtl_clients_lock);
		res->ops->silence(res);
		ibtl_resource_put(res);
		mutex_lock(&ibtl_clients_lock);
	}
	list_splice(&silenced, &client->resources);
}

/* All have ended and are silent. Drops ibtl_clients_lock. */
void ibtl_free_resources(struct ibtl_client *client)
{
	struct ibtl_resource *res;

	while (!list_empty(&client->resources)) {
		res = list_first_entry(&client->resources, struct ibtl_resource, client_node);
		mutex_unlock(&ibtl_clients_lock);
		ibtl_resource_free(res);
		mutex_lock(&ibtl_clients_lock);
	}
}
