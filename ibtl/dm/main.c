// SPDX-License-Identifier: GPL-2.0-only
/* The Device Management agent: a unit for each HCA, and an ibmf client on each of its ports. */

#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "build.h"
#include "client/managed.h"
#include "dm/unit.h"
#include "text.h"

#define HOLDS_CLASS	" holds the Device Management class"
#define HELD_BY_SRPT	"ib_srpt" HOLDS_CLASS ", unless a program does; try 'modprobe -r ib_srpt'"
#define HELD_BY_ANOTHER	"another module or a program" HOLDS_CLASS "; unload or stop it"

DEFINE_MUTEX(dm_lock);	/* see unit.h */
static LIST_HEAD(units);
static ibt_clnt_hdl_t client;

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
	return ibmf_setup_async_cb(port->mad, IBMF_QP_HANDLE_DEFAULT, dm_answer, unit, 0);
}

static void stop_ports(struct dm_unit *unit)
{
	u32 i;

	for (i = 0; i < unit->nports; i++) {
		struct dm_port *port = &unit->ports[i];

		if (!port->mad)
			continue;
		ibmf_tear_down_async_cb(port->mad, IBMF_QP_HANDLE_DEFAULT, 0);
		/* That frees every reply, so unregistering cannot fail. */
		ibmf_shutdown(port->mad);
		ibmf_unregister(&port->mad, 0);
	}
}

/*
 * ib_srpt may not have seen a new HCA yet, and would lose the class if we came first. ib_core holds
 * back a device's uevent until all its clients have. The bound is for a caller that is one of them.
 */
static void wait_for_other_clients(ibt_hca_hdl_t hca)
{
	struct ib_device *ibdev = ibt_hca_ib_device(hca);
	bool is_new;

	if (ibdev)
		readx_poll_timeout(dev_get_uevent_suppress, &ibdev->dev, is_new, !is_new,
				   USEC_PER_MSEC, 10 * USEC_PER_SEC);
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

	if (dm_srpt_is_loaded())
		wait_for_other_clients(unit->hca);
	for (num = 1; num <= unit->nports && !status; num++)
		if (ibmf_has_qp(unit->hca, num, 1))
			status = start_port(unit, num);

	switch (status) {
	case IBMF_SUCCESS:
		return NULL;
	case IBMF_PORT_IN_USE:
		return dm_srpt_is_loaded() ? HELD_BY_SRPT : HELD_BY_ANOTHER;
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
	if (!reason) {
		dm_start_advertising(unit);
		return unit;
	}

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

static int add_hca(void *priv, ibt_hca_hdl_t hca)
{
	u32 nports = count_ports(hca);
	struct dm_unit *unit;

	unit = nports ? create_unit(hca, nports) : NULL;
	if (!unit)
		return -ENODEV;

	ibt_set_hca_private(hca, unit);
	mutex_lock(&dm_lock);
	list_add(&unit->node, &units);
	mutex_unlock(&dm_lock);
	return 0;
}

static void remove_hca(void *priv, ibt_hca_hdl_t hca)
{
	struct dm_unit *unit = ibt_get_hca_private(hca);

	dm_stop_advertising(unit);
	stop_ports(unit);
	mutex_lock(&dm_lock);
	dm_remove_controllers(unit);
	list_del(&unit->node);
	mutex_unlock(&dm_lock);
	device_unregister(&unit->dev);
}

/* A consumer may hear of a new HCA before we do, and one that we declined may be free by now. */
void dm_serve_now(u64 guid)
{
	ibtl_add_hca_now(client, guid);
}

struct dm_unit *dm_find_unit(u64 guid)
{
	struct dm_unit *unit;

	lockdep_assert_held(&dm_lock);

	list_for_each_entry(unit, &units, node)
		if (unit->guid == guid)
			return unit;
	return NULL;
}

static const struct ibt_managed_client dm_client = {
	.name = KBUILD_MODNAME,
	.class = IBT_DM_AGENT,
	.add = add_hca,
	.remove = remove_hca,
};

static int __init dm_init(void)
{
	int err;

	err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);
	if (err)
		return err;

	err = class_register(&dm_class);
	if (err)
		return err;
	err = ibt_status_to_errno(ibt_register_client(&dm_client, NULL, &client));
	if (err)
		class_unregister(&dm_class);
	return err;
}
module_init(dm_init);

static void __exit dm_exit(void)
{
	ibt_unregister_client(client);
	class_unregister(&dm_class);
}
module_exit(dm_exit);

MODULE_DESCRIPTION("The illumos Device Management agent (ibdma)");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
