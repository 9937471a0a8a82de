// SPDX-License-Identifier: GPL-2.0-only
/* Times a loop of calls, on one CPU or on all at once. */

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"

#define ROUNDS		9
#define COPIES		128
#define ROUND_NS	NSEC_PER_MSEC

static bool all_cpus;
module_param(all_cpus, bool, 0644);
MODULE_PARM_DESC(all_cpus, "Run each loop on every CPU at once, and give the mean");

struct trial {
	const struct loop *loop;
	const struct probe *probes;
	u32 count;
	u32 repeats;
	u32 nreaders;
	atomic_t arrivals;
	bool wrong;
};

struct reader {
	struct work_struct work;
	struct trial *trial;
	s64 median_ns;
};

void bench_report(struct bench *bench, const char *name, s64 thousandths)
{
	u32 fraction;
	u64 whole = div_u64_rem(abs(thousandths), 1000, &fraction);

	seq_printf(bench->out, "%s %s%llu.%03u\n", name, thousandths < 0 ? "-" : "", whole,
		   fraction);
}

bool bench_check(struct bench *bench, bool right, const char *what)
{
	if (!right && !bench->err) {
		pr_err(KBUILD_MODNAME ": wrong or impossible: %s\n", what);
		bench->err = -EIO;
	}
	return !bench->err;
}

static int compare_samples(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

s64 bench_percentile(s64 *samples, u32 count, u32 percent)
{
	sort(samples, count, sizeof(*samples), compare_samples, NULL);
	return samples[count * percent / 100];
}

static s64 time_round(struct trial *trial)
{
	u64 began = ktime_get_ns();
	u32 i;

	for (i = 0; i < trial->repeats; i++)
		if (!trial->loop->run(trial->probes, trial->count))
			WRITE_ONCE(trial->wrong, true);
	return ktime_get_ns() - began;
}

static void run_reader(struct work_struct *work)
{
	struct reader *reader = container_of(work, struct reader, work);
	struct trial *trial = reader->trial;
	s64 samples[ROUNDS];
	u32 round;

	for (round = 0; round < ROUNDS; round++) {
		/* The readers must overlap, or they would not contend. */
		atomic_inc(&trial->arrivals);
		do
			cond_resched();
		while (atomic_read(&trial->arrivals) < (round + 1) * trial->nreaders);
		samples[round] = time_round(trial);
	}
	reader->median_ns = bench_percentile(samples, ROUNDS, 50);
}

/* In ps for one call, with the loop. */
static s64 time_trial(struct trial *trial, struct reader *readers)
{
	s64 sum = 0;
	u32 i;

	trial->repeats = 1;
	while (time_round(trial) < ROUND_NS || time_round(trial) < ROUND_NS)
		trial->repeats *= 2;

	cpus_read_lock();
	trial->nreaders = all_cpus ? num_online_cpus() : 1;
	for (i = 0; i < trial->nreaders; i++) {
		readers[i].trial = trial;
		INIT_WORK(&readers[i].work, run_reader);
		queue_work_on(cpumask_nth(i, cpu_online_mask), system_long_wq, &readers[i].work);
	}
	for (i = 0; i < trial->nreaders; i++) {
		flush_work(&readers[i].work);
		sum += readers[i].median_ns;
	}
	cpus_read_unlock();
	return div64_u64(sum * 1000, (u64)trial->nreaders * trial->repeats * trial->count);
}

static __always_inline bool nothing(const struct probe *probe)
{
	return true;
}

LOOP(nothing);

/* In ps for one call: the median round, less that of an empty loop. */
s64 bench_time(struct bench *bench, const char *name, const struct loop *loop,
	       const struct probe *probes, u32 count)
{
	struct reader *readers = kcalloc(nr_cpu_ids, sizeof(*readers), GFP_KERNEL);
	struct trial empty = { &nothing_loop, probes, count };
	struct trial full = { loop, probes, count };
	s64 ps = 0;

	if (bench_check(bench, readers && count, name))
		ps = time_trial(&full, readers) - time_trial(&empty, readers);
	bench_check(bench, !full.wrong, name);
	kfree(readers);
	return ps;
}

void bench_loop(struct bench *bench, const char *name, const struct loop *loop,
		const struct probe *probes, u32 count)
{
	bench_report(bench, name, bench_time(bench, name, loop, probes, count));
}

/* For a call so short that entering the loop would count. */
void bench_repeat(struct bench *bench, const char *name, const struct loop *loop,
		  const struct probe *probe)
{
	struct probe *copies = kmalloc_array(COPIES, sizeof(*copies), GFP_KERNEL);
	u32 i;

	for (i = 0; copies && i < COPIES; i++)
		copies[i] = *probe;
	bench_loop(bench, name, loop, copies, i);
	kfree(copies);
}
