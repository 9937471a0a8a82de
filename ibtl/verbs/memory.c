// SPDX-License-Identifier: GPL-2.0-only
/* Finds the pages behind kernel addresses, and maps them for DMA. */

#include <linux/iommu.h>
#include <linux/mm.h>
#include <linux/pci.h>
#include <linux/vmalloc.h>

#include "verbs/memory.h"

/* NULL unless it is ordinary memory. */
static struct page *page_at(unsigned long address)
{
	const void *pointer = (const void *)address;
	struct page *page;

	if (!is_vmalloc_addr(pointer))
		return virt_addr_valid(pointer) ? virt_to_page(pointer) : NULL;

	/* ioremap() has its addresses here too. */
	page = vmalloc_to_page(pointer);
	return page && pfn_valid(page_to_pfn(page)) ? page : NULL;
}

static ibt_status_t build_sg_table(struct ibtl_memory *memory, unsigned int max_segment)
{
	unsigned long i, count = ibtl_memory_pages(memory, PAGE_SIZE);
	ibt_status_t status = IBT_SUCCESS;
	struct page **pages;

	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL | __GFP_NOWARN);
	if (!pages)
		return IBT_INSUFF_KERNEL_RESOURCE;

	for (i = 0; i < count && !status; i++) {
		pages[i] = page_at((memory->start & PAGE_MASK) + i * PAGE_SIZE);
		if (!pages[i])
			status = IBT_MR_VA_INVALID;
	}
	if (!status && sg_alloc_table_from_pages_segment(&memory->table, pages, count,
							 offset_in_page(memory->start), memory->len,
							 max_segment, GFP_KERNEL)) {
		/* A failure leaves what it had allocated so far. */
		sg_free_table(&memory->table);
		status = IBT_INSUFF_KERNEL_RESOURCE;
	}
	kvfree(pages);
	return status;
}

/* Behind an IOMMU, dma_need_sync() says yes for mappings that need no sync, on 6.1 for all. */
static bool is_translated_in_place(struct device *dev)
{
#ifdef CONFIG_IOMMU_DMA
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);

	return domain && iommu_is_dma_domain(domain) &&
	       device_iommu_capable(dev, IOMMU_CAP_CACHE_COHERENCY) &&
	       !(dev_is_pci(dev) && to_pci_dev(dev)->untrusted);
#else
	return false;
#endif
}

static bool needs_syncing(const struct ibtl_memory *memory, struct ib_device *ibdev)
{
	struct scatterlist *sg;
	unsigned int i;

	if (ib_uses_virt_dma(ibdev) || is_translated_in_place(ibdev->dma_device))
		return false;

	for_each_sgtable_dma_sg(&memory->table, sg, i)
		if (dma_need_sync(ibdev->dma_device, sg_dma_address(sg)))
			return true;
	return false;
}

/* @memory is zeroed. */
ibt_status_t ibtl_memory_map(struct ibtl_memory *memory, struct ib_device *ibdev, u64 start,
			     u64 len, enum dma_data_direction direction)
{
	ibt_status_t status;

	if (!len || len > ibdev->attrs.max_mr_size)
		return IBT_MR_LEN_INVALID;
	/* Past what the attributes promise, nothing else bounds the list of pages. */
	if (len >> PAGE_SHIFT > max_t(u64, ibtl_max_region_pages(ibdev), totalram_pages()))
		return IBT_MR_LEN_INVALID;
	if (start > ULONG_MAX || len - 1 > ULONG_MAX - start || !page_at(start) ||
	    !page_at(start + len - 1))
		return IBT_MR_VA_INVALID;

	memory->start = start;
	memory->len = len;
	memory->direction = direction;
	status = build_sg_table(memory, ib_dma_max_seg_size(ibdev));
	if (status)
		return status;

	if (ib_dma_map_sgtable_attrs(ibdev, &memory->table, direction, DMA_ATTR_NO_WARN)) {
		sg_free_table(&memory->table);
		return IBT_INSUFF_RESOURCE;
	}

	/* Clients never sync, so a bounce buffer or a cache would part them from the device. */
	if (needs_syncing(memory, ibdev)) {
		ibtl_memory_unmap(memory, ibdev);
		return IBT_NOT_SUPPORTED;
	}
	return IBT_SUCCESS;
}

void ibtl_memory_unmap(struct ibtl_memory *memory, struct ib_device *ibdev)
{
	/* Without a sync, since a bounce buffer would overwrite what the client has written. */
	ib_dma_unmap_sgtable_attrs(ibdev, &memory->table, memory->direction,
				   DMA_ATTR_SKIP_CPU_SYNC);
	sg_free_table(&memory->table);
}

/*
 * A bit for each size of page that can describe the memory. Within such a page,
 * kernel and DMA addresses must agree in their offset, and DMA addresses cannot jump.
 */
u64 ibtl_memory_page_sizes(const struct ibtl_memory *memory)
{
	/* ib_map_mr_sg() takes the size in 32 bits. */
	u64 forbidden = BIT(31), address = memory->start, expected = 0;
	struct scatterlist *sg;
	unsigned int i;

	for_each_sgtable_dma_sg(&memory->table, sg, i) {
		forbidden |= sg_dma_address(sg) ^ address;
		if (i && sg_dma_address(sg) != expected)
			forbidden |= address;
		expected = sg_dma_address(sg) + sg_dma_len(sg);
		address += sg_dma_len(sg);
	}

	return GENMASK_ULL(__ffs64(forbidden), 0);
}
