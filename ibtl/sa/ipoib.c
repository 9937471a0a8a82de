// SPDX-License-Identifier: GPL-2.0-only
/* On InfiniBand a port has IP addresses only through the interfaces of ib_ipoib. */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "hca/roce.h"
#include "port/gid_table.h"
#include "sa/path.h"

#define BROADCAST_PKEY_OFFSET 8

/* Sees each address of each interface that is up. It must not sleep. */
struct visitor {
	void (*visit)(struct visitor *visitor, const struct sa_ipoib *ipoib,
		      struct ibt_gid address);
};

struct finder {
	struct visitor visitor;
	struct ibt_gid address;
	int ifindex;
	struct sa_ipoib *found;
};

struct lister {
	struct visitor visitor;
	const struct ibt_srcip_attr *attr;
	struct ibt_srcip_info *list;
	u32 room;
	u32 count;
};

static void visit_ipv4(struct visitor *visitor, struct net_device *dev,
		       const struct sa_ipoib *ipoib)
{
	struct in_device *in_dev = __in_dev_get_rcu(dev);
	struct ibt_ip_addr ip = { .family = AF_INET };
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return;

	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		ip.un.ip4addr = (__force u32)ifa->ifa_local;
		visitor->visit(visitor, ipoib, ibt_ip_to_gid(&ip));
	}
}

static void visit_ipv6(struct visitor *visitor, struct net_device *dev,
		       const struct sa_ipoib *ipoib)
{
	struct inet6_dev *in_dev = rcu_dereference(dev->ip6_ptr);
	struct ibt_ip_addr ip = { .family = AF_INET6 };
	const struct inet6_ifaddr *ifa;

	if (!in_dev)
		return;

	read_lock_bh(&in_dev->lock);
	list_for_each_entry(ifa, &in_dev->addr_list, if_list) {
		ip.un.ip6addr = ifa->addr;
		if (!(ifa->flags & IFA_F_TENTATIVE))
			visitor->visit(visitor, ipoib, ibt_ip_to_gid(&ip));
	}
	read_unlock_bh(&in_dev->lock);
}

static void visit_namespace_rcu(struct visitor *visitor, struct net *net)
{
	struct net_device *dev;
	struct sa_ipoib ipoib;
	union ib_gid gid;

	for_each_netdev_rcu(net, dev) {
		if (dev->type != ARPHRD_INFINIBAND || !netif_running(dev))
			continue;

		memcpy(&gid, dev->dev_addr + IBTL_IPOIB_GID_OFFSET, sizeof(gid));
		ipoib.ifindex = dev->ifindex;
		ipoib.gid = ibtl_host_gid(&gid);
		ipoib.pkey = dev->broadcast[BROADCAST_PKEY_OFFSET] << 8 |
			     dev->broadcast[BROADCAST_PKEY_OFFSET + 1];
		visit_ipv4(visitor, dev, &ipoib);
		visit_ipv6(visitor, dev, &ipoib);
	}
}

static void find(struct visitor *visitor, const struct sa_ipoib *ipoib, struct ibt_gid address)
{
	struct finder *finder = container_of(visitor, struct finder, visitor);

	if (!finder->found->ifindex && ibtl_gid_equal(&address, &finder->address) &&
	    (!finder->ifindex || finder->ifindex == ipoib->ifindex))
		*finder->found = *ipoib;
}

/* The interface that has @address. @ifindex may be 0. */
bool sa_find_ipoib(struct net *net, struct ibt_gid address, int ifindex, struct sa_ipoib *found)
{
	struct finder finder = { { .visit = find }, address, ifindex, found };

	found->ifindex = 0;
	rcu_read_lock();
	visit_namespace_rcu(&finder.visitor, net);
	rcu_read_unlock();
	return found->ifindex;
}

static void list(struct visitor *visitor, const struct sa_ipoib *ipoib, struct ibt_gid address)
{
	struct lister *lister = container_of(visitor, struct lister, visitor);
	struct ibt_ip_addr ip = sa_address_of(address, ipoib->ifindex);
	const struct ibt_srcip_attr *attr = lister->attr;

	if (!ibtl_gid_equal(&ipoib->gid, &attr->sip_gid) ||
	    (attr->sip_family && attr->sip_family != ip.family) ||
	    (attr->sip_pkey && ((attr->sip_pkey ^ ipoib->pkey) & ~SA_FULL_MEMBER)))
		return;

	if (lister->count < lister->room)
		lister->list[lister->count].ip_addr = ip;
	lister->count++;
}

/* Returns how many there are, which may be more than @room. */
u32 sa_list_ipoib_addresses(const struct ibt_srcip_attr *attr, struct ibt_srcip_info *found,
			    u32 room)
{
	struct lister lister = { { .visit = list }, attr, found, room };
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net)
		if (attr->sip_zoneid == ALL_ZONES || net_eq(net, &init_net))
			visit_namespace_rcu(&lister.visitor, net);
	rcu_read_unlock();
	return lister.count;
}
