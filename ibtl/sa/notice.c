// SPDX-License-Identifier: GPL-2.0-only
/* Who listens to notices. Each has a queue of its own, so one that blocks delays no other. */

#include <linux/slab.h>

#include "sa/notice.h"

#define MAX_WAITING 1024

static DEFINE_MUTEX(listeners_lock);
static LIST_HEAD(listeners);

static struct sa_notice *take_notice(struct sa_listener *listener)
{
	struct sa_notice *notice;

	mutex_lock(&listeners_lock);
	notice = list_first_entry_or_null(&listener->notices, struct sa_notice, node);
	if (notice) {
		list_del(&notice->node);
		listener->waiting--;
	}
	mutex_unlock(&listeners_lock);
	return notice;
}

static void deliver(struct work_struct *work)
{
	struct sa_listener *listener = container_of(work, struct sa_listener, work);
	struct sa_notice *notice;
	struct ibtl_call call;

	while ((notice = take_notice(listener))) {
		if (ibtl_call_begin(&call, &listener->callback, 0)) {
			listener->tell(listener, &call, notice);
			ibtl_call_end(&call);
		}
		kfree(notice);
	}
	kref_put(&listener->ref, listener->release);
}

/* The caller fills in the members that never change. */
void sa_listener_init(struct sa_listener *listener, struct ibtl_callback *parent,
		      const char *client)
{
	kref_init(&listener->ref);
	ibtl_callback_init(&listener->callback, parent, "handler of subnet notices", client);
	INIT_WORK(&listener->work, deliver);
	INIT_LIST_HEAD(&listener->node);
	INIT_LIST_HEAD(&listener->notices);
}

static bool listens_to(const struct sa_listener *listener, const struct sa_port *port)
{
	return !listener->port || listener->port == port;
}

static void queue_notice(struct sa_listener *listener, struct sa_port *port,
			 ibmf_saa_subnet_event_t event,
			 const struct ibmf_saa_event_details *details)
{
	struct sa_notice *notice;
	u32 most = MAX_WAITING;

	/* A flood from the network must not crowd out a change of the subscription itself. */
	if (event == IBMF_SAA_EVENT_SUBSCRIBER_STATUS_CHG)
		most *= 2;
	if (listener->waiting >= most) {
		pr_warn_ratelimited("dropped a subnet notice; %u are waiting\n", listener->waiting);
		return;
	}
	notice = kmalloc(sizeof(*notice), GFP_KERNEL);
	if (!notice)
		return;

	notice->port = sa_port_state(port).gid;
	notice->event = event;
	notice->details = *details;
	list_add_tail(&notice->node, &listener->notices);
	listener->waiting++;
	kref_get(&listener->ref);
	if (!queue_work(sa_handler_wq, &listener->work))
		kref_put(&listener->ref, listener->release);
}

static void queue_status(struct sa_listener *listener, struct sa_port *port)
{
	struct ibmf_saa_event_details details = {
		.ie_producer_event_status_mask = port->announced,
	};

	queue_notice(listener, port, IBMF_SAA_EVENT_SUBSCRIBER_STATUS_CHG, &details);
}

void sa_tell_listeners(struct sa_port *port, ibmf_saa_subnet_event_t event,
		       const struct ibmf_saa_event_details *details)
{
	struct sa_listener *listener;

	mutex_lock(&listeners_lock);
	list_for_each_entry(listener, &listeners, node)
		if (listens_to(listener, port))
			queue_notice(listener, port, event, details);
	mutex_unlock(&listeners_lock);
}

void sa_announce_producers(struct sa_port *port, u8 producers)
{
	const u8 sm = IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_SM;
	struct sa_listener *listener;
	u8 changed;

	mutex_lock(&listeners_lock);
	changed = port->announced ^ producers;
	port->announced = producers;
	/* A client, which listens to all ports, hears only of the subnet manager's traps. */
	list_for_each_entry(listener, &listeners, node)
		if (listens_to(listener, port) && (listener->port ? changed : changed & sm))
			queue_status(listener, port);
	mutex_unlock(&listeners_lock);
}

bool sa_has_listener(const struct sa_port *port)
{
	struct sa_listener *listener;
	bool found = false;

	mutex_lock(&listeners_lock);
	list_for_each_entry(listener, &listeners, node)
		found |= listens_to(listener, port);
	mutex_unlock(&listeners_lock);
	return found;
}

static bool lacks_producers(const struct sa_listener *listener, const struct sa_port *port)
{
	if (listener->port)
		return port->announced != SA_ALL_PRODUCERS;
	return !(port->announced & IBMF_SAA_EVENT_STATUS_MASK_PRODUCER_SM);
}

/* With no function it stops listening. Neither waits for a call. */
void sa_listen(struct sa_listener *listener, void *function, void *arg)
{
	struct sa_port *port;
	unsigned long id;

	mutex_lock(&listeners_lock);
	ibtl_callback_replace(&listener->callback, function, arg, NULL);
	list_del_init(&listener->node);
	if (function)
		list_add_tail(&listener->node, &listeners);

	sa_for_each_port(port, id) {
		if (!listens_to(listener, port))
			continue;
		if (function && lacks_producers(listener, port))
			queue_status(listener, port);
		sa_renew_now(port, &port->subscription);
	}
	mutex_unlock(&listeners_lock);
}
