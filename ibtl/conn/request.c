// SPDX-License-Identifier: GPL-2.0-only
/* Requests come from the network, so none is trusted and only so many may wait. */

#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include "conn/service.h"
#include "gid.h"
#include "hca/registry.h"
#include "hca/roce.h"

/* 69 s. The request sets this side's timers, so it could hold a channel or a close for days. */
#define MAX_PEER_TIME 24

static unsigned int max_requests = 1024;
module_param(max_requests, uint, 0644);
MODULE_PARM_DESC(max_requests, "How many requests may wait for one service's handlers");

/* Before the handler has seen it. */
static void refuse(struct ib_cm_id *id, bool is_sidr, ibt_cm_reason_t reason, u8 *info, u8 len)
{
	struct ib_cm_sidr_rep_param reply = {
		.status = reason == IBT_CM_NO_RESC ? IB_SIDR_NO_QP : IB_SIDR_UNSUPPORTED,
	};

	if (is_sidr)
		ib_send_cm_sidr_rep(id, &reply);
	else
		ib_send_cm_rej(id, (enum ib_cm_rej_reason)reason, info, len, NULL, 0);
}

static void read_request(struct connection *conn, struct ib_cm_id *id,
			 const struct ib_cm_event *event)
{
	const struct ib_cm_sidr_req_event_param *sidr = &event->param.sidr_req_rcvd;
	const struct ib_cm_req_event_param *req = &event->param.req_rcvd;

	conn->is_passive = true;
	conn->is_sidr = event->event == IB_CM_SIDR_REQ_RECEIVED;
	conn->id = id;
	conn->sid = be64_to_cpu(id->service_id);
	conn->port = conn->is_sidr ? sidr->port : req->port;
	conn->is_roce = rdma_protocol_roce(id->device, conn->port);
	conn->source = conn->is_sidr ? sidr->sgid_attr : req->ppath_sgid_attr;
	/* On RoCE that is where the packet went, whatever the message says. */
	if (conn->source)
		conn->local_gid = ibtl_host_gid(&conn->source->gid);
	if (conn->is_sidr)
		return;

	if (!conn->source)
		conn->local_gid = ibtl_host_gid(&req->primary_path->sgid);
	conn->remote_gid = ibtl_host_gid(&req->primary_path->dgid);
	conn->remote_qpn = req->remote_qpn;
	conn->alternate_offered = req->alternate_path;
}

/* The listener outlasts this call, so what it holds is still there. */
static bool admit(struct conn_listener *listener, struct ib_cm_id *id,
		  const struct ib_cm_event *event)
{
	struct conn_message *message = conn_copy_event(event, GFP_KERNEL);
	struct connection *conn = message ? conn_alloc(listener->service->client) : NULL;
	bool listed;

	if (!conn) {
		kfree(message);
		return false;
	}

	list_add(&message->node, &conn->messages);
	read_request(conn, id, event);
	conn->guid = listener->guid;
	conn->service = listener->service;
	conn->device = listener->device;

	/* A removal or a client's end first destroys the listener, which waits for this call. */
	listed = !conn_list(conn);
	if (listed) {
		kref_get(&listener->service->ref);
		refcount_inc(&listener->device->refs);
		ibtl_hold_gid_attr(conn->source);
		id->context = conn_session(conn);
		id->cm_handler = conn_receive;
		conn_schedule(conn);
	}
	conn_put(conn);
	return listed;
}

/*
 * ib_cm answers by the path in the request. On RoCE, one that starts at another GID than the packet
 * came to may be impossible to send on, and then rxe breaks QP1 for every user of the host.
 */
static bool has_forged_path(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	const struct ib_cm_req_event_param *req = &event->param.req_rcvd;

	if (event->event != IB_CM_REQ_RECEIVED || !rdma_protocol_roce(id->device, req->port))
		return false;
	return !req->ppath_sgid_attr ||
	       memcmp(&req->primary_path->sgid, &req->ppath_sgid_attr->gid, sizeof(union ib_gid));
}

/* The callback of a listening id, which @id has inherited. */
int conn_receive_request(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct conn_listener *listener = id->context;
	struct ibtl_service *service = listener->service;

	/* With this error alone, ib_cm destroys the id without sending a refusal. */
	if (has_forged_path(id, event))
		return -ENOMEM;

	if (atomic_inc_return(&service->waiting) <= READ_ONCE(max_requests) &&
	    admit(listener, id, event))
		return 0;

	atomic_dec(&service->waiting);
	atomic_long_inc(&service->refused);
	refuse(id, event->event == IB_CM_SIDR_REQ_RECEIVED, IBT_CM_NO_RESC, NULL, 0);
	/* ib_cm destroys the id. */
	return -EBUSY;
}

static u8 port_mtu(const struct connection *conn)
{
	struct ibtl_hca *hca = ibtl_hca_get(conn->guid);
	struct ibtl_port *port = hca ? ibtl_hca_port(hca, conn->port) : NULL;
	u8 mtu;

	rcu_read_lock();
	mtu = port ? ibtl_port_snapshot(port)->info.p_mtu : 0;
	rcu_read_unlock();
	ibtl_hca_put(hca);
	return mtu;
}

/* It refuses a request that is not. */
static bool is_acceptable(struct connection *conn, struct conn_message *message)
{
	const struct ib_cm_req_event_param *req = &message->event.param.req_rcvd;
	u8 info = 0, mtu = port_mtu(conn);

	if (!conn->handler || req->qp_type != IB_QPT_RC) {
		refuse(conn->id, false, IBT_CM_INVALID_SRV_TYPE, NULL, 0);
	} else if (req->remote_cm_response_timeout > MAX_PEER_TIME ||
		   message->path.packet_life_time > MAX_PEER_TIME) {
		refuse(conn->id, false, IBT_CM_NOT_SUPPORTED, NULL, 0);
	} else if (message->path.mtu < IB_MTU_256 || message->path.mtu > mtu) {
		info = mtu << 4;
		refuse(conn->id, false, IBT_CM_INVALID_MTU, &info, sizeof(info));
	} else if (conn_is_ip_sid(conn->sid) && !conn_ip_header_is_valid(message->data)) {
		refuse(conn->id, false, IBT_CM_CONSUMER, &info, sizeof(info));
	} else {
		return true;
	}
	return false;
}

static void describe_req(struct connection *conn, struct conn_message *message,
			 struct ibt_cm_event *event)
{
	const struct ib_cm_req_event_param *req = &message->event.param.req_rcvd;
	const struct ib_device_attr *limits = &conn->device->ibdev->attrs;
	u64 waited = jiffies_to_usecs(jiffies - conn->created);
	u64 allowed = conn_time_to_us(req->local_cm_response_timeout);

	conn_set_state(conn, CONN_REQ_RCVD);
	conn->requester_serves = min_t(int, req->initiator_depth, limits->max_qp_init_rd_atom);
	event->cm_type = IBT_CM_EVENT_REQ_RCV;
	event->cm_event.req = (struct ibt_cm_req_rcv){
		.req_service_id = conn->sid,
		.req_transport = IBT_RC_SRV,
		.req_hca_guid = conn->guid,
		.req_prim_hca_port = conn->port,
		.req_rdma_ra_in = conn->requester_serves,
		.req_rdma_ra_out = min_t(int, req->responder_resources, limits->max_qp_rd_atom),
		.req_timeout = allowed - min(waited, allowed),
		.req_remote_qpn = req->remote_qpn,
		.req_remote_qkey = req->remote_qkey,
		.req_pkey = be16_to_cpu(message->path.pkey),
		.req_flags = (req->flow_control ? IBT_CM_FLOW_CONTROL : 0) |
			     (req->srq ? IBT_CM_SRQ_EXISTS : 0),
		.req_retry_cnt = req->retry_count,
		.req_rnr_retry_cnt = req->rnr_retry_count,
	};
	conn_path_to_vector(conn, &message->path, &event->cm_event.req.req_prim_addr);
}

static void describe_sidr_req(struct connection *conn, const struct conn_message *message,
			      struct ibt_cm_ud_event *event)
{
	conn_set_state(conn, CONN_SIDR_REQ_RCVD);
	event->cm_type = IBT_CM_UD_EVENT_SIDR_REQ;
	event->cm_event.sidr_req = (struct ibt_cm_sidr_req){
		.sreq_hca_guid = conn->guid,
		.sreq_hca_port = conn->port,
		.sreq_pkey = message->event.param.sidr_req_rcvd.pkey,
		.sreq_service_id = conn->sid,
	};
}

/* If there is one, conn_end_service_call() must follow. */
static bool take_binding(struct connection *conn, u16 pkey, struct ibtl_call *service_call)
{
	struct ibtl_service *service = conn->service;
	struct ibtl_binding *binding;

	mutex_lock(&conn_services_lock);
	binding = conn_find_binding(service, conn, pkey);
	if (binding) {
		conn->arg = binding->arg;
		if (conn->is_sidr)
			conn->handler = service->desc.sd_ud_handler;
		else
			conn->handler = service->desc.sd_handler;
		kref_get(&service->ref);
		ibtl_call_begin_function(service_call, &service->callback, 0, NULL);
	}
	mutex_unlock(&conn_services_lock);
	return binding;
}

void conn_end_service_call(struct ibtl_call *call)
{
	struct ibtl_service *service = container_of(call->callback, struct ibtl_service, callback);

	ibtl_call_end(call);
	conn_service_put(service);
}

/* Under conn->lock. True if @event, which for SIDR is the other kind, is to be delivered. */
bool conn_handle_request(struct connection *conn, struct conn_message *message, void *event,
			 struct ibtl_call *service_call)
{
	u16 pkey = conn->is_sidr ? message->event.param.sidr_req_rcvd.pkey :
				   be16_to_cpu(message->path.pkey);

	if (!take_binding(conn, pkey, service_call) || (conn->is_sidr && !conn->handler)) {
		refuse(conn->id, conn->is_sidr, IBT_CM_INVALID_SID, NULL, 0);
	} else if (conn->is_sidr) {
		describe_sidr_req(conn, message, event);
		return true;
	} else if (is_acceptable(conn, message)) {
		describe_req(conn, message, event);
		return true;
	}
	conn_end_silently(conn);
	return false;
}
