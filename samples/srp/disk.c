// SPDX-License-Identifier: GPL-2.0-only
/* The disk's memory. The HCAs read and write it themselves, so the data is never copied. */

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "target.h"

/* Some HCAs cannot list the scattered pages of a region of 2 MiB. */
#define REGION_SIZE	SZ_1M
#define MAX_SIZE_MIB	SZ_16K
#define REGISTERING_US	(60 * USEC_PER_SEC)

static uint size_mib = 64;
module_param(size_mib, uint, 0444);
MODULE_PARM_DESC(size_mib, "The size of the disk, from 1 to 16384 MiB (default: 64)");

u8 *disk;

int disk_create(void)
{
	u64 size = (u64)size_mib * SZ_1M;

	if (!size_mib || size_mib > MAX_SIZE_MIB) {
		pr_err("size_mib must be from 1 to %d\n", MAX_SIZE_MIB);
		return -EINVAL;
	}

	/* Or vmalloc would have programs killed to make room. */
	if (size >> PAGE_SHIFT < si_mem_available() && size <= ULONG_MAX)
		disk = __vmalloc(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!disk)
		pr_err("there is no memory for a disk of %u MiB\n", size_mib);
	return disk ? 0 : -ENOMEM;
}

void disk_destroy(void)
{
	vfree(disk);
}

u64 disk_blocks(void)
{
	return (u64)size_mib * (SZ_1M / DISK_BLOCK);
}

void disk_deregister(struct target *target)
{
	u32 i;

	for (i = 0; target->regions && i < size_mib; i++)
		ibt_deregister_mr(target->hca, target->regions[i].mr);
	kvfree(target->regions);
	target->regions = NULL;
}

/* No initiator gets a key. Only our own requests reach the disk. */
static ibt_status_t register_regions(struct target *target)
{
	ibt_mr_attr_t memory = { (uintptr_t)disk, REGION_SIZE, NULL, IBT_MR_ENABLE_LOCAL_WRITE };
	struct disk_region *region;
	ibt_mr_desc_t desc;
	ibt_status_t status;

	target->regions = kvcalloc(size_mib, sizeof(*region), GFP_KERNEL);
	if (!target->regions)
		return IBT_INSUFF_KERNEL_RESOURCE;

	for (region = target->regions; region < target->regions + size_mib; region++) {
		status = ibt_register_mr(target->hca, target->pd, &memory, &region->mr, &desc);
		if (status) {
			pr_warn_ratelimited("cannot register the disk: %s\n",
					    ibt_status_name(status));
			disk_deregister(target);
			return status;
		}
		region->lkey = desc.md_lkey;
		memory.mr_vaddr += REGION_SIZE;
	}
	return IBT_SUCCESS;
}

/* At an HCA's first login, since RoCE needs an address for it. That peer is asked to wait. */
ibt_status_t disk_register(struct target *target, void *session)
{
	ibt_status_t status = IBT_SUCCESS;

	mutex_lock(&target->regions_lock);
	if (!target->regions) {
		ibt_cm_delay(IBT_CM_DELAY_REQ, session, REGISTERING_US, NULL, 0);
		status = register_regions(target);
	}
	mutex_unlock(&target->regions_lock);
	return status;
}

/* It ends where the region does, and so may be shorter than @len. */
ibt_wr_ds_t disk_segment(const struct target *target, const u8 *start, u32 len)
{
	size_t offset = start - disk;

	return (ibt_wr_ds_t){
		.ds_va = (uintptr_t)start,
		.ds_key = target->regions[offset / REGION_SIZE].lkey,
		.ds_len = min_t(size_t, len, REGION_SIZE - offset % REGION_SIZE),
	};
}
