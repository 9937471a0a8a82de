// SPDX-License-Identifier: GPL-2.0-only
/* Turns arrays of sends into ib_core's chains. It allocates nothing. */

#include "verbs/channel.h"

struct send {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
	};
	struct ib_sge segment;		/* if it has just one */
	struct ibtl_address *address;	/* a reference; UD only */
};

bool ibtl_send_queue_init(struct ibtl_channel *chan, u32 depth, u32 max_segments)
{
	return ibtl_queue_init(&chan->sends, chan->pd->ibpd, depth, max_segments,
			       sizeof(struct send));
}

static noinline ibt_status_t prepare_lso(const struct ibtl_channel *chan,
					 const struct ibt_send_wr *wr, struct send *send)
{
	const struct ibt_wr_lso *lso = &wr->wr.ud_lso;
	u64 len = 0;
	int i;

	if (wr->wr_opcode != IBT_WRC_SEND_LSO || !(chan->flags & IBT_USES_LSO))
		return IBT_CHAN_OP_TYPE_INVALID;
	if (!lso->lso_hdr || !lso->lso_hdr_sz || !lso->lso_mss || lso->lso_mss > U16_MAX)
		return IBT_INVALID_PARAM;
	for (i = 0; i < send->wr.num_sge; i++)
		len += send->wr.sg_list[i].length;
	if (lso->lso_hdr_sz > IBTL_MAX_LSO_HEADER || len > IBTL_MAX_LSO_SIZE)
		return IBT_CHAN_SGL_LEN_INVALID;

	send->wr.opcode = IB_WR_LSO;
	send->ud.header = lso->lso_hdr;
	send->ud.hlen = lso->lso_hdr_sz;
	send->ud.mss = lso->lso_mss;
	return IBT_SUCCESS;
}

static __always_inline ibt_status_t aim_datagram(const struct ibtl_channel *chan,
						 const struct ibt_send_wr *wr, struct send *send)
{
	struct ibtl_dest *dest = ibtl_dest_of(wr->wr.ud.udwr_dest);
	ibt_status_t status;

	send->wr.opcode = wr->wr_flags & IBT_WR_SEND_IMMED ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
	send->wr.ex.imm_data = cpu_to_be32(wr->wr.ud.udwr_immed);
	if (unlikely(wr->wr_opcode != IBT_WRC_SEND)) {
		status = prepare_lso(chan, wr, send);
		if (status)
			return status;
		dest = ibtl_dest_of(wr->wr.ud_lso.lso_ud_dest);
	}
	if ((wr->wr_flags & IBT_WR_SEND_CKSUM) && chan->has_checksums)
		send->wr.send_flags |= IB_SEND_IP_CSUM;
	if (unlikely(!dest || dest->pd != chan->pd))
		return IBT_UD_DEST_HDL_INVALID;

	/* One without a reference has been replaced already. */
	do {
		send->address = rcu_dereference(dest->address);
		if (unlikely(!send->address))
			return IBT_UD_DEST_HDL_INVALID;
	} while (!refcount_inc_not_zero(&send->address->refs));

	send->ud.ah = send->address->ah;
	send->ud.remote_qpn = READ_ONCE(dest->public.ud_dst_qpn);
	send->ud.remote_qkey = READ_ONCE(dest->public.ud_qkey);
	return IBT_SUCCESS;
}

static noinline ibt_status_t aim_atomic(const struct ibtl_channel *chan,
					const struct ibt_send_wr *wr, struct send *send)
{
	const struct ibt_wr_atomic *atomic = wr->wr.rc.rcwr.atomic;

	if (!ibtl_has_atomics(chan->qp->device))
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

	if (wr->wr_opcode == IBT_WRC_SEND) {
		send->wr.opcode = immediate ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
		send->wr.ex.imm_data = cpu_to_be32(wr->wr.rc.rcwr.send_immed);
		return IBT_SUCCESS;
	}

	switch (wr->wr_opcode) {
	case IBT_WRC_RDMAW:
		send->wr.opcode = immediate ? IB_WR_RDMA_WRITE_WITH_IMM : IB_WR_RDMA_WRITE;
		send->wr.ex.imm_data = cpu_to_be32(rdma->rdma_immed);
		break;
	case IBT_WRC_RDMAR:
		if (unlikely(send->wr.num_sge > 1 &&
			     send->wr.num_sge > chan->qp->device->attrs.max_sge_rd))
			return IBT_CHAN_SGL_LEN_INVALID;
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

/* ib_core has the same three bits, but signal and fence are the other way round. */
static __always_inline int convert_flags(u8 flags)
{
	static const u8 converted[] = {
		0, IB_SEND_SIGNALED, IB_SEND_FENCE, IB_SEND_FENCE | IB_SEND_SIGNALED,
		IB_SEND_SOLICITED, IB_SEND_SOLICITED | IB_SEND_SIGNALED,
		IB_SEND_SOLICITED | IB_SEND_FENCE,
		IB_SEND_SOLICITED | IB_SEND_FENCE | IB_SEND_SIGNALED,
	};

	static_assert(IBT_WR_SEND_SIGNAL == 2 && IBT_WR_SEND_FENCE == 4 &&
		      IBT_WR_SEND_SOLICIT == 8);
	return converted[flags >> 1 & 7];
}

/* All of @send but its segments. */
static __always_inline ibt_status_t convert_request(const struct ibtl_channel *chan, u8 transport,
						    const struct ibt_send_wr *wr, struct send *send)
{
	send->wr.wr_id = wr->wr_id;
	send->wr.send_flags = convert_flags(wr->wr_flags);
	if (transport == IBT_UD_SRV)
		return aim_datagram(chan, wr, send);
	return aim_connected(chan, wr, send);
}

static __always_inline bool has_one_segment(const struct ibt_send_wr *wr)
{
	return wr->wr_nds == 1 && wr->wr_sgl && wr->wr_sgl->ds_len;
}

static __always_inline void use_own_segment(const struct ibtl_channel *chan, struct send *send,
					    const struct ibt_wr_ds *from)
{
	copy_segment(&chan->sends, &send->segment, from);
	send->wr.sg_list = &send->segment;
	send->wr.num_sge = 1;
}

static bool is_signaled(const struct ibtl_channel *chan, const struct send *send)
{
	return !(chan->flags & IBT_WR_SIGNALED) || (send->wr.send_flags & IB_SEND_SIGNALED);
}

/* As ib_post_send(), and it hands the sends' addresses to the history. */
static noinline int post_datagrams(struct ibtl_channel *chan, struct send *first, struct send *end,
				   const struct ib_send_wr **refused)
{
	struct send *send, *accepted_end;
	u32 signaled = 0, later;
	int err;

	for (send = first; send < end; send++)
		signaled += is_signaled(chan, send);
	if (!READ_ONCE(chan->send_cq->counts_sends))
		WRITE_ONCE(chan->send_cq->counts_sends, true);
	ibtl_history_expect(chan->history, signaled);

	err = ib_post_send(chan->qp, &first->wr, refused);
	accepted_end = err ? container_of(*refused, struct send, wr) : end;

	later = signaled;
	for (send = accepted_end; send < end; send++) {
		later -= is_signaled(chan, send);
		ibtl_address_put(send->address);
	}
	if (later != signaled)
		ibtl_history_expect(chan->history, later - signaled);

	for (send = first; send < accepted_end; send++) {
		later -= is_signaled(chan, send);
		ibtl_history_add(chan->history, send->address, is_signaled(chan, send), later);
	}
	return err;
}

static noinline ibt_status_t refusal(int err)
{
	return err == -EOPNOTSUPP ? IBT_CHAN_ATOMICS_NOT_SUPPORTED : post_status(err);
}

/* Posts one chain from the start of @wr, and adds what was accepted to @posted. */
static __always_inline ibt_status_t post_chain(struct ibtl_channel *chan, u8 transport,
					       const struct chain *chain,
					       const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	struct send *first = chain->requests, *end = first + min(count, chain->room), *send;
	const struct ib_send_wr *refused = &first->wr;
	struct ib_sge *segments = chain->segments;
	ibt_status_t status = IBT_SUCCESS;
	int err;

	for (send = first; send < end; send++, wr++) {
		if (unlikely(wr->wr_trans != transport)) {
			status = IBT_CHAN_SRV_TYPE_INVALID;
			break;
		}

		if (likely(has_one_segment(wr))) {
			use_own_segment(chan, send, wr->wr_sgl);
		} else {
			status = check_segments(&chan->sends, wr->wr_sgl, wr->wr_nds);
			if (unlikely(status || segments + wr->wr_nds > chain->segments_end))
				break;
			send->wr.sg_list = segments;
			send->wr.num_sge = copy_segments(&chan->sends, segments, wr->wr_sgl,
							 wr->wr_nds);
			segments += send->wr.num_sge;
		}

		send->wr.next = &send[1].wr;
		status = convert_request(chan, transport, wr, send);
		if (unlikely(status))
			break;
	}
	if (unlikely(send == first))
		return status;

	send[-1].wr.next = NULL;
	if (transport == IBT_UD_SRV)
		err = post_datagrams(chan, first, send, &refused);
	else
		err = ib_post_send(chan->qp, &first->wr, &refused);
	*posted += (err ? container_of(refused, struct send, wr) : send) - first;
	return unlikely(err) ? refusal(err) : status;
}

static noinline ibt_status_t post_connected(struct ibtl_channel *chan, const struct chain *chain,
					    const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	ibt_status_t status = IBT_SUCCESS;

	while (*posted < count && !status)
		status = post_chain(chan, IBT_RC_SRV, chain, wr + *posted, count - *posted, posted);
	return status;
}

static noinline ibt_status_t post_unconnected(struct ibtl_channel *chan, const struct chain *chain,
					      const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	ibt_status_t status = IBT_SUCCESS;

	/* For the destinations' addresses. */
	rcu_read_lock();
	while (*posted < count && !status)
		status = post_chain(chan, IBT_UD_SRV, chain, wr + *posted, count - *posted, posted);
	rcu_read_unlock();
	return status;
}

static __always_inline ibt_status_t post_sends(struct ibtl_channel *chan, const struct chain *chain,
					       const struct ibt_send_wr *wr, u32 count, u32 *posted)
{
	if (chan->transport == IBT_UD_SRV)
		return post_unconnected(chan, chain, wr, count, posted);
	return post_connected(chan, chain, wr, count, posted);
}

static noinline ibt_status_t post_sends_from_stack(struct ibtl_channel *chan,
						   const struct ibt_send_wr *wr, u32 count,
						   u32 *posted)
{
	struct send sends[STACK_CHAIN] = {};
	struct ib_sge segments[IBT_MAX_SGL];
	struct chain chain = {
		.requests = sends,
		.room = min_t(u32, STACK_CHAIN, chan->sends.chain.room),
		.segments = segments,
		.segments_end = segments + IBT_MAX_SGL,
	};

	return post_sends(chan, &chain, wr, count, posted);
}

/* The commonest post needs neither a loop nor a chain. */
static __always_inline ibt_status_t post_single(struct ibtl_channel *chan,
						const struct ibt_send_wr *wr, u32 *posted)
{
	struct send *send = chan->sends.chain.requests;
	ibt_status_t status;
	int err;

	use_own_segment(chan, send, wr->wr_sgl);
	send->wr.next = NULL;
	status = convert_request(chan, IBT_RC_SRV, wr, send);
	if (unlikely(status))
		return status;

	err = ib_post_send(chan->qp, &send->wr, NULL);
	if (unlikely(err))
		return refusal(err);
	*posted = 1;
	return IBT_SUCCESS;
}

ibt_status_t ibt_post_send(ibt_channel_hdl_t chan, ibt_send_wr_t *wr, uint_t count, uint_t *posted)
{
	ibt_status_t status = IBT_CHAN_HDL_INVALID;
	int posters = 0;
	u32 done = 0;

	if (likely(chan))
		posters = ibtl_queue_enter(&chan->sends, &chan->res);
	if (unlikely(!posters))
		goto out;

	if (unlikely(!wr && count))
		status = IBT_INVALID_PARAM;
	else if (unlikely(READ_ONCE(chan->state) < IB_QPS_RTS))
		status = IBT_CHAN_STATE_INVALID;
	else if (unlikely(posters > 1))
		status = post_sends_from_stack(chan, wr, count, &done);
	else if (count == 1 && chan->transport == IBT_RC_SRV && wr->wr_trans == IBT_RC_SRV &&
		 has_one_segment(wr))
		status = post_single(chan, wr, &done);
	else
		status = post_sends(chan, &chan->sends.chain, wr, count, &done);
	ibtl_queue_leave(&chan->sends);
out:
	if (posted)
		*posted = done;
	return status;
}
