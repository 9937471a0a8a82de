// SPDX-License-Identifier: GPL-2.0-only
/* Querying and changing CQs and SRQs. card/offloads.c has a device that moderates. */

#include "fixture/pair.h"

static void a_cq_tells_its_settings(struct kunit *test)
{
	ibt_cq_attr_t attr = { 100, NULL, IBT_CQ_HID, IBT_CQ_HID_DEFAULT };
	uint_t granted, size, count, usec, hid;
	ibt_cq_hdl_t cq;

	ASSERT_OK(test, ibt_alloc_cq(near.hca, &attr, &cq, &granted));
	EXPECT_STATUS(test, ibt_modify_cq(cq, 0, 0, 0),
		      quirks()->has_offloads ? IBT_SUCCESS : IBT_NOT_SUPPORTED);
	EXPECT_OK(test, ibt_query_cq(cq, &size, &count, &usec, &hid));
	KUNIT_EXPECT_TRUE(test, size == granted && !count && !usec && hid == 1);
	EXPECT_OK(test, ibt_query_cq(cq, NULL, NULL, NULL, NULL) ?: ibt_free_cq(cq));
	EXPECT_STATUS(test, ibt_query_cq(NULL, &size, NULL, NULL, NULL), IBT_CQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_cq(NULL, 0, 0, 0), IBT_CQ_HDL_INVALID);
}

static u32 fill(ibt_srq_hdl_t srq, u64 first_id)
{
	ibt_wr_ds_t room = segment(&far, 0, 100);
	ibt_recv_wr_t wr = { first_id, 1, &room };

	while (!ibt_post_srq(srq, &wr, 1, NULL))
		wr.wr_id++;
	return wr.wr_id;
}

static void an_srq_grows_and_tells_when_it_runs_low(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t from = rc_args(&near), to = rc_args(&far);
	struct fixture *f = test->priv;
	ibt_channel_hdl_t sender, receiver;
	ibt_wr_ds_t data = segment(&near, 0, 8);
	ibt_send_wr_t wr = rc_send(0);
	uint_t i, size, limit, posted;
	ibt_srq_sizes_t sizes = { 4, 1 };
	ibt_pd_hdl_t pd;

	ASSERT_OK(test, ibt_alloc_srq(far.hca, 0, far.pd, &sizes, &to.rc_srq, NULL));
	posted = fill(to.rc_srq, 0);
	EXPECT_STATUS(test,
		      ibt_modify_srq(to.rc_srq, IBT_SRQ_SET_SIZE | IBT_SRQ_SET_LIMIT, 20, 20, NULL),
		      pair_model ? IBT_NOT_SUPPORTED : IBT_SUCCESS);
	posted = fill(to.rc_srq, posted);
	EXPECT_OK(test, ibt_modify_srq(to.rc_srq, IBT_SRQ_SET_LIMIT, 0, posted - 1, &size));
	EXPECT_OK(test, ibt_query_srq(to.rc_srq, &pd, &sizes, &limit));
	KUNIT_EXPECT_TRUE(test, pd == far.pd && sizes.srq_wr_sz == size && limit == posted - 1);
	KUNIT_EXPECT_TRUE(test, posted == size && (pair_model || size >= 20));

	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &from, &sender, NULL) ?:
			ibt_alloc_rc_channel(far.hca, IBT_ACHAN_USES_SRQ, &to, &receiver, NULL));
	connect_pair(test, sender, receiver);
	wr.wr_nds = 1;
	wr.wr_sgl = &data;
	for (i = 0; i < posted; i++) {
		EXPECT_OK(test, ibt_post_send(sender, &wr, 1, NULL));
		KUNIT_EXPECT_EQ(test, next_completion(test, far.recv_cq).wc_id, i);
	}
	while (next_event(test, f->client)->code != IBT_EVENT_LIMIT_REACHED_SRQ)
		;
	EXPECT_OK(test, ibt_query_srq(to.rc_srq, NULL, NULL, &limit));
	KUNIT_EXPECT_EQ(test, limit, 0);
	EXPECT_OK(test, ibt_free_channel(sender) ?: ibt_free_channel(receiver) ?:
			ibt_free_srq(to.rc_srq));
}

static struct ib_srq *driver_srq;

static int note_srq(struct ib_srq *srq, struct ib_srq_attr *attr)
{
	driver_srq = srq;
	return real_ops.query_srq(srq, attr);
}

static void an_srq_refuses_bad_changes_whole(struct kunit *test)
{
	struct ib_event broken = { .event = IB_EVENT_SRQ_ERR };
	ibt_srq_sizes_t before, after;
	ibt_srq_hdl_t srq;
	uint_t size;

	NEED_RXE(test);
	ASSERT_OK(test,
		  ibt_alloc_srq(near.hca, 0, near.pd, &(ibt_srq_sizes_t){ 4, 1 }, &srq, &before));
	EXPECT_STATUS(test, ibt_modify_srq(srq, 1, 0, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_modify_srq(srq, IBT_SRQ_SET_SIZE, U32_MAX, 0, NULL),
		      IBT_HCA_WR_EXCEEDED);
	EXPECT_STATUS(test, ibt_modify_srq(srq, IBT_SRQ_SET_SIZE | IBT_SRQ_SET_LIMIT, 20, 21, NULL),
		      IBT_SRQ_LIMIT_EXCEEDED);
	EXPECT_OK(test, ibt_modify_srq(srq, IBT_SRQ_SET_SIZE, 1, U32_MAX, &size));
	driver_ops()->query_srq = note_srq;
	ASSERT_OK(test, ibt_query_srq(srq, NULL, &after, &(uint_t){ 0 }));
	KUNIT_EXPECT_TRUE(test, size == before.srq_wr_sz && after.srq_wr_sz == size);

	driver_srq->event_handler(&broken, driver_srq->srq_context);
	EXPECT_STATUS(test, ibt_query_srq(srq, NULL, NULL, NULL), IBT_SRQ_ERROR_STATE);
	EXPECT_STATUS(test, ibt_modify_srq(srq, 0, 0, 0, NULL), IBT_SRQ_ERROR_STATE);
	EXPECT_OK(test, ibt_free_srq(srq));
	EXPECT_STATUS(test, ibt_query_srq(NULL, NULL, NULL, NULL), IBT_SRQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_srq(NULL, 0, 0, 0, NULL), IBT_SRQ_HDL_INVALID);
}

static struct kunit_case tuning_cases[] = {
	KUNIT_CASE(a_cq_tells_its_settings),
	KUNIT_CASE(an_srq_grows_and_tells_when_it_runs_low),
	KUNIT_CASE(an_srq_refuses_bad_changes_whole),
	{}
};

PAIR_SUITE("ibtl_verbs_", tuning);
