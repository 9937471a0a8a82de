/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_USERS_H
#define IBTL_CLIENT_USERS_H

#include "client/client.h"

enum ibtl_event_phase {
	IBTL_EVENTS_HELD,	/* until the attach event is queued */
	IBTL_EVENTS_FLOWING,
	IBTL_EVENTS_ENDED,	/* the detach event is next after what is pending */
};

struct ibtl_pending {
	u32 events;	/* ibt_async_code_t bits */
	u32 changes;	/* ibt_port_change_t bits */
};

/* The clients' side of one HCA: who has it open, and what they are still to hear. */
struct ibtl_users {
	struct ibtl_hca *hca;		/* never changes */
	struct xarray handles;		/* by client id; ibtl_clients_lock */
	u64 version;			/* of @handles; ibtl_clients_lock */
	bool detaching;			/* ibtl_clients_lock */

	struct delayed_work watchdog;	/* runs during the removal alone */
	unsigned int waited_s;		/* the watchdog's own */

	struct work_struct delivery;
	spinlock_t pending_lock;	/* taken under a port's refresh_lock */
	enum ibtl_event_phase phase;	/* pending_lock */
	struct ibtl_pending pending[];	/* pending_lock; by port number, 0 for the whole HCA */
};

/* queue.c */
int ibtl_events_init(void);
void ibtl_events_exit(void);
int ibtl_users_create(struct ibtl_hca *hca);
void ibtl_users_announce(struct ibtl_hca *hca);
void ibtl_users_post(struct ibtl_hca *hca, const struct ibtl_news *news);
void ibtl_users_evict(struct ibtl_hca *hca);
void ibtl_users_destroy(struct ibtl_hca *hca);

/* deliver.c */
void ibtl_deliver(struct ibtl_users *users, u32 code, u32 port, u32 changes);

#endif /* IBTL_CLIENT_USERS_H */
