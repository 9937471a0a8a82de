// SPDX-License-Identifier: GPL-2.0-only
/* Where ibmf's callbacks run, how many MADs may wait for them, and what a removal does. */

#include "agent.h"

#define PARAMETERS "/sys/module/ibtl_mad/parameters/"

static long parameter(struct kunit *test, const char *path)
{
	char text[24];
	long value;

	KUNIT_ASSERT_GT(test, read_text(path, text, sizeof(text)), 0);
	KUNIT_ASSERT_EQ(test, kstrtol(text, 10, &value), 0);
	return value;
}

/* Each has its number as its modifier. */
static void send_many(struct kunit *test, struct agent *from, int count)
{
	struct packet *packet = make_packet(test, from, PLAIN_CLASS, 0);
	int i;

	for (i = 0; i < count; i++) {
		packet->hdr.attr_mod = cpu_to_be32(i);
		ASSERT_MF(test, send_and_wait(packet, 0));
		/* The wire loses what the far port has no buffer for. */
		if (i % 256 == 255 || i == count - 1)
			drain_wire(test);
	}
}

static void blocked_callbacks_overlap_and_do_not_hold_up_the_port(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), discard);

	set_blocked(far, true);
	send_many(test, join(test, NEAR, PLAIN, 0), 5);
	WAIT_FOR(test, atomic_read(&far->entered) == 5);
	set_blocked(far, false);
	WAIT_FOR(test, atomic_read(&far->received) == 5);
}

static void single_offload_keeps_the_order(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, IBMF_REG_FLAG_SINGLE_OFFLOAD), keep);
	int i;

	set_blocked(far, true);
	send_many(test, join(test, NEAR, PLAIN, 0), 40);
	WAIT_FOR(test, atomic_read(&far->entered));
	KUNIT_EXPECT_EQ(test, atomic_read(&far->entered), 1);
	set_blocked(far, false);
	for (i = 0; i < 40; i++)
		KUNIT_EXPECT_EQ(test, be32_to_cpu(received_hdr(kept(test, far, i))->attr_mod), i);
}

static void try_to_wait(struct agent *agent, ibmf_msg_t *msg)
{
	msg->im_msgbufs_send = msg->im_msgbufs_recv;
	msg->im_local_addr.ia_remote_lid = 0x100;
	agent->result = ibmf_msg_transport(agent->hdl, DEFAULT_QP, msg, NULL, NULL, NULL, 0);
	discard(agent, msg);
}

static void only_an_offloaded_callback_may_wait(struct kunit *test)
{
	u32 flags;

	for (flags = 0; flags <= IBMF_REG_FLAG_NO_OFFLOAD; flags += IBMF_REG_FLAG_NO_OFFLOAD) {
		struct agent *far = serve(test, join(test, FAR, PLAIN, flags), try_to_wait);

		send_many(test, join(test, NEAR, PLAIN, 0), 1);
		/* Without offload it ran before the port took its next MAD. */
		if (!flags)
			WAIT_FOR(test, atomic_read(&far->received));
		KUNIT_EXPECT_EQ(test, atomic_read(&far->received), 1);
		EXPECT_MF(test, far->result, flags ? IBMF_REQ_INVALID : IBMF_SUCCESS);
		unregister_agents(test);
	}
}

static long tear_down(struct job *job)
{
	return ibmf_tear_down_async_cb(((struct agent *)job->data)->hdl, DEFAULT_QP, 0);
}

static void tear_down_waits_and_drops_what_is_queued(struct kunit *test)
{
	struct agent *far = join(test, FAR, PLAIN, IBMF_REG_FLAG_SINGLE_OFFLOAD);
	struct agent *near = join(test, NEAR, PLAIN, 0);
	struct job *job;

	send_many(test, near, 1);
	EXPECT_MF(test, ibmf_tear_down_async_cb(far->hdl, DEFAULT_QP, 0), IBMF_CB_NOT_REGISTERED);
	EXPECT_MF(test, ibmf_setup_async_cb(far->hdl, DEFAULT_QP, NULL, NULL, 0), IBMF_INVALID_ARG);
	serve(test, far, discard);
	EXPECT_MF(test, ibmf_setup_async_cb(far->hdl, DEFAULT_QP, (void *)keep, NULL, 0),
		  IBMF_CB_REGISTERED);

	set_blocked(far, true);
	send_many(test, near, 3);
	WAIT_FOR(test, atomic_read(&far->entered));
	job = start_job(test, tear_down, far);
	WAIT_FOR(test, is_asleep(job));
	set_blocked(far, false);
	ASSERT_MF(test, finish_job(test, job));
	ASSERT_MF(test, ibmf_unregister(&far->hdl, 0));
	KUNIT_EXPECT_EQ(test, atomic_read(&far->received), 1);
}

static void try_to_leave(struct agent *agent, ibmf_msg_t *msg)
{
	discard(agent, msg);
	agent->result = !ibmf_tear_down_async_cb(agent->hdl, DEFAULT_QP, 0) &&
			ibmf_shutdown(agent->hdl) == IBMF_BUSY &&
			ibmf_unregister(&agent->hdl, 0) == IBMF_BUSY;
}

static void a_callback_may_tear_itself_down_but_not_unregister(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), try_to_leave);

	send_many(test, join(test, NEAR, PLAIN, 0), 1);
	WAIT_FOR(test, atomic_read(&far->received));
	KUNIT_EXPECT_TRUE(test, far->result);
}

static void a_flood_is_dropped_and_counted_past_the_bound(struct kunit *test)
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), discard);
	long bound = parameter(test, PARAMETERS "max_unsolicited");
	long dropped = parameter(test, PARAMETERS "dropped");
	struct agent *near = join(test, NEAR, PLAIN, 0);

	KUNIT_ASSERT_EQ(test, bound, 1024);
	set_blocked(far, true);
	send_many(test, near, bound + 100);
	KUNIT_EXPECT_EQ(test, parameter(test, PARAMETERS "dropped"), dropped + 100);

	set_blocked(far, false);
	WAIT_FOR(test, atomic_read(&far->received) == bound);
	send_many(test, near, 1);
	WAIT_FOR(test, atomic_read(&far->received) == bound + 1);
}

static void messages_that_a_client_keeps_count_against_its_bound(struct kunit *test)
{
	struct ibmf_agent_info info = { SUBNET_GUID(FAR), 1, 1, PLAIN_CLASS, 1, {},
					{ BIT(MAD_METHOD_GET) }, 3 };
	struct agent *near = join(test, NEAR, PLAIN, 0), *far;

	ASSERT_MF(test, try_join_as_agent(&info, IBMF_REG_FLAG_NO_OFFLOAD, &far));
	serve(test, far, keep);
	send_many(test, near, 5);
	KUNIT_ASSERT_EQ(test, atomic_read(&far->received), 3);
	ASSERT_MF(test, ibmf_free_msg(far->hdl, &far->kept[0]));
	send_many(test, near, 5);
	KUNIT_EXPECT_EQ(test, atomic_read(&far->received), 4);
}

static long wait_for_reply(struct job *job)
{
	return send_and_wait(job->data, SEQ);
}

static void expect_transactions_end(struct kunit *test, void (*end)(struct agent *agent))
{
	struct agent *far = serve(test, join(test, FAR, PLAIN, 0), keep);
	struct agent *near = join(test, NEAR, PLAIN, 0);
	struct packet *waited = make_packet(test, near, PLAIN_CLASS, 0);
	struct packet *called = make_packet(test, near, PLAIN_CLASS, 0);
	struct job *job;

	waited->retrans = (ibmf_retrans_t){ U32_MAX, U32_MAX, U32_MAX };
	job = start_job(test, wait_for_reply, waited);
	ASSERT_MF(test, send_with_callback(called, SEQ));
	kept(test, far, 1);

	end(near);
	EXPECT_MF(test, finish_job(test, job), IBMF_TRANS_FAILURE);
	WAIT_FOR(test, atomic_read(&near->outcomes) == 1);
	EXPECT_MF(test, called->msg->im_msg_status, IBMF_TRANS_FAILURE);
	EXPECT_MF(test, send_and_wait(called, SEQ), IBMF_BAD_NODE);
	/* The type is free again. */
	join(test, NEAR, PLAIN, 0);
}

static void replug(struct agent *agent)
{
	subnet_unplug(NEAR);
	WARN_ON(atomic_read(&agent->offline) != 1 || subnet_plug(NEAR, true));
}

static void a_removal_ends_the_transactions_and_tells_the_client(struct kunit *test)
{
	expect_transactions_end(test, replug);
}

static void shut_down(struct agent *agent)
{
	WARN_ON(ibmf_shutdown(agent->hdl) || atomic_read(&agent->offline));
}

static void so_does_a_shutdown_but_for_the_telling(struct kunit *test)
{
	expect_transactions_end(test, shut_down);
}

static void leave(struct agent *agent)
{
	agent->result = ibmf_tear_down_async_cb(agent->hdl, DEFAULT_QP, 0) ?:
			ibmf_unregister(&agent->hdl, 0);
}

static void a_client_may_unregister_in_its_event(struct kunit *test)
{
	struct agent *agent = serve(test, join(test, NEAR, PLAIN, 0), discard);

	agent->on_offline = leave;
	subnet_unplug(NEAR);
	EXPECT_MF(test, agent->result, IBMF_SUCCESS);
	KUNIT_EXPECT_NULL(test, agent->hdl);
}

static long unregister_client(struct job *job)
{
	return ibmf_unregister(job->data, 0);
}

/* The kernel is the judge, and warns of each flush of ordinary work. */
static void a_client_may_unregister_on_a_reclaim_worker(struct kunit *test)
{
	struct agent *agent = join(test, NEAR, PLAIN, 0);

	ASSERT_MF(test, run_on_reclaim_worker(test, unregister_client, &agent->hdl));
}

static struct agent *pair[SUBNET_SIDES];
static atomic_t arrived;

static void unregister_the_other(struct agent *agent)
{
	ibmf_handle_t other = pair[agent == pair[NEAR]]->hdl;

	atomic_inc(&arrived);
	agent->result = COMES_TRUE(atomic_read(&arrived) >= 2) ? ibmf_unregister(&other, 0) : 1;
	atomic_inc(&arrived);
	WARN_ON(!COMES_TRUE(atomic_read(&arrived) == 4));
}

static void two_events_that_unregister_each_other_do_not_deadlock(struct kunit *test)
{
	struct job *jobs[SUBNET_SIDES];
	u32 side;

	atomic_set(&arrived, 0);
	for (side = 0; side < SUBNET_SIDES; side++) {
		pair[side] = join(test, side, PLAIN, 0);
		pair[side]->on_offline = unregister_the_other;
	}
	for (side = 0; side < SUBNET_SIDES; side++)
		jobs[side] = start_job(test, unregister_job, subnet_hca(side));
	for (side = 0; side < SUBNET_SIDES; side++) {
		finish_job(test, jobs[side]);
		EXPECT_MF(test, pair[side]->result, IBMF_BUSY);
	}
}

/* Returns the first status that a removal does not excuse. */
static long keep_asking(struct job *job)
{
	struct packet *packet = job->data;
	int status;

	do {
		packet->hdr.tid = cpu_to_be64(be64_to_cpu(packet->hdr.tid) + SZ_1K);
		status = send_and_wait(packet, SEQ | RMPP);
	} while (!status && !READ_ONCE(job->stop));
	return status == IBMF_TRANS_FAILURE || status == IBMF_BAD_NODE ? 0 : status;
}

static void both_ends_may_go_in_the_middle_of_traffic(struct kunit *test)
{
	struct rnd_state random;
	struct job *jobs[3];
	int round, i, goal;

	seed_random(test, &random);
	for (round = 0; round < 6; round++) {
		u32 flags = IBMF_REG_FLAG_RMPP | round % 3 * IBMF_REG_FLAG_NO_OFFLOAD;
		struct agent *far = serve(test, join(test, FAR, SUBN_ADM_AGENT, flags), echo);
		struct agent *near = join(test, NEAR, SUBN_ADM_MANAGER, flags);

		for (i = 0; i < ARRAY_SIZE(jobs); i++)
			jobs[i] = start_job(test, keep_asking,
					    make_packet(test, near, MAD_MGMT_CLASS_SUBN_ADM, 900));
		goal = 1 + prandom_u32_state(&random) % 30;
		WAIT_FOR(test, atomic_read(&far->received) >= goal);

		subnet_unplug(round & 1);
		subnet_unplug(!(round & 1));
		for (i = 0; i < ARRAY_SIZE(jobs); i++)
			ASSERT_MF(test, finish_job(test, jobs[i]));
		unregister_agents(test);
		KUNIT_ASSERT_EQ(test, subnet_plug(NEAR, true) ?: subnet_plug(FAR, true), 0);
	}
}

static struct kunit_case mad_callbacks_cases[] = {
	KUNIT_CASE(blocked_callbacks_overlap_and_do_not_hold_up_the_port),
	KUNIT_CASE(single_offload_keeps_the_order),
	KUNIT_CASE(only_an_offloaded_callback_may_wait),
	KUNIT_CASE(tear_down_waits_and_drops_what_is_queued),
	KUNIT_CASE(a_callback_may_tear_itself_down_but_not_unregister),
	KUNIT_CASE(a_flood_is_dropped_and_counted_past_the_bound),
	KUNIT_CASE(messages_that_a_client_keeps_count_against_its_bound),
	KUNIT_CASE(a_removal_ends_the_transactions_and_tells_the_client),
	KUNIT_CASE(so_does_a_shutdown_but_for_the_telling),
	KUNIT_CASE(a_client_may_unregister_in_its_event),
	KUNIT_CASE(a_client_may_unregister_on_a_reclaim_worker),
	KUNIT_CASE(two_events_that_unregister_each_other_do_not_deadlock),
	KUNIT_CASE(both_ends_may_go_in_the_middle_of_traffic),
	{}
};

MAD_SUITE(mad_callbacks);
