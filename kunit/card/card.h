/* SPDX-License-Identifier: GPL-2.0-only */
/* Each test runs on the subnet's two HCAs once for every driver that they can stand for. */
#ifndef IBTL_KUNIT_CARD_H
#define IBTL_KUNIT_CARD_H

#include "fixture/fixture.h"
#include "subnet/subnet.h"

#define CARD_BUFFER	SZ_64K
#define CARD_QKEY	0x4711
#define GRH_SIZE	40

struct card {
	ibt_hca_hdl_t hca;
	ibt_hca_attr_t attr;
	u32 port;
	ib_gid_t gid;
	ibt_pd_hdl_t pd;
	ibt_cq_hdl_t cq;
	ibt_channel_hdl_t rc;		/* connected to the other card's */

	u8 *buffer;			/* from kmalloc(), which every driver can use */
	u64 address;
	ibt_mr_hdl_t mr;
	ibt_mr_desc_t desc;
};

extern struct card a, b;
extern const struct subnet_model *model;

int cards_init(struct kunit *test);
void cards_exit(struct kunit *test);
void plug_cards(struct kunit *test);

/* The callback gained a parameter after 6.12. */
const void *next_model(const void *previous, char *name);
#define CARD_CASE(function) KUNIT_CASE_PARAM(function, (void *)next_model)
#define CARD_SUITE(suite) IBTL_SUITE_ON(suite, cards_init, cards_exit)

static inline bool allows_rdma(void)
{
	return !model->key_0_opens_all;
}

static inline ibt_wr_ds_t part_of(const struct card *card, u32 offset, u32 len)
{
	return (ibt_wr_ds_t){ card->address + offset, card->desc.md_lkey, len };
}

ibt_adds_vect_t vector_to(const struct card *from, const struct card *to);
ibt_rc_chan_alloc_args_t rc_args_of(const struct card *card);
ibt_ud_chan_alloc_args_t ud_args_of(const struct card *card, u32 depth, u16 pkey_index);
ibt_channel_hdl_t make_ud(struct kunit *test, struct card *card, u32 depth, u16 pkey_index);
ib_qpn_t qpn_of(struct kunit *test, ibt_channel_hdl_t chan);
void connect_cards(struct kunit *test);
ibt_status_t post_receive(ibt_channel_hdl_t chan, ibt_wr_ds_t segment);
ibt_status_t post_send(ibt_channel_hdl_t chan, ibt_send_wr_t wr, ibt_wr_ds_t segment);
ibt_wc_t completion_at(struct kunit *test, struct card *card);
/* From a, whose bytes at @data that segment names. */
void expect_sent(struct kunit *test, ibt_wr_ds_t segment, const void *data);

#define RC_SEND ((ibt_send_wr_t){ .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_SEND })
#define EXPECT_COMPLETION(test, card, want) \
	KUNIT_EXPECT_STREQ(test, ibt_wc_status_name(completion_at(test, card).wc_status), #want)

#endif /* IBTL_KUNIT_CARD_H */
