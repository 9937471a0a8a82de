// SPDX-License-Identifier: GPL-2.0-only
/* Paths on InfiniBand, between one pair of GIDs. */

#include <linux/slab.h>

#include "port/gid_table.h"
#include "sa/path.h"

#define MAX_LIFETIME 20		/* 4.3 s; a connection's timers are multiples of it */

#define ALWAYS_SENT (SA_PR_COMPMASK_SGID | SA_PR_COMPMASK_DGID | SA_PR_COMPMASK_REVERSIBLE | \
		     SA_PR_COMPMASK_NUMBPATH)

/* The value's bit in a component mask follows that of its selector. */
static u64 selected(u64 selector_bit, ibt_selector_t selector, bool has_value)
{
	if (has_value)
		return selector_bit | selector_bit << 1;
	return selector == IBT_BEST ? selector_bit : 0;
}

/* Returns the component mask. */
static u64 describe_wanted_path(const struct sa_search *search, u16 pkey,
				struct ibt_sa_path_record *like)
{
	bool best = search->flags & IBT_PATH_PERF;

	/* With its own key a limited member would get nothing. */
	like->P_Key = pkey | SA_FULL_MEMBER;
	like->Reversible = true;
	like->FlowLabel = search->flow;
	like->HopLimit = search->hop_limit;
	like->TClass = search->tclass;
	like->SL = search->sl;
	like->Mtu = search->mtu.r_mtu;
	like->MtuSelector = best && !like->Mtu ? IBT_BEST : search->mtu.r_selector;
	like->Rate = search->rate.r_srate;
	like->RateSelector = best && !like->Rate ? IBT_BEST : search->rate.r_selector;
	like->PacketLifeTime = sa_lifetime(search->lifetime.p_pkt_lt);
	like->PacketLifeTimeSelector =
		best && !search->lifetime.p_pkt_lt ? IBT_BEST : search->lifetime.p_selector;

	return ALWAYS_SENT |
	       (pkey ? SA_PR_COMPMASK_PKEY : 0) |
	       (like->FlowLabel ? SA_PR_COMPMASK_FLOWLABEL : 0) |
	       (search->flags & IBT_PATH_HOP ? SA_PR_COMPMASK_HOPLIMIT : 0) |
	       (like->TClass ? SA_PR_COMPMASK_TCLASS : 0) |
	       (like->SL ? SA_PR_COMPMASK_SL : 0) |
	       selected(SA_PR_COMPMASK_MTUSELECTOR, like->MtuSelector, like->Mtu) |
	       selected(SA_PR_COMPMASK_RATESELECTOR, like->RateSelector, like->Rate) |
	       selected(SA_PR_COMPMASK_PKTLTSELECTOR, like->PacketLifeTimeSelector,
			search->lifetime.p_pkt_lt);
}

/* False if the record is of no use. */
static bool convert_record(struct sa_port *port, const struct ibt_sa_path_record *record,
			   struct ibt_path_info *path)
{
	struct ibt_cep_path *cep = &path->pi_prim_cep_path;
	struct ibt_adds_vect *av = &cep->cep_adds_vect;
	struct sa_port_state state = sa_port_state(port);

	if (record->PacketLifeTime > MAX_LIFETIME || record->Mtu < IB_MTU_256 ||
	    record->Mtu > IB_MTU_4096 || !record->Rate || !record->DLID ||
	    ibt_find_partition_byguid(port->guid, port->num, record->P_Key, &cep->cep_pkey_ix))
		return false;

	path->pi_hca_guid = port->guid;
	path->pi_path_mtu = record->Mtu;
	path->pi_prim_pkt_lt = record->PacketLifeTime;
	cep->cep_hca_port_num = port->num;
	av->av_port_num = port->num;
	av->av_dlid = record->DLID;
	av->av_src_path = record->SLID & (BIT(state.lmc) - 1);
	av->av_srate = record->Rate;
	av->av_srvl = record->SL;
	av->av_flow = record->FlowLabel;
	av->av_tclass = record->TClass;
	av->av_hop = record->HopLimit;
	return true;
}

static bool is_known(const struct sa_search *search, const struct ibt_path_info *path)
{
	const struct ibt_adds_vect *known, *av = &path->pi_prim_cep_path.cep_adds_vect;
	const struct ibt_path_info *other;

	for (other = search->paths; other < search->paths + search->found; other++) {
		known = &other->pi_prim_cep_path.cep_adds_vect;
		if (ibtl_gid_equal(&known->av_sgid, &av->av_sgid) &&
		    ibtl_gid_equal(&known->av_dgid, &av->av_dgid) &&
		    known->av_dlid == av->av_dlid && known->av_src_path == av->av_src_path &&
		    known->av_srvl == av->av_srvl && other->pi_sid == path->pi_sid &&
		    other->pi_prim_cep_path.cep_pkey_ix == path->pi_prim_cep_path.cep_pkey_ix)
			return true;
	}
	return false;
}

/* Asks for @limit paths, and keeps the new ones while there is room. */
void sa_add_ib_paths(struct sa_search *search, struct sa_port *port, struct ibt_gid sgid,
		     u16 sgid_index, const struct sa_destination *destination, u32 limit)
{
	struct ibt_sa_path_record *records, like = { .SGID = sgid, .DGID = destination->gid };
	const struct sa_request request = {
		.method = limit == 1 ? IB_MGMT_METHOD_GET : IB_SA_METHOD_GET_TABLE,
		.attr_id = SA_PATHRECORD_ATTRID,
		.mask = describe_wanted_path(search, destination->pkey, &like),
		.template = &like,
		.began = search->began,
	};
	struct ibt_path_info path = {};
	struct ibt_adds_vect *av = &path.pi_prim_cep_path.cep_adds_vect;
	struct sa_table table;
	u32 i;

	like.NumbPath = min_t(u32, limit, SA_MAX_PATHS);
	sa_note_failure(search, sa_query(port, &request, &table));

	av->av_sgid = sgid;
	av->av_sgid_ix = sgid_index;
	av->av_dgid = destination->gid;
	av->av_send_grh = sgid.gid_prefix != destination->gid.gid_prefix;
	if (destination->service) {
		path.pi_sid = destination->service->ServiceID;
		sa_get_service_data(destination->service, &path.pi_sdata);
	}

	records = table.records;
	for (i = 0; i < table.count && limit && search->found < search->max; i++) {
		if (!convert_record(port, &records[i], &path) || is_known(search, &path))
			continue;
		search->paths[search->found++] = path;
		limit--;
	}
	kvfree(records);
}
