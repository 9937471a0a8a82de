// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reference on a GID pins its slot. When the MAC address changes, ib_core deletes the default
 * GIDs and adds the new ones, and gives up for good on one whose slot is pinned. That would harm
 * every user of the host, so whoever lets go of a slot looks whether it must be filled again.
 */

#include "compat.h"
#include "hca/registry.h"
#include "hca/roce.h"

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
