// SPDX-License-Identifier: GPL-2.0-only
/* Translates ib_core's device attributes. */

#include <linux/log2.h>
#include <ibtl/work.h>

#include "hca/hca.h"

static const struct {
	u64 cap;
	u32 flags;
	u32 flags2;
} cap_map[] = {
	{ IB_DEVICE_RESIZE_MAX_WR, IBT_HCA_RESIZE_CHAN },
	{ IB_DEVICE_BAD_PKEY_CNTR, IBT_HCA_PKEY_CNTR },
	{ IB_DEVICE_BAD_QKEY_CNTR, IBT_HCA_QKEY_CNTR },
	{ IB_DEVICE_RAW_MULTI, IBT_HCA_RAW_MULTICAST },
	{ IB_DEVICE_AUTO_PATH_MIG, IBT_HCA_AUTO_PATH_MIG },
	{ IB_DEVICE_CHANGE_PHY_PORT, IBT_HCA_SQD_SQD_PORT },
	{ IB_DEVICE_UD_AV_PORT_ENFORCE, IBT_HCA_AH_PORT_CHECK },
	{ IB_DEVICE_CURR_QP_STATE_MOD, IBT_HCA_CURRENT_QP_STATE },
	{ IB_DEVICE_PORT_ACTIVE_EVENT, IBT_HCA_PORT_UP },
	{ IB_DEVICE_SYS_IMAGE_GUID, IBT_HCA_SI_GUID },
	{ IB_DEVICE_RC_RNR_NAK_GEN, IBT_HCA_RNR_NAK },
	{ IB_DEVICE_SRQ_RESIZE, IBT_HCA_RESIZE_SRQ },
	{ IB_DEVICE_UD_IP_CSUM, IBT_HCA_CKSUM_FULL },
	{ IB_DEVICE_MEM_WINDOW_TYPE_2B, IBT_HCA_MEM_WIN_TYPE_2B },
	{ IB_DEVICE_MEM_MGT_EXTENSIONS, 0, IBT_HCA2_MEM_MGT_EXT },
};

static void read_flags(struct ibt_hca_attr *attr, const struct ib_device *ibdev)
{
	const struct ib_device_attr *from = &ibdev->attrs;
	size_t i;

	attr->hca_flags = IBT_HCA_WQE_SIZE_INFO;
	attr->hca_flags2 = IBT_HCA2_PORT_CHANGE;

	for (i = 0; i < ARRAY_SIZE(cap_map); i++) {
		if (from->device_cap_flags & cap_map[i].cap) {
			attr->hca_flags |= cap_map[i].flags;
			attr->hca_flags2 |= cap_map[i].flags2;
		}
	}

	/* bnxt_re and ocrdma claim this, but have no way to do it, and ib_core says "done". */
	if ((from->device_cap_flags & IB_DEVICE_SHUTDOWN_PORT) && ibdev->ops.modify_port)
		attr->hca_flags |= IBT_HCA_SHUTDOWN_PORT;
	if (from->atomic_cap == IB_ATOMIC_HCA)
		attr->hca_flags |= IBT_HCA_ATOMICS_HCA;
	if (from->atomic_cap == IB_ATOMIC_GLOB)
		attr->hca_flags |= IBT_HCA_ATOMICS_GLOBAL;
	if (from->max_mcast_grp)
		attr->hca_flags |= IBT_HCA_UD_MULTICAST;
	if (from->max_srq)
		attr->hca_flags |= IBT_HCA_SRQ;
	if (from->kernel_cap_flags & IBK_LOCAL_DMA_LKEY) {
		attr->hca_flags2 |= IBT_HCA2_RES_LKEY;
		attr->hca_reserved_lkey = ibdev->local_dma_lkey;
	}
}

static void read_limits(struct ibt_hca_attr *attr, struct ib_device *ibdev)
{
	u32 max_segments = ibtl_has_channels(ibdev) ? IBT_MAX_SGL : U32_MAX;
	const struct ib_device_attr *from = &ibdev->attrs;
	u32 rss_entries = from->rss_caps.max_rwq_indirection_table_size;
	u32 send_segments = min_t(u32, from->max_send_sge, max_segments);
	u32 recv_segments = min_t(u32, from->max_recv_sge, max_segments);

	attr->hca_max_chans = from->max_qp;
	attr->hca_max_chan_sz = from->max_qp_wr;
	attr->hca_max_sgl = min(send_segments, recv_segments);
	attr->hca_recv_sgl_sz = recv_segments;
	attr->hca_ud_send_sgl_sz = send_segments;
	attr->hca_conn_send_sgl_sz = send_segments;
	attr->hca_conn_rdma_write_sgl_sz = send_segments;
	attr->hca_conn_rdma_read_sgl_sz = min_t(u32, from->max_sge_rd, max_segments);
	attr->hca_max_cq = from->max_cq;
	attr->hca_max_cq_sz = from->max_cqe;
	attr->hca_max_cq_mod_count = from->cq_caps.max_cq_moderation_count;
	attr->hca_max_cq_mod_usec = from->cq_caps.max_cq_moderation_period;
	attr->hca_page_sz = lower_32_bits(from->page_size_cap >> 10);
	attr->hca_max_memr = from->max_mr;
	attr->hca_max_memr_len = from->max_mr_size;
	attr->hca_max_mem_win = from->max_mw;
	attr->hca_max_phys_buf_list_sz = from->max_fast_reg_page_list_len;
	attr->hca_max_rsc = from->max_res_rd_atom;
	attr->hca_max_rdma_in_chan = min_t(u32, from->max_qp_rd_atom, U8_MAX);
	attr->hca_max_rdma_out_chan = min_t(u32, from->max_qp_init_rd_atom, U8_MAX);
	attr->hca_max_ipv6_chan = from->max_raw_ipv6_qp;
	attr->hca_max_ether_chan = from->max_raw_ethy_qp;
	attr->hca_max_mcg = from->max_mcast_grp;
	attr->hca_max_mcg_chans = from->max_total_mcast_qp_attach;
	attr->hca_max_chan_per_mcg = from->max_mcast_qp_attach;
	attr->hca_max_pd = from->max_pd;
	attr->hca_max_ud_dest = from->max_ah;
	attr->hca_max_srqs = from->max_srq;
	attr->hca_max_srqs_sz = from->max_srq_wr;
	attr->hca_max_srq_sgl = min_t(u32, from->max_srq_sge, max_segments);
	attr->hca_rss_max_log2_table = rss_entries ? ilog2(rss_entries) : 0;
}

static void read_table_sizes(struct ibtl_hca *hca)
{
	struct ibt_hca_attr *attr = &hca->attr;
	struct ibtl_port *port;

	rcu_read_lock();
	ibtl_for_each_port(port, hca) {
		const struct ibtl_snapshot *snap = ibtl_port_snapshot(port);
		u16 pkeys = snap->pkeys->nslots;

		attr->hca_max_partitions = min_t(u32, attr->hca_max_partitions + pkeys, U16_MAX);
		attr->hca_max_port_pkey_tbl_sz = max(attr->hca_max_port_pkey_tbl_sz, pkeys);
		attr->hca_max_port_sgid_tbl_sz = max_t(u32, attr->hca_max_port_sgid_tbl_sz,
						       snap->gids->nslots);
	}
	rcu_read_unlock();
}

/* Once is enough: ib_core never updates its own copy. */
void ibtl_hca_read_attr(struct ibtl_hca *hca)
{
	struct ib_device *ibdev = hca->owner.ibdev;
	const struct ib_device_attr *from = &ibdev->attrs;
	struct ibt_hca_attr *attr = &hca->attr;

	read_flags(attr, ibdev);
	read_limits(attr, ibdev);
	read_table_sizes(hca);

	attr->hca_vendor_id = from->vendor_id;
	attr->hca_device_id = from->vendor_part_id;
	attr->hca_version_id = from->hw_ver;
	attr->hca_fw_major_version = upper_32_bits(from->fw_ver);
	attr->hca_fw_minor_version = upper_16_bits(lower_32_bits(from->fw_ver));
	attr->hca_fw_micro_version = lower_16_bits(from->fw_ver);
	attr->hca_nports = hca->nports;
	attr->hca_node_guid = hca->guid;
	attr->hca_local_ack_delay = from->local_ca_ack_delay & IB_TIME_EXP_MASK;
	attr->hca_max_cq_handlers = ibdev->num_comp_vectors;
	attr->hca_dip = &ibdev->dev;
	atomic64_set(&hca->si_guid, be64_to_cpu(from->sys_image_guid));
}

void ibtl_hca_copy_attr(struct ibtl_hca *hca, struct ibt_hca_attr *attr)
{
	*attr = hca->attr;
	attr->hca_si_guid = atomic64_read(&hca->si_guid);
}
