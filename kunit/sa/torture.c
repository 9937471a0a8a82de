// SPDX-License-Identifier: GPL-2.0-only
/* Every kind of call at once while an HCA comes and goes, and with each allocation failing. */

#include <linux/module.h>

#include "sa/subnet.h"
#include "torture/torture.h"

#define THREADS 3

static unsigned int seconds = 3;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "How long the torture lasts");

static atomic_t pending, successes;
static ibt_srv_hdl_t service;

static void on_paths(void *arg, ibt_status_t status, ibt_path_info_t *paths, u8 count)
{
	kvfree(paths);
	atomic_dec(&pending);
}

static void on_records(void *arg, size_t length, char *result, int status)
{
	kvfree(result);
	atomic_dec(&pending);
}

static void on_join(void *arg, ibt_status_t status, ibt_mcg_info_t *info)
{
	if (!status)
		ibt_leave_mcg(gid_at(1), info->mc_adds_vect.av_dgid, gid_of(0, 0), 0);
	kfree(info);
	atomic_dec(&pending);
}

static void on_event(ibmf_saa_handle_t session, ibmf_saa_subnet_event_t event,
		     ibmf_saa_event_details_t *details, void *arg)
{
}

static ibt_status_t use_paths(void)
{
	ib_gid_t to = gid_at(0);
	ibt_path_attr_t attr = { &to, gid_at(1), .pa_num_dgids = 1 };
	ibt_status_t status = ibt_aget_paths(clnt, 0, &attr, 2, on_paths, NULL);
	ibt_path_info_t path;

	if (!status)
		atomic_inc(&pending);
	return status ?: get_path(&path);
}

static ibt_status_t use_groups(void)
{
	ibt_mcg_attr_t attr = group(7), other = group(8);
	ibt_mcg_info_t info, *list, *later;
	ibt_status_t status;
	uint_t count;

	status = ibt_join_mcg(gid_at(1), &attr, &info, NULL, NULL);
	if (status)
		return status;
	status = ibt_query_mcg(gid_at(1), NULL, 0, &list, &count);
	ibt_free_mcg_info(list, count);
	WARN_ON(leave(1, &attr));
	if (status)
		return status;

	later = kmalloc(sizeof(*later), GFP_KERNEL);
	status = later ? ibt_join_mcg(gid_at(1), &other, later, on_join, NULL) :
			 IBT_INSUFF_KERNEL_RESOURCE;
	if (status)
		kfree(later);
	else
		atomic_inc(&pending);
	return status;
}

static ibt_status_t use_session(void)
{
	ibmf_saa_access_args_t args = { SA_NODERECORD_ATTRID, .sq_callback = on_records };
	ibmf_saa_subnet_event_args_t events = { on_event };
	ibmf_saa_handle_t session;
	size_t length;
	void *result;
	int status;

	status = ibmf_sa_session_open(SUBNET_PORT_GUID(1), 0, &events, IBMF_VERSION, 0, &session);
	if (!status) {
		status = ibmf_sa_access(session, &args, 0, &length, &result);
		if (!status)
			atomic_inc(&pending);
		WARN_ON(ibmf_sa_session_close(&session, 0));
	}
	if (status == IBMF_NO_MEMORY)
		return IBT_INSUFF_KERNEL_RESOURCE;
	return status ? IBT_FAILURE : IBT_SUCCESS;
}

static ibt_status_t use_service(void)
{
	ibt_srv_bind_t record = { .sb_name = "tortured", .sb_pkey = IB_PKEY_DEFAULT_FULL };
	ibt_status_t status = ibt_bind_service(service, gid_at(1), &record, NULL, NULL);

	ibt_unbind_all_services(service);
	return status;
}

static ibt_status_t use_nodes(void)
{
	ib_gid_t *gids;
	uint_t count;
	ibt_status_t status = ibt_get_companion_port_gids(gid_of(0, 9), 9, 0, &gids, &count);

	kvfree(gids);
	return status;
}

static ibt_status_t (*const uses[])(void) = {
	use_paths, use_groups, use_session, use_service, use_nodes,
};

static long use_at_random(struct job *job)
{
	while (!READ_ONCE(job->stop)) {
		if (!uses[below(job->data, ARRAY_SIZE(uses))]())
			atomic_inc(&successes);
		/* So that the test gets its turn, also without preemption. */
		schedule_timeout_idle(one_in(job->data, 8));
	}
	return 0;
}

static void each_call_ends_and_each_handler_runs_once(struct kunit *test)
{
	static const enum ib_event_type events[] = { IB_EVENT_CLIENT_REREGISTER, IB_EVENT_SM_CHANGE,
						     IB_EVENT_LID_CHANGE, IB_EVENT_PKEY_CHANGE };
	unsigned long deadline = jiffies + seconds * HZ;
	static struct rnd_state random, seeds[THREADS];
	struct job *jobs[THREADS];
	ib_svc_id_t sid = SID;
	int i, before;

	seed_random(test, &random);
	service = serve(test, &sid);
	for (i = 0; i < THREADS; i++) {
		prandom_seed_state(&seeds[i], prandom_u32_state(&random));
		jobs[i] = start_job(test, use_at_random, &seeds[i]);
	}
	do {
		before = atomic_read(&successes);
		WAIT_FOR(test, atomic_read(&successes) > before + 5);
		if (one_in(&random, 3)) {
			subnet_unplug(1);
			KUNIT_ASSERT_EQ(test, subnet_plug(1, true), 0);
		} else {
			swhca_event(subnet_hca(1), 1, events[below(&random, ARRAY_SIZE(events))]);
		}
	} while (time_before(jiffies, deadline));

	for (i = 0; i < THREADS; i++) {
		WRITE_ONCE(jobs[i]->stop, true);
		finish_job(test, jobs[i]);
	}
	WAIT_FOR(test, !atomic_read(&pending));
	KUNIT_EXPECT_STREQ(test, run(test, "cat /sys/class/ibtl_sa/sa/groups"), "");
}

static ibt_status_t use_channel(void)
{
	ibt_mcg_info_t info = { .mc_adds_vect = { group(7).mc_mgid, .av_dlid = RESPONDER_MLID } };
	ibt_status_t status = ibt_attach_mcg(ends[1].ud, &info);

	if (status == IBT_INSUFF_RESOURCE)
		return IBT_INSUFF_KERNEL_RESOURCE;
	return status ?: ibt_detach_mcg(ends[1].ud, &info);
}

static void starve(struct kunit *test, ibt_status_t (*use)(void))
{
	int nth, refused = 0;
	ibt_status_t status;
	bool failed = true;

	for (nth = 1; failed; nth++) {
		*fail_nth() = nth;
		status = use();
		failed = hit();
		EXPECT_STATUS(test, status, failed && status ? IBT_INSUFF_KERNEL_RESOURCE : 0);
		refused += !!status;
	}
	KUNIT_EXPECT_GT_MSG(test, refused, 0, "%ps", use);
}

static void calls_work_or_leave_nothing_without_memory(struct kunit *test)
{
	ib_svc_id_t sid = SID;
	int i;

	need_failslab(test);
	service = serve(test, &sid);
	for (i = 0; i < ARRAY_SIZE(uses); i++)
		starve(test, uses[i]);
	starve(test, use_channel);
	WAIT_FOR(test, !atomic_read(&pending));
	KUNIT_EXPECT_STREQ(test, run(test, "cat /sys/class/ibtl_sa/sa/groups"), "");
}

static struct kunit_case administrator_cases[] = {
	KUNIT_CASE(each_call_ends_and_each_handler_runs_once),
	KUNIT_CASE(calls_work_or_leave_nothing_without_memory),
	{}
};

NAMED_SUITE_ON("torture_", administrator, responder_init, subnet_exit);
