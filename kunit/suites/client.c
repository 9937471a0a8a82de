// SPDX-License-Identifier: GPL-2.0-only
/* Attaching, detaching, opening and closing. */

#include "fixture/fixture.h"

#define UNTOUCHED ERR_PTR(-1)

/* Attaches and detaches again; a refusal must leave the handle alone. */
static ibt_status_t try_attach(struct kunit *test, ibt_clnt_modinfo_t modinfo, struct device *dev)
{
	ibt_clnt_hdl_t clnt = UNTOUCHED;
	ibt_status_t status = ibt_attach(&modinfo, dev, NULL, &clnt);

	if (status == IBT_SUCCESS)
		EXPECT_OK(test, ibt_detach(clnt));
	else
		KUNIT_EXPECT_PTR_EQ(test, (void *)clnt, UNTOUCHED);
	return status;
}

static ibt_clnt_modinfo_t modinfo_of(int version, u32 class, char *name)
{
	return (ibt_clnt_modinfo_t){ version, class, NULL, NULL, name };
}

static void attach_checks_name_then_version(struct kunit *test)
{
	ibt_clnt_modinfo_t good = modinfo_of(4, IBT_GENERIC, "good");
	char *name = kunit_kzalloc(test, SZ_64K, GFP_KERNEL);
	ibt_clnt_hdl_t clnt;

	KUNIT_ASSERT_NOT_NULL(test, name);
	EXPECT_STATUS(test, try_attach(test, modinfo_of(3, IBT_GENERIC, NULL), NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, try_attach(test, modinfo_of(3, IBT_GENERIC, "a"), NULL),
		      IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, try_attach(test, modinfo_of(5, IBT_GENERIC, "a"), NULL),
		      IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_attach(NULL, NULL, NULL, &clnt), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_attach(&good, NULL, NULL, NULL), IBT_INVALID_PARAM);

	memset(name, 'n', IBT_CLNT_NAME_MAX);
	EXPECT_OK(test, try_attach(test, modinfo_of(4, IBT_GENERIC, name), NULL));
	name[IBT_CLNT_NAME_MAX] = 'n';
	EXPECT_STATUS(test, try_attach(test, modinfo_of(4, IBT_GENERIC, name), NULL),
		      IBT_INVALID_PARAM);

	/* 64 KiB with no end. */
	memset(name, 'n', SZ_64K);
	EXPECT_STATUS(test, try_attach(test, modinfo_of(4, IBT_GENERIC, name), NULL),
		      IBT_INVALID_PARAM);

	/* The function behind the macro. */
	ASSERT_OK(test, (ibt_attach)(&good, NULL, NULL, &clnt));
	EXPECT_OK(test, ibt_detach(clnt));
}

static void release_nothing(struct device *dev)
{
}

static struct device *make_device(struct kunit *test, struct device *parent)
{
	struct device *dev = kunit_kzalloc(test, sizeof(*dev), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, dev);
	device_initialize(dev);
	dev->parent = parent;
	dev->release = release_nothing;
	return dev;
}

static const struct parent_row {
	const char *name;
	const char *parent;
	u32 class;
	ibt_status_t want;
} parents[] = {
	{ "named ib", "ib0", IBT_STORAGE_DEV, IBT_SUCCESS },
	{ "named eibnx", "eibnx1", IBT_NETWORK_DEV, IBT_SUCCESS },
	{ "another name", "pci0", IBT_GENERIC, IBT_INVALID_PARAM },
	{ "no parent", NULL, IBT_USER, IBT_INVALID_PARAM },
	{ "unknown class", "pci0", 77, IBT_INVALID_PARAM },
	{ "a manager needs none", "pci0", IBT_CM, IBT_SUCCESS },
	{ "nor does a DM agent", NULL, IBT_DM_AGENT, IBT_SUCCESS },
	{ "nor a miscellaneous client", "pci0", IBT_GENERIC_MISC, IBT_SUCCESS },
	{ "nor a test device", "pci0", IBT_TEST_DEV, IBT_SUCCESS },
};

NAMED_PARAMS(parents);

static void parent_must_suit_the_class(struct kunit *test)
{
	const struct parent_row *row = test->param_value;
	struct device *parent = make_device(test, NULL);
	struct device *dev = make_device(test, row->parent ? parent : NULL);

	parent->init_name = row->parent;
	EXPECT_STATUS(test, try_attach(test, modinfo_of(4, row->class, "a"), dev), row->want);
	EXPECT_OK(test, try_attach(test, modinfo_of(4, row->class, "a"), NULL));
	KUNIT_EXPECT_EQ(test, kref_read(&dev->kobj.kref), 1);
	put_device(dev);
	put_device(parent);
}

static void nexus_and_hcas_are_parents(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct device *dev = make_device(test, ibt_nexus_device());

	KUNIT_EXPECT_STREQ(test, dev_name(ibt_nexus_device()), "ib");
	EXPECT_OK(test, try_attach(test, modinfo_of(4, IBT_STORAGE_DEV, "a"), dev));
	dev->parent = &f->hca->ibdev.dev;
	EXPECT_OK(test, try_attach(test, modinfo_of(4, IBT_STORAGE_DEV, "a"), dev));
	EXPECT_STATUS(test, ibtl_ibnex_valid_hca_parent(NULL), IBT_NO_HCAS_AVAILABLE);
	EXPECT_STATUS(test, ibtl_ibnex_valid_hca_parent(dev), IBT_NO_HCAS_AVAILABLE);
	put_device(dev);
}

static void role_is_taken_by_a_handler_alone(struct kunit *test)
{
	static const u32 classes[] = { IBT_IBMA, IBT_CM, IBT_DM };
	struct listener *holder, *second;
	ibt_clnt_hdl_t silent;
	int i;

	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		ibt_clnt_modinfo_t no_handler = modinfo_of(4, classes[i], "silent");

		ASSERT_OK(test, ibt_attach(&no_handler, NULL, NULL, &silent));
		holder = listen_as(test, classes[i]);
		EXPECT_OK(test, ibt_detach(silent));

		EXPECT_STATUS(test, try_listen_as(test, classes[i], &second), IBT_INVALID_PARAM);
		EXPECT_STATUS(test, try_attach(test, no_handler, NULL), IBT_INVALID_PARAM);
		EXPECT_OK(test, ibt_detach(holder->clnt));
		EXPECT_OK(test, try_listen_as(test, classes[i], &second));
	}
}

static void detach_is_refused_with_an_hca_open(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;

	EXPECT_STATUS(test, ibt_detach(NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_detach(f->client->clnt), IBT_HCA_RESOURCES_NOT_FREED);
	set_state(f->hca, 1, IB_PORT_DOWN);
	EXPECT_EVENTS(test, f->client, f->hca, { IBT_ERROR_PORT_DOWN, 1 });

	EXPECT_OK(test, ibt_close_hca(f->handle));
	EXPECT_OK(test, ibt_detach(f->client->clnt));
	EXPECT_STATUS(test, ibt_detach(f->client->clnt), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_open_hca(f->client->clnt, GUID, &handle), IBT_INVALID_PARAM);
}

static void opens_are_per_client_and_not_counted(struct kunit *test)
{
	struct listener *other = listen_as(test, IBT_GENERIC);
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle = NULL;

	EXPECT_STATUS(test, ibt_open_hca(f->client->clnt, GUID, &handle), IBT_HCA_IN_USE);
	KUNIT_EXPECT_PTR_EQ(test, handle, f->handle);
	EXPECT_STATUS(test, ibt_hca_guid_to_handle(other->clnt, GUID, &handle), IBT_HCA_INVALID);
	KUNIT_EXPECT_NULL(test, handle);
	KUNIT_EXPECT_PTR_NE(test, open_hca(test, other, GUID), f->handle);
	EXPECT_OK(test, ibt_hca_guid_to_handle(f->client->clnt, GUID, &handle));
	KUNIT_EXPECT_PTR_EQ(test, handle, f->handle);

	EXPECT_OK(test, ibt_close_hca(f->handle));
	EXPECT_STATUS(test, ibt_close_hca(f->handle), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_hca_guid_to_handle(f->client->clnt, GUID, &handle),
		      IBT_HCA_INVALID);
	EXPECT_OK(test, ibt_hca_guid_to_handle(other->clnt, GUID, &handle));
}

static void open_and_close_refuse_bad_arguments(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle = UNTOUCHED;

	EXPECT_STATUS(test, ibt_open_hca(NULL, GUID, &handle), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_hca_guid_to_handle(NULL, GUID, &handle), IBT_INVALID_PARAM);
	KUNIT_EXPECT_PTR_EQ(test, (void *)handle, UNTOUCHED);
	EXPECT_STATUS(test, ibt_open_hca(f->client->clnt, GUID, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_hca_guid_to_handle(f->client->clnt, GUID, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_open_hca(f->client->clnt, UNKNOWN_GUID, &handle), IBT_HCA_INVALID);
	KUNIT_EXPECT_NULL(test, handle);
	EXPECT_STATUS(test, ibt_close_hca(NULL), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_close_hca(UNTOUCHED), IBT_HCA_HDL_INVALID);
}

static void handle_has_its_guid_device_and_private_data(struct kunit *test)
{
	ibt_hca_hdl_t other = open_hca(test, listen_as(test, IBT_GENERIC), GUID);
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, ibt_hca_handle_to_guid(f->handle), GUID);
	KUNIT_EXPECT_PTR_EQ(test, ibt_hca_ib_device(f->handle), &f->hca->ibdev);
	ibt_set_hca_private(f->handle, test);
	KUNIT_EXPECT_PTR_EQ(test, ibt_get_hca_private(f->handle), (void *)test);
	KUNIT_EXPECT_NULL(test, ibt_get_hca_private(other));

	ibt_set_hca_private(NULL, test);
	KUNIT_EXPECT_NULL(test, ibt_get_hca_private(NULL));
	KUNIT_EXPECT_NULL(test, ibt_hca_ib_device(NULL));
	KUNIT_EXPECT_EQ(test, ibt_hca_handle_to_guid(NULL), 0);
}

static long detach_job(struct job *job)
{
	return ibt_detach(job->data);
}

static bool is_attached(ibt_clnt_hdl_t clnt)
{
	ibt_hca_hdl_t handle;

	return ibt_hca_guid_to_handle(clnt, UNKNOWN_GUID, &handle) != IBT_INVALID_PARAM;
}

static void detach_waits_for_the_handler_and_close_does_not(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct listener *later;
	struct job *detach;

	block_on(f->client, GUID);
	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);

	EXPECT_OK(test, ibt_close_hca(f->handle));
	rcu_barrier();
	KUNIT_EXPECT_EQ(test, ibt_hca_handle_to_guid(f->handle), GUID);
	EXPECT_STATUS(test, ibt_get_port_state(f->handle, 2, NULL, NULL), IBT_HCA_HDL_INVALID);

	detach = start_job(test, detach_job, f->client->clnt);
	WAIT_FOR(test, !is_attached(f->client->clnt));
	/* A detaching client hears nothing new; the later listener shows that it was passed. */
	later = listen_as(test, IBT_GENERIC);
	plug_hca(test, OTHER_GUID);
	next_event(test, later);
	KUNIT_EXPECT_EQ(test, atomic_read(&f->client->count), 1);
	KUNIT_EXPECT_FALSE(test, READ_ONCE(detach->done));

	block_on(f->client, 0);
	EXPECT_OK(test, finish_job(test, detach));
}

struct detach_attempt {
	ibt_clnt_hdl_t target;
	atomic_t *arrived;	/* handlers that must all be running first */
	ibt_status_t status;
};

static void detach_target(struct listener *listener, const struct heard *event)
{
	struct detach_attempt *attempt = listener->data;

	if (event->code != IBT_ERROR_PORT_DOWN)
		return;

	ibt_close_hca(event->handle);
	atomic_dec(attempt->arrived);
	if (COMES_TRUE(!atomic_read(attempt->arrived)))
		attempt->status = ibt_detach(attempt->target);
}

static struct detach_attempt *detach_on_down(struct kunit *test, struct listener *listener,
					     struct listener *target, atomic_t *arrived)
{
	struct detach_attempt *attempt = kunit_kzalloc(test, sizeof(*attempt), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, attempt);
	*attempt = (struct detach_attempt){ target->clnt, arrived, IBT_FAILURE };
	atomic_inc(arrived);
	listener->data = attempt;
	listener->react = detach_target;
	return attempt;
}

static void handler_cannot_detach_its_own_client(struct kunit *test)
{
	static atomic_t arrived;
	struct fixture *f = test->priv;
	struct detach_attempt *attempt = detach_on_down(test, f->client, f->client, &arrived);

	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);
	EXPECT_STATUS(test, attempt->status, IBT_ILLEGAL_OP);
}

static void handlers_that_detach_each_other_do_not_deadlock(struct kunit *test)
{
	static atomic_t arrived;
	struct swhca *hca = plug_hca(test, OTHER_GUID);
	struct listener *a = listen_as(test, IBT_GENERIC), *b = listen_as(test, IBT_GENERIC);
	struct detach_attempt *by_a = detach_on_down(test, a, b, &arrived);
	struct detach_attempt *by_b = detach_on_down(test, b, a, &arrived);
	struct fixture *f = test->priv;

	open_hca(test, a, GUID);
	open_hca(test, b, OTHER_GUID);
	set_state(f->hca, 1, IB_PORT_DOWN);
	set_state(hca, 1, IB_PORT_DOWN);
	next_event(test, a);
	next_event(test, b);

	EXPECT_OK(test, min(by_a->status, by_b->status));
	EXPECT_STATUS(test, max(by_a->status, by_b->status), IBT_ILLEGAL_OP);
}

static struct kunit_case client_cases[] = {
	KUNIT_CASE(attach_checks_name_then_version),
	KUNIT_CASE_PARAM(parent_must_suit_the_class, parents_gen_params),
	KUNIT_CASE(nexus_and_hcas_are_parents),
	KUNIT_CASE(role_is_taken_by_a_handler_alone),
	KUNIT_CASE(detach_is_refused_with_an_hca_open),
	KUNIT_CASE(opens_are_per_client_and_not_counted),
	KUNIT_CASE(open_and_close_refuse_bad_arguments),
	KUNIT_CASE(handle_has_its_guid_device_and_private_data),
	KUNIT_CASE(detach_waits_for_the_handler_and_close_does_not),
	KUNIT_CASE(handler_cannot_detach_its_own_client),
	KUNIT_CASE(handlers_that_detach_each_other_do_not_deadlock),
	{}
};

IBTL_SUITE(client, fixture_init_open);
