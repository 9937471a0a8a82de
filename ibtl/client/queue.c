// SPDX-License-Identifier: GPL-2.0-only
/* Each HCA's pending events: which is next, and when delivery begins and ends. */

#include <linux/slab.h>

#include "client/users.h"

#define UP_OR_DOWN (IBT_EVENT_PORT_UP | IBT_ERROR_PORT_DOWN)
#define WATCHDOG_S 10

static const u32 ranked_events[] = {
	IBT_HCA_ATTACH_EVENT,
	IBT_ERROR_LOCAL_CATASTROPHIC,
	IBT_ERROR_PORT_DOWN,
	IBT_EVENT_PORT_UP,
	IBT_PORT_CHANGE_EVENT,
	IBT_CLNT_REREG_EVENT,
};

static struct workqueue_struct *event_wq;

/* Returns false if nothing is pending. */
static bool take_next(struct ibtl_users *users, struct ibtl_news *news)
{
	size_t rank;
	u32 port;

	lockdep_assert_held(&users->pending_lock);

	for (rank = 0; rank < ARRAY_SIZE(ranked_events); rank++) {
		for (port = 0; port <= users->hca->nports; port++) {
			struct ibtl_pending *pending = &users->pending[port];

			if (!(pending->events & ranked_events[rank]))
				continue;

			*news = (struct ibtl_news){ .port = port, .events = ranked_events[rank] };
			pending->events &= ~news->events;
			if (news->events == IBT_PORT_CHANGE_EVENT)
				swap(news->changes, pending->changes);
			return true;
		}
	}
	return false;
}

static void deliver_pending(struct work_struct *work)
{
	struct ibtl_users *users = container_of(work, struct ibtl_users, delivery);
	struct ibtl_news news;

	spin_lock(&users->pending_lock);
	while (take_next(users, &news)) {
		spin_unlock(&users->pending_lock);
		ibtl_deliver(users, news.events, news.port, news.changes);
		cond_resched();
		spin_lock(&users->pending_lock);
	}
	spin_unlock(&users->pending_lock);
}

void ibtl_users_post(struct ibtl_hca *hca, const struct ibtl_news *news)
{
	struct ibtl_users *users = hca->users;
	struct ibtl_pending *pending = &users->pending[news->port];

	spin_lock(&users->pending_lock);
	if (users->phase != IBTL_EVENTS_ENDED) {
		/* The flags of a cancelled change stay, for the next one. */
		if (news->events & UP_OR_DOWN)
			pending->events = 0;
		pending->events |= news->events;
		pending->changes |= news->changes;
	}
	if (users->phase == IBTL_EVENTS_FLOWING)
		queue_work(event_wq, &users->delivery);
	spin_unlock(&users->pending_lock);
}

/* Only queues the event: ib_core's add holds locks that a handler may need. */
void ibtl_users_announce(struct ibtl_hca *hca)
{
	struct ibtl_users *users = hca->users;

	spin_lock(&users->pending_lock);
	users->pending[0].events |= IBT_HCA_ATTACH_EVENT;
	users->phase = IBTL_EVENTS_FLOWING;
	queue_work(event_wq, &users->delivery);
	spin_unlock(&users->pending_lock);
}

/* Not on event_wq, which blocked handlers may have used up. */
static void arm_watchdog(struct ibtl_users *users)
{
	queue_delayed_work(system_power_efficient_wq, &users->watchdog, WATCHDOG_S * HZ);
}

static void watchdog(struct work_struct *work)
{
	struct ibtl_users *users = container_of(work, struct ibtl_users, watchdog.work);

	users->waited_s += WATCHDOG_S;
	ibtl_name_blockers(users->hca, users->waited_s);
	arm_watchdog(users);
}

/*
 * Delivers what is pending and then the detach event. On return no handle leads
 * to the HCA, and no resource is left on it.
 */
void ibtl_users_evict(struct ibtl_hca *hca)
{
	struct ibtl_users *users = hca->users;
	struct ibtl_handle *handle;
	unsigned long id;

	mutex_lock(&ibtl_clients_lock);
	users->detaching = true;
	mutex_unlock(&ibtl_clients_lock);

	arm_watchdog(users);
	ibtl_hca_flush_fatal(hca);

	spin_lock(&users->pending_lock);
	users->phase = IBTL_EVENTS_ENDED;
	spin_unlock(&users->pending_lock);
	flush_work(&users->delivery);

	ibtl_deliver(users, IBT_HCA_DETACH_EVENT, 0, 0);

	mutex_lock(&ibtl_clients_lock);
	xa_for_each(&users->handles, id, handle) {
		/* Its module is going. It missed the event, and its handler may use the device. */
		if (handle->client->detacher) {
			ibtl_wait_for_client(handle->client);
			continue;
		}
		pr_warn("hca%u: removed while client '%s' has it open\n", hca->owner.id,
			handle->client->name);
		ibtl_handle_abandon(handle, ibtl_handle_cut_off);
	}
	mutex_unlock(&ibtl_clients_lock);
}

int ibtl_users_create(struct ibtl_hca *hca)
{
	struct ibtl_users *users;

	users = kvzalloc(struct_size(users, pending, hca->nports + 1), GFP_KERNEL);
	if (!users)
		return -ENOMEM;

	users->hca = hca;
	xa_init(&users->handles);
	spin_lock_init(&users->pending_lock);
	INIT_WORK(&users->delivery, deliver_pending);
	INIT_DELAYED_WORK(&users->watchdog, watchdog);
	hca->users = users;
	return 0;
}

/* The HCA is stopped, so nothing posts and no call holds a reference. */
void ibtl_users_destroy(struct ibtl_hca *hca)
{
	cancel_delayed_work_sync(&hca->users->watchdog);
	xa_destroy(&hca->users->handles);
	kvfree(hca->users);
}

int ibtl_events_init(void)
{
	/* A handler may block for long, and each HCA needs a thread of its own meanwhile. */
	event_wq = alloc_workqueue("ibtl_events", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return event_wq ? 0 : -ENOMEM;
}

void ibtl_events_exit(void)
{
	destroy_workqueue(event_wq);
}
