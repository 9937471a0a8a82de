// SPDX-License-Identifier: GPL-2.0-only
/*
 * The capability bit by which initiators find a port that serves. ib_srpt clears it each time that
 * it fails to get the class, at its loading and after port events, and no event tells of that.
 */

#include <linux/module.h>

#include "dm/unit.h"

#define CHECK_PERIOD (2 * HZ)

/* ib_mad does not say who has a method. */
bool dm_srpt_is_loaded(void)
{
	struct kobject *found = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, "ib_srpt");

	kobject_put(found);
	return found;
}

/* Succeeds if the port has the bit now. */
static ibt_status_t restore_cap(struct dm_unit *unit, u32 num, bool asks_driver)
{
	ibt_hca_portinfo_t *info;
	ibt_status_t status;
	uint_t count, size;
	bool has_cap;

	if (asks_driver)
		status = ibt_query_hca_ports(unit->hca, num, &info, &count, &size);
	else
		status = ibtl_cm_query_hca_ports_byguid(unit->guid, num, &info, &count, &size);
	if (status)
		return status;
	has_cap = info->p_capabilities & IBT_PORT_CAP_DM;
	ibt_free_portinfo(info, size);
	if (has_cap)
		return IBT_SUCCESS;

	status = ibt_modify_port(unit->hca, num, IBT_PORT_SET_DEVMGT, 0);
	if (!status)
		unit->ports[num - 1].set_cap = true;
	return status;
}

static void check_ports(struct work_struct *work)
{
	struct dm_unit *unit = container_of(work, struct dm_unit, check.work);
	struct ib_device *ibdev = ibt_hca_ib_device(unit->hca);
	bool is_at_risk = dm_srpt_is_loaded();
	u32 num;

	/* The cache costs the device nothing, and is a few seconds later. */
	for (num = 1; num <= unit->nports; num++)
		if (unit->ports[num - 1].keeps_cap)
			restore_cap(unit, num, is_at_risk && ibdev && rdma_protocol_ib(ibdev, num));
	queue_delayed_work(system_long_wq, &unit->check, CHECK_PERIOD);
}

static void clear_caps(struct dm_unit *unit)
{
	u32 num;

	for (num = 1; num <= unit->nports; num++)
		if (unit->ports[num - 1].set_cap)
			ibt_modify_port(unit->hca, num, IBT_PORT_RESET_DEVMGT, 0);
}

/* Only a lack of memory is an error: a virtual function cannot set the bit, but can be asked. */
int dm_start_advertising(struct dm_unit *unit)
{
	ibt_status_t status;
	u32 num;

	for (num = 1; num <= unit->nports; num++) {
		if (!unit->ports[num - 1].mad)
			continue;
		status = restore_cap(unit, num, true);
		/* An ib_srpt that is just loading may have cleared it before it was read back. */
		if (status && dm_srpt_is_loaded())
			status = restore_cap(unit, num, true);
		if (status == IBT_INSUFF_KERNEL_RESOURCE) {
			clear_caps(unit);
			return -ENOMEM;
		}
		unit->ports[num - 1].keeps_cap = status == IBT_SUCCESS;
	}
	INIT_DELAYED_WORK(&unit->check, check_ports);
	queue_delayed_work(system_long_wq, &unit->check, CHECK_PERIOD);
	return 0;
}

void dm_stop_advertising(struct dm_unit *unit)
{
	cancel_delayed_work_sync(&unit->check);
	clear_caps(unit);
}
