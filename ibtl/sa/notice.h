/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SA_NOTICE_H
#define IBTL_SA_NOTICE_H

#include "sa/sa.h"

#define SA_ALL_PRODUCERS 0xf

struct sa_notice {
	struct list_head node;
	struct ibt_gid port;
	ibmf_saa_subnet_event_t event;
	struct ibmf_saa_event_details details;
};

/* A client's handler or a session's callback, with the notices that wait for it. */
struct sa_listener {
	/* These never change. */
	const struct sa_port *port;	/* only compared; NULL for all */
	void (*tell)(struct sa_listener *listener, struct ibtl_call *call,
		     struct sa_notice *notice);
	void (*release)(struct kref *ref);

	struct kref ref;		/* its owner's, and that of its queued work */
	struct ibtl_callback callback;
	struct work_struct work;

	/* notice.c's lock */
	struct list_head node;
	struct list_head notices;
	u32 waiting;
};

/* notice.c */
void sa_listener_init(struct sa_listener *listener, struct ibtl_callback *parent,
		      const char *client);
void sa_listen(struct sa_listener *listener, void *function, void *arg);
bool sa_has_listener(const struct sa_port *port);
void sa_tell_listeners(struct sa_port *port, ibmf_saa_subnet_event_t event,
		       const struct ibmf_saa_event_details *details);
void sa_announce_producers(struct sa_port *port, u8 producers);

/* client_notice.c */
void sa_notices_init(void);
void sa_notices_exit(void);

/* subscription.c */
void sa_update_subscription(struct work_struct *work);
void sa_release_reports(struct sa_port *port);

#endif /* IBTL_SA_NOTICE_H */
