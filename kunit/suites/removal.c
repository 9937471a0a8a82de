// SPDX-License-Identifier: GPL-2.0-only
/* A device that goes while clients use it. */

#include "fixture/fixture.h"

static void handle_left_behind_is_safe_and_stays_dead(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_hdl_t old = f->handle, handle;
	struct ibt_sgid_info slot;
	ibt_hca_portinfo_t *info;
	struct ibt_port_ext ext;
	ibt_hca_attr_t attr;
	uint_t count, size;
	u16 out;

	ibt_set_hca_private(old, test);
	swhca_unregister(f->hca);
	plug_hca(test, GUID);
	rcu_barrier();

	EXPECT_STATUS(test, ibt_query_hca(old, &attr), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_pkey2index(old, 1, 0xffff, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_index2pkey(old, 1, 0, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_find_partition(old, 1, 0xffff, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_get_port_state(old, 1, NULL, NULL), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_get_cached_port_state(old, 1, NULL, NULL), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_port_ext(old, 1, &ext), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_sgid(old, 1, 0, &slot), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_hca_ports(old, 0, &info, &count, &size), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_port(old, 1, IBT_PORT_SET_SM, 0), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_modify_system_image(old, 1), IBT_HCA_HDL_INVALID);
	KUNIT_EXPECT_NULL(test, ibt_hca_ib_device(old));
	KUNIT_EXPECT_EQ(test, ibt_hca_handle_to_guid(old), GUID);
	KUNIT_EXPECT_PTR_EQ(test, ibt_get_hca_private(old), (void *)test);

	EXPECT_STATUS(test, ibt_hca_guid_to_handle(f->client->clnt, GUID, &handle),
		      IBT_HCA_INVALID);
	handle = open_hca(test, f->client, GUID);
	KUNIT_EXPECT_PTR_NE(test, handle, old);
	EXPECT_OK(test, ibt_close_hca(old));
	KUNIT_EXPECT_TRUE(test, is_active(handle, 1));
}

static void handle_left_behind_does_not_block_detach(struct kunit *test)
{
	struct fixture *f = test->priv;

	swhca_unregister(f->hca);
	EXPECT_OK(test, ibt_detach(f->client->clnt));
	EXPECT_STATUS(test, ibt_close_hca(f->handle), IBT_HCA_HDL_INVALID);
}

static void during_the_detach_event_queries_work_and_opens_do_not(struct kunit *test)
{
	struct listener *slow = listen_as(test, IBT_GENERIC);
	ibt_hca_hdl_t handle = open_hca(test, slow, GUID), refused;
	struct fixture *f = test->priv;
	struct job *removal;

	block_on(slow, GUID);
	removal = start_job(test, unregister_job, f->hca);
	KUNIT_EXPECT_EQ(test, next_event(test, slow)->code, IBT_HCA_DETACH_EVENT);

	refused = handle;
	EXPECT_STATUS(test, ibt_open_hca(slow->clnt, GUID, &refused), IBT_HCA_BUSY_DETACHING);
	KUNIT_EXPECT_NULL(test, refused);
	KUNIT_EXPECT_EQ(test, guid_of(f->hca), GUID);
	refresh(test, handle);
	KUNIT_EXPECT_PTR_EQ(test, ibt_hca_ib_device(handle), &f->hca->ibdev);
	/* The fixture's client came first, and its handler has returned. */
	KUNIT_EXPECT_NULL(test, ibt_hca_ib_device(f->handle));

	set_state(f->hca, 1, IB_PORT_DOWN);
	refresh(test, handle);
	KUNIT_EXPECT_FALSE(test, READ_ONCE(removal->done));
	block_on(slow, 0);
	finish_job(test, removal);
	KUNIT_EXPECT_EQ(test, atomic_read(&slow->count), 1);
}

static void detach_event_waits_for_the_event_before_it(struct kunit *test)
{
	struct listener *cm = listen_as(test, IBT_CM);
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	struct job *removal;

	block_on(f->client, GUID);
	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);

	removal = start_job(test, unregister_job, f->hca);
	WAIT_FOR(test, ibt_open_hca(f->client->clnt, GUID, &handle) == IBT_HCA_BUSY_DETACHING);
	KUNIT_EXPECT_EQ(test, atomic_read(&f->client->count), 1);

	block_on(f->client, 0);
	finish_job(test, removal);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_HCA_DETACH_EVENT);
	KUNIT_EXPECT_EQ(test, atomic_read(&cm->count), 2);
}

static void removal_cancels_the_retries_of_a_failing_port(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct swhca *clock = plug_hca(test, OTHER_GUID);
	int before;

	f->hca->ports[1].query_error = -EIO;
	clock->ports[1].query_error = -EIO;
	refresh(test, f->handle);
	swhca_unregister(f->hca);
	before = queries(f->hca, 1);

	/* The other HCA's retries outlast any that were left. */
	refresh(test, open_hca(test, f->client, OTHER_GUID));
	WAIT_FOR(test, queries(clock, 1) >= before + 3);
	KUNIT_EXPECT_EQ(test, queries(f->hca, 1), before);
}

struct reader {
	ibt_clnt_hdl_t clnt;
	atomic_t hits;
};

/* Returns the count of answers that were neither right nor "it has gone". */
static long read_until_stopped(struct job *job)
{
	struct reader *reader = job->data;
	long wrong = 0;

	while (!READ_ONCE(job->stop)) {
		ibt_hca_portinfo_t *info;
		ibtl_cm_hca_port_t found;
		ibt_hca_hdl_t handle;
		uint_t count, size;
		char text[128];
		u16 pkey;

		cond_resched();
		if (!ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, OTHER_GUID + 1), 0, &found))
			wrong += found.hp_hca_guid != OTHER_GUID;
		if (read_text("/sys/class/ibtl/hca1/ports/1/pkeys", text, sizeof(text)) > 0)
			wrong += !strstarts(text, "0 0x");
		read_text("/sys/class/ibtl/hca1/clients", text, sizeof(text));
		if (ibt_open_hca(reader->clnt, OTHER_GUID, &handle))
			continue;

		atomic_inc(&reader->hits);
		if (!ibt_index2pkey(handle, 1, 0, &pkey))
			wrong += pkey != 0xffff;
		if (!ibt_query_hca_ports(handle, 0, &info, &count, &size)) {
			wrong += info[1].p_sgid_tbl[0].gid_guid != OTHER_GUID + 2;
			ibt_free_portinfo(info, size);
		}
		wrong += ibt_close_hca(handle) != IBT_SUCCESS;
	}
	return wrong;
}

static void devices_come_and_go_under_readers(struct kunit *test)
{
	struct reader *readers = kunit_kcalloc(test, 2, sizeof(*readers), GFP_KERNEL);
	struct job *jobs[2];
	int i, hits;

	KUNIT_ASSERT_NOT_NULL(test, readers);
	for (i = 0; i < 2; i++) {
		readers[i].clnt = listen_as(test, IBT_GENERIC)->clnt;
		jobs[i] = start_job(test, read_until_stopped, &readers[i]);
	}

	for (i = 0; i < 20; i++) {
		struct swhca *hca = plug_hca(test, OTHER_GUID);

		hits = atomic_read(&readers[i % 2].hits);
		WAIT_FOR(test, atomic_read(&readers[i % 2].hits) > hits);
		swhca_unregister(hca);
	}

	for (i = 0; i < 2; i++)
		KUNIT_EXPECT_EQ(test, finish_job(test, jobs[i]), 0);
}

static struct kunit_case removal_cases[] = {
	KUNIT_CASE(handle_left_behind_is_safe_and_stays_dead),
	KUNIT_CASE(handle_left_behind_does_not_block_detach),
	KUNIT_CASE(during_the_detach_event_queries_work_and_opens_do_not),
	KUNIT_CASE(detach_event_waits_for_the_event_before_it),
	KUNIT_CASE(removal_cancels_the_retries_of_a_failing_port),
	KUNIT_CASE(devices_come_and_go_under_readers),
	{}
};

IBTL_SUITE(removal, fixture_init_open);
