// SPDX-License-Identifier: GPL-2.0-only
/* Regions and their keys. Memory is reached only through the page lists, and then the IOMMU. */

#include <linux/io.h>
#include <linux/iommu.h>

#include "node.h"

#define KEY_SHIFT	8
#define DMA_RKEY	(NODE_DMA_LKEY + 1)
#define CHUNK		SZ_2K	/* no page of any kind is smaller */

struct node_mr {
	struct ib_mr ibmr;
	u64 *pages;			/* NULL if it has no list */
	u32 room;
	u32 count;
	u64 listed_iova;

	/* As they were when it was registered. */
	bool is_valid;
	u32 key;
	int access;
	u64 iova;
	u64 length;
	u32 page_size;
};

static struct node_mr *to_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct node_mr, ibmr);
}

/* Each read of a DMA address goes the way that the device's would. NULL if it is not mapped. */
static void *translate(struct ib_device *ibdev, u64 address)
{
	struct iommu_domain *domain;

	if (ib_uses_virt_dma(ibdev))
		return (void *)(uintptr_t)address;

	domain = iommu_get_domain_for_dev(ibdev->dma_device);
	if (domain)
		address = iommu_iova_to_phys(domain, address);
	return address ? phys_to_virt(address) : NULL;
}

static struct node_mr *find_region(struct node_qp *qp, u32 key)
{
	struct node_mr *mr = xa_load(&node_of(qp->ibqp.device)->regions, key >> KEY_SHIFT);

	return mr && mr->is_valid && mr->key == key && mr->ibmr.pd == qp->ibqp.pd ? mr : NULL;
}

static bool is_open_key(struct node_qp *qp, u32 key, int access)
{
	if (!(access & ~IB_ACCESS_LOCAL_WRITE))
		return key == NODE_DMA_LKEY;
	if (key == DMA_RKEY)
		return qp->ibqp.pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY;
	return !key && model_of(qp->ibqp.device)->key_0_opens_all;
}

/* @access is 0 to read locally. */
bool node_may_access(const struct node_buffer *buffer, int access)
{
	const struct ib_sge *segment;
	struct node_mr *mr;

	for (segment = buffer->segments; segment < buffer->segments + buffer->count; segment++) {
		if (!segment->length || is_open_key(buffer->qp, segment->lkey, access))
			continue;
		mr = find_region(buffer->qp, segment->lkey);
		if (!mr || (access & ~mr->access) || segment->length > mr->length ||
		    segment->addr - mr->iova > mr->length - segment->length)
			return false;
	}
	return true;
}

u64 node_buffer_length(const struct node_buffer *buffer)
{
	u64 length = 0;
	int i;

	for (i = 0; i < buffer->count; i++)
		length += buffer->segments[i].length;
	return length;
}

static u64 dma_address(const struct node_mr *mr, u64 address)
{
	u64 offset = address - round_down(mr->iova, (u64)mr->page_size);
	u64 index = offset >> ilog2(mr->page_size);

	if (WARN(index >= mr->count, "DMA goes past the page list\n"))
		return 0;
	return mr->pages[index] + (offset & (mr->page_size - 1));
}

/* The next bytes of a buffer that may be accessed, and no more than *@len of them. */
static void *next_piece(struct node_buffer *buffer, u64 *len)
{
	const struct node_mr *mr;
	u64 address;
	void *piece;

	while (buffer->offset >= buffer->segments->length) {
		buffer->offset -= buffer->segments->length;
		buffer->segments++;
	}
	address = buffer->segments->addr + buffer->offset;
	mr = find_region(buffer->qp, buffer->segments->lkey);
	if (mr)
		address = dma_address(mr, address);

	*len = min3(*len, buffer->segments->length - buffer->offset,
		    CHUNK - (address & (CHUNK - 1)));
	buffer->offset += *len;
	piece = address ? translate(buffer->qp->ibqp.device, address) : NULL;
	WARN(!piece, "DMA goes to %#llx, which is not mapped\n", address);
	return piece;
}

static void access_buffer(struct node_buffer *buffer, void *data, size_t len, bool writes)
{
	void *piece;
	u64 part;

	for (; len; len -= part, data += part) {
		part = len;
		piece = next_piece(buffer, &part);
		if (piece)
			memmove(writes ? piece : data, writes ? data : piece, part);
	}
}

/* These three move on in the buffers, which must be long enough. */
void node_read(struct node_buffer *from, void *data, size_t len)
{
	access_buffer(from, data, len, false);
}

void node_write(struct node_buffer *to, const void *data, size_t len)
{
	access_buffer(to, (void *)data, len, true);
}

void node_copy(struct node_buffer *to, struct node_buffer *from, u64 len)
{
	void *piece;
	u64 part;

	for (; len; len -= part) {
		part = len;
		piece = next_piece(from, &part);
		if (piece)
			node_write(to, piece, part);
	}
}

bool node_register(struct node_qp *qp, const struct ib_reg_wr *wr)
{
	const struct subnet_model *model = model_of(qp->ibqp.device);
	struct node_mr *mr = to_mr(wr->mr);

	WARN(model->safe_pages && mr->count > model->safe_pages, "a page list is too long\n");
	WARN(mr->ibmr.page_size < SZ_2K, "no kernel has tried pages so small\n");
	WARN(!(mr->ibmr.page_size & model->page_sizes), "the device has no such page size\n");
	WARN(model->keeps_first_iova && mr->ibmr.iova != mr->listed_iova,
	     "a region's address was changed\n");
	if (mr->ibmr.pd != qp->ibqp.pd || (wr->key ^ mr->ibmr.lkey) >> KEY_SHIFT)
		return false;

	mr->is_valid = true;
	mr->key = wr->key;
	mr->access = wr->access;
	mr->iova = mr->ibmr.iova;
	mr->length = mr->ibmr.length;
	mr->page_size = model->has_fixed_page_size ? PAGE_SIZE : mr->ibmr.page_size;
	return true;
}

bool node_invalidate(struct node_qp *qp, u32 key)
{
	struct node_mr *mr = xa_load(&node_of(qp->ibqp.device)->regions, key >> KEY_SHIFT);

	if (!mr || mr->ibmr.pd != qp->ibqp.pd)
		return false;
	mr->is_valid = false;
	return true;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct node_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.lkey = NODE_DMA_LKEY;
	mr->ibmr.rkey = DMA_RKEY;
	return &mr->ibmr;
}

/* For programs, whose queues carry nothing. */
static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 struct ib_udata *udata)
{
	return get_dma_mr(pd, access);
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 room)
{
	struct subnet_node *node = node_of(pd->device);
	static u32 next_index;
	struct node_mr *mr;
	u32 index;

	if (type != IB_MR_TYPE_MEM_REG || room > node->model->max_pages)
		return ERR_PTR(-EINVAL);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->room = room;
	mr->pages = kvcalloc(room, sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages ||
	    xa_alloc_cyclic(&node->regions, &index, mr, XA_LIMIT(2, SZ_1M), &next_index,
			    GFP_KERNEL) < 0) {
		kvfree(mr->pages);
		kfree(mr);
		return ERR_PTR(-ENOMEM);
	}
	mr->ibmr.lkey = index << KEY_SHIFT;
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct node_mr *mr = to_mr(ibmr);

	if (mr->count == mr->room)
		return -ENOMEM;
	mr->pages[mr->count++] = address;
	return 0;
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *list, int count, unsigned int *offset)
{
	u32 alignment = model_of(ibmr->device)->offset_alignment;
	int mapped;

	if (alignment && offset && *offset % alignment)
		return 0;

	to_mr(ibmr)->count = 0;
	mapped = ib_sg_to_pages(ibmr, list, count, offset, add_page);
	to_mr(ibmr)->listed_iova = ibmr->iova;
	return mapped;
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct node_mr *mr = to_mr(ibmr);

	if (mr->pages) {
		WARN(mr->is_valid && !translate(ibmr->device, dma_address(mr, mr->iova)),
		     "a region was unmapped while its key was good\n");
		xa_erase(&node_of(ibmr->device)->regions, ibmr->lkey >> KEY_SHIFT);
		/* Whoever found it has finished. */
		spin_lock_irq(&wire_lock);
		spin_unlock_irq(&wire_lock);
	}
	kvfree(mr->pages);
	kfree(mr);
	return 0;
}

const struct ib_device_ops node_memory_verbs = {
	.alloc_mr = alloc_mr,
	.dereg_mr = dereg_mr,
	.get_dma_mr = get_dma_mr,
	.map_mr_sg = map_mr_sg,
	/* It gained a parameter, and uses none but the first. */
	.reg_user_mr = (void *)reg_user_mr,
};
