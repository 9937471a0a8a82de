// SPDX-License-Identifier: GPL-2.0-only
/* Each flag and limit of an HCA, and the call that it promises. */

#include <linux/vmalloc.h>

#include "fixture/pair.h"

static ibt_hca_attr_t attr;

static ibt_status_t try_rc(ibt_chan_sizes_t sizes)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_channel_hdl_t chan;
	ibt_status_t status;

	args.rc_sizes = sizes;
	status = ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL);
	return status ? status : ibt_free_channel(chan);
}

static ibt_status_t try_srq(ibt_srq_sizes_t sizes, bool on_ud)
{
	ibt_rc_chan_alloc_args_t rc = rc_args(&near);
	ibt_ud_chan_alloc_args_t ud = ud_args(&near);
	ibt_channel_hdl_t chan;
	ibt_status_t status;

	status = ibt_alloc_srq(near.hca, 0, near.pd, &sizes, &rc.rc_srq, NULL);
	if (status)
		return status;

	ud.ud_srq = rc.rc_srq;
	if (on_ud)
		status = ibt_alloc_ud_channel(near.hca, IBT_ACHAN_USES_SRQ, &ud, &chan, NULL);
	else
		status = ibt_alloc_rc_channel(near.hca, IBT_ACHAN_USES_SRQ, &rc, &chan, NULL);
	if (!status)
		status = ibt_free_channel(chan);
	ibt_free_srq(rc.rc_srq);
	return status;
}

static void use_rc_srq(struct kunit *test)
{
	EXPECT_OK(test, try_srq((ibt_srq_sizes_t){ 1, 1 }, false));
}

static void use_ud_srq(struct kunit *test)
{
	EXPECT_OK(test, try_srq((ibt_srq_sizes_t){ 1, 1 }, true));
}

static void use_atomics(struct kunit *test)
{
	ibt_wr_atomic_t add = { far.self.buffer, 7, 0, far.self.rkey };
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, IBT_WRC_FADD, .wr.rc.rcwr.atomic = &add };

	/* It can make such requests, but its like serves none. */
	if (quirks()->key_0_opens_all)
		return;

	ASSERT_OK(test, endpoint_post(&near, &wr, 0, 8));
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, *(u64 *)far.buffer, 7);
}

/* The sender waits for a receive that comes late. */
static void use_rnr_nak(struct kunit *test)
{
	ibt_send_wr_t wr = rc_send(0);

	ASSERT_OK(test, endpoint_post(&near, &wr, 0, 8));
	ASSERT_OK(test, endpoint_receive(&far, far.rc, 0, 8));
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
}

static void use_sizes(struct kunit *test)
{
	EXPECT_OK(test, try_rc((ibt_chan_sizes_t){ 1, 1, attr.hca_conn_send_sgl_sz, 1 }));
	EXPECT_OK(test, try_rc((ibt_chan_sizes_t){ 1, 1, 1, attr.hca_recv_sgl_sz }));
}

static void use_counters(struct kunit *test)
{
	ibt_hca_portinfo_t *info = cached_port(test, pair_guid(0), near.port);
	struct ib_port_attr port;

	KUNIT_ASSERT_EQ(test, ib_query_port(ibt_hca_ib_device(near.hca), near.port, &port), 0);
	KUNIT_EXPECT_EQ(test, info->p_pkey_violations, port.bad_pkey_cntr);
	KUNIT_EXPECT_EQ(test, info->p_qkey_violations, port.qkey_viol_cntr);
}

static void use_system_image(struct kunit *test)
{
	KUNIT_EXPECT_NE(test, attr.hca_si_guid, 0);
	EXPECT_OK(test, ibt_modify_system_image(near.hca, attr.hca_si_guid));
}

static void use_port_events(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* The suite "events" shows these on the software HCAs. */
	if (pair_model)
		return;

	KUNIT_ASSERT_EQ(test, shell("ip link set near0 mtu 9000 down; ip link set near0 up"), 0);
	while (next_event(test, f->client)->code != IBT_EVENT_PORT_UP)
		;
	KUNIT_ASSERT_EQ(test, shell("ip link set near0 mtu 1500"), 0);
	while (next_event(test, f->client)->code != IBT_PORT_CHANGE_EVENT)
		;
}

static void use_port_check(struct kunit *test)
{
	ibt_adds_vect_t av = endpoint_vector(&near);

	av.av_port_num = 3;
	EXPECT_STATUS(test, ibt_modify_ud_dest(near.dest, 0, 0, &av), IBT_HCA_PORT_INVALID);
}

static void use_port_in_sqd(struct kunit *test)
{
	ibt_qp_info_t info = query_qp(test, near.rc)->qp_info;

	info.qp_state = IBT_STATE_SQD;
	EXPECT_OK(test, ibt_modify_qp(near.rc, IBT_CEP_SET_STATE, &info, NULL));
	/* rxe refuses every change until the queue has drained. */
	WAIT_FOR(test, ibt_modify_qp(near.rc, IBT_CEP_SET_PORT, &info, NULL) == IBT_SUCCESS);
}

static void use_dma_region(struct kunit *test)
{
	ibt_dmr_attr_t dma = {};
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	ASSERT_OK(test, ibt_register_dma_mr(near.hca, near.pd, &dma, &mr, &desc));
	if (pair_model && !pair_model->dma_key_is_per_pd)
		KUNIT_EXPECT_EQ(test, desc.md_lkey, attr.hca_reserved_lkey);
	EXPECT_OK(test, ibt_deregister_mr(near.hca, mr));
}

static void use_multicast(struct kunit *test)
{
	ibt_mcg_info_t group = { { gid_of(0xff12ULL << 48, 7), .av_dlid = IB_LID_MC_FIRST } };

	EXPECT_OK(test, ibt_attach_mcg(near.ud, &group) ?: ibt_detach_mcg(near.ud, &group));
}

static void use_path_lookup(struct kunit *test)
{
	ibt_path_attr_t wanted = { .pa_hca_guid = pair_guid(0) };
	ibtl_cm_port_list_t *list;

	ASSERT_OK(test, ibtl_cm_get_active_plist(&wanted, IBT_PATH_APM, &list));
	ibtl_cm_free_active_plist(list);
}

static void use_srq_resizing(struct kunit *test)
{
	ibt_srq_hdl_t srq;

	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, near.pd, &(ibt_srq_sizes_t){}, &srq, NULL));
	EXPECT_OK(test, ibt_modify_srq(srq, IBT_SRQ_SET_SIZE, 100, 0, NULL) ?: ibt_free_srq(srq));
}

/* card/offloads.c uses them. */
static void expect_offloads(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, quirks()->has_offloads);
}

/* Those that change the link come last. */
static const struct promise {
	u32 flags;
	u32 flags2;
	void (*use)(struct kunit *test);
} promises[] = {
	{ IBT_HCA_ATOMICS_HCA | IBT_HCA_ATOMICS_GLOBAL, 0, use_atomics },
	{ IBT_HCA_AUTO_PATH_MIG, 0, use_path_lookup },
	{ IBT_HCA_PKEY_CNTR | IBT_HCA_QKEY_CNTR, 0, use_counters },
	{ IBT_HCA_AH_PORT_CHECK, 0, use_port_check },
	{ IBT_HCA_SI_GUID, 0, use_system_image },
	{ IBT_HCA_RNR_NAK, 0, use_rnr_nak },
	{ IBT_HCA_SRQ, 0, use_rc_srq },
	{ IBT_HCA_RESIZE_SRQ, 0, use_srq_resizing },
	{ IBT_HCA_CKSUM_FULL, 0, expect_offloads },
	{ IBT_HCA_UD_SRQ, 0, use_ud_srq },
	{ IBT_HCA_UD_MULTICAST, 0, use_multicast },
	{ IBT_HCA_WQE_SIZE_INFO, 0, use_sizes },
	{ 0, IBT_HCA2_DMA_MR | IBT_HCA2_RES_LKEY, use_dma_region },
	{ IBT_HCA_SQD_SQD_PORT, 0, use_port_in_sqd },
	{ IBT_HCA_PORT_UP, IBT_HCA2_PORT_CHANGE, use_port_events },
};

static void each_flag_has_a_call_behind_it(struct kunit *test)
{
	const struct promise *row;
	u32 flags, flags2;

	ASSERT_OK(test, ibt_query_hca(near.hca, &attr));
	flags = attr.hca_flags;
	flags2 = attr.hca_flags2;
	KUNIT_EXPECT_TRUE(test, pair_model || (flags & IBT_HCA_AUTO_PATH_MIG));
	KUNIT_EXPECT_TRUE(test, flags2 & IBT_HCA2_DMA_MR);

	for (row = promises; row < promises + ARRAY_SIZE(promises); row++) {
		if ((flags & row->flags) || (flags2 & row->flags2))
			row->use(test);
		flags &= ~row->flags;
		flags2 &= ~row->flags2;
	}
	KUNIT_EXPECT_EQ(test, flags, 0);
	KUNIT_EXPECT_EQ(test, flags2, 0);
}

static ibt_status_t try_cq(u64 size)
{
	ibt_cq_attr_t wanted = { .cq_size = size };
	ibt_status_t status;
	ibt_cq_hdl_t cq;

	status = ibt_alloc_cq(near.hca, &wanted, &cq, NULL);
	return status ? status : ibt_free_cq(cq);
}

static ibt_status_t try_vector(u64 number)
{
	ibt_cq_attr_t wanted = { .cq_flags = IBT_CQ_HID, .cq_hid = number };
	ibt_status_t status;
	ibt_cq_hdl_t cq;

	status = ibt_alloc_cq(near.hca, &wanted, &cq, NULL);
	return status ? status : ibt_free_cq(cq);
}

static ibt_status_t try_depth(u64 depth)
{
	return try_rc((ibt_chan_sizes_t){ 1, depth, 1, 1 });
}

static ibt_status_t try_segments(u64 count)
{
	return try_rc((ibt_chan_sizes_t){ 1, 1, count, count });
}

static ibt_status_t try_send_segments(u64 count)
{
	return try_rc((ibt_chan_sizes_t){ 1, 1, count, 1 });
}

static ibt_status_t try_recv_segments(u64 count)
{
	return try_rc((ibt_chan_sizes_t){ 1, 1, 1, count });
}

static ibt_status_t try_srq_depth(u64 depth)
{
	return try_srq((ibt_srq_sizes_t){ depth, 1 }, false);
}

static ibt_status_t try_srq_segments(u64 count)
{
	return try_srq((ibt_srq_sizes_t){ 1, count }, false);
}

static ibt_status_t try_reads(u8 in, u8 out)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_qp_info_t info = {
		.qp_trans = IBT_RC_SRV,
		.qp_transport.rc = { .rc_rdma_ra_in = in, .rc_rdma_ra_out = out,
				     .rc_path_mtu = IB_MTU_256,
				     .rc_path.cep_adds_vect = endpoint_vector(&near) },
	};
	ibt_channel_hdl_t chan;
	ibt_status_t status;

	status = ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL);
	if (!status)
		status = ibt_modify_qp(chan, IBT_CEP_SET_INIT_RTR, &info, NULL);
	if (!status)
		status = ibt_modify_qp(chan, IBT_CEP_SET_RTR_RTS, &info, NULL);
	ibt_free_channel(chan);
	return status;
}

static ibt_status_t try_reads_in(u64 count)
{
	return try_reads(count, 1);
}

static ibt_status_t try_reads_out(u64 count)
{
	return try_reads(1, count);
}

/* One page, mapped again and again. */
static ibt_status_t try_region(u64 len)
{
	size_t i, count = DIV_ROUND_UP_ULL(len, PAGE_SIZE);
	struct page **pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	ibt_status_t status = IBT_FAILURE;
	void *start = NULL;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	for (i = 0; pages && i < count; i++)
		pages[i] = vmalloc_to_page(near.buffer);
	if (pages)
		start = vm_map_ram(pages, count, NUMA_NO_NODE);
	if (start) {
		status = ibt_register_mr(near.hca, near.pd,
					 &(ibt_mr_attr_t){ (uintptr_t)start, len },
					 &mr, &desc);
		ibt_deregister_mr(near.hca, mr);
		vm_unmap_ram(start, count);
	}
	kvfree(pages);
	return status;
}

/* The limit itself works, and one more is refused. Then the field is cleared. */
#define EXPECT_LIMIT(test, field, try, refusal)				\
do {									\
	KUNIT_EXPECT_NE(test, attr.field, 0);				\
	EXPECT_STATUS(test, (try)(attr.field), IBT_SUCCESS);		\
	EXPECT_STATUS(test, (try)(attr.field + 1ULL), refusal);		\
	attr.field = 0;							\
} while (0)

/* Too many to make here, so it is compared with the driver's count. */
#define EXPECT_COUNT(test, field, count)				\
do {									\
	KUNIT_EXPECT_EQ(test, attr.field, count);			\
	attr.field = 0;							\
} while (0)

static void expect_queue_limits(struct kunit *test)
{
	EXPECT_LIMIT(test, hca_max_cq_sz, try_cq, IBT_HCA_CQ_EXCEEDED);
	EXPECT_LIMIT(test, hca_max_cq_handlers, try_vector, IBT_CQ_HID_INVALID);
	EXPECT_LIMIT(test, hca_max_chan_sz, try_depth, IBT_HCA_WR_EXCEEDED);
	EXPECT_LIMIT(test, hca_max_srqs_sz, try_srq_depth, IBT_HCA_WR_EXCEEDED);
	EXPECT_LIMIT(test, hca_max_rdma_in_chan, try_reads_in, IBT_INVALID_PARAM);
	EXPECT_LIMIT(test, hca_max_rdma_out_chan, try_reads_out, IBT_INVALID_PARAM);
}

static void expect_segment_limits(struct kunit *test)
{
	EXPECT_LIMIT(test, hca_max_sgl, try_segments, IBT_HCA_SGL_EXCEEDED);
	EXPECT_LIMIT(test, hca_recv_sgl_sz, try_recv_segments, IBT_HCA_SGL_EXCEEDED);
	if (!quirks()->has_no_ud)
		EXPECT_LIMIT(test, hca_ud_send_sgl_sz, try_send_segments, IBT_HCA_SGL_EXCEEDED);
	EXPECT_LIMIT(test, hca_conn_send_sgl_sz, try_send_segments, IBT_HCA_SGL_EXCEEDED);
	EXPECT_LIMIT(test, hca_conn_rdma_write_sgl_sz, try_send_segments, IBT_HCA_SGL_EXCEEDED);
	EXPECT_LIMIT(test, hca_max_srq_sgl, try_srq_segments, IBT_HCA_SGL_EXCEEDED);
}

static u64 page_sizes(void)
{
	if (!pair_model || pair_model->has_fixed_page_size)
		return PAGE_SIZE;
	return pair_model->max_pages ? pair_model->page_sizes : 0;
}

static void expect_counts(struct kunit *test, const struct ib_device_attr *driver)
{
	EXPECT_COUNT(test, hca_conn_rdma_read_sgl_sz, driver->max_sge_rd);
	EXPECT_COUNT(test, hca_max_chans, driver->max_qp);
	EXPECT_COUNT(test, hca_max_cq, driver->max_cq);
	EXPECT_COUNT(test, hca_max_memr, page_sizes() ? driver->max_mr : 0);
	EXPECT_COUNT(test, hca_max_pd, driver->max_pd);
	EXPECT_COUNT(test, hca_max_rsc, driver->max_res_rd_atom);
	EXPECT_COUNT(test, hca_max_srqs, driver->max_srq);
	EXPECT_COUNT(test, hca_max_ud_dest, quirks()->has_no_ud ? 0 : driver->max_ah);
	EXPECT_COUNT(test, hca_page_sz, page_sizes() >> 10);
	if (quirks()->has_no_ud)
		return;
	EXPECT_COUNT(test, hca_max_mcg, driver->max_mcast_grp);
	EXPECT_COUNT(test, hca_max_chan_per_mcg, driver->max_mcast_qp_attach);
	EXPECT_COUNT(test, hca_max_mcg_chans, driver->max_total_mcast_qp_attach);
}

static void each_limit_holds_and_no_other_is_offered(struct kunit *test)
{
	static ibt_hca_attr_t facts;
	size_t i;

	ASSERT_OK(test, ibt_query_hca(near.hca, &attr));
	expect_queue_limits(test);
	expect_segment_limits(test);
	expect_counts(test, &ibt_hca_ib_device(near.hca)->attrs);
	memset(&facts, 0, sizeof(facts));
	/* The suites in card/ try the models' regions and offloads. */
	if (pair_model) {
		facts.hca_max_memr_len = attr.hca_max_memr_len;
	} else {
		KUNIT_EXPECT_EQ(test, attr.hca_max_memr_len, SZ_1G);
		EXPECT_LIMIT(test, hca_max_memr_len, try_region, IBT_MR_LEN_INVALID);
	}

	if (quirks()->has_offloads) {
		facts.hca_max_cq_mod_count = attr.hca_max_cq_mod_count;
		facts.hca_max_cq_mod_usec = attr.hca_max_cq_mod_usec;
		facts.hca_max_lso_size = attr.hca_max_lso_size;
		facts.hca_max_lso_hdr_size = attr.hca_max_lso_hdr_size;
	}

	/* What is left says what the HCA is, and promises nothing. */
	facts.hca_flags = attr.hca_flags;
	facts.hca_flags2 = attr.hca_flags2;
	facts.hca_vendor_id = attr.hca_vendor_id;
	facts.hca_device_id = attr.hca_device_id;
	facts.hca_version_id = attr.hca_version_id;
	facts.hca_nports = pair_port();
	facts.hca_max_port_pkey_tbl_sz = cached_port(test, pair_guid(0), 1)->p_pkey_tbl_sz;
	facts.hca_max_partitions = facts.hca_nports * facts.hca_max_port_pkey_tbl_sz;
	facts.hca_reserved_lkey = attr.hca_reserved_lkey;
	facts.hca_max_port_sgid_tbl_sz = attr.hca_max_port_sgid_tbl_sz;
	facts.hca_node_guid = pair_guid(0);
	facts.hca_si_guid = attr.hca_si_guid;
	facts.hca_local_ack_delay = attr.hca_local_ack_delay;
	for (i = 0; i < offsetof(ibt_hca_attr_t, hca_dip); i++)
		KUNIT_EXPECT_EQ_MSG(test, ((u8 *)&attr)[i], ((u8 *)&facts)[i], "at byte %zu", i);
}

static struct kunit_case attributes_cases[] = {
	KUNIT_CASE(each_limit_holds_and_no_other_is_offered),
	KUNIT_CASE(each_flag_has_a_call_behind_it),
	{}
};

PAIR_SUITE("ibtl_verbs_", attributes);
