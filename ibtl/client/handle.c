// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing HCAs. */

#include <linux/hashtable.h>
#include <linux/slab.h>

#include "client/hca_clients.h"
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
	struct ibtl_handle *handle = container_of(ref, struct ibtl_handle, owner.ref);

	ibtl_client_put(handle->client);
	kfree_rcu(handle, rcu);
}

/* The first handle on @hca from the client *@id on, with a reference, or NULL. */
struct ibtl_handle *ibtl_get_next_handle(struct ibtl_hca *hca, unsigned long *id)
{
	struct ibtl_handle *handle;

	mutex_lock(&ibtl_clients_lock);
	handle = ibtl_handle_get(xa_find(&hca->clients->handles, id, ULONG_MAX, XA_PRESENT));
	mutex_unlock(&ibtl_clients_lock);
	return handle;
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

/* Its objects have ended. */
void ibtl_handle_cut_off(struct ibtl_handle *handle)
{
	struct ibtl_hca *hca;

	hca = rcu_replace_pointer(handle->hca, NULL, lockdep_is_held(&ibtl_clients_lock));
	WRITE_ONCE(handle->ibdev, NULL);
	if (hca)
		xa_erase(&hca->clients->handles, handle->client->id);
}

/* Likewise. The client keeps it while it has resources, so that detaching can free those. */
void ibtl_handle_close(struct ibtl_handle *handle)
{
	struct ibtl_client *client = handle->client;
	struct ibtl_handle *next;

	trace_ibtl_close(client->name, handle->owner.guid, IBT_SUCCESS);
	ibtl_handle_cut_off(handle);
	hash_del(&handle->hash_node);
	list_move(&handle->client_node, &client->closed);

	list_for_each_entry_safe(handle, next, &client->closed, client_node) {
		if (ibtl_owner_is_empty(&handle->owner)) {
			list_del(&handle->client_node);
			ibtl_handle_put(handle);
		}
	}
}

/* Closes it, whatever is left on it. The caller has a reference. */
void ibtl_handle_destroy(struct ibtl_handle *handle)
{
	ibtl_owner_destroy_objects(&handle->owner);
	mutex_lock(&ibtl_clients_lock);
	if (hash_hashed(&handle->hash_node))
		ibtl_handle_close(handle);
	mutex_unlock(&ibtl_clients_lock);
}

/* @client may be any pointer, and @hca NULL. */
ibt_status_t ibtl_handle_open(struct ibtl_client *client, struct ibtl_hca *hca, gfp_t gfp,
			      struct ibtl_handle **result)
{
	struct ibtl_handle *handle;

	*result = NULL;
	if (!ibtl_client_is_attached(client))
		return IBT_INVALID_PARAM;
	if (!hca)
		return IBT_HCA_INVALID;
	if (hca->clients->detaching)
		return IBT_HCA_BUSY_DETACHING;

	*result = xa_load(&hca->clients->handles, client->id);
	if (*result)
		return IBT_HCA_IN_USE;

	handle = kzalloc(sizeof(*handle), gfp);
	if (!handle)
		return IBT_INSUFF_KERNEL_RESOURCE;
	if (xa_insert(&hca->clients->handles, client->id, handle, gfp)) {
		kfree(handle);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}

	handle->ibdev = hca->owner.ibdev;
	handle->client = ibtl_client_get(client);
	handle->serial = next_serial++;
	mutex_init(&handle->qp_lock);
	ibtl_callback_init(&handle->callback, &client->callback, "callback", client->name);
	ibtl_owner_init(&handle->owner, hca, client->name, release_handle);
	handle->owner.is_managed = client->managed;
	rcu_assign_pointer(handle->hca, hca);
	list_add(&handle->client_node, &client->handles);
	hash_add(open_handles, &handle->hash_node, (unsigned long)handle);
	*result = handle;
	return IBT_SUCCESS;
}

ibt_status_t ibt_open_hca(ibt_clnt_hdl_t clnt, ib_guid_t guid, ibt_hca_hdl_t *hca)
{
	struct ibtl_handle *handle = NULL;
	struct ibtl_hca *found;
	ibt_status_t status;

	might_sleep();
	if (!clnt || !hca)
		return IBT_INVALID_PARAM;

	found = ibtl_hca_get(guid);
	mutex_lock(&ibtl_clients_lock);
	if (ibtl_client_is_attached(clnt) && clnt->managed)
		status = IBT_ILLEGAL_OP;
	else
		status = ibtl_handle_open(clnt, found, GFP_KERNEL, &handle);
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
	} else if (hca->client->managed) {
		status = IBT_ILLEGAL_OP;
	} else if (!ibtl_owner_close(&hca->owner)) {
		status = IBT_HCA_RESOURCES_NOT_FREED;
		trace_ibtl_close(hca->client->name, hca->owner.guid, status);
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
		*hca = found ? xa_load(&found->clients->handles, clnt->id) : NULL;
		status = *hca ? IBT_SUCCESS : IBT_HCA_INVALID;
	}
	mutex_unlock(&ibtl_clients_lock);
	ibtl_hca_put(found);
	return status;
}

ib_guid_t ibt_hca_handle_to_guid(ibt_hca_hdl_t hca)
{
	return hca ? hca->owner.guid : 0;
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
