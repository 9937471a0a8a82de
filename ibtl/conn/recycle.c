// SPDX-License-Identifier: GPL-2.0-only
/* Making an RC channel fit for another connection, when the last one's time-wait is over. */

#include <linux/slab.h>

#include "client/client.h"
#include "conn/connection.h"

struct conn_recycling {
	struct work_struct work;
	struct conn_client *client;	/* a reference */
	struct ibtl_channel *chan;	/* a reference on its memory */
	struct ibtl_callback callback;
	u32 control;
	u32 port;
};

static void free_recycling(struct conn_recycling *recycling)
{
	ibtl_callback_replace(&recycling->callback, NULL, NULL, NULL);
	ibtl_resource_put(&recycling->chan->res);
	conn_client_put(recycling->client);
	kfree(recycling);
}

static void recycle_work(struct work_struct *work)
{
	struct conn_recycling *recycling = container_of(work, struct conn_recycling, work);
	struct ibtl_channel *chan = recycling->chan;
	ibt_status_t status = ibtl_channel_recycle_rc(chan, recycling->control, recycling->port);
	struct ibtl_call call;

	if (ibtl_call_begin(&call, &recycling->callback, chan->res.owner->guid)) {
		/* Its module may be unloaded as soon as it has run. */
		ibtl_callback_replace(&recycling->callback, NULL, NULL, NULL);
		((ibt_recycle_handler_t)call.function)(status, call.arg);
		ibtl_call_end(&call);
	}
	free_recycling(recycling);
}

void conn_start_recycling(struct conn_recycling *recycling)
{
	queue_work(recycling->client->wq, &recycling->work);
}

/* @conn may be NULL. */
static ibt_status_t recycle_later(struct connection *conn, struct ibtl_channel *chan, u32 control,
				  u32 port, ibt_recycle_handler_t fn, void *arg)
{
	struct conn_recycling *recycling = kzalloc(sizeof(*recycling), GFP_KERNEL);
	ibt_status_t status;

	if (!recycling)
		return IBT_INSUFF_KERNEL_RESOURCE;
	status = conn_get_client(ibtl_resource_handle(&chan->res)->client, &recycling->client);
	if (status) {
		kfree(recycling);
		return status;
	}

	INIT_WORK(&recycling->work, recycle_work);
	kref_get(&chan->res.ref);
	recycling->chan = chan;
	recycling->control = control;
	recycling->port = port;
	ibtl_callback_init(&recycling->callback, conn_client_callback(recycling->client),
			   "recycling handler", conn_client_name(recycling->client));
	ibtl_callback_replace(&recycling->callback, fn, arg, NULL);
	if (!conn) {
		conn_start_recycling(recycling);
		return IBT_SUCCESS;
	}

	mutex_lock(&conn->lock);
	if (conn->recycling)
		status = IBT_CHAN_IN_USE;
	else
		conn->recycling = recycling;
	conn_settle(conn);
	mutex_unlock(&conn->lock);
	if (status)
		free_recycling(recycling);
	return status;
}

static bool timewait_is_over(const struct connection *conn)
{
	return conn->state == CONN_CLOSED && !conn->has_claim;
}

static ibt_status_t recycle_now(struct connection *conn, struct ibtl_channel *chan, u32 control,
				u32 port)
{
	struct ibtl_wait wait;

	if (conn) {
		if (ibtl_callback_begin_waiting(&conn->callback, &wait))
			return IBT_ILLEGAL_OP;
		conn_wait(conn, timewait_is_over);
		ibtl_callback_end_waiting(&wait);
	}
	return ibtl_channel_recycle_rc(chan, control, port);
}

ibt_status_t ibt_recycle_rc(ibt_channel_hdl_t chan, ibt_cep_flags_t control, u32 port,
			    ibt_recycle_handler_t fn, void *arg)
{
	ibt_status_t status = ibtl_channel_check_recycling(chan, IBT_RC_SRV, port);
	enum ibtl_connection_state claim;
	struct connection *conn;

	if (status)
		return status;

	conn = conn_of_channel(chan, &claim);
	/* An error of its own has broken the channel, and nobody has closed it yet. */
	if (conn && READ_ONCE(conn->state) != CONN_DREQ_SENT && !READ_ONCE(conn->has_ended))
		status = IBT_CHAN_STATE_INVALID;
	else if (fn)
		status = recycle_later(conn, chan, control, port, fn, arg);
	else
		status = recycle_now(conn, chan, control, port);
	if (conn)
		conn_put(conn);
	return status;
}
