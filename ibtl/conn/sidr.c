// SPDX-License-Identifier: GPL-2.0-only
/* Service ID resolution: one question and one reply, on the machinery of a connection. */

#include <rdma/ib_cache.h>

#include "client/client.h"
#include "conn/connection.h"
#include "gid.h"
#include "hca/registry.h"
#include "source/source.h"

#define SIDR_RESPONSE_TIME 16	/* 0.27 s */

/* With NULL for no reply. */
void conn_end_sidr(struct connection *conn, const struct conn_message *reply)
{
	struct ibt_cm_ud_event *event = &conn->last_ud;
	struct ibt_cm_sidr_rep *rep = &event->cm_event.sidr_rep;
	const struct ib_cm_sidr_rep_event_param *param;

	event->cm_type = IBT_CM_UD_EVENT_SIDR_REP;
	rep->srep_service_id = conn->sid;
	rep->srep_status = IBT_CM_SREP_TIMEOUT;
	if (reply) {
		param = &reply->event.param.sidr_rep_rcvd;
		rep->srep_status = (ibt_sidr_status_t)param->status;
		if (param->status == IB_SIDR_SUCCESS) {
			rep->srep_remote_qpn = param->qpn;
			rep->srep_remote_qkey = param->qkey;
		} else if (param->status == IB_SIDR_REDIRECT) {
			conn_read_redirect(param->info, &rep->srep_redirect);
		}
		memcpy(conn->last_data, reply->data, reply->data_len);
		event->cm_priv_data = conn->last_data;
		event->cm_priv_data_len = reply->data_len;
	}
	if (conn->dest && rep->srep_status == IBT_CM_SREP_CHAN_VALID) {
		WRITE_ONCE(conn->dest->public.ud_dst_qpn, rep->srep_remote_qpn);
		WRITE_ONCE(conn->dest->public.ud_qkey, rep->srep_remote_qkey);
	}

	conn->has_ended = true;
	conn->last_is_due = true;
	conn_schedule(conn);
}

static bool can_serve(const struct connection *conn, const struct ibtl_channel *chan)
{
	return chan && chan->transport == IBT_UD_SRV && chan->res.owner->guid == conn->guid &&
	       ibtl_resource_usable(&chan->res);
}

void conn_answer_sidr(struct connection *conn, const struct conn_answer *answer)
{
	struct ibtl_channel *chan = answer->reply.rep.cm_channel;
	struct ib_cm_sidr_rep_param param = {
		.status = IB_SIDR_REJECT,
		.private_data = answer->data,
		.private_data_len = answer->len,
	};
	struct ib_class_port_info redirect;

	if (answer->status == IBT_CM_ACCEPT && !answer->too_long && can_serve(conn, chan)) {
		param.status = IB_SIDR_SUCCESS;
		param.qp_num = chan->qpn;
		param.qkey = READ_ONCE(chan->qkey);
	} else if (answer->status == IBT_CM_ACCEPT || answer->status == IBT_CM_NO_CHANNEL) {
		param.status = IB_SIDR_NO_QP;
	} else if (answer->status == IBT_CM_REDIRECT) {
		conn_write_redirect(&answer->reply.rej.ari_redirect, &redirect);
		param.status = IB_SIDR_REDIRECT;
		param.info = &redirect;
		param.info_length = sizeof(redirect);
	}

	if (conn->id)
		ib_send_cm_sidr_rep(conn->id, &param);
	conn_end_silently(conn);
}

static ibt_status_t start(struct connection *conn, struct conn_route *route, int resolved,
			  const struct ibt_ud_dest_attr *attr)
{
	u64 ns = conn_time_to_ns(SIDR_RESPONSE_TIME) + 2 * conn_time_to_ns(attr->ud_pkt_lt);
	struct ib_cm_sidr_req_param param = {
		.path = &route->path,
		.sgid_attr = route->source,
		.service_id = cpu_to_be64(conn->sid),
		.timeout_ms = div_u64(ns, NSEC_PER_MSEC),
		.private_data = attr->ud_priv_data,
		.private_data_len = attr->ud_priv_data_len,
		.max_cm_retries = CONN_RETRIES,
	};
	ibt_status_t status = conn_create_id(conn, route, resolved);
	int err;

	if (status)
		return status;
	if (!conn->id) {
		conn_abort(conn);
		return IBT_SUCCESS;
	}

	err = ib_send_cm_sidr_req(conn->id, &param);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_INVALID_PARAM;
	conn_set_state(conn, CONN_SIDR_REQ_SENT);
	return IBT_SUCCESS;
}

static ibt_status_t ask(struct connection *conn, struct conn_route *route, struct ibtl_dest *dest,
			const struct ibt_ud_dest_attr *attr, bool blocking)
{
	int resolved = conn_resolve(route);
	ibt_status_t status = IBT_INVALID_PARAM;

	mutex_lock(&conn->lock);
	/* Unless its client has gone. */
	if (!conn->has_ended) {
		if (dest)
			kref_get(&dest->res.ref);
		conn->dest = dest;
		conn->handler = blocking ? NULL : attr->ud_cm_handler;
		conn->arg = attr->ud_cm_private;
		status = start(conn, route, resolved, attr);
	}
	if (status)
		conn_end_silently(conn);
	conn_settle(conn);
	mutex_unlock(&conn->lock);
	return status;
}

static bool has_ended(const struct connection *conn)
{
	return conn->has_ended;
}

static ibt_status_t wait_for_reply(struct connection *conn, struct ibt_ud_returns *ret)
{
	const struct ibt_cm_sidr_rep *rep = &conn->last_ud.cm_event.sidr_rep;
	u8 len;

	/* After which nothing writes these any more. */
	conn_wait(conn, has_ended);
	ret->ud_status = rep->srep_status;
	ret->ud_redirect = rep->srep_redirect;
	ret->ud_dqpn = rep->srep_remote_qpn;
	ret->ud_qkey = rep->srep_remote_qkey;
	len = min(ret->ud_priv_data_len, conn->last_ud.cm_priv_data_len);
	if (len)
		memcpy(ret->ud_priv_data, conn->last_data, len);
	return ret->ud_status == IBT_CM_SREP_CHAN_VALID ? IBT_SUCCESS : IBT_CM_FAILURE;
}

static bool arguments_are_valid(const struct ibt_ud_dest_attr *attr, ibt_execution_mode_t mode,
				const struct ibt_ud_returns *ret)
{
	if (!attr || !attr->ud_sid || !attr->ud_addr || ibtl_gid_is_zero(&attr->ud_addr->av_sgid) ||
	    ibtl_gid_is_zero(&attr->ud_addr->av_dgid) ||
	    !conn_data_fits(attr->ud_priv_data, attr->ud_priv_data_len,
			    IBT_SIDR_REQ_PRIV_DATA_SZ))
		return false;
	if (!ret)
		return mode == IBT_NONBLOCKING && attr->ud_cm_handler;
	return mode == IBT_BLOCKING && (ret->ud_priv_data || !ret->ud_priv_data_len);
}

/* @dest may be NULL. */
static ibt_status_t resolve_service(struct ibtl_dest *dest, const struct ibt_ud_dest_attr *attr,
				    const struct ibt_adds_vect *av, u64 guid,
				    struct ibt_ud_returns *ret)
{
	struct connection *conn = NULL;
	struct conn_client *client;
	struct conn_route route;
	ibt_status_t status;

	status = conn_get_client(dest ? ibtl_resource_handle(&dest->res)->client : NULL, &client);
	if (status)
		return status;

	status = conn_route_init(&route, guid, av->av_port_num, attr->ud_pkey_ix, av,
				 attr->ud_pkt_lt);
	if (!status) {
		conn = conn_alloc_on_route(client, &route, attr->ud_sid, true);
		status = conn ? ask(conn, &route, dest, attr, ret) : IBT_INSUFF_KERNEL_RESOURCE;
	}
	conn_route_destroy(&route);
	conn_client_put(client);

	if (!status && ret)
		status = wait_for_reply(conn, ret);
	if (conn)
		conn_put(conn);
	return status;
}

static bool slot_has_source(const struct ibtl_gid_slot *slot, const struct ibt_adds_vect *av)
{
	struct ibtl_hca *hca = ibtl_hca_get(slot->guid);
	union ib_gid found, gid = ibtl_wire_gid(av->av_sgid);
	bool has;

	has = hca && !rdma_query_gid(hca->owner.ibdev, slot->port, av->av_sgid_ix, &found) &&
	      !memcmp(&found, &gid, sizeof(gid));
	ibtl_hca_put(hca);
	return has;
}

/* The vector with the port and slot of its av_sgid. *@guid may be 0, and becomes that HCA's. */
static bool find_source(const struct ibt_adds_vect *given, struct ibt_adds_vect *av, u64 *guid)
{
	struct ibtl_gid_slot slot;

	if (!ibtl_locate_gid(given->av_sgid, *guid, &slot))
		return false;

	*av = *given;
	av->av_port_num = slot.port;
	/* Several namespaces may have the address. */
	if (!slot_has_source(&slot, given))
		av->av_sgid_ix = slot.index;
	*guid = slot.guid;
	return true;
}

ibt_status_t ibt_ud_get_dqpn(ibt_ud_dest_attr_t *attr, ibt_execution_mode_t mode,
			     ibt_ud_returns_t *ret)
{
	struct ibt_adds_vect av;
	u64 guid = 0;

	might_sleep();
	if (!arguments_are_valid(attr, mode, ret) || !find_source(attr->ud_addr, &av, &guid))
		return IBT_INVALID_PARAM;
	return resolve_service(NULL, attr, &av, guid, ret);
}

ibt_status_t ibt_request_ud_dest(ibt_ud_dest_hdl_t public, ibt_execution_mode_t mode,
				 ibt_ud_dest_attr_t *attr, ibt_ud_returns_t *ret)
{
	struct ibtl_dest *dest = ibtl_dest_of(public);
	struct ibt_adds_vect av;
	ibt_status_t status;
	u64 guid;

	might_sleep();
	if (!dest)
		return IBT_UD_DEST_HDL_INVALID;
	guid = dest->res.owner->guid;
	if (!arguments_are_valid(attr, mode, ret) || !find_source(attr->ud_addr, &av, &guid))
		return IBT_INVALID_PARAM;

	status = ibt_modify_ud_dest(public, public->ud_qkey, public->ud_dst_qpn, &av);
	if (status)
		return status;
	return resolve_service(dest, attr, &av, guid, ret);
}
