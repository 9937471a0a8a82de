/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_CQ_H
#define IBTL_VERBS_CQ_H

#include "verbs/verbs.h"

struct ibtl_cq {
	struct ibtl_resource res;
	struct ib_cq *ibcq;
	struct ibtl_scratch scratch;
	struct ib_wc *polled;		/* scratch */
	u32 room;
	struct work_struct work;	/* holds a reference while queued */

	/* Not a mutex across the handler, or lockdep would tie all clients' locks together. */
	spinlock_t handler_lock;
	ibt_cq_handler_t handler;	/* handler_lock, as is the rest */
	void *arg;
	bool silenced;			/* for good */
	struct task_struct *runner;	/* of the call under way, or NULL */
	unsigned long calls_ended;
	wait_queue_head_t call_ended;
};

#endif /* IBTL_VERBS_CQ_H */
