// SPDX-License-Identifier: GPL-2.0-only
/* This file sees the public headers alone, as ../exports.c does. */

#include <linux/export.h>
#include <ibtl/ibtl.h>

EXPORT_SYMBOL_GPL(ibt_get_ip_paths);
EXPORT_SYMBOL_GPL(ibt_get_paths);
EXPORT_SYMBOL_GPL(ibt_aget_paths);
EXPORT_SYMBOL_GPL(ibt_aget_ip_paths);
EXPORT_SYMBOL_GPL(ibt_get_src_ip);
EXPORT_SYMBOL_GPL(ibt_free_srcip_info);
