// SPDX-License-Identifier: GPL-2.0-only
/* Paths, nodes, groups and notices: from the subnet administrator, or on RoCE the IP stack. */

#include <linux/module.h>

#include "build.h"
#include "sa/group.h"
#include "sa/notice.h"

static void module_gone(struct module *mod)
{
	sa_cancel_handlers_in(mod);
	sa_close_sessions_of(mod);
	sa_leave_groups_of(mod);
}

static struct ibtl_module_listener listener = {
	.module_gone = module_gone,
};

static int __init sa_init(void)
{
	int err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);

	if (err)
		return err;
	err = sa_jobs_init();
	if (err)
		return err;
	err = sa_sysfs_init();
	if (err)
		goto exit_jobs;
	err = sa_ports_init();
	if (err)
		goto exit_sysfs;

	ib_sa_register_client(&sa_group_client);
	sa_notices_init();
	ibtl_add_module_listener(&listener);
	return 0;

exit_sysfs:
	sa_sysfs_exit();
exit_jobs:
	sa_jobs_exit();
	return err;
}
module_init(sa_init);

static void __exit sa_exit(void)
{
	/* What is left came through pointers to the calls, so its module was not known. */
	sa_close_sessions_of(NULL);
	sa_notices_exit();
	/* First, since a job uses the ports' client. */
	sa_jobs_exit();
	sa_ports_exit();
	ibtl_remove_module_listener(&listener);
	sa_leave_groups_of(NULL);
	ib_sa_unregister_client(&sa_group_client);
	sa_sysfs_exit();
}
module_exit(sa_exit);

MODULE_DESCRIPTION("The illumos calls for paths, multicast and the subnet administrator");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
