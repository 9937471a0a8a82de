/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_PORT_H
#define IBTL_PORT_PORT_H

#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "port/snapshot.h"

/* Changes for which clients have no flag. They do not overlap those for which they have. */
#define IBTL_CHANGE_RATE	BIT(28)
#define IBTL_CHANGE_STATE	BIT(29)
#define IBTL_CHANGE_STALE	BIT(30)
#define IBTL_CHANGE_NAME	BIT(31)

/* What happened to a port. The cache shows it already. Some changes have no bit. */
struct ibtl_port_update {
	u32 port;		/* 0 for the whole HCA */
	u32 events;		/* ibt_async_code_t bits */
	u32 changes;		/* ibt_port_change_t bits */
	u32 other_changes;	/* IBTL_CHANGE_* bits */
};

/* What the ports of one HCA share. It never changes, and outlives them. */
struct ibtl_port_owner {
	struct ib_device *ibdev;	/* good until the ports are stopped */
	u32 id;				/* the N of hcaN */
	/* May run under a refresh_lock, so it must not wait for a refresh or a client. */
	void (*report)(struct ibtl_port_owner *owner, const struct ibtl_port_update *update);
};

enum ibtl_port_latch {
	IBTL_PORT_WENT_DOWN,
	IBTL_PORT_REREGISTER,
	IBTL_PORT_NOTIFIED,	/* an event asked for the next refresh */
	IBTL_PORT_POLLED,	/* the timer did, for the attributes */
	IBTL_PORT_POLL_CORE,	/* and for ib_core's tables */
	IBTL_PORT_POLL_DRIVER,	/* and for the driver's */
	IBTL_PORT_READING,	/* a refresh may have read what no snapshot has yet */
	IBTL_PORT_FATAL,	/* never cleared */
};

struct ibtl_port {
	struct ibtl_snapshot __rcu *snap;	/* replaced under refresh_lock */
	struct ibtl_port_owner *owner;		/* never changes */
	u32 num;				/* never changes */
	enum ibt_link_layer link_layer;		/* never changes */
	bool only_manages;			/* never changes; it carries nothing but MADs */
	unsigned long latched;			/* atomic bits: what no snapshot shows */
	atomic_t pkey_swaps;			/* how often ib_core replaced its table */
	struct delayed_work refresh_work;
	struct work_struct rescan_work;

	struct mutex refresh_lock;		/* drivers take RTNL inside it */
	struct list_head gid_nodes;		/* refresh_lock */
	unsigned int retry_ms;			/* refresh_lock to write; 0 after a good read */
	bool core_lags;				/* refresh_lock; ib_core has old tables */
	bool speed_unknown;			/* refresh_work's; at the last poll */
	struct ibtl_port_update death;		/* refresh_lock; fixed once it is dead */

	/* refresh_lock to write */
	unsigned long refreshes;
	unsigned long failed_reads;
	unsigned long timer_catches;

	struct list_head watch_node;		/* watch_lock */
	unsigned long recheck_at;		/* watch_lock; jiffies */
	bool rechecked;				/* watch_lock */
};

/* Good until the caller leaves its RCU read-side section, of either flavour. */
static inline const struct ibtl_snapshot *ibtl_port_snapshot(const struct ibtl_port *port)
{
	return rcu_dereference_check(port->snap, rcu_read_lock_any_held());
}

/* ib_core keeps the first slots of a RoCE port for the GIDs that come from its MAC address. */
static inline u32 ibtl_count_default_gids(const struct ib_device *ibdev, u32 port)
{
	return rdma_protocol_roce_eth_encap(ibdev, port) +
	       rdma_protocol_roce_udp_encap(ibdev, port);
}

int ibtl_ports_init(void);
void ibtl_ports_exit(void);
void ibtl_ports_queue(struct work_struct *work);

int ibtl_port_init(struct ibtl_port *port, struct ibtl_port_owner *owner, u32 num);
void ibtl_port_destroy(struct ibtl_port *port);
void ibtl_port_refresh(struct ibtl_port *port);
void ibtl_port_mark_dirty(struct ibtl_port *port);
void ibtl_port_mark_dirty_later(struct ibtl_port *port);
void ibtl_port_poll(struct ibtl_port *port, unsigned int tables);
void ibtl_port_restore_gids(struct ibtl_port *port);

#endif /* IBTL_PORT_PORT_H */
