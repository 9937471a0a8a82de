// SPDX-License-Identifier: GPL-2.0-only

#include <linux/platform_device.h>

#include "fixture/fixture.h"

#define LIST IBTL_IBNEX_LIST_CLNTS_FLAG
#define UNCFG IBTL_IBNEX_UNCFG_CLNTS_FLAG

struct member {
	struct platform_device *pdev;
	ibt_clnt_hdl_t clnt;
	ibt_hca_hdl_t handle;
};

static struct platform_device *add_device(struct kunit *test, struct device *parent, char *name)
{
	struct platform_device *pdev;

	pdev = platform_device_register_data(parent, name, PLATFORM_DEVID_NONE, NULL, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pdev);
	return pdev;
}

/* A client with a device of the same name, which has the fixture's HCA open. */
static struct member join(struct kunit *test, struct device *parent, char *name)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC_DEV, NULL, NULL, name };
	struct member member = { add_device(test, parent, name) };

	EXPECT_OK(test, ibt_attach(&modinfo, &member.pdev->dev, NULL, &member.clnt));
	EXPECT_OK(test, ibt_open_hca(member.clnt, GUID, &member.handle));
	return member;
}

static void leave(struct kunit *test, struct member member)
{
	EXPECT_OK(test, ibt_close_hca(member.handle));
	EXPECT_OK(test, ibt_detach(member.clnt));
	platform_device_unregister(member.pdev);
}

static void expect_info(struct kunit *test, int flag, void (*apid)(dev_info_t *, char **),
			const char *want)
{
	size_t size;
	char *text;

	ASSERT_OK(test, ibtl_ibnex_get_hca_info(GUID, flag, &text, &size, apid));
	KUNIT_EXPECT_STREQ(test, text, want);
	KUNIT_EXPECT_EQ(test, size, strlen(want));
	kvfree(text);
}

static void both_lists_follow_devices_and_the_order_of_opening(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct member pseudo = join(test, ibt_nexus_device(), "pseudo");
	struct member port = join(test, &f->hca->ibdev.dev, "ibport1");
	struct member other = join(test, &f->hca->ibdev.dev, "other");
	ibt_hca_hdl_t second;
	char want[160];

	ibt_close_hca(f->handle);
	snprintf(want, sizeof(want),
		 "ApID=ibport1\ndevpath=/devices/virtual/infiniband/%s/ibport1\n%s",
		 dev_name(&f->hca->ibdev.dev), "ApID=pseudo\ndevpath=/devices/ib/pseudo\n");
	expect_info(test, UNCFG, NULL, want);

	plug_hca(test, OTHER_GUID);
	EXPECT_OK(test, ibt_open_hca(port.clnt, OTHER_GUID, &second));
	open_hca(test, f->client, GUID);
	expect_info(test, UNCFG, NULL, "ApID=pseudo\ndevpath=/devices/ib/pseudo\n");
	expect_info(test, LIST, NULL,
		    "Client=listener\nAlt_HCA=no\nApID=-\n"
		    "Client=other\nAlt_HCA=no\nApID=-\n"
		    "Client=ibport1\nAlt_HCA=yes\nApID=ibport1\n"
		    "Client=pseudo\nAlt_HCA=no\nApID=pseudo\n");

	ibt_close_hca(second);
	leave(test, other);
	leave(test, port);
	leave(test, pseudo);
}

static void unregistered_device_is_not_managed(struct kunit *test)
{
	struct member member = join(test, ibt_nexus_device(), "gone");

	get_device(&member.pdev->dev);
	platform_device_unregister(member.pdev);
	expect_info(test, UNCFG, NULL, "");
	put_device(&member.pdev->dev);
	member.pdev = NULL;
	leave(test, member);
}

/* It fills the buffer and leaves no NUL, after a call that takes ibtl's locks. */
static void write_apid(dev_info_t *dev, char **id)
{
	memset(*id, ibt_close_hca(NULL) == IBT_HCA_HDL_INVALID ? 'x' : '?', IBTL_IBNEX_APID_LEN);
	(*id)[0] = '\n';
}

static void names_and_the_callbacks_text_stay_one_line(struct kunit *test)
{
	struct member member = join(test, ibt_nexus_device(), "a\nb");
	struct fixture *f = test->priv;

	ibt_close_hca(f->handle);
	expect_info(test, LIST, write_apid,
		    "Client=a\\x0ab\nAlt_HCA=no\nApID=\\x0axxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n");
	expect_info(test, UNCFG, NULL, "ApID=a\\x0ab\ndevpath=/devices/ib/a\\x0ab\n");
	leave(test, member);
	expect_info(test, LIST, write_apid, "");
}

static void refusals_zero_the_outputs(struct kunit *test)
{
	char *text = ERR_PTR(-1);
	size_t size = 7;

	EXPECT_STATUS(test, ibtl_ibnex_get_hca_info(UNKNOWN_GUID, 3, &text, &size, NULL),
		      IBT_INVALID_PARAM);
	KUNIT_EXPECT_NULL(test, text);
	KUNIT_EXPECT_EQ(test, size, 0);
	EXPECT_STATUS(test, ibtl_ibnex_get_hca_info(UNKNOWN_GUID, LIST, &text, &size, NULL),
		      IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibtl_ibnex_get_hca_info(GUID, LIST, NULL, &size, NULL),
		      IBT_INVALID_PARAM);

	text = ERR_PTR(-1);
	EXPECT_STATUS(test, ibtl_ibnex_get_hca_verbose_data(UNKNOWN_GUID, &text, &size),
		      IBT_HCA_INVALID);
	KUNIT_EXPECT_NULL(test, text);
	EXPECT_STATUS(test, ibtl_ibnex_get_hca_verbose_data(GUID, &text, NULL), IBT_INVALID_PARAM);
}

static void verbose_data_names_every_port(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ 0x2c90300a0, 12, NULL, 1, 1 });
	size_t size;
	char *text;

	hca->attr.vendor_id = 0x2c9;
	hca->attr.vendor_part_id = 0x101b;
	plug(test, hca);

	ASSERT_OK(test, ibtl_ibnex_get_hca_verbose_data(0x2c90300a0, &text, &size));
	KUNIT_EXPECT_EQ(test, size, strlen(text));
	KUNIT_EXPECT_TRUE(test, strstarts(text, "VID: 0x2c9, PID: 0x101b, #ports: 0xc, port1 G"));
	KUNIT_EXPECT_STREQ(test, strstr(text, ", port11") ?: text,
			   ", port11 GUID: 0x2C90300AB, port12 GUID: 0x2C90300AC");
	kvfree(text);
}

static void query_names_the_module_of_a_software_device(struct kunit *test)
{
	char *path = kunit_kzalloc(test, IBTL_IBNEX_PATH_LEN, GFP_KERNEL);
	char name[sizeof("ibtl_swhca")] = "";
	struct fixture *f = test->priv;
	ibt_hca_attr_t attr;
	int instance = -1;

	KUNIT_ASSERT_NOT_NULL(test, path);
	EXPECT_STATUS(test, ibtl_ibnex_query_hca_byguid(UNKNOWN_GUID, NULL, NULL, 0, NULL, NULL),
		      IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibtl_ibnex_query_hca_byguid(GUID, &attr, name, 1, NULL, path),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibtl_ibnex_query_hca_byguid(GUID, &attr, name, 10, &instance, path),
		      IBT_INSUFF_KERNEL_RESOURCE);
	KUNIT_EXPECT_STREQ(test, name, "");
	KUNIT_EXPECT_EQ(test, instance, -1);

	ASSERT_OK(test, ibtl_ibnex_query_hca_byguid(GUID, &attr, name, 11, &instance, path));
	KUNIT_EXPECT_EQ(test, attr.hca_node_guid, GUID);
	KUNIT_EXPECT_STREQ(test, name, "ibtl_swhca");
	KUNIT_EXPECT_EQ(test, instance, f->hca->ibdev.index);
	KUNIT_EXPECT_TRUE(test, strstarts(path, "/devices/virtual/infiniband/"));
	KUNIT_EXPECT_STREQ(test, kbasename(path), dev_name(&f->hca->ibdev.dev));
}

static struct platform_driver card_driver = { .driver.name = "ibtl_card" };

static void query_names_the_driver_of_a_card(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 1, 1 });
	char *path = kunit_kzalloc(test, IBTL_IBNEX_PATH_LEN, GFP_KERNEL);
	struct platform_device *card = add_device(test, NULL, "ibtl_card");
	ibt_hca_attr_t attr;
	char name[16] = "";
	int instance;

	KUNIT_EXPECT_EQ(test, platform_driver_register(&card_driver), 0);
	hca->ibdev.dev.parent = &card->dev;
	plug(test, hca);

	EXPECT_OK(test, ibtl_ibnex_query_hca_byguid(OTHER_GUID, &attr, name, 16, &instance, path));
	KUNIT_EXPECT_STREQ(test, name, "ibtl_card");
	KUNIT_EXPECT_TRUE(test, strstarts(path, "/devices/platform/ibtl_card/infiniband/swhca"));
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "device/modalias"),
			   "platform:ibtl_card\n");

	swhca_unregister(hca);
	platform_device_unregister(card);
	platform_driver_unregister(&card_driver);
}

static void phci_mark_shows_in_sysfs_and_ends_with_the_hca(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct device *dev = &f->hca->ibdev.dev;

	EXPECT_STATUS(test, ibtl_ibnex_phci_register(ibt_nexus_device()), IBT_FAILURE);
	EXPECT_STATUS(test, ibtl_ibnex_phci_unregister(dev), IBT_FAILURE);
	EXPECT_OK(test, ibtl_ibnex_phci_register(dev));
	EXPECT_STATUS(test, ibtl_ibnex_phci_register(dev), IBT_FAILURE);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "phci"), "1\n");
	EXPECT_OK(test, ibtl_ibnex_phci_unregister(dev));
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "phci"), "0\n");

	EXPECT_OK(test, ibtl_ibnex_phci_register(dev));
	swhca_unregister(f->hca);
	EXPECT_STATUS(test, ibtl_ibnex_phci_unregister(dev), IBT_FAILURE);
	plug_hca(test, GUID);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "phci"), "0\n");
}

static ibtl_ibnex_cb_args_t last_args;
static bool may_return;

/* Only a call for a device named "slow" has to be let go. */
static ibt_status_t slow_callback(ibtl_ibnex_cb_args_t *args)
{
	if (strcmp(dev_name(args->cb_dip), "slow") && !READ_ONCE(may_return))
		return IBT_CM_FAILURE;

	last_args = *args;
	return COMES_TRUE(READ_ONCE(may_return)) ? IBT_CM_FAILURE : IBT_FAILURE;
}

static ibt_status_t one_shot_callback(ibtl_ibnex_cb_args_t *args)
{
	ibtl_ibnex_unregister_callback();
	return ibt_reprobe_dev(args->cb_dip) == IBT_ILLEGAL_OP ? IBT_SUCCESS : IBT_FAILURE;
}

static void reprobe_checks_the_device_and_then_the_callback(struct kunit *test)
{
	struct platform_device *pseudo = add_device(test, ibt_nexus_device(), "ibpseudo");
	struct platform_device *port = add_device(test, ibt_nexus_device(), "ibport1");
	struct platform_device *deeper = add_device(test, &pseudo->dev, "deeper");

	EXPECT_STATUS(test, ibt_reprobe_dev(NULL), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_reprobe_dev(ibt_nexus_device()), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_reprobe_dev(&port->dev), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_reprobe_dev(&deeper->dev), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_reprobe_dev(&pseudo->dev), IBT_ILLEGAL_OP);

	may_return = true;
	ibtl_ibnex_register_callback(slow_callback);
	EXPECT_STATUS(test, ibt_reprobe_dev(&pseudo->dev), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, last_args.cb_flag, IBTL_IBNEX_REPROBE_DEV_REQ);
	KUNIT_EXPECT_PTR_EQ(test, last_args.cb_dip, &pseudo->dev);

	ibtl_ibnex_register_callback(one_shot_callback);
	EXPECT_OK(test, ibt_reprobe_dev(&pseudo->dev));

	platform_device_unregister(deeper);
	platform_device_unregister(port);
	platform_device_unregister(pseudo);
}

static long reprobe_job(struct job *job)
{
	return ibt_reprobe_dev(job->data);
}

static ibt_status_t quick_callback(ibtl_ibnex_cb_args_t *args)
{
	return IBT_SUCCESS;
}

/* Returns whether the old callback had been let go by then. */
static long replace_job(struct job *job)
{
	ibtl_ibnex_register_callback(quick_callback);
	return READ_ONCE(may_return);
}

static void replacing_the_callback_waits_for_a_running_call(struct kunit *test)
{
	struct platform_device *pseudo = add_device(test, ibt_nexus_device(), "pseudo");
	struct platform_device *slow = add_device(test, ibt_nexus_device(), "slow");
	struct job *call, *replace;

	may_return = false;
	last_args.cb_dip = NULL;
	ibtl_ibnex_register_callback(slow_callback);
	call = start_job(test, reprobe_job, &slow->dev);
	WAIT_FOR(test, READ_ONCE(last_args.cb_dip));

	replace = start_job(test, replace_job, NULL);
	WAIT_FOR(test, ibt_reprobe_dev(&pseudo->dev) == IBT_SUCCESS);
	WRITE_ONCE(may_return, true);

	KUNIT_EXPECT_TRUE(test, finish_job(test, replace));
	EXPECT_STATUS(test, finish_job(test, call), IBT_CM_FAILURE);
	ibtl_ibnex_unregister_callback();
	platform_device_unregister(slow);
	platform_device_unregister(pseudo);
}

static struct kunit_case nexus_cases[] = {
	KUNIT_CASE(both_lists_follow_devices_and_the_order_of_opening),
	KUNIT_CASE(unregistered_device_is_not_managed),
	KUNIT_CASE(names_and_the_callbacks_text_stay_one_line),
	KUNIT_CASE(refusals_zero_the_outputs),
	KUNIT_CASE(verbose_data_names_every_port),
	KUNIT_CASE(query_names_the_module_of_a_software_device),
	KUNIT_CASE(query_names_the_driver_of_a_card),
	KUNIT_CASE(phci_mark_shows_in_sysfs_and_ends_with_the_hca),
	KUNIT_CASE(reprobe_checks_the_device_and_then_the_callback),
	KUNIT_CASE(replacing_the_callback_waits_for_a_running_call),
	{}
};

IBTL_SUITE(nexus, fixture_init_open);
