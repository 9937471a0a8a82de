// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes each allocation of a call fail in turn; kmemleak finds what is left.
 * failslab must have ignore-gfp-wait turned off, or these are skipped.
 */

#include "fixture.h"

static unsigned int *fail_nth(void)
{
#ifdef CONFIG_FAULT_INJECTION
	return &current->fail_nth;
#else
	static unsigned int unused;

	return &unused;
#endif
}

/* Ends the injection, and returns whether the call got as far as the allocation that fails. */
static bool hit(void)
{
	return !xchg(fail_nth(), 0);
}

static void need_failslab(struct kunit *test)
{
	void *block;

	*fail_nth() = 1;
	block = kmalloc(1, GFP_KERNEL | __GFP_NOWARN);
	kfree(block);
	if (!hit() || block)
		kunit_skip(test, "failslab does not fail allocations that may sleep");
}

static void hca_list_is_empty(struct kunit *test)
{
	ib_guid_t *list = ERR_PTR(-1);
	uint_t count;

	need_failslab(test);
	*fail_nth() = 1;
	count = ibt_get_hca_list(&list);
	KUNIT_EXPECT_TRUE(test, hit());
	KUNIT_EXPECT_EQ(test, count, 0);
	KUNIT_EXPECT_NULL(test, list);
}

static void attach_and_open_change_nothing(struct kunit *test)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "poor" };
	ibt_clnt_hdl_t clnt = NULL;
	ibt_hca_hdl_t handle;
	ibt_status_t status;
	int nth;

	need_failslab(test);
	for (nth = 1; !clnt; nth++) {
		*fail_nth() = nth;
		status = ibt_attach(&modinfo, NULL, NULL, &clnt);
		KUNIT_ASSERT_TRUE(test, hit() || clnt);
		EXPECT_STATUS(test, status, clnt ? IBT_SUCCESS : IBT_INSUFF_KERNEL_RESOURCE);
	}
	KUNIT_EXPECT_GT(test, nth, 2);

	for (nth = 1, handle = NULL; !handle; nth++) {
		KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "clients"), "listener\n");
		*fail_nth() = nth;
		status = ibt_open_hca(clnt, GUID, &handle);
		KUNIT_ASSERT_TRUE(test, hit() || handle);
		EXPECT_STATUS(test, status, handle ? IBT_SUCCESS : IBT_INSUFF_KERNEL_RESOURCE);
	}
	KUNIT_EXPECT_GT(test, nth, 2);
	EXPECT_OK(test, ibt_close_hca(handle));
	EXPECT_OK(test, ibt_detach(clnt));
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

		*fail_nth() = nth;
		status = ibt_query_hca_ports(f->handle, 1, &info, &nports, &size);
		failed = hit();

		if (status == IBT_SUCCESS) {
			stale += info->p_sgid_tbl[1].gid_guid != 2 * nth;
			KUNIT_EXPECT_EQ(test, info->p_sgid_tbl[1].gid_guid | 1,
					info->p_sgid_tbl[2].gid_guid | 1);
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

static const struct lister {
	const char *name;
	ibt_status_t (*call)(void **out);
} listers[] = {
	{ "active ports", list_sources },
	{ "companion GIDs", list_companions },
	{ "clients", list_clients },
	{ "verbose data", describe_hca },
};

NAMED_PARAMS(listers);

static void list_is_whole_or_null(struct kunit *test)
{
	const struct lister *row = test->param_value;
	ibt_status_t status;
	void *out = NULL;
	int nth;

	need_failslab(test);
	for (nth = 1; !out; nth++) {
		out = ERR_PTR(-1);
		*fail_nth() = nth;
		status = row->call(&out);
		KUNIT_ASSERT_TRUE(test, hit() || out);
		KUNIT_ASSERT_FALSE(test, IS_ERR(out));
		EXPECT_STATUS(test, status, out ? IBT_SUCCESS : IBT_INSUFF_KERNEL_RESOURCE);
	}
	KUNIT_EXPECT_GT(test, nth, 2);
	kvfree(out);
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
	int unlisted = 0;

	need_failslab(test);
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
		KUNIT_EXPECT_TRUE(test, listed || failed);
		KUNIT_EXPECT_EQ(test, listed, !!hca_dir(test, OTHER_GUID));
		if (listed)
			KUNIT_EXPECT_TRUE(test, COMES_TRUE(!ibtl_cm_get_hca_port(gid, 0, &found)));
		swhca_free(hca);
	}
	KUNIT_EXPECT_GT(test, unlisted, 0);
}

static struct kunit_case nomem_cases[] = {
	KUNIT_CASE(hca_list_is_empty),
	KUNIT_CASE(attach_and_open_change_nothing),
	KUNIT_CASE(refresh_is_whole_or_stale),
	KUNIT_CASE_PARAM(list_is_whole_or_null, listers_gen_params),
	KUNIT_CASE(device_is_listed_wholly_or_not_at_all),
	{}
};

IBTL_SUITE(nomem, fixture_init_open);
