/* SPDX-License-Identifier: GPL-2.0-only */
/* Clocks, delays and timeouts. A tick is a jiffy. */
#ifndef _IBTL_DDI_TIME_H
#define _IBTL_DDI_TIME_H

#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>
#include <ibtl/ddi_types.h>
#include <ibtl/timeout.h>

typedef void *timeout_id_t;

/* It starts from 0, since drivers compare times without caring that jiffies wrap. */
static inline clock_t ddi_get_lbolt(void)
{
	return jiffies - INITIAL_JIFFIES;
}

/* usecs_to_jiffies() takes no more than 71 minutes. */
static inline clock_t drv_usectohz(s64 usec)
{
	return usec > 0 ? DIV_ROUND_UP_ULL(usec, USEC_PER_SEC / HZ) : 0;
}

static inline hrtime_t gethrtime(void)
{
	return ktime_get_ns();
}

static inline void gethrestime(timespec_t *now)
{
	ktime_get_real_ts64(now);
}

static inline void delay(clock_t ticks)
{
	while (ticks > 0)
		ticks = schedule_timeout_idle(ticks);
}

/* This may sleep, and so may @function. The id is never NULL. */
static inline timeout_id_t timeout(void (*function)(void *), void *arg, clock_t ticks)
{
	return (timeout_id_t)__ibt_timeout(function, arg, ticks);
}

/*
 * Returns the ticks that were left, or -1 if the function has been called. It waits for a running
 * call, unless that is the caller.
 */
static inline clock_t untimeout(timeout_id_t id)
{
	return __ibt_untimeout((unsigned long)id);
}

#endif /* _IBTL_DDI_TIME_H */
