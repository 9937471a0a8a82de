/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SA_SA_H
#define IBTL_SA_SA_H

#include <ibtl/ibtl.h>

#include "gid.h"
#include "source/source.h"

/* What either kind of request asks of each path. */
struct sa_wishes {
	struct ibt_mtu_req mtu;
	u32 flow;
	u8 sl;
	u8 tclass;
};

static inline bool sa_flags_are_valid(u32 flags, u32 max)
{
	u32 special = flags & (IBT_PATH_AVAIL | IBT_PATH_PERF);

	if (flags & ~(IBT_PATH_APM | IBT_PATH_AVAIL | IBT_PATH_PERF | IBT_PATH_MULTI_SVC_DEST |
		      IBT_PATH_HOP | IBT_PATH_PKEY))
		return false;
	return max && hweight32(special) < 2 && (!special || max <= IBT_MAX_SPECIAL_PATHS);
}

/* @failure is why a destination got no path, if one did not. */
static inline ibt_status_t sa_outcome(u32 found, u32 max, ibt_status_t failure)
{
	if (!found)
		return failure;
	return found < max ? IBT_INSUFF_DATA : IBT_SUCCESS;
}

/* roce.c */
bool sa_is_multicast(struct ibt_gid gid);
ibt_status_t sa_list_addresses(const struct net *net, struct ibt_gid gid, int ifindex,
			       struct ibtl_source_list *list);
ibt_status_t sa_make_roce_path(const struct net *net, const struct ibt_source *source,
			       struct ibt_gid peer, const struct sa_wishes *wishes,
			       struct ibt_path_info *path);

/* gid_path.c and ip_path.c; the checks do not sleep */
ibt_status_t sa_check_gid_request(u32 flags, const struct ibt_path_attr *attr, u32 max);
ibt_status_t sa_find_gid_paths(u32 flags, const struct ibt_path_attr *attr, u32 max,
			       struct ibt_path_info *paths, u8 *count);
ibt_status_t sa_check_ip_request(u32 flags, const struct ibt_ip_path_attr *attr);
ibt_status_t sa_find_ip_paths(u32 flags, const struct ibt_ip_path_attr *attr,
			      struct ibt_path_info *paths, u8 *count,
			      struct ibt_path_ip_src *sources);

/* async.c */
int sa_async_init(void);
void sa_async_exit(void);

#endif /* IBTL_SA_SA_H */
