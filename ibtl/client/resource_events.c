// SPDX-License-Identifier: GPL-2.0-only
/* Brings a driver's callbacks for a channel, CQ or SRQ to a thread, and its events to a client. */

#include "client/resource.h"

static struct workqueue_struct *handler_wq;

/* In any context. @work must end with ibtl_resource_put(). */
void ibtl_resource_queue(struct ibtl_resource *res, struct work_struct *work)
{
	/* rxe in 6.1 does not wait for its callback when a CQ is destroyed. */
	if (kref_get_unless_zero(&res->ref) && !queue_work(handler_wq, work))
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

/* Lowest bit first, which puts a channel's error before the news that it is empty. */
void ibtl_resource_deliver(struct work_struct *work)
{
	struct ibtl_resource *res = container_of(work, struct ibtl_resource, event_work);
	unsigned long bit, codes = (u32)atomic_xchg(&res->pending_events, 0);
	struct ibt_async_event event = {};

	res->ops->identify(res, &event);

	mutex_lock(&ibtl_clients_lock);
	res->delivering = true;
	for_each_set_bit(bit, &codes, 32) {
		/* Until it leaves, its client is there. */
		if (res->leaving)
			break;
		if (BIT(bit) != IBT_EVENT_COM_EST)
			ibtl_call_handler(res->handle->client, res->handle, BIT(bit), &event);
		else if (ibtl_manager(IBTL_ROLE_CM))
			ibtl_call_handler(ibtl_manager(IBTL_ROLE_CM), NULL, BIT(bit), &event);
	}
	res->delivering = false;
	mutex_unlock(&ibtl_clients_lock);
	ibtl_resource_put(res);
}

int ibtl_resource_events_init(void)
{
	/* Handlers may block, and each needs a thread of its own meanwhile. */
	handler_wq = alloc_workqueue("ibtl_handlers", WQ_UNBOUND | WQ_HIGHPRI, WQ_MAX_ACTIVE);
	return handler_wq ? 0 : -ENOMEM;
}

void ibtl_resource_events_exit(void)
{
	destroy_workqueue(handler_wq);
}
