// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/ibtl_sa/sa, with a line for each join. */

#include "compat.h"
#include "sa/group.h"
#include "sysfs/class.h"
#include "sysfs/window.h"

static const char *state_of(const struct sa_member *member)
{
	if (member->removed)
		return "REMOVED";
	return READ_ONCE(member->error) ? "REJOINING" : "JOINED";
}

static size_t describe_member(char *line, const struct sa_member *member)
{
	union ib_gid group = ibtl_wire_gid(member->mgid), gid = ibtl_wire_gid(member->gid);

	return scnprintf(line, IBTL_MAX_LINE,
			 "0x%016llx %u %s %s %llu %pI6 %pI6 0x%04x 0x%04x 0x%08x %u %*pE\n",
			 member->port->guid, member->port->num,
			 member->is_roce ? "RoCE" : "InfiniBand", state_of(member),
			 jiffies64_to_msecs(jiffies - member->created), &group, &gid,
			 READ_ONCE(member->mlid), member->attr.mc_pkey, member->attr.mc_qkey,
			 member->attr.mc_join_state, (int)strlen(member->owner_name),
			 member->owner_name);
}

static ssize_t groups_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			   char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };
	int err = ibtl_window_open(&window, file);
	struct sa_member *member;

	if (err)
		return err;

	mutex_lock(&sa_members_lock);
	list_for_each_entry(member, &sa_members, node)
		if (member->serial >= window.item && !ibtl_window_full(&window))
			ibtl_window_put_line(&window, member->serial,
					     describe_member(ibtl_window_line(&window), member));
	mutex_unlock(&sa_members_lock);
	return ibtl_window_close(&window);
}
static BIN_ATTR_RO(groups, 0);

static IBTL_BIN_ATTR_LIST sa_bin_attrs[] = { &bin_attr_groups, NULL };

static const struct attribute_group sa_group = {
	.bin_attrs = sa_bin_attrs,
};
__ATTRIBUTE_GROUPS(sa);

static struct ibtl_class sa_class = {
	.class = { .name = KBUILD_MODNAME, .dev_groups = sa_groups },
};

int sa_sysfs_init(void)
{
	return ibtl_class_register(&sa_class, "sa");
}

void sa_sysfs_exit(void)
{
	ibtl_class_unregister(&sa_class);
}
