/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Connections and SIDR exchanges, on ib_cm. Locks, outermost first:
 *
 *   conn->lock			one connection, its channel's state and its id
 *     conn_services_lock	services, bindings and listeners
 *       conn->queue_lock	the messages that have come
 *
 * ib_cm's callback takes no mutex, so an id can be destroyed under any of the others. None is
 * held across a handler.
 */
#ifndef IBTL_CONN_CONNECTION_H
#define IBTL_CONN_CONNECTION_H

#include <linux/random.h>
#include <rdma/ib_cm.h>
#include <ibtl/ibtl.h>

#include "callback/callback.h"
#include "conn/state.h"
#include "verbs/channel.h"

/* As illumos has them. */
#define CONN_RETRIES		11
#define CONN_RESPONSE_TIME	17	/* 0.54 s */
#define CONN_MAX_LIFETIME	20

/* What this module keeps for a client of ibtl. */
struct conn_client {
	/* These never change. */
	struct ibtl_client *client;	/* a reference; NULL for calls that name no client */
	struct workqueue_struct *wq;
	struct workqueue_struct *request_wq;	/* so that a flood delays no other event */

	struct kref ref;
	struct list_head node;		/* clients_lock */
	bool has_gone;			/* conn_services_lock */
	struct work_struct release_work;
};

/* An ib_device from this module's add to its remove, which waits for the references. */
struct conn_device {
	struct ib_device *ibdev;
	struct list_head node;		/* devices_lock */
	bool going;			/* likewise, to write */
	refcount_t refs;
	struct completion unused;
};

/* A copy of an event of ib_cm. Its pointers lead to the members below, or are NULL. */
struct conn_message {
	struct list_head node;
	struct ib_cm_event event;
	union {
		struct sa_path_rec path;
		u8 info[IB_CM_REJ_ARI_LENGTH];
	};
	u8 data_len;
	u8 data[IBT_MAX_PRIV_DATA_SZ];
};

/* From a handler, or from a call that proceeds. */
struct conn_answer {
	ibt_cm_status_t status;
	union ibt_cm_proceed_reply reply;	/* SIDR uses rep.cm_channel and rej.ari_redirect */
	const void *data;
	u8 len;
	bool too_long;			/* the handler wrote more than the message holds */
};

struct connection {
	/* These never change once it is listed. */
	u32 number;			/* the session; never 0 */
	bool is_passive;
	bool is_sidr;
	bool is_roce;
	struct conn_client *client;	/* a reference */
	u64 guid;
	u32 port;
	u64 sid;
	struct ibt_gid local_gid;
	struct ibt_gid remote_gid;
	unsigned long created;		/* jiffies */

	struct kref ref;		/* the list's, the queued work's, and passing ones */
	struct ibtl_callback callback;
	struct work_struct work;
	wait_queue_head_t changed;

	spinlock_t queue_lock;		/* guards the next two */
	struct list_head messages;
	bool work_is_due;		/* queued or running; it is never both */

	struct mutex lock;		/* guards the rest */
	enum conn_state state;
	unsigned int changes;		/* a count, for those who wait */
	bool is_listed;
	struct conn_device *device;	/* a reference, until no event is left to come */
	struct ib_cm_id *id;		/* or NULL */
	const struct ib_gid_attr *source;	/* a reference for as long; may be NULL */
	struct ibtl_service *service;	/* a reference, while it counts as a waiting request */
	struct ibtl_channel *chan;	/* a reference on its memory, or NULL */
	bool has_claim;			/* on that channel, which is not ours to change otherwise */
	struct ibtl_dest *dest;		/* a reference on its memory, or NULL */
	u32 remote_qpn;
	u8 requester_serves;		/* the most reads and atomics that an accept may issue */
	bool alternate_offered;
	u8 local_response_time;

	void *handler;			/* NULL once the client is to hear no more */
	void *arg;
	bool in_handler;
	u8 unanswered;			/* an ibt_cm_event_type_t, or 0; SIDR uses REQ_RCV */
	bool is_deferred;
	bool is_delayed;
	bool abort_is_due;		/* when the reply has been answered */

	bool established_is_due;
	bool last_is_due;
	bool has_ended;			/* the last event has been decided, or that there is none */
	union {
		struct ibt_cm_event last;
		struct ibt_cm_ud_event last_ud;
	};
	u8 last_data[IBT_MAX_PRIV_DATA_SZ];

	struct ibt_rc_returns *returns;	/* of a blocking open, which waits until this is NULL */
	struct conn_recycling *recycling;	/* waits for the end of time-wait */
};

static inline void *conn_session(const struct connection *conn)
{
	return (void *)(unsigned long)conn->number;
}

static inline bool conn_data_fits(const void *data, u8 len, u8 room)
{
	return len <= room && (data || !len);
}

static inline bool conn_is_ip_sid(u64 sid)
{
	return sid >> 24 == IB_SID_IPADDR_PREFIX >> 24;
}

static inline u32 conn_random_psn(void)
{
	return get_random_u32() & GENMASK(23, 0);
}

/* 4.096 us times 2 to the power of @time. */
static inline u64 conn_time_to_ns(u8 time)
{
	return 4096ULL << time;
}

static inline clock_t conn_time_to_us(u8 time)
{
	return min_t(u64, div_u64(conn_time_to_ns(time), NSEC_PER_USEC), LONG_MAX);
}

/* Rounds up. */
static inline u8 conn_ns_to_time(u64 ns)
{
	return min(fls64(ns ? (ns - 1) / 4096 : 0), 31);
}

/* client.c */
int conn_clients_init(void);
void conn_clients_exit(void);
ibt_status_t conn_get_client(struct ibtl_client *client, struct conn_client **result);
void conn_client_put(struct conn_client *client);
const char *conn_client_name(const struct conn_client *client);
struct ibtl_callback *conn_client_callback(struct conn_client *client);

/* device.c */
int conn_devices_init(void);
void conn_devices_exit(void);
struct conn_device *conn_get_device(struct ibtl_hca *hca);
void conn_device_put(struct conn_device *device);

/* connection.c; those after the gap need conn->lock */
struct connection *conn_alloc(struct conn_client *client);
int conn_list(struct connection *conn);
struct connection *conn_find(unsigned long number);
struct connection *conn_find_next(unsigned long *number);
struct connection *conn_of_channel(struct ibtl_channel *chan, enum ibtl_connection_state *claim);
bool conn_channel_is_in_use(struct ibtl_channel *chan);
void conn_put(struct connection *conn);
void conn_schedule(struct connection *conn);
bool conn_is_over(const struct connection *conn);
void conn_wait(struct connection *conn, bool (*has_happened)(const struct connection *conn));

void conn_set_state(struct connection *conn, enum conn_state state);
void conn_set_channel(struct connection *conn, struct ibtl_channel *chan);
void conn_break_channel(struct connection *conn);
void conn_release_channel(struct connection *conn, enum ibtl_connection_state state);
void conn_destroy_id(struct connection *conn);
void conn_end_request(struct connection *conn);
void conn_settle(struct connection *conn);

/* end.c; under conn->lock */
void conn_end_silently(struct connection *conn);
void conn_end_as_failed(struct connection *conn, u8 code, u8 message, ibt_cm_reason_t reason);
void conn_end_as_closed(struct connection *conn, u8 how, const struct conn_message *message);
void conn_end_as_rejected(struct connection *conn, const struct conn_message *message);
void conn_abort(struct connection *conn);

/* receive.c */
struct conn_message *conn_copy_event(const struct ib_cm_event *event, gfp_t gfp);
int conn_receive(struct ib_cm_id *id, const struct ib_cm_event *event);
bool conn_handle_message(struct connection *conn, struct conn_message *message,
			 struct ibt_cm_event *event);

/* deliver.c */
void conn_work(struct work_struct *work);

/* request.c */
int conn_receive_request(struct ib_cm_id *id, const struct ib_cm_event *event);
bool conn_handle_request(struct connection *conn, struct conn_message *message, void *event,
			 struct ibtl_call *service_call);
void conn_end_service_call(struct ibtl_call *call);

/* answer.c; under conn->lock */
u8 conn_room_for(u8 event, ibt_cm_status_t status, bool is_sidr);
void conn_answer(struct connection *conn, const struct conn_answer *answer);

/* reject.c */
ibt_cm_reason_t conn_refuse(struct connection *conn, const struct conn_answer *answer);
void conn_send_rej(struct connection *conn, ibt_cm_reason_t reason);
bool conn_read_rej_info(const struct ib_cm_rej_event_param *rej, union ibt_arej_info *info);
void conn_write_redirect(const struct ibt_redirect_info *redirect, struct ib_class_port_info *wire);
void conn_read_redirect(const struct ib_class_port_info *wire, struct ibt_redirect_info *redirect);

/* route.c */
struct conn_route {
	struct ibtl_hca *hca;		/* a reference */
	const struct ib_gid_attr *source;	/* a reference */
	struct conn_device *device;	/* a reference, from conn_resolve() until it is passed on */
	struct sa_path_rec path;
};

ibt_status_t conn_route_init(struct conn_route *route, u64 guid, u32 port, u16 pkey_index,
			     const struct ibt_adds_vect *av, u8 lifetime);
void conn_route_destroy(struct conn_route *route);
struct connection *conn_alloc_on_route(struct conn_client *client, struct conn_route *route,
				       u64 sid, bool is_sidr);
int conn_resolve(struct conn_route *route);
ibt_status_t conn_create_id(struct connection *conn, struct conn_route *route, int resolved);
void conn_path_to_vector(const struct connection *conn, struct sa_path_rec *path,
			 struct ibt_adds_vect *av);

/* close.c */
void conn_abandon(const struct ibtl_client *client, const struct module *mod);

/* recycle.c */
void conn_start_recycling(struct conn_recycling *recycling);

/* sidr.c; under conn->lock */
void conn_end_sidr(struct connection *conn, const struct conn_message *reply);
void conn_answer_sidr(struct connection *conn, const struct conn_answer *answer);

/* ip.c */
bool conn_ip_header_is_valid(void *data);
void conn_ip_exit(void);

/* sysfs.c */
int conn_sysfs_init(void);
void conn_sysfs_exit(void);

#endif /* IBTL_CONN_CONNECTION_H */
