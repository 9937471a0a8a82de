// SPDX-License-Identifier: GPL-2.0-only
/* Describes an HCA and its clients, for a nexus driver to show. */

#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <ibtl/nexus.h>

#include "client/hca_clients.h"
#include "hca/registry.h"
#include "query/query.h"

/* A string that grows. After a failure it stays failed, so only the end needs a check. */
struct text {
	char *buf;
	size_t len;
	size_t room;
	bool failed;
};

/* Makes room for @len more bytes and a NUL, and returns where they go. */
static char *extend(struct text *text, size_t len)
{
	char *buf;

	if (!text->failed && text->len + len >= text->room) {
		text->room = roundup_pow_of_two(text->len + len + 1);
		buf = krealloc(text->buf, text->room, GFP_KERNEL | __GFP_NOWARN);
		text->failed = !buf;
		text->buf = buf ?: text->buf;
	}
	if (text->failed)
		return NULL;

	text->len += len;
	return text->buf + text->len - len;
}

static void append(struct text *text, const char *string)
{
	size_t len = strlen(string);
	char *end = extend(text, len);

	if (end)
		memcpy(end, string, len + 1);
}

/* A NULL @value stands for an allocation that failed. */
static void append_line(struct text *text, const char *key, const char *value)
{
	size_t len = value ? ibtl_escape(NULL, 0, value) : 0;
	char *end;

	text->failed |= !value;
	append(text, key);
	end = extend(text, len);
	if (end)
		ibtl_escape(end, len + 1, value);
	append(text, "\n");
}

static ibt_status_t hand_over(struct text *text, char **buf, size_t *size)
{
	append(text, "");
	if (text->failed) {
		kfree(text->buf);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}
	*buf = text->buf;
	*size = text->len;
	return IBT_SUCCESS;
}

static bool zero_outputs(char **buf, size_t *size)
{
	if (buf)
		*buf = NULL;
	if (size)
		*size = 0;
	return buf && size;
}

struct client_list {
	struct ibtl_hca *hca;
	int flag;
	void (*apid)(struct device *dev, char **buf);
	struct text text;
};

static bool is_managed(struct device *dev, const struct ibtl_hca *hca)
{
	if (!dev || !device_is_registered(dev))
		return false;
	return dev->parent == ibt_nexus_device() ||
	       (dev->parent == hca->attr.hca_dip && strstarts(dev_name(dev), IBNEX_IBPORT_CNAME));
}

/* For kfree(). A rename frees the device's own name at any moment, so that part is our copy. */
static char *hca_path(struct ibtl_hca *hca)
{
	char *dir = kobject_get_path(hca->attr.hca_dip->kobj.parent, GFP_KERNEL), *path;
	char name[IB_DEVICE_NAME_MAX];

	ibtl_hca_name(hca, name);
	path = dir ? kasprintf(GFP_KERNEL, "%s/%s", dir, name) : NULL;
	kfree(dir);
	return path;
}

/* For kfree(). */
static char *managed_path(struct device *dev, struct ibtl_hca *hca)
{
	char *dir, *path = NULL;

	if (dev->parent != hca->attr.hca_dip)
		return kobject_get_path(&dev->kobj, GFP_KERNEL);

	dir = hca_path(hca);
	if (dir && dev->kobj.parent == &dev->parent->kobj)
		path = kasprintf(GFP_KERNEL, "%s/%s", dir, dev_name(dev));
	else if (dir && dev->class)
		path = kasprintf(GFP_KERNEL, "%s/%s/%s", dir, dev->class->name, dev_name(dev));
	kfree(dir);
	return path;
}

static void append_apid(struct client_list *list, struct device *dev)
{
	char id[IBTL_IBNEX_APID_LEN + 1] = "", *buf = id;

	if (list->apid)
		list->apid(dev, &buf);
	append_line(&list->text, "ApID=", list->apid ? id : dev_name(dev));
}

static void append_client(struct client_list *list, const struct ibtl_client *client,
			  bool has_other_hca)
{
	bool managed = is_managed(client->dev, list->hca);
	char *path;

	if (list->flag == IBTL_IBNEX_LIST_CLNTS_FLAG) {
		append(&list->text, "Client=");
		append(&list->text, client->name);
		append(&list->text, has_other_hca ? "\nAlt_HCA=yes\n" : "\nAlt_HCA=no\n");
		if (managed)
			append_apid(list, client->dev);
		else
			append(&list->text, "ApID=-\n");
	} else if (managed && !has_other_hca) {
		append_apid(list, client->dev);
		path = managed_path(client->dev, list->hca);
		append_line(&list->text, "devpath=", path);
		kfree(path);
	}
}

struct opener {
	u64 serial;
	unsigned long id;
};

static int latest_first(const void *a, const void *b)
{
	return ((const struct opener *)a)->serial < ((const struct opener *)b)->serial ? 1 : -1;
}

/* Returns the count, or -ENOMEM. */
static long list_openers(struct ibtl_hca_clients *clients, struct opener **openers)
{
	struct ibtl_handle *handle;
	unsigned long id;
	long count = 0;

	xa_for_each(&clients->handles, id, handle)
		count++;
	*openers = kvmalloc_array(count, sizeof(**openers), GFP_KERNEL);
	if (!*openers)
		return -ENOMEM;

	count = 0;
	xa_for_each(&clients->handles, id, handle)
		(*openers)[count++] = (struct opener){ handle->serial, id };
	sort(*openers, count, sizeof(**openers), latest_first, NULL);
	return count;
}

static void describe_client(struct client_list *list, unsigned long id)
{
	struct ibtl_client *client = NULL;
	struct ibtl_handle *handle;
	struct ibtl_call call;
	bool has_other_hca;

	mutex_lock(&ibtl_clients_lock);
	handle = xa_load(&list->hca->clients->handles, id);
	if (handle) {
		client = ibtl_client_get(handle->client);
		has_other_hca = ibtl_count_open_hcas(client) > 1;
	}
	mutex_unlock(&ibtl_clients_lock);
	if (!client)
		return;

	/* As a call of the client's, so that it cannot detach and let go of its device. */
	if (ibtl_call_begin_function(&call, &client->callback, list->hca->guid, list->apid)) {
		append_client(list, client, has_other_hca);
		ibtl_call_end(&call);
	}
	ibtl_client_put(client);
}

static ibt_status_t describe_clients(struct ibtl_hca *hca, struct client_list *list, char **buf,
				     size_t *size)
{
	struct opener *openers;
	long i, count;

	mutex_lock(&ibtl_clients_lock);
	count = list_openers(hca->clients, &openers);
	mutex_unlock(&ibtl_clients_lock);

	list->hca = hca;
	list->text.failed = count < 0;
	for (i = 0; i < count; i++)
		describe_client(list, openers[i].id);
	kvfree(openers);
	return hand_over(&list->text, buf, size);
}

ibt_status_t ibtl_ibnex_get_hca_info(ib_guid_t guid, int flag, char **buf, size_t *size,
				     void (*apid)(dev_info_t *dev, char **id))
{
	struct client_list list = { .flag = flag, .apid = apid };

	if (!zero_outputs(buf, size) ||
	    (flag != IBTL_IBNEX_LIST_CLNTS_FLAG && flag != IBTL_IBNEX_UNCFG_CLNTS_FLAG))
		return IBT_INVALID_PARAM;
	return IBTL_WITH_GUID(guid, describe_clients, &list, buf, size);
}

static ibt_status_t describe_hca(struct ibtl_hca *hca, char **buf, size_t *size)
{
	struct text text = {};
	struct ibtl_port *port;
	char part[64];

	snprintf(part, sizeof(part), "VID: 0x%x, PID: 0x%x, #ports: 0x%x",
		 (u32)hca->attr.hca_vendor_id, hca->attr.hca_device_id, hca->nports);
	append(&text, part);

	ibtl_for_each_port(port, hca) {
		rcu_read_lock();
		snprintf(part, sizeof(part), ", port%u GUID: 0x%llX", port->num,
			 ibtl_port_snapshot(port)->gid0.gid_guid);
		rcu_read_unlock();
		append(&text, part);
	}
	return hand_over(&text, buf, size);
}

ibt_status_t ibtl_ibnex_get_hca_verbose_data(ib_guid_t guid, char **buf, size_t *size)
{
	if (!zero_outputs(buf, size))
		return IBT_INVALID_PARAM;
	return IBTL_WITH_GUID(guid, describe_hca, buf, size);
}

static const char *driver_name(const struct ib_device *ibdev)
{
	const struct device *parent = ibdev->dev.parent;

	if (parent && READ_ONCE(parent->driver))
		return dev_driver_string(parent);
	return module_name(ibdev->ops.owner);
}

static ibt_status_t describe_device(struct ibtl_hca *hca, struct ibt_hca_attr *attr, char *name,
				    size_t name_size, int *instance, char *path)
{
	struct ib_device *ibdev = hca->owner.ibdev;
	const char *driver = driver_name(ibdev);
	char *found;
	bool fits;

	if (!attr || !name || !instance || !path)
		return IBT_INVALID_PARAM;

	found = hca_path(hca);
	fits = found && strlen(driver) < name_size && strlen(found) < IBTL_IBNEX_PATH_LEN;
	if (fits) {
		ibtl_hca_copy_attr(hca, attr);
		memcpy(name, driver, strlen(driver) + 1);
		*instance = ibdev->index;
		memcpy(path, found, strlen(found) + 1);
	}
	kfree(found);
	return fits ? IBT_SUCCESS : IBT_INSUFF_KERNEL_RESOURCE;
}

ibt_status_t ibtl_ibnex_query_hca_byguid(ib_guid_t guid, ibt_hca_attr_t *attr, char *name,
					 size_t name_size, int *instance, char *path)
{
	return IBTL_WITH_GUID(guid, describe_device, attr, name, name_size, instance, path);
}
