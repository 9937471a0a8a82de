// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes each allocation of a call fail in turn; kmemleak finds what is left.
 * failslab must have ignore-gfp-wait turned off.
 */

#include "torture.h"

/*
 * Whether to go on after a try that gave @status. The allocator may get over a
 * failure by itself, so only a try that met none is the last.
 */
static bool try_next(struct kunit *test, ibt_status_t status, bool *refused)
{
	bool failed = hit();

	EXPECT_STATUS(test, status, failed && status ? IBT_INSUFF_KERNEL_RESOURCE : IBT_SUCCESS);
	*refused |= status;
	return failed;
}

static void hca_list_does_not_fail(struct kunit *test)
{
	ib_guid_t *list = ERR_PTR(-1);
	uint_t count;

	need_failslab(test);
	*fail_nth() = 1;
	count = ibt_get_hca_list(&list);
	hit();
	KUNIT_ASSERT_EQ(test, count, 1);
	KUNIT_EXPECT_EQ(test, list[0], GUID);
	ibt_free_hca_list(list, count);
}

static void attach_and_open_change_nothing(struct kunit *test)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "poor" };
	bool more = true, attach_refused = false, open_refused = false;
	int nth;

	need_failslab(test);
	for (nth = 1; more; nth++) {
		ibt_hca_hdl_t handle = NULL;
		ibt_clnt_hdl_t clnt = NULL;
		ibt_status_t status;

		*fail_nth() = nth;
		status = ibt_attach(&modinfo, NULL, NULL, &clnt) ?:
			 ibt_open_hca(clnt, GUID, &handle);
		more = try_next(test, status, clnt ? &open_refused : &attach_refused);

		KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "clients"),
				   status ? "listener\n" : "listener\npoor\n");
		EXPECT_STATUS(test, ibt_close_hca(handle), status ? IBT_HCA_HDL_INVALID : 0);
		EXPECT_STATUS(test, ibt_detach(clnt), clnt ? IBT_SUCCESS : IBT_INVALID_PARAM);
	}
	KUNIT_EXPECT_TRUE(test, attach_refused);
	KUNIT_EXPECT_TRUE(test, open_refused);
}

static void count_call(void *calls, const struct ibt_source *sources, uint_t count)
{
	++*(int *)calls;
}

static void registering_and_watching_work_or_leave_nothing(struct kunit *test)
{
	const struct ibt_managed_client poor = { .name = "poor" };
	bool more = true, register_refused = false, watch_refused = false;
	int nth;

	need_failslab(test);
	for (nth = 1; more; nth++) {
		struct ibt_source_watch *watch = NULL;
		ibt_clnt_hdl_t clnt = NULL;
		ibt_status_t status;
		int calls = 0;

		*fail_nth() = nth;
		status = ibt_register_client(&poor, NULL, &clnt) ?:
			 ibt_watch_sources(NULL, count_call, &calls, &watch);
		more = try_next(test, status, clnt ? &watch_refused : &register_refused);

		KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "clients"),
				   clnt ? "listener\npoor\n" : "listener\n");
		KUNIT_EXPECT_EQ(test, calls, !status);
		ibt_unwatch_sources(watch);
		ibt_unregister_client(clnt);
	}
	KUNIT_EXPECT_TRUE(test, register_refused);
	KUNIT_EXPECT_TRUE(test, watch_refused);
}

/* ib_core gets the new P_Key, but the refresh that its event starts fails. */
static void hide_pkey_change(struct kunit *test, u16 pkey)
{
	struct fixture *f = test->priv;
	struct swhca_port *port = &f->hca->ports[1];

	port->pkeys[1] = pkey;
	port->spared_queries = 1;
	port->query_error = -EIO;
	swhca_event(f->hca, 1, IB_EVENT_PKEY_CHANGE);
	WAIT_FOR(test, port_ext(test, f->handle, 1).stale);
	port->query_error = 0;
}

/* A call that ends a port's staleness queues a refresh, which would see half of the next change. */
static void finish_queued_refresh(struct kunit *test)
{
	struct fixture *f = test->priv;

	swhca_event(f->hca, 1, IB_EVENT_CLIENT_REREGISTER);
	while (next_event(test, f->client)->code != IBT_CLNT_REREG_EVENT)
		;
}

static void refresh_is_whole_or_stale(struct kunit *test)
{
	struct fixture *f = test->priv;
	int nth, refused = 0, stale = 0;
	ibtl_cm_hca_port_t found;
	bool failed = true;

	need_failslab(test);
	for (nth = 1; failed; nth++) {
		ibt_hca_portinfo_t *info = ERR_PTR(-1);
		uint_t nports = 1, size = 1;
		ibt_status_t status;

		swhca_set_gid(f->hca, 1, 1, SWHCA_PREFIX, 2 * nth);
		swhca_set_gid(f->hca, 1, 2, SWHCA_PREFIX, 2 * nth + 1);
		swhca_event(f->hca, 1, IB_EVENT_GID_CHANGE);
		hide_pkey_change(test, 0x8000 + nth);

		*fail_nth() = nth;
		status = ibt_query_hca_ports(f->handle, 1, &info, &nports, &size);
		failed = hit();

		if (status == IBT_SUCCESS) {
			stale += info->p_sgid_tbl[1].gid_guid != 2 * nth;
			KUNIT_EXPECT_EQ(test, info->p_sgid_tbl[1].gid_guid | 1,
					info->p_sgid_tbl[2].gid_guid | 1);
			KUNIT_EXPECT_EQ(test, info->p_pkey_tbl[1] == 0x8000 + nth,
					info->p_sgid_tbl[1].gid_guid == 2 * nth);
			ibt_free_portinfo(info, size);
		} else {
			refused++;
			EXPECT_STATUS(test, status, IBT_INSUFF_KERNEL_RESOURCE);
			KUNIT_EXPECT_NULL(test, info);
			KUNIT_EXPECT_EQ(test, nports + size, 0);
		}

		refresh(test, f->handle);
		KUNIT_EXPECT_FALSE(test, port_ext(test, f->handle, 1).stale);
		EXPECT_OK(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, 2 * nth + 1), 0, &found));
		finish_queued_refresh(test);
	}
	KUNIT_EXPECT_GT(test, refused, 0);
	KUNIT_EXPECT_GT(test, stale, 0);
}

static ibt_status_t list_sources(void **out)
{
	ibt_path_attr_t attr = {};

	return ibtl_cm_get_active_plist(&attr, 0, (ibtl_cm_port_list_t **)out);
}

static ibt_status_t list_companions(void **out)
{
	uint_t count;

	return ibtl_cm_get_local_comp_gids(GUID, gid_of(0, 0), (ib_gid_t **)out, &count);
}

static ibt_status_t list_clients(void **out)
{
	size_t size;

	return ibtl_ibnex_get_hca_info(GUID, IBTL_IBNEX_LIST_CLNTS_FLAG, (char **)out, &size, NULL);
}

static ibt_status_t describe_hca(void **out)
{
	size_t size;

	return ibtl_ibnex_get_hca_verbose_data(GUID, (char **)out, &size);
}

static ibt_status_t list_managed_clients(void **out)
{
	size_t size;

	return ibtl_ibnex_get_hca_info(GUID, IBTL_IBNEX_UNCFG_CLNTS_FLAG, (char **)out, &size,
				       NULL);
}

static ibt_status_t copy_cached_ports(void **out)
{
	uint_t nports, size;

	return ibtl_cm_query_hca_ports_byguid(GUID, 0, (ibt_hca_portinfo_t **)out, &nports, &size);
}

static const struct lister {
	const char *name;
	ibt_status_t (*call)(void **out);
} listers[] = {
	{ "active ports", list_sources },
	{ "companion GIDs", list_companions },
	{ "clients", list_clients },
	{ "verbose data", describe_hca },
	{ "managed clients", list_managed_clients },
	{ "cached ports", copy_cached_ports },
};

NAMED_PARAMS(listers);

static void open_with_a_device(struct kunit *test)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "managed" };
	struct fixture *f = test->priv;
	struct listener *listener = listen_as(test, IBT_GENERIC);

	f->device = root_device_register("ibtl_pseudo");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, f->device);
	KUNIT_ASSERT_EQ(test, device_move(f->device, ibt_nexus_device(), DPM_ORDER_NONE), 0);

	/* It takes a listener's place, so that the fixture detaches it. */
	ASSERT_OK(test, ibt_detach(listener->clnt));
	ASSERT_OK(test, ibt_attach(&modinfo, f->device, NULL, &listener->clnt));
	open_hca(test, listener, GUID);
}

static void list_is_whole_or_null(struct kunit *test)
{
	const struct lister *row = test->param_value;
	bool more = true, refused = false;
	int nth;

	need_failslab(test);
	open_with_a_device(test);
	for (nth = 1; more; nth++) {
		void *out = ERR_PTR(-1);
		ibt_status_t status;

		*fail_nth() = nth;
		status = row->call(&out);
		more = try_next(test, status, &refused);
		KUNIT_ASSERT_FALSE(test, IS_ERR(out));
		KUNIT_EXPECT_EQ(test, !out, !!status);
		kvfree(out);
	}
	KUNIT_EXPECT_TRUE(test, refused);
}

static void description_is_whole_or_absent(struct kunit *test)
{
	char *path = kunit_kzalloc(test, IBTL_IBNEX_PATH_LEN, GFP_KERNEL), name[16];
	bool more = true, refused = false;
	ibt_hca_attr_t attr;
	ibt_status_t status;
	int nth, instance;

	need_failslab(test);
	KUNIT_ASSERT_NOT_NULL(test, path);
	for (nth = 1; more; nth++) {
		*path = '\0';
		*fail_nth() = nth;
		status = ibtl_ibnex_query_hca_byguid(GUID, &attr, name, sizeof(name), &instance,
						     path);
		more = try_next(test, status, &refused);
		KUNIT_EXPECT_EQ(test, *path, status ? '\0' : '/');
	}
	KUNIT_EXPECT_TRUE(test, refused);
}

/* Only their refreshes allocate, and one that fails leaves the port stale. */
static void port_is_modified_and_asked_all_the_same(struct kunit *test)
{
	struct fixture *f = test->priv;
	bool failed = true;
	int nth;

	need_failslab(test);
	set_state(f->hca, 2, IB_PORT_DOWN);
	for (nth = 1; failed; nth++) {
		u32 flags = nth % 2 ? IBT_PORT_SET_SM : IBT_PORT_RESET_SM;
		ibt_status_t modified, state;

		swhca_set_gid(f->hca, 1, 1, SWHCA_PREFIX, nth);
		swhca_set_gid(f->hca, 2, 1, SWHCA_PREFIX, nth);
		swhca_event(f->hca, 1, IB_EVENT_GID_CHANGE);
		swhca_event(f->hca, 2, IB_EVENT_GID_CHANGE);

		*fail_nth() = nth;
		modified = ibt_modify_port(f->handle, 1, flags, 0);
		state = ibt_get_port_state(f->handle, 2, NULL, NULL);
		failed = hit();

		EXPECT_OK(test, modified);
		EXPECT_STATUS(test, state, IBT_HCA_PORT_NOT_ACTIVE);
		refresh(test, f->handle);
		KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_capabilities, nth % 2);
		KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 2)->p_sgid_tbl[1].gid_guid, nth);
	}
	KUNIT_EXPECT_GT(test, nth, 2);
}

static int nth_of_add;

static void start_failing(struct swhca *hca)
{
	*fail_nth() = nth_of_add;
}

/* Some of the allocations are ib_core's own, and make it refuse the device. */
static void device_is_listed_wholly_or_not_at_all(struct kunit *test)
{
	const struct swhca_config config = { OTHER_GUID, 1, NULL, 1, 1 };
	const ib_gid_t gid = gid_of(SWHCA_PREFIX, OTHER_GUID + 1);
	bool failed = true;
	int lines, refused = 0, unlisted = 0;

	need_failslab(test);
	count_log_lines(test, "ibtl: cannot list swhca");
	for (nth_of_add = 1; failed; nth_of_add++) {
		struct swhca *hca = swhca_alloc(&config);
		ibtl_cm_hca_port_t found;
		bool listed;

		KUNIT_ASSERT_NOT_NULL(test, hca);
		hca->before_clients = start_failing;
		swhca_register(hca);
		failed = hit();

		listed = guid_of(hca);
		unlisted += !listed;
		lines = count_log_lines(test, "ibtl: cannot list swhca");
		KUNIT_EXPECT_LE(test, lines, !listed);
		refused += lines;
		KUNIT_EXPECT_TRUE(test, listed || failed);
		KUNIT_EXPECT_EQ(test, listed, !!hca_dir(test, OTHER_GUID));
		if (listed)
			KUNIT_EXPECT_TRUE(test, COMES_TRUE(!ibtl_cm_get_hca_port(gid, 0, &found)));
		swhca_free(hca);
	}
	KUNIT_EXPECT_GT(test, refused, 0);
	kunit_info(test, "unlisted: %d; by ibtl, with its line: %d\n", unlisted, refused);
}

static struct kunit_case nomem_cases[] = {
	KUNIT_CASE(hca_list_does_not_fail),
	KUNIT_CASE(attach_and_open_change_nothing),
	KUNIT_CASE(registering_and_watching_work_or_leave_nothing),
	KUNIT_CASE(refresh_is_whole_or_stale),
	KUNIT_CASE_PARAM(list_is_whole_or_null, listers_gen_params),
	KUNIT_CASE(description_is_whole_or_absent),
	KUNIT_CASE(port_is_modified_and_asked_all_the_same),
	KUNIT_CASE(device_is_listed_wholly_or_not_at_all),
	{}
};

TORTURE_SUITE(nomem, fixture_init_open);
