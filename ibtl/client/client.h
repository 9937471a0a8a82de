/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_CLIENT_H
#define IBTL_CLIENT_CLIENT_H

#include <linux/xarray.h>
#include <ibtl/managed.h>

#include "callback/callback.h"
#include "resource/resource.h"

/* Guards who is attached, and who has what open. Never held across a handler or a refresh. */
extern struct mutex ibtl_clients_lock;

/* Every client until its removal has ended, by id. ibtl_clients_lock. */
extern struct xarray ibtl_clients;

enum ibtl_role {
	IBTL_ROLE_IBMA,
	IBTL_ROLE_DM,
	IBTL_ROLE_CM,
	IBTL_ROLE_ORDINARY,
};

struct ibtl_managed {
	/* These never change. */
	struct ibt_managed_client ops;	/* its name is not good any more */
	void *priv;
	struct ibtl_client *client;	/* which owns this */

	bool unregistering;		/* ibtl_clients_lock */
	struct work_struct unregister_work;
};

/* What a managed client has been told of an HCA. */
enum ibtl_handle_state {
	IBTL_HANDLE_NEW,
	IBTL_HANDLE_ADDED,
	IBTL_HANDLE_REMOVED,
};

struct ibtl_client {
	/* These never change. */
	u32 id;
	enum ibtl_role role;
	bool is_storage;
	bool only_usable;		/* it hears of no other HCA unless it opens that */
	ibt_async_handler_t handler;
	struct ibtl_managed *managed;	/* or NULL */
	struct module *module;		/* no reference; may be NULL */
	struct device *dev;		/* a reference until it detaches, or NULL */
	char short_name[8];		/* as given */
	u64 first_serial;		/* older HCAs are not announced to it */

	struct kref ref;		/* its attachment's, its handles', and passing ones */
	struct ibtl_callback callback;	/* its handler, and the parent of its CQs' */
	struct workqueue_struct *wq;	/* for its resources' handlers; set once, for the first */
	struct task_struct *detacher;	/* set once, by a thread that detaches it by force */
	struct work_struct flush_work;
	struct work_struct release_work;

	/* ibtl_clients_lock */
	struct hlist_node hash_node;	/* until it begins to detach */
	struct list_head handles;	/* the open ones; those of removed HCAs too */
	struct list_head closed;	/* handles that may have resources left; a reference each */
	s64 services;

	char name[];			/* escaped */
};

/*
 * A client's hold on an HCA. It keeps nothing of the HCA alive: removal cuts it
 * off, and the readers that came through it are done after a grace period.
 */
struct ibtl_handle {
	struct ibtl_hca __rcu *hca;	/* NULL once closed or cut off, under the lock */
	struct ib_device *ibdev;	/* NULL also after the client's detach event */
	void *priv;			/* the client's */
	struct ibtl_client *client;	/* a reference; never changes */
	struct ibtl_owner owner;	/* counts the handle's references */
	struct mutex qp_lock;		/* verbs/channel.c says what for */

	/* Of a managed client. Its calls never overlap, and only they touch the state. */
	struct ibtl_callback callback;
	enum ibtl_handle_state state;

	/* ibtl_clients_lock */
	struct list_head client_node;
	struct hlist_node hash_node;	/* while open */
	u64 serial;			/* a later open has a higher one */

	struct rcu_head rcu;
};

/* NULL for a NULL, closed or cut-off handle. Good until the RCU read-side section ends. */
static inline struct ibtl_hca *ibtl_handle_hca_rcu(const struct ibtl_handle *handle)
{
	return handle ? rcu_dereference_check(handle->hca, rcu_read_lock_any_held()) : NULL;
}

static inline struct ibtl_handle *ibtl_resource_handle(const struct ibtl_resource *res)
{
	return container_of(res->owner, struct ibtl_handle, owner);
}

/* These four take NULL too. */
static inline struct ibtl_handle *ibtl_handle_get(struct ibtl_handle *handle)
{
	if (handle)
		kref_get(&handle->owner.ref);
	return handle;
}

static inline void ibtl_handle_put(struct ibtl_handle *handle)
{
	if (handle)
		ibtl_owner_put(&handle->owner);
}

static inline struct ibtl_client *ibtl_client_get(struct ibtl_client *client)
{
	if (client)
		kref_get(&client->ref);
	return client;
}

void ibtl_client_put(struct ibtl_client *client);

static inline bool ibtl_client_is_detaching(const struct ibtl_client *client)
{
	lockdep_assert_held(&ibtl_clients_lock);
	return hlist_unhashed(&client->hash_node);
}

/* client.c */
ibt_status_t ibtl_attach(const struct ibt_clnt_modinfo *modinfo, struct device *dev, void *priv,
			 struct ibtl_client **result, struct module *owner,
			 struct ibtl_managed *managed, bool only_usable);
void *ibtl_client_function(const struct ibtl_client *client);
/* The next four need ibtl_clients_lock. */
bool ibtl_client_is_attached(const struct ibtl_client *client);
unsigned int ibtl_count_open_hcas(const struct ibtl_client *client);
struct ibtl_client *ibtl_manager(enum ibtl_role role);
void ibtl_client_unlist(struct ibtl_client *client);
struct ibtl_client *ibtl_get_attached_client(struct ibtl_client *client);
struct ibtl_client *ibtl_get_manager(enum ibtl_role role);
struct ibtl_client *ibtl_get_next_client(unsigned long *id);

/* handle.c; the last three need ibtl_clients_lock */
struct ibtl_hca *ibtl_handle_get_hca(const struct ibtl_handle *handle);
void ibtl_handle_destroy(struct ibtl_handle *handle);
ibt_status_t ibtl_handle_open(struct ibtl_client *client, struct ibtl_hca *hca, gfp_t gfp,
			      struct ibtl_handle **result);
void ibtl_handle_cut_off(struct ibtl_handle *handle);
void ibtl_handle_close(struct ibtl_handle *handle);

/* deliver.c */
void ibtl_call_handler(struct ibtl_client *client, struct ibtl_handle *handle, u32 code,
		       const struct ibt_async_event *event);

/* managed.c */
void ibtl_managed_add(struct ibtl_client *client, struct ibtl_hca *hca);
int ibtl_managed_tell(struct ibtl_handle *handle, u32 code, const struct ibt_async_event *event);

/* resource_events.c */
ibt_status_t ibtl_begin_resource(struct ibtl_resource *res, const struct ibtl_resource_ops *ops,
				 struct ibtl_handle *handle);
void ibtl_resource_queue(struct ibtl_resource *res, struct work_struct *work);
void ibtl_resource_event(struct ib_event *event, void *res);

/* teardown.c */
int ibtl_teardown_init(void);
void ibtl_teardown_exit(void);
void ibtl_wait_until_gone(const struct ibtl_client *client);
int ibtl_detach_regardless(struct ibtl_client *client);
struct ibtl_handle *ibtl_get_first_handle(struct ibtl_client *client);
void ibtl_evict_clients(struct ibtl_hca *hca);

#endif /* IBTL_CLIENT_CLIENT_H */
