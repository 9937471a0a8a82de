// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reference on a GID pins its slot. When the MAC address changes, ib_core deletes the default
 * GIDs and adds the new ones, and gives up for good on one whose slot is pinned. That would harm
 * every user of the host, so whoever lets go of a slot looks whether it must be filled again.
 */

#include "compat.h"
#include "hca/registry.h"
#include "hca/roce.h"
#include "port/netdev.h"

/* @attr may be NULL. */
void ibtl_put_gid_attr(const struct ib_gid_attr *attr)
{
	struct ib_device *ibdev;
	struct ibtl_hca *hca;
	union ib_gid gid;
	u32 port, index;

	if (!attr)
		return;

	ibdev = attr->device;
	port = attr->port_num;
	index = attr->index;
	rdma_put_gid_attr(attr);
	if (index >= ibtl_count_default_gids(ibdev, port) ||
	    !rdma_query_gid(ibdev, port, index, &gid))
		return;

	rcu_read_lock();
	hca = ibtl_hca_tryget(ibtl_hca_of_device_rcu(&ibdev->dev));
	rcu_read_unlock();
	if (hca)
		ibtl_port_restore_gids(ibtl_hca_port(hca, port));
	ibtl_hca_put(hca);
}

IBTL_EXPORT_INTERNAL(ibtl_put_gid_attr);

/* The slot with a reference if it holds @gid, else NULL. */
const struct ib_gid_attr *ibtl_get_gid_attr_if(struct ib_device *ibdev, u32 port, u32 index,
					       const union ib_gid *gid)
{
	const struct ib_gid_attr *attr;
	union ib_gid found;

	/* This pins no slot that holds another. */
	if (rdma_query_gid(ibdev, port, index, &found) || memcmp(&found, gid, sizeof(found)))
		return NULL;

	attr = rdma_get_gid_attr(ibdev, port, index);
	if (IS_ERR(attr))
		return NULL;
	if (!memcmp(&attr->gid, gid, sizeof(*gid)))
		return attr;
	ibtl_put_gid_attr(attr);
	return NULL;
}

IBTL_EXPORT_INTERNAL(ibtl_get_gid_attr_if);

static bool is_source(const struct ib_gid_attr *attr)
{
	struct net_device *ndev;
	bool usable;

	if (!rdma_protocol_roce(attr->device, attr->port_num))
		return true;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(attr);
	usable = !IS_ERR(ndev) && net_eq(dev_net(ndev), &init_net) && ibtl_netdev_is_up(ndev);
	rcu_read_unlock();
	return usable;
}

/*
 * The best slot to send from as @gid in the initial namespace, with a reference, or NULL. It asks
 * ib_core, since the cache is a moment behind. An address handle cannot name a slot above 255.
 */
const struct ib_gid_attr *ibtl_find_gid_attr(struct ib_device *ibdev, u32 port,
					     const union ib_gid *gid)
{
	u32 index, count = min(ib_port_immutable_read(ibdev, port)->gid_tbl_len, U8_MAX + 1);
	const struct ib_gid_attr *attr, *best = NULL;

	for (index = 0; index < count; index++) {
		attr = ibtl_get_gid_attr_if(ibdev, port, index, gid);
		if (attr && is_source(attr) && (!best || attr->gid_type > best->gid_type))
			swap(attr, best);
		ibtl_put_gid_attr(attr);
		if (best && best->gid_type != IB_GID_TYPE_ROCE)
			break;
	}
	return best;
}

IBTL_EXPORT_INTERNAL(ibtl_find_gid_attr);

/* The slot that @av sends from, with a reference, or NULL. */
const struct ib_gid_attr *ibtl_get_source_attr(struct ib_device *ibdev, u32 port,
					       const struct ibt_adds_vect *av)
{
	union ib_gid gid = ibtl_wire_gid(av->av_sgid);
	const struct ib_gid_attr *source = NULL;

	/* Addresses move between slots, so the slot is only a hint. */
	if (rdma_protocol_roce(ibdev, port) && !ibtl_gid_is_zero(&av->av_sgid)) {
		if (av->av_sgid_ix <= U8_MAX)
			source = ibtl_get_gid_attr_if(ibdev, port, av->av_sgid_ix, &gid);
		return source ?: ibtl_find_gid_attr(ibdev, port, &gid);
	}

	if (av->av_sgid_ix <= U8_MAX)
		source = rdma_get_gid_attr(ibdev, port, av->av_sgid_ix);
	return IS_ERR(source) ? NULL : source;
}

IBTL_EXPORT_INTERNAL(ibtl_get_source_attr);

/* A new address lets go of the old one's slot. */
int ibtl_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	const struct ib_gid_attr *old =
		ibtl_hold_gid_attr(mask & IB_QP_AV ? qp->av_sgid_attr : NULL);
	int err = ib_modify_qp(qp, attr, mask);

	ibtl_put_gid_attr(old);
	return err;
}

int ibtl_destroy_qp(struct ib_qp *qp)
{
	const struct ib_gid_attr *source = ibtl_hold_gid_attr(qp->av_sgid_attr);
	int err = ib_destroy_qp(qp);

	ibtl_put_gid_attr(source);
	return err;
}
