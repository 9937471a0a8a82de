// SPDX-License-Identifier: GPL-2.0-only
/* Services and their bindings, and sharing IP ports with the kernel's own rdma_cm. */

#include <rdma/rdma_cm.h>

#include "sides.h"

#define REQ		IBT_CM_EVENT_REQ_RCV
#define PORT		4711
#define MAX_REQUESTS	"/sys/module/ibtl_cm/parameters/max_requests"

static ibt_srv_desc_t desc = { .sd_handler = side_handler };

static ibt_status_t try_register(u64 sid, int count)
{
	ibt_srv_hdl_t made;
	ibt_status_t status = ibt_register_service(clnt, &desc, sid, count, &made, NULL);

	return status ?: ibt_deregister_service(clnt, made);
}

static void service_ids_have_one_owner(struct kunit *test)
{
	ibt_srv_hdl_t picked;
	ib_svc_id_t first;

	EXPECT_STATUS(test, try_register(SID, 1), IBT_CM_SERVICE_EXISTS);
	EXPECT_STATUS(test, try_register(SID - 9, 10), IBT_CM_SERVICE_EXISTS);
	EXPECT_OK(test, try_register(SID - 9, 9));
	EXPECT_OK(test, try_register(SID + 1, IBT_MAX_SERVICE_IDS));
	EXPECT_STATUS(test, try_register(SID + 1, IBT_MAX_SERVICE_IDS + 1), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, try_register(SID + 1, 0), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, try_register(0, 1), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, try_register(IB_SID_AGN_LOCAL - 1, 2), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, try_register(U64_MAX, 2), IBT_INVALID_PARAM);

	ASSERT_OK(test, ibt_register_service(clnt, &desc, 0, 3, &picked, &first));
	KUNIT_EXPECT_EQ(test, first >> 56, 0x1f);
	EXPECT_OK(test, ibt_bind_service(picked, ipv4_gid(FAR_IP), NULL, &server, NULL));
	path.pi_sid = first + 2;
	EXPECT_OK(test, open_blocking());
	KUNIT_EXPECT_EQ(test, server.events[REQ].cm_event.req.req_service_id, first + 2);
	EXPECT_STATUS(test, ibt_deregister_service(clnt, picked), IBT_CM_SERVICE_BUSY);
	EXPECT_OK(test, ibt_unbind_all_services(picked) ?: ibt_deregister_service(clnt, picked));
	EXPECT_STATUS(test, ibt_deregister_service(clnt, picked), IBT_INVALID_PARAM);

	/* The connection outlives both. */
	exchange_data(test);
	EXPECT_OK(test, close_side(&client, IBT_BLOCKING, NULL));
	EXPECT_HEARD(test, &server, "REQ EST CLOSED(DREQ) ");
}

static void service_keeps_its_client_attached(struct kunit *test)
{
	struct listener *other = listen_as(test, IBT_GENERIC);
	ibt_srv_hdl_t made;

	ASSERT_OK(test, ibt_register_service(other->clnt, &desc, SID + 1, 1, &made, NULL));
	EXPECT_STATUS(test, ibt_detach(other->clnt), IBT_HCA_RESOURCES_NOT_FREED);
	EXPECT_STATUS(test, ibt_deregister_service(clnt, made), IBT_INVALID_PARAM);
	EXPECT_OK(test, ibt_deregister_service(other->clnt, made));
}

static void request_takes_the_binding_of_its_gid_or_else_of_its_port(struct kunit *test)
{
	static struct side any;
	ibt_sbind_hdl_t exact, other;

	any = (struct side){ .answers[REQ] = IBT_CM_NO_CHANNEL };
	EXPECT_STATUS(test, ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, NULL, &exact),
		      IBT_CM_SERVICE_EXISTS);
	KUNIT_EXPECT_NULL(test, exact);
	EXPECT_STATUS(test, ibt_bind_service(service, ipv4_gid(FAR_IP + 9), NULL, NULL, NULL),
		      IBT_INVALID_PARAM);
	ASSERT_OK(test, ibt_unbind_all_services(service));
	ASSERT_OK(test, ibt_bind_service(service, ipv4_gid(NEAR_IP), NULL, &any, NULL));
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_INVALID_SID);

	ASSERT_OK(test, ibt_bind_service(service, far.self.gid, &(ibt_srv_bind_t){}, &any, &other));
	ASSERT_OK(test, ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &server, &exact));
	server.answers[REQ] = IBT_CM_NO_RESOURCE;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_NO_RESC);

	EXPECT_OK(test, ibt_unbind_service(service, exact));
	EXPECT_STATUS(test, ibt_unbind_service(service, exact), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_unbind_service(NULL, other), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_NO_CHAN);
}

static long deregister_job(struct job *job)
{
	return ibt_unbind_all_services(service) ?: ibt_deregister_service(clnt, service);
}

static void deregistering_waits_for_a_request_handler(struct kunit *test)
{
	struct job *job;

	server.blocked_in = REQ;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &server, "REQ ");
	job = start_job(test, deregister_job, NULL);
	WAIT_FOR(test, !*cm_file(test, "listeners") && is_asleep(job));
	WRITE_ONCE(server.blocked_in, 0);
	EXPECT_OK(test, finish_job(test, job));
	EXPECT_HEARD(test, &server, "REQ EST ");
}

static void requests_past_the_limit_are_refused_and_counted(struct kunit *test)
{
	static struct side late;
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_rc_returns_t outcome = {};

	memset(&late, 0, sizeof(late));
	server.blocked_in = REQ;
	ASSERT_OK(test, open_nonblocking());
	EXPECT_HEARD(test, &server, "REQ ");
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &late.chan, NULL));

	KUNIT_EXPECT_EQ(test, write_text(MAX_REQUESTS, "1"), 0);
	open_args.oc_cm_clnt_private = &late;
	EXPECT_STATUS(test, ibt_open_rc_channel(late.chan, 0, IBT_BLOCKING, &open_args, &outcome),
		      IBT_CM_FAILURE);
	KUNIT_EXPECT_EQ(test, write_text(MAX_REQUESTS, "1024"), 0);
	KUNIT_EXPECT_EQ(test, outcome.rc_status, IBT_CM_NO_RESC);
	KUNIT_EXPECT_NOT_NULL(test,
			      strstr(cm_file(test, "listeners"), ":c000:0202 1 1 listener\n"));
	EXPECT_OK(test, ibt_free_channel(late.chan));
}

static void ip_helpers_agree_with_the_wire(struct kunit *test)
{
	static const u8 wire[] = { 0, 0x40, 0x12, 0x34, [16] = 192, 0, 2, 1, [32] = 192, 0, 2, 2,
				   9 };
	ibt_ip_cm_info_t back, info = { ipv4(NEAR_IP), ipv4(FAR_IP), (__force u16)htons(0x1234) };
	ib_svc_id_t picked = ibt_get_ip_sid(0, 5), second = ibt_get_ip_sid(0, 5);
	u8 data[sizeof(wire)];

	KUNIT_EXPECT_EQ(test, ibt_get_ip_sid(6, 3260), 0x1060cbc);
	KUNIT_EXPECT_EQ(test, ibt_get_ip_protocol_num(0x1060cbc), 6);
	KUNIT_EXPECT_EQ(test, ibt_get_ip_dst_port(0x1060cbc), 3260);
	KUNIT_EXPECT_TRUE(test, picked >> 16 == 0x100 && second >> 16 == 0x100 && picked != second);
	EXPECT_OK(test, ibt_release_ip_sid(picked) ?: ibt_release_ip_sid(second));
	EXPECT_STATUS(test, ibt_release_ip_sid(picked), IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_release_ip_sid(0x1060cbc), IBT_INVALID_PARAM);

	memset(data, 9, sizeof(data));
	EXPECT_STATUS(test, ibt_format_ip_private_data(&info, 35, data), IBT_INVALID_PARAM);
	ASSERT_OK(test, ibt_format_ip_private_data(&info, sizeof(data), data));
	KUNIT_EXPECT_EQ(test, memcmp(data, wire, sizeof(wire)), 0);
	ASSERT_OK(test, ibt_get_ip_data(sizeof(data), data, &back));
	KUNIT_EXPECT_TRUE(test, back.dst_addr.un.ip4addr == info.dst_addr.un.ip4addr &&
			  back.src_addr.family == AF_INET && back.src_port == info.src_port);
	data[1] = 0x50;
	EXPECT_STATUS(test, ibt_get_ip_data(sizeof(data), data, &back), IBT_INVALID_PARAM);
}

/* The one service moves to the IP port, and the client aims there with 40 bytes after a header. */
static void use_ip_port(struct kunit *test, bool serve)
{
	static u8 data[IBT_IP_HDR_PRIV_DATA_SZ + 40];
	ibt_ip_cm_info_t info = { ipv4(NEAR_IP), ipv4(FAR_IP) };

	path.pi_sid = ibt_get_ip_sid(IPPROTO_TCP, PORT);
	ASSERT_OK(test, ibt_format_ip_private_data(&info, sizeof(data), data));
	memcpy(data + IBT_IP_HDR_PRIV_DATA_SZ, pattern, 40);
	open_args.oc_priv_data = data;
	open_args.oc_priv_data_len = sizeof(data);
	if (!serve)
		return;

	ASSERT_OK(test, deregister_job(NULL));
	ASSERT_OK(test, ibt_register_service(clnt, &desc, path.pi_sid, 1, &service, NULL));
	ASSERT_OK(test, ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &server, NULL));
}

static void bad_ip_header_never_reaches_the_handler(struct kunit *test)
{
	const ibt_ari_con_t *info = &returns.rc_arej_info.ari_consumer;
	u8 *header;

	use_ip_port(test, true);
	header = open_args.oc_priv_data;
	server.answers[REQ] = IBT_CM_REJECT;
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_TRUE(test, info->rej_ari_len == 1 && info->rej_ari[0] == 1);

	memset(header + 16, 0, 4);
	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	KUNIT_EXPECT_TRUE(test, info->rej_ari_len == 1 && info->rej_ari[0] == 0);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_CONSUMER);
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "REQ ");
}

static struct {
	enum rdma_cm_event_type event;
	int status;
	u8 data[IBT_MAX_PRIV_DATA_SZ];
} native;

/* It refuses each request, with 40 bytes. */
static int native_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	native.status = event->status;
	if (event->param.conn.private_data)
		memcpy(native.data, event->param.conn.private_data,
		       event->param.conn.private_data_len);
	/* Pairs with the test's polling. */
	smp_store_release(&native.event, event->event);
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	rdma_reject(id, pattern, 40, IB_CM_REJ_CONSUMER_DEFINED);
	return -ECONNREFUSED;
}

static struct sockaddr *socket_address(struct sockaddr_in *room, u32 address, u16 port)
{
	*room = (struct sockaddr_in){ AF_INET, htons(port), { htonl(address) } };
	return (struct sockaddr *)room;
}

static struct rdma_cm_id *native_id(struct kunit *test)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, native_event, NULL, RDMA_PS_TCP,
					       IB_QPT_RC);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, id);
	memset(&native, 0xff, sizeof(native));
	return id;
}

static void rdma_cm_keeps_its_port_and_its_refusal_crosses(struct kunit *test)
{
	struct rdma_cm_id *id = native_id(test);
	struct sockaddr_in address;

	use_ip_port(test, false);
	KUNIT_EXPECT_EQ(test, rdma_bind_addr(id, socket_address(&address, FAR_IP, PORT)), 0);
	KUNIT_EXPECT_EQ(test, rdma_listen(id, 1), 0);
	EXPECT_STATUS(test, try_register(path.pi_sid - 3, 9), IBT_CM_SERVICE_EXISTS);
	EXPECT_OK(test, try_register(path.pi_sid - 3, 3));

	EXPECT_STATUS(test, open_blocking(), IBT_CM_FAILURE);
	rdma_destroy_id(id);
	KUNIT_EXPECT_EQ(test, memcmp(native.data, pattern, 40), 0);
	KUNIT_EXPECT_EQ(test, returns.rc_status, IBT_CM_CONSUMER);
	expect_data(test, &client, IBT_CM_EVENT_FAILURE, 40, IBT_REJ_PRIV_DATA_SZ);
}

/* Pairs with native_event(). */
#define NATIVE_HEARS(what) COMES_TRUE(smp_load_acquire(&native.event) == RDMA_CM_EVENT_##what)

static void service_keeps_its_port_and_its_refusal_crosses(struct kunit *test)
{
	struct rdma_conn_param param = { pattern, 40, .qp_num = 77 };
	struct rdma_cm_id *id = native_id(test);
	struct sockaddr_in from, to;

	use_ip_port(test, true);
	server.answers[REQ] = IBT_CM_REJECT;
	server.answer_len = IBT_REJ_PRIV_DATA_SZ;
	socket_address(&to, FAR_IP, PORT);
	KUNIT_EXPECT_LT(test, rdma_bind_addr(id, (struct sockaddr *)&to), 0);
	rdma_destroy_id(id);

	id = native_id(test);
	KUNIT_EXPECT_TRUE(test, !rdma_resolve_addr(id, socket_address(&from, NEAR_IP, 0),
						   (struct sockaddr *)&to, 5000) &&
			  NATIVE_HEARS(ADDR_RESOLVED) && !rdma_resolve_route(id, 5000) &&
			  NATIVE_HEARS(ROUTE_RESOLVED) && !rdma_connect(id, &param) &&
			  NATIVE_HEARS(REJECTED));
	rdma_destroy_id(id);
	KUNIT_EXPECT_EQ(test, native.status, IB_CM_REJ_CONSUMER_DEFINED);
	KUNIT_EXPECT_EQ(test, memcmp(native.data, pattern, IBT_REJ_PRIV_DATA_SZ), 0);
	KUNIT_EXPECT_EQ(test, memcmp(server.data[REQ] + IBT_IP_HDR_PRIV_DATA_SZ, pattern, 40), 0);
}

static struct kunit_case conn_services_cases[] = {
	KUNIT_CASE(service_ids_have_one_owner),
	KUNIT_CASE(service_keeps_its_client_attached),
	KUNIT_CASE(request_takes_the_binding_of_its_gid_or_else_of_its_port),
	KUNIT_CASE(deregistering_waits_for_a_request_handler),
	KUNIT_CASE(requests_past_the_limit_are_refused_and_counted),
	KUNIT_CASE(ip_helpers_agree_with_the_wire),
	KUNIT_CASE(bad_ip_header_never_reaches_the_handler),
	KUNIT_CASE(rdma_cm_keeps_its_port_and_its_refusal_crosses),
	KUNIT_CASE(service_keeps_its_port_and_its_refusal_crosses),
	{}
};

CONN_SUITE(conn_services);
