// SPDX-License-Identifier: GPL-2.0-only
/* What the freeing of a channel, SRQ, CQ or domain waits for, and what it leaves. */

#include <linux/delay.h>

#include "fixture/pair.h"

#define NSTALE 40

static void receive_on_new_channel(struct kunit *test, ibt_channel_hdl_t *chan)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_send_wr_t wr = rc_send(0);
	ibt_channel_hdl_t sender;

	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &sender, NULL));
	args = rc_args(&far);
	ASSERT_OK(test, ibt_alloc_rc_channel(far.hca, 0, &args, chan, NULL));
	connect_pair(test, sender, *chan);
	ASSERT_OK(test, endpoint_receive(&far, *chan, 0, 8));
	ASSERT_OK(test, ibt_post_send(sender, &wr, 1, NULL));
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	EXPECT_OK(test, ibt_free_channel(sender));
}

static void completions_of_a_freed_channel_name_none_and_keep_their_order(struct kunit *test)
{
	ibt_channel_hdl_t chans[NSTALE];
	ibt_wc_t wc;
	int i;

	for (i = 0; i < NSTALE; i++) {
		receive_on_new_channel(test, &chans[i]);
		/* Some at once, some after later ones were swept, and some not at all. */
		if (i % 3 == 0)
			EXPECT_OK(test, ibt_free_channel(chans[i]));
	}
	for (i = 1; i < NSTALE; i += 3)
		EXPECT_OK(test, ibt_free_channel(chans[i]));

	for (i = 0; i < NSTALE; i++) {
		if (i % 3 != 2 && !keeps_completions())
			continue;
		wc = next_completion(test, far.recv_cq);
		KUNIT_EXPECT_EQ(test, wc.wc_status, IBT_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, wc.wc_type, IBT_WRC_RECV);
		KUNIT_EXPECT_EQ(test, wc.wc_flags, 0);
		KUNIT_EXPECT_EQ(test, wc.wc_qpn, 0);
		KUNIT_EXPECT_EQ(test, wc.wc_local_qpn,
				i % 3 == 2 ? query_qp(test, chans[i])->qp_qpn : 0);
	}
	EXPECT_STATUS(test, ibt_poll_cq(far.recv_cq, &wc, 1, NULL), IBT_CQ_EMPTY);

	for (i = 2; i < NSTALE; i += 3)
		EXPECT_OK(test, ibt_free_channel(chans[i]));
	/* This one is left in the backlog, for the queue's own end to free. */
	receive_on_new_channel(test, &chans[0]);
	EXPECT_OK(test, ibt_free_channel(chans[0]));
}

static struct {
	ibt_srq_hdl_t srq;
	atomic_t posting;
	bool overlapped;
} race;

/* The request may have completed, and its poster is slow to come out of the driver. */
static int linger(bool (*is_being_freed)(void))
{
	atomic_inc(&race.posting);
	if (COMES_TRUE(is_being_freed()))
		msleep(50);	/* not a wait: time for a free that does not wait to get ahead */
	atomic_dec(&race.posting);
	return 0;
}

static bool channel_is_being_freed(void)
{
	return ibt_post_recv(near.rc, NULL, 0, NULL) == IBT_CHAN_HDL_INVALID;
}

static bool srq_is_being_freed(void)
{
	return ibt_post_srq(race.srq, NULL, 0, NULL) == IBT_SRQ_HDL_INVALID;
}

static int linger_in_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad)
{
	return linger(channel_is_being_freed);
}

static int linger_in_srq(struct ib_srq *srq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	return linger(srq_is_being_freed);
}

static int note_qp_destroyed(struct ib_qp *qp, struct ib_udata *udata)
{
	race.overlapped |= atomic_read(&race.posting);
	return real_ops.destroy_qp(qp, udata);
}

static int note_srq_destroyed(struct ib_srq *srq, struct ib_udata *udata)
{
	race.overlapped |= atomic_read(&race.posting);
	return real_ops.destroy_srq(srq, udata);
}

static long post_send(struct job *job)
{
	ibt_send_wr_t wr = rc_send(0);

	return ibt_post_send(near.rc, &wr, 1, NULL);
}

static long post_srq(struct job *job)
{
	return ibt_post_srq(race.srq, &(ibt_recv_wr_t){}, 1, NULL);
}

static ibt_status_t free_channel(void)
{
	return ibt_free_channel(near.rc);
}

static ibt_status_t free_srq(void)
{
	return ibt_free_srq(race.srq);
}

/* Two, so that one has the queue's memory and one its stack. */
static void free_under_two_posts(struct kunit *test, long (*post)(struct job *job),
				 ibt_status_t (*free)(void))
{
	struct job *jobs[] = { start_job(test, post, NULL), start_job(test, post, NULL) };

	WAIT_FOR(test, atomic_read(&race.posting) == 2);
	EXPECT_OK(test, free());
	EXPECT_OK(test, finish_job(test, jobs[0]));
	EXPECT_OK(test, finish_job(test, jobs[1]));
	KUNIT_EXPECT_FALSE(test, race.overlapped);
}

static void free_of_a_channel_waits_for_its_posts(struct kunit *test)
{
	driver_ops()->post_send = linger_in_send;
	driver_ops()->destroy_qp = note_qp_destroyed;
	free_under_two_posts(test, post_send, free_channel);
	near.rc = NULL;
}

static void so_does_that_of_an_srq(struct kunit *test)
{
	ibt_srq_sizes_t sizes = { 4, 1 };

	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, near.pd, &sizes, &race.srq, NULL));
	driver_ops()->post_srq_recv = linger_in_srq;
	driver_ops()->destroy_srq = note_srq_destroyed;
	free_under_two_posts(test, post_srq, free_srq);
}

static ibt_channel_hdl_t nested;

static int post_again(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	ibt_channel_hdl_t chan = xchg(&nested, NULL);

	return chan && ibt_post_recv(chan, &(ibt_recv_wr_t){}, 1, NULL) ? -EIO : 0;
}

/* A grace period may pass for other reasons, but not in every round. */
static void posts_that_once_overlapped_cost_no_grace_period(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_channel_hdl_t chan;
	int round, spared = 0;
	unsigned long cookie;

	driver_ops()->post_recv = post_again;
	for (round = 0; round < 20; round++) {
		ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL));
		nested = chan;
		EXPECT_OK(test, ibt_post_recv(chan, &(ibt_recv_wr_t){}, 1, NULL));
		KUNIT_EXPECT_NULL(test, nested);

		cookie = get_state_synchronize_rcu();
		EXPECT_OK(test, ibt_free_channel(chan));
		spared += !poll_state_synchronize_rcu(cookie);
	}
	KUNIT_EXPECT_GT(test, spared, 0);
}

static int keep_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	return -EIO;
}

static int keep_srq(struct ib_srq *srq, struct ib_udata *udata)
{
	return -EIO;
}

static int keep_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	return -EIO;
}

static void what_the_driver_keeps_can_be_freed_later(struct kunit *test)
{
	ibt_cq_attr_t attr = { .cq_size = 1 };
	ibt_srq_sizes_t sizes = { 4, 1 };
	ibt_srq_hdl_t srq;
	ibt_cq_hdl_t cq;

	ASSERT_OK(test, ibt_alloc_cq(near.hca, &attr, &cq, NULL));
	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, near.pd, &sizes, &srq, NULL));
	driver_ops()->destroy_cq = keep_cq;
	driver_ops()->destroy_srq = keep_srq;
	driver_ops()->destroy_qp = keep_qp;
	EXPECT_STATUS(test, ibt_free_cq(cq), IBT_FAILURE);
	EXPECT_STATUS(test, ibt_free_srq(srq), IBT_FAILURE);
	EXPECT_STATUS(test, ibt_free_channel(near.rc), IBT_FAILURE);

	*driver_ops() = real_ops;
	EXPECT_OK(test, ibt_free_cq(cq));
	EXPECT_OK(test, ibt_free_srq(srq));
}

static struct kunit_case freeing_cases[] = {
	KUNIT_CASE(completions_of_a_freed_channel_name_none_and_keep_their_order),
	KUNIT_CASE(free_of_a_channel_waits_for_its_posts),
	KUNIT_CASE(so_does_that_of_an_srq),
	KUNIT_CASE(posts_that_once_overlapped_cost_no_grace_period),
	KUNIT_CASE(what_the_driver_keeps_can_be_freed_later),
	{}
};

PAIR_SUITE("ibtl_verbs_", freeing);
