// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads open and close in every mode, handlers answer at random, messages are lost, and far comes
 * and goes. A model follows each side's events. Then each allocation of the calls fails in turn.
 */

#include <linux/module.h>

#include "sides.h"
#include "torture/torture.h"

#define THREADS 4

static unsigned int seconds = 5;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "About how long the torture of connections runs");

/* The order of events, as the manual has it. */
enum stage { ASKING, TOLD_TO_WAIT, ANSWERING, ACCEPTED, WAITING_FOR_RTU, OPEN, OVER };

struct end {
	enum stage stage;
	bool is_passive;
	atomic_t running;
	ibt_channel_hdl_t chan;
};

/* An event that was deferred. */
struct deferred {
	struct llist_node node;
	ibt_cm_event_type_t type;
	void *session;
};

static struct {
	struct rnd_state random;
	atomic_t violations, served, opened, failed;
	struct llist_head deferred;
	struct rw_semaphore far_rwsem;	/* written to replace its endpoint */
} run;

static DEFINE_SPINLOCK(random_lock);

static u32 pick(u32 limit)
{
	u32 value;

	spin_lock(&random_lock);
	value = below(&run.random, limit);
	spin_unlock(&random_lock);
	return value;
}

static void check(bool holds, const char *what, int detail)
{
	if (!holds && atomic_inc_return(&run.violations) < 10)
		pr_err("against the model: %s (%d)\n", what, detail);
}

/* -1 if the event may not come now. */
static int next_stage(const struct end *end, const ibt_cm_event_t *event)
{
	enum stage stage = end->stage;

	switch (event->cm_type) {
	case IBT_CM_EVENT_MRA_RCV:
		if (end->is_passive)
			return stage == ACCEPTED ? WAITING_FOR_RTU : -1;
		return stage == ASKING ? TOLD_TO_WAIT : -1;
	case IBT_CM_EVENT_REP_RCV:
		return stage == ASKING || stage == TOLD_TO_WAIT ? ANSWERING : -1;
	case IBT_CM_EVENT_CONN_EST:
		return stage >= ANSWERING && stage < OPEN ? OPEN : -1;
	case IBT_CM_EVENT_FAILURE:
		return stage < OPEN ? OVER : -1;
	case IBT_CM_EVENT_CONN_CLOSED:
		if (event->cm_event.closed == IBT_CM_CLOSED_ABORT)
			return stage != OVER ? OVER : -1;
		return stage == OPEN ? OVER : -1;
	default:
		return -1;
	}
}

static ibt_cm_status_t defer(const ibt_cm_event_t *event)
{
	struct deferred *deferred = kmalloc(sizeof(*deferred), GFP_KERNEL | __GFP_NOFAIL);

	deferred->type = event->cm_type;
	deferred->session = event->cm_session_id;
	llist_add(&deferred->node, &run.deferred);
	return IBT_CM_DEFER;
}

/* NULL while far is being replaced. */
static ibt_channel_hdl_t make_served_channel(void)
{
	ibt_rc_chan_alloc_args_t args;
	ibt_channel_hdl_t chan = NULL;
	struct end *end;

	if (!down_read_trylock(&run.far_rwsem))
		return NULL;
	args = rc_args(&far);
	ibt_alloc_rc_channel(far.hca, 0, &args, &chan, NULL);
	if (chan) {
		end = kzalloc(sizeof(*end), GFP_KERNEL | __GFP_NOFAIL);
		*end = (struct end){ .stage = ACCEPTED, .is_passive = true, .chan = chan };
		ibt_set_chan_private(chan, end);
		atomic_inc(&run.served);
	}
	up_read(&run.far_rwsem);
	return chan;
}

static ibt_cm_status_t answer_request(ibt_cm_ret_rep_t *rep)
{
	if (!pick(5))
		return IBT_CM_REJECT;
	rep->cm_channel = make_served_channel();
	return rep->cm_channel ? IBT_CM_ACCEPT : IBT_CM_NO_CHANNEL;
}

static ibt_cm_status_t follow(struct end *end, ibt_cm_event_t *event)
{
	bool needs_answer = event->cm_type == IBT_CM_EVENT_REP_RCV ||
			    (event->cm_type == IBT_CM_EVENT_CONN_CLOSED &&
			     event->cm_event.closed == IBT_CM_CLOSED_DREQ_RCVD);
	int stage = next_stage(end, event);

	check(atomic_inc_return(&end->running) == 1, "handlers overlap", event->cm_type);
	check(stage >= 0, "an event is out of turn", 10 * end->stage + event->cm_type);
	if (stage == ANSWERING && !pick(4))
		ibt_cm_delay(IBT_CM_DELAY_REP, event->cm_session_id, 100000, NULL, 0);
	if (stage != OVER && !pick(6))
		ibt_close_rc_channel(end->chan, IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL);
	WRITE_ONCE(end->stage, stage);
	atomic_dec(&end->running);

	if (needs_answer && !pick(4))
		return defer(event);
	return pick(8) ? IBT_CM_ACCEPT : IBT_CM_REJECT;
}

static ibt_cm_status_t on_server_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				       void *buf, ibt_priv_data_len_t room)
{
	ibt_cm_status_t answer;
	struct end *end;

	if (event->cm_type == IBT_CM_EVENT_REQ_RCV) {
		if (!pick(4))
			ibt_cm_delay(IBT_CM_DELAY_REQ, event->cm_session_id, 100000, NULL, 0);
		return pick(4) ? answer_request(&ret->cm_ret.rep) : defer(event);
	}

	end = ibt_get_chan_private(event->cm_channel);
	answer = follow(end, event);
	if (end->stage == OVER) {
		check(!ibt_free_channel(end->chan), "a served channel cannot be freed", 0);
		kfree(end);
		atomic_dec(&run.served);
	}
	return answer;
}

static ibt_cm_status_t on_client_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				       void *buf, ibt_priv_data_len_t room)
{
	return follow(arg, event);
}

static void answer_deferred(void)
{
	struct deferred *deferred, *next;
	ibt_cm_proceed_reply_t reply;
	ibt_cm_status_t answer;
	ibt_status_t status;

	llist_for_each_entry_safe(deferred, next, llist_del_all(&run.deferred), node) {
		memset(&reply, 0, sizeof(reply));
		answer = pick(8) ? IBT_CM_ACCEPT : IBT_CM_REJECT;
		if (deferred->type == IBT_CM_EVENT_REQ_RCV)
			answer = answer_request(&reply.rep);
		status = ibt_cm_proceed(deferred->type, deferred->session, answer, &reply, NULL, 0);
		check(!status, "a deferred answer is refused", status);
		kfree(deferred);
	}
}

static long keep_answering(struct job *job)
{
	while (!READ_ONCE(job->stop)) {
		answer_deferred();
		fsleep(1000 + pick(4000));
	}
	return 0;
}

static void open_and_close(struct end *end)
{
	ibt_execution_mode_t mode = pick(2) ? IBT_BLOCKING : IBT_NONBLOCKING;
	ibt_chan_open_args_t args = open_args;
	ibt_rc_returns_t outcome = {};
	ibt_status_t status;

	args.oc_cm_handler = on_client_event;
	args.oc_cm_clnt_private = end;
	status = ibt_open_rc_channel(end->chan, open_flags, mode, &args,
				     mode == IBT_BLOCKING ? &outcome : NULL);
	check(!status || (status == IBT_CM_FAILURE && end->stage == OVER), "open", status);
	check(status || mode != IBT_BLOCKING || end->stage >= OPEN, "open is early", end->stage);
	if (mode == IBT_BLOCKING)
		atomic_inc(status ? &run.failed : &run.opened);

	fsleep(pick(3000));
	if (pick(2))
		ibt_close_rc_channel(end->chan, IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL);
	mode = pick(2) ? IBT_BLOCKING : IBT_NOCALLBACKS;
	status = ibt_close_rc_channel(end->chan, mode, NULL, 0, NULL, NULL, NULL);
	if (status == IBT_CHAN_STATE_INVALID) {
		check(COMES_TRUE(READ_ONCE(end->stage) == OVER && !atomic_read(&end->running)),
		      "no failure came", end->stage);
		return;
	}
	check(!status && !atomic_read(&end->running), "close", status);
	check(mode != IBT_BLOCKING || end->stage == OVER, "close is early", end->stage);
}

static long keep_connecting(struct job *job)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	struct end *end;

	while (!READ_ONCE(job->stop)) {
		/* KASAN sees an event that comes after this is freed. */
		end = kzalloc(sizeof(*end), GFP_KERNEL | __GFP_NOFAIL);
		if (ibt_alloc_rc_channel(near.hca, 0, &args, &end->chan, NULL))
			return -ENOMEM;
		open_and_close(end);
		check(!ibt_free_channel(end->chan), "a channel cannot be freed", end->stage);
		kfree(end);
	}
	return 0;
}

/* Its removal ends whatever was accepted, be its peer gone without a word. */
static void replace_far(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, delete_side(1), 0);
	down_write(&run.far_rwsem);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!atomic_read(&run.served)));
	EXPECT_OK(test, endpoint_destroy(&far) ?: ibt_close_hca(far.hca));
	KUNIT_EXPECT_EQ(test, add_side(1), 0);
	EXPECT_OK(test, ibt_open_hca(f->client->clnt, pair_guid(1), &far.hca));
	ibt_unbind_all_services(service);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, NULL,
							     NULL)));
	EXPECT_OK(test, endpoint_create(&far));
	watch_the_wire();
	up_write(&run.far_rwsem);
}

static void events_keep_their_order_and_each_end_comes_once(struct kunit *test)
{
	ibt_srv_desc_t desc = { .sd_handler = on_server_event };
	unsigned long deadline = jiffies + seconds * HZ;
	struct job *answerer, *jobs[THREADS];
	int i;

	memset(&run, 0, sizeof(run));
	init_rwsem(&run.far_rwsem);
	seed_random(test, &run.random);
	ASSERT_OK(test, ibt_free_channel(xchg(&server.chan, NULL)));
	ASSERT_OK(test, ibt_unbind_all_services(service) ?: ibt_deregister_service(clnt, service));
	ASSERT_OK(test, ibt_register_service(clnt, &desc, SID, 1, &service, NULL) ?:
			ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, NULL, NULL));
	be_quick(2);
	drop_at_random(20);

	answerer = start_job(test, keep_answering, NULL);
	for (i = 0; i < THREADS; i++)
		jobs[i] = start_job(test, keep_connecting, NULL);
	do {
		i = atomic_read(&run.opened) + 10 + pick(40);
		KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&run.opened) >= i));
		replace_far(test);
	} while (time_before(jiffies, deadline));

	for (i = 0; i < THREADS; i++)
		KUNIT_EXPECT_EQ(test, finish_job(test, jobs[i]), 0);
	replace_far(test);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!*cm_file(test, "connections")));
	finish_job(test, answerer);
	kunit_info(test, "blocking opens: %d worked, %d failed\n", atomic_read(&run.opened),
		   atomic_read(&run.failed));
	KUNIT_EXPECT_EQ(test, atomic_read(&run.violations), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&run.served), 0);
}

static void serving_works_or_leaves_nothing(struct kunit *test)
{
	ibt_srv_desc_t desc = { .sd_handler = side_handler };
	bool failed = true;
	int nth, refused = 0;

	need_failslab(test);
	for (nth = 1; failed; nth++) {
		ibt_srv_hdl_t made;
		ibt_status_t status;

		*fail_nth() = nth;
		status = ibt_register_service(clnt, &desc, ibt_get_ip_sid(6, 4711), 2, &made,
					      NULL) ?:
			 ibt_bind_service(made, ipv4_gid(FAR_IP), NULL, NULL, NULL);
		failed = hit();
		EXPECT_STATUS(test, status, status ? IBT_INSUFF_KERNEL_RESOURCE : IBT_SUCCESS);
		refused += !!status;
		if (made)
			EXPECT_OK(test, ibt_unbind_all_services(made) ?:
					ibt_deregister_service(clnt, made));
	}
	KUNIT_EXPECT_GT(test, refused, 4);
}

static void connecting_works_or_leaves_nothing(struct kunit *test)
{
	bool failed = true;
	int nth, refused = 0;

	need_failslab(test);
	be_quick(15);
	for (nth = 1; failed; nth++) {
		ibt_path_info_t found;
		ibt_status_t status;

		renew_sides(test);
		*fail_nth() = nth;
		status = find_path(ipv4(NEAR_IP), ipv4(FAR_IP), &found) ?: open_blocking() ?:
			 close_side(&client, IBT_BLOCKING, NULL);
		failed = hit();
		refused += !!status;
		EXPECT_STATUS(test, status, status ? IBT_INSUFF_KERNEL_RESOURCE : IBT_SUCCESS);
		KUNIT_EXPECT_EQ(test, !status, !!strstr(client.text, "REP EST CLOSED"));
		if (status)
			establish(test);
	}
	KUNIT_EXPECT_GT(test, refused, 3);
}

static void accepting_works_or_ends_in_a_failure(struct kunit *test)
{
	bool failed = true;
	int nth, failures = 0;

	need_failslab(test);
	be_quick(15);
	for (nth = 1; failed; nth++) {
		renew_sides(test);
		server.answers[IBT_CM_EVENT_REQ_RCV] = IBT_CM_DEFER;
		ASSERT_OK(test, open_nonblocking());
		EXPECT_HEARD(test, &server, "REQ ");
		*fail_nth() = nth;
		EXPECT_OK(test, accept_later());
		failed = hit();
		WAIT_FOR(test, strstr(server.text, "EST") || strstr(server.text, "FAILED"));
		failures += !!strstr(server.text, "FAILED");
		WAIT_FOR(test, strstr(client.text, strstr(server.text, "EST") ? "EST" : "FAILED"));
	}
	KUNIT_EXPECT_GT(test, failures, 0);
}

static struct kunit_case connections_cases[] = {
	KUNIT_CASE(events_keep_their_order_and_each_end_comes_once),
	KUNIT_CASE(serving_works_or_leaves_nothing),
	KUNIT_CASE(connecting_works_or_leaves_nothing),
	KUNIT_CASE(accepting_works_or_ends_in_a_failure),
	{}
};

CONN_TORTURE_SUITE(connections);
