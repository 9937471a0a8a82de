/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SA_PATH_H
#define IBTL_SA_PATH_H

#include "sa/sa.h"
#include "source/source.h"

/* As rdma_cm has it: about 0.27 s. */
#define SA_ROCE_LIFETIME 16

/* One call's search for paths. */
struct sa_search {
	u32 flags;
	u64 began;			/* see sa_now() */

	/* What is asked of each path. */
	struct ibt_mtu_req mtu;
	struct ibt_srate_req rate;
	struct ibt_pkt_lt_req lifetime;
	u32 flow;
	u8 sl;
	u8 tclass;
	u8 hop_limit;

	struct ibt_path_info *paths;
	u32 max;
	u32 found;
	ibt_status_t failure;		/* the first reason why something was not found */
};

struct sa_destination {
	struct ibt_gid gid;
	u16 pkey;			/* or 0 */
	struct ibt_sa_service_record *service;	/* or NULL */
	bool has_roce_path;
};

/* An IPoIB interface. */
struct sa_ipoib {
	int ifindex;
	struct ibt_gid gid;
	u16 pkey;
};

static inline bool sa_flags_are_valid(u32 flags, u32 max)
{
	u32 special = flags & (IBT_PATH_AVAIL | IBT_PATH_PERF);

	if (flags & ~(IBT_PATH_APM | IBT_PATH_AVAIL | IBT_PATH_PERF | IBT_PATH_MULTI_SVC_DEST |
		      IBT_PATH_HOP | IBT_PATH_PKEY))
		return false;
	return max && hweight32(special) < 2 && (!special || max <= IBT_MAX_SPECIAL_PATHS);
}

/* @status may be success. */
static inline void sa_note_failure(struct sa_search *search, ibt_status_t status)
{
	if (!search->failure)
		search->failure = status;
}

/* How many paths the next of so many destinations gets. */
static inline u32 sa_share(const struct sa_search *search, u32 destinations)
{
	return DIV_ROUND_UP(search->max - search->found, destinations);
}

static inline ibt_status_t sa_outcome(const struct sa_search *search, u8 *count)
{
	*count = search->found;
	if (!search->found)
		return search->failure ?: IBT_PATH_RECORDS_NOT_FOUND;
	return search->found < search->max ? IBT_INSUFF_DATA : IBT_SUCCESS;
}

/* Its scope is the interface, if it is link-local. */
static inline struct ibt_ip_addr sa_address_of(struct ibt_gid gid, int ifindex)
{
	struct ibt_ip_addr ip = ibt_gid_to_ip(gid);

	if (ibtl_gid_is_link_local(&gid))
		ip.ip6_scope_id = ifindex;
	return ip;
}

/* roce_path.c */
bool sa_mtu_satisfies(enum ib_mtu mtu, const struct ibt_mtu_req *request);
ibt_status_t sa_list_addresses(const struct net *net, struct ibt_gid gid, int ifindex,
			       struct ibtl_source_list *list);
ibt_status_t sa_add_roce_path(struct sa_search *search, const struct net *net,
			      const struct ibt_source *source, struct ibt_gid peer);
bool sa_is_routed_from(const struct ibt_source *source, struct ibt_gid peer);

/* ib_path.c */
void sa_add_ib_paths(struct sa_search *search, struct sa_port *port, struct ibt_gid sgid,
		     u16 sgid_index, const struct sa_destination *destination, u32 limit);

/* service_lookup.c */
ibt_status_t sa_find_services(struct sa_search *search, const struct ibt_path_attr *attr,
			      const struct ibtl_cm_port_list *sources, u32 count,
			      struct sa_table *services);

/* ipoib.c; IP addresses have the form of RoCE's GIDs */
bool sa_find_ipoib(struct net *net, struct ibt_gid address, int ifindex, struct sa_ipoib *found);
u32 sa_list_ipoib_addresses(const struct ibt_srcip_attr *attr, struct ibt_srcip_info *list,
			    u32 room);

/* gid_path.c and ip_path.c; the checks do not sleep, and the others need them to have passed */
ibt_status_t sa_check_gid_request(u32 flags, const struct ibt_path_attr *attr, u32 max);
ibt_status_t sa_find_gid_paths(u32 flags, const struct ibt_path_attr *attr, u32 max, u64 began,
			       struct ibt_path_info *paths, u8 *count);
ibt_status_t sa_check_ip_request(u32 flags, const struct ibt_ip_path_attr *attr);
ibt_status_t sa_find_ip_paths(u32 flags, const struct ibt_ip_path_attr *attr, u64 began,
			      struct ibt_path_info *paths, u8 *count,
			      struct ibt_path_ip_src *sources);

#endif /* IBTL_SA_PATH_H */
