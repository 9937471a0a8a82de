// SPDX-License-Identifier: GPL-2.0-only
/* Brings a driver's callbacks for a channel, CQ or SRQ to a thread, and its events to a client. */

#include "client/client.h"

/* In any context. @work must end with ibtl_resource_put(). */
void ibtl_resource_queue(struct ibtl_resource *res, struct work_struct *work)
{
	/* rxe in 6.1 does not wait for its callback when a CQ is destroyed. */
	if (!kref_get_unless_zero(&res->ref))
		return;
	if (!queue_work(ibtl_resource_handle(res)->client->wq, work))
		ibtl_resource_put(res);
}

static u32 convert_event(enum ib_event_type type)
{
	static const u32 codes[] = {
		[IB_EVENT_CQ_ERR] = IBT_ERROR_CQ,
		[IB_EVENT_QP_FATAL] = IBT_ERROR_CATASTROPHIC_CHAN,
		[IB_EVENT_QP_REQ_ERR] = IBT_ERROR_INVALID_REQUEST_CHAN,
		[IB_EVENT_QP_ACCESS_ERR] = IBT_ERROR_ACCESS_VIOLATION_CHAN,
		[IB_EVENT_COMM_EST] = IBT_EVENT_COM_EST,
		[IB_EVENT_SQ_DRAINED] = IBT_EVENT_SQD,
		[IB_EVENT_PATH_MIG] = IBT_EVENT_PATH_MIGRATED,
		[IB_EVENT_PATH_MIG_ERR] = IBT_ERROR_PATH_MIGRATE_REQ,
		[IB_EVENT_SRQ_ERR] = IBT_ERROR_CATASTROPHIC_SRQ,
		[IB_EVENT_SRQ_LIMIT_REACHED] = IBT_EVENT_LIMIT_REACHED_SRQ,
		[IB_EVENT_QP_LAST_WQE_REACHED] = IBT_EVENT_EMPTY_CHAN,
	};

	return type < ARRAY_SIZE(codes) ? codes[type] : 0;
}

/* The driver's event handler for each kind of object. */
void ibtl_resource_event(struct ib_event *event, void *context)
{
	struct ibtl_resource *res = context;

	atomic_or(convert_event(event->event), &res->pending_events);
	ibtl_resource_queue(res, &res->event_work);
}

static void deliver_event(struct ibtl_resource *res, u32 code)
{
	struct ibtl_handle *handle = ibtl_resource_handle(res);
	struct ibt_async_event event = {};
	struct ibtl_client *cm;

	res->ops->identify(res, &event);
	if (code != IBT_EVENT_COM_EST) {
		ibtl_call_handler(handle->client, handle, code, &event);
		return;
	}

	if (res->ops->first_packet)
		res->ops->first_packet(res);
	cm = ibtl_get_manager(IBTL_ROLE_CM);
	if (cm)
		ibtl_call_handler(cm, NULL, code, &event);
	ibtl_client_put(cm);
}

/* Lowest bit first, which puts a channel's error before the event that says it is empty. */
static void deliver_events(struct work_struct *work)
{
	struct ibtl_resource *res = container_of(work, struct ibtl_resource, event_work);
	unsigned long bit, codes = (u32)atomic_xchg(&res->pending_events, 0);
	struct ibtl_call call;

	ibtl_call_begin_function(&call, &res->owner->events, 0, NULL);
	for_each_set_bit(bit, &codes, 32) {
		if (!ibtl_resource_begin_event(res))
			break;
		deliver_event(res, BIT(bit));
		ibtl_resource_end_event(res);
	}
	ibtl_call_end(&call);
	ibtl_resource_put(res);
}

/*
 * Each client has a queue of its own, so that its blocked handlers delay no other's. A storage
 * driver's must run when memory is short. Others' do not, or they could not flush ordinary work.
 */
static bool create_workqueue_once(struct ibtl_client *client)
{
	unsigned int flags = WQ_UNBOUND | WQ_HIGHPRI | (client->is_storage ? WQ_MEM_RECLAIM : 0);
	static DEFINE_MUTEX(create_lock);
	struct workqueue_struct *wq;

	/* Pairs with the store below. */
	if (smp_load_acquire(&client->wq))
		return true;

	mutex_lock(&create_lock);
	wq = client->wq;
	if (!wq)
		wq = alloc_workqueue("ibtl_client%u", flags, WQ_MAX_ACTIVE, client->id);
	/* The queue is whole before another thread can use it. */
	smp_store_release(&client->wq, wq);
	mutex_unlock(&create_lock);
	return wq;
}

/* As ibtl_resource_begin(), but @res may be NULL, and is freed on failure. */
ibt_status_t ibtl_begin_resource(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_handle *handle)
{
	ibt_status_t status;

	if (!res)
		return IBT_INSUFF_KERNEL_RESOURCE;

	INIT_WORK(&res->event_work, deliver_events);
	status = ibtl_resource_begin(res, ops, &handle->owner);
	if (status) {
		kfree(res);
		return status;
	}

	if (ops->identify && !create_workqueue_once(handle->client))
		return ibtl_resource_finish(res, IBT_INSUFF_KERNEL_RESOURCE);
	return IBT_SUCCESS;
}
