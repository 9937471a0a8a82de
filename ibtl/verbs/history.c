// SPDX-License-Identifier: GPL-2.0-only
/*
 * The addresses of a UD channel's sends that may still be queued. A driver may read an address
 * handle as late as when the packet leaves, and there are two ways to know that a send is over:
 *
 * - Sends complete in order. So it is over when as many have completed as can be ahead of it and
 *   signaled, and one more: itself, or if it is not signaled, a later one.
 * - More than the queue holds were accepted after it. This serves where the count of completions
 *   falls behind: nobody polls, or sends have failed, which a completion does not say were sends.
 */

#include "verbs/history.h"
#include "verbs/queue.h"

/* For sends that were accepted earlier, but that other threads enter in the history later. */
#define SLACK (2 * MAX_CHAIN)

/* Sends in a row to one address. */
struct entry {
	struct ibtl_address *address;	/* a reference */
	u32 over_at;			/* that count of completions */
};

/* A poller may have it until a grace period after its channel has gone. */
struct ibtl_send_history {
	struct rcu_head rcu;
	atomic_t expected;		/* completions, of sends that are or may be accepted */
	u32 size;

	spinlock_t lock;		/* guards the rest */
	u32 completed;
	u32 first;
	u32 count;
	struct entry entries[];		/* a ring */
};

struct ibtl_send_history *ibtl_history_create(u32 depth)
{
	struct ibtl_send_history *history;

	history = kvzalloc(struct_size(history, entries, depth + SLACK), GFP_KERNEL);
	if (!history)
		return NULL;

	history->size = depth + SLACK;
	spin_lock_init(&history->lock);
	return history;
}

static struct entry *entry_at(struct ibtl_send_history *history, u32 position)
{
	return &history->entries[(history->first + position) % history->size];
}

static void drop_oldest(struct ibtl_send_history *history)
{
	ibtl_address_put(entry_at(history, 0)->address);
	history->first = (history->first + 1) % history->size;
	history->count--;
}

static void drop_completed(struct ibtl_send_history *history)
{
	while (history->count && (s32)(history->completed - entry_at(history, 0)->over_at) >= 0)
		drop_oldest(history);
}

/* Before a post, so that whoever the driver takes later counts these; negative for refused ones. */
void ibtl_history_expect(struct ibtl_send_history *history, int completions)
{
	atomic_add(completions, &history->expected);
	smp_mb__after_atomic(); /* before the driver sees the sends */
}

/* After a post, for each accepted send in order. It takes over the reference on @address. */
void ibtl_history_add(struct ibtl_send_history *history, struct ibtl_address *address,
		      bool signaled, u32 signaled_after)
{
	struct entry *newest;
	unsigned long flags;
	u32 over_at;

	spin_lock_irqsave(&history->lock, flags);
	over_at = atomic_read(&history->expected) - signaled_after + !signaled;
	newest = history->count ? entry_at(history, history->count - 1) : NULL;
	if (newest && newest->address == address) {
		if ((s32)(over_at - newest->over_at) > 0)
			newest->over_at = over_at;
		ibtl_address_put(address);
	} else {
		if (history->count == history->size)
			drop_oldest(history);
		*entry_at(history, history->count++) = (struct entry){ address, over_at };
	}
	/* Its completion may have been polled already. */
	drop_completed(history);
	spin_unlock_irqrestore(&history->lock, flags);
}

/* A send of the channel has completed well. */
void ibtl_history_complete(struct ibtl_send_history *history)
{
	unsigned long flags;

	spin_lock_irqsave(&history->lock, flags);
	history->completed++;
	drop_completed(history);
	spin_unlock_irqrestore(&history->lock, flags);
}

/* No send that was accepted so far can leave any more, or complete well. */
void ibtl_history_clear(struct ibtl_send_history *history)
{
	spin_lock_irq(&history->lock);
	while (history->count)
		drop_oldest(history);
	history->completed = atomic_read(&history->expected);
	spin_unlock_irq(&history->lock);
}

void ibtl_history_destroy(struct ibtl_send_history *history)
{
	ibtl_history_clear(history);
	kvfree_rcu(history, rcu);
}
