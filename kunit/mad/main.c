// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

MODULE_DESCRIPTION("KUnit suites for ibtl_mad and ibtl_dm");
MODULE_LICENSE("GPL");
