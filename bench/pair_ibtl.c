// SPDX-License-Identifier: GPL-2.0-only

#include <linux/slab.h>

#include "pair.h"

struct side {
	ibt_mr_hdl_t mr;
	ibt_mr_desc_t desc;
	ibt_wr_ds_t from;
	ibt_wr_ds_t to;
	ibt_send_wr_t sends[BATCH];
	ibt_recv_wr_t receives[BATCH];
};

struct ibtl_pair {
	struct pair pair;
	struct endpoint ends[2];
	struct side sides[2];
	ibt_wc_t wc[BATCH];
};

static void prepare(void *pair, int number, u32 count, u32 len)
{
	struct ibtl_pair *p = pair;
	struct side *side = &p->sides[number];
	u32 i;

	side->from = (ibt_wr_ds_t){ p->pair.mapped[number], side->desc.md_lkey, len };
	side->to = (ibt_wr_ds_t){ side->from.ds_va + MAX_MESSAGE, side->desc.md_lkey, len };
	for (i = 0; i < count; i++) {
		side->sends[i] = (ibt_send_wr_t){ i, 0, IBT_RC_SRV, IBT_WRC_SEND, 1, &side->from };
		side->receives[i] = (ibt_recv_wr_t){ i, 1, &side->to };
	}
}

static bool post_send(void *pair, int side, u32 count)
{
	struct ibtl_pair *p = pair;

	return !ibt_post_send(p->ends[side].rc, p->sides[side].sends, count, NULL);
}

static bool post_recv(void *pair, int side, u32 count)
{
	struct ibtl_pair *p = pair;

	return !ibt_post_recv(p->ends[side].rc, p->sides[side].receives, count, NULL);
}

static int poll_cq(void *pair, int side, enum pair_cq cq, u32 count)
{
	struct ibtl_pair *p = pair;
	uint_t got;

	ibt_poll_cq(cq == SENDS ? p->ends[side].send_cq : p->ends[side].recv_cq, p->wc, count,
		    &got);
	return got;
}

static bool verify(void *pair, enum pair_cq cq, u32 count, u32 len)
{
	const ibt_wc_t *wc = ((struct ibtl_pair *)pair)->wc;

	for (; count && !wc->wc_status && (cq == SENDS || wc->wc_bytes_xfer == len); count--)
		wc++;
	return !count;
}

static bool arm(void *pair, int side)
{
	return !ibt_enable_cq_notify(((struct ibtl_pair *)pair)->ends[side].recv_cq,
				     IBT_NEXT_COMPLETION);
}

static const struct pair_ops ops = { prepare, post_send, post_recv, poll_cq, verify, arm };

static void on_completion(ibt_cq_hdl_t cq, void *woken)
{
	complete(woken);
}

/* With the key for DMA addresses, as the native pair has. */
static bool make_side(struct bench *bench, struct ibtl_pair *p, int side, u64 guid)
{
	ibt_dmr_attr_t attr = { .dmr_flags = IBT_MR_ENABLE_LOCAL_WRITE };
	struct endpoint *ep = &p->ends[side];

	*ep = (struct endpoint){ .port = 1, .size = PAGE_SIZE };
	if (ibt_open_hca(bench->client, guid, &ep->hca) || endpoint_create(ep) ||
	    ibt_register_dma_mr(ep->hca, ep->pd, &attr, &p->sides[side].mr, &p->sides[side].desc))
		return false;

	ibt_set_cq_handler(ep->recv_cq, on_completion, &p->pair.woken);
	return pair_map(&p->pair, side, ibt_hca_ib_device(ep->hca));
}

struct pair *ibtl_pair_create(struct bench *bench, struct endpoint **ends)
{
	struct ibtl_pair *p = kzalloc(sizeof(*p), GFP_KERNEL);
	ib_guid_t *guids;
	uint_t count;
	bool made;

	if (!p)
		return NULL;
	p->pair.ops = &ops;
	init_completion(&p->pair.woken);

	count = ibt_get_hca_list(&guids);
	made = count >= 2 && make_side(bench, p, 0, guids[0]) && make_side(bench, p, 1, guids[1]) &&
	       !endpoint_connect(&p->ends[0], &p->ends[1].self) &&
	       !endpoint_connect(&p->ends[1], &p->ends[0].self);
	ibt_free_hca_list(guids, count);
	if (!made) {
		ibtl_pair_destroy(&p->pair);
		return NULL;
	}
	*ends = p->ends;
	return &p->pair;
}

void ibtl_pair_destroy(struct pair *pair)
{
	struct ibtl_pair *p = container_of(pair, struct ibtl_pair, pair);
	int side;

	for (side = 0; side < 2; side++) {
		ibt_deregister_mr(p->ends[side].hca, p->sides[side].mr);
		endpoint_destroy(&p->ends[side]);
		pair_unmap(pair, side);
		ibt_close_hca(p->ends[side].hca);
	}
	kfree(p);
}
