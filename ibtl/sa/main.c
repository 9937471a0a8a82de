// SPDX-License-Identifier: GPL-2.0-only
/* Paths. RoCE has no subnet administrator: a GID is an address, and the IP stack has the route. */

#include <linux/module.h>

#include "build.h"
#include "sa/sa.h"

static int __init sa_init(void)
{
	return ibtl_check_build(THIS_MODULE, IBTL_BUILD) ?: sa_async_init();
}
module_init(sa_init);

static void __exit sa_exit(void)
{
	sa_async_exit();
}
module_exit(sa_exit);

MODULE_DESCRIPTION("The illumos path lookups, for RoCE");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
