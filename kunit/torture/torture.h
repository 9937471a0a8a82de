/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_TORTURE_TORTURE_H
#define IBTL_TORTURE_TORTURE_H

#include "fixture/fixture.h"

#define TORTURE_SUITE(suite, init_fn) NAMED_SUITE("torture_", suite, init_fn)

/* When a test that may have @percent of the run should end, in jiffies. */
unsigned long torture_deadline(unsigned int percent);

/* 0 to @limit - 1 */
static inline u32 below(struct rnd_state *random, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(random), limit);
}

static inline bool one_in(struct rnd_state *random, u32 times)
{
	return !below(random, times);
}

static inline unsigned int *fail_nth(void)
{
#ifdef CONFIG_FAULT_INJECTION
	return &current->fail_nth;
#else
	static unsigned int unused;

	return &unused;
#endif
}

/* Ends the injection, and returns whether the call got as far as the allocation that fails. */
static inline bool hit(void)
{
	return !xchg(fail_nth(), 0);
}

static inline void need_failslab(struct kunit *test)
{
	void *block;

	*fail_nth() = 1;
	block = kmalloc(1, GFP_KERNEL | __GFP_NOWARN);
	kfree(block);
	if (!IS_ENABLED(CONFIG_FAILSLAB))
		kunit_skip(test, "this kernel has no failslab");
	KUNIT_ASSERT_TRUE_MSG(test, hit() && !block, "failslab has ignore-gfp-wait turned on");
}

#endif /* IBTL_TORTURE_TORTURE_H */
