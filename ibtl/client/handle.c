// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing HCAs. */

#include <linux/hashtable.h>
#include <linux/slab.h>

#include "client/resource.h"
#include "client/users.h"
#include "hca/registry.h"
#include "trace.h"

/* Cut-off handles too, until they are closed. ibtl_clients_lock. */
static DEFINE_HASHTABLE(open_handles, 10);
static u64 next_serial;	/* ibtl_clients_lock */

/* @handle may be any pointer: it is not dereferenced. */
static bool is_open(const struct ibtl_handle *handle)
{
	struct ibtl_handle *found;

	hash_for_each_possible(open_handles, found, hash_node, (unsigned long)handle)
		if (found == handle)
			return true;
	return false;
}

static void release_handle(struct kref *ref)
{
	struct ibtl_handle *handle = container_of(ref, struct ibtl_handle, ref);

	kfree_rcu(handle, rcu);
}

void ibtl_handle_put(struct ibtl_handle *handle)
{
	kref_put(&handle->ref, release_handle);
}

/* The handle's HCA with a reference, or NULL. */
struct ibtl_hca *ibtl_handle_get_hca(const struct ibtl_handle *handle)
{
	struct ibtl_hca *hca;

	rcu_read_lock();
	hca = ibtl_hca_tryget(ibtl_handle_hca_rcu(handle));
	rcu_read_unlock();
	return hca;
}

void ibtl_handle_cut_off(struct ibtl_handle *handle)
{
	struct ibtl_hca *hca;

	hca = rcu_replace_pointer(handle->hca, NULL, lockdep_is_held(&ibtl_clients_lock));
	WRITE_ONCE(handle->ibdev, NULL);
	handle->ended = true;
	if (hca) {
		xa_erase(&hca->users->handles, handle->client->id);
		hca->users->version++;
	}
}

void ibtl_handle_close(struct ibtl_handle *handle)
{
	trace_ibtl_close(handle->client->name, handle->guid, IBT_SUCCESS);
	ibtl_handle_cut_off(handle);
	list_del(&handle->client_node);
	hash_del(&handle->hash_node);
	ibtl_handle_put(handle);
}

/*
 * Ends what the client left on an open handle, and then calls @last, unless the
 * client has closed it meanwhile. Drops ibtl_clients_lock.
 */
void ibtl_handle_abandon(struct ibtl_handle *handle, void (*last)(struct ibtl_handle *handle))
{
	kref_get(&handle->ref);
	ibtl_end_resources(handle);
	if (is_open(handle))
		last(handle);
	ibtl_handle_put(handle);
}

static ibt_status_t open_locked(struct ibtl_client *client, struct ibtl_hca *hca,
				struct ibtl_handle **result)
{
	struct ibtl_handle *handle;
	size_t name_size;

	*result = NULL;
	if (!ibtl_client_is_attached(client))
		return IBT_INVALID_PARAM;
	if (!hca)
		return IBT_HCA_INVALID;
	if (hca->users->detaching)
		return IBT_HCA_BUSY_DETACHING;

	*result = xa_load(&hca->users->handles, client->id);
	if (*result)
		return IBT_HCA_IN_USE;

	name_size = strlen(client->name) + 1;
	handle = kzalloc(struct_size(handle, client_name, name_size), GFP_KERNEL);
	if (!handle)
		return IBT_INSUFF_KERNEL_RESOURCE;
	if (xa_insert(&hca->users->handles, client->id, handle, GFP_KERNEL)) {
		kfree(handle);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}

	hca->users->version++;
	handle->ibdev = hca->owner.ibdev;
	handle->guid = hca->guid;
	handle->client = client;
	memcpy(handle->client_name, client->name, name_size);
	handle->serial = next_serial++;
	kref_init(&handle->ref);
	init_rwsem(&handle->gate);
	INIT_LIST_HEAD(&handle->resources);
	rcu_assign_pointer(handle->hca, hca);
	list_add(&handle->client_node, &client->handles);
	hash_add(open_handles, &handle->hash_node, (unsigned long)handle);
	*result = handle;
	return IBT_SUCCESS;
}

ibt_status_t ibt_open_hca(ibt_clnt_hdl_t clnt, ib_guid_t guid, ibt_hca_hdl_t *hca)
{
	struct ibtl_handle *handle;
	struct ibtl_hca *found;
	ibt_status_t status;

	might_sleep();
	if (!clnt || !hca)
		return IBT_INVALID_PARAM;

	found = ibtl_hca_get(guid);
	mutex_lock(&ibtl_clients_lock);
	status = open_locked(clnt, found, &handle);
	if (status != IBT_INVALID_PARAM)
		trace_ibtl_open(clnt->name, guid, status);
	/* Under the lock, so before any event for it; and once, since others may be using it. */
	WRITE_ONCE(*hca, handle);
	mutex_unlock(&ibtl_clients_lock);
	ibtl_hca_put(found);
	return status;
}

ibt_status_t ibt_close_hca(ibt_hca_hdl_t hca)
{
	ibt_status_t status = IBT_SUCCESS;

	mutex_lock(&ibtl_clients_lock);
	if (!is_open(hca)) {
		status = IBT_HCA_HDL_INVALID;
	} else if (!hca->ended && ibtl_log_resources(hca, "cannot close")) {
		status = IBT_HCA_RESOURCES_NOT_FREED;
		trace_ibtl_close(hca->client->name, hca->guid, status);
	} else {
		ibtl_handle_close(hca);
	}
	mutex_unlock(&ibtl_clients_lock);
	return status;
}

ibt_status_t ibt_hca_guid_to_handle(ibt_clnt_hdl_t clnt, ib_guid_t guid, ibt_hca_hdl_t *hca)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	struct ibtl_hca *found;

	might_sleep();
	if (!hca)
		return IBT_INVALID_PARAM;

	found = ibtl_hca_get(guid);
	mutex_lock(&ibtl_clients_lock);
	if (ibtl_client_is_attached(clnt)) {
		*hca = found ? xa_load(&found->users->handles, clnt->id) : NULL;
		status = *hca ? IBT_SUCCESS : IBT_HCA_INVALID;
	}
	mutex_unlock(&ibtl_clients_lock);
	ibtl_hca_put(found);
	return status;
}

ib_guid_t ibt_hca_handle_to_guid(ibt_hca_hdl_t hca)
{
	return hca ? hca->guid : 0;
}

void ibt_set_hca_private(ibt_hca_hdl_t hca, void *priv)
{
	if (hca) {
		/* The handler may run at any moment, and must see what @priv points to. */
		smp_store_release(&hca->priv, priv);
	}
}

void *ibt_get_hca_private(ibt_hca_hdl_t hca)
{
	/* Pairs with ibt_set_hca_private(). */
	return hca ? smp_load_acquire(&hca->priv) : NULL;
}

struct ib_device *ibt_hca_ib_device(ibt_hca_hdl_t hca)
{
	return hca ? READ_ONCE(hca->ibdev) : NULL;
}
