// SPDX-License-Identifier: GPL-2.0-only
/* Finds the pages behind kernel addresses, and maps them for DMA. */

#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "verbs/memory.h"

/* NULL unless it is ordinary memory. */
struct page *ibtl_page_at(unsigned long address)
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
	unsigned long i, first = memory->start & PAGE_MASK, fillers = memory->filler >> PAGE_SHIFT;
	unsigned long count = fillers + ibtl_memory_pages(memory, PAGE_SIZE);
	ibt_status_t status = IBT_SUCCESS;
	struct page **pages;

	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL | __GFP_NOWARN);
	if (!pages)
		return IBT_INSUFF_KERNEL_RESOURCE;

	/* The filler repeats the first page, so it maps nothing that the client did not give. */
	for (i = 0; i < count && !status; i++) {
		pages[i] = ibtl_page_at(first + (i > fillers ? i - fillers : 0) * PAGE_SIZE);
		if (!pages[i])
			status = IBT_MR_VA_INVALID;
	}
	if (!status &&
	    sg_alloc_table_from_pages_segment(&memory->table, pages, count,
					      offset_in_page(memory->start - memory->filler),
					      memory->filler + memory->len, max_segment,
					      GFP_KERNEL)) {
		/* A failure leaves what it had allocated so far. */
		sg_free_table(&memory->table);
		status = IBT_INSUFF_KERNEL_RESOURCE;
	}
	kvfree(pages);
	return status;
}

static bool needs_syncing(const struct ibtl_memory *memory, struct ib_device *ibdev)
{
	struct scatterlist *sg;
	unsigned int i;

	if (ib_uses_virt_dma(ibdev) || ibtl_is_translated_in_place(ibdev->dma_device))
		return false;

	for_each_sgtable_dma_sg(&memory->table, sg, i)
		if (dma_need_sync(ibdev->dma_device, sg_dma_address(sg)))
			return true;
	return false;
}

/*
 * An IOMMU makes any memory contiguous, at an address that is aligned to its size. Pages that are
 * large enough to list it also need the kernel's address to agree with that, and filler sees to it.
 */
static unsigned long choose_filler(const struct ibtl_memory *memory, struct ib_device *ibdev)
{
	/* hns refuses an offset into the list that is not aligned. */
	unsigned long size, start = round_down(memory->start, SZ_4K);
	u64 sizes = ibtl_region_page_sizes(ibdev);

	if (!ibtl_is_translated_in_place(ibdev->dma_device))
		return 0;

	for (; sizes; sizes &= sizes - 1) {
		size = BIT(__ffs64(sizes));
		if (ibtl_memory_pages(memory, size) <= ibtl_max_region_pages(ibdev))
			return size > PAGE_SIZE ? start & (size - 1) : 0;
	}
	return 0;
}

/* @memory is zeroed. */
ibt_status_t ibtl_memory_map(struct ibtl_memory *memory, struct ib_device *ibdev, u64 start,
			     u64 len, enum dma_data_direction direction)
{
	ibt_status_t status;

	if (!len || len > ibdev->attrs.max_mr_size ||
	    (len > U32_MAX && ibtl_driver_of(ibdev)->has_32_bit_length))
		return IBT_MR_LEN_INVALID;
	/* Past what the attributes promise, nothing else bounds the list of pages. */
	if (len >> PAGE_SHIFT > max_t(u64, ibtl_max_region_pages(ibdev), totalram_pages()))
		return IBT_MR_LEN_INVALID;
	if (start > ULONG_MAX || len - 1 > ULONG_MAX - start || !ibtl_page_at(start) ||
	    !ibtl_page_at(start + len - 1))
		return IBT_MR_VA_INVALID;

	memory->start = start;
	memory->len = len;
	memory->filler = choose_filler(memory, ibdev);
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

/* The segment of the first byte, which is at *@offset in it. *@count are left from there. */
struct scatterlist *ibtl_memory_first(const struct ibtl_memory *memory, unsigned int *count,
				      unsigned int *offset)
{
	struct scatterlist *sg = memory->table.sgl;

	*count = memory->table.nents;
	for (*offset = memory->filler; *offset >= sg_dma_len(sg); sg = sg_next(sg)) {
		*offset -= sg_dma_len(sg);
		--*count;
	}
	return sg;
}

/*
 * A bit for each size of page that can describe the memory. Within such a page,
 * kernel and DMA addresses must agree in their offset, and DMA addresses cannot jump.
 */
u64 ibtl_memory_page_sizes(const struct ibtl_memory *memory)
{
	unsigned int i, count, offset;
	struct scatterlist *sg, *first = ibtl_memory_first(memory, &count, &offset);
	u64 forbidden = BIT(31), address = memory->start - offset, expected = 0;

	for_each_sg(first, sg, count, i) {
		forbidden |= sg_dma_address(sg) ^ address;
		if (i && sg_dma_address(sg) != expected)
			forbidden |= address;
		expected = sg_dma_address(sg) + sg_dma_len(sg);
		address += sg_dma_len(sg);
	}

	return GENMASK_ULL(__ffs64(forbidden), 0);
}
