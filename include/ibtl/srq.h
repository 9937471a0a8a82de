/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared receive queues. */
#ifndef _IBTL_SRQ_H
#define _IBTL_SRQ_H

#include <ibtl/status.h>
#include <ibtl/types.h>

typedef enum {
	IBT_SRQ_NO_FLAGS	= 0,
	IBT_SRQ_USER_MAP	= 0x1,
	IBT_SRQ_DEFER_ALLOC	= 0x2,
} ibt_srq_flags_t;

/**
 * struct ibt_srq_sizes - the size of a shared receive queue
 * @srq_wr_sz: its requests
 * @srq_sgl_sz: the segments of each
 */
struct ibt_srq_sizes {
	uint_t srq_wr_sz;
	uint_t srq_sgl_sz;
};

typedef struct ibt_srq_sizes ibt_srq_sizes_t;

/**
 * ibt_alloc_srq() - make a shared receive queue
 * @hca: an open handle, which owns the result
 * @flags: %IBT_SRQ_NO_FLAGS
 * @pd: the domain, which its channels must share
 * @want: the least sizes
 * @srq: receives the queue, or NULL
 * @got: receives the sizes that it has; may be NULL
 *
 * Context: Device.
 * Return: %IBT_HCA_WR_EXCEEDED, %IBT_HCA_SGL_EXCEEDED, %IBT_PD_HDL_INVALID, or as
 * ibt_alloc_pd().
 */
ibt_status_t ibt_alloc_srq(ibt_hca_hdl_t hca, ibt_srq_flags_t flags, ibt_pd_hdl_t pd,
			   ibt_srq_sizes_t *want, ibt_srq_hdl_t *srq, ibt_srq_sizes_t *got);

/**
 * ibt_free_srq() - free a shared receive queue
 * @srq: the queue
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_SRQ_IN_USE (a channel uses it), or %IBT_SRQ_HDL_INVALID.
 */
ibt_status_t ibt_free_srq(ibt_srq_hdl_t srq);

/**
 * ibt_set_srq_private() - keep a pointer with a shared receive queue
 * @srq: the queue
 * @priv: any value
 *
 * Context: Any.
 */
void ibt_set_srq_private(ibt_srq_hdl_t srq, void *priv);

/**
 * ibt_get_srq_private() - read the pointer kept with a shared receive queue
 * @srq: the queue
 *
 * Context: Any.
 * Return: What ibt_set_srq_private() stored, else NULL.
 */
void *ibt_get_srq_private(ibt_srq_hdl_t srq);

#endif /* _IBTL_SRQ_H */
