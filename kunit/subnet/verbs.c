// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains and address handles. */

#include "node.h"

static int keep_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	to_ah(ibah)->attr = *init->ah_attr;
	return 0;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ibah)->attr;
	attr->grh.sgid_attr = NULL;
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	WARN(READ_ONCE(to_ah(ibah)->queued), "an address handle goes under a queued send\n");
	return 0;
}

const struct ib_device_ops node_verbs = {
	.alloc_pd = keep_pd,
	.create_ah = create_ah,
	.dealloc_pd = keep_pd,
	.destroy_ah = destroy_ah,
	.process_mad = sma_process_mad,
	.query_ah = query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, node_ah, ibah),
	.size_ib_pd = sizeof(struct ib_pd),
};
