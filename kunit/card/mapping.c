// SPDX-License-Identifier: GPL-2.0-only
/* Memory that is mapped for one request, and the reserved key. */

#include <linux/vmalloc.h>

#include "card.h"

static noinline_for_stack ibt_status_t
map(struct card *card, ibt_iov_attr_t attr, ibt_all_wr_t *wr, ibt_mi_hdl_t *mi)
{
	ibt_status_t status;

	/* As from a transmit routine. */
	local_bh_disable();
	status = ibt_map_mem_iov(card->hca, &attr, wr, mi);
	local_bh_enable();
	return status;
}

static void scattered_pieces_go_and_come(struct kunit *test)
{
	static ibt_wr_ds_t from[4], to[2];
	ibt_all_wr_t send = { .send = RC_SEND }, receive = { .recv = { 77, 9, to } };
	ibt_mi_hdl_t sent, received;
	static struct scatterlist pages[2];
	struct sg_table table = { pages, 0, 2 };
	ibt_iov_attr_t by_table = {
		(void *)1, .iov_buf = &table, .iov_wr_nds = 2,
		.iov_flags = IBT_IOV_BUF | IBT_IOV_RECV,
	};
	ibt_iov_t pieces[3];
	u8 *spread, *start;

	plug_cards(test);
	connect_cards(test);
	/* Only now, since those may skip the case. */
	spread = vmalloc(2 * PAGE_SIZE);
	KUNIT_ASSERT_NOT_NULL(test, spread);
	start = spread + PAGE_SIZE - 100;
	get_random_bytes(start, 300);
	pieces[0] = (ibt_iov_t){ a.buffer + 1, 2 * PAGE_SIZE };
	pieces[1] = (ibt_iov_t){ NULL, 0 };
	pieces[2] = (ibt_iov_t){ start, 300 };
	sg_init_table(pages, 2);
	sg_set_buf(&pages[0], b.buffer + SZ_32K, 2 * PAGE_SIZE);
	sg_set_buf(&pages[1], b.buffer, 400);
	send.send.wr_sgl = from;

	ASSERT_OK(test, map(&a, (ibt_iov_attr_t){ NULL, pieces, NULL, 3, 4 }, &send, &sent));
	ASSERT_OK(test, map(&b, by_table, &receive, &received));
	KUNIT_EXPECT_TRUE(test, send.send.wr_nds == 3 && receive.recv.wr_nds == 2);
	KUNIT_EXPECT_EQ(test, from[2].ds_key, a.attr.hca_reserved_lkey);

	ASSERT_OK(test, ibt_post_recv(b.rc, &receive.recv, 1, NULL) ?:
			ibt_post_send(a.rc, &send.send, 1, NULL));
	EXPECT_COMPLETION(test, &a, IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, completion_at(test, &b).wc_id, 77);
	KUNIT_EXPECT_EQ(test, memcmp(b.buffer + SZ_32K, a.buffer + 1, 2 * PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, memcmp(b.buffer, start, 300), 0);
	expect_sent(test, from[1], start);

	EXPECT_STATUS(test, ibt_unmap_mem_iov(b.hca, sent), IBT_MI_HDL_INVALID);
	EXPECT_OK(test, ibt_unmap_mem_iov(a.hca, sent) ?: ibt_unmap_mem_iov(b.hca, received));
	vfree(spread);
}

static struct kunit_case card_mapping_cases[] = {
	CARD_CASE(scattered_pieces_go_and_come),
	{}
};

CARD_SUITE(card_mapping);
