/* SPDX-License-Identifier: GPL-2.0-only */
/* What posting to a send queue, a receive queue and an SRQ have in common. */
#ifndef IBTL_VERBS_QUEUE_H
#define IBTL_VERBS_QUEUE_H

#include <linux/delay.h>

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

struct ibtl_queue {
	atomic_t posters;		/* the first has @chain, and the others use their stacks */

	u32 depth;			/* an SRQ's grows, under its res.lock */

	/* These never change. */
	u32 dma_lkey;			/* the domain's */
	u32 max_segments;
	struct chain chain;		/* in one allocation, which starts with the segments */
};

/*
 * Returns how many are posting, with the caller, who must then call ibtl_queue_leave(); or 0 if the
 * driver's object has ended. The count keeps that object, so a post needs no RCU and takes no lock.
 */
static __always_inline int ibtl_queue_enter(struct ibtl_queue *queue,
					    const struct ibtl_resource *res)
{
	int posters;

	/* So that those who keep trying do not hold up ibtl_queue_drain(). */
	if (unlikely(!ibtl_resource_usable(res)))
		return 0;

	/* Its barrier pairs with that in ibtl_queue_drain(). */
	posters = atomic_inc_return(&queue->posters);
	if (likely(ibtl_resource_usable(res)))
		return posters;
	atomic_dec(&queue->posters);
	return 0;
}

/* The queue may be gone on return. */
static __always_inline void ibtl_queue_leave(struct ibtl_queue *queue)
{
	atomic_dec_return_release(&queue->posters);
}

/*
 * New posts are refused by now. A handler may free a channel on a completion whose post has not yet
 * returned. That is rare and short, so this polls, and spares each post a wake-up.
 */
static inline void ibtl_queue_drain(struct ibtl_queue *queue)
{
	smp_mb(); /* after what refuses new posts; pairs with ibtl_queue_enter() */
	while (atomic_read_acquire(&queue->posters))
		usleep_range(50, 200);
}

static inline bool ibtl_queue_init(struct ibtl_queue *queue, const struct ib_pd *pd, u32 depth,
				   u32 max_segments, size_t request_size)
{
	u32 room = clamp_t(u32, depth, 1, MAX_CHAIN), nsegments;
	struct ib_sge *segments;

	queue->depth = depth;
	queue->dma_lkey = pd->local_dma_lkey;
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

static __always_inline void copy_segment(const struct ibtl_queue *queue, struct ib_sge *to,
					 const struct ibt_wr_ds *from)
{
	*to = (struct ib_sge){ from->ds_va, from->ds_len, from->ds_key };
	if (unlikely(to->lkey == IBTL_RESERVED_LKEY))
		to->lkey = queue->dma_lkey;
}

/* Returns how many are not empty. Some devices take a length of 0 for 2 GiB. */
static __always_inline u32 copy_segments(const struct ibtl_queue *queue, struct ib_sge *to,
					 const struct ibt_wr_ds *from, u32 count)
{
	const struct ibt_wr_ds *end = from + count;
	u32 copied = 0;

	for (; from < end; from++)
		if (from->ds_len)
			copy_segment(queue, &to[copied++], from);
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
