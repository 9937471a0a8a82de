// SPDX-License-Identifier: GPL-2.0-only
/* Service records, which the SA forgets when the subnet manager restarts or the port goes down. */

#include <linux/slab.h>

#include "compat.h"
#include "sa/sa.h"
#include "sa/service.h"

struct sa_service {
	/* These never change. */
	struct sa_port *port;		/* a reference */
	struct ibt_sa_service_record first;
	u32 count;
	u32 id;

	struct kref ref;
	struct list_head retired_node;
	struct mutex lock;		/* held while the SA is told, so a deletion comes last */
	bool published;			/* lock */
	bool withdrawn;			/* lock */
	u32 sent;			/* lock; the SA may have this many of the records */
};

/* From their creation to their withdrawal. */
static DEFINE_XARRAY_ALLOC(services);

/* It gives two references: one for ibtl_sa_service_put(), and one for the withdrawal. */
ibt_status_t ibtl_sa_service_create(u64 guid, u32 port, struct ibt_gid gid,
				    const struct ibt_srv_bind *record, u64 first_sid, u32 count,
				    struct sa_service **result)
{
	struct sa_service *service = kzalloc(sizeof(*service), GFP_KERNEL);
	struct ibt_sa_service_record *first;
	ibt_status_t status = IBT_INVALID_PARAM;
	u16 index;

	if (!service)
		return IBT_INSUFF_KERNEL_RESOURCE;

	first = &service->first;
	if (strscpy_pad(first->ServiceName, record->sb_name ?: "", IB_SVC_NAME_LEN) < 0 ||
	    ibt_find_partition_byguid(guid, port, record->sb_pkey, &index))
		goto free;
	first->ServiceID = first_sid;
	first->ServiceGID = gid;
	first->ServiceP_Key = record->sb_pkey;
	first->ServiceLease = record->sb_lease ?: SA_SR_INDEFINITE_SERVICE_LEASE;
	first->ServiceKey_hi = record->sb_key[0];
	first->ServiceKey_lo = record->sb_key[1];
	sa_set_service_data(first, record->sb_data);
	service->count = count;
	mutex_init(&service->lock);
	kref_init(&service->ref);
	kref_get(&service->ref);

	status = sa_enter_port(guid, port, &service->port);
	if (status)
		goto free;
	sa_port_get(service->port);
	sa_port_leave(service->port);
	if (!xa_alloc(&services, &service->id, service, xa_limit_31b, GFP_KERNEL)) {
		*result = service;
		return IBT_SUCCESS;
	}

	status = IBT_INSUFF_KERNEL_RESOURCE;
	sa_port_put(service->port);
free:
	kfree(service);
	return status;
}

IBTL_EXPORT_INTERNAL(ibtl_sa_service_create);

static void release_service(struct kref *ref)
{
	struct sa_service *service = container_of(ref, struct sa_service, ref);

	sa_port_put(service->port);
	kfree(service);
}

void ibtl_sa_service_put(struct sa_service *service)
{
	kref_put(&service->ref, release_service);
}

IBTL_EXPORT_INTERNAL(ibtl_sa_service_put);

static int tell_sa(struct sa_port *port, u8 method, const struct ibt_sa_service_record *record,
		   u64 began)
{
	struct sa_request request = {
		.method = method,
		.attr_id = SA_SERVICERECORD_ATTRID,
		.mask = SA_SERVICE_IDENTITY,
		.template = record,
		.began = began,
	};

	if (method == IB_MGMT_METHOD_SET)
		request.mask |= SA_SR_COMPMASK_LEASE | SA_SR_COMPMASK_NAME |
				SA_SR_COMPMASK_ALL_DATA;
	return sa_transact(port, &request, NULL);
}

/* The subnet may have a new prefix. */
static struct ibt_sa_service_record first_record(const struct sa_service *service)
{
	struct ibt_sa_service_record record = service->first;

	record.ServiceGID.gid_prefix = sa_port_state(service->port).gid.gid_prefix;
	return record;
}

static int set_records(struct sa_service *service, u64 began)
{
	struct ibt_sa_service_record record = first_record(service);
	int status = IBMF_SUCCESS;
	u32 i;

	for (i = 0; i < service->count && !status; i++, record.ServiceID++) {
		/* It may arrive, even if no answer does. */
		service->sent = max(service->sent, i + 1);
		status = tell_sa(service->port, IB_MGMT_METHOD_SET, &record, began);
	}
	return status;
}

static void delete_stale_records(struct sa_service *service, bool (*is_stale)(u64 sid), u64 began)
{
	struct ibt_sa_service_record like = first_record(service), *found;
	const struct sa_request request = {
		.method = IB_SA_METHOD_GET_TABLE,
		.attr_id = SA_SERVICERECORD_ATTRID,
		.mask = SA_SR_COMPMASK_GID | SA_SR_COMPMASK_PKEY | SA_SR_COMPMASK_NAME,
		.template = &like,
		.began = began,
	};
	struct sa_table table;
	u32 i;

	sa_transact(service->port, &request, &table);
	found = table.records;
	for (i = 0; i < table.count; i++) {
		/* The SA hides the key. */
		like.ServiceID = found[i].ServiceID;
		if (is_stale(like.ServiceID))
			tell_sa(service->port, IB_SA_METHOD_DELETE, &like, began);
	}
	kvfree(table.records);
}

/* Unless @is_stale is NULL, it first deletes those records of the same name that are. */
ibt_status_t ibtl_sa_service_publish(struct sa_service *service, bool (*is_stale)(u64 sid))
{
	int status = IBMF_SUCCESS;
	u64 began = sa_now();

	if (!sa_port_enter(service->port))
		return IBT_HCA_BUSY_DETACHING;

	if (is_stale)
		delete_stale_records(service, is_stale, began);
	mutex_lock(&service->lock);
	if (!service->withdrawn)
		status = set_records(service, began);
	service->published = !status;
	mutex_unlock(&service->lock);
	sa_port_leave(service->port);
	return sa_status(status);
}

IBTL_EXPORT_INTERNAL(ibtl_sa_service_publish);

/* The first on @port from *@id on, with a reference, or NULL. */
static struct sa_service *get_next_service(const struct sa_port *port, unsigned long *id)
{
	struct sa_service *service;

	xa_lock(&services);
	xa_for_each_start(&services, *id, service, *id) {
		if (service->port == port) {
			kref_get(&service->ref);
			break;
		}
	}
	xa_unlock(&services);
	return service;
}

void sa_publish_again(struct work_struct *work)
{
	struct sa_port *port = container_of(work, struct sa_port, services.work.work);
	struct sa_service *service;
	u64 began = sa_now();
	bool failed = false;
	unsigned long id;

	for (id = 0; (service = get_next_service(port, &id)); id++) {
		mutex_lock(&service->lock);
		if (service->published && !service->withdrawn && set_records(service, began))
			failed = true;
		mutex_unlock(&service->lock);
		ibtl_sa_service_put(service);
	}
	if (failed && sa_port_state(port).active)
		sa_renew_later(port, &port->services);
}

/* It only joins the list, so that the caller can drop its locks before the SA is asked. */
void ibtl_sa_service_retire(struct sa_service *service, struct list_head *retired)
{
	list_add_tail(&service->retired_node, retired);
}

IBTL_EXPORT_INTERNAL(ibtl_sa_service_retire);

static void delete_records(struct sa_service *service, u64 began)
{
	struct ibt_sa_service_record record;
	u32 i;

	if (!sa_port_enter(service->port))
		return;

	record = first_record(service);
	for (i = 0; i < service->sent; i++, record.ServiceID++)
		tell_sa(service->port, IB_SA_METHOD_DELETE, &record, began);
	sa_port_leave(service->port);
}

void ibtl_sa_services_withdraw(struct list_head *retired)
{
	struct sa_service *service, *next;
	u64 began = sa_now();

	list_for_each_entry_safe(service, next, retired, retired_node) {
		xa_erase(&services, service->id);
		mutex_lock(&service->lock);
		service->withdrawn = true;
		delete_records(service, began);
		mutex_unlock(&service->lock);
		ibtl_sa_service_put(service);
	}
}

IBTL_EXPORT_INTERNAL(ibtl_sa_services_withdraw);
