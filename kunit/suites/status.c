// SPDX-License-Identifier: GPL-2.0-only

#include "fixture/fixture.h"

static const struct status_row {
	const char *name;
	u32 status;
	int error;
} statuses[] = {
	{ "IBT_SUCCESS", 0, 0 },
	{ "IBT_FAILURE", 1, -EIO },
	{ "IBT_NOT_SUPPORTED", 2, -EOPNOTSUPP },
	{ "IBT_INVALID_PARAM", 4, -EINVAL },
	{ "IBT_INSUFF_KERNEL_RESOURCE", 5, -ENOMEM },
	{ "IBT_HCA_IN_USE", 106, -EBUSY },
	{ "IBT_HCA_INVALID", 200, -ENODEV },
	{ "IBT_HCA_PORT_NOT_ACTIVE", 206, -ENETDOWN },
	{ "IBT_CHAN_HDL_INVALID", IBT_QP_HDL_INVALID, -EINVAL },
	{ "IBT_PBL_TOO_SMALL", 1302, -EINVAL },
	{ "unknown", 9, -EIO },
	{ "unknown", 0x10000, -EIO },
};

NAMED_PARAMS(statuses);

static void status_has_name_and_errno(struct kunit *test)
{
	const struct status_row *row = test->param_value;

	KUNIT_EXPECT_STREQ(test, ibt_status_name(row->status), row->name);
	KUNIT_EXPECT_EQ(test, ibt_status_to_errno(row->status), row->error);
}

static void completions_and_events_have_names(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, ibt_wc_status_name(0), "IBT_WC_SUCCESS");
	KUNIT_EXPECT_STREQ(test, ibt_wc_status_name(25), "IBT_WC_TRANS_TIMEOUT_ERR");
	KUNIT_EXPECT_STREQ(test, ibt_wc_status_name(12), "unknown");
	KUNIT_EXPECT_STREQ(test, ibt_async_code_name(0x200), "IBT_ERROR_PORT_DOWN");
	KUNIT_EXPECT_STREQ(test, ibt_async_code_name(IBT_EVENT_EMPTY_QP), "IBT_EVENT_EMPTY_CHAN");
	KUNIT_EXPECT_STREQ(test, ibt_async_code_name(IBT_PORT_EVENTS), "unknown");
}

static void module_failures_round_trip(struct kunit *test)
{
	u32 type;
	u64 ena;

	KUNIT_EXPECT_EQ(test, (u32)ibt_get_module_failure(IBT_FAILURE_CI, 7), 0x88000000U);
	KUNIT_EXPECT_EQ(test, (u32)ibt_get_module_failure(IBT_FAILURE_IBTL, 0), 0x98000000U);
	EXPECT_STATUS(test, ibt_get_module_failure(IBT_FAILURE_STANDARD, 0), IBT_FAILURE);
	EXPECT_STATUS(test, ibt_get_module_failure(7, 0), IBT_FAILURE);

	for (type = IBT_FAILURE_CI; type <= IBT_FAILURE_IBSM; type++) {
		ena = 1;
		KUNIT_EXPECT_EQ(test, ibt_check_failure(ibt_get_module_failure(type, 0), &ena),
				type);
		KUNIT_EXPECT_EQ(test, ena, 0);
	}
	KUNIT_EXPECT_EQ(test, ibt_check_failure(IBT_HCA_INVALID, NULL), IBT_FAILURE_STANDARD);
	KUNIT_EXPECT_EQ(test, ibt_check_failure(0xc8000000, NULL), IBT_FAILURE_STANDARD);
	KUNIT_EXPECT_EQ(test, ibt_check_failure(0xb8000000, NULL), IBT_FAILURE_STANDARD);
}

static struct kunit_case status_cases[] = {
	KUNIT_CASE_PARAM(status_has_name_and_errno, statuses_gen_params),
	KUNIT_CASE(completions_and_events_have_names),
	KUNIT_CASE(module_failures_round_trip),
	{}
};

IBTL_SUITE(status, fixture_init);
