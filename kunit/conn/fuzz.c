// SPDX-License-Identifier: GPL-2.0-only
/* Random and malformed requests. */

#include <linux/module.h>

#include "sides.h"
#include "torture/torture.h"

#define BURST			50	/* far fewer than ib_mad has receives for */
#define SID_OFFSET		(IB_MGMT_MAD_HDR + 8)
#define QPN_OFFSET		(IB_MGMT_MAD_HDR + 32)
#define REQUESTER_GID_OFFSET	(IB_MGMT_MAD_HDR + 56)

static unsigned int requests = 20000;
module_param(requests, uint, 0444);
MODULE_PARM_DESC(requests, "How many conn_fuzz sends");

static atomic_t seen, implausible;

/* Each kind of answer. While its one channel is free, an acceptance takes whatever was named. */
static ibt_cm_status_t on_request(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				  void *buf, ibt_priv_data_len_t room)
{
	const ibt_cm_req_rcv_t *req = &event->cm_event.req;
	ibt_cm_status_t answer;

	if (event->cm_type != IBT_CM_EVENT_REQ_RCV)
		return IBT_CM_ACCEPT;
	if (req->req_hca_guid != pair_guid(1) || req->req_prim_hca_port != 1 ||
	    req->req_rdma_ra_in > 128 || req->req_rdma_ra_out > 128 || req->req_timeout < 0 ||
	    event->cm_priv_data_len != IBT_REQ_PRIV_DATA_SZ)
		atomic_inc(&implausible);
	answer = atomic_inc_return(&seen) % IBT_CM_DEFER;
	if (answer == IBT_CM_ACCEPT)
		ret->cm_ret.rep.cm_channel = server.chan;
	return answer;
}

static ibt_cm_status_t on_question(void *arg, ibt_cm_ud_event_t *event,
				   ibt_cm_ud_return_args_t *ret, void *buf,
				   ibt_priv_data_len_t room)
{
	return atomic_inc_return(&seen) % IBT_CM_DEFER;
}

static void mutate(struct rnd_state *random, u8 *mad, u64 sid)
{
	struct ib_mad_hdr *header = (void *)mad;
	u8 *body = mad + IB_MGMT_MAD_HDR;
	u32 changes = below(random, 12), size = IB_MGMT_MAD_SIZE - IB_MGMT_MAD_HDR;

	/* The communication ID and the queue pair, so that it is no repeat. */
	prandom_bytes_state(random, body, 4);
	prandom_bytes_state(random, mad + QPN_OFFSET, 3);
	if (one_in(random, 8))
		prandom_bytes_state(random, body, size);
	while (changes--)
		body[below(random, size)] = prandom_u32_state(random);
	if (!one_in(random, 16))
		*(__be64 *)(mad + SID_OFFSET) = cpu_to_be64(sid + below(random, 2));
	header->attr_id = one_in(random, 8) ? CM_SIDR_REQ_ATTR_ID : CM_REQ_ATTR_ID;
}

/* ib_cm takes requests in order, so those before this one have been seen to. */
static bool is_refused_in_turn(void)
{
	bool refused;

	path.pi_sid = SID + 1;
	refused = open_blocking() == IBT_CM_FAILURE && returns.rc_status == IBT_CM_INVALID_SID;
	path.pi_sid = SID;
	return refused;
}

static void service_survives_and_keeps_nothing(struct kunit *test)
{
	ibt_srv_desc_t desc = { .sd_handler = on_request, .sd_ud_handler = on_question };
	ibt_ip_cm_info_t info = { ipv4(NEAR_IP), ipv4(FAR_IP) };
	u8 header[IBT_IP_HDR_PRIV_DATA_SZ], *good, *mad;
	/* The first is no IP service, and the second is one. */
	u64 sid = IB_SID_IPADDR_PREFIX - 1;
	struct rnd_state random;
	ibt_srv_hdl_t target;
	u32 sent;

	NEED(test, num_online_cpus() == 1, "one CPU, since ib_cm has a queue for each");
	seed_random(test, &random);
	good = kunit_kzalloc(test, 2 * IB_MGMT_MAD_SIZE, GFP_KERNEL);
	mad = good + IB_MGMT_MAD_SIZE;
	ASSERT_OK(test, ibt_format_ip_private_data(&info, sizeof(header), header));
	open_args.oc_priv_data = header;
	open_args.oc_priv_data_len = sizeof(header);
	establish(test);
	last_message(CM_REQ_ATTR_ID, good);
	renew_sides(test);
	prepare_forging(test);

	ASSERT_OK(test, ibt_register_service(clnt, &desc, sid, 2, &target, NULL));
	EXPECT_OK(test, ibt_bind_service(target, ipv4_gid(FAR_IP), NULL, NULL, NULL));
	for (sent = 1; sent <= requests; sent++) {
		memcpy(mad, good, IB_MGMT_MAD_SIZE);
		mutate(&random, mad, sid);
		forge(test, mad);
		if (sent % BURST)
			continue;
		if (!is_refused_in_turn())
			break;
		close_side(&server, IBT_BLOCKING, NULL);
		ibt_recycle_rc(server.chan, 0, 1, NULL, NULL);
	}
	EXPECT_OK(test, ibt_unbind_all_services(target) ?: ibt_deregister_service(clnt, target));

	kunit_info(test, "sent %u; the handlers saw %d\n", sent - 1, atomic_read(&seen));
	KUNIT_EXPECT_GT_MSG(test, sent, requests, "the last answer was %s",
			    ibt_cm_reason_name(returns.rc_status));
	KUNIT_EXPECT_GT(test, atomic_read(&seen), requests / 8);
	KUNIT_EXPECT_EQ(test, atomic_read(&implausible), 0);
	renew_sides(test);
	WAIT_FOR(test, !*cm_file(test, "connections"));
	establish(test);
}

static void copy_a_request(struct kunit *test, u8 *mad)
{
	establish(test);
	last_message(CM_REQ_ATTR_ID, mad);
	renew_sides(test);
	prepare_forging(test);
}

/* With a communication ID and a queue pair of its own, so that it is no repeat. */
static void forge_new(struct kunit *test, u8 *mad)
{
	static u16 serial;

	serial++;
	memcpy(mad + IB_MGMT_MAD_HDR, &serial, sizeof(serial));
	mad[QPN_OFFSET] = 0x77;
	memcpy(mad + QPN_OFFSET + 1, &serial, sizeof(serial));
	forge(test, mad);
}

/* IPv6 has a route between these two, but the port's IPv4 address cannot send on it. */
static void path_of_another_family_gets_no_answer(struct kunit *test)
{
	u8 mad[IB_MGMT_MAD_SIZE];

	copy_a_request(test, mad);
	mad[REQUESTER_GID_OFFSET] = 0xff;
	mad[REQUESTER_GID_OFFSET + sizeof(union ib_gid)] = 0x20;
	forge_new(test, mad);

	KUNIT_EXPECT_TRUE(test, is_refused_in_turn());
	KUNIT_EXPECT_STREQ(test, (char *)server.text, "");
	*client.text = '\0';
	establish(test);
}

/* Among them are loopback, multicast and broadcast addresses, and the server's own. */
static void no_address_of_a_requester_stops_the_port(struct kunit *test)
{
	u8 mad[IB_MGMT_MAD_SIZE], *address = mad + REQUESTER_GID_OFFSET + 12, good;
	u32 byte, value;

	copy_a_request(test, mad);
	server.answers[IBT_CM_EVENT_REQ_RCV] = IBT_CM_REJECT;
	for (byte = 0; byte < 4; byte++) {
		good = address[byte];
		for (value = 0; value <= U8_MAX; value++) {
			address[byte] = value;
			forge_new(test, mad);
			KUNIT_ASSERT_TRUE_MSG(test, is_refused_in_turn(), "after %pI4", address);
		}
		address[byte] = good;
	}
}

static struct kunit_case conn_fuzz_cases[] = {
	KUNIT_CASE(path_of_another_family_gets_no_answer),
	KUNIT_CASE(no_address_of_a_requester_stops_the_port),
	KUNIT_CASE(service_survives_and_keeps_nothing),
	{}
};

CONN_SUITE(conn_fuzz);
