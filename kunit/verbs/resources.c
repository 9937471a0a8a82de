// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing resources, who owns them, and what becomes of them when the HCA goes. */

#include "fixture/pair.h"

#define ENDPOINT_HOLDS "pd=1 cq=2 mr=1 srq=0 ud_dest=1 channel=2 client=listener\n"

static ibt_srq_hdl_t make_srq(struct kunit *test, ibt_pd_hdl_t pd)
{
	ibt_srq_sizes_t sizes = { 4, 1 };
	ibt_srq_hdl_t srq;

	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, pd, &sizes, &srq, NULL));
	return srq;
}

static void close_is_refused_and_each_kind_is_counted(struct kunit *test)
{
	struct fixture *f = test->priv;

	NEED_UD(test);
	KUNIT_EXPECT_STREQ(test, hca_file(test, pair_guid(0), "resources"), ENDPOINT_HOLDS);
	count_log_lines(test, "");
	EXPECT_STATUS(test, ibt_close_hca(near.hca), IBT_HCA_RESOURCES_NOT_FREED);
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "client 'listener' cannot close"), 5);
	EXPECT_STATUS(test, ibt_close_hca(near.hca), IBT_HCA_RESOURCES_NOT_FREED);
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "with channel=2"), 1);
	EXPECT_STATUS(test, ibt_detach(f->client->clnt), IBT_HCA_RESOURCES_NOT_FREED);

	EXPECT_OK(test, endpoint_destroy(&near));
	KUNIT_EXPECT_STREQ(test, hca_file(test, pair_guid(0), "resources"),
			   "pd=0 cq=0 mr=0 srq=0 ud_dest=0 channel=0 client=listener\n");
}

/* A reader asks once more after the last line, and the line may have grown by then. */
static void count_that_grows_leaves_no_tail(struct kunit *test)
{
	ibt_pd_hdl_t pds[9];
	struct file *file;
	char text[128];
	loff_t pos = 0;
	int i;

	NEED_UD(test);
	snprintf(text, sizeof(text), "%s/resources", hca_dir(test, pair_guid(0)));
	file = filp_open(text, O_RDONLY, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, file);
	KUNIT_EXPECT_EQ(test, kernel_read(file, text, sizeof(text), &pos), strlen(ENDPOINT_HOLDS));
	for (i = 0; i < ARRAY_SIZE(pds); i++)
		EXPECT_OK(test, ibt_alloc_pd(near.hca, 0, &pds[i]));
	KUNIT_EXPECT_EQ(test, kernel_read(file, text, sizeof(text), &pos), 0);
	filp_close(file, NULL);

	KUNIT_EXPECT_TRUE(test, strstarts(hca_file(test, pair_guid(0), "resources"), "pd=10 "));
	while (i--)
		EXPECT_OK(test, ibt_free_pd(near.hca, pds[i]));
}

static void what_others_need_is_not_freed(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_channel_hdl_t chan;
	ibt_ud_dest_hdl_t dest;

	NEED_UD(test);
	EXPECT_STATUS(test, ibt_free_pd(near.hca, near.pd), IBT_PD_IN_USE);
	EXPECT_STATUS(test, ibt_free_cq(near.recv_cq), IBT_CQ_BUSY);
	KUNIT_EXPECT_STREQ(test, hca_file(test, pair_guid(0), "resources"), ENDPOINT_HOLDS);

	ASSERT_OK(test, ibt_alloc_pd(near.hca, 0, &args.rc_pd));
	args.rc_srq = make_srq(test, args.rc_pd);
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_USES_SRQ, &args, &chan, NULL));
	EXPECT_STATUS(test, ibt_free_srq(args.rc_srq), IBT_SRQ_IN_USE);
	EXPECT_OK(test, ibt_free_channel(chan));
	EXPECT_STATUS(test, ibt_free_pd(near.hca, args.rc_pd), IBT_PD_IN_USE);
	EXPECT_OK(test, ibt_free_srq(args.rc_srq));

	ASSERT_OK(test, ibt_alloc_ud_dest(near.hca, 0, args.rc_pd, &dest));
	EXPECT_STATUS(test, ibt_free_pd(near.hca, args.rc_pd), IBT_PD_IN_USE);
	EXPECT_OK(test, ibt_free_ud_dest(dest));
	EXPECT_STATUS(test, ibt_free_pd(far.hca, args.rc_pd), IBT_PD_HDL_INVALID);
	EXPECT_OK(test, ibt_free_pd(near.hca, args.rc_pd));
}

static void bad_requests_store_null_and_change_nothing(struct kunit *test)
{
	ibt_cq_attr_t cq_attr = { .cq_size = UINT_MAX };
	ibt_srq_sizes_t deep = { UINT_MAX, 1 }, wide = { 1, IBT_MAX_SGL + 1 };
	ibt_ud_dest_hdl_t dest = ERR_PTR(-1);
	ibt_srq_hdl_t srq = ERR_PTR(-1);
	ibt_cq_hdl_t cq = ERR_PTR(-1);
	ibt_pd_hdl_t pd = ERR_PTR(-1);

	NEED_UD(test);
	EXPECT_STATUS(test, ibt_alloc_pd(NULL, 0, &pd), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_alloc_pd(near.hca, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_alloc_pd(near.hca, IBT_PD_USER_MAP, &pd), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_alloc_pd(near.hca, 0x100, &pd), IBT_INVALID_PARAM);

	EXPECT_STATUS(test, ibt_alloc_cq(near.hca, NULL, &cq, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_alloc_cq(near.hca, &cq_attr, &cq, NULL), IBT_HCA_CQ_EXCEEDED);
	cq_attr = (ibt_cq_attr_t){ .cq_flags = IBT_CQ_DEFER_ALLOC };
	EXPECT_STATUS(test, ibt_alloc_cq(near.hca, &cq_attr, &cq, NULL), IBT_NOT_SUPPORTED);
	cq_attr.cq_flags = IBT_CQ_HID;
	EXPECT_STATUS(test, ibt_alloc_cq(near.hca, &cq_attr, &cq, NULL), IBT_CQ_HID_INVALID);

	EXPECT_STATUS(test, ibt_alloc_srq(near.hca, 0, near.pd, &deep, &srq, NULL),
		      IBT_HCA_WR_EXCEEDED);
	EXPECT_STATUS(test, ibt_alloc_srq(near.hca, 0, near.pd, &wide, &srq, NULL),
		      IBT_HCA_SGL_EXCEEDED);
	EXPECT_STATUS(test, ibt_alloc_srq(near.hca, 0, far.pd, &wide, &srq, NULL),
		      IBT_PD_HDL_INVALID);
	EXPECT_STATUS(test, ibt_alloc_srq(near.hca, IBT_SRQ_USER_MAP, near.pd, &wide, &srq, NULL),
		      IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_alloc_ud_dest(near.hca, 0, NULL, &dest), IBT_PD_HDL_INVALID);
	EXPECT_STATUS(test, ibt_alloc_ud_dest(near.hca, IBT_UD_DEST_USER_MAP, near.pd, &dest),
		      IBT_NOT_SUPPORTED);

	KUNIT_EXPECT_FALSE(test, pd || cq || srq || dest);
	KUNIT_EXPECT_STREQ(test, hca_file(test, pair_guid(0), "resources"), ENDPOINT_HOLDS);
}

/* A dead handle gives what a NULL one does, but for freeing and private data. */
static void expect_invalid(struct kunit *test, struct endpoint *ep, ibt_srq_hdl_t srq)
{
	ibt_qp_info_t info = { .qp_trans = IBT_RC_SRV };
	ibt_send_wr_t send = rc_send(0);
	ibt_recv_wr_t receive = {};
	union {
		ibt_qp_query_attr_t qp;
		ibt_rc_chan_query_attr_t rc;
		ibt_ud_chan_query_attr_t ud;
		ibt_ud_dest_query_attr_t dest;
	} answer;
	uint_t count = 1;
	ibt_pd_hdl_t pd;
	ibt_wc_t wc;

	EXPECT_STATUS(test, ibt_post_send(ep->rc, &send, 1, &count), IBT_CHAN_HDL_INVALID);
	KUNIT_EXPECT_EQ(test, count, 0);
	EXPECT_STATUS(test, ibt_post_recv(ep->ud, &receive, 1, NULL), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_post_srq(srq, &receive, 1, NULL), IBT_SRQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_poll_cq(ep->recv_cq, &wc, 1, NULL), IBT_CQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_enable_cq_notify(ep->send_cq, 1), IBT_CQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_qp(ep->rc, 0, &info, NULL), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_initialize_qp(ep->rc, &info), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_flush_qp(ep->rc), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_recover_ud_channel(ep->ud), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_qp(ep->rc, &answer.qp), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_rc_channel(ep->rc, &answer.rc), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_ud_channel(ep->ud, &answer.ud), IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_ud_dest(ep->dest, &answer.dest), IBT_UD_DEST_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_ud_dest(ep->dest, 0, 0, NULL), IBT_UD_DEST_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_reply_ud_dest(ep->ud, ep->dest, 0, &wc, 0),
		      IBT_CHAN_HDL_INVALID);
	EXPECT_STATUS(test, ibt_alloc_pd(ep->hca, 0, &pd), IBT_HCA_HDL_INVALID);
	ibt_set_cq_handler(ep->send_cq, NULL, NULL);
}

static void null_handles_are_refused(struct kunit *test)
{
	static struct endpoint none;

	expect_invalid(test, &none, NULL);
	EXPECT_STATUS(test, ibt_free_pd(near.hca, NULL), IBT_PD_HDL_INVALID);
	EXPECT_STATUS(test, ibt_free_pd(NULL, near.pd), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_deregister_mr(near.hca, NULL), IBT_MR_HDL_INVALID);
	EXPECT_STATUS(test, ibt_free_cq(NULL), IBT_CQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_free_srq(NULL), IBT_SRQ_HDL_INVALID);
	EXPECT_STATUS(test, ibt_free_ud_dest(NULL), IBT_UD_DEST_HDL_INVALID);
	EXPECT_STATUS(test, ibt_free_qp(NULL), IBT_CHAN_HDL_INVALID);

	ibt_set_cq_private(NULL, test);
	ibtl_cm_set_chan_private(NULL, test);
	ibtl_cm_release_chan_private(NULL);
	ibtl_cm_wait_chan_private(NULL);
	KUNIT_EXPECT_FALSE(test, ibt_get_cq_private(NULL) || ibt_get_srq_private(NULL) ||
			   ibt_get_chan_private(NULL) || ibtl_cm_get_chan_private(NULL));
}

static void devices_without_verbs_are_not_supported(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_cq_attr_t attr = { .cq_size = 1 };
	ibt_hca_hdl_t hca[2];
	ib_guid_t *guids;
	ibt_pd_hdl_t pd;
	ibt_cq_hdl_t cq;
	uint_t i, count;

	NEED_RXE(test);
	plug_hca(test, GUID);
	KUNIT_ASSERT_EQ(test, shell("modprobe siw; rdma link add iw type siw netdev near0"), 0);
	count = ibt_get_hca_list(&guids);
	for (i = 0; i < 2; i++) {
		EXPECT_OK(test, ibt_open_hca(f->client->clnt, guids[i], &hca[i]));
		EXPECT_STATUS(test, ibt_alloc_pd(hca[i], 0, &pd), IBT_NOT_SUPPORTED);
		EXPECT_STATUS(test, ibt_alloc_cq(hca[i], &attr, &cq, NULL), IBT_NOT_SUPPORTED);
		EXPECT_OK(test, ibt_close_hca(hca[i]));
	}
	ibt_free_hca_list(guids, count);
	KUNIT_EXPECT_EQ(test, shell("rdma link delete iw"), 0);
}

/* Each holds garbage where the client sets nothing. */
static void partly_filled_arguments_work(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t rc;
	ibt_channel_hdl_t chan;
	ibt_chan_sizes_t got;
	ibt_cq_attr_t attr;
	ibt_cq_hdl_t cq;
	uint_t size;

	memset(&attr, 0xa5, sizeof(attr));
	attr.cq_size = 100;
	attr.cq_flags = IBT_CQ_HANDLER_IN_THREAD;
	ASSERT_OK(test, ibt_alloc_cq(near.hca, &attr, &cq, &size));
	KUNIT_EXPECT_GE(test, size, 100);

	memset(&rc, 0xa5, sizeof(rc));
	rc.rc_flags = IBT_ALL_SIGNALED;
	rc.rc_control = IBT_CEP_NO_FLAGS;
	rc.rc_hca_port_num = near.port;
	memset(&rc.rc_sizes, 0, offsetof(ibt_chan_sizes_t, cs_inline));
	rc.rc_scq = cq;
	rc.rc_rcq = cq;
	rc.rc_pd = near.pd;
	EXPECT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &rc, &chan, &got));
	KUNIT_EXPECT_TRUE(test, got.cs_sq && got.cs_rq && got.cs_sq_sgl && got.cs_rq_sgl);
	KUNIT_EXPECT_EQ(test, got.cs_inline, 0);

	EXPECT_OK(test, ibt_free_channel(chan));
	EXPECT_OK(test, ibt_free_cq(cq));
}

static long keep_writing(struct job *job)
{
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, IBT_WRC_RDMAW };
	ibt_status_t status;
	ibt_wc_t wc;

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ near.peer.buffer, near.peer.rkey };
	do {
		status = endpoint_post(&near, &wr, 0, SZ_8K);
		while (!ibt_poll_cq(near.send_cq, &wc, 1, NULL))
			atomic_add(!wc.wc_status, job->data);
		/* A model's queue never fills, since it has done a write when the post returns. */
		if (status == IBT_CHAN_FULL || pair_model)
			schedule_timeout_idle(1);
	} while (status != IBT_CHAN_HDL_INVALID && !READ_ONCE(job->stop));
	return status;
}

static void removal_during_traffic_leaves_safe_handles(struct kunit *test)
{
	ibt_send_wr_t datagram = ud_send(near.dest);
	static atomic_t writes;
	ibt_srq_hdl_t srq;
	struct job *job;
	ibt_wc_t wc;

	NEED_RDMA(test);
	srq = make_srq(test, near.pd);
	ibt_set_srq_private(srq, test);
	ibt_set_cq_private(near.send_cq, &near);
	ibt_set_chan_private(near.rc, &far);
	if (near.ud)
		EXPECT_OK(test, endpoint_post(&near, &datagram, 0, 8));
	job = start_job(test, keep_writing, &writes);
	WAIT_FOR(test, atomic_read(&writes) > 10);

	count_log_lines(test, "");
	KUNIT_ASSERT_EQ(test, delete_side(0), 0);
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "'listener' leaves "), 6);
	WAIT_FOR(test, READ_ONCE(job->done));
	EXPECT_STATUS(test, finish_job(test, job), IBT_CHAN_HDL_INVALID);

	/* The job has had the one status of the send queue's CQ. */
	EXPECT_STATUS(test, ibt_poll_cq(near.send_cq, &wc, 1, NULL), IBT_CQ_EMPTY);
	expect_invalid(test, &near, srq);
	EXPECT_STATUS(test, ibt_poll_cq(near.recv_cq, &wc, 1, NULL), IBT_CQ_EMPTY);
	KUNIT_EXPECT_PTR_EQ(test, ibt_get_srq_private(srq), (void *)test);
	KUNIT_EXPECT_PTR_EQ(test, ibt_get_cq_private(near.send_cq), (void *)&near);
	KUNIT_EXPECT_PTR_EQ(test, ibt_get_chan_private(near.rc), (void *)&far);

	/* In any order, and after the close. The SRQ is left for ibt_detach(). */
	EXPECT_OK(test, ibt_close_hca(near.hca));
	EXPECT_OK(test, ibt_free_pd(near.hca, near.pd));
	near.pd = NULL;
	EXPECT_OK(test, endpoint_destroy(&near));
	near.hca = NULL;
}

struct visit {
	struct endpoint ep;
	ibt_status_t on_attach;
	ibt_status_t on_detach;
};

static bool sees_gid(ibt_hca_hdl_t hca)
{
	struct ibt_sgid_info slot;

	return !ibt_query_sgid(hca, pair_port(), 0, &slot);
}

static void use_hca_in_handlers(struct listener *listener, const struct heard *event)
{
	struct visit *visit = listener->data;
	struct endpoint *ep = &visit->ep;

	if (event->code == IBT_HCA_ATTACH_EVENT)
		visit->on_attach = ibt_open_hca(listener->clnt, event->guid, &ep->hca) ?:
				   COMES_TRUE(sees_gid(ep->hca)) ? create_endpoint(ep) :
								   IBT_FAILURE;
	if (event->code == IBT_HCA_DETACH_EVENT)
		visit->on_detach = endpoint_destroy(ep) ?: create_endpoint(ep) ?:
				   endpoint_destroy(ep) ?: ibt_close_hca(ep->hca);
}

static void handlers_make_and_free_resources(struct kunit *test)
{
	struct visit *visit = kunit_kzalloc(test, sizeof(*visit), GFP_KERNEL);
	struct listener *listener = listen_as(test, IBT_GENERIC);

	KUNIT_ASSERT_NOT_NULL(test, visit);
	*visit = (struct visit){ { .port = pair_port(), .size = SZ_4K }, IBT_FAILURE, IBT_FAILURE };
	KUNIT_ASSERT_EQ(test, delete_side(1), 0);
	listener->data = visit;
	WRITE_ONCE(listener->react, use_hca_in_handlers);

	KUNIT_ASSERT_EQ(test, add_side(1), 0);
	KUNIT_EXPECT_EQ(test, next_event(test, listener)->code, IBT_HCA_ATTACH_EVENT);
	EXPECT_OK(test, visit->on_attach);
	count_log_lines(test, "");
	KUNIT_ASSERT_EQ(test, delete_side(1), 0);
	EXPECT_OK(test, visit->on_detach);
	KUNIT_EXPECT_EQ(test, count_log_lines(test, "ibtl: "), 0);
}

static struct kunit_case resources_cases[] = {
	KUNIT_CASE(close_is_refused_and_each_kind_is_counted),
	KUNIT_CASE(count_that_grows_leaves_no_tail),
	KUNIT_CASE(what_others_need_is_not_freed),
	KUNIT_CASE(bad_requests_store_null_and_change_nothing),
	KUNIT_CASE(null_handles_are_refused),
	KUNIT_CASE(devices_without_verbs_are_not_supported),
	KUNIT_CASE(partly_filled_arguments_work),
	KUNIT_CASE(removal_during_traffic_leaves_safe_handles),
	KUNIT_CASE(handlers_make_and_free_resources),
	{}
};

PAIR_SUITE("ibtl_verbs_", resources);
