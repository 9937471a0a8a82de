// SPDX-License-Identifier: GPL-2.0-only
/* A device or a client goes. The torture runs these too, with ib_cm loaded before ibtl. */

#include <linux/vmalloc.h>

#include "sides.h"

#define REQ IBT_CM_EVENT_REQ_RCV

static ibt_status_t rebound;

static void watch_far(struct listener *listener, const struct heard *event)
{
	if (event->guid != pair_guid(1))
		return;
	if (event->code == IBT_HCA_DETACH_EVENT)
		note(&server, "detach ");
	if (event->code != IBT_HCA_ATTACH_EVENT)
		return;

	/* ib_core may be still filling in the GIDs. */
	(void)COMES_TRUE((rebound = ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &server,
						     NULL)) != IBT_INVALID_PARAM);
	note(&server, "bound ");
}

static void device_goes_with_a_listener_a_connection_and_a_request(struct kunit *test)
{
	static struct side asker, asked;
	ibt_rc_chan_alloc_args_t near_args = rc_args(&near), far_args = rc_args(&far);
	ibt_cm_proceed_reply_t reply = {};
	struct fixture *f = test->priv;
	u8 how = 0;

	establish(test);
	memset(&asker, 0, sizeof(asker));
	asked = (struct side){ .answers[REQ] = IBT_CM_DEFER };
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &near_args, &asker.chan, NULL) ?:
			ibt_alloc_rc_channel(far.hca, 0, &far_args, &reply.rep.cm_channel, NULL));
	ASSERT_OK(test, ibt_unbind_all_services(service) ?:
			ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &asked, NULL));
	open_args.oc_cm_clnt_private = &asker;
	ASSERT_OK(test, ibt_open_rc_channel(asker.chan, 0, IBT_NONBLOCKING, &open_args, NULL));
	EXPECT_HEARD(test, &asked, "REQ ");

	WRITE_ONCE(f->client->react, watch_far);
	KUNIT_ASSERT_EQ(test, delete_side(1), 0);
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ EST CLOSED(ABORT) detach ");
	KUNIT_EXPECT_STREQ(test, (char *)asked.text, "REQ ");
	EXPECT_HEARD(test, &client, "REP EST CLOSED(DREQ) ");
	EXPECT_HEARD(test, &asker, "FAILED(got,REQ,CONSUMER) ");
	KUNIT_EXPECT_NOT_NULL(test, strstr(cm_file(test, "listeners"), " REMOVED "));

	EXPECT_OK(test, close_side(&server, IBT_BLOCKING, &how));
	KUNIT_EXPECT_EQ(test, how, IBT_CM_CLOSED_ALREADY);
	EXPECT_STATUS(test, ibt_cm_delay(IBT_CM_DELAY_REQ, session_of(&asked, REQ), 1, NULL, 0),
		      IBT_CHAN_STATE_INVALID);
	EXPECT_OK(test,
		  ibt_cm_proceed(REQ, session_of(&asked, REQ), IBT_CM_ACCEPT, &reply, NULL, 0));
	EXPECT_HEARD(test, &asked, "REQ FAILED(sent,REQ,ABORT) ");
	EXPECT_OK(test, ibt_free_channel(reply.rep.cm_channel));

	*server.text = '\0';
	server.answers[REQ] = IBT_CM_NO_RESOURCE;
	KUNIT_ASSERT_EQ(test, add_side(1), 0);
	EXPECT_HEARD(test, &server, "bound ");
	EXPECT_OK(test, rebound);
	*asker.text = '\0';
	EXPECT_OK(test, ibt_open_rc_channel(asker.chan, 0, IBT_NONBLOCKING, &open_args, NULL));
	EXPECT_HEARD(test, &asker, "FAILED(got,REQ,NO_RESC) ");
	EXPECT_OK(test, ibt_free_channel(asker.chan));
	WRITE_ONCE(f->client->react, NULL);
}

static long delete_job(struct job *job)
{
	return delete_side(job->data == &server);
}

static void removal_waits_for_a_handler_whose_answer_then_fails(struct kunit *test)
{
	struct job *job;

	server.blocked_in = REQ;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &server, "REQ ");
	job = start_job(test, delete_job, &server);
	EXPECT_HEARD(test, &client, "FAILED(got,REQ,CONSUMER) ");
	KUNIT_EXPECT_FALSE(test, READ_ONCE(job->done));
	EXPECT_STATUS(test, ibt_bind_service(service, far.self.gid, NULL, NULL, NULL),
		      IBT_HCA_BUSY_DETACHING);
	WRITE_ONCE(server.blocked_in, 0);
	KUNIT_EXPECT_EQ(test, finish_job(test, job), 0);
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ FAILED(sent,REQ,ABORT) ");
}

static long open_job(struct job *job)
{
	return open_blocking();
}

static void removal_ends_an_open_whose_reply_is_unanswered(struct kunit *test)
{
	struct job *job;

	client.answers[IBT_CM_EVENT_REP_RCV] = IBT_CM_DEFER;
	job = start_job(test, open_job, NULL);
	EXPECT_HEARD(test, &client, "REP ");
	KUNIT_ASSERT_EQ(test, delete_side(0), 0);
	KUNIT_EXPECT_STREQ(test, (char *)client.text, "REP CLOSED(ABORT) ");
	EXPECT_STATUS(test, finish_job(test, job), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_ABORT);
	EXPECT_OK(test, ibt_cm_proceed(IBT_CM_EVENT_REP_RCV,
				       session_of(&client, IBT_CM_EVENT_REP_RCV), 0, NULL, NULL,
				       0));
	EXPECT_STATUS(test, open_blocking(), IBT_CHAN_HDL_INVALID);
}

static void what_a_client_leaves_is_closed_silently(struct kunit *test)
{
	const struct ibt_managed_client ops = { .name = "careless" };
	ibt_srv_desc_t desc = { .sd_handler = side_handler };
	static struct endpoint ep;
	ibt_clnt_hdl_t careless;
	ibt_srv_hdl_t left;

	ep = (struct endpoint){ .port = 1, .size = PAGE_SIZE };
	ASSERT_OK(test, ibt_register_client(&ops, NULL, &careless));
	ASSERT_OK(test, ibt_hca_guid_to_handle(careless, pair_guid(1), &ep.hca) ?:
		  endpoint_create(&ep));
	ASSERT_OK(test, ibt_register_service(careless, &desc, SID + 1, 1, &left, NULL) ?:
			ibt_bind_service(left, ipv4_gid(FAR_IP), NULL, &server, NULL));
	ASSERT_OK(test, ibt_free_channel(xchg(&server.chan, ep.rc)));
	path.pi_sid = SID + 1;
	establish(test);

	server.chan = NULL;
	ibt_unregister_client(careless);
	vfree(ep.buffer);
	EXPECT_HEARD(test, &client, "REP EST CLOSED(DREQ) ");
	KUNIT_EXPECT_NULL(test, strstr(cm_file(test, "listeners"), "careless"));
	WAIT_FOR(test, !*cm_file(test, "connections"));
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ EST ");
}

static struct kunit_case conn_removal_cases[] = {
	KUNIT_CASE(device_goes_with_a_listener_a_connection_and_a_request),
	KUNIT_CASE(removal_waits_for_a_handler_whose_answer_then_fails),
	KUNIT_CASE(removal_ends_an_open_whose_reply_is_unanswered),
	KUNIT_CASE(what_a_client_leaves_is_closed_silently),
	{}
};

CONN_SUITE(conn_removal);

static struct kunit_case older_cm_cases[] = {
	KUNIT_CASE(device_goes_with_a_listener_a_connection_and_a_request),
	KUNIT_CASE(removal_waits_for_a_handler_whose_answer_then_fails),
	{}
};

CONN_TORTURE_SUITE(older_cm);
