/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_HCA_CLIENTS_H
#define IBTL_CLIENT_HCA_CLIENTS_H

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
struct ibtl_hca_clients {
	struct ibtl_hca *hca;		/* never changes */
	struct xarray handles;		/* by client id; ibtl_clients_lock */
	bool detaching;			/* ibtl_clients_lock */

	struct work_struct delivery;
	spinlock_t pending_lock;	/* taken under a port's refresh_lock */
	enum ibtl_event_phase phase;	/* pending_lock */
	struct ibtl_pending pending[];	/* pending_lock; by port number, 0 for the whole HCA */
};

struct ibtl_watchdog {
	struct delayed_work work;
	struct ibtl_hca *hca;
	unsigned int seconds;
};

/* watchdog.c */
void ibtl_watchdog_start(struct ibtl_watchdog *watchdog, struct ibtl_hca *hca);
void ibtl_watchdog_stop(struct ibtl_watchdog *watchdog);

/* queue.c */
int ibtl_events_init(void);
void ibtl_events_exit(void);
void ibtl_events_queue(struct work_struct *work);
int ibtl_hca_clients_create(struct ibtl_hca *hca);
void ibtl_announce_hca(struct ibtl_hca *hca);
void ibtl_post_update(struct ibtl_hca *hca, const struct ibtl_port_update *update);
void ibtl_end_events(struct ibtl_hca *hca);
void ibtl_hca_clients_destroy(struct ibtl_hca *hca);

/* handle.c */
struct ibtl_handle *ibtl_get_next_handle(struct ibtl_hca *hca, unsigned long *id);

/* deliver.c */
void ibtl_deliver(struct ibtl_hca *hca, u32 code, u32 port, u32 changes);

#endif /* IBTL_CLIENT_HCA_CLIENTS_H */
