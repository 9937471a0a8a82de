/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_DRIVER_H
#define IBTL_DRIVER_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#include "compat.h"

/* Where a driver differs from what ib_core's interface suggests. Zero is the usual. */
struct ibtl_driver {
	/* The pages that a region can list, in place of what the driver advertises. */
	u32 max_region_pages;
	/* A region's pages are those of the kernel, whatever sizes it advertises. */
	bool no_large_pages;
	/* How many times the sends that it granted a queue may take, if they are short. */
	u8 send_queue_factor;
	/* For a full send queue it names the chain's first request, and not the refused one. */
	bool blames_first_request;
	/* Its regions let the bus reorder writes. */
	bool relaxes_ordering;
	/* It registers a region of 4 GiB or more with the low bits of its length. */
	bool has_32_bit_length;
	/* A queue pair that has been reset refuses INIT, or would run its old requests again. */
	bool cannot_restart;
	/* It makes no UD queue pair but QP1. */
	bool has_no_ud;
	/* A UD completion says neither that there is a GRH, nor on which VLAN it came. */
	bool ud_lacks_vlan;
	/* The length of a completion on QP1 leaves out the GRH. */
	bool gsi_length_lacks_grh;
	/* A local key is checked against the address that the pages had when they were listed. */
	bool ignores_new_iova;
	/* On a kernel's domain, the remote key 0 opens every kernel address. */
	bool key_0_opens_all;
	/* It may advertise atomic requests, and refuses them to the kernel. */
	bool refuses_atomics;
	/* Answering an atomic request harms the host. */
	bool has_broken_atomics;
	/* It fills in checksums only on a queue pair that is made for LSO, on InfiniBand. */
	bool checksum_needs_lso;
	/* It leaves the opcode of an LSO completion as it finds it. */
	bool lso_lacks_opcode;
	/* Its send queue has no room for LSO's headers, but for what is kept for inline data. */
	bool lso_lacks_room;
	/* Enlarging an SRQ frees the locks that a post may be holding. */
	bool resizes_srq_unsafely;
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

/* Whether a peer may be given the right to make atomic requests. */
static inline bool ibtl_serves_atomics(const struct ib_device *ibdev)
{
	return ibdev->attrs.atomic_cap != IB_ATOMIC_NONE &&
	       !ibtl_driver_of(ibdev)->has_broken_atomics;
}

/* Whether a client may make them. */
static inline bool ibtl_has_atomics(const struct ib_device *ibdev)
{
	return ibtl_serves_atomics(ibdev) && !ibtl_driver_of(ibdev)->refuses_atomics;
}

/* How many pages one region can list; 0 without fast registration. */
static inline u32 ibtl_max_region_pages(const struct ib_device *ibdev)
{
	if (!ibdev->ops.alloc_mr || !ibdev->attrs.max_fast_reg_page_list_len)
		return 0;
	return ibtl_driver_of(ibdev)->max_region_pages ?: ibdev->attrs.max_fast_reg_page_list_len;
}

/* A bit for each size that a region's pages can have. ib_map_mr_sg() takes it in 32 bits. */
static inline u64 ibtl_region_page_sizes(const struct ib_device *ibdev)
{
	u64 sizes = ibdev->attrs.page_size_cap & U32_MAX;

	return ibtl_driver_of(ibdev)->no_large_pages || !sizes ? PAGE_SIZE : sizes;
}

/*
 * Most drivers have a key for DMA addresses only in each domain. There this one stands for it,
 * and is replaced when a request is posted. No region is given it.
 */
#define IBTL_RESERVED_LKEY 0xff

static inline bool ibtl_has_lso(const struct ib_device *ibdev)
{
	return ibtl_has_kernel_cap(ibdev, UD_TSO) &&
	       (!ibtl_driver_of(ibdev)->checksum_needs_lso || rdma_protocol_ib(ibdev, 1));
}

static inline bool ibtl_has_checksums(const struct ib_device *ibdev)
{
	return (ibdev->attrs.device_cap_flags & IB_DEVICE_UD_IP_CSUM) &&
	       (!ibtl_driver_of(ibdev)->checksum_needs_lso || ibtl_has_lso(ibdev));
}

/* ib_core tells no limits. These are the most that clients send, and what mlx4 has room for. */
#define IBTL_MAX_LSO_SIZE	SZ_64K
#define IBTL_MAX_LSO_HEADER	124

#endif /* IBTL_DRIVER_H */
