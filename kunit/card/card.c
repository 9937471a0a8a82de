// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "card.h"

#define CHANNEL_RIGHTS (IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR | IBT_CEP_ATOMIC)
#define ALL_RIGHTS (IBT_MR_ENABLE_LOCAL_WRITE | IBT_MR_ENABLE_REMOTE_READ | \
		    IBT_MR_ENABLE_REMOTE_WRITE | IBT_MR_ENABLE_REMOTE_ATOMIC)

struct card a, b;
const struct subnet_model *model;

const void *next_model(const void *previous, char *name)
{
	const struct subnet_model *next = previous ? (struct subnet_model *)previous + 1 :
						     subnet_models;

	if (!next->name)
		return NULL;
	strscpy(name, next->name, KUNIT_PARAM_DESC_SIZE);
	return next;
}

ibt_adds_vect_t vector_to(const struct card *from, const struct card *to)
{
	return (ibt_adds_vect_t){
		.av_dgid = to->gid,
		.av_sgid = from->gid,
		.av_port_num = from->port,
		.av_dlid = SUBNET_LID(to == &b),
	};
}

/* With every right that the driver allows, as illumos' RDS asks. */
ibt_rc_chan_alloc_args_t rc_args_of(const struct card *card)
{
	return (ibt_rc_chan_alloc_args_t){
		.rc_control = allows_rdma() ? CHANNEL_RIGHTS : 0,
		.rc_hca_port_num = card->port,
		.rc_sizes = { 8, 8, 3, 2 },
		.rc_scq = card->cq,
		.rc_rcq = card->cq,
		.rc_pd = card->pd,
	};
}

ibt_ud_chan_alloc_args_t ud_args_of(const struct card *card, u32 depth, u16 pkey_index)
{
	return (ibt_ud_chan_alloc_args_t){
		.ud_hca_port_num = card->port,
		.ud_pkey_ix = pkey_index,
		.ud_sizes = { depth, depth, 1, 1 },
		.ud_qkey = CARD_QKEY,
		.ud_scq = card->cq,
		.ud_rcq = card->cq,
		.ud_pd = card->pd,
	};
}

ibt_channel_hdl_t make_ud(struct kunit *test, struct card *card, u32 depth, u16 pkey_index)
{
	ibt_ud_chan_alloc_args_t args = ud_args_of(card, depth, pkey_index);
	ibt_channel_hdl_t chan;

	EXPECT_STATUS(test, ibt_alloc_ud_channel(card->hca, 0, &args, &chan, NULL),
		      model->has_no_ud ? IBT_NOT_SUPPORTED : IBT_SUCCESS);
	return chan;
}

ib_qpn_t qpn_of(struct kunit *test, ibt_channel_hdl_t chan)
{
	ibt_qp_query_attr_t attr;

	ASSERT_OK(test, ibt_query_qp(chan, &attr));
	return attr.qp_qpn;
}

static void connect_to(struct kunit *test, struct card *card, struct card *peer)
{
	ibt_qp_info_t info = {
		.qp_trans = IBT_RC_SRV,
		.qp_transport.rc = {
			.rc_dst_qpn = qpn_of(test, peer->rc),
			.rc_rnr_retry_cnt = IBT_RNR_RETRY_3,
			.rc_retry_cnt = 2,
			.rc_rdma_ra_out = 1,
			.rc_rdma_ra_in = 1,
			.rc_path_mtu = IB_MTU_1K,
			.rc_path = { .cep_adds_vect = vector_to(card, peer), .cep_timeout = 12 },
		},
	};

	ASSERT_OK(test, ibt_modify_qp(card->rc, IBT_CEP_SET_INIT_RTR, &info, NULL) ?:
			ibt_modify_qp(card->rc, IBT_CEP_SET_RTR_RTS, &info, NULL));
}

void connect_cards(struct kunit *test)
{
	connect_to(test, &a, &b);
	connect_to(test, &b, &a);
}

ibt_status_t post_receive(ibt_channel_hdl_t chan, ibt_wr_ds_t segment)
{
	return ibt_post_recv(chan, &(ibt_recv_wr_t){ 0, 1, &segment }, 1, NULL);
}

ibt_status_t post_send(ibt_channel_hdl_t chan, ibt_send_wr_t wr, ibt_wr_ds_t segment)
{
	wr.wr_nds = 1;
	wr.wr_sgl = &segment;
	return ibt_post_send(chan, &wr, 1, NULL);
}

ibt_wc_t completion_at(struct kunit *test, struct card *card)
{
	ibt_wc_t wc;

	WAIT_FOR(test, !ibt_poll_cq(card->cq, &wc, 1, NULL));
	return wc;
}

void expect_sent(struct kunit *test, ibt_wr_ds_t segment, const void *data)
{
	ASSERT_OK(test, post_receive(b.rc, part_of(&b, 0, CARD_BUFFER)) ?:
			post_send(a.rc, RC_SEND, segment));
	EXPECT_COMPLETION(test, &a, IBT_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, completion_at(test, &b).wc_bytes_xfer, segment.ds_len);
	KUNIT_ASSERT_EQ(test, memcmp(b.buffer, data, segment.ds_len), 0);
}

/* Without fast registration it has the DMA key, and a DMA address is the kernel's own. */
static void register_buffer(struct kunit *test, struct card *card)
{
	ibt_mr_attr_t attr = { (uintptr_t)card->buffer, CARD_BUFFER, NULL, ALL_RIGHTS };
	ibt_dmr_attr_t dma = { attr.mr_vaddr, CARD_BUFFER, IBT_MR_ENABLE_LOCAL_WRITE };

	card->address = attr.mr_vaddr;
	if (model->max_pages)
		ASSERT_OK(test,
			  ibt_register_mr(card->hca, card->pd, &attr, &card->mr, &card->desc));
	else
		ASSERT_OK(test,
			  ibt_register_dma_mr(card->hca, card->pd, &dma, &card->mr, &card->desc));
}

static void plug_card(struct kunit *test, struct card *card, u32 side)
{
	ibt_cq_attr_t cq_attr = { .cq_size = SZ_4K };
	struct fixture *f = test->priv;
	ibt_rc_chan_alloc_args_t args;
	struct ibt_sgid_info slot;

	KUNIT_ASSERT_EQ(test, subnet_plug(side, true), 0);
	card->hca = open_hca(test, f->client, SUBNET_GUID(side));
	need_regions(test, card->hca, model);
	card->port = 1 + model->first_port_is_dead;
	WAIT_FOR(test, !ibt_query_sgid(card->hca, card->port, 0, &slot));
	card->gid = slot.gid;
	card->buffer = kunit_kzalloc(test, CARD_BUFFER, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, card->buffer);
	ASSERT_OK(test, ibt_query_hca(card->hca, &card->attr) ?:
			ibt_alloc_pd(card->hca, 0, &card->pd) ?:
			ibt_alloc_cq(card->hca, &cq_attr, &card->cq, NULL));
	register_buffer(test, card);
	args = rc_args_of(card);
	ASSERT_OK(test, ibt_alloc_rc_channel(card->hca, 0, &args, &card->rc, NULL));
}

/* Their RC channels are left in INIT. */
void plug_cards(struct kunit *test)
{
	model = test->param_value;
	subnet_set_model(model);
	plug_card(test, &a, 0);
	plug_card(test, &b, 1);
	get_random_bytes(a.buffer, CARD_BUFFER);
}

int cards_init(struct kunit *test)
{
	int err = fixture_init(test);
	struct fixture *f = test->priv;

	if (!err)
		f->client = listen_as(test, IBT_GENERIC);
	return err;
}

static void unplug_card(struct kunit *test, struct card *card, u32 side)
{
	ibt_free_channel(card->rc);
	ibt_deregister_mr(card->hca, card->mr);
	ibt_free_cq(card->cq);
	ibt_free_pd(card->hca, card->pd);
	if (card->hca)
		EXPECT_OK(test, ibt_close_hca(card->hca));
	subnet_unplug(side);
	memset(card, 0, sizeof(*card));
}

void cards_exit(struct kunit *test)
{
	fixture_let_go(test);
	unplug_card(test, &a, 0);
	unplug_card(test, &b, 1);
	subnet_set_model(subnet_models);
	fixture_exit(test);
}

MODULE_DESCRIPTION("KUnit suites for channels on models of real HCAs");
MODULE_LICENSE("GPL");
