// SPDX-License-Identifier: GPL-2.0-only
/* Between a client's terms for a group and the SA's record, and listing a subnet's groups. */

#include <linux/slab.h>

#include "sa/group.h"

/* Returns the component mask of the attributes that are not 0. */
u64 sa_describe_wanted_group(const struct ibt_mcg_attr *attr, struct ibt_sa_mcmember_record *like)
{
	const u64 lifetime = SA_MC_COMPMASK_PKTLTSELECTOR | SA_MC_COMPMASK_PKTLT;

	*like = (struct ibt_sa_mcmember_record){
		.MGID = attr->mc_mgid,
		.PortGID = attr->mc_pgid,
		.Q_Key = attr->mc_qkey,
		.MLID = attr->mc_mlid,
		.MTUSelector = attr->mc_mtu_req.r_selector,
		.MTU = attr->mc_mtu_req.r_mtu,
		.TClass = attr->mc_tclass,
		/* OpenSM refuses the key of a limited member. */
		.P_Key = attr->mc_pkey | SA_FULL_MEMBER,
		.RateSelector = attr->mc_rate_req.r_selector,
		.Rate = attr->mc_rate_req.r_srate,
		.PacketLifeTimeSelector = attr->mc_pkt_lt_req.p_selector,
		.PacketLifeTime = sa_lifetime(attr->mc_pkt_lt_req.p_pkt_lt),
		.SL = attr->mc_sl,
		.FlowLabel = attr->mc_flow,
		.HopLimit = attr->mc_hop,
		.Scope = attr->mc_scope,
		.JoinState = attr->mc_join_state,
	};
	return (ibtl_gid_is_zero(&like->MGID) ? 0 : SA_MC_COMPMASK_MGID) |
	       (ibtl_gid_is_zero(&like->PortGID) ? 0 : SA_MC_COMPMASK_PORTGID) |
	       (like->Q_Key ? SA_MC_COMPMASK_QKEY : 0) |
	       (like->MLID ? SA_MC_COMPMASK_MLID : 0) |
	       (like->MTU ? SA_MC_COMPMASK_MTUSELECTOR | SA_MC_COMPMASK_MTU : 0) |
	       (like->TClass ? SA_MC_COMPMASK_TCLASS : 0) |
	       (attr->mc_pkey ? SA_MC_COMPMASK_PKEY : 0) |
	       (like->Rate ? SA_MC_COMPMASK_RATESELECTOR | SA_MC_COMPMASK_RATE : 0) |
	       (attr->mc_pkt_lt_req.p_pkt_lt ? lifetime : 0) |
	       (like->SL ? SA_MC_COMPMASK_SL : 0) |
	       (like->FlowLabel ? SA_MC_COMPMASK_FLOWLABEL : 0) |
	       (like->HopLimit ? SA_MC_COMPMASK_HOPLIMIT : 0) |
	       (like->Scope ? SA_MC_COMPMASK_SCOPE : 0) |
	       (like->JoinState ? SA_MC_COMPMASK_JOINSTATE : 0);
}

bool sa_group_is_valid(const struct ibt_sa_mcmember_record *group)
{
	return sa_is_multicast(group->MGID) && group->MLID >= IB_LID_MC_FIRST &&
	       group->MLID <= IB_LID_MC_LAST && group->MTU >= IB_MTU_256 &&
	       group->MTU <= IB_MTU_4096;
}

void sa_describe_group(const struct ibt_sa_mcmember_record *group, struct ibt_gid member,
		       const struct ibtl_gid_slot *slot, struct ibt_mcg_info *info)
{
	*info = (struct ibt_mcg_info){
		.mc_adds_vect = {
			.av_dgid = group->MGID,
			.av_sgid = member,
			.av_srate = group->Rate,
			.av_srvl = group->SL,
			.av_flow = group->FlowLabel,
			.av_tclass = group->TClass,
			.av_hop = group->HopLimit,
			.av_port_num = slot->port,
			.av_send_grh = true,
			.av_dlid = group->MLID,
			.av_sgid_ix = slot->index,
		},
		.mc_mtu = group->MTU,
		.mc_qkey = group->Q_Key,
		.mc_scope = group->Scope,
		.mc_pkt_lt = group->PacketLifeTime,
	};
	ibt_find_partition_byguid(slot->guid, slot->port, group->P_Key, &info->mc_pkey_ix);
}

static ibt_status_t fetch_groups(const struct ibtl_gid_slot *slot, const struct ibt_mcg_attr *attr,
				 struct sa_table *table)
{
	struct ibt_sa_mcmember_record like;
	const struct sa_request request = {
		.method = IB_SA_METHOD_GET_TABLE,
		.attr_id = SA_MCMEMBERRECORD_ATTRID,
		.mask = sa_describe_wanted_group(attr, &like),
		.template = &like,
		.began = sa_now(),
	};
	struct ibt_sa_mcmember_record *groups;
	struct sa_port *port;
	u32 i, valid = 0;
	ibt_status_t status = sa_enter_port(slot->guid, slot->port, &port);

	if (status)
		return status;
	status = sa_query(port, &request, table);
	sa_port_leave(port);

	groups = table->records;
	for (i = 0; i < table->count; i++)
		if (sa_group_is_valid(&groups[i]))
			groups[valid++] = groups[i];
	table->count = valid;
	if (valid)
		return IBT_SUCCESS;
	kvfree(groups);
	return status ?: IBT_MCG_RECORDS_NOT_FOUND;
}

ibt_status_t ibt_query_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, uint_t max, ibt_mcg_info_t **list,
			   uint_t *count)
{
	static const struct ibt_mcg_attr any;
	struct ibt_sa_mcmember_record *groups;
	struct ibtl_gid_slot slot;
	struct sa_table table;
	ibt_status_t status;
	u32 i, kept;

	might_sleep();
	if (!list || !count)
		return IBT_INVALID_PARAM;

	*list = NULL;
	*count = 0;
	if (!ibtl_locate_gid(via, 0, &slot))
		return IBT_INVALID_PARAM;
	status = fetch_groups(&slot, attr ?: &any, &table);
	if (status)
		return status;

	groups = table.records;
	kept = min_not_zero(max, table.count);
	*list = kvmalloc_array(kept, sizeof(**list), GFP_KERNEL | __GFP_NOWARN);
	if (*list) {
		for (i = 0; i < kept; i++)
			sa_describe_group(&groups[i], via, &slot, &(*list)[i]);
		*count = kept;
	}
	kvfree(groups);
	return *list ? IBT_SUCCESS : IBT_INSUFF_KERNEL_RESOURCE;
}

void ibt_free_mcg_info(ibt_mcg_info_t *list, uint_t count)
{
	kvfree(list);
}
