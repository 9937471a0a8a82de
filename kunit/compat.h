/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between kernels for a driver, and so only for the software HCA. */
#ifndef IBTL_KUNIT_COMPAT_H
#define IBTL_KUNIT_COMPAT_H

#include <linux/irq_work.h>
#include <rdma/rdma_user_rxe.h>

#include "../ibtl/compat.h"

#define PORT_NUMBER typeof_member(struct ib_device, phys_port_cnt)

#ifdef HAVE_KERNEL_CAP_FLAGS /* rdma/ib_verbs.h has kernel_cap_flags */
#define set_kernel_cap(attr, name) ((attr)->kernel_cap_flags |= IBK_##name)
#else
#define set_kernel_cap(attr, name) ((attr)->device_cap_flags |= IB_DEVICE_##name)
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifndef HAVE_RXE_QUEUE_BUF /* uapi/rdma/rdma_user_rxe.h has rxe_queue_buf */
struct rxe_queue_buf {
	u32 log2_elem_size;
	u32 index_mask;
	u32 rest[94];
};
#endif

/* Before, a driver allocated and freed its queue pairs itself. */
#ifdef HAVE_IB_QP_SIZE /* rdma/ib_verbs.h has DECLARE_RDMA_OBJ_SIZE(ib_qp) */
#define CORE_ALLOCATES_QP
#endif

#endif /* IBTL_KUNIT_COMPAT_H */
