/* SPDX-License-Identifier: GPL-2.0-only */
/* Task queues, which are workqueues. */
#ifndef _IBTL_DDI_TASKQ_H
#define _IBTL_DDI_TASKQ_H

#include <linux/wait.h>
#include <linux/workqueue.h>
#include <ibtl/ddi_kmem.h>

#define TASKQ_DEFAULTPRI	(-1)
#define DDI_SLEEP		KM_SLEEP
#define DDI_NOSLEEP		KM_NOSLEEP

typedef struct ddi_taskq {
	struct workqueue_struct *wq;
	atomic_t unfinished;
	wait_queue_head_t all_finished;
	struct lock_class_key task_class;
} ddi_taskq_t;

struct ddi_task {
	struct work_struct work;
	ddi_taskq_t *queue;
	void (*function)(void *arg);
	void *arg;
};

/* Or NULL. With one thread, the tasks run in order. */
static inline ddi_taskq_t *ddi_taskq_create(dev_info_t *dev, const char *name, int threads,
					    int priority, uint_t flags)
{
	ddi_taskq_t *queue = kmem_zalloc(sizeof(*queue), KM_SLEEP);

	init_waitqueue_head(&queue->all_finished);
	if (threads > 1)
		queue->wq = alloc_workqueue("%s", WQ_UNBOUND, min_t(int, threads, WQ_MAX_ACTIVE),
					    name);
	else
		queue->wq = alloc_ordered_workqueue("%s", 0, name);
	if (!queue->wq) {
		kvfree(queue);
		return NULL;
	}
	lockdep_register_key(&queue->task_class);
	return queue;
}

static inline void ddi_run_task(struct work_struct *work)
{
	struct ddi_task *task = container_of(work, struct ddi_task, work);
	ddi_taskq_t *queue = task->queue;

	task->function(task->arg);
	kvfree(task);
	if (atomic_dec_and_test(&queue->unfinished))
		wake_up_all(&queue->all_finished);
}

static inline int ddi_taskq_dispatch(ddi_taskq_t *queue, void (*function)(void *), void *arg,
				     uint_t flags)
{
	struct ddi_task *task = kmem_alloc(sizeof(*task), flags);

	if (!task)
		return DDI_FAILURE;

	*task = (struct ddi_task){ .queue = queue, .function = function, .arg = arg };
	INIT_WORK(&task->work, ddi_run_task);
#ifdef CONFIG_LOCKDEP
	/* Else the tasks of all queues would seem to be one, and to wait for themselves. */
	lockdep_init_map(&task->work.lockdep_map, "(task)", &queue->task_class, 0);
#endif
	atomic_inc(&queue->unfinished);
	queue_work(queue->wq, &task->work);
	return DDI_SUCCESS;
}

/* Until the queue is empty, also of what its tasks have dispatched. */
static inline void ddi_taskq_wait(ddi_taskq_t *queue)
{
	/* A long flush would be reported as a hang. The short one that is left tells lockdep. */
	wait_event_idle(queue->all_finished, !atomic_read(&queue->unfinished));
	flush_workqueue(queue->wq);
}

static inline void ddi_taskq_destroy(ddi_taskq_t *queue)
{
	ddi_taskq_wait(queue);
	destroy_workqueue(queue->wq);
	lockdep_unregister_key(&queue->task_class);
	kvfree(queue);
}

#endif /* _IBTL_DDI_TASKQ_H */
