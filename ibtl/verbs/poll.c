// SPDX-License-Identifier: GPL-2.0-only
/* Turns ib_core's completions into clients'. A poll allocates nothing. */

#include "verbs/channel.h"

/* A consumer that was built with another size would have its array overrun. */
static_assert(sizeof(struct ibt_wc) == 40);

static u8 convert_failure(enum ib_wc_status status)
{
	static const u8 statuses[] = {
		[IB_WC_LOC_LEN_ERR] = IBT_WC_LOCAL_LEN_ERR,
		[IB_WC_LOC_PROT_ERR] = IBT_WC_LOCAL_PROTECT_ERR,
		[IB_WC_WR_FLUSH_ERR] = IBT_WC_WR_FLUSHED_ERR,
		[IB_WC_MW_BIND_ERR] = IBT_WC_MEM_MGT_OP_ERR,
		[IB_WC_BAD_RESP_ERR] = IBT_WC_BAD_RESPONSE_ERR,
		[IB_WC_LOC_ACCESS_ERR] = IBT_WC_LOCAL_ACCESS_ERR,
		[IB_WC_REM_INV_REQ_ERR] = IBT_WC_REMOTE_INVALID_REQ_ERR,
		[IB_WC_REM_ACCESS_ERR] = IBT_WC_REMOTE_ACCESS_ERR,
		[IB_WC_REM_OP_ERR] = IBT_WC_REMOTE_OP_ERR,
		[IB_WC_RETRY_EXC_ERR] = IBT_WC_TRANS_TIMEOUT_ERR,
		[IB_WC_RNR_RETRY_EXC_ERR] = IBT_WC_RNR_NAK_TIMEOUT_ERR,
		[IB_WC_REM_ABORT_ERR] = IBT_WC_REMOTE_OP_ERR,
		[IB_WC_RESP_TIMEOUT_ERR] = IBT_WC_TRANS_TIMEOUT_ERR,
	};

	return (status < ARRAY_SIZE(statuses) ? statuses[status] : 0) ?: IBT_WC_LOCAL_CHAN_OP_ERR;
}

static __always_inline u8 convert_send_opcode(enum ib_wc_opcode opcode)
{
	static const u8 types[] = {
		[IB_WC_SEND] = IBT_WRC_SEND,
		[IB_WC_RDMA_WRITE] = IBT_WRC_RDMAW,
		[IB_WC_RDMA_READ] = IBT_WRC_RDMAR,
		[IB_WC_COMP_SWAP] = IBT_WRC_CSWAP,
		[IB_WC_FETCH_ADD] = IBT_WRC_FADD,
		[IB_WC_LSO] = IBT_WRC_SEND_LSO,
	};

	return opcode < ARRAY_SIZE(types) ? types[opcode] : 0;
}

/* A run of completions mostly has few channels, so what is needed of the last one is remembered. */
struct last_channel {
	const struct ib_qp *qp;
	u32 qpn;		/* 0 if it has been freed */
	bool is_rc;
	const struct ibtl_channel *chan;
};

static __always_inline void find_channel(const struct ibtl_cq *cq, const struct ib_qp *qp,
					 struct last_channel *last)
{
	const struct ibtl_channel *chan = ibtl_channel_of_qp_rcu(qp, cq);

	last->qp = qp;
	last->chan = chan;
	last->qpn = chan ? chan->qpn : 0;
	last->is_rc = chan && chan->transport == IBT_RC_SRV;
}

/* @chan is NULL if it has been freed. Drivers give the P_Key's slot only on QP1. */
static noinline void convert_datagram(const struct ibtl_channel *chan, const struct ib_wc *from,
				      struct ibt_wc *to)
{
	/* On RoCE there always is one, though bnxt_re does not say so. */
	if ((from->wc_flags & IB_WC_GRH) || (chan && READ_ONCE(chan->on_roce)))
		to->wc_flags |= IBT_WC_GRH_PRESENT;
	if (from->wc_flags & IB_WC_IP_CSUM_OK) {
		to->wc_flags |= IBT_WC_CKSUM_OK;
		to->wc_cksum = 0xffff;
	}
	if (from->wc_flags & IB_WC_WITH_VLAN)
		to->wc_vlan = from->vlan_id + 1;
	if (from->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		to->wc_network_hdr_type = from->network_hdr_type + 1;
	to->wc_sl = from->sl;
	to->wc_slid = from->slid;
	to->wc_pkey_ix = chan ? READ_ONCE(chan->path.cep_pkey_ix) : 0;
	to->wc_qpn = from->src_qp;
	to->wc_path_bits = from->dlid_path_bits;
}

static __always_inline void convert_receive(const struct last_channel *last,
					    const struct ib_wc *from, struct ibt_wc *to)
{
	to->wc_type = IBT_WRC_RECV;
	to->wc_bytes_xfer = from->byte_len;
	to->wc_local_qpn = last->qpn;
	if (unlikely(from->opcode != IB_WC_RECV))
		to->wc_type = IBT_WRC_RECV_RDMAWI;
	if (unlikely(from->wc_flags & IB_WC_WITH_IMM)) {
		to->wc_flags = IBT_WC_IMMED_DATA_PRESENT;
		to->wc_immed_data = be32_to_cpu(from->ex.imm_data);
	}

	/* rxe claims a GRH on RC too, where the buffer has none. */
	if (unlikely(!last->is_rc))
		convert_datagram(last->chan, from, to);
}

static __always_inline void convert_completions(const struct ibtl_cq *cq, const struct ib_wc *from,
						struct ibt_wc *to, int count)
{
	const struct ib_wc *end = from + count;
	struct last_channel last = {};

	for (; from < end; from++, to++) {
		*to = (struct ibt_wc){ .wc_id = from->wr_id };
		if (unlikely(from->status != IB_WC_SUCCESS)) {
			to->wc_status = convert_failure(from->status);
		} else if (from->opcode & IB_WC_RECV) {
			if (unlikely(from->qp != last.qp))
				find_channel(cq, from->qp, &last);
			convert_receive(&last, from, to);
		} else {
			to->wc_type = convert_send_opcode(from->opcode);
			if (unlikely(from->wc_flags & IB_WC_WITH_IMM))
				to->wc_flags = IBT_WC_IMMED_DATA_PRESENT;
		}
	}
}

static noinline void count_datagrams_sent(const struct ibtl_cq *cq, const struct ib_wc *wc,
					  int count)
{
	const struct ib_wc *end = wc + count;
	struct ibtl_channel *chan = NULL;

	for (; wc < end; wc++) {
		if (wc->status != IB_WC_SUCCESS || (wc->opcode & IB_WC_RECV))
			continue;
		if (!chan || chan->qp != wc->qp)
			chan = ibtl_channel_of_qp_rcu(wc->qp, cq);
		if (chan && chan->history)
			ibtl_history_complete(chan->history);
	}
}

/* From its return on, a completion whose opcode the driver leaves alone counts as LSO's. */
void ibtl_cq_preset_opcodes(struct ibtl_cq *cq)
{
	WRITE_ONCE(cq->presets_opcodes, true);
	/* For the polls that have found it false. */
	synchronize_rcu();
}

static noinline void preset_opcodes(struct ib_wc *wc, int count)
{
	while (count--)
		wc[count].opcode = IB_WC_LSO;
}

/* Under RCU. Returns the count, or the driver's error. */
static __always_inline int poll_once(struct ibtl_cq *cq, struct ib_wc *buffer, struct ibt_wc *wc,
				     int max)
{
	int count;

	if (unlikely(READ_ONCE(cq->presets_opcodes)))
		preset_opcodes(buffer, max);
	count = ib_poll_cq(cq->ibcq, max, buffer);
	if (unlikely(READ_ONCE(cq->counts_sends)))
		count_datagrams_sent(cq, buffer, count);
	convert_completions(cq, buffer, wc, count);
	return count;
}

/* Under RCU. Returns the count, or the driver's error if that came before any completion. */
int ibtl_poll_through(struct ibtl_cq *cq, struct ib_wc *buffer, u32 room, struct ibt_wc *wc,
		      u32 max)
{
	int asked, polled, total = 0;

	do {
		asked = min(room, max - total);
		polled = poll_once(cq, buffer, wc + total, asked);
		if (unlikely(polled < 0))
			return total ?: polled;
		total += polled;
	} while (polled == asked && total < max);
	return total;
}

/* Once, as a socket tells its error, since clients poll until the queue is empty. */
static noinline ibt_status_t tell_of_end(struct ibtl_cq *cq)
{
	if (cq && test_and_set_bit(IBTL_CQ_END_TOLD, &cq->flags))
		return IBT_CQ_EMPTY;
	return IBT_CQ_HDL_INVALID;
}

ibt_status_t ibt_poll_cq(ibt_cq_hdl_t cq, ibt_wc_t *wc, uint_t max, uint_t *got)
{
	ibt_status_t status = IBT_CQ_EMPTY;
	int count = 0;

	rcu_read_lock();
	if (unlikely(!cq || !ibtl_resource_usable(&cq->res))) {
		status = tell_of_end(cq);
	} else if (unlikely(!wc || !max)) {
		status = IBT_INVALID_PARAM;
	} else if (unlikely(test_and_set_bit_lock(IBTL_CQ_POLLING, &cq->flags))) {
		count = ibtl_poll_slowly(cq, wc, max);
	} else {
		if (likely(max <= cq->room))
			count = poll_once(cq, cq->polled, wc, max);
		else
			count = ibtl_poll_through(cq, cq->polled, cq->room, wc, max);
		clear_bit_unlock(IBTL_CQ_POLLING, &cq->flags);
	}
	rcu_read_unlock();

	if (likely(count > 0))
		status = IBT_SUCCESS;
	else if (unlikely(count))
		status = IBT_FAILURE;
	if (got)
		*got = max(count, 0);
	return status;
}
