// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ibtl_dm/GUID, with a directory iocN for each controller. */

#include <linux/slab.h>

#include "compat.h"
#include "dm/unit.h"
#include "sysfs/window.h"
#include "text.h"

static ssize_t change_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct dm_unit *unit = container_of(dev, struct dm_unit, dev);

	return sysfs_emit(buf, "%u\n", READ_ONCE(unit->change_id));
}
static DEVICE_ATTR_RO(change_id);

static struct attribute *unit_attrs[] = { &dev_attr_change_id.attr, NULL };
ATTRIBUTE_GROUPS(unit);

static void release_unit(struct device *dev)
{
	kfree(container_of(dev, struct dm_unit, dev));
}

struct class dm_class = {
	.name = KBUILD_MODNAME,
	.dev_groups = unit_groups,
	.dev_release = release_unit,
};

static struct dm_controller *controller_of(struct kobject *kobj)
{
	return container_of(kobj, struct dm_controller, kobj);
}

static struct ibt_dm_ioc_ctrl_profile profile_of(struct kobject *kobj)
{
	struct dm_controller *ioc = controller_of(kobj);
	struct ibt_dm_ioc_ctrl_profile profile;

	spin_lock(&ioc->unit->lock);
	profile = ioc->profile;
	spin_unlock(&ioc->unit->lock);
	return profile;
}

/* The value is an expression of "profile". */
#define PROFILE_ATTR(name, format, value)						\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)\
{											\
	struct ibt_dm_ioc_ctrl_profile profile = profile_of(kobj);			\
											\
	return sysfs_emit(buf, format "\n", value);					\
}											\
static struct kobj_attribute name##_attr = __ATTR_RO(name)

PROFILE_ATTR(ioc_guid, "0x%016llx", be64_to_cpu(profile.ioc_guid));
PROFILE_ATTR(vendor_id, "0x%06x", be32_to_cpu(profile.ioc_vendorid) >> IB_DM_VENDORID_SHIFT);
PROFILE_ATTR(device_id, "0x%08x", be32_to_cpu(profile.ioc_deviceid));
PROFILE_ATTR(io_class, "0x%04x", be16_to_cpu(profile.ioc_io_class));
PROFILE_ATTR(io_subclass, "0x%04x", be16_to_cpu(profile.ioc_io_subclass));
PROFILE_ATTR(protocol, "0x%04x", be16_to_cpu(profile.ioc_protocol));
PROFILE_ATTR(protocol_version, "%u", be16_to_cpu(profile.ioc_protocol_ver));

/* A field of @size bytes need not end in a NUL. Returns the length, with the newline. */
static size_t put_text_line(char *buf, const u8 *field, size_t size)
{
	char text[IB_DM_IOC_ID_STRING_LEN + 1] = "";
	size_t len;

	memcpy(text, field, size);
	len = ibtl_escape(buf, IBTL_ESCAPED_SIZE(size), text);
	buf[len] = '\n';
	return len + 1;
}

static ssize_t id_string_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct ibt_dm_ioc_ctrl_profile profile = profile_of(kobj);

	return put_text_line(buf, profile.ioc_id_string, sizeof(profile.ioc_id_string));
}

static struct kobj_attribute id_string_attr = __ATTR_RO(id_string);

static bool copy_service(struct dm_controller *ioc, u32 index, struct ibt_dm_srv *service)
{
	bool exists;

	spin_lock(&ioc->unit->lock);
	exists = index < ioc->profile.ioc_service_entries;
	if (exists)
		*service = ioc->services[index];
	spin_unlock(&ioc->unit->lock);
	return exists;
}

static ssize_t services_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			     char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };
	int err = ibtl_window_open(&window, file);
	struct ibt_dm_srv service;
	size_t len;
	char *line;

	if (err)
		return err;

	line = ibtl_window_line(&window);
	while (!ibtl_window_full(&window) &&
	       copy_service(controller_of(kobj), window.item, &service)) {
		len = sprintf(line, "%lu 0x%016llx ", window.item, be64_to_cpu(service.srv_id));
		len += put_text_line(line + len, service.srv_name, sizeof(service.srv_name));
		ibtl_window_put_line(&window, window.item, len);
	}
	return ibtl_window_close(&window);
}
static BIN_ATTR_RO(services, 0);

static struct attribute *controller_attrs[] = {
	&ioc_guid_attr.attr,
	&vendor_id_attr.attr,
	&device_id_attr.attr,
	&io_class_attr.attr,
	&io_subclass_attr.attr,
	&protocol_attr.attr,
	&protocol_version_attr.attr,
	&id_string_attr.attr,
	NULL,
};

static IBTL_BIN_ATTR_LIST controller_bin_attrs[] = { &bin_attr_services, NULL };

static const struct attribute_group controller_group = {
	.attrs = controller_attrs,
	.bin_attrs = controller_bin_attrs,
};
__ATTRIBUTE_GROUPS(controller);

static void release_controller(struct kobject *kobj)
{
	kvfree(controller_of(kobj));
}

const struct kobj_type dm_controller_type = {
	.release = release_controller,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = controller_groups,
};
