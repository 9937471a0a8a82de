// SPDX-License-Identifier: GPL-2.0-only
/* The one path by which a port's snapshot is replaced. */

#include <linux/slab.h>

#include "port/gid_index.h"
#include "port/netdev.h"
#include "port/port.h"
#include "trace.h"

#define SETTLE_MS	20
#define FIRST_RETRY_MS	50U
#define MAX_RETRY_MS	5000U

static struct workqueue_struct *refresh_wq;

static struct ibtl_snapshot *locked_snapshot(struct ibtl_port *port)
{
	return rcu_dereference_protected(port->snap, lockdep_is_held(&port->refresh_lock));
}

/* Takes @next over, and returns whether it is new. The old one must not be used afterwards. */
static bool publish(struct ibtl_port *port, struct ibtl_snapshot *next)
{
	struct ibtl_snapshot *old = locked_snapshot(port);

	if (old->generation && ibtl_snapshot_equal(old, next)) {
		kfree(next);
		return false;
	}

	next->generation = old->generation + 1;
	rcu_assign_pointer(port->snap, next);
	if (next->gids != old->gids)
		ibtl_gid_index_prune(port, next->gids);
	ibtl_snapshot_retire(old, next);
	return true;
}

/* Once ib_core has lost an event, its tables would undo what the driver's have put right. */
static void check_core(struct ibtl_port *port, const struct ibtl_snapshot *old,
		       const struct ibtl_snapshot *next)
{
	struct ib_device *ibdev = port->owner->ibdev;

	if (!port->core_lags && next->pkeys == old->pkeys && next->gids == old->gids)
		return;

	port->core_lags = !ibtl_pkey_table_is_current(next->pkeys, ibdev, port->num) ||
			  (port->link_layer != IBT_LINK_LAYER_ROCE &&
			   !ibtl_gid_table_is_current(next->gids, ibdev, port->num));
}

/* Reads the port, and enters its new GIDs in the index. */
static struct ibtl_snapshot *read_port(struct ibtl_port *port, const struct ibtl_snapshot *old,
				       unsigned int tables)
{
	struct ibtl_snapshot *next;
	int err;

	if (tables && port->core_lags)
		tables |= IBTL_READ_DRIVER;
	next = ibtl_snapshot_read(port->owner->ibdev, port->num, old, tables, &port->pkey_swaps);
	if (IS_ERR(next))
		return next;

	if (tables & IBTL_READ_DRIVER)
		check_core(port, old, next);
	if (next->gids == old->gids)
		return next;

	err = ibtl_gid_index_extend(port, old->gids, next->gids);
	if (err) {
		ibtl_snapshot_retire(next, old);
		return ERR_PTR(err);
	}
	return next;
}

static void retry_later(struct ibtl_port *port, int err)
{
	if (!port->retry_ms)
		pr_warn_ratelimited("hca%u: cannot read port %u (%d); it is stale until a retry works\n",
				    port->owner->id, port->num, err);

	WRITE_ONCE(port->retry_ms, clamp(2 * port->retry_ms, FIRST_RETRY_MS, MAX_RETRY_MS));
	queue_delayed_work(refresh_wq, &port->refresh_work, msecs_to_jiffies(port->retry_ms));
}

static void describe(struct ibtl_port_update *update, const struct ibtl_snapshot *old,
		     const struct ibtl_snapshot *next)
{
	bool active = ibtl_snapshot_active(next);

	if (active != ibtl_snapshot_active(old))
		update->events |= active ? IBT_EVENT_PORT_UP : IBT_ERROR_PORT_DOWN;
	if (next->info.p_linkstate != old->info.p_linkstate)
		update->other_changes |= IBTL_CHANGE_STATE;
	if (next->stale != old->stale)
		update->other_changes |= IBTL_CHANGE_STALE;
	if (next->rate != old->rate)
		update->other_changes |= IBTL_CHANGE_RATE;
}

/* @flapped says that it went down since @old, and is active again. */
static void keep_history(struct ibtl_snapshot *next, const struct ibtl_snapshot *old, bool flapped)
{
	next->downs = old->downs;
	next->state_changed = old->state_changed;
	if (!flapped && next->info.p_linkstate == old->info.p_linkstate)
		return;

	next->state_changed = ktime_get_boottime();
	if (ibtl_snapshot_active(old))
		next->downs++;
}

static void rescan_work(struct work_struct *work)
{
	struct ibtl_port *port = container_of(work, struct ibtl_port, rescan_work);

	/* The slot is free only when ib_core's work has run. */
	flush_workqueue(ib_wq);
	rdma_roce_rescan_device(port->owner->ibdev);
}

/* Has ib_core add the GIDs that it could not while ibtl pinned their slots. */
void ibtl_port_restore_gids(struct ibtl_port *port)
{
	queue_work(refresh_wq, &port->rescan_work);
}

/* Reading a slot pins it for a moment, and ib_core may have wanted it just then. */
static bool lost_default_gid(struct ibtl_port *port, const struct ibtl_gid_table *old,
			     const struct ibtl_gid_table *next)
{
	u32 i;

	for (i = 0; old != next && i < ibtl_count_default_gids(port->owner->ibdev, port->num); i++)
		if (ibtl_gid_at(old, i) && !ibtl_gid_at(next, i))
			return true;
	return false;
}

static void count(unsigned long *counter)
{
	WRITE_ONCE(*counter, *counter + 1);
}

/* What the timer has asked for, and ib_core's if anyone else is asking. */
static unsigned int take_tables_to_read(struct ibtl_port *port, bool only_timer)
{
	unsigned int tables = 0;

	if (test_and_clear_bit(IBTL_PORT_POLL_CORE, &port->latched) || !only_timer)
		tables |= IBTL_READ_CORE;
	if (test_and_clear_bit(IBTL_PORT_POLL_DRIVER, &port->latched))
		tables |= IBTL_READ_DRIVER;
	return tables;
}

static void refresh_locked(struct ibtl_port *port, bool by_work)
{
	/* Before the read, so that an event during it is left for the next refresh. */
	bool went_down = test_and_clear_bit(IBTL_PORT_WENT_DOWN, &port->latched);
	bool reregister = test_and_clear_bit(IBTL_PORT_REREGISTER, &port->latched);
	bool notified = test_and_clear_bit(IBTL_PORT_NOTIFIED, &port->latched);
	bool polled = test_and_clear_bit(IBTL_PORT_POLLED, &port->latched);
	const struct ibtl_snapshot *old = locked_snapshot(port);
	bool only_timer = by_work && polled && !notified && !old->stale;
	unsigned int tables = take_tables_to_read(port, only_timer);
	struct ibtl_port_update update = { .port = port->num };
	struct ibtl_snapshot *next;
	bool flapped, is_new;
	int err;

	set_bit(IBTL_PORT_READING, &port->latched);
	smp_mb__after_atomic(); /* before the read; pairs with may_use_netdev() */
	next = read_port(port, old, tables);
	err = PTR_ERR_OR_ZERO(next);

	count(&port->refreshes);
	if (err) {
		count(&port->failed_reads);
		if (went_down)
			set_bit(IBTL_PORT_WENT_DOWN, &port->latched);
		if (tables & IBTL_READ_DRIVER)
			set_bit(IBTL_PORT_POLL_DRIVER, &port->latched);
		retry_later(port, err);
		next = ibtl_snapshot_stale(old);
	} else {
		/* The retry's timer would hold up polls and events. */
		if (port->retry_ms && !by_work)
			mod_delayed_work(refresh_wq, &port->refresh_work, 0);
		WRITE_ONCE(port->retry_ms, 0);
	}

	flapped = went_down && !err && ibtl_snapshot_active(next);
	keep_history(next, old, flapped);

	/* The first reading is what clients find when the HCA is announced. */
	if (old->generation) {
		describe(&update, old, next);
		update.changes = ibtl_snapshot_changes(old, next);
		if (update.changes)
			update.events |= IBT_PORT_CHANGE_EVENT;
		if (flapped)
			update.events |= IBT_EVENT_PORT_UP;
	}
	if (reregister)
		update.events |= IBT_CLNT_REREG_EVENT;
	if (polled && !notified && (update.changes || (update.other_changes & IBTL_CHANGE_STATE)))
		count(&port->timer_catches);

	if (lost_default_gid(port, old->gids, next->gids))
		ibtl_port_restore_gids(port);

	is_new = publish(port, next);
	clear_bit_unlock(IBTL_PORT_READING, &port->latched);
	trace_ibtl_refresh(port->owner->id, port->num, locked_snapshot(port)->generation, err,
			   update.events, update.changes);
	if (is_new || update.events)
		port->owner->report(port->owner, &update);
}

/* The HCA reports port->death, once all its ports have come through here. */
static void mark_dead_locked(struct ibtl_port *port)
{
	struct ibtl_snapshot *next = ibtl_snapshot_dead(locked_snapshot(port));

	describe(&port->death, locked_snapshot(port), next);
	keep_history(next, locked_snapshot(port), false);
	publish(port, next);
}

static void refresh(struct ibtl_port *port, bool by_work)
{
	mutex_lock(&port->refresh_lock);
	if (test_bit(IBTL_PORT_FATAL, &port->latched))
		mark_dead_locked(port);
	else
		refresh_locked(port, by_work);
	mutex_unlock(&port->refresh_lock);
}

/* On return the snapshot is newer than the call, or stale. May take RTNL. */
void ibtl_port_refresh(struct ibtl_port *port)
{
	refresh(port, false);
}

/* An idle machine must log nothing. A speed that has just become unknown is worth one line. */
static bool poll_would_log(struct ibtl_port *port)
{
	bool was_unknown = port->speed_unknown;

	port->speed_unknown = ibtl_query_may_log(port->owner->ibdev, port->num);
	return was_unknown && port->speed_unknown;
}

static void refresh_work(struct work_struct *work)
{
	struct ibtl_port *port = container_of(work, struct ibtl_port, refresh_work.work);
	bool only_timer = test_bit(IBTL_PORT_POLLED, &port->latched) &&
			  !test_bit(IBTL_PORT_NOTIFIED, &port->latched) &&
			  !READ_ONCE(port->retry_ms);

	/* An event may mean that the speed is known again. */
	if (!only_timer && port->speed_unknown)
		port->speed_unknown = ibtl_query_may_log(port->owner->ibdev, port->num);

	if (only_timer && poll_would_log(port))
		clear_bit(IBTL_PORT_POLLED, &port->latched);
	else
		refresh(port, true);
}

/* Asks for a refresh soon, without waiting. Those that come during one refresh become one. */
void ibtl_port_mark_dirty(struct ibtl_port *port)
{
	set_bit(IBTL_PORT_NOTIFIED, &port->latched);
	mod_delayed_work(refresh_wq, &port->refresh_work, 0);
}

/* The same, for a change that is the first of several. */
void ibtl_port_mark_dirty_later(struct ibtl_port *port)
{
	set_bit(IBTL_PORT_NOTIFIED, &port->latched);
	queue_delayed_work(refresh_wq, &port->refresh_work, msecs_to_jiffies(SETTLE_MS));
}

/* The same, for the timer, which has heard of no change. */
void ibtl_port_poll(struct ibtl_port *port, unsigned int tables)
{
	if (tables & IBTL_READ_CORE)
		set_bit(IBTL_PORT_POLL_CORE, &port->latched);
	if (tables & IBTL_READ_DRIVER)
		set_bit(IBTL_PORT_POLL_DRIVER, &port->latched);
	set_bit(IBTL_PORT_POLLED, &port->latched);
	queue_delayed_work(refresh_wq, &port->refresh_work, 0);
}

/* For other work that waits for refreshes. */
void ibtl_ports_queue(struct work_struct *work)
{
	queue_work(refresh_wq, work);
}

static enum ibt_link_layer link_layer(struct ib_device *ibdev, u32 num)
{
	if (rdma_core_cap_opa_port(ibdev, num))
		return IBT_LINK_LAYER_OPA;
	if (rdma_protocol_ib(ibdev, num))
		return IBT_LINK_LAYER_INFINIBAND;
	if (rdma_protocol_roce(ibdev, num))
		return IBT_LINK_LAYER_ROCE;
	if (rdma_protocol_iwarp(ibdev, num))
		return IBT_LINK_LAYER_IWARP;
	return IBT_LINK_LAYER_OTHER;
}

/* @port is zeroed. It stays unknown until its first refresh. */
int ibtl_port_init(struct ibtl_port *port, struct ibtl_port_owner *owner, u32 num)
{
	struct ibtl_snapshot *snap = ibtl_snapshot_unknown(owner->ibdev, num);

	if (!snap)
		return -ENOMEM;

	RCU_INIT_POINTER(port->snap, snap);
	port->owner = owner;
	port->num = num;
	port->death.port = num;
	port->link_layer = link_layer(owner->ibdev, num);
	/* As mlx5's SMI sub-devices do. */
	port->only_manages = rdma_cap_ib_smi(owner->ibdev, num) &&
		!rdma_cap_ib_cm(owner->ibdev, num);
	port->speed_unknown = ibtl_query_may_log(owner->ibdev, num);
	mutex_init(&port->refresh_lock);
	INIT_LIST_HEAD(&port->gid_nodes);
	INIT_DELAYED_WORK(&port->refresh_work, refresh_work);
	INIT_WORK(&port->rescan_work, rescan_work);
	return 0;
}

/*
 * No refresh may be queued or running, or come later. Readers that found the port
 * earlier can go on, so its own memory must last for a grace period.
 */
void ibtl_port_destroy(struct ibtl_port *port)
{
	mutex_lock(&port->refresh_lock);
	ibtl_gid_index_prune(port, NULL);
	ibtl_snapshot_retire(locked_snapshot(port), NULL);
	mutex_unlock(&port->refresh_lock);
	mutex_destroy(&port->refresh_lock);
}

int ibtl_ports_init(void)
{
	int err;

	refresh_wq = alloc_workqueue("ibtl_refresh", WQ_UNBOUND, 0);
	if (!refresh_wq)
		return -ENOMEM;

	err = ibtl_gid_index_init();
	if (err)
		destroy_workqueue(refresh_wq);
	return err;
}

void ibtl_ports_exit(void)
{
	destroy_workqueue(refresh_wq);
	ibtl_gid_index_exit();
}
