/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_HCA_HCA_H
#define IBTL_HCA_HCA_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <ibtl/hca_attr.h>

#include "port/port.h"
#include "text.h"

#define IBTL_HCA_NAME_SIZE IBTL_ESCAPED_SIZE(IB_DEVICE_NAME_MAX)

struct ibtl_hca_clients;
struct ibtl_view;

struct ibtl_hca_name {
	struct rcu_head rcu;
	char text[IB_DEVICE_NAME_MAX];	/* padded with zeros */
};

/*
 * One ib_device, from ib_core's add to its remove. An RCU reader that found it
 * may use its memory and snapshots; to sleep, or to reach the ib_device, it
 * needs ibtl_hca_tryget().
 */
struct ibtl_hca {
	/* These never change while the HCA is listed. */
	u64 guid;
	struct hlist_node guid_node;
	u32 nports;
	bool listed;			/* registry_lock to write */
	u64 serial;			/* a newer HCA has a higher one */
	struct hlist_node device_node;
	struct list_head listed_node;
	struct ibtl_port_owner owner;
	struct ibt_hca_attr attr;	/* but for hca_si_guid, below */
	struct ibtl_hca_clients *clients;	/* client/ owns it; good with a reference */

	struct mutex view_lock;		/* taken under a port's refresh_lock */
	struct ibtl_view *view;		/* view_lock; sysfs/ owns it */
	atomic_t phci;			/* marked for multipath I/O */

	struct list_head registry_node;	/* registry_lock */
	struct ibtl_hca_name __rcu *name;	/* registry_lock to write */
	bool leaving;			/* set once, when its removal begins */

	struct mutex modify_lock;	/* a change and its reading back; outside refresh_lock */
	atomic64_t si_guid;		/* modify_lock to write */

	struct ib_event_handler event_handler;
	struct work_struct fatal_work;
	refcount_t refs;
	struct completion unused;
	struct rcu_head rcu;
	struct ibtl_port ports[];
};

#define ibtl_for_each_port(port, hca) \
	for (port = (hca)->ports; port < (hca)->ports + (hca)->nports; port++)

static inline struct ibtl_hca *ibtl_owner_hca(struct ibtl_port_owner *owner)
{
	return container_of(owner, struct ibtl_hca, owner);
}

/* NULL for a number that is out of range, as 0 is. */
static inline struct ibtl_port *ibtl_hca_port(struct ibtl_hca *hca, u32 num)
{
	return num - 1 < hca->nports ? &hca->ports[num - 1] : NULL;
}

/* A reference delays the removal, so it lasts for one call and is never a client's to keep. */
static inline struct ibtl_hca *ibtl_hca_tryget(struct ibtl_hca *hca)
{
	return hca && refcount_inc_not_zero(&hca->refs) ? hca : NULL;
}

static inline void ibtl_hca_put(struct ibtl_hca *hca)
{
	if (hca && refcount_dec_and_test(&hca->refs))
		complete(&hca->unused);
}

static inline bool ibtl_hca_is_dead(const struct ibtl_hca *hca)
{
	return test_bit(IBTL_PORT_FATAL, &hca->ports[0].latched);
}

/* An iWARP queue pair gets to RTS only through a TCP connection from its CM. */
static inline bool ibtl_has_channels(const struct ib_device *ibdev)
{
	return ibdev->kverbs_provider && rdma_ib_or_roce(ibdev, 1);
}

/* What illumos' drivers assume of every HCA. They count ports from 1 in a uint8_t. */
static inline bool ibtl_hca_is_usable(const struct ibtl_hca *hca)
{
	return hca->attr.hca_max_chans && hca->nports < U8_MAX;
}

/* hca.c */
struct ibtl_hca *ibtl_hca_create(struct ib_device *ibdev,
				 void (*report)(struct ibtl_port_owner *owner,
						const struct ibtl_port_update *update));
void ibtl_hca_start(struct ibtl_hca *hca);
void ibtl_hca_flush_fatal(struct ibtl_hca *hca);
void ibtl_hca_stop(struct ibtl_hca *hca);
void ibtl_hca_destroy(struct ibtl_hca *hca);
bool ibtl_hca_multi_sm(struct ibtl_hca *hca);

/* attr.c */
void ibtl_hca_read_attr(struct ibtl_hca *hca);
void ibtl_hca_copy_attr(struct ibtl_hca *hca, struct ibt_hca_attr *attr);

#endif /* IBTL_HCA_HCA_H */
