/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SYSFS_VIEW_H
#define IBTL_SYSFS_VIEW_H

#include "compat.h"
#include "hca/hca.h"
#include "sysfs/window.h"

/* hca_view.c */
int ibtl_sysfs_init(void);
void ibtl_sysfs_exit(void);
int ibtl_view_add(struct ibtl_hca *hca);
void ibtl_view_remove(struct ibtl_hca *hca);
void ibtl_view_report(struct ibtl_hca *hca, const struct ibtl_port_update *update);
struct ibtl_hca *ibtl_view_hca(const struct device *dev);

/* limits.c */
extern const struct attribute_group ibtl_limits_group;

/* port_view.c */
struct kobject *ibtl_port_view_add(struct ibtl_port *port, struct kobject *parent);
const char *ibtl_state_name(const struct ibtl_snapshot *snap);

/* uevent.c */
void ibtl_send_uevent(struct device *dev, struct ibtl_hca *hca,
		      const struct ibtl_port_update *update);
void ibtl_send_port_states(struct device *dev, struct ibtl_hca *hca);

#endif /* IBTL_SYSFS_VIEW_H */
