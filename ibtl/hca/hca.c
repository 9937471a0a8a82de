// SPDX-License-Identifier: GPL-2.0-only
/* The life of an HCA's record, and ib_core's events for it. */

#include <linux/slab.h>

#include "hca/registry.h"
#include "port/watch.h"
#include "trace.h"

/* All ports are down in the cache before anyone hears, and the cause comes first. */
static void fatal_work(struct work_struct *work)
{
	struct ibtl_hca *hca = container_of(work, struct ibtl_hca, fatal_work);
	struct ibtl_port_update update = { .events = IBT_ERROR_LOCAL_CATASTROPHIC };
	struct ibtl_port *port;

	ibtl_for_each_port(port, hca)
		ibtl_port_refresh(port);

	pr_err("hca%u: catastrophic error; its ports are down for good\n", hca->owner.id);
	hca->owner.report(&hca->owner, &update);
	ibtl_for_each_port(port, hca)
		if (port->death.other_changes)
			hca->owner.report(&hca->owner, &port->death);
}

static void latch_fatal(struct ibtl_hca *hca)
{
	struct ibtl_port *port;

	if (test_and_set_bit(IBTL_PORT_FATAL, &hca->ports[0].latched))
		return;

	ibtl_for_each_port(port, hca)
		set_bit(IBTL_PORT_FATAL, &port->latched);
	ibtl_ports_queue(&hca->fatal_work);
}

static bool concerns_ports(enum ib_event_type event)
{
	switch (event) {
	case IB_EVENT_CQ_ERR:
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
	case IB_EVENT_COMM_EST:
	case IB_EVENT_SQ_DRAINED:
	case IB_EVENT_PATH_MIG:
	case IB_EVENT_PATH_MIG_ERR:
	case IB_EVENT_SRQ_ERR:
	case IB_EVENT_SRQ_LIMIT_REACHED:
	case IB_EVENT_QP_LAST_WQE_REACHED:
	case IB_EVENT_WQ_FATAL:
		return false;
	default:
		return true;
	}
}

/* Runs under RTNL and ib_core's GID table lock, and in several threads at once. */
static void handle_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct ibtl_hca *hca = container_of(handler, struct ibtl_hca, event_handler);
	struct ibtl_port *port = ibtl_hca_port(hca, event->element.port_num);

	if (!concerns_ports(event->event))
		return;
	/* Its port number means nothing. */
	if (event->event == IB_EVENT_DEVICE_FATAL)
		port = NULL;
	trace_ibtl_ib_event(hca->owner.id, port ? port->num : 0, event->event);

	switch (event->event) {
	case IB_EVENT_DEVICE_FATAL:
		latch_fatal(hca);
		return;
	case IB_EVENT_PORT_ERR:
		if (port)
			set_bit(IBTL_PORT_WENT_DOWN, &port->latched);
		break;
	case IB_EVENT_CLIENT_REREGISTER:
		if (port)
			set_bit(IBTL_PORT_REREGISTER, &port->latched);
		break;
	case IB_EVENT_PKEY_CHANGE:
		if (port)
			atomic_inc(&port->pkey_swaps);
		break;
	case IB_EVENT_GID_CHANGE:
		/*
		 * A new MAC deletes the default GIDs and adds them again. Reading a
		 * slot pins it, and ib_core gives up on a default GID whose slot is
		 * pinned, so stay out of its way.
		 */
		if (!port)
			break;
		ibtl_port_mark_dirty_later(port);
		return;
	default:
		/* Also an event of a later kernel: a refresh finds out what it meant. */
		break;
	}

	if (port)
		ibtl_port_mark_dirty(port);
	else
		ibtl_for_each_port(port, hca)
			ibtl_port_mark_dirty(port);
}

/* The HCA has its number and GUID, but is neither read nor listed. */
struct ibtl_hca *ibtl_hca_create(struct ib_device *ibdev,
				 void (*report)(struct ibtl_port_owner *owner,
						const struct ibtl_port_update *update))
{
	struct ibtl_hca *hca;

	hca = kvzalloc(struct_size(hca, ports, ibdev->phys_port_cnt), GFP_KERNEL);
	if (!hca)
		return NULL;

	hca->owner.ibdev = ibdev;
	hca->owner.report = report;
	mutex_init(&hca->modify_lock);
	mutex_init(&hca->view_lock);
	INIT_IB_EVENT_HANDLER(&hca->event_handler, ibdev, handle_event);
	INIT_WORK(&hca->fatal_work, fatal_work);
	refcount_set(&hca->refs, 1);
	init_completion(&hca->unused);

	if (ibtl_registry_reserve(hca)) {
		kvfree(hca);
		return NULL;
	}

	for (; hca->nports < ibdev->phys_port_cnt; hca->nports++) {
		if (ibtl_port_init(&hca->ports[hca->nports], &hca->owner, hca->nports + 1)) {
			ibtl_hca_destroy(hca);
			return NULL;
		}
	}
	ibtl_hca_read_attr(hca);
	return hca;
}

/* Fills the cache and keeps it current. ib_core replays nothing, so listen first, then read. */
void ibtl_hca_start(struct ibtl_hca *hca)
{
	struct ibtl_port *port;

	ib_register_event_handler(&hca->event_handler);
	ibtl_for_each_port(port, hca) {
		ibtl_watch_add(port);
		ibtl_port_refresh(port);
	}
}

/* A driver recovers from a fatal error by removal, and clients should hear why. */
void ibtl_hca_flush_fatal(struct ibtl_hca *hca)
{
	flush_workqueue(ib_wq);
	flush_work(&hca->fatal_work);
}

/* The HCA is unlisted and no handle leads to it. On return nothing reports or asks the driver. */
void ibtl_hca_stop(struct ibtl_hca *hca)
{
	struct ibtl_port *port;

	/* Calls in flight: they refresh, and a failed refresh queues a retry. */
	ibtl_hca_put(hca);
	wait_for_completion(&hca->unused);

	/* The other sources of work; each waits for its own callbacks. */
	ib_unregister_event_handler(&hca->event_handler);
	ibtl_for_each_port(port, hca)
		ibtl_watch_remove(port);

	cancel_work_sync(&hca->fatal_work);
	ibtl_for_each_port(port, hca) {
		cancel_delayed_work_sync(&port->refresh_work);
		/* Not cancelled: if it is ibtl that goes, the host still needs its GID. */
		flush_work(&port->rescan_work);
	}
}

/* The HCA is stopped, or was never started. */
void ibtl_hca_destroy(struct ibtl_hca *hca)
{
	struct ibtl_port *port;

	ibtl_for_each_port(port, hca)
		ibtl_port_destroy(port);
	ibtl_registry_release(hca);
	mutex_destroy(&hca->view_lock);
	mutex_destroy(&hca->modify_lock);
	kvfree_rcu(hca, rcu);
}

/* Whether the active InfiniBand ports differ in their prefix. */
bool ibtl_hca_multi_sm(struct ibtl_hca *hca)
{
	const struct ibtl_snapshot *first = NULL;
	struct ibtl_port *port;
	bool differ = false;

	rcu_read_lock();
	ibtl_for_each_port(port, hca) {
		const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);

		if (port->link_layer != IBT_LINK_LAYER_INFINIBAND || !ibtl_snapshot_active(snap))
			continue;
		first = first ?: snap;
		differ |= snap->gid0.gid_prefix != first->gid0.gid_prefix;
	}
	rcu_read_unlock();
	return differ;
}
