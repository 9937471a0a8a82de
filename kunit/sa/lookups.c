// SPDX-License-Identifier: GPL-2.0-only
/* Paths, nodes and raw records under opensm, beside what saquery prints. */

#include "sa/subnet.h"

#define MOST_PATHS 8

static ibt_path_info_t paths[MOST_PATHS];

static u16 pkey_of(const ibt_path_info_t *path)
{
	u16 pkey = 0;

	ibt_index2pkey_byguid(path->pi_hca_guid, 1, path->pi_prim_cep_path.cep_pkey_ix, &pkey);
	return pkey;
}

static void expect_saquerys_paths(struct kunit *test, u32 from, u32 to, u16 pkey)
{
	ib_gid_t dgid = gid_at(to);
	ibt_path_attr_t attr = { &dgid, gid_at(from), .pa_num_dgids = 1, .pa_pkey = pkey };
	char *ours = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	const ibt_adds_vect_t *av;
	u8 count, i;
	u16 base;

	EXPECT_STATUS(test, ibt_get_paths(clnt, IBT_PATH_PKEY, &attr, MOST_PATHS, paths, &count),
		      IBT_INSUFF_DATA);
	ASSERT_OK(test, ibt_get_port_state(ends[from].hca, 1, NULL, &base));
	for (i = 0; i < count; i++) {
		av = &paths[i].pi_prim_cep_path.cep_adds_vect;
		KUNIT_EXPECT_EQ(test, paths[i].pi_hca_guid, SUBNET_GUID(from));
		KUNIT_EXPECT_FALSE(test, av->av_send_grh);
		sprintf(ours + strlen(ours), "%u %u 0x%X 0x%X 0x%X 0x%X 0x%X\n", av->av_dlid,
			base + av->av_src_path, pkey_of(&paths[i]) | 0x8000, av->av_srvl,
			paths[i].pi_path_mtu | 0x80, av->av_srate | 0x80,
			paths[i].pi_prim_pkt_lt | 0x80);
	}
	KUNIT_EXPECT_GT(test, count, 1);
	KUNIT_EXPECT_STREQ(test, ours,
			   run(test, "saquery -C swhca%u -p --numb_path %u --reversible 1 \\\n"
			       "--pkey %u \\\n"
			       "--sgid-to-dgid fe80::14:500:0:%x-fe80::14:500:0:%x |\n"
			       "fields dlid slid pkey sl mtu rate pkt_life", from, MOST_PATHS, pkey,
			       (u8)SUBNET_PORT_GUID(from), (u8)SUBNET_PORT_GUID(to)));
}

static void paths_are_those_of_saquery(struct kunit *test)
{
	expect_saquerys_paths(test, 0, 1, 0xffff);
	expect_saquerys_paths(test, 1, 0, 0x8005);
	expect_saquerys_paths(test, 1, 1, 0xffff);
	expect_saquerys_paths(test, 0, 1, 0x8006);
	expect_saquerys_paths(test, 1, 0, 0x8006);
	KUNIT_EXPECT_EQ(test, pkey_of(paths), 6);
}

static u8 dgid_of(u32 index)
{
	return paths[index].pi_prim_cep_path.cep_adds_vect.av_dgid.gid_guid;
}

static void paths_are_shared_out_and_meet_the_request(struct kunit *test)
{
	ib_gid_t to[] = { gid_at(0), gid_at(1), gid_of(IB_GID_DEFAULT_PREFIX, 99) };
	ibt_path_attr_t attr = { to, gid_at(1), .pa_num_dgids = 2 };
	u8 count;

	EXPECT_OK(test, ibt_get_paths(clnt, IBT_PATH_PERF, &attr, 2, paths, NULL));
	KUNIT_EXPECT_TRUE(test, dgid_of(0) == 0x11 && dgid_of(1) == 0x21);
	EXPECT_OK(test, ibt_get_paths(clnt, IBT_PATH_AVAIL, &attr, 2, paths, NULL));
	KUNIT_EXPECT_TRUE(test, paths[0].pi_hca_guid != paths[1].pi_hca_guid &&
			  dgid_of(0) != dgid_of(1));

	/* The share of one that does not exist goes to the other. */
	attr.pa_dgids++;
	EXPECT_OK(test, ibt_get_paths(clnt, 0, &attr, 2, paths, NULL));
	KUNIT_EXPECT_NE(test, paths[0].pi_prim_cep_path.cep_adds_vect.av_dlid,
			paths[1].pi_prim_cep_path.cep_adds_vect.av_dlid);

	attr.pa_num_dgids = 1;
	attr.pa_mtu = (ibt_mtu_req_t){ IB_MTU_1K, IBT_EQU };
	EXPECT_OK(test, ibt_get_paths(clnt, 0, &attr, 1, paths, NULL));
	KUNIT_EXPECT_EQ(test, paths->pi_path_mtu, IB_MTU_1K);
	attr.pa_srate = (ibt_srate_req_t){ IBT_SRATE_120, IBT_GT };
	EXPECT_STATUS(test, ibt_get_paths(clnt, 0, &attr, 1, paths, &count),
		      IBT_PATH_RECORDS_NOT_FOUND);
	KUNIT_EXPECT_EQ(test, count, 0);

	attr = (ibt_path_attr_t){ &to[2], .pa_num_dgids = 1 };
	EXPECT_STATUS(test, ibt_get_paths(clnt, 0, &attr, 1, paths, NULL),
		      IBT_PATH_RECORDS_NOT_FOUND);
	EXPECT_STATUS(test, ibt_get_paths(clnt, IBT_PATH_APM, &attr, 1, paths, NULL),
		      IBT_APM_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_get_alt_path(ends[0].rc, 0, NULL, NULL), IBT_APM_NOT_SUPPORTED);
	EXPECT_STATUS(test, ibt_get_ip_alt_path(ends[0].rc, 0, NULL, NULL), IBT_APM_NOT_SUPPORTED);
}

static void nodes_are_those_of_saquery(struct kunit *test)
{
	ibt_node_info_t by_gid, by_lid;
	char ours[200];
	ib_gid_t *gids;
	uint_t count;
	u16 lid;

	ASSERT_OK(test, ibt_get_port_state(ends[1].hca, 1, NULL, &lid));
	ASSERT_OK(test, ibt_gid_to_node_info(gid_at(1), &by_gid));
	ASSERT_OK(test, ibt_lid_to_node_info(lid + 1, &by_lid));
	KUNIT_EXPECT_EQ(test, by_lid.n_port_guid, by_gid.n_port_guid);
	KUNIT_EXPECT_EQ(test, by_gid.n_node_type, IBT_NODE_TYPE_CHANNEL_ADAPTER);
	snprintf(ours, sizeof(ours), "%u 0x%016llx 0x%016llx 0x%016llx 0x%X 0x%X %u 0x%X %s\n",
		 by_gid.n_num_ports, by_gid.n_sys_img_guid, by_gid.n_node_guid, by_gid.n_port_guid,
		 by_gid.n_dev_id, by_gid.n_revision, by_gid.n_port_num, by_gid.n_vendor_id,
		 by_gid.n_description);
	KUNIT_EXPECT_STREQ(test, (char *)ours,
			   run(test, "saquery NodeRecord %u | fields num_ports sys_guid \\\n"
			       "{node,port}_guid device_id revision port_num vendor_id \\\n"
			       "NodeDescription", lid));

	EXPECT_STATUS(test, ibt_lid_to_node_info(999, &by_lid), IBT_NODE_RECORDS_NOT_FOUND);
	EXPECT_STATUS(test, ibt_lid_to_node_info(0, &by_lid), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_gid_to_node_info(gid_of(IB_GID_DEFAULT_PREFIX, 99), &by_gid),
		      IBT_NODE_RECORDS_NOT_FOUND);

	/* By its system image, the SA is asked even about a local node. */
	ASSERT_OK(test,
		  ibt_get_companion_port_gids(gid_of(0, 0), 0, SUBNET_GUID(1), &gids, &count));
	KUNIT_EXPECT_TRUE(test, count == 1 && is_same_gid(*gids, gid_at(1)));
	kvfree(gids);
	EXPECT_STATUS(test, ibt_get_companion_port_gids(gid_of(0, 0), 99, 0, &gids, &count),
		      IBT_GIDS_NOT_FOUND);
	EXPECT_STATUS(test,
		      ibt_get_companion_port_gids(gid_at(0), SUBNET_GUID(1), 0, &gids, &count),
		      IBT_INVALID_PARAM);
}

static void session_fetches_any_table(struct kunit *test)
{
	ibmf_saa_access_args_t args = { SA_PORTINFORECORD_ATTRID, IBMF_SAA_RETRIEVE };
	ibmf_saa_handle_t session = open_session(test, 1, NULL);
	sa_portinfo_record_t like = {}, *port;
	sa_path_record_t *found;
	size_t length;
	uint_t total;
	void *bytes;
	u8 count = 1;

	ASSERT_OK(test, ibt_get_port_state(ends[0].hca, 1, NULL, &like.EndportLID));
	args.sq_template = &like;
	args.sq_component_mask = SA_PORTINFO_COMPMASK_PORTLID;
	KUNIT_ASSERT_EQ(test, ibmf_sa_access(session, &args, 0, &length, (void **)&port), 0);
	KUNIT_ASSERT_EQ(test, length, sizeof(*port));
	KUNIT_EXPECT_EQ(test, port->PortInfo.GidPrefix, IB_GID_DEFAULT_PREFIX);
	KUNIT_EXPECT_TRUE(test, port->PortInfo.CapabilityMask & SM_CAP_MASK_IS_SM);
	KUNIT_EXPECT_EQ(test, (u8)port->PortInfo.LMC, 1);
	KUNIT_EXPECT_EQ(test, port->PortInfo.GUIDCap, 16);
	KUNIT_EXPECT_EQ(test, (u8)port->PortInfo.RespTimeValue, 16);
	kvfree(port);

	args.sq_attr_id = SA_NODERECORD_ATTRID;
	args.sq_template = &(sa_node_record_t){ .LID = 999 };
	KUNIT_EXPECT_EQ(test, ibmf_sa_access(session, &args, 0, &length, &bytes), 0);
	KUNIT_EXPECT_TRUE(test, !length && !bytes);

	/* A link for each direction of the cable, in 8 bytes each. */
	args = (ibmf_saa_access_args_t){ SA_LINKRECORD_ATTRID, IBMF_SAA_RETRIEVE };
	KUNIT_EXPECT_EQ(test, ibmf_sa_access(session, &args, 0, &length, &bytes), 0);
	KUNIT_EXPECT_EQ(test, length, 16);
	kvfree(bytes);
	args = (ibmf_saa_access_args_t){ SA_MCMEMBERRECORD_ATTRID, IBMF_SAA_DELETE };
	KUNIT_EXPECT_EQ(test, ibmf_sa_access(session, &args, 0, &length, &bytes), IBMF_REQ_INVALID);

	KUNIT_ASSERT_EQ(test, ibmf_saa_paths_from_gid(session, gid_at(1), 0xffff, true, 0, &total,
						      &length, &found), 0);
	KUNIT_EXPECT_EQ(test, total, 2);
	kvfree(found);
	KUNIT_ASSERT_EQ(test, ibmf_saa_gid_to_pathrecords(session, gid_at(1), gid_at(0), 0x8005,
							  IB_MTU_1K, true, &count, 0, &length,
							  &found), 0);
	KUNIT_EXPECT_TRUE(test, count == 1 && found->P_Key == 0x8005 && found->Mtu >= IB_MTU_1K);
	kvfree(found);
}

static void exited_and_restarted_manager_give_statuses(struct kunit *test)
{
	stop_opensm(test);
	KUNIT_EXPECT_EQ(test, ibt_check_failure(get_path(paths), NULL), IBT_FAILURE_IBMF);
	start_opensm(test);
	EXPECT_OK(test, get_path(paths));
	subnet_set_cable(false);
	WAIT_FOR(test, get_path(paths) == IBT_HCA_PORT_NOT_ACTIVE);
}

static struct kunit_case sa_lookups_cases[] = {
	KUNIT_CASE(paths_are_those_of_saquery),
	KUNIT_CASE(paths_are_shared_out_and_meet_the_request),
	KUNIT_CASE(nodes_are_those_of_saquery),
	KUNIT_CASE(session_fetches_any_table),
	KUNIT_CASE(exited_and_restarted_manager_give_statuses),
	{}
};

OPENSM_SUITE(sa_lookups);
