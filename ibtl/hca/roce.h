/* SPDX-License-Identifier: GPL-2.0-only */
/* What ib_core's address calls need on RoCE. On other link layers these add nothing to them. */
#ifndef IBTL_HCA_ROCE_H
#define IBTL_HCA_ROCE_H

#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>
#include <ibtl/address.h>

struct ibtl_hca;

/* gid_attr.c; each function that may drop the last reference on a GID slot goes through these */
void ibtl_put_gid_attr(const struct ib_gid_attr *attr);
const struct ib_gid_attr *ibtl_get_gid_attr_if(struct ib_device *ibdev, u32 port, u32 index,
					       const union ib_gid *gid);
const struct ib_gid_attr *ibtl_find_gid_attr(struct ib_device *ibdev, u32 port,
					     const union ib_gid *gid);
const struct ib_gid_attr *ibtl_get_source_attr(struct ib_device *ibdev, u32 port,
					       const struct ibt_adds_vect *av);

/* @attr may be NULL. */
static inline const struct ib_gid_attr *ibtl_hold_gid_attr(const struct ib_gid_attr *attr)
{
	if (attr)
		rdma_hold_gid_attr(attr);
	return attr;
}

static inline void ibtl_destroy_ah(struct ib_ah *ah)
{
	const struct ib_gid_attr *source = ibtl_hold_gid_attr(ah->sgid_attr);

	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (source)
		ibtl_put_gid_attr(source);
}

static inline void ibtl_destroy_ah_attr(struct rdma_ah_attr *route)
{
	const struct ib_gid_attr *source = ibtl_hold_gid_attr(route->grh.sgid_attr);

	rdma_destroy_ah_attr(route);
	ibtl_put_gid_attr(source);
}

int ibtl_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask);
int ibtl_destroy_qp(struct ib_qp *qp);

/* neighbour.c */
struct ibtl_neighbour {
	u8 mac[ETH_ALEN];
	u8 hop_limit;
};

#define IBTL_DEFAULT_HOP_LIMIT	64
#define IBTL_IPOIB_GID_OFFSET	4	/* in a link address */

int ibtl_find_neighbour(struct ibtl_hca *hca, const struct ib_gid_attr *source,
			const union ib_gid *peer, struct ibtl_neighbour *neighbour);
int ibtl_find_ipoib_neighbour(struct ibtl_hca *hca, struct net *net, int ifindex,
			      const union ib_gid *own, const union ib_gid *peer, union ib_gid *gid);
int ibtl_route_source(struct net *net, int ifindex, const union ib_gid *peer, union ib_gid *source);
struct ib_ah *ibtl_resolve_and_create_ah(struct ib_pd *pd, struct rdma_ah_attr *route);
int ibtl_init_ah_attr_from_wc(struct ib_device *ibdev, u32 port, const struct ib_wc *wc,
			      const struct ib_grh *grh, struct rdma_ah_attr *route);

#endif /* IBTL_HCA_ROCE_H */
