/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SA_GROUP_H
#define IBTL_SA_GROUP_H

#include "sa/sa.h"
#include "source/source.h"

/* One join, until its leave. */
struct sa_member {
	/* These never change once it is listed. */
	struct sa_port *port;		/* a reference */
	const struct module *owner;	/* only compared; may be NULL */
	char owner_name[MODULE_NAME_LEN];
	struct ibt_gid gid;		/* the member's */
	struct ibt_gid mgid;
	struct ibt_mcg_attr attr;
	bool is_roce;
	unsigned long created;		/* jiffies */
	unsigned long serial;

	/* sa_members_lock, once it is listed */
	struct list_head node;
	bool removed;			/* its HCA has gone */
	struct socket *socket;		/* holds the IP stack's membership on RoCE; or NULL */
	struct ib_sa_multicast *multicast;	/* ib_core's on InfiniBand; or NULL */

	/* ib_core's callback writes these without a lock. */
	int error;			/* 0 as a member, and -EINPROGRESS on the way */
	u16 mlid;
};

extern struct mutex sa_members_lock;	/* RTNL is taken inside it */
extern struct list_head sa_members;	/* oldest first */
extern struct ib_sa_client sa_group_client;

/* group.c */
void sa_end_memberships_on(struct sa_port *port);
void sa_leave_groups_of(const struct module *mod);

/* ib_group.c */
ibt_status_t sa_join_ib_group(struct sa_member *member, const struct ibtl_gid_slot *slot, u64 began,
			      struct ibt_mcg_info *info);
void sa_leave_ib_group(struct sa_member *member);
void sa_join_again(struct work_struct *work);

/* group_query.c */
u64 sa_describe_wanted_group(const struct ibt_mcg_attr *attr, struct ibt_sa_mcmember_record *like);
bool sa_group_is_valid(const struct ibt_sa_mcmember_record *group);
void sa_describe_group(const struct ibt_sa_mcmember_record *group, struct ibt_gid member,
		       const struct ibtl_gid_slot *slot, struct ibt_mcg_info *info);

/* roce_group.c */
ibt_status_t sa_join_roce_group(struct sa_member *member, struct ibt_mcg_info *info);

#endif /* IBTL_SA_GROUP_H */
