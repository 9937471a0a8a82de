// SPDX-License-Identifier: GPL-2.0-only
/* Translates ib_core's device attributes, and offers only what ibtl has a call for. */

#include <ibtl/work.h>

#include "driver.h"
#include "hca/hca.h"

struct cap_flag {
	u64 cap;
	u32 flag;
};

static const struct cap_flag port_caps[] = {
	{ IB_DEVICE_BAD_PKEY_CNTR, IBT_HCA_PKEY_CNTR },
	{ IB_DEVICE_BAD_QKEY_CNTR, IBT_HCA_QKEY_CNTR },
	{ IB_DEVICE_PORT_ACTIVE_EVENT, IBT_HCA_PORT_UP },
	{ IB_DEVICE_SYS_IMAGE_GUID, IBT_HCA_SI_GUID },
	/* Also without channels, since path lookups read it. */
	{ IB_DEVICE_AUTO_PATH_MIG, IBT_HCA_AUTO_PATH_MIG },
	{}
};

static const struct cap_flag channel_caps[] = {
	{ IB_DEVICE_CHANGE_PHY_PORT, IBT_HCA_SQD_SQD_PORT },
	{ IB_DEVICE_UD_AV_PORT_ENFORCE, IBT_HCA_AH_PORT_CHECK },
	{ IB_DEVICE_RC_RNR_NAK_GEN, IBT_HCA_RNR_NAK },
	{}
};

static u32 convert_caps(const struct cap_flag *row, const struct ib_device *ibdev)
{
	u32 flags = 0;

	for (; row->cap; row++)
		if (ibdev->attrs.device_cap_flags & row->cap)
			flags |= row->flag;
	return flags;
}

static void read_port_flags(struct ibt_hca_attr *attr, const struct ib_device *ibdev)
{
	attr->hca_flags = convert_caps(port_caps, ibdev);
	attr->hca_flags2 = IBT_HCA2_PORT_CHANGE;

	/* Some drivers claim this, but have no way to do it, and ib_core says "done". */
	if ((ibdev->attrs.device_cap_flags & IB_DEVICE_SHUTDOWN_PORT) && ibdev->ops.modify_port)
		attr->hca_flags |= IBT_HCA_SHUTDOWN_PORT;
}

static void read_channel_attr(struct ibt_hca_attr *attr, const struct ib_device *ibdev)
{
	const struct ib_device_attr *from = &ibdev->attrs;
	u32 send_segments = min_t(u32, from->max_send_sge, IBT_MAX_SGL);
	u32 recv_segments = min_t(u32, from->max_recv_sge, IBT_MAX_SGL);

	attr->hca_flags |= IBT_HCA_WQE_SIZE_INFO | convert_caps(channel_caps, ibdev);
	if (ibtl_has_atomics(ibdev))
		attr->hca_flags |= from->atomic_cap == IB_ATOMIC_GLOB ? IBT_HCA_ATOMICS_GLOBAL :
									IBT_HCA_ATOMICS_HCA;

	attr->hca_max_pd = from->max_pd;
	attr->hca_max_chans = from->max_qp;
	attr->hca_max_chan_sz = from->max_qp_wr;
	attr->hca_max_sgl = min(send_segments, recv_segments);
	attr->hca_recv_sgl_sz = recv_segments;
	attr->hca_conn_send_sgl_sz = send_segments;
	attr->hca_conn_rdma_write_sgl_sz = send_segments;
	attr->hca_conn_rdma_read_sgl_sz = min_t(u32, from->max_sge_rd, send_segments);
	attr->hca_max_cq = from->max_cq;
	attr->hca_max_cq_sz = from->max_cqe;
	attr->hca_max_cq_handlers = ibdev->num_comp_vectors;
	if (ibdev->ops.modify_cq) {
		attr->hca_max_cq_mod_count = from->cq_caps.max_cq_moderation_count;
		attr->hca_max_cq_mod_usec = from->cq_caps.max_cq_moderation_period;
	}
	attr->hca_max_rsc = from->max_res_rd_atom;
	attr->hca_max_rdma_in_chan = min_t(u32, from->max_qp_rd_atom, U8_MAX);
	attr->hca_max_rdma_out_chan = min_t(u32, from->max_qp_init_rd_atom, U8_MAX);

	if (!from->max_srq || !ibdev->ops.create_srq)
		return;
	attr->hca_flags |= IBT_HCA_SRQ;
	if ((from->device_cap_flags & IB_DEVICE_SRQ_RESIZE) && ibdev->ops.modify_srq &&
	    !ibtl_driver_of(ibdev)->resizes_srq_unsafely)
		attr->hca_flags |= IBT_HCA_RESIZE_SRQ;
	attr->hca_max_srqs = from->max_srq;
	attr->hca_max_srqs_sz = from->max_srq_wr;
	attr->hca_max_srq_sgl = min_t(u32, from->max_srq_sge, IBT_MAX_SGL);
}

static void read_ud_attr(struct ibt_hca_attr *attr, const struct ib_device *ibdev)
{
	if (ibtl_driver_of(ibdev)->has_no_ud)
		return;

	attr->hca_max_ud_dest = ibdev->attrs.max_ah;
	attr->hca_ud_send_sgl_sz = attr->hca_conn_send_sgl_sz;
	if (attr->hca_flags & IBT_HCA_SRQ)
		attr->hca_flags |= IBT_HCA_UD_SRQ;
	if (ibtl_has_checksums(ibdev))
		attr->hca_flags |= IBT_HCA_CKSUM_FULL;
	if (ibtl_has_lso(ibdev)) {
		attr->hca_max_lso_size = IBTL_MAX_LSO_SIZE;
		attr->hca_max_lso_hdr_size = IBTL_MAX_LSO_HEADER;
	}

	if (!ibdev->ops.attach_mcast || !ibdev->ops.detach_mcast)
		return;
	attr->hca_flags |= IBT_HCA_UD_MULTICAST;
	attr->hca_max_mcg = ibdev->attrs.max_mcast_grp;
	attr->hca_max_chan_per_mcg = ibdev->attrs.max_mcast_qp_attach;
	attr->hca_max_mcg_chans = ibdev->attrs.max_total_mcast_qp_attach;
}

static void read_memory_attr(struct ibt_hca_attr *attr, const struct ib_device *ibdev)
{
	const struct ib_device_attr *from = &ibdev->attrs;
	u64 pages = ibtl_max_region_pages(ibdev), sizes = ibtl_region_page_sizes(ibdev);
	unsigned long always = sizes & GENMASK(PAGE_SHIFT, 0);

	attr->hca_flags2 |= IBT_HCA2_DMA_MR | IBT_HCA2_RES_LKEY;
	attr->hca_reserved_lkey = IBTL_RESERVED_LKEY;
	if (ibtl_has_kernel_cap(ibdev, LOCAL_DMA_LKEY))
		attr->hca_reserved_lkey = ibdev->local_dma_lkey;
	if (!pages)
		return;

	attr->hca_max_memr = from->max_mr;
	/* A longer region needs larger pages, which depends on where the memory lies. */
	if (always)
		attr->hca_max_memr_len = min(pages << __fls(always), from->max_mr_size);
	attr->hca_page_sz = sizes >> 10;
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

	read_port_flags(attr, ibdev);
	if (ibtl_has_channels(ibdev)) {
		read_channel_attr(attr, ibdev);
		read_ud_attr(attr, ibdev);
		read_memory_attr(attr, ibdev);
	}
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
	attr->hca_dip = &ibdev->dev;
	atomic64_set(&hca->si_guid, be64_to_cpu(from->sys_image_guid));
}

void ibtl_hca_copy_attr(struct ibtl_hca *hca, struct ibt_hca_attr *attr)
{
	*attr = hca->attr;
	attr->hca_si_guid = atomic64_read(&hca->si_guid);
}
