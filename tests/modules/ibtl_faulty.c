// SPDX-License-Identifier: GPL-2.0-only
/* A suite that goes wrong in a chosen way, to show that the test bed notices. */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/slab.h>

static char *fault = "none";
module_param(fault, charp, 0444);
MODULE_PARM_DESC(fault, "none, expectation, warning, freed-lock, freed-unlock, leak or hang");

/* Several, since a stray copy of one pointer would hide it from kmemleak. */
static noinline void leak(void)
{
	static void *block;
	int i;

	for (i = 0; i < 16; i++)
		WRITE_ONCE(block, kmalloc(100, GFP_KERNEL));
}

/* The test bed builds lockdep without KASAN, so show that it still checks the lock itself. */
static struct lockdep_map *freed_lock(struct kunit *test)
{
	struct lockdep_map *map = kzalloc(sizeof(*map), GFP_KERNEL);
	static struct lock_class_key key;

	KUNIT_ASSERT_NOT_NULL(test, map);
	lockdep_init_map(map, "freed", &key, 0);
	kfree(map);
	return map;
}

static void goes_wrong_as_told(struct kunit *test)
{
	KUNIT_EXPECT_STRNEQ(test, fault, "expectation");
	WARN_ON(!strcmp(fault, "warning"));
	if (!strcmp(fault, "freed-lock"))
		lock_map_acquire(freed_lock(test));
	if (!strcmp(fault, "freed-unlock"))
		lock_map_release(freed_lock(test));
	if (!strcmp(fault, "leak"))
		leak();
	while (!strcmp(fault, "hang"))
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static struct kunit_case faulty_cases[] = {
	KUNIT_CASE(goes_wrong_as_told),
	{}
};

static struct kunit_suite faulty_suite = {
	.name = "ibtl_faulty",
	.test_cases = faulty_cases,
};

kunit_test_suite(faulty_suite);

MODULE_DESCRIPTION("A KUnit suite that fails on request");
MODULE_LICENSE("GPL");
