// SPDX-License-Identifier: GPL-2.0-only

#include "client/client.h"
#include "conn/connection.h"

#define UNSUPPORTED_FLAGS \
	(IBT_OCHAN_REDIRECTED | IBT_OCHAN_PORT_REDIRECTED | IBT_OCHAN_RDC_EXISTS | IBT_OCHAN_OFUV)

static bool arguments_are_valid(u32 flags, ibt_execution_mode_t mode,
				const struct ibt_chan_open_args *args,
				const struct ibt_rc_returns *ret)
{
	if (!args || !args->oc_cm_handler || !args->oc_path || !args->oc_path->pi_sid ||
	    (flags & IBT_OCHAN_DUP) || mode != (ret ? IBT_BLOCKING : IBT_NONBLOCKING))
		return false;
	if (ret && !conn_data_fits(ret->rc_priv_data, ret->rc_priv_data_len, IBT_REP_PRIV_DATA_SZ))
		return false;
	return conn_data_fits(args->oc_priv_data, args->oc_priv_data_len, IBT_REQ_PRIV_DATA_SZ) &&
	       (u32)args->oc_path_rnr_retry_cnt <= IBT_RNR_INFINITE_RETRY &&
	       args->oc_path->pi_path_mtu >= IB_MTU_256;
}

static ibt_status_t check_channel(struct ibtl_channel *chan, u32 flags,
				  const struct ibt_path_info *path)
{
	if (conn_channel_is_in_use(chan))
		return IBT_CHAN_IN_USE;
	if (!ibtl_resource_usable(&chan->res) || path->pi_hca_guid != chan->res.owner->guid)
		return IBT_CHAN_HDL_INVALID;
	if (chan->transport != IBT_RC_SRV)
		return IBT_CHAN_SRV_TYPE_INVALID;
	if (READ_ONCE(chan->state) != IB_QPS_INIT)
		return IBT_CHAN_STATE_INVALID;
	if ((flags & IBT_OCHAN_PORT_FIXED) &&
	    READ_ONCE(chan->path.cep_hca_port_num) != path->pi_prim_cep_path.cep_hca_port_num)
		return IBT_INVALID_PARAM;
	return IBT_SUCCESS;
}

static ibt_status_t find_route(struct conn_route *route, const struct ibt_chan_open_args *args)
{
	const struct ibt_path_info *path = args->oc_path;
	const struct ibt_cep_path *cep = &path->pi_prim_cep_path;
	ibt_status_t status;

	status = conn_route_init(route, path->pi_hca_guid, cep->cep_hca_port_num, cep->cep_pkey_ix,
				 &cep->cep_adds_vect, path->pi_prim_pkt_lt);
	if (status)
		return status;
	if (args->oc_rdma_ra_in > route->hca->attr.hca_max_rdma_in_qp ||
	    args->oc_rdma_ra_out > route->hca->attr.hca_max_rdma_out_qp)
		return IBT_INVALID_PARAM;
	if (path->pi_path_mtu > route->path.mtu)
		return IBT_HCA_PORT_MTU_EXCEEDED;
	route->path.mtu = path->pi_path_mtu;
	return IBT_SUCCESS;
}

static u64 response_ns(bool given, u32 usec)
{
	return given ? (u64)usec * NSEC_PER_USEC : conn_time_to_ns(CONN_RESPONSE_TIME);
}

static int send_req(struct connection *conn, struct conn_route *route, u32 flags,
		    const struct ibt_chan_open_args *args)
{
	u64 local_ns = response_ns(flags & IBT_OCHAN_LOCAL_CM_TM, args->oc_local_cm_time);
	u64 remote_ns = response_ns(flags & IBT_OCHAN_REMOTE_CM_TM, args->oc_remote_cm_time);
	u64 there_and_back_ns = 2 * conn_time_to_ns(route->path.packet_life_time);
	struct ib_cm_req_param param = {
		.primary_path = &route->path,
		.ppath_sgid_attr = route->source,
		.service_id = cpu_to_be64(conn->sid),
		.qp_num = conn->chan->qpn,
		.qp_type = IB_QPT_RC,
		.starting_psn = flags & IBT_OCHAN_STARTING_PSN ? args->oc_starting_psn :
								 conn_random_psn(),
		.private_data = args->oc_priv_data,
		.private_data_len = args->oc_priv_data_len,
		.responder_resources = args->oc_rdma_ra_in,
		.initiator_depth = args->oc_rdma_ra_out,
		.flow_control = 1,
		.remote_cm_response_timeout = conn_ns_to_time(remote_ns),
		/* ib_cm adds the lifetimes on this side, but not on the passive one. */
		.local_cm_response_timeout = conn_ns_to_time(local_ns + there_and_back_ns),
		.retry_count = args->oc_path_retry_cnt,
		.rnr_retry_count = args->oc_path_rnr_retry_cnt,
		.max_cm_retries = flags & IBT_OCHAN_CM_RETRY ? args->oc_cm_retry_cnt : CONN_RETRIES,
		.srq = !!conn->chan->srq,
	};

	conn->local_response_time = conn_ns_to_time(local_ns);
	return ib_send_cm_req(conn->id, &param);
}

/* From here a close aborts it, and then there is an event whatever else happens. */
static ibt_status_t claim(struct connection *conn, struct ibtl_channel *chan,
			  const struct ibt_chan_open_args *args, struct ibt_rc_returns *ret)
{
	const struct ibt_cep_path *cep = &args->oc_path->pi_prim_cep_path;
	ibt_status_t status = IBT_CHAN_HDL_INVALID;

	mutex_lock(&conn->lock);
	conn_set_channel(conn, chan);
	if (!conn->has_ended)
		status = ibtl_channel_claim(chan, conn->number, conn->port, cep->cep_pkey_ix);
	if (status) {
		conn_end_silently(conn);
		conn_settle(conn);
	} else {
		conn->has_claim = true;
		conn->handler = args->oc_cm_handler;
		conn->arg = args->oc_cm_clnt_private;
		conn->returns = ret;
	}
	mutex_unlock(&conn->lock);
	return status;
}

static ibt_status_t start(struct connection *conn, struct conn_route *route, int resolved,
			  u32 flags,
			  const struct ibt_chan_open_args *args)
{
	ibt_status_t status = conn_create_id(conn, route, resolved);
	int err;

	if (status)
		return status;
	if (!conn->id) {
		conn_end_as_failed(conn, IBT_CM_FAILURE_TIMEOUT, IBT_CM_FAILURE_REQ,
				   IBT_CM_TIMEOUT);
		return IBT_SUCCESS;
	}

	err = send_req(conn, route, flags, args);
	if (err)
		return err == -ENOMEM ? IBT_INSUFF_KERNEL_RESOURCE : IBT_INVALID_PARAM;
	conn_set_state(conn, CONN_REQ_SENT);
	return IBT_SUCCESS;
}

static ibt_status_t open_on_route(struct connection *conn, struct conn_route *route, u32 flags,
				  const struct ibt_chan_open_args *args)
{
	int resolved = conn_resolve(route);
	ibt_status_t status = IBT_SUCCESS;

	mutex_lock(&conn->lock);
	if (!conn->has_ended)
		status = start(conn, route, resolved, flags, args);
	if (status) {
		conn->returns = NULL;
		conn_end_silently(conn);
	}
	conn_settle(conn);
	mutex_unlock(&conn->lock);
	return status;
}

/* Leaves *@result alone if there is no connection to put. */
static ibt_status_t begin_open(struct ibtl_channel *chan, u32 flags,
			       const struct ibt_chan_open_args *args, struct ibt_rc_returns *ret,
			       struct connection **result, struct ibtl_wait *wait)
{
	struct conn_client *client;
	struct conn_route route;
	ibt_status_t status;

	status = conn_get_client(ibtl_resource_handle(&chan->res)->client, &client);
	if (status)
		return status;
	status = find_route(&route, args);
	if (status)
		goto out;

	*result = conn_alloc_on_route(client, &route, args->oc_path->pi_sid, false);
	if (!*result) {
		status = IBT_INSUFF_KERNEL_RESOURCE;
		goto out;
	}
	/* None of its handlers has run yet, so this closes no circle. */
	if (ret)
		ibtl_callback_begin_waiting(&(*result)->callback, wait);
	status = claim(*result, chan, args, ret);
	if (!status)
		status = open_on_route(*result, &route, flags, args);
out:
	conn_route_destroy(&route);
	conn_client_put(client);
	return status;
}

static bool open_has_ended(const struct connection *conn)
{
	return !conn->returns;
}

ibt_status_t ibt_open_rc_channel(ibt_channel_hdl_t chan, ibt_chan_open_flags_t flags,
				 ibt_execution_mode_t mode, ibt_chan_open_args_t *args,
				 ibt_rc_returns_t *ret)
{
	struct connection *conn = NULL;
	struct ibtl_wait wait;
	ibt_status_t status;

	might_sleep();
	if (!chan)
		return IBT_CHAN_HDL_INVALID;
	if (!arguments_are_valid(flags, mode, args, ret))
		return IBT_INVALID_PARAM;
	if (flags & UNSUPPORTED_FLAGS)
		return IBT_NOT_SUPPORTED;
	status = check_channel(chan, flags, args->oc_path);
	if (status)
		return status;

	if (ret)
		*ret = (struct ibt_rc_returns){
			.rc_priv_data_len = ret->rc_priv_data_len,
			.rc_priv_data = ret->rc_priv_data,
		};
	status = begin_open(chan, flags, args, ret, &conn, &wait);
	if (!conn)
		return status;

	if (ret) {
		conn_wait(conn, open_has_ended);
		ibtl_callback_end_waiting(&wait);
		if (!status && ret->rc_status != IBT_CM_SUCCESS)
			status = IBT_CM_FAILURE;
	}
	conn_put(conn);
	return status;
}

ibt_status_t ibt_set_alt_path(ibt_channel_hdl_t chan, ibt_execution_mode_t mode,
			      ibt_alt_path_info_t *path, void *priv, ibt_priv_data_len_t len,
			      ibt_ap_returns_t *ret)
{
	return IBT_APM_NOT_SUPPORTED;
}

ibt_status_t ibt_migrate_path(ibt_channel_hdl_t chan)
{
	return IBT_APM_NOT_SUPPORTED;
}
