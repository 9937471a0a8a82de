// SPDX-License-Identifier: GPL-2.0-only
/* illumos addresses a MAD by value, and Linux by the slots of a port's tables. */

#include <rdma/ib_cache.h>

#include "gid.h"
#include "hca/roce.h"
#include "mad/message.h"

static int find_path_bits(struct mad_client *client, u16 lid, struct ibmf_route *route)
{
	struct ib_device *ibdev = client->agent->device;
	u16 base = 0;
	u8 lmc = 0;

	if (rdma_protocol_roce(ibdev, client->port))
		return IBMF_SUCCESS;

	ibt_get_port_state(client->hca, client->port, NULL, &base);
	ib_get_cached_lmc(ibdev, client->port, &lmc);
	if (base && lid >> lmc == base >> lmc)
		route->path_bits = lid - base;
	return base || !client->qpn ? IBMF_SUCCESS : IBMF_BAD_PORT_STATE;
}

static int find_pkey(struct mad_client *client, const struct ibmf_addr_info *address, u16 *index)
{
	if (!client->qpn)
		return IBMF_SUCCESS;
	if (address->ia_q_key != IB_QP1_QKEY ||
	    (ibt_pkey2index(client->hca, client->port, address->ia_p_key, index) &&
	     ibt_find_partition(client->hca, client->port, address->ia_p_key, index)))
		return IBMF_BAD_QP_HANDLE;
	return IBMF_SUCCESS;
}

/*
 * RoCE has a GID in several slots, which differ in version and VLAN. A reply leaves by the one
 * that the request came in on; anything else by the best of the initial namespace.
 */
static const struct ib_gid_attr *find_source(struct mad_client *client, const struct ibmf_msg *msg)
{
	union ib_gid gid = ibtl_wire_gid(msg->im_global_addr.ig_sender_gid);
	struct ib_device *ibdev = client->agent->device;
	const struct ib_gid_attr *slot = NULL;

	if (msg->im_route.has_grh)
		slot = ibtl_get_gid_attr_if(ibdev, client->port, msg->im_route.gid_index, &gid);
	return slot ?: ibtl_find_gid_attr(ibdev, client->port, &gid);
}

static int add_grh(struct mad_client *client, const struct ibmf_msg *msg, bool answered,
		   struct ibmf_route *route)
{
	const struct ibmf_global_addr_info *global = &msg->im_global_addr;
	const struct ib_gid_attr *source;
	bool is_ipv4;
	u16 index;

	if (!(msg->im_msg_flags & IBMF_MSG_FLAGS_GLOBAL_ADDRESS))
		return IBMF_SUCCESS;

	source = find_source(client, msg);
	if (!source)
		return IBMF_INVALID_ARG;
	index = source->index;
	is_ipv4 = rdma_gid_attr_network_type(source) == RDMA_NETWORK_IPV4;
	ibtl_put_gid_attr(source);
	/* ib_mad would look for a GID in the answer's IPv4 header, and drop it. */
	if (is_ipv4 && answered)
		return IBMF_NOT_SUPPORTED;

	route->has_grh = true;
	route->gid_index = index;
	route->gid = ibtl_wire_gid(global->ig_recver_gid);
	route->flow_label = global->ig_flow_label;
	route->hop_limit = global->ig_hop_limit;
	route->tclass = global->ig_tclass;
	return index <= U8_MAX ? IBMF_SUCCESS : IBMF_INVALID_ARG;
}

int mad_route_from_address(struct mad_client *client, const struct ibmf_msg *msg, bool answered,
			   struct ibmf_route *route)
{
	const struct ibmf_addr_info *address = &msg->im_local_addr;
	int status;

	*route = (struct ibmf_route){
		.qpn = address->ia_remote_qno,
		.lid = address->ia_remote_lid,
		.sl = address->ia_service_level,
	};
	status = find_pkey(client, address, &route->pkey_index);
	if (status)
		return status;
	status = find_path_bits(client, address->ia_local_lid, route);
	if (status)
		return status;
	return add_grh(client, msg, answered, route);
}

/* @own_gid is set only if the MAD has a GRH. Returns an errno. */
int mad_route_to_sender(struct ib_mad_agent *agent, const struct ib_mad_recv_wc *wc,
			struct ibmf_route *route, union ib_gid *own_gid)
{
	struct rdma_ah_attr attr;
	int err;

	*route = (struct ibmf_route){
		.qpn = wc->wc->src_qp,
		.lid = wc->wc->slid,
		.pkey_index = wc->wc->pkey_index,
		.sl = wc->wc->sl,
		.path_bits = wc->wc->dlid_path_bits,
		.has_grh = wc->wc->wc_flags & IB_WC_GRH,
	};
	if (!route->has_grh)
		return 0;

	err = ibtl_init_ah_attr_from_wc(agent->device, agent->port_num, wc->wc, wc->recv_buf.grh,
					&attr);
	if (err)
		return err;

	*own_gid = attr.grh.sgid_attr->gid;
	route->gid = attr.grh.dgid;
	route->gid_index = attr.grh.sgid_index;
	route->flow_label = attr.grh.flow_label;
	route->hop_limit = attr.grh.hop_limit;
	route->tclass = attr.grh.traffic_class;
	ibtl_destroy_ah_attr(&attr);
	return 0;
}

/* Fills illumos' fields from im_route. */
void mad_address_of_sender(struct mad_client *client, struct ibmf_msg *msg,
			   const union ib_gid *own_gid)
{
	struct ibmf_addr_info *address = &msg->im_local_addr;
	const struct ibmf_route *route = &msg->im_route;

	ibt_get_cached_port_state(client->hca, client->port, NULL, &address->ia_local_lid);
	ibt_index2pkey(client->hca, client->port, route->pkey_index, &address->ia_p_key);
	address->ia_local_lid |= route->path_bits;
	address->ia_remote_lid = route->lid;
	address->ia_remote_qno = route->qpn;
	address->ia_q_key = client->qpn ? IB_QP1_QKEY : 0;
	address->ia_service_level = route->sl;
	if (!route->has_grh)
		return;

	msg->im_msg_flags = IBMF_MSG_FLAGS_GLOBAL_ADDRESS;
	msg->im_global_addr = (struct ibmf_global_addr_info){
		.ig_sender_gid = ibtl_host_gid(&route->gid),
		.ig_recver_gid = ibtl_host_gid(own_gid),
		.ig_flow_label = route->flow_label,
		.ig_tclass = route->tclass,
		.ig_hop_limit = route->hop_limit,
	};
}

struct ib_ah *mad_create_ah(struct ib_mad_agent *agent, const struct ibmf_route *route)
{
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(agent->device, agent->port_num) };
	union ib_gid peer = route->gid;

	rdma_ah_set_port_num(&attr, agent->port_num);
	rdma_ah_set_dlid(&attr, route->lid);
	rdma_ah_set_sl(&attr, route->sl);
	rdma_ah_set_path_bits(&attr, route->path_bits);
	if (route->has_grh)
		rdma_ah_set_grh(&attr, &peer, route->flow_label, route->gid_index, route->hop_limit,
				route->tclass);

	return ibtl_resolve_and_create_ah(agent->qp->pd, &attr);
}
