// SPDX-License-Identifier: GPL-2.0-only
/* Calls a client's function once, later. An id is never used again, so an old one finds nothing. */

#include <linux/hashtable.h>
#include <linux/kref.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <ibtl/timeout.h>

#include "callback/callback.h"

struct timeout {
	unsigned long id;
	struct hlist_node node;		/* timeouts_lock */
	struct kref ref;		/* the table's, and one for each thread that cancels it */
	struct delayed_work work;
	struct ibtl_callback callback;
	atomic_t claimed;		/* by the call or by a cancellation, whichever is first */
};

static DEFINE_SPINLOCK(timeouts_lock);
static DEFINE_HASHTABLE(timeouts, 8);
static unsigned long last_id;
static struct workqueue_struct *timeout_wq;

static void release_timeout(struct kref *ref)
{
	kfree(container_of(ref, struct timeout, ref));
}

/* By its work, or by whoever cancelled that. */
static void remove_timeout(struct timeout *timeout)
{
	spin_lock(&timeouts_lock);
	hash_del(&timeout->node);
	spin_unlock(&timeouts_lock);
	kref_put(&timeout->ref, release_timeout);
}

static void expire(struct work_struct *work)
{
	struct timeout *timeout = container_of(work, struct timeout, work.work);
	void (*function)(void *arg);
	struct ibtl_call call;
	bool begun;

	begun = ibtl_call_begin(&call, &timeout->callback, 0);
	if (begun && !atomic_xchg(&timeout->claimed, true)) {
		function = call.function;
		function(call.arg);
	}
	/* Within the call, so that a module that goes just then has left nothing behind. */
	ibtl_callback_replace(&timeout->callback, NULL, NULL, NULL);
	if (begun)
		ibtl_call_end(&call);
	remove_timeout(timeout);
}

unsigned long __ibt_timeout(void (*function)(void *), void *arg, long ticks)
{
	/* The call has no way to say that it failed, and its caller may be doing I/O. */
	struct timeout *timeout = kzalloc(sizeof(*timeout), GFP_NOIO | __GFP_NOFAIL);
	unsigned long id;

	kref_init(&timeout->ref);
	INIT_DELAYED_WORK(&timeout->work, expire);
	ibtl_callback_init(&timeout->callback, NULL, "timeout", NULL);
	ibtl_callback_replace(&timeout->callback, function, arg, NULL);

	spin_lock(&timeouts_lock);
	id = ++last_id ?: ++last_id;
	timeout->id = id;
	hash_add(timeouts, &timeout->node, id);
	queue_delayed_work(timeout_wq, &timeout->work, clamp(ticks, 1L, MAX_JIFFY_OFFSET));
	spin_unlock(&timeouts_lock);
	return id;
}

static struct timeout *get_timeout(unsigned long id)
{
	struct timeout *timeout;

	spin_lock(&timeouts_lock);
	hash_for_each_possible(timeouts, timeout, node, id) {
		if (timeout->id == id) {
			kref_get(&timeout->ref);
			break;
		}
	}
	spin_unlock(&timeouts_lock);
	return timeout;
}

long __ibt_untimeout(unsigned long id)
{
	struct timeout *timeout = get_timeout(id);
	long left = -1;

	might_sleep();
	if (!timeout)
		return left;

	if (!atomic_xchg(&timeout->claimed, true))
		left = max_t(long, timeout->work.timer.expires - jiffies, 0);
	ibtl_callback_set(&timeout->callback, NULL, NULL);
	if (cancel_delayed_work(&timeout->work))
		remove_timeout(timeout);
	kref_put(&timeout->ref, release_timeout);
	return left;
}

int ibtl_timeouts_init(void)
{
	timeout_wq = alloc_workqueue("ibtl_timeouts", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return timeout_wq ? 0 : -ENOMEM;
}

/* Those that are left lost their functions when their modules went. */
void ibtl_timeouts_exit(void)
{
	struct timeout *timeout;
	int bucket;

	spin_lock(&timeouts_lock);
	hash_for_each(timeouts, bucket, timeout, node)
		if (cancel_delayed_work(&timeout->work))
			queue_delayed_work(timeout_wq, &timeout->work, 0);
	spin_unlock(&timeouts_lock);
	destroy_workqueue(timeout_wq);
}
