/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_SNAPSHOT_H
#define IBTL_PORT_SNAPSHOT_H

#include <ibtl/event.h>
#include <ibtl/port_attr.h>

#include "port/gid_table.h"
#include "port/pkey_table.h"

/*
 * All that is known of a port at one moment; never changes once published.
 *
 * A table that did not change passes on to the next snapshot. That leaves the
 * rest small enough for an allocation that cannot fail, so a port can always be
 * marked stale or dead.
 */
struct ibtl_snapshot {
	struct ibt_hca_portinfo info;	/* its table pointers are NULL */
	struct ibt_gid gid0;		/* slot 0, or zero */
	u32 assigned_lid;		/* in full, whatever the state */
	u32 sm_lid;			/* in full */
	u32 cap_mask;			/* PortInfo's */
	u32 active_mtu;			/* bytes */
	u32 rate;			/* Mb/s; 0 if unknown */
	bool stale;
	char ifname[IFNAMSIZ];		/* empty without an interface */
	u64 downs;			/* how often it has stopped being active */
	ktime_t state_changed;		/* CLOCK_BOOTTIME */
	struct ibtl_pkey_table *pkeys;
	struct ibtl_gid_table *gids;

	/* What is above has its padding zeroed, and compares with memcmp(). */
	u64 generation;			/* 0 before the first try to read the port */
	struct rcu_head rcu;
};

/* Where a reading takes the tables from. With neither, it keeps the old ones. */
#define IBTL_READ_CORE		BIT(0)
#define IBTL_READ_DRIVER	BIT(1)	/* it wins, but RoCE's GIDs are ib_core's own */

struct ibtl_snapshot *ibtl_snapshot_unknown(struct ib_device *ibdev, u32 port);
struct ibtl_snapshot *ibtl_snapshot_read(struct ib_device *ibdev, u32 port,
					 const struct ibtl_snapshot *old, unsigned int tables,
					 const atomic_t *pkey_swaps);
struct ibtl_snapshot *ibtl_snapshot_stale(const struct ibtl_snapshot *old);
struct ibtl_snapshot *ibtl_snapshot_dead(const struct ibtl_snapshot *old);
void ibtl_snapshot_retire(struct ibtl_snapshot *snap, const struct ibtl_snapshot *heir);
u32 ibtl_snapshot_changes(const struct ibtl_snapshot *old, const struct ibtl_snapshot *next);

static inline bool ibtl_snapshot_equal(const struct ibtl_snapshot *a, const struct ibtl_snapshot *b)
{
	return !memcmp(a, b, offsetof(struct ibtl_snapshot, generation));
}

static inline bool ibtl_snapshot_active(const struct ibtl_snapshot *snap)
{
	return snap->info.p_linkstate == IBT_PORT_ACTIVE;
}

static inline bool ibtl_snapshot_usable(const struct ibtl_snapshot *snap)
{
	return ibtl_snapshot_active(snap) && !snap->stale;
}

/* The base LID in 32 bits, as clients see it. */
static inline u32 ibtl_snapshot_lid(const struct ibtl_snapshot *snap)
{
	return snap->info.p_linkstate >= IBT_PORT_ARM ? snap->assigned_lid : 0;
}

#endif /* IBTL_PORT_SNAPSHOT_H */
