/* SPDX-License-Identifier: GPL-2.0-only */
/* Atomic changes of plain integers. Those that end in _nv give the new value. */
#ifndef _IBTL_DDI_ATOMIC_H
#define _IBTL_DDI_ATOMIC_H

#include <linux/atomic.h>

static inline void atomic_add_32(volatile u32 *target, s32 amount)
{
	atomic_add(amount, (atomic_t *)target);
}

static inline u32 atomic_add_32_nv(volatile u32 *target, s32 amount)
{
	return atomic_add_return(amount, (atomic_t *)target);
}

static inline void atomic_add_64(volatile u64 *target, s64 amount)
{
	atomic64_add(amount, (atomic64_t *)target);
}

/* Returns the old value. */
static inline u32 atomic_swap_32(volatile u32 *target, u32 value)
{
	return atomic_xchg((atomic_t *)target, value);
}

#define atomic_inc_32(target)		atomic_add_32(target, 1)
#define atomic_dec_32(target)		atomic_add_32(target, -1)
#define atomic_inc_32_nv(target)	atomic_add_32_nv(target, 1)
#define atomic_dec_32_nv(target)	atomic_add_32_nv(target, -1)
#define atomic_inc_64(target)		atomic_add_64(target, 1)

#endif /* _IBTL_DDI_ATOMIC_H */
