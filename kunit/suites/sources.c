// SPDX-License-Identifier: GPL-2.0-only
/* Choosing and watching sources. The RoCE port has versions 1 and 2, as mlx5's have. */

#include <linux/inet.h>

#include "fixture/pair.h"

#define MAX_SOURCES 24

static struct watcher {
	struct ibt_source_watch *watch;
	atomic_t calls;
	uint_t count;
	struct ibt_source best;
	bool blocked;
	bool ends_itself;
} watcher;

static const struct ibt_source_filter partition_5 = { .pkey = 5 };

/* Such as "a1/1:0 b2/2:3 ": a byte of the GUID, the port and the GID's slot. */
static const char *listed(struct kunit *test, const struct ibt_source_filter *filter, uint_t max)
{
	static struct ibt_source sources[MAX_SOURCES];
	static char text[MAX_SOURCES * 12];
	uint_t i, count, len = 0;

	ASSERT_OK(test, ibt_get_sources(filter, sources, max, &count));
	text[0] = '\0';
	for (i = 0; i < count; i++)
		len += sprintf(text + len, "%x/%u:%u ", (u8)(sources[i].hca_guid >> 16),
			       sources[i].port, sources[i].gid_index);
	return text;
}

#define EXPECT_LISTED(test, want, ...) \
	KUNIT_EXPECT_STREQ(test, listed(test, &(struct ibt_source_filter){ __VA_ARGS__ }, \
					MAX_SOURCES), want)

static struct ibt_source best_of(struct kunit *test, const struct ibt_source_filter *filter)
{
	struct ibt_source best;
	uint_t count;

	ASSERT_OK(test, ibt_get_sources(filter, &best, 1, &count));
	KUNIT_ASSERT_EQ(test, count, 1);
	return best;
}

static ibt_ip_addr_t ip_of(const char *text)
{
	ibt_ip_addr_t ip = { .family = strchr(text, ':') ? AF_INET6 : AF_INET };

	(ip.family == AF_INET ? in4_pton : in6_pton)(text, -1, (u8 *)&ip.un, -1, NULL);
	return ip;
}

static void set_pkey(struct swhca *hca, u32 port, u16 index, u16 pkey)
{
	hca->ports[port].pkeys[index] = pkey;
	swhca_event(hca, port, IB_EVENT_PKEY_CHANGE);
}

static void full_members_come_first_and_then_higher_rates(struct kunit *test)
{
	struct swhca *other = make_hca(test, (struct swhca_config){ OTHER_GUID, 3, NULL, 4, 4 });
	static const char *const all = "b2/2:0 a1/1:0 a1/2:0 b2/1:0 b2/3:0 ";
	uint_t max;

	other->ports[2].attr.active_speed = IBT_LINK_SPEED_EDR;
	other->ports[3].attr.active_speed = IBT_LINK_SPEED_NDR;
	other->ports[3].pkeys[0] = 0;
	other->ports[3].pkeys[2] = 0x7fff;
	plug(test, other);

	for (max = 0; max <= 6; max++) {
		const char *got = listed(test, NULL, max);

		KUNIT_EXPECT_EQ(test, strlen(got), min(max, 5U) * strlen("a1/1:0 "));
		KUNIT_EXPECT_TRUE_MSG(test, strstarts(all, got), "%s", got);
	}
	EXPECT_LISTED(test, "b2/2:0 a1/1:0 a1/2:0 b2/1:0 ", .full_member = true);
	EXPECT_LISTED(test, "b2/2:0 a1/2:0 ", .port = 2);
	EXPECT_LISTED(test, "a1/1:0 a1/2:0 ", .hca_guid = GUID);
	EXPECT_LISTED(test, "", .hca_guid = UNKNOWN_GUID);
	KUNIT_EXPECT_EQ(test, 2,
			best_of(test, &(struct ibt_source_filter){ .port = 3 }).pkey_index);
}

static void source_has_all_that_a_sender_needs(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ibt_source source;
	ibt_adds_vect_t av;
	u16 index;

	set_pkey(f->hca, 1, 1, 0x0005);
	set_pkey(f->hca, 2, 2, 0x0005);
	set_pkey(f->hca, 2, 3, 0x8005);
	refresh(test, f->handle);
	EXPECT_LISTED(test, "a1/2:0 a1/1:0 ", .pkey = 0x8005);
	EXPECT_LISTED(test, "a1/2:0 ", .pkey = 5, .full_member = true);
	EXPECT_OK(test, ibt_find_partition_byguid(GUID, 2, 5, &index));
	KUNIT_EXPECT_EQ(test, index, 3);
	EXPECT_STATUS(test, ibt_find_partition_byguid(UNKNOWN_GUID, 2, 5, &index), IBT_HCA_INVALID);

	source = best_of(test, &partition_5);
	KUNIT_EXPECT_EQ(test, source.gid.gid_guid, GUID + 2);
	KUNIT_EXPECT_EQ(test, source.pkey, 0x8005);
	KUNIT_EXPECT_EQ(test, source.pkey_index, 3);
	KUNIT_EXPECT_EQ(test, source.lid, 0x12);
	KUNIT_EXPECT_EQ(test, source.mtu, 2048);
	KUNIT_EXPECT_EQ(test, source.rate, 40000);
	KUNIT_EXPECT_STREQ(test, (char *)source.ibdev_name, dev_name(&f->hca->ibdev.dev));

	EXPECT_OK(test, ibt_source_to_av(&source, gid_of(SWHCA_PREFIX, 7), 9, &av));
	KUNIT_EXPECT_EQ(test, av.av_port_num, 2);
	KUNIT_EXPECT_EQ(test, av.av_dlid, 9);
	KUNIT_EXPECT_FALSE(test, av.av_send_grh);
	EXPECT_OK(test, ibt_source_to_av(&source, gid_of(SWHCA_PREFIX + 1, 7), 9, &av));
	KUNIT_EXPECT_TRUE(test, av.av_send_grh);
}

static void port_that_is_not_active_or_stale_or_in_no_partition_is_no_source(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[1].attr.state = IB_PORT_ARMED;
	f->hca->ports[2].query_error = -EIO;
	refresh(test, f->handle);
	EXPECT_LISTED(test, "");

	f->hca->ports[1].attr.state = IB_PORT_ACTIVE;
	f->hca->ports[2].query_error = 0;
	set_pkey(f->hca, 1, 0, 0x8000);
	refresh(test, f->handle);
	EXPECT_LISTED(test, "a1/2:0 ");
}

static __printf(2, 3) void run(struct kunit *test, const char *format, ...)
{
	char command[160];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	KUNIT_ASSERT_EQ(test, shell(command), 0);
}

static const char *plist_slots(struct kunit *test)
{
	ibt_path_attr_t attr = { .pa_hca_guid = OTHER_GUID };
	ibtl_cm_port_list_t *list;
	static char text[64];
	u32 i, len = 0;

	text[0] = '\0';
	if (ibtl_cm_get_active_plist(&attr, 0, &list))
		return text;
	for (i = 0; i < list->p_count; i++)
		len += scnprintf(text + len, sizeof(text) - len, "%u ", list[i].p_sgid_ix);
	ibtl_cm_free_active_plist(list);
	return text;
}

/* Each address takes two slots: first v1, then v2. The default GID has slots 0 and 1. */
static struct net_device *plug_roce(struct kunit *test)
{
	static const enum swhca_link roce = SWHCA_ROCE;
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 1, &roce, 1, 16 });
	struct net_device *ndev = hca->ports[1].ndev;

	run(test, "ip -6 address flush dev %s", ndev->name);
	plug(test, hca);
	run(test, "ip address add fd00::5/64 dev %s nodad", ndev->name);
	WAIT_FOR(test, !strcmp(plist_slots(test), "3 1 2 0 "));
	run(test, "ip address add 10.0.0.5/24 dev %s", ndev->name);
	WAIT_FOR(test, !strcmp(plist_slots(test), "5 3 1 4 2 0 "));
	return ndev;
}

static void roce_prefers_v2_and_then_ipv4(struct kunit *test)
{
	struct ibt_source_filter filter = { .subnet = ip_of("10.0.0.0"), .prefix_len = 24 };
	struct net_device *ndev = plug_roce(test);
	struct ibt_source source = best_of(test, &filter);

	EXPECT_LISTED(test, "b2/1:5 b2/1:3 b2/1:1 b2/1:4 b2/1:2 b2/1:0 ", .hca_guid = OTHER_GUID);
	KUNIT_EXPECT_EQ(test, source.gid_type, IB_GID_TYPE_ROCE_UDP_ENCAP);
	KUNIT_EXPECT_EQ(test, source.ifindex, ndev->ifindex);
	KUNIT_EXPECT_STREQ(test, (char *)source.ifname, (char *)ndev->name);
	KUNIT_EXPECT_EQ(test, source.mtu, 1024);

	EXPECT_LISTED(test, "b2/1:5 b2/1:4 ", .subnet = ip_of("0.0.0.0"));
	EXPECT_LISTED(test, "b2/1:5 b2/1:4 ", .subnet = ip_of("10.0.0.4"), .prefix_len = 31);
	EXPECT_LISTED(test, "", .subnet = ip_of("10.0.0.4"), .prefix_len = 32);
	EXPECT_LISTED(test, "b2/1:5 b2/1:4 ", .subnet = ip_of("::ffff:a00:0"), .prefix_len = 120);
	EXPECT_LISTED(test, "b2/1:3 b2/1:1 b2/1:2 b2/1:0 ", .subnet = ip_of("::"));
	EXPECT_LISTED(test, "b2/1:3 b2/1:2 ", .subnet = ip_of("fd00::"), .prefix_len = 64);
	EXPECT_LISTED(test, "", .subnet = ip_of("fd00::4"), .prefix_len = 128);
}

static void namespace_has_sources_of_its_own(struct kunit *test)
{
	struct net_device *ndev = plug_roce(test);
	ibt_ip_addr_t ip = ip_of("10.0.0.9");
	ibtl_cm_hca_port_t found;
	struct net *net, *other = NULL;

	run(test, "ip netns add one && ip link add mv link %s netns one type macvlan", ndev->name);
	run(test, "ip -n one link set mv addrgenmode none; ip -n one link set mv up");
	run(test, "ip -n one address add 10.0.0.9/24 dev mv");
	down_read(&net_rwsem);
	for_each_net(net)
		if (net != &init_net)
			other = net;
	up_read(&net_rwsem);

	WAIT_FOR(test, !strcmp("b2/1:7 b2/1:6 ", listed(test, &(struct ibt_source_filter){
		.net = other, .subnet = ip }, 2)));
	EXPECT_LISTED(test, "b2/1:5 b2/1:4 ", .subnet = ip);
	KUNIT_EXPECT_STREQ(test, plist_slots(test), "5 3 1 4 2 0 ");
	EXPECT_STATUS(test, ibtl_cm_get_hca_port(ibt_ip_to_gid(&ip), 0, &found), IBT_INVALID_PARAM);
	run(test, "ip -n one link delete mv; ip netns delete one");
}

static void addresses_and_gids_convert(struct kunit *test)
{
	ibt_ip_addr_t ipv4 = ip_of("192.0.2.1"), ipv6 = ip_of("fd00::5"), back;

	KUNIT_EXPECT_EQ(test, ibt_ip_to_gid(&ipv4).gid_prefix, 0);
	KUNIT_EXPECT_EQ(test, ibt_ip_to_gid(&ipv4).gid_guid, 0xffffc0000201);
	KUNIT_EXPECT_EQ(test, ibt_ip_to_gid(&ipv6).gid_prefix, 0xfd00000000000000);
	KUNIT_EXPECT_EQ(test, ibt_ip_to_gid(&ipv6).gid_guid, 5);
	KUNIT_EXPECT_EQ(test, ibt_ip_to_gid(NULL).gid_guid, 0);

	back = ibt_gid_to_ip(gid_of(0, 0xffffc0000201));
	KUNIT_EXPECT_EQ(test, back.family, AF_INET);
	KUNIT_EXPECT_EQ(test, back.un.ip4addr, ipv4.un.ip4addr);
	back = ibt_gid_to_ip(gid_of(0xfd00000000000000, 5));
	KUNIT_EXPECT_EQ(test, back.family, AF_INET6);
	KUNIT_EXPECT_EQ(test, memcmp(&back.un, &ipv6.un, sizeof(back.un)), 0);
}

static void on_sources(void *priv, const struct ibt_source *sources, uint_t count)
{
	struct watcher *w = priv;

	w->count = count;
	if (count)
		w->best = sources[0];
	if (w->ends_itself)
		ibt_unwatch_sources(xchg(&w->watch, NULL));
	atomic_inc_return(&w->calls);
	(void)COMES_TRUE(!READ_ONCE(w->blocked));
}

static void bad_arguments_are_refused(struct kunit *test)
{
	const struct ibt_source_filter bad[] = {
		{ .subnet.family = AF_INET, .prefix_len = 33 },
		{ .subnet.family = AF_INET6, .prefix_len = 129 },
		{ .subnet.family = AF_UNIX },
		{ .prefix_len = 8 },
		{ .pkey = 0x8000 },
	};
	struct ibt_source source;
	uint_t i, count;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_STATUS(test, ibt_get_sources(&bad[i], &source, 1, &count),
			      IBT_INVALID_PARAM);
		EXPECT_STATUS(test,
			      ibt_watch_sources(&bad[i], on_sources, &watcher, &watcher.watch),
			      IBT_INVALID_PARAM);
	}
	EXPECT_STATUS(test, ibt_get_sources(NULL, NULL, 1, &count), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_get_sources(NULL, &source, 1, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_watch_sources(NULL, NULL, NULL, &watcher.watch), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_watch_sources(NULL, on_sources, NULL, NULL), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_source_to_av(&source, gid_of(0, 0), 0, NULL), IBT_INVALID_PARAM);
	KUNIT_EXPECT_EQ(test, atomic_read(&watcher.calls), 0);
}

static void expect_call(struct kunit *test, int calls, uint_t count)
{
	WAIT_FOR(test, atomic_read_acquire(&watcher.calls) >= calls);
	KUNIT_EXPECT_EQ(test, atomic_read(&watcher.calls), calls);
	KUNIT_EXPECT_EQ(test, watcher.count, count);
}

static void watch_hears_of_the_list_and_then_only_of_its_changes(struct kunit *test)
{
	struct fixture *f = test->priv;

	ASSERT_OK(test, ibt_watch_sources(&partition_5, on_sources, &watcher, &watcher.watch));
	KUNIT_EXPECT_EQ(test, atomic_read(&watcher.calls), 1);

	set_pkey(f->hca, 1, 1, 0x8006);
	next_event(test, f->client);
	set_pkey(f->hca, 2, 1, 0x8005);
	expect_call(test, 2, 1);

	f->hca->ports[2].attr.active_width = IBT_LINK_WIDTH_2X;
	refresh(test, f->handle);
	expect_call(test, 3, 1);
	KUNIT_EXPECT_EQ(test, watcher.best.rate, 20000);

	/* Before the device goes, which a client is holding up. */
	block_on(f->client, GUID);
	start_job(test, unregister_job, f->hca);
	expect_call(test, 4, 0);
}

static long unwatch_job(struct job *job)
{
	ibt_unwatch_sources(xchg(&watcher.watch, NULL));
	return 0;
}

static void ending_a_watch_waits_for_its_handler_which_delays_no_other(struct kunit *test)
{
	static struct watcher second;
	struct fixture *f = test->priv;
	struct job *job;

	second = (struct watcher){};
	ASSERT_OK(test, ibt_watch_sources(NULL, on_sources, &watcher, &watcher.watch));
	WRITE_ONCE(watcher.blocked, true);
	set_state(f->hca, 1, IB_PORT_DOWN);
	expect_call(test, 2, 1);

	ASSERT_OK(test, ibt_watch_sources(NULL, on_sources, &second, &second.watch));
	second.ends_itself = true;
	set_state(f->hca, 1, IB_PORT_ACTIVE);
	WAIT_FOR(test, atomic_read(&second.calls) == 2);

	job = start_job(test, unwatch_job, NULL);
	WAIT_FOR(test, is_asleep(job));
	WRITE_ONCE(watcher.blocked, false);
	finish_job(test, job);
	KUNIT_EXPECT_EQ(test, atomic_read(&watcher.calls), 2);
}

static int sources_init(struct kunit *test)
{
	watcher = (struct watcher){};
	return fixture_init_open(test);
}

static void sources_exit(struct kunit *test)
{
	WRITE_ONCE(watcher.blocked, false);
	unwatch_job(NULL);
	fixture_exit(test);
}

static void carry_only_mads(struct swhca *hca)
{
	hca->ibdev.port_data[1].immutable.core_cap_flags =
		RDMA_CORE_CAP_IB_MAD | RDMA_CORE_CAP_IB_SMI;
}

static void port_that_carries_only_mads_is_no_source(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ UNKNOWN_GUID, 1, NULL, 1, 1 });
	struct ibt_source_filter filter = { .hca_guid = UNKNOWN_GUID };
	ibt_path_attr_t attr = { .pa_hca_guid = UNKNOWN_GUID };
	ibtl_cm_port_list_t *list;
	struct ibt_source source;
	uint_t count;

	hca->before_clients = carry_only_mads;
	plug(test, hca);
	EXPECT_OK(test, ibt_get_port_state_byguid(UNKNOWN_GUID, 1, NULL, NULL));
	EXPECT_OK(test, ibt_get_sources(&filter, &source, 1, &count));
	KUNIT_EXPECT_EQ(test, count, 0);
	KUNIT_EXPECT_NE(test, ibtl_cm_get_active_plist(&attr, 0, &list), IBT_SUCCESS);
}

static struct kunit_case sources_cases[] = {
	KUNIT_CASE(port_that_carries_only_mads_is_no_source),
	KUNIT_CASE(full_members_come_first_and_then_higher_rates),
	KUNIT_CASE(source_has_all_that_a_sender_needs),
	KUNIT_CASE(port_that_is_not_active_or_stale_or_in_no_partition_is_no_source),
	KUNIT_CASE(roce_prefers_v2_and_then_ipv4),
	KUNIT_CASE(namespace_has_sources_of_its_own),
	KUNIT_CASE(addresses_and_gids_convert),
	KUNIT_CASE(bad_arguments_are_refused),
	KUNIT_CASE(watch_hears_of_the_list_and_then_only_of_its_changes),
	KUNIT_CASE(ending_a_watch_waits_for_its_handler_which_delays_no_other),
	{}
};

IBTL_SUITE_ON(sources, sources_init, sources_exit);
