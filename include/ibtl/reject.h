/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a connection was refused, and what comes with that. */
#ifndef _IBTL_REJECT_H
#define _IBTL_REJECT_H

#include <ibtl/path.h>

/* Those below 1000 travel in a REJ. */
typedef enum {
	IBT_CM_SUCCESS			= 0,
	IBT_CM_NO_CHAN			= 1,
	IBT_CM_NO_EEC			= 2,
	IBT_CM_NO_RESC			= 3,
	IBT_CM_TIMEOUT			= 4,
	IBT_CM_NOT_SUPPORTED		= 5,
	IBT_CM_INVALID_CID		= 6,
	IBT_CM_INVALID_COMM_INS		= 7,
	IBT_CM_INVALID_SID		= 8,
	IBT_CM_INVALID_SRV_TYPE		= 9,
	IBT_CM_CONN_STALE		= 10,
	IBT_CM_INVALID_RDC		= 11,
	IBT_CM_PRIM_GID			= 12,
	IBT_CM_PRIM_LID			= 13,
	IBT_CM_INVALID_PRIM_SL		= 14,
	IBT_CM_INVALID_PRIM_TC		= 15,
	IBT_CM_INVALID_PRIM_HOP		= 16,
	IBT_CM_INVALID_PRIM_RATE	= 17,
	IBT_CM_ALT_GID			= 18,
	IBT_CM_ALT_LID			= 19,
	IBT_CM_INVALID_ALT_SL		= 20,
	IBT_CM_INVALID_ALT_TC		= 21,
	IBT_CM_INVALID_ALT_HOP		= 22,
	IBT_CM_INVALID_ALT_RATE		= 23,
	IBT_CM_REDIRECT_CM		= 24,
	IBT_CM_PORT_REDIRECT		= 25,
	IBT_CM_INVALID_MTU		= 26,
	IBT_CM_INSUFF_RESOURCE		= 27,
	IBT_CM_CONSUMER			= 28,
	IBT_CM_RNR_RETRY_CNT_REJ	= 29,
	IBT_CM_DUP_COM_ID		= 30,
	IBT_CM_CLASS_NO_SUPPORT		= 31,
	IBT_CM_INVALID_PRIM_FLOW	= 32,
	IBT_CM_INVALID_ALT_FLOW		= 33,
	IBT_CM_DUP_CONN_REQ		= 1000,
	IBT_CM_ABORT			= 1001,
	IBT_CM_CI_FAILURE		= 1002,
	IBT_CM_CHAN_INVALID_STATE	= 1003,
	IBT_CM_RDMA_IP			= 1004,
} ibt_cm_reason_t;

#define IBT_CM_ADDL_REJ_LEN	72
#define IBT_CM_SIDR_CP_LEN	72
#define IBT_CM_APR_ADDL_LEN	72

/* Where the peer should ask instead. */
struct ibt_redirect_info {
	ib_gid_t rdi_gid;
	u8 rdi_tclass;
	u8 rdi_sl:4;
	uint_t rdi_flow:20;
	ib_lid_t rdi_dlid;
	ib_qpn_t rdi_qpn;
	ib_qkey_t rdi_qkey;
	ib_pkey_t rdi_pkey;
};

typedef struct ibt_redirect_info ibt_redirect_info_t;

struct ibt_ari_con {
	u8 rej_ari_len;
	u8 rej_ari[IBT_CM_ADDL_REJ_LEN];
};

typedef struct ibt_ari_con ibt_ari_con_t;

typedef u8 ibt_ari_ip_reason_t;
#define IBT_ARI_IP_UNSPECIFIED		0
#define IBT_ARI_IP_MAJOR_VERSION	1
#define IBT_ARI_IP_MINOR_VERSION	2
#define IBT_ARI_IP_IPV			3
#define IBT_ARI_IP_SRC_ADDR		4
#define IBT_ARI_IP_DST_ADDR		5
#define IBT_ARI_IP_UNKNOWN_ADDR		6

/* ibtl never fills this in. */
struct ibt_ari_ip {
	ibt_ip_addr_t ip_suggested_addr;
	bool ip_suggested;
	ibt_ari_ip_reason_t ip_reason;
	u8 ip_suggested_version:4;
};

typedef struct ibt_ari_ip ibt_ari_ip_t;

/* The reason says which member is meant. */
typedef union ibt_arej_info {
	ibt_ari_con_t ari_consumer;
	ib_gid_t ari_gid;
	ib_lid_t ari_lid;
	u8 ari_sl:4;
	u8 ari_tclass;
	u8 ari_hop;
	uint_t ari_flow:20;
	ibt_srate_t ari_rate;
	ib_mtu_t ari_mtu;
	ibt_redirect_info_t ari_redirect;
	ibt_ari_ip_t ari_ip;
} ibt_arej_info_t;

/**
 * ibt_cm_reason_name() - name the reason of a refusal
 * @reason: the reason
 *
 * Context: Any.
 * Return: The constant's name, such as "IBT_CM_INVALID_SID", or "unknown".
 */
const char *ibt_cm_reason_name(ibt_cm_reason_t reason);

#endif /* _IBTL_REJECT_H */
