// SPDX-License-Identifier: GPL-2.0-only
/* Address vectors, the routes that ib_core wants for them, and address handles. */

#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "gid.h"
#include "verbs/address.h"

static bool is_ipv4(const union ib_gid *gid)
{
	return ipv6_addr_v4mapped((const struct in6_addr *)gid);
}

/* ib_core passes on whatever the IP stack said of an address that it could not reach. */
static ibt_status_t resolution_status(int err)
{
	if (err == -ENOMEM || err == -ENOSPC || err == -EINVAL || err == -EAGAIN || err == -EBUSY)
		return IBT_INSUFF_RESOURCE;
	return err ? IBT_DEST_IP_GID_NOT_FOUND : IBT_SUCCESS;
}

static ibt_status_t resolve_mac(struct ibtl_pd *pd, struct rdma_ah_attr *route)
{
	const struct ib_gid_attr *source = route->grh.sgid_attr;
	struct ib_ah *ah;

	if (is_ipv4(&source->gid) != is_ipv4(&route->grh.dgid))
		return IBT_SGID_INVALID;

	/* This needs no route, so it works while the link is down. */
	if (!memcmp(&source->gid, &route->grh.dgid, sizeof(source->gid)))
		return rdma_read_gid_l2_fields(source, NULL, route->roce.dmac) ? IBT_SGID_INVALID :
										 IBT_SUCCESS;

	ah = ibtl_resolve_and_create_ah(pd->ibpd, route);
	if (!IS_ERR(ah))
		ibtl_destroy_ah(ah);
	return resolution_status(PTR_ERR_OR_ZERO(ah));
}

/* An unused InfiniBand slot still holds the prefix. ib_core may have missed a new GID. */
static bool is_occupied(struct ibtl_pd *pd, const struct ib_gid_attr *source)
{
	struct ibtl_port *port = ibtl_hca_port(pd->res.owner->hca, source->port_num);
	bool occupied;

	rcu_read_lock();
	occupied = source->gid.global.interface_id ||
		   ibtl_gid_at(ibtl_port_snapshot(port)->gids, source->index);
	rcu_read_unlock();
	return occupied;
}

ibt_status_t ibtl_route_from_vector(struct ibtl_pd *pd, u32 port, const struct ibt_adds_vect *av,
				    struct rdma_ah_attr *route)
{
	struct ib_device *ibdev = ibtl_resource_device(&pd->res);
	const struct ib_gid_attr *source;
	ibt_status_t status;
	union ib_gid peer;
	bool roce;

	if (!ibtl_hca_port(pd->res.owner->hca, port))
		return IBT_HCA_PORT_INVALID;
	if (av->av_srate && ib_rate_to_mbps((enum ib_rate)av->av_srate) < 0)
		return IBT_STATIC_RATE_INVALID;

	*route = (struct rdma_ah_attr){ .type = rdma_ah_find_type(ibdev, port) };
	roce = route->type == RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(route, port);
	rdma_ah_set_static_rate(route, av->av_srate);
	rdma_ah_set_sl(route, av->av_srvl);
	rdma_ah_set_dlid(route, av->av_dlid);
	rdma_ah_set_path_bits(route, av->av_src_path);
	if (!av->av_send_grh && !roce && !rdma_is_grh_required(ibdev, port))
		return IBT_SUCCESS;

	source = ibtl_get_source_attr(ibdev, port, av);
	if (!source)
		return IBT_SGID_INVALID;

	peer = ibtl_wire_gid(av->av_dgid);
	rdma_move_grh_sgid_attr(route, &peer, av->av_flow,
				roce ? IBTL_DEFAULT_HOP_LIMIT : av->av_hop, av->av_tclass, source);

	if (roce)
		status = resolve_mac(pd, route);
	else
		status = is_occupied(pd, source) ? IBT_SUCCESS : IBT_SGID_INVALID;
	if (status)
		ibtl_destroy_ah_attr(route);
	return status;
}

/* For a driver that does not tell: the VLAN of the address to which the datagram was sent. */
static void find_vlan(struct ib_device *ibdev, u32 port, const union rdma_network_hdr *header,
		      struct ib_wc *wc)
{
	bool ipv4 = ib_get_rdma_header_version(header) == 4;
	const struct ib_gid_attr *attr;
	union ib_gid sender, own;

	ib_get_gids_from_rdma_hdr(header, ipv4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6, &sender,
				  &own);
	attr = ibtl_find_gid_attr(ibdev, port, &own);
	if (attr && !rdma_read_gid_l2_fields(attr, &wc->vlan_id, NULL) && wc->vlan_id < VLAN_N_VID)
		wc->wc_flags |= IB_WC_WITH_VLAN;
	ibtl_put_gid_attr(attr);
}

ibt_status_t ibtl_route_to_sender(struct ibtl_pd *pd, u32 port, const struct ibt_wc *wc,
				  const void *grh, struct rdma_ah_attr *route)
{
	bool has_grh = wc->wc_flags & IBT_WC_GRH_PRESENT;
	struct ib_wc received = {
		.wc_flags = (has_grh ? IB_WC_GRH : 0) | (wc->wc_vlan ? IB_WC_WITH_VLAN : 0),
		.slid = wc->wc_slid,
		.sl = wc->wc_sl,
		.dlid_path_bits = wc->wc_path_bits,
		.vlan_id = wc->wc_vlan - 1,
		.network_hdr_type = wc->wc_network_hdr_type - 1,
	};
	struct ib_device *ibdev = ibtl_resource_device(&pd->res);
	union rdma_network_hdr header = {};
	int err;

	if (has_grh && !grh)
		return IBT_INVALID_PARAM;
	if (!ibtl_hca_port(pd->res.owner->hca, port))
		return IBT_HCA_PORT_INVALID;

	if (has_grh)
		memcpy(&header, grh, sizeof(header));
	if (has_grh && wc->wc_network_hdr_type) {
		received.wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
		/* ib_core reads a flow label before an IPv4 header, where anything may be. */
		if (received.network_hdr_type == RDMA_NETWORK_IPV4)
			memset(header.reserved, 0, sizeof(header.reserved));
	}

	if (has_grh && !wc->wc_vlan && ibtl_driver_of(ibdev)->ud_lacks_vlan)
		find_vlan(ibdev, port, &header, &received);

	err = ibtl_init_ah_attr_from_wc(ibdev, port, &received, &header.ibgrh, route);
	if (err == -EINVAL || err == -EPROTOTYPE)
		return IBT_INVALID_PARAM;
	return err == -ENOENT ? IBT_SGID_INVALID : resolution_status(err);
}

/* The padding is zeroed too, so results compare with memcmp(). */
void ibtl_route_to_vector(const struct rdma_ah_attr *route, struct ibt_adds_vect *av)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(route);

	memset(av, 0, sizeof(*av));
	av->av_srate = rdma_ah_get_static_rate(route);
	av->av_srvl = rdma_ah_get_sl(route);
	av->av_port_num = rdma_ah_get_port_num(route);
	av->av_send_grh = grh->sgid_attr;
	av->av_dlid = rdma_ah_get_dlid(route);
	av->av_src_path = rdma_ah_get_path_bits(route);
	if (!grh->sgid_attr)
		return;

	av->av_dgid = ibtl_host_gid(&grh->dgid);
	av->av_sgid = ibtl_host_gid(&grh->sgid_attr->gid);
	av->av_sgid_ix = grh->sgid_attr->index;
	av->av_flow = grh->flow_label;
	av->av_tclass = grh->traffic_class;
	av->av_hop = grh->hop_limit;
}

ibt_status_t ibtl_address_create(struct ibtl_pd *pd, struct rdma_ah_attr *route,
				 struct ibtl_address **result)
{
	struct ibtl_address *address = kzalloc(sizeof(*address), GFP_KERNEL);
	ibt_status_t status;

	if (!address)
		return IBT_INSUFF_KERNEL_RESOURCE;

	address->ah = rdma_create_ah(pd->ibpd, route, RDMA_CREATE_AH_SLEEPABLE);
	status = ibtl_made_status(address->ah);
	if (status) {
		kfree(address);
		return status;
	}

	address->pd = pd;
	if (route->type == RDMA_AH_ATTR_TYPE_ROCE)
		memcpy(address->mac, route->roce.dmac, ETH_ALEN);
	refcount_set(&address->refs, 1);
	*result = address;
	return IBT_SUCCESS;
}

/* In any context. @address may be NULL. */
void ibtl_address_put(struct ibtl_address *address)
{
	struct ibtl_pd *pd;

	if (!address || !refcount_dec_and_test(&address->refs))
		return;

	pd = address->pd;
	kref_get(&pd->res.ref);
	llist_add(&address->unused_node, &pd->unused_addresses);
	if (!queue_work(ibtl_cleanup_wq, &pd->address_work))
		ibtl_resource_put(&pd->res);
}

/* On return those that were unused at the call have gone, whichever thread saw to that. */
void ibtl_destroy_unused_addresses(struct ibtl_pd *pd)
{
	struct ibtl_address *address, *next;

	mutex_lock(&pd->address_lock);
	llist_for_each_entry_safe(address, next, llist_del_all(&pd->unused_addresses),
				  unused_node) {
		ibtl_destroy_ah(address->ah);
		kfree_rcu(address, rcu);
	}
	mutex_unlock(&pd->address_lock);
}

/* If the domain has been destroyed meanwhile, that has left nothing to do. */
static void address_work(struct work_struct *work)
{
	struct ibtl_pd *pd = container_of(work, struct ibtl_pd, address_work);

	ibtl_destroy_unused_addresses(pd);
	ibtl_resource_put(&pd->res);
}

void ibtl_addresses_init(struct ibtl_pd *pd)
{
	mutex_init(&pd->address_lock);
	INIT_WORK(&pd->address_work, address_work);
}
