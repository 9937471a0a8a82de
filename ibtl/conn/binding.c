// SPDX-License-Identifier: GPL-2.0-only
/* On which ports a service is open. ib_cm listens on a whole device, so this sorts the requests. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "compat.h"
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

static bool is_same_partition(u16 a, u16 b)
{
	return !((a ^ b) & ~IB_PKEY_INVALID_FULL);
}

static ibt_status_t add_binding(struct ibtl_binding *binding, struct conn_device *device)
{
	static unsigned long next_serial;
	struct ibtl_service *service = binding->service;
	ibt_status_t status = IBT_SUCCESS;
	struct ibtl_binding *other;

	if (READ_ONCE(device->going))
		return IBT_HCA_BUSY_DETACHING;

	list_for_each_entry(other, &service->bindings, service_node) {
		if (!other->listener || other->listener->device != device)
			continue;
		if (other->port == binding->port && ibtl_gid_equal(&other->gid, &binding->gid) &&
		    (!binding->pkey || is_same_partition(other->pkey, binding->pkey)))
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

static void stop_listening(struct ibtl_binding *binding)
{
	if (binding->listener)
		kref_put(&binding->listener->ref, release_listener);
	binding->listener = NULL;
}

/* Its records join @retired, for ibtl_sa_services_withdraw(). */
static void unbind(struct ibtl_binding *binding, struct list_head *retired)
{
	if (binding->records)
		ibtl_sa_service_retire(binding->records, retired);
	stop_listening(binding);
	list_del(&binding->service_node);
	list_del(&binding->node);
	kfree(binding);
}

/* With a record, *@records gets a reference even if the binding then fails. */
static ibt_status_t bind_locked(struct ibtl_binding *binding, struct conn_device *device,
				const struct ibt_srv_bind *record, struct sa_service **records)
{
	struct ibtl_service *service = binding->service;
	ibt_status_t status;

	if (!conn_service_is_registered(service))
		return IBT_INVALID_PARAM;
	if (!record)
		return add_binding(binding, device);

	status = ibtl_sa_service_create(binding->guid, binding->port, binding->gid, record,
					service->first_sid, service->count, records);
	if (status)
		return status;
	binding->records = *records;
	binding->pkey = record->sb_pkey;
	return add_binding(binding, device);
}

static bool is_unregistered(u64 sid)
{
	bool taken;

	mutex_lock(&conn_services_lock);
	taken = conn_sids_are_taken(sid, 1);
	mutex_unlock(&conn_services_lock);
	return !taken;
}

/* Another thread may have unbound it, and its address may be a new binding's. */
static void undo_binding(const struct sa_service *records)
{
	struct ibtl_binding *binding, *next;
	LIST_HEAD(retired);

	mutex_lock(&conn_services_lock);
	list_for_each_entry_safe(binding, next, &conn_bindings, node)
		if (binding->records == records)
			unbind(binding, &retired);
	mutex_unlock(&conn_services_lock);
	ibtl_sa_services_withdraw(&retired);
}

/* It takes over the binding and the device's reference. The SA is asked without a lock held. */
static ibt_status_t bind_and_publish(struct ibtl_binding *binding, struct conn_device *device,
				     const struct ibt_srv_bind *record)
{
	struct ibtl_service *service = binding->service;
	struct sa_service *records = NULL;
	ibt_status_t status;
	LIST_HEAD(retired);
	bool cleans_up;

	mutex_lock(&conn_services_lock);
	status = bind_locked(binding, device, record, &records);
	cleans_up = !status && record && service->sids_were_picked &&
		    !(record->sb_flag & IBT_SBIND_NO_CLEANUP);
	mutex_unlock(&conn_services_lock);
	conn_device_put(device);
	if (status)
		kfree(binding);
	if (!records)
		return status;

	if (status) {
		ibtl_sa_service_retire(records, &retired);
		ibtl_sa_services_withdraw(&retired);
	} else {
		status = ibtl_sa_service_publish(records, cleans_up ? is_unregistered : NULL);
		if (status)
			undo_binding(records);
	}
	ibtl_sa_service_put(records);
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
	if (status) {
		kfree(binding);
		return status;
	}
	status = bind_and_publish(binding, device, binding->is_roce ? NULL : record);
	if (!status && bindp)
		*bindp = binding;
	return status;
}

void conn_unbind_all(struct ibtl_service *service, struct list_head *retired)
{
	struct ibtl_binding *binding, *next;

	list_for_each_entry_safe(binding, next, &service->bindings, service_node)
		unbind(binding, retired);
}

ibt_status_t ibt_unbind_service(ibt_srv_hdl_t srv, ibt_sbind_hdl_t bind)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	struct ibtl_binding *binding;
	LIST_HEAD(retired);

	mutex_lock(&conn_services_lock);
	list_for_each_entry(binding, &conn_bindings, node) {
		if (binding == bind && binding->service == srv) {
			unbind(binding, &retired);
			status = IBT_SUCCESS;
			break;
		}
	}
	mutex_unlock(&conn_services_lock);
	ibtl_sa_services_withdraw(&retired);
	return status;
}

ibt_status_t ibt_unbind_all_services(ibt_srv_hdl_t srv)
{
	LIST_HEAD(retired);
	bool registered;

	mutex_lock(&conn_services_lock);
	registered = conn_service_is_registered(srv);
	if (registered)
		conn_unbind_all(srv, &retired);
	mutex_unlock(&conn_services_lock);
	ibtl_sa_services_withdraw(&retired);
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

/* For a request: the oldest on its port, but rather one with its GID, and best its partition. */
struct ibtl_binding *conn_find_binding(struct ibtl_service *service, const struct connection *conn,
				       u16 pkey)
{
	u32 netns = conn->is_roce && conn->source ? netns_of(conn->source) : 0;
	struct ibtl_binding *binding, *on_port = NULL, *with_gid = NULL;

	list_for_each_entry(binding, &service->bindings, service_node) {
		if (!binding->listener || binding->listener->device != conn->device ||
		    binding->port != conn->port || (conn->is_roce && binding->netns != netns))
			continue;
		if (!on_port)
			on_port = binding;
		if (!ibtl_gid_equal(&binding->gid, &conn->local_gid))
			continue;
		if (binding->pkey && is_same_partition(binding->pkey, pkey))
			return binding;
		if (!with_gid)
			with_gid = binding;
	}
	return with_gid ?: on_port;
}
