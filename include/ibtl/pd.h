/* SPDX-License-Identifier: GPL-2.0-only */
/* Protection domains. */
#ifndef _IBTL_PD_H
#define _IBTL_PD_H

#include <ibtl/status.h>
#include <ibtl/types.h>

typedef enum {
	IBT_PD_NO_FLAGS		= 0,
	IBT_PD_USER_MAP		= 0x1,
	IBT_PD_DEFER_ALLOC	= 0x2,
} ibt_pd_flags_t;

/**
 * ibt_alloc_pd() - make a protection domain
 * @hca: an open handle, which owns the result
 * @flags: %IBT_PD_NO_FLAGS
 * @pd: receives the domain, or NULL
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, or what every call that makes a resource may give:
 * %IBT_HCA_HDL_INVALID, %IBT_NOT_SUPPORTED (an iWARP device, one without kernel
 * verbs, or a USER_MAP or DEFER_ALLOC flag), %IBT_INVALID_PARAM (an undefined flag
 * or a NULL argument), %IBT_INSUFF_KERNEL_RESOURCE, %IBT_INSUFF_RESOURCE (the
 * driver has no more), or %IBT_FAILURE (the HCA has failed).
 */
ibt_status_t ibt_alloc_pd(ibt_hca_hdl_t hca, ibt_pd_flags_t flags, ibt_pd_hdl_t *pd);

/**
 * ibt_free_pd() - free a protection domain
 * @hca: the handle that owns it
 * @pd: the domain
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_PD_IN_USE (it has a region, SRQ, destination or
 * channel), %IBT_PD_HDL_INVALID (NULL, or another handle's), or %IBT_HCA_HDL_INVALID.
 */
ibt_status_t ibt_free_pd(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd);

#endif /* _IBTL_PD_H */
