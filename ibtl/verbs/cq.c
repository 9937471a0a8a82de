// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues and their handlers. */

#include "verbs/cq.h"

#define POLL_BATCH 32

static struct ibtl_cq *to_cq(struct ibtl_resource *res)
{
	return container_of(res, struct ibtl_cq, res);
}

static void call_handler(struct work_struct *work)
{
	struct ibtl_cq *cq = container_of(work, struct ibtl_cq, work);
	ibt_cq_handler_t handler;
	struct ibtl_call call;

	if (!ibtl_resource_is_silenced(&cq->res) && ibtl_call_begin(&call, &cq->callback, 0)) {
		handler = call.function;
		handler(cq, call.arg);
		ibtl_call_end(&call);
	}
	ibtl_resource_put(&cq->res);
}

/* Runs in an interrupt, and on rxe under the lock that polling and arming take. */
static void on_completion(struct ib_cq *ibcq, void *context)
{
	ibtl_resource_queue(context, &to_cq(context)->work);
}

void ibt_set_cq_handler(ibt_cq_hdl_t cq, ibt_cq_handler_t handler, void *arg)
{
	struct ibtl_wait wait;
	bool freed;

	might_sleep();
	if (!cq)
		return;

	/* The caller may be its own event's handler, and the queue freed before or meanwhile. */
	kref_get(&cq->res.ref);
	mutex_lock(&cq->handler_lock);
	freed = cq->freed;
	if (!freed)
		ibtl_callback_replace(&cq->callback, handler, arg, &wait);
	mutex_unlock(&cq->handler_lock);

	if (!freed)
		ibtl_callback_wait(&wait);
	ibtl_resource_put(&cq->res);
}

static int destroy_cq(struct ibtl_resource *res)
{
	struct ibtl_cq *cq = to_cq(res);
	int err = res->pinned ? -EBUSY : ib_destroy_cq_user(cq->ibcq, NULL);

	if (err)
		return err;
	ibtl_cq_free_backlog(cq);
	kfree(cq->polled);
	return 0;
}

/* Its handler has been waited for, by ibt_free_cq() or by the client's detaching. */
static void forget_cq(struct ibtl_resource *res)
{
	struct ibtl_cq *cq = to_cq(res);

	mutex_lock(&cq->handler_lock);
	cq->freed = true;
	ibtl_callback_replace(&cq->callback, NULL, NULL, NULL);
	mutex_unlock(&cq->handler_lock);
}

static void identify_cq(struct ibtl_resource *res, struct ibt_async_event *event)
{
	event->ev_cq_hdl = to_cq(res);
}

static const struct ibtl_resource_ops cq_ops = {
	.kind = IBTL_CQ,
	.invalid = IBT_CQ_HDL_INVALID,
	.busy = IBT_CQ_BUSY,
	.destroy = destroy_cq,
	.forget = forget_cq,
	.identify = identify_cq,
};

static ibt_status_t create_cq(struct ibtl_cq *cq, const struct ibt_cq_attr *attr, uint_t *size)
{
	struct ib_device *ibdev = ibtl_resource_device(&cq->res);
	struct ib_cq_init_attr init = { .cqe = max(attr->cq_size, 1U) };
	u32 vectors = max(ibdev->num_comp_vectors, 1);
	static atomic_t turn;

	if (attr->cq_size > cq->res.owner->hca->attr.hca_max_cq_sz)
		return IBT_HCA_CQ_EXCEEDED;
	init.comp_vector = attr->cq_flags & IBT_CQ_HID ? attr->cq_hid - 1 :
							 (u32)atomic_inc_return(&turn) % vectors;
	if (init.comp_vector >= vectors)
		return IBT_CQ_HID_INVALID;

	cq->hid = init.comp_vector + 1;
	cq->room = min_t(u32, init.cqe, POLL_BATCH);
	cq->polled = kcalloc(cq->room, sizeof(*cq->polled), GFP_KERNEL);
	if (!cq->polled)
		return IBT_INSUFF_KERNEL_RESOURCE;

	/* Not ib_alloc_cq(), which takes each request's id for a pointer to a callback. */
	cq->ibcq = __ib_create_cq(ibdev, on_completion, ibtl_resource_event, &cq->res, &init,
				  cq->res.owner->name);
	if (IS_ERR(cq->ibcq))
		kfree(cq->polled);
	else if (size)
		*size = cq->ibcq->cqe;
	return ibtl_made_status(cq->ibcq);
}

ibt_status_t ibt_alloc_cq(ibt_hca_hdl_t hca, ibt_cq_attr_t *attr, ibt_cq_hdl_t *result,
			  uint_t *size)
{
	ibt_status_t status;
	struct ibtl_cq *cq;

	status = ibtl_check_making(hca, result, attr) ?:
		 ibtl_check_flags(attr->cq_flags, IBT_CQ_HANDLER_IN_THREAD | IBT_CQ_HID,
				  IBT_CQ_USER_MAP | IBT_CQ_DEFER_ALLOC);
	if (status)
		return status;

	cq = kzalloc(sizeof(*cq), GFP_KERNEL);
	if (!cq)
		return IBT_INSUFF_KERNEL_RESOURCE;
	INIT_WORK(&cq->work, call_handler);
	ibtl_callback_init(&cq->callback, &hca->client->callback, "CQ handler", hca->owner.name);
	mutex_init(&cq->handler_lock);
	spin_lock_init(&cq->slow_lock);
	INIT_LIST_HEAD(&cq->backlog);
	mutex_init(&cq->sweep_lock);

	status = ibtl_begin_resource(&cq->res, &cq_ops, hca);
	if (status)
		return status;

	status = create_cq(cq, attr, size);
	status = ibtl_resource_finish(&cq->res, status);
	if (!status)
		*result = cq;
	return status;
}

ibt_status_t ibt_free_cq(ibt_cq_hdl_t cq)
{
	struct ibtl_wait wait;
	ibt_status_t status;

	might_sleep();
	if (!cq)
		return IBT_CQ_HDL_INVALID;

	/* Disabled meanwhile, since the running handler may set another. */
	if (ibtl_callback_disable(&cq->callback, &wait))
		return IBT_ILLEGAL_OP;
	ibtl_callback_wait(&wait);
	ibtl_callback_replace(&cq->callback, NULL, NULL, NULL);

	status = ibtl_resource_free(&cq->res);
	if (status)
		ibtl_callback_enable(&cq->callback);
	return status;
}

static ibt_status_t arm(struct ib_cq *ibcq, bool solicited)
{
	/* Clients wait for their flushed requests with a queue that is armed so. */
	if (solicited && ibtl_driver_of(ibcq->device)->flush_is_unsolicited)
		solicited = false;
	return ib_req_notify_cq(ibcq, solicited ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP) < 0 ?
	       IBT_FAILURE : IBT_SUCCESS;
}

ibt_status_t ibt_enable_cq_notify(ibt_cq_hdl_t cq, ibt_cq_notify_flags_t when)
{
	ibt_status_t status = IBT_CQ_HDL_INVALID;

	if (!cq)
		return status;
	if (when != IBT_NEXT_COMPLETION && when != IBT_NEXT_SOLICITED)
		return IBT_CQ_NOTIFY_TYPE_INVALID;

	rcu_read_lock();
	if (ibtl_resource_usable(&cq->res))
		status = arm(cq->ibcq, when == IBT_NEXT_SOLICITED);
	rcu_read_unlock();
	return status;
}

static ibt_status_t moderate(struct ibtl_cq *cq, u32 count, u32 usec, u32 hid)
{
	const struct ibt_hca_attr *limits = &cq->res.owner->hca->attr;
	int err;

	if ((!limits->hca_max_cq_mod_count && !limits->hca_max_cq_mod_usec) ||
	    (hid && hid != cq->hid))
		return IBT_NOT_SUPPORTED;
	if (count > limits->hca_max_cq_mod_count || usec > limits->hca_max_cq_mod_usec)
		return IBT_INVALID_PARAM;

	err = rdma_set_cq_moderation(cq->ibcq, count, usec);
	if (!err) {
		cq->moderation_count = count;
		cq->moderation_usec = usec;
	}
	return ibtl_verb_status(err);
}

ibt_status_t ibt_modify_cq(ibt_cq_hdl_t cq, uint_t count, uint_t usec, ibt_cq_handler_id_t hid)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(cq)))
		return IBT_CQ_HDL_INVALID;
	status = moderate(cq, count, usec, hid);
	ibtl_resource_unlock(&cq->res);
	return status;
}

ibt_status_t ibt_query_cq(ibt_cq_hdl_t cq, uint_t *size, uint_t *count, uint_t *usec,
			  ibt_cq_handler_id_t *hid)
{
	if (!ibtl_resource_lock(ibtl_res(cq)))
		return IBT_CQ_HDL_INVALID;
	if (size)
		*size = cq->ibcq->cqe;
	if (count)
		*count = cq->moderation_count;
	if (usec)
		*usec = cq->moderation_usec;
	if (hid)
		*hid = cq->hid;
	ibtl_resource_unlock(&cq->res);
	return IBT_SUCCESS;
}

void ibt_set_cq_private(ibt_cq_hdl_t cq, void *priv)
{
	ibtl_resource_set_private(ibtl_res(cq), priv);
}

void *ibt_get_cq_private(ibt_cq_hdl_t cq)
{
	return ibtl_resource_private(ibtl_res(cq));
}
