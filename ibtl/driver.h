/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_DRIVER_H
#define IBTL_DRIVER_H

#include <rdma/ib_verbs.h>

/* Where a driver differs from what ib_core's interface suggests. Zero is the usual. */
struct ibtl_driver {
	/* The pages that a region can list, in place of what the driver advertises. */
	u32 max_region_pages;
	/* A region's pages are those of the kernel, whatever sizes it advertises. */
	bool no_large_pages;
	/* A local key is checked against the address that the pages had when they were listed. */
	bool ignores_new_iova;
	/* On a kernel's domain, the remote key 0 opens every kernel address. */
	bool key_0_opens_all;
	/* It may advertise atomic requests, and refuses them to the kernel. */
	bool refuses_atomics;
	/* A full receive queue gives -EINVAL. */
	bool einval_when_full;
	/* A flushed request does not wake a CQ that is armed for solicited completions. */
	bool flush_is_unsolicited;
	/* The completions of a destroyed queue pair stay on their CQ, and still point to it. */
	bool keeps_completions;
	/* Its ports change without an event. */
	bool sends_no_events;
	/* Its port query uses ib_get_eth_speed(), which logs a line if ethtool knows no speed. */
	bool asks_ethtool;
};

const struct ibtl_driver *ibtl_driver_of(const struct ib_device *ibdev);

static inline bool ibtl_has_atomics(const struct ib_device *ibdev)
{
	return ibdev->attrs.atomic_cap != IB_ATOMIC_NONE && !ibtl_driver_of(ibdev)->refuses_atomics;
}

/* How many pages one region can list; 0 without fast registration. */
static inline u32 ibtl_max_region_pages(const struct ib_device *ibdev)
{
	if (!ibdev->ops.alloc_mr || !ibdev->attrs.max_fast_reg_page_list_len)
		return 0;
	return ibtl_driver_of(ibdev)->max_region_pages ?: ibdev->attrs.max_fast_reg_page_list_len;
}

#endif /* IBTL_DRIVER_H */
