// SPDX-License-Identifier: GPL-2.0-only
/* hcaN/ports/P. Each read shows one snapshot, and never asks the driver. */

#include <linux/slab.h>

#include "compat.h"
#include "sysfs/view.h"

struct port_view {
	struct kobject kobj;
	struct ibtl_port *port;		/* good in a read, since removing a file waits for those */
};

static const char *const state_names[] = {
	[IBT_PORT_UNKNOWN] = "UNKNOWN",
	[IBT_PORT_DOWN] = "DOWN",
	[IBT_PORT_INIT] = "INIT",
	[IBT_PORT_ARM] = "ARMED",
	[IBT_PORT_ACTIVE] = "ACTIVE",
};

static const char *const link_layer_names[] = {
	[IBT_LINK_LAYER_INFINIBAND] = "InfiniBand",
	[IBT_LINK_LAYER_OPA] = "OPA",
	[IBT_LINK_LAYER_ROCE] = "RoCE",
	[IBT_LINK_LAYER_IWARP] = "iWARP",
	[IBT_LINK_LAYER_OTHER] = "Other",
};

static const char *phys_state_name(u8 state)
{
	static const char *const names[] = {
		"UNKNOWN", "SLEEP", "POLLING", "DISABLED", "TRAINING", "UP", "RECOVERY", "TEST",
	};

	return names[state < ARRAY_SIZE(names) ? state : 0];
}

/* The clock may have been set since, so the snapshot counts from the boot. */
static time64_t wall_seconds(ktime_t boottime)
{
	struct timespec64 boot;

	getboottime64(&boot);
	return timespec64_add(boot, ktime_to_timespec64(boottime)).tv_sec;
}

const char *ibtl_state_name(const struct ibtl_snapshot *snap)
{
	return state_names[snap->info.p_linkstate];
}

static struct port_view *view_of(struct kobject *kobj)
{
	return container_of(kobj, struct port_view, kobj);
}

/* @value is an expression of "port" and "snap". */
#define PORT_ATTR(name, format, value)							\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)\
{											\
	const struct ibtl_snapshot *snap __maybe_unused;				\
	const struct ibtl_port *port = view_of(kobj)->port;				\
	ssize_t len;									\
											\
	rcu_read_lock();								\
	snap = ibtl_port_snapshot(port);						\
	len = sysfs_emit(buf, format "\n", value);					\
	rcu_read_unlock();								\
	return len;									\
}											\
static struct kobj_attribute port_attr_##name = __ATTR_RO(name)

PORT_ATTR(state, "%s", ibtl_state_name(snap));
PORT_ATTR(phys_state, "%s", phys_state_name(snap->info.p_phys_state));
PORT_ATTR(rate, "%u", snap->rate);
PORT_ATTR(cap_mask, "0x%08x", snap->cap_mask);
PORT_ATTR(link_layer, "%s", link_layer_names[port->link_layer]);
PORT_ATTR(base_lid, "%u", snap->info.p_base_lid);
PORT_ATTR(lmc, "%u", snap->info.p_lmc);
PORT_ATTR(sm_lid, "%u", snap->info.p_sm_lid);
PORT_ATTR(mtu, "%u", snap->active_mtu);
PORT_ATTR(default_pkey_index, "%u", snap->info.p_def_pkey_ix);
PORT_ATTR(stale, "%d", snap->stale);
PORT_ATTR(removing, "%d", READ_ONCE(ibtl_owner_hca(port->owner)->leaving));
PORT_ATTR(generation, "%llu", snap->generation);
PORT_ATTR(downs, "%llu", snap->downs);
PORT_ATTR(state_changed, "%lld", wall_seconds(snap->state_changed));
PORT_ATTR(refreshes, "%lu", READ_ONCE(port->refreshes));
PORT_ATTR(failed_reads, "%lu", READ_ONCE(port->failed_reads));
PORT_ATTR(timer_catches, "%lu", READ_ONCE(port->timer_catches));

static ssize_t interface_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	char ifname[IBTL_ESCAPED_SIZE(IFNAMSIZ)];

	rcu_read_lock();
	ibtl_escape(ifname, sizeof(ifname), ibtl_port_snapshot(view_of(kobj)->port)->ifname);
	rcu_read_unlock();
	return sysfs_emit(buf, "%s\n", ifname);
}

static struct kobj_attribute port_attr_interface = __ATTR_RO(interface);

static ssize_t pkeys_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			  char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };
	int err = ibtl_window_open(&window, file);
	const struct ibtl_pkey_table *pkeys;
	char *line;
	u32 i;

	if (err)
		return err;

	line = ibtl_window_line(&window);
	rcu_read_lock();
	pkeys = ibtl_port_snapshot(view_of(kobj)->port)->pkeys;
	for (i = window.item; i < pkeys->nslots && !ibtl_window_full(&window); i++)
		if (!ibtl_pkey_is_empty(pkeys->slots[i]))
			ibtl_window_put_line(&window, i,
					     sprintf(line, "%u 0x%04x\n", i, pkeys->slots[i]));
	rcu_read_unlock();
	return ibtl_window_close(&window);
}
static BIN_ATTR_RO(pkeys, 0);

static const char *gid_type_name(u8 type)
{
	switch (type) {
	case IB_GID_TYPE_ROCE:
		return "RoCEv1";
	case IB_GID_TYPE_ROCE_UDP_ENCAP:
		return "RoCEv2";
	default:
		return "IB";
	}
}

static void put_gid(struct ibtl_window *window, const struct ibtl_gid_entry *entry)
{
	__be64 raw[] = { cpu_to_be64(entry->gid.gid_prefix), cpu_to_be64(entry->gid.gid_guid) };
	char ifname[IBTL_ESCAPED_SIZE(IFNAMSIZ)];
	size_t len;

	ibtl_escape(ifname, sizeof(ifname), entry->ifindex ? entry->ifname : "-");
	len = sprintf(ibtl_window_line(window), "%u %pI6 %s %s %d %u\n", entry->index, raw,
		      gid_type_name(entry->type), ifname, entry->ifindex, entry->netns);
	ibtl_window_put_line(window, entry->index, len);
}

static void put_gid_state(struct ibtl_window *window, const struct ibtl_gid_entry *entry)
{
	const char *state = "up";
	size_t len;

	if (!entry->up)
		state = "down";
	else if (!entry->is_source)
		state = "other-netns";
	len = sprintf(ibtl_window_line(window), "%u %s\n", entry->index, state);
	ibtl_window_put_line(window, entry->index, len);
}

static ssize_t read_gids(struct file *file, struct kobject *kobj, struct ibtl_window *window,
			 void (*put)(struct ibtl_window *, const struct ibtl_gid_entry *))
{
	int err = ibtl_window_open(window, file);
	const struct ibtl_gid_table *gids;
	u32 i;

	if (err)
		return err;

	rcu_read_lock();
	gids = ibtl_port_snapshot(view_of(kobj)->port)->gids;
	/* An entry's position is its slot, less the empty slots before it. */
	i = min_t(u32, window->item, gids->count);
	while (i && gids->entries[i - 1].index >= window->item)
		i--;
	for (; i < gids->count && !ibtl_window_full(window); i++)
		put(window, &gids->entries[i]);
	rcu_read_unlock();
	return ibtl_window_close(window);
}

static ssize_t sgids_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
			  char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };

	return read_gids(file, kobj, &window, put_gid);
}
static BIN_ATTR_RO(sgids, 0);

static ssize_t sgid_states_read(struct file *file, struct kobject *kobj, IBTL_BIN_ATTR_ARG *attr,
				char *buf, loff_t pos, size_t count)
{
	struct ibtl_window window = { .buf = buf, .size = count, .start = pos };

	return read_gids(file, kobj, &window, put_gid_state);
}
static BIN_ATTR_RO(sgid_states, 0);

static struct attribute *port_attrs[] = {
	&port_attr_state.attr,
	&port_attr_phys_state.attr,
	&port_attr_rate.attr,
	&port_attr_cap_mask.attr,
	&port_attr_link_layer.attr,
	&port_attr_base_lid.attr,
	&port_attr_lmc.attr,
	&port_attr_sm_lid.attr,
	&port_attr_mtu.attr,
	&port_attr_default_pkey_index.attr,
	&port_attr_stale.attr,
	&port_attr_removing.attr,
	&port_attr_generation.attr,
	&port_attr_interface.attr,
	&port_attr_downs.attr,
	&port_attr_state_changed.attr,
	&port_attr_refreshes.attr,
	&port_attr_failed_reads.attr,
	&port_attr_timer_catches.attr,
	NULL,
};

static IBTL_BIN_ATTR_LIST port_bin_attrs[] = {
	&bin_attr_pkeys,
	&bin_attr_sgids,
	&bin_attr_sgid_states,
	NULL,
};

static const struct attribute_group port_group = {
	.attrs = port_attrs,
	.bin_attrs = port_bin_attrs,
};
__ATTRIBUTE_GROUPS(port);

static void release_port_view(struct kobject *kobj)
{
	kfree(view_of(kobj));
}

static const struct kobj_type port_view_type = {
	.release = release_port_view,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = port_groups,
};

/* The port must outlive kobject_del() of the result. NULL on failure. */
struct kobject *ibtl_port_view_add(struct ibtl_port *port, struct kobject *parent)
{
	struct port_view *view = kzalloc(sizeof(*view), GFP_KERNEL);

	if (!view)
		return NULL;

	view->port = port;
	if (kobject_init_and_add(&view->kobj, &port_view_type, parent, "%u", port->num)) {
		kobject_put(&view->kobj);
		return NULL;
	}
	return &view->kobj;
}
