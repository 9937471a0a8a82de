// SPDX-License-Identifier: GPL-2.0-only
/* The life of one resource: how it begins, who needs it, and how it ends. */

#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "resource/resource.h"

static void resource_release(struct kref *ref)
{
	struct ibtl_resource *res = container_of(ref, struct ibtl_resource, ref);
	int i;

	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		ibtl_resource_put(res->needs[i]);
	ibtl_owner_put(res->owner);
	kfree_rcu(res, rcu);
}

/* In any context. */
void ibtl_resource_put(struct ibtl_resource *res)
{
	kref_put(&res->ref, resource_release);
}

IBTL_EXPORT_INTERNAL(ibtl_resource_put);

static ibt_status_t link_locked(struct ibtl_resource *res, struct ibtl_owner *owner)
{
	if (owner->ended)
		return IBT_HCA_HDL_INVALID;
	if (!ibtl_has_channels(owner->hca->owner.ibdev))
		return IBT_NOT_SUPPORTED;
	if (ibtl_hca_is_dead(owner->hca))
		return IBT_FAILURE;

	res->owner = owner;
	kref_get(&owner->ref);
	WRITE_ONCE(owner->counts[res->ops->kind], owner->counts[res->ops->kind] + 1);
	list_add(&res->node, &owner->resources);
	return IBT_SUCCESS;
}

static void unlink_resource(struct ibtl_resource *res)
{
	struct ibtl_owner *owner = res->owner;
	int i;

	spin_lock(&owner->lock);
	res->freeing = true;
	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		res->needs[i]->dependants--;
	WRITE_ONCE(owner->counts[res->ops->kind], owner->counts[res->ops->kind] - 1);
	list_del(&res->node);
	spin_unlock(&owner->lock);
}

/*
 * @res is zeroed. On success it holds the owner's device_rwsem: the caller makes the driver's
 * object, and must then call ibtl_resource_finish(). On failure @res is still the caller's.
 */
ibt_status_t ibtl_resource_begin(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_owner *owner)
{
	ibt_status_t status;

	res->ops = ops;
	mutex_init(&res->lock);
	kref_init(&res->ref);

	down_read(&owner->device_rwsem);
	spin_lock(&owner->lock);
	status = link_locked(res, owner);
	spin_unlock(&owner->lock);
	if (status)
		up_read(&owner->device_rwsem);
	return status;
}

/* Keeps @other for as long as @res, which is being made. False if it is NULL, or another's. */
bool ibtl_resource_need(struct ibtl_resource *res, struct ibtl_resource *other)
{
	bool good;
	int i = 0;

	while (res->needs[i])
		i++;

	spin_lock(&res->owner->lock);
	good = other && other->owner == res->owner && !other->freeing;
	if (good) {
		other->dependants++;
		kref_get(&other->ref);
		res->needs[i] = other;
	}
	spin_unlock(&res->owner->lock);
	return good;
}

/* Returns @status. Unless that is success, there is no driver's object, and @res is freed. */
ibt_status_t ibtl_resource_finish(struct ibtl_resource *res, ibt_status_t status)
{
	if (status)
		unlink_resource(res);
	else
		WRITE_ONCE(res->usable, true);
	up_read(&res->owner->device_rwsem);

	if (status)
		ibtl_resource_put(res);
	return status;
}

/* False, with nothing held, if @res is NULL or the driver's object has ended. Does not nest. */
bool ibtl_resource_lock(struct ibtl_resource *res)
{
	might_sleep();
	if (!res)
		return false;

	/* What the caller does may cause completions, on which a handler frees the resource. */
	kref_get(&res->ref);
	down_read(&res->owner->device_rwsem);
	mutex_lock(&res->lock);
	if (res->usable)
		return true;
	ibtl_resource_unlock(res);
	return false;
}

/* @res may be gone on return. */
void ibtl_resource_unlock(struct ibtl_resource *res)
{
	mutex_unlock(&res->lock);
	up_read(&res->owner->device_rwsem);
	ibtl_resource_put(res);
}

/* False if it is being freed, and gets no more events. */
bool ibtl_resource_begin_event(struct ibtl_resource *res)
{
	bool begun;

	spin_lock(&res->owner->lock);
	begun = !res->freeing && !ibtl_resource_is_silenced(res);
	res->in_event = begun;
	spin_unlock(&res->owner->lock);
	return begun;
}

void ibtl_resource_end_event(struct ibtl_resource *res)
{
	spin_lock(&res->owner->lock);
	res->in_event = false;
	spin_unlock(&res->owner->lock);
}

/* Once the HCA has gone, resources can be freed in any order. */
static ibt_status_t begin_freeing(struct ibtl_resource *res, bool *in_event)
{
	ibt_status_t status = IBT_SUCCESS;

	spin_lock(&res->owner->lock);
	if (res->freeing)
		status = res->ops->invalid;
	else if (res->dependants && !res->owner->ended)
		status = res->ops->busy;
	else
		res->freeing = true;
	*in_event = res->in_event;
	spin_unlock(&res->owner->lock);
	return status;
}

static int destroy_object(struct ibtl_resource *res, bool in_event)
{
	int err = 0;

	mutex_lock(&res->lock);
	if (res->usable) {
		WRITE_ONCE(res->usable, false);
		/* The handler of its own event may poll or arm a CQ that is being freed. */
		if (in_event && res->ops->kind == IBTL_CQ)
			synchronize_rcu();
		err = res->ops->destroy(res);
		WRITE_ONCE(res->usable, !!err);
	}
	mutex_unlock(&res->lock);
	return err;
}

ibt_status_t ibtl_resource_free(struct ibtl_resource *res)
{
	struct ibtl_owner *owner = res->owner;
	ibt_status_t status;
	bool in_event;

	down_read(&owner->device_rwsem);
	status = begin_freeing(res, &in_event);
	if (status)
		goto unlock;

	if (destroy_object(res, in_event)) {
		spin_lock(&owner->lock);
		res->freeing = false;
		spin_unlock(&owner->lock);
		status = IBT_FAILURE;
		goto unlock;
	}

	if (res->ops->forget)
		res->ops->forget(res);
	unlink_resource(res);
	up_read(&owner->device_rwsem);
	/* So a remove callback can free what its client's event handler uses. */
	if (in_event && owner->is_managed)
		ibtl_callback_set(&owner->events, NULL, NULL);
	ibtl_resource_put(res);
	return IBT_SUCCESS;

unlock:
	up_read(&owner->device_rwsem);
	return status;
}

/* Gives up on an object that the driver would not destroy. What it points to stays for good. */
void ibtl_resource_leak(struct ibtl_resource *res)
{
	struct ibtl_owner *owner = res->owner;
	int i;

	pr_err("%016llx: cannot destroy a %s of client '%s'; ibtl can no longer be unloaded\n",
	       owner->guid, ibtl_kind_names[res->ops->kind], owner->name);
	kref_get(&res->ref);
	__module_get(THIS_MODULE);

	spin_lock(&owner->lock);
	for (i = 0; i < IBTL_MAX_NEEDS && res->needs[i]; i++)
		res->needs[i]->pinned = true;
	spin_unlock(&owner->lock);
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
