/* SPDX-License-Identifier: GPL-2.0-only */
/* Where packets go. */
#ifndef _IBTL_ADDRESS_H
#define _IBTL_ADDRESS_H

#include <ibtl/path.h>
#include <ibtl/types.h>

/**
 * struct ibt_adds_vect - an address vector
 * @av_dgid: the peer's GID, with a GRH. On RoCE ibtl finds its MAC address
 * @av_sgid: the source GID, which queries fill in. On RoCE it decides unless it is zero:
 *	ibtl takes @av_sgid_ix if that slot holds it, else the best slot that does in the
 *	initial namespace, or gives %IBT_SGID_INVALID. Other link layers ignore it
 * @av_srate: the static rate
 * @av_srvl: the service level
 * @av_flow: the flow label, with a GRH
 * @av_tclass: the traffic class, with a GRH
 * @av_hop: the hop limit, with a GRH. On RoCE the route decides it
 * @av_port_num: the local port. A connected channel uses its own instead
 * @av_send_grh: packets have a GRH. On RoCE they always do
 * @av_dlid: the peer's LID, on InfiniBand
 * @av_src_path: the low bits of the source LID, on InfiniBand
 * @av_sgid_ix: the slot of the source GID, with a GRH; ib_core takes up to 255
 */
struct ibt_adds_vect {
	ib_gid_t av_dgid;
	ib_gid_t av_sgid;
	ibt_srate_t av_srate;
	u8 av_srvl:4;
	uint_t av_flow:20;
	u8 av_tclass;
	u8 av_hop;
	u32 av_port_num;
	bool av_send_grh;
	ib_lid_t av_dlid;
	ib_path_bits_t av_src_path;
	u16 av_sgid_ix;
};

typedef struct ibt_adds_vect ibt_adds_vect_t;

/**
 * struct ibt_cep_path - one path of a connected channel
 * @cep_adds_vect: the peer
 * @cep_pkey_ix: the slot of the P_Key
 * @cep_hca_port_num: the local port
 * @cep_timeout: how long to wait for an acknowledgment; 0 is for ever, and 31 the most
 * @cep_cm_opaque1: its second name
 */
struct ibt_cep_path {
	ibt_adds_vect_t cep_adds_vect;
	u16 cep_pkey_ix;
	u32 cep_hca_port_num;
	union {
		ib_time_t cep_timeout;
		ib_time_t cep_cm_opaque1;
	};
};

typedef struct ibt_cep_path ibt_cep_path_t;

#endif /* _IBTL_ADDRESS_H */
