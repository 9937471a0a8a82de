// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each file in debugfs' ibtl_bench runs a benchmark when it is read, and holds
 * lines "NAME VALUE". Times are in ns, and a peer's name ends in ".peer". A wrong
 * answer from any call fails the read. No device may go during a run.
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "bench.h"

static char device[IB_DEVICE_NAME_MAX];
module_param_string(device, device, sizeof(device), 0644);
MODULE_PARM_DESC(device, "The RDMA device to measure; the newest if empty");

static uint port = 1;
module_param(port, uint, 0644);
MODULE_PARM_DESC(port, "Its port");

static struct benchmark {
	const char *name;
	void (*run)(struct bench *bench);
	bool needs_port;
} benchmarks[] = {
	{ "pkeys", bench_pkeys, true },
	{ "port_state", bench_port_state, true },
	{ "gid_miss", bench_gid_miss, true },
	{ "refresh", bench_refresh, true },
	{ "clients", bench_clients, true },
	{ "gid_search", bench_gid_search },
	{ "by_guid", bench_by_guid },
	{ "sources", bench_sources, true },
	{ "listing", bench_listing, true },
	{ "idle", bench_idle },
	{ "posting", bench_posting },
	{ "resources", bench_resources },
	{ "traffic", bench_traffic },
	{ "changed_refresh", bench_changed_refresh },
	{ "events", bench_events },
};

static DEFINE_MUTEX(run_lock);	/* two runs would measure each other */
static struct dentry *directory;

static bool is_chosen(u64 guid)
{
	struct device *dev = ibtl_ibnex_hcaguid2dip(guid);

	return dev && (sysfs_streq(device, "") || sysfs_streq(device, dev_name(dev)));
}

static int open_port(struct bench *bench)
{
	ib_guid_t *guids;
	uint_t i, size, count = ibt_get_hca_list(&guids);

	for (i = 0; i < count && !bench->guid; i++)
		if (is_chosen(guids[i]))
			bench->guid = guids[i];
	ibt_free_hca_list(guids, count);

	bench->port = port ?: 1;
	if (ibt_open_hca(bench->client, bench->guid, &bench->hca) ||
	    ibt_query_hca_ports(bench->hca, bench->port, &bench->info, &count, &size))
		return -ENODEV;
	bench->ibdev = ibt_hca_ib_device(bench->hca);
	return 0;
}

static int benchmark_show(struct seq_file *out, void *unused)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	const struct benchmark *benchmark = out->private;
	struct bench bench = { .out = out };

	mutex_lock(&run_lock);
	bench.err = ibt_status_to_errno(ibt_attach(&modinfo, NULL, NULL, &bench.client));
	if (!bench.err && benchmark->needs_port)
		bench.err = open_port(&bench);
	if (!bench.err)
		benchmark->run(&bench);

	ibt_free_portinfo(bench.info, 0);
	ibt_close_hca(bench.hca);
	ibt_detach(bench.client);
	mutex_unlock(&run_lock);
	return bench.err;
}
DEFINE_SHOW_ATTRIBUTE(benchmark);

static int __init bench_init(void)
{
	size_t i;

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (i = 0; i < ARRAY_SIZE(benchmarks); i++)
		debugfs_create_file(benchmarks[i].name, 0400, directory, &benchmarks[i],
				    &benchmark_fops);
	return PTR_ERR_OR_ZERO(directory);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(directory);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Measures ibtl beside ib_core");
MODULE_LICENSE("GPL");
