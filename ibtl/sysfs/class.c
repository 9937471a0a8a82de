// SPDX-License-Identifier: GPL-2.0-only

#include "compat.h"
#include "sysfs/class.h"

/* A container does not see the host's connections and groups. */
static IBTL_NS_TAG initial_namespace(IBTL_NS_DEVICE *dev)
{
	return IBTL_INIT_NET_TAG;
}

int ibtl_class_register(struct ibtl_class *class, const char *device_name)
{
	int err;

	class->class.ns_type = &net_ns_type_operations;
	class->class.namespace = initial_namespace;
	err = class_register(&class->class);
	if (err)
		return err;

	class->device = device_create(&class->class, NULL, 0, NULL, "%s", device_name);
	if (IS_ERR(class->device))
		class_unregister(&class->class);
	return PTR_ERR_OR_ZERO(class->device);
}

IBTL_EXPORT_INTERNAL(ibtl_class_register);

void ibtl_class_unregister(struct ibtl_class *class)
{
	device_unregister(class->device);
	class_unregister(&class->class);
}

IBTL_EXPORT_INTERNAL(ibtl_class_unregister);
