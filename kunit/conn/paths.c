// SPDX-License-Identifier: GPL-2.0-only
/* Paths on RoCE. */

#include <linux/inet.h>
#include <linux/netdevice.h>

#include "sides.h"

static ibt_ip_addr_t ip(const char *text)
{
	ibt_ip_addr_t address = { .family = strchr(text, ':') ? AF_INET6 : AF_INET };

	(address.family == AF_INET ? in4_pton : in6_pton)(text, -1, (u8 *)&address.un, -1, NULL);
	return *text ? address : (ibt_ip_addr_t){};
}

static bool is_address(ib_gid_t gid, const char *text)
{
	ibt_ip_addr_t address = ip(text);
	ib_gid_t wanted = ibt_ip_to_gid(&address);

	return !memcmp(&gid, &wanted, sizeof(gid));
}

static ibt_adds_vect_t *const av = &path.pi_prim_cep_path.cep_adds_vect;

static ibt_status_t look_up(const char *from, const char *to)
{
	ibt_status_t status = find_path(ip(from), ip(to), &path);

	path.pi_sid = SID;
	return status;
}

static void connect_on_path(struct kunit *test)
{
	renew_sides(test);
	establish(test);
	exchange_data(test);
}

static void ip_path_has_all_that_an_open_needs(struct kunit *test)
{
	ibt_ip_addr_t to = ip("192.0.2.2");
	ibt_ip_path_attr_t attr = { &to, ip("192.0.2.1"), .ipa_max_paths = 2, .ipa_ndst = 1 };
	ibt_path_ip_src_t sources[2];
	ibt_path_info_t paths[2];
	u8 count;

	attr.ipa_tclass = 0x68;
	EXPECT_STATUS(test, ibt_get_ip_paths(clnt, 0, &attr, paths, &count, sources),
		      IBT_INSUFF_DATA);
	KUNIT_EXPECT_EQ(test, count, 1);
	KUNIT_EXPECT_EQ(test, paths->pi_hca_guid, pair_guid(0));
	KUNIT_EXPECT_EQ(test, paths->pi_path_mtu, IB_MTU_1K);
	KUNIT_EXPECT_EQ(test, paths->pi_prim_cep_path.cep_adds_vect.av_tclass, 0x68);
	KUNIT_EXPECT_EQ(test, sources->ip_primary.un.ip4addr, htonl(NEAR_IP));

	attr.ipa_max_paths = 1;
	attr.ipa_hca_guid = pair_guid(1);
	EXPECT_STATUS(test, ibt_get_ip_paths(clnt, 0, &attr, paths, &count, NULL),
		      IBT_PATH_RECORDS_NOT_FOUND);
	attr.ipa_hca_guid = 0;
	attr.ipa_mtu = (ibt_mtu_req_t){ .r_mtu = IB_MTU_1K, .r_selector = IBT_GT };
	EXPECT_STATUS(test, ibt_get_ip_paths(clnt, 0, &attr, paths, &count, NULL),
		      IBT_PATH_RECORDS_NOT_FOUND);
	KUNIT_EXPECT_EQ(test, count, 0);

	EXPECT_STATUS(test, look_up("", "198.51.100.1"), IBT_DEST_IP_GID_NOT_FOUND);
	EXPECT_STATUS(test, look_up("192.0.2.1", "192.0.2.99"), IBT_DEST_IP_GID_NOT_FOUND);
	EXPECT_STATUS(test, look_up("192.0.2.7", "192.0.2.2"), IBT_SRC_IP_NOT_FOUND);
	EXPECT_STATUS(test, look_up("", "127.0.0.1"), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, look_up("fd00::1", "192.0.2.2"), IBT_INVALID_PARAM);
}

static void local_address_is_its_own_source(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args = rc_args(&far);

	ASSERT_OK(test, look_up("", "192.0.2.2"));
	KUNIT_EXPECT_EQ(test, path.pi_hca_guid, pair_guid(1));
	KUNIT_EXPECT_TRUE(test, is_address(av->av_sgid, "192.0.2.2"));
	ASSERT_OK(test, ibt_free_channel(client.chan) ?:
			ibt_alloc_rc_channel(far.hca, 0, &args, &client.chan, NULL));
	client.ep = &far;
	establish(test);
}

static void link_local_addresses_connect(struct kunit *test)
{
	ibt_ip_addr_t to = ibt_gid_to_ip(far.self.gid);
	struct ibt_sgid_info slot;

	ASSERT_OK(test, ibt_query_sgid(near.hca, 1, 0, &slot));
	to.ip6_scope_id = slot.ifindex;
	WAIT_FOR(test, !find_path(ip(""), to, &path));
	KUNIT_EXPECT_EQ(test, path.pi_hca_guid, pair_guid(0));
	path.pi_sid = SID;
	connect_on_path(test);
}

#define SHELL(test, command) KUNIT_ASSERT_EQ(test, shell(command), 0)

static void peer_behind_a_gateway_has_the_routes_source_and_hop_limit(struct kunit *test)
{
	SHELL(test, "ip -batch - <<END\n"
		    "address add 203.0.113.1/24 dev near0\n"
		    "address add fd00::1/64 dev near0\n"
		    "neighbour add 203.0.113.9 lladdr 02:00:00:00:00:09 dev near0\n"
		    "neighbour add fd00::9 lladdr 02:00:00:00:00:09 dev near0\n"
		    "route add 198.51.100.0/24 via 203.0.113.9 hoplimit 9\n"
		    "route add fd01::/64 via fd00::9\n"
		    "END\n");
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!look_up("", "198.51.100.1")));
	KUNIT_EXPECT_TRUE(test, is_address(av->av_sgid, "203.0.113.1"));
	KUNIT_EXPECT_TRUE(test, is_address(av->av_dgid, "198.51.100.1"));
	KUNIT_EXPECT_EQ(test, av->av_hop, 9);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!look_up("", "fd01::1")));
	KUNIT_EXPECT_TRUE(test, is_address(av->av_sgid, "fd00::1"));
	SHELL(test, "ip route del 198.51.100.0/24; ip route del fd01::/64\n"
		    "ip address del 203.0.113.1/24 dev near0; ip address del fd00::1/64 dev near0");
}

/* As a VLAN's, its addresses have slots on the port below. */
static void upper_interface_in_a_container_is_used_only_on_purpose(struct kunit *test)
{
	ibt_ip_addr_t to = ip("198.51.100.9");
	ibt_ip_path_attr_t attr = { &to, .ipa_max_paths = 1, .ipa_ndst = 1 };
	ibt_srcip_attr_t question = { ipv4_gid(0xc6336401), ALL_ZONES };
	ibt_srcip_info_t *list;
	struct net *net;
	uint_t count;

	SHELL(test, "modprobe macvlan; ip netns add box\n"
		    "ip link add link near0 name upper netns box type macvlan\n"
		    "ip -n box -batch - <<END\n"
		    "address add 198.51.100.1/24 dev upper\n"
		    "link set upper up\n"
		    "neighbour add 198.51.100.9 lladdr 02:00:00:00:00:09 dev upper\n"
		    "END\n");
	down_read(&net_rwsem);
	rcu_read_lock();
	for_each_net(net)
		if (dev_get_by_name_rcu(net, "upper"))
			attr.ipa_net = net;
	rcu_read_unlock();
	up_read(&net_rwsem);

	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!ibt_get_ip_paths(clnt, 0, &attr, &path, NULL, NULL)));
	KUNIT_EXPECT_TRUE(test, is_address(av->av_sgid, "198.51.100.1"));
	EXPECT_STATUS(test, look_up("198.51.100.1", "198.51.100.9"), IBT_SRC_IP_NOT_FOUND);
	EXPECT_OK(test, ibt_get_src_ip(&question, &list, &count));
	KUNIT_EXPECT_TRUE(test, count == 1 && list->ip_addr.un.ip4addr == htonl(0xc6336401));
	ibt_free_srcip_info(list, count);
	question.sip_zoneid = GLOBAL_ZONEID;
	EXPECT_STATUS(test, ibt_get_src_ip(&question, &list, &count), IBT_SRC_IP_NOT_FOUND);
	SHELL(test, "ip -n box link del upper; ip netns del box");
}

static void gid_path_connects(struct kunit *test)
{
	ib_gid_t to = ipv4_gid(FAR_IP);
	ibt_path_attr_t attr = { .pa_dgids = &to, .pa_num_dgids = 1, .pa_hca_guid = pair_guid(0) };
	u8 count;

	ASSERT_OK(test, ibt_get_paths(clnt, 0, &attr, 1, &path, &count));
	KUNIT_EXPECT_TRUE(test, count == 1 && is_address(av->av_sgid, "192.0.2.1"));
	path.pi_sid = SID;
	connect_on_path(test);

	EXPECT_STATUS(test, ibt_get_paths(clnt, 0, &attr, 0, &path, &count), IBT_INVALID_PARAM);
	to = ipv4_gid(0xc6336401);
	EXPECT_STATUS(test, ibt_get_paths(clnt, 0, &attr, 1, &path, &count),
		      IBT_PATH_RECORDS_NOT_FOUND);
	attr.pa_sid = SID;
	EXPECT_STATUS(test, ibt_get_paths(clnt, 0, &attr, 1, &path, &count), IBT_NOT_SUPPORTED);
}

static void on_paths(void *arg, ibt_status_t status, ibt_path_info_t *paths, u8 count)
{
	if (paths)
		path = *paths;
	kvfree(paths);
	note(arg, ibt_status_name(status));
}

static void on_ip_paths(void *arg, ibt_status_t status, ibt_path_info_t *paths, u8 count,
			ibt_path_ip_src_t *sources)
{
	kvfree(sources);
	on_paths(arg, status, paths, count);
}

static void lookups_that_do_not_wait_copy_their_request(struct kunit *test)
{
	ibt_ip_addr_t to = ip("192.0.2.1");
	ibt_ip_path_attr_t ip_attr = { &to, ip("192.0.2.2"), .ipa_max_paths = 1, .ipa_ndst = 1 };
	ib_gid_t gid = ipv4_gid(0xc6336401);
	ibt_path_attr_t attr = { .pa_dgids = &gid, .pa_num_dgids = 1 };

	preempt_disable();
	EXPECT_OK(test, ibt_aget_ip_paths(clnt, 0, &ip_attr, on_ip_paths, &client));
	EXPECT_OK(test, ibt_aget_paths(clnt, 0, &attr, 1, on_paths, &server));
	to = ip("");
	gid = ipv4_gid(FAR_IP);
	preempt_enable();
	EXPECT_HEARD(test, &client, "IBT_SUCCESS");
	EXPECT_HEARD(test, &server, "IBT_PATH_RECORDS_NOT_FOUND");
	KUNIT_EXPECT_EQ(test, path.pi_hca_guid, pair_guid(1));
	EXPECT_STATUS(test, ibt_aget_paths(clnt, 0, &attr, 1, NULL, NULL), IBT_INVALID_PARAM);
}

static struct kunit_case conn_paths_cases[] = {
	KUNIT_CASE(ip_path_has_all_that_an_open_needs),
	KUNIT_CASE(local_address_is_its_own_source),
	KUNIT_CASE(link_local_addresses_connect),
	KUNIT_CASE(peer_behind_a_gateway_has_the_routes_source_and_hop_limit),
	KUNIT_CASE(upper_interface_in_a_container_is_used_only_on_purpose),
	KUNIT_CASE(gid_path_connects),
	KUNIT_CASE(lookups_that_do_not_wait_copy_their_request),
	{}
};

CONN_SUITE(conn_paths);
