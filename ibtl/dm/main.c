// SPDX-License-Identifier: GPL-2.0-only
/* The Device Management agent: a unit for each HCA, and an ibmf client on each of its ports. */

#include <linux/module.h>
#include <linux/slab.h>

#include "build.h"
#include "dm/unit.h"
#include "text.h"

DEFINE_MUTEX(dm_lock);	/* see unit.h */
static LIST_HEAD(units);
static bool exiting;
static ibt_clnt_hdl_t client;

static bool has_cap(struct dm_unit *unit, u32 num)
{
	ibt_hca_portinfo_t *info;
	uint_t count, size;
	bool has;

	if (ibt_query_hca_ports(unit->hca, num, &info, &count, &size))
		return false;
	has = info->p_capabilities & IBT_PORT_CAP_DM;
	ibt_free_portinfo(info, size);
	return has;
}

static int start_port(struct dm_unit *unit, u32 num)
{
	ibmf_register_info_t info = { unit->guid, num, DEV_MGT_AGENT };
	struct dm_port *port = &unit->ports[num - 1];
	ibmf_impl_caps_t caps;
	int status;

	/* A reply takes less time than waking another thread would. */
	status = ibmf_register(&info, IBMF_VERSION, IBMF_REG_FLAG_NO_OFFLOAD, NULL, NULL,
			       &port->mad, &caps);
	if (status)
		return status;

	/* A virtual function cannot set the bit, but can still be asked. */
	port->set_cap = !has_cap(unit, num) &&
			!ibt_modify_port(unit->hca, num, IBT_PORT_SET_DEVMGT, 0);
	return ibmf_setup_async_cb(port->mad, IBMF_QP_HANDLE_DEFAULT, dm_answer, unit, 0);
}

static void stop_ports(struct dm_unit *unit)
{
	u32 i;

	for (i = 0; i < unit->nports; i++) {
		struct dm_port *port = &unit->ports[i];

		if (port->set_cap)
			ibt_modify_port(unit->hca, i + 1, IBT_PORT_RESET_DEVMGT, 0);
		if (!port->mad)
			continue;
		ibmf_tear_down_async_cb(port->mad, IBMF_QP_HANDLE_DEFAULT, 0);
		/* That frees every reply, so unregistering cannot fail. */
		ibmf_shutdown(port->mad);
		ibmf_unregister(&port->mad, 0);
	}
}

/* ib_mad does not say who has a method. */
static bool srpt_is_loaded(void)
{
	struct kobject *found = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, "ib_srpt");

	kobject_put(found);
	return found;
}

static void say_not_served(ibt_hca_hdl_t hca, const char *reason)
{
	char name[IB_DEVICE_NAME_MAX] = "", shown[IBTL_ESCAPED_SIZE(IB_DEVICE_NAME_MAX)];

	ibt_get_hca_name(hca, name);
	ibtl_escape(shown, sizeof(shown), name);
	pr_warn("not serving %s: %s\n", shown, reason);
}

/* Returns why it could not, or NULL. */
static const char *start_ports(struct dm_unit *unit)
{
	int status = IBMF_SUCCESS;
	u32 num;

	/* It may not have seen a new HCA yet, and would lose that if we came first. */
	if (srpt_is_loaded())
		return "ib_srpt holds the Device Management class";

	for (num = 1; num <= unit->nports && !status; num++)
		if (ibmf_has_qp(unit->hca, num, 1))
			status = start_port(unit, num);

	switch (status) {
	case IBMF_SUCCESS:
		return NULL;
	case IBMF_PORT_IN_USE:
		return "another module or a program holds the Device Management class";
	case IBMF_NO_RESOURCES:
		return "no memory";
	case IBMF_BAD_NODE:
		return "it is being removed";
	default:
		return "ib_mad refused an agent";
	}
}

static struct dm_unit *create_unit(ibt_hca_hdl_t hca, u32 nports)
{
	struct dm_unit *unit = kzalloc(struct_size(unit, ports, nports), GFP_KERNEL);
	const char *reason = "no memory";

	if (!unit)
		goto refuse;

	unit->hca = hca;
	unit->guid = ibt_hca_handle_to_guid(hca);
	unit->change_id = 1;
	unit->nports = nports;
	spin_lock_init(&unit->lock);
	unit->dev.class = &dm_class;
	device_initialize(&unit->dev);

	reason = start_ports(unit);
	if (!reason && (dev_set_name(&unit->dev, "%016llx", unit->guid) || device_add(&unit->dev)))
		reason = "no memory";
	if (!reason)
		return unit;

	stop_ports(unit);
	put_device(&unit->dev);
refuse:
	say_not_served(hca, reason);
	return NULL;
}

/* 0 if none of them has a QP1. */
static u32 count_ports(ibt_hca_hdl_t hca)
{
	struct ibt_port_ext ext;
	bool usable = false;
	u32 count;

	for (count = 0; !ibt_query_port_ext(hca, count + 1, &ext); count++)
		usable |= ibmf_has_qp(hca, count + 1, 1);
	return usable ? count : 0;
}

/* Makes the unit if need be, since a consumer may hear of a new HCA before we do. */
struct dm_unit *dm_unit_for(u64 guid)
{
	struct dm_unit *unit = NULL;
	ibt_hca_hdl_t hca;
	ibt_status_t status;
	u32 nports;

	lockdep_assert_held(&dm_lock);
	status = exiting ? IBT_HCA_INVALID : ibt_open_hca(client, guid, &hca);
	if (status == IBT_HCA_IN_USE)
		return ibt_get_hca_private(hca);
	if (status == IBT_INSUFF_KERNEL_RESOURCE)
		pr_warn("not serving %016llx: no memory\n", guid);
	if (status)
		return NULL;

	nports = count_ports(hca);
	if (nports)
		unit = create_unit(hca, nports);
	if (unit) {
		ibt_set_hca_private(hca, unit);
		list_add(&unit->node, &units);
	} else {
		ibt_close_hca(hca);
	}
	return unit;
}

static void destroy_unit(struct dm_unit *unit)
{
	stop_ports(unit);
	dm_remove_controllers(unit);
	list_del(&unit->node);
	/* A detach event may be waiting for dm_lock. */
	ibt_set_hca_private(unit->hca, NULL);
	ibt_close_hca(unit->hca);
	device_unregister(&unit->dev);
}

static void handle_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
			 ibt_async_event_t *event)
{
	if (code != IBT_HCA_ATTACH_EVENT && code != IBT_HCA_DETACH_EVENT)
		return;

	mutex_lock(&dm_lock);
	if (code == IBT_HCA_ATTACH_EVENT)
		dm_unit_for(event->ev_hca_guid);
	else if (ibt_get_hca_private(hca))
		destroy_unit(ibt_get_hca_private(hca));
	mutex_unlock(&dm_lock);
}

static int __init dm_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_DM_AGENT, handle_event, NULL,
				       KBUILD_MODNAME };
	ib_guid_t *guids;
	uint_t i, count;
	int err;

	err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);
	if (err)
		return err;

	err = class_register(&dm_class);
	if (err)
		return err;
	err = ibt_status_to_errno(ibt_attach(&modinfo, NULL, NULL, &client));
	if (err) {
		class_unregister(&dm_class);
		return err;
	}

	mutex_lock(&dm_lock);
	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		dm_unit_for(guids[i]);
	ibt_free_hca_list(guids, count);
	mutex_unlock(&dm_lock);
	return 0;
}
module_init(dm_init);

static void __exit dm_exit(void)
{
	struct dm_unit *unit, *next;

	mutex_lock(&dm_lock);
	exiting = true;
	list_for_each_entry_safe(unit, next, &units, node)
		destroy_unit(unit);
	mutex_unlock(&dm_lock);

	ibt_detach(client);
	class_unregister(&dm_class);
}
module_exit(dm_exit);

MODULE_DESCRIPTION("The illumos Device Management agent (ibdma)");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
