// SPDX-License-Identifier: GPL-2.0-only
/* What it costs to make and free regions and channels. */

#include <linux/slab.h>

#include "pair.h"

#define ROUNDS		51
#define REGION_SIZE	SZ_64K

static bool register_with_ibtl(const struct endpoint *ep, void *start)
{
	ibt_mr_attr_t attr = { (uintptr_t)start, REGION_SIZE, NULL, IBT_MR_ENABLE_LOCAL_WRITE };
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;

	return !ibt_register_mr(ep->hca, ep->pd, &attr, &mr, &desc) &&
	       !ibt_deregister_mr(ep->hca, mr);
}

static void time_regions(struct bench *bench, const struct endpoint *ep, struct pair *native)
{
	s64 (*samples)[ROUNDS] = kcalloc(2, sizeof(*samples), GFP_KERNEL);
	void *start = kmalloc(REGION_SIZE, GFP_KERNEL);
	u32 round;
	u64 began;

	for (round = 0; bench_check(bench, samples && start, "memory") && round < ROUNDS; round++) {
		began = ktime_get_ns();
		bench_check(bench, register_with_ibtl(ep, start), "register");
		samples[0][round] = 1000 * (ktime_get_ns() - began);

		began = ktime_get_ns();
		bench_check(bench, native_pair_register(native, start, REGION_SIZE),
			    "register.peer");
		samples[1][round] = 1000 * (ktime_get_ns() - began);
	}
	if (!bench->err) {
		bench_report(bench, "register", bench_percentile(samples[0], ROUNDS, 50));
		bench_report(bench, "register.peer", bench_percentile(samples[1], ROUNDS, 50));
	}
	kfree(start);
	kfree(samples);
}

static void time_channels(struct bench *bench, const struct endpoint *ep, u32 count)
{
	ibt_channel_hdl_t *chans = kvcalloc(count, sizeof(*chans), GFP_KERNEL);
	ibt_rc_chan_alloc_args_t args = {
		.rc_hca_port_num = ep->port,
		.rc_scq = ep->send_cq,
		.rc_rcq = ep->recv_cq,
		.rc_pd = ep->pd,
	};
	u64 began = ktime_get_ns();
	char name[32];
	u32 i;

	if (!bench_check(bench, chans, "memory"))
		return;

	for (i = 0; i < count; i++)
		bench_check(bench, !ibt_alloc_rc_channel(ep->hca, 0, &args, &chans[i], NULL),
			    "make");
	snprintf(name, sizeof(name), "make_channels%u", count);
	bench_report(bench, name, 1000 * (ktime_get_ns() - began));

	began = ktime_get_ns();
	for (i = 0; i < count; i++)
		bench_check(bench, !ibt_free_channel(chans[i]), "free");
	snprintf(name, sizeof(name), "free_channels%u", count);
	bench_report(bench, name, 1000 * (ktime_get_ns() - began));
	kvfree(chans);
}

void bench_resources(struct bench *bench)
{
	struct pair *pair, *native;
	struct endpoint *ends;

	pair = ibtl_pair_create(bench, &ends);
	if (!bench_check(bench, pair, "two connected HCAs"))
		return;

	native = native_pair_create(ends);
	if (bench_check(bench, native, "a native pair")) {
		time_regions(bench, &ends[0], native);
		native_pair_destroy(native);
	}
	time_channels(bench, &ends[0], 400);
	time_channels(bench, &ends[0], 4000);
	ibtl_pair_destroy(pair);
}
