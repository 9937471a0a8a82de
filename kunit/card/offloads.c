// SPDX-License-Identifier: GPL-2.0-only
/* Checksums, large sends and moderation: the device does them, or ibtl does not offer them. */

#include <linux/ip.h>
#include <linux/tcp.h>
#include <net/ip.h>

#include "card.h"

#define MSS	1000
#define SLOT	SZ_2K
#define FIRST_SEQUENCE 0xfffffc00

struct headers {
	__be16 type;
	__be16 reserved;
	struct iphdr ip;
	struct tcphdr tcp;
};

static ibt_channel_hdl_t sender, receiver;
static ibt_ud_dest_hdl_t dest;

static bool offers_offloads(void)
{
	return model->has_offloads && !(model->checksum_needs_lso && model->is_roce);
}

static struct headers headers_for(u32 len)
{
	return (struct headers){
		.type = htons(ETH_P_IP),
		.ip = { .version = 4, .ihl = 5, .ttl = 1, .protocol = IPPROTO_TCP,
			.tot_len = htons(sizeof(struct iphdr) + sizeof(struct tcphdr) + len),
			.saddr = htonl(0xc0000201), .daddr = htonl(0xc0000202) },
		.tcp = { .seq = htonl(FIRST_SEQUENCE), .doff = 5, .ack = 1 },
	};
}

static void make_channels(struct kunit *test, u32 flags)
{
	ibt_ud_chan_alloc_args_t args;
	ibt_adds_vect_t vector;
	u32 i;

	plug_cards(test);
	NEED(test, !model->has_no_ud, "UD");
	args = ud_args_of(&a, 8, 0);
	args.ud_flags = flags;
	vector = vector_to(&a, &b);
	receiver = make_ud(test, &b, 8, 0);
	ASSERT_OK(test, ibt_alloc_ud_channel(a.hca, 0, &args, &sender, NULL) ?:
			ibt_alloc_ud_dest(a.hca, 0, a.pd, &dest) ?:
			ibt_modify_ud_dest(dest, CARD_QKEY, qpn_of(test, receiver), &vector));
	for (i = 0; i < 8; i++)
		EXPECT_OK(test, post_receive(receiver, part_of(&b, i * SLOT, SLOT)));
}

static void free_channels(struct kunit *test)
{
	EXPECT_OK(test, ibt_free_channel(sender) ?: ibt_free_channel(receiver) ?:
			ibt_free_ud_dest(dest));
}

/* The receiver checks the sums itself, and then what its device says of them. */
static struct headers *expect_packet(struct kunit *test, u32 slot, u32 len, bool is_right)
{
	struct headers *got = (void *)b.buffer + slot * SLOT + GRH_SIZE;
	u32 tcp_len = sizeof(got->tcp) + len;
	ibt_wc_t wc = completion_at(test, &b);
	bool sums_hold = !ip_fast_csum(&got->ip, got->ip.ihl) &&
			 !csum_tcpudp_magic(got->ip.saddr, got->ip.daddr, tcp_len, IPPROTO_TCP,
					    csum_partial(&got->tcp, tcp_len, 0));

	KUNIT_EXPECT_EQ(test, wc.wc_bytes_xfer, GRH_SIZE + sizeof(*got) + len);
	KUNIT_EXPECT_EQ(test, ntohs(got->ip.tot_len), sizeof(got->ip) + tcp_len);
	KUNIT_EXPECT_EQ(test, sums_hold, is_right);
	KUNIT_EXPECT_EQ(test, wc.wc_flags & IBT_WC_CKSUM_OK, is_right ? IBT_WC_CKSUM_OK : 0);
	KUNIT_EXPECT_EQ(test, wc.wc_cksum, is_right ? 0xffff : 0);
	return got;
}

static void checksums_are_filled_in_where_offered(struct kunit *test)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_UD_SRV, .wr_opcode = IBT_WRC_SEND };
	ibt_wr_ds_t packet;

	make_channels(test, IBT_ALL_SIGNALED);
	KUNIT_EXPECT_EQ(test, !!(a.attr.hca_flags & IBT_HCA_CKSUM_FULL), offers_offloads());
	*(struct headers *)a.buffer = headers_for(333);
	packet = part_of(&a, 0, sizeof(struct headers) + 333);
	wr.wr.ud.udwr_dest = dest;
	EXPECT_OK(test, post_send(sender, wr, packet));
	expect_packet(test, 0, 333, false);
	wr.wr_flags = IBT_WR_SEND_CKSUM;
	EXPECT_OK(test, post_send(sender, wr, packet));
	expect_packet(test, 1, 333, offers_offloads());

	wr.wr_opcode = IBT_WRC_SEND_LSO;
	EXPECT_STATUS(test, post_send(sender, wr, packet), IBT_CHAN_OP_TYPE_INVALID);
	connect_cards(test);
	wr.wr_trans = IBT_RC_SRV;
	EXPECT_STATUS(test, post_send(a.rc, wr, packet), IBT_CHAN_OP_TYPE_INVALID);
	free_channels(test);
}

static void expect_large_send(struct kunit *test, ibt_send_wr_t wr)
{
	struct headers *got;
	u32 i, len;

	/* It leaves a receive's opcode in the poller's memory. */
	connect_cards(test);
	EXPECT_OK(test, post_receive(a.rc, part_of(&a, SZ_32K, 8)) ?:
			post_send(b.rc, RC_SEND, part_of(&b, SZ_32K, 8)));
	KUNIT_EXPECT_EQ(test, completion_at(test, &a).wc_type, IBT_WRC_RECV);
	EXPECT_COMPLETION(test, &b, IBT_WC_SUCCESS);

	EXPECT_OK(test, post_send(sender, wr, part_of(&a, 0, 4 * MSS + 7)));
	KUNIT_EXPECT_EQ(test, completion_at(test, &a).wc_type, IBT_WRC_SEND_LSO);
	for (i = 0; i < 5; i++) {
		len = i < 4 ? MSS : 7;
		got = expect_packet(test, i, len, true);
		KUNIT_EXPECT_EQ(test, ntohl(got->tcp.seq), FIRST_SEQUENCE + i * MSS);
		KUNIT_EXPECT_EQ(test, memcmp(got + 1, a.buffer + i * MSS, len), 0);
	}

	EXPECT_STATUS(test, post_send(sender, wr, part_of(&a, 0, SZ_64K + 1)),
		      IBT_CHAN_SGL_LEN_INVALID);
	wr.wr.ud_lso.lso_hdr_sz = a.attr.hca_max_lso_hdr_size + 1;
	EXPECT_STATUS(test, post_send(sender, wr, part_of(&a, 0, 8)), IBT_CHAN_SGL_LEN_INVALID);
	wr.wr.ud_lso.lso_mss = 0;
	EXPECT_STATUS(test, post_send(sender, wr, part_of(&a, 0, 8)), IBT_INVALID_PARAM);
}

static void large_sends_are_cut_where_offered(struct kunit *test)
{
	ibt_send_wr_t wr = { 0, IBT_WR_SEND_CKSUM, IBT_UD_SRV, IBT_WRC_SEND_LSO };
	struct headers headers = headers_for(0);

	make_channels(test, IBT_USES_LSO);
	KUNIT_EXPECT_EQ(test, a.attr.hca_max_lso_size, offers_offloads() ? SZ_64K : 0);
	wr.wr.ud_lso = (ibt_wr_lso_t){ dest, (u8 *)&headers, sizeof(headers), MSS };
	if (offers_offloads())
		expect_large_send(test, wr);
	else
		EXPECT_STATUS(test, post_send(sender, wr, part_of(&a, 0, 8)),
			      IBT_CHAN_OP_TYPE_INVALID);
	free_channels(test);
}

static void note_time(ibt_cq_hdl_t cq, void *called)
{
	WRITE_ONCE(*(ktime_t *)called, ktime_get());
}

static void moderation_holds_the_handler_back(struct kunit *test)
{
	static ktime_t called;
	uint_t count, usec, hid;
	ktime_t began;

	plug_cards(test);
	KUNIT_EXPECT_FALSE(test, b.attr.hca_flags & IBT_HCA_RESIZE_SRQ);
	if (!model->has_offloads) {
		EXPECT_STATUS(test, ibt_modify_cq(b.cq, 4, 10, 0), IBT_NOT_SUPPORTED);
		return;
	}

	EXPECT_OK(test, ibt_modify_cq(b.cq, 4, b.attr.hca_max_cq_mod_usec, 0));
	EXPECT_STATUS(test, ibt_modify_cq(b.cq, b.attr.hca_max_cq_mod_count + 1, 1, 0),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_modify_cq(b.cq, 1, SZ_64K, 0), IBT_INVALID_PARAM);
	EXPECT_OK(test, ibt_query_cq(b.cq, NULL, &count, &usec, &hid));
	KUNIT_EXPECT_TRUE(test, count == 4 && usec == b.attr.hca_max_cq_mod_usec);
	EXPECT_STATUS(test, ibt_modify_cq(b.cq, count, usec, hid + 1), IBT_NOT_SUPPORTED);
	EXPECT_OK(test, ibt_modify_cq(b.cq, count, usec, hid));

	called = 0;
	connect_cards(test);
	ibt_set_cq_handler(b.cq, note_time, &called);
	began = ktime_get();
	EXPECT_OK(test, ibt_enable_cq_notify(b.cq, IBT_NEXT_COMPLETION) ?:
			post_receive(b.rc, part_of(&b, 0, 8)) ?:
			post_send(a.rc, RC_SEND, part_of(&a, 0, 8)));
	WAIT_FOR(test, READ_ONCE(called));
	KUNIT_EXPECT_GE(test, ktime_us_delta(called, began), usec);
}

static struct kunit_case card_offloads_cases[] = {
	CARD_CASE(checksums_are_filled_in_where_offered),
	CARD_CASE(large_sends_are_cut_where_offered),
	CARD_CASE(moderation_holds_the_handler_back),
	{}
};

CARD_SUITE(card_offloads);
