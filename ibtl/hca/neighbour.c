// SPDX-License-Identifier: GPL-2.0-only
/*
 * ib_core asks for a peer's MAC address and only then listens for the answer. One that comes at
 * once is missed, and found when the timeout of a second has run out. So ask first, with timeouts
 * that start short. ib_core's own lookup then finds the neighbour in the table.
 */

#include <rdma/ib_addr.h>

#include "compat.h"
#include "hca/roce.h"

#define FIRST_TIMEOUT_MS	8
#define LAST_TIMEOUT_MS		512	/* together they make a second */
#define NO_VLAN			0xffff

struct lookup {
	struct completion done;
	int status;
};

static void lookup_done(int status, struct sockaddr *source, struct rdma_dev_addr *found,
			void *context)
{
	struct lookup *lookup = context;

	lookup->status = status;
	complete(&lookup->done);
}

static int look_up(const struct ib_gid_attr *source, const union ib_gid *peer, u32 timeout_ms)
{
	struct rdma_dev_addr found = { .net = &init_net, .sgid_attr = source };
	struct sockaddr_in6 from, to;
	struct lookup lookup;
	int err;

	rdma_gid2ip((struct sockaddr *)&from, &source->gid);
	rdma_gid2ip((struct sockaddr *)&to, peer);
	init_completion(&lookup.done);
	err = rdma_resolve_ip((struct sockaddr *)&from, (struct sockaddr *)&to, &found, timeout_ms,
			      lookup_done, true, &lookup);
	if (err)
		return err;

	wait_for_completion(&lookup.done);
	return lookup.status;
}

/* False if the peer is silent. Other failures are left for ib_core's lookup to report. */
static bool peer_answers(const struct ib_gid_attr *source, const union ib_gid *peer)
{
	struct in6_addr address;
	u32 timeout_ms;

	/* These MAC addresses follow from the GID. */
	memcpy(&address, peer, sizeof(address));
	if (rdma_is_multicast_addr(&address) ||
	    (source->gid_type == IB_GID_TYPE_ROCE && rdma_link_local_addr(&address)))
		return true;

	for (timeout_ms = FIRST_TIMEOUT_MS; timeout_ms <= LAST_TIMEOUT_MS; timeout_ms *= 2)
		if (look_up(source, peer, timeout_ms) != -ETIMEDOUT)
			return true;
	return false;
}

/* On RoCE it fills in the MAC address and the hop limit of @route. */
struct ib_ah *ibtl_resolve_and_create_ah(struct ib_pd *pd, struct rdma_ah_attr *route)
{
	const struct ib_gid_attr *source;
	bool answered;

	if (route->type == RDMA_AH_ATTR_TYPE_ROCE && (route->ah_flags & IB_AH_GRH)) {
		source = rdma_get_gid_attr(pd->device, route->port_num, route->grh.sgid_index);
		if (IS_ERR(source))
			return ERR_CAST(source);
		answered = peer_answers(source, &route->grh.dgid);
		ibtl_put_gid_attr(source);
		if (!answered)
			return ERR_PTR(-ETIMEDOUT);
	}

	/* The one exported way to ib_core's lookup by a source GID's namespace and interface. */
	return rdma_create_user_ah(pd, route, NULL);
}

IBTL_EXPORT_INTERNAL(ibtl_resolve_and_create_ah);

/* True also if it is not clear which interface to ask on. */
static bool sender_answers(struct ib_device *ibdev, u32 port, const struct ib_wc *wc,
			   const struct ib_grh *grh)
{
	u16 vlan, wanted = wc->wc_flags & IB_WC_WITH_VLAN ? wc->vlan_id : NO_VLAN;
	const struct ib_gid_attr *source;
	union ib_gid sender, own;
	bool answered = true;

	if (!rdma_protocol_roce(ibdev, port) || !(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE) ||
	    ib_get_gids_from_rdma_hdr((const union rdma_network_hdr *)grh, wc->network_hdr_type,
				      &sender, &own))
		return true;

	source = rdma_find_gid_by_port(ibdev, &own, ib_network_to_gid_type(wc->network_hdr_type),
				       port, NULL);
	if (IS_ERR(source))
		return true;
	if (!rdma_read_gid_l2_fields(source, &vlan, NULL) && vlan == wanted)
		answered = peer_answers(source, &sender);
	ibtl_put_gid_attr(source);
	return answered;
}

int ibtl_init_ah_attr_from_wc(struct ib_device *ibdev, u32 port, const struct ib_wc *wc,
			      const struct ib_grh *grh, struct rdma_ah_attr *route)
{
	if (!sender_answers(ibdev, port, wc, grh))
		return -ETIMEDOUT;
	return ib_init_ah_attr_from_wc(ibdev, port, wc, grh, route);
}

IBTL_EXPORT_INTERNAL(ibtl_init_ah_attr_from_wc);
