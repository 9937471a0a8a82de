// SPDX-License-Identifier: GPL-2.0-only
/* What must cost no more than its size: many clients, long lists, and doing nothing. */

#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tick.h>

#include "bench.h"

static uint clients = 100;
module_param(clients, uint, 0644);
MODULE_PARM_DESC(clients, "How many clients to attach");

static uint idle_s = 60;
module_param(idle_s, uint, 0644);
MODULE_PARM_DESC(idle_s, "How long to watch the idle machine; 60 spans all that the timer does");

static char *directory = "hca0";
module_param(directory, charp, 0444);
MODULE_PARM_DESC(directory, "Where in /sys/class/ibtl the chosen device is");

struct member {
	ibt_clnt_hdl_t client;
	ibt_hca_hdl_t hca;
};

struct reading {
	struct file *file;
	size_t lines;
	char page[SZ_4K];
};

static __always_inline bool read_whole(const struct probe *p)
{
	struct reading *reading = p->data;
	size_t lines = 0;
	loff_t pos = 0;
	ssize_t len;

	while ((len = kernel_read(reading->file, reading->page, sizeof(reading->page), &pos)) > 0)
		while (len--)
			lines += reading->page[len] == '\n';
	return !len && lines >= reading->lines;
}

LOOP(read_whole);

/* @name is a file of the chosen HCA, with at least so many @lines. */
static void time_file(struct bench *bench, const char *metric, const char *name, size_t lines)
{
	struct reading *reading = kmalloc(sizeof(*reading), GFP_KERNEL);
	struct probe probe = { .data = reading };

	if (!bench_check(bench, reading, "memory"))
		return;

	reading->lines = lines;
	snprintf(reading->page, sizeof(reading->page), "/sys/class/ibtl/%s/%s", directory, name);
	reading->file = filp_open(reading->page, O_RDONLY, 0);
	if (bench_check(bench, !IS_ERR(reading->file), name))
		bench_loop(bench, metric, &read_whole_loop, &probe, 1);
	if (!IS_ERR(reading->file))
		filp_close(reading->file, NULL);
	kfree(reading);
}

static __always_inline bool describe_clients(const struct probe *p)
{
	size_t size;
	char *text;

	ibtl_ibnex_get_hca_info(p->guid, IBTL_IBNEX_LIST_CLNTS_FLAG, &text, &size, NULL);
	kvfree(text);
	return size > clients * strlen("Client=");
}

LOOP(describe_clients);

void bench_clients(struct bench *bench)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "one_of_many" };
	u32 i, count = clients;
	struct member *all = kvcalloc(count, sizeof(*all), GFP_KERNEL);
	struct probe probe = bench_probe(bench);
	u64 began = ktime_get_ns();

	if (!bench_check(bench, all, "memory"))
		return;

	for (i = 0; i < count; i++)
		bench_check(bench, !ibt_attach(&modinfo, NULL, NULL, &all[i].client) &&
			    !ibt_open_hca(all[i].client, bench->guid, &all[i].hca), "attaching");
	bench_report(bench, "attach_all", 1000 * (ktime_get_ns() - began));

	bench_loop(bench, "describe_clients", &describe_clients_loop, &probe, 1);
	time_file(bench, "read_clients", "clients", count);

	began = ktime_get_ns();
	for (i = 0; i < count; i++)
		bench_check(bench, !ibt_close_hca(all[i].hca) && !ibt_detach(all[i].client),
			    "detaching");
	bench_report(bench, "detach_all", 1000 * (ktime_get_ns() - began));
	kvfree(all);
}

static __always_inline bool list_hcas(const struct probe *p)
{
	ib_guid_t *guids;
	uint_t count = ibt_get_hca_list(&guids);

	ibt_free_hca_list(guids, count);
	return count == p->port;
}

static __always_inline bool list_sources(const struct probe *p)
{
	ibt_path_attr_t attr = {};
	ibtl_cm_port_list_t *list;
	bool right;

	right = !ibtl_cm_get_active_plist(&attr, 0, &list) && list->p_count >= p->port * p->index;
	ibtl_cm_free_active_plist(list);
	return right;
}

LOOP(list_hcas);
LOOP(list_sources);

void bench_listing(struct bench *bench)
{
	struct probe probe = { .port = ibt_get_hca_list(NULL) };
	u32 i;

	/* The HCAs must be alike. */
	for (i = 0; i < bench->info->p_sgid_tbl_sz; i++)
		probe.index += !!bench->info->p_sgid_tbl[i].gid_guid;
	bench_loop(bench, "list_hcas", &list_hcas_loop, &probe, 1);
	bench_loop(bench, "list_sources", &list_sources_loop, &probe, 1);
	time_file(bench, "read_sgids", "ports/1/sgids", probe.index);
}

static s64 busy_us(void)
{
	s64 busy = 0;
	u64 now;
	int cpu;

	for_each_online_cpu(cpu) {
		busy -= get_cpu_idle_time_us(cpu, &now) + get_cpu_iowait_time_us(cpu, NULL);
		busy += now;
	}
	return busy;
}

/* All that the machine does meanwhile, in millionths of one CPU. */
void bench_idle(struct bench *bench)
{
	s64 before = busy_us();
	uint seconds = idle_s ?: 1;

	bench_check(bench, !msleep_interruptible(seconds * MSEC_PER_SEC), "sleeping");
	bench_report(bench, "busy_ppm", div_s64(1000 * (busy_us() - before), seconds));
}
