// SPDX-License-Identifier: GPL-2.0-only
/* The list of HCAs, their GUIDs, devices and attributes. */

#include "fixture/fixture.h"

#define LOCAL_AND_GROUP_BITS(guid) ((guid) >> 56 & 3)

static void list_is_empty_without_hcas(struct kunit *test)
{
	ib_guid_t *list = ERR_PTR(-1);

	if (ibt_get_hca_list(NULL))
		kunit_skip(test, "this machine has RDMA devices");

	KUNIT_EXPECT_EQ(test, ibt_get_hca_list(&list), 0);
	KUNIT_EXPECT_NULL(test, list);
	KUNIT_EXPECT_FALSE(test, ibt_hw_is_present());
	ibt_free_hca_list(NULL, 0);

	plug_hca(test, GUID);
	KUNIT_EXPECT_TRUE(test, ibt_hw_is_present());
}

/* Also with a gap, and with a newcomer that takes the number of the HCA that left. */
static void sixty_four_hcas_are_listed_newest_first(struct kunit *test)
{
	uint_t count, before = ibt_get_hca_list(NULL);
	struct fixture *f = test->priv;
	ibtl_cm_hca_port_t found;
	ib_guid_t *list;
	int i, at = 1;

	for (i = 0; i < 64; i++)
		plug(test, make_hca(test, (struct swhca_config){ GUID + 16 * i, 1, NULL, 1, 1 }));
	swhca_unregister(f->hcas[10]);
	plug_hca(test, OTHER_GUID);

	count = ibt_get_hca_list(&list);
	KUNIT_ASSERT_EQ(test, count, before + 64);
	KUNIT_EXPECT_EQ(test, ibt_get_hca_list(NULL), count);
	KUNIT_EXPECT_EQ(test, list[0], OTHER_GUID);
	for (i = 63; i >= 0; i--) {
		if (i == 10)
			continue;
		KUNIT_EXPECT_EQ(test, list[at++], GUID + 16 * i);
		EXPECT_OK(test, ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, GUID + 16 * i + 1), 0,
						     &found));
		KUNIT_EXPECT_EQ(test, found.hp_hca_guid, GUID + 16 * i);
	}
	ibt_free_hca_list(list, count);
}

static void zero_guid_is_replaced(struct kunit *test)
{
	u64 guid = guid_of(plug_hca(test, 0));
	ibt_hca_attr_t attr;

	KUNIT_EXPECT_EQ(test, LOCAL_AND_GROUP_BITS(guid), 2);
	KUNIT_EXPECT_NE(test, guid_of(plug_hca(test, 0)), guid);
	ASSERT_OK(test, ibt_query_hca_byguid(guid, &attr));
	KUNIT_EXPECT_EQ(test, attr.hca_node_guid, guid);
	KUNIT_EXPECT_STREQ(test, hca_file(test, guid, "node_guid"), "0000:0000:0000:0000\n");
	EXPECT_STATUS(test, ibt_query_hca_byguid(0, &attr), IBT_HCA_INVALID);
}

static void duplicate_guid_is_replaced_and_never_passes_on(struct kunit *test)
{
	struct swhca *first = plug_hca(test, GUID);
	struct swhca *second = plug_hca(test, GUID);
	u64 made_up = guid_of(second);

	KUNIT_EXPECT_EQ(test, guid_of(first), GUID);
	KUNIT_EXPECT_EQ(test, LOCAL_AND_GROUP_BITS(made_up), 2);

	swhca_unregister(first);
	KUNIT_EXPECT_EQ(test, guid_of(second), made_up);
	KUNIT_EXPECT_NULL(test, ibtl_ibnex_hcaguid2dip(GUID));
	KUNIT_EXPECT_EQ(test, guid_of(plug_hca(test, GUID)), GUID);
}

static void switch_is_skipped(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ GUID, 2, NULL, 1, 1 });
	uint_t before = ibt_get_hca_list(NULL);

	hca->ibdev.is_switch = true;
	hca->ibdev.node_type = RDMA_NODE_IB_SWITCH;
	plug(test, hca);
	KUNIT_EXPECT_EQ(test, ibt_get_hca_list(NULL), before);
	KUNIT_EXPECT_EQ(test, guid_of(hca), 0);
}

static void guids_and_devices_lead_to_each_other(struct kunit *test)
{
	struct swhca *hca = plug_hca(test, GUID);
	struct device *dev = &hca->ibdev.dev;

	KUNIT_EXPECT_EQ(test, ibtl_ibnex_hcadip2guid(dev), GUID);
	KUNIT_EXPECT_PTR_EQ(test, ibtl_ibnex_hcaguid2dip(GUID), dev);
	EXPECT_OK(test, ibtl_ibnex_valid_hca_parent(dev));
	KUNIT_EXPECT_EQ(test, ibtl_ibnex_hcadip2guid(ibt_nexus_device()), 0);
	KUNIT_EXPECT_EQ(test, ibtl_ibnex_hcadip2guid(NULL), 0);
	KUNIT_EXPECT_EQ(test, ibt_ib_device_to_guid(NULL), 0);

	swhca_unregister(hca);
	KUNIT_EXPECT_EQ(test, ibtl_ibnex_hcadip2guid(dev), 0);
	KUNIT_EXPECT_EQ(test, guid_of(hca), 0);
	KUNIT_EXPECT_NULL(test, ibtl_ibnex_hcaguid2dip(GUID));
	EXPECT_STATUS(test, ibtl_ibnex_valid_hca_parent(dev), IBT_NO_HCAS_AVAILABLE);
}

static const struct ib_device_attr distinct_attr = {
	.fw_ver = 0x00000010001c03e8, .max_mr_size = 1ULL << 40,
	.page_size_cap = SZ_4K | SZ_2M | BIT_ULL(34), .vendor_id = 0x02c9,
	.vendor_part_id = 0x101b, .hw_ver = 0xa0, .max_qp = 101, .max_qp_wr = 102,
	.max_send_sge = 30, .max_recv_sge = 28, .max_sge_rd = 27, .max_cq = 103, .max_cqe = 104,
	.max_mr = 105, .max_pd = 106, .max_qp_rd_atom = 300, .max_qp_init_rd_atom = 16,
	.max_res_rd_atom = 107, .max_mw = 108, .max_mcast_grp = 109, .max_mcast_qp_attach = 110,
	.max_total_mcast_qp_attach = 111, .max_ah = 112, .max_srq = 113, .max_srq_wr = 114,
	.max_srq_sge = 115, .max_fast_reg_page_list_len = 116, .local_ca_ack_delay = 15,
	.max_ee = 117, .max_raw_ipv6_qp = 118, .max_raw_ethy_qp = 119, .cq_caps = { 120, 121 },
	.rss_caps.max_rwq_indirection_table_size = 2048, .atomic_cap = IB_ATOMIC_HCA,
	.device_cap_flags = IB_DEVICE_AUTO_PATH_MIG | IB_DEVICE_SYS_IMAGE_GUID |
			    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_XRC,
	.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
};

/* It has no verbs, so all that its driver says of queues and memory must be left out. */
static void attributes_are_translated(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ GUID, 2, NULL, NPKEYS, NGIDS });
	static const ibt_hca_attr_t fixed = {
		.hca_flags = IBT_HCA_AUTO_PATH_MIG | IBT_HCA_SI_GUID,
		.hca_flags2 = IBT_HCA2_PORT_CHANGE,
		.hca_vendor_id = 0x02c9, .hca_device_id = 0x101b, .hca_version_id = 0xa0,
		.hca_fw_major_version = 16, .hca_fw_minor_version = 28,
		.hca_fw_micro_version = 1000, .hca_local_ack_delay = 15,
		.hca_nports = 2, .hca_node_guid = GUID, .hca_si_guid = 0x1122334455667788,
		.hca_max_partitions = 2 * NPKEYS, .hca_max_port_pkey_tbl_sz = NPKEYS,
		.hca_max_port_sgid_tbl_sz = NGIDS,
	};
	ibt_hca_attr_t attr;
	size_t i;

	hca->attr = distinct_attr;
	hca->attr.sys_image_guid = cpu_to_be64(0x1122334455667788);
	hca->ibdev.local_dma_lkey = 0x700;
	ASSERT_OK(test, ibt_query_hca(plug_and_open(test, hca), &attr));

	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "fw_version"), "16.28.1000\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "hw_version"), "160\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "vendor_id"), "713\n");
	KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, "device_id"), "4123\n");
	KUNIT_EXPECT_PTR_EQ(test, attr.hca_dip, &hca->ibdev.dev);
	for (i = 0; i < offsetof(ibt_hca_attr_t, hca_dip); i++)
		KUNIT_EXPECT_EQ_MSG(test, ((u8 *)&attr)[i], ((u8 *)&fixed)[i], "at byte %zu", i);
}

static void query_hca_refuses_bad_arguments(struct kunit *test)
{
	ibt_hca_attr_t attr;

	plug_hca(test, GUID);
	EXPECT_STATUS(test, ibt_query_hca(NULL, &attr), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_query_hca_byguid(GUID, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_query_hca_byguid(UNKNOWN_GUID, NULL), IBT_HCA_INVALID);
}

static void a_handle_gives_the_name_and_the_namespace(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ GUID, 1, NULL, NPKEYS, NGIDS });
	ibt_hca_hdl_t handle = plug_and_open(test, hca);
	char name[IB_DEVICE_NAME_MAX];

	ASSERT_OK(test, ibt_get_hca_name(handle, name));
	KUNIT_EXPECT_STREQ(test, name, dev_name(&hca->ibdev.dev));
	EXPECT_STATUS(test, ibt_get_hca_name(handle, NULL), IBT_INVALID_PARAM);
	KUNIT_EXPECT_TRUE(test, ibt_hca_in_netns(handle, &init_net));

	swhca_unregister(hca);
	EXPECT_STATUS(test, ibt_get_hca_name(handle, name), IBT_HCA_HDL_INVALID);
	KUNIT_EXPECT_FALSE(test, ibt_hca_in_netns(handle, &init_net));
	EXPECT_OK(test, ibt_close_hca(handle));
}

static struct kunit_case hca_cases[] = {
	KUNIT_CASE(list_is_empty_without_hcas),
	KUNIT_CASE(sixty_four_hcas_are_listed_newest_first),
	KUNIT_CASE(zero_guid_is_replaced),
	KUNIT_CASE(duplicate_guid_is_replaced_and_never_passes_on),
	KUNIT_CASE(switch_is_skipped),
	KUNIT_CASE(guids_and_devices_lead_to_each_other),
	KUNIT_CASE(attributes_are_translated),
	KUNIT_CASE(a_handle_gives_the_name_and_the_namespace),
	KUNIT_CASE(query_hca_refuses_bad_arguments),
	{}
};

IBTL_SUITE(hca, fixture_init);
