// SPDX-License-Identifier: GPL-2.0-only
/* The same traffic through both pairs, in turns, between the two newest HCAs. */

#include <linux/delay.h>
#include <linux/slab.h>

#include "pair.h"

#define ROUNDS	201
#define SMALL	64

/* What one round of a case measures; each is in ns for the whole batch. */
enum { POST_RECV, POST_SEND, POLL_RECV, POLL_SEND, NTIMES };

struct traffic_case {
	const char *names[NTIMES];
	bool (*run)(struct pair *pair, u32 count, u32 len, s64 *times);
	u32 count;
	u32 len;
};

bool pair_map(struct pair *pair, int side, struct ib_device *ibdev)
{
	u8 *buffer = kzalloc(2 * MAX_MESSAGE, GFP_KERNEL);

	if (!buffer)
		return false;

	pair->mapped[side] = ib_dma_map_single(ibdev, buffer, 2 * MAX_MESSAGE, DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(ibdev, pair->mapped[side])) {
		kfree(buffer);
		return false;
	}
	pair->devices[side] = ibdev;
	pair->buffers[side] = buffer;
	return true;
}

void pair_unmap(struct pair *pair, int side)
{
	if (pair->buffers[side])
		ib_dma_unmap_single(pair->devices[side], pair->mapped[side], 2 * MAX_MESSAGE,
				    DMA_BIDIRECTIONAL);
	kfree(pair->buffers[side]);
}

/* On one CPU a software device is a thread that must get its turn, so the poller gives way. */
static bool collect(struct pair *pair, int side, enum pair_cq cq, u32 count, u32 len)
{
	unsigned long deadline = jiffies + 60 * HZ;

	while (count && time_before(jiffies, deadline)) {
		int got = pair->ops->poll(pair, side, cq, count);

		if (got < 0 || !pair->ops->verify(pair, cq, got, len))
			return false;
		if (!got)
			schedule();
		count -= got;
	}
	return !count;
}

/* Without preemption, or the thread that the call wakes would count too. */
#define TIMED(ns, call)					\
({							\
	typeof(call) __result;				\
	u64 __began;					\
							\
	preempt_disable();				\
	__began = ktime_get_ns();			\
	__result = (call);				\
	(ns) = ktime_get_ns() - __began;		\
	preempt_enable();				\
	__result;					\
})

/* Looking would take the completions, so it sleeps; a batch that is not whole then fails. */
static bool time_calls(struct pair *pair, u32 count, u32 len, s64 *times)
{
	const struct pair_ops *ops = pair->ops;

	if (!TIMED(times[POST_RECV], ops->post_recv(pair, 1, count)) ||
	    !TIMED(times[POST_SEND], ops->post_send(pair, 0, count)))
		return false;
	usleep_range(20000, 21000);

	return TIMED(times[POLL_RECV], ops->poll(pair, 1, RECEIVES, count)) == count &&
	       ops->verify(pair, RECEIVES, count, len) &&
	       TIMED(times[POLL_SEND], ops->poll(pair, 0, SENDS, count)) == count &&
	       ops->verify(pair, SENDS, count, len);
}

static bool pass(struct pair *pair, int from, u32 count, u32 len, bool by_handler)
{
	const struct pair_ops *ops = pair->ops;

	return ops->post_recv(pair, !from, count) && (!by_handler || ops->arm(pair, !from)) &&
	       ops->post_send(pair, from, count) &&
	       (!by_handler || wait_for_completion_timeout(&pair->woken, 60 * HZ)) &&
	       collect(pair, !from, RECEIVES, count, len);
}

static bool time_passes(struct pair *pair, u32 count, u32 len, s64 *times, bool back,
			bool by_handler)
{
	u64 began = ktime_get_ns();
	bool right = pass(pair, 0, count, len, by_handler) &&
		     (!back || pass(pair, 1, count, len, by_handler));

	*times = ktime_get_ns() - began;
	return right && collect(pair, 0, SENDS, count, len) &&
	       (!back || collect(pair, 1, SENDS, count, len));
}

static bool time_polled_trip(struct pair *pair, u32 count, u32 len, s64 *times)
{
	return time_passes(pair, count, len, times, true, false);
}

static bool time_woken_trip(struct pair *pair, u32 count, u32 len, s64 *times)
{
	return time_passes(pair, count, len, times, true, true);
}

static bool time_stream(struct pair *pair, u32 count, u32 len, s64 *times)
{
	return time_passes(pair, count, len, times, false, false);
}

static bool run_round(struct pair *pair, const struct traffic_case *c, u32 round, s64 *times)
{
	memset(pair->buffers[0], round + 1, c->len);
	return c->run(pair, c->count, c->len, times) &&
	       !memchr_inv(pair->buffers[1] + MAX_MESSAGE, (u8)(round + 1), c->len);
}

/* Each figure is for one message. */
static void run_case(struct bench *bench, struct pair **pairs, const struct traffic_case *c)
{
	s64 (*samples)[NTIMES][ROUNDS] = kcalloc(2, sizeof(*samples), GFP_KERNEL);
	s64 times[NTIMES] = {};
	u32 round, kind, i;
	char name[32];

	for (i = 0; i < 4; i++)
		pairs[i / 2]->ops->prepare(pairs[i / 2], i % 2, c->count, c->len);

	for (round = 0; bench_check(bench, samples, "memory") && round < 2 * ROUNDS; round++) {
		kind = round % 2;
		bench_check(bench, run_round(pairs[kind], c, round, times), c->names[0]);
		for (i = 0; i < NTIMES; i++)
			samples[kind][i][round / 2] = div_s64(1000 * times[i], c->count);
	}

	for (i = 0; i < NTIMES && c->names[i] && !bench->err; i++) {
		bench_report(bench, c->names[i], bench_percentile(samples[0][i], ROUNDS, 50));
		snprintf(name, sizeof(name), "%s.peer", c->names[i]);
		bench_report(bench, name, bench_percentile(samples[1][i], ROUNDS, 50));
	}
	kfree(samples);
}

static void run_cases(struct bench *bench, const struct traffic_case *cases)
{
	struct endpoint *ends;
	struct pair *pairs[2] = { ibtl_pair_create(bench, &ends) };

	if (!bench_check(bench, pairs[0], "two connected HCAs"))
		return;

	pairs[1] = native_pair_create(ends);
	for (; bench_check(bench, pairs[1], "a native pair") && cases->run; cases++)
		run_case(bench, pairs, cases);
	if (pairs[1])
		native_pair_destroy(pairs[1]);
	ibtl_pair_destroy(pairs[0]);
}

void bench_posting(struct bench *bench)
{
	static const struct traffic_case cases[] = {
		{ { "post_recv1", "post_send1", "poll_recv1", "poll_send1" }, time_calls, 1,
		  SMALL },
		{ { "post_recv16", "post_send16", "poll_recv16", "poll_send16" }, time_calls, BATCH,
		  SMALL },
		{}
	};

	run_cases(bench, cases);
}

void bench_traffic(struct bench *bench)
{
	static const struct traffic_case cases[] = {
		{ { "polled_trip" }, time_polled_trip, 1, SMALL },
		{ { "woken_trip" }, time_woken_trip, 1, SMALL },
		{ { "small_stream" }, time_stream, BATCH, SMALL },
		{ { "large_stream" }, time_stream, 4, MAX_MESSAGE },
		{}
	};

	run_cases(bench, cases);
}
