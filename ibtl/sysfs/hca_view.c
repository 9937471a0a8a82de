// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ibtl/hcaN. */

#include <linux/netdevice.h>
#include <linux/slab.h>

#include "client/hca_clients.h"
#include "hca/registry.h"
#include "sysfs/view.h"

#define GUID_TEXT_SIZE sizeof("0000:0000:0000:0000")
/* Long enough for an add uevent to be on its way. */
#define STATES_DELAY_MS 20

struct ibtl_view {
	struct device dev;
	struct ibtl_hca *hca;		/* good in a read, since removing a file waits for those */
	bool announced;			/* the first add uevent has been sent */
	struct delayed_work states_work;
	struct kobject *ports_dir;
	struct kobject *ports[];
};

struct ibtl_hca *ibtl_view_hca(const struct device *dev)
{
	return container_of(dev, struct ibtl_view, dev)->hca;
}

static const char *format_guid(char text[GUID_TEXT_SIZE], u64 guid)
{
	snprintf(text, GUID_TEXT_SIZE, "%04x:%04x:%04x:%04x", (u16)(guid >> 48), (u16)(guid >> 32),
		 (u16)(guid >> 16), (u16)guid);
	return text;
}

static ssize_t ibdev_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	char name[IBTL_HCA_NAME_SIZE];

	ibtl_hca_escaped_name(ibtl_view_hca(dev), name);
	return sysfs_emit(buf, "%s\n", name);
}
static DEVICE_ATTR_RO(ibdev);

/* The values are expressions of "hca", and may use "text" for a GUID. */
#define HCA_ATTR(name, format, ...)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf)\
{											\
	char text[GUID_TEXT_SIZE] __maybe_unused;					\
	struct ibtl_hca *hca = ibtl_view_hca(dev);					\
											\
	return sysfs_emit(buf, format "\n", __VA_ARGS__);				\
}											\
static DEVICE_ATTR_RO(name)

HCA_ATTR(guid, "%s", format_guid(text, hca->guid));
HCA_ATTR(node_guid, "%s", format_guid(text, be64_to_cpu(hca->owner.ibdev->node_guid)));
HCA_ATTR(sys_image_guid, "%s", format_guid(text, atomic64_read(&hca->si_guid)));
HCA_ATTR(vendor_id, "%u", (u32)hca->attr.hca_vendor_id);
HCA_ATTR(device_id, "%u", hca->attr.hca_device_id);
HCA_ATTR(hw_version, "%u", hca->attr.hca_version_id);
HCA_ATTR(fw_version, "%u.%u.%u", hca->attr.hca_fw_major_version, hca->attr.hca_fw_minor_version,
	 hca->attr.hca_fw_micro_version);
HCA_ATTR(port_count, "%u", hca->nports);
HCA_ATTR(multi_sm, "%d", ibtl_hca_multi_sm(hca));
HCA_ATTR(kernel_verbs, "%d", hca->owner.ibdev->kverbs_provider);
HCA_ATTR(phci, "%d", atomic_read(&hca->phci));

static_assert(sizeof("channel=4294967295 ") * IBTL_NKINDS + sizeof("client=\n") +
	      IBTL_ESCAPED_SIZE(IBT_CLNT_NAME_MAX) < IBTL_MAX_LINE);

static size_t format_client(char *line, const struct ibtl_handle *handle)
{
	size_t len = strlen(handle->client->name);

	memcpy(line, handle->client->name, len);
	line[len] = '\n';
	return len + 1;
}

static size_t format_resources(char *line, const struct ibtl_handle *handle)
{
	size_t len = 0;
	int kind;

	for (kind = 0; kind < IBTL_NKINDS; kind++)
		len += sprintf(line + len, "%s=%u ", ibtl_kind_names[kind],
			       READ_ONCE(handle->owner.counts[kind]));
	len += sprintf(line + len, "client=");
	return len + format_client(line + len, handle);
}

/* A module outlasts its clients' handles. */
static size_t format_module(char *line, const struct ibtl_handle *handle)
{
	const struct module *mod = handle->client->module;
	size_t len = sprintf(line, "%s ", mod ? mod->name : "-");

	return len + format_client(line + len, handle);
}

static ssize_t read_handles(struct file *file, struct kobject *kobj, struct ibtl_window *window,
			    size_t (*format)(char *line, const struct ibtl_handle *handle))
{
	struct ibtl_hca *hca = ibtl_view_hca(kobj_to_dev(kobj));
	int err = ibtl_window_open(window, file);
	struct ibtl_handle *handle;
	unsigned long id;
	char *line;

	if (err)
		return err;

	line = ibtl_window_line(window);
	mutex_lock(&ibtl_clients_lock);
	xa_for_each_start(&hca->clients->handles, id, handle, window->item) {
		if (ibtl_window_full(window))
			break;
		ibtl_window_put_line(window, id, format(line, handle));
	}
	mutex_unlock(&ibtl_clients_lock);
	return ibtl_window_close(window);
}

static ssize_t clients_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			    char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };

	return read_handles(file, kobj, &window, format_client);
}
static BIN_ATTR_RO(clients, 0);

static ssize_t resources_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			      char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };

	return read_handles(file, kobj, &window, format_resources);
}
static BIN_ATTR_RO(resources, 0);

static ssize_t client_modules_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
				   char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };

	return read_handles(file, kobj, &window, format_module);
}
static BIN_ATTR_RO(client_modules, 0);

static struct attribute *hca_attrs[] = {
	&dev_attr_ibdev.attr,
	&dev_attr_guid.attr,
	&dev_attr_node_guid.attr,
	&dev_attr_sys_image_guid.attr,
	&dev_attr_vendor_id.attr,
	&dev_attr_device_id.attr,
	&dev_attr_hw_version.attr,
	&dev_attr_fw_version.attr,
	&dev_attr_port_count.attr,
	&dev_attr_multi_sm.attr,
	&dev_attr_kernel_verbs.attr,
	&dev_attr_phci.attr,
	NULL,
};

static IBTL_BIN_ATTR_LIST hca_bin_attrs[] = {
	&bin_attr_clients,
	&bin_attr_client_modules,
	&bin_attr_resources,
	NULL,
};

static const struct attribute_group hca_group = {
	.attrs = hca_attrs,
	.bin_attrs = hca_bin_attrs,
};

static const struct attribute_group *hca_groups[] = {
	&hca_group,
	&ibtl_limits_group,
	NULL,
};

/* A port's GIDs are the addresses of every namespace, so no other may see them. */
static IBTL_NS_TAG initial_namespace(IBTL_NS_DEVICE *dev)
{
	return IBTL_INIT_NET_TAG;
}

static void send_states(struct work_struct *work)
{
	struct ibtl_view *view = container_of(work, struct ibtl_view, states_work.work);

	mutex_lock(&view->hca->view_lock);
	if (view->hca->view)
		ibtl_send_port_states(&view->dev, view->hca);
	mutex_unlock(&view->hca->view_lock);
}

static int add_identity(IBTL_UEVENT_DEVICE *dev, struct kobj_uevent_env *env)
{
	struct ibtl_view *view = container_of(dev, struct ibtl_view, dev);
	char name[IBTL_HCA_NAME_SIZE], guid[GUID_TEXT_SIZE];

	/* At boot udev asks for the add again, and has missed the states too. */
	if (READ_ONCE(view->announced) && env->envp_idx && !strcmp(env->envp[0], "ACTION=add"))
		queue_delayed_work(system_power_efficient_wq, &view->states_work,
				   msecs_to_jiffies(STATES_DELAY_MS));

	ibtl_hca_escaped_name(view->hca, name);
	return add_uevent_var(env, "IBTL_IBDEV=%s", name) ?:
	       add_uevent_var(env, "IBTL_GUID=%s", format_guid(guid, view->hca->guid));
}

static void release_view(struct device *dev)
{
	kvfree(container_of(dev, struct ibtl_view, dev));
}

static struct class ibtl_class = {
	.name = "ibtl",
	.dev_groups = hca_groups,
	.dev_uevent = add_identity,
	.dev_release = release_view,
	.ns_type = &net_ns_type_operations,
	.namespace = initial_namespace,
};

static int add_ports(struct ibtl_view *view)
{
	u32 i;

	view->ports_dir = kobject_create_and_add("ports", &view->dev.kobj);
	if (!view->ports_dir)
		return -ENOMEM;

	for (i = 0; i < view->hca->nports; i++) {
		view->ports[i] = ibtl_port_view_add(&view->hca->ports[i], view->ports_dir);
		if (!view->ports[i])
			return -ENOMEM;
	}
	return 0;
}

static void destroy_view(struct ibtl_view *view)
{
	u32 i;

	for (i = 0; i < view->hca->nports; i++) {
		kobject_del(view->ports[i]);
		kobject_put(view->ports[i]);
	}
	kobject_del(view->ports_dir);
	kobject_put(view->ports_dir);
	sysfs_remove_link(&view->dev.kobj, "infiniband");
	device_del(&view->dev);
	cancel_delayed_work_sync(&view->states_work);
	put_device(&view->dev);
}

/* On return no read is running, and the name hcaN is free. */
void ibtl_view_remove(struct ibtl_hca *hca)
{
	struct ibtl_view *view;

	mutex_lock(&hca->view_lock);
	view = hca->view;
	hca->view = NULL;
	mutex_unlock(&hca->view_lock);
	destroy_view(view);
}

/* Refreshes begin before the view and outlast it; udev hears only of those in between. */
void ibtl_view_report(struct ibtl_hca *hca, const struct ibtl_port_update *update)
{
	if (!update->events && !update->other_changes)
		return;

	mutex_lock(&hca->view_lock);
	if (hca->view)
		ibtl_send_uevent(&hca->view->dev, hca, update);
	mutex_unlock(&hca->view_lock);
}

int ibtl_view_add(struct ibtl_hca *hca)
{
	struct ibtl_view *view;
	int err;

	view = kvzalloc(struct_size(view, ports, hca->nports), GFP_KERNEL);
	if (!view)
		return -ENOMEM;

	view->hca = hca;
	INIT_DELAYED_WORK(&view->states_work, send_states);
	view->dev.class = &ibtl_class;
	view->dev.parent = hca->owner.ibdev->dev.parent;
	device_initialize(&view->dev);
	/* udev must not hear of it before its ports are there. */
	dev_set_uevent_suppress(&view->dev, true);

	err = dev_set_name(&view->dev, "hca%u", hca->owner.id) ?: device_add(&view->dev);
	if (err) {
		put_device(&view->dev);
		return err;
	}

	err = sysfs_create_link(&view->dev.kobj, &hca->owner.ibdev->dev.kobj, "infiniband");
	if (!err)
		err = add_ports(view);
	if (err) {
		destroy_view(view);
		return err;
	}

	mutex_lock(&hca->view_lock);
	hca->view = view;
	dev_set_uevent_suppress(&view->dev, false);
	kobject_uevent(&view->dev.kobj, KOBJ_ADD);
	WRITE_ONCE(view->announced, true);
	ibtl_send_port_states(&view->dev, hca);
	mutex_unlock(&hca->view_lock);
	return 0;
}

int ibtl_sysfs_init(void)
{
	return class_register(&ibtl_class);
}

void ibtl_sysfs_exit(void)
{
	class_unregister(&ibtl_class);
	ibtl_free_bookmarks();
}
