/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory regions. */
#ifndef _IBTL_MR_H
#define _IBTL_MR_H

#include <ibtl/status.h>
#include <ibtl/types.h>

typedef enum {
	IBT_MR_SLEEP			= 0,
	IBT_MR_NOSLEEP			= 0x2,
	IBT_MR_NONCOHERENT		= 0x4,
	IBT_MR_ENABLE_WINDOW_BIND	= 0x10,
	IBT_MR_ENABLE_LOCAL_WRITE	= 0x20,
	IBT_MR_ENABLE_REMOTE_READ	= 0x40,
	IBT_MR_ENABLE_REMOTE_WRITE	= 0x80,
	IBT_MR_ENABLE_REMOTE_ATOMIC	= 0x100,
	IBT_MR_DISABLE_RO		= 0x4000,
} ibt_mr_flags_t;

struct as;

/**
 * struct ibt_mr_attr - memory to register
 * @mr_vaddr: its kernel address, at any alignment
 * @mr_len: its length
 * @mr_as: NULL, for the kernel's address space
 * @mr_flags: the rights. Local reading is implied. %IBT_MR_DISABLE_RO gives %IBT_NOT_SUPPORTED
 *	where the order of writes cannot be strict, and all other bits are ignored
 */
struct ibt_mr_attr {
	ib_vaddr_t mr_vaddr;
	ib_memlen_t mr_len;
	struct as *mr_as;
	ibt_mr_flags_t mr_flags;
};

typedef struct ibt_mr_attr ibt_mr_attr_t;

/**
 * struct ibt_dmr_attr - DMA addresses to register
 * @dmr_paddr: the first
 * @dmr_len: how many, or 0 for all. It is not enforced
 * @dmr_flags: the rights, which must be local ones
 */
struct ibt_dmr_attr {
	u64 dmr_paddr;
	ib_memlen_t dmr_len;
	ibt_mr_flags_t dmr_flags;
};

typedef struct ibt_dmr_attr ibt_dmr_attr_t;

/**
 * struct ibt_mr_desc - how work requests name a region
 * @md_vaddr: its first address, as given
 * @md_lkey: for local segments
 * @md_rkey: for a peer; 0 without a remote right
 * @md_sync_required: always false
 */
struct ibt_mr_desc {
	ib_vaddr_t md_vaddr;
	ibt_lkey_t md_lkey;
	ibt_rkey_t md_rkey;
	bool md_sync_required;
};

typedef struct ibt_mr_desc ibt_mr_desc_t;

/**
 * ibt_register_mr() - let the device use some kernel memory
 * @hca: an open handle, which owns the result
 * @pd: the domain, on all of whose channels the keys work at once
 * @attr: memory from kmalloc(), vmalloc() or the page allocator. It must stay
 *	allocated until ibt_deregister_mr() has succeeded
 * @mr: receives the region, or NULL
 * @desc: receives its keys, with which it is addressed by its kernel addresses
 *
 * The device checks bounds and rights, and a request that breaks them fails as
 * a completion. On RoCE the HCA must have a GID.
 *
 * Context: Device, also with %IBT_MR_NOSLEEP.
 * Return: %IBT_MR_VA_INVALID (other memory), %IBT_MR_LEN_INVALID (0, or more than
 * the device can map), %IBT_MR_ACCESS_REQ_INVALID (remote write or atomic without
 * local write), %IBT_PD_HDL_INVALID, %IBT_SGID_INVALID (no GID),
 * %IBT_NOT_SUPPORTED (also for mr_as, and for memory that would need syncing), or as
 * ibt_alloc_pd().
 */
ibt_status_t ibt_register_mr(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd, ibt_mr_attr_t *attr,
			     ibt_mr_hdl_t *mr, ibt_mr_desc_t *desc);

/**
 * ibt_register_dma_mr() - get a local key for DMA addresses
 * @hca: an open handle, which owns the result
 * @pd: the domain
 * @attr: the range
 * @mr: receives the region, or NULL
 * @desc: receives its key
 *
 * The addresses must come from ib_dma_map_single() or its kin, on the device
 * that ibt_hca_ib_device() gives. They are not physical addresses.
 *
 * Context: Device.
 * Return: %IBT_MR_ACCESS_REQ_INVALID (any remote right), %IBT_PD_HDL_INVALID, or as
 * ibt_alloc_pd().
 */
ibt_status_t ibt_register_dma_mr(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd, ibt_dmr_attr_t *attr,
				 ibt_mr_hdl_t *mr, ibt_mr_desc_t *desc);

/**
 * ibt_deregister_mr() - free a region of either kind
 * @hca: the handle that owns it
 * @mr: the region
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_MR_HDL_INVALID (NULL, or another handle's),
 * %IBT_HCA_HDL_INVALID, or %IBT_FAILURE (the driver refused, and the keys still work).
 */
ibt_status_t ibt_deregister_mr(ibt_hca_hdl_t hca, ibt_mr_hdl_t mr);

#define IBT_SYNC_READ	0x1
#define IBT_SYNC_WRITE	0x2

/**
 * struct ibt_mr_sync - a range of a region
 * @ms_handle: the region
 * @ms_vaddr: the range's first address
 * @ms_len: its length
 * @ms_flags: %IBT_SYNC_READ before the device reads it, %IBT_SYNC_WRITE after it has written
 */
struct ibt_mr_sync {
	ibt_mr_hdl_t ms_handle;
	ib_vaddr_t ms_vaddr;
	ib_memlen_t ms_len;
	u32 ms_flags;
};

typedef struct ibt_mr_sync ibt_mr_sync_t;

/**
 * ibt_sync_mr() - make the processor and the device agree on some memory
 * @hca: the handle that owns the regions
 * @ranges: the memory
 * @count: how many ranges
 *
 * ibtl registers no memory that needs this, so it only checks the ranges. The first bad one
 * ends the call. Any range lies within a region of DMA addresses.
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, %IBT_HCA_HDL_INVALID, %IBT_MR_HDL_INVALID, %IBT_MR_VA_INVALID (a range
 * starts outside its region), %IBT_MR_LEN_INVALID (it ends outside), or %IBT_INVALID_PARAM
 * (it has neither flag).
 */
ibt_status_t ibt_sync_mr(ibt_hca_hdl_t hca, ibt_mr_sync_t *ranges, size_t count);

#endif /* _IBTL_MR_H */
