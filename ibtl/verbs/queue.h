/* SPDX-License-Identifier: GPL-2.0-only */
/* What posting to a send queue, a receive queue and an SRQ have in common. */
#ifndef IBTL_VERBS_QUEUE_H
#define IBTL_VERBS_QUEUE_H

#include "verbs/verbs.h"

#define MAX_CHAIN	128
#define STACK_CHAIN	2

/* Its sizes never change. */
struct ibtl_queue {
	u32 depth;
	u32 max_segments;
	struct ibtl_scratch scratch;	/* segments, and then requests */
};

/* Room for one chain. Any single request fits. */
struct chain {
	void *requests;
	u32 room;
	struct ib_sge *segments;
	struct ib_sge *segments_end;
};

/* Most requests have one or two segments, and one with more only ends its chain sooner. */
static inline u32 segment_room(const struct ibtl_queue *queue)
{
	return queue->scratch.room * min(queue->max_segments, 2U) + queue->max_segments;
}

static inline bool ibtl_queue_init(struct ibtl_queue *queue, u32 depth, u32 max_segments,
				   size_t request_size)
{
	queue->depth = depth;
	queue->max_segments = min_t(u32, max_segments, IBT_MAX_SGL);
	queue->scratch.room = clamp_t(u32, depth, 1, MAX_CHAIN);
	queue->scratch.memory = kvzalloc(segment_room(queue) * sizeof(struct ib_sge) +
					 queue->scratch.room * request_size, GFP_KERNEL);
	return queue->scratch.memory;
}

static inline void ibtl_queue_destroy(struct ibtl_queue *queue)
{
	kvfree(queue->scratch.memory);
}

static inline struct chain scratch_chain(const struct ibtl_queue *queue)
{
	struct ib_sge *segments = queue->scratch.memory, *end = segments + segment_room(queue);

	return (struct chain){ end, queue->scratch.room, segments, end };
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
