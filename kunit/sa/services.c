// SPDX-License-Identifier: GPL-2.0-only
/* Publishing a service under opensm, and finding it by name. */

#include "sa/subnet.h"

#define RECORDS "saquery -S | fields ServiceID ServiceGID ServiceP_Key ServiceName | sort"
#define BOTH "0x0000005566778899 fe80::14:500:0:11 0x8005 store\n" \
	     "0x000000556677889a fe80::14:500:0:11 0x8005 store\n"

static ibt_srv_bind_t record_in(u16 pkey)
{
	return (ibt_srv_bind_t){
		.sb_name = "store",
		.sb_pkey = pkey,
		.sb_data = { .s_data8[1] = 7, .s_data16[2] = 0x1234, .s_data64[1] = 0x0102030405 },
	};
}

static void record_lasts_from_bind_to_unbind(struct kunit *test)
{
	ibt_srv_bind_t record = record_in(0x8005);
	ib_svc_id_t sid = SID;
	ibt_srv_hdl_t service = serve(test, &sid);
	ibt_sbind_hdl_t binding;

	ASSERT_OK(test, ibt_bind_service(service, gid_at(0), &record, NULL, &binding));
	EXPECT_STATUS(test, ibt_bind_service(service, gid_at(0), &record, NULL, NULL),
		      IBT_CM_SERVICE_EXISTS);
	KUNIT_EXPECT_STREQ(test, run(test, RECORDS), BOTH);
	KUNIT_EXPECT_STREQ(test, run(test, "saquery -S |\n"
					   "fields ServiceData{8.2,16.3,64.2} | uniq"),
			   "0x7 0x1234 0x0000000102030405\n");

	stop_opensm(test);
	start_opensm(test);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!strcmp(run(test, RECORDS), BOTH)));
	EXPECT_OK(test, ibt_unbind_service(service, binding));
	KUNIT_EXPECT_STREQ(test, run(test, RECORDS), "");

	record.sb_pkey = 0x8009;
	EXPECT_STATUS(test, ibt_bind_service(service, gid_at(0), &record, NULL, NULL),
		      IBT_INVALID_PARAM);
}

/* The client is a limited member of one partition, and each has a binding of its own. */
static void client_finds_the_service_by_name_and_connects(struct kunit *test)
{
	ibt_srv_bind_t five = record_in(0x8005), six = record_in(0x8006);
	ibt_path_attr_t attr = { .pa_sname = "store", .pa_sgid = gid_at(1), .pa_pkey = 0x8006 };
	ib_svc_id_t sid = 0;
	ibt_srv_hdl_t service = serve(test, &sid);
	static ibt_path_info_t paths[2];
	ibt_send_wr_t wr = rc_send(0);

	ASSERT_OK(test, ibt_bind_service(service, gid_at(0), &five, "five", NULL) ?:
			ibt_bind_service(service, gid_at(0), &six, "six", NULL));
	EXPECT_OK(test, ibt_get_paths(clnt, IBT_PATH_MULTI_SVC_DEST, &attr, 2, paths, NULL));
	KUNIT_EXPECT_NE(test, paths[0].pi_prim_cep_path.cep_pkey_ix,
			paths[1].pi_prim_cep_path.cep_pkey_ix);

	attr.pa_sd_flags = IBT_SDATA16_2;
	EXPECT_STATUS(test, ibt_get_paths(clnt, IBT_PATH_PKEY, &attr, 1, paths, NULL),
		      IBT_SERVICE_RECORDS_NOT_FOUND);
	attr.pa_sdata.s_data16[2] = 0x1234;
	ASSERT_OK(test, ibt_get_paths(clnt, IBT_PATH_PKEY, &attr, 1, paths, NULL));
	KUNIT_EXPECT_EQ(test, paths->pi_sid, sid);
	KUNIT_EXPECT_EQ(test, memcmp(&paths->pi_sdata, &six.sb_data, sizeof(six.sb_data)), 0);

	connect_on(test, 1, paths, NULL, 0);
	KUNIT_EXPECT_EQ(test, times_heard("request for six"), 1);
	ASSERT_OK(test, endpoint_receive(&ends[0], ends[0].rc, 0, 64) ?:
			endpoint_post(&ends[1], &wr, 0, 8));
	EXPECT_COMPLETION(test, ends[0].recv_cq, IBT_WC_SUCCESS);
}

static uint_t count_records(struct kunit *test, ibmf_saa_handle_t session, ib_svc_id_t sid)
{
	sa_service_record_t *found;
	size_t length;
	uint_t count;

	if (sid)
		KUNIT_EXPECT_EQ(test, ibmf_saa_id_to_service_record(session, sid, 0, 0, &count,
								    &length, &found), 0);
	else
		KUNIT_EXPECT_EQ(test, ibmf_saa_name_to_service_record(session, "store", 0, 0,
								      &count, &length, &found), 0);
	kvfree(found);
	return count;
}

static void picked_id_replaces_that_of_the_last_boot(struct kunit *test)
{
	sa_service_record_t old = { 0x1f07, gid_at(1), 0xffff, .ServiceName = "store" };
	ibmf_saa_handle_t session = open_session(test, 1, NULL);
	ibt_srv_bind_t record = record_in(0xffff);
	ib_svc_id_t sid = 0;
	ibt_srv_hdl_t service = serve(test, &sid);

	KUNIT_ASSERT_EQ(test, ibmf_saa_update_service_record(session, &old, IBMF_SAA_UPDATE, 0), 0);
	record.sb_flag = IBT_SBIND_NO_CLEANUP;
	ASSERT_OK(test, ibt_bind_service(service, gid_at(1), &record, NULL, NULL));
	KUNIT_EXPECT_EQ(test, count_records(test, session, 0), 2);

	record.sb_flag = IBT_SBIND_NO_FLAGS;
	ASSERT_OK(test, ibt_unbind_all_services(service) ?:
			ibt_bind_service(service, gid_at(1), &record, NULL, NULL));
	KUNIT_EXPECT_EQ(test, count_records(test, session, old.ServiceID), 0);
	KUNIT_EXPECT_EQ(test, count_records(test, session, sid), 1);
}

static struct kunit_case sa_services_cases[] = {
	KUNIT_CASE(record_lasts_from_bind_to_unbind),
	KUNIT_CASE(client_finds_the_service_by_name_and_connects),
	KUNIT_CASE(picked_id_replaces_that_of_the_last_boot),
	{}
};

OPENSM_SUITE(sa_services);
