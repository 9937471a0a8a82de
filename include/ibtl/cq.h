/* SPDX-License-Identifier: GPL-2.0-only */
/* Completion queues. */
#ifndef _IBTL_CQ_H
#define _IBTL_CQ_H

#include <ibtl/status.h>
#include <ibtl/types.h>

typedef enum {
	IBT_CQ_NO_FLAGS			= 0,
	IBT_CQ_HANDLER_IN_THREAD	= 0x1,
	IBT_CQ_USER_MAP			= 0x2,
	IBT_CQ_DEFER_ALLOC		= 0x4,
	IBT_CQ_HID			= 0x8,
} ibt_cq_flags_t;

typedef enum {
	IBT_NEXT_COMPLETION	= 1,
	IBT_NEXT_SOLICITED	= 2,
} ibt_cq_notify_flags_t;

typedef u32 ibt_cq_handler_id_t;
#define IBT_CQ_HID_DEFAULT	1

typedef struct ibtl_sched *ibt_sched_hdl_t;

/**
 * struct ibt_cq_attr - a request for a completion queue
 * @cq_size: the least number of entries
 * @cq_sched: ignored
 * @cq_flags: %IBT_CQ_HANDLER_IN_THREAD makes no difference: every handler runs in a thread
 * @cq_hid: with %IBT_CQ_HID, the interrupt vector, from 1 to hca_max_cq_handlers.
 *	Otherwise it is ignored, and queues take the vectors in turn
 */
struct ibt_cq_attr {
	uint_t cq_size;
	ibt_sched_hdl_t cq_sched;
	ibt_cq_flags_t cq_flags;
	ibt_cq_handler_id_t cq_hid;
};

typedef struct ibt_cq_attr ibt_cq_attr_t;

/**
 * typedef ibt_cq_handler_t - what runs when an armed queue gets a completion
 * @cq: the queue
 * @arg: as given to ibt_set_cq_handler()
 *
 * Arm the queue again and then poll it until it is empty, or a completion that
 * comes in between wakes nobody. The queue may be empty already.
 *
 * Context: A thread that holds no lock of ibtl. The handler may sleep and make any
 * call, but cannot free its own queue. Calls for one queue never overlap. For a client
 * of the class %IBT_STORAGE_DEV the thread is a WQ_MEM_RECLAIM worker, which must not
 * flush ordinary work.
 */
typedef void (*ibt_cq_handler_t)(ibt_cq_hdl_t cq, void *arg);

/**
 * ibt_alloc_cq() - make a completion queue, unarmed and without a handler
 * @hca: an open handle, which owns the result
 * @attr: what is wanted
 * @cq: receives the queue, or NULL
 * @size: receives the number of entries that it has; may be NULL
 *
 * Context: Device.
 * Return: %IBT_HCA_CQ_EXCEEDED, %IBT_CQ_HID_INVALID, or as ibt_alloc_pd().
 */
ibt_status_t ibt_alloc_cq(ibt_hca_hdl_t hca, ibt_cq_attr_t *attr, ibt_cq_hdl_t *cq, uint_t *size);

/**
 * ibt_free_cq() - drop a queue's handler, and free the queue
 * @cq: the queue
 *
 * Context: Device. It waits for the handler, so the caller must not hold a lock that
 * the handler takes.
 * Return: %IBT_SUCCESS, %IBT_CQ_BUSY (a channel uses it; the handler stays dropped),
 * %IBT_ILLEGAL_OP (called from its own handler, or from one that its handler is waiting
 * for; nothing changes), %IBT_FAILURE (the driver refused), or %IBT_CQ_HDL_INVALID.
 */
ibt_status_t ibt_free_cq(ibt_cq_hdl_t cq);

/**
 * ibt_set_cq_handler() - choose what runs on a completion
 * @cq: the queue; whether it is armed does not change
 * @handler: or NULL, with which a notification is lost
 * @arg: passed to it
 *
 * Context: Sleeps. It waits for a running call, so the caller must not hold a lock that
 * the handler takes. It does not wait if the caller is that handler, or one that the
 * handler is waiting for.
 */
void ibt_set_cq_handler(ibt_cq_hdl_t cq, ibt_cq_handler_t handler, void *arg);

/**
 * ibt_enable_cq_notify() - arm a queue for one call of its handler
 * @cq: the queue
 * @when: at the next completion, or at the next that is solicited or has failed.
 *	On rxe both mean the former
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS, %IBT_CQ_NOTIFY_TYPE_INVALID, %IBT_CQ_HDL_INVALID, or
 * %IBT_FAILURE.
 */
ibt_status_t ibt_enable_cq_notify(ibt_cq_hdl_t cq, ibt_cq_notify_flags_t when);

/**
 * ibt_modify_cq() - have an armed queue wait for more completions before it calls its handler
 * @cq: the queue
 * @count: the call comes after so many, up to hca_max_cq_mod_count
 * @usec: or after so many microseconds, up to hca_max_cq_mod_usec. Two zeros end the waiting
 * @hid: 0, or the interrupt vector that the queue has. Linux cannot move a queue to another
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_NOT_SUPPORTED (another @hid, or both limits are 0, as on all but
 * mlx4, mlx5 and hns), %IBT_INVALID_PARAM (over a limit), %IBT_CQ_HDL_INVALID, or %IBT_FAILURE.
 */
ibt_status_t ibt_modify_cq(ibt_cq_hdl_t cq, uint_t count, uint_t usec, ibt_cq_handler_id_t hid);

/**
 * ibt_query_cq() - read a queue's settings
 * @cq: the queue
 * @size: receives the number of its entries. Each of these four may be NULL
 * @count: receives what ibt_modify_cq() set, or 0
 * @usec: likewise
 * @hid: receives its interrupt vector, from 1
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, or %IBT_CQ_HDL_INVALID.
 */
ibt_status_t ibt_query_cq(ibt_cq_hdl_t cq, uint_t *size, uint_t *count, uint_t *usec,
			  ibt_cq_handler_id_t *hid);

/**
 * ibt_set_cq_private() - keep a pointer with a queue
 * @cq: the queue
 * @priv: any value
 *
 * Context: Any.
 */
void ibt_set_cq_private(ibt_cq_hdl_t cq, void *priv);

/**
 * ibt_get_cq_private() - read the pointer kept with a queue
 * @cq: the queue
 *
 * Context: Any.
 * Return: What ibt_set_cq_private() stored, else NULL.
 */
void *ibt_get_cq_private(ibt_cq_hdl_t cq);

#endif /* _IBTL_CQ_H */
