// SPDX-License-Identifier: GPL-2.0-only
/* Where a request goes and whether the port there takes it, and the carrying of datagrams. */

#include <linux/export.h>
#include <rdma/ib_cache.h>

#include "node.h"

#define FULL_MEMBER	0x8000
#define PERMISSIVE_LID	0xffff
#define NEXT_IS_BTH	0x1b
#define OWN_QKEY	BIT(31)

DEFINE_SPINLOCK(wire_lock);
static u8 packet[NODE_MAX_MTU] __aligned(8);	/* the datagram that is on the wire */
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

static bool has_gid(const struct subnet_node *node, const union ib_gid *gid)
{
	union ib_gid own;
	int i;

	for (i = 0; i < NODE_GIDS; i++)
		if (!rdma_query_gid(&node->hca->ibdev, node->port, i, &own) &&
		    !memcmp(&own, gid, sizeof(own)))
			return true;
	return false;
}

static bool has_address(const struct subnet_node *node, const struct rdma_ah_attr *route)
{
	if (node->model->is_roce)
		return has_gid(node, &route->grh.dgid);
	return has_lid(node, rdma_ah_get_dlid(route));
}

static bool carries(const struct subnet_node *node, u32 qpn)
{
	return node->hca && !node->is_dead && !(node->leaving && qpn <= 1) &&
	       node_port(node)->attr.state >= (qpn ? IB_PORT_ACTIVE : IB_PORT_INIT);
}

/* For the sender's queue pair @qpn; or NULL. */
struct subnet_node *wire_destination(struct subnet_node *from, u32 qpn,
				     const struct rdma_ah_attr *route)
{
	struct subnet_node *peer = &nodes[!from->side];

	if (!carries(from, qpn) || rdma_ah_get_port_num(route) != from->port)
		return NULL;
	if (has_address(from, route))
		return from;
	if (carries(peer, qpn) &&
	    (has_address(peer, route) || (!qpn && rdma_ah_get_dlid(route) == PERMISSIVE_LID)))
		return peer;
	return NULL;
}

/* Two limited members cannot talk. QP1 is in all the port's partitions, and others in one. */
bool wire_pkeys_match(const struct node_qp *from, u16 index, const struct node_qp *to, u16 *slot)
{
	u16 sent = index < NODE_PKEYS ? node_port(node_of(from->ibqp.device))->pkeys[index] : 0;
	const u16 *held = node_port(node_of(to->ibqp.device))->pkeys;

	for (*slot = 0; *slot < NODE_PKEYS && (sent & ~FULL_MEMBER); ++*slot)
		if ((to->ibqp.qp_num == 1 || *slot == to->attr.pkey_index) &&
		    !((sent ^ held[*slot]) & ~FULL_MEMBER) && ((sent | held[*slot]) & FULL_MEMBER))
			return true;
	return false;
}

static void write_grh(struct node_buffer *room, const struct ib_global_route *to)
{
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(6 << 28 | to->traffic_class << 20 |
						   (to->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.next_hdr = NEXT_IS_BTH,
		.hop_limit = to->hop_limit,
		.sgid = to->sgid_attr->gid,
		.dgid = to->dgid,
	};

	node_write(room, &grh, sizeof(grh));
}

static bool has_grh(const struct node_qp *qp, const struct rdma_ah_attr *route)
{
	return qp->ibqp.qp_num && (rdma_ah_get_ah_flags(route) & IB_AH_GRH);
}

static void describe(struct ib_wc *wc, struct node_qp *from, const struct ib_ud_wr *wr,
		     struct node_qp *to)
{
	struct subnet_node *sender = node_of(from->ibqp.device), *node = node_of(to->ibqp.device);
	const struct rdma_ah_attr *route = &to_ah(wr->ah)->attr;
	u32 dlid = rdma_ah_get_dlid(route);

	wc->opcode = IB_WC_RECV;
	wc->src_qp = from->ibqp.qp_num;
	wc->slid = node_port(sender)->attr.lid | (rdma_ah_get_path_bits(route) & path_mask(sender));
	if (dlid == PERMISSIVE_LID)
		wc->slid = PERMISSIVE_LID;
	wc->sl = rdma_ah_get_sl(route) & 0xf;
	wc->dlid_path_bits = dlid & path_mask(node);
	wc->port_num = node->port;
	if (has_grh(from, route) && (to->ibqp.qp_num == 1 || !node->model->ud_lacks_grh_flag))
		wc->wc_flags |= IB_WC_GRH;
	if (wr->wr.opcode == IB_WR_SEND_WITH_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = wr->wr.ex.imm_data;
	}
	if (to->ibqp.qp_num == 1 && node->model->gsi_length_lacks_grh)
		wc->byte_len -= sizeof(struct ib_grh);
}

/* The tap may change it or cut it short. Returns how much arrives. */
static u32 copy_mad(struct node_buffer *room, const struct node_qp *from, u32 len)
{
	struct ib_mad mad = {};

	len = min_t(u32, len, sizeof(mad));
	memcpy(&mad, packet, len);
	if (wire_tap)
		len = wire_tap(node_of(from->ibqp.device)->side, &mad);
	node_write(room, &mad, sizeof(mad));
	return len;
}

static bool is_taken(struct node_qp *from, const struct ib_ud_wr *wr, struct node_qp *to, u16 *slot)
{
	u32 qkey = wr->remote_qkey & OWN_QKEY ? from->attr.qkey : wr->remote_qkey;
	u32 qpn = from->ibqp.qp_num;

	*slot = 0;
	if (to->ibqp.qp_type == IB_QPT_RC || !qpn != !to->ibqp.qp_num ||
	    to->attr.qp_state < IB_QPS_RTR || to->attr.qp_state == IB_QPS_ERR ||
	    !node_peek_receive(to))
		return false;
	if (!qpn)
		return true;
	return (to->ibqp.qp_num == 1 || qkey == to->attr.qkey) &&
	       wire_pkeys_match(from, qpn == 1 ? wr->pkey_index : from->attr.pkey_index, to, slot);
}

static void deliver(struct node_qp *from, const struct ib_ud_wr *wr, struct node_qp *to, u32 len)
{
	const struct rdma_ah_attr *route = &to_ah(wr->ah)->attr;
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct node_request *receive;
	struct node_buffer room;
	struct ib_wc wc;
	u16 slot;

	if (!is_taken(from, wr, to, &slot))
		return;

	receive = node_peek_receive(to);
	room = (struct node_buffer){ to, receive->segments, receive->wr.num_sge };
	if (node_buffer_length(&room) < sizeof(struct ib_grh) + len)
		status = IB_WC_LOC_LEN_ERR;
	else if (!node_may_access(&room, IB_ACCESS_LOCAL_WRITE))
		status = IB_WC_LOC_PROT_ERR;
	wc = node_junk_completion(to, receive, status);
	if (status) {
		node_end_receive(to, receive, &wc, false);
		node_break(to);
		return;
	}

	if (has_grh(from, route))
		write_grh(&room, rdma_ah_read_grh(route));
	else
		room.offset = sizeof(struct ib_grh);
	if (to->ibqp.qp_num <= 1) {
		len = copy_mad(&room, from, len);
		if (!len)
			return;
		/* Other queue pairs leave junk here, as mlx4 does. */
		wc.pkey_index = slot;
	} else {
		node_write(&room, packet, len);
		if (model_of(to->ibqp.device)->has_offloads &&
		    node_checksums_are_right(packet, len))
			wc.wc_flags |= IB_WC_IP_CSUM_OK;
	}

	wc.byte_len = sizeof(struct ib_grh) + len;
	describe(&wc, from, wr, to);
	node_end_receive(to, receive, &wc, wr->wr.send_flags & IB_SEND_SOLICITED);
}

static void deliver_to_group(struct node_qp *from, const struct ib_ud_wr *wr, u32 len)
{
	const struct rdma_ah_attr *route = &to_ah(wr->ah)->attr;
	struct subnet_node *node;
	unsigned long qpn;
	struct node_qp *to;

	if (!carries(node_of(from->ibqp.device), from->ibqp.qp_num) || !has_grh(from, route))
		return;

	for (node = nodes; node < nodes + SUBNET_SIDES; node++)
		xa_for_each(&node->qps, qpn, to)
			if (carries(node, qpn) &&
			    node_is_in_group(to, &route->grh.dgid, rdma_ah_get_dlid(route)))
				deliver(from, wr, to, len);
}

/* As on a real link, the sender does not learn of a loss. */
static void transmit(struct node_qp *qp, const struct ib_ud_wr *wr, u32 len)
{
	struct subnet_node *node = node_of(qp->ibqp.device);
	struct node_qp *to;

	if ((wr->wr.send_flags & IB_SEND_IP_CSUM) &&
	    (qp->has_lso || !node->model->checksum_needs_lso))
		node_fill_checksums(packet, len);
	if (wr->remote_qpn == IB_MULTICAST_QPN) {
		deliver_to_group(qp, wr, len);
		return;
	}

	node = wire_destination(node, qp->ibqp.qp_num, &to_ah(wr->ah)->attr);
	to = node && carries(node, wr->remote_qpn) ? xa_load(&node->qps, wr->remote_qpn) : NULL;
	if (to)
		deliver(qp, wr, to, len);
}

static void transmit_in_parts(struct node_qp *qp, const struct ib_ud_wr *wr,
			      struct node_buffer *data, u64 left)
{
	u32 index, part;

	for (index = 0; left; index++, left -= part) {
		part = min_t(u64, left, wr->mss);
		memcpy(packet, wr->header, wr->hlen);
		node_read(data, packet + wr->hlen, part);
		node_adjust_headers(packet, wr->hlen + part, index, wr->mss);
		transmit(qp, wr, wr->hlen + part);
	}
}

enum ib_wc_status wire_carry(struct node_qp *qp, const struct ib_ud_wr *wr)
{
	u32 mtu = ib_mtu_enum_to_int(node_port(node_of(qp->ibqp.device))->attr.max_mtu);
	struct node_buffer data = { qp, wr->wr.sg_list, wr->wr.num_sge };
	bool is_large = wr->wr.opcode == IB_WR_LSO;
	u64 len = node_buffer_length(&data);

	lockdep_assert_held(&wire_lock);
	if ((is_large ? wr->hlen + wr->mss : len) > mtu)
		return IB_WC_LOC_LEN_ERR;
	if (!node_may_access(&data, 0))
		return IB_WC_LOC_PROT_ERR;

	if (is_large) {
		transmit_in_parts(qp, wr, &data, len);
	} else {
		node_read(&data, packet, len);
		transmit(qp, wr, len);
	}
	return IB_WC_SUCCESS;
}
