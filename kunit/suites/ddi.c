// SPDX-License-Identifier: GPL-2.0-only
/* The kernel services of illumos, but for locks and waits. */

#include "fixture/fixture.h"
#include "torture/torture.h"
#include <ibtl/ddi.h>

/* A driver may have these. */
enum { TASK_IDLE };
struct item {
	int timeout;
	int delay;
	list_node_t node;
};

static void types_and_byte_order(struct kunit *test)
{
	u8 bytes[9] = { 0xff };
	ibt_mr_desc_t desc = {};
	boolean_t *flag = &desc.md_sync_required;
	u32 word = 1;
	int one = 1;

	_NOTE(what is no C at all)
	DTRACE_PROBE3(name, struct unknown *, unknown, int, 1, int, 2);
	KUNIT_EXPECT_EQ(test, *flag, B_FALSE);
	BE_OUT64(bytes + 1, 0x0102030405060708);
	KUNIT_EXPECT_EQ(test, bcmp(bytes, "\xff\1\2\3\4\5\6\7\10", 9), 0);
	KUNIT_EXPECT_EQ(test, BE_IN64(bytes), 0xff01020304050607);
	KUNIT_EXPECT_EQ(test, h2b16(0x102), htons(0x102));
	KUNIT_EXPECT_EQ(test, h2b32(word), htonl(1));
	KUNIT_EXPECT_EQ(test, b2h64(h2b64(1ULL << 40)) + b2h32(htonl(2)) + b2h16(htons(3)),
			(1ULL << 40) + 5);
	KUNIT_EXPECT_EQ(test, __is_defined(_BIT_FIELDS_LTOH), *(u8 *)&word);
	KUNIT_EXPECT_EQ(test, __is_defined(_LITTLE_ENDIAN), *(u8 *)&word);
	KUNIT_EXPECT_EQ(test, min(one, sizeof(bytes)) + max(word, 300L), 301);

	bcopy(bytes, bytes + 1, 4);
	bzero(bytes, 1);
	KUNIT_EXPECT_EQ(test, bcmp(bytes, "\0\xff\1\2\3\5", 6), 0);
}

static void atomics_change_plain_integers(struct kunit *test)
{
	u64 wide = U32_MAX;
	u32 narrow = 0;

	KUNIT_EXPECT_EQ(test, atomic_dec_32_nv(&narrow), U32_MAX);
	KUNIT_EXPECT_EQ(test, atomic_inc_32_nv(&narrow), 0);
	atomic_add_32(&narrow, 10);
	atomic_inc_32(&narrow);
	atomic_dec_32(&narrow);
	KUNIT_EXPECT_EQ(test, atomic_add_32_nv(&narrow, -3), 7);
	KUNIT_EXPECT_EQ(test, atomic_swap_32(&narrow, 9), 7);
	KUNIT_EXPECT_EQ(test, narrow, 9);
	atomic_inc_64(&wide);
	atomic_add_64(&wide, 1LL << 32);
	KUNIT_EXPECT_EQ(test, wide, 2ULL << 32);
}

static void lists_give_objects(struct kunit *test)
{
	struct item items[3];
	list_t list;

	list_create(&list, sizeof(struct item), offsetof(struct item, node));
	KUNIT_EXPECT_TRUE(test, list_is_empty(&list) && !list_head(&list) && !list_tail(&list));
	list_insert_tail(&list, &items[1]);
	list_insert_tail(&list, &items[2]);
	list_insert_head(&list, &items[0]);
	KUNIT_EXPECT_TRUE(test, list_head(&list) == items && list_tail(&list) == &items[2]);
	KUNIT_EXPECT_TRUE(test, !list_prev(&list, items) && !list_next(&list, &items[2]));
	list_remove(&list, &items[1]);
	KUNIT_EXPECT_TRUE(test, list_next(&list, items) == &items[2]);
	KUNIT_EXPECT_TRUE(test, list_prev(&list, &items[2]) == items);
	KUNIT_EXPECT_FALSE(test, list_is_empty(&list));
	list_destroy(&list);
}

static void memory_comes_in_any_size(struct kunit *test)
{
	u8 *pool = kmem_zalloc(SZ_128M, KM_NOSLEEP);
	void *small, *large;

	KUNIT_ASSERT_NOT_NULL(test, pool);
	KUNIT_EXPECT_NULL(test, memchr_inv(pool + SZ_128M - PAGESIZE, 0, PAGESIZE));
	kmem_free(pool, SZ_128M);
	KUNIT_EXPECT_NULL(test, kmem_alloc(0, KM_SLEEP));
	KUNIT_EXPECT_NULL(test, kmem_alloc(SIZE_MAX / 2, KM_NOSLEEP));

	local_bh_disable();
	small = kmem_alloc(100, KM_NOSLEEP);
	large = kmem_alloc(SZ_128M, KM_NOSLEEP);
	kmem_free(small, 100);
	local_bh_enable();
	KUNIT_EXPECT_TRUE(test, small && !large);
}

static void sleeping_for_memory_never_fails(struct kunit *test)
{
	void *waited, *hurried;

	need_failslab(test);
	*fail_nth() = 1;
	hurried = kmem_alloc(100, KM_NOSLEEP);
	*fail_nth() = 1;
	waited = kmem_alloc(100, KM_SLEEP);
	KUNIT_EXPECT_TRUE(test, hit());
	KUNIT_EXPECT_TRUE(test, waited && !hurried);
	kmem_free(waited, 100);
}

static int construct(void *object, void *live, int flags)
{
	if (flags == KM_NOSLEEP)
		return -1;
	*(int *)object = ++*(int *)live;
	return 0;
}

static void destruct(void *object, void *live)
{
	--*(int *)live;
}

static void caches_construct_and_align(struct kunit *test)
{
	kmem_cache_t *cache, *plain;
	int live = 0, *object;

	cache = kmem_cache_create("a name", 70, 256, construct, destruct, NULL, &live, NULL, 0);
	plain = kmem_cache_create("a name", SZ_8M, 0, NULL, NULL, NULL, NULL, NULL, 0);
	object = kmem_cache_alloc(cache, KM_SLEEP);
	KUNIT_EXPECT_TRUE(test, *object == 1 && IS_ALIGNED((uintptr_t)object, 256));
	KUNIT_EXPECT_NULL(test, kmem_cache_alloc(cache, KM_NOSLEEP));
	kmem_cache_free(cache, object);
	KUNIT_EXPECT_EQ(test, live, 0);
	kmem_cache_free(plain, memset(kmem_cache_alloc(plain, KM_SLEEP), 1, SZ_8M));
	kmem_cache_destroy(plain);
	kmem_cache_destroy(cache);
}

static long wait_for_range(struct job *job)
{
	return (long)vmem_alloc(job->data, 32, VM_SLEEP);
}

#define TAKE(arena, size) ((long)vmem_alloc(arena, size, VM_NOSLEEP | VM_FIRSTFIT))

static void arenas_share_out_ranges(struct kunit *test)
{
	vmem_t *arena = vmem_create("ids", (void *)1, 48, 16, NULL, NULL, NULL, 0, VM_SLEEP);
	struct job *job;

	KUNIT_EXPECT_EQ(test, TAKE(arena, 17), 1);
	KUNIT_EXPECT_EQ(test, TAKE(arena, 17), 0);
	KUNIT_EXPECT_EQ(test, TAKE(arena, 1), 33);
	KUNIT_EXPECT_EQ(test, (long)vmem_add(arena, (void *)1024, 16, VM_NOSLEEP), 1024);
	KUNIT_EXPECT_EQ(test, TAKE(arena, 16), 1024);

	job = start_job(test, wait_for_range, arena);
	WAIT_FOR(test, is_asleep(job));
	vmem_free(arena, (void *)1024, 16);
	vmem_free(arena, (void *)1, 17);
	KUNIT_EXPECT_EQ(test, finish_job(test, job), 1);
	KUNIT_EXPECT_EQ(test, TAKE(arena, 16), 1024);
	vmem_destroy(arena);
}

static void messages_lose_their_mark(struct kunit *test)
{
	int checked = 0;

	count_log_lines(test, "");
	cmn_err(CE_NOTE, "!note %d", 1);
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "] note 1\n"), 1);
	cmn_err(CE_WARN, "^warning %s", "!");
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "] warning !\n"), 1);
	cmn_err(CE_CONT, "?in two ");
	cmn_err(CE_CONT, "parts\n");
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "] in two parts\n"), 1);
	ASSERT(++checked);
	VERIFY(++checked);
	KUNIT_EXPECT_EQ(test, checked, 2);
}

static struct kunit_case ddi_cases[] = {
	KUNIT_CASE(types_and_byte_order),
	KUNIT_CASE(atomics_change_plain_integers),
	KUNIT_CASE(lists_give_objects),
	KUNIT_CASE(memory_comes_in_any_size),
	KUNIT_CASE(sleeping_for_memory_never_fails),
	KUNIT_CASE(caches_construct_and_align),
	KUNIT_CASE(arenas_share_out_ranges),
	KUNIT_CASE(messages_lose_their_mark),
	{}
};

IBTL_SUITE(ddi, fixture_init);
