/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that differs between the supported kernels. The rest of ibtl is written for the newest.
 *
 * Each answer comes from the kernel's headers, so a distribution's backports need no special case.
 * Where the compiler cannot tell, a line tests a HAVE_ macro and has a comment of the form
 * "HEADER has TEXT". Kbuild reads those lines, and defines the macro if that is so.
 */
#ifndef IBTL_COMPAT_H
#define IBTL_COMPAT_H

#include <linux/bitmap.h>
#include <linux/completion.h>
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/string_helpers.h>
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
#ifdef HAVE_IB_PREPARE_CM_MRA /* rdma/ib_cm.h has ib_prepare_cm_mra */
	return ib_prepare_cm_mra(id);
#else
	return ib_send_cm_mra(id, timeout, data, len);
#endif
}

#ifdef HAVE_KERNEL_CAP_FLAGS /* rdma/ib_verbs.h has kernel_cap_flags */
#define ibtl_has_kernel_cap(ibdev, name) ((ibdev)->attrs.kernel_cap_flags & IBK_##name)
#else
#define ibtl_has_kernel_cap(ibdev, name) ((ibdev)->attrs.device_cap_flags & IB_DEVICE_##name)
#endif

/*
 * Before 6.0, rxe keeps the packet that answers an atomic request, and that packet keeps its queue
 * pair, so the device can never be removed. In 5.10 it also corrupts the stack over IPv4. No header
 * shows rxe's age, but a distribution backports RDMA as a whole, and erdma came in that release.
 */
#ifdef HAVE_RDMA_DRIVER_ERDMA /* uapi/rdma/ib_user_ioctl_verbs.h has RDMA_DRIVER_ERDMA */
#define IBTL_RXE_HAS_BROKEN_ATOMICS false
#else
#define IBTL_RXE_HAS_BROKEN_ATOMICS true
#endif

/* For what only ibtl's own modules may call. A namespace's name has quotes from 6.13 on. */
#ifdef HAVE_UNQUOTED_SYMBOL_NS /* linux/export.h has NS_GPL.*[y#](*ns) */
#define IBTL_EXPORT_INTERNAL(symbol) EXPORT_SYMBOL_NS_GPL(symbol, IBTL_INTERNAL)
#else
#define IBTL_EXPORT_INTERNAL(symbol) EXPORT_SYMBOL_NS_GPL(symbol, "IBTL_INTERNAL")
#endif
#define IBTL_IMPORT_INTERNAL MODULE_INFO(import_ns, "IBTL_INTERNAL")

/* The rest gives older kernels what the newest has. They are macros, in case an OFED has it too. */

/* These numbers are fixed, since programs see them. irdma took over that of i40iw. */
#define RDMA_DRIVER_IRDMA	9
#define RDMA_DRIVER_ERDMA	19
#define RDMA_DRIVER_MANA	20

#ifndef upper_16_bits
#define upper_16_bits(value) ((u16)((value) >> 16))
#define lower_16_bits(value) ((u16)(value))
#endif

#ifndef HAVE_TEST_BIT_ACQUIRE /* asm-generic/bitops/generic-non-atomic.h has test_bit_acquire */
#undef test_bit_acquire
/* Its callers say what it pairs with. */
#define test_bit_acquire(bit, word) (smp_load_acquire(word) & BIT(bit))
#endif

#ifndef HAVE_BITMAP_FROM_ARR64 /* linux/bitmap.h has bitmap_from_arr64 */
static inline void ibtl_bitmap_from_arr64(unsigned long *bitmap, const u64 *words,
					  unsigned int bits)
{
	unsigned int i;

	for (i = 0; i < bits / 64; i++)
		bitmap_from_u64(bitmap + i * BITS_TO_LONGS(64), words[i]);
}

#define bitmap_from_arr64 ibtl_bitmap_from_arr64
#endif

#ifndef HAVE_WAIT_FOR_COMPLETION_STATE /* linux/completion.h has wait_for_completion_state */
/* For TASK_IDLE. A thread that wakes now and then is not taken for a hung one either. */
#define wait_for_completion_state(done, ...) do {} while (!wait_for_completion_timeout(done, HZ))
#endif

#ifndef ESCAPE_NAP
#define ESCAPE_NAP	0
#define ESCAPE_APPEND	0

static inline int ibtl_string_escape_str(const char *from, char *to, size_t size,
					 unsigned int flags, const char *also)
{
	size_t len = 0;
	bool is_plain;

	for (; *from; from++) {
		is_plain = isascii(*from) && isprint(*from) && !strchr(also, *from);
		len += string_escape_mem(from, 1, to + len, size - min(len, size),
					 is_plain ? 0 : flags, NULL);
	}
	return len;
}

#define string_escape_str ibtl_string_escape_str
#endif

#ifndef HAVE_CONST_KOBJ_TYPE /* linux/kobject.h has const struct kobj_type.*ktype; */
#define kobject_init_and_add(kobj, type, ...) \
	kobject_init_and_add(kobj, (void *)(type), __VA_ARGS__)
#endif

#ifndef HAVE_IOMMU_IS_DMA_DOMAIN /* linux/iommu.h has iommu_is_dma_domain */
#define iommu_is_dma_domain(domain) ((domain)->type == IOMMU_DOMAIN_DMA)
#endif

#ifndef HAVE_DEVICE_IOMMU_CAPABLE /* linux/iommu.h has device_iommu_capable */
#define device_iommu_capable(dev, capability) iommu_capable((dev)->bus, capability)
#endif

#ifndef HAVE_SG_TABLE_SEGMENT /* linux/scatterlist.h has sg_alloc_table_from_pages_segment */
#define sg_alloc_table_from_pages_segment(table, pages, count, offset, len, max_segment, gfp)	\
	PTR_ERR_OR_ZERO(__sg_alloc_table_from_pages(table, pages, count, offset, len,		\
						    (max_segment) & PAGE_MASK, NULL, 0, gfp))
#endif

#ifndef HAVE_IB_DMA_MAP_SGTABLE /* rdma/ib_verbs.h has ib_dma_map_sgtable_attrs */
static inline int ib_dma_map_sgtable_attrs(struct ib_device *ibdev, struct sg_table *table,
					   enum dma_data_direction direction, unsigned long attrs)
{
	table->nents = ib_dma_map_sg_attrs(ibdev, table->sgl, table->orig_nents, direction, attrs);
	return table->nents ? 0 : -EIO;
}

#define ib_dma_unmap_sgtable_attrs(ibdev, table, direction, attrs) \
	ib_dma_unmap_sg_attrs(ibdev, (table)->sgl, (table)->orig_nents, direction, attrs)
#endif

#ifndef HAVE_IB_PORT_IMMUTABLE_READ /* rdma/ib_verbs.h has ib_port_immutable_read */
#define ib_port_immutable_read(ibdev, port) (&(ibdev)->port_data[port].immutable)
#endif

/* "rdma resource" then shows no client's name. */
#ifndef HAVE_IB_CREATE_QP_KERNEL /* rdma/ib_verbs.h has ib_create_qp_kernel */
#define ib_create_qp_kernel(pd, attr, ...) ib_create_qp(pd, attr)
#endif

#ifdef HAVE_IB_CM_SERVICE_MASK /* rdma/ib_cm.h has __be64 service_mask); */
#define ib_cm_listen(id, service_id) ib_cm_listen(id, service_id, 0)
#endif

#endif /* IBTL_COMPAT_H */
