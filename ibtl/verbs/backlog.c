// SPDX-License-Identifier: GPL-2.0-only
/*
 * A completion names its channel by the address of the queue pair, which a later one may have too.
 * So when that is about to become unclear, ibtl sweeps the CQ's completions into a backlog.
 */

#include <linux/delay.h>

#include "verbs/cq.h"

#define PAGE_ENTRIES 32

/* Completions that ibtl has taken from the driver, and the client has not yet polled. */
struct backlog_page {
	struct list_head node;
	u32 first;
	u32 end;
	struct ibt_wc wc[PAGE_ENTRIES];
};

static void end_backlog_if_empty(struct ibtl_cq *cq)
{
	if (list_empty(&cq->backlog) && !cq->sweeping)
		clear_bit_unlock(IBTL_CQ_POLLING, &cq->flags);
}

static u32 take_backlog(struct ibtl_cq *cq, struct ibt_wc *wc, u32 max)
{
	struct backlog_page *page;
	u32 count = 0;

	while (count < max && !list_empty(&cq->backlog)) {
		page = list_first_entry(&cq->backlog, struct backlog_page, node);
		wc[count++] = page->wc[page->first++];
		if (page->first == page->end) {
			list_del(&page->node);
			kfree(page);
			end_backlog_if_empty(cq);
		}
	}
	return count;
}

/* For a poller that found IBTL_CQ_POLLING set. Under RCU. */
int ibtl_poll_slowly(struct ibtl_cq *cq, struct ibt_wc *wc, u32 max)
{
	struct ib_wc buffer[4] = {};
	unsigned long irq_flags;
	int taken, polled = 0;

	spin_lock_irqsave(&cq->slow_lock, irq_flags);
	taken = take_backlog(cq, wc, max);
	if (taken < max)
		polled = ibtl_poll_through(cq, buffer, ARRAY_SIZE(buffer), wc + taken, max - taken);
	spin_unlock_irqrestore(&cq->slow_lock, irq_flags);
	return polled < 0 && taken ? taken : taken + polled;
}

/* On return pollers go the slow way, and none is left on the quick one. */
static void begin_sweep(struct ibtl_cq *cq)
{
	for (;;) {
		spin_lock_irq(&cq->slow_lock);
		cq->sweeping = !list_empty(&cq->backlog) ||
			       !test_and_set_bit_lock(IBTL_CQ_POLLING, &cq->flags);
		spin_unlock_irq(&cq->slow_lock);
		if (cq->sweeping)
			return;
		usleep_range(10, 50);
	}
}

/* Returns whether the page came full. */
static bool sweep_page(struct ibtl_cq *cq)
{
	/* A free has no way back from here, and this is small. Its caller may be doing I/O. */
	struct backlog_page *page = kmalloc(sizeof(*page), GFP_NOIO | __GFP_NOFAIL);
	int polled;

	rcu_read_lock();
	spin_lock_irq(&cq->slow_lock);
	polled = ibtl_poll_through(cq, cq->polled, cq->room, page->wc, PAGE_ENTRIES);
	if (polled > 0) {
		page->first = 0;
		page->end = polled;
		list_add_tail(&page->node, &cq->backlog);
	}
	spin_unlock_irq(&cq->slow_lock);
	rcu_read_unlock();

	if (polled <= 0)
		kfree(page);
	return polled == PAGE_ENTRIES;
}

/*
 * Converts all that is on the queue now, while it is clear which channel each completion is of. The
 * client's polls get them in their order. The caller has a channel that needs the queue.
 */
void ibtl_cq_sweep(struct ibtl_cq *cq)
{
	u32 swept = 0;

	mutex_lock(&cq->sweep_lock);
	begin_sweep(cq);
	/* Other channels may keep filling it. */
	while (swept <= cq->ibcq->cqe && sweep_page(cq))
		swept += PAGE_ENTRIES;

	spin_lock_irq(&cq->slow_lock);
	cq->sweeping = false;
	end_backlog_if_empty(cq);
	spin_unlock_irq(&cq->slow_lock);
	mutex_unlock(&cq->sweep_lock);
}

/* The channel @qpn has been freed, so its completions name none. */
void ibtl_cq_disown_backlog(struct ibtl_cq *cq, u32 qpn)
{
	struct backlog_page *page;
	u32 i;

	spin_lock_irq(&cq->slow_lock);
	list_for_each_entry(page, &cq->backlog, node)
		for (i = page->first; i < page->end; i++)
			if (page->wc[i].wc_local_qpn == qpn)
				page->wc[i].wc_local_qpn = 0;
	spin_unlock_irq(&cq->slow_lock);
}

/* Nobody can poll any more. */
void ibtl_cq_free_backlog(struct ibtl_cq *cq)
{
	struct backlog_page *page, *next;

	list_for_each_entry_safe(page, next, &cq->backlog, node)
		kfree(page);
}
