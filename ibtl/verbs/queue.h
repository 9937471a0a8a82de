/* SPDX-License-Identifier: GPL-2.0-only */
/* What posting to a send queue, a receive queue and an SRQ have in common. */
#ifndef IBTL_VERBS_QUEUE_H
#define IBTL_VERBS_QUEUE_H

#include "verbs/verbs.h"

#define MAX_CHAIN	128
#define STACK_CHAIN	2

/* Room for one chain. Any single request fits. */
struct chain {
	void *requests;
	u32 room;
	struct ib_sge *segments;
	struct ib_sge *segments_end;
};

/* Only the scratch's flags change. */
struct ibtl_queue {
	u32 depth;
	u32 max_segments;
	struct ibtl_scratch scratch;
	struct chain chain;		/* in one allocation, which starts with the segments */
};

static inline bool ibtl_queue_init(struct ibtl_queue *queue, u32 depth, u32 max_segments,
				   size_t request_size)
{
	u32 room = clamp_t(u32, depth, 1, MAX_CHAIN), nsegments;
	struct ib_sge *segments;

	queue->depth = depth;
	queue->max_segments = min_t(u32, max_segments, IBT_MAX_SGL);

	/* Most requests have one or two segments, and one with more only ends its chain sooner. */
	nsegments = room * min(max_segments, 2U) + queue->max_segments;
	segments = kvzalloc(nsegments * sizeof(*segments) + room * request_size, GFP_KERNEL);
	if (segments)
		queue->chain = (struct chain){
			.requests = segments + nsegments,
			.room = room,
			.segments = segments,
			.segments_end = segments + nsegments,
		};
	return segments;
}

static inline void ibtl_queue_destroy(struct ibtl_queue *queue)
{
	kvfree(queue->chain.segments);
}

/* Returns how many are not empty. Some devices take a length of 0 for 2 GiB. */
static __always_inline u32 copy_segments(struct ib_sge *to, const struct ibt_wr_ds *from, u32 count)
{
	const struct ibt_wr_ds *end = from + count;
	u32 copied = 0;

	for (; from < end; from++)
		if (from->ds_len)
			to[copied++] = (struct ib_sge){ from->ds_va, from->ds_len, from->ds_key };
	return copied;
}

static __always_inline ibt_status_t check_segments(const struct ibtl_queue *queue,
						   const struct ibt_wr_ds *list, u32 count)
{
	if (unlikely(count > queue->max_segments))
		return IBT_CHAN_SGL_LEN_INVALID;
	return unlikely(count && !list) ? IBT_INVALID_PARAM : IBT_SUCCESS;
}

static inline ibt_status_t post_status(int err)
{
	return err == -ENOMEM ? IBT_CHAN_FULL : err == -EINVAL ? IBT_INVALID_PARAM : IBT_FAILURE;
}

#endif /* IBTL_VERBS_QUEUE_H */
