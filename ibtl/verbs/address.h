/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_ADDRESS_H
#define IBTL_VERBS_ADDRESS_H

#include "hca/roce.h"
#include "verbs/pd.h"

/*
 * An address handle. Most drivers cannot modify one, and some read it only when
 * the packet leaves, so it lasts until its destination and its sends let go.
 */
struct ibtl_address {
	struct ib_ah *ah;
	struct ibtl_pd *pd;		/* outlasts all that can hold a reference */
	u8 mac[ETH_ALEN];		/* the peer's, on RoCE */
	refcount_t refs;
	struct llist_node unused_node;
	struct rcu_head rcu;
};

/* Each of these gives a route for ibtl_destroy_ah_attr(), if it succeeds. */
ibt_status_t ibtl_route_from_vector(struct ibtl_pd *pd, u32 port, const struct ibt_adds_vect *av,
				    struct rdma_ah_attr *route);
ibt_status_t ibtl_route_to_sender(struct ibtl_pd *pd, u32 port, const struct ibt_wc *wc,
				  const void *grh, struct rdma_ah_attr *route);
void ibtl_route_to_vector(const struct rdma_ah_attr *route, struct ibt_adds_vect *av);

ibt_status_t ibtl_address_create(struct ibtl_pd *pd, struct rdma_ah_attr *route,
				 struct ibtl_address **result);
void ibtl_address_put(struct ibtl_address *address);
void ibtl_addresses_init(struct ibtl_pd *pd);
void ibtl_destroy_unused_addresses(struct ibtl_pd *pd);

#endif /* IBTL_VERBS_ADDRESS_H */
