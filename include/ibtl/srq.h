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

typedef enum {
	IBT_SRQ_SET_NOTHING	= 0,
	IBT_SRQ_SET_SIZE	= 0x2,
	IBT_SRQ_SET_LIMIT	= 0x4,
} ibt_srq_modify_flags_t;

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
 * ibt_query_srq() - read a shared receive queue's settings
 * @srq: the queue
 * @pd: receives its domain. Each of these three may be NULL
 * @sizes: receives its sizes
 * @limit: receives the limit that is armed, or 0
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_SRQ_ERROR_STATE (it has had %IBT_ERROR_CATASTROPHIC_SRQ),
 * %IBT_SRQ_HDL_INVALID, %IBT_NOT_SUPPORTED (the driver cannot tell @limit), or %IBT_FAILURE.
 */
ibt_status_t ibt_query_srq(ibt_srq_hdl_t srq, ibt_pd_hdl_t *pd, ibt_srq_sizes_t *sizes,
			   uint_t *limit);

/**
 * ibt_modify_srq() - enlarge a shared receive queue, or ask to hear when it runs low
 * @srq: the queue
 * @flags: which of the next two to read
 * @want: with %IBT_SRQ_SET_SIZE, the least number of requests. A queue never shrinks
 * @limit: with %IBT_SRQ_SET_LIMIT, one %IBT_EVENT_LIMIT_REACHED_SRQ comes when fewer receives than
 *	this are left. 0 cancels that
 * @size: receives the number of requests that it now holds; may be NULL
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_NOT_SUPPORTED (a size without %IBT_HCA_RESIZE_SRQ, or a driver without
 * limits), %IBT_HCA_WR_EXCEEDED, %IBT_SRQ_LIMIT_EXCEEDED (@limit is above the size),
 * %IBT_INVALID_PARAM, %IBT_INSUFF_RESOURCE, or as ibt_query_srq().
 */
ibt_status_t ibt_modify_srq(ibt_srq_hdl_t srq, ibt_srq_modify_flags_t flags, uint_t want,
			    uint_t limit, uint_t *size);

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
