// SPDX-License-Identifier: GPL-2.0-only
/* A region reaches the right memory, or is refused. */

#include <linux/iommu.h>
#include <linux/vmalloc.h>

#include "card.h"

#define SAMPLES	32
#define SAMPLE	(PAGE_SIZE + 77)

/* Sends samples from all over it, with its first and its last byte. */
static ibt_status_t try_region(struct kunit *test, u8 *start, size_t len, u32 flags)
{
	ibt_mr_attr_t attr = { (uintptr_t)start, len, NULL, flags };
	size_t i, offset, sample = min(len, SAMPLE);
	ibt_status_t status;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	status = ibt_register_mr(a.hca, a.pd, &attr, &mr, &desc);
	if (status)
		return status;

	for (i = 0; i <= SAMPLES; i++) {
		offset = mult_frac(len - sample, i, SAMPLES);
		get_random_bytes(start + offset, sample);
		expect_sent(test, (ibt_wr_ds_t){ desc.md_vaddr + offset, desc.md_lkey, sample },
			    start + offset);
	}
	return ibt_deregister_mr(a.hca, mr);
}

static bool is_behind_iommu(ibt_hca_hdl_t hca)
{
	struct device *dev = ibt_hca_ib_device(hca)->dma_device;
	struct iommu_domain *domain = dev ? iommu_get_domain_for_dev(dev) : NULL;

	return domain && domain->type != IOMMU_DOMAIN_IDENTITY;
}

static void scattered_memory_registers_as_far_as_promised(struct kunit *test)
{
	static const size_t lengths[] = { 8, SZ_1M, SZ_2M, SZ_16M, SZ_32M + SZ_4K, SZ_128M };
	ibt_status_t status, want;
	u8 *block;
	size_t i;

	plug_cards(test);
	connect_cards(test);
	want = !model->max_pages || model->keeps_first_iova ? IBT_NOT_SUPPORTED : IBT_SUCCESS;
	block = vmalloc(SZ_128M + SZ_1M);
	KUNIT_ASSERT_NOT_NULL(test, block);
	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		/* With an IOMMU, any length at any offset; else what the attributes say. */
		bool is_mended = is_behind_iommu(a.hca) && !model->has_fixed_page_size;
		size_t offset = is_mended ? i * (SZ_128K + SZ_4K) + 1 : 0;

		status = try_region(test, block + offset, lengths[i], 0);
		if (is_mended || lengths[i] <= a.attr.hca_max_memr_len || !model->max_pages)
			EXPECT_STATUS(test, status, want);
		/* Its pages may happen to be in a row, and a driver may have two reasons. */
		else if (status && status != IBT_NOT_SUPPORTED)
			EXPECT_STATUS(test, status, IBT_MR_LEN_INVALID);
	}
	vfree(block);
}

static void contiguous_memory_gets_only_pages_that_the_device_has(struct kunit *test)
{
	u8 *block = kunit_kmalloc(test, SZ_4M, GFP_KERNEL);
	ibt_status_t want = IBT_SUCCESS;

	KUNIT_ASSERT_NOT_NULL(test, block);
	plug_cards(test);
	connect_cards(test);
	if (!model->max_pages)
		want = IBT_NOT_SUPPORTED;
	EXPECT_STATUS(test, try_region(test, block + 3, SZ_64K, 0), want);
	if (model->has_fixed_page_size)
		want = IBT_MR_LEN_INVALID;
	EXPECT_STATUS(test, try_region(test, block + 3, SZ_4M - 3, 0), want);
}

static void strict_ordering_is_had_or_refused(struct kunit *test)
{
	ibt_dmr_attr_t dma = { .dmr_flags = IBT_MR_DISABLE_RO };
	ibt_status_t usual;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	plug_cards(test);
	connect_cards(test);
	usual = try_region(test, a.buffer, 8, 0);
	EXPECT_STATUS(test, try_region(test, a.buffer, 8, IBT_MR_DISABLE_RO),
		      model->id == RDMA_DRIVER_MLX5 ? IBT_NOT_SUPPORTED : usual);
	EXPECT_STATUS(test, ibt_register_dma_mr(a.hca, a.pd, &dma, &mr, &desc),
		      model->id == RDMA_DRIVER_MLX5 ? IBT_NOT_SUPPORTED : IBT_SUCCESS);
	ibt_deregister_mr(a.hca, mr);
}

static struct kunit_case card_memory_cases[] = {
	CARD_CASE(scattered_memory_registers_as_far_as_promised),
	CARD_CASE(contiguous_memory_gets_only_pages_that_the_device_has),
	CARD_CASE(strict_ordering_is_had_or_refused),
	{}
};

CARD_SUITE(card_memory);
