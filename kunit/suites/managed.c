// SPDX-License-Identifier: GPL-2.0-only
/* Managed clients. */

#include "fixture/fixture.h"

#define THIRD_GUID UNKNOWN_GUID

/* It writes down what it is told, such as "+a1 a1/1:200,0 -a1 ". That a1 is from the GUID. */
static struct recorder {
	ibt_clnt_hdl_t clnt;
	u64 declined;
	u64 blocked_in_add;
	u64 blocked_in_remove;
	bool unregisters_on_event;
	size_t len;
	char buffer[256];
} recorder;

static DEFINE_SPINLOCK(text_lock);

static __printf(1, 2) void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	spin_lock(&text_lock);
	recorder.len += vscnprintf(recorder.buffer + recorder.len,
				   sizeof(recorder.buffer) - recorder.len, format, args);
	spin_unlock(&text_lock);
	va_end(args);
}

static u8 name_of(ibt_hca_hdl_t hca)
{
	return ibt_hca_handle_to_guid(hca) >> 16;
}

static bool has_noted(const char *text)
{
	bool same;

	spin_lock(&text_lock);
	same = !strcmp(recorder.buffer, text);
	spin_unlock(&text_lock);
	return same;
}

static int add(void *priv, ibt_hca_hdl_t hca)
{
	u64 guid = ibt_hca_handle_to_guid(hca);

	note("+%x ", name_of(hca));
	if (!COMES_TRUE(READ_ONCE(recorder.blocked_in_add) != guid))
		note("timeout ");
	return guid == recorder.declined ? -ENODEV : 0;
}

static void remove(void *priv, ibt_hca_hdl_t hca)
{
	note("-%x ", name_of(hca));
	if (!COMES_TRUE(READ_ONCE(recorder.blocked_in_remove) != ibt_hca_handle_to_guid(hca)) ||
	    !ibt_hca_ib_device(hca))
		note("too late ");
}

static void port_change(void *priv, ibt_hca_hdl_t hca, u32 port, ibt_async_code_t code,
			ibt_port_change_t changes)
{
	note("%x/%u:%x,%x ", name_of(hca), port, code, changes);
	if (recorder.unregisters_on_event) {
		ibt_unregister_client(recorder.clnt);
		note("returned ");
	}
}

static void other_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	note("%x:%x ", name_of(hca), code);
}

static const struct ibt_managed_client recording_client = {
	.name = "recorder",
	.add = add,
	.remove = remove,
	.port_change = port_change,
	.event = other_event,
};

static long register_job(struct job *job)
{
	return ibt_register_client(&recording_client, NULL, &recorder.clnt);
}

static long unregister_client_job(struct job *job)
{
	ibt_unregister_client(recorder.clnt);
	return 0;
}

#define EXPECT_NOTED(test, text)				\
do {								\
	(void)COMES_TRUE(has_noted(text));			\
	KUNIT_ASSERT_STREQ(test, (char *)recorder.buffer, text);\
} while (0)

static void each_hca_is_added_and_removed_once(struct kunit *test)
{
	struct swhca *second = plug_hca(test, OTHER_GUID);

	ASSERT_OK(test, register_job(NULL));
	KUNIT_EXPECT_TRUE(test, has_noted("+a1 +b2 "));
	plug_hca(test, THIRD_GUID);
	EXPECT_NOTED(test, "+a1 +b2 +ee ");
	swhca_unregister(second);
	KUNIT_EXPECT_TRUE(test, has_noted("+a1 +b2 +ee -b2 "));
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "client_modules"),
			   "ibtl_fixture listener\nibtl_kunit recorder\n");

	ibt_unregister_client(recorder.clnt);
	KUNIT_EXPECT_TRUE(test, has_noted("+a1 +b2 +ee -b2 -ee -a1 "));
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "clients"), "listener\n");
}

static void events_reach_their_callbacks(struct kunit *test)
{
	struct fixture *f = test->priv;

	ASSERT_OK(test, register_job(NULL));
	set_state(f->hca, 2, IB_PORT_DOWN);
	EXPECT_NOTED(test, "+a1 a1/2:200,0 ");
	f->hca->ports[1].pkeys[1] = 0x8005;
	swhca_event(f->hca, 1, IB_EVENT_PKEY_CHANGE);
	EXPECT_NOTED(test, "+a1 a1/2:200,0 a1/1:100000,2 ");
	swhca_event(f->hca, 0, IB_EVENT_DEVICE_FATAL);
	EXPECT_NOTED(test, "+a1 a1/2:200,0 a1/1:100000,2 a1:400 a1/1:200,0 ");
}

/* The second goes and comes again, and the third arrives, before their turn has come. */
static void hcas_that_come_and_go_while_it_registers_count_once(struct kunit *test)
{
	struct swhca *second = plug_hca(test, OTHER_GUID);
	struct fixture *f = test->priv;
	struct job *job;

	recorder.blocked_in_add = GUID;
	job = start_job(test, register_job, NULL);
	EXPECT_NOTED(test, "+a1 ");
	swhca_unregister(second);
	plug_hca(test, OTHER_GUID);
	EXPECT_NOTED(test, "+a1 +b2 ");
	plug_hca(test, THIRD_GUID);
	EXPECT_NOTED(test, "+a1 +b2 +ee ");

	/* The fixture's client is the older, so the event is now waiting for the add callback. */
	set_state(f->hca, 1, IB_PORT_DOWN);
	while (next_event(test, f->client)->code != IBT_ERROR_PORT_DOWN)
		;
	KUNIT_EXPECT_TRUE(test, has_noted("+a1 +b2 +ee "));
	WRITE_ONCE(recorder.blocked_in_add, 0);
	EXPECT_OK(test, finish_job(test, job));
	EXPECT_NOTED(test, "+a1 +b2 +ee a1/1:200,0 ");
}

static void declined_hca_is_closed_and_not_heard_of(struct kunit *test)
{
	struct fixture *f = test->priv;

	recorder.declined = GUID;
	ASSERT_OK(test, register_job(NULL));
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "clients"), "listener\n");
	set_state(f->hca, 1, IB_PORT_DOWN);
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_ERROR_PORT_DOWN, 1 });
	ibt_unregister_client(recorder.clnt);
	KUNIT_EXPECT_TRUE(test, has_noted("+a1 "));
}

static void removal_waits_for_the_remove_callback_of_an_unregistering(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct job *leaving, *removal;

	ASSERT_OK(test, register_job(NULL));
	EXPECT_OK(test, ibt_close_hca(f->handle));
	recorder.blocked_in_remove = GUID;
	leaving = start_job(test, unregister_client_job, NULL);
	EXPECT_NOTED(test, "+a1 -a1 ");

	removal = start_job(test, unregister_job, f->hca);
	WAIT_FOR(test, ibt_open_hca(f->client->clnt, GUID, &f->handle) == IBT_HCA_BUSY_DETACHING ||
		 ibt_close_hca(f->handle));
	WAIT_FOR(test, is_asleep(removal));
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/removing"), "1\n");
	WRITE_ONCE(recorder.blocked_in_remove, 0);
	finish_job(test, leaving);
	finish_job(test, removal);
	KUNIT_EXPECT_STREQ(test, (char *)recorder.buffer, "+a1 -a1 ");
}

static void unregistering_from_a_callback_ends_afterwards(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	struct job *again;

	recorder.unregisters_on_event = true;
	recorder.blocked_in_remove = GUID;
	ASSERT_OK(test, register_job(NULL));
	set_state(f->hca, 1, IB_PORT_DOWN);
	EXPECT_NOTED(test, "+a1 a1/1:200,0 returned -a1 ");

	again = start_job(test, unregister_client_job, NULL);
	WAIT_FOR(test, is_asleep(again));
	WRITE_ONCE(recorder.blocked_in_remove, 0);
	finish_job(test, again);
	EXPECT_STATUS(test, ibt_hca_guid_to_handle(recorder.clnt, GUID, &handle),
		      IBT_INVALID_PARAM);
}

static void bad_arguments_and_the_other_kind_of_call_are_refused(struct kunit *test)
{
	struct ibt_managed_client bare = {};
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	ibt_clnt_hdl_t clnt;

	EXPECT_STATUS(test, ibt_register_client(NULL, NULL, &clnt), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_register_client(&bare, NULL, &clnt), IBT_INVALID_PARAM);
	bare.name = "bare";
	EXPECT_STATUS(test, ibt_register_client(&bare, NULL, NULL), IBT_INVALID_PARAM);
	bare.class = IBT_CM;
	EXPECT_STATUS(test, ibt_register_client(&bare, NULL, &clnt), IBT_INVALID_PARAM);
	bare.class = 0;
	ASSERT_OK(test, (ibt_register_client)(&bare, NULL, &recorder.clnt));

	EXPECT_STATUS(test, ibt_open_hca(recorder.clnt, GUID, &handle), IBT_ILLEGAL_OP);
	ASSERT_OK(test, ibt_hca_guid_to_handle(recorder.clnt, GUID, &handle));
	EXPECT_STATUS(test, ibt_close_hca(handle), IBT_ILLEGAL_OP);
	EXPECT_STATUS(test, ibt_detach(recorder.clnt), IBT_ILLEGAL_OP);
	ibt_unregister_client(NULL);
	ibt_unregister_client(f->client->clnt);

	set_state(f->hca, 1, IB_PORT_DOWN);
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_ERROR_PORT_DOWN, 1 });
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "client_modules"),
			   "ibtl_fixture listener\n- bare\n");
}

static int managed_init(struct kunit *test)
{
	recorder = (struct recorder){};
	return fixture_init_open(test);
}

static void managed_exit(struct kunit *test)
{
	WRITE_ONCE(recorder.blocked_in_add, 0);
	WRITE_ONCE(recorder.blocked_in_remove, 0);
	fixture_let_go(test);
	ibt_unregister_client(recorder.clnt);
	fixture_exit(test);
}

static struct kunit_case managed_cases[] = {
	KUNIT_CASE(each_hca_is_added_and_removed_once),
	KUNIT_CASE(events_reach_their_callbacks),
	KUNIT_CASE(hcas_that_come_and_go_while_it_registers_count_once),
	KUNIT_CASE(declined_hca_is_closed_and_not_heard_of),
	KUNIT_CASE(removal_waits_for_the_remove_callback_of_an_unregistering),
	KUNIT_CASE(unregistering_from_a_callback_ends_afterwards),
	KUNIT_CASE(bad_arguments_and_the_other_kind_of_call_are_refused),
	{}
};

IBTL_SUITE_ON(managed, managed_init, managed_exit);
