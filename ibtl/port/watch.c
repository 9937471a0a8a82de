// SPDX-License-Identifier: GPL-2.0-only
/* Finds the changes for which ib_core sends no event: by a timer, and by watching netdevs. */

#include <linux/moduleparam.h>
#include <linux/netdevice.h>

#include "compat.h"
#include "driver.h"
#include "port/netdev.h"
#include "port/watch.h"

/* For an active port. A timer may be late, and these leave it room within 10 and 60 ticks. */
#define TICKS_PER_QUERY	8
#define TICKS_PER_AUDIT	48
/* mlx5 drops port events until its probe has ended, which is after the device was added. */
#define RECHECK_DELAY	HZ

static void tick(struct work_struct *work);

static DEFINE_MUTEX(watch_lock);	/* taken under RTNL; never waits for a refresh */
static LIST_HEAD(watched_ports);	/* watch_lock */
static unsigned int poll_ms = 1000;	/* watch_lock */
static unsigned int ticks;		/* watch_lock */
static DECLARE_DELAYED_WORK(tick_work, tick);

static void restart_timer(void)
{
	lockdep_assert_held(&watch_lock);

	if (poll_ms && !list_empty(&watched_ports))
		mod_delayed_work(system_power_efficient_wq, &tick_work, msecs_to_jiffies(poll_ms));
	else
		cancel_delayed_work(&tick_work);
}

static int set_poll_ms(const char *text, const struct kernel_param *param)
{
	int err;

	mutex_lock(&watch_lock);
	err = param_set_uint(text, param);
	if (!err)
		restart_timer();
	mutex_unlock(&watch_lock);
	return err;
}

static const struct kernel_param_ops poll_ms_ops = {
	.set = set_poll_ms,
	.get = param_get_uint,
};
module_param_cb(poll_ms, &poll_ms_ops, &poll_ms, 0644);
MODULE_PARM_DESC(poll_ms,
		 "How often to look for changes that send no event, in ms; 0 for never (default 1000)");

static bool first_recheck_is_due(struct ibtl_port *port)
{
	if (port->rechecked || time_before(jiffies, port->recheck_at))
		return false;
	port->rechecked = true;
	return true;
}

/* ib_core passes on a GID event only for RoCE. */
static bool has_silent_gid_change(struct ibtl_port *port, const struct ibtl_snapshot *snap)
{
	return port->link_layer != IBT_LINK_LAYER_ROCE &&
	       !ibtl_gid_table_is_current(snap->gids, port->owner->ibdev, port->num);
}

/* A lost event leaves ib_core's cache wrong too, so now and then only the driver will do. */
static void poll_if_due(struct ibtl_port *port)
{
	const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);

	/* It has retries of its own, which back off. */
	if (snap->stale)
		return;

	if (first_recheck_is_due(port) || !ticks)
		ibtl_port_poll(port, IBTL_READ_CORE | IBTL_READ_DRIVER);
	else if (!ibtl_snapshot_active(snap) || ibtl_driver_of(port->owner->ibdev)->sends_no_events)
		ibtl_port_poll(port, IBTL_READ_DRIVER);
	else if (has_silent_gid_change(port, snap))
		ibtl_port_poll(port, IBTL_READ_CORE);
	else if (ticks % TICKS_PER_QUERY == 0)
		ibtl_port_poll(port, 0);
}

static void tick(struct work_struct *work)
{
	struct ibtl_port *port;

	mutex_lock(&watch_lock);
	ticks = (ticks + 1) % TICKS_PER_AUDIT;
	list_for_each_entry(port, &watched_ports, watch_node) {
		rcu_read_lock();
		poll_if_due(port);
		rcu_read_unlock();
		cond_resched();
	}
	restart_timer();
	mutex_unlock(&watch_lock);
}

static const void *own_netdev(const struct ibtl_port *port)
{
	return ibtl_netdev_identity(port->owner->ibdev, port->num);
}

static bool may_use_netdev(struct ibtl_port *port, const struct net_device *ndev)
{
	const struct ibtl_gid_entry *entry;
	const struct ibtl_gid_table *gids;
	bool identified = own_netdev(port);

	if (own_netdev(port) == ndev)
		return true;

	/* A refresh under way may have read a GID of it that the snapshot lacks. */
	smp_mb(); /* after the interface's change; pairs with refresh_locked() */
	if (test_bit_acquire(IBTL_PORT_READING, &port->latched))
		return true;

	gids = ibtl_port_snapshot(port)->gids;
	ibtl_for_each_gid(entry, gids) {
		if (entry->ifindex == ndev->ifindex && entry->netns == dev_net(ndev)->ns.inum)
			return true;
		identified |= !!entry->ifindex;
	}
	return !identified;
}

static int netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	bool went_down = event == NETDEV_DOWN ||
			 (event == NETDEV_CHANGE && !netif_carrier_ok(ndev));
	struct ibtl_port *port;

	if (event != NETDEV_UP && event != NETDEV_DOWN && event != NETDEV_CHANGE &&
	    event != NETDEV_CHANGEMTU && event != NETDEV_CHANGENAME)
		return NOTIFY_DONE;

	mutex_lock(&watch_lock);
	rcu_read_lock();
	list_for_each_entry(port, &watched_ports, watch_node) {
		if (rdma_port_get_link_layer(port->owner->ibdev, port->num) !=
		    IB_LINK_LAYER_ETHERNET)
			continue;
		/* Some drivers send no PORT_ERR, and the link may be back before the refresh. */
		if (went_down && own_netdev(port) == ndev)
			set_bit(IBTL_PORT_WENT_DOWN, &port->latched);
		if (may_use_netdev(port, ndev))
			ibtl_port_mark_dirty(port);
	}
	rcu_read_unlock();
	mutex_unlock(&watch_lock);
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
	/* Last, so that the driver has seen the change when the refresh asks it. */
	.priority = INT_MIN,
};

void ibtl_watch_add(struct ibtl_port *port)
{
	mutex_lock(&watch_lock);
	port->recheck_at = jiffies + RECHECK_DELAY;
	list_add_tail(&port->watch_node, &watched_ports);
	if (list_is_singular(&watched_ports))
		restart_timer();
	mutex_unlock(&watch_lock);
}

/* On return, nothing here marks the port dirty any more. */
void ibtl_watch_remove(struct ibtl_port *port)
{
	mutex_lock(&watch_lock);
	list_del(&port->watch_node);
	if (list_empty(&watched_ports))
		restart_timer();
	mutex_unlock(&watch_lock);
}

int ibtl_watch_init(void)
{
	return register_netdevice_notifier(&netdev_notifier);
}

void ibtl_watch_exit(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
	cancel_delayed_work_sync(&tick_work);
}
