// SPDX-License-Identifier: GPL-2.0-only
/*
 * User verbs that carry nothing, for programs such as ibsrpdm, which make a QP
 * before they send their MADs. libibverbs takes the HCA for an rxe device.
 */

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <rdma/rdma_user_rxe.h>

#include "node.h"

#define QUEUE_SLOTS	256
#define SLOT_ORDER	9
#define QUEUE_SIZE	PAGE_ALIGN(sizeof(struct rxe_queue_buf) + (QUEUE_SLOTS << SLOT_ORDER))

/* A CQ's answer is the start of a QP's. @udata is NULL for the kernel's own queues. */
int node_answer_user(struct ib_udata *udata)
{
	struct rxe_create_qp_resp answer = { .rq_mi.size = QUEUE_SIZE, .sq_mi.size = QUEUE_SIZE };

	return udata ? ib_copy_to_udata(udata, &answer, min(udata->outlen, sizeof(answer))) : 0;
}

/* Each mapping is a new, empty queue, whose pages last for as long as it does. */
static int map_queue(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rxe_queue_buf *queue = vmalloc_user(QUEUE_SIZE);
	int err;

	if (!queue)
		return -ENOMEM;
	queue->log2_elem_size = SLOT_ORDER;
	queue->index_mask = QUEUE_SLOTS - 1;
	err = remap_vmalloc_range(vma, queue, 0);
	vfree(queue);
	return err;
}

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void dealloc_ucontext(struct ib_ucontext *context)
{
}

static const struct ib_device_ops user_verbs = {
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = 2,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = dealloc_ucontext,
	.mmap = map_queue,
	.size_ib_ucontext = sizeof(struct ib_ucontext),
};

void node_offer_user_verbs(struct ib_device *ibdev)
{
	ib_set_device_ops(ibdev, &user_verbs);
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
}
