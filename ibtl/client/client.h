/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_CLIENT_H
#define IBTL_CLIENT_CLIENT_H

#include <linux/kref.h>
#include <linux/rwsem.h>
#include <linux/xarray.h>
#include <ibtl/client.h>

#include "hca/hca.h"

/* Guards clients, handles and calls of handlers. Never held across a handler or a refresh. */
extern struct mutex ibtl_clients_lock;

/* Every client until it is freed, by id. ibtl_clients_lock. */
extern struct xarray ibtl_clients;

enum ibtl_role {
	IBTL_ROLE_IBMA,
	IBTL_ROLE_DM,
	IBTL_ROLE_CM,
	IBTL_ROLE_ORDINARY,
};

/* Of resources. Each may need only those before it. */
enum ibtl_kind {
	IBTL_PD,
	IBTL_CQ,
	IBTL_MR,
	IBTL_SRQ,
	IBTL_UD_DEST,
	IBTL_CHANNEL,
	IBTL_NKINDS,
};

struct ibtl_client {
	/* These never change. */
	u32 id;
	enum ibtl_role role;
	ibt_async_handler_t handler;
	void *priv;
	struct module *owner;		/* no reference; may be NULL */
	struct device *dev;		/* a reference, or NULL */
	char short_name[8];		/* as given */
	u64 first_serial;		/* older HCAs are not announced to it */

	/* ibtl_clients_lock */
	struct hlist_node hash_node;	/* until it begins to detach */
	struct list_head handles;	/* those of removed HCAs too */
	struct list_head resources;	/* likewise, and after their handle is closed */
	struct task_struct *detacher;	/* once set, it gets no new events */
	unsigned int running_calls;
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
	u64 guid;			/* never changes */
	void *priv;			/* the client's */
	struct kref ref;		/* while open, for each resource, and for a call */

	/* ibtl_clients_lock, while open */
	struct ibtl_client *client;
	struct list_head client_node;
	struct hlist_node hash_node;
	u64 serial;			/* a later open has a higher one */

	/*
	 * Each sleeping call on a resource holds the gate for reading, which keeps
	 * the HCA. It is taken before ibtl_clients_lock, and never across a handler.
	 */
	struct rw_semaphore gate;
	bool ended;			/* ibtl_clients_lock; no driver's object is left or comes */
	struct list_head resources;	/* ibtl_clients_lock and the gate to change */
	unsigned int counts[IBTL_NKINDS];	/* ibtl_clients_lock */

	struct rcu_head rcu;
	char client_name[];		/* for ib_core, whose objects may outlast the client */
};

/* Code outside ibtl that runs on a client's account. The client cannot go before it ends. */
struct ibtl_call {
	struct list_head node;
	struct task_struct *task;
	struct ibtl_client *client;
	u64 guid;			/* of the HCA whose removal it holds up */
	void *function;
	u64 began;			/* ns */
};

/* NULL for a NULL, closed or cut-off handle. Good until the RCU read-side section ends. */
static inline struct ibtl_hca *ibtl_handle_hca_rcu(const struct ibtl_handle *handle)
{
	return handle ? rcu_dereference_check(handle->hca, rcu_read_lock_any_held()) : NULL;
}

/* client.c */
int ibtl_clients_init(void);
void ibtl_clients_exit(void);
bool ibtl_client_is_attached(const struct ibtl_client *client);
unsigned int ibtl_count_open_hcas(const struct ibtl_client *client);
void ibtl_wait_for_client(const struct ibtl_client *client);
struct ibtl_client *ibtl_manager(enum ibtl_role role);

/* handle.c */
struct ibtl_hca *ibtl_handle_get_hca(const struct ibtl_handle *handle);
void ibtl_handle_abandon(struct ibtl_handle *handle, void (*last)(struct ibtl_handle *handle));
void ibtl_handle_cut_off(struct ibtl_handle *handle);
void ibtl_handle_close(struct ibtl_handle *handle);
void ibtl_handle_put(struct ibtl_handle *handle);

/* call.c */
void ibtl_call_begin(struct ibtl_call *call, struct ibtl_client *client, u64 guid, void *function);
void ibtl_call_end(struct ibtl_call *call);
void ibtl_name_blockers(const struct ibtl_hca *hca, unsigned int seconds);
void ibtl_call_handler(struct ibtl_client *client, struct ibtl_handle *handle, u32 code,
		       const struct ibt_async_event *event);
bool ibtl_handler_waits_for(const struct ibtl_client *client, const struct task_struct *task);
void ibtl_wait_for_handler(struct ibtl_client *client);

#endif /* IBTL_CLIENT_CLIENT_H */
