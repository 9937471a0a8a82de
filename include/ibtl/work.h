/* SPDX-License-Identifier: GPL-2.0-only */
/* Posting work requests, and polling for their completions. */
#ifndef _IBTL_WORK_H
#define _IBTL_WORK_H

#include <ibtl/status.h>
#include <ibtl/types.h>

/* The most segments in one request, on any device. */
#define IBT_MAX_SGL	32

typedef u64 ibt_wrid_t;
typedef u64 ibt_atom_arg_t;
typedef u32 ibt_immed_t;

typedef u8 ibt_wrc_opcode_t;
#define IBT_WRC_SEND		1	/* to a receive that the peer has posted */
#define IBT_WRC_RDMAR		2	/* read the peer's memory */
#define IBT_WRC_RDMAW		3	/* write the peer's memory */
#define IBT_WRC_CSWAP		4	/* compare and swap */
#define IBT_WRC_FADD		5	/* fetch and add */
#define IBT_WRC_RECV		7	/* only in a completion */
#define IBT_WRC_RECV_RDMAWI	8	/* likewise, for a write with immediate data */
#define IBT_WRC_SEND_LSO	11	/* a large send, which the device cuts */

/*
 * IMMED carries 32 bits beside the data. SIGNAL asks for a completion on a channel that was made
 * with IBT_WR_SIGNALED. FENCE waits for earlier reads and atomics. SOLICIT wakes a receiver that is
 * armed with IBT_NEXT_SOLICITED.
 */
typedef u8 ibt_wr_flags_t;
#define IBT_WR_NO_FLAGS		0
#define IBT_WR_SEND_IMMED	0x1
#define IBT_WR_SEND_SIGNAL	0x2
#define IBT_WR_SEND_FENCE	0x4
#define IBT_WR_SEND_SOLICIT	0x8
#define IBT_WR_SEND_CKSUM	0x20

typedef u8 ibt_wc_flags_t;
#define IBT_WC_NO_FLAGS			0
#define IBT_WC_GRH_PRESENT		0x1
#define IBT_WC_IMMED_DATA_PRESENT	0x2
#define IBT_WC_CKSUM_OK			0x8

typedef u8 ibt_wc_status_t;
#define IBT_WC_SUCCESS			0
#define IBT_WC_LOCAL_LEN_ERR		10
#define IBT_WC_LOCAL_CHAN_OP_ERR	11
#define IBT_WC_LOCAL_QP_OP_ERR		11
#define IBT_WC_LOCAL_PROTECT_ERR	13
#define IBT_WC_WR_FLUSHED_ERR		14
#define IBT_WC_MEM_MGT_OP_ERR		15
#define IBT_WC_MEM_WIN_BIND_ERR		15
#define IBT_WC_BAD_RESPONSE_ERR		20
#define IBT_WC_LOCAL_ACCESS_ERR		21
#define IBT_WC_REMOTE_INVALID_REQ_ERR	22
#define IBT_WC_REMOTE_ACCESS_ERR	23
#define IBT_WC_REMOTE_OP_ERR		24
#define IBT_WC_TRANS_TIMEOUT_ERR	25
#define IBT_WC_RNR_NAK_TIMEOUT_ERR	26

/**
 * struct ibt_wr_ds - a segment of local memory
 * @ds_va: its address within a region
 * @ds_key: the region's md_lkey; or hca_reserved_lkey, if @ds_va is a DMA address
 * @ds_len: its length
 */
struct ibt_wr_ds {
	ib_vaddr_t ds_va;
	ibt_lkey_t ds_key;
	ib_msglen_t ds_len;
};

typedef struct ibt_wr_ds ibt_wr_ds_t;

/**
 * struct ibt_wr_rdma - the remote side of a read or write
 * @rdma_raddr: the address
 * @rdma_rkey: its region's key
 * @rdma_immed: for a write with %IBT_WR_SEND_IMMED
 */
struct ibt_wr_rdma {
	ib_vaddr_t rdma_raddr;
	ibt_rkey_t rdma_rkey;
	ibt_immed_t rdma_immed;
};

typedef struct ibt_wr_rdma ibt_wr_rdma_t;

/**
 * struct ibt_wr_atomic - the remote side of an atomic request
 * @atom_raddr: the address, a multiple of 8
 * @atom_arg1: what %IBT_WRC_CSWAP compares with, or %IBT_WRC_FADD adds
 * @atom_arg2: what %IBT_WRC_CSWAP stores
 * @atom_rkey: the region's key
 */
struct ibt_wr_atomic {
	ib_vaddr_t atom_raddr;
	ibt_atom_arg_t atom_arg1;
	ibt_atom_arg_t atom_arg2;
	ibt_rkey_t atom_rkey;
};

typedef struct ibt_wr_atomic ibt_wr_atomic_t;

/**
 * struct ibt_wr_rc - what a request on an RC channel needs, by its opcode
 * @rcwr: one of these
 * @rcwr.send_immed: for a send with %IBT_WR_SEND_IMMED
 * @rcwr.rdma: for a read or write
 * @rcwr.atomic: for an atomic request
 */
struct ibt_wr_rc {
	union {
		ibt_immed_t send_immed;
		ibt_wr_rdma_t rdma;
		ibt_wr_atomic_t *atomic;
	} rcwr;
};

typedef struct ibt_wr_rc ibt_wr_rc_t;

/**
 * struct ibt_wr_ud - what a send on a UD channel needs
 * @udwr_immed: with %IBT_WR_SEND_IMMED
 * @udwr_dest: a destination of the channel's domain, with an address
 */
struct ibt_wr_ud {
	ibt_immed_t udwr_immed;
	ibt_ud_dest_hdl_t udwr_dest;
};

typedef struct ibt_wr_ud ibt_wr_ud_t;

/**
 * struct ibt_wr_lso - a large TCP send, which the device cuts into datagrams
 * @lso_ud_dest: a destination of the channel's domain, with an address
 * @lso_hdr: the IPoIB, IP and TCP headers, in ordinary memory. The post copies them, and the
 *	device adjusts them for each datagram
 * @lso_hdr_sz: their length, up to hca_max_lso_hdr_size
 * @lso_mss: how much of the segments' data goes into each datagram
 *
 * The channel must have been made with %IBT_USES_LSO. The segments may hold up to
 * hca_max_lso_size bytes, which is 0 on a device that cannot do this.
 */
struct ibt_wr_lso {
	ibt_ud_dest_hdl_t lso_ud_dest;
	u8 *lso_hdr;
	ib_msglen_t lso_hdr_sz;
	ib_msglen_t lso_mss;
};

typedef struct ibt_wr_lso ibt_wr_lso_t;

/**
 * struct ibt_send_wr - a request for a send queue
 * @wr_id: any value, which comes back as wc_id
 * @wr_flags: IBT_WR_SEND_* bits; others are ignored. %IBT_WR_SEND_CKSUM has the device fill in
 *	the TCP or UDP checksum, and counts only on a UD channel of an HCA with %IBT_HCA_CKSUM_FULL
 * @wr_trans: the channel's transport
 * @wr_opcode: an IBT_WRC_* value. A UD channel takes only %IBT_WRC_SEND and %IBT_WRC_SEND_LSO
 * @wr_nds: the length of @wr_sgl. An atomic request has one segment, of 8 bytes,
 *	which receives the old value
 * @wr_sgl: the segments; empty ones are skipped
 * @wr: by the transport
 * @wr.ud: for %IBT_UD_SRV
 * @wr.rc: for %IBT_RC_SRV
 * @wr.ud_lso: for %IBT_WRC_SEND_LSO, in place of @wr.ud
 */
struct ibt_send_wr {
	ibt_wrid_t wr_id;
	ibt_wr_flags_t wr_flags;
	ibt_tran_srv_t wr_trans;
	ibt_wrc_opcode_t wr_opcode;
	u32 wr_nds;
	ibt_wr_ds_t *wr_sgl;
	union {
		ibt_wr_ud_t ud;
		ibt_wr_rc_t rc;
		ibt_wr_lso_t ud_lso;
	} wr;
};

typedef struct ibt_send_wr ibt_send_wr_t;

/**
 * struct ibt_recv_wr - a request for a receive queue
 * @wr_id: any value, which comes back as wc_id
 * @wr_nds: the length of @wr_sgl
 * @wr_sgl: the segments. On a UD channel the first 40 bytes are for the GRH
 */
struct ibt_recv_wr {
	ibt_wrid_t wr_id;
	u32 wr_nds;
	ibt_wr_ds_t *wr_sgl;
};

typedef struct ibt_recv_wr ibt_recv_wr_t;

/* A request of either kind. */
union ibt_all_wr {
	ibt_send_wr_t send;
	ibt_recv_wr_t recv;
};

typedef union ibt_all_wr ibt_all_wr_t;

/**
 * struct ibt_wc - a completion
 * @wc_id: the request's wr_id
 * @wc_bytes_xfer: the length of what was received, with the 40 bytes of a UD channel
 * @wc_flags: IBT_WC_*_PRESENT bits, and %IBT_WC_CKSUM_OK if the device found a datagram's TCP or
 *	UDP checksum right
 * @wc_type: the opcode
 * @wc_immed_data: with %IBT_WC_IMMED_DATA_PRESENT
 * @wc_status: unless it is %IBT_WC_SUCCESS, only @wc_id is set besides
 * @wc_sl: the service level of a received datagram
 * @wc_slid: its sender's LID
 * @wc_pkey_ix: the slot of its P_Key, where the driver says
 * @wc_cksum: 0xffff with %IBT_WC_CKSUM_OK
 * @wc_qpn: its sender's channel
 * @wc_local_qpn: the channel that received; 0 if that has been freed
 * @wc_path_bits: the low bits of the LID that a datagram was sent to
 * @wc_network_hdr_type: 1 more than a datagram's enum rdma_network_type, or 0
 * @wc_vlan: 1 more than its VLAN, or 0. These two are for ibt_modify_reply_ud_dest()
 *
 * A request of a send queue that succeeded sets only @wc_id, @wc_status, @wc_type
 * and @wc_flags. Every field that a completion does not set is 0.
 */
struct ibt_wc {
	ibt_wrid_t wc_id;
	ib_msglen_t wc_bytes_xfer;
	ibt_wc_flags_t wc_flags;
	ibt_wrc_opcode_t wc_type;
	ibt_immed_t wc_immed_data;
	ibt_wc_status_t wc_status;
	u8 wc_sl:4;
	ib_lid_t wc_slid;
	u16 wc_pkey_ix;
	u16 wc_cksum;
	ib_qpn_t wc_qpn;
	ib_qpn_t wc_local_qpn;
	ib_path_bits_t wc_path_bits;
	u8 wc_network_hdr_type;
	u16 wc_vlan;
};

typedef struct ibt_wc ibt_wc_t;

/**
 * ibt_wc_status_name() - name the status of a completion
 * @status: its wc_status, which is no ibt_status_t
 *
 * Context: Any.
 * Return: The constant's name, such as "IBT_WC_TRANS_TIMEOUT_ERR", or "unknown".
 */
const char *ibt_wc_status_name(ibt_wc_status_t status);

/**
 * ibt_post_send() - put requests on a channel's send queue
 * @chan: the channel, in RTS or a later state. In ERROR they complete as flushed
 * @wr: the requests, which may be reused on return
 * @count: how many
 * @posted: receives how many were accepted, in order; may be NULL
 *
 * The first bad request ends the call. Bad keys and bounds fail as completions.
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS, %IBT_CHAN_FULL, %IBT_CHAN_STATE_INVALID,
 * %IBT_CHAN_SRV_TYPE_INVALID, %IBT_CHAN_OP_TYPE_INVALID, %IBT_CHAN_SGL_LEN_INVALID,
 * %IBT_CHAN_ATOMICS_NOT_SUPPORTED, %IBT_UD_DEST_HDL_INVALID, %IBT_CHAN_HDL_INVALID,
 * %IBT_INVALID_PARAM (a NULL pointer, or the driver refused it), or %IBT_FAILURE.
 */
ibt_status_t ibt_post_send(ibt_channel_hdl_t chan, ibt_send_wr_t *wr, uint_t count, uint_t *posted);

/**
 * ibt_post_recv() - put requests on a channel's receive queue
 * @chan: the channel, in any state but RESET
 * @wr: the requests, which may be reused on return
 * @count: how many
 * @posted: receives how many were accepted, in order; may be NULL
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS, %IBT_CHAN_FULL, %IBT_CHAN_STATE_INVALID, %IBT_SRQ_IN_USE (the
 * channel has an SRQ), %IBT_CHAN_SGL_LEN_INVALID, %IBT_CHAN_HDL_INVALID,
 * %IBT_INVALID_PARAM, or %IBT_FAILURE.
 */
ibt_status_t ibt_post_recv(ibt_channel_hdl_t chan, ibt_recv_wr_t *wr, uint_t count, uint_t *posted);

/**
 * ibt_post_srq() - put requests on a shared receive queue
 * @srq: the queue
 * @wr: the requests, which may be reused on return
 * @count: how many
 * @posted: receives how many were accepted, in order; may be NULL
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS, %IBT_CHAN_FULL, %IBT_CHAN_SGL_LEN_INVALID, %IBT_SRQ_HDL_INVALID,
 * %IBT_INVALID_PARAM, or %IBT_FAILURE.
 */
ibt_status_t ibt_post_srq(ibt_srq_hdl_t srq, ibt_recv_wr_t *wr, uint_t count, uint_t *posted);

/**
 * ibt_poll_cq() - take completions from a queue
 * @cq: the queue
 * @wc: receives them
 * @max: the room in @wc
 * @got: receives how many; may be NULL
 *
 * When the HCA has gone, one poll gives %IBT_CQ_HDL_INVALID, and later ones give
 * %IBT_CQ_EMPTY. So a loop that polls until the queue is empty ends.
 *
 * Context: Atomic.
 * Return: %IBT_SUCCESS (one or more), %IBT_CQ_EMPTY, %IBT_CQ_HDL_INVALID,
 * %IBT_INVALID_PARAM (no @wc, or @max is 0), or %IBT_FAILURE.
 */
ibt_status_t ibt_poll_cq(ibt_cq_hdl_t cq, ibt_wc_t *wc, uint_t max, uint_t *got);

#endif /* _IBTL_WORK_H */
