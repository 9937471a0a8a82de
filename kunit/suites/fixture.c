// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "fixture.h"

static uint seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Where the random tests start");

void seed_random(struct kunit *test, struct rnd_state *random)
{
	kunit_info(test, "seed=%u\n", seed);
	prandom_seed_state(random, seed);
}

struct swhca *make_hca(struct kunit *test, struct swhca_config config)
{
	struct fixture *f = test->priv;
	struct swhca *hca;

	KUNIT_ASSERT_LT(test, f->nhcas, (int)ARRAY_SIZE(f->hcas));
	hca = swhca_alloc(&config);
	KUNIT_ASSERT_NOT_NULL(test, hca);
	f->hcas[f->nhcas++] = hca;
	return hca;
}

void plug(struct kunit *test, struct swhca *hca)
{
	KUNIT_ASSERT_EQ(test, swhca_register(hca), 0);
}

struct swhca *plug_hca(struct kunit *test, u64 guid)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ guid, 2, NULL, NPKEYS, NGIDS });

	plug(test, hca);
	return hca;
}

/* For a client of its own, which comes too late for the attach event. */
ibt_hca_hdl_t plug_and_open(struct kunit *test, struct swhca *hca)
{
	plug(test, hca);
	return open_hca(test, listen_as(test, IBT_GENERIC), guid_of(hca));
}

u64 guid_of(struct swhca *hca)
{
	return ibt_ib_device_to_guid(&hca->ibdev);
}

/* With the event that a driver would send. */
void set_state(struct swhca *hca, u32 port, enum ib_port_state state)
{
	hca->ports[port].attr.state = state;
	swhca_event(hca, port, state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

void listener_handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	static atomic_t order;
	struct listener *listener = priv;
	struct heard event = { code, ev->ev_port, ev->ev_port_flags, ev->ev_hca_guid, hca,
			       atomic_inc_return(&order),
			       (void *)ev->ev_chan_hdl ?: (void *)ev->ev_cq_hdl ?: ev->ev_srq_hdl };
	typeof(listener->react) react = READ_ONCE(listener->react);
	int count;

	might_sleep();
	if (react)
		react(listener, &event);

	spin_lock(&listener->lock);
	count = atomic_read(&listener->count);
	if (count < ARRAY_SIZE(listener->heard)) {
		listener->heard[count] = event;
		atomic_set_release(&listener->count, count + 1);
	}
	spin_unlock(&listener->lock);

	wait_event(listener->unblocked,
		   !event.guid || READ_ONCE(listener->blocked_on) != event.guid);
}

/* ibtl treats an ordinary client differently if it has a manager's handler. */
static noinline void ordinary_handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
				      ibt_async_event_t *ev)
{
	listener_handler(priv, hca, code, ev);
}

ibt_status_t try_listen_as(struct kunit *test, ibt_clnt_class_t class, struct listener **result)
{
	bool manager = class == IBT_IBMA || class == IBT_CM || class == IBT_DM;
	ibt_clnt_modinfo_t modinfo = {
		.mi_ibt_version = IBTI_V_CURR,
		.mi_clnt_class = class,
		/* IBT_TEST_DEV stands for a client that shares the managers' handler. */
		.mi_async_handler = manager || class == IBT_TEST_DEV ? listener_handler :
								       ordinary_handler,
		.mi_clnt_name = "listener",
	};
	struct listener *listener = kunit_kzalloc(test, sizeof(*listener), GFP_KERNEL);
	struct fixture *f = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, listener);
	spin_lock_init(&listener->lock);
	init_waitqueue_head(&listener->unblocked);
	list_add(&listener->node, &f->listeners);
	*result = listener;
	return ibt_attach(&modinfo, NULL, listener, &listener->clnt);
}

struct listener *listen_as(struct kunit *test, ibt_clnt_class_t class)
{
	struct listener *listener;

	ASSERT_OK(test, try_listen_as(test, class, &listener));
	return listener;
}

ibt_hca_hdl_t open_hca(struct kunit *test, struct listener *listener, u64 guid)
{
	ibt_hca_hdl_t handle;

	ASSERT_OK(test, ibt_open_hca(listener->clnt, guid, &handle));
	return handle;
}

/* A GUID of 0 lets the handler go on. */
void block_on(struct listener *listener, u64 guid)
{
	WRITE_ONCE(listener->blocked_on, guid);
	wake_up_all(&listener->unblocked);
}

const struct heard *next_event(struct kunit *test, struct listener *listener)
{
	WAIT_FOR(test, atomic_read_acquire(&listener->count) > listener->checked);
	return &listener->heard[listener->checked++];
}

static void expect_event(struct kunit *test, const struct heard *got, const struct heard *want,
			 u64 guid)
{
	KUNIT_EXPECT_EQ(test, got->code, want->code);
	KUNIT_EXPECT_EQ(test, got->port, want->port);
	KUNIT_EXPECT_EQ(test, got->flags, want->flags);
	KUNIT_EXPECT_EQ(test, got->guid, guid);
}

void expect_events(struct kunit *test, struct listener *listener, struct swhca *hca,
		   const struct heard *want, int count)
{
	const struct heard marker = { IBT_CLNT_REREG_EVENT, hca->nports };
	u64 guid = guid_of(hca);
	ibt_hca_portinfo_t *info;
	uint_t nports, size;
	int i;

	for (i = 0; i < count; i++)
		expect_event(test, next_event(test, listener), &want[i], guid);

	/* Finish all refreshes; then the event of the lowest rank proves that no other is left. */
	ASSERT_OK(test, ibt_query_hca_ports_byguid(guid, 0, &info, &nports, &size));
	ibt_free_portinfo(info, size);
	swhca_event(hca, marker.port, IB_EVENT_CLIENT_REREGISTER);
	expect_event(test, next_event(test, listener), &marker, guid);
}

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	WRITE_ONCE(job->task, current);
	job->result = job->run(job);
	WRITE_ONCE(job->done, true);
}

struct job *start_job(struct kunit *test, long (*run)(struct job *job), void *data)
{
	struct job *job = kunit_kzalloc(test, sizeof(*job), GFP_KERNEL);
	struct fixture *f = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, job);
	job->run = run;
	job->data = data;
	INIT_WORK(&job->work, run_job);
	list_add(&job->node, &f->jobs);
	queue_work(system_unbound_wq, &job->work);
	return job;
}

long finish_job(struct kunit *test, struct job *job)
{
	WRITE_ONCE(job->stop, true);
	WAIT_FOR(test, READ_ONCE(job->done));
	flush_work(&job->work);
	return job->result;
}

/* In the middle of its function. */
bool is_asleep(struct job *job)
{
	struct task_struct *task = READ_ONCE(job->task);

	return task && !task_is_running(task) && !READ_ONCE(job->done);
}

long unregister_job(struct job *job)
{
	swhca_unregister(job->data);
	return 0;
}

void refresh(struct kunit *test, ibt_hca_hdl_t handle)
{
	ibt_hca_portinfo_t *info;
	uint_t nports, size;

	ASSERT_OK(test, ibt_query_hca_ports(handle, 0, &info, &nports, &size));
	ibt_free_portinfo(info, size);
}

struct ibt_port_ext port_ext(struct kunit *test, ibt_hca_hdl_t handle, u32 port)
{
	struct ibt_port_ext ext;

	ASSERT_OK(test, ibt_query_port_ext(handle, port, &ext));
	return ext;
}

/* A copy that lasts for the test. */
ibt_hca_portinfo_t *cached_port(struct kunit *test, u64 guid, u32 port)
{
	ibt_hca_portinfo_t *info, *copy;
	uint_t nports, size;

	ASSERT_OK(test, ibtl_cm_query_hca_ports_byguid(guid, port, &info, &nports, &size));
	copy = kunit_kmalloc(test, size, GFP_KERNEL);
	if (copy) {
		memcpy(copy, info, size);
		copy->p_sgid_tbl = (void *)copy + ((void *)info->p_sgid_tbl - (void *)info);
		copy->p_pkey_tbl = (void *)copy + ((void *)info->p_pkey_tbl - (void *)info);
	}
	ibt_free_portinfo(info, size);
	KUNIT_ASSERT_NOT_NULL(test, copy);
	return copy;
}

bool is_active(ibt_hca_hdl_t handle, u32 port)
{
	return ibt_get_cached_port_state(handle, port, NULL, NULL) == IBT_SUCCESS;
}

int fixture_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	INIT_LIST_HEAD(&f->listeners);
	INIT_LIST_HEAD(&f->jobs);
	test->priv = f;

	KUNIT_ASSERT_GT(test, read_file(POLL_MS_FILE, f->poll_ms, sizeof(f->poll_ms)), 0);
	set_poll_ms(test, "0");
	return 0;
}

int fixture_init_open(struct kunit *test)
{
	int err = fixture_init(test);
	struct fixture *f = test->priv;

	if (err)
		return err;

	f->hca = plug_hca(test, GUID);
	f->client = listen_as(test, IBT_GENERIC);
	f->handle = open_hca(test, f->client, GUID);
	return 0;
}

static void close_on_detach(struct listener *listener, const struct heard *event)
{
	if (event->code == IBT_HCA_DETACH_EVENT)
		ibt_close_hca(event->handle);
}

/* Unblocks all that a test may have left waiting, and ends its jobs. */
void fixture_let_go(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct listener *listener;
	struct job *job;
	int i;

	if (!f)
		return;

	list_for_each_entry(listener, &f->listeners, node) {
		WRITE_ONCE(listener->react, close_on_detach);
		block_on(listener, 0);
	}
	for (i = 0; i < f->nhcas; i++)
		swhca_stall(f->hcas[i], false);
	list_for_each_entry(job, &f->jobs, node) {
		WRITE_ONCE(job->stop, true);
		flush_work(&job->work);
	}
}

void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct listener *listener;
	int i;

	if (!f)
		return;

	fixture_let_go(test);
	for (i = 0; i < f->nhcas; i++)
		swhca_free(f->hcas[i]);
	/* Those that the test detached are refused, without being touched. */
	list_for_each_entry(listener, &f->listeners, node)
		ibt_detach(listener->clnt);
	if (!IS_ERR_OR_NULL(f->device))
		root_device_unregister(f->device);
	write_file(POLL_MS_FILE, f->poll_ms);
}

MODULE_DESCRIPTION("KUnit suites for ibtl");
MODULE_LICENSE("GPL");
