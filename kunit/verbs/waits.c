// SPDX-License-Identifier: GPL-2.0-only
/* Who waits for whom: handlers that block, free things or wait for each other, and reclaim. */

#include <linux/delay.h>

#include "fixture/pair.h"

#define NBLOCKED 600

/* A CQ whose handler can be made to run, by a receive that is flushed. */
struct bell {
	ibt_cq_hdl_t cq;
	ibt_channel_hdl_t chan;
	ibt_status_t status;
	atomic_t calls;
	struct bell *other;
};

static void make_bell(struct kunit *test, struct endpoint *ep, struct bell *bell,
		      ibt_cq_handler_t handler)
{
	ibt_rc_chan_alloc_args_t args = rc_args(ep);
	ibt_cq_attr_t attr = { .cq_size = 4 };

	ASSERT_OK(test, ibt_alloc_cq(ep->hca, &attr, &bell->cq, NULL));
	args.rc_sizes = (ibt_chan_sizes_t){ 1, 1, 1, 1 };
	args.rc_scq = bell->cq;
	args.rc_rcq = bell->cq;
	ASSERT_OK(test, ibt_alloc_rc_channel(ep->hca, 0, &args, &bell->chan, NULL));
	ASSERT_OK(test, endpoint_receive(ep, bell->chan, 0, 8));
	ibt_set_cq_handler(bell->cq, handler, bell);
	ASSERT_OK(test, ibt_enable_cq_notify(bell->cq, IBT_NEXT_COMPLETION));
}

static void ring(struct kunit *test, struct bell *bell)
{
	ASSERT_OK(test, ibt_flush_channel(bell->chan));
}

static void free_bell(struct kunit *test, struct bell *bell)
{
	if (bell->chan)
		EXPECT_OK(test, ibt_free_channel(bell->chan));
	EXPECT_OK(test, ibt_free_cq(bell->cq));
}

static struct bell *make_room_for_bells(struct kunit *test, size_t count)
{
	struct bell *bells = kunit_kcalloc(test, count, sizeof(*bells), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bells);
	return bells;
}

static void open_for_new_client(struct kunit *test, struct endpoint *ep, ibt_clnt_class_t class)
{
	*ep = (struct endpoint){ .port = pair_port(), .size = SZ_4K };
	ep->hca = open_hca(test, listen_as(test, class), pair_guid(1));
	ASSERT_OK(test, create_endpoint(ep));
}

static void close_endpoint(struct kunit *test, struct endpoint *ep)
{
	EXPECT_OK(test, endpoint_destroy(ep));
	EXPECT_OK(test, ibt_close_hca(ep->hca));
}

static void count_call(ibt_cq_hdl_t cq, void *arg)
{
	atomic_inc(&((struct bell *)arg)->calls);
}

static DEFINE_MUTEX(client_lock);
static atomic_t arrived;

static void take_client_lock(ibt_cq_hdl_t cq, void *arg)
{
	atomic_inc(&arrived);
	mutex_lock(&client_lock);
	count_call(cq, arg);
	mutex_unlock(&client_lock);
}

static void blocked_handlers_delay_no_other_client(struct kunit *test)
{
	struct bell *bells = make_room_for_bells(test, NBLOCKED + 1), *other = bells + NBLOCKED;
	static struct endpoint ep;
	int i;

	open_for_new_client(test, &ep, IBT_GENERIC);
	make_bell(test, &ep, other, count_call);
	for (i = 0; i < NBLOCKED; i++)
		make_bell(test, &near, &bells[i], take_client_lock);

	atomic_set(&arrived, 0);
	mutex_lock(&client_lock);
	for (i = 0; i < NBLOCKED; i++)
		EXPECT_OK(test, ibt_flush_channel(bells[i].chan));
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&arrived) >= min(NBLOCKED, WQ_MAX_ACTIVE)));
	EXPECT_OK(test, ibt_flush_channel(other->chan));
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&other->calls)));
	mutex_unlock(&client_lock);

	for (i = 0; i <= NBLOCKED; i++)
		free_bell(test, &bells[i]);
	close_endpoint(test, &ep);
}

/* Both handlers are running before either makes its call. */
static bool meet(void)
{
	atomic_inc(&arrived);
	return COMES_TRUE(atomic_read(&arrived) >= 2);
}

static void drop_the_other(ibt_cq_hdl_t cq, void *arg)
{
	struct bell *bell = arg;

	if (meet())
		ibt_set_cq_handler(bell->other->cq, NULL, NULL);
	count_call(cq, bell);
}

static void free_the_other(ibt_cq_hdl_t cq, void *arg)
{
	struct bell *bell = arg;

	bell->status = meet() ? ibt_free_cq(bell->other->cq) : IBT_FAILURE;
	count_call(cq, bell);
}

static struct bell *ring_each_other(struct kunit *test, ibt_cq_handler_t handler)
{
	struct bell *bells = make_room_for_bells(test, 2);
	int i;

	atomic_set(&arrived, 0);
	for (i = 0; i < 2; i++) {
		bells[i].other = &bells[!i];
		make_bell(test, &near, &bells[i], handler);
	}
	for (i = 0; i < 2; i++)
		ring(test, &bells[i]);
	WAIT_FOR(test, atomic_read(&bells[0].calls) && atomic_read(&bells[1].calls));
	return bells;
}

static void handlers_that_drop_each_other_both_succeed(struct kunit *test)
{
	struct bell *bells = ring_each_other(test, drop_the_other);
	int i;

	for (i = 0; i < 2; i++) {
		struct bell *bell = &bells[i];
		ibt_wc_t wc;

		/* A notification that finds no handler. The free waits for any that it did find. */
		ASSERT_OK(test, ibt_poll_cq(bell->cq, &wc, 1, NULL));
		ASSERT_OK(test, ibt_enable_cq_notify(bell->cq, IBT_NEXT_COMPLETION));
		ASSERT_OK(test, endpoint_receive(&near, bell->chan, 0, 8));
		EXPECT_COMPLETION(test, bell->cq, IBT_WC_WR_FLUSHED_ERR);
		free_bell(test, bell);
		KUNIT_EXPECT_EQ(test, atomic_read(&bell->calls), 1);
	}
}

/* The first waits for the second, and then finds the queue in use. */
static void of_handlers_that_free_each_other_the_second_is_refused(struct kunit *test)
{
	struct bell *bells = ring_each_other(test, free_the_other);
	bool second = bells[1].status == IBT_ILLEGAL_OP;

	EXPECT_STATUS(test, bells[second].status, IBT_ILLEGAL_OP);
	EXPECT_STATUS(test, bells[!second].status, IBT_CQ_BUSY);
	free_bell(test, &bells[0]);
	free_bell(test, &bells[1]);
}

static ibt_clnt_hdl_t own_client;
static bool blocked;

static void detach_own_client(ibt_cq_hdl_t cq, void *arg)
{
	struct bell *bell = arg;

	atomic_inc(&arrived);
	bell->status = COMES_TRUE(!READ_ONCE(blocked)) ? ibt_detach(own_client) : IBT_FAILURE;
	count_call(cq, bell);
}

static void handler_cannot_detach_its_client_after_a_removal(struct kunit *test)
{
	struct bell *bell = make_room_for_bells(test, 1);
	struct listener *listener = listen_as(test, IBT_GENERIC);
	static struct endpoint ep;

	ep = (struct endpoint){ open_hca(test, listener, pair_guid(1)), far.port, .size = SZ_4K };
	ASSERT_OK(test, create_endpoint(&ep));
	own_client = listener->clnt;
	atomic_set(&arrived, 0);
	blocked = true;
	make_bell(test, &ep, bell, detach_own_client);
	ring(test, bell);
	WAIT_FOR(test, atomic_read(&arrived));

	KUNIT_EXPECT_EQ(test, delete_side(1), 0);
	WRITE_ONCE(blocked, false);
	WAIT_FOR(test, atomic_read(&bell->calls));
	EXPECT_STATUS(test, bell->status, IBT_ILLEGAL_OP);
	EXPECT_OK(test, endpoint_destroy(&ep));
}

static void free_own_channel(ibt_cq_hdl_t cq, void *arg)
{
	struct bell *bell = arg;

	atomic_inc(&arrived);
	bell->status = ibt_free_channel(bell->chan);
	bell->chan = NULL;
	count_call(cq, bell);
}

static int flush_slowly(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int err = real_ops.modify_qp(qp, attr, mask, udata);

	return COMES_TRUE(atomic_read(&arrived)) ? err : -EIO;
}

/* KASAN is the judge, if the handler gets to the end of its free before the flush to its own. */
static void handler_may_free_a_channel_whose_flush_has_not_returned(struct kunit *test)
{
	struct bell *bell = make_room_for_bells(test, 1);
	int round;

	for (round = 0; round < 20; round++) {
		*bell = (struct bell){};
		atomic_set(&arrived, 0);
		make_bell(test, &near, bell, free_own_channel);
		driver_ops()->modify_qp = flush_slowly;
		ring(test, bell);
		driver_ops()->modify_qp = real_ops.modify_qp;
		WAIT_FOR(test, atomic_read(&bell->calls));
		EXPECT_OK(test, bell->status);
		free_bell(test, bell);
	}
}

/* lockdep is the judge: there is no handler that could take the lock. */
static void queue_without_a_handler_may_be_freed_under_any_lock(struct kunit *test)
{
	struct bell *bell = make_room_for_bells(test, 1);

	make_bell(test, &near, bell, take_client_lock);
	ring(test, bell);
	WAIT_FOR(test, atomic_read(&bell->calls));
	ibt_set_cq_handler(bell->cq, NULL, NULL);

	mutex_lock(&client_lock);
	free_bell(test, bell);
	mutex_unlock(&client_lock);
}

static void stay_while_blocked(ibt_cq_hdl_t cq, void *arg)
{
	count_call(cq, arg);
	while (READ_ONCE(blocked))
		msleep(20);
}

static long drop_handler(struct job *job)
{
	ibt_set_cq_handler(job->data, NULL, NULL);
	return 0;
}

static void long_wait_is_logged(struct kunit *test)
{
	struct bell *bell = make_room_for_bells(test, 1);
	struct job *job;

	blocked = true;
	make_bell(test, &near, bell, stay_while_blocked);
	count_log_lines(test, "");
	ring(test, bell);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&bell->calls)));
	job = start_job(test, drop_handler, bell->cq);
	KUNIT_EXPECT_TRUE(test,
			  COMES_TRUE(count_log_lines(test, "waited 10 s; stay_while_blocked")));
	WRITE_ONCE(blocked, false);
	finish_job(test, job);
	free_bell(test, bell);
}

/* The kernel is the judge, and warns of each flush of ordinary work. */
static long make_and_free_all(struct job *job)
{
	struct endpoint *ep = job->data;
	ibt_status_t status = endpoint_connect(ep, &near.self);
	ibt_send_wr_t wr = ud_send(ep->dest);

	if (!status && ep->ud)
		status = endpoint_post(ep, &wr, 0, 8);
	if (!status)
		status = endpoint_destroy(ep);
	if (!status)
		status = ibt_close_hca(ep->hca);
	return status ? status : ibt_detach(own_client);
}

static void all_can_be_freed_on_a_reclaim_worker(struct kunit *test)
{
	struct listener *listener = listen_as(test, IBT_GENERIC);
	static struct endpoint ep;

	ep = (struct endpoint){ open_hca(test, listener, pair_guid(1)), far.port, .size = SZ_4K };
	ASSERT_OK(test, create_endpoint(&ep));
	own_client = listener->clnt;
	EXPECT_OK(test, run_on_reclaim_worker(test, make_and_free_all, &ep));
}

static bool has_rescuer(void)
{
	return !shell("grep -qs 'R-ibtl_client' /proc/[0-9]*/comm");
}

/* A workqueue has a rescuer if and only if it is WQ_MEM_RECLAIM. */
static void only_a_storage_client_has_handlers_that_serve_reclaim(struct kunit *test)
{
	struct bell *bell = make_room_for_bells(test, 1);
	static struct endpoint ep;

	KUNIT_EXPECT_FALSE(test, has_rescuer());
	open_for_new_client(test, &ep, IBT_STORAGE_DEV);
	KUNIT_EXPECT_TRUE(test, has_rescuer());

	atomic_set(&arrived, 0);
	make_bell(test, &ep, bell, free_own_channel);
	ring(test, bell);
	WAIT_FOR(test, atomic_read(&bell->calls));
	EXPECT_OK(test, bell->status);
	free_bell(test, bell);
	close_endpoint(test, &ep);
}

static struct kunit_case waits_cases[] = {
	KUNIT_CASE(blocked_handlers_delay_no_other_client),
	KUNIT_CASE(handlers_that_drop_each_other_both_succeed),
	KUNIT_CASE(of_handlers_that_free_each_other_the_second_is_refused),
	KUNIT_CASE(handler_cannot_detach_its_client_after_a_removal),
	KUNIT_CASE(handler_may_free_a_channel_whose_flush_has_not_returned),
	KUNIT_CASE(queue_without_a_handler_may_be_freed_under_any_lock),
	KUNIT_CASE(long_wait_is_logged),
	KUNIT_CASE(all_can_be_freed_on_a_reclaim_worker),
	KUNIT_CASE(only_a_storage_client_has_handlers_that_serve_reclaim),
	{}
};

PAIR_SUITE("ibtl_verbs_", waits);
