// SPDX-License-Identifier: GPL-2.0-only
/* Channels do what they say on every driver, or refuse. */

#include "card.h"

static ibt_send_wr_t rdma_request(u8 opcode, u64 address, u32 rkey)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = opcode };

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ address, rkey };
	return wr;
}

static void wake(ibt_cq_hdl_t cq, void *count)
{
	atomic_inc(count);
}

static void send_arrives_with_no_junk_and_wakes_the_handler(struct kunit *test)
{
	static atomic_t calls;
	ibt_send_wr_t wr = RC_SEND;
	ibt_wc_t wc;

	plug_cards(test);
	connect_cards(test);
	atomic_set(&calls, 0);
	ibt_set_cq_handler(b.cq, wake, &calls);
	wr.wr_flags = IBT_WR_SEND_IMMED;
	wr.wr.rc.rcwr.send_immed = 77;
	ASSERT_OK(test, ibt_enable_cq_notify(b.cq, IBT_NEXT_COMPLETION) ?:
			post_receive(b.rc, part_of(&b, 0, 100)) ?:
			post_send(a.rc, wr, part_of(&a, 1, 99)));
	WAIT_FOR(test, atomic_read(&calls));

	wc = completion_at(test, &b);
	KUNIT_EXPECT_EQ(test, memcmp(&wc, &(ibt_wc_t){
		.wc_bytes_xfer = 99, .wc_flags = IBT_WC_IMMED_DATA_PRESENT, .wc_type = IBT_WRC_RECV,
		.wc_immed_data = 77, .wc_local_qpn = qpn_of(test, b.rc),
	}, offsetofend(ibt_wc_t, wc_status)), 0);
	KUNIT_EXPECT_TRUE(test, !wc.wc_slid && !wc.wc_pkey_ix && !wc.wc_qpn && !wc.wc_vlan);
	KUNIT_EXPECT_EQ(test, memcmp(b.buffer, a.buffer + 1, 99), 0);
	wc = completion_at(test, &a);
	KUNIT_EXPECT_TRUE(test, !wc.wc_status && wc.wc_type == IBT_WRC_SEND && !wc.wc_bytes_xfer);

	ASSERT_OK(test, post_send(a.rc, RC_SEND, part_of(&a, 0, 1)));
	EXPECT_COMPLETION(test, &a, IBT_WC_RNR_NAK_TIMEOUT_ERR);
	ASSERT_OK(test, post_send(b.rc, RC_SEND, part_of(&b, 0, 1)));
	EXPECT_COMPLETION(test, &b, IBT_WC_TRANS_TIMEOUT_ERR);
}

static void peer_reaches_only_what_was_registered_for_it(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t args;
	ibt_channel_hdl_t chan;

	plug_cards(test);
	connect_cards(test);
	if (allows_rdma() && b.desc.md_rkey) {
		ASSERT_OK(test, post_send(a.rc, rdma_request(IBT_WRC_RDMAW, b.address + 9,
							     b.desc.md_rkey),
					  part_of(&a, 0, SZ_16K)));
		EXPECT_COMPLETION(test, &a, IBT_WC_SUCCESS);
		ASSERT_OK(test, post_send(a.rc, rdma_request(IBT_WRC_RDMAR, b.address + 9,
							     b.desc.md_rkey),
					  part_of(&a, SZ_32K, SZ_16K)));
		EXPECT_COMPLETION(test, &a, IBT_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, memcmp(a.buffer, a.buffer + SZ_32K, SZ_16K), 0);
	}

	args = rc_args_of(&b);
	args.rc_control = IBT_CEP_RDMA_WR;
	EXPECT_STATUS(test, ibt_alloc_rc_channel(b.hca, 0, &args, &chan, NULL),
		      allows_rdma() ? IBT_SUCCESS : IBT_NOT_SUPPORTED);
	ibt_free_channel(chan);
	ASSERT_OK(test,
		  post_send(a.rc, rdma_request(IBT_WRC_RDMAW, b.address, 0), part_of(&a, 0, 8)));
	EXPECT_COMPLETION(test, &a, IBT_WC_REMOTE_ACCESS_ERR);
	KUNIT_EXPECT_NULL(test, memchr_inv(b.buffer, 0, 8));
}

static void atomics_work_if_they_are_advertised(struct kunit *test)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_FADD };
	ibt_wr_atomic_t add = { .atom_arg1 = 5 };
	bool advertised;

	plug_cards(test);
	connect_cards(test);
	advertised = a.attr.hca_flags & (IBT_HCA_ATOMICS_HCA | IBT_HCA_ATOMICS_GLOBAL);
	KUNIT_EXPECT_EQ(test, advertised, model->atomics && !model->refuses_atomic_requests);
	if (!allows_rdma() || !b.desc.md_rkey)
		return;

	add.atom_raddr = b.address;
	add.atom_rkey = b.desc.md_rkey;
	wr.wr.rc.rcwr.atomic = &add;
	*(u64 *)b.buffer = 2;
	EXPECT_STATUS(test, post_send(a.rc, wr, part_of(&a, 0, 8)),
		      advertised ? IBT_SUCCESS : IBT_CHAN_ATOMICS_NOT_SUPPORTED);
	if (advertised) {
		EXPECT_COMPLETION(test, &a, IBT_WC_SUCCESS);
		KUNIT_EXPECT_TRUE(test, *(u64 *)a.buffer == 2 && *(u64 *)b.buffer == 7);
	}
}

static void granted_sizes_can_be_asked_for_again(struct kunit *test)
{
	ibt_channel_hdl_t chans[4] = {};
	ibt_rc_chan_alloc_args_t args;
	int i;

	plug_cards(test);
	args = rc_args_of(&a);
	args.rc_sizes.cs_sq = SZ_8K;
	EXPECT_OK(test, ibt_alloc_rc_channel(a.hca, 0, &args, &chans[0], &args.rc_sizes));
	KUNIT_EXPECT_GE(test, args.rc_sizes.cs_sq, SZ_8K);
	EXPECT_OK(test, ibt_alloc_rc_channel(a.hca, 0, &args, &chans[1], NULL));
	for (i = 2; i < ARRAY_SIZE(chans); i++) {
		args.rc_clone_chan = chans[i - 1];
		EXPECT_OK(test,
			  ibt_alloc_rc_channel(a.hca, IBT_ACHAN_CLONE, &args, &chans[i], NULL));
	}
	for (i = 0; i < ARRAY_SIZE(chans); i++)
		ibt_free_channel(chans[i]);
}

static void read_into_too_many_segments_is_refused(struct kunit *test)
{
	ibt_send_wr_t wr = rdma_request(IBT_WRC_RDMAR, 0, 0);
	static ibt_wr_ds_t segments[IBT_MAX_SGL];
	ibt_rc_chan_alloc_args_t args;
	int i;

	plug_cards(test);
	args = rc_args_of(&a);
	args.rc_sizes.cs_sq_sgl = IBT_MAX_SGL;
	ASSERT_OK(test, ibt_free_channel(a.rc) ?:
		  ibt_alloc_rc_channel(a.hca, 0, &args, &a.rc, NULL));
	connect_cards(test);
	for (i = 0; i < IBT_MAX_SGL; i++)
		segments[i] = part_of(&a, i, 1);
	wr.wr_sgl = segments;
	wr.wr_nds = a.attr.hca_conn_rdma_read_sgl_sz + 1;
	EXPECT_STATUS(test, ibt_post_send(a.rc, &wr, 1, NULL), IBT_CHAN_SGL_LEN_INVALID);
}

static void full_queue_says_how_many_it_took(struct kunit *test)
{
	ibt_send_wr_t *wrs = kunit_kcalloc(test, 200, sizeof(*wrs), GFP_KERNEL);
	uint_t i, posted, more, flushed = 0;
	ibt_wc_t wc;

	plug_cards(test);
	connect_cards(test);
	for (i = 0; i < 200; i++)
		wrs[i] = RC_SEND;
	subnet_hold_sends(0, true);
	EXPECT_OK(test, ibt_post_send(a.rc, wrs, 3, &posted));
	EXPECT_STATUS(test, ibt_post_send(a.rc, wrs, 200, &more), IBT_CHAN_FULL);
	ASSERT_OK(test, ibt_flush_channel(a.rc));
	while (!ibt_poll_cq(a.cq, &wc, 1, NULL))
		flushed++;
	KUNIT_EXPECT_EQ(test, flushed, posted + more);

	for (i = 0; !post_receive(b.rc, part_of(&b, 0, 8)); i++)
		;
	KUNIT_EXPECT_EQ(test, i, 8);
	EXPECT_STATUS(test, post_receive(b.rc, part_of(&b, 0, 8)), IBT_CHAN_FULL);
}

static ibt_status_t move_to(ibt_channel_hdl_t chan, ibt_cep_state_t state, u32 port)
{
	ibt_qp_info_t info = { .qp_trans = IBT_RC_SRV, .qp_state = state };

	info.qp_transport.rc.rc_path.cep_hca_port_num = port;
	return ibt_modify_qp(chan, IBT_CEP_SET_STATE, &info, NULL);
}

static void reset_channel_starts_again_or_is_not_reset(struct kunit *test)
{
	plug_cards(test);
	connect_cards(test);
	expect_sent(test, part_of(&a, 0, 8), a.buffer);
	if (model->cannot_restart) {
		EXPECT_STATUS(test, move_to(a.rc, IBT_STATE_RESET, 0), IBT_NOT_SUPPORTED);
	} else {
		ASSERT_OK(test, move_to(a.rc, IBT_STATE_RESET, 0) ?:
				move_to(b.rc, IBT_STATE_RESET, 0) ?:
				move_to(a.rc, IBT_STATE_INIT, a.port) ?:
				move_to(b.rc, IBT_STATE_INIT, b.port));
		connect_cards(test);
	}
	expect_sent(test, part_of(&a, 8, 8), a.buffer + 8);
}

static void client_can_tidy_up_on_a_dead_hca(struct kunit *test)
{
	struct fixture *f = test->priv;

	plug_cards(test);
	connect_cards(test);
	subnet_kill(0);
	while (next_event(test, f->client)->code != IBT_ERROR_LOCAL_CATASTROPHIC)
		;
	EXPECT_STATUS(test, post_send(a.rc, RC_SEND, part_of(&a, 0, 8)), IBT_FAILURE);
	EXPECT_OK(test, move_to(a.rc, IBT_STATE_ERROR, 0));
	EXPECT_OK(test, ibt_flush_channel(a.rc));
}

static ibt_send_wr_t datagram(ibt_ud_dest_hdl_t dest)
{
	return (ibt_send_wr_t){ .wr_trans = IBT_UD_SRV, .wr_opcode = IBT_WRC_SEND,
				.wr.ud = { 0, dest } };
}

/* On InfiniBand in a partition that the two have in different slots. */
static void datagram_can_be_answered(struct kunit *test)
{
	ibt_ud_dest_hdl_t there, back;
	ibt_channel_hdl_t from, to;
	ibt_adds_vect_t av;
	u16 slot = 0;
	ibt_wc_t wc;

	plug_cards(test);
	if (!model->is_roce) {
		slot = 3;
		subnet_hca(1)->ports[b.port].pkeys[slot] = IB_DEFAULT_PKEY_FULL;
		swhca_event(subnet_hca(1), b.port, IB_EVENT_PKEY_CHANGE);
		refresh(test, b.hca);
	}
	from = make_ud(test, &a, 8, 0);
	to = make_ud(test, &b, 8, slot);
	if (!from)
		return;

	av = vector_to(&a, &b);
	ASSERT_OK(test, ibt_alloc_ud_dest(a.hca, 0, a.pd, &there) ?:
			ibt_alloc_ud_dest(b.hca, 0, b.pd, &back) ?:
			ibt_modify_ud_dest(there, CARD_QKEY, qpn_of(test, to), &av) ?:
			post_receive(to, part_of(&b, 0, 200)) ?:
			post_receive(from, part_of(&a, SZ_1K, 200)) ?:
			post_send(from, datagram(there), part_of(&a, 0, 100)));
	wc = completion_at(test, &b);
	KUNIT_EXPECT_EQ(test, wc.wc_bytes_xfer, GRH_SIZE + 100);
	KUNIT_EXPECT_EQ(test, wc.wc_pkey_ix, slot);
	KUNIT_EXPECT_EQ(test, !!(wc.wc_flags & IBT_WC_GRH_PRESENT), model->is_roce);
	EXPECT_OK(test, ibt_modify_reply_ud_dest(to, back, CARD_QKEY, &wc, (uintptr_t)b.buffer) ?:
			post_send(to, datagram(back), part_of(&b, GRH_SIZE, 100)));
	KUNIT_EXPECT_EQ(test, memcmp(a.buffer + SZ_1K + GRH_SIZE, a.buffer, 100), 0);
	EXPECT_OK(test, ibt_free_channel(from) ?: ibt_free_channel(to) ?: ibt_free_ud_dest(there) ?:
			ibt_free_ud_dest(back));
}

/* The card warns if one goes too soon. */
static void queued_datagrams_keep_their_addresses(struct kunit *test)
{
	ibt_channel_hdl_t chan;
	ibt_ud_dest_hdl_t dest;
	ibt_adds_vect_t av;
	int queued = 0;

	plug_cards(test);
	chan = make_ud(test, &a, 64, 0);
	if (!chan)
		return;

	av = vector_to(&a, &b);
	ASSERT_OK(test, ibt_alloc_ud_dest(a.hca, 0, a.pd, &dest));
	subnet_hold_sends(0, true);
	do {
		av.av_flow = ++queued;
		av.av_send_grh = true;
		EXPECT_OK(test, ibt_modify_ud_dest(dest, CARD_QKEY, 99, &av));
	} while (!post_send(chan, datagram(dest), part_of(&a, 0, 8)));
	KUNIT_EXPECT_GT(test, queued, 64 * (model->overfill ?: 1));
	EXPECT_OK(test, ibt_free_ud_dest(dest));
	subnet_hold_sends(0, false);
	EXPECT_OK(test, ibt_free_channel(chan));
}

static ibt_cm_status_t accept(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
			      void *buf,
			      ibt_priv_data_len_t room)
{
	if (event->cm_type == IBT_CM_EVENT_REQ_RCV) {
		*(ibt_adds_vect_t *)arg = event->cm_event.req.req_prim_addr;
		ret->cm_ret.rep.cm_channel = b.rc;
	}
	return IBT_CM_ACCEPT;
}

static void cm_connects_on_a_path_made_by_hand(struct kunit *test)
{
	ibt_path_info_t path = { .pi_hca_guid = SUBNET_GUID(0), .pi_sid = 77,
				 .pi_prim_pkt_lt = 14 };
	ibt_chan_open_args_t args = { .oc_path = &path, .oc_cm_handler = accept };
	ibt_srv_desc_t desc = { .sd_handler = accept };
	struct fixture *f = test->priv;
	static ibt_adds_vect_t back;
	ibt_rc_returns_t outcome = {};
	ibt_srv_hdl_t service;

	plug_cards(test);
	path.pi_path_mtu = IB_MTU_1K;
	path.pi_prim_cep_path = (ibt_cep_path_t){ vector_to(&a, &b), 0, a.port };
	ASSERT_OK(test, ibt_register_service(f->client->clnt, &desc, 77, 1, &service, NULL));
	EXPECT_OK(test, ibt_bind_service(service, b.gid, NULL, &back, NULL) ?:
			ibt_open_rc_channel(a.rc, 0, IBT_BLOCKING, &args, &outcome));
	EXPECT_OK(test, ibt_unbind_all_services(service) ?:
			ibt_deregister_service(f->client->clnt, service));
	KUNIT_ASSERT_STREQ(test, ibt_cm_reason_name(outcome.rc_status), "IBT_CM_SUCCESS");
	KUNIT_EXPECT_EQ(test, back.av_dgid.gid_guid, a.gid.gid_guid);
	KUNIT_EXPECT_EQ(test, back.av_dlid, model->is_roce ? 0 : SUBNET_LID(0));

	expect_sent(test, part_of(&a, 0, 100), a.buffer);
	EXPECT_OK(test, ibt_close_rc_channel(a.rc, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL) ?:
			ibt_close_rc_channel(b.rc, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL));
}

static struct kunit_case card_channels_cases[] = {
	CARD_CASE(send_arrives_with_no_junk_and_wakes_the_handler),
	CARD_CASE(peer_reaches_only_what_was_registered_for_it),
	CARD_CASE(atomics_work_if_they_are_advertised),
	CARD_CASE(granted_sizes_can_be_asked_for_again),
	CARD_CASE(full_queue_says_how_many_it_took),
	CARD_CASE(reset_channel_starts_again_or_is_not_reset),
	CARD_CASE(client_can_tidy_up_on_a_dead_hca),
	CARD_CASE(datagram_can_be_answered),
	CARD_CASE(cm_connects_on_a_path_made_by_hand),
	CARD_CASE(queued_datagrams_keep_their_addresses),
	CARD_CASE(read_into_too_many_segments_is_refused),
	{}
};

CARD_SUITE(card_channels);
