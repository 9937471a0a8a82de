// SPDX-License-Identifier: GPL-2.0-only
/* What mapping and syncing refuse, and how a mapping ends. card/mapping.c has the models. */

#include <linux/vmalloc.h>

#include "fixture/pair.h"

static ibt_wr_ds_t segments[2];
static ibt_all_wr_t wr;

static ibt_status_t map(ibt_hca_hdl_t hca, void *start, size_t len, ibt_mi_hdl_t *mi)
{
	ibt_iov_attr_t attr = { NULL, &(ibt_iov_t){ start, len }, NULL, 1, ARRAY_SIZE(segments) };

	wr.send = rc_send(0);
	wr.send.wr_sgl = segments;
	return ibt_map_mem_iov(hca, &attr, &wr, mi);
}

static void an_rdma_read_lands_in_a_mapping(struct kunit *test)
{
	u8 *landing = kunit_kzalloc(test, 100, GFP_KERNEL);
	ibt_mi_hdl_t mi;

	NEED_RDMA(test);
	get_random_bytes(far.buffer, 100);
	ASSERT_OK(test, map(near.hca, landing, 100, &mi));
	KUNIT_EXPECT_EQ(test,
			rdma(test, IBT_WRC_RDMAR, segments[0], far.self.buffer, far.self.rkey),
			IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, memcmp(landing, far.buffer, 100), 0);
	EXPECT_OK(test, ibt_unmap_mem_iov(near.hca, mi));
}

static void bad_memory_is_not_mapped(struct kunit *test)
{
	ibt_iov_attr_t attr = { NULL, &(ibt_iov_t){ near.buffer, 8 }, NULL, 1, 1, 0, 5 };
	void *spread = vmalloc(3 * PAGE_SIZE);
	ibt_mi_hdl_t mi;

	EXPECT_STATUS(test, map(near.hca, spread + 1, 2 * PAGE_SIZE, &mi), IBT_SGL_TOO_SMALL);
	KUNIT_EXPECT_TRUE(test, !mi && !wr.send.wr_nds);
	EXPECT_STATUS(test, map(near.hca, spread + 2 * PAGE_SIZE, PAGE_SIZE + 1, &mi),
		      IBT_MR_VA_INVALID);
	vfree(spread);
	EXPECT_STATUS(test, map(near.hca, NULL, 8, &mi), IBT_MR_VA_INVALID);
	EXPECT_STATUS(test, map(near.hca, near.buffer, SIZE_MAX, &mi), IBT_MR_LEN_INVALID);
	EXPECT_STATUS(test, map(NULL, near.buffer, 8, &mi), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, map(near.hca, near.buffer, 8, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_unmap_mem_iov(near.hca, NULL), IBT_MI_HDL_INVALID);

	attr.iov_flags = IBT_IOV_ALT_LKEY;
	EXPECT_OK(test, ibt_map_mem_iov(near.hca, &attr, &wr, &mi) ?:
		  ibt_unmap_mem_iov(near.hca, mi));
	KUNIT_EXPECT_EQ(test, segments[0].ds_key, 5);
	attr.iov_as = (void *)&attr;
	EXPECT_STATUS(test, ibt_map_mem_iov(near.hca, &attr, &wr, &mi), IBT_NOT_SUPPORTED);
}

/* kmemleak judges the one that is left to ibt_detach(). */
static void a_mapping_outlasts_its_handle_and_its_hca(struct kunit *test)
{
	ibt_hca_hdl_t hca = open_hca(test, listen_as(test, IBT_GENERIC), pair_guid(0));
	ibt_mi_hdl_t closed, left, removed;

	ASSERT_OK(test, map(hca, near.buffer, 8, &closed) ?: map(hca, near.buffer, 8, &left));
	EXPECT_OK(test, ibt_close_hca(hca) ?: ibt_unmap_mem_iov(hca, closed));

	ASSERT_OK(test, map(far.hca, far.buffer, 8, &removed));
	KUNIT_ASSERT_EQ(test, delete_side(1), 0);
	EXPECT_STATUS(test, map(far.hca, far.buffer, 8, &left), IBT_HCA_HDL_INVALID);
	EXPECT_OK(test, ibt_unmap_mem_iov(far.hca, removed));
}

static ibt_status_t sync(ibt_mr_hdl_t mr, u64 start, u64 len, u32 flags)
{
	ibt_mr_sync_t ranges[] = {
		{ near.mr, near.self.buffer, 1, IBT_SYNC_READ },
		{ mr, start, len, flags },
	};

	return ibt_sync_mr(near.hca, ranges, ARRAY_SIZE(ranges));
}

static void a_sync_checks_its_ranges(struct kunit *test)
{
	u64 start = near.self.buffer, end = start + BUFFER_SIZE;
	ibt_dmr_attr_t dma = {};
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t all;

	NEED_VMALLOC(test);
	EXPECT_OK(test, sync(near.mr, start, BUFFER_SIZE, IBT_SYNC_WRITE));
	EXPECT_STATUS(test, sync(NULL, 0, 0, 0), IBT_MR_HDL_INVALID);
	EXPECT_STATUS(test, sync(far.mr, far.self.buffer, 1, IBT_SYNC_READ), IBT_MR_HDL_INVALID);
	EXPECT_STATUS(test, sync(near.mr, start - 1, 2, 0), IBT_MR_VA_INVALID);
	EXPECT_STATUS(test, sync(near.mr, end, 1, 0), IBT_MR_VA_INVALID);
	EXPECT_STATUS(test, sync(near.mr, end - 1, U64_MAX, 0), IBT_MR_LEN_INVALID);
	EXPECT_STATUS(test, sync(near.mr, start, 1, 0), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_sync_mr(NULL, NULL, 0), IBT_HCA_HDL_INVALID);

	ASSERT_OK(test, ibt_register_dma_mr(near.hca, near.pd, &dma, &all, &desc));
	EXPECT_OK(test, sync(all, 5, U32_MAX, IBT_SYNC_READ));
	EXPECT_OK(test, ibt_deregister_mr(near.hca, all));
}

static struct kunit_case mappings_cases[] = {
	KUNIT_CASE(an_rdma_read_lands_in_a_mapping),
	KUNIT_CASE(bad_memory_is_not_mapped),
	KUNIT_CASE(a_mapping_outlasts_its_handle_and_its_hca),
	KUNIT_CASE(a_sync_checks_its_ranges),
	{}
};

PAIR_SUITE("ibtl_verbs_", mappings);
