// SPDX-License-Identifier: GPL-2.0-only
/*
 * One refresh of a port, beside reading the same from ib_core once. A refresh is
 * what ibt_query_hca_ports() costs more than its twin that only reads the cache.
 */

#include <linux/module.h>
#include <linux/tracepoint.h>
#include <rdma/ib_cache.h>

#include "bench.h"
#include "swhca/swhca.h"

#define CHANGES 9

static ushort changed_gids;
module_param(changed_gids, ushort, 0644);
MODULE_PARM_DESC(changed_gids, "In changed_refresh, one of so many GIDs changes, and no P_Key");

static __always_inline bool copy_port(const struct probe *p,
				      typeof(ibt_query_hca_ports_byguid) call)
{
	ibt_hca_portinfo_t *info = NULL;
	uint_t nports, size = 0;
	bool right;

	right = !call(p->guid, p->port, &info, &nports, &size) &&
		(!info->p_pkey_tbl_sz || info->p_pkey_tbl[0] == p->pkey);
	ibt_free_portinfo(info, size);
	return right;
}

static __always_inline bool fresh_copy(const struct probe *p)
{
	return copy_port(p, ibt_query_hca_ports_byguid);
}

static __always_inline bool cached_copy(const struct probe *p)
{
	return copy_port(p, ibtl_cm_query_hca_ports_byguid);
}

static __always_inline bool peer_read(const struct probe *p)
{
	const struct ib_gid_attr *gid;
	struct ib_port_attr attr;
	u16 pkey = p->pkey;
	int i;

	if (ib_query_port(p->ibdev, p->port, &attr))
		return false;
	for (i = 0; i < attr.gid_tbl_len; i++) {
		gid = rdma_get_gid_attr(p->ibdev, p->port, i);
		if (IS_ERR(gid))
			continue;
		rcu_read_lock();
		rdma_read_gid_attr_ndev_rcu(gid);
		rcu_read_unlock();
		rdma_put_gid_attr(gid);
	}
	for (i = attr.pkey_tbl_len; i--;)
		if (ib_get_cached_pkey(p->ibdev, p->port, i, &pkey))
			return false;
	return pkey == p->pkey;
}

LOOP(fresh_copy);
LOOP(cached_copy);
LOOP(peer_read);

void bench_refresh(struct bench *bench)
{
	struct probe probe = bench_probe(bench);

	probe.pkey = bench->info->p_pkey_tbl_sz ? bench->info->p_pkey_tbl[0] : 0;
	bench_report(bench, "refresh", bench_time(bench, "refresh", &fresh_copy_loop, &probe, 1) -
				       bench_time(bench, "refresh", &cached_copy_loop, &probe, 1));
	bench_loop(bench, "refresh.peer", &peer_read_loop, &probe, 1);
}

static bool is_stale(ibt_hca_hdl_t hca)
{
	struct ibt_port_ext ext;

	return !ibt_query_port_ext(hca, 1, &ext) && ext.stale;
}

static u64 published_at;

/* ibtl's tracepoint comes when the cache has the change, and before udev and clients are told. */
static void on_publish(void *data, u32 hca, u32 port, u64 generation, int err, u32 events,
		       u32 changes)
{
	if (changes && current == data)
		published_at = ktime_get_ns();
}

static struct tracepoint *publish_point;

static int find_publish_point(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < mod->num_tracepoints; i++)
		if (!strcmp(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i])->name, "ibtl_refresh"))
			publish_point = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);
	return NOTIFY_OK;
}

/* The refresh that the event starts is made to fail, so that the timed one finds the change. */
static void hide_change(struct bench *bench, struct swhca *hca, struct probe *probe)
{
	/* ib_core keeps this event to itself. */
	if (changed_gids) {
		swhca_set_gid(hca, 1, 0, SWHCA_PREFIX, ++probe->gid.gid_guid);
		swhca_event(hca, 1, IB_EVENT_GID_CHANGE);
		return;
	}

	hca->ports[1].pkeys[0] = ++probe->pkey;
	hca->ports[1].spared_queries = 1;
	hca->ports[1].query_error = -EAGAIN;
	swhca_event(hca, 1, IB_EVENT_PKEY_CHANGE);
	bench_check(bench, COMES_TRUE(is_stale(probe->hca)), "a failed refresh");
	hca->ports[1].query_error = 0;
}

static void time_changes(struct bench *bench, struct swhca *hca, struct probe *probe)
{
	struct notifier_block finder = { .notifier_call = find_publish_point };
	s64 to_cache[CHANGES], to_end[CHANGES];
	u32 i;

	register_tracepoint_module_notifier(&finder);
	unregister_tracepoint_module_notifier(&finder);
	if (!bench_check(bench, publish_point &&
			 !tracepoint_probe_register(publish_point, on_publish, current), "tracing"))
		return;

	for (i = 0; i < CHANGES; i++) {
		u64 began;

		hide_change(bench, hca, probe);
		began = ktime_get_ns();
		bench_check(bench, fresh_copy(probe), "a refresh");
		to_end[i] = 1000 * (ktime_get_ns() - began);
		to_cache[i] = 1000 * (published_at - began);
		bench_check(bench, published_at > began, "a refresh that finds the change");
	}
	tracepoint_probe_unregister(publish_point, on_publish, current);
	tracepoint_synchronize_unregister();

	bench_report(bench, "changed_refresh", bench_percentile(to_cache, CHANGES, 50));
	bench_report(bench, "announced_refresh", bench_percentile(to_end, CHANGES, 50));
	bench_loop(bench, "changed_refresh.peer", &peer_read_loop, probe, 1);
}

void bench_changed_refresh(struct bench *bench)
{
	struct swhca_config config = { 0x02000000be000001ULL, 1, NULL, 128, changed_gids ?: 8 };
	struct probe probe = { .guid = config.guid, .port = 1, .pkey = 0x8001 };
	struct swhca *hca = swhca_alloc(&config);
	u32 i;

	if (!bench_check(bench, hca, "memory"))
		return;
	for (i = 0; i < config.npkeys; i++)
		hca->ports[1].pkeys[i] = 0x8001 + 16 * i;
	for (i = 0; i < config.ngids; i++)
		swhca_set_gid(hca, 1, i, SWHCA_PREFIX, config.guid + i);
	probe.ibdev = &hca->ibdev;

	if (bench_check(bench, !swhca_register(hca) &&
			!ibt_open_hca(bench->client, probe.guid, &probe.hca), "a software HCA"))
		time_changes(bench, hca, &probe);
	ibt_close_hca(probe.hca);
	swhca_free(hca);
}
