// SPDX-License-Identifier: GPL-2.0-only
/*
 * ib_core asks for a peer's MAC address and only then listens for the answer. One that comes at
 * once is missed, and found when the timeout of a second has run out. So ask first, with timeouts
 * that start short. ib_core's own lookup then finds the neighbour in the table.
 */

#include <linux/if_arp.h>
#include <rdma/ib_addr.h>

#include "compat.h"
#include "hca/hca.h"
#include "hca/roce.h"

#define FIRST_TIMEOUT_MS	8
#define LAST_TIMEOUT_MS		512	/* together they make a second */
#define SLICE_MS		50
#define PATIENCE		(3 * HZ)
#define NO_VLAN			0xffff

struct lookup {
	struct rdma_dev_addr found;
	struct sockaddr_in6 from;	/* has room for either family */
	struct completion done;
	int status;
};

static void lookup_done(int status, struct sockaddr *source, struct rdma_dev_addr *found,
			void *context)
{
	struct lookup *lookup = context;

	memcpy(&lookup->from, source, rdma_addr_size(source));
	lookup->status = status;
	complete(&lookup->done);
}

/* From found.sgid_attr if that is set, else from lookup->from, or else as the route says. */
static int run_lookup(struct lookup *lookup, const union ib_gid *peer, u32 timeout_ms)
{
	const struct ib_gid_attr *source = lookup->found.sgid_attr;
	struct sockaddr *from = (struct sockaddr *)&lookup->from;
	struct sockaddr_in6 to;
	int err;

	if (source)
		rdma_gid2ip(from, &source->gid);
	rdma_gid2ip((struct sockaddr *)&to, peer);
	if (!from->sa_family)
		from = NULL;
	init_completion(&lookup->done);
	err = rdma_resolve_ip(from, (struct sockaddr *)&to, &lookup->found, timeout_ms, lookup_done,
			      source, lookup);
	if (err)
		return err;

	wait_for_completion(&lookup->done);
	return lookup->status;
}

/* -ETIMEDOUT after 3 s of silence, and -ENODEV as soon as the HCA is being removed. */
static int wait_for_neighbour(struct ibtl_hca *hca, struct lookup *lookup, const union ib_gid *peer)
{
	const struct rdma_dev_addr wanted = lookup->found;
	unsigned long deadline = jiffies + PATIENCE;
	u32 timeout_ms = FIRST_TIMEOUT_MS;
	int err;

	do {
		if (READ_ONCE(hca->leaving))
			return -ENODEV;
		lookup->found = wanted;
		err = run_lookup(lookup, peer, timeout_ms);
		timeout_ms = min_t(u32, 2 * timeout_ms, SLICE_MS);
	} while (err == -ETIMEDOUT && time_before(jiffies, deadline));
	return err;
}

static int look_up(const struct ib_gid_attr *source, const union ib_gid *peer, u32 timeout_ms)
{
	struct lookup lookup = { .found = { .net = &init_net, .sgid_attr = source } };

	return run_lookup(&lookup, peer, timeout_ms);
}

/* The address from which the IP stack would send to @peer; by that interface, unless it is 0. */
int ibtl_route_source(struct net *net, int ifindex, const union ib_gid *peer, union ib_gid *source)
{
	struct lookup lookup = { .found = { .net = net, .bound_dev_if = ifindex } };
	int err = run_lookup(&lookup, peer, 0);

	/* The neighbour need not have answered. */
	if (err && err != -ETIMEDOUT)
		return err;
	return rdma_ip2gid((struct sockaddr *)&lookup.from, source);
}

IBTL_EXPORT_INTERNAL(ibtl_route_source);

/* The caller has a reference on @hca, which is @source's. Errors are as wait_for_neighbour()'s. */
int ibtl_find_neighbour(struct ibtl_hca *hca, const struct ib_gid_attr *source,
			const union ib_gid *peer, struct ibtl_neighbour *neighbour)
{
	struct lookup lookup = { .found = { .net = &init_net, .sgid_attr = source } };
	struct in6_addr address;
	int err;

	neighbour->hop_limit = IBTL_DEFAULT_HOP_LIMIT;
	if (!memcmp(&source->gid, peer, sizeof(*peer)))
		return rdma_read_gid_l2_fields(source, NULL, neighbour->mac);

	memcpy(&address, peer, sizeof(address));
	if (source->gid_type == IB_GID_TYPE_ROCE && rdma_link_local_addr(&address)) {
		rdma_get_ll_mac(&address, neighbour->mac);
		return 0;
	}

	err = wait_for_neighbour(hca, &lookup, peer);
	if (err)
		return err;
	/* The route has a gateway, which version 1 cannot pass. */
	if (lookup.found.network != RDMA_NETWORK_IB && source->gid_type == IB_GID_TYPE_ROCE)
		return -ENETUNREACH;

	memcpy(neighbour->mac, lookup.found.dst_dev_addr, ETH_ALEN);
	neighbour->hop_limit = lookup.found.hoplimit;
	return 0;
}

IBTL_EXPORT_INTERNAL(ibtl_find_neighbour);

/* The same for the GID of an IPoIB interface's neighbour. @own and @peer are IP addresses. */
int ibtl_find_ipoib_neighbour(struct ibtl_hca *hca, struct net *net, int ifindex,
			      const union ib_gid *own, const union ib_gid *peer, union ib_gid *gid)
{
	struct lookup lookup = { .found = { .net = net, .bound_dev_if = ifindex } };
	int err;

	rdma_gid2ip((struct sockaddr *)&lookup.from, own);
	err = wait_for_neighbour(hca, &lookup, peer);
	if (err)
		return err;
	if (lookup.found.dev_type != ARPHRD_INFINIBAND)
		return -ENETUNREACH;

	memcpy(gid, lookup.found.dst_dev_addr + IBTL_IPOIB_GID_OFFSET, sizeof(*gid));
	return 0;
}

IBTL_EXPORT_INTERNAL(ibtl_find_ipoib_neighbour);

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
