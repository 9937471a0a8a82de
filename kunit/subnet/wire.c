// SPDX-License-Identifier: GPL-2.0-only
/* Where a MAD goes, and whether the port there takes it. */

#include <linux/export.h>

#include "node.h"

#define FULL_MEMBER	0x8000
#define PERMISSIVE_LID	0xffff
#define NEXT_IS_BTH	0x1b

DEFINE_SPINLOCK(wire_lock);
static u32 (*wire_tap)(u32 side, struct ib_mad *mad);

void subnet_set_tap(u32 (*tap)(u32 side, struct ib_mad *mad))
{
	spin_lock_irq(&wire_lock);
	wire_tap = tap;
	spin_unlock_irq(&wire_lock);
}
EXPORT_SYMBOL_GPL(subnet_set_tap);

static u32 path_mask(const struct subnet_node *node)
{
	return BIT(node_port(node)->attr.lmc) - 1;
}

static bool has_lid(const struct subnet_node *node, u32 lid)
{
	return lid && (lid & ~path_mask(node)) == node_port(node)->attr.lid;
}

static bool carries(const struct subnet_node *node, u32 qpn)
{
	return node->hca && !node->leaving && node->qps[qpn] &&
	       node_port(node)->attr.state >= (qpn ? IB_PORT_ACTIVE : IB_PORT_INIT);
}

static struct subnet_node *destination(struct subnet_node *from, u32 qpn, u32 lid)
{
	struct subnet_node *peer = &nodes[!from->side];

	if (!carries(from, qpn))
		return NULL;
	if (has_lid(from, lid))
		return from;
	if (carries(peer, qpn) && (has_lid(peer, lid) || (!qpn && lid == PERMISSIVE_LID)))
		return peer;
	return NULL;
}

/* Two limited members cannot talk. Returns the receiver's slot, or -1. */
static int match_pkey(const struct subnet_node *from, u16 index, const struct subnet_node *to)
{
	u16 sent = index < NODE_PKEYS ? node_port(from)->pkeys[index] : 0;
	int i;

	for (i = 0; i < NODE_PKEYS && (sent & ~FULL_MEMBER); i++) {
		u16 held = node_port(to)->pkeys[i];

		if (!((sent ^ held) & ~FULL_MEMBER) && ((sent | held) & FULL_MEMBER))
			return i;
	}
	return -1;
}

static void write_grh(struct ib_grh *grh, const struct subnet_node *from,
		      const struct ib_global_route *to)
{
	*grh = (struct ib_grh){
		.version_tclass_flow = cpu_to_be32(6 << 28 | to->traffic_class << 20 |
						   (to->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.next_hdr = NEXT_IS_BTH,
		.hop_limit = to->hop_limit,
		.sgid = node_port(from)->gids[to->sgid_index],
		.dgid = to->dgid,
	};
}

/* ib_mad sends a header and a payload, which make one MAD together. */
static void gather(struct ib_mad *mad, const struct ib_sge *pieces)
{
	memcpy(mad, (void *)(uintptr_t)pieces[0].addr, pieces[0].length);
	memcpy((void *)mad + pieces[0].length, (void *)(uintptr_t)pieces[1].addr, pieces[1].length);
}

/* As on a real link, the sender does not learn of a loss. */
void wire_carry(struct subnet_node *from, u32 qpn, const struct ib_ud_wr *wr)
{
	const struct rdma_ah_attr *route = &container_of(wr->ah, struct node_ah, ibah)->attr;
	u32 dlid = rdma_ah_get_dlid(route);
	struct subnet_node *to = destination(from, qpn, dlid);
	struct node_receive receive;
	struct ib_mad *mad;
	struct ib_wc wc;
	int slot;
	u32 len;

	lockdep_assert_held(&wire_lock);
	if (!to || wr->remote_qpn != qpn || !kfifo_peek(&to->qps[qpn]->receives, &receive))
		return;
	slot = qpn ? match_pkey(from, wr->pkey_index, to) : 0;
	mad = receive.buffer + sizeof(struct ib_grh);
	gather(mad, wr->wr.sg_list);
	len = wire_tap && slot >= 0 ? wire_tap(from->side, mad) : sizeof(*mad);
	if (slot < 0 || !len)
		return;

	wc = (struct ib_wc){
		.wr_cqe = receive.cqe,
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + len,
		.qp = &to->qps[qpn]->ibqp,
		.src_qp = qpn,
		.slid = node_port(from)->attr.lid |
			(rdma_ah_get_path_bits(route) & path_mask(from)),
		.pkey_index = slot,
		.sl = rdma_ah_get_sl(route) & 0xf,
		.dlid_path_bits = dlid & path_mask(to),
		.port_num = NODE_PORT,
	};
	if (dlid == PERMISSIVE_LID)
		wc.slid = PERMISSIVE_LID;
	if (qpn && (rdma_ah_get_ah_flags(route) & IB_AH_GRH)) {
		write_grh(receive.buffer, from, rdma_ah_read_grh(route));
		wc.wc_flags = IB_WC_GRH;
	}
	kfifo_skip(&to->qps[qpn]->receives);
	node_complete(wc.qp->recv_cq, &wc);
}
