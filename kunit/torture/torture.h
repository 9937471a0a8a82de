/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_TORTURE_TORTURE_H
#define IBTL_TORTURE_TORTURE_H

#include "suites/fixture.h"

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

#endif /* IBTL_TORTURE_TORTURE_H */
