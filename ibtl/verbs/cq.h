/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_CQ_H
#define IBTL_VERBS_CQ_H

#include "verbs/verbs.h"

enum ibtl_cq_flag {
	IBTL_CQ_POLLING,	/* who sets it has @polled; a backlog holds it too */
	IBTL_CQ_END_TOLD,	/* a poll has said that the driver's object has ended */
};

struct ibtl_cq {
	struct ibtl_resource res;
	struct ib_cq *ibcq;
	unsigned long flags;		/* atomic bits */
	struct ib_wc *polled;
	u32 room;
	bool counts_sends;		/* set for good by the first UD send on its channels */
	bool presets_opcodes;		/* set for good by a channel that needs it for LSO */

	u32 hid;			/* its vector, from 1; never changes */
	u16 moderation_count;		/* res.lock */
	u16 moderation_usec;		/* likewise */

	struct work_struct work;	/* holds a reference while queued */
	struct ibtl_callback callback;
	struct mutex handler_lock;	/* keeps handlers off a freed queue; never across one */
	bool freed;			/* handler_lock */

	/* A poller that finds IBTL_CQ_POLLING set takes this lock, and uses its stack. */
	spinlock_t slow_lock;
	struct list_head backlog;	/* slow_lock; what a sweep took, oldest first */
	bool sweeping;			/* slow_lock */
	struct mutex sweep_lock;	/* inside a channel's lock */
};

/* poll.c */
void ibtl_cq_preset_opcodes(struct ibtl_cq *cq);
int ibtl_poll_through(struct ibtl_cq *cq, struct ib_wc *buffer, u32 room, struct ibt_wc *wc,
		      u32 max);

/* backlog.c */
int ibtl_poll_slowly(struct ibtl_cq *cq, struct ibt_wc *wc, u32 max);
void ibtl_cq_sweep(struct ibtl_cq *cq);
void ibtl_cq_disown_backlog(struct ibtl_cq *cq, u32 qpn);
void ibtl_cq_free_backlog(struct ibtl_cq *cq);

#endif /* IBTL_VERBS_CQ_H */
