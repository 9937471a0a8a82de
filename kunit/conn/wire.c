// SPDX-License-Identifier: GPL-2.0-only
/* Losing, copying and forging the CM's messages, where ib_mad hands them to rxe. */

#include <linux/jhash.h>

#include "sides.h"

#define KINDS		16		/* by the low bits of the attribute */
#define NOBODYS_QPN	0xfffff0

static atomic_t to_drop[KINDS];
static u8 last_sent[KINDS][IB_MGMT_MAD_SIZE];
static u32 loss_rate;
static ibt_channel_hdl_t forger;

static u32 kind_of(__be16 attr_id)
{
	return be16_to_cpu(attr_id) % KINDS;
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	const struct ib_mad_hdr *mad;
	struct ib_ud_wr astray;
	u32 rate = READ_ONCE(loss_rate);

	if (qp->qp_type != IB_QPT_GSI)
		return real_ops.post_send(qp, wr, bad);

	/* rxe's DMA addresses are the kernel's own, and a CM's MAD is in one piece. */
	mad = (void *)(uintptr_t)wr->sg_list->addr;
	memcpy(last_sent[kind_of(mad->attr_id)], mad, IB_MGMT_MAD_SIZE);
	if (atomic_dec_if_positive(&to_drop[kind_of(mad->attr_id)]) < 0 &&
	    (!rate || jhash(mad, sizeof(*mad), jiffies) % rate))
		return real_ops.post_send(qp, wr, bad);

	astray = *ud_wr(wr);
	astray.remote_qpn = NOBODYS_QPN;
	return real_ops.post_send(qp, &astray.wr, bad);
}

static void set_post_send(typeof(post_send) *function)
{
	struct ib_device *ibdev = ibt_hca_ib_device(near.hca);

	if (ibdev)
		WRITE_ONCE(ibdev->ops.post_send, function);
	ibdev = ibt_hca_ib_device(far.hca);
	if (ibdev)
		WRITE_ONCE(ibdev->ops.post_send, function);
}

void watch_the_wire(void)
{
	set_post_send(post_send);
}

void leave_the_wire(void)
{
	int kind;

	set_post_send(real_ops.post_send);
	/* ib_mad posts under a spinlock. */
	synchronize_rcu_expedited();
	for (kind = 0; kind < KINDS; kind++)
		atomic_set(&to_drop[kind], 0);
	loss_rate = 0;
	if (forger)
		ibt_free_channel(forger);
	forger = NULL;
}

void drop(__be16 attr_id, int count)
{
	atomic_set(&to_drop[kind_of(attr_id)], count);
}

int still_to_drop(__be16 attr_id)
{
	return atomic_read(&to_drop[kind_of(attr_id)]);
}

void drop_at_random(u32 one_in)
{
	WRITE_ONCE(loss_rate, one_in);
}

void last_message(__be16 attr_id, void *mad)
{
	memcpy(mad, last_sent[kind_of(attr_id)], IB_MGMT_MAD_SIZE);
}

void prepare_forging(struct kunit *test)
{
	ibt_ud_chan_alloc_args_t args = ud_args(&near);

	args.ud_qkey = IB_QP1_QKEY;
	ASSERT_OK(test, ibt_alloc_ud_channel(near.hca, 0, &args, &forger, NULL));
	ASSERT_OK(test, ibt_modify_ud_dest(near.dest, IB_QP1_QKEY, 1,
					   &path.pi_prim_cep_path.cep_adds_vect));
}

void forge(struct kunit *test, const void *mad)
{
	ibt_wr_ds_t local = segment(&near, 0, IB_MGMT_MAD_SIZE);
	ibt_send_wr_t wr = ud_send(near.dest);
	ibt_wc_t wc;

	wr.wr_nds = 1;
	wr.wr_sgl = &local;
	memcpy(near.buffer, mad, IB_MGMT_MAD_SIZE);
	ASSERT_OK(test, ibt_post_send(forger, &wr, 1, NULL));
	ASSERT_OK(test, endpoint_wait(&near, near.send_cq, &wc));
}
