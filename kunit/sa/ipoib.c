// SPDX-License-Identifier: GPL-2.0-only
/*
 * Beside Linux's ib_ipoib and rdma_cm. The first HCA has 192.0.2.1 and fd00::1, and the second .2
 * and ::2, in a namespace of its own so that traffic crosses the cable.
 */

#include <linux/inet.h>
#include <linux/netdevice.h>
#include <rdma/rdma_cm.h>

#include "sa/subnet.h"

#define PORT		4711
#define BROADCAST	"ff12:401b:ffff::ffff:ffff"

static struct net *far_net;

static ibt_ip_addr_t ip(const char *text)
{
	ibt_ip_addr_t address = { .family = strchr(text, ':') ? AF_INET6 : AF_INET };

	(address.family == AF_INET ? in4_pton : in6_pton)(text, -1, (u8 *)&address.un, -1, NULL);
	return address;
}

static int ipoib_init(struct kunit *test)
{
	int err = opensm_init(test);
	struct net *net;

	if (err)
		return err;
	NEED(test, IS_ENABLED(CONFIG_INFINIBAND_IPOIB), "ib_ipoib");
	run(test, "add_ipoib");

	down_read(&net_rwsem);
	for_each_net(net)
		if (!net_eq(net, &init_net) && !far_net)
			far_net = maybe_get_net(net);
	up_read(&net_rwsem);
	return 0;
}

static void ipoib_exit(struct kunit *test)
{
	if (far_net) {
		put_net(xchg(&far_net, NULL));
		run(test, "remove_ipoib");
	}
	subnet_exit(test);
}

static ibt_status_t look_up(struct net *net, const char *to, ibt_path_info_t *path,
			    ibt_path_ip_src_t *source)
{
	ibt_ip_addr_t address = ip(to);
	ibt_ip_path_attr_t attr = { &address, .ipa_max_paths = 1, .ipa_ndst = 1, .ipa_net = net };

	return ibt_get_ip_paths(clnt, IBT_PATH_NO_FLAGS, &attr, path, NULL, source);
}

static void expect_path(struct kunit *test, struct net *net, const char *address, u32 from, u32 to,
			u16 wanted_pkey)
{
	ibt_path_info_t path;
	ibt_cep_path_t *cep = &path.pi_prim_cep_path;
	u16 pkey;

	ASSERT_OK(test, look_up(net, address, &path, NULL));
	KUNIT_EXPECT_EQ(test, path.pi_hca_guid, SUBNET_GUID(from));
	KUNIT_EXPECT_TRUE(test, is_same_gid(cep->cep_adds_vect.av_dgid, gid_at(to)));
	EXPECT_OK(test, ibt_index2pkey(ends[from].hca, 1, cep->cep_pkey_ix, &pkey));
	KUNIT_EXPECT_EQ(test, pkey, wanted_pkey);
}

static void addresses_lead_to_paths_in_their_interfaces_partition(struct kunit *test)
{
	ibt_srcip_attr_t question = { gid_at(0), GLOBAL_ZONEID, .sip_family = AF_INET };
	ibt_srcip_info_t *list;
	ibt_path_info_t path;
	uint_t count;

	expect_path(test, NULL, "192.0.2.2", 0, 1, 0xffff);
	expect_path(test, NULL, "fd00::2", 0, 1, 0xffff);
	expect_path(test, NULL, "192.0.2.1", 0, 0, 0xffff);
	expect_path(test, far_net, "192.0.2.1", 1, 0, 0xffff);
	EXPECT_STATUS(test, look_up(NULL, "192.0.2.9", &path, NULL), IBT_DEST_IP_GID_NOT_FOUND);

	run(test, "ip link add link ib0 name five type ipoib pkey 0x8005\n"
		  "ip address add 198.51.100.1/24 dev five; ip link set five up");
	expect_path(test, NULL, "198.51.100.1", 0, 0, 0x8005);
	EXPECT_OK(test, ibt_get_src_ip(&question, &list, &count));
	KUNIT_EXPECT_EQ(test, count, 2);
	ibt_free_srcip_info(list, count);
	question.sip_pkey = 5;
	ASSERT_OK(test, ibt_get_src_ip(&question, &list, &count));
	KUNIT_EXPECT_TRUE(test, count == 1 && list->ip_addr.un.ip4addr == htonl(0xc6336401));
	ibt_free_srcip_info(list, count);

	question = (ibt_srcip_attr_t){ gid_at(1), GLOBAL_ZONEID };
	EXPECT_STATUS(test, ibt_get_src_ip(&question, &list, &count), IBT_SRC_IP_NOT_FOUND);
	question.sip_zoneid = ALL_ZONES;
	EXPECT_OK(test, ibt_get_src_ip(&question, &list, &count));
	ibt_free_srcip_info(list, count);
}

/* After the GRH come IPoIB's 4 bytes, and then ARP with link addresses of 20. */
static bool hears_who_has(struct kunit *test, struct endpoint *ep, u32 address)
{
	u8 *packet = ep->buffer + GRH_SIZE;
	__be32 target = htonl(address);

	EXPECT_OK(test, endpoint_receive(ep, ep->ud, 0, SZ_4K));
	EXPECT_COMPLETION(test, ep->recv_cq, IBT_WC_SUCCESS);
	return *(__be16 *)packet == htons(ETH_P_ARP) && !memcmp(packet + 56, &target, 4);
}

static void member_of_the_broadcast_group_hears_arp_and_takes_nothing(struct kunit *test)
{
	ibt_mcg_attr_t attr = { gid_of(0xff12401bffff0000ULL, 0xffffffff) };
	ibt_mcg_info_t info, *found;
	uint_t count;

	ASSERT_OK(test, ibt_query_mcg(gid_at(1), &attr, 1, &found, &count));
	attr.mc_qkey = found->mc_qkey;
	attr.mc_pkey = IB_PKEY_DEFAULT_FULL;
	attr.mc_join_state = IB_MC_JSTATE_FULL;
	ibt_free_mcg_info(found, count);
	ASSERT_OK(test, ibt_join_mcg(gid_at(1), &attr, &info, NULL, NULL) ?:
			ibt_flush_channel(ends[1].ud) ?:
			ibt_recycle_ud(ends[1].ud, 1, info.mc_pkey_ix, info.mc_qkey) ?:
			ibt_attach_mcg(ends[1].ud, &info));

	run(test, "busybox ping -c 3 192.0.2.77 </dev/null >/dev/null 2>&1 &");
	KUNIT_EXPECT_TRUE(test, hears_who_has(test, &ends[1], 0xc000024d));
	EXPECT_OK(test, ibt_detach_mcg(ends[1].ud, &info) ?: leave(1, &attr));

	/* A leave would have reached the SA before this question does. */
	run(test, "saquery -g; ip neighbour flush all; busybox ping -c 1 192.0.2.2");
	KUNIT_EXPECT_STREQ(test, run(test, "saquery --smkey 1 MCMR --mgid " BROADCAST
					   " | fields PortGid | wc -l"), "2\n");
}

/* The peer on the kernel's rdma_cm. */
static struct {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
} peer;

static int make_peer_qp(struct rdma_cm_id *id)
{
	struct ib_qp_init_attr init = { .cap = { 1, 1, 1, 1 }, .qp_type = IB_QPT_RC };

	peer.id = id;
	peer.pd = ib_alloc_pd(id->device, 0);
	peer.cq = ib_alloc_cq(id->device, NULL, 4, 0, IB_POLL_DIRECT);
	init.send_cq = peer.cq;
	init.recv_cq = peer.cq;
	return rdma_create_qp(id, peer.pd, &init);
}

static int on_peer_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .retry_count = 3 };
	int err = 0;

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
		err = rdma_resolve_route(id, 5000);
	else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		err = make_peer_qp(id) ?: rdma_connect_locked(id, &param);
	else if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		err = make_peer_qp(id) ?: rdma_accept(id, &param);
	note("peer: %s %d; ", rdma_event_msg(event->event), err);
	return 0;
}

static struct rdma_cm_id *make_peer_id(struct kunit *test)
{
	struct rdma_cm_id *id = rdma_create_id(far_net, on_peer_event, NULL, RDMA_PS_TCP,
					       IB_QPT_RC);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, id);
	memset(&peer, 0, sizeof(peer));
	return id;
}

/* An RDMA write of no bytes needs the connection, and nothing else of the peer. */
static void use_and_end_connection(struct kunit *test)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_RDMAW };

	KUNIT_EXPECT_TRUE(test, COMES_TRUE(times_heard("peer: established 0") &&
					   times_heard("established; ")));
	EXPECT_OK(test, ibt_post_send(ends[0].rc, &wr, 1, NULL));
	EXPECT_COMPLETION(test, ends[0].send_cq, IBT_WC_SUCCESS);
	EXPECT_OK(test,
		  ibt_close_rc_channel(ends[0].rc, IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL));
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(times_heard("peer: disconnected")));
	KUNIT_ASSERT_NOT_NULL(test, peer.id);
	rdma_destroy_qp(peer.id);
	rdma_destroy_id(peer.id);
	ib_free_cq(peer.cq);
	ib_dealloc_pd(peer.pd);
}

static void client_connects_to_rdma_cm(struct kunit *test)
{
	struct sockaddr_in address = { AF_INET, htons(PORT), { htonl(0xc0000202) } };
	struct rdma_cm_id *listener = make_peer_id(test);
	u8 header[IBT_IP_HDR_PRIV_DATA_SZ];
	ibt_path_ip_src_t source;
	ibt_path_info_t path;
	ibt_ip_cm_info_t info;

	KUNIT_EXPECT_EQ(test, rdma_bind_addr(listener, (void *)&address), 0);
	KUNIT_EXPECT_EQ(test, rdma_listen(listener, 1), 0);
	ASSERT_OK(test, look_up(NULL, "192.0.2.2", &path, &source));
	info = (ibt_ip_cm_info_t){ source.ip_primary, ip("192.0.2.2") };
	path.pi_sid = ibt_get_ip_sid(IPPROTO_TCP, PORT);
	EXPECT_OK(test, ibt_format_ip_private_data(&info, sizeof(header), header));
	connect_on(test, 0, &path, header, sizeof(header));
	rdma_destroy_id(listener);
	use_and_end_connection(test);
}

static void service_accepts_from_rdma_cm(struct kunit *test)
{
	struct sockaddr_in address = { AF_INET, htons(PORT), { htonl(0xc0000201) } };
	ib_svc_id_t sid = ibt_get_ip_sid(IPPROTO_TCP, PORT);

	ASSERT_OK(test, ibt_bind_service(serve(test, &sid), gid_at(0), NULL, NULL, NULL));
	KUNIT_EXPECT_EQ(test, rdma_resolve_addr(make_peer_id(test), NULL, (void *)&address, 5000),
			0);
	use_and_end_connection(test);
}

static struct kunit_case sa_ipoib_cases[] = {
	KUNIT_CASE(addresses_lead_to_paths_in_their_interfaces_partition),
	KUNIT_CASE(member_of_the_broadcast_group_hears_arp_and_takes_nothing),
	KUNIT_CASE(client_connects_to_rdma_cm),
	KUNIT_CASE(service_accepts_from_rdma_cm),
	{}
};

IBTL_SUITE_ON(sa_ipoib, ipoib_init, ipoib_exit);
