/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SOURCE_SOURCE_H
#define IBTL_SOURCE_SOURCE_H

#include <ibtl/source.h>

/* A filter that has been checked, in the form that is quickest to apply. */
struct ibtl_selector {
	const struct net *net;		/* only compared */
	u32 netns;
	sa_family_t family;		/* AF_UNSPEC without a subnet */
	struct ibt_gid subnet;
	struct ibt_gid mask;
	u16 pkey;
	bool full_member;
	u64 guid;
	u32 port;
};

struct ibtl_source_list {
	struct ibt_source *sources;	/* for kvfree() */
	u32 count;
};

/* Where a GID is. */
struct ibtl_gid_slot {
	u64 guid;
	u32 port;
	enum ibt_link_layer link_layer;
	u16 index;
	int ifindex;
	u32 netns;
	bool is_source;			/* for the initial namespace */
};

/* list.c */
bool ibtl_list_sources(const struct ibtl_selector *selector, u32 expected,
		       struct ibtl_source_list *list);
ibt_status_t ibtl_list_path_sources(const struct ibt_source_filter *filter,
				    struct ibtl_source_list *list);
bool ibtl_locate_gid(struct ibt_gid gid, u64 guid, struct ibtl_gid_slot *slot);
bool ibtl_locate_port_guid(u64 port_guid, struct ibtl_gid_slot *slot);

/* select.c */
bool ibtl_selector_init(struct ibtl_selector *selector, const struct ibt_source_filter *filter);
u32 ibtl_select_sources(const struct ibtl_selector *selector, struct ibt_source *sources, u32 max);

/* watch.c */
void ibtl_sources_changed(void);
int ibtl_source_watches_init(void);
void ibtl_source_watches_exit(void);

#endif /* IBTL_SOURCE_SOURCE_H */
