/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_BENCH_H
#define IBTL_BENCH_H

#include <linux/iopoll.h>
#include <linux/seq_file.h>
#include <ibtl/ibtl.h>

/* One run of one benchmark. */
struct bench {
	struct seq_file *out;
	int err;			/* the first; nothing more is measured after it */
	ibt_clnt_hdl_t client;

	/* The newest HCA, or the one that the parameters name. */
	ibt_hca_hdl_t hca;
	struct ib_device *ibdev;
	u64 guid;
	u32 port;
	ibt_hca_portinfo_t *info;
};

/* The arguments of one call, and what it must answer. */
struct probe {
	ibt_hca_hdl_t hca;
	struct ib_device *ibdev;
	u64 guid;
	u32 port;
	u16 index;
	u16 pkey;
	u16 lid;
	ib_gid_t gid;
	union ib_gid raw_gid;
	enum ib_gid_type gid_type;
	void *data;
};

/* Makes one call for each probe, and returns whether all answers were right. */
struct loop {
	bool (*run)(const struct probe *probes, u32 count);
};

/* A loop over @call, an inline function of one probe that says whether the answer was right. */
#define LOOP(call)							\
static bool call##_run(const struct probe *probe, u32 count)		\
{									\
	const struct probe *end = probe + count;			\
									\
	for (; probe < end && (call)(probe); probe++)			\
		barrier();						\
	return probe == end;						\
}									\
static const struct loop call##_loop = { call##_run }

#define COMES_TRUE(condition)								\
({											\
	bool __held;									\
											\
	!read_poll_timeout((bool), __held, __held, 100, 60 * USEC_PER_SEC, false, condition);\
})

/* timing.c */
void bench_report(struct bench *bench, const char *name, s64 thousandths);
bool bench_check(struct bench *bench, bool right, const char *what);
s64 bench_time(struct bench *bench, const char *name, const struct loop *loop,
	       const struct probe *probes, u32 count);
void bench_loop(struct bench *bench, const char *name, const struct loop *loop,
		const struct probe *probes, u32 count);
void bench_repeat(struct bench *bench, const char *name, const struct loop *loop,
		  const struct probe *probe);
s64 bench_percentile(s64 *samples, u32 count, u32 percent);

static inline union ib_gid raw_gid(ib_gid_t gid)
{
	return (union ib_gid){
		.global = { cpu_to_be64(gid.gid_prefix), cpu_to_be64(gid.gid_guid) },
	};
}

static inline struct probe bench_probe(const struct bench *bench)
{
	return (struct probe){ bench->hca, bench->ibdev, bench->guid, bench->port };
}

/* On the chosen port, whatever its driver. */
void bench_pkeys(struct bench *bench);
void bench_port_state(struct bench *bench);
void bench_gid_miss(struct bench *bench);
void bench_refresh(struct bench *bench);
void bench_clients(struct bench *bench);

/* On all the HCAs that there are. */
void bench_gid_search(struct bench *bench);
void bench_by_guid(struct bench *bench);
void bench_sources(struct bench *bench);
void bench_listing(struct bench *bench);
void bench_idle(struct bench *bench);

/* Between the two newest HCAs, which must reach each other. */
void bench_posting(struct bench *bench);
void bench_resources(struct bench *bench);
void bench_traffic(struct bench *bench);

/* On a software HCA of their own, since they must change it. */
void bench_changed_refresh(struct bench *bench);
void bench_events(struct bench *bench);

#endif /* IBTL_BENCH_H */
