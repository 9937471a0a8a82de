/* SPDX-License-Identifier: GPL-2.0-only */
/* The messages of ibmf. Buffers are in wire format, and all else in host order. */
#ifndef _IBTL_IBMF_MSG_H
#define _IBTL_IBMF_MSG_H

#include <ibtl/mad.h>
#include <ibtl/types.h>

#define IBMF_MAD_SIZE			0x100
/* The longest message that RMPP carries, with its headers. */
#define IBMF_MAX_MSG_SIZE		0x8000000

#define IBMF_MSG_FLAGS_GLOBAL_ADDRESS	0x10

/**
 * struct ibmf_addr_info - a peer within the subnet
 * @ia_local_lid: one of the port's LIDs; any other value means its base LID
 * @ia_remote_lid: the peer's; 0xffff for a directed route
 * @ia_remote_qno: 0 for subnet management, else usually 1
 * @ia_p_key: any partition that the port is in; ignored on QP0
 * @ia_q_key: 0x80010000; ignored on QP0
 * @ia_service_level: the service level
 */
struct ibmf_addr_info {
	ib_lid_t ia_local_lid;
	ib_lid_t ia_remote_lid;
	ib_qpn_t ia_remote_qno;
	ib_pkey_t ia_p_key;
	ib_qkey_t ia_q_key;
	u8 ia_service_level:4;
};

typedef struct ibmf_addr_info ibmf_addr_info_t;

/**
 * struct ibmf_global_addr_info - a global route header, which RoCE always needs
 * @ig_sender_gid: of the port that sends. Exchange the two GIDs to reply
 * @ig_recver_gid: of the port that receives
 * @ig_flow_label: the flow label
 * @ig_tclass: the traffic class
 * @ig_hop_limit: the hop limit; RoCE takes it from the IP route
 */
struct ibmf_global_addr_info {
	ib_gid_t ig_sender_gid;
	ib_gid_t ig_recver_gid;
	u32 ig_flow_label;
	u8 ig_tclass;
	u8 ig_hop_limit;
};

typedef struct ibmf_global_addr_info ibmf_global_addr_info_t;

/**
 * struct ibmf_route - the way to a peer, by the slots of the local port's tables
 * @gid: the peer's, in wire format
 * @flow_label: the flow label
 * @qpn: the peer's QP
 * @lid: the peer's LID
 * @pkey_index: the slot of the P_Key
 * @sl: the service level
 * @path_bits: which of the port's LIDs
 * @has_grh: @gid, @flow_label and the members below count
 * @gid_index: the slot of the port's own GID
 * @hop_limit: the hop limit
 * @tclass: the traffic class
 */
struct ibmf_route {
	union ib_gid gid;
	u32 flow_label;
	ib_qpn_t qpn;
	ib_lid_t lid;
	u16 pkey_index;
	u8 sl;
	ib_path_bits_t path_bits;
	bool has_grh;
	u8 gid_index;
	u8 hop_limit;
	u8 tclass;
};

/**
 * struct ibmf_msg_bufs - a MAD in pieces
 * @im_bufs_mad_hdr: the common header. What was received is one block from here on
 * @im_bufs_cl_hdr: the class header. NULL if the class has none, or if it leads the
 *	data that is to be sent
 * @im_bufs_cl_hdr_len: its length
 * @im_bufs_cl_data: the data
 * @im_bufs_cl_data_len: its length. A short MAD is sent with zeros after it
 */
struct ibmf_msg_bufs {
	ib_mad_hdr_t *im_bufs_mad_hdr;
	void *im_bufs_cl_hdr;
	size_t im_bufs_cl_hdr_len;
	void *im_bufs_cl_data;
	size_t im_bufs_cl_data_len;
};

typedef struct ibmf_msg_bufs ibmf_msg_bufs_t;

/**
 * struct ibmf_msg - a message, which only ibmf allocates
 * @im_local_addr: where it goes. In an unsolicited one, the way back
 * @im_global_addr: counts if @im_msg_flags has %IBMF_MSG_FLAGS_GLOBAL_ADDRESS
 * @im_msg_status: the outcome of its last transaction
 * @im_msg_flags: %IBMF_MSG_FLAGS_GLOBAL_ADDRESS, or 0
 * @im_msg_sz_limit: if not 0, a longer reply ends the transaction with %IBMF_BAD_SIZE
 * @im_msgbufs_send: the client's own, copied before ibmf_msg_transport() returns
 * @im_msgbufs_recv: ibmf's; good until the message is freed, or sent to get a reply
 * @im_recv_size: the bytes that were received, headers included. Not in illumos
 * @im_route: the way back to whoever sent those, and what %IBMF_MSG_TRANS_FLAG_ROUTE
 *	uses. Not in illumos
 * @im_errno: after a refusal, the nearest negative errno. Not in illumos
 */
struct ibmf_msg {
	ibmf_addr_info_t im_local_addr;
	ibmf_global_addr_info_t im_global_addr;
	s32 im_msg_status;
	u32 im_msg_flags;
	size_t im_msg_sz_limit;
	ibmf_msg_bufs_t im_msgbufs_send;
	ibmf_msg_bufs_t im_msgbufs_recv;
	size_t im_recv_size;
	struct ibmf_route im_route;
	int im_errno;
};

typedef struct ibmf_msg ibmf_msg_t;

/**
 * struct ibmf_retrans - how long to wait for a reply. Times are in microseconds
 * @retrans_retries: how often to send again
 * @retrans_rtv: for the peer to answer; 0 for 4 s
 * @retrans_rttv: for the round trip; 0 for 100 ms. Each try lasts for the sum of the two
 * @retrans_trans_to: for a client with RMPP, each try lasts at least this long, since
 *	the whole of a reply must come within one
 */
struct ibmf_retrans {
	u32 retrans_retries;
	u32 retrans_rtv;
	u32 retrans_rttv;
	u32 retrans_trans_to;
};

typedef struct ibmf_retrans ibmf_retrans_t;

#endif /* _IBTL_IBMF_MSG_H */
