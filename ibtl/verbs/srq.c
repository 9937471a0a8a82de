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

static ibt_status_t create_srq(struct ibtl_srq *srq, struct ibtl_pd *pd,
			       const struct ibt_srq_sizes *want)
{
	const struct ibt_hca_attr *limits = &srq->res.owner->hca->attr;
	struct ib_srq_init_attr init = {
		.event_handler = ibtl_resource_event,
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

	if (ibtl_queue_init(&srq->queue, init.attr.max_wr, init.attr.max_sge,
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

void ibt_set_srq_private(ibt_srq_hdl_t srq, void *priv)
{
	ibtl_resource_set_private(ibtl_res(srq), priv);
}

void *ibt_get_srq_private(ibt_srq_hdl_t srq)
{
	return ibtl_resource_private(ibtl_res(srq));
}
