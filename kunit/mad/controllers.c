// SPDX-License-Identifier: GPL-2.0-only
/* The calls of ibdma, and what sysfs and the port show of them. */

#include <ibtl/ibdma.h>

#include "agent.h"
#include "torture/torture.h"

#define UNIT_GUID	SUBNET_GUID(FAR)
#define UNIT_DIR	"/sys/class/ibtl_dm/0014050000000020/"

static ib_dm_srv_t services[U8_MAX];

static ibdma_hdl_t add(u64 ioc_guid)
{
	ib_dm_ioc_ctrl_profile_t profile = { cpu_to_be64(ioc_guid), .ioc_service_entries = 1 };

	return ibdma_ioc_register(UNIT_GUID, &profile, services);
}

/* NULL if there is no such file. */
static const char *unit_file(struct kunit *test, const char *path)
{
	char *text = kunit_kmalloc(test, SZ_64K, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, text);
	return read_text(path, text, SZ_64K) < 0 ? NULL : text;
}

#define EXPECT_FILE(test, name, want) \
	KUNIT_EXPECT_STREQ(test, unit_file(test, UNIT_DIR name) ?: "missing", want)

static void controllers_take_the_lowest_of_sixteen_slots(struct kunit *test)
{
	ib_dm_ioc_ctrl_profile_t profile = { .ioc_service_entries = 1 };
	ibdma_hdl_t handles[IBDMA_MAX_IOC];
	int i;

	for (i = 0; i < IBDMA_MAX_IOC; i++) {
		handles[i] = add(100 + i);
		KUNIT_ASSERT_NOT_NULL(test, handles[i]);
	}
	KUNIT_EXPECT_NULL(test, add(1));
	EXPECT_FILE(test, "change_id", "17\n");

	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(handles[9]), IBDMA_SUCCESS);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(handles[4]), IBDMA_SUCCESS);
	EXPECT_FILE(test, "ioc5/ioc_guid", "missing");
	profile.ioc_vendorid = cpu_to_be32(0x0002c9 << IB_DM_VENDORID_SHIFT);
	KUNIT_EXPECT_NOT_NULL(test, ibdma_ioc_register(UNIT_GUID, &profile, services));
	KUNIT_EXPECT_EQ(test, be32_to_cpu(profile.ioc_vendorid), 0x0002c904);
	EXPECT_FILE(test, "ioc5/vendor_id", "0x0002c9\n");
	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(handles[4]), IBDMA_BAD_PARAM);
	EXPECT_FILE(test, "change_id", "20\n");
}

static void services_are_whole_lines_during_an_update(struct kunit *test)
{
	ib_dm_ioc_ctrl_profile_t profile = { .ioc_service_entries = 2 };
	ib_dm_srv_t before[2] = { { "one" }, { "two" } };
	ib_dm_srv_t after[2] = { { "a much longer one" }, { "2" } };
	ibdma_hdl_t hdl = ibdma_ioc_register(UNIT_GUID, &profile, before);
	struct slow_reader *reader = open_slow_reader(test, UNIT_DIR "ioc1/services");

	KUNIT_EXPECT_EQ(test, read_some(reader, 22), 22);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(hdl, &profile, after), IBDMA_SUCCESS);
	while (read_some(reader, 5))
		;
	KUNIT_EXPECT_STREQ(test, close_slow_reader(reader),
			   "0 0x0000000000000000 one\n1 0x0000000000000000 2\n");
}

static void a_refusal_changes_nothing(struct kunit *test)
{
	ib_dm_ioc_ctrl_profile_t profile = { cpu_to_be64(2), .ioc_service_entries = 1 };
	ibdma_hdl_t first = add(1), second = add(2), third;
	int nth;

	KUNIT_EXPECT_NULL(test, add(1));
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(first, &profile, services), IBDMA_BAD_PARAM);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(second, NULL, services), IBDMA_BAD_PARAM);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(second, &profile, NULL), IBDMA_BAD_PARAM);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(test, &profile, services), IBDMA_BAD_PARAM);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(NULL), IBDMA_BAD_PARAM);

	profile.ioc_guid = cpu_to_be64(3);
	KUNIT_EXPECT_NULL(test, ibdma_ioc_register(UNIT_GUID, NULL, services));
	KUNIT_EXPECT_NULL(test, ibdma_ioc_register(UNIT_GUID, &profile, NULL));
	KUNIT_EXPECT_NULL(test, ibdma_ioc_register(UNKNOWN_GUID, &profile, services));
	/* It has no QP1. */
	plug_hca(test, GUID);
	KUNIT_EXPECT_NULL(test, ibdma_ioc_register(GUID, &profile, services));
	profile.ioc_service_entries = 0;
	KUNIT_EXPECT_NULL(test, ibdma_ioc_register(UNIT_GUID, &profile, services));
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(second, &profile, services), IBDMA_BAD_PARAM);

	need_failslab(test);
	for (nth = 1, third = NULL; !third; nth++) {
		EXPECT_FILE(test, "change_id", "3\n");
		EXPECT_FILE(test, "ioc3/ioc_guid", "missing");
		*fail_nth() = nth;
		third = add(3);
		KUNIT_ASSERT_TRUE(test, hit() || third);
	}
}

static void sysfs_shows_every_service_as_text(struct kunit *test)
{
	ib_dm_ioc_ctrl_profile_t profile = {
		.ioc_guid = cpu_to_be64(0x1122334455667788),
		.ioc_deviceid = cpu_to_be32(0x5a44),
		.ioc_io_class = cpu_to_be16(0x0100),
		.ioc_io_subclass = cpu_to_be16(0x609e),
		.ioc_protocol = cpu_to_be16(0x0108),
		.ioc_protocol_ver = cpu_to_be16(1),
		.ioc_service_entries = U8_MAX,
		.ioc_id_string = "two\nlines",
	};
	ibdma_hdl_t hdl = add(1);
	const char *text;

	memset(services, '\n', sizeof(services));
	services[254] = (ib_dm_srv_t){ "last\\", cpu_to_be64(0xabc) };
	KUNIT_ASSERT_EQ(test, ibdma_ioc_update(hdl, &profile, services), IBDMA_SUCCESS);
	EXPECT_FILE(test, "ioc1/ioc_guid", "0x1122334455667788\n");
	EXPECT_FILE(test, "ioc1/device_id", "0x00005a44\n");
	EXPECT_FILE(test, "ioc1/io_class", "0x0100\n");
	EXPECT_FILE(test, "ioc1/io_subclass", "0x609e\n");
	EXPECT_FILE(test, "ioc1/protocol", "0x0108\n");
	EXPECT_FILE(test, "ioc1/protocol_version", "1\n");
	EXPECT_FILE(test, "ioc1/id_string", "two\\x0alines\n");

	text = unit_file(test, UNIT_DIR "ioc1/services");
	KUNIT_ASSERT_NOT_NULL(test, text);
	KUNIT_EXPECT_EQ(test, strcspn(text, "\n"), strlen("0 0x0a0a0a0a0a0a0a0a ") + 4 * 40);
	KUNIT_EXPECT_STREQ(test, strstr(text, "\n254 ") ?: "",
			   "\n254 0x0000000000000abc last\\x5c\n");

	memset(profile.ioc_id_string, 'x', sizeof(profile.ioc_id_string));
	KUNIT_ASSERT_EQ(test, ibdma_ioc_update(hdl, &profile, services), IBDMA_SUCCESS);
	KUNIT_EXPECT_EQ(test, strlen(unit_file(test, UNIT_DIR "ioc1/id_string") ?: ""), 65);
}

static bool says_it_manages_devices(void)
{
	return subnet_hca(FAR)->ports[1].attr.port_cap_flags & IB_PORT_DEVICE_MGMT_SUP;
}

static bool bit_at_detach;

static void note_bit(struct listener *listener, const struct heard *event)
{
	if (event->code == IBT_HCA_DETACH_EVENT)
		bit_at_detach = says_it_manages_devices();
}

static void a_new_hca_is_an_empty_unit_and_old_handles_are_void(struct kunit *test)
{
	ib_dm_ioc_ctrl_profile_t profile = { .ioc_service_entries = 1 };
	ibdma_hdl_t old = add(1);

	KUNIT_EXPECT_TRUE(test, says_it_manages_devices());
	/* The CM hears of a removal after the ordinary clients. */
	listen_as(test, IBT_CM)->react = note_bit;
	bit_at_detach = true;
	subnet_unplug(FAR);
	KUNIT_EXPECT_FALSE(test, bit_at_detach);
	EXPECT_FILE(test, "change_id", "missing");
	KUNIT_EXPECT_NULL(test, add(1));

	KUNIT_ASSERT_EQ(test, subnet_plug(FAR, true), 0);
	WAIT_FOR(test, says_it_manages_devices());
	KUNIT_EXPECT_NOT_NULL(test, add(1));
	KUNIT_EXPECT_EQ(test, ibdma_ioc_update(old, &profile, services), IBDMA_BAD_PARAM);
	KUNIT_EXPECT_EQ(test, ibdma_ioc_unregister(old), IBDMA_BAD_PARAM);
	EXPECT_FILE(test, "change_id", "2\n");
}

static void plug_refusing(struct kunit *test, int modify_error)
{
	int err;

	subnet_unplug(FAR);
	subnet_set_modify_error(modify_error);
	err = subnet_plug(FAR, true);
	subnet_set_modify_error(0);
	KUNIT_ASSERT_EQ(test, err, 0);
	KUNIT_ASSERT_NOT_NULL(test, add(1));
	KUNIT_EXPECT_FALSE(test, says_it_manages_devices());
}

static void bit_is_set_once_the_driver_can(struct kunit *test)
{
	static const int errors[] = { -EBUSY, -ENOMEM };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(errors); i++) {
		plug_refusing(test, errors[i]);
		subnet_hca(FAR)->ports[1].modify_error = 0;
		WAIT_FOR(test, says_it_manages_devices());
	}
}

static void port_that_always_refuses_the_bit_is_logged(struct kunit *test)
{
	plug_refusing(test, -EINVAL);
	WAIT_FOR(test, count_log_lines(test, "port 1 refuses the capability bit") == 1);
}

static struct kunit_case mad_controllers_cases[] = {
	KUNIT_CASE(controllers_take_the_lowest_of_sixteen_slots),
	KUNIT_CASE(services_are_whole_lines_during_an_update),
	KUNIT_CASE(a_refusal_changes_nothing),
	KUNIT_CASE(sysfs_shows_every_service_as_text),
	KUNIT_CASE(a_new_hca_is_an_empty_unit_and_old_handles_are_void),
	KUNIT_CASE(bit_is_set_once_the_driver_can),
	KUNIT_CASE(port_that_always_refuses_the_bit_is_logged),
	{}
};

MAD_SUITE(mad_controllers);
