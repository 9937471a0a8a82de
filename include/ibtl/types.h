/* SPDX-License-Identifier: GPL-2.0-only */
/* Scalars, GIDs and handles. */
#ifndef _IBTL_TYPES_H
#define _IBTL_TYPES_H

#include <linux/device.h>
#include <linux/types.h>
#include <rdma/ib_verbs.h>

typedef unsigned int uint_t;
typedef struct device dev_info_t;

typedef u64 ib_guid_t;
typedef u64 ib_sn_prefix_t;
typedef u64 ib_memlen_t;
typedef u64 ib_svc_id_t;
typedef u64 ib_vaddr_t;
typedef u32 ibt_lkey_t;
typedef u32 ibt_rkey_t;
typedef u32 ib_msglen_t;
typedef u32 ib_qkey_t;
typedef u32 ib_qpn_t;
typedef u16 ib_lid_t;
typedef u16 ib_pkey_t;
typedef u16 ib_pkey_cntr_t;
typedef u16 ib_qkey_cntr_t;
typedef u8 ib_path_bits_t;

/* Only RC and UD channels exist. */
typedef u8 ibt_tran_srv_t;
#define IBT_RC_SRV		0
#define IBT_UC_SRV		1
#define IBT_RD_SRV		2
#define IBT_UD_SRV		3
#define IBT_RAWIP_SRV		4
#define IBT_RAWETHER_SRV	5
#define IBT_RFCI_SRV		6
#define IBT_FCMD_SRV		7
#define IBT_FEXCH_SRV		8

/* An exponent: the time is 4.096 us times 2 to this power. */
typedef u8 ib_time_t;
#define IB_TIME_EXP_MASK	0x3f

/* IB_MTU_256 and IB_MTU_512 are ib_core's own. */
typedef enum ib_mtu ib_mtu_t;
#define IB_MTU_NOT_SPECIFIED	((ib_mtu_t)0)
#define IB_MTU_1K		IB_MTU_1024
#define IB_MTU_2K		IB_MTU_2048
#define IB_MTU_4K		IB_MTU_4096

#define IB_GID_DEFAULT_PREFIX	0xfe80000000000000ULL

/*
 * A GID, as two numbers in host order. The short names are members and not
 * macros, because <rdma/ib_smi.h> has a gid_prefix too.
 */
typedef struct ibt_gid {
	union {
		union {
			struct {
				ib_sn_prefix_t ugid_prefix;
				ib_guid_t ugid_guid;
			} ucast_gid;
			struct {
				u32 mcast_gid_prefix;
				u8 mcast_gid_bytes[12];
			} mcast_gid;
		} gid;
		struct {
			ib_sn_prefix_t gid_prefix;
			ib_guid_t gid_guid;
		};
		struct {
			u32 mgid_prefix;
			u8 mgid_bytes[12];
		};
	};
} ib_gid_t;

typedef struct ibtl_client *ibt_clnt_hdl_t;
typedef struct ibtl_handle *ibt_hca_hdl_t;
typedef struct ibtl_channel *ibt_channel_hdl_t;
typedef struct ibtl_cq *ibt_cq_hdl_t;
typedef struct ibtl_srq *ibt_srq_hdl_t;
typedef struct ibtl_pd *ibt_pd_hdl_t;
typedef struct ibtl_mr *ibt_mr_hdl_t;
typedef struct ibtl_mapping *ibt_mi_hdl_t;
typedef struct ibt_ud_dest *ibt_ud_dest_hdl_t;

/* From host order to big-endian, and back. */
#define h2b16(value) cpu_to_be16(value)
#define h2b32(value) cpu_to_be32(value)
#define h2b64(value) cpu_to_be64(value)
#define b2h16(value) be16_to_cpu(value)
#define b2h32(value) be32_to_cpu(value)
#define b2h64(value) be64_to_cpu(value)

#endif /* _IBTL_TYPES_H */
