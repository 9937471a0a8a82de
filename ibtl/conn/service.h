/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CONN_SERVICE_H
#define IBTL_CONN_SERVICE_H

#include "conn/connection.h"
#include "sa/service.h"

struct rdma_cm_id;

extern struct mutex conn_services_lock;
extern struct list_head conn_bindings;	/* of all services, oldest first */

struct ibtl_service {
	/* These never change. */
	struct conn_client *client;	/* a reference */
	struct ibt_srv_desc desc;
	u64 first_sid;
	u32 count;
	bool sids_were_picked;

	struct kref ref;		/* its registration's, and each waiting request's */
	struct ibtl_callback callback;	/* the handlers of new requests */
	atomic_t waiting;		/* requests whose handler has not returned */
	atomic_long_t refused;		/* because too many were waiting, or without memory */

	/* conn_services_lock */
	struct list_head node;
	struct list_head bindings;

	struct rdma_cm_id *reservations[];	/* of IP ports; NULL for other IDs */
};

/* A service's IDs on one device, from its first binding there to its last. */
struct conn_listener {
	/* These never change, and ib_cm's callback reads them. */
	struct ibtl_service *service;
	struct conn_device *device;	/* a reference */
	u64 guid;

	struct kref ref;		/* the bindings'; conn_services_lock */
	struct ib_cm_id *ids[];
};

/* conn_services_lock guards all of it. */
struct ibtl_binding {
	struct ibtl_service *service;
	struct conn_listener *listener;	/* NULL once the device has gone */
	struct list_head service_node;
	struct list_head node;
	unsigned long serial;
	unsigned long created;		/* jiffies */
	void *arg;
	u64 guid;
	u32 port;
	struct ibt_gid gid;
	u16 pkey;			/* of its records, or 0 */
	struct sa_service *records;	/* or NULL */
	bool is_roce;
	u32 netns;
};

/* service.c; the first two need conn_services_lock */
bool conn_service_is_registered(const struct ibtl_service *service);
bool conn_sids_are_taken(u64 first, u32 count);
void conn_service_put(struct ibtl_service *service);
void conn_abandon_services(struct conn_client *client, const struct module *mod);

/* binding.c; the first two likewise */
struct ibtl_binding *conn_find_binding(struct ibtl_service *service, const struct connection *conn,
				       u16 pkey);
void conn_unbind_all(struct ibtl_service *service, struct list_head *retired);
void conn_stop_listening(struct conn_device *device);

/* ip.c */
ibt_status_t conn_reserve_port(u64 sid, struct rdma_cm_id **reservation);
void conn_release_port(struct rdma_cm_id *reservation);

#endif /* IBTL_CONN_SERVICE_H */
