/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between the supported kernels. Each answer comes from the types
 * in the kernel's headers, so a distribution's backports need no special case.
 */
#ifndef IBTL_COMPAT_H
#define IBTL_COMPAT_H

#include <linux/device.h>
#include <linux/sysfs.h>
#include <net/net_namespace.h>

#define IBTL_MEMBER(type, member) (((type *)NULL)->member)

/* @type, const if that is what makes @actual a @wanted_if_const. */
#define IBTL_CONST_IF(actual, wanted_if_const, type) \
	typeof(*_Generic(actual, wanted_if_const : (const type *)NULL, default : (type *)NULL))

/* Binary attributes became const in 6.16: in their read callback, and in groups. */
#define IBTL_BIN_ATTR_ARG								\
	IBTL_CONST_IF(IBTL_MEMBER(struct bin_attribute, read),				\
		      ssize_t (*)(struct file *, struct kobject *,			\
				  const struct bin_attribute *, char *, loff_t, size_t),\
		      struct bin_attribute)
#define IBTL_BIN_ATTR_LIST typeof(*IBTL_MEMBER(struct attribute_group, bin_attrs))

/* A class's namespace callback takes a const device from 6.2, and gives an ns_common in 7.x. */
#define IBTL_NS_TAG typeof(IBTL_MEMBER(struct class, namespace)(NULL))
#define IBTL_NS_DEVICE						\
	IBTL_CONST_IF(IBTL_MEMBER(struct class, namespace),	\
		      IBTL_NS_TAG (*)(const struct device *), struct device)
#define IBTL_INIT_NET_TAG _Generic((IBTL_NS_TAG)NULL, const void * : &init_net, default : &init_net.ns)

#endif /* IBTL_COMPAT_H */
