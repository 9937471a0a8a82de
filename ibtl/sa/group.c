// SPDX-License-Identifier: GPL-2.0-only
/* Joining and leaving groups, on either link layer, and whose each membership is. */

#include <linux/net.h>
#include <linux/slab.h>

#include "port/gid_table.h"
#include "sa/group.h"

struct join {
	struct sa_job job;
	struct sa_member *member;
	struct ibt_mcg_info *info;	/* the client's */
};

DEFINE_MUTEX(sa_members_lock);	/* see group.h */
LIST_HEAD(sa_members);

static void end_membership(struct sa_member *member)
{
	sa_leave_ib_group(member);
	if (member->socket)
		sock_release(member->socket);
	member->socket = NULL;
}

static void free_member(struct sa_member *member)
{
	end_membership(member);
	if (member->port)
		sa_port_put(member->port);
	kfree(member);
}

static void remove_member(struct sa_member *member)
{
	lockdep_assert_held(&sa_members_lock);
	list_del(&member->node);
	free_member(member);
}

/* Returns its serial number. */
static unsigned long list_member(struct sa_member *member)
{
	static unsigned long last_serial;
	unsigned long serial;

	mutex_lock(&sa_members_lock);
	serial = ++last_serial;
	member->serial = serial;
	member->created = jiffies;
	list_add_tail(&member->node, &sa_members);
	/* The port may have been reset while the renewal could not find this member. */
	if (READ_ONCE(member->error))
		sa_renew_now(member->port, &member->port->groups);
	mutex_unlock(&sa_members_lock);
	return serial;
}

/* It takes the member over. After success *@serial names it. */
static ibt_status_t join(struct sa_member *member, u64 began, struct ibt_mcg_info *info,
			 unsigned long *serial)
{
	ibt_status_t status = IBT_HCA_PORT_NOT_ACTIVE;
	struct ibtl_gid_slot slot;
	struct sa_port *port;

	if (ibtl_locate_gid(member->gid, 0, &slot))
		status = sa_enter_port(slot.guid, slot.port, &port);
	if (status) {
		free_member(member);
		return status;
	}

	member->port = sa_port_get(port);
	member->is_roce = slot.link_layer == IBT_LINK_LAYER_ROCE;
	if (member->is_roce)
		status = sa_join_roce_group(member, info);
	else
		status = sa_join_ib_group(member, &slot, began, info);

	if (status)
		free_member(member);
	else
		*serial = list_member(member);
	sa_port_leave(port);
	return status;
}

static void undo_join(unsigned long serial)
{
	struct sa_member *member, *next;

	mutex_lock(&sa_members_lock);
	list_for_each_entry_safe(member, next, &sa_members, node)
		if (member->serial == serial)
			remove_member(member);
	mutex_unlock(&sa_members_lock);
}

static void run_join(struct work_struct *work)
{
	struct join *request = container_of(work, struct join, job.work);
	struct ibt_mcg_info info;
	struct ibtl_call call;
	unsigned long serial;
	ibt_status_t status = join(request->member, request->job.began, &info, &serial);

	if (sa_job_begin_call(&request->job, &call, &sa_job_callback)) {
		/* Only now is it sure that the client's memory is still there. */
		if (!status)
			*request->info = info;
		((ibt_mcg_handler_t)call.function)(request->job.arg, status, request->info);
		ibtl_call_end(&call);
	} else if (!status) {
		undo_join(serial);
	}
	sa_job_end(&request->job);
	kfree(request);
}

static ibt_status_t check_join(struct ibt_gid via, const struct ibt_mcg_attr *attr)
{
	struct ibtl_gid_slot slot;

	if (!ibtl_locate_gid(via, 0, &slot) || !attr->mc_join_state ||
	    !(attr->mc_pkey & ~SA_FULL_MEMBER) ||
	    (!ibtl_gid_is_zero(&attr->mc_pgid) && !ibtl_locate_gid(attr->mc_pgid, 0, &slot)))
		return IBT_INVALID_PARAM;
	if (slot.link_layer == IBT_LINK_LAYER_ROCE)
		return sa_is_multicast(attr->mc_mgid) ? IBT_SUCCESS : IBT_NOT_SUPPORTED;
	return slot.link_layer == IBT_LINK_LAYER_IWARP ? IBT_NOT_SUPPORTED : IBT_SUCCESS;
}

ibt_status_t __ibt_join_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, ibt_mcg_info_t *info,
			    ibt_mcg_handler_t fn, void *arg, struct module *owner)
{
	ibt_status_t status = attr && info ? check_join(via, attr) : IBT_INVALID_PARAM;
	gfp_t gfp = fn ? GFP_ATOMIC | __GFP_NOWARN : GFP_KERNEL;
	struct sa_member *member;
	unsigned long serial;
	struct join *request;

	if (status)
		return status;
	member = kzalloc(sizeof(*member), gfp);
	if (!member)
		return IBT_INSUFF_KERNEL_RESOURCE;

	member->owner = owner;
	strscpy(member->owner_name, owner ? owner->name : "", sizeof(member->owner_name));
	member->gid = ibtl_gid_is_zero(&attr->mc_pgid) ? via : attr->mc_pgid;
	member->attr = *attr;
	if (sa_is_multicast(attr->mc_mgid))
		member->mgid = attr->mc_mgid;
	if (!fn)
		return join(member, sa_now(), info, &serial);

	request = kzalloc(sizeof(*request), gfp);
	if (!request) {
		kfree(member);
		return IBT_INSUFF_KERNEL_RESOURCE;
	}
	request->member = member;
	request->info = info;
	sa_job_submit(&request->job, run_join, owner, fn, arg);
	return IBT_SUCCESS;
}

/* A module that leaves once too often takes nothing from another. */
static struct sa_member *find_member(struct ibt_gid gid, struct ibt_gid mgid, u8 join_state,
				     const struct module *owner)
{
	struct sa_member *member, *any = NULL;

	list_for_each_entry(member, &sa_members, node) {
		if (!ibtl_gid_equal(&member->gid, &gid) || !ibtl_gid_equal(&member->mgid, &mgid) ||
		    (owner && member->owner && member->owner != owner))
			continue;
		if (member->attr.mc_join_state == join_state)
			return member;
		if (!any)
			any = member;
	}
	return any;
}

ibt_status_t __ibt_leave_mcg(ib_gid_t via, ib_gid_t mgid, ib_gid_t member, u8 join_state,
			     struct module *owner)
{
	struct sa_member *found;

	if (!sa_is_multicast(mgid))
		return IBT_MC_MGID_INVALID;

	mutex_lock(&sa_members_lock);
	found = find_member(ibtl_gid_is_zero(&member) ? via : member, mgid, join_state, owner);
	if (found)
		remove_member(found);
	mutex_unlock(&sa_members_lock);
	return found ? IBT_SUCCESS : IBT_MC_GROUP_INVALID;
}

#undef ibt_join_mcg
ibt_status_t ibt_join_mcg(ib_gid_t via, ibt_mcg_attr_t *attr, ibt_mcg_info_t *info,
			  ibt_mcg_handler_t fn, void *arg)
{
	return __ibt_join_mcg(via, attr, info, fn, arg, NULL);
}

#undef ibt_leave_mcg
ibt_status_t ibt_leave_mcg(ib_gid_t via, ib_gid_t mgid, ib_gid_t member, u8 join_state)
{
	return __ibt_leave_mcg(via, mgid, member, join_state, NULL);
}

/* The members stay listed, so that their leaves succeed. */
void sa_end_memberships_on(struct sa_port *port)
{
	struct sa_member *member;

	mutex_lock(&sa_members_lock);
	list_for_each_entry(member, &sa_members, node) {
		if (member->port == port) {
			end_membership(member);
			member->removed = true;
		}
	}
	mutex_unlock(&sa_members_lock);
}

void sa_leave_groups_of(const struct module *mod)
{
	struct sa_member *member, *next;
	u32 count = 0;

	mutex_lock(&sa_members_lock);
	list_for_each_entry_safe(member, next, &sa_members, node) {
		if (member->owner == mod) {
			remove_member(member);
			count++;
		}
	}
	mutex_unlock(&sa_members_lock);
	if (mod && count)
		pr_warn("module %s went without leaving its groups: %u\n", mod->name, count);
}
