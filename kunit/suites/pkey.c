// SPDX-License-Identifier: GPL-2.0-only

#include "fixture/fixture.h"

#define UNTOUCHED 0xeeee

static const u16 table[NPKEYS] = {
	0x7fff, 0x8000, 0x0005, 0x8005, 0x8005, 0x0000, 0x0006, 0x0006, [NPKEYS - 1] = 0x8007,
};

static int pkey_init(struct kunit *test)
{
	int err = fixture_init_open(test);
	struct fixture *f = test->priv;

	if (err)
		return err;

	memcpy(f->hca->ports[1].pkeys, table, sizeof(table));
	swhca_event(f->hca, 1, IB_EVENT_PKEY_CHANGE);
	next_event(test, f->client);
	return 0;
}

static const struct search {
	const char *name;
	u32 port;
	u16 pkey;
	u16 exact;
	u16 partition;
	ibt_status_t miss;
} searches[] = {
	{ "lowest of two full members", 1, 0x8005, 3, 3 },
	{ "limited member, with a full one later", 1, 0x0005, 2, 3 },
	{ "lowest of two limited members", 1, 0x0006, 6, 6 },
	{ "membership differs", 1, 0x8006, UNTOUCHED, 6, IBT_INVALID_PARAM },
	{ "last slot", 1, 0x8007, NPKEYS - 1, NPKEYS - 1 },
	{ "absent", 1, 0x8008, UNTOUCHED, UNTOUCHED, IBT_INVALID_PARAM },
	{ "other port", 2, 0xffff, 0, 0 },
	{ "0x0000 is no P_Key", 1, 0x0000, UNTOUCHED, UNTOUCHED, IBT_INVALID_PARAM },
	{ "0x8000 is checked before the port", 3, 0x8000, UNTOUCHED, UNTOUCHED, IBT_INVALID_PARAM },
	{ "port 0", 0, 0x8005, UNTOUCHED, UNTOUCHED, IBT_HCA_PORT_INVALID },
	{ "port 257 is not port 1", 257, 0x8005, UNTOUCHED, UNTOUCHED, IBT_HCA_PORT_INVALID },
};

NAMED_PARAMS(searches);

static void pkey_is_found(struct kunit *test)
{
	u16 by_handle = UNTOUCHED, by_guid = UNTOUCHED, partition = UNTOUCHED;
	const struct search *row = test->param_value;
	ibt_status_t want = row->exact == UNTOUCHED ? row->miss : IBT_SUCCESS;
	struct fixture *f = test->priv;

	EXPECT_STATUS(test, ibt_pkey2index(f->handle, row->port, row->pkey, &by_handle), want);
	EXPECT_STATUS(test, ibt_pkey2index_byguid(GUID, row->port, row->pkey, &by_guid), want);
	EXPECT_STATUS(test, ibt_find_partition(f->handle, row->port, row->pkey, &partition),
		      row->partition == UNTOUCHED ? row->miss : IBT_SUCCESS);
	KUNIT_EXPECT_EQ(test, by_handle, row->exact);
	KUNIT_EXPECT_EQ(test, by_guid, row->exact);
	KUNIT_EXPECT_EQ(test, partition, row->partition);
}

static const struct slot {
	const char *name;
	u32 port;
	u16 index;
	u16 pkey;
	ibt_status_t status;
} slots[] = {
	{ "limited member", 1, 0, 0x7fff, IBT_SUCCESS },
	{ "last slot", 1, NPKEYS - 1, 0x8007, IBT_SUCCESS },
	{ "empty, as 0x8000", 1, 1, 0x8000, IBT_PKEY_IX_INVALID },
	{ "empty, as 0x0000", 1, 5, 0x0000, IBT_PKEY_IX_INVALID },
	{ "past the table", 1, NPKEYS, UNTOUCHED, IBT_PKEY_IX_ILLEGAL },
	{ "port is checked first", 3, NPKEYS, UNTOUCHED, IBT_HCA_PORT_INVALID },
};

NAMED_PARAMS(slots);

static void slot_is_read(struct kunit *test)
{
	u16 by_handle = UNTOUCHED, by_guid = UNTOUCHED;
	const struct slot *row = test->param_value;
	struct fixture *f = test->priv;

	EXPECT_STATUS(test, ibt_index2pkey(f->handle, row->port, row->index, &by_handle),
		      row->status);
	EXPECT_STATUS(test, ibt_index2pkey_byguid(GUID, row->port, row->index, &by_guid),
		      row->status);
	KUNIT_EXPECT_EQ(test, by_handle, row->pkey);
	KUNIT_EXPECT_EQ(test, by_guid, row->pkey);
}

static void bad_arguments_are_refused(struct kunit *test)
{
	struct fixture *f = test->priv;
	u16 out;

	EXPECT_STATUS(test, ibt_pkey2index(NULL, 1, 0x8005, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_index2pkey(NULL, 1, 0, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_find_partition(NULL, 1, 5, &out), IBT_HCA_HDL_INVALID);
	EXPECT_STATUS(test, ibt_pkey2index(f->handle, 1, 0x8005, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_index2pkey(f->handle, 1, 0, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_find_partition(f->handle, 1, 5, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_pkey2index_byguid(UNKNOWN_GUID, 0, 0, NULL), IBT_HCA_INVALID);
	EXPECT_STATUS(test, ibt_index2pkey_byguid(UNKNOWN_GUID, 0, 0, NULL), IBT_HCA_INVALID);
}

static void state_matters_to_the_default_index_alone(struct kunit *test)
{
	struct fixture *f = test->priv;
	u16 index;

	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_def_pkey_ix, 3);

	set_state(f->hca, 1, IB_PORT_ARMED);
	next_event(test, f->client);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 1)->p_def_pkey_ix, 0);
	KUNIT_EXPECT_TRUE(test, port_ext(test, f->handle, 1).has_full_pkey);
	EXPECT_OK(test, ibt_pkey2index(f->handle, 1, 0x8005, &index));
}

static void limited_members_give_no_default(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[2].pkeys[0] = 0x7fff;
	f->hca->ports[2].pkeys[1] = 0x8000;
	swhca_event(f->hca, 2, IB_EVENT_PKEY_CHANGE);
	next_event(test, f->client);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 2)->p_def_pkey_ix, 0);
	KUNIT_EXPECT_FALSE(test, port_ext(test, f->handle, 2).has_full_pkey);
}

/* Every 16-bit value, against a plain search of a large random table. */
static void index_agrees_with_a_scan(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 1024, 1 });
	u16 *lowest = kunit_kmalloc_array(test, SZ_64K, sizeof(u16), GFP_KERNEL);
	struct rnd_state random;
	ibt_hca_hdl_t handle;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, lowest);
	seed_random(test, &random);
	memset16(lowest, UNTOUCHED, SZ_64K);
	for (i = 1023; i >= 0; i--) {
		u16 pkey = prandom_u32_state(&random) & 0xf0ff;

		hca->ports[1].pkeys[i] = pkey;
		if (pkey & 0x7fff)
			lowest[pkey] = i;
	}
	handle = plug_and_open(test, hca);

	for (i = 0; i < SZ_64K; i++) {
		u16 index = UNTOUCHED;

		ibt_pkey2index(handle, 1, i, &index);
		KUNIT_ASSERT_EQ_MSG(test, index, lowest[i], "P_Key %#x", i);
	}
}

static struct kunit_case pkey_cases[] = {
	KUNIT_CASE_PARAM(pkey_is_found, searches_gen_params),
	KUNIT_CASE_PARAM(slot_is_read, slots_gen_params),
	KUNIT_CASE(bad_arguments_are_refused),
	KUNIT_CASE(state_matters_to_the_default_index_alone),
	KUNIT_CASE(limited_members_give_no_default),
	KUNIT_CASE(index_agrees_with_a_scan),
	{}
};

IBTL_SUITE(pkey, pkey_init);
