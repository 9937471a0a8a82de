// SPDX-License-Identifier: GPL-2.0-only
/* Between address vectors and ib_cm's path records, and the first steps of the side that asks. */

#include <rdma/ib_cache.h>

#include "conn/connection.h"
#include "gid.h"
#include "hca/registry.h"
#include "hca/roce.h"

/* The cache may not have heard yet that it is up. */
static ibt_status_t check_port(struct ibtl_hca *hca, u32 num)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	bool active;

	if (!port)
		return IBT_HCA_PORT_INVALID;
	if (!ibtl_has_channels(hca->owner.ibdev) || !rdma_cap_ib_cm(hca->owner.ibdev, num))
		return IBT_NOT_SUPPORTED;

	rcu_read_lock();
	active = ibtl_snapshot_active(ibtl_port_snapshot(port));
	rcu_read_unlock();
	return active ? IBT_SUCCESS : ibt_get_port_state_byguid(hca->guid, num, NULL, NULL);
}

static void fill_path(struct conn_route *route, u32 port, const struct ibt_adds_vect *av)
{
	struct ib_device *ibdev = route->hca->owner.ibdev;
	struct sa_path_rec *path = &route->path;
	const struct ibtl_snapshot *snap;
	u32 base_lid;

	rcu_read_lock();
	snap = ibtl_port_snapshot(ibtl_hca_port(route->hca, port));
	base_lid = snap->info.p_base_lid;
	path->mtu = snap->info.p_mtu;
	rcu_read_unlock();

	path->sgid = route->source->gid;
	path->dgid = ibtl_wire_gid(av->av_dgid);
	path->flow_label = cpu_to_be32(av->av_flow);
	path->traffic_class = av->av_tclass;
	path->sl = av->av_srvl;
	path->rate = av->av_srate;
	path->reversible = 1;
	if (rdma_protocol_roce(ibdev, port)) {
		path->rec_type = sa_conv_gid_to_pathrec_type(route->source->gid_type);
		return;
	}

	path->rec_type = rdma_cap_opa_ah(ibdev, port) ? SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB;
	/* Any hop limit above 0 makes ib_core add a GRH. */
	if (av->av_send_grh || rdma_is_grh_required(ibdev, port))
		path->hop_limit = av->av_hop ?: 1;
	sa_path_set_slid(path, base_lid | av->av_src_path);
	sa_path_set_dlid(path, av->av_dlid);
}

/* The path gets the port's MTU. conn_route_destroy() must follow, whatever this gives. */
ibt_status_t conn_route_init(struct conn_route *route, u64 guid, u32 port, u16 pkey_index,
			     const struct ibt_adds_vect *av, u8 lifetime)
{
	ibt_status_t status;
	u16 pkey;

	*route = (struct conn_route){ .hca = ibtl_hca_get(guid) };
	if (lifetime > CONN_MAX_LIFETIME)
		return IBT_PATH_PKT_LT_TOO_HIGH;
	if (!route->hca)
		return IBT_HCA_BUSY_DETACHING;
	status = check_port(route->hca, port);
	if (status)
		return status;
	status = ibt_index2pkey_byguid(guid, port, pkey_index, &pkey);
	if (status)
		return status;
	if (av->av_srate && ib_rate_to_mbps((enum ib_rate)av->av_srate) < 0)
		return IBT_STATIC_RATE_INVALID;

	route->source = ibtl_get_source_attr(route->hca->owner.ibdev, port, av);
	if (!route->source)
		return IBT_SGID_INVALID;

	fill_path(route, port, av);
	route->path.pkey = cpu_to_be16(pkey);
	route->path.packet_life_time = lifetime;
	if (sa_path_is_roce(&route->path) && ibtl_gid_is_ipv4(&av->av_dgid) !=
	    ipv6_addr_v4mapped((const struct in6_addr *)&route->path.sgid))
		return IBT_SGID_INVALID;
	return IBT_SUCCESS;
}

void conn_route_destroy(struct conn_route *route)
{
	if (route->device)
		conn_device_put(route->device);
	ibtl_put_gid_attr(route->source);
	ibtl_hca_put(route->hca);
}

/* Listed, and with a reference for the caller, who must end it if it sends nothing. Or NULL. */
struct connection *conn_alloc_on_route(struct conn_client *client, struct conn_route *route,
				       u64 sid, bool is_sidr)
{
	struct connection *conn = conn_alloc(client);

	if (!conn)
		return NULL;

	conn->is_sidr = is_sidr;
	conn->is_roce = sa_path_is_roce(&route->path);
	conn->guid = route->hca->guid;
	conn->port = route->source->port_num;
	conn->sid = sid;
	conn->local_gid = ibtl_host_gid(&route->path.sgid);
	conn->remote_gid = ibtl_host_gid(&route->path.dgid);
	if (!conn_list(conn))
		return conn;
	conn_put(conn);
	return NULL;
}

/*
 * ib_cm does not find a RoCE peer's MAC address. This waits for it before it takes the device, so
 * that it holds up no removal. The errors are -ENODEV, -ENOMEM, and any other for no answer.
 */
int conn_resolve(struct conn_route *route)
{
	struct sa_path_rec *path = &route->path;
	struct ibtl_neighbour neighbour = {};
	int err = 0;

	if (sa_path_is_roce(path)) {
		err = ibtl_find_neighbour(route->hca, route->source, &path->dgid, &neighbour);
		sa_path_set_dmac(path, neighbour.mac);
		path->hop_limit = neighbour.hop_limit;
		path->roce.route_resolved = true;
	}
	route->device = conn_get_device(route->hca);
	if (!route->device)
		return -ENODEV;
	return err == -ENODEV ? -EHOSTUNREACH : err;
}

/*
 * Under conn->lock, with what conn_resolve() gave. A peer that is silent gives success and no id.
 */
ibt_status_t conn_create_id(struct connection *conn, struct conn_route *route, int resolved)
{
	struct ib_cm_id *id;

	/* The connection is listed, so a removal that this misses will find it. */
	if (resolved == -ENODEV || READ_ONCE(route->device->going))
		return IBT_HCA_BUSY_DETACHING;
	if (resolved == -ENOMEM)
		return IBT_INSUFF_KERNEL_RESOURCE;

	swap(conn->device, route->device);
	if (resolved)
		return IBT_SUCCESS;

	id = ib_create_cm_id(conn->device->ibdev, conn_receive, conn_session(conn));
	if (IS_ERR(id))
		return IBT_INSUFF_KERNEL_RESOURCE;
	conn->id = id;
	conn->source = ibtl_hold_gid_attr(route->source);
	return IBT_SUCCESS;
}

/* The way back to a requester. */
void conn_path_to_vector(const struct connection *conn, struct sa_path_rec *path,
			 struct ibt_adds_vect *av)
{
	u8 lmc = 0;

	*av = (struct ibt_adds_vect){
		.av_dgid = conn->remote_gid,
		.av_sgid = conn->local_gid,
		.av_srate = path->rate,
		.av_srvl = path->sl,
		.av_flow = be32_to_cpu(path->flow_label),
		.av_tclass = path->traffic_class,
		.av_hop = path->hop_limit,
		.av_port_num = conn->port,
		.av_send_grh = conn->source,
		.av_sgid_ix = conn->source ? conn->source->index : 0,
	};
	if (conn->is_roce)
		return;

	ib_get_cached_lmc(conn->device->ibdev, conn->port, &lmc);
	av->av_dlid = be32_to_cpu(sa_path_get_dlid(path));
	av->av_src_path = be32_to_cpu(sa_path_get_slid(path)) & (BIT(lmc) - 1);
}
