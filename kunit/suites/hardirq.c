// SPDX-License-Identifier: GPL-2.0-only
/* Each call whose context is "any", made from a hard interrupt. lockdep watches. */

#include <linux/irq_work.h>

#include "fixture/fixture.h"

struct interrupt {
	struct irq_work work;
	struct fixture *f;
	bool in_hardirq;
	int checks;
	const char *first_wrong;
};

static void check(struct interrupt *irq, bool right, const char *text)
{
	irq->checks++;
	if (!right && !irq->first_wrong)
		irq->first_wrong = text;
}

#define CHECK(irq, ...) check(irq, __VA_ARGS__, #__VA_ARGS__)

static void check_hca_calls(struct interrupt *irq, ibt_hca_hdl_t hca, struct ib_device *ibdev)
{
	ibt_hca_attr_t attr;

	CHECK(irq, !ibt_query_hca(hca, &attr) && attr.hca_nports == 2);
	CHECK(irq, !ibt_query_hca_byguid(GUID, &attr) && attr.hca_node_guid == GUID);
	CHECK(irq, ibt_hca_handle_to_guid(hca) == GUID);
	ibt_set_hca_private(hca, irq);
	CHECK(irq, ibt_get_hca_private(hca) == irq);
	CHECK(irq, ibt_hca_ib_device(hca) == ibdev);
	CHECK(irq, ibt_ib_device_to_guid(ibdev) == GUID);
	CHECK(irq, ibtl_cm_is_multi_sm(GUID) == 0);
	CHECK(irq, ibtl_cm_get_1st_full_pkey_ix(GUID, 1) == 0);
	CHECK(irq, ibtl_cm_get_clnt_name(irq->f->client->clnt)[0] == 'l');
	CHECK(irq, ibt_hw_is_present());
	CHECK(irq, ibt_nexus_device());
	CHECK(irq, !strcmp(ibt_status_name(IBT_FAILURE), "IBT_FAILURE"));
	CHECK(irq, ibt_status_to_errno(IBT_HCA_INVALID) == -ENODEV);
	CHECK(irq, ibt_check_failure(ibt_get_module_failure(IBT_FAILURE_CI, 0), NULL) == 1);
}

static void check_port_calls(struct interrupt *irq, ibt_hca_hdl_t hca)
{
	struct ibt_sgid_info slot;
	ibtl_cm_hca_port_t found;
	struct ibt_port_ext ext;
	u16 out;

	CHECK(irq, !ibt_index2pkey(hca, 1, 0, &out) && out == 0xffff);
	CHECK(irq, !ibt_pkey2index(hca, 1, 0xffff, &out) && out == 0);
	CHECK(irq, !ibt_index2pkey_byguid(GUID, 1, 0, &out) && out == 0xffff);
	CHECK(irq, !ibt_pkey2index_byguid(GUID, 1, 0xffff, &out) && out == 0);
	CHECK(irq, !ibt_get_cached_port_state(hca, 1, NULL, &out) && out == 0x11);
	CHECK(irq, !ibt_find_partition(hca, 1, 0x7fff, &out) && out == 0);
	CHECK(irq, !ibt_query_port_ext(hca, 1, &ext) && ext.active_mtu == 2048);
	CHECK(irq, !ibt_query_sgid(hca, 2, 0, &slot) && slot.gid.gid_guid == GUID + 2);
	CHECK(irq, !ibtl_cm_get_hca_port(slot.gid, 0, &found) && found.hp_port == 2);
}

static void on_interrupt(struct irq_work *work)
{
	struct interrupt *irq = container_of(work, struct interrupt, work);

	irq->in_hardirq = in_hardirq();
	check_hca_calls(irq, irq->f->handle, &irq->f->hca->ibdev);
	check_port_calls(irq, irq->f->handle);
}

static void any_call_works_in_a_hard_interrupt(struct kunit *test)
{
	struct interrupt irq = { .work = IRQ_WORK_INIT_HARD(on_interrupt), .f = test->priv };

	irq_work_queue(&irq.work);
	irq_work_sync(&irq.work);

	KUNIT_EXPECT_TRUE(test, irq.in_hardirq);
	KUNIT_EXPECT_GT(test, irq.checks, 0);
	KUNIT_EXPECT_STREQ(test, irq.first_wrong ?: "", "");
}

static struct kunit_case hardirq_cases[] = {
	KUNIT_CASE(any_call_works_in_a_hard_interrupt),
	{}
};

IBTL_SUITE(hardirq, fixture_init_open);
