// SPDX-License-Identifier: GPL-2.0-only
/* The locks, condition variables, task queues and timeouts of illumos. */

#include "fixture/fixture.h"
#include <ibtl/ddi.h>

/* Zeroed for each test, and never initialised. */
static struct {
	kmutex_t mutex;
	krwlock_t rwlock;
	kcondvar_t *cv;
	u32 count;
	u32 waiting;
	bool released;
	timeout_id_t id;
	ddi_taskq_t *queue;
} shared;

static int waits_init(struct kunit *test)
{
	memset(&shared, 0, sizeof(shared));
	return fixture_init(test);
}

static long count_under_mutex(struct job *job)
{
	u32 i, seen;

	for (i = 0; i < 20; i++) {
		mutex_enter(&shared.mutex);
		seen = shared.count;
		delay(i % 2);
		shared.count = seen + 1;
		mutex_exit(&shared.mutex);
	}
	return 0;
}

static long owns_or_gets_mutex(struct job *job)
{
	return MUTEX_HELD(&shared.mutex) || mutex_tryenter(&shared.mutex);
}

static void a_zeroed_mutex_excludes(struct kunit *test)
{
	struct job *other = start_job(test, count_under_mutex, NULL);

	count_under_mutex(NULL);
	finish_job(test, other);
	KUNIT_EXPECT_EQ(test, shared.count, 40);

	KUNIT_ASSERT_TRUE(test, !mutex_owned(&shared.mutex) && mutex_tryenter(&shared.mutex));
	KUNIT_EXPECT_TRUE(test, mutex_owned(&shared.mutex));
	KUNIT_EXPECT_FALSE(test, finish_job(test, start_job(test, owns_or_gets_mutex, NULL)));
	mutex_destroy(&shared.mutex);
}

/* One class for all would make their nesting look like a deadlock. */
static void lockdep_tells_locks_apart(struct kunit *test)
{
	static kmutex_t outer, inner;
	static krwlock_t rwlock;

	mutex_init(&outer, NULL, MUTEX_DEFAULT, NULL);
	mutex_init(&inner, "ignored", MUTEX_DRIVER, NULL);
	rw_init(&rwlock, NULL, RW_DRIVER, NULL);
	mutex_enter(&outer);
	mutex_enter(&inner);
	rw_enter(&rwlock, RW_WRITER);
	rw_enter(&shared.rwlock, RW_WRITER);
#ifdef CONFIG_LOCKDEP
	KUNIT_EXPECT_TRUE(test, lockdep_is_held(&inner.lock) && lockdep_is_held(&rwlock.rwsem));
	KUNIT_EXPECT_STREQ(test, inner.lock.dep_map.name, "&inner");
#endif
	rw_exit(&shared.rwlock);
	rw_destroy(&rwlock);
	mutex_exit(&outer);
	mutex_exit(&inner);
	mutex_destroy(&inner);
	mutex_destroy(&outer);
}

static long pass_rwlock(struct job *job)
{
	long is_read;

	rw_enter(&shared.rwlock, (long)job->data);
	is_read = rw_read_locked(&shared.rwlock) + 2 * rw_lock_held(&shared.rwlock);
	rw_exit(&shared.rwlock);
	return is_read;
}

static void readers_run_together(struct kunit *test)
{
	struct job *writer;

	rw_enter(&shared.rwlock, RW_READER);
	KUNIT_EXPECT_EQ(test, finish_job(test, start_job(test, pass_rwlock, (void *)RW_READER)), 3);
	writer = start_job(test, pass_rwlock, (void *)RW_WRITER);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(writer)));
	rw_exit(&shared.rwlock);
	KUNIT_EXPECT_EQ(test, finish_job(test, writer), 2);
	KUNIT_EXPECT_FALSE(test, rw_lock_held(&shared.rwlock));
}

static long wait_once(struct job *job)
{
	long result = 1;

	mutex_enter(&shared.mutex);
	shared.waiting++;
	if (job->data)
		result = cv_timedwait(shared.cv, &shared.mutex, ddi_get_lbolt() + 100 * HZ);
	else
		cv_wait(shared.cv, &shared.mutex);
	shared.count++;
	mutex_exit(&shared.mutex);
	return result;
}

static void a_signal_wakes_one_and_a_broadcast_all(struct kunit *test)
{
	struct job *jobs[3];
	long i;

	shared.cv = kmem_alloc(sizeof(*shared.cv), KM_SLEEP);
	cv_init(shared.cv, NULL, CV_DRIVER, NULL);
	for (i = 0; i < 3; i++) {
		jobs[i] = start_job(test, wait_once, (void *)i);
		WAIT_FOR(test, READ_ONCE(shared.waiting) > i && is_asleep(jobs[i]));
	}

	/* The hung-task detector looks only at threads that add to the load. */
	KUNIT_EXPECT_EQ(test, task_state_to_char(jobs[0]->task), 'I');
	cv_signal(shared.cv);
	finish_job(test, jobs[0]);
	KUNIT_EXPECT_TRUE(test, shared.count == 1 && is_asleep(jobs[1]) && is_asleep(jobs[2]));

	mutex_enter(&shared.mutex);
	cv_broadcast(shared.cv);
	cv_destroy(shared.cv);
	kmem_free(shared.cv, sizeof(*shared.cv));
	mutex_exit(&shared.mutex);
	KUNIT_EXPECT_GT(test, finish_job(test, jobs[1]), 0);
	KUNIT_EXPECT_GT(test, finish_job(test, jobs[2]), 0);
}

static void waits_end_by_time_or_by_a_signal(struct kunit *test)
{
	clock_t began = ddi_get_lbolt();
	kmutex_t *mutex = &shared.mutex;
	kcondvar_t cv;

	mutex_enter(mutex);
	KUNIT_EXPECT_EQ(test, cv_timedwait(&cv, mutex, began - 1), -1);
	KUNIT_EXPECT_EQ(test, cv_timedwait_sig(&cv, mutex, began + 2), -1);
	allow_signal(SIGUSR1);
	send_sig(SIGUSR1, current, 1);
	KUNIT_EXPECT_EQ(test, cv_reltimedwait_sig(&cv, mutex, 100 * HZ, TR_CLOCK_TICK), 0);
	KUNIT_EXPECT_EQ(test, cv_timedwait_sig(&cv, mutex, began + 100 * HZ), 0);
	KUNIT_EXPECT_EQ(test, cv_reltimedwait(&cv, mutex, 3, TR_CLOCK_TICK), -1);
	flush_signals(current);
	KUNIT_EXPECT_TRUE(test, mutex_owned(mutex));
	mutex_exit(mutex);
	KUNIT_EXPECT_GE(test, ddi_get_lbolt() - began, 5);
}

static void clocks_agree(struct kunit *test)
{
	hrtime_t began = gethrtime();
	timespec_t now;

	KUNIT_EXPECT_EQ(test, drv_usectohz(1), 1);
	KUNIT_EXPECT_EQ(test, drv_usectohz(10LL * 3600 * USEC_PER_SEC), 10 * 3600 * HZ);
	delay(-1);
	delay(drv_usectohz(50000) + 1);
	KUNIT_EXPECT_GE(test, gethrtime() - began, 50 * NSEC_PER_MSEC);
	gethrestime(&now);
	KUNIT_EXPECT_LE(test, abs(ktime_get_real_seconds() - now.tv_sec), 1);
}

/* Counts only in its turn, and the third brings a fourth. */
static void take_turn(void *turn)
{
	delay(3 - (long)turn);
	if (shared.count == (long)turn)
		shared.count++;
	if ((long)turn == 2)
		ddi_taskq_dispatch(shared.queue, take_turn, (void *)3, DDI_NOSLEEP);
}

static void meet(void *unused)
{
	atomic_inc_32(&shared.waiting);
	if (COMES_TRUE(READ_ONCE(shared.waiting) == 3))
		atomic_inc_32(&shared.count);
}

static void destroy_queue(void *queue)
{
	ddi_taskq_destroy(queue);
}

static void task_queues_keep_order_or_run_together(struct kunit *test)
{
	ddi_taskq_t *first;
	long i;

	shared.queue = ddi_taskq_create(NULL, "100%s", 1, TASKQ_DEFAULTPRI, 0);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test,
				ddi_taskq_dispatch(shared.queue, take_turn, (void *)i, DDI_SLEEP),
				DDI_SUCCESS);
	ddi_taskq_wait(shared.queue);
	KUNIT_EXPECT_EQ(test, shared.count, 4);

	first = shared.queue;
	shared.queue = ddi_taskq_create(NULL, "three", 3, TASKQ_DEFAULTPRI, 0);
	ddi_taskq_dispatch(shared.queue, destroy_queue, first, DDI_SLEEP);
	for (i = 0; i < 3; i++)
		ddi_taskq_dispatch(shared.queue, meet, NULL, DDI_NOSLEEP);
	ddi_taskq_destroy(shared.queue);
	KUNIT_EXPECT_EQ(test, shared.count, 7);
}

static void wait_for_release(void *unused)
{
	WRITE_ONCE(shared.waiting, 1);
	if (COMES_TRUE(READ_ONCE(shared.released)))
		shared.count++;
}

static void cancel_itself(void *unused)
{
	mutex_enter(&shared.mutex);
	WRITE_ONCE(shared.count, untimeout(shared.id) == -1 ? 10 : 20);
	mutex_exit(&shared.mutex);
}

static long cancel(struct job *job)
{
	return untimeout(shared.id);
}

static void a_timeout_runs_once_or_is_cancelled(struct kunit *test)
{
	timeout_id_t old = timeout(wait_for_release, NULL, 100 * HZ);
	struct job *canceller;

	KUNIT_EXPECT_GT(test, untimeout(old), 50 * HZ);
	shared.id = timeout(wait_for_release, NULL, 2);
	KUNIT_EXPECT_EQ(test, untimeout(old), -1);
	KUNIT_EXPECT_EQ(test, untimeout(NULL), -1);

	WAIT_FOR(test, READ_ONCE(shared.waiting));
	canceller = start_job(test, cancel, NULL);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(canceller)));
	WRITE_ONCE(shared.released, true);
	KUNIT_EXPECT_EQ(test, finish_job(test, canceller), -1);
	KUNIT_EXPECT_EQ(test, shared.count, 1);

	mutex_enter(&shared.mutex);
	shared.id = timeout(cancel_itself, NULL, 0);
	mutex_exit(&shared.mutex);
	WAIT_FOR(test, READ_ONCE(shared.count) == 10);
	untimeout(shared.id);
}

static struct kunit_case ddi_waits_cases[] = {
	KUNIT_CASE(a_zeroed_mutex_excludes),
	KUNIT_CASE(lockdep_tells_locks_apart),
	KUNIT_CASE(readers_run_together),
	KUNIT_CASE(a_signal_wakes_one_and_a_broadcast_all),
	KUNIT_CASE(waits_end_by_time_or_by_a_signal),
	KUNIT_CASE(clocks_agree),
	KUNIT_CASE(task_queues_keep_order_or_run_together),
	KUNIT_CASE(a_timeout_runs_once_or_is_cancelled),
	{}
};

IBTL_SUITE(ddi_waits, waits_init);
