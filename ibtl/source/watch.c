// SPDX-License-Identifier: GPL-2.0-only
/* After any change, each watch makes its list again, and tells its handler if that differs. */

#include <linux/kref.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "callback/callback.h"
#include "source/source.h"

#define RETRY_DELAY	(HZ / 10)

struct ibt_source_watch {
	struct kref ref;		/* its owner's, and its queued work's */
	struct ibtl_selector selector;	/* never changes */
	ibt_source_handler_t handler;	/* never changes */
	struct ibtl_callback callback;
	struct delayed_work work;
	struct ibtl_source_list told;	/* the work's, once it is started */

	/* watches_lock */
	struct list_head node;		/* empty once it has ended */
	bool started;			/* the first call has returned */
};

static DEFINE_SPINLOCK(watches_lock);	/* innermost; taken under a port's refresh_lock */
static LIST_HEAD(watches);
static struct workqueue_struct *watch_wq;

static void release_watch(struct kref *ref)
{
	struct ibt_source_watch *watch = container_of(ref, struct ibt_source_watch, ref);

	kvfree(watch->told.sources);
	kfree(watch);
}

static void put_watch(struct ibt_source_watch *watch)
{
	kref_put(&watch->ref, release_watch);
}

static void queue_locked(struct ibt_source_watch *watch, unsigned long delay)
{
	lockdep_assert_held(&watches_lock);

	if (!watch->started || list_empty(&watch->node))
		return;
	kref_get(&watch->ref);
	/* That is not the last reference: the owner's lasts while it is listed. */
	if (!queue_delayed_work(watch_wq, &watch->work, delay))
		put_watch(watch);
}

/* The cache shows the change already. */
void ibtl_sources_changed(void)
{
	struct ibt_source_watch *watch;

	spin_lock(&watches_lock);
	list_for_each_entry(watch, &watches, node)
		queue_locked(watch, 0);
	spin_unlock(&watches_lock);
}

static bool lists_differ(const struct ibtl_source_list *a, const struct ibtl_source_list *b)
{
	return a->count != b->count ||
	       memcmp(a->sources, b->sources, a->count * sizeof(*a->sources));
}

static void call_handler(struct ibt_source_watch *watch)
{
	struct ibtl_call call;

	if (!ibtl_call_begin(&call, &watch->callback, 0))
		return;
	watch->handler(call.arg, watch->told.sources, watch->told.count);
	ibtl_call_end(&call);
}

static void update_watch(struct work_struct *work)
{
	struct ibt_source_watch *watch = container_of(work, struct ibt_source_watch, work.work);
	struct ibtl_source_list list;

	if (!ibtl_list_sources(&watch->selector, watch->told.count, &list)) {
		spin_lock(&watches_lock);
		queue_locked(watch, RETRY_DELAY);
		spin_unlock(&watches_lock);
	} else if (lists_differ(&list, &watch->told)) {
		swap(list, watch->told);
		call_handler(watch);
	}
	kvfree(list.sources);
	put_watch(watch);
}

/* The handler may end the watch. Whatever changes meanwhile is found by one more look. */
static void start_watch(struct ibt_source_watch *watch, struct ibt_source_watch **result)
{
	kref_get(&watch->ref);
	spin_lock(&watches_lock);
	list_add_tail(&watch->node, &watches);
	*result = watch;
	spin_unlock(&watches_lock);

	call_handler(watch);

	spin_lock(&watches_lock);
	watch->started = true;
	queue_locked(watch, 0);
	spin_unlock(&watches_lock);
	put_watch(watch);
}

ibt_status_t ibt_watch_sources(const struct ibt_source_filter *filter, ibt_source_handler_t handler,
			       void *priv, struct ibt_source_watch **result)
{
	struct ibt_source_watch *watch;
	struct ibtl_selector selector;

	might_sleep();
	if (!handler || !result || !ibtl_selector_init(&selector, filter))
		return IBT_INVALID_PARAM;

	watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	if (!watch)
		return IBT_INSUFF_KERNEL_RESOURCE;
	watch->selector = selector;
	if (!ibtl_list_sources(&selector, 0, &watch->told)) {
		kfree(watch);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}

	kref_init(&watch->ref);
	watch->handler = handler;
	INIT_DELAYED_WORK(&watch->work, update_watch);
	ibtl_callback_init(&watch->callback, NULL, "watch of sources", NULL);
	ibtl_callback_replace(&watch->callback, handler, priv, NULL);
	start_watch(watch, result);
	return IBT_SUCCESS;
}

/* It is off the list, so nothing queues its work any more. */
static void end_watch(struct ibt_source_watch *watch)
{
	if (ibtl_callback_is_current(&watch->callback))
		ibtl_callback_replace(&watch->callback, NULL, NULL, NULL);
	else
		ibtl_callback_set(&watch->callback, NULL, NULL);
	if (cancel_delayed_work(&watch->work))
		put_watch(watch);
	put_watch(watch);
}

void ibt_unwatch_sources(struct ibt_source_watch *watch)
{
	might_sleep();
	if (!watch)
		return;

	spin_lock(&watches_lock);
	list_del_init(&watch->node);
	spin_unlock(&watches_lock);
	end_watch(watch);
}

/* With NULL, any. */
static struct ibt_source_watch *unlist_watch_of(const struct module *mod)
{
	struct ibt_source_watch *watch, *found = NULL;

	spin_lock(&watches_lock);
	list_for_each_entry(watch, &watches, node) {
		if (!mod || ibtl_function_in_module(watch->handler, mod)) {
			found = watch;
			list_del_init(&found->node);
			break;
		}
	}
	spin_unlock(&watches_lock);
	return found;
}

static void module_gone(struct module *mod)
{
	struct ibt_source_watch *watch = unlist_watch_of(mod);

	if (watch && mod)
		pr_warn("module %s went without unregistering the watch of sources\n", mod->name);
	for (; watch; watch = unlist_watch_of(mod))
		end_watch(watch);
}

static struct ibtl_module_listener listener = {
	.module_gone = module_gone,
};

int ibtl_source_watches_init(void)
{
	/* A handler that blocks delays no other. */
	watch_wq = alloc_workqueue("ibtl_sources", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!watch_wq)
		return -ENOMEM;

	ibtl_add_module_listener(&listener);
	return 0;
}

void ibtl_source_watches_exit(void)
{
	ibtl_remove_module_listener(&listener);
	module_gone(NULL);
	destroy_workqueue(watch_wq);
}
