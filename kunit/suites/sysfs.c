// SPDX-License-Identifier: GPL-2.0-only
/* What only the software HCA can show of sysfs: InfiniBand, and long files. */

#include "fixture/fixture.h"

#define EXPECT_FILE(test, name, text) KUNIT_EXPECT_STREQ(test, hca_file(test, GUID, name), text)

static void files_show_the_cache_and_never_ask_the_driver(struct kunit *test)
{
	struct fixture *f = test->priv;
	int before;

	f->hca->ports[2].attr.lmc = 2;
	f->hca->ports[2].attr.port_cap_flags = 0x2651e848;
	f->hca->ports[2].attr.active_speed = IB_SPEED_FDR;
	f->hca->ports[2].attr.sm_lid = 300;
	f->hca->ports[2].pkeys[0] = 0x7fff;
	f->hca->ports[2].pkeys[1] = 0x8000;
	f->hca->ports[2].pkeys[12] = 0x8005;
	swhca_set_gid(f->hca, 2, 7, SWHCA_PREFIX, 0xa11a5);
	swhca_event(f->hca, 2, IB_EVENT_GID_CHANGE);
	swhca_event(f->hca, 2, IB_EVENT_PKEY_CHANGE);
	next_event(test, f->client);
	before = queries(f->hca, 2);

	EXPECT_FILE(test, "node_guid", "0002:c903:00a1:0000\n");
	EXPECT_FILE(test, "kernel_verbs", "0\n");
	EXPECT_FILE(test, "clients", "listener\n");
	EXPECT_FILE(test, "ports/2/base_lid", "18\n");
	EXPECT_FILE(test, "ports/2/phys_state", "UP\n");
	EXPECT_FILE(test, "ports/2/rate", "56000\n");
	EXPECT_FILE(test, "ports/2/cap_mask", "0x2651e848\n");
	EXPECT_FILE(test, "ports/2/lmc", "2\n");
	EXPECT_FILE(test, "ports/2/sm_lid", "300\n");
	EXPECT_FILE(test, "ports/2/mtu", "2048\n");
	EXPECT_FILE(test, "ports/2/default_pkey_index", "12\n");
	EXPECT_FILE(test, "ports/2/stale", "0\n");
	EXPECT_FILE(test, "ports/1/generation", "1\n");
	EXPECT_FILE(test, "ports/2/generation", "2\n");
	EXPECT_FILE(test, "ports/2/pkeys", "0 0x7fff\n12 0x8005\n");
	EXPECT_FILE(test, "ports/2/sgids",
		    "0 fe80:0000:0000:0000:0002:c903:00a1:0002 IB - 0 0\n"
		    "7 fe80:0000:0000:0000:0000:0000:000a:11a5 IB - 0 0\n");
	KUNIT_EXPECT_TRUE(test,
			  strstarts(hca_file(test, GUID, "ibdev"), dev_name(&f->hca->ibdev.dev)));
	KUNIT_EXPECT_EQ(test, queries(f->hca, 2), before);
}

static void multi_sm_compares_the_active_ports(struct kunit *test)
{
	struct fixture *f = test->priv;

	EXPECT_FILE(test, "multi_sm", "0\n");
	swhca_set_gid(f->hca, 2, 0, 0xfec0ULL << 48, GUID + 2);
	swhca_event(f->hca, 2, IB_EVENT_GID_CHANGE);
	refresh(test, f->handle);
	EXPECT_FILE(test, "multi_sm", "1\n");

	f->hca->ports[1].attr.state = IB_PORT_INIT;
	refresh(test, f->handle);
	EXPECT_FILE(test, "multi_sm", "0\n");
}

static void tables_are_whole_beyond_a_page(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 600, 200 });
	char *pkeys = kunit_kzalloc(test, SZ_16K, GFP_KERNEL), *end = pkeys;
	char *gids = kunit_kzalloc(test, SZ_16K, GFP_KERNEL);
	int i;

	KUNIT_ASSERT_TRUE(test, pkeys && gids);
	for (i = 0; i < 600; i++) {
		hca->ports[1].pkeys[i] = i + 1;
		end += sprintf(end, "%d 0x%04x\n", i, i + 1);
	}
	for (end = gids, i = 0; i < 200; i++) {
		swhca_set_gid(hca, 1, i, 0, i + 1);
		end += sprintf(end, "%d 0000:0000:0000:0000:0000:0000:0000:%04x IB - 0 0\n", i,
			       i + 1);
	}
	plug(test, hca);

	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/1/pkeys"), pkeys);
	KUNIT_EXPECT_STREQ(test, hca_file(test, OTHER_GUID, "ports/1/sgids"), gids);
}

static void set_pkeys(struct swhca *hca, int first)
{
	int i;

	for (i = 0; i < 600; i++)
		hca->ports[1].pkeys[i] = i < first ? 0 : i + 1;
}

/* Lines before both readers go meanwhile, which moves every byte after them. */
static void each_reader_keeps_its_place_and_gets_whole_lines(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, NULL, 600, 1 });
	struct slow_reader *readers[2];
	ibt_hca_hdl_t handle;
	const char *whole;
	char path[80];
	int round;

	set_pkeys(hca, 0);
	handle = plug_and_open(test, hca);
	whole = hca_file(test, OTHER_GUID, "ports/1/pkeys");
	snprintf(path, sizeof(path), "%s/ports/1/pkeys", hca_dir(test, OTHER_GUID));
	readers[0] = open_slow_reader(test, path);
	readers[1] = open_slow_reader(test, path);

	for (round = 1; read_some(readers[0], 101) + read_some(readers[1], 333); round++) {
		set_pkeys(hca, round);
		swhca_event(hca, 1, IB_EVENT_PKEY_CHANGE);
		WAIT_FOR(test, ibt_index2pkey(handle, 1, round - 1, &(u16){ 0 }));
	}
	KUNIT_EXPECT_STREQ(test, close_slow_reader(readers[0]), whole);
	KUNIT_EXPECT_STREQ(test, close_slow_reader(readers[1]), whole);
}

/* The name is copied, and stays one line whatever it holds. */
static void client_names_are_escaped_and_whole_beyond_a_page(struct kunit *test)
{
	static const char line[] = "a \"b\"\\x0a\\x1b\\x5c\\xff%s\n";
	ibt_clnt_hdl_t *clients = kunit_kcalloc(test, 200, sizeof(*clients), GFP_KERNEL);
	char name[] = "a \"b\"\n\x1b\\\xff%s";
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, name };
	struct fixture *f = test->priv;
	ibt_hca_hdl_t handle;
	const char *text;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, clients);
	EXPECT_OK(test, ibt_close_hca(f->handle));
	for (i = 0; i < 200; i++) {
		EXPECT_OK(test, ibt_attach(&modinfo, NULL, NULL, &clients[i]));
		EXPECT_OK(test, ibt_open_hca(clients[i], GUID, &handle));
	}
	name[0] = 'z';

	text = hca_file(test, GUID, "clients");
	KUNIT_EXPECT_EQ(test, strlen(text), 200 * strlen(line));
	for (; strstarts(text, line); text += strlen(line))
		;
	KUNIT_EXPECT_STREQ(test, text, "");

	for (i = 0; i < 200; i++) {
		ibt_hca_guid_to_handle(clients[i], GUID, &handle);
		ibt_close_hca(handle);
		EXPECT_OK(test, ibt_detach(clients[i]));
	}
	EXPECT_FILE(test, "clients", "");
}

static struct kunit_case sysfs_cases[] = {
	KUNIT_CASE(files_show_the_cache_and_never_ask_the_driver),
	KUNIT_CASE(multi_sm_compares_the_active_ports),
	KUNIT_CASE(tables_are_whole_beyond_a_page),
	KUNIT_CASE(each_reader_keeps_its_place_and_gets_whole_lines),
	KUNIT_CASE(client_names_are_escaped_and_whole_beyond_a_page),
	{}
};

IBTL_SUITE(sysfs, fixture_init_open);
