// SPDX-License-Identifier: GPL-2.0-only
/* Shared receive queues. */

#include "verbs/channel.h"

static struct ibtl_srq *to_srq(struct ibtl_resource *res)
{
	return container_of(res, struct ibtl_srq, res);
}

static int destroy_srq(struct ibtl_resource *res)
{
	struct ibtl_srq *srq = to_srq(res);
	int err;

	if (res->pinned)
		return -EBUSY;

	ibtl_queue_drain(&srq->queue);
	err = ib_destroy_srq_user(srq->ibsrq, NULL);
	if (!err)
		ibtl_queue_destroy(&srq->queue);
	return err;
}

static void identify_srq(struct ibtl_resource *res, struct ibt_async_event *event)
{
	event->ev_srq_hdl = to_srq(res);
}

static const struct ibtl_resource_ops srq_ops = {
	.kind = IBTL_SRQ,
	.invalid = IBT_SRQ_HDL_INVALID,
	.busy = IBT_SRQ_IN_USE,
	.destroy = destroy_srq,
	.identify = identify_srq,
};

static void on_event(struct ib_event *event, void *res)
{
	if (event->event == IB_EVENT_SRQ_ERR)
		WRITE_ONCE(to_srq(res)->is_broken, true);
	ibtl_resource_event(event, res);
}

static ibt_status_t create_srq(struct ibtl_srq *srq, struct ibtl_pd *pd,
			       const struct ibt_srq_sizes *want)
{
	const struct ibt_hca_attr *limits = &srq->res.owner->hca->attr;
	struct ib_srq_init_attr init = {
		.event_handler = on_event,
		.srq_context = &srq->res,
		.attr.max_wr = max(want->srq_wr_sz, 1U),
		.attr.max_sge = max(want->srq_sgl_sz, 1U),
		.srq_type = IB_SRQT_BASIC,
	};

	if (!ibtl_resource_need(&srq->res, ibtl_res(pd)))
		return IBT_PD_HDL_INVALID;
	if (!limits->hca_max_srqs)
		return IBT_NOT_SUPPORTED;
	if (want->srq_wr_sz > limits->hca_max_srqs_sz)
		return IBT_HCA_WR_EXCEEDED;
	if (want->srq_sgl_sz > limits->hca_max_srq_sgl)
		return IBT_HCA_SGL_EXCEEDED;

	srq->pd = pd;
	srq->ibsrq = ib_create_srq(pd->ibpd, &init);
	if (IS_ERR(srq->ibsrq))
		return ibtl_made_status(srq->ibsrq);

	if (ibtl_queue_init(&srq->queue, pd->ibpd, init.attr.max_wr, init.attr.max_sge,
			    sizeof(struct ib_recv_wr)))
		return IBT_SUCCESS;
	if (destroy_srq(&srq->res))
		ibtl_resource_leak(&srq->res);
	return IBT_INSUFF_KERNEL_RESOURCE;
}

ibt_status_t ibt_alloc_srq(ibt_hca_hdl_t hca, ibt_srq_flags_t flags, ibt_pd_hdl_t pd,
			   ibt_srq_sizes_t *want, ibt_srq_hdl_t *result, ibt_srq_sizes_t *got)
{
	struct ibtl_srq *srq;
	ibt_status_t status;

	status = ibtl_check_making(hca, result, want) ?:
		 ibtl_check_flags(flags, 0, IBT_SRQ_USER_MAP | IBT_SRQ_DEFER_ALLOC);
	if (status)
		return status;

	srq = kzalloc(sizeof(*srq), GFP_KERNEL);
	status = ibtl_begin_resource(ibtl_res(srq), &srq_ops, hca);
	if (status)
		return status;

	status = create_srq(srq, pd, want);
	status = ibtl_resource_finish(&srq->res, status);
	if (status)
		return status;

	if (got)
		*got = (struct ibt_srq_sizes){ srq->queue.depth, srq->queue.max_segments };
	*result = srq;
	return IBT_SUCCESS;
}

ibt_status_t ibt_free_srq(ibt_srq_hdl_t srq)
{
	might_sleep();
	return srq ? ibtl_resource_free(&srq->res) : IBT_SRQ_HDL_INVALID;
}

static ibt_status_t query_srq(struct ibtl_srq *srq, struct ibtl_pd **pd,
			      struct ibt_srq_sizes *sizes, uint_t *limit)
{
	struct ib_srq_attr attr = {};
	int err;

	if (READ_ONCE(srq->is_broken))
		return IBT_SRQ_ERROR_STATE;

	/* Only the device knows whether the limit is still armed. */
	if (limit) {
		err = ib_query_srq(srq->ibsrq, &attr);
		if (err)
			return ibtl_verb_status(err);
		*limit = attr.srq_limit;
	}
	if (pd)
		*pd = srq->pd;
	if (sizes)
		*sizes = (struct ibt_srq_sizes){ srq->queue.depth, srq->queue.max_segments };
	return IBT_SUCCESS;
}

ibt_status_t ibt_query_srq(ibt_srq_hdl_t srq, ibt_pd_hdl_t *pd, ibt_srq_sizes_t *sizes,
			   uint_t *limit)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(srq)))
		return IBT_SRQ_HDL_INVALID;
	status = query_srq(srq, pd, sizes, limit);
	ibtl_resource_unlock(&srq->res);
	return status;
}

static ibt_status_t modify_srq(struct ibtl_srq *srq, u32 flags, u32 want, u32 limit)
{
	const struct ibt_hca_attr *limits = &srq->res.owner->hca->attr;
	struct ib_srq_attr attr = { .max_wr = srq->queue.depth, .srq_limit = limit };
	int err = 0;

	if (flags & ~(IBT_SRQ_SET_SIZE | IBT_SRQ_SET_LIMIT))
		return IBT_INVALID_PARAM;
	if (READ_ONCE(srq->is_broken))
		return IBT_SRQ_ERROR_STATE;
	if (flags & IBT_SRQ_SET_SIZE) {
		if (!(limits->hca_flags & IBT_HCA_RESIZE_SRQ))
			return IBT_NOT_SUPPORTED;
		if (want > limits->hca_max_srqs_sz)
			return IBT_HCA_WR_EXCEEDED;
		attr.max_wr = max(attr.max_wr, want);
	}
	if ((flags & IBT_SRQ_SET_LIMIT) && limit > attr.max_wr)
		return IBT_SRQ_LIMIT_EXCEEDED;

	/* In two steps, since rxe compares a new limit with the old size. */
	if (attr.max_wr > srq->queue.depth)
		err = ib_modify_srq(srq->ibsrq, &attr, IB_SRQ_MAX_WR);
	if (err)
		return ibtl_verb_status(err);
	srq->queue.depth = attr.max_wr;

	if (flags & IBT_SRQ_SET_LIMIT)
		err = ib_modify_srq(srq->ibsrq, &attr, IB_SRQ_LIMIT);
	return ibtl_verb_status(err);
}

ibt_status_t ibt_modify_srq(ibt_srq_hdl_t srq, ibt_srq_modify_flags_t flags, uint_t want,
			    uint_t limit, uint_t *size)
{
	ibt_status_t status;

	if (!ibtl_resource_lock(ibtl_res(srq)))
		return IBT_SRQ_HDL_INVALID;
	status = modify_srq(srq, flags, want, limit);
	if (!status && size)
		*size = srq->queue.depth;
	ibtl_resource_unlock(&srq->res);
	return status;
}

void ibt_set_srq_private(ibt_srq_hdl_t srq, void *priv)
{
	ibtl_resource_set_private(ibtl_res(srq), priv);
}

void *ibt_get_srq_private(ibt_srq_hdl_t srq)
{
	return ibtl_resource_private(ibtl_res(srq));
}
