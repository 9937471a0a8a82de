// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ibtl_cm/cm, with a line for each connection and for each binding. */

#include <linux/slab.h>

#include "compat.h"
#include "conn/service.h"
#include "gid.h"
#include "sysfs/class.h"
#include "sysfs/window.h"

static const char *link_name(bool is_roce)
{
	return is_roce ? "RoCE" : "InfiniBand";
}

static u64 age_ms(unsigned long created)
{
	return jiffies64_to_msecs(jiffies - created);
}

static size_t describe_connection(char *line, const struct connection *conn)
{
	union ib_gid local = ibtl_wire_gid(conn->local_gid);
	union ib_gid remote = ibtl_wire_gid(conn->remote_gid);
	const struct ibtl_channel *chan = READ_ONCE(conn->chan);

	return scnprintf(line, IBTL_MAX_LINE,
			 "%u 0x%016llx %u %s %s %s %s %llu 0x%016llx %pI6 %pI6 %u %u %s\n",
			 conn->number, conn->guid, conn->port, link_name(conn->is_roce),
			 conn->is_sidr ? "UD" : "RC", conn->is_passive ? "passive" : "active",
			 conn_state_name(READ_ONCE(conn->state)), age_ms(conn->created), conn->sid,
			 &local, &remote, chan ? chan->qpn : 0, READ_ONCE(conn->remote_qpn),
			 conn_client_name(conn->client));
}

static ssize_t connections_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
				char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };
	int err = ibtl_window_open(&window, file);
	struct connection *conn;
	unsigned long number;
	size_t len;

	if (err)
		return err;

	for (number = window.item; !ibtl_window_full(&window); number++) {
		conn = conn_find_next(&number);
		if (!conn)
			break;
		len = describe_connection(ibtl_window_line(&window), conn);
		conn_put(conn);
		ibtl_window_put_line(&window, number, len);
	}
	return ibtl_window_close(&window);
}
static BIN_ATTR_RO(connections, 0);

static const char *transports_of(const struct ibt_srv_desc *desc)
{
	if (!desc->sd_ud_handler)
		return "RC";
	return desc->sd_handler ? "RC,UD" : "UD";
}

static size_t describe_binding(char *line, const struct ibtl_binding *binding)
{
	const struct ibtl_service *service = binding->service;
	union ib_gid gid = ibtl_wire_gid(binding->gid);

	return scnprintf(line, IBTL_MAX_LINE,
			 "0x%016llx %u %s %s %s %llu 0x%016llx %u %pI6 %d %lu %s\n", binding->guid,
			 binding->port, link_name(binding->is_roce), transports_of(&service->desc),
			 binding->listener ? "LISTEN" : "REMOVED", age_ms(binding->created),
			 service->first_sid, service->count, &gid, atomic_read(&service->waiting),
			 atomic_long_read(&service->refused), conn_client_name(service->client));
}

static ssize_t listeners_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			      char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };
	int err = ibtl_window_open(&window, file);
	struct ibtl_binding *binding;

	if (err)
		return err;

	mutex_lock(&conn_services_lock);
	list_for_each_entry(binding, &conn_bindings, node)
		if (binding->serial >= window.item && !ibtl_window_full(&window))
			ibtl_window_put_line(&window, binding->serial,
					     describe_binding(ibtl_window_line(&window), binding));
	mutex_unlock(&conn_services_lock);
	return ibtl_window_close(&window);
}
static BIN_ATTR_RO(listeners, 0);

static IBTL_BIN_ATTR_LIST cm_bin_attrs[] = { &bin_attr_connections, &bin_attr_listeners, NULL };

static const struct attribute_group cm_group = {
	.bin_attrs = cm_bin_attrs,
};
__ATTRIBUTE_GROUPS(cm);

static struct ibtl_class cm_class = {
	.class = { .name = KBUILD_MODNAME, .dev_groups = cm_groups },
};

int conn_sysfs_init(void)
{
	return ibtl_class_register(&cm_class, "cm");
}

void conn_sysfs_exit(void)
{
	ibtl_class_unregister(&cm_class);
}
