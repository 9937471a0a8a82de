// SPDX-License-Identifier: GPL-2.0-only
/* Turns arrays of sends into ib_core's chains. It allocates nothing and takes no lock. */

#include <linux/log2.h>

#include "verbs/channel.h"

/* For sends that were accepted earlier, but that other threads enter in the history later. */
#define HISTORY_SLACK	(2 * MAX_CHAIN)

struct send {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	};
	struct ibtl_address *address;	/* a reference; UD only */
};

bool ibtl_send_queue_init(struct ibtl_queue *queue, u32 depth, u32 max_segments)
{
	return ibtl_queue_init(queue, depth, max_segments, sizeof(struct send));
}

struct ibtl_send_history *ibtl_history_create(u32 depth)
{
	u32 length = roundup_pow_of_two(depth + HISTORY_SLACK);
	struct ibtl_send_history *history;

	history = kvzalloc(struct_size(history, addresses, length), GFP_KERNEL);
	if (history)
		history->mask = length - 1;
	return history;
}

/* No send that was accepted so far can leave any more. @history may be NULL. */
void ibtl_history_clear(struct ibtl_send_history *history)
{
	u32 i;

	for (i = 0; history && i <= history->mask; i++)
		ibtl_address_put(xchg(&history->addresses[i], NULL));
}

static void settle_addresses(struct ibtl_send_history *history, struct send *sends, u32 accepted,
			     u32 count)
{
	u32 i, first = atomic_fetch_add(accepted, &history->count);

	for (i = 0; i < accepted; i++)
		ibtl_address_put(xchg(&history->addresses[(first + i) & history->mask],
				      sends[i].address));
	for (; i < count; i++)
		ibtl_address_put(sends[i].address);
}

static __always_inline ibt_status_t aim_datagram(const struct ibtl_channel *chan,
						 const struct ibt_send_wr *wr, struct send *send)
{
	struct ibtl_dest *dest = ibtl_dest_of(wr->wr.ud.udwr_dest);

	if (unlikely(wr->wr_opcode != IBT_WRC_SEND))
		return IBT_CHAN_OP_TYPE_INVALID;
	if (unlikely(!dest || dest->pd != chan->pd))
		return IBT_UD_DEST_HDL_INVALID;

	/* One without a reference has been replaced already. */
	do {
		send->address = rcu_dereference(dest->address);
		if (unlikely(!send->address))
			return IBT_UD_DEST_HDL_INVALID;
	} while (!refcount_inc_not_zero(&send->address->refs));

	send->wr.opcode = wr->wr_flags & IBT_WR_SEND_IMMED ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
	send->wr.ex.imm_data = cpu_to_be32(wr->wr.ud.udwr_immed);
	send->ud.ah = send->address->ah;
	send->ud.remote_qpn = READ_ONCE(dest->public.ud_dst_qpn);
	send->ud.remote_qkey = READ_ONCE(dest->public.ud_qkey);
	return IBT_SUCCESS;
}

static ibt_status_t aim_atomic(const struct ibtl_channel *chan, const struct ibt_send_wr *wr,
			       struct send *send)
{
	const struct ibt_wr_atomic *atomic = wr->wr.rc.rcwr.atomic;

	if (chan->qp->device->attrs.atomic_cap == IB_ATOMIC_NONE)
		return IBT_CHAN_ATOMICS_NOT_SUPPORTED;
	if (send->wr.num_sge != 1 || send->wr.sg_list->length != sizeof(u64))
		return IBT_CHAN_SGL_LEN_INVALID;
	if (!atomic || !IS_ALIGNED(atomic->atom_raddr, sizeof(u64)))
		return IBT_INVALID_PARAM;

	send->wr.opcode = wr->wr_opcode == IBT_WRC_CSWAP ? IB_WR_ATOMIC_CMP_AND_SWP :
							   IB_WR_ATOMIC_FETCH_AND_ADD;
	send->atomic.remote_addr = atomic->atom_raddr;
	send->atomic.rkey = atomic->atom_rkey;
	send->atomic.compare_add = atomic->atom_arg1;
	send->atomic.swap = atomic->atom_arg2;
	return IBT_SUCCESS;
}

static __always_inline ibt_status_t aim_connected(const struct ibtl_channel *chan,
						  const struct ibt_send_wr *wr, struct send *send)
{
	const struct ibt_wr_rdma *rdma = &wr->wr.rc.rcwr.rdma;
	bool immediate = wr->wr_flags & IBT_WR_SEND_IMMED;

	switch (wr->wr_opcode) {
	case IBT_WRC_SEND:
		send->wr.opcode = immediate ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
		send->wr.ex.imm_data = cpu_to_be32(wr->wr.rc.rcwr.send_immed);
		return IBT_SUCCESS;
	case IBT_WRC_RDMAW:
		send->wr.opcode = immediate ? IB_WR_RDMA_WRITE_WITH_IMM : IB_WR_RDMA_WRITE;
		send->wr.ex.imm_data = cpu_to_be32(rdma->rdma_immed);
		break;
	case IBT_WRC_RDMAR:
		send->wr.opcode = IB_WR_RDMA_READ;
		break;
	case IBT_WRC_CSWAP:
	case IBT_WRC_FADD:
		return aim_atomic(chan, wr, send);
	default:
		return IBT_CHAN_OP_TYPE_INVALID;
	}
	send->rdma.remote_addr = rdma->rdma_raddr;
	send->rdma.rkey = rdma->rdma_rkey;
	return IBT_SUCCESS;
}

static __always_inline int convert_flags(u8 flags)
{
	return (flags & IBT_WR_SEND_SIGNAL ? IB_SEND_SIGNALED : 0) |
	       (flags & IBT_WR_SEND_FENCE ? IB_SEND_FENCE : 0) |
	       (flags & IBT_WR_SEND_SOLICIT ? IB_SEND_SOLICITED : 0);
}

/* Posts one chain from the start of @wr, and adds what was accepted to @posted. */
static __always_inline ibt_status_t post_chain(struct ibtl_channel *chan, const struct chain *chain,
					       const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	struct send *first = chain->requests, *end = first + min(count, chain->room), *send;
	const struct ib_send_wr *refused = &first->wr;
	struct ib_sge *segments = chain->segments;
	ibt_status_t status = IBT_SUCCESS;
	u32 accepted;
	int err;

	for (send = first; send < end; send++, wr++) {
		status = likely(wr->wr_trans == chan->transport) ?
			 check_segments(&chan->sends, wr->wr_sgl, wr->wr_nds) :
			 IBT_CHAN_SRV_TYPE_INVALID;
		if (unlikely(status || segments + wr->wr_nds > chain->segments_end))
			break;

		send->wr.next = &send[1].wr;
		send->wr.wr_id = wr->wr_id;
		send->wr.send_flags = convert_flags(wr->wr_flags);
		send->wr.sg_list = segments;
		send->wr.num_sge = copy_segments(segments, wr->wr_sgl, wr->wr_nds);
		segments += send->wr.num_sge;
		status = chan->history ? aim_datagram(chan, wr, send) :
					 aim_connected(chan, wr, send);
		if (unlikely(status))
			break;
	}
	if (unlikely(send == first))
		return status;

	send[-1].wr.next = NULL;
	err = ib_post_send(chan->qp, &first->wr, &refused);
	accepted = (err ? container_of(refused, struct send, wr) : send) - first;
	if (chan->history)
		settle_addresses(chan->history, first, accepted, send - first);
	*posted += accepted;
	/* mlx5 may have atomics, and still refuses them to the kernel. */
	if (unlikely(err))
		return err == -EOPNOTSUPP ? IBT_CHAN_ATOMICS_NOT_SUPPORTED : post_status(err);
	return status;
}

static __always_inline ibt_status_t post_sends(struct ibtl_channel *chan, const struct chain *chain,
					       const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	ibt_status_t status = IBT_SUCCESS;

	while (*posted < count && !status)
		status = post_chain(chan, chain, wr + *posted, count - *posted, posted);
	return status;
}

/* So that its variables do not add to the frame that holds the chain. */
static noinline ibt_status_t post_sends_slowly(struct ibtl_channel *chan, const struct chain *chain,
					       const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	return post_sends(chan, chain, wr, count, posted);
}

static noinline ibt_status_t post_sends_from_stack(struct ibtl_channel *chan,
						   const struct ibt_send_wr *wr, u32 count,
						   u32 *posted)
{
	struct send sends[STACK_CHAIN] = {};
	struct ib_sge segments[IBT_MAX_SGL];
	struct chain chain = {
		.requests = sends,
		.room = STACK_CHAIN,
		.segments = segments,
		.segments_end = segments + IBT_MAX_SGL,
	};

	return post_sends_slowly(chan, &chain, wr, count, posted);
}

ibt_status_t ibt_post_send(ibt_channel_hdl_t chan, ibt_send_wr_t *wr, uint_t count, uint_t *posted)
{
	ibt_status_t status;
	u32 done = 0;

	rcu_read_lock();
	if (unlikely(!chan || !ibtl_resource_usable(&chan->res))) {
		status = IBT_CHAN_HDL_INVALID;
	} else if (unlikely(!wr && count)) {
		status = IBT_INVALID_PARAM;
	} else if (unlikely(READ_ONCE(chan->state) < IB_QPS_RTS)) {
		status = IBT_CHAN_STATE_INVALID;
	} else if (likely(ibtl_scratch_take(&chan->sends.scratch))) {
		status = post_sends(chan, &chan->sends.chain, wr, count, &done);
		ibtl_scratch_return(&chan->sends.scratch);
	} else {
		status = post_sends_from_stack(chan, wr, count, &done);
	}
	rcu_read_unlock();

	if (posted)
		*posted = done;
	return status;
}
