// SPDX-License-Identifier: GPL-2.0-only

#include <linux/export.h>

#include "compat.h"
#include "model.h"

#define FROM_4K GENMASK_ULL(30, 12)

const struct subnet_model subnet_models[] = {
	{ "plain", .max_pages = SZ_64K, .page_sizes = FROM_4K, .atomics = IB_ATOMIC_HCA },
	{
		"mlx4", RDMA_DRIVER_MLX4, .first_port_is_dead = true, .max_pages = 511,
		.page_sizes = GENMASK_ULL(30, 9), .atomics = IB_ATOMIC_HCA, .fails_when_dead = true,
		.has_offloads = true,
	}, {
		"mlx5", RDMA_DRIVER_MLX5, .max_pages = SZ_64K, .page_sizes = FROM_4K,
		.atomics = IB_ATOMIC_HCA, .refuses_atomic_requests = true, .rounds_in_bytes = true,
		.has_offloads = true, .checksum_needs_lso = true, .lso_lacks_opcode = true,
		.lso_lacks_room = true, .dma_key_is_per_pd = true,
	}, {
		"mlx5-no-atomics", RDMA_DRIVER_MLX5, .is_roce = true, .max_pages = SZ_64K,
		.page_sizes = FROM_4K, .refuses_atomic_requests = true, .rounds_in_bytes = true,
		.has_offloads = true, .checksum_needs_lso = true, .lso_lacks_opcode = true,
		.lso_lacks_room = true, .dma_key_is_per_pd = true,
	}, {
		"bnxt_re", RDMA_DRIVER_BNXT_RE, .is_roce = true, .max_pages = 512,
		.page_sizes = FROM_4K, .ignores_qp_rights = true, .atomics = IB_ATOMIC_GLOB,
		.overfill = 4, .einval_when_full = true, .ud_lacks_grh_flag = true,
	}, {
		"irdma", RDMA_DRIVER_IRDMA, .is_roce = true, .max_pages = SZ_256K,
		.safe_pages = 512, .page_sizes = SZ_4K | SZ_2M | SZ_1G, .ignores_qp_rights = true,
		.overfill = 8, .cannot_restart = true,
	}, {
		"hns", RDMA_DRIVER_HNS, .is_roce = true, .max_pages = 512, .page_sizes = FROM_4K,
		.atomics = IB_ATOMIC_HCA, .offset_alignment = 128,
	}, {
		"qedr", RDMA_DRIVER_QEDR, .is_roce = true, .max_pages = SZ_16K, .safe_pages = SZ_8K,
		.page_sizes = FROM_4K, .atomics = IB_ATOMIC_GLOB, .has_no_ud = true,
		.cannot_restart = true, .gsi_length_lacks_grh = true,
	}, {
		"ocrdma", RDMA_DRIVER_OCRDMA, .is_roce = true, .max_pages = 512,
		.page_sizes = FROM_4K, .keeps_first_iova = true,
	}, {
		"erdma", RDMA_DRIVER_ERDMA, .is_roce = true, .max_pages = 512,
		.page_sizes = FROM_4K, .has_fixed_page_size = true, .atomics = IB_ATOMIC_GLOB,
		.has_no_ud = true, .blames_first_request = true,
	}, {
		"hfi1", RDMA_DRIVER_HFI1, .max_pages = UINT_MAX, .page_sizes = PAGE_SIZE,
		.keeps_first_iova = true, .registers_silently = true, .key_0_opens_all = true,
		.atomics = IB_ATOMIC_GLOB, .keeps_completions = true,
	}, {
		"qib", RDMA_DRIVER_QIB, .page_sizes = PAGE_SIZE, .key_0_opens_all = true,
		.atomics = IB_ATOMIC_GLOB, .keeps_completions = true,
	}, {
		/* A driver that ibtl has never heard of. Its pages are not the kernel's. */
		"unknown", .first_port_is_dead = true, .max_pages = SZ_4K,
		.page_sizes = PAGE_SIZE / 2 | SZ_2M, .registers_silently = true,
		.rounds_in_bytes = true,
	},
	{}
};
EXPORT_SYMBOL_GPL(subnet_models);

const struct subnet_model *subnet_find_model(const char *name)
{
	const struct subnet_model *model;

	for (model = subnet_models; model->name; model++)
		if (sysfs_streq(model->name, name))
			return model;
	return NULL;
}
EXPORT_SYMBOL_GPL(subnet_find_model);
