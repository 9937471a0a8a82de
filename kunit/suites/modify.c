// SPDX-License-Identifier: GPL-2.0-only

#include "fixture/fixture.h"

static u32 caps(struct kunit *test, u32 port)
{
	return cached_port(test, GUID, port)->p_capabilities;
}

static const struct cap_row {
	const char *name;
	u32 set, reset, cap, ib_cap;
} cap_rows[] = {
	{ "SM", IBT_PORT_SET_SM, IBT_PORT_RESET_SM, IBT_PORT_CAP_SM, IB_PORT_SM },
	{ "SNMP", IBT_PORT_SET_SNMP, IBT_PORT_RESET_SNMP, IBT_PORT_CAP_SNMP_TUNNEL, BIT(17) },
	{ "DM", IBT_PORT_SET_DEVMGT, IBT_PORT_RESET_DEVMGT, IBT_PORT_CAP_DM, BIT(19) },
	{ "vendor", IBT_PORT_SET_VENDOR, IBT_PORT_RESET_VENDOR, IBT_PORT_CAP_VENDOR, BIT(20) },
};

NAMED_PARAMS(cap_rows);

static void capability_is_set_and_reset_wins(struct kunit *test)
{
	const struct cap_row *row = test->param_value;
	struct fixture *f = test->priv;

	EXPECT_OK(test, ibt_modify_port(f->handle, 2, row->set, 0));
	KUNIT_EXPECT_EQ(test, f->hca->ports[2].attr.port_cap_flags, row->ib_cap);
	KUNIT_EXPECT_EQ(test, caps(test, 2), row->cap);
	KUNIT_EXPECT_EQ(test, caps(test, 1), 0);

	EXPECT_OK(test, ibt_modify_port_byguid(GUID, 2, row->set | row->reset, 0));
	KUNIT_EXPECT_EQ(test, caps(test, 2), 0);
}

static void port_0_is_each_port_until_one_fails(struct kunit *test)
{
	struct fixture *f = test->priv;

	EXPECT_OK(test, ibt_modify_port(f->handle, 0, IBT_PORT_SET_DEVMGT, 0));
	KUNIT_EXPECT_EQ(test, caps(test, 1), IBT_PORT_CAP_DM);
	KUNIT_EXPECT_EQ(test, caps(test, 2), IBT_PORT_CAP_DM);

	f->hca->ports[1].modify_error = -EIO;
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 0, IBT_PORT_RESET_DEVMGT, 0), IBT_FAILURE);
	KUNIT_EXPECT_EQ(test, caps(test, 2), IBT_PORT_CAP_DM);
}

static void false_success_is_not_supported(struct kunit *test)
{
	struct fixture *f = test->priv;

	EXPECT_OK(test, ibt_modify_port(f->handle, 1, IBT_PORT_SET_SNMP, 0));
	f->hca->ignores_caps = true;
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 1, IBT_PORT_SET_SM, 0), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 1, IBT_PORT_RESET_SNMP, 0),
		      IBT_NOT_SUPPORTED);
}

/* As on mlx5, which applies capability bits and ignores the counter. */
static void half_of_a_request_is_undone(struct kunit *test)
{
	u32 flags = IBT_PORT_RESET_QKEY | IBT_PORT_SET_DEVMGT | IBT_PORT_RESET_SNMP;
	struct fixture *f = test->priv;

	f->hca->ports[1].attr.qkey_viol_cntr = 5;
	f->hca->ports[1].attr.port_cap_flags = IB_PORT_SNMP_TUNNEL_SUP;
	f->hca->ignores_qkey_reset = true;
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 1, flags, 0), IBT_NOT_SUPPORTED);
	KUNIT_EXPECT_EQ(test, caps(test, 1), IBT_PORT_CAP_SNMP_TUNNEL);

	f->hca->ignores_qkey_reset = false;
	EXPECT_OK(test, ibt_modify_port(f->handle, 1, flags, 0));
	KUNIT_EXPECT_EQ(test, caps(test, 1), IBT_PORT_CAP_DM);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_qkey_violations, 0);
}

static void change_that_cannot_be_read_back_leaves_the_port_stale(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[1].query_error = -EIO;
	EXPECT_OK(test, ibt_modify_port(f->handle, 1, IBT_PORT_SET_SM, 0));
	KUNIT_EXPECT_TRUE(test, port_ext(test, f->handle, 1).stale);
}

static void shutdown_is_passed_on_only_where_offered(struct kunit *test)
{
	struct swhca *able = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 1, 1 });
	struct swhca *boasting = make_hca(test, (struct swhca_config){ 7, 1, NULL, 1, 1 });
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	ibt_hca_attr_t attr;

	EXPECT_STATUS(test, ibt_modify_port(f->handle, 1, IBT_PORT_SHUTDOWN | IBT_PORT_SET_SM, 0),
		      IBT_NOT_SUPPORTED);
	KUNIT_EXPECT_EQ(test, f->hca->ports[1].attr.state, IB_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, f->hca->ports[1].attr.port_cap_flags, 0);

	able->attr.device_cap_flags = IB_DEVICE_SHUTDOWN_PORT;
	handle = plug_and_open(test, able);
	EXPECT_STATUS(test, ibt_modify_port(handle, 1, IBT_PORT_SET_INIT_TYPE, IBT_PINIT_NO_LOAD),
		      IBT_NOT_SUPPORTED);
	EXPECT_OK(test, ibt_modify_port(handle, 1, IBT_PORT_SHUTDOWN, 0));
	KUNIT_EXPECT_FALSE(test, is_active(handle, 1));

	boasting->attr.device_cap_flags = IB_DEVICE_SHUTDOWN_PORT;
	boasting->ibdev.ops.modify_port = NULL;
	ASSERT_OK(test, ibt_query_hca(plug_and_open(test, boasting), &attr));
	KUNIT_EXPECT_FALSE(test, attr.hca_flags & IBT_HCA_SHUTDOWN_PORT);
}

static void bad_arguments_are_refused(struct kunit *test)
{
	struct fixture *f = test->priv;

	EXPECT_STATUS(test, ibt_modify_port(f->handle, 3, IBT_PORT_SET_SM, 0),
		      IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 1, IBT_PORT_SET_SM | 0x800, 0),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_modify_port(NULL, 1, IBT_PORT_SET_SM, 0), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_port_byguid(UNKNOWN_GUID, 3, 0x800, 0), IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibt_modify_system_image(NULL, 1), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_system_image_byguid(UNKNOWN_GUID, 1), IBT_HCA_INVALID);
	KUNIT_EXPECT_EQ(test, f->hca->ports[1].attr.port_cap_flags, 0);
}

static void system_image_shows_only_if_the_driver_took_it(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_attr_t attr;

	EXPECT_OK(test, ibt_modify_system_image(f->handle, 0x0102030405060708));
	KUNIT_EXPECT_EQ(test, be64_to_cpu(f->hca->attr.sys_image_guid), 0x0102030405060708);

	f->hca->modify_device_error = -EOPNOTSUPP;
	EXPECT_STATUS(test, ibt_modify_system_image_byguid(GUID, 9), IBT_NOT_SUPPORTED);
	f->hca->modify_device_error = -ENOMEM;
	EXPECT_STATUS(test, ibt_modify_system_image(f->handle, 9), IBT_INSUFF_KERNEL_RESOURCE);

	ASSERT_OK(test, ibt_query_hca(f->handle, &attr));
	KUNIT_EXPECT_EQ(test, attr.hca_si_guid, 0x0102030405060708);
}

static struct kunit_case modify_cases[] = {
	KUNIT_CASE_PARAM(capability_is_set_and_reset_wins, cap_rows_gen_params),
	KUNIT_CASE(port_0_is_each_port_until_one_fails),
	KUNIT_CASE(false_success_is_not_supported),
	KUNIT_CASE(half_of_a_request_is_undone),
	KUNIT_CASE(change_that_cannot_be_read_back_leaves_the_port_stale),
	KUNIT_CASE(shutdown_is_passed_on_only_where_offered),
	KUNIT_CASE(bad_arguments_are_refused),
	KUNIT_CASE(system_image_shows_only_if_the_driver_took_it),
	{}
};

IBTL_SUITE(modify, fixture_init_open);
