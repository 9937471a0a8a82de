/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of an HCA. */
#ifndef _IBTL_HCA_ATTR_H
#define _IBTL_HCA_ATTR_H

#include <ibtl/types.h>

typedef enum {
	IBT_HCA_NO_FLAGS		= 0,
	IBT_HCA_RD			= 0x1,
	IBT_HCA_UD_MULTICAST		= 0x2,
	IBT_HCA_RAW_MULTICAST		= 0x4,
	IBT_HCA_ATOMICS_HCA		= 0x8,
	IBT_HCA_ATOMICS_GLOBAL		= 0x10,
	IBT_HCA_RESIZE_CHAN		= 0x20,
	IBT_HCA_AUTO_PATH_MIG		= 0x40,
	IBT_HCA_SQD_SQD_PORT		= 0x80,
	IBT_HCA_PKEY_CNTR		= 0x100,
	IBT_HCA_QKEY_CNTR		= 0x200,
	IBT_HCA_AH_PORT_CHECK		= 0x400,
	IBT_HCA_PORT_UP			= 0x800,
	IBT_HCA_INIT_TYPE		= 0x1000,
	IBT_HCA_SI_GUID			= 0x2000,
	IBT_HCA_SHUTDOWN_PORT		= 0x4000,
	IBT_HCA_RNR_NAK			= 0x8000,
	IBT_HCA_CURRENT_QP_STATE	= 0x10000,
	IBT_HCA_SRQ			= 0x20000,
	IBT_HCA_RESIZE_SRQ		= 0x40000,
	IBT_HCA_UD_SRQ			= 0x80000,
	IBT_HCA_MULT_PAGE_SZ_MR		= 0x100000,
	IBT_HCA_BLOCK_LIST		= 0x200000,
	IBT_HCA_ZERO_BASED_VA		= 0x400000,
	IBT_HCA_LOCAL_INVAL_FENCE	= 0x800000,
	IBT_HCA_BASE_QUEUE_MGT		= 0x1000000,
	IBT_HCA_CKSUM_FULL		= 0x2000000,
	IBT_HCA_MEM_WIN_TYPE_2B		= 0x4000000,
	IBT_HCA_PHYS_BUF_BLOCK		= 0x8000000,
	IBT_HCA_FMR			= 0x10000000,
	IBT_HCA_WQE_SIZE_INFO		= 0x20000000,
	IBT_HCA_SQD_STATE		= 0x40000000,
	IBT_HCA_RC_SRQ			= IBT_HCA_SRQ,
	IBT_HCA_RESIZE_QP		= IBT_HCA_RESIZE_CHAN,
} ibt_hca_flags_t;

typedef enum {
	IBT_HCA2_NO_FLAGS	= 0,
	IBT_HCA2_UC		= 0x2,
	IBT_HCA2_UC_SRQ		= 0x4,
	IBT_HCA2_RES_LKEY	= 0x8,
	IBT_HCA2_PORT_CHANGE	= 0x10,
	IBT_HCA2_IP_CLASS	= 0x20,
	IBT_HCA2_RSS_TPL_ALG	= 0x40,
	IBT_HCA2_RSS_XOR_ALG	= 0x80,
	IBT_HCA2_XRC		= 0x100,
	IBT_HCA2_XRC_SRQ_RESIZE	= 0x200,
	IBT_HCA2_MEM_MGT_EXT	= 0x400,
	IBT_HCA2_DMA_MR		= 0x800,
	IBT_HCA2_FC		= 0x1000,
} ibt_hca_flags2_t;

/* A mask of page sizes in bytes, shifted right by 10. */
typedef enum {
	IBT_PAGE_4K	= 0x4,
	IBT_PAGE_8K	= 0x8,
	IBT_PAGE_16K	= 0x10,
	IBT_PAGE_32K	= 0x20,
	IBT_PAGE_64K	= 0x40,
	IBT_PAGE_128K	= 0x80,
	IBT_PAGE_256K	= 0x100,
	IBT_PAGE_512K	= 0x200,
	IBT_PAGE_1M	= 0x400,
	IBT_PAGE_2M	= 0x800,
	IBT_PAGE_4M	= 0x1000,
	IBT_PAGE_8M	= 0x2000,
	IBT_PAGE_16M	= 0x4000,
	IBT_PAGE_32M	= 0x8000,
	IBT_PAGE_64M	= 0x10000,
	IBT_PAGE_128M	= 0x20000,
	IBT_PAGE_256M	= 0x40000,
	IBT_PAGE_512M	= 0x80000,
	IBT_PAGE_1G	= 0x100000,
	IBT_PAGE_2G	= 0x200000,
	IBT_PAGE_4G	= 0x400000,
	IBT_PAGE_8G	= 0x800000,
	IBT_PAGE_16G	= 0x1000000,
} ibt_page_sizes_t;

/*
 * Limits are counts, not logarithms, unless the name has log2. Queue sizes are
 * in entries. A flag or a limit is 0 unless ibtl has a call that can use it on that device.
 * hca_max_memr_len always works for memory that starts on a page; more may, if it is
 * contiguous for the device.
 */
struct ibt_hca_attr {
	ibt_hca_flags_t hca_flags;
	ibt_hca_flags2_t hca_flags2;
	u32 hca_vendor_id:24;
	u16 hca_device_id;
	u32 hca_version_id;
	uint_t hca_max_chans;
	uint_t hca_max_chan_sz;
	uint_t hca_max_sgl;
	uint_t hca_max_cq;
	uint_t hca_max_cq_sz;
	ibt_page_sizes_t hca_page_sz;
	uint_t hca_max_memr;
	ib_memlen_t hca_max_memr_len;
	uint_t hca_max_mem_win;
	uint_t hca_max_rsc;	/* RDMA reads and atomics, as responder, in all */
	u8 hca_max_rdma_in_chan;
	u8 hca_max_rdma_out_chan;
	uint_t hca_max_ipv6_chan;
	uint_t hca_max_ether_chan;
	uint_t hca_max_mcg_chans;
	uint_t hca_max_mcg;
	uint_t hca_max_chan_per_mcg;
	u16 hca_max_partitions;	/* of all ports together */
	u32 hca_nports;
	ib_guid_t hca_node_guid;	/* the GUID of the ibt_* calls */
	ib_time_t hca_local_ack_delay;
	uint_t hca_max_port_sgid_tbl_sz;
	u16 hca_max_port_pkey_tbl_sz;
	uint_t hca_max_pd;
	ib_guid_t hca_si_guid;
	uint_t hca_hca_max_ci_priv_sz;
	uint_t hca_chan_max_ci_priv_sz;
	uint_t hca_cq_max_ci_priv_sz;
	uint_t hca_pd_max_ci_priv_sz;
	uint_t hca_mr_max_ci_priv_sz;
	uint_t hca_mw_max_ci_priv_sz;
	uint_t hca_ud_dest_max_ci_priv_sz;
	uint_t hca_cq_sched_max_ci_priv_sz;
	uint_t hca_max_ud_dest;
	uint_t hca_max_rdd;
	uint_t hca_max_eec;
	uint_t hca_max_rd_sgl;
	u8 hca_max_rdma_in_ee;
	u8 hca_max_rdma_out_ee;
	u8 hca_rss_max_log2_table;
	uint_t hca_eec_max_ci_priv_sz;
	uint_t hca_rdd_max_ci_priv_sz;
	uint_t hca_max_srqs;
	uint_t hca_max_srqs_sz;
	uint_t hca_max_srq_sgl;
	uint_t hca_max_phys_buf_list_sz;
	size_t hca_block_sz_lo;
	size_t hca_block_sz_hi;
	uint_t hca_max_cq_handlers;
	ibt_lkey_t hca_reserved_lkey;
	uint_t hca_max_fmrs;
	uint_t hca_max_map_per_fmr;
	uint_t hca_max_lso_size;
	uint_t hca_max_lso_hdr_size;
	uint_t hca_max_inline_size;
	uint_t hca_max_cq_mod_count;
	uint_t hca_max_cq_mod_usec;
	u32 hca_fw_major_version;
	u16 hca_fw_minor_version;
	u16 hca_fw_micro_version;
	uint_t hca_max_xrc_domains;
	uint_t hca_max_xrc_srqs;
	uint_t hca_max_xrc_srq_size;
	uint_t hca_max_xrc_srq_sgl;
	uint_t hca_ud_send_inline_sz;
	uint_t hca_conn_send_inline_sz;
	uint_t hca_conn_rdmaw_inline_overhead;
	uint_t hca_recv_sgl_sz;
	uint_t hca_ud_send_sgl_sz;
	uint_t hca_conn_send_sgl_sz;
	uint_t hca_conn_rdma_read_sgl_sz;
	uint_t hca_conn_rdma_write_sgl_sz;
	uint_t hca_conn_rdma_sgl_overhead;
	u8 hca_rfci_max_log2_qp;
	u8 hca_fexch_max_log2_qp;
	u8 hca_fexch_max_log2_mem;
	dev_info_t *hca_dip;	/* good for as long as ibt_hca_ib_device() is */
};

typedef struct ibt_hca_attr ibt_hca_attr_t;

/* Second names, for clients that speak of queue pairs and address handles. */
#define hca_max_qp			hca_max_chans
#define hca_max_qp_sz			hca_max_chan_sz
#define hca_max_rdma_in_qp		hca_max_rdma_in_chan
#define hca_max_rdma_out_qp		hca_max_rdma_out_chan
#define hca_max_ipv6_qp			hca_max_ipv6_chan
#define hca_max_ether_qp		hca_max_ether_chan
#define hca_max_mcg_qps			hca_max_mcg_chans
#define hca_max_qp_per_mcg		hca_max_chan_per_mcg
#define hca_max_ah			hca_max_ud_dest
#define hca_qp_max_ci_priv_sz		hca_chan_max_ci_priv_sz
#define hca_ah_max_ci_priv_sz		hca_ud_dest_max_ci_priv_sz

#endif /* _IBTL_HCA_ATTR_H */
