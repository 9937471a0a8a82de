// SPDX-License-Identifier: GPL-2.0-only
/* Groups and notices under opensm. */

#include "sa/subnet.h"

#define GROUP_7 "ff12::7"

static const char *members_of(struct kunit *test, const char *mgid)
{
	return run(test, "saquery --smkey 1 MCMR --mgid %s | fields PortGid | sort | xargs", mgid);
}

static void expect_members(struct kunit *test, const char *wanted)
{
	(void)COMES_TRUE(!strcmp(members_of(test, GROUP_7), wanted));
	KUNIT_EXPECT_STREQ(test, members_of(test, GROUP_7), wanted);
}

/* From the first HCA to the group, where the second's channel hears it once. */
static void send_to_group(struct kunit *test, ibt_mcg_info_t *info)
{
	ibt_send_wr_t wr = ud_send(ends[0].dest);
	ibt_wc_t wc;

	ASSERT_OK(test,
		  ibt_modify_ud_dest(ends[0].dest, info->mc_qkey, IB_MC_QPN, &info->mc_adds_vect));
	ASSERT_OK(test, endpoint_receive(&ends[1], ends[1].ud, 0, 100) ?:
			endpoint_post(&ends[0], &wr, 0, 8));
	EXPECT_COMPLETION(test, ends[1].recv_cq, IBT_WC_SUCCESS);
	EXPECT_STATUS(test, ibt_poll_cq(ends[1].recv_cq, &wc, 1, NULL), IBT_CQ_EMPTY);
}

static void members_exchange_datagrams_and_are_counted(struct kunit *test)
{
	ibt_mcg_attr_t attr = group(7), other = group(7);
	ibt_mcg_info_t sender, receiver;

	ASSERT_OK(test, ibt_join_mcg(gid_at(0), &attr, &sender, NULL, NULL) ?:
			ibt_join_mcg(gid_at(1), &attr, &receiver, NULL, NULL) ?:
			ibt_join_mcg(gid_at(1), &attr, &receiver, NULL, NULL));
	other.mc_qkey++;
	EXPECT_STATUS(test, ibt_join_mcg(gid_at(1), &other, &receiver, NULL, NULL),
		      IBT_MCG_RECORDS_NOT_FOUND);
	expect_members(test, "fe80::14:500:0:11 fe80::14:500:0:21\n");
	KUNIT_EXPECT_STREQ(test, run(test, "ibtlstat groups swhca0 --json | jq -r '.[] |\n"
					   "[.state,.group,.member,.join_state,.client] | @tsv'"),
			   "JOINED\t" GROUP_7 "\tfe80::14:500:0:11\tfull\t" KBUILD_MODNAME "\n");

	EXPECT_STATUS(test, ibt_attach_mcg(ends[1].rc, &receiver), IBT_CHAN_SRV_TYPE_INVALID);
	ASSERT_OK(test, ibt_attach_mcg(ends[1].ud, &receiver) ?:
			ibt_attach_mcg(ends[1].ud, &receiver));
	EXPECT_STATUS(test, ibt_free_channel(ends[1].ud), IBT_CHAN_IN_USE);
	send_to_group(test, &sender);
	EXPECT_OK(test, ibt_detach_mcg(ends[1].ud, &receiver));
	EXPECT_STATUS(test, ibt_detach_mcg(ends[1].ud, &receiver), IBT_MC_MGID_INVALID);
	receiver.mc_adds_vect.av_dlid = 1;
	EXPECT_STATUS(test, ibt_attach_mcg(ends[1].ud, &receiver), IBT_MC_MLID_INVALID);

	EXPECT_OK(test, leave(1, &attr) ?: leave(0, &attr));
	expect_members(test, "fe80::14:500:0:21\n");
	EXPECT_STATUS(test, __ibt_leave_mcg(gid_at(1), attr.mc_mgid, gid_of(0, 0), 0,
					    (struct module *)test), IBT_MC_GROUP_INVALID);
	EXPECT_OK(test, leave(1, &attr));
	expect_members(test, "\n");
	EXPECT_STATUS(test, leave(1, &attr), IBT_MC_GROUP_INVALID);
}

static void on_join(void *arg, ibt_status_t status, ibt_mcg_info_t *info)
{
	note("%s ", ibt_status_name(status));
}

static void groups_are_those_of_saquery(struct kunit *test)
{
	char *ours = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	ibt_mcg_attr_t attr = group(0), limited = group(8);
	static ibt_mcg_info_t picked, joined;
	ibt_mcg_info_t *list;
	uint_t count, i;
	u16 pkey;

	attr.mc_mgid = gid_of(0, 0);
	attr.mc_sl = 2;
	attr.mc_mtu_req = (ibt_mtu_req_t){ IB_MTU_1K, IBT_EQU };
	preempt_disable();
	EXPECT_OK(test, ibt_join_mcg(gid_at(1), &attr, &picked, on_join, NULL));
	preempt_enable();
	WAIT_FOR(test, times_heard("IBT_SUCCESS"));
	attr.mc_mgid = picked.mc_adds_vect.av_dgid;
	KUNIT_EXPECT_EQ(test, picked.mc_mtu, IB_MTU_1K);

	limited.mc_pkey = 6;
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &limited, &joined, NULL, NULL));
	EXPECT_OK(test, ibt_index2pkey(ends[1].hca, 1, joined.mc_pkey_ix, &pkey));
	KUNIT_EXPECT_EQ(test, pkey, 6);

	ASSERT_OK(test, ibt_query_mcg(gid_at(1), NULL, 0, &list, &count));
	for (i = 0; i < count; i++) {
		const ibt_adds_vect_t *av = &list[i].mc_adds_vect;
		__be64 mgid[] = { cpu_to_be64(av->av_dgid.gid_prefix),
				  cpu_to_be64(av->av_dgid.gid_guid) };

		ibt_index2pkey(ends[1].hca, 1, list[i].mc_pkey_ix, &pkey);
		sprintf(ours + strlen(ours), "%pI6c 0x%X 0x%X 0x%X 0x%X 0x%X\n", mgid, av->av_dlid,
			list[i].mc_mtu | 0x80, pkey | 0x8000, av->av_srate | 0x80, av->av_srvl);
	}
	ibt_free_mcg_info(list, count);
	KUNIT_EXPECT_EQ(test, count, 4);
	KUNIT_EXPECT_STREQ(test, ours,
			   run(test, "saquery -C swhca1 -g | fields MGID Mlid Mtu pkey Rate SL"));

	EXPECT_OK(test, leave(1, &attr) ?: leave(1, &limited));
	limited.mc_join_state = 0;
	WAIT_FOR(test, ibt_query_mcg(gid_at(1), &limited, 1, &list, &count) ==
		       IBT_MCG_RECORDS_NOT_FOUND || (ibt_free_mcg_info(list, count), false));
	limited.mc_join_state = IB_MC_JSTATE_SEND_ONLY_NON;
	EXPECT_STATUS(test, ibt_join_mcg(gid_at(1), &limited, &joined, NULL, NULL),
		      IBT_MCG_RECORDS_NOT_FOUND);
}

static void on_notice(void *arg, ib_gid_t port, ibt_subnet_event_code_t code,
		      ibt_subnet_event_t *event)
{
	static const char *const names[] = { "", "created", "deleted", "works", "fails" };

	if (is_same_gid(port, gid_at(1)) && code < ARRAY_SIZE(names))
		note("%s %llu; ", names[code], event->sm_notice_gid.gid_guid);
}

/* Until the subscription is back, a group comes and goes unnoticed. */
static bool is_noticed(struct kunit *test, u64 number)
{
	ibt_mcg_attr_t attr = group(number);
	ibt_mcg_info_t info;
	char word[32];

	EXPECT_OK(test, ibt_join_mcg(gid_at(0), &attr, &info, NULL, NULL) ?: leave(0, &attr));
	sprintf(word, "created %llu;", number);
	return times_heard(word);
}

static bool has_had(struct listener *listener, u32 code)
{
	int i;

	for (i = 0; i < atomic_read(&listener->count); i++)
		if (listener->heard[i].code == code && listener->heard[i].guid == SUBNET_GUID(1))
			return true;
	return false;
}

/* As a client should: it joins again, attaches, and then undoes the older join. */
static void expect_recovery(struct kunit *test, ibt_mcg_info_t *receiver, u64 number)
{
	ibt_mcg_attr_t attr = group(7);
	ibt_mcg_info_t sender;

	expect_members(test, "fe80::14:500:0:21\n");
	WAIT_FOR(test, is_noticed(test, number));
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &attr, receiver, NULL, NULL) ?:
			ibt_attach_mcg(ends[1].ud, receiver) ?: leave(1, &attr));
	ASSERT_OK(test, ibt_join_mcg(gid_at(0), &attr, &sender, NULL, NULL));
	send_to_group(test, &sender);
	EXPECT_OK(test, leave(0, &attr));
	expect_members(test, "fe80::14:500:0:21\n");
}

static void groups_and_notices_outlast_a_restart_and_the_cable(struct kunit *test)
{
	ibt_mcg_attr_t attr = group(7), first = group(6);
	struct listener *watcher = listen_as(test, IBT_GENERIC);
	ibt_mcg_info_t info;

	open_hca(test, watcher, SUBNET_GUID(1));
	ibt_register_subnet_notices(clnt, on_notice, NULL);
	/* So that the group gets another LID when it is made again. */
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &first, &info, NULL, NULL));
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &attr, &info, NULL, NULL) ?: leave(1, &first) ?:
			ibt_attach_mcg(ends[1].ud, &info));
	WAIT_FOR(test, times_heard("created 7;") && times_heard("deleted 6;"));
	KUNIT_EXPECT_EQ(test, times_heard("fails"), 0);

	stop_opensm(test);
	start_opensm(test);
	WAIT_FOR(test, has_had(watcher, IBT_CLNT_REREG_EVENT));
	expect_recovery(test, &info, 100);

	forget_heard();
	replug_cable(test);
	WAIT_FOR(test, has_had(watcher, IBT_EVENT_PORT_UP));
	WAIT_FOR(test, times_heard("fails") && times_heard("works"));
	expect_recovery(test, &info, 101);

	EXPECT_OK(test, ibt_detach_mcg(ends[1].ud, &info) ?: leave(1, &attr));
	ibt_register_subnet_notices(clnt, NULL, NULL);
	WAIT_FOR(test, !*run(test, "saquery --smkey 1 IIR"));
}

static void device_goes_with_a_member_and_an_attached_channel(struct kunit *test)
{
	ibmf_saa_handle_t session = open_session(test, 1, NULL);
	ibt_mcg_attr_t attr = group(7);
	sa_path_record_t *paths;
	ibt_mcg_info_t info;
	size_t length;
	uint_t count;

	ibt_register_subnet_notices(clnt, on_notice, NULL);
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &attr, &info, NULL, NULL) ?:
			ibt_attach_mcg(ends[1].ud, &info));
	subnet_unplug(1);
	KUNIT_EXPECT_NOT_NULL(test,
			      strstr(run(test, "cat /sys/class/ibtl_sa/sa/groups"), "REMOVED"));
	EXPECT_OK(test, leave(1, &attr));
	EXPECT_STATUS(test, ibt_detach_mcg(ends[1].ud, &info), IBT_CHAN_HDL_INVALID);
	KUNIT_EXPECT_EQ(test, ibmf_saa_paths_from_gid(session, gid_at(1), 0, true, 0, &count,
						      &length, &paths), IBMF_REQ_INVALID);
}

static struct kunit_case sa_groups_cases[] = {
	KUNIT_CASE(members_exchange_datagrams_and_are_counted),
	KUNIT_CASE(groups_are_those_of_saquery),
	KUNIT_CASE(groups_and_notices_outlast_a_restart_and_the_cable),
	KUNIT_CASE(device_goes_with_a_member_and_an_attached_channel),
	{}
};

OPENSM_SUITE(sa_groups);
