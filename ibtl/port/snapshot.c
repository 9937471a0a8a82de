// SPDX-License-Identifier: GPL-2.0-only
/* Makes snapshots from what ib_core says of a port, and compares them. */

#include <linux/slab.h>
#include <rdma/ib_mad.h>

#include "compat.h"
#include "port/netdev.h"
#include "port/snapshot.h"

static struct ibtl_snapshot *alloc_snapshot(void)
{
	return kzalloc(sizeof(struct ibtl_snapshot), GFP_KERNEL | __GFP_NOFAIL);
}

/* Frees @snap after a grace period, with the tables that it does not share with @heir. */
void ibtl_snapshot_retire(struct ibtl_snapshot *snap, const struct ibtl_snapshot *heir)
{
	if (snap->pkeys && (!heir || heir->pkeys != snap->pkeys))
		kvfree_rcu(snap->pkeys, rcu);
	if (snap->gids && (!heir || heir->gids != snap->gids))
		kvfree_rcu(snap->gids, rcu);
	kfree_rcu(snap, rcu);
}

/* A port's first snapshot. It fixes the sizes of the tables for all that follow. */
struct ibtl_snapshot *ibtl_snapshot_unknown(struct ib_device *ibdev, u32 port)
{
	const struct ib_port_immutable *fixed = ib_port_immutable_read(ibdev, port);
	struct ibtl_snapshot *snap = alloc_snapshot();

	snap->stale = true;
	snap->state_changed = ktime_get_boottime();
	snap->info.p_port_num = port;
	snap->info.p_pkey_tbl_sz = clamp_t(int, fixed->pkey_tbl_len, 0, U16_MAX);
	snap->info.p_sgid_tbl_sz = clamp_t(int, fixed->gid_tbl_len, 0, U16_MAX);
	snap->pkeys = ibtl_pkey_table_empty(snap->info.p_pkey_tbl_sz);
	snap->gids = ibtl_gid_table_empty(snap->info.p_sgid_tbl_sz);
	if (!snap->pkeys || !snap->gids) {
		ibtl_snapshot_retire(snap, NULL);
		return NULL;
	}
	return snap;
}

static u32 convert_state(enum ib_port_state state)
{
	switch (state) {
	case IB_PORT_INIT:
		return IBT_PORT_INIT;
	case IB_PORT_ARMED:
		return IBT_PORT_ARM;
	case IB_PORT_ACTIVE:
	case IB_PORT_ACTIVE_DEFER:
		return IBT_PORT_ACTIVE;
	default:
		return IBT_PORT_DOWN;
	}
}

static u32 convert_caps(u32 mask)
{
	return (mask & IB_PORT_SM ? IBT_PORT_CAP_SM : 0) |
	       (mask & IB_PORT_SM_DISABLED ? IBT_PORT_CAP_SM_DISABLED : 0) |
	       (mask & IB_PORT_SNMP_TUNNEL_SUP ? IBT_PORT_CAP_SNMP_TUNNEL : 0) |
	       (mask & IB_PORT_DEVICE_MGMT_SUP ? IBT_PORT_CAP_DM : 0) |
	       (mask & IB_PORT_VENDOR_CLASS_SUP ? IBT_PORT_CAP_VENDOR : 0) |
	       (mask & IB_PORT_CLIENT_REG_SUP ? IBT_PORT_CAP_CLNT_REREG : 0);
}

static u16 short_lid(u32 lid)
{
	return lid <= U16_MAX ? lid : 0;
}

/* In Mb/s, as ib_core's sysfs counts it; 0 if unknown. */
static u32 convert_rate(const struct ib_port_attr *attr)
{
	/* By the bit of the speed: SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR and XDR. */
	static const u32 lane_rates[] = {
		2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 200000,
	};
	int lanes = ib_width_enum_to_int(attr->active_width);
	unsigned int bit = fls(attr->active_speed) - 1;

	return lanes > 0 && bit < ARRAY_SIZE(lane_rates) ? lanes * lane_rates[bit] : 0;
}

/* Sets the state and what depends on it. The tables and the LID must be in place. */
static void set_state(struct ibtl_snapshot *snap, u32 state)
{
	snap->info.p_linkstate = state;
	snap->info.p_base_lid = short_lid(ibtl_snapshot_lid(snap));
	snap->info.p_def_pkey_ix = state == IBT_PORT_ACTIVE ? snap->pkeys->first_full : 0;
}

static void convert_attr(struct ibtl_snapshot *snap, struct ib_device *ibdev, u32 port,
			 const struct ib_port_attr *attr)
{
	bool infiniband = rdma_protocol_ib(ibdev, port) && !rdma_core_cap_opa_port(ibdev, port);
	struct ibt_hca_portinfo *info = &snap->info;

	snap->assigned_lid = attr->lid;
	snap->sm_lid = attr->sm_lid;
	snap->cap_mask = attr->port_cap_flags;
	snap->rate = convert_rate(attr);
	snap->active_mtu = max(rdma_mtu_enum_to_int(ibdev, port, attr->active_mtu), 0);

	info->p_port_num = port;
	info->p_qkey_violations = min_t(u32, attr->qkey_viol_cntr, U16_MAX);
	info->p_pkey_violations = min_t(u32, attr->bad_pkey_cntr, U16_MAX);
	info->p_sm_sl = attr->sm_sl;
	info->p_sm_lid = short_lid(attr->sm_lid);
	info->p_phys_state = attr->phys_state;
	info->p_width_supported = attr->active_width;
	info->p_width_enabled = attr->active_width;
	info->p_width_active = attr->active_width;
	info->p_speed_supported = attr->active_speed;
	info->p_speed_enabled = attr->active_speed;
	info->p_speed_active = attr->active_speed;
	info->p_mtu = min_t(u32, infiniband ? attr->max_mtu : attr->active_mtu, IB_MTU_4096);
	info->p_lmc = attr->lmc;
	info->p_sgid_tbl_sz = snap->gids->nslots;
	info->p_pkey_tbl_sz = snap->pkeys->nslots;
	info->p_max_vl = attr->max_vl_num;
	info->p_init_type_reply = attr->init_type_reply;
	info->p_subnet_timeout = attr->subnet_timeout & IB_TIME_EXP_MASK;
	info->p_capabilities = convert_caps(attr->port_cap_flags);
	info->p_msg_sz = attr->max_msg_sz;
	set_state(snap, convert_state(attr->state));
}

/* Some drivers keep the interface to themselves, but the first GID is its default one. */
static void read_interface(struct ibtl_snapshot *snap, struct ib_device *ibdev, u32 port)
{
	struct net_device *ndev = ibtl_get_netdev(ibdev, port);

	if (ndev)
		strscpy_pad(snap->ifname, ndev->name, IFNAMSIZ);
	else if (snap->gids->count)
		memcpy(snap->ifname, snap->gids->entries[0].ifname, IFNAMSIZ);
	dev_put(ndev);
}

/* Asks the driver for the attributes, and then reads the tables. */
struct ibtl_snapshot *ibtl_snapshot_read(struct ib_device *ibdev, u32 port,
					 const struct ibtl_snapshot *old, unsigned int tables,
					 const atomic_t *pkey_swaps)
{
	bool driver_gids = (tables & IBTL_READ_DRIVER) && !rdma_protocol_roce(ibdev, port);
	struct ibtl_pkey_table *pkeys = old->pkeys;
	const struct ibtl_gid_entry *slot0;
	struct ibtl_snapshot *snap;
	struct ib_port_attr attr;
	int err;

	err = ib_query_port(ibdev, port, &attr);
	if (err)
		return ERR_PTR(err < 0 ? err : -EIO);

	if (tables & IBTL_READ_DRIVER)
		pkeys = ibtl_pkey_table_query(ibdev, port, pkeys);
	else if (tables & IBTL_READ_CORE)
		pkeys = ibtl_pkey_table_read(ibdev, port, pkeys, pkey_swaps);
	if (IS_ERR(pkeys))
		return ERR_CAST(pkeys);

	snap = alloc_snapshot();
	snap->pkeys = pkeys;
	snap->gids = old->gids;
	if (driver_gids || (tables & IBTL_READ_CORE))
		snap->gids = ibtl_gid_table_read(ibdev, port, old->gids, driver_gids);
	if (!snap->gids) {
		ibtl_snapshot_retire(snap, old);
		return ERR_PTR(-ENOMEM);
	}

	slot0 = ibtl_gid_at(snap->gids, 0);
	if (slot0)
		snap->gid0 = slot0->gid;
	convert_attr(snap, ibdev, port, &attr);
	read_interface(snap, ibdev, port);
	return snap;
}

struct ibtl_snapshot *ibtl_snapshot_stale(const struct ibtl_snapshot *old)
{
	struct ibtl_snapshot *snap = alloc_snapshot();

	memcpy(snap, old, offsetof(struct ibtl_snapshot, generation));
	snap->stale = true;
	return snap;
}

struct ibtl_snapshot *ibtl_snapshot_dead(const struct ibtl_snapshot *old)
{
	struct ibtl_snapshot *snap = ibtl_snapshot_stale(old);

	set_state(snap, IBT_PORT_DOWN);
	return snap;
}

static bool lid_changed(const struct ibtl_snapshot *old, const struct ibtl_snapshot *next)
{
	if (old->info.p_lmc != next->info.p_lmc)
		return true;
	/* An up or down event says already that the LID shows or hides. */
	if (ibtl_snapshot_active(old) != ibtl_snapshot_active(next))
		return old->assigned_lid != next->assigned_lid;
	return ibtl_snapshot_lid(old) != ibtl_snapshot_lid(next);
}

/* The IBT_PORT_CHANGE_* flags that lead from @old to @next. */
u32 ibtl_snapshot_changes(const struct ibtl_snapshot *old, const struct ibtl_snapshot *next)
{
	const struct ibt_hca_portinfo *a = &old->info, *b = &next->info;
	u32 flipped = a->p_capabilities ^ b->p_capabilities;
	u32 changes = 0;

	if (ibtl_gid_tables_differ(old->gids, next->gids))
		changes |= IBT_PORT_CHANGE_SGID;
	if (old->pkeys != next->pkeys)
		changes |= IBT_PORT_CHANGE_PKEY;
	if (old->sm_lid != next->sm_lid)
		changes |= IBT_PORT_CHANGE_SM_LID;
	if (a->p_sm_sl != b->p_sm_sl)
		changes |= IBT_PORT_CHANGE_SM_SL;
	if (a->p_subnet_timeout != b->p_subnet_timeout)
		changes |= IBT_PORT_CHANGE_SUB_TIMEOUT;
	if (flipped & (IBT_PORT_CAP_SM | IBT_PORT_CAP_SM_DISABLED))
		changes |= IBT_PORT_CHANGE_SM_FLAG;
	if (flipped & IBT_PORT_CAP_CLNT_REREG)
		changes |= IBT_PORT_CHANGE_REREG;
	if (lid_changed(old, next))
		changes |= IBT_PORT_CHANGE_LID;
	if (a->p_mtu != b->p_mtu || old->active_mtu != next->active_mtu)
		changes |= IBT_PORT_CHANGE_MTU;
	return changes;
}
