// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/infiniband_mad, which libibumad reads, and the nodes in /dev/infiniband. */

#include <rdma/ib_user_mad.h>

#include "compat.h"
#include "text.h"
#include "umad/port.h"

static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct umad_port *port = dev_get_drvdata(dev);
	char name[IB_DEVICE_NAME_MAX];
	size_t len;

	if (ibt_get_hca_name(port->hca, name))
		return -ENODEV;
	len = ibtl_escape(buf, PAGE_SIZE, name);
	return len + sysfs_emit_at(buf, len, "\n");
}
static DEVICE_ATTR_RO(ibdev);

/* The value is an expression of "port". */
#define PORT_ATTR(name, value)								\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf)\
{											\
	struct umad_port *port = dev_get_drvdata(dev);					\
											\
	return sysfs_emit(buf, "%u\n", value);						\
}											\
static DEVICE_ATTR_RO(name)

PORT_ATTR(port, port->num);
PORT_ATTR(vendor_id, port->vendor_id);
PORT_ATTR(device_id, port->device_id);
PORT_ATTR(hca_instance, port->hca_instance);

static struct attribute *node_attrs[] = {
	&dev_attr_ibdev.attr,
	&dev_attr_port.attr,
	&dev_attr_vendor_id.attr,
	&dev_attr_device_id.attr,
	&dev_attr_hca_instance.attr,
	NULL,
};
ATTRIBUTE_GROUPS(node);

static CLASS_ATTR_STRING(abi_version, 0444, __stringify(IB_USER_MAD_ABI_VERSION));

static struct attribute *class_attrs[] = { &class_attr_abi_version.attr.attr, NULL };
ATTRIBUTE_GROUPS(class);

/* The mode stays 0600. */
static char *node_path(IBTL_DEVNODE_DEVICE *dev, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(dev));
}

static struct class umad_class = {
	.name = "infiniband_mad",
	.class_groups = class_groups,
	.dev_groups = node_groups,
	.devnode = node_path,
};

int __init umad_class_register(void)
{
	return class_register(&umad_class);
}

void umad_class_unregister(void)
{
	class_unregister(&umad_class);
}

static int create_node(struct umad_port *port, bool is_issm)
{
	return PTR_ERR_OR_ZERO(device_create(&umad_class, ibt_hca_ib_device(port->hca)->dev.parent,
					     umad_device_number(port->index, is_issm), port,
					     is_issm ? "issm%u" : "umad%u", port->index));
}

int umad_create_nodes(struct umad_port *port)
{
	/* Whoever waits for umadN will find issmN too. */
	int err = create_node(port, true) ?: create_node(port, false);

	if (err)
		umad_destroy_nodes(port);
	return err;
}

/* Waits for reads of their attributes. */
void umad_destroy_nodes(struct umad_port *port)
{
	device_destroy(&umad_class, umad_device_number(port->index, false));
	device_destroy(&umad_class, umad_device_number(port->index, true));
}
