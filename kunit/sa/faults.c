// SPDX-License-Identifier: GPL-2.0-only
/* A subnet administrator that is silent, busy, elsewhere or lying, and a removal meanwhile. */

#include <linux/module.h>

#include "sa/subnet.h"
#include "torture/torture.h"

static unsigned int replies = 20000;
module_param(replies, uint, 0444);
MODULE_PARM_DESC(replies, "How many random replies sa_faults sends");

static atomic_t to_spoil, handled, wrong;
static ibt_status_t wanted_status;

static void lose(struct reply *reply)
{
	reply->is_lost = atomic_dec_if_positive(&to_spoil) >= 0;
}

static void be_busy(struct reply *reply)
{
	if (atomic_dec_if_positive(&to_spoil) >= 0)
		reply->hdr.status = htons(IB_MGMT_MAD_STATUS_BUSY);
}

/* To itself, which is all that can be reached. */
static void redirect(struct reply *reply)
{
	if (atomic_dec_if_positive(&to_spoil) < 0)
		return;
	reply->hdr.status = htons(IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	*(struct ib_class_port_info *)reply->data = (struct ib_class_port_info){
		.redirect_lid = htons(SUBNET_LID(0)),
		.redirect_pkey = htons(IB_PKEY_DEFAULT_FULL),
		.redirect_qp = htonl(1),
		.redirect_qkey = htonl(IB_QP1_QKEY),
	};
}

static void spoil(struct kunit *test, void (*how)(struct reply *reply), int count)
{
	atomic_set(&to_spoil, count);
	KUNIT_ASSERT_EQ(test, responder_start(how), 0);
}

static void a_few_bad_replies_are_made_up_for(struct kunit *test)
{
	void (*const kinds[])(struct reply *reply) = { lose, be_busy, redirect };
	ibt_path_info_t path;
	int i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		spoil(test, kinds[i], 3);
		EXPECT_OK(test, get_path(&path));
		KUNIT_EXPECT_EQ(test, atomic_read(&responder_requests), 4);
	}
	spoil(test, redirect, INT_MAX);
	KUNIT_EXPECT_EQ(test, ibt_check_failure(get_path(&path), NULL), IBT_FAILURE_IBMF);
}

static void handle(ibt_status_t status)
{
	if (status != wanted_status)
		atomic_inc(&wrong);
	atomic_inc(&handled);
}

static void on_paths(void *arg, ibt_status_t status, ibt_path_info_t *paths, u8 count)
{
	kvfree(paths);
	handle(status);
}

static void on_join(void *arg, ibt_status_t status, ibt_mcg_info_t *info)
{
	handle(status);
}

static void on_records(void *arg, size_t length, char *result, int status)
{
	kvfree(result);
	handle(status == (long)arg ? wanted_status : IBT_FAILURE);
}

/* Each lookup has three destinations. Returns how many calls were made. */
static int start_calls(struct kunit *test, int lookups, ibt_status_t status, long ibmf_status)
{
	ib_gid_t to[] = { gid_at(0), gid_at(0), gid_at(0) };
	ibt_path_attr_t attr = { to, gid_at(1), .pa_num_dgids = ARRAY_SIZE(to) };
	ibmf_saa_access_args_t args = { SA_NODERECORD_ATTRID, .sq_callback = on_records };
	ibmf_saa_handle_t session = open_session(test, 1, NULL);
	ibt_mcg_attr_t wanted = group(7);
	static ibt_mcg_info_t info;
	size_t length;
	void *result;
	int i;

	atomic_set(&handled, 0);
	atomic_set(&wrong, 0);
	wanted_status = status;
	args.sq_callback_arg = (void *)ibmf_status;
	for (i = 0; i < lookups; i++)
		EXPECT_OK(test, ibt_aget_paths(clnt, 0, &attr, 1, on_paths, NULL));
	EXPECT_OK(test, ibt_join_mcg(gid_at(1), &wanted, &info, on_join, NULL));
	KUNIT_EXPECT_EQ(test, ibmf_sa_access(session, &args, 0, &length, &result), 0);
	return lookups + 2;
}

/* Silence is given up after 9 s. Where the clock skips ahead, it counts ibtl's waits. */
static void expect_waits(struct kunit *test, unsigned long began, u32 count)
{
	if (IS_ENABLED(CONFIG_UML))
		KUNIT_EXPECT_EQ(test, (jiffies - began) / (9 * HZ), count);
}

static void silence_ends_every_call_in_ten_seconds(struct kunit *test)
{
	unsigned long began = jiffies;
	ibt_path_info_t path;
	int calls;

	spoil(test, lose, INT_MAX);
	/* More than there are threads for. */
	calls = start_calls(test, WQ_MAX_ACTIVE + 50, IBT_IBMF_TIMEOUT, IBMF_TRANS_TIMEOUT);
	WAIT_FOR(test, atomic_read(&handled) == calls);
	expect_waits(test, began, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&wrong), 0);

	spoil(test, be_busy, INT_MAX);
	began = jiffies;
	EXPECT_STATUS(test, get_path(&path), IBT_IBMF_TIMEOUT);
	expect_waits(test, began, 1);
	atomic_set(&to_spoil, 0);
	EXPECT_OK(test, get_path(&path));
	KUNIT_EXPECT_EQ(test, atomic_read(&handled), calls);
}

static void bind_that_cannot_publish_is_undone(struct kunit *test)
{
	ibt_srv_bind_t record = { .sb_pkey = IB_PKEY_DEFAULT_FULL };
	unsigned long began = jiffies;
	ib_svc_id_t sid = SID;
	ibt_srv_hdl_t service = serve(test, &sid);

	spoil(test, lose, INT_MAX);
	EXPECT_STATUS(test, ibt_bind_service(service, gid_at(1), &record, NULL, NULL),
		      IBT_IBMF_TIMEOUT);
	expect_waits(test, began, 2);
	EXPECT_OK(test, ibt_deregister_service(clnt, service));
}

static void removal_ends_what_is_pending(struct kunit *test)
{
	int calls;

	spoil(test, lose, INT_MAX);
	calls = start_calls(test, 5, IBT_HCA_BUSY_DETACHING, IBMF_REQ_INVALID);
	WAIT_FOR(test, atomic_read(&responder_requests) >= calls);
	subnet_unplug(1);
	WAIT_FOR(test, atomic_read(&handled) == calls);
	KUNIT_EXPECT_EQ(test, atomic_read(&wrong), 0);
}

static void on_event(ibmf_saa_handle_t session, ibmf_saa_subnet_event_t event,
		     ibmf_saa_event_details_t *details, void *arg)
{
	note("%d: %x %u %x %llx %d; ", event, details->ie_producer_event_status_mask,
	     details->ie_lid, details->ie_capability_mask, details->ie_sysimg_guid,
	     ibmf_sa_session_close(&session, 0));
	atomic_inc(&handled);
}

static void session_hears_of_its_subscription_and_of_traps(struct kunit *test)
{
	u8 notice[32] = { 0x80, [5] = 144, [13] = 9, [19] = 2 };
	ibmf_saa_subnet_event_args_t events = { on_event };
	ibmf_saa_handle_t session, stale;

	spoil(test, lose, INT_MAX);
	session = open_session(test, 1, &events);
	WAIT_FOR(test, times_heard("6: 0 0 0 0 -13;"));
	atomic_set(&to_spoil, 0);
	WAIT_FOR(test, times_heard("6: f 0 0 0 -13;"));

	responder_report(notice, sizeof(notice));
	notice[5] = 145;
	responder_report(notice, sizeof(notice));
	WAIT_FOR(test, times_heard("4: 0 9 2 0 -13; 5: 0 9 0 200000000 -13;"));

	stale = session;
	KUNIT_EXPECT_EQ(test, ibmf_sa_session_close(&session, 0), IBMF_SUCCESS);
	KUNIT_EXPECT_NULL(test, session);
	KUNIT_EXPECT_EQ(test, ibmf_sa_session_close(&stale, 0), IBMF_BAD_HANDLE);
	KUNIT_EXPECT_EQ(test, ibmf_sa_session_open(99, 0, NULL, IBMF_VERSION, 0, &session),
			IBMF_BAD_PORT);
}

static struct rnd_state fuzz;
static DEFINE_SPINLOCK(fuzz_lock);

static void mutate(struct reply *reply)
{
	static u8 data[3 * IB_MGMT_SA_DATA];
	u32 i, changes;

	spin_lock(&fuzz_lock);
	for (i = 0; i < sizeof(data); i++)
		data[i] = reply->data[i % IB_MGMT_SA_DATA];
	if (one_in(&fuzz, 4))
		prandom_bytes_state(&fuzz, data, sizeof(data));
	for (changes = below(&fuzz, 8); changes; changes--)
		data[below(&fuzz, IB_MGMT_SA_DATA)] = prandom_u32_state(&fuzz);

	reply->data = data;
	reply->is_table ^= one_in(&fuzz, 8);
	reply->len = below(&fuzz, 1 + (reply->is_table ? sizeof(data) : IB_MGMT_SA_DATA));
	if (one_in(&fuzz, 2))
		reply->sa_hdr.attr_offset = htons(below(&fuzz, one_in(&fuzz, 8) ? SZ_64K : 30));
	if (one_in(&fuzz, 16))
		reply->hdr.attr_id = htons(below(&fuzz, 64));
	/* "Busy" would only cost time. */
	if (one_in(&fuzz, 8))
		reply->hdr.status = htons(below(&fuzz, 0x900) & ~IB_MGMT_MAD_STATUS_BUSY);
	spin_unlock(&fuzz_lock);
}

static bool fuzz_paths(struct kunit *test, struct rnd_state *random)
{
	ib_gid_t to = gid_at(0);
	ibt_path_attr_t attr = { &to, gid_at(1), .pa_num_dgids = 1 };
	u8 i, count, max = 1 + below(random, 2);
	ibt_path_info_t *paths = kmalloc_array(max, sizeof(*paths), GFP_KERNEL | __GFP_NOFAIL);

	if (one_in(random, 2))
		attr = (ibt_path_attr_t){ .pa_sgid = gid_at(1), .pa_sid = SID };
	ibt_get_paths(clnt, 0, &attr, max, paths, &count);
	KUNIT_EXPECT_LE(test, count, max);
	for (i = 0; i < count; i++)
		KUNIT_EXPECT_TRUE(test, ib_mtu_enum_to_int(paths[i].pi_path_mtu) > 0 &&
				  paths[i].pi_prim_pkt_lt <= 20);
	kfree(paths);
	return count;
}

static bool fuzz_session(struct kunit *test, struct rnd_state *random, ibmf_saa_handle_t session)
{
	static const u16 kinds[] = { SA_PATHRECORD_ATTRID, SA_SERVICERECORD_ATTRID,
				     SA_MCMEMBERRECORD_ATTRID, SA_NODERECORD_ATTRID,
				     SA_PORTINFORECORD_ATTRID, SA_LINKRECORD_ATTRID };
	ibmf_saa_access_args_t args = { kinds[below(random, ARRAY_SIZE(kinds))], below(random, 3) };
	size_t length;
	void *result;
	int status = ibmf_sa_access(session, &args, 0, &length, &result);

	KUNIT_EXPECT_TRUE(test, !result == !length && !(status && length));
	/* So that KASAN judges the length. */
	if (result)
		memset(result, 0, length);
	kvfree(result);
	return length;
}

static bool fuzz_nodes_and_groups(struct kunit *test, struct rnd_state *random)
{
	ibt_mcg_info_t *groups;
	ibt_node_info_t node;
	ib_gid_t *gids;
	uint_t count;

	switch (below(random, 3)) {
	case 0:
		if (ibt_gid_to_node_info(gid_at(0), &node))
			return false;
		KUNIT_EXPECT_EQ(test, node.n_description[sizeof(node.n_description) - 1], 0);
		return true;
	case 1:
		ibt_get_companion_port_gids(gid_of(IB_GID_DEFAULT_PREFIX, 9), 0, 0, &gids, &count);
		kvfree(gids);
		return count;
	default:
		ibt_query_mcg(gid_at(1), NULL, 2, &groups, &count);
		KUNIT_EXPECT_LE(test, count, 2);
		KUNIT_EXPECT_TRUE(test, !count || ib_mtu_enum_to_int(groups->mc_mtu) > 0);
		ibt_free_mcg_info(groups, count);
		return count;
	}
}

static void count_event(ibmf_saa_handle_t session, ibmf_saa_subnet_event_t event,
			ibmf_saa_event_details_t *details, void *arg)
{
	atomic_inc(&handled);
}

static void random_replies_and_reports_harm_nothing(struct kunit *test)
{
	ibmf_saa_subnet_event_args_t events = { count_event };
	ibmf_saa_handle_t session = open_session(test, 1, &events);
	struct rnd_state random;
	ibt_path_info_t path;
	u32 found = 0;
	u8 notice[40];

	seed_random(test, &random);
	prandom_seed_state(&fuzz, prandom_u32_state(&random));
	WAIT_FOR(test, atomic_read(&responder_requests) == 4);
	atomic_set(&handled, 0);
	spoil(test, mutate, 0);
	while (atomic_read(&responder_requests) < replies) {
		found += fuzz_paths(test, &random) + fuzz_session(test, &random, session) +
			 fuzz_nodes_and_groups(test, &random);
		prandom_bytes_state(&random, notice, sizeof(notice));
		notice[4] = 0;
		/* Traps 64 to 67, so that a short run has some that are handed on. */
		if (one_in(&random, 4))
			notice[5] = 64 + below(&random, 4);
		responder_report(notice, below(&random, sizeof(notice)));
	}
	kunit_info(test, "%u calls found something; %d notices\n", found, atomic_read(&handled));
	KUNIT_EXPECT_GT(test, found, replies / 20);
	KUNIT_EXPECT_GT(test, atomic_read(&handled), 0);
	spoil(test, NULL, 0);
	EXPECT_OK(test, get_path(&path));
}

static struct kunit_case sa_faults_cases[] = {
	KUNIT_CASE(a_few_bad_replies_are_made_up_for),
	KUNIT_CASE(silence_ends_every_call_in_ten_seconds),
	KUNIT_CASE(bind_that_cannot_publish_is_undone),
	KUNIT_CASE(removal_ends_what_is_pending),
	KUNIT_CASE(session_hears_of_its_subscription_and_of_traps),
	KUNIT_CASE(random_replies_and_reports_harm_nothing),
	{}
};

RESPONDER_SUITE(sa_faults);
