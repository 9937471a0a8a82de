// SPDX-License-Identifier: GPL-2.0-only
/* Resources and traffic on rxe, while its devices are removed, and while allocations fail. */

#include "torture.h"
#include "fixture/pair.h"

#define TALKERS 3

struct storm {
	atomic_t upheavals;	/* odd while a device is going or coming */
	atomic_t whole;		/* conversations that ended well */
	atomic_t broken;	/* and by a removal */
	atomic_t exchanges;
};

/* A client with an endpoint on each device. */
struct talker {
	struct storm *storm;
	struct rnd_state random;
	ibt_clnt_hdl_t clnt;
	struct endpoint ends[2];
	int began;		/* the upheavals at the start of this conversation */
	atomic_t received;
	ibt_status_t wrong;	/* the first result that no removal excuses */
};

static bool disturbed(struct talker *talker)
{
	return talker->began % 2 || atomic_read(&talker->storm->upheavals) != talker->began;
}

/* Only then is waiting in vain. Until then the traffic goes on, so that a removal meets it. */
static bool has_lost_a_device(struct talker *talker)
{
	return !ibt_hca_ib_device(talker->ends[0].hca) || !ibt_hca_ib_device(talker->ends[1].hca);
}

/* It keeps its channel supplied, so it is busy whenever the device goes. */
static void on_receive(ibt_cq_hdl_t cq, void *arg)
{
	struct talker *talker = arg;
	struct endpoint *ep = &talker->ends[1];
	ibt_wc_t wc;

	ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION);
	while (!ibt_poll_cq(cq, &wc, 1, NULL) && !wc.wc_status) {
		if (wc.wc_flags & IBT_WC_GRH_PRESENT)
			ibt_modify_reply_ud_dest(ep->ud, ep->dest, 0, &wc,
						 ep->self.buffer + wc.wc_id);
		endpoint_receive(ep, wc.wc_local_qpn == ep->self.ud_qpn ? ep->ud : ep->rc, wc.wc_id,
				 SZ_1K);
		atomic_inc(&talker->received);
	}
}

static bool send_has_ended(struct talker *talker, ibt_status_t *status)
{
	ibt_wc_t wc;

	*status = ibt_poll_cq(talker->ends[0].send_cq, &wc, 1, NULL) ?:
		  wc.wc_status ? IBT_FAILURE : IBT_SUCCESS;
	return *status != IBT_CQ_EMPTY || has_lost_a_device(talker);
}

static ibt_status_t await_send(struct talker *talker)
{
	ibt_status_t status;

	return COMES_TRUE(send_has_ended(talker, &status)) ? status : IBT_CQ_EMPTY;
}

static ibt_status_t send_message(struct talker *talker, ibt_send_wr_t wr, size_t inbox)
{
	struct endpoint *from = &talker->ends[0], *to = &talker->ends[1];
	int before = atomic_read(&talker->received);
	u32 len = below(&talker->random, 512);
	ibt_status_t status = endpoint_post(from, &wr, 0, len) ?: await_send(talker);

	if (status)
		return status;
	if (!COMES_TRUE(atomic_read(&talker->received) > before || has_lost_a_device(talker)))
		return IBT_CQ_EMPTY;
	return memcmp(from->buffer, to->buffer + inbox, len) ? IBT_INSUFF_DATA : IBT_SUCCESS;
}

/* Through a region that is made for the purpose. */
static ibt_status_t move_memory(struct talker *talker, u8 opcode)
{
	struct endpoint *from = &talker->ends[0], *to = &talker->ends[1];
	u32 offset = SZ_4K + below(&talker->random, SZ_4K), len = 1 + below(&talker->random, SZ_8K);
	ibt_mr_attr_t attr = { to->self.buffer + offset, len, NULL, ALL_RIGHTS };
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, opcode };
	ibt_status_t status;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	status = ibt_register_mr(to->hca, to->pd, &attr, &mr, &desc);
	if (status)
		return status;

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ desc.md_vaddr, desc.md_rkey };
	status = endpoint_post(from, &wr, 0, len) ?: await_send(talker);
	if (!status && memcmp(from->buffer, to->buffer + offset, len))
		status = IBT_INSUFF_DATA;
	talker->wrong = talker->wrong ?: ibt_deregister_mr(to->hca, mr);
	return status;
}

static noinline_for_stack ibt_status_t use_queue_pair(struct endpoint *ep, ibt_status_t *wrong)
{
	ibt_qp_info_t info = { .qp_trans = IBT_UD_SRV, .qp_transport.ud.ud_port = 1 };
	ibt_qp_alloc_attr_t attr = qp_attr(ep);
	ibt_status_t status;
	ibt_qp_hdl_t qp;

	status = ibt_alloc_qp(ep->hca, IBT_UD_RQP, &attr, NULL, NULL, &qp);
	if (status)
		return status;

	ibt_set_chan_private(qp, ep);
	ibtl_cm_set_chan_private(qp, &info);
	if (ibt_get_chan_private(qp) != ep || ibtl_cm_get_chan_type(qp) != IBT_UD_SRV ||
	    ibtl_cm_get_chan_private(qp) != &info)
		return *wrong = IBT_FAILURE;
	ibtl_cm_release_chan_private(qp);
	ibtl_cm_set_chan_private(qp, NULL);
	ibtl_cm_wait_chan_private(qp);

	status = ibt_initialize_qp(qp, &info) ?: ibt_flush_qp(qp);
	if (ibt_recover_ud_channel(qp) == IBT_SUCCESS)
		*wrong = IBT_FAILURE;
	*wrong = *wrong ?: ibt_free_qp(qp);
	return status;
}

static noinline_for_stack ibt_status_t query_all(struct endpoint *ep)
{
	ibt_ud_dest_query_attr_t dest;
	ibt_rc_chan_query_attr_t rc;
	ibt_ud_chan_query_attr_t ud;

	ibt_set_cq_private(ep->send_cq, ep);
	return ibt_query_rc_channel(ep->rc, &rc) ?: ibt_query_ud_channel(ep->ud, &ud) ?:
	       ibt_query_ud_dest(ep->dest, &dest) ?:
	       rc.rc_dst_qpn == ep->peer.rc_qpn && ud.ud_qpn == ep->self.ud_qpn &&
	       dest.ud_dst_qpn == ep->peer.ud_qpn && ibt_get_cq_private(ud.ud_scq) == ep ?
	       IBT_SUCCESS : IBT_INSUFF_DATA;
}

/* What an endpoint lacks. Freeing must work whatever has happened. */
static ibt_status_t use_the_rest(struct endpoint *ep, ibt_status_t *wrong)
{
	ibt_rc_chan_alloc_args_t clone = { .rc_clone_chan = ep->rc };
	ibt_adds_vect_t av = endpoint_vector(ep);
	ibt_srq_sizes_t sizes = { 4, 1 };
	ibt_channel_hdl_t chan = NULL;
	ibt_recv_wr_t receive = {};
	ibt_dmr_attr_t attr = {};
	ibt_mr_hdl_t mr = NULL;
	ibt_status_t status;
	ibt_mr_desc_t desc;

	status = ibt_alloc_srq(ep->hca, 0, ep->pd, &sizes, &clone.rc_srq, NULL) ?:
		 ibt_post_srq(clone.rc_srq, &receive, 1, NULL) ?:
		 ibt_alloc_rc_channel(ep->hca, IBT_ACHAN_CLONE | IBT_ACHAN_USES_SRQ, &clone, &chan,
				      NULL) ?:
		 ibt_flush_channel(chan) ?:
		 ibt_register_dma_mr(ep->hca, ep->pd, &attr, &mr, &desc) ?:
		 ibt_modify_ud_dest(ep->dest, ENDPOINT_QKEY, ep->peer.ud_qpn, &av) ?:
		 use_queue_pair(ep, wrong) ?: query_all(ep);

	ibt_set_srq_private(clone.rc_srq, ep);
	if (clone.rc_srq && ibt_get_srq_private(clone.rc_srq) != ep)
		*wrong = IBT_FAILURE;

	*wrong = *wrong ?: (mr ? ibt_deregister_mr(ep->hca, mr) : 0) ?:
		 (chan ? ibt_free_channel(chan) : 0) ?:
		 (clone.rc_srq ? ibt_free_srq(clone.rc_srq) : 0);
	return status;
}

static ibt_status_t exchange(struct talker *talker)
{
	struct endpoint *from = &talker->ends[0];

	prandom_bytes_state(&talker->random, from->buffer, SZ_8K);
	switch (below(&talker->random, 5)) {
	case 0:
		return send_message(talker, rc_send(0), 0);
	case 1:
		return send_message(talker, ud_send(from->dest), SZ_1K + GRH_SIZE);
	case 2:
		return move_memory(talker, IBT_WRC_RDMAW);
	case 3:
		return move_memory(talker, IBT_WRC_RDMAR);
	default:
		return use_the_rest(from, &talker->wrong);
	}
}

static ibt_status_t converse(struct talker *talker)
{
	struct endpoint *a = &talker->ends[0], *b = &talker->ends[1];
	u32 left, side = below(&talker->random, 2);
	ibt_status_t status;

	status = ibt_open_hca(talker->clnt, pair_guid(side), &a->hca) ?:
		 ibt_open_hca(talker->clnt, pair_guid(!side), &b->hca) ?:
		 endpoint_create(a) ?: endpoint_create(b) ?:
		 endpoint_connect(a, &b->self) ?: endpoint_connect(b, &a->self) ?:
		 endpoint_receive(b, b->rc, 0, SZ_1K) ?: endpoint_receive(b, b->ud, SZ_1K, SZ_1K) ?:
		 ibt_enable_cq_notify(b->recv_cq, IBT_NEXT_COMPLETION);
	ibt_set_cq_handler(b->recv_cq, on_receive, talker);

	for (left = below(&talker->random, 40); left && !status; left--) {
		status = exchange(talker);
		atomic_add(!status, &talker->storm->exchanges);
	}
	/* Else it could post to a channel that is being freed. */
	ibt_set_cq_handler(b->recv_cq, NULL, NULL);
	return status;
}

static long talk(struct job *job)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "talker" };
	struct talker *talker = job->data;
	struct endpoint *ep;
	ibt_status_t status;

	while (!talker->wrong && !READ_ONCE(job->stop)) {
		talker->began = atomic_read(&talker->storm->upheavals);
		for (ep = talker->ends; ep < talker->ends + 2; ep++)
			*ep = (struct endpoint){ .port = 1, .size = SZ_16K };

		status = ibt_attach(&modinfo, NULL, NULL, &talker->clnt) ?: converse(talker);
		if (status && !disturbed(talker))
			talker->wrong = status;
		if (!status)
			atomic_inc(&talker->storm->whole);
		else if (talker->ends[1].dest)
			atomic_inc(&talker->storm->broken);
		else
			schedule_timeout_idle(HZ / 20);

		for (ep = talker->ends; ep < talker->ends + 2; ep++)
			talker->wrong = talker->wrong ?: endpoint_destroy(ep) ?:
					ep->hca ? ibt_close_hca(ep->hca) : IBT_SUCCESS;
		talker->wrong = talker->wrong ?: ibt_detach(talker->clnt);
	}
	return talker->wrong;
}

static bool is_ready(u32 side)
{
	ibtl_cm_hca_port_t found;

	return !ibtl_cm_get_hca_port(gid_of(IB_GID_DEFAULT_PREFIX, pair_guid(side)), 0, &found) &&
	       !found.hp_sgid_ix;
}

static void devices_go_in_the_middle_of_traffic(struct kunit *test)
{
	struct talker *talkers = kunit_kcalloc(test, TALKERS, sizeof(*talkers), GFP_KERNEL);
	struct storm *storm = kunit_kzalloc(test, sizeof(*storm), GFP_KERNEL);
	unsigned long deadline = torture_deadline(35);
	struct job *jobs[TALKERS];
	struct rnd_state random;
	int i, goal;

	KUNIT_ASSERT_TRUE(test, talkers && storm);
	seed_random(test, &random);
	for (i = 0; i < TALKERS; i++) {
		talkers[i].storm = storm;
		prandom_seed_state(&talkers[i].random, prandom_u32_state(&random));
		jobs[i] = start_job(test, talk, &talkers[i]);
	}

	for (i = 0; time_before(jiffies, deadline) || (!atomic_read(&storm->broken) && i < 9);
	     i++) {
		u32 side = below(&random, 2);

		goal = atomic_read(&storm->exchanges) + 10 + below(&random, 20);
		if (!COMES_TRUE(atomic_read(&storm->exchanges) > goal))
			break;
		atomic_inc(&storm->upheavals);
		KUNIT_ASSERT_EQ(test, delete_side(side) ?: add_side(side), 0);
		WAIT_FOR(test, is_ready(side));
		atomic_inc(&storm->upheavals);
	}

	kunit_info(test, "removals: %d; exchanges: %d; conversations whole: %d, broken: %d\n", i,
		   atomic_read(&storm->exchanges), atomic_read(&storm->whole),
		   atomic_read(&storm->broken));
	KUNIT_EXPECT_TRUE(test, time_after_eq(jiffies, deadline));
	KUNIT_EXPECT_GT(test, atomic_read(&storm->broken), 0);
	for (i = 0; i < TALKERS; i++)
		EXPECT_OK(test, finish_job(test, jobs[i]));
}

static ibt_status_t make_everything(struct endpoint *ep, ibt_wc_t *wc, ibt_status_t *wrong)
{
	return endpoint_create(ep) ?: endpoint_connect(ep, &far.self) ?: use_the_rest(ep, wrong) ?:
	       ibt_modify_reply_ud_dest(ep->ud, ep->dest, 0, wc, near.self.buffer);
}

static void each_allocation_of_each_resource_fails_in_turn(struct kunit *test)
{
	struct endpoint ep = { near.hca, 1, 0, SZ_8K };
	ibt_send_wr_t wr = ud_send(far.dest);
	int nth, refused = 0;
	const char *holdings;
	bool failed = true;
	ibt_wc_t wc;

	need_failslab(test);
	ASSERT_OK(test, endpoint_receive(&near, near.ud, 0, 64) ?: endpoint_post(&far, &wr, 0, 8));
	wc = next_completion(test, near.recv_cq);
	holdings = hca_file(test, pair_guid(0), "resources");

	for (nth = 1; failed; nth++) {
		ibt_status_t status, wrong = IBT_SUCCESS;

		*fail_nth() = nth;
		status = make_everything(&ep, &wc, &wrong);
		wrong = wrong ?: endpoint_destroy(&ep);
		failed = hit();

		ASSERT_OK(test, wrong);
		if (!failed ||
		    (status != IBT_INSUFF_KERNEL_RESOURCE && status != IBT_INSUFF_RESOURCE))
			KUNIT_EXPECT_STREQ_MSG(test, ibt_status_name(status), "IBT_SUCCESS",
					       "allocation %d", nth);
		refused += !!status;
	}
	kunit_info(test, "allocations: %d; refused: %d\n", nth - 2, refused);
	KUNIT_EXPECT_GT(test, refused, 10);
	KUNIT_EXPECT_STREQ(test, hca_file(test, pair_guid(0), "resources"), holdings);
}

static void posting_and_polling_allocate_nothing(struct kunit *test)
{
	ibt_send_wr_t connected = rc_send(0), datagram = ud_send(near.dest);
	ibt_status_t status;
	ibt_wc_t wc;

	need_failslab(test);
	ASSERT_OK(test, endpoint_receive(&far, far.rc, 0, 8) ?:
			endpoint_post(&near, &connected, 0, 8));
	EXPECT_COMPLETION(test, near.send_cq, IBT_WC_SUCCESS);

	/* Once before, since the kernel's checkers allocate when they first see a thing. */
	ASSERT_OK(test, endpoint_post(&near, &datagram, 0, 8));
	*fail_nth() = 1;
	status = endpoint_receive(&far, far.rc, 0, 8) ?: endpoint_post(&near, &connected, 0, 8) ?:
		 endpoint_post(&near, &datagram, 0, 8) ?: ibt_poll_cq(far.recv_cq, &wc, 1, NULL);
	KUNIT_EXPECT_FALSE(test, hit());
	EXPECT_OK(test, status);
}

static struct kunit_case traffic_cases[] = {
	KUNIT_CASE(posting_and_polling_allocate_nothing),
	KUNIT_CASE(each_allocation_of_each_resource_fails_in_turn),
	KUNIT_CASE(devices_go_in_the_middle_of_traffic),
	{}
};

PAIR_SUITE("torture_", traffic);
