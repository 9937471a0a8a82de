/* SPDX-License-Identifier: GPL-2.0-only */
/* Using memory for one request, without registering it. */
#ifndef _IBTL_IOV_H
#define _IBTL_IOV_H

#include <linux/scatterlist.h>
#include <ibtl/mr.h>
#include <ibtl/work.h>

typedef enum {
	IBT_IOV_SLEEP		= 0,
	IBT_IOV_NOSLEEP		= 0x1,
	IBT_IOV_BUF		= 0x2,
	IBT_IOV_RECV		= 0x4,
	IBT_IOV_USER_BUF	= 0x8,
	IBT_IOV_ALT_LKEY	= 0x10,
} ibt_iov_flags_t;

/**
 * struct ibt_iov - a piece of memory from kmalloc(), vmalloc() or the page allocator
 * @iov_addr: its kernel address
 * @iov_len: its length, up to 2 GiB; an empty piece is skipped
 */
struct ibt_iov {
	caddr_t iov_addr;
	size_t iov_len;
};

typedef struct ibt_iov ibt_iov_t;

/**
 * struct ibt_iov_attr - memory to map for a request
 * @iov_as: NULL, for the kernel's address space
 * @iov: the pieces
 * @iov_buf: with %IBT_IOV_BUF, pages that the caller has pinned, in place of @iov_as, @iov and
 *	@iov_list_len. The table is not changed, and may be freed on return
 * @iov_list_len: the length of @iov
 * @iov_wr_nds: the room in the request's wr_sgl
 * @iov_lso_hdr_sz: ignored
 * @iov_alt_lkey: with %IBT_IOV_ALT_LKEY, the segments' key in place of hca_reserved_lkey
 * @iov_flags: also %IBT_IOV_RECV, if the request is a receive. Other bits are ignored
 */
struct ibt_iov_attr {
	struct as *iov_as;
	ibt_iov_t *iov;
	struct sg_table *iov_buf;
	u32 iov_list_len;
	u32 iov_wr_nds;
	ib_msglen_t iov_lso_hdr_sz;
	ibt_lkey_t iov_alt_lkey;
	ibt_iov_flags_t iov_flags;
};

typedef struct ibt_iov_attr ibt_iov_attr_t;

/**
 * ibt_map_mem_iov() - map memory for DMA, and write the segments of a request
 * @hca: an open handle
 * @attr: the memory, which must stay allocated until it is unmapped
 * @wr: its wr_nds is set, and the array at its wr_sgl is filled in. Nothing else is touched
 * @mi: receives the mapping, or NULL
 *
 * Each piece gives one segment, or one for each page if it is vmalloc memory. The device may read
 * and write them, on any channel of the HCA and for any number of requests.
 *
 * Context: Atomic, but it allocates. It never sleeps, whatever the flags.
 * Return: %IBT_SUCCESS, %IBT_SGL_TOO_SMALL, %IBT_MR_VA_INVALID (other memory),
 * %IBT_MR_LEN_INVALID, %IBT_INSUFF_RESOURCE, %IBT_NOT_SUPPORTED (iov_as, an HCA without channels,
 * or memory that would need syncing), %IBT_HCA_HDL_INVALID, or %IBT_INVALID_PARAM. A failure
 * leaves nothing mapped, and @wr as it was.
 */
ibt_status_t ibt_map_mem_iov(ibt_hca_hdl_t hca, ibt_iov_attr_t *attr, ibt_all_wr_t *wr,
			     ibt_mi_hdl_t *mi);

/**
 * ibt_unmap_mem_iov() - free a mapping, once its requests have completed
 * @hca: the handle that made it
 * @mi: the mapping
 *
 * A mapping does not keep @hca from being closed. Closing it, or the HCA's removal, takes the
 * memory away from the device, and this call still succeeds afterwards. ibt_detach() frees the
 * mappings that are left.
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS, %IBT_MI_HDL_INVALID (NULL, or another handle's), or %IBT_HCA_HDL_INVALID.
 */
ibt_status_t ibt_unmap_mem_iov(ibt_hca_hdl_t hca, ibt_mi_hdl_t mi);

#endif /* _IBTL_IOV_H */
