// SPDX-License-Identifier: GPL-2.0-only
/* All that is special about each driver. But for rxe's, it comes from reading Linux 6.12. */

#include <linux/slab.h>

#include "compat.h"
#include "driver.h"

static const struct ibtl_driver drivers[] = {
	[RDMA_DRIVER_BNXT_RE] = {
		.send_queue_factor = 8,
		.has_32_bit_length = true,
		.ud_lacks_vlan = true,
		.einval_when_full = true,
		.asks_ethtool = true,
	},
	[RDMA_DRIVER_CXGB4] = { .sends_no_events = true, .asks_ethtool = true },
	[RDMA_DRIVER_EFA] = { .sends_no_events = true },
	[RDMA_DRIVER_ERDMA] = {
		.no_large_pages = true,
		.blames_first_request = true,
		.has_no_ud = true,
		.asks_ethtool = true,
	},
	[RDMA_DRIVER_HFI1] = {
		.ignores_new_iova = true,
		.key_0_opens_all = true,
		.resizes_srq_unsafely = true,
		.keeps_completions = true,
	},
	[RDMA_DRIVER_HNS] = { .sends_no_events = true, .asks_ethtool = true },
	[RDMA_DRIVER_IRDMA] = {
		/* A longer list may get two levels, and the device is told that it has one. */
		.max_region_pages = 512,
		.send_queue_factor = 8,
		.cannot_restart = true,
		.asks_ethtool = true,
	},
	[RDMA_DRIVER_MANA] = { .sends_no_events = true, .asks_ethtool = true },
	[RDMA_DRIVER_MLX5] = {
		.relaxes_ordering = true,
		.refuses_atomics = true,
		.checksum_needs_lso = true,
		.lso_lacks_opcode = true,
		.lso_lacks_room = true,
	},
	[RDMA_DRIVER_OCRDMA] = { .ignores_new_iova = true },
	[RDMA_DRIVER_QEDR] = {
		/* A longer list gets two levels, and the driver fills in the wrong one. */
		.max_region_pages = SZ_8K,
		.has_32_bit_length = true,
		.cannot_restart = true,
		.has_no_ud = true,
		.gsi_length_lacks_grh = true,
	},
	[RDMA_DRIVER_QIB] = {
		.ignores_new_iova = true,
		.key_0_opens_all = true,
		.resizes_srq_unsafely = true,
		.keeps_completions = true,
	},
	[RDMA_DRIVER_RXE] = {
		/* It keeps 16 bytes for each in one kmalloc(), which warns if that is too much. */
		.max_region_pages = KMALLOC_MAX_SIZE / 16,
		.no_large_pages = true,
		.has_broken_atomics = IBTL_RXE_HAS_BROKEN_ATOMICS,
		.flush_is_unsolicited = true,
		.keeps_completions = true,
		.asks_ethtool = true,
	},
	[RDMA_DRIVER_SIW] = { .asks_ethtool = true },
	[RDMA_DRIVER_USNIC] = { .asks_ethtool = true },
};

const struct ibtl_driver *ibtl_driver_of(const struct ib_device *ibdev)
{
	u32 id = ibdev->ops.driver_id;

	return &drivers[id < ARRAY_SIZE(drivers) ? id : RDMA_DRIVER_UNKNOWN];
}

IBTL_EXPORT_INTERNAL(ibtl_driver_of);
