// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

MODULE_DESCRIPTION("Has the name of Linux's SRP target, and does nothing");
MODULE_LICENSE("GPL");
