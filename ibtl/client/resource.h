/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_RESOURCE_H
#define IBTL_CLIENT_RESOURCE_H

#include "client/client.h"

struct ibtl_resource;

struct ibtl_resource_ops {
	enum ibtl_kind kind;
	ibt_status_t invalid;		/* the status of a bad or dead handle */
	ibt_status_t busy;		/* and of one that others need */
	/* Frees the driver's object. After a failure that must still work. */
	int (*destroy)(struct ibtl_resource *res);
	/* Optional: whether a post may still be on its way out of the driver. */
	bool (*in_use)(struct ibtl_resource *res);
	/* Optional: on return no code of the client's runs for it, now or later. */
	void (*silence)(struct ibtl_resource *res);
	/* Optional: stores the resource's handle in its event. */
	void (*identify)(struct ibtl_resource *res, struct ibt_async_event *event);
};

#define IBTL_MAX_NEEDS 4

/*
 * The first member of each thing that a client makes on an HCA. The driver's
 * object ends when the client frees it or the HCA goes; this lasts until the
 * client frees it or detaches, and then until the last reference.
 *
 * The driver's object may be used between ibtl_resource_enter() and _leave(),
 * or in an RCU read-side section that found the resource usable.
 */
struct ibtl_resource {
	bool usable;			/* @lock to write, or all of the handle's gate */

	/* These never change. */
	const struct ibtl_resource_ops *ops;
	struct ibtl_handle *handle;	/* a reference */
	struct ibtl_hca *hca;		/* good while the driver's object is */
	struct ibtl_resource *needs[IBTL_MAX_NEEDS];	/* references */

	void *priv;			/* the client's */
	struct mutex lock;		/* the driver's object; inside the gate */
	struct kref ref;
	atomic_t pending_events;	/* ibt_async_code_t bits */
	struct work_struct event_work;	/* holds a reference while queued */

	/* ibtl_clients_lock */
	struct list_head handle_node;
	struct list_head client_node;
	unsigned int dependants;
	bool leaving;
	bool delivering;
	bool kept;			/* by an object that the driver would not destroy */

	struct rcu_head rcu;
};

/* Of a handle that may be NULL. */
#define ibtl_res(object) ((object) ? &(object)->res : NULL)

static inline bool ibtl_resource_usable(const struct ibtl_resource *res)
{
	return READ_ONCE(res->usable);
}

static inline struct ib_device *ibtl_resource_device(const struct ibtl_resource *res)
{
	return res->hca->owner.ibdev;
}

/* resource.c */
extern const char *const ibtl_kind_names[IBTL_NKINDS];
ibt_status_t ibtl_resource_begin(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_handle *handle);
bool ibtl_resource_need(struct ibtl_resource *res, struct ibtl_resource *other);
ibt_status_t ibtl_resource_finish(struct ibtl_resource *res, ibt_status_t status);
bool ibtl_resource_enter(struct ibtl_resource *res);
void ibtl_resource_leave(struct ibtl_resource *res);
ibt_status_t ibtl_resource_free(struct ibtl_resource *res);
void ibtl_resource_strand(struct ibtl_resource *res);
void ibtl_resource_put(struct ibtl_resource *res);
void ibtl_resource_set_private(struct ibtl_resource *res, void *priv);
void *ibtl_resource_private(struct ibtl_resource *res);
bool ibtl_log_resources(const struct ibtl_handle *handle, const char *what);
void ibtl_end_resources(struct ibtl_handle *handle);
void ibtl_silence_resources(struct ibtl_client *client);
void ibtl_free_resources(struct ibtl_client *client);

/* resource_events.c */
int ibtl_resource_events_init(void);
void ibtl_resource_events_exit(void);
void ibtl_resource_deliver(struct work_struct *work);
void ibtl_resource_queue(struct ibtl_resource *res, struct work_struct *work);
void ibtl_resource_event(struct ib_event *event, void *res);

#endif /* IBTL_CLIENT_RESOURCE_H */
