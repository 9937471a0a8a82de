// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions. */

#include <linux/random.h>

#include "verbs/memory.h"
#include "verbs/pd.h"

#define REMOTE_CHANGES	(IBT_MR_ENABLE_REMOTE_WRITE | IBT_MR_ENABLE_REMOTE_ATOMIC)
#define REMOTE_RIGHTS	(REMOTE_CHANGES | IBT_MR_ENABLE_REMOTE_READ)

struct ibtl_mr {
	struct ibtl_resource res;
	struct ib_mr *ibmr;		/* NULL for DMA addresses, which need no object */
	struct ibtl_memory memory;
};

static int destroy_mr(struct ibtl_resource *res)
{
	struct ibtl_mr *mr = container_of(res, struct ibtl_mr, res);
	int err;

	if (!mr->ibmr)
		return 0;

	err = ib_dereg_mr(mr->ibmr);
	if (!err)
		ibtl_memory_unmap(&mr->memory, ibtl_resource_device(res));
	return err;
}

static const struct ibtl_resource_ops mr_ops = {
	.kind = IBTL_MR,
	.invalid = IBT_MR_HDL_INVALID,
	.destroy = destroy_mr,
};

/* A device without atomics may refuse that right, which no peer could use there. */
static int convert_rights(u32 flags, const struct ib_device *ibdev)
{
	if (!ibtl_serves_atomics(ibdev))
		flags &= ~IBT_MR_ENABLE_REMOTE_ATOMIC;
	return (flags & IBT_MR_ENABLE_LOCAL_WRITE ? IB_ACCESS_LOCAL_WRITE : 0) |
	       (flags & IBT_MR_ENABLE_REMOTE_READ ? IB_ACCESS_REMOTE_READ : 0) |
	       (flags & IBT_MR_ENABLE_REMOTE_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (flags & IBT_MR_ENABLE_REMOTE_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

/*
 * Or 0 if the device cannot list the memory. Large pages keep the list short, which drivers
 * allocate in one piece. A page that is larger than the memory is taken only if it must be.
 */
static unsigned long choose_page_size(const struct ibtl_memory *memory, struct ib_device *ibdev)
{
	u64 sizes = ibtl_region_page_sizes(ibdev) & ibtl_memory_page_sizes(memory);
	unsigned long size, best = 0;

	for (; sizes; sizes &= sizes - 1) {
		size = BIT(__ffs64(sizes));
		if (best && size > max_t(u64, memory->len, PAGE_SIZE))
			break;
		if (ibtl_memory_pages(memory, size) <= ibtl_max_region_pages(ibdev))
			best = size;
	}
	return best;
}

static ibt_status_t list_pages(struct ibtl_mr *mr, unsigned long page_size)
{
	unsigned int count, offset;
	struct scatterlist *first = ibtl_memory_first(&mr->memory, &count, &offset);
	int mapped = ib_map_mr_sg(mr->ibmr, first, count, &offset, page_size);

	if (mapped != count || mr->ibmr->length != mr->memory.len)
		return mapped == -ENOMEM ? IBT_INSUFF_RESOURCE : IBT_MR_LEN_INVALID;
	if (mr->ibmr->iova != mr->memory.start &&
	    ibtl_driver_of(mr->ibmr->device)->ignores_new_iova)
		return IBT_NOT_SUPPORTED;
	return IBT_SUCCESS;
}

/* After a failure mr->ibmr may be left for the caller to destroy. */
static ibt_status_t make_region(struct ibtl_mr *mr, struct ibtl_pd *pd, u32 flags)
{
	struct ib_device *ibdev = pd->ibpd->device;
	unsigned long page_size = choose_page_size(&mr->memory, ibdev);
	ibt_status_t status;
	struct ib_mr *ibmr;

	if (!ibtl_max_region_pages(ibdev))
		return IBT_NOT_SUPPORTED;
	if (!page_size)
		return IBT_MR_LEN_INVALID;

	ibmr = ib_alloc_mr(pd->ibpd, IB_MR_TYPE_MEM_REG, ibtl_memory_pages(&mr->memory, page_size));
	if (IS_ERR(ibmr))
		return ibtl_made_status(ibmr);
	mr->ibmr = ibmr;

	status = list_pages(mr, page_size);
	if (status)
		return status;

	mr->ibmr->iova = mr->memory.start;
	/* So that the key of a region that has gone is unlikely to open its successor. */
	ib_update_fast_reg_key(mr->ibmr, get_random_u32());
	if (mr->ibmr->lkey == IBTL_RESERVED_LKEY)
		ib_update_fast_reg_key(mr->ibmr, 1);
	return ibtl_reg_qp_register(pd, mr->ibmr, convert_rights(flags, ibdev));
}

static bool lacks_ordering(const struct ib_device *ibdev, u32 flags)
{
	return (flags & IBT_MR_DISABLE_RO) && ibtl_driver_of(ibdev)->relaxes_ordering;
}

static ibt_status_t register_memory(struct ibtl_mr *mr, struct ibtl_pd *pd,
				    const struct ibt_mr_attr *attr, struct ibt_mr_desc *desc)
{
	struct ib_device *ibdev = ibtl_resource_device(&mr->res);
	bool writable = attr->mr_flags & IBT_MR_ENABLE_LOCAL_WRITE;
	ibt_status_t status;

	if (attr->mr_as || lacks_ordering(ibdev, attr->mr_flags))
		return IBT_NOT_SUPPORTED;
	if ((attr->mr_flags & REMOTE_CHANGES) && !writable)
		return IBT_MR_ACCESS_REQ_INVALID;

	status = ibtl_memory_map(&mr->memory, ibdev, attr->mr_vaddr, attr->mr_len,
				 writable ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE);
	if (status)
		return status;

	status = make_region(mr, pd, attr->mr_flags);
	if (status) {
		/* The key may be live even so, and then the memory must stay mapped. */
		if (!mr->ibmr)
			ibtl_memory_unmap(&mr->memory, ibdev);
		else if (destroy_mr(&mr->res))
			ibtl_resource_leak(&mr->res);
		return status;
	}

	*desc = (struct ibt_mr_desc){
		.md_vaddr = attr->mr_vaddr,
		.md_lkey = mr->ibmr->lkey,
		.md_rkey = attr->mr_flags & REMOTE_RIGHTS ? mr->ibmr->rkey : 0,
	};
	return IBT_SUCCESS;
}

/* On success the caller fills *@mr, and must then call ibtl_resource_finish(). */
static ibt_status_t begin_mr(struct ibtl_handle *handle, struct ibtl_pd *pd, struct ibtl_mr **mr)
{
	ibt_status_t status;

	*mr = kzalloc(sizeof(**mr), GFP_KERNEL);
	status = ibtl_begin_resource(ibtl_res(*mr), &mr_ops, handle);
	if (status || ibtl_resource_need(&(*mr)->res, ibtl_res(pd)))
		return status;
	return ibtl_resource_finish(&(*mr)->res, IBT_PD_HDL_INVALID);
}

ibt_status_t ibt_register_mr(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd, ibt_mr_attr_t *attr,
			     ibt_mr_hdl_t *result, ibt_mr_desc_t *desc)
{
	ibt_status_t status;
	struct ibtl_mr *mr;

	status = ibtl_check_making(hca, result, attr && desc);
	if (status)
		return status;
	status = begin_mr(hca, pd, &mr);
	if (status)
		return status;

	status = register_memory(mr, pd, attr, desc);
	status = ibtl_resource_finish(&mr->res, status);
	if (!status)
		*result = mr;
	return status;
}

static ibt_status_t register_dma(struct ibtl_pd *pd, const struct ibt_dmr_attr *attr,
				 struct ibt_mr_desc *desc)
{
	/* The key checks no bounds, so it would open all of memory to the peer. */
	if (attr->dmr_flags & REMOTE_RIGHTS)
		return IBT_MR_ACCESS_REQ_INVALID;
	if (lacks_ordering(pd->ibpd->device, attr->dmr_flags))
		return IBT_NOT_SUPPORTED;

	*desc = (struct ibt_mr_desc){ attr->dmr_paddr, pd->ibpd->local_dma_lkey };
	return IBT_SUCCESS;
}

ibt_status_t ibt_register_dma_mr(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd, ibt_dmr_attr_t *attr,
				 ibt_mr_hdl_t *result, ibt_mr_desc_t *desc)
{
	ibt_status_t status;
	struct ibtl_mr *mr;

	status = ibtl_check_making(hca, result, attr && desc);
	if (status)
		return status;
	status = begin_mr(hca, pd, &mr);
	if (status)
		return status;

	status = register_dma(pd, attr, desc);
	status = ibtl_resource_finish(&mr->res, status);
	if (!status)
		*result = mr;
	return status;
}

ibt_status_t ibt_deregister_mr(ibt_hca_hdl_t hca, ibt_mr_hdl_t mr)
{
	return ibtl_free_owned(hca, ibtl_res(mr), IBT_MR_HDL_INVALID);
}

static ibt_status_t check_range(const struct ibtl_handle *handle, const struct ibt_mr_sync *range)
{
	const struct ibtl_mr *mr = range->ms_handle;
	u64 offset;

	if (!mr || mr->res.owner != &handle->owner || !ibtl_resource_usable(&mr->res))
		return IBT_MR_HDL_INVALID;

	offset = range->ms_vaddr - mr->memory.start;
	if (mr->ibmr && offset >= mr->memory.len)
		return IBT_MR_VA_INVALID;
	if (mr->ibmr && range->ms_len > mr->memory.len - offset)
		return IBT_MR_LEN_INVALID;
	return range->ms_flags & (IBT_SYNC_READ | IBT_SYNC_WRITE) ? IBT_SUCCESS : IBT_INVALID_PARAM;
}

/* Memory that would need a sync is never registered. */
ibt_status_t ibt_sync_mr(ibt_hca_hdl_t hca, ibt_mr_sync_t *ranges, size_t count)
{
	ibt_status_t status = IBT_SUCCESS;
	size_t i;

	if (!hca)
		return IBT_HCA_HDL_INVALID;
	if (count && !ranges)
		return IBT_INVALID_PARAM;

	for (i = 0; i < count && !status; i++)
		status = check_range(hca, &ranges[i]);
	return status;
}
