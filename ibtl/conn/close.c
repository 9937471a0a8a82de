// SPDX-License-Identifier: GPL-2.0-only

#include "client/client.h"
#include "conn/connection.h"

/* If the DREQ cannot be sent, ib_cm has an event on its way that ends the connection. */
static void disconnect(struct connection *conn, const void *data, u8 len)
{
	conn_break_channel(conn);
	conn_set_state(conn, CONN_DREQ_SENT);
	ib_send_cm_dreq(conn->id, data, len);
}

/* Returns how it has closed, or 0 if that is for the peer to decide. */
static u8 begin_close(struct connection *conn, const void *data, u8 len)
{
	if (conn->has_ended || conn->abort_is_due || conn->state == CONN_DREQ_SENT)
		return IBT_CM_CLOSED_ALREADY;
	if (conn->state == CONN_ESTABLISHED) {
		disconnect(conn, data, len);
		return 0;
	}

	if (conn->state == CONN_REP_RCVD)
		conn->abort_is_due = true;
	else
		conn_abort(conn);
	return IBT_CM_CLOSED_ABORT;
}

static bool handler_is_idle(const struct connection *conn)
{
	return !conn->in_handler;
}

struct close_result {
	u8 how;
	void *data;			/* or NULL */
	u8 len;				/* its room, and then 0 if no DREP came */
};

static void read_outcome(const struct connection *conn, struct close_result *result)
{
	if (!result->how)
		result->how = conn->last.cm_event.closed;
	if (result->how != IBT_CM_CLOSED_DREP_RCVD)
		result->len = 0;
	if (result->data)
		memcpy(result->data, conn->last_data, result->len);
}

static ibt_status_t close_connection(struct connection *conn, ibt_execution_mode_t mode,
				     const void *data, u8 len, struct close_result *result)
{
	struct ibtl_wait wait;
	bool silenced;

	if (mode != IBT_NONBLOCKING && ibtl_callback_begin_waiting(&conn->callback, &wait))
		return IBT_ILLEGAL_OP;

	mutex_lock(&conn->lock);
	result->how = begin_close(conn, data, len);
	/* An abort has its event in every mode. */
	silenced = mode == IBT_NOCALLBACKS && result->how != IBT_CM_CLOSED_ABORT &&
		   !conn->abort_is_due;
	if (silenced)
		conn->handler = NULL;
	conn_settle(conn);
	mutex_unlock(&conn->lock);

	if (mode == IBT_NONBLOCKING) {
		result->len = 0;
		return IBT_SUCCESS;
	}
	conn_wait(conn, silenced ? handler_is_idle : conn_is_over);
	ibtl_callback_end_waiting(&wait);

	mutex_lock(&conn->lock);
	conn_release_channel(conn, IBTL_DISCONNECTED);
	if (silenced)
		result->len = 0;
	else
		read_outcome(conn, result);
	mutex_unlock(&conn->lock);
	return IBT_SUCCESS;
}

static ibt_status_t check_channel(const struct ibtl_channel *chan)
{
	if (!chan)
		return IBT_CHAN_HDL_INVALID;
	return chan->transport == IBT_RC_SRV ? IBT_SUCCESS : IBT_CHAN_SRV_TYPE_INVALID;
}

ibt_status_t ibt_close_rc_channel(ibt_channel_hdl_t chan, ibt_execution_mode_t mode, void *priv,
				  ibt_priv_data_len_t len, u8 *how, void *ret_priv,
				  ibt_priv_data_len_t *ret_len)
{
	struct close_result result = { .data = ret_priv, .len = ret_len ? *ret_len : 0 };
	ibt_status_t status = check_channel(chan);
	enum ibtl_connection_state state;
	struct connection *conn;

	might_sleep();
	if (status)
		return status;
	if ((u32)mode > IBT_NOCALLBACKS || result.len > IBT_DREP_PRIV_DATA_SZ ||
	    !conn_data_fits(priv, len, IBT_DREQ_PRIV_DATA_SZ))
		return IBT_INVALID_PARAM;

	conn = conn_of_channel(chan, &state);
	if (conn) {
		status = close_connection(conn, mode, priv, len, &result);
		conn_put(conn);
	} else {
		status = state == IBTL_UNCONNECTED ? IBT_CHAN_STATE_INVALID : IBT_SUCCESS;
		result = (struct close_result){ .how = IBT_CM_CLOSED_ALREADY };
	}
	if (status)
		return status;

	if (how)
		*how = result.how;
	if (ret_len)
		*ret_len = result.len;
	return IBT_SUCCESS;
}

ibt_status_t ibt_prime_close_rc_channel(ibt_channel_hdl_t chan)
{
	ibt_status_t status = check_channel(chan);
	enum ibtl_connection_state claim;
	struct connection *conn;
	enum conn_state state;

	if (status)
		return status;
	conn = conn_of_channel(chan, &claim);
	if (!conn)
		return IBT_SUCCESS;

	state = READ_ONCE(conn->state);
	conn_put(conn);
	return state == CONN_ESTABLISHED || state == CONN_CLOSED ? IBT_SUCCESS :
								   IBT_CHAN_STATE_INVALID;
}

/* No handler of it is running, and nobody is left to answer. */
static void abandon(struct connection *conn)
{
	conn->handler = NULL;
	if (conn->is_deferred)
		conn_answer(conn, &(struct conn_answer){ .status = IBT_CM_REJECT });
}

static void close_if_left(struct connection *conn, const struct ibtl_client *client,
			  const struct module *mod)
{
	bool handler_left = mod ? ibtl_function_in_module(conn->handler, mod) :
				  conn->client->client == client;
	bool channel_left = client && conn->has_claim &&
			    ibtl_resource_handle(&conn->chan->res)->client == client;

	if (handler_left)
		abandon(conn);
	if (!handler_left && !channel_left)
		return;

	begin_close(conn, NULL, 0);
	/* It is about to be freed, whatever its state. */
	if (channel_left)
		conn_release_channel(conn, IBTL_DISCONNECTED);
	conn_settle(conn);
}

/* Closes what a client has left, or else what has its handler in @mod. The peers are told. */
void conn_abandon(const struct ibtl_client *client, const struct module *mod)
{
	struct connection *conn;
	unsigned long number;

	for (number = 0; (conn = conn_find_next(&number)); number++) {
		mutex_lock(&conn->lock);
		close_if_left(conn, client, mod);
		mutex_unlock(&conn->lock);
		conn_put(conn);
	}
}
