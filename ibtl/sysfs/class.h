/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SYSFS_CLASS_H
#define IBTL_SYSFS_CLASS_H

#include <linux/device.h>

/* A class with one device, which holds the files of one of ibtl's other modules. */
struct ibtl_class {
	struct class class;
	struct device *device;
};

int ibtl_class_register(struct ibtl_class *class, const char *device_name);
void ibtl_class_unregister(struct ibtl_class *class);

#endif /* IBTL_SYSFS_CLASS_H */
