// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "build.h"
#include "conn/connection.h"

static int __init conn_init(void)
{
	int err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);

	if (err)
		return err;
	err = conn_clients_init();
	if (err)
		return err;
	err = conn_devices_init();
	if (err)
		goto exit_clients;
	err = conn_sysfs_init();
	if (err)
		goto exit_devices;
	return 0;

exit_devices:
	conn_devices_exit();
exit_clients:
	conn_clients_exit();
	return err;
}
module_init(conn_init);

static void __exit conn_exit(void)
{
	conn_sysfs_exit();
	conn_devices_exit();
	conn_clients_exit();
	conn_ip_exit();
}
module_exit(conn_exit);

MODULE_DESCRIPTION("The illumos connection manager on ib_cm");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
