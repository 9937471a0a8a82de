// SPDX-License-Identifier: GPL-2.0-only
/* hcaN/limits: the device's own, under the names that ibv_devinfo gives them. */

#include "sysfs/view.h"

/* @value is an expression of "attr", which ib_core never changes. */
#define LIMIT_ATTR_OF(name, value)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *unused, char *buf)\
{											\
	const struct ib_device_attr *attr = &ibtl_view_hca(dev)->owner.ibdev->attrs;	\
											\
	return sysfs_emit(buf, "%llu\n", (u64)(value));					\
}											\
static DEVICE_ATTR_RO(name)

#define LIMIT_ATTR(name) LIMIT_ATTR_OF(name, attr->name)

LIMIT_ATTR(max_mr_size);
LIMIT_ATTR(page_size_cap);
LIMIT_ATTR(max_qp);
LIMIT_ATTR(max_qp_wr);
LIMIT_ATTR_OF(max_sge, min(attr->max_send_sge, attr->max_recv_sge));
LIMIT_ATTR(max_sge_rd);
LIMIT_ATTR(max_cq);
LIMIT_ATTR(max_cqe);
LIMIT_ATTR(max_mr);
LIMIT_ATTR(max_pd);
LIMIT_ATTR(max_qp_rd_atom);
LIMIT_ATTR(max_res_rd_atom);
LIMIT_ATTR(max_qp_init_rd_atom);
LIMIT_ATTR(max_mw);
LIMIT_ATTR(max_mcast_grp);
LIMIT_ATTR(max_mcast_qp_attach);
LIMIT_ATTR(max_total_mcast_qp_attach);
LIMIT_ATTR(max_ah);
LIMIT_ATTR(max_srq);
LIMIT_ATTR(max_srq_wr);
LIMIT_ATTR(max_srq_sge);
LIMIT_ATTR(max_pkeys);
LIMIT_ATTR(local_ca_ack_delay);

static struct attribute *limit_attrs[] = {
	&dev_attr_max_mr_size.attr,
	&dev_attr_page_size_cap.attr,
	&dev_attr_max_qp.attr,
	&dev_attr_max_qp_wr.attr,
	&dev_attr_max_sge.attr,
	&dev_attr_max_sge_rd.attr,
	&dev_attr_max_cq.attr,
	&dev_attr_max_cqe.attr,
	&dev_attr_max_mr.attr,
	&dev_attr_max_pd.attr,
	&dev_attr_max_qp_rd_atom.attr,
	&dev_attr_max_res_rd_atom.attr,
	&dev_attr_max_qp_init_rd_atom.attr,
	&dev_attr_max_mw.attr,
	&dev_attr_max_mcast_grp.attr,
	&dev_attr_max_mcast_qp_attach.attr,
	&dev_attr_max_total_mcast_qp_attach.attr,
	&dev_attr_max_ah.attr,
	&dev_attr_max_srq.attr,
	&dev_attr_max_srq_wr.attr,
	&dev_attr_max_srq_sge.attr,
	&dev_attr_max_pkeys.attr,
	&dev_attr_local_ca_ack_delay.attr,
	NULL,
};

const struct attribute_group ibtl_limits_group = {
	.name = "limits",
	.attrs = limit_attrs,
};
