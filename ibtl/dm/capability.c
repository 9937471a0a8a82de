// SPDX-License-Identifier: GPL-2.0-only
/*
 * The capability bit by which initiators find a port that serves. ib_srpt clears it each time that
 * it fails to get the class, at its loading and after port events, and no event tells of that.
 */

#include <linux/module.h>

#include "dm/unit.h"

#define CHECK_PERIOD (2 * HZ)

/* A virtual function refuses for good, and logs each time. Its status is like a busy device's. */
#define MAX_REFUSALS 5

/* ib_mad does not say who has a method. */
bool dm_srpt_is_loaded(void)
{
	struct kobject *found = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, "ib_srpt");

	kobject_put(found);
	return found;
}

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

static void check_port(struct dm_unit *unit, u32 num)
{
	struct ib_device *ibdev = ibt_hca_ib_device(unit->hca);
	bool is_ib = ibdev && rdma_protocol_ib(ibdev, num);
	struct dm_port *port = &unit->ports[num - 1];
	ibt_status_t status;

	if (!port->mad || port->refusals == MAX_REFUSALS)
		return;

	/* The cache costs the device nothing, and is a few seconds later. */
	status = restore_cap(unit, num, !port->had_cap || (is_ib && dm_srpt_is_loaded()));
	if (!status)
		port->had_cap = true;
	if (port->had_cap || status == IBT_INSUFF_KERNEL_RESOURCE)
		return;

	/* On RoCE nobody looks for the bit. */
	if (++port->refusals == MAX_REFUSALS && is_ib)
		dev_warn(&unit->dev, "port %u refuses the capability bit\n", num);
}

static void check_ports(struct dm_unit *unit)
{
	u32 num;

	for (num = 1; num <= unit->nports; num++)
		check_port(unit, num);
	queue_delayed_work(system_long_wq, &unit->check, CHECK_PERIOD);
}

static void check_work(struct work_struct *work)
{
	check_ports(container_of(work, struct dm_unit, check.work));
}

void dm_start_advertising(struct dm_unit *unit)
{
	INIT_DELAYED_WORK(&unit->check, check_work);
	check_ports(unit);
}

void dm_stop_advertising(struct dm_unit *unit)
{
	u32 num;

	cancel_delayed_work_sync(&unit->check);
	for (num = 1; num <= unit->nports; num++)
		if (unit->ports[num - 1].set_cap)
			ibt_modify_port(unit->hca, num, IBT_PORT_RESET_DEVMGT, 0);
}
