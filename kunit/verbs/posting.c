// SPDX-License-Identifier: GPL-2.0-only
/* Posting and polling on connected channels. */

#include <linux/irq_work.h>

#include "fixture/pair.h"

#define MANY 100

static void send_gathers_scatters_and_carries_its_immediate(struct kunit *test)
{
	ibt_wr_ds_t from[] = { segment(&near, 0, 3), { 1, 2, 0 }, segment(&near, 100, 5) };
	ibt_wr_ds_t to[] = { segment(&far, 0, 4), segment(&far, 200, 100) };
	ibt_recv_wr_t receive = { (uintptr_t)test, ARRAY_SIZE(to), to };
	ibt_send_wr_t send;
	ibt_wc_t wc;

	memset(&send, 0xa5, sizeof(send));
	send.wr_id = 0;
	send.wr_flags = IBT_WR_SEND_IMMED | IBT_WR_SEND_FENCE;
	send.wr_trans = IBT_RC_SRV;
	send.wr_opcode = IBT_WRC_SEND;
	send.wr_nds = ARRAY_SIZE(from);
	send.wr_sgl = from;
	send.wr.rc.rcwr.send_immed = 0x01020304;
	memcpy(near.buffer, "abc", 3);
	memcpy(near.buffer + 100, "defg", 5);

	ASSERT_OK(test, ibt_post_recv(far.rc, &receive, 1, NULL));
	ASSERT_OK(test, ibt_post_send(near.rc, &send, 1, NULL));
	wc = next_completion(test, far.recv_cq);
	KUNIT_EXPECT_EQ(test, wc.wc_id, (uintptr_t)test);
	KUNIT_EXPECT_EQ(test, wc.wc_type, IBT_WRC_RECV);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IBT_WC_IMMED_DATA_PRESENT);
	KUNIT_EXPECT_EQ(test, wc.wc_immed_data, 0x01020304);
	KUNIT_EXPECT_EQ(test, wc.wc_bytes_xfer, 8);
	KUNIT_EXPECT_EQ(test, wc.wc_local_qpn, far.self.rc_qpn);
	KUNIT_EXPECT_STREQ(test, (char *)far.buffer, "abcd");
	KUNIT_EXPECT_STREQ(test, (char *)far.buffer + 200, "efg");

	wc = next_completion(test, near.send_cq);
	KUNIT_EXPECT_EQ(test, wc.wc_id, 0);
	KUNIT_EXPECT_EQ(test, wc.wc_type, IBT_WRC_SEND);
}

static u64 atomic_request(struct kunit *test, u8 opcode, u64 first, u64 second)
{
	ibt_wr_atomic_t atomic = { far.self.buffer + 8, first, second, far.self.rkey };
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, opcode, .wr.rc.rcwr.atomic = &atomic };

	ASSERT_OK(test, endpoint_post(&near, &wr, 0, 8));
	KUNIT_EXPECT_EQ(test, next_completion(test, near.send_cq).wc_type, opcode);
	return *(u64 *)near.buffer;
}

static void write_with_immediate_and_atomics_work(struct kunit *test)
{
	ibt_send_wr_t wr = { 0, IBT_WR_SEND_IMMED, IBT_RC_SRV, IBT_WRC_RDMAW };
	ibt_recv_wr_t empty = { 5 };
	ibt_wc_t wc;

	NEED_RDMA(test);
	*(u64 *)near.buffer = 40;
	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ far.self.buffer + 8, far.self.rkey, 0xa1b2c3d4 };
	ASSERT_OK(test, ibt_post_recv(far.rc, &empty, 1, NULL));
	ASSERT_OK(test, endpoint_post(&near, &wr, 0, 8));
	wc = next_completion(test, far.recv_cq);
	KUNIT_EXPECT_EQ(test, wc.wc_type, IBT_WRC_RECV_RDMAWI);
	KUNIT_EXPECT_EQ(test, wc.wc_immed_data, 0xa1b2c3d4);
	KUNIT_EXPECT_EQ(test, next_completion(test, near.send_cq).wc_type, IBT_WRC_RDMAW);

	if (!has_atomics())
		return;
	KUNIT_EXPECT_EQ(test, atomic_request(test, IBT_WRC_FADD, 2, 99), 40);
	KUNIT_EXPECT_EQ(test, atomic_request(test, IBT_WRC_CSWAP, 41, 7), 42);
	KUNIT_EXPECT_EQ(test, atomic_request(test, IBT_WRC_CSWAP, 42, 9), 42);
	KUNIT_EXPECT_EQ(test, *(u64 *)(far.buffer + 8), 9);
}

struct batch {
	ibt_wr_ds_t segments[MANY][ENDPOINT_SEGMENTS];
	ibt_send_wr_t sends[MANY];
	ibt_recv_wr_t receives[MANY];
	ibt_wc_t completions[MANY + 1];
};

static int chains;
static void (*inside_driver)(void);

/* What a second thread would do meanwhile, but in a known order. */
static void enter_driver(void)
{
	typeof(inside_driver) hook = xchg(&inside_driver, NULL);

	chains++;
	if (hook)
		hook();
}

static int spy_on_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	enter_driver();
	return real_ops.post_send(qp, wr, bad);
}

static int spy_on_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	enter_driver();
	return real_ops.post_recv(qp, wr, bad);
}

static int spy_on_poll(struct ib_cq *cq, int count, struct ib_wc *wc)
{
	enter_driver();
	return real_ops.poll_cq(cq, count, wc);
}

/* Request i has the id i, and @width segments of a byte each. */
static struct batch *make_batch(struct kunit *test, const struct endpoint *ep, u32 width)
{
	struct batch *batch = kunit_kzalloc(test, sizeof(*batch), GFP_KERNEL);
	u32 i, j;

	KUNIT_ASSERT_NOT_NULL(test, batch);
	for (i = 0; i < MANY; i++) {
		for (j = 0; j < width; j++)
			batch->segments[i][j] = segment(ep, i * width + j, 1);
		batch->sends[i] = (ibt_send_wr_t){ i, 0, IBT_RC_SRV, IBT_WRC_SEND, width,
						   batch->segments[i] };
		batch->receives[i] = (ibt_recv_wr_t){ i, width, batch->segments[i] };
	}
	return batch;
}

static bool poll_more(ibt_cq_hdl_t cq, ibt_wc_t *completions, uint_t *total)
{
	uint_t got;

	ibt_poll_cq(cq, completions + *total, MANY + 1 - *total, &got);
	*total += got;
	return *total >= MANY;
}

static void expect_batch(struct kunit *test, ibt_cq_hdl_t cq, struct batch *batch)
{
	uint_t i, total = 0;

	WAIT_FOR(test, poll_more(cq, batch->completions, &total));
	KUNIT_EXPECT_EQ(test, total, MANY);
	for (i = 0; i < MANY; i++)
		KUNIT_ASSERT_TRUE(test, batch->completions[i].wc_id == i &&
				  !batch->completions[i].wc_status);
}

static void array_of_100_is_one_chain(struct kunit *test)
{
	struct batch *mine = make_batch(test, &near, 2), *theirs = make_batch(test, &far, 2);
	uint_t posted;

	driver_ops()->post_send = spy_on_send;
	driver_ops()->post_recv = spy_on_recv;
	chains = 0;
	get_random_bytes(near.buffer, 2 * MANY);

	ASSERT_OK(test, ibt_post_recv(near.rc, mine->receives, MANY, &posted));
	KUNIT_EXPECT_EQ(test, posted, MANY);
	ASSERT_OK(test, ibt_post_recv(far.rc, theirs->receives, MANY, NULL));
	ASSERT_OK(test, ibt_post_send(near.rc, mine->sends, MANY, &posted));
	KUNIT_EXPECT_EQ(test, posted, MANY);
	KUNIT_EXPECT_EQ(test, chains, 1 + (quirks()->blames_first_request ? MANY : 1));

	expect_batch(test, near.send_cq, mine);
	expect_batch(test, far.recv_cq, theirs);
	KUNIT_EXPECT_EQ(test, memcmp(near.buffer, far.buffer, 2 * MANY), 0);
}

static void array_with_many_segments_arrives_whole(struct kunit *test)
{
	struct batch *mine = make_batch(test, &near, 4), *theirs = make_batch(test, &far, 4);

	get_random_bytes(near.buffer, 4 * MANY);
	ASSERT_OK(test, ibt_post_recv(far.rc, theirs->receives, MANY, NULL));
	ASSERT_OK(test, ibt_post_send(near.rc, mine->sends, MANY, NULL));
	expect_batch(test, far.recv_cq, theirs);
	KUNIT_EXPECT_EQ(test, memcmp(near.buffer, far.buffer, 4 * MANY), 0);
}

static struct batch *intruder;
static uint_t intruded;

static void send_meanwhile(void)
{
	ibt_post_send(near.rc, intruder->sends, MANY - 1, &intruded);
}

static void receive_meanwhile(void)
{
	ibt_post_recv(near.rc, intruder->receives, MANY - 1, &intruded);
}

static void poll_meanwhile(void)
{
	ibt_poll_cq(near.recv_cq, intruder->completions, 9, &intruded);
}

static void calls_that_overlap_do_not_disturb_each_other(struct kunit *test)
{
	struct batch *theirs = make_batch(test, &far, 3);
	ibt_wc_t wc;

	intruder = make_batch(test, &near, 3);
	driver_ops()->post_send = spy_on_send;
	driver_ops()->post_recv = spy_on_recv;
	get_random_bytes(near.buffer, 3 * MANY);
	ASSERT_OK(test, ibt_post_recv(far.rc, theirs->receives, MANY, NULL));
	inside_driver = send_meanwhile;
	ASSERT_OK(test, ibt_post_send(near.rc, &intruder->sends[MANY - 1], 1, NULL));
	expect_batch(test, near.send_cq, intruder);
	KUNIT_EXPECT_EQ(test, memcmp(near.buffer, far.buffer, 3 * MANY), 0);

	inside_driver = receive_meanwhile;
	ASSERT_OK(test, ibt_post_recv(near.rc, &intruder->receives[MANY - 1], 1, NULL));
	KUNIT_EXPECT_EQ(test, intruded, MANY - 1);
	ASSERT_OK(test, ibt_post_send(far.rc, theirs->sends, MANY, NULL));
	expect_batch(test, far.send_cq, theirs);

	driver_ops()->poll_cq = spy_on_poll;
	inside_driver = poll_meanwhile;
	EXPECT_OK(test, ibt_poll_cq(near.recv_cq, &wc, 1, NULL));
	KUNIT_EXPECT_EQ(test, intruded, 9);
	KUNIT_EXPECT_EQ(test, intruder->completions[8].wc_id, 8);
	KUNIT_EXPECT_EQ(test, wc.wc_id, 9);
}

#define EXPECT_THIRD_REFUSED(test, want, change)					\
do {											\
	ibt_send_wr_t wrs[] = { rc_send(0), rc_send(1), rc_send(2), rc_send(3) };	\
	ibt_send_wr_t *wr = &wrs[2];							\
	uint_t posted;									\
											\
	(change);									\
	EXPECT_STATUS(test, ibt_post_send(near.rc, wrs, 4, &posted), want);		\
	KUNIT_EXPECT_EQ(test, posted, 2);						\
} while (0)

static void make_atomic(ibt_send_wr_t *wr, ibt_wr_ds_t *ds, ibt_wr_atomic_t *atomic)
{
	*wr = (ibt_send_wr_t){ 0, 0, IBT_RC_SRV, IBT_WRC_FADD, 1, ds, .wr.rc.rcwr.atomic = atomic };
}

static void first_bad_request_ends_the_call(struct kunit *test)
{
	ibt_wr_ds_t eight = segment(&near, 0, 8), four = segment(&near, 0, 4);
	ibt_recv_wr_t receives[] = { {}, { .wr_nds = IBT_MAX_SGL + 1 } };
	ibt_wr_atomic_t odd = { .atom_raddr = 4 };
	uint_t count = 1;
	ibt_wc_t wc;

	EXPECT_THIRD_REFUSED(test, IBT_CHAN_SRV_TYPE_INVALID, wr->wr_trans = IBT_UD_SRV);
	EXPECT_THIRD_REFUSED(test, IBT_CHAN_OP_TYPE_INVALID, wr->wr_opcode = IBT_WRC_RECV);
	EXPECT_THIRD_REFUSED(test, IBT_CHAN_SGL_LEN_INVALID, wr->wr_nds = U32_MAX);
	EXPECT_THIRD_REFUSED(test, IBT_INVALID_PARAM, wr->wr_nds = 1);
	if (has_atomics()) {
		EXPECT_THIRD_REFUSED(test, IBT_CHAN_SGL_LEN_INVALID, make_atomic(wr, &four, &odd));
		EXPECT_THIRD_REFUSED(test, IBT_INVALID_PARAM, make_atomic(wr, &eight, &odd));
		EXPECT_THIRD_REFUSED(test, IBT_INVALID_PARAM, make_atomic(wr, &eight, NULL));
	}

	EXPECT_STATUS(test, ibt_post_recv(near.rc, receives, 2, &count), IBT_CHAN_SGL_LEN_INVALID);
	KUNIT_EXPECT_EQ(test, count, 1);
	EXPECT_STATUS(test, ibt_post_recv(near.rc, NULL, 1, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_post_send(near.rc, NULL, 1, NULL), IBT_INVALID_PARAM);
	EXPECT_OK(test, ibt_post_send(near.rc, NULL, 0, NULL));
	EXPECT_STATUS(test, ibt_poll_cq(near.recv_cq, &wc, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_poll_cq(near.recv_cq, &wc, 1, &count), IBT_CQ_EMPTY);
	KUNIT_EXPECT_EQ(test, count, 0);
}

/* Far posts no receive, so no send ends. */
static void states_and_depths_bound_what_is_accepted(struct kunit *test)
{
	struct batch *batch = make_batch(test, &near, 1);
	ibt_qp_alloc_attr_t attr = qp_attr(&near);
	ibt_qp_info_t info = { .qp_trans = IBT_RC_SRV };
	ibt_chan_sizes_t sizes;
	ibt_qp_hdl_t qp;
	uint_t posted;

	ASSERT_OK(test, ibt_alloc_qp(near.hca, IBT_RC_RQP, &attr, &sizes, NULL, &qp));
	EXPECT_STATUS(test, ibt_post_recv(qp, batch->receives, 1, NULL), IBT_CHAN_STATE_INVALID);
	info.qp_transport.rc.rc_path.cep_hca_port_num = near.port;
	EXPECT_OK(test, ibt_initialize_qp(qp, &info));
	EXPECT_STATUS(test, ibt_post_send(qp, batch->sends, 1, NULL), IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_post_recv(qp, batch->receives, MANY, &posted), IBT_CHAN_FULL);
	KUNIT_EXPECT_EQ(test, posted, sizes.cs_rq);

	EXPECT_OK(test, endpoint_connect_channel(&near, qp, far.self.rc_qpn));
	EXPECT_STATUS(test, ibt_post_send(qp, batch->sends, MANY, &posted), IBT_CHAN_FULL);
	KUNIT_EXPECT_EQ(test, posted, sizes.cs_sq * (quirks()->overfill ?: 1));

	EXPECT_OK(test, ibt_flush_qp(qp));
	while (posted--)
		EXPECT_COMPLETION(test, near.send_cq, IBT_WC_WR_FLUSHED_ERR);
	EXPECT_OK(test, ibt_post_send(qp, &batch->sends[77], 1, NULL));
	KUNIT_EXPECT_EQ(test, next_completion(test, near.send_cq).wc_id, 77);
	EXPECT_OK(test, ibt_free_qp(qp));
}

static void srq_feeds_its_channels_and_only_signalled_sends_complete(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t mine = rc_args(&near), theirs = rc_args(&far);
	struct batch *batch = make_batch(test, &far, 1);
	ibt_send_wr_t sends[] = { rc_send(1), rc_send(2) };
	ibt_srq_sizes_t sizes = { 4, 1 };
	ibt_channel_hdl_t from, to;
	uint_t posted;
	ibt_wc_t wc;

	mine.rc_flags = IBT_WR_SIGNALED;
	ASSERT_OK(test, ibt_alloc_srq(far.hca, 0, far.pd, &sizes, &theirs.rc_srq, &sizes));
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &mine, &from, NULL));
	ASSERT_OK(test, ibt_alloc_rc_channel(far.hca, IBT_ACHAN_USES_SRQ, &theirs, &to, NULL));
	connect_pair(test, from, to);
	EXPECT_STATUS(test, ibt_post_recv(to, batch->receives, 1, NULL), IBT_SRQ_IN_USE);
	EXPECT_STATUS(test, ibt_post_srq(theirs.rc_srq, batch->receives, MANY, &posted),
		      IBT_CHAN_FULL);
	KUNIT_EXPECT_EQ(test, posted, sizes.srq_wr_sz);

	sends[1].wr_flags = IBT_WR_SEND_SIGNAL;
	EXPECT_OK(test, ibt_post_send(from, sends, 2, NULL));
	KUNIT_EXPECT_EQ(test, next_completion(test, near.send_cq).wc_id, 2);
	KUNIT_EXPECT_EQ(test, next_completion(test, far.recv_cq).wc_local_qpn,
			query_qp(test, to)->qp_qpn);

	/* Some leave the other completion on the queue, with a pointer to what is freed here. */
	EXPECT_OK(test, ibt_free_channel(to));
	if (keeps_completions()) {
		wc = next_completion(test, far.recv_cq);
		KUNIT_EXPECT_EQ(test, wc.wc_id, 1);
		KUNIT_EXPECT_EQ(test, wc.wc_local_qpn, 0);
	}
	EXPECT_STATUS(test, ibt_poll_cq(far.recv_cq, &wc, 1, NULL), IBT_CQ_EMPTY);
	EXPECT_OK(test, ibt_free_channel(from));
	EXPECT_OK(test, ibt_free_srq(theirs.rc_srq));
}

static int refuse_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	*bad = wr;
	return -EOPNOTSUPP;
}

static int refuse_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	*bad = wr;
	return -EINVAL;
}

static void refusals_of_mlx5_and_bnxt_re_keep_their_meaning(struct kunit *test)
{
	ibt_wr_ds_t eight = segment(&near, 0, 8);
	ibt_wr_atomic_t atomic = {};
	ibt_send_wr_t wr;

	NEED_RXE(test);
	make_atomic(&wr, &eight, &atomic);
	driver_ops()->post_send = refuse_send;
	EXPECT_STATUS(test, ibt_post_send(near.rc, &wr, 1, NULL), IBT_CHAN_ATOMICS_NOT_SUPPORTED);

	driver_ops()->post_recv = refuse_recv;
	EXPECT_STATUS(test, endpoint_receive(&near, near.rc, 0, 8), IBT_INVALID_PARAM);
	driver_ops()->driver_id = RDMA_DRIVER_BNXT_RE;
	EXPECT_STATUS(test, endpoint_receive(&near, near.rc, 0, 8), IBT_CHAN_FULL);
}

static ibt_status_t in_interrupt_status;

static void on_interrupt(struct irq_work *work)
{
	ibt_send_wr_t connected = rc_send(0), datagram = ud_send(near.dest);
	ibt_wc_t wc;

	in_interrupt_status = endpoint_receive(&far, far.rc, 0, 8) ?:
			      endpoint_post(&near, &connected, 0, 8) ?:
			      endpoint_post(&near, &datagram, 0, 8) ?:
			      ibt_enable_cq_notify(near.recv_cq, IBT_NEXT_COMPLETION) ?:
			      ibt_poll_cq(near.recv_cq, &wc, 1, NULL);
}

static void posting_polling_and_arming_work_in_a_hard_interrupt(struct kunit *test)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(on_interrupt);

	NEED_UD(test);
	irq_work_queue(&work);
	irq_work_sync(&work);
	EXPECT_STATUS(test, in_interrupt_status, IBT_CQ_EMPTY);
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_SUCCESS);
}

static struct kunit_case posting_cases[] = {
	KUNIT_CASE(send_gathers_scatters_and_carries_its_immediate),
	KUNIT_CASE(write_with_immediate_and_atomics_work),
	KUNIT_CASE(array_of_100_is_one_chain),
	KUNIT_CASE(array_with_many_segments_arrives_whole),
	KUNIT_CASE(calls_that_overlap_do_not_disturb_each_other),
	KUNIT_CASE(first_bad_request_ends_the_call),
	KUNIT_CASE(states_and_depths_bound_what_is_accepted),
	KUNIT_CASE(srq_feeds_its_channels_and_only_signalled_sends_complete),
	KUNIT_CASE(refusals_of_mlx5_and_bnxt_re_keep_their_meaning),
	KUNIT_CASE(posting_polling_and_arming_work_in_a_hard_interrupt),
	{}
};

PAIR_SUITE("ibtl_verbs_", posting);
