/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_MEMORY_H
#define IBTL_VERBS_MEMORY_H

#include <linux/scatterlist.h>

#include "verbs/verbs.h"

/* A range of kernel memory that is mapped for one device. */
struct ibtl_memory {
	unsigned long start;
	unsigned long len;
	unsigned long filler;		/* bytes of @table before @start */
	enum dma_data_direction direction;
	struct sg_table table;
};

struct page *ibtl_page_at(unsigned long address);
ibt_status_t ibtl_memory_map(struct ibtl_memory *memory, struct ib_device *ibdev, u64 start,
			     u64 len, enum dma_data_direction direction);
void ibtl_memory_unmap(struct ibtl_memory *memory, struct ib_device *ibdev);
u64 ibtl_memory_page_sizes(const struct ibtl_memory *memory);
struct scatterlist *ibtl_memory_first(const struct ibtl_memory *memory, unsigned int *count,
				      unsigned int *offset);

static inline unsigned long ibtl_memory_pages(const struct ibtl_memory *memory,
					      unsigned long page_size)
{
	return (memory->start + memory->len - 1) / page_size - memory->start / page_size + 1;
}

#endif /* IBTL_VERBS_MEMORY_H */
