// SPDX-License-Identifier: GPL-2.0-only
/* The nexus device, and going between HCAs and their devices. */

#include <linux/module.h>
#include <ibtl/nexus.h>

#include "hca/registry.h"
#include "nexus/nexus.h"

static struct device *nexus;

dev_info_t *ibt_nexus_device(void)
{
	return nexus;
}

ib_guid_t ibtl_ibnex_hcadip2guid(dev_info_t *dev)
{
	might_sleep();
	return ibtl_device_to_guid(dev);
}

dev_info_t *ibtl_ibnex_hcaguid2dip(ib_guid_t guid)
{
	struct ibtl_hca *hca;
	struct device *dev;

	might_sleep();
	rcu_read_lock();
	hca = ibtl_hca_find_rcu(guid);
	dev = hca ? hca->attr.hca_dip : NULL;
	rcu_read_unlock();
	return dev;
}

ibt_status_t ibtl_ibnex_valid_hca_parent(dev_info_t *parent)
{
	might_sleep();
	return ibtl_is_client_parent(parent) ? IBT_SUCCESS : IBT_NO_HCAS_AVAILABLE;
}

static ibt_status_t mark_phci(const struct device *dev, int marked)
{
	struct ibtl_hca *hca;
	bool changed;

	might_sleep();
	rcu_read_lock();
	hca = ibtl_hca_of_device_rcu(dev);
	changed = hca && atomic_xchg(&hca->phci, marked) != marked;
	rcu_read_unlock();
	return changed ? IBT_SUCCESS : IBT_FAILURE;
}

ibt_status_t ibtl_ibnex_phci_register(dev_info_t *dev)
{
	return mark_phci(dev, 1);
}

ibt_status_t ibtl_ibnex_phci_unregister(dev_info_t *dev)
{
	return mark_phci(dev, 0);
}

int ibtl_nexus_init(void)
{
	nexus = root_device_register("ib");
	return PTR_ERR_OR_ZERO(nexus);
}

void ibtl_nexus_exit(void)
{
	root_device_unregister(nexus);
}
