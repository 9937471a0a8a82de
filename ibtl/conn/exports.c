// SPDX-License-Identifier: GPL-2.0-only
/* This file sees the public headers alone, as ../exports.c does. */

#include <linux/export.h>
#include <ibtl/ibtl.h>

EXPORT_SYMBOL_GPL(ibt_open_rc_channel);
EXPORT_SYMBOL_GPL(ibt_close_rc_channel);
EXPORT_SYMBOL_GPL(ibt_prime_close_rc_channel);
EXPORT_SYMBOL_GPL(ibt_recycle_rc);
EXPORT_SYMBOL_GPL(ibt_cm_delay);
EXPORT_SYMBOL_GPL(ibt_cm_proceed);
EXPORT_SYMBOL_GPL(ibt_cm_ud_proceed);
EXPORT_SYMBOL_GPL(ibt_register_service);
EXPORT_SYMBOL_GPL(ibt_deregister_service);
EXPORT_SYMBOL_GPL(ibt_bind_service);
EXPORT_SYMBOL_GPL(ibt_unbind_service);
EXPORT_SYMBOL_GPL(ibt_unbind_all_services);
EXPORT_SYMBOL_GPL(ibt_request_ud_dest);
EXPORT_SYMBOL_GPL(ibt_ud_get_dqpn);
EXPORT_SYMBOL_GPL(ibt_get_ip_sid);
EXPORT_SYMBOL_GPL(ibt_release_ip_sid);
EXPORT_SYMBOL_GPL(ibt_get_ip_protocol_num);
EXPORT_SYMBOL_GPL(ibt_get_ip_dst_port);
EXPORT_SYMBOL_GPL(ibt_format_ip_private_data);
EXPORT_SYMBOL_GPL(ibt_get_ip_data);
EXPORT_SYMBOL_GPL(ibt_set_alt_path);
EXPORT_SYMBOL_GPL(ibt_migrate_path);
EXPORT_SYMBOL_GPL(ibt_cm_reason_name);
