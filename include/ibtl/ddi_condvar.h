/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Condition variables. Threads wait for a variable's address, on the queues of wait_var_event().
 * So nothing reads the variable itself, and it may be freed as soon as they have been woken.
 */
#ifndef _IBTL_DDI_CONDVAR_H
#define _IBTL_DDI_CONDVAR_H

#include <linux/sched/signal.h>
#include <linux/wait_bit.h>
#include <ibtl/ddi_lock.h>
#include <ibtl/ddi_time.h>

typedef enum { CV_DEFAULT, CV_DRIVER } kcv_type_t;
typedef enum { TR_CLOCK_TICK } time_res_t;

typedef struct ddi_condvar {
	u8 unused;
} kcondvar_t;

static inline void cv_init(kcondvar_t *cv, const char *name, kcv_type_t type, void *cookie)
{
}

static inline void cv_destroy(kcondvar_t *cv)
{
}

/* A @count of 0 wakes all. */
static inline void ddi_cv_wake(kcondvar_t *cv, int count)
{
	struct wait_bit_key key = __WAIT_BIT_KEY_INITIALIZER((void *)cv, -1);

	__wake_up(__var_waitqueue(cv), TASK_NORMAL, count, &key);
}

static inline void cv_signal(kcondvar_t *cv)
{
	ddi_cv_wake(cv, 1);
}

static inline void cv_broadcast(kcondvar_t *cv)
{
	ddi_cv_wake(cv, 0);
}

/* Returns -1 at a timeout, 0 for a signal, and else a positive number. */
static inline clock_t ddi_cv_wait(kcondvar_t *cv, kmutex_t *mutex, clock_t ticks,
				  bool takes_signals)
{
	struct wait_queue_head *queue = __var_waitqueue(cv);
	struct wait_bit_queue_entry entry;
	bool was_woken;

	if (ticks <= 0)
		return -1;

	/* The kernel does not take an idle thread for one that hangs. */
	init_wait_var_entry(&entry, cv, 0);
	prepare_to_wait_exclusive(queue, &entry.wq_entry,
				  takes_signals ? TASK_INTERRUPTIBLE : TASK_IDLE);
	mutex_exit(mutex);
	ticks = schedule_timeout(ticks);

	/* A thread that has used up a cv_signal() must say so, even if its time is over too. */
	spin_lock_irq(&queue->lock);
	was_woken = list_empty(&entry.wq_entry.entry);
	list_del(&entry.wq_entry.entry);
	spin_unlock_irq(&queue->lock);

	ddi_mutex_enter(mutex);
	if (was_woken)
		return ticks ?: 1;
	if (takes_signals && signal_pending(current))
		return 0;
	return ticks ?: -1;
}

static inline void cv_wait(kcondvar_t *cv, kmutex_t *mutex)
{
	ddi_cv_wait(cv, mutex, MAX_SCHEDULE_TIMEOUT, false);
}

static inline clock_t cv_reltimedwait(kcondvar_t *cv, kmutex_t *mutex, clock_t ticks,
				      time_res_t resolution)
{
	return ddi_cv_wait(cv, mutex, ticks, false);
}

static inline clock_t cv_reltimedwait_sig(kcondvar_t *cv, kmutex_t *mutex, clock_t ticks,
					  time_res_t resolution)
{
	return ddi_cv_wait(cv, mutex, ticks, true);
}

/* These two wait until ddi_get_lbolt() has reached @deadline. */
static inline clock_t cv_timedwait(kcondvar_t *cv, kmutex_t *mutex, clock_t deadline)
{
	return ddi_cv_wait(cv, mutex, deadline - ddi_get_lbolt(), false);
}

static inline clock_t cv_timedwait_sig(kcondvar_t *cv, kmutex_t *mutex, clock_t deadline)
{
	return ddi_cv_wait(cv, mutex, deadline - ddi_get_lbolt(), true);
}

#endif /* _IBTL_DDI_CONDVAR_H */
