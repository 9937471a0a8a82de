// SPDX-License-Identifier: GPL-2.0-only
/* The life of a connection, and of what it holds. */

#include <linux/slab.h>

#include "conn/service.h"
#include "hca/roce.h"

#define CREATE_TRACE_POINTS
#include "conn/trace.h"

/* By number, a reference each. One leaves when it has no id, no event and no answer to come. */
static DEFINE_XARRAY_ALLOC1(connections);

const char *conn_state_name(enum conn_state state)
{
	static const char *const names[] = {
		[CONN_IDLE] = "IDLE",
		[CONN_REQ_SENT] = "REQ_SENT",
		[CONN_REQ_RCVD] = "REQ_RCVD",
		[CONN_REP_SENT] = "REP_SENT",
		[CONN_REP_RCVD] = "REP_RCVD",
		[CONN_ESTABLISHED] = "ESTABLISHED",
		[CONN_DREQ_SENT] = "DREQ_SENT",
		[CONN_DREQ_RCVD] = "DREQ_RCVD",
		[CONN_TIMEWAIT] = "TIMEWAIT",
		[CONN_SIDR_REQ_SENT] = "SIDR_REQ_SENT",
		[CONN_SIDR_REQ_RCVD] = "SIDR_REQ_RCVD",
		[CONN_CLOSED] = "CLOSED",
	};

	return names[state];
}

/* With one reference, or NULL. */
struct connection *conn_alloc(struct conn_client *client)
{
	struct connection *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;

	kref_get(&client->ref);
	conn->client = client;
	conn->created = jiffies;
	kref_init(&conn->ref);
	ibtl_callback_init(&conn->callback, conn_client_callback(client), "connection handler",
			   client->client ? conn_client_name(client) : NULL);
	INIT_WORK(&conn->work, conn_work);
	init_waitqueue_head(&conn->changed);
	spin_lock_init(&conn->queue_lock);
	INIT_LIST_HEAD(&conn->messages);
	mutex_init(&conn->lock);
	return conn;
}

/* Gives it a number, by which other threads find it at once. */
int conn_list(struct connection *conn)
{
	static u32 next_number;
	int err;

	kref_get(&conn->ref);
	conn->is_listed = true;
	err = xa_alloc_cyclic(&connections, &conn->number, conn, xa_limit_31b, &next_number,
			      GFP_KERNEL);
	if (err >= 0)
		return 0;

	conn->is_listed = false;
	conn_put(conn);
	return err;
}

/* With a reference, or NULL. */
struct connection *conn_find(unsigned long number)
{
	struct connection *conn;

	xa_lock(&connections);
	conn = xa_load(&connections, number);
	if (conn)
		kref_get(&conn->ref);
	xa_unlock(&connections);
	return conn;
}

/* The same for the first from *@number on, which becomes its number. */
struct connection *conn_find_next(unsigned long *number)
{
	struct connection *conn;

	xa_lock(&connections);
	conn = xa_find(&connections, number, ULONG_MAX, XA_PRESENT);
	if (conn)
		kref_get(&conn->ref);
	xa_unlock(&connections);
	return conn;
}

/* The same for the channel's last connection, which may have ended. */
struct connection *conn_of_channel(struct ibtl_channel *chan, enum ibtl_connection_state *claim)
{
	struct connection *conn;
	u32 number;

	*claim = ibtl_channel_connection(chan, &number);
	conn = conn_find(number);
	/* The numbers go round, but not while a connection has the claim. */
	if (conn && *claim == IBTL_DISCONNECTED && READ_ONCE(conn->chan) != chan) {
		conn_put(conn);
		return NULL;
	}
	return conn;
}

/* Time-wait counts. */
bool conn_channel_is_in_use(struct ibtl_channel *chan)
{
	enum ibtl_connection_state claim;
	struct connection *conn = conn_of_channel(chan, &claim);
	bool in_use;

	if (!conn)
		return false;
	in_use = claim != IBTL_DISCONNECTED || READ_ONCE(conn->state) != CONN_CLOSED;
	conn_put(conn);
	return in_use;
}

static void release_connection(struct kref *ref)
{
	struct connection *conn = container_of(ref, struct connection, ref);
	struct conn_message *message, *next;

	list_for_each_entry_safe(message, next, &conn->messages, node)
		kfree(message);
	if (conn->chan)
		ibtl_resource_put(&conn->chan->res);
	if (conn->dest)
		ibtl_resource_put(&conn->dest->res);
	conn_client_put(conn->client);
	kfree(conn);
}

void conn_put(struct connection *conn)
{
	kref_put(&conn->ref, release_connection);
}

/* There is a message to handle, or an event to deliver. */
void conn_schedule(struct connection *conn)
{
	bool is_request = conn->is_passive && READ_ONCE(conn->state) == CONN_IDLE;

	spin_lock(&conn->queue_lock);
	if (!conn->work_is_due) {
		conn->work_is_due = true;
		kref_get(&conn->ref);
		queue_work(is_request ? conn->client->request_wq : conn->client->wq, &conn->work);
	}
	spin_unlock(&conn->queue_lock);
}

/* The last event's handler has returned, or there is none to call. */
bool conn_is_over(const struct connection *conn)
{
	return conn->has_ended && !conn->last_is_due && !conn->in_handler;
}

/*
 * Without the lock, which @has_happened gets. The peer decides how long, so this is no hung task.
 */
void conn_wait(struct connection *conn, bool (*has_happened)(const struct connection *conn))
{
	unsigned int changes;
	bool done;

	for (;;) {
		mutex_lock(&conn->lock);
		done = has_happened(conn);
		changes = conn->changes;
		mutex_unlock(&conn->lock);
		if (done)
			return;
		wait_event_idle(conn->changed, READ_ONCE(conn->changes) != changes);
	}
}

void conn_set_state(struct connection *conn, enum conn_state state)
{
	lockdep_assert_held(&conn->lock);

	if (state != conn->state)
		trace_ibtl_cm_state(conn->number, conn->guid, conn->sid, conn->state, state);
	WRITE_ONCE(conn->state, state);
}

/* The one that its events name, whether or not it gets the claim. */
void conn_set_channel(struct connection *conn, struct ibtl_channel *chan)
{
	kref_get(&chan->res.ref);
	WRITE_ONCE(conn->chan, chan);
}

void conn_break_channel(struct connection *conn)
{
	if (conn->has_claim)
		ibtl_channel_break(conn->chan);
}

/* From here the client may free it, or connect it again. */
void conn_release_channel(struct connection *conn, enum ibtl_connection_state state)
{
	if (!conn->has_claim)
		return;

	ibtl_channel_set_connection_state(conn->chan, state);
	conn->has_claim = false;
}

/* ib_cm sends the REJ, DREQ or DREP that its state calls for, once. */
void conn_destroy_id(struct connection *conn)
{
	if (conn->id)
		ib_destroy_cm_id(conn->id);
	conn->id = NULL;
	/* After ib_cm's own reference, so that a default GID can come back. */
	ibtl_put_gid_attr(conn->source);
	conn->source = NULL;
	conn_set_state(conn, CONN_CLOSED);
}

/* It no longer counts among the service's waiting requests. */
void conn_end_request(struct connection *conn)
{
	if (!conn->service)
		return;

	atomic_dec(&conn->service->waiting);
	conn_service_put(conn->service);
	conn->service = NULL;
}

/* Follows every change: wakes those who wait, and lets go of what is no longer needed. */
void conn_settle(struct connection *conn)
{
	lockdep_assert_held(&conn->lock);

	WRITE_ONCE(conn->changes, conn->changes + 1);
	if (wq_has_sleeper(&conn->changed))
		wake_up_all(&conn->changed);
	if (conn->state != CONN_CLOSED || conn->last_is_due || conn->in_handler)
		return;

	conn_end_request(conn);
	if (conn->recycling)
		conn_start_recycling(conn->recycling);
	conn->recycling = NULL;
	if (conn->device)
		conn_device_put(conn->device);
	conn->device = NULL;
	if (conn->is_listed && !conn->unanswered) {
		conn->is_listed = false;
		xa_erase(&connections, conn->number);
		/* The caller has another. */
		conn_put(conn);
	}
}
