// SPDX-License-Identifier: GPL-2.0-only
/* The controllers in a unit's slots. A handle is a number, so a void one is never dereferenced. */

#include <linux/slab.h>
#include <linux/xarray.h>

#include "compat.h"
#include "dm/unit.h"

static DEFINE_XARRAY_ALLOC1(controllers);	/* dm_lock */

/* Whether the controller in @slot may have this profile. */
static bool fits(const struct dm_unit *unit, u32 slot,
		 const struct ibt_dm_ioc_ctrl_profile *profile, const struct ibt_dm_srv *services)
{
	u32 i;

	if (!profile || !services || !profile->ioc_service_entries)
		return false;

	for (i = 0; i < IBDMA_MAX_IOC; i++)
		if (i != slot && unit->slots[i] &&
		    unit->slots[i]->profile.ioc_guid == profile->ioc_guid)
			return false;
	return true;
}

static void fill(struct dm_controller *ioc, const struct ibt_dm_ioc_ctrl_profile *profile,
		 const struct ibt_dm_srv *services)
{
	ioc->profile = *profile;
	memcpy(ioc->services, services, ioc->profile.ioc_service_entries * sizeof(*services));
}

static void announce(struct dm_unit *unit)
{
	kobject_uevent(&unit->dev.kobj, KOBJ_CHANGE);
}

static void publish(struct dm_controller *ioc, struct ibt_dm_ioc_ctrl_profile *profile,
		    const struct ibt_dm_srv *services)
{
	struct dm_unit *unit = ioc->unit;

	spin_lock(&unit->lock);
	fill(ioc, profile, services);
	unit->slots[ioc->slot] = ioc;
	unit->change_id++;
	spin_unlock(&unit->lock);

	profile->ioc_vendorid |= cpu_to_be32(ioc->slot);
	announce(unit);
}

/* Returns the handle, or 0. */
static u32 add_controller(struct dm_unit *unit, struct ibt_dm_ioc_ctrl_profile *profile,
			  const struct ibt_dm_srv *services)
{
	struct dm_controller *ioc;
	static u32 next_id;
	u32 slot = 0;

	while (slot < IBDMA_MAX_IOC && unit->slots[slot])
		slot++;
	if (slot == IBDMA_MAX_IOC || !fits(unit, slot, profile, services))
		return 0;

	ioc = kvzalloc(sizeof(*ioc), GFP_KERNEL);
	if (!ioc)
		return 0;
	ioc->unit = unit;
	ioc->slot = slot;
	/* sysfs must never show it empty. */
	fill(ioc, profile, services);

	if (kobject_init_and_add(&ioc->kobj, &dm_controller_type, &unit->dev.kobj, "ioc%u",
				 slot + 1) ||
	    xa_alloc_cyclic(&controllers, &ioc->id, ioc, xa_limit_31b, &next_id, GFP_KERNEL) < 0) {
		kobject_put(&ioc->kobj);
		return 0;
	}
	publish(ioc, profile, services);
	return ioc->id;
}

static void remove_controller(struct dm_controller *ioc)
{
	struct dm_unit *unit = ioc->unit;

	xa_erase(&controllers, ioc->id);
	kobject_del(&ioc->kobj);

	spin_lock(&unit->lock);
	unit->slots[ioc->slot] = NULL;
	unit->change_id++;
	spin_unlock(&unit->lock);

	kobject_put(&ioc->kobj);
	announce(unit);
}

void dm_remove_controllers(struct dm_unit *unit)
{
	u32 slot;

	for (slot = 0; slot < IBDMA_MAX_IOC; slot++)
		if (unit->slots[slot])
			remove_controller(unit->slots[slot]);
}

ibdma_hdl_t ibdma_ioc_register(ib_guid_t hca_guid, ib_dm_ioc_ctrl_profile_t *profile,
			       ib_dm_srv_t *services)
{
	struct dm_unit *unit;
	unsigned long id;

	dm_serve_now(hca_guid);
	mutex_lock(&dm_lock);
	unit = dm_find_unit(hca_guid);
	id = unit ? add_controller(unit, profile, services) : 0;
	mutex_unlock(&dm_lock);
	return (ibdma_hdl_t)id;
}

ibdma_status_t ibdma_ioc_update(ibdma_hdl_t hdl, ib_dm_ioc_ctrl_profile_t *profile,
				ib_dm_srv_t *services)
{
	struct dm_controller *ioc;
	bool valid;

	mutex_lock(&dm_lock);
	ioc = xa_load(&controllers, (unsigned long)hdl);
	valid = ioc && fits(ioc->unit, ioc->slot, profile, services);
	if (valid)
		publish(ioc, profile, services);
	mutex_unlock(&dm_lock);
	return valid ? IBDMA_SUCCESS : IBDMA_BAD_PARAM;
}

ibdma_status_t ibdma_ioc_unregister(ibdma_hdl_t hdl)
{
	struct dm_controller *ioc;

	mutex_lock(&dm_lock);
	ioc = xa_load(&controllers, (unsigned long)hdl);
	if (ioc)
		remove_controller(ioc);
	mutex_unlock(&dm_lock);
	return ioc ? IBDMA_SUCCESS : IBDMA_BAD_PARAM;
}
