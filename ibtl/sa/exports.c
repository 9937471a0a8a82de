// SPDX-License-Identifier: GPL-2.0-only
/* This file sees the public headers alone, as ../exports.c does. */

#include <linux/export.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

EXPORT_SYMBOL_GPL(ibt_get_ip_paths);
EXPORT_SYMBOL_GPL(ibt_get_paths);
EXPORT_SYMBOL_GPL(ibt_aget_paths);
EXPORT_SYMBOL_GPL(ibt_aget_ip_paths);
EXPORT_SYMBOL_GPL(ibt_get_alt_path);
EXPORT_SYMBOL_GPL(ibt_get_ip_alt_path);
EXPORT_SYMBOL_GPL(ibt_get_src_ip);
EXPORT_SYMBOL_GPL(ibt_free_srcip_info);
EXPORT_SYMBOL_GPL(ibt_gid_to_node_info);
EXPORT_SYMBOL_GPL(ibt_lid_to_node_info);
EXPORT_SYMBOL_GPL(ibt_get_companion_port_gids);
EXPORT_SYMBOL_GPL(ibt_register_subnet_notices);
EXPORT_SYMBOL_GPL(ibt_join_mcg);
EXPORT_SYMBOL_GPL(__ibt_join_mcg);
EXPORT_SYMBOL_GPL(ibt_leave_mcg);
EXPORT_SYMBOL_GPL(__ibt_leave_mcg);
EXPORT_SYMBOL_GPL(ibt_query_mcg);
EXPORT_SYMBOL_GPL(ibt_free_mcg_info);
EXPORT_SYMBOL_GPL(ibmf_sa_session_open);
EXPORT_SYMBOL_GPL(__ibmf_sa_session_open);
EXPORT_SYMBOL_GPL(ibmf_sa_session_close);
EXPORT_SYMBOL_GPL(ibmf_sa_access);
EXPORT_SYMBOL_GPL(ibmf_saa_gid_to_pathrecords);
EXPORT_SYMBOL_GPL(ibmf_saa_paths_from_gid);
EXPORT_SYMBOL_GPL(ibmf_saa_name_to_service_record);
EXPORT_SYMBOL_GPL(ibmf_saa_id_to_service_record);
EXPORT_SYMBOL_GPL(ibmf_saa_update_service_record);
