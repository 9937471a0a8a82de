// SPDX-License-Identifier: GPL-2.0-only
/* UD destinations. */

#include "verbs/channel.h"

static void replace_address(struct ibtl_dest *dest, struct ibtl_address *address)
{
	/* The caller has the resource to itself, by its lock or by the owner's device_rwsem. */
	ibtl_address_put(rcu_replace_pointer(dest->address, address, true));
	/* At once, so that a client that aims in a loop cannot outrun the work item. */
	ibtl_destroy_unused_addresses(dest->pd);
}

static int destroy_dest(struct ibtl_resource *res)
{
	replace_address(container_of(res, struct ibtl_dest, res), NULL);
	return 0;
}

static const struct ibtl_resource_ops dest_ops = {
	.kind = IBTL_UD_DEST,
	.invalid = IBT_UD_DEST_HDL_INVALID,
	.destroy = destroy_dest,
};

ibt_status_t ibt_alloc_ud_dest(ibt_hca_hdl_t hca, ibt_ud_dest_flags_t flags, ibt_pd_hdl_t pd,
			       ibt_ud_dest_hdl_t *result)
{
	struct ibtl_dest *dest;
	ibt_status_t status;

	status = ibtl_check_making(hca, result, true) ?:
		 ibtl_check_flags(flags, 0, IBT_UD_DEST_USER_MAP | IBT_UD_DEST_DEFER_ALLOC);
	if (status)
		return status;

	dest = kzalloc(sizeof(*dest), GFP_KERNEL);
	status = ibtl_begin_resource(ibtl_res(dest), &dest_ops, hca);
	if (status)
		return status;

	dest->pd = pd;
	if (!ibtl_resource_need(&dest->res, ibtl_res(pd)))
		return ibtl_resource_finish(&dest->res, IBT_PD_HDL_INVALID);
	*result = &dest->public;
	return ibtl_resource_finish(&dest->res, IBT_SUCCESS);
}

/* A server aims at the same sender again and again, and each new handle would linger. */
static bool is_followed(struct ibtl_dest *dest, const struct rdma_ah_attr *route,
			const struct ibt_adds_vect *vector)
{
	struct ibtl_address *now = rcu_dereference_protected(dest->address,
							     lockdep_is_held(&dest->res.lock));

	return now && !memcmp(vector, &dest->vector, sizeof(*vector)) &&
	       now->ah->sgid_attr == route->grh.sgid_attr &&
	       (route->type != RDMA_AH_ATTR_TYPE_ROCE ||
		!memcmp(now->mac, route->roce.dmac, ETH_ALEN));
}

/* Takes @route over. */
static ibt_status_t follow_route(struct ibtl_dest *dest, struct rdma_ah_attr *route)
{
	struct ibtl_address *address = NULL;
	ibt_status_t status = IBT_SUCCESS;
	struct ibt_adds_vect vector;

	ibtl_route_to_vector(route, &vector);
	if (!is_followed(dest, route, &vector))
		status = ibtl_address_create(dest->pd, route, &address);
	if (address) {
		memcpy(&dest->vector, &vector, sizeof(vector));
		replace_address(dest, address);
	}
	ibtl_destroy_ah_attr(route);
	return status;
}

static void set_peer(struct ibtl_dest *dest, u32 qkey, u32 qpn)
{
	WRITE_ONCE(dest->public.ud_qkey, qkey);
	WRITE_ONCE(dest->public.ud_dst_qpn, qpn);
}

ibt_status_t ibt_modify_ud_dest(ibt_ud_dest_hdl_t public, ib_qkey_t qkey, ib_qpn_t qpn,
				ibt_adds_vect_t *av)
{
	struct ibtl_dest *dest = ibtl_dest_of(public);
	ibt_status_t status = IBT_SUCCESS;
	struct rdma_ah_attr route;

	if (!ibtl_resource_lock(ibtl_res(dest)))
		return IBT_UD_DEST_HDL_INVALID;

	if (av) {
		status = ibtl_route_from_vector(dest->pd, av->av_port_num, av, &route);
		if (!status)
			status = follow_route(dest, &route);
	}
	if (!status)
		set_peer(dest, qkey, qpn);
	ibtl_resource_unlock(&dest->res);
	return status;
}

ibt_status_t ibt_modify_reply_ud_dest(ibt_channel_hdl_t chan, ibt_ud_dest_hdl_t public,
				      ib_qkey_t qkey, ibt_wc_t *wc, ib_vaddr_t buf)
{
	struct ibtl_dest *dest = ibtl_dest_of(public);
	struct rdma_ah_attr route;
	ibt_status_t status;
	u32 port;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;
	port = chan->path.cep_hca_port_num;
	qkey = qkey ?: chan->qkey;
	ibtl_resource_unlock(&chan->res);

	if (chan->transport != IBT_UD_SRV)
		return IBT_CHAN_SRV_TYPE_INVALID;
	if (!wc)
		return IBT_INVALID_PARAM;
	if (!dest || dest->res.owner != chan->res.owner)
		return IBT_UD_DEST_HDL_INVALID;
	if (!ibtl_resource_lock(&dest->res))
		return IBT_UD_DEST_HDL_INVALID;

	status = ibtl_route_to_sender(dest->pd, port, wc, (void *)(uintptr_t)buf, &route);
	if (!status)
		status = follow_route(dest, &route);
	if (!status)
		set_peer(dest, qkey, wc->wc_qpn);
	ibtl_resource_unlock(&dest->res);
	return status;
}

ibt_status_t ibt_query_ud_dest(ibt_ud_dest_hdl_t public, ibt_ud_dest_query_attr_t *attr)
{
	struct ibtl_dest *dest = ibtl_dest_of(public);

	if (!ibtl_resource_lock(ibtl_res(dest)))
		return IBT_UD_DEST_HDL_INVALID;
	if (attr)
		*attr = (struct ibt_ud_dest_query_attr){
			.ud_hca_hdl = ibtl_resource_handle(&dest->res),
			.ud_dst_qpn = public->ud_dst_qpn,
			.ud_qkey = public->ud_qkey,
			.ud_addr_vect = dest->vector,
			.ud_pd = dest->pd,
		};
	ibtl_resource_unlock(&dest->res);
	return attr ? IBT_SUCCESS : IBT_INVALID_PARAM;
}

ibt_status_t ibt_free_ud_dest(ibt_ud_dest_hdl_t public)
{
	might_sleep();
	return public ? ibtl_resource_free(&ibtl_dest_of(public)->res) : IBT_UD_DEST_HDL_INVALID;
}
