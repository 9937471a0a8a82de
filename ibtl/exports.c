// SPDX-License-Identifier: GPL-2.0-only
/*
 * A symbol's version covers every type that the compiler can see behind its arguments. This file
 * sees the public headers alone, so a change to a private struct leaves consumers loading.
 */

#include <linux/export.h>
#include <ibtl/ibtl.h>
#include <ibtl/timeout.h>

/* channel.h */
EXPORT_SYMBOL_GPL(ibt_alloc_rc_channel);
EXPORT_SYMBOL_GPL(ibt_query_rc_channel);
EXPORT_SYMBOL_GPL(ibt_alloc_ud_channel);
EXPORT_SYMBOL_GPL(ibt_query_ud_channel);
EXPORT_SYMBOL_GPL(ibt_recover_ud_channel);
EXPORT_SYMBOL_GPL(ibt_recycle_ud);
EXPORT_SYMBOL_GPL(ibt_attach_mcg);
EXPORT_SYMBOL_GPL(ibt_detach_mcg);
EXPORT_SYMBOL_GPL(ibt_flush_channel);
EXPORT_SYMBOL_GPL(ibt_free_channel);
EXPORT_SYMBOL_GPL(ibt_set_chan_private);
EXPORT_SYMBOL_GPL(ibt_get_chan_private);

/* client.h */
EXPORT_SYMBOL_GPL(ibt_attach);
EXPORT_SYMBOL_GPL(__ibt_attach);
EXPORT_SYMBOL_GPL(__ibt_attach_usable);
EXPORT_SYMBOL_GPL(ibt_detach);
EXPORT_SYMBOL_GPL(ibt_open_hca);
EXPORT_SYMBOL_GPL(ibt_close_hca);
EXPORT_SYMBOL_GPL(ibt_hca_guid_to_handle);
EXPORT_SYMBOL_GPL(ibt_hca_handle_to_guid);
EXPORT_SYMBOL_GPL(ibt_set_hca_private);
EXPORT_SYMBOL_GPL(ibt_get_hca_private);
EXPORT_SYMBOL_GPL(ibt_hca_ib_device);

/* cm.h */
EXPORT_SYMBOL_GPL(ibtl_cm_get_hca_port);
EXPORT_SYMBOL_GPL(ibtl_cm_query_hca_ports_byguid);
EXPORT_SYMBOL_GPL(ibtl_cm_get_active_plist);
EXPORT_SYMBOL_GPL(ibtl_cm_free_active_plist);
EXPORT_SYMBOL_GPL(ibtl_cm_get_local_comp_gids);
EXPORT_SYMBOL_GPL(ibtl_cm_get_1st_full_pkey_ix);
EXPORT_SYMBOL_GPL(ibtl_cm_is_multi_sm);
EXPORT_SYMBOL_GPL(ibtl_cm_change_service_cnt);
EXPORT_SYMBOL_GPL(ibtl_cm_get_clnt_name);
EXPORT_SYMBOL_GPL(ibtl_cm_get_chan_type);
EXPORT_SYMBOL_GPL(ibtl_cm_set_chan_private);
EXPORT_SYMBOL_GPL(ibtl_cm_get_chan_private);
EXPORT_SYMBOL_GPL(ibtl_cm_release_chan_private);
EXPORT_SYMBOL_GPL(ibtl_cm_wait_chan_private);

/* cq.h */
EXPORT_SYMBOL_GPL(ibt_alloc_cq);
EXPORT_SYMBOL_GPL(ibt_free_cq);
EXPORT_SYMBOL_GPL(ibt_set_cq_handler);
EXPORT_SYMBOL_GPL(ibt_enable_cq_notify);
EXPORT_SYMBOL_GPL(ibt_modify_cq);
EXPORT_SYMBOL_GPL(ibt_query_cq);
EXPORT_SYMBOL_GPL(ibt_set_cq_private);
EXPORT_SYMBOL_GPL(ibt_get_cq_private);

/* event.h */
EXPORT_SYMBOL_GPL(ibt_async_code_name);

/* hca.h */
EXPORT_SYMBOL_GPL(ibt_get_hca_list);
EXPORT_SYMBOL_GPL(ibt_get_usable_hca_list);
EXPORT_SYMBOL_GPL(ibt_free_hca_list);
EXPORT_SYMBOL_GPL(ibt_hw_is_present);
EXPORT_SYMBOL_GPL(ibt_ib_device_to_guid);
EXPORT_SYMBOL_GPL(ibt_get_hca_name);
EXPORT_SYMBOL_GPL(ibt_hca_in_netns);
EXPORT_SYMBOL_GPL(ibt_query_hca);
EXPORT_SYMBOL_GPL(ibt_query_hca_byguid);
EXPORT_SYMBOL_GPL(ibt_modify_system_image);
EXPORT_SYMBOL_GPL(ibt_modify_system_image_byguid);

/* iov.h */
EXPORT_SYMBOL_GPL(ibt_map_mem_iov);
EXPORT_SYMBOL_GPL(ibt_unmap_mem_iov);

/* managed.h */
EXPORT_SYMBOL_GPL(ibt_register_client);
EXPORT_SYMBOL_GPL(__ibt_register_client);
EXPORT_SYMBOL_GPL(ibt_unregister_client);

/* mr.h */
EXPORT_SYMBOL_GPL(ibt_register_mr);
EXPORT_SYMBOL_GPL(ibt_register_dma_mr);
EXPORT_SYMBOL_GPL(ibt_deregister_mr);
EXPORT_SYMBOL_GPL(ibt_sync_mr);

/* nexus.h */
EXPORT_SYMBOL_GPL(ibt_nexus_device);
EXPORT_SYMBOL_GPL(ibtl_ibnex_hcadip2guid);
EXPORT_SYMBOL_GPL(ibtl_ibnex_hcaguid2dip);
EXPORT_SYMBOL_GPL(ibtl_ibnex_valid_hca_parent);
EXPORT_SYMBOL_GPL(ibtl_ibnex_get_hca_info);
EXPORT_SYMBOL_GPL(ibtl_ibnex_get_hca_verbose_data);
EXPORT_SYMBOL_GPL(ibtl_ibnex_query_hca_byguid);
EXPORT_SYMBOL_GPL(ibtl_ibnex_register_callback);
EXPORT_SYMBOL_GPL(ibtl_ibnex_unregister_callback);
EXPORT_SYMBOL_GPL(ibt_reprobe_dev);
EXPORT_SYMBOL_GPL(ibtl_ibnex_phci_register);
EXPORT_SYMBOL_GPL(ibtl_ibnex_phci_unregister);

/* pd.h */
EXPORT_SYMBOL_GPL(ibt_alloc_pd);
EXPORT_SYMBOL_GPL(ibt_free_pd);

/* pkey.h */
EXPORT_SYMBOL_GPL(ibt_pkey2index);
EXPORT_SYMBOL_GPL(ibt_pkey2index_byguid);
EXPORT_SYMBOL_GPL(ibt_find_partition);
EXPORT_SYMBOL_GPL(ibt_find_partition_byguid);
EXPORT_SYMBOL_GPL(ibt_index2pkey);
EXPORT_SYMBOL_GPL(ibt_index2pkey_byguid);

/* port.h */
EXPORT_SYMBOL_GPL(ibt_get_port_state);
EXPORT_SYMBOL_GPL(ibt_get_port_state_byguid);
EXPORT_SYMBOL_GPL(ibt_get_cached_port_state);
EXPORT_SYMBOL_GPL(ibt_query_hca_ports);
EXPORT_SYMBOL_GPL(ibt_query_hca_ports_byguid);
EXPORT_SYMBOL_GPL(ibt_free_portinfo);
EXPORT_SYMBOL_GPL(ibt_query_port_ext);
EXPORT_SYMBOL_GPL(ibt_query_sgid);
EXPORT_SYMBOL_GPL(ibt_modify_port);
EXPORT_SYMBOL_GPL(ibt_modify_port_byguid);

/* qp.h */
EXPORT_SYMBOL_GPL(ibt_alloc_qp);
EXPORT_SYMBOL_GPL(ibt_initialize_qp);
EXPORT_SYMBOL_GPL(ibt_modify_qp);
EXPORT_SYMBOL_GPL(ibt_query_qp);
EXPORT_SYMBOL_GPL(ibt_flush_qp);
EXPORT_SYMBOL_GPL(ibt_free_qp);

/* source.h */
EXPORT_SYMBOL_GPL(ibt_get_sources);
EXPORT_SYMBOL_GPL(ibt_watch_sources);
EXPORT_SYMBOL_GPL(ibt_unwatch_sources);
EXPORT_SYMBOL_GPL(ibt_source_to_av);
EXPORT_SYMBOL_GPL(ibt_ip_to_gid);
EXPORT_SYMBOL_GPL(ibt_gid_to_ip);

/* srq.h */
EXPORT_SYMBOL_GPL(ibt_alloc_srq);
EXPORT_SYMBOL_GPL(ibt_free_srq);
EXPORT_SYMBOL_GPL(ibt_query_srq);
EXPORT_SYMBOL_GPL(ibt_modify_srq);
EXPORT_SYMBOL_GPL(ibt_set_srq_private);
EXPORT_SYMBOL_GPL(ibt_get_srq_private);

/* status.h */
EXPORT_SYMBOL_GPL(ibt_status_name);
EXPORT_SYMBOL_GPL(ibt_status_to_errno);
EXPORT_SYMBOL_GPL(ibt_get_module_failure);
EXPORT_SYMBOL_GPL(ibt_check_failure);

/* timeout.h */
EXPORT_SYMBOL_GPL(__ibt_timeout);
EXPORT_SYMBOL_GPL(__ibt_untimeout);

/* ud_dest.h */
EXPORT_SYMBOL_GPL(ibt_alloc_ud_dest);
EXPORT_SYMBOL_GPL(ibt_modify_ud_dest);
EXPORT_SYMBOL_GPL(ibt_modify_reply_ud_dest);
EXPORT_SYMBOL_GPL(ibt_query_ud_dest);
EXPORT_SYMBOL_GPL(ibt_free_ud_dest);

/* work.h */
EXPORT_SYMBOL_GPL(ibt_wc_status_name);
EXPORT_SYMBOL_GPL(ibt_post_send);
EXPORT_SYMBOL_GPL(ibt_post_recv);
EXPORT_SYMBOL_GPL(ibt_post_srq);
EXPORT_SYMBOL_GPL(ibt_poll_cq);
