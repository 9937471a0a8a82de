// SPDX-License-Identifier: GPL-2.0-only
/* Turns ib_core's completions into clients'. It allocates nothing and takes no lock. */

#include "verbs/channel.h"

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
	};

	return opcode < ARRAY_SIZE(types) ? types[opcode] : 0;
}

static __always_inline void convert_receive(const struct ib_wc *from, struct ibt_wc *to)
{
	const struct ibtl_channel *chan = ibtl_channel_of_qp_rcu(from->qp);

	to->wc_type = from->opcode == IB_WC_RECV ? IBT_WRC_RECV : IBT_WRC_RECV_RDMAWI;
	to->wc_bytes_xfer = from->byte_len;
	to->wc_local_qpn = chan ? chan->qpn : 0;
	if (from->wc_flags & IB_WC_WITH_IMM)
		to->wc_immed_data = be32_to_cpu(from->ex.imm_data);

	/* rxe claims a GRH on RC too, where the buffer has none. */
	if (chan && chan->transport != IBT_UD_SRV)
		return;

	if (from->wc_flags & IB_WC_GRH)
		to->wc_flags |= IBT_WC_GRH_PRESENT;
	if (from->wc_flags & IB_WC_WITH_VLAN)
		to->wc_vlan = from->vlan_id + 1;
	to->wc_sl = from->sl;
	to->wc_slid = from->slid;
	to->wc_pkey_ix = from->pkey_index;
	to->wc_qpn = from->src_qp;
	to->wc_path_bits = from->dlid_path_bits;
}

static __always_inline void convert_completion(const struct ib_wc *from, struct ibt_wc *to)
{
	*to = (struct ibt_wc){ .wc_id = from->wr_id };
	if (unlikely(from->status != IB_WC_SUCCESS)) {
		to->wc_status = convert_failure(from->status);
		return;
	}

	if (from->wc_flags & IB_WC_WITH_IMM)
		to->wc_flags = IBT_WC_IMMED_DATA_PRESENT;
	if (from->opcode & IB_WC_RECV)
		convert_receive(from, to);
	else
		to->wc_type = convert_send_opcode(from->opcode);
}

/* Returns the count, or the driver's error if that came before any completion. */
static int poll_through(struct ib_cq *ibcq, struct ib_wc *buffer, u32 room, struct ibt_wc *wc,
			u32 max)
{
	int i, asked, polled, total = 0;

	do {
		asked = min(room, max - total);
		polled = ib_poll_cq(ibcq, asked, buffer);
		if (unlikely(polled < 0))
			return total ?: polled;

		for (i = 0; i < polled; i++)
			convert_completion(&buffer[i], wc++);
		total += polled;
	} while (polled == asked && total < max);
	return total;
}

static noinline int poll_through_stack(struct ib_cq *ibcq, struct ibt_wc *wc, u32 max)
{
	struct ib_wc buffer[4] = {};

	return poll_through(ibcq, buffer, ARRAY_SIZE(buffer), wc, max);
}

ibt_status_t ibt_poll_cq(ibt_cq_hdl_t cq, ibt_wc_t *wc, uint_t max, uint_t *got)
{
	ibt_status_t status = IBT_CQ_EMPTY;
	int count = 0;

	rcu_read_lock();
	if (unlikely(!cq || !ibtl_resource_usable(&cq->res))) {
		status = IBT_CQ_HDL_INVALID;
	} else if (unlikely(!wc || !max)) {
		status = IBT_INVALID_PARAM;
	} else if (likely(ibtl_scratch_take(&cq->scratch))) {
		count = poll_through(cq->ibcq, cq->polled, cq->room, wc, max);
		ibtl_scratch_return(&cq->scratch);
	} else {
		count = poll_through_stack(cq->ibcq, wc, max);
	}
	rcu_read_unlock();

	if (got)
		*got = max(count, 0);
	return count > 0 ? IBT_SUCCESS : count ? IBT_FAILURE : status;
}
