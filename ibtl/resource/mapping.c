// SPDX-License-Identifier: GPL-2.0-only
/* The DMA mappings of one client on one HCA. They end with its handle, or with the HCA. */

#include <linux/iommu.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "compat.h"
#include "resource/resource.h"

/* Behind an IOMMU, dma_need_sync() says yes for mappings that need no sync, on 6.1 for all. */
bool ibtl_is_translated_in_place(struct device *dev)
{
#ifdef CONFIG_IOMMU_DMA
	struct iommu_domain *domain = dev ? iommu_get_domain_for_dev(dev) : NULL;

	return domain && iommu_is_dma_domain(domain) &&
	       device_iommu_capable(dev, IOMMU_CAP_CACHE_COHERENCY) &&
	       !(dev_is_pci(dev) && to_pci_dev(dev)->untrusted);
#else
	return false;
#endif
}

static void unmap_segments(struct ib_device *ibdev, const struct ibtl_segment *segments, u32 count)
{
	u32 i;

	if (ib_uses_virt_dma(ibdev))
		return;

	/* Without a sync, since a bounce buffer would overwrite what the client has written. */
	for (i = 0; i < count; i++)
		dma_unmap_page_attrs(ibdev->dma_device, segments[i].dma_address, segments[i].len,
				     DMA_BIDIRECTIONAL, DMA_ATTR_SKIP_CPU_SYNC);
}

static ibt_status_t map_segments(struct ib_device *ibdev, struct ibtl_segment *segments, u32 count)
{
	bool never_syncs = ib_uses_virt_dma(ibdev) ||
		ibtl_is_translated_in_place(ibdev->dma_device);
	struct ibtl_segment *next;

	for (next = segments; next < segments + count; next++) {
		next->dma_address = ib_dma_map_page(ibdev, next->page, next->offset, next->len,
						    DMA_BIDIRECTIONAL);
		if (ib_dma_mapping_error(ibdev, next->dma_address)) {
			unmap_segments(ibdev, segments, next - segments);
			return IBT_INSUFF_RESOURCE;
		}

		/* Clients never sync, so a bounce buffer would part them from the device. */
		if (!never_syncs && dma_need_sync(ibdev->dma_device, next->dma_address)) {
			unmap_segments(ibdev, segments, next - segments + 1);
			return IBT_NOT_SUPPORTED;
		}
	}
	return IBT_SUCCESS;
}

/* Gives each segment its DMA address. On failure @mapping is still the caller's. */
ibt_status_t ibtl_mapping_add(struct ibtl_mapping *mapping, struct ibtl_owner *owner)
{
	ibt_status_t status = IBT_HCA_HDL_INVALID;
	unsigned long flags;

	spin_lock_irqsave(&owner->mappings_lock, flags);
	if (!owner->mappings_ended)
		status = map_segments(owner->hca->owner.ibdev, mapping->segments, mapping->count);
	if (!status) {
		mapping->owner = owner;
		kref_get(&owner->ref);
		list_add(&mapping->node, &owner->mappings);
	}
	spin_unlock_irqrestore(&owner->mappings_lock, flags);
	return status;
}

void ibtl_mapping_free(struct ibtl_mapping *mapping)
{
	struct ibtl_owner *owner = mapping->owner;
	unsigned long flags;

	spin_lock_irqsave(&owner->mappings_lock, flags);
	if (!owner->mappings_ended)
		unmap_segments(owner->hca->owner.ibdev, mapping->segments, mapping->count);
	list_del(&mapping->node);
	spin_unlock_irqrestore(&owner->mappings_lock, flags);

	kfree(mapping);
	ibtl_owner_put(owner);
}

static struct ibtl_mapping *first_mapping(struct ibtl_owner *owner)
{
	struct ibtl_mapping *mapping;

	spin_lock_irq(&owner->mappings_lock);
	mapping = list_first_entry_or_null(&owner->mappings, struct ibtl_mapping, node);
	spin_unlock_irq(&owner->mappings_lock);
	return mapping;
}

bool ibtl_owner_has_mappings(struct ibtl_owner *owner)
{
	return first_mapping(owner);
}

/* No channel is left that could use them. The records stay, so that the client can free them. */
void ibtl_owner_end_mappings(struct ibtl_owner *owner)
{
	struct ibtl_mapping *mapping;

	spin_lock_irq(&owner->mappings_lock);
	if (!owner->mappings_ended)
		list_for_each_entry(mapping, &owner->mappings, node)
			unmap_segments(owner->hca->owner.ibdev, mapping->segments, mapping->count);
	owner->mappings_ended = true;
	spin_unlock_irq(&owner->mappings_lock);
}

/* The client has gone. */
void ibtl_owner_free_mappings(struct ibtl_owner *owner)
{
	struct ibtl_mapping *mapping;

	while ((mapping = first_mapping(owner)))
		ibtl_mapping_free(mapping);
}
