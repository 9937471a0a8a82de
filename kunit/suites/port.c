// SPDX-License-Identifier: GPL-2.0-only
/* A port's state and attributes. */

#include "fixture/fixture.h"

static const struct state_row {
	const char *name;
	enum ib_port_state state;
	ibt_port_state_t want;
	u16 lid;
} states[] = {
	{ "DOWN", IB_PORT_DOWN, IBT_PORT_DOWN, 0 },
	{ "INIT", IB_PORT_INIT, IBT_PORT_INIT, 0 },
	{ "ARMED", IB_PORT_ARMED, IBT_PORT_ARM, 0x11 },
	{ "ACTIVE", IB_PORT_ACTIVE, IBT_PORT_ACTIVE, 0x11 },
	{ "ACTIVE", IB_PORT_ACTIVE_DEFER, IBT_PORT_ACTIVE, 0x11 },
};

NAMED_PARAMS(states);

/* The outputs are stored whatever the state. */
static void state_is_mapped(struct kunit *test)
{
	const struct state_row *row = test->param_value;
	ibt_status_t want = row->want == IBT_PORT_ACTIVE ? IBT_SUCCESS : IBT_HCA_PORT_NOT_ACTIVE;
	ib_lid_t lids[3] = { 1, 1, 1 };
	struct fixture *f = test->priv;
	ib_gid_t gids[3] = {};
	char line[16];
	int i;

	f->hca->ports[1].attr.state = row->state;
	refresh(test, f->handle);

	EXPECT_STATUS(test, ibt_get_cached_port_state(f->handle, 1, &gids[0], &lids[0]), want);
	EXPECT_STATUS(test, ibt_get_port_state(f->handle, 1, &gids[1], &lids[1]), want);
	EXPECT_STATUS(test, ibt_get_port_state_byguid(GUID, 1, &gids[2], &lids[2]), want);
	for (i = 0; i < 3; i++) {
		KUNIT_EXPECT_EQ(test, gids[i].gid_prefix, SWHCA_PREFIX);
		KUNIT_EXPECT_EQ(test, gids[i].gid.ucast_gid.ugid_guid, GUID + 1);
		KUNIT_EXPECT_EQ(test, lids[i], row->lid);
	}
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_linkstate, row->want);
	KUNIT_EXPECT_EQ(test, port_ext(test, f->handle, 1).lid, row->lid);
	snprintf(line, sizeof(line), "%s\n", row->name);
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "ports/1/state"), line);
}

static void device_is_asked_only_about_a_port_that_is_not_active(struct kunit *test)
{
	struct fixture *f = test->priv;
	int before = queries(f->hca, 1);

	f->hca->ports[1].attr.state = IB_PORT_DOWN;
	EXPECT_OK(test, ibt_get_port_state(f->handle, 1, NULL, NULL));
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_linkstate, IBT_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, queries(f->hca, 1), before);

	refresh(test, f->handle);
	f->hca->ports[1].attr.state = IB_PORT_ACTIVE;
	KUNIT_EXPECT_FALSE(test, is_active(f->handle, 1));
	EXPECT_OK(test, ibt_get_port_state(f->handle, 1, NULL, NULL));
	KUNIT_EXPECT_TRUE(test, is_active(f->handle, 1));
}

static void attributes_are_translated(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ib_port_attr *attr = &f->hca->ports[2].attr;
	ibt_hca_portinfo_t *info;

	attr->qkey_viol_cntr = 70000;
	attr->bad_pkey_cntr = 4;
	attr->sm_sl = 5;
	attr->sm_lid = 6;
	attr->lmc = 3;
	attr->max_vl_num = 4;
	attr->init_type_reply = 2;
	attr->subnet_timeout = 18;
	attr->max_msg_sz = SZ_1G;
	attr->active_width = IB_WIDTH_2X;
	attr->active_speed = 256;
	attr->port_cap_flags = IB_PORT_SM_DISABLED | IB_PORT_DEVICE_MGMT_SUP | IB_PORT_CM_SUP |
			       IB_PORT_CLIENT_REG_SUP;
	refresh(test, f->handle);

	info = cached_port(test, GUID, 2);
	KUNIT_EXPECT_EQ(test, info->p_port_num, 2);
	KUNIT_EXPECT_EQ(test, info->p_base_lid, 0x12);
	KUNIT_EXPECT_EQ(test, info->p_qkey_violations, 65535);
	KUNIT_EXPECT_EQ(test, info->p_pkey_violations, 4);
	KUNIT_EXPECT_EQ(test, (u8)info->p_sm_sl, 5);
	KUNIT_EXPECT_EQ(test, info->p_sm_lid, 6);
	KUNIT_EXPECT_EQ(test, (u8)info->p_lmc, 3);
	KUNIT_EXPECT_EQ(test, info->p_max_vl, 4);
	KUNIT_EXPECT_EQ(test, info->p_init_type_reply, 2);
	KUNIT_EXPECT_EQ(test, info->p_subnet_timeout, 18);
	KUNIT_EXPECT_EQ(test, info->p_msg_sz, SZ_1G);
	KUNIT_EXPECT_EQ(test, info->p_phys_state, IBT_PORT_PHYS_STATE_UP);
	KUNIT_EXPECT_EQ(test, info->p_width_active, IB_WIDTH_2X);
	KUNIT_EXPECT_EQ(test, info->p_width_supported, IB_WIDTH_2X);
	KUNIT_EXPECT_EQ(test, info->p_speed_active, 256);
	KUNIT_EXPECT_EQ(test, info->p_speed_enabled, 256);
	KUNIT_EXPECT_EQ(test, info->p_capabilities,
			IBT_PORT_CAP_SM_DISABLED | IBT_PORT_CAP_DM | IBT_PORT_CAP_CLNT_REREG);
}

static void all_ports_come_fresh_in_one_allocation(struct kunit *test)
{
	struct fixture *f = test->priv;
	ibt_hca_portinfo_t *info;
	uint_t i, nports, size;

	f->hca->ports[2].attr.lid = 0x77;
	ASSERT_OK(test, ibt_query_hca_ports_byguid(GUID, 0, &info, &nports, &size));
	KUNIT_EXPECT_EQ(test, nports, 2);
	KUNIT_EXPECT_EQ(test, info[1].p_base_lid, 0x77);

	for (i = 0; i < nports; i++) {
		KUNIT_EXPECT_EQ(test, info[i].p_port_num, i + 1);
		KUNIT_EXPECT_EQ(test, info[i].p_pkey_tbl_sz, NPKEYS);
		KUNIT_EXPECT_EQ(test, info[i].p_sgid_tbl_sz, NGIDS);
		KUNIT_EXPECT_EQ(test, info[i].p_pkey_tbl[0], 0xffff);
		KUNIT_EXPECT_EQ(test, info[i].p_sgid_tbl[0].gid_guid, GUID + i + 1);
		KUNIT_EXPECT_TRUE(test, (void *)info[i].p_sgid_tbl >= (void *)&info[nports]);
		KUNIT_EXPECT_TRUE(test, (void *)&info[i].p_pkey_tbl[NPKEYS] <= (void *)info + size);
	}
	ibt_free_portinfo(info, size);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 2)->p_base_lid, 0x77);
}

static void bad_arguments_are_refused(struct kunit *test)
{
	ibt_hca_portinfo_t *info = ERR_PTR(-1);
	struct fixture *f = test->priv;
	uint_t nports = 7, size = 7;
	struct ibt_port_ext ext;

	EXPECT_STATUS(test, ibt_get_port_state(f->handle, 0, NULL, NULL), IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_get_port_state(NULL, 1, NULL, NULL), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_get_port_state_byguid(UNKNOWN_GUID, 0, NULL, NULL),
		      IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibt_get_cached_port_state(f->handle, 3, NULL, NULL),
		      IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_query_port_ext(f->handle, 0, &ext), IBT_HCA_PORT_INVALID);
	EXPECT_STATUS(test, ibt_query_port_ext(f->handle, 1, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_query_port_ext(NULL, 1, &ext), IBT_HCA_HDL_INVALID);

	EXPECT_STATUS(test, ibt_query_hca_ports(NULL, 1, &info, &nports, &size),
		      IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_hca_ports(f->handle, 1, &info, NULL, &size),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_query_hca_ports(f->handle, 3, &info, &nports, &size),
		      IBT_HCA_PORT_INVALID);
	KUNIT_EXPECT_PTR_EQ(test, (void *)info, ERR_PTR(-1));
	KUNIT_EXPECT_EQ(test, nports, 7);
	KUNIT_EXPECT_EQ(test, size, 7);

	EXPECT_STATUS(test, ibtl_cm_query_hca_ports_byguid(UNKNOWN_GUID, 3, NULL, NULL, NULL),
		      IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibt_query_hca_ports_byguid(UNKNOWN_GUID, 3, &info, &nports, &size),
		      IBT_HCA_INVALID);
	KUNIT_EXPECT_NULL(test, info);
	KUNIT_EXPECT_EQ(test, nports, 0);
	KUNIT_EXPECT_EQ(test, size, 0);
	ibt_free_portinfo(NULL, 0);
}

static void link_layers_may_be_mixed(struct kunit *test)
{
	static const enum swhca_link links[] = {
		SWHCA_IB, SWHCA_OPA, SWHCA_ROCE, SWHCA_IWARP, SWHCA_OTHER,
	};
	static const struct {
		enum ibt_link_layer layer;
		const char *text;
		ib_mtu_t mtu;
		u16 npkeys;
	} want[] = {
		{ IBT_LINK_LAYER_INFINIBAND, "InfiniBand\n", IB_MTU_4K, 4 },
		{ IBT_LINK_LAYER_OPA, "OPA\n", IB_MTU_2K, 4 },
		{ IBT_LINK_LAYER_ROCE, "RoCE\n", IB_MTU_2K, 4 },
		{ IBT_LINK_LAYER_IWARP, "iWARP\n", IB_MTU_2K, 0 },
		{ IBT_LINK_LAYER_OTHER, "Other\n", IB_MTU_2K, 4 },
	};
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 5, links, 4, 4 });
	ibt_hca_hdl_t handle;
	char file[32];
	u32 i;

	hca->ports[2].attr.lid = 0x123456;
	handle = plug_and_open(test, hca);

	for (i = 0; i < ARRAY_SIZE(want); i++) {
		snprintf(file, sizeof(file), "ports/%u/link_layer", i + 1);
		KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, file), want[i].text);
		KUNIT_EXPECT_EQ(test, port_ext(test, handle, i + 1).link_layer, want[i].layer);
		KUNIT_EXPECT_EQ(test, port_ext(test, handle, i + 1).active_mtu, 2048);
		KUNIT_EXPECT_EQ(test, cached_port(test, OTHER_GUID, i + 1)->p_mtu, want[i].mtu);
		KUNIT_EXPECT_EQ(test, cached_port(test, OTHER_GUID, i + 1)->p_pkey_tbl_sz,
				want[i].npkeys);
	}
	KUNIT_EXPECT_EQ(test, cached_port(test, OTHER_GUID, 2)->p_base_lid, 0);
	KUNIT_EXPECT_EQ(test, port_ext(test, handle, 2).lid, 0x123456);
}

static void tables_may_be_empty(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 0, 0 });
	ibt_hca_hdl_t handle = plug_and_open(test, hca);
	ibt_hca_portinfo_t *info = cached_port(test, OTHER_GUID, 1);
	ib_gid_t gid = gid_of(1, 1);
	struct ibt_sgid_info slot;
	u16 out;

	KUNIT_EXPECT_EQ(test, info->p_pkey_tbl_sz, 0);
	KUNIT_EXPECT_EQ(test, info->p_sgid_tbl_sz, 0);
	KUNIT_EXPECT_FALSE(test, port_ext(test, handle, 1).stale);
	EXPECT_OK(test, ibt_get_port_state(handle, 1, &gid, NULL));
	KUNIT_EXPECT_EQ(test, gid.gid_prefix | gid.gid_guid, 0);
	EXPECT_STATUS(test, ibt_index2pkey(handle, 1, 0, &out), IBT_PKEY_IX_ILLEGAL);
	EXPECT_STATUS(test, ibt_pkey2index(handle, 1, 0xffff, &out), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_query_sgid(handle, 1, 0, &slot), IBT_SGID_INVALID);
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/1/pkeys"), "");
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/1/sgids"), "");
}

static void three_hundred_ports_keep_their_numbers(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 300, NULL, 1, 1 });
	struct fixture *f = test->priv;
	ibt_hca_portinfo_t *info;
	ibtl_cm_hca_port_t found;
	ibt_hca_hdl_t handle;
	ibt_hca_attr_t attr;
	uint_t nports, size;

	plug(test, hca);
	next_event(test, f->client);
	handle = open_hca(test, f->client, OTHER_GUID);

	ASSERT_OK(test, ibt_query_hca(handle, &attr));
	KUNIT_EXPECT_EQ(test, attr.hca_nports, 300);
	ASSERT_OK(test, ibt_query_hca_ports(handle, 0, &info, &nports, &size));
	KUNIT_EXPECT_EQ(test, nports, 300);
	KUNIT_EXPECT_EQ(test, info[nports - 1].p_port_num, 300);
	ibt_free_portinfo(info, size);
	EXPECT_OK(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, OTHER_GUID + 299), 0, &found));
	KUNIT_EXPECT_EQ(test, found.hp_port, 299);
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/300/base_lid"), "316\n");

	set_state(hca, 257, IB_PORT_DOWN);
	EXPECT_EVENTS(test, f->client, hca, { IBT_ERROR_PORT_DOWN, 257 });
	KUNIT_EXPECT_TRUE(test, is_active(handle, 1));
}

static struct kunit_case port_cases[] = {
	KUNIT_CASE_PARAM(state_is_mapped, states_gen_params),
	KUNIT_CASE(device_is_asked_only_about_a_port_that_is_not_active),
	KUNIT_CASE(attributes_are_translated),
	KUNIT_CASE(all_ports_come_fresh_in_one_allocation),
	KUNIT_CASE(bad_arguments_are_refused),
	KUNIT_CASE(link_layers_may_be_mixed),
	KUNIT_CASE(tables_may_be_empty),
	KUNIT_CASE(three_hundred_ports_keep_their_numbers),
	{}
};

IBTL_SUITE(port, fixture_init_open);
