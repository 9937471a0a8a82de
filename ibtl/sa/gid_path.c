// SPDX-License-Identifier: GPL-2.0-only
/* Paths to GIDs and services: which pairs of source and destination are tried, in what order. */

#include <linux/slab.h>

#include "port/gid_table.h"
#include "sa/path.h"

struct gid_search {
	struct sa_search search;
	struct ibtl_cm_port_list *sources;
	u32 nsources;
	bool source_is_fixed;
	struct sa_destination *destinations;
	u32 ndestinations;
	bool met_usable_port;
};

static bool names_service(const struct ibt_path_attr *attr)
{
	return attr->pa_sid || (attr->pa_sname && *attr->pa_sname);
}

static bool destinations_are_valid(u32 flags, const struct ibt_path_attr *attr)
{
	u32 i;

	if (!attr->pa_num_dgids)
		return names_service(attr);
	if (!attr->pa_dgids || (flags & IBT_PATH_MULTI_SVC_DEST) ||
	    ((flags & IBT_PATH_APM) && attr->pa_num_dgids > IBT_MAX_SPECIAL_PATHS))
		return false;

	for (i = 0; i < attr->pa_num_dgids; i++)
		if (ibtl_gid_is_zero(&attr->pa_dgids[i]) ||
		    ((flags & IBT_PATH_APM) && sa_is_multicast(attr->pa_dgids[i])))
			return false;
	return true;
}

ibt_status_t sa_check_gid_request(u32 flags, const struct ibt_path_attr *attr, u32 max)
{
	if (!attr || !sa_flags_are_valid(flags, max) || !destinations_are_valid(flags, attr) ||
	    (attr->pa_sname && strnlen(attr->pa_sname, IB_SVC_NAME_LEN) == IB_SVC_NAME_LEN) ||
	    ((flags & IBT_PATH_MULTI_SVC_DEST) && max < 2) ||
	    ((flags & IBT_PATH_PKEY) && attr->pa_pkey && attr->pa_pkey <= IB_PKEY_INVALID_FULL))
		return IBT_INVALID_PARAM;
	return IBT_SUCCESS;
}

/* Version 1 of an address that has been tried would only be silent again. */
static bool has_been_tried(const struct gid_search *s, const struct ibtl_cm_port_list *source)
{
	const struct ibtl_cm_port_list *other;

	for (other = s->sources; other < source; other++)
		if (other->p_hca_guid == source->p_hca_guid &&
		    other->p_port_num == source->p_port_num &&
		    ibtl_gid_equal(&other->p_sgid, &source->p_sgid))
			return true;
	return false;
}

static ibt_status_t try_roce_pair(struct gid_search *s, const struct ibtl_cm_port_list *from,
				  const struct sa_destination *to)
{
	const struct ibt_source *source;
	struct ibtl_source_list list;
	ibt_status_t status;
	u16 index;

	if (to->service || ibtl_gid_is_ipv4(&from->p_sgid) != ibtl_gid_is_ipv4(&to->gid) ||
	    (to->pkey &&
	     ibt_find_partition_byguid(from->p_hca_guid, from->p_port_num, to->pkey, &index)))
		return IBT_PATH_RECORDS_NOT_FOUND;
	status = sa_list_addresses(&init_net, from->p_sgid, 0, &list);
	if (status)
		return status;

	status = IBT_PATH_RECORDS_NOT_FOUND;
	for (source = list.sources; source < list.sources + list.count; source++) {
		if (source->hca_guid != from->p_hca_guid || source->port != from->p_port_num)
			continue;
		if (s->source_is_fixed || sa_is_routed_from(source, to->gid))
			status = sa_add_roce_path(&s->search, &init_net, source, to->gid);
		break;
	}
	kvfree(list.sources);
	return status;
}

static void try_roce_source(struct gid_search *s, const struct ibtl_cm_port_list *source)
{
	struct sa_destination *destination;
	ibt_status_t status;
	u32 i;

	for (i = 0; i < s->ndestinations && s->search.found < s->search.max; i++) {
		destination = &s->destinations[i];
		if (destination->has_roce_path)
			continue;
		status = try_roce_pair(s, source, destination);
		destination->has_roce_path = !status;
		if (status == IBT_INSUFF_KERNEL_RESOURCE || status == IBT_HCA_BUSY_DETACHING)
			sa_note_failure(&s->search, status);
	}
}

/* With only one destination, the sources alone can differ. */
static bool shares_a_port(const struct gid_search *s, const struct sa_port *port,
			  const struct sa_destination *destination)
{
	const struct ibt_path_info *first = s->search.paths;
	const struct ibt_cep_path *cep = &first->pi_prim_cep_path;

	if (!s->search.found)
		return false;
	if (first->pi_hca_guid == port->guid && cep->cep_hca_port_num == port->num)
		return true;
	return s->ndestinations > 1 &&
	       ibtl_gid_equal(&cep->cep_adds_vect.av_dgid, &destination->gid);
}

/* While @sharing, each destination gets only its share of the paths that are still wanted. */
static void try_ib_source(struct gid_search *s, const struct ibtl_cm_port_list *source,
			  struct sa_port *port, bool sharing)
{
	bool apart = sharing && (s->search.flags & IBT_PATH_AVAIL);
	struct sa_search *search = &s->search;
	const struct sa_destination *to;
	u32 i, limit;

	for (i = 0; i < s->ndestinations && search->found < search->max; i++) {
		to = &s->destinations[i];
		if (!sa_is_multicast(to->gid) && to->gid.gid_prefix != source->p_sgid.gid_prefix)
			continue;
		if (apart && shares_a_port(s, port, to))
			continue;

		limit = sharing ? sa_share(search, s->ndestinations - i) : search->max;
		sa_add_ib_paths(search, port, source->p_sgid, source->p_sgid_ix, to,
				apart ? 1 : limit);
	}
}

static void try_sources(struct gid_search *s, bool sharing)
{
	const struct ibtl_cm_port_list *source;
	struct sa_port *port;
	ibt_status_t status;
	bool is_roce;
	u32 i;

	for (i = 0; i < s->nsources && s->search.found < s->search.max; i++) {
		source = &s->sources[i];
		if (has_been_tried(s, source))
			continue;
		status = sa_enter_port(source->p_hca_guid, source->p_port_num, &port);
		sa_note_failure(&s->search, status);
		if (status)
			continue;

		is_roce = rdma_protocol_roce(sa_port_device(port), port->num);
		s->met_usable_port |= is_roce || port->agent;
		if (port->agent)
			try_ib_source(s, source, port, sharing);
		sa_port_leave(port);
		if (is_roce && sharing)
			try_roce_source(s, source);
	}
}

static void try_pairs(struct gid_search *s)
{
	try_sources(s, true);
	/* Some destinations may have had less than their share, and others can have more. */
	if (s->ndestinations > 1 || (s->search.flags & IBT_PATH_AVAIL))
		try_sources(s, false);
	if (!s->met_usable_port)
		sa_note_failure(&s->search, IBT_NOT_SUPPORTED);
}

/* Multicast GIDs come first. */
static void list_gids(struct gid_search *s, const struct ibt_path_attr *attr)
{
	u16 pkey = s->search.flags & IBT_PATH_PKEY ? attr->pa_pkey : 0;
	int multicast;
	u32 i;

	for (multicast = 1; multicast >= 0; multicast--)
		for (i = 0; i < attr->pa_num_dgids; i++)
			if (sa_is_multicast(attr->pa_dgids[i]) == multicast)
				s->destinations[s->ndestinations++] = (struct sa_destination){
					.gid = attr->pa_dgids[i],
					.pkey = pkey,
				};
}

static void list_services(struct gid_search *s, const struct sa_table *services)
{
	u32 i, most = s->search.flags & IBT_PATH_MULTI_SVC_DEST ? s->search.max : 1;
	struct ibt_sa_service_record *records = services->records;

	s->ndestinations = min(services->count, most);
	for (i = 0; i < s->ndestinations; i++)
		s->destinations[i] = (struct sa_destination){
			.gid = records[i].ServiceGID,
			.pkey = records[i].ServiceP_Key,
			.service = &records[i],
		};
}

static ibt_status_t search_from_sources(struct gid_search *s, const struct ibt_path_attr *attr)
{
	u32 room = max_t(u32, attr->pa_num_dgids, s->search.max);
	ibt_status_t status = IBT_SUCCESS;
	struct sa_table services = {};

	if (names_service(attr))
		status = sa_find_services(&s->search, attr, s->sources, s->nsources, &services);
	if (status)
		return status;

	s->destinations = kmalloc_array(room, sizeof(*s->destinations), GFP_KERNEL);
	if (!s->destinations)
		status = IBT_INSUFF_KERNEL_RESOURCE;
	else if (services.count)
		list_services(s, &services);
	else
		list_gids(s, attr);
	if (!status)
		try_pairs(s);

	kfree(s->destinations);
	kvfree(services.records);
	return status;
}

ibt_status_t sa_find_gid_paths(u32 flags, const struct ibt_path_attr *attr, u32 max, u64 began,
			       struct ibt_path_info *paths, u8 *count)
{
	struct gid_search s = {
		.search = {
			.flags = flags,
			.began = began,
			.mtu = attr->pa_mtu,
			.rate = attr->pa_srate,
			.lifetime = attr->pa_pkt_lt,
			.flow = attr->pa_flow,
			.sl = attr->pa_sl,
			.tclass = attr->pa_tclass,
			.hop_limit = attr->pa_hop,
			.paths = paths,
			.max = max,
		},
	};
	struct ibt_path_attr copy = *attr;
	ibt_status_t status;

	status = ibtl_cm_get_active_plist(&copy, flags, &s.sources);
	if (status)
		return status;
	s.source_is_fixed = ibtl_gid_equal(&s.sources->p_sgid, &attr->pa_sgid) &&
			    !(flags & (IBT_PATH_APM | IBT_PATH_AVAIL));
	s.nsources = s.source_is_fixed ? 1 : s.sources->p_count;

	sa_note_failure(&s.search, search_from_sources(&s, attr));
	ibtl_cm_free_active_plist(s.sources);
	return sa_outcome(&s.search, count);
}

ibt_status_t ibt_get_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			   u8 max, ibt_path_info_t *paths, u8 *count)
{
	ibt_status_t status = IBT_INVALID_PARAM;
	u8 found = 0;

	might_sleep();
	if (clnt && paths)
		status = sa_check_gid_request(flags, attr, max);
	if (!status)
		status = sa_find_gid_paths(flags, attr, max, sa_now(), paths, &found);
	if (count)
		*count = found;
	return status;
}

ibt_status_t ibt_get_alt_path(ibt_channel_hdl_t chan, ibt_path_flags_t flags,
			      ibt_alt_path_attr_t *attr, ibt_alt_path_info_t *alt)
{
	return IBT_APM_NOT_SUPPORTED;
}
