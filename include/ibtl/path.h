/* SPDX-License-Identifier: GPL-2.0-only */
/* What a client asks of a path. */
#ifndef _IBTL_PATH_H
#define _IBTL_PATH_H

#include <linux/in6.h>
#include <linux/socket.h>
#include <ibtl/types.h>

typedef enum {
	IBT_GT		= 0,
	IBT_LT		= 1,
	IBT_EQU		= 2,
	IBT_BEST	= 3,
} ibt_selector_t;

typedef enum {
	IBT_PATH_NO_FLAGS	= 0,
	IBT_PATH_APM		= 0x1,
	IBT_PATH_AVAIL		= 0x4,
	IBT_PATH_PERF		= 0x8,
	IBT_PATH_MULTI_SVC_DEST	= 0x10,
	IBT_PATH_HOP		= 0x20,
	IBT_PATH_PKEY		= 0x40,
} ibt_path_flags_t;

typedef enum {
	IBT_SRATE_NOT_SPECIFIED	= 0,
	IBT_SRATE_2		= 2,
	IBT_SRATE_10		= 3,
	IBT_SRATE_30		= 4,
	IBT_SRATE_5		= 5,
	IBT_SRATE_20		= 6,
	IBT_SRATE_40		= 7,
	IBT_SRATE_60		= 8,
	IBT_SRATE_80		= 9,
	IBT_SRATE_120		= 10,
	IBT_SRATE_1X		= IBT_SRATE_2,
	IBT_SRATE_4X		= IBT_SRATE_10,
	IBT_SRATE_12X		= IBT_SRATE_30,
} ibt_srate_t;

typedef enum {
	IBT_NO_SDATA	= 0,
	IBT_SDATA8_0	= 0x1,
	IBT_SDATA8_1	= 0x2,
	IBT_SDATA8_2	= 0x4,
	IBT_SDATA8_3	= 0x8,
	IBT_SDATA8_4	= 0x10,
	IBT_SDATA8_5	= 0x20,
	IBT_SDATA8_6	= 0x40,
	IBT_SDATA8_7	= 0x80,
	IBT_SDATA8_8	= 0x100,
	IBT_SDATA8_9	= 0x200,
	IBT_SDATA8_10	= 0x400,
	IBT_SDATA8_11	= 0x800,
	IBT_SDATA8_12	= 0x1000,
	IBT_SDATA8_13	= 0x2000,
	IBT_SDATA8_14	= 0x4000,
	IBT_SDATA8_15	= 0x8000,
	IBT_SDATA16_0	= 0x10000,
	IBT_SDATA16_1	= 0x20000,
	IBT_SDATA16_2	= 0x40000,
	IBT_SDATA16_3	= 0x80000,
	IBT_SDATA16_4	= 0x100000,
	IBT_SDATA16_5	= 0x200000,
	IBT_SDATA16_6	= 0x400000,
	IBT_SDATA16_7	= 0x800000,
	IBT_SDATA32_0	= 0x1000000,
	IBT_SDATA32_1	= 0x2000000,
	IBT_SDATA32_2	= 0x4000000,
	IBT_SDATA32_3	= 0x8000000,
	IBT_SDATA64_0	= 0x10000000,
	IBT_SDATA64_1	= 0x20000000,
	IBT_SDATA_ALL	= 0x3fffffff,
} ibt_srv_data_flags_t;

typedef struct ibt_mtu_req {
	ib_mtu_t r_mtu;
	ibt_selector_t r_selector;
} ibt_mtu_req_t;

typedef struct ibt_srate_req {
	ibt_srate_t r_srate;
	ibt_selector_t r_selector;
} ibt_srate_req_t;

typedef struct ibt_pkt_lt_req {
	clock_t p_pkt_lt;
	ibt_selector_t p_selector;
} ibt_pkt_lt_req_t;

typedef struct ibt_srv_data {
	u8 s_data8[16];
	u16 s_data16[8];
	u32 s_data32[4];
	u64 s_data64[2];
} ibt_srv_data_t;

/*
 * For ibt_get_paths(). RoCE has no services to look up, and ignores rate, lifetime and hop limit.
 */
typedef struct ibt_path_attr {
	ib_gid_t *pa_dgids;
	ib_gid_t pa_sgid;
	ib_guid_t pa_hca_guid;
	char *pa_sname;
	ib_svc_id_t pa_sid;
	ibt_srv_data_flags_t pa_sd_flags;
	ibt_srv_data_t pa_sdata;
	u32 pa_hca_port_num;
	u8 pa_num_dgids;
	u8 pa_sl:4;
	ibt_mtu_req_t pa_mtu;
	ibt_srate_req_t pa_srate;
	ibt_pkt_lt_req_t pa_pkt_lt;
	uint_t pa_flow:20;
	u8 pa_hop;
	u8 pa_tclass;
	ib_pkey_t pa_pkey;
} ibt_path_attr_t;

typedef u32 in_addr_t;
typedef struct in6_addr in6_addr_t;

typedef struct ibt_ip_addr {
	sa_family_t family;
	union {
		in_addr_t ip4addr;
		in6_addr_t ip6addr;
	} un;
	u32 ip6_scope_id;
} ibt_ip_addr_t;

#endif /* _IBTL_PATH_H */
