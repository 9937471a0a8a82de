/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of a port. */
#ifndef _IBTL_PORT_ATTR_H
#define _IBTL_PORT_ATTR_H

#include <ibtl/types.h>

/* A port is IBT_PORT_UNKNOWN until the driver first answers for it. */
typedef enum {
	IBT_PORT_UNKNOWN	= 0,
	IBT_PORT_DOWN		= 1,
	IBT_PORT_INIT		= 2,
	IBT_PORT_ARM		= 3,
	IBT_PORT_ACTIVE		= 4,
} ibt_port_state_t;

typedef u8 ib_port_phys_state_t;
#define IBT_PORT_PHYS_STATE_SLEEP	1
#define IBT_PORT_PHYS_STATE_POLLING	2
#define IBT_PORT_PHYS_STATE_DISABLED	3
#define IBT_PORT_PHYS_STATE_TRAINING	4
#define IBT_PORT_PHYS_STATE_UP		5
#define IBT_PORT_PHYS_STATE_RECOVERY	6
#define IBT_PORT_PHYS_STATE_TEST	7

typedef enum {
	IBT_PORT_CAP_NO_FLAGS		= 0,
	IBT_PORT_CAP_SM			= 0x1,
	IBT_PORT_CAP_SM_DISABLED	= 0x2,
	IBT_PORT_CAP_SNMP_TUNNEL	= 0x4,
	IBT_PORT_CAP_DM			= 0x8,
	IBT_PORT_CAP_VENDOR		= 0x10,
	IBT_PORT_CAP_CLNT_REREG		= 0x20,
} ibt_port_caps_t;

/* These are ib_core's codes, and so is any that a later kernel adds. */
typedef u8 ib_link_width_t;
#define IBT_LINK_WIDTH_1X	1
#define IBT_LINK_WIDTH_4X	2
#define IBT_LINK_WIDTH_8X	4
#define IBT_LINK_WIDTH_12X	8
#define IBT_LINK_WIDTH_2X	16

typedef u16 ib_link_speed_t;
#define IBT_LINK_SPEED_SDR	1
#define IBT_LINK_SPEED_DDR	2
#define IBT_LINK_SPEED_QDR	4
#define IBT_LINK_SPEED_FDR10	8
#define IBT_LINK_SPEED_FDR	16
#define IBT_LINK_SPEED_EDR	32
#define IBT_LINK_SPEED_HDR	64
#define IBT_LINK_SPEED_NDR	128
#define IBT_LINK_SPEED_XDR	256

/* The bits of p_init_type_reply: what the subnet manager did when the port came up. */
#define SM_INIT_TYPE_REPLY_NO_LOAD_REPLY	0x1
#define SM_INIT_TYPE_PRESERVE_CONTENT_REPLY	0x2
#define SM_INIT_TYPE_PRESERVE_PRESENCE_REPLY	0x4

/**
 * struct ibt_hca_portinfo - a port at one moment
 * @p_base_lid: 0 unless the port is armed or active, and if it exceeds 16 bits
 * @p_qkey_violations: a count, which stops at 65535
 * @p_pkey_violations: a count, which stops at 65535
 * @p_sm_sl: the service level towards the subnet manager
 * @p_phys_state: one of IBT_PORT_PHYS_STATE_*
 * @p_sm_lid: the subnet manager's LID; 0 if it exceeds 16 bits
 * @p_linkstate: the logical state
 * @p_port_num: the port
 * @p_width_supported: as @p_width_active, since ib_core knows no more
 * @p_width_enabled: as @p_width_active
 * @p_width_active: one of IBT_LINK_WIDTH_*
 * @p_mtu: the maximum MTU on InfiniBand, the active one elsewhere
 * @p_lmc: the port answers to 2 to this power LIDs
 * @p_speed_supported: as @p_speed_active, since ib_core knows no more
 * @p_speed_enabled: as @p_speed_active
 * @p_speed_active: one of IBT_LINK_SPEED_*
 * @p_sgid_tbl: the GIDs, at ib_core's indexes; an empty slot is all zero
 * @p_sgid_tbl_sz: its slots, empty ones too; may be 0
 * @p_pkey_tbl_sz: the slots of @p_pkey_tbl, empty ones too; may be 0
 * @p_def_pkey_ix: the first full member's slot; 0 if none, or if not active
 * @p_pkey_tbl: the P_Keys; an empty slot is 0x0000 or 0x8000
 * @p_max_vl: the VLCap code: 1 to 5 stand for 1, 2, 4, 8 and 15 lanes
 * @p_init_type_reply: PortInfo's InitTypeReply
 * @p_subnet_timeout: an exponent
 * @p_capabilities: IBT_PORT_CAP_* bits, which are not PortInfo's
 * @p_msg_sz: the largest message, in bytes
 */
struct ibt_hca_portinfo {
	ib_lid_t p_base_lid;
	ib_qkey_cntr_t p_qkey_violations;
	ib_pkey_cntr_t p_pkey_violations;
	u8 p_sm_sl:4;
	ib_port_phys_state_t p_phys_state;
	ib_lid_t p_sm_lid;
	ibt_port_state_t p_linkstate;
	u32 p_port_num;
	ib_link_width_t p_width_supported;
	ib_link_width_t p_width_enabled;
	ib_link_width_t p_width_active;
	ib_mtu_t p_mtu;
	u8 p_lmc:3;
	ib_link_speed_t p_speed_supported;
	ib_link_speed_t p_speed_enabled;
	ib_link_speed_t p_speed_active;
	ib_gid_t *p_sgid_tbl;
	uint_t p_sgid_tbl_sz;
	u16 p_pkey_tbl_sz;
	u16 p_def_pkey_ix;
	ib_pkey_t *p_pkey_tbl;
	u8 p_max_vl;
	u8 p_init_type_reply;
	ib_time_t p_subnet_timeout;
	ibt_port_caps_t p_capabilities;
	u32 p_msg_sz;
};

typedef struct ibt_hca_portinfo ibt_hca_portinfo_t;

enum ibt_link_layer {
	IBT_LINK_LAYER_INFINIBAND,
	IBT_LINK_LAYER_OPA,
	IBT_LINK_LAYER_ROCE,
	IBT_LINK_LAYER_IWARP,
	IBT_LINK_LAYER_OTHER,
};

/**
 * struct ibt_port_ext - what Linux knows of a port and illumos does not
 * @link_layer: the kind of port
 * @active_mtu: in bytes
 * @lid: the base LID in all its 32 bits; 0 unless the port is armed or active
 * @has_full_pkey: the P_Key table holds a full member
 * @stale: the last read failed, so the cache holds older data
 * @generation: rises whenever anything cached of the port changes
 */
struct ibt_port_ext {
	enum ibt_link_layer link_layer;
	u32 active_mtu;
	u32 lid;
	bool has_full_pkey;
	bool stale;
	u64 generation;
};

/**
 * struct ibt_sgid_info - an occupied slot of a GID table
 * @gid: its value
 * @type: InfiniBand, RoCE v1 or RoCE v2
 * @ifindex: the interface that it belongs to, or 0
 * @netns: the inode number of that interface's network namespace, or 0
 */
struct ibt_sgid_info {
	ib_gid_t gid;
	enum ib_gid_type type;
	int ifindex;
	u32 netns;
};

#endif /* _IBTL_PORT_ATTR_H */
