/* SPDX-License-Identifier: GPL-2.0-only */
/* Multicast groups. ibtl.ko attaches and detaches channels, and ibtl_sa.ko has the other calls. */
#ifndef _IBTL_MULTICAST_H
#define _IBTL_MULTICAST_H

#include <linux/module.h>
#include <ibtl/address.h>
#include <ibtl/status.h>

#define IB_MC_SCOPE_SUBNET_LOCAL	0x2
#define IB_MC_SCOPE_SITE_LOCAL		0x5
#define IB_MC_SCOPE_ORG_LOCAL		0x8
#define IB_MC_SCOPE_GLOBAL		0xe

#define IB_MC_JSTATE_FULL		0x1
#define IB_MC_JSTATE_NON		0x2
#define IB_MC_JSTATE_SEND_ONLY_NON	0x4

#define IB_MC_QPN			0xffffff
#define IB_LID_MC_FIRST			0xc000
#define IB_LID_MC_LAST			0xfffe

/* The top 32 bits of gid_prefix. */
#define IB_MCGID_PREFIX			0xff000000
#define IB_MCGID_TRANSIENT_FLAG		0x100000
#define IB_MCGID_IPV4_PREFIX		0xff10401b
#define IB_MCGID_IPV6_PREFIX		0xff10601b
#define IB_MCGID_SA_PREFIX		0xff10a01b

/**
 * struct ibt_mcg_attr - a group to join or to look for
 * @mc_mgid: its GID. On InfiniBand, one that is not multicast has the subnet manager pick one.
 *	On RoCE it is an IPv6 group, or an IPv4 one as ::ffff:a.b.c.d
 * @mc_pgid: the local GID that becomes the member; zero for the one that asks
 * @mc_qkey: its Q_Key
 * @mc_pkey: its partition
 * @mc_mtu_req: what its MTU must satisfy, unless that is 0
 * @mc_rate_req: likewise its rate
 * @mc_pkt_lt_req: likewise its packets' lifetime, in microseconds
 * @mc_flow: its flow label
 * @mc_hop: its hop limit, or 0
 * @mc_tclass: its traffic class
 * @mc_sl: its service level
 * @mc_scope: one of IB_MC_SCOPE_*, or 0
 * @mc_join_state: IB_MC_JSTATE_* bits. Only a full member creates a group
 * @mc_mlid: its LID, or 0
 * @mc_opaque1: its second name
 */
struct ibt_mcg_attr {
	ib_gid_t mc_mgid;
	ib_gid_t mc_pgid;
	ib_qkey_t mc_qkey;
	ib_pkey_t mc_pkey;
	ibt_mtu_req_t mc_mtu_req;
	ibt_srate_req_t mc_rate_req;
	ibt_pkt_lt_req_t mc_pkt_lt_req;
	uint_t mc_flow:20;
	u8 mc_hop;
	u8 mc_tclass;
	u8 mc_sl:4;
	u8 mc_scope:4;
	u8 mc_join_state:4;
	union {
		ib_lid_t mc_mlid;
		ib_lid_t mc_opaque1;
	};
};

typedef struct ibt_mcg_attr ibt_mcg_attr_t;

/**
 * struct ibt_mcg_info - a group
 * @mc_adds_vect: to send to it, give this to ibt_modify_ud_dest() with @mc_qkey and %IB_MC_QPN.
 *	av_dgid is the group's GID, and av_dlid its LID
 * @mc_mtu: its MTU
 * @mc_qkey: its Q_Key
 * @mc_pkey_ix: the slot of its partition, or 0 if the port is not in it
 * @mc_scope: its scope
 * @mc_pkt_lt: its packets' lifetime, as an exponent
 * @mc_opaque2: its second name
 */
struct ibt_mcg_info {
	ibt_adds_vect_t mc_adds_vect;
	ib_mtu_t mc_mtu;
	ib_qkey_t mc_qkey;
	u16 mc_pkey_ix;
	u8 mc_scope:4;
	union {
		clock_t mc_pkt_lt;
		clock_t mc_opaque2;
	};
};

typedef struct ibt_mcg_info ibt_mcg_info_t;

typedef void (*ibt_mcg_handler_t)(void *arg, ibt_status_t status, ibt_mcg_info_t *info);

/**
 * ibt_join_mcg() - make a port a member of a group, which is created if need be
 * @via: a GID of an active port. On RoCE, an address of the group's family in the initial namespace
 * @attr: the group; it is copied. The Q_Key, P_Key, class, flow label and service level must be
 *	those of an existing group, even if they are 0; ibt_query_mcg() tells them
 * @info: receives the group. With a handler it must last until that is called
 * @fn: NULL to wait. Else, after success, it gets the outcome once, in a thread where it may sleep
 * @arg: passed to it
 *
 * Each join needs a leave. The port stays a member while any user of the host has joined. When the
 * subnet manager forgets the member, ibtl joins again. The group may then have another LID, so on
 * %IBT_EVENT_PORT_UP and %IBT_CLNT_REREG_EVENT join, attach and leave once more. If the calling
 * module is unloaded first, ibtl logs that and leaves.
 *
 * Context: Sleeps for up to 10 s, and the caller must not hold RTNL. With @fn it does not sleep.
 * Return: %IBT_SUCCESS; %IBT_MCG_RECORDS_NOT_FOUND (there is no such group and it cannot be made,
 * or it has other attributes); %IBT_NOT_SUPPORTED (iWARP, or no group is named on RoCE);
 * %IBT_INVALID_PARAM (no active port has the GID, or the P_Key or the join state is 0); or a
 * failure of a query, as for ibt_get_paths().
 */
ibt_status_t ibt_join_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, ibt_mcg_info_t *info,
			  ibt_mcg_handler_t fn, void *arg);

/**
 * ibt_leave_mcg() - undo one join that the calling module made
 * @via: the GID that joined
 * @mgid: the group
 * @member: the join's mc_pgid, or zero
 * @join_state: it undoes the oldest join with this state, or else with any
 *
 * It detaches no channel. It also succeeds when the port is down or the HCA has gone.
 *
 * Context: Sleeps, but waits for no reply. The caller must not hold RTNL.
 * Return: %IBT_SUCCESS, %IBT_MC_MGID_INVALID (not multicast), or %IBT_MC_GROUP_INVALID (there is
 * no such join).
 */
ibt_status_t ibt_leave_mcg(ib_gid_t via, ib_gid_t mgid, ib_gid_t member, u8 join_state);

/* Direct calls of those two come here, so that ibtl knows the calling module. */
ibt_status_t __ibt_join_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, ibt_mcg_info_t *info,
			    ibt_mcg_handler_t fn, void *arg, struct module *owner);
ibt_status_t __ibt_leave_mcg(ib_gid_t via, ib_gid_t mgid, ib_gid_t member, u8 join_state,
			     struct module *owner);
#define ibt_join_mcg(...) __ibt_join_mcg(__VA_ARGS__, THIS_MODULE)
#define ibt_leave_mcg(...) __ibt_leave_mcg(__VA_ARGS__, THIS_MODULE)

/**
 * ibt_query_mcg() - list the groups of an InfiniBand subnet
 * @via: a GID of an active port
 * @attr: they must match its members that are not 0; NULL for all groups
 * @max: how many are wanted; 0 for all
 * @list: receives an array for ibt_free_mcg_info(), or NULL
 * @count: receives its length
 *
 * Context: Sleeps for up to 10 s.
 * Return: %IBT_SUCCESS, %IBT_MCG_RECORDS_NOT_FOUND, %IBT_NOT_SUPPORTED (not InfiniBand),
 * %IBT_INVALID_PARAM, or a failure of a query, as for ibt_get_paths().
 */
ibt_status_t ibt_query_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, uint_t max, ibt_mcg_info_t **list,
			   uint_t *count);

/**
 * ibt_free_mcg_info() - free the result of ibt_query_mcg()
 * @list: the array, or NULL
 * @count: ignored
 *
 * Context: Sleeps.
 */
void ibt_free_mcg_info(ibt_mcg_info_t *list, uint_t count);

/**
 * ibt_attach_mcg() - let a UD channel receive what is sent to a group
 * @chan: the channel. It cannot be freed while it is attached
 * @info: the group; only av_dgid and av_dlid count. Nothing arrives unless the port has joined
 *
 * Attaching again needs no second detach. If the group's LID is new, it replaces the old one.
 *
 * Context: Device.
 * Return: %IBT_SUCCESS, %IBT_CHAN_HDL_INVALID, %IBT_CHAN_SRV_TYPE_INVALID, %IBT_MC_MGID_INVALID,
 * %IBT_MC_MLID_INVALID, %IBT_NOT_SUPPORTED (no %IBT_HCA_UD_MULTICAST), %IBT_INSUFF_RESOURCE (a
 * limit of the HCA), %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_attach_mcg(ibt_channel_hdl_t chan, ibt_mcg_info_t *info);

/**
 * ibt_detach_mcg() - undo ibt_attach_mcg()
 * @chan: the channel
 * @info: the group. With a LID that a later attach has replaced, nothing happens
 *
 * Context: Device.
 * Return: %IBT_MC_MGID_INVALID if the channel is not attached, %IBT_FAILURE if the driver refuses,
 * else as ibt_attach_mcg().
 */
ibt_status_t ibt_detach_mcg(ibt_channel_hdl_t chan, ibt_mcg_info_t *info);

#endif /* _IBTL_MULTICAST_H */
