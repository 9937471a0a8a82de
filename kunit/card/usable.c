// SPDX-License-Identifier: GPL-2.0-only
/* A driver that includes <ibtl/ddi.h> sees only the HCAs that it can use. */

#include "card.h"
#include <ibtl/ddi.h>

static u32 events;

static void count_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	atomic_add_32(&events, ev->ev_hca_guid == GUID ||
		      ev->ev_hca_guid == UNKNOWN_GUID ? 100 : 1);
}

/* Without management, so that nobody calls its verbs. */
static int describe_port(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){ 1, 1, RDMA_CORE_CAP_PROT_IB };
	return 0;
}

static void plug_with_verbs(struct kunit *test, u64 guid, u32 nports)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ guid, nports, NULL, 1, 1 });

	ib_set_device_ops(&hca->ibdev, &subnet_hca(0)->ibdev.ops);
	hca->ibdev.ops.get_port_immutable = describe_port;
	hca->attr.max_qp = 1;
	plug(test, hca);
}

static void only_usable_hcas_show(struct kunit *test)
{
	struct ibt_clnt_modinfo_s modinfo = { IBTI_V_CURR, IBT_GENERIC, count_event, NULL,
					      "ported" };
	struct fixture *f = test->priv;
	ibt_clnt_hdl_t client;
	ib_guid_t *guids;

	ASSERT_OK(test, ibt_attach(&modinfo, NULL, NULL, &client));
	plug_hca(test, GUID);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->guid, GUID);
	KUNIT_EXPECT_TRUE(test, !ibt_hw_is_present() && !ibt_get_hca_list(&guids) && !guids);

	KUNIT_ASSERT_EQ(test, subnet_plug(0, true), 0);
	plug_with_verbs(test, UNKNOWN_GUID, 255);
	plug_with_verbs(test, OTHER_GUID, 254);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(READ_ONCE(events) % 100 == 2));
	KUNIT_EXPECT_TRUE(test, ibt_hw_is_present() && ibt_get_hca_list(NULL) == 2);
	KUNIT_EXPECT_TRUE(test, ibt_get_hca_list(&guids) == 2 && guids[0] == OTHER_GUID);
	ibt_free_hca_list(guids, 2);
	EXPECT_OK(test, ibt_detach(client));
	KUNIT_EXPECT_EQ(test, events, 2);
}

static struct kunit_case card_usable_cases[] = {
	KUNIT_CASE(only_usable_hcas_show),
	{}
};

CARD_SUITE(card_usable);
