// SPDX-License-Identifier: GPL-2.0-only
/*
 * The interface of an Ethernet port. This reads fields of ib_core's own, because
 * ib_device_get_netdev() is not exported in 6.1, and may call a driver that takes RTNL.
 */

#include <linux/ethtool.h>
#include <linux/rtnetlink.h>

#include "driver.h"
#include "port/netdev.h"

/* Its address, only to compare. NULL if the driver keeps that to itself. */
const void *ibtl_netdev_identity(const struct ib_device *ibdev, u32 port)
{
	return rcu_access_pointer(ibdev->port_data[port].netdev);
}

/* With a reference, or NULL. */
struct net_device *ibtl_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct ib_port_data *data = &ibdev->port_data[port];
	struct net_device *ndev;
	unsigned long flags;

	if (!ibtl_netdev_identity(ibdev, port))
		return NULL;

	spin_lock_irqsave(&data->netdev_lock, flags);
	ndev = rcu_dereference_protected(data->netdev, lockdep_is_held(&data->netdev_lock));
	dev_hold(ndev);
	spin_unlock_irqrestore(&data->netdev_lock, flags);
	return ndev;
}

/* Whether ib_query_port() might complain that the speed is unknown. May take RTNL. */
bool ibtl_query_may_log(struct ib_device *ibdev, u32 port)
{
	struct ethtool_link_ksettings settings;
	struct net_device *ndev;
	bool known;

	if (!ibtl_driver_of(ibdev)->asks_ethtool)
		return false;

	rtnl_lock();
	ndev = ibtl_get_netdev(ibdev, port);
	known = ndev && ndev->reg_state == NETREG_REGISTERED &&
		!__ethtool_get_link_ksettings(ndev, &settings) &&
		settings.base.speed != (u32)SPEED_UNKNOWN;
	dev_put(ndev);
	rtnl_unlock();
	return ndev && !known;
}
