// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions: far registers, and near reads and writes. */

#include <linux/dma-mapping.h>
#include <linux/vmalloc.h>

#include "fixture/pair.h"

static const struct region {
	const char *name;
	bool virtual;
	size_t offset;
	size_t len;
} regions[] = {
	{ "8 bytes of kmalloc", false, 0, 8 },
	{ "an odd range of kmalloc", false, 4091, 3 * SZ_4K + 11 },
	{ "an odd range of vmalloc", true, 4095, 5 * SZ_4K + 2 },
	{ "128 MiB of vmalloc", true, 1, SZ_128M },
};

NAMED_PARAMS(regions);

/* Written from the start of near's buffer, and read back into its second half. */
static void expect_reachable(struct kunit *test, u8 *start, size_t len, u32 rkey)
{
	get_random_bytes(near.buffer, len);
	KUNIT_EXPECT_EQ(test, rdma(test, IBT_WRC_RDMAW, segment(&near, 0, len), (uintptr_t)start,
				   rkey), IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, memcmp(start, near.buffer, len), 0);
	KUNIT_EXPECT_EQ(test, rdma(test, IBT_WRC_RDMAR, segment(&near, SZ_32K, len),
				   (uintptr_t)start, rkey), IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, memcmp(start, near.buffer + SZ_32K, len), 0);
}

static void region_is_addressed_by_its_kernel_address(struct kunit *test)
{
	const struct region *row = test->param_value;
	size_t size = row->offset + row->len + 1, part = min_t(size_t, row->len, SZ_32K);
	ibt_hca_attr_t *attr = kunit_kmalloc(test, sizeof(*attr), GFP_KERNEL);
	ibt_mr_desc_t desc;
	u8 *start, *block;
	ibt_mr_hdl_t mr;

	NEED_RDMA(test);
	if (row->virtual)
		NEED_VMALLOC(test);
	ASSERT_OK(test, ibt_query_hca(far.hca, attr));
	NEED(test, size <= attr->hca_max_memr_len, "a longer list of pages");

	block = row->virtual ? vmalloc(size) : kmalloc(size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, block);
	start = block + row->offset;
	start[row->len] = 0x5a;
	mr = register_mr(test, &far, start, row->len, ALL_RIGHTS, &desc);
	KUNIT_EXPECT_EQ(test, desc.md_vaddr, (uintptr_t)start);
	KUNIT_EXPECT_FALSE(test, desc.md_sync_required);

	expect_reachable(test, start, part, desc.md_rkey);
	expect_reachable(test, start + (row->len - part) / 2, part, desc.md_rkey);
	expect_reachable(test, start + row->len - part, part, desc.md_rkey);
	KUNIT_EXPECT_EQ(test, rdma(test, IBT_WRC_RDMAW, segment(&near, 0, 2),
				   desc.md_vaddr + row->len - 1, desc.md_rkey),
			IBT_WC_REMOTE_ACCESS_ERR);
	KUNIT_EXPECT_EQ(test, start[row->len], 0x5a);

	EXPECT_OK(test, ibt_deregister_mr(far.hca, mr));
	kvfree(block);
}

static const struct trespass {
	const char *name;
	u32 rights;
	u8 opcode;
	int offset;
	bool deregistered;
} trespasses[] = {
	{ "writing without the right", IBT_MR_ENABLE_REMOTE_READ, IBT_WRC_RDMAW },
	{ "reading without the right", ALL_RIGHTS & ~IBT_MR_ENABLE_REMOTE_READ, IBT_WRC_RDMAR },
	{ "the local key of a local region", IBT_MR_ENABLE_LOCAL_WRITE, IBT_WRC_RDMAW },
	{ "before the start", ALL_RIGHTS, IBT_WRC_RDMAW, -1 },
	{ "after deregistering", ALL_RIGHTS, IBT_WRC_RDMAW, 0, true },
};

NAMED_PARAMS(trespasses);

static void trespass_fails_as_a_completion(struct kunit *test)
{
	const struct trespass *row = test->param_value;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	NEED_RDMA(test);
	mr = register_mr(test, &far, far.buffer + 64, 64, row->rights, &desc);
	KUNIT_EXPECT_EQ(test, !desc.md_rkey, row->rights == IBT_MR_ENABLE_LOCAL_WRITE);
	if (row->deregistered)
		EXPECT_OK(test, ibt_deregister_mr(far.hca, mr));

	memset(near.buffer, 0xff, 8);
	KUNIT_EXPECT_EQ(test, rdma(test, row->opcode, segment(&near, 0, 8),
				   desc.md_vaddr + row->offset, desc.md_rkey ?: desc.md_lkey),
			IBT_WC_REMOTE_ACCESS_ERR);
	KUNIT_EXPECT_NULL(test, memchr_inv(far.buffer, 0, 256));
	KUNIT_EXPECT_NULL(test, memchr_inv(near.buffer, 0xff, 8));
	if (!row->deregistered)
		EXPECT_OK(test, ibt_deregister_mr(far.hca, mr));
}

/* rxe may report the request as flushed. */
static void local_bounds_are_checked_too(struct kunit *test)
{
	NEED_RDMA(test);
	memset(near.buffer + BUFFER_SIZE - 4, 0xff, 4);
	KUNIT_EXPECT_NE(test, rdma(test, IBT_WRC_RDMAW, segment(&near, BUFFER_SIZE - 4, 8),
				   far.self.buffer, far.self.rkey), IBT_WC_SUCCESS);
	KUNIT_EXPECT_NULL(test, memchr_inv(far.buffer, 0, 8));
}

static ibt_status_t try_register(ibt_mr_attr_t attr)
{
	ibt_status_t status;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	status = ibt_register_mr(near.hca, near.pd, &attr, &mr, &desc);
	return status ?: ibt_deregister_mr(near.hca, mr);
}

#define EXPECT_REGISTER(test, want, ...) \
	EXPECT_STATUS(test, try_register((ibt_mr_attr_t){ __VA_ARGS__ }), want)

static void bad_memory_and_rights_are_refused(struct kunit *test)
{
	u64 start = near.self.buffer;
	ibt_mr_attr_t attr = { start, 8 };
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	NEED_VMALLOC(test);
	EXPECT_REGISTER(test, IBT_MR_LEN_INVALID, start, 0);
	EXPECT_REGISTER(test, IBT_MR_LEN_INVALID, start, U64_MAX);
	EXPECT_REGISTER(test, IBT_MR_VA_INVALID, 0, 8);
	EXPECT_REGISTER(test, IBT_MR_VA_INVALID, SZ_1M, 8);
	EXPECT_REGISTER(test, IBT_MR_VA_INVALID, U64_MAX - 3, 8);
	/* vmalloc() leaves a hole after each block. */
	EXPECT_REGISTER(test, IBT_MR_VA_INVALID, start, BUFFER_SIZE + 1);
	EXPECT_REGISTER(test, IBT_MR_VA_INVALID, min(start, far.self.buffer),
			abs((s64)(start - far.self.buffer)) + 1);
	EXPECT_REGISTER(test, IBT_NOT_SUPPORTED, start, 8, ERR_PTR(-1));
	EXPECT_REGISTER(test, IBT_MR_ACCESS_REQ_INVALID, start, 8, NULL,
			IBT_MR_ENABLE_REMOTE_WRITE);
	EXPECT_REGISTER(test, IBT_MR_ACCESS_REQ_INVALID, start, 8, NULL,
			IBT_MR_ENABLE_REMOTE_ATOMIC);
	EXPECT_REGISTER(test, IBT_SUCCESS, start, 8, NULL, ~IBT_MR_DISABLE_RO);

	EXPECT_STATUS(test, ibt_register_mr(near.hca, far.pd, &attr, &mr, &desc),
		      IBT_PD_HDL_INVALID);
	EXPECT_STATUS(test, ibt_register_mr(near.hca, near.pd, &attr, &mr, NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_deregister_mr(far.hca, near.mr), IBT_MR_HDL_INVALID);
}

static void dma_region_is_local_only(struct kunit *test)
{
	ibt_dmr_attr_t attr = { 0, 0, IBT_MR_ENABLE_LOCAL_WRITE | IBT_MR_ENABLE_REMOTE_READ };
	struct ib_device *ibdev = ibt_hca_ib_device(near.hca);
	char *text = kunit_kzalloc(test, 8, GFP_KERNEL);
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	NEED_RDMA(test);
	KUNIT_ASSERT_NOT_NULL(test, text);
	EXPECT_STATUS(test, ibt_register_dma_mr(near.hca, near.pd, &attr, &mr, &desc),
		      IBT_MR_ACCESS_REQ_INVALID);
	attr.dmr_flags = IBT_MR_ENABLE_LOCAL_WRITE;
	EXPECT_STATUS(test, ibt_register_dma_mr(near.hca, NULL, &attr, &mr, &desc),
		      IBT_PD_HDL_INVALID);

	strscpy(text, "mapped", 8);
	attr.dmr_paddr = ib_dma_map_single(ibdev, text, 8, DMA_TO_DEVICE);
	ASSERT_OK(test, ibt_register_dma_mr(near.hca, near.pd, &attr, &mr, &desc));
	KUNIT_EXPECT_EQ(test, desc.md_vaddr, attr.dmr_paddr);
	KUNIT_EXPECT_EQ(test, desc.md_rkey, 0);
	KUNIT_EXPECT_EQ(test, rdma(test, IBT_WRC_RDMAW,
				   (ibt_wr_ds_t){ desc.md_vaddr, desc.md_lkey, 8 }, far.self.buffer,
				   far.self.rkey), IBT_WC_SUCCESS);
	KUNIT_EXPECT_STREQ(test, (char *)far.buffer, "mapped");
	EXPECT_OK(test, ibt_deregister_mr(near.hca, mr));
	ib_dma_unmap_single(ibdev, attr.dmr_paddr, 8, DMA_TO_DEVICE);
}

/* Near's own region is the source, so this shows what its driver was told. */
static void expect_sent_from(struct kunit *test, u8 *start, size_t len)
{
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr = register_mr(test, &near, start, len, 0, &desc);
	ibt_wr_ds_t end = { desc.md_vaddr + len - SZ_16K, desc.md_lkey, SZ_16K };

	/* rxe finds its devices by this when a packet comes. */
	driver_ops()->driver_id = RDMA_DRIVER_RXE;
	get_random_bytes(start + len - SZ_16K, SZ_16K);
	KUNIT_EXPECT_EQ(test, rdma(test, IBT_WRC_RDMAW, end, far.self.buffer, far.self.rkey),
			IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, memcmp(far.buffer, start + len - SZ_16K, SZ_16K), 0);
	EXPECT_OK(test, ibt_deregister_mr(near.hca, mr));
}

static void past_the_page_list_only_larger_pages_help(struct kunit *test)
{
	u8 *whole = kunit_kmalloc(test, SZ_4M, GFP_KERNEL), *reversed;
	struct page **pages = kunit_kcalloc(test, SZ_4M / PAGE_SIZE, sizeof(*pages), GFP_KERNEL);
	size_t i;

	NEED_RXE(test);
	KUNIT_ASSERT_TRUE(test, whole && pages);
	for (i = 0; i < SZ_4M / PAGE_SIZE; i++)
		pages[i] = virt_to_page(whole + SZ_4M - (i + 1) * PAGE_SIZE);
	reversed = vmap(pages, i, VM_MAP, PAGE_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, reversed);

	/* Now ibtl believes the 512 pages that rxe advertises. */
	driver_ops()->driver_id = RDMA_DRIVER_MLX4;
	EXPECT_REGISTER(test, IBT_MR_LEN_INVALID, (uintptr_t)reversed, SZ_4M);
	expect_sent_from(test, reversed, SZ_2M);
	driver_ops()->driver_id = RDMA_DRIVER_MLX4;
	expect_sent_from(test, whole + 5, SZ_4M - 9);

	driver_ops()->driver_id = RDMA_DRIVER_HFI1;
	EXPECT_REGISTER(test, IBT_SUCCESS, (uintptr_t)whole, 8);
	EXPECT_REGISTER(test, IBT_NOT_SUPPORTED, (uintptr_t)reversed, 8);
	driver_ops()->alloc_mr = NULL;
	EXPECT_REGISTER(test, IBT_NOT_SUPPORTED, (uintptr_t)whole, 8);
	vunmap(reversed);
}

/* Takes bus addresses as hardware would, and gives rxe its pointers back. */
static int map_from_bus(struct ib_mr *mr, struct scatterlist *list, int count, unsigned int *offset)
{
	struct scatterlist *sg;
	int i, mapped;

	for_each_sg(list, sg, count, i) {
		if (sg_dma_address(sg) != sg_phys(sg) || sg_dma_len(sg) > SZ_64K)
			return -EFAULT;
		sg_dma_address(sg) = (uintptr_t)sg_virt(sg);
	}
	mapped = real_ops.map_mr_sg(mr, list, count, offset);
	for_each_sg(list, sg, count, i)
		sg_dma_address(sg) = sg_phys(sg);
	return mapped;
}

static void memory_is_mapped_for_a_device_that_does_dma(struct kunit *test)
{
	struct ib_device *ibdev = ibt_hca_ib_device(near.hca);
	u8 *whole = kunit_kmalloc(test, SZ_256K, GFP_KERNEL);
	struct fixture *f = test->priv;

	NEED_RXE(test);
	f->device = root_device_register("ibtl_bus");
	KUNIT_ASSERT_TRUE(test, whole && !IS_ERR(f->device));
	KUNIT_ASSERT_EQ(test, dma_coerce_mask_and_coherent(f->device, DMA_BIT_MASK(64)), 0);

	driver_ops()->map_mr_sg = map_from_bus;
	ibdev->dma_device = f->device;
	expect_sent_from(test, whole + 3, SZ_256K - 3);
	expect_sent_from(test, near.buffer + 1, BUFFER_SIZE - 2);
	ibdev->dma_device = NULL;
}

/* The queue pair on which regions are registered falls into error before it is used. */
static int break_and_post(struct ib_qp *qp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad)
{
	struct ib_qp_attr broken = { .qp_state = IB_QPS_ERR };

	ib_modify_qp(qp, &broken, IB_QP_STATE);
	return real_ops.post_send(qp, wr, bad);
}

static int refuse_to_deregister(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EIO;
}

static void registration_survives_a_broken_queue_pair_and_a_dead_link(struct kunit *test)
{
	struct ib_pd *pd = driver_qp(test, near.rc)->pd;
	int users = atomic_read(&pd->usecnt);

	NEED_RXE(test);
	driver_ops()->post_send = break_and_post;
	EXPECT_REGISTER(test, IBT_FAILURE, near.self.buffer, 8);
	KUNIT_EXPECT_EQ(test, atomic_read(&pd->usecnt), users);
	driver_ops()->post_send = real_ops.post_send;
	expect_sent_from(test, near.buffer, BUFFER_SIZE);

	KUNIT_ASSERT_EQ(test, shell("ip link set far0 down"), 0);
	EXPECT_REGISTER(test, IBT_SUCCESS, near.self.buffer, 8);
	KUNIT_ASSERT_EQ(test, shell("ip link set far0 up"), 0);
}

static void region_that_the_driver_keeps_stays_counted(struct kunit *test)
{
	NEED(test, !pair_model || pair_model->max_pages, "fast registration");
	driver_ops()->dereg_mr = refuse_to_deregister;
	EXPECT_STATUS(test, ibt_deregister_mr(near.hca, near.mr), IBT_FAILURE);
	KUNIT_EXPECT_NOT_NULL(test, strstr(hca_file(test, pair_guid(0), "resources"), " mr=1 "));
}

static struct kunit_case regions_cases[] = {
	KUNIT_CASE_PARAM(region_is_addressed_by_its_kernel_address, regions_gen_params),
	KUNIT_CASE_PARAM(trespass_fails_as_a_completion, trespasses_gen_params),
	KUNIT_CASE(local_bounds_are_checked_too),
	KUNIT_CASE(bad_memory_and_rights_are_refused),
	KUNIT_CASE(dma_region_is_local_only),
	KUNIT_CASE(past_the_page_list_only_larger_pages_help),
	KUNIT_CASE(memory_is_mapped_for_a_device_that_does_dma),
	KUNIT_CASE(region_that_the_driver_keeps_stays_counted),
	KUNIT_CASE(registration_survives_a_broken_queue_pair_and_a_dead_link),
	{}
};

PAIR_SUITE("ibtl_verbs_", regions);
