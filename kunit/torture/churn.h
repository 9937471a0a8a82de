/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything at once. Each value that a device shows is a function of a version
 * that only rises, so an answer tells by itself whether it is whole and real.
 */
#ifndef IBTL_TORTURE_CHURN_H
#define IBTL_TORTURE_CHURN_H

#include "torture.h"

#define NDEVICES	4	/* the first never goes, and its port 1 never goes down */
#define NPORTS		2
#define NWATCHERS	6
#define NFOLLOWERS	2
#define MAX_VERSION	0x3fff

/* What a port has now. Its device's thread alone writes this, before it tells the hardware. */
struct versions {
	u16 attr;
	u16 pkeys;
	u16 gids;
};

struct device_slot {
	struct swhca *hca;		/* NULL while unplugged */
	struct versions ports[NPORTS + 1];
};

/* What a client believes of a port, from events alone. */
struct picture {
	bool active;
	u16 sm_lid;
	u16 pkey;
	u64 gid;
};

struct view {
	ibt_hca_hdl_t handle;		/* both locks to write */
	struct picture ports[NPORTS + 1];
};

/* A client that opens every HCA. */
struct watcher {
	struct churn *churn;
	ibt_clnt_class_t class;
	struct mutex life;		/* attaching and detaching; a handler only tries it */
	struct mutex lock;		/* the rest */
	spinlock_t irq_lock;		/* keeps a handle open for an interrupt */
	ibt_clnt_hdl_t clnt;
	bool leaving;
	struct rnd_state random;
	struct view views[NDEVICES];
};

/* A managed client and a watch of sources, which come and go together. */
struct follower {
	struct churn *churn;
	struct mutex life;		/* guards the next two */
	ibt_clnt_hdl_t clnt;
	struct ibt_source_watch *watch;
	unsigned long added;		/* atomic bits, by device */
	unsigned long in_callback;	/* likewise */
	atomic_t in_handler;
	u32 digest;			/* of the last list of sources */
};

enum tally { CHANGES, REMOVALS, EVENTS, DETACHES, CALLS, INTERRUPTS, FILES, LISTS, NTALLIES };

struct churn {
	struct device_slot devices[NDEVICES];
	struct watcher watchers[NWATCHERS];
	struct follower followers[NFOLLOWERS];
	bool lossy;			/* events get lost and queries fail, so the timer runs */
	bool calm;			/* handlers only keep their pictures */
	const char *first_wrong;
	atomic_t tallies[NTALLIES];
};

/* Unlike an expectation, this works in any thread and in interrupts. */
#define CHECK(churn, ...) \
	churn_check(churn, __VA_ARGS__, __FILE__ ":" __stringify(__LINE__) ": " #__VA_ARGS__)

static inline bool churn_check(struct churn *churn, bool right, const char *text)
{
	if (!right)
		cmpxchg(&churn->first_wrong, NULL, text);
	return right;
}

static inline u64 device_guid(u32 device)
{
	return GUID + ((u64)device << 32);
}

static inline u32 device_of(u64 guid)
{
	return (guid - GUID) >> 32;
}

/* The version of the attributes is the SM's LID. */
static inline bool active_at(u32 device, u32 port, u16 version)
{
	return version % 4 || (!device && port == 1);
}

static inline u16 lid_at(u16 version)
{
	return version + 0x4000;
}

static inline u8 lmc_at(u16 version)
{
	return version % 8;
}

static inline ib_mtu_t mtu_at(u16 version)
{
	return IB_MTU_256 + version % 5;
}

/* The default P_Key is always there, but moves. Slot 0 never has it, and names the version. */
static inline u16 pkey_at(u16 version, u16 slot)
{
	if (slot == 1 + version % (NPKEYS - 1))
		return IB_PKEY_DEFAULT_FULL;
	return slot ? (version % 0x3f + 1) << 8 | slot : 0x4000 | version;
}

/* The first and the last slot stay. The others change, and are empty now and then. */
static inline u64 gid_at(u32 device, u32 port, u16 version, u16 slot)
{
	if (!slot || slot == NGIDS - 1)
		version = 0;
	else if (slot > 1 && (version + slot) % 3 == 0)
		return 0;
	return (u64)device << 32 | port << 24 | slot << 16 | version;
}

/* hardware.c; each device is one thread's */
void hardware_step(struct churn *churn, u32 device, struct rnd_state *random);
void hardware_finish(struct churn *churn, u32 device, struct rnd_state *random);
void hardware_plug(struct churn *churn, u32 device);
void hardware_unplug(struct churn *churn, u32 device);

/* watcher.c */
void watcher_init(struct churn *churn, u32 number, struct rnd_state *random);
void watcher_join(struct watcher *watcher);
void watcher_leave(struct watcher *watcher);
void watcher_step(struct watcher *watcher, struct rnd_state *random);

/* follower.c */
void follower_init(struct follower *follower, struct churn *churn);
void follower_rejoin(struct follower *follower);
void follower_leave(struct follower *follower);
bool follower_is_true(struct follower *follower);
void check_best_source(struct churn *churn);

/* calls.c; @handle is open, or NULL */
void make_atomic_call(struct churn *churn, u32 device, ibt_hca_hdl_t handle,
		      struct rnd_state *random);
void make_sleeping_call(struct churn *churn, u32 device, ibt_hca_hdl_t handle,
			struct rnd_state *random);
void dwell_in_snapshots(struct churn *churn);
void read_some_file(struct churn *churn, struct rnd_state *random);

#endif /* IBTL_TORTURE_CHURN_H */
