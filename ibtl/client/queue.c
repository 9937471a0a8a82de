// SPDX-License-Identifier: GPL-2.0-only
/* Each HCA's pending events: which is next, and when delivery begins and ends. */

#include <linux/slab.h>

#include "client/hca_clients.h"

#define UP_OR_DOWN (IBT_EVENT_PORT_UP | IBT_ERROR_PORT_DOWN)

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
static bool take_next(struct ibtl_hca_clients *clients, struct ibtl_port_update *update)
{
	size_t rank;
	u32 port;

	lockdep_assert_held(&clients->pending_lock);

	for (rank = 0; rank < ARRAY_SIZE(ranked_events); rank++) {
		for (port = 0; port <= clients->hca->nports; port++) {
			struct ibtl_pending *pending = &clients->pending[port];

			if (!(pending->events & ranked_events[rank]))
				continue;

			*update = (struct ibtl_port_update){ .port = port,
							     .events = ranked_events[rank] };
			pending->events &= ~update->events;
			if (update->events == IBT_PORT_CHANGE_EVENT)
				swap(update->changes, pending->changes);
			return true;
		}
	}
	return false;
}

static void deliver_pending(struct work_struct *work)
{
	struct ibtl_hca_clients *clients = container_of(work, struct ibtl_hca_clients, delivery);
	struct ibtl_port_update update;

	spin_lock(&clients->pending_lock);
	while (take_next(clients, &update)) {
		spin_unlock(&clients->pending_lock);
		ibtl_deliver(clients->hca, update.events, update.port, update.changes);
		cond_resched();
		spin_lock(&clients->pending_lock);
	}
	spin_unlock(&clients->pending_lock);
}

void ibtl_post_update(struct ibtl_hca *hca, const struct ibtl_port_update *update)
{
	struct ibtl_hca_clients *clients = hca->clients;
	struct ibtl_pending *pending = &clients->pending[update->port];

	spin_lock(&clients->pending_lock);
	if (clients->phase != IBTL_EVENTS_ENDED) {
		/* The flags of a cancelled change stay, for the next one. */
		if (update->events & UP_OR_DOWN)
			pending->events = 0;
		pending->events |= update->events;
		pending->changes |= update->changes;
	}
	if (clients->phase == IBTL_EVENTS_FLOWING)
		queue_work(event_wq, &clients->delivery);
	spin_unlock(&clients->pending_lock);
}

/* Only queues the event: ib_core's add holds locks that a handler may need. */
void ibtl_announce_hca(struct ibtl_hca *hca)
{
	struct ibtl_hca_clients *clients = hca->clients;

	spin_lock(&clients->pending_lock);
	clients->pending[0].events |= IBT_HCA_ATTACH_EVENT;
	clients->phase = IBTL_EVENTS_FLOWING;
	queue_work(event_wq, &clients->delivery);
	spin_unlock(&clients->pending_lock);
}

/* Delivers what is pending, and takes no more. */
void ibtl_end_events(struct ibtl_hca *hca)
{
	struct ibtl_hca_clients *clients = hca->clients;

	spin_lock(&clients->pending_lock);
	clients->phase = IBTL_EVENTS_ENDED;
	spin_unlock(&clients->pending_lock);
	flush_work(&clients->delivery);
}

int ibtl_hca_clients_create(struct ibtl_hca *hca)
{
	struct ibtl_hca_clients *clients;

	clients = kvzalloc(struct_size(clients, pending, hca->nports + 1), GFP_KERNEL);
	if (!clients)
		return -ENOMEM;

	clients->hca = hca;
	xa_init(&clients->handles);
	spin_lock_init(&clients->pending_lock);
	INIT_WORK(&clients->delivery, deliver_pending);
	hca->clients = clients;
	return 0;
}

/* The HCA is stopped, so nothing posts and no call holds a reference. */
void ibtl_hca_clients_destroy(struct ibtl_hca *hca)
{
	xa_destroy(&hca->clients->handles);
	kvfree(hca->clients);
}

/* For other work that calls clients. */
void ibtl_events_queue(struct work_struct *work)
{
	queue_work(event_wq, work);
}

int ibtl_events_init(void)
{
	/* A handler may block for long, and each HCA needs a thread of its own meanwhile. */
	event_wq = alloc_workqueue("ibtl_events", WQ_UNBOUND | WQ_HIGHPRI, WQ_MAX_ACTIVE);
	return event_wq ? 0 : -ENOMEM;
}

void ibtl_events_exit(void)
{
	destroy_workqueue(event_wq);
}
