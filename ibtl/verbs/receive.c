// SPDX-License-Identifier: GPL-2.0-only
/* Turns arrays of receives into ib_core's chains. It allocates nothing and takes no lock. */

#include "verbs/channel.h"

/* Where the requests go: one of the two. */
struct receiver {
	struct ib_qp *qp;
	struct ib_srq *srq;
};

static ibt_status_t refusal(struct receiver to, int err)
{
	const struct ib_device *ibdev = to.qp ? to.qp->device : to.srq->device;

	if (err == -EINVAL && ibtl_driver_of(ibdev)->einval_when_full)
		return IBT_CHAN_FULL;
	return post_status(err);
}

/* Posts one chain from the start of @wr, and adds what was accepted to @posted. */
static __always_inline ibt_status_t post_chain(const struct ibtl_queue *queue, struct receiver to,
					       const struct chain *chain,
					       const struct ibt_recv_wr *wr, u32 count, u32 *posted)
{
	struct ib_recv_wr *first = chain->requests, *end = first + min(count, chain->room), *next;
	struct ib_sge *segments = chain->segments;
	const struct ib_recv_wr *refused = first;
	ibt_status_t status = IBT_SUCCESS;
	int err;

	for (next = first; next < end; next++, wr++) {
		status = check_segments(queue, wr->wr_sgl, wr->wr_nds);
		if (unlikely(status || segments + wr->wr_nds > chain->segments_end))
			break;

		next->next = next + 1;
		next->wr_id = wr->wr_id;
		next->sg_list = segments;
		next->num_sge = copy_segments(queue, segments, wr->wr_sgl, wr->wr_nds);
		segments += next->num_sge;
	}
	if (unlikely(next == first))
		return status;

	next[-1].next = NULL;
	err = to.qp ? ib_post_recv(to.qp, first, &refused) :
		      ib_post_srq_recv(to.srq, first, &refused);
	*posted += (err ? refused : next) - first;
	return unlikely(err) ? refusal(to, err) : status;
}

static __always_inline ibt_status_t post_receives(const struct ibtl_queue *queue,
						  struct receiver to, const struct chain *chain,
						  const struct ibt_recv_wr *wr, u32 count,
						  u32 *posted)
{
	ibt_status_t status = IBT_SUCCESS;

	while (*posted < count && !status)
		status = post_chain(queue, to, chain, wr + *posted, count - *posted, posted);
	return status;
}

static noinline ibt_status_t post_receives_from_stack(const struct ibtl_queue *queue,
						      struct receiver to,
						      const struct ibt_recv_wr *wr, u32 count,
						      u32 *posted)
{
	struct ib_recv_wr receives[STACK_CHAIN];
	struct ib_sge segments[IBT_MAX_SGL];
	struct chain chain = {
		.requests = receives,
		.room = STACK_CHAIN,
		.segments = segments,
		.segments_end = segments + IBT_MAX_SGL,
	};

	return post_receives(queue, to, &chain, wr, count, posted);
}

static __always_inline ibt_status_t receive_on(struct ibtl_queue *queue, int posters,
					       struct receiver to, const struct ibt_recv_wr *wr,
					       u32 count, u32 *posted)
{
	if (unlikely(!wr && count))
		return IBT_INVALID_PARAM;
	if (unlikely(posters > 1))
		return post_receives_from_stack(queue, to, wr, count, posted);
	return post_receives(queue, to, &queue->chain, wr, count, posted);
}

ibt_status_t ibt_post_recv(ibt_channel_hdl_t chan, ibt_recv_wr_t *wr, uint_t count, uint_t *posted)
{
	ibt_status_t status = IBT_CHAN_HDL_INVALID;
	int posters = 0;
	u32 done = 0;

	if (likely(chan))
		posters = ibtl_queue_enter(&chan->receives, &chan->res);
	if (unlikely(!posters))
		goto out;

	if (unlikely(chan->srq))
		status = IBT_SRQ_IN_USE;
	else if (unlikely(READ_ONCE(chan->state) == IB_QPS_RESET))
		status = IBT_CHAN_STATE_INVALID;
	else
		status = receive_on(&chan->receives, posters, (struct receiver){ .qp = chan->qp },
				    wr, count, &done);
	ibtl_queue_leave(&chan->receives);
out:
	if (posted)
		*posted = done;
	return status;
}

ibt_status_t ibt_post_srq(ibt_srq_hdl_t srq, ibt_recv_wr_t *wr, uint_t count, uint_t *posted)
{
	ibt_status_t status = IBT_SRQ_HDL_INVALID;
	int posters = 0;
	u32 done = 0;

	if (likely(srq))
		posters = ibtl_queue_enter(&srq->queue, &srq->res);
	if (unlikely(!posters))
		goto out;

	status = receive_on(&srq->queue, posters, (struct receiver){ .srq = srq->ibsrq }, wr, count,
			    &done);
	ibtl_queue_leave(&srq->queue);
out:
	if (posted)
		*posted = done;
	return status;
}
