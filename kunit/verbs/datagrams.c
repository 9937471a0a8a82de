// SPDX-License-Identifier: GPL-2.0-only
/* UD channels and their destinations. */

#include <linux/delay.h>

#include "fixture/pair.h"

static ibt_wc_t pass_datagram(struct kunit *test, struct endpoint *from, ibt_ud_dest_hdl_t dest,
			      struct endpoint *to)
{
	ibt_send_wr_t wr = ud_send(dest);
	ibt_wc_t wc;

	wr.wr_flags = IBT_WR_SEND_IMMED;
	wr.wr.ud.udwr_immed = 0x0a0b0c0d;
	get_random_bytes(from->buffer + SZ_4K, 16);
	ASSERT_OK(test, endpoint_receive(to, to->ud, 0, 100));
	ASSERT_OK(test, endpoint_post(from, &wr, SZ_4K, 16));
	EXPECT_COMPLETION(test, from->send_cq, IBT_WC_SUCCESS);

	wc = next_completion(test, to->recv_cq);
	KUNIT_EXPECT_EQ(test, wc.wc_bytes_xfer, GRH_SIZE + 16);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IBT_WC_GRH_PRESENT | IBT_WC_IMMED_DATA_PRESENT);
	KUNIT_EXPECT_EQ(test, wc.wc_immed_data, 0x0a0b0c0d);
	KUNIT_EXPECT_EQ(test, wc.wc_qpn, from->self.ud_qpn);
	KUNIT_EXPECT_EQ(test, memcmp(to->buffer + GRH_SIZE, from->buffer + SZ_4K, 16), 0);
	return wc;
}

static const struct family {
	const char *name;
	u64 near_ipv4;
	bool odd_header;
} families[] = {
	{ "link-local IPv6" },
	{ "IPv4", 0xffffc0000201 },
	{ "IPv4 after junk, without a checksum", 0xffffc0000201, true },
};

NAMED_PARAMS(families);

static void reply_finds_the_sender(struct kunit *test)
{
	const struct family *row = test->param_value;
	ibt_ud_dest_query_attr_t attr;
	ibtl_cm_hca_port_t found;
	ibt_ud_dest_hdl_t reply;
	ibt_wc_t wc;

	if (row->near_ipv4) {
		NEED_RXE(test);
		WAIT_FOR(test, !ibtl_cm_get_hca_port(gid_of(0, row->near_ipv4), 0, &found));
		near.gid_index = found.hp_sgid_ix;
		WAIT_FOR(test, !ibtl_cm_get_hca_port(gid_of(0, row->near_ipv4 + 1), 0, &found));
		far.gid_index = found.hp_sgid_ix;
		reconnect(test);
	}

	wc = pass_datagram(test, &near, near.dest, &far);
	if (row->odd_header) {
		/* As some NICs leave it. By these bytes alone it would be IPv6. */
		memset(far.buffer, 0x61, 20);
		((union rdma_network_hdr *)far.buffer)->roce4grh.check = 0;
	}
	ASSERT_OK(test, ibt_alloc_ud_dest(far.hca, 0, far.pd, &reply));
	EXPECT_OK(test, ibt_modify_reply_ud_dest(far.ud, reply, 0, &wc, far.self.buffer));
	KUNIT_EXPECT_EQ(test, reply->ud_qkey, ENDPOINT_QKEY);
	KUNIT_EXPECT_EQ(test, reply->ud_dst_qpn, near.self.ud_qpn);
	pass_datagram(test, &far, reply, &near);

	EXPECT_OK(test, ibt_query_ud_dest(reply, &attr));
	KUNIT_EXPECT_EQ(test, attr.ud_addr_vect.av_dgid.gid_guid, near.self.gid.gid_guid);
	KUNIT_EXPECT_EQ(test, attr.ud_addr_vect.av_sgid.gid_guid, far.self.gid.gid_guid);
	KUNIT_EXPECT_EQ(test, attr.ud_addr_vect.av_sgid_ix, far.gid_index);
	KUNIT_EXPECT_TRUE(test, attr.ud_pd == far.pd && attr.ud_hca_hdl == far.hca);
	EXPECT_OK(test, ibt_free_ud_dest(reply));
}

static void bad_destinations_are_refused(struct kunit *test)
{
	ibt_adds_vect_t av = endpoint_vector(&near);
	ibt_wc_t wc = {};
	ibt_ud_dest_hdl_t blank;
	ibt_send_wr_t wr;

	ASSERT_OK(test, ibt_alloc_ud_dest(near.hca, 0, near.pd, &blank));
	KUNIT_EXPECT_EQ(test, blank->ud_dst_qpn | blank->ud_qkey, 0);
	EXPECT_OK(test, ibt_modify_ud_dest(blank, 1, 2, NULL));
	av.av_port_num = 3;
	EXPECT_STATUS(test, ibt_modify_ud_dest(blank, 3, 4, &av), IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_modify_reply_ud_dest(near.rc, blank, 0, &wc, 0),
		      IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_STATUS(test, ibt_modify_reply_ud_dest(near.ud, blank, 0, NULL, 0),
		      IBT_INVALID_PARAM);
	/* On InfiniBand a datagram may come without a GRH. */
	if (!pair_model || pair_model->is_roce)
		EXPECT_STATUS(test, ibt_modify_reply_ud_dest(near.ud, blank, 0, &wc, 0),
			      IBT_INVALID_PARAM);
	wc.wc_flags = IBT_WC_GRH_PRESENT;
	EXPECT_STATUS(test, ibt_modify_reply_ud_dest(near.ud, blank, 0, &wc, 0), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_modify_reply_ud_dest(near.ud, far.dest, 0, &wc, 0),
		      IBT_UD_DEST_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_ud_dest(blank, NULL), IBT_INVALID_PARAM);
	KUNIT_EXPECT_TRUE(test, blank->ud_qkey == 1 && blank->ud_dst_qpn == 2);

	wr = ud_send(blank);
	EXPECT_STATUS(test, endpoint_post(&near, &wr, 0, 8), IBT_UD_DEST_HDL_INVALID);
	wr = ud_send(far.dest);
	EXPECT_STATUS(test, endpoint_post(&near, &wr, 0, 8), IBT_UD_DEST_HDL_INVALID);
	wr = ud_send(NULL);
	EXPECT_STATUS(test, endpoint_post(&near, &wr, 0, 8), IBT_UD_DEST_HDL_INVALID);
	wr = ud_send(near.dest);
	wr.wr_opcode = IBT_WRC_RDMAW;
	EXPECT_STATUS(test, endpoint_post(&near, &wr, 0, 8), IBT_CHAN_OP_TYPE_INVALID);
	EXPECT_OK(test, ibt_free_ud_dest(blank));
}

static void set_ud_state(struct kunit *test, ibt_cep_state_t from, ibt_cep_state_t to)
{
	ibt_qp_info_t info = { .qp_state = to, .qp_current_state = from, .qp_trans = IBT_UD_SRV };

	ASSERT_OK(test, ibt_modify_qp(near.ud, IBT_CEP_SET_STATE, &info, NULL));
}

static struct ib_ud_wr held;

static int hold_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	held = *ud_wr(wr);
	return 0;
}

/* The send reaches rxe late, as if it had waited in the queue. */
static void send_outlives_its_destination(struct kunit *test)
{
	ibt_send_wr_t wr = ud_send(near.dest);
	struct ib_qp *qp = driver_qp(test, near.ud);
	ibt_adds_vect_t av = endpoint_vector(&near);
	int users;

	driver_ops()->post_send = hold_send;
	ASSERT_OK(test, ibt_post_send(near.ud, &wr, 1, NULL));
	driver_ops()->post_send = real_ops.post_send;

	av.av_dgid = near.self.gid;
	EXPECT_OK(test, ibt_modify_ud_dest(near.dest, 0, 0, &av));
	users = atomic_read(&qp->pd->usecnt);
	EXPECT_OK(test, ibt_free_ud_dest(near.dest));
	near.dest = NULL;
	WAIT_FOR(test, atomic_read(&qp->pd->usecnt) < users);

	ASSERT_OK(test, endpoint_receive(&far, far.ud, 0, 100));
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &held.wr, NULL), 0);
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_SUCCESS);
}

static void old_addresses_do_not_pile_up(struct kunit *test)
{
	ibt_ud_chan_alloc_args_t args = ud_args(&near);
	struct ib_pd *pd = driver_qp(test, near.ud)->pd;
	ibt_adds_vect_t av = endpoint_vector(&near);
	ibt_send_wr_t wr = ud_send(near.dest);
	int i, before = atomic_read(&pd->usecnt);
	ibt_channel_hdl_t chan;

	ASSERT_OK(test, ibt_alloc_ud_channel(near.hca, 0, &args, &chan, NULL));
	driver_ops()->post_send = hold_send;
	av.av_dgid = near.self.gid;
	for (i = 0; i < 800; i++) {
		/* The first 100 go to one address. */
		av.av_flow = max(i, 100);
		ASSERT_OK(test, ibt_modify_ud_dest(near.dest, 0, 0, &av) ?:
				ibt_post_send(chan, &wr, 1, NULL));
		if (i == 100)
			KUNIT_EXPECT_LE(test, atomic_read(&pd->usecnt), before + 2);
	}
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&pd->usecnt) <= before + 513));
	EXPECT_OK(test, ibt_flush_channel(chan));
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(atomic_read(&pd->usecnt) <= before + 1));
	EXPECT_OK(test, ibt_free_channel(chan));
}

static const struct signaling {
	const char *name;
	int every;
} signalings[] = {
	{ "each send completes", 1 },
	{ "every fourth send completes", 4 },
};

NAMED_PARAMS(signalings);

static void addresses_are_held_only_for_sends_that_may_be_queued(struct kunit *test)
{
	const struct signaling *row = test->param_value;
	ibt_ud_chan_alloc_args_t args = ud_args(&near);
	struct ib_pd *pd = driver_qp(test, near.ud)->pd;
	ibt_adds_vect_t av = endpoint_vector(&near);
	ibt_send_wr_t wr = ud_send(near.dest);
	ibt_channel_hdl_t chan;
	int i, before;

	args.ud_sizes = (ibt_chan_sizes_t){ 8000, 1, 1, 1 };
	args.ud_flags = IBT_WR_SIGNALED;
	ASSERT_OK(test, ibt_alloc_ud_channel(near.hca, 0, &args, &chan, NULL));
	before = atomic_read(&pd->usecnt);
	for (i = 0; i < 100; i++) {
		av.av_dgid = i % 2 ? far.self.gid : near.self.gid;
		ASSERT_OK(test, ibt_modify_ud_dest(near.dest, 0, 0x1234, &av));
		KUNIT_EXPECT_EQ(test, atomic_read(&pd->usecnt), before + i % row->every);

		wr.wr_flags = (i + 1) % row->every ? 0 : IBT_WR_SEND_SIGNAL;
		ASSERT_OK(test, ibt_post_send(chan, &wr, 1, NULL));
		if (wr.wr_flags)
			EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	}
	EXPECT_OK(test, ibt_free_channel(chan));
}

/* The completion that was left from before the reset must not count for the send after it. */
static void reset_does_not_end_a_later_send(struct kunit *test)
{
	ibt_qp_info_t info = query_qp(test, near.ud)->qp_info;
	struct ib_pd *pd = driver_qp(test, near.ud)->pd;
	ibt_adds_vect_t av = endpoint_vector(&near);
	ibt_send_wr_t wr = ud_send(near.dest);
	int before = atomic_read(&pd->usecnt);

	NEED_RXE(test);
	ASSERT_OK(test, endpoint_receive(&far, far.ud, 0, 100));
	ASSERT_OK(test, ibt_post_send(near.ud, &wr, 1, NULL));
	EXPECT_COMPLETION(test, far.recv_cq, IBT_WC_SUCCESS);
	WAIT_FOR(test, real_ops.peek_cq(driver_qp(test, near.ud)->send_cq, 1));
	set_ud_state(test, IBT_STATE_RTS, IBT_STATE_RESET);
	ASSERT_OK(test, ibt_initialize_qp(near.ud, &info));

	driver_ops()->post_send = hold_send;
	ASSERT_OK(test, ibt_post_send(near.ud, &wr, 1, NULL));
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);
	av.av_dgid = near.self.gid;
	ASSERT_OK(test, ibt_modify_ud_dest(near.dest, 0, 0, &av));
	KUNIT_EXPECT_EQ(test, atomic_read(&pd->usecnt), before + 1);
}

/* ib_core's timeout is a second. A busy machine may be that slow too, but not each time. */
static void neighbour_that_answers_at_once_costs_no_timeout(struct kunit *test)
{
	ibt_adds_vect_t av = endpoint_vector(&near);
	unsigned long began, least = ULONG_MAX;
	int round;

	NEED_RXE(test);
	for (round = 0; round < 5; round++) {
		KUNIT_ASSERT_EQ(test, shell("ip neighbour flush dev near0 nud all"), 0);
		began = jiffies;
		EXPECT_OK(test, ibt_modify_ud_dest(near.dest, 0, 0, &av));
		least = min(least, jiffies - began);
	}
	kunit_info(test, "%u ms\n", jiffies_to_msecs(least));
	KUNIT_EXPECT_LT(test, least, HZ * 9 / 10);
}

static struct {
	bool posting;
	bool overlapped;
} race;

/* The send has completed, and its poster is slow to come out of the driver. */
static int dawdle(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	unsigned long deadline = jiffies + 20 * HZ;

	WRITE_ONCE(race.posting, true);
	while (ibt_post_recv(near.ud, NULL, 0, NULL) != IBT_CHAN_HDL_INVALID &&
	       time_before(jiffies, deadline))
		cpu_relax();
	/* Not a wait: time for a free that does not wait to get ahead. */
	mdelay(100);
	WRITE_ONCE(race.posting, false);
	return 0;
}

static int note_destroy(struct ib_qp *qp, struct ib_udata *udata)
{
	race.overlapped |= READ_ONCE(race.posting);
	return real_ops.destroy_qp(qp, udata);
}

static long post_datagram(struct job *job)
{
	ibt_send_wr_t wr = ud_send(near.dest);

	return ibt_post_send(near.ud, &wr, 1, NULL);
}

static void free_waits_for_a_post_that_has_not_returned(struct kunit *test)
{
	struct job *job;

	need_concurrency(test);
	driver_ops()->post_send = dawdle;
	driver_ops()->destroy_qp = note_destroy;
	job = start_job(test, post_datagram, NULL);
	WAIT_FOR(test, READ_ONCE(race.posting));
	EXPECT_OK(test, ibt_free_channel(near.ud));
	EXPECT_OK(test, finish_job(test, job));
	near.ud = NULL;
	KUNIT_EXPECT_FALSE(test, race.overlapped);
}

static void failed_channel_starts_again_from_reset(struct kunit *test)
{
	ibt_qp_info_t info = query_qp(test, near.ud)->qp_info;
	ibt_send_wr_t wr = ud_send(near.dest);

	NEED_RXE(test);
	ASSERT_OK(test, endpoint_post(&near, &wr, BUFFER_SIZE, 8));
	KUNIT_EXPECT_NE(test, next_completion(test, near.send_cq).wc_status, IBT_WC_SUCCESS);
	WAIT_FOR(test, query_qp(test, near.ud)->qp_info.qp_state == IBT_STATE_ERROR);
	set_ud_state(test, IBT_STATE_ERROR, IBT_STATE_RESET);
	EXPECT_OK(test, ibt_initialize_qp(near.ud, &info));
	pass_datagram(test, &near, near.dest, &far);
}

static int datagrams_init(struct kunit *test)
{
	int err = pair_init(test);

	NEED_UD(test);
	return err;
}

static struct kunit_case datagrams_cases[] = {
	KUNIT_CASE_PARAM(reply_finds_the_sender, families_gen_params),
	KUNIT_CASE(bad_destinations_are_refused),
	KUNIT_CASE(send_outlives_its_destination),
	KUNIT_CASE(old_addresses_do_not_pile_up),
	KUNIT_CASE_PARAM(addresses_are_held_only_for_sends_that_may_be_queued,
			 signalings_gen_params),
	KUNIT_CASE(reset_does_not_end_a_later_send),
	KUNIT_CASE(neighbour_that_answers_at_once_costs_no_timeout),
	KUNIT_CASE(free_waits_for_a_post_that_has_not_returned),
	KUNIT_CASE(failed_channel_starts_again_from_reset),
	{}
};

PAIR_SUITE_ON("ibtl_verbs_", datagrams, datagrams_init, pair_exit, pair_suite_exit);
