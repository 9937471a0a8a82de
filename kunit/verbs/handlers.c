// SPDX-License-Identifier: GPL-2.0-only
/* Completion handlers, and the events of channels, CQs and SRQs. */

#include <linux/delay.h>

#include "fixture/pair.h"

#define ROUNDS 50

static struct {
	atomic_t calls;
	atomic_t running;
	atomic_t completions;
	bool overlapped;
	bool blocked;
	ibt_status_t status;
	ibt_status_t flush_status;
} seen;

static void forget(void)
{
	memset(&seen, 0, sizeof(seen));
}

static void notify_far(struct kunit *test)
{
	ibt_send_wr_t wr = rc_send(0);

	ASSERT_OK(test, ibt_enable_cq_notify(far.recv_cq, IBT_NEXT_COMPLETION));
	ASSERT_OK(test, endpoint_receive(&far, far.rc, 0, 8) ?: endpoint_post(&near, &wr, 0, 8));
}

/* Sends each message back, after a nap. */
static void echo(ibt_cq_hdl_t cq, void *arg)
{
	ibt_send_wr_t wr = rc_send(0);
	ibt_wc_t wc;

	seen.overlapped |= atomic_inc_return(&seen.running) > 1;
	seen.status |= ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION);
	usleep_range(1000, 2000);
	while (!ibt_poll_cq(cq, &wc, 1, NULL))
		seen.status |= endpoint_post(arg, &wr, wc.wc_id, 8);
	atomic_dec(&seen.running);
}

static void handler_may_sleep_poll_arm_and_post(struct kunit *test)
{
	ibt_send_wr_t wr = rc_send(0);
	u64 i;

	forget();
	EXPECT_STATUS(test, ibt_enable_cq_notify(far.recv_cq, 3), IBT_CQ_NOTIFY_TYPE_INVALID);
	ASSERT_OK(test, ibt_enable_cq_notify(far.recv_cq, IBT_NEXT_COMPLETION));
	ibt_set_cq_handler(far.recv_cq, echo, &far);
	for (i = 0; i < ROUNDS; i++) {
		((u64 *)near.buffer)[i] = i;
		ASSERT_OK(test, endpoint_receive(&far, far.rc, 8 * i, 8) ?:
				endpoint_receive(&near, near.rc, SZ_4K + 8 * i, 8) ?:
				endpoint_post(&near, &wr, 8 * i, 8));
	}
	for (i = 0; i < ROUNDS; i++)
		EXPECT_COMPLETION(test, near.recv_cq, IBT_WC_SUCCESS);

	ibt_set_cq_handler(far.recv_cq, NULL, NULL);
	KUNIT_EXPECT_EQ(test, memcmp(near.buffer, near.buffer + SZ_4K, 8 * ROUNDS), 0);
	KUNIT_EXPECT_FALSE(test, seen.overlapped);
	EXPECT_OK(test, seen.status);
}

static void linger(ibt_cq_hdl_t cq, void *arg)
{
	atomic_inc(&seen.running);
	seen.status = ibt_free_cq(cq);
	ibt_set_cq_handler(cq, linger, arg);
	atomic_inc(&seen.calls);
	seen.overlapped |= !COMES_TRUE(!READ_ONCE(seen.blocked));
	atomic_dec(&seen.running);
}

static void start_lingering(struct kunit *test)
{
	forget();
	seen.blocked = true;
	ibt_set_cq_handler(far.recv_cq, linger, NULL);
	notify_far(test);
	WAIT_FOR(test, atomic_read(&seen.calls));
	EXPECT_STATUS(test, seen.status, IBT_ILLEGAL_OP);
}

/* These two return how many handlers were still running when their call returned. */
static long drop_handler(struct job *job)
{
	ibt_set_cq_handler(far.recv_cq, NULL, NULL);
	return atomic_read(&seen.running);
}

static long free_cq(struct job *job)
{
	seen.status = ibt_free_cq(far.recv_cq);
	return atomic_read(&seen.running);
}

static const struct dropper {
	const char *name;
	long (*run)(struct job *job);
} droppers[] = {
	{ "ibt_set_cq_handler", drop_handler },
	{ "ibt_free_cq", free_cq },
};

NAMED_PARAMS(droppers);

static void count_call(ibt_cq_hdl_t cq, void *counter)
{
	atomic_inc(counter);
}

static void dropping_the_handler_waits_for_it(struct kunit *test)
{
	const struct dropper *row = test->param_value;
	struct job *job;

	start_lingering(test);
	job = start_job(test, row->run, NULL);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(job)));
	WRITE_ONCE(seen.blocked, false);
	KUNIT_EXPECT_EQ(test, finish_job(test, job), 0);
	KUNIT_EXPECT_FALSE(test, seen.overlapped);
	if (row->run == free_cq)
		EXPECT_STATUS(test, seen.status, IBT_CQ_BUSY);

	/* The sender's completion comes after the notification that must be lost. */
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	notify_far(test);
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	ibt_set_cq_handler(far.recv_cq, count_call, &seen.completions);
	notify_far(test);
	WAIT_FOR(test, atomic_read(&seen.completions));
	KUNIT_EXPECT_EQ(test, atomic_read(&seen.calls), 1);
}

static long detach_job(struct job *job)
{
	return ibt_detach(job->data);
}

static void removal_does_not_wait_for_a_handler_and_detach_does(struct kunit *test)
{
	struct fixture *f = test->priv;
	u8 *buffer = far.buffer;
	struct job *job;

	start_lingering(test);
	KUNIT_EXPECT_EQ(test, delete_side(1), 0);
	EXPECT_OK(test, endpoint_destroy(&near) ?: ibt_close_hca(near.hca));
	near.hca = NULL;
	far.hca = NULL;

	job = start_job(test, detach_job, f->client->clnt);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(job)));
	WRITE_ONCE(seen.blocked, false);
	EXPECT_OK(test, finish_job(test, job));
	KUNIT_EXPECT_FALSE(test, seen.overlapped);
	kvfree(buffer);
}

static void count_flushed(ibt_cq_hdl_t cq, void *arg)
{
	ibt_wc_t wc;

	ibt_enable_cq_notify(cq, IBT_NEXT_SOLICITED);
	while (!ibt_poll_cq(cq, &wc, 1, NULL))
		atomic_add(wc.wc_status == IBT_WC_WR_FLUSHED_ERR, &seen.completions);
}

static void flush_wakes_a_queue_armed_for_solicited_completions(struct kunit *test)
{
	int i;

	NEED_UD(test);
	forget();
	ibt_set_cq_handler(near.recv_cq, count_flushed, NULL);
	ASSERT_OK(test, ibt_enable_cq_notify(near.recv_cq, IBT_NEXT_SOLICITED));
	for (i = 0; i < ROUNDS; i++)
		ASSERT_OK(test, endpoint_receive(&near, i % 2 ? near.rc : near.ud, 0, 64));

	EXPECT_OK(test, ibt_flush_channel(near.rc));
	EXPECT_OK(test, ibt_flush_channel(near.ud));
	WAIT_FOR(test, atomic_read(&seen.completions) == ROUNDS);
	EXPECT_OK(test, endpoint_receive(&near, near.rc, 0, 64));
	WAIT_FOR(test, atomic_read(&seen.completions) == ROUNDS + 1);
}

static void expect_object_event(struct kunit *test, struct listener *listener, u32 code,
				ibt_hca_hdl_t handle, void *object)
{
	const struct heard *event;

	do
		event = next_event(test, listener);
	while (!event->object);
	KUNIT_EXPECT_EQ(test, event->code, code);
	KUNIT_EXPECT_PTR_EQ(test, event->handle, handle);
	KUNIT_EXPECT_PTR_EQ(test, event->object, object);
	KUNIT_EXPECT_EQ(test, event->guid, 0);
}

static void overrun_reaches_the_owner(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_cq_attr_t attr = { .cq_size = 1 };
	struct fixture *f = test->priv;
	ibt_channel_hdl_t chan;
	int i;

	ASSERT_OK(test, ibt_alloc_cq(near.hca, &attr, &args.rc_rcq, NULL));
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL));
	for (i = 0; i < 8; i++)
		EXPECT_OK(test, endpoint_receive(&near, chan, 0, 8));
	EXPECT_OK(test, ibt_flush_channel(chan));
	expect_object_event(test, f->client, IBT_ERROR_CQ, near.hca, args.rc_rcq);
	EXPECT_OK(test, ibt_free_channel(chan));
	EXPECT_OK(test, ibt_free_cq(args.rc_rcq));
}

static void raise_on_qp(struct ib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->device, .element.qp = qp, .event = type };

	qp->event_handler(&event, qp->qp_context);
}

/* rxe raises few of these, so the test calls what a driver would. */
static void each_event_reaches_the_owner_or_the_cm(struct kunit *test)
{
	static const u32 codes[][2] = {
		{ IB_EVENT_QP_FATAL, IBT_ERROR_CATASTROPHIC_CHAN },
		{ IB_EVENT_QP_REQ_ERR, IBT_ERROR_INVALID_REQUEST_CHAN },
		{ IB_EVENT_QP_ACCESS_ERR, IBT_ERROR_ACCESS_VIOLATION_CHAN },
		{ IB_EVENT_SQ_DRAINED, IBT_EVENT_SQD },
		{ IB_EVENT_PATH_MIG, IBT_EVENT_PATH_MIGRATED },
		{ IB_EVENT_PATH_MIG_ERR, IBT_ERROR_PATH_MIGRATE_REQ },
		{ IB_EVENT_QP_LAST_WQE_REACHED, IBT_EVENT_EMPTY_CHAN },
	};
	struct ib_event srq_event = { .event = IB_EVENT_SRQ_LIMIT_REACHED };
	struct listener *cm = listen_as(test, IBT_CM);
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	struct fixture *f = test->priv;
	ibt_srq_sizes_t sizes = {};
	ibt_channel_hdl_t chan;
	struct ib_qp *qp;
	size_t i;

	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, near.pd, &sizes, &args.rc_srq, NULL));
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_USES_SRQ, &args, &chan, NULL));
	qp = driver_qp(test, chan);

	raise_on_qp(qp, IB_EVENT_COMM_EST);
	expect_object_event(test, cm, IBT_EVENT_COM_EST, NULL, chan);
	for (i = 0; i < ARRAY_SIZE(codes); i++) {
		raise_on_qp(qp, codes[i][0]);
		expect_object_event(test, f->client, codes[i][1], near.hca, chan);
	}

	qp->srq->event_handler(&srq_event, qp->srq->srq_context);
	expect_object_event(test, f->client, IBT_EVENT_LIMIT_REACHED_SRQ, near.hca, args.rc_srq);
	srq_event.event = IB_EVENT_SRQ_ERR;
	qp->srq->event_handler(&srq_event, qp->srq->srq_context);
	expect_object_event(test, f->client, IBT_ERROR_CATASTROPHIC_SRQ, near.hca, args.rc_srq);
	EXPECT_OK(test, ibt_free_channel(chan));
	EXPECT_OK(test, ibt_free_srq(args.rc_srq));
}

static void use_channel_when_it_has_gone(struct listener *listener, const struct heard *event)
{
	ibt_send_wr_t wr = rc_send(0);

	if (!event->object)
		return;
	atomic_inc(&seen.calls);
	if (COMES_TRUE(ibt_post_send(event->object, &wr, 0, NULL) == IBT_CHAN_HDL_INVALID) &&
	    COMES_TRUE(!READ_ONCE(seen.blocked))) {
		seen.flush_status = ibt_flush_channel(event->object);
		seen.status = ibt_free_channel(event->object);
	}
	listener->data = ibt_get_chan_private(event->object);
}

static void handle_lasts_until_its_event_is_delivered(struct kunit *test)
{
	struct ib_qp *qp = driver_qp(test, near.rc);
	struct fixture *f = test->priv;
	ibt_channel_hdl_t chan = near.rc;

	forget();
	seen.blocked = true;
	ibt_set_chan_private(chan, test);
	WRITE_ONCE(f->client->react, use_channel_when_it_has_gone);
	raise_on_qp(qp, IB_EVENT_QP_FATAL);
	WAIT_FOR(test, atomic_read(&seen.calls));

	EXPECT_OK(test, ibt_free_channel(chan));
	near.rc = NULL;
	rcu_barrier();
	WRITE_ONCE(seen.blocked, false);
	expect_object_event(test, f->client, IBT_ERROR_CATASTROPHIC_CHAN, near.hca, chan);
	EXPECT_STATUS(test, seen.flush_status, IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, seen.status, IBT_CHAN_HDL_INVALID);
	KUNIT_EXPECT_PTR_EQ(test, f->client->data, (void *)test);
}

static void linger_in_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
			    ibt_async_event_t *event)
{
	atomic_inc(&seen.running);
	(void)COMES_TRUE(!READ_ONCE(seen.blocked));
	atomic_dec(&seen.running);
}

static long free_endpoint_channel(struct job *job)
{
	struct endpoint *ep = job->data;

	return ibt_free_channel(xchg(&ep->rc, NULL)) ?: atomic_read(&seen.running);
}

static void managed_client_waits_for_the_event_of_what_it_frees(struct kunit *test)
{
	const struct ibt_managed_client ops = { .name = "managed", .event = linger_in_event };
	struct endpoint *ep = kunit_kzalloc(test, sizeof(*ep), GFP_KERNEL);
	ibt_clnt_hdl_t clnt;
	struct job *job;

	forget();
	seen.blocked = true;
	ASSERT_OK(test, ibt_register_client(&ops, NULL, &clnt));
	*ep = (struct endpoint){ .port = pair_port(), .size = PAGE_SIZE };
	ASSERT_OK(test, ibt_hca_guid_to_handle(clnt, pair_guid(0), &ep->hca) ?:
			create_endpoint(ep));
	raise_on_qp(driver_qp(test, ep->rc), IB_EVENT_QP_FATAL);
	WAIT_FOR(test, atomic_read(&seen.running));

	job = start_job(test, free_endpoint_channel, ep);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(job)));
	WRITE_ONCE(seen.blocked, false);
	KUNIT_EXPECT_EQ(test, finish_job(test, job), 0);
	EXPECT_OK(test, endpoint_destroy(ep));
	ibt_unregister_client(clnt);
}

static struct kunit_case handlers_cases[] = {
	KUNIT_CASE(handler_may_sleep_poll_arm_and_post),
	KUNIT_CASE_PARAM(dropping_the_handler_waits_for_it, droppers_gen_params),
	KUNIT_CASE(flush_wakes_a_queue_armed_for_solicited_completions),
	KUNIT_CASE(overrun_reaches_the_owner),
	KUNIT_CASE(each_event_reaches_the_owner_or_the_cm),
	KUNIT_CASE(handle_lasts_until_its_event_is_delivered),
	KUNIT_CASE(managed_client_waits_for_the_event_of_what_it_frees),
	KUNIT_CASE(removal_does_not_wait_for_a_handler_and_detach_does),
	{}
};

PAIR_SUITE("ibtl_verbs_", handlers);
