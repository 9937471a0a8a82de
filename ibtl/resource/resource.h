/* SPDX-License-Identifier: GPL-2.0-only */
/* The things that a client makes on an HCA. docs/architecture.md has the order of their locks. */
#ifndef IBTL_RESOURCE_RESOURCE_H
#define IBTL_RESOURCE_RESOURCE_H

#include <linux/kref.h>
#include <linux/rwsem.h>
#include <ibtl/status.h>

#include "callback/callback.h"
#include "hca/hca.h"

/* Each may need only those before it. */
enum ibtl_kind {
	IBTL_PD,
	IBTL_CQ,
	IBTL_MR,
	IBTL_SRQ,
	IBTL_UD_DEST,
	IBTL_CHANNEL,
	IBTL_NKINDS,
};

/* The resources of one client on one HCA. A handle embeds it, and lasts as long. */
struct ibtl_owner {
	/* These never change. */
	struct ibtl_hca *hca;		/* good under device_rwsem, until the objects have ended */
	u64 guid;
	const char *name;		/* the client's */
	void (*release)(struct kref *ref);
	bool is_managed;		/* its client is */

	struct ibtl_callback events;	/* spans the delivery of each event of a resource */
	struct kref ref;		/* one for each resource, and the handle's own */
	struct rw_semaphore device_rwsem;
	spinlock_t lock;		/* the list, and who needs whom */
	bool ended;			/* lock; no driver's object is left, or will come */
	struct list_head resources;	/* lock and device_rwsem to change */
	unsigned int counts[IBTL_NKINDS];	/* lock to write */

	spinlock_t mappings_lock;	/* in any context; only the DMA API's locks are inside */
	struct list_head mappings;	/* mappings_lock */
	bool mappings_ended;		/* likewise; the device has none, and gets no more */
};

/* Bytes that are in a row, in memory and for the device. */
struct ibtl_segment {
	struct page *page;
	u32 offset;
	u32 len;
	u64 dma_address;
};

/* Memory that the device may use. It is no resource, since it is made where nothing can sleep. */
struct ibtl_mapping {
	struct ibtl_owner *owner;	/* a reference */
	struct list_head node;
	u32 count;
	struct ibtl_segment segments[];
};

struct ibtl_resource;

struct ibtl_resource_ops {
	enum ibtl_kind kind;
	ibt_status_t invalid;		/* the status of a bad or dead handle */
	ibt_status_t busy;		/* and of one that others need */
	/* Frees the driver's object. After a failure that must still work. */
	int (*destroy)(struct ibtl_resource *res);
	/* Optional: the client has freed it, or has gone. */
	void (*forget)(struct ibtl_resource *res);
	/* Optional: stores the resource's handle in its event. */
	void (*identify)(struct ibtl_resource *res, struct ibt_async_event *event);
	/* Optional: it has had %IBT_EVENT_COM_EST. */
	void (*first_packet)(struct ibtl_resource *res);
};

#define IBTL_MAX_NEEDS 4

/*
 * The first member of each resource. The driver's object ends when the client frees it or the HCA
 * goes. This lasts until the client frees it or detaches, and then until the last reference.
 *
 * The driver's object may be used between ibtl_resource_lock() and _unlock(), or in an RCU
 * read-side section that found the resource usable. Posts have a way of their own: verbs/queue.h.
 */
struct ibtl_resource {
	bool usable;			/* @lock to write, or all of device_rwsem */

	/* These never change. */
	const struct ibtl_resource_ops *ops;
	struct ibtl_owner *owner;	/* a reference */
	struct ibtl_resource *needs[IBTL_MAX_NEEDS];	/* references */

	void *priv;			/* the client's */
	struct mutex lock;
	struct kref ref;
	atomic_t pending_events;	/* ibt_async_code_t bits */
	struct work_struct event_work;	/* holds a reference while queued */

	/* owner->lock */
	struct list_head node;
	unsigned int dependants;
	bool freeing;
	bool in_event;
	bool pinned;			/* by an object that the driver would not destroy */

	struct rcu_head rcu;
};

/* Of a handle that may be NULL. */
#define ibtl_res(object) ((object) ? &(object)->res : NULL)

static inline bool ibtl_resource_usable(const struct ibtl_resource *res)
{
	return READ_ONCE(res->usable);
}

/* A managed client that has had its remove callback hears no more of what it left. */
static inline bool ibtl_resource_is_silenced(const struct ibtl_resource *res)
{
	return res->owner->is_managed && READ_ONCE(res->owner->ended);
}

/* Good while the driver's object is. */
static inline struct ib_device *ibtl_resource_device(const struct ibtl_resource *res)
{
	return res->owner->hca->owner.ibdev;
}

/* resource.c */
ibt_status_t ibtl_resource_begin(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_owner *owner);
bool ibtl_resource_need(struct ibtl_resource *res, struct ibtl_resource *other);
ibt_status_t ibtl_resource_finish(struct ibtl_resource *res, ibt_status_t status);
bool ibtl_resource_lock(struct ibtl_resource *res);
void ibtl_resource_unlock(struct ibtl_resource *res);
bool ibtl_resource_begin_event(struct ibtl_resource *res);
void ibtl_resource_end_event(struct ibtl_resource *res);
ibt_status_t ibtl_resource_free(struct ibtl_resource *res);
void ibtl_resource_leak(struct ibtl_resource *res);
void ibtl_resource_put(struct ibtl_resource *res);
void ibtl_resource_set_private(struct ibtl_resource *res, void *priv);
void *ibtl_resource_private(struct ibtl_resource *res);

/* owner.c */
extern const char *const ibtl_kind_names[IBTL_NKINDS];
void ibtl_owner_init(struct ibtl_owner *owner, struct ibtl_hca *hca, const char *name,
		     void (*release)(struct kref *ref));
void ibtl_owner_put(struct ibtl_owner *owner);
bool ibtl_owner_is_empty(struct ibtl_owner *owner);
bool ibtl_owner_close(struct ibtl_owner *owner);
void ibtl_owner_destroy_objects(struct ibtl_owner *owner);
void ibtl_owner_free_resources(struct ibtl_owner *owner);

/* mapping.c */
bool ibtl_is_translated_in_place(struct device *dev);
ibt_status_t ibtl_mapping_add(struct ibtl_mapping *mapping, struct ibtl_owner *owner);
void ibtl_mapping_free(struct ibtl_mapping *mapping);
bool ibtl_owner_has_mappings(struct ibtl_owner *owner);
void ibtl_owner_end_mappings(struct ibtl_owner *owner);
void ibtl_owner_free_mappings(struct ibtl_owner *owner);

/* cleanup.c */
extern struct workqueue_struct *ibtl_cleanup_wq;
int ibtl_cleanup_init(void);
void ibtl_cleanup_exit(void);

#endif /* IBTL_RESOURCE_RESOURCE_H */
