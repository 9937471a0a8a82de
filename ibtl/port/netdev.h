/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_NETDEV_H
#define IBTL_PORT_NETDEV_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

static inline bool ibtl_netdev_is_up(const struct net_device *ndev)
{
	return netif_running(ndev) && netif_carrier_ok(ndev);
}

const void *ibtl_netdev_identity(const struct ib_device *ibdev, u32 port);
struct net_device *ibtl_get_netdev(struct ib_device *ibdev, u32 port);
bool ibtl_query_may_log(struct ib_device *ibdev, u32 port);

#endif /* IBTL_PORT_NETDEV_H */
