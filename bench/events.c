// SPDX-License-Identifier: GPL-2.0-only
/* How long an event takes to reach a client, and what a burst of them costs. */

#include <linux/delay.h>
#include <linux/slab.h>

#include "bench.h"
#include "swhca/swhca.h"

#define SAMPLES	1000
#define BURST	1000
#define GAP_US	500
#define QUIET_MS 100

struct stopwatch {
	struct swhca *hca;
	struct ib_event_handler peer;
	u32 awaited;			/* ibt_async_code_t */
	u64 heard_at;
	u64 peer_heard_at;
	struct completion heard;
	s64 samples[SAMPLES];
	s64 peer_samples[SAMPLES];
};

static void on_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	struct stopwatch *watch = priv;

	if (code == READ_ONCE(watch->awaited)) {
		watch->heard_at = ktime_get_ns();
		complete(&watch->heard);
	}
}

static void on_peer_event(struct ib_event_handler *handler, struct ib_event *event)
{
	container_of(handler, struct stopwatch, peer)->peer_heard_at = ktime_get_ns();
}

static bool hears(struct stopwatch *watch, enum ib_event_type type, u32 code)
{
	WRITE_ONCE(watch->awaited, code);
	swhca_event(watch->hca, 1, type);
	return wait_for_completion_timeout(&watch->heard, 60 * HZ);
}

/* From the driver's ib_dispatch_event(), as the port goes down and up. */
static void time_events(struct bench *bench, struct stopwatch *watch)
{
	u32 i;

	ib_register_event_handler(&watch->peer);
	for (i = 0; i < SAMPLES && !bench->err; i++) {
		u64 began;

		/* Or a sample would include the uevent of the one before. */
		usleep_range(GAP_US, 2 * GAP_US);
		began = ktime_get_ns();
		watch->hca->ports[1].attr.state = i % 2 ? IB_PORT_ACTIVE : IB_PORT_DOWN;
		bench_check(bench, i % 2 ? hears(watch, IB_EVENT_PORT_ACTIVE, IBT_EVENT_PORT_UP) :
					   hears(watch, IB_EVENT_PORT_ERR, IBT_ERROR_PORT_DOWN),
			    "an event");
		watch->samples[i] = 1000 * (watch->heard_at - began);
		watch->peer_samples[i] = 1000 * (watch->peer_heard_at - began);
	}
	ib_unregister_event_handler(&watch->peer);

	bench_report(bench, "event_median", bench_percentile(watch->samples, SAMPLES, 50));
	bench_report(bench, "event_median.peer",
		     bench_percentile(watch->peer_samples, SAMPLES, 50));
	bench_report(bench, "event_p99", bench_percentile(watch->samples, SAMPLES, 99));
	bench_report(bench, "event_p99.peer", bench_percentile(watch->peer_samples, SAMPLES, 99));
}

/* ib_core itself does not ask the driver after this kind of event, so each query is a refresh. */
static void count_burst(struct bench *bench, struct stopwatch *watch)
{
	struct swhca_port *port = &watch->hca->ports[1];
	int i, seen, before = atomic_read(&port->queries);

	swhca_stall(watch->hca, true);
	swhca_event(watch->hca, 1, IB_EVENT_SM_CHANGE);
	bench_check(bench, COMES_TRUE(atomic_read(&port->queries) > before), "a refresh");
	before = atomic_read(&port->queries);

	WRITE_ONCE(watch->awaited, IBT_PORT_CHANGE_EVENT);
	for (i = 0; i < BURST; i++) {
		port->attr.sm_lid++;
		swhca_event(watch->hca, 1, IB_EVENT_SM_CHANGE);
	}
	swhca_stall(watch->hca, false);
	bench_check(bench, wait_for_completion_timeout(&watch->heard, 60 * HZ), "the burst's end");

	/* Refreshes that are still queued must count too. */
	do {
		seen = atomic_read(&port->queries);
		msleep(QUIET_MS);
	} while (atomic_read(&port->queries) != seen);
	bench_report(bench, "burst_refreshes", 1000 * (seen - before));
}

void bench_events(struct bench *bench)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, on_event, NULL, "stopwatch" };
	struct swhca_config config = { 0x02000000be000002ULL, 1, NULL, 128, 8 };
	struct stopwatch *watch = kvzalloc(sizeof(*watch), GFP_KERNEL);
	struct swhca *hca = swhca_alloc(&config);
	ibt_clnt_hdl_t client = NULL;
	ibt_hca_hdl_t handle = NULL;

	if (bench_check(bench, watch && hca && !swhca_register(hca), "a software HCA")) {
		watch->hca = hca;
		init_completion(&watch->heard);
		INIT_IB_EVENT_HANDLER(&watch->peer, &hca->ibdev, on_peer_event);
		bench_check(bench, !ibt_attach(&modinfo, NULL, watch, &client) &&
			    !ibt_open_hca(client, config.guid, &handle), "a client");
	}
	if (!bench->err) {
		time_events(bench, watch);
		count_burst(bench, watch);
	}

	ibt_close_hca(handle);
	ibt_detach(client);
	if (hca)
		swhca_free(hca);
	kvfree(watch);
}
