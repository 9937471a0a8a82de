// SPDX-License-Identifier: GPL-2.0-only
/* On which ports a service is open. ib_cm listens on a whole device, so this sorts the requests. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "conn/service.h"
#include "hca/registry.h"
#include "source/source.h"

LIST_HEAD(conn_bindings);

/* On return ib_cm's callback uses it no more. */
static void release_listener(struct kref *ref)
{
	struct conn_listener *listener = container_of(ref, struct conn_listener, ref);
	u32 i;

	for (i = 0; i < listener->service->count && listener->ids[i]; i++)
		ib_destroy_cm_id(listener->ids[i]);
	conn_device_put(listener->device);
	kvfree(listener);
}

static int listen_to(struct conn_listener *listener, u32 i)
{
	struct ib_cm_id *id = ib_create_cm_id(listener->device->ibdev, conn_receive_request,
					      listener);

	if (IS_ERR(id))
		return PTR_ERR(id);
	listener->ids[i] = id;
	return ib_cm_listen(id, cpu_to_be64(listener->service->first_sid + i));
}

static ibt_status_t create_listener(struct ibtl_binding *binding, struct conn_device *device)
{
	struct ibtl_service *service = binding->service;
	struct conn_listener *listener;
	int err = 0;
	u32 i;

	listener = kvzalloc(struct_size(listener, ids, service->count), GFP_KERNEL);
	if (!listener)
		return IBT_INSUFF_KERNEL_RESOURCE;

	listener->service = service;
	refcount_inc(&device->refs);
	listener->device = device;
	listener->guid = binding->guid;
	kref_init(&listener->ref);
	for (i = 0; i < service->count && !err; i++)
		err = listen_to(listener, i);
	if (err) {
		kref_put(&listener->ref, release_listener);
		return err == -EBUSY ? IBT_CM_SERVICE_EXISTS : IBT_INSUFF_KERNEL_RESOURCE;
	}
	binding->listener = listener;
	return IBT_SUCCESS;
}

static ibt_status_t add_binding(struct ibtl_binding *binding, struct conn_device *device)
{
	static unsigned long next_serial;
	struct ibtl_service *service = binding->service;
	ibt_status_t status = IBT_SUCCESS;
	struct ibtl_binding *other;

	if (!conn_service_is_registered(service))
		return IBT_INVALID_PARAM;
	if (READ_ONCE(device->going))
		return IBT_HCA_BUSY_DETACHING;

	list_for_each_entry(other, &service->bindings, service_node) {
		if (!other->listener || other->listener->device != device)
			continue;
		if (other->port == binding->port && ibtl_gid_equal(&other->gid, &binding->gid))
			return IBT_CM_SERVICE_EXISTS;
		binding->listener = other->listener;
	}
	if (binding->listener)
		kref_get(&binding->listener->ref);
	else
		status = create_listener(binding, device);
	if (status)
		return status;

	binding->serial = next_serial++;
	list_add_tail(&binding->service_node, &service->bindings);
	list_add_tail(&binding->node, &conn_bindings);
	return IBT_SUCCESS;
}

static ibt_status_t get_device_of(const struct ibtl_gid_slot *slot, struct conn_device **device)
{
	struct ibtl_hca *hca = ibtl_hca_get(slot->guid);
	ibt_status_t status = IBT_NOT_SUPPORTED;

	if (!hca)
		return IBT_HCA_BUSY_DETACHING;
	/* Another HCA may have the GUID by now. */
	if (ibtl_hca_port(hca, slot->port) && ibtl_has_channels(hca->owner.ibdev) &&
	    rdma_cap_ib_cm(hca->owner.ibdev, slot->port)) {
		*device = conn_get_device(hca);
		status = *device ? IBT_SUCCESS : IBT_HCA_BUSY_DETACHING;
	}
	ibtl_hca_put(hca);
	return status;
}

ibt_status_t ibt_bind_service(ibt_srv_hdl_t srv, ib_gid_t gid, ibt_srv_bind_t *record, void *arg,
			      ibt_sbind_hdl_t *bindp)
{
	struct ibtl_binding *binding;
	struct conn_device *device;
	struct ibtl_gid_slot slot;
	ibt_status_t status;

	if (bindp)
		*bindp = NULL;
	if (!srv || !ibtl_locate_gid(gid, 0, &slot))
		return IBT_INVALID_PARAM;
	if (record && slot.link_layer != IBT_LINK_LAYER_ROCE)
		return IBT_NOT_SUPPORTED;

	binding = kmalloc(sizeof(*binding), GFP_KERNEL);
	if (!binding)
		return IBT_INSUFF_KERNEL_RESOURCE;
	*binding = (struct ibtl_binding){
		.service = srv,
		.created = jiffies,
		.arg = arg,
		.guid = slot.guid,
		.port = slot.port,
		.gid = gid,
		.is_roce = slot.link_layer == IBT_LINK_LAYER_ROCE,
		.netns = slot.netns,
	};

	status = get_device_of(&slot, &device);
	if (!status) {
		mutex_lock(&conn_services_lock);
		status = add_binding(binding, device);
		mutex_unlock(&conn_services_lock);
		conn_device_put(device);
	}
	if (status)
		kfree(binding);
	else if (bindp)
		*bindp = binding;
	return status;
}

static void stop_listening(struct ibtl_binding *binding)
{
	if (binding->listener)
		kref_put(&binding->listener->ref, release_listener);
	binding->listener = NULL;
}

static void unbind(struct ibtl_binding *binding)
{
	stop_listening(binding);
	list_del(&binding->service_node);
	list_del(&binding->node);
	kfree(binding);
}

void conn_unbind_all(struct ibtl_service *service)
{
	struct ibtl_binding *binding, *next;

	list_for_each_entry_safe(binding, next, &service->bindings, service_node)
		unbind(binding);
}

ibt_status_t ibt_unbind_service(ibt_srv_hdl_t srv, ibt_sbind_hdl_t bind)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	struct ibtl_binding *binding;

	mutex_lock(&conn_services_lock);
	list_for_each_entry(binding, &conn_bindings, node) {
		if (binding == bind && binding->service == srv) {
			unbind(binding);
			status = IBT_SUCCESS;
			break;
		}
	}
	mutex_unlock(&conn_services_lock);
	return status;
}

ibt_status_t ibt_unbind_all_services(ibt_srv_hdl_t srv)
{
	bool registered;

	mutex_lock(&conn_services_lock);
	registered = conn_service_is_registered(srv);
	if (registered)
		conn_unbind_all(srv);
	mutex_unlock(&conn_services_lock);
	return registered ? IBT_SUCCESS : IBT_INVALID_PARAM;
}

/* The device is going. On return no request comes from it any more. */
void conn_stop_listening(struct conn_device *device)
{
	struct ibtl_binding *binding;

	mutex_lock(&conn_services_lock);
	list_for_each_entry(binding, &conn_bindings, node)
		if (binding->listener && binding->listener->device == device)
			stop_listening(binding);
	mutex_unlock(&conn_services_lock);
}

/* 0 if its interface has gone. */
static u32 netns_of(const struct ib_gid_attr *attr)
{
	struct net_device *ndev;
	u32 netns;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(attr);
	netns = IS_ERR(ndev) ? 0 : dev_net(ndev)->ns.inum;
	rcu_read_unlock();
	return netns;
}

/* For a request: the one with its GID, or else the oldest on its port. */
struct ibtl_binding *conn_find_binding(struct ibtl_service *service, const struct connection *conn)
{
	u32 netns = conn->is_roce && conn->source ? netns_of(conn->source) : 0;
	struct ibtl_binding *binding, *found = NULL;

	list_for_each_entry(binding, &service->bindings, service_node) {
		if (!binding->listener || binding->listener->device != conn->device ||
		    binding->port != conn->port || (conn->is_roce && binding->netns != netns))
			continue;
		if (ibtl_gid_equal(&binding->gid, &conn->local_gid))
			return binding;
		found = found ?: binding;
	}
	return found;
}
