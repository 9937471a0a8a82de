// SPDX-License-Identifier: GPL-2.0-only
/* Failed reads, lost events, the timer and the netdev notifier. */

#include <linux/rtnetlink.h>
#include <rdma/ib_cache.h>

#include "fixture/fixture.h"

static const enum swhca_link roce = SWHCA_ROCE;

static void fail_port_1(struct swhca *hca)
{
	hca->ports[1].query_error = -EIO;
}

static void port_that_fails_during_add_is_unknown_until_a_retry(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 2, NULL, 4, 4 });
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	u16 pkey;

	hca->before_clients = fail_port_1;
	plug(test, hca);
	next_event(test, f->client);
	handle = open_hca(test, f->client, OTHER_GUID);

	KUNIT_EXPECT_EQ(test, cached_port(test, OTHER_GUID, 1)->p_linkstate, IBT_PORT_UNKNOWN);
	KUNIT_EXPECT_TRUE(test, port_ext(test, handle, 1).stale);
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/1/state"), "UNKNOWN\n");
	EXPECT_STATUS(test, ibt_index2pkey(handle, 1, 0, &pkey), IBT_PKEY_IX_INVALID);
	KUNIT_EXPECT_TRUE(test, is_active(handle, 2));

	hca->ports[1].query_error = 0;
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_EVENT_PORT_UP);
	KUNIT_EXPECT_FALSE(test, port_ext(test, handle, 1).stale);
	EXPECT_OK(test, ibt_index2pkey(handle, 1, 0, &pkey));
}

static void failed_read_keeps_the_old_data_until_a_retry(struct kunit *test)
{
	struct fixture *f = test->priv;
	u64 generation = port_ext(test, f->handle, 1).generation;
	ibt_hca_portinfo_t *info;
	uint_t nports, size;

	fail_port_1(f->hca);
	f->hca->ports[1].attr.state = IB_PORT_DOWN;
	ASSERT_OK(test, ibt_query_hca_ports(f->handle, 1, &info, &nports, &size));
	KUNIT_EXPECT_EQ(test, info->p_linkstate, IBT_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, info->p_pkey_tbl[0], 0xffff);
	ibt_free_portinfo(info, size);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/stale"), "1\n");

	refresh(test, f->handle);
	KUNIT_EXPECT_EQ(test, port_ext(test, f->handle, 1).generation, generation + 1);

	f->hca->ports[1].query_error = 0;
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_ERROR_PORT_DOWN, 1 });
	KUNIT_EXPECT_FALSE(test, port_ext(test, f->handle, 1).stale);
}

/* Lower bounds only: a slow machine makes the pauses longer, never shorter. */
static void retries_back_off(struct kunit *test)
{
	struct fixture *f = test->priv;
	int before = queries(f->hca, 1);
	unsigned long start = jiffies;

	set_poll_ms(test, "1");
	fail_port_1(f->hca);
	refresh(test, f->handle);
	WAIT_FOR(test, queries(f->hca, 1) >= before + 6);
	KUNIT_EXPECT_GE(test, jiffies_to_msecs(jiffies - start), 500);
}

static long refresh_job(struct job *job)
{
	ibt_hca_portinfo_t *info;
	uint_t nports, size;
	ibt_status_t status = ibt_query_hca_ports(job->data, 1, &info, &nports, &size);

	if (status == IBT_SUCCESS)
		ibt_free_portinfo(info, size);
	return status;
}

/* Returns with a refresh of port 1 that has taken its reading and cannot finish. */
static struct job *stall_refresh(struct kunit *test)
{
	struct fixture *f = test->priv;
	int before = queries(f->hca, 1);
	struct job *job;

	swhca_stall(f->hca, true);
	job = start_job(test, refresh_job, f->handle);
	WAIT_FOR(test, queries(f->hca, 1) > before);
	return job;
}

/* ib_core passes SM_CHANGE on without a query of its own. */
static void burst_during_a_refresh_is_merged_and_not_lost(struct kunit *test)
{
	struct job *job = stall_refresh(test);
	struct fixture *f = test->priv;
	int i, before = queries(f->hca, 1);

	for (i = 0; i < 1000; i++) {
		f->hca->ports[1].attr.sm_lid = 2 + i;
		swhca_event(f->hca, 1, IB_EVENT_SM_CHANGE);
	}
	swhca_stall(f->hca, false);
	EXPECT_OK(test, finish_job(test, job));

	EXPECT_EVENTS(test, f->client, f->hca,
		      { IBT_PORT_CHANGE_EVENT, 1, IBT_PORT_CHANGE_SM_LID });
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_sm_lid, 1001);
	KUNIT_EXPECT_LT(test, queries(f->hca, 1) - before, 10);
}

static void slow_driver_delays_no_lookup_file_or_open(struct kunit *test)
{
	struct fixture *f = test->priv;

	stall_refresh(test);
	EXPECT_OK(test, ibt_get_port_state(f->handle, 1, NULL, NULL));
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_base_lid, 0x11);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/state"), "ACTIVE\n");
	open_hca(test, listen_as(test, IBT_GENERIC), guid_of(plug_hca(test, OTHER_GUID)));
}

static void removal_waits_for_a_call_in_the_driver(struct kunit *test)
{
	struct job *call = stall_refresh(test);
	struct fixture *f = test->priv;
	struct job *removal = start_job(test, unregister_job, f->hca);

	WAIT_FOR(test, !hca_dir(test, GUID));
	KUNIT_EXPECT_FALSE(test, READ_ONCE(removal->done));
	swhca_stall(f->hca, false);
	EXPECT_OK(test, finish_job(test, call));
	finish_job(test, removal);
}

static void fatal_error_shows_although_another_port_is_stuck(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_portinfo_t *info;
	uint_t nports, size;

	stall_refresh(test);
	swhca_event(f->hca, 0, IB_EVENT_DEVICE_FATAL);
	ASSERT_OK(test, ibt_query_hca_ports(f->handle, 2, &info, &nports, &size));
	KUNIT_EXPECT_EQ(test, info->p_linkstate, IBT_PORT_DOWN);
	ibt_free_portinfo(info, size);

	swhca_stall(f->hca, false);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_ERROR_LOCAL_CATASTROPHIC);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->port, 1);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->port, 2);
}

/* ib_core passes neither event on unless its own query works. */
static void latched_events_survive_a_failed_read(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct swhca_port *port = &f->hca->ports[1];

	port->query_error = -EIO;
	port->spared_queries = 1;
	swhca_event(f->hca, 1, IB_EVENT_CLIENT_REREGISTER);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_CLNT_REREG_EVENT);
	KUNIT_EXPECT_TRUE(test, port_ext(test, f->handle, 1).stale);

	port = &f->hca->ports[2];
	port->query_error = -EIO;
	port->spared_queries = 1;
	swhca_event(f->hca, 2, IB_EVENT_PORT_ERR);
	WAIT_FOR(test, port_ext(test, f->handle, 2).stale);
	port->query_error = 0;
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_EVENT_PORT_UP, 2 });
}

static void timer_finds_the_gid_change_that_ib_core_keeps_quiet(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ibt_sgid_info slot;

	swhca_set_gid(f->hca, 2, 3, SWHCA_PREFIX, 0xa11a5);
	swhca_event(f->hca, 2, IB_EVENT_GID_CHANGE);
	EXPECT_STATUS(test, ibt_query_sgid(f->handle, 2, 3, &slot), IBT_SGID_INVALID);

	set_poll_ms(test, "20");
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_PORT_CHANGE_EVENT, 2, IBT_PORT_CHANGE_SGID });
	EXPECT_OK(test, ibt_query_sgid(f->handle, 2, 3, &slot));

	swhca_set_gid(f->hca, 2, 3, SWHCA_PREFIX, 0);
	swhca_event(f->hca, 2, IB_EVENT_GID_CHANGE);
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_PORT_CHANGE_EVENT, 2, IBT_PORT_CHANGE_SGID });
}

static const struct link_case {
	const char *name;
	enum swhca_link link;
} links[] = {
	{ "InfiniBand", SWHCA_IB },
	{ "OPA", SWHCA_OPA },
	{ "RoCE", SWHCA_ROCE },
	{ "iWARP", SWHCA_IWARP },
	{ "other", SWHCA_OTHER },
};

NAMED_PARAMS(links);

static bool has_pkey(ibt_hca_hdl_t handle, u16 pkey)
{
	u16 index;

	return !ibt_pkey2index(handle, 1, pkey, &index);
}

static bool has_gid(ibt_hca_hdl_t handle, u64 guid)
{
	struct ibt_sgid_info slot;

	return !ibt_query_sgid(handle, 1, 1, &slot) && slot.gid.gid_guid == guid;
}

/* Port 2 is down, so it is asked at each tick, and serves as the clock. */
static int ticks_since(struct swhca *hca, int start)
{
	return queries(hca, 2) - start;
}

static void change_silently(struct kunit *test, struct swhca *hca, ibt_hca_hdl_t handle, u16 value,
			    int attr_ticks, int table_ticks)
{
	struct swhca_port *port = &hca->ports[1];
	int start = queries(hca, 2);

	port->attr.lid = value;
	port->pkeys[1] = value;
	swhca_set_gid(hca, 1, 1, SWHCA_PREFIX, value);

	WAIT_FOR(test, port_ext(test, handle, 1).lid == value);
	KUNIT_EXPECT_LE(test, ticks_since(hca, start), attr_ticks);
	WAIT_FOR(test, port->link == SWHCA_IWARP || has_pkey(handle, value));
	WAIT_FOR(test, port->link == SWHCA_ROCE || has_gid(handle, value));
	KUNIT_EXPECT_LE(test, ticks_since(hca, start), table_ticks);
}

/* Several times over, so that it is not the one look after arrival that finds them. */
static void timer_finds_what_no_event_tells_of(struct kunit *test)
{
	const struct link_case *row = test->param_value;
	enum swhca_link both[] = { row->link, row->link };
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 2, both, 4, 4 });
	ibt_hca_hdl_t handle;
	u16 value;

	hca->ports[2].attr.state = IB_PORT_DOWN;
	handle = plug_and_open(test, hca);
	set_poll_ms(test, "20");
	for (value = 1; value <= 2; value++)
		change_silently(test, hca, handle, value, 10, 60);

	hca->ports[1].attr.state = IB_PORT_ARMED;
	WAIT_FOR(test, !is_active(handle, 1));
	/* Slow enough that a busy machine still sees each tick. */
	set_poll_ms(test, "300");
	for (; value <= 5; value++)
		change_silently(test, hca, handle, value, 3, 3);
	hca->ports[1].attr.state = IB_PORT_ACTIVE;
	WAIT_FOR(test, is_active(handle, 1));
}

static void tables_stay_right_while_ib_core_has_the_old_ones(struct kunit *test)
{
	struct fixture *f = test->priv;
	u16 pkey;

	f->hca->ports[1].pkeys[1] = 0x8005;
	swhca_set_gid(f->hca, 1, 1, SWHCA_PREFIX, 5);
	set_poll_ms(test, "1");
	WAIT_FOR(test, has_pkey(f->handle, 0x8005) && has_gid(f->handle, 5));
	set_poll_ms(test, "0");
	KUNIT_EXPECT_EQ(test, ib_get_cached_pkey(&f->hca->ibdev, 1, 1, &pkey), 0);
	KUNIT_EXPECT_EQ(test, pkey, 0);

	refresh(test, f->handle);
	KUNIT_EXPECT_TRUE(test, has_pkey(f->handle, 0x8005));
	KUNIT_EXPECT_TRUE(test, has_gid(f->handle, 5));
}

static void downs_are_counted_also_if_unseen(struct kunit *test)
{
	struct fixture *f = test->priv;
	time64_t began = ktime_get_real_seconds(), changed;

	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);
	set_state(f->hca, 1, IB_PORT_INIT);
	refresh(test, f->handle);
	set_state(f->hca, 1, IB_PORT_ACTIVE);
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_EVENT_PORT_UP, 1 });
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/downs"), "1\n");

	swhca_event(f->hca, 1, IB_EVENT_PORT_ERR);
	next_event(test, f->client);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/downs"), "2\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/2/downs"), "0\n");
	KUNIT_ASSERT_EQ(test, kstrtos64(hca_file(test, GUID, "ports/1/state_changed"), 10,
					&changed), 0);
	KUNIT_EXPECT_GE(test, changed, began);
	KUNIT_EXPECT_LE(test, changed, ktime_get_real_seconds() + 1);
}

static void driver_that_sends_no_events_is_polled(struct kunit *test)
{
	static const enum swhca_link other = SWHCA_OTHER;
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, &other, 1, 1 });
	ibt_hca_hdl_t handle;
	int i;

	hca->ibdev.ops.driver_id = RDMA_DRIVER_EFA;
	handle = plug_and_open(test, hca);
	set_poll_ms(test, "10");
	for (i = 0; i < 4; i++) {
		hca->ports[1].attr.state = i % 2 ? IB_PORT_ACTIVE : IB_PORT_DOWN;
		WAIT_FOR(test, is_active(handle, 1) == i % 2);
	}
}

static void netdev_change_refreshes_its_own_port(struct kunit *test)
{
	static const enum swhca_link both[] = { SWHCA_ROCE, SWHCA_ROCE };
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 2, both, 1, 4 });
	ibt_hca_hdl_t handle = plug_and_open(test, hca);
	int before = queries(hca, 2);

	hca->ports[1].attr.active_mtu = IB_MTU_512;
	rtnl_lock();
	KUNIT_EXPECT_EQ(test, dev_set_mtu(hca->ports[1].ndev, 600), 0);
	rtnl_unlock();

	WAIT_FOR(test, port_ext(test, handle, 1).active_mtu == 512);
	KUNIT_EXPECT_EQ(test, queries(hca, 2), before);
}

/* The software HCA stays active and sends nothing, like a driver that is asked too late. */
static void netdev_flap_gives_an_up_event(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, &roce, 1, 4 });
	struct fixture *f = test->priv;

	plug(test, hca);
	next_event(test, f->client);
	open_hca(test, f->client, OTHER_GUID);

	rtnl_lock();
	dev_close(hca->ports[1].ndev);
	KUNIT_EXPECT_EQ(test, dev_open(hca->ports[1].ndev, NULL), 0);
	rtnl_unlock();
	while (next_event(test, f->client)->code != IBT_EVENT_PORT_UP)
		;
}

static void counters_tell_events_failures_and_the_timer_apart(struct kunit *test)
{
	struct fixture *f = test->priv;
	int before;

	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/refreshes"), "2\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/timer_catches"), "0\n");

	set_poll_ms(test, "1");
	f->hca->ports[1].attr.state = IB_PORT_ACTIVE;
	next_event(test, f->client);
	before = queries(f->hca, 1);
	WAIT_FOR(test, queries(f->hca, 1) >= before + 2);
	set_poll_ms(test, "0");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/timer_catches"), "1\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/failed_reads"), "0\n");

	fail_port_1(f->hca);
	refresh(test, f->handle);
	KUNIT_EXPECT_STRNEQ(test, hca_file(test, GUID, "ports/1/failed_reads"), "0\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/2/failed_reads"), "0\n");
}

static void poll_ms_refuses_what_is_no_number(struct kunit *test)
{
	char text[16];

	KUNIT_EXPECT_EQ(test, write_text(POLL_MS_FILE, "-1"), -EINVAL);
	KUNIT_EXPECT_EQ(test, write_text(POLL_MS_FILE, "soon"), -EINVAL);
	KUNIT_ASSERT_GT(test, read_text(POLL_MS_FILE, text, sizeof(text)), 0);
	KUNIT_EXPECT_STREQ(test, text, "0\n");
}

static struct kunit_case refresh_cases[] = {
	KUNIT_CASE(port_that_fails_during_add_is_unknown_until_a_retry),
	KUNIT_CASE(failed_read_keeps_the_old_data_until_a_retry),
	KUNIT_CASE(retries_back_off),
	KUNIT_CASE(burst_during_a_refresh_is_merged_and_not_lost),
	KUNIT_CASE(slow_driver_delays_no_lookup_file_or_open),
	KUNIT_CASE(removal_waits_for_a_call_in_the_driver),
	KUNIT_CASE(fatal_error_shows_although_another_port_is_stuck),
	KUNIT_CASE(latched_events_survive_a_failed_read),
	KUNIT_CASE(timer_finds_the_gid_change_that_ib_core_keeps_quiet),
	KUNIT_CASE_PARAM(timer_finds_what_no_event_tells_of, links_gen_params),
	KUNIT_CASE(tables_stay_right_while_ib_core_has_the_old_ones),
	KUNIT_CASE(downs_are_counted_also_if_unseen),
	KUNIT_CASE(driver_that_sends_no_events_is_polled),
	KUNIT_CASE(netdev_change_refreshes_its_own_port),
	KUNIT_CASE(netdev_flap_gives_an_up_event),
	KUNIT_CASE(counters_tell_events_failures_and_the_timer_apart),
	KUNIT_CASE(poll_ms_refuses_what_is_no_number),
	{}
};

IBTL_SUITE(refresh, fixture_init_open);
