/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between the supported kernels. Each answer comes from the
 * kernel's headers, so a distribution's backports need no special case.
 */
#ifndef IBTL_COMPAT_H
#define IBTL_COMPAT_H

#include <linux/device.h>
#include <linux/module.h>
#include <linux/sysfs.h>
#include <net/net_namespace.h>
#include <rdma/ib_cm.h>

/* @type, and const if @actual is a @const_form. */
#define IBTL_CONST_IF(actual, const_form, type) \
	typeof(*__builtin_choose_expr(__same_type(actual, const_form), (const type *)0, (type *)0))

/* Binary attributes became const after 6.12: in their read callback, and in groups. */
#define IBTL_BIN_ATTR_ARG								\
	IBTL_CONST_IF(typeof_member(struct bin_attribute, read),			\
		      ssize_t (*)(struct file *, struct kobject *,			\
				  const struct bin_attribute *, char *, loff_t, size_t),\
		      struct bin_attribute)
#define IBTL_BIN_ATTR_LIST typeof(*((struct attribute_group *)0)->bin_attrs)

/* A class's namespace callback takes a const device after 6.1, and gives an ns_common by 7.3. */
#define IBTL_NS_TAG typeof(((struct class *)0)->namespace(NULL))
#define IBTL_NS_DEVICE						\
	IBTL_CONST_IF(typeof_member(struct class, namespace),	\
		      typeof(IBTL_NS_TAG) (*)(const struct device *), struct device)
#define IBTL_INIT_NET_TAG \
	__builtin_choose_expr(__same_type(IBTL_NS_TAG, const void *), &init_net, &init_net.ns)

/* So do its devnode and uevent callbacks. */
#define IBTL_DEVNODE_DEVICE					\
	IBTL_CONST_IF(typeof_member(struct class, devnode),	\
		      char *(*)(const struct device *, umode_t *), struct device)
#define IBTL_UEVENT_DEVICE						\
	IBTL_CONST_IF(typeof_member(struct class, dev_uevent),		\
		      int (*)(const struct device *, struct kobj_uevent_env *), struct device)

/* From 6.16 on an MRA is sent only for a repeated message, with a fixed time and no data. */
static inline int ibtl_send_cm_mra(struct ib_cm_id *id, u8 timeout, const void *data, u8 len)
{
#ifdef HAVE_IB_PREPARE_CM_MRA
	return ib_prepare_cm_mra(id);
#else
	return ib_send_cm_mra(id, timeout, data, len);
#endif
}

#define ibtl_has_kernel_cap(ibdev, name) ((ibdev)->attrs.kernel_cap_flags & IBK_##name)

/* For what only ibtl's own modules may call. A namespace's name has quotes from 6.13 on. */
#ifdef HAVE_UNQUOTED_SYMBOL_NS
#define IBTL_EXPORT_INTERNAL(symbol) EXPORT_SYMBOL_NS_GPL(symbol, IBTL_INTERNAL)
#else
#define IBTL_EXPORT_INTERNAL(symbol) EXPORT_SYMBOL_NS_GPL(symbol, "IBTL_INTERNAL")
#endif
#define IBTL_IMPORT_INTERNAL MODULE_INFO(import_ns, "IBTL_INTERNAL")

#endif /* IBTL_COMPAT_H */
