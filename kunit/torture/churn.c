// SPDX-License-Identifier: GPL-2.0-only
/* Runs the churn in spells, and after each checks that all has come to rest on the truth. */

#include <linux/irq_work.h>
#include <linux/module.h>

#include "churn.h"

#define SPELL		(3 * HZ)
#define NCALLERS	4

static uint seconds = 20;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "About how long the torture suites run, up to 450");

unsigned long torture_deadline(unsigned int percent)
{
	return jiffies + seconds * HZ * percent / 100;
}

struct actor {
	struct churn *churn;
	u32 number;
	struct rnd_state random;
	void (*step)(struct actor *actor);
	struct job *job;
};

/* Calls from the timer's softirq, and from a hard interrupt that follows it. */
struct interrupter {
	struct churn *churn;
	struct timer_list timer;
	struct irq_work work;
	struct rnd_state random;
};

struct cast {
	struct actor drivers[NDEVICES];
	struct actor callers[NCALLERS];
	struct interrupter interrupters[2];
};

static void look_up(struct churn *churn, struct rnd_state *random)
{
	struct watcher *watcher = &churn->watchers[below(random, NWATCHERS)];
	u32 device = below(random, NDEVICES);
	unsigned long flags;

	spin_lock_irqsave(&watcher->irq_lock, flags);
	make_atomic_call(churn, device, watcher->views[device].handle, random);
	spin_unlock_irqrestore(&watcher->irq_lock, flags);
	if (one_in(random, 16))
		check_best_source(churn);
}

static void on_hard_interrupt(struct irq_work *work)
{
	struct interrupter *irq = container_of(work, struct interrupter, work);

	look_up(irq->churn, &irq->random);
	atomic_add(!!in_hardirq(), &irq->churn->tallies[INTERRUPTS]);
}

static void on_timer(struct timer_list *timer)
{
	struct interrupter *irq = container_of(timer, struct interrupter, timer);

	look_up(irq->churn, &irq->random);
	irq_work_queue(&irq->work);
	mod_timer(timer, jiffies + 1);
}

static void start_interrupts(struct interrupter *irq, struct churn *churn, struct rnd_state *random)
{
	irq->churn = churn;
	irq->work = IRQ_WORK_INIT_HARD(on_hard_interrupt);
	prandom_seed_state(&irq->random, prandom_u32_state(random));
	timer_setup(&irq->timer, on_timer, 0);
	mod_timer(&irq->timer, jiffies);
}

static void drive(struct actor *actor)
{
	hardware_step(actor->churn, actor->number, &actor->random);
	/* Not a wait: a driver that never paused would leave the callers no time. */
	schedule_timeout_idle(below(&actor->random, 4));
}

static void call(struct actor *actor)
{
	struct rnd_state *random = &actor->random;
	struct churn *churn = actor->churn;

	if (!actor->number) {
		dwell_in_snapshots(churn);
		return;
	}

	switch (below(random, 4)) {
	case 0:
		read_some_file(churn, random);
		break;
	case 1:
		watcher_step(&churn->watchers[below(random, NWATCHERS)], random);
		if (one_in(random, 16))
			follower_rejoin(&churn->followers[below(random, NFOLLOWERS)]);
		break;
	default:
		/* With no lock, so that it is preempted in the middle. */
		make_sleeping_call(churn, below(random, NDEVICES), NULL, random);
	}
}

static long act(struct job *job)
{
	struct actor *actor = job->data;

	while (!READ_ONCE(job->stop)) {
		actor->step(actor);
		cond_resched();
	}
	return 0;
}

static void start_actors(struct kunit *test, struct churn *churn, struct actor *actors, u32 count,
			 void (*step)(struct actor *actor), struct rnd_state *random)
{
	while (count--) {
		actors[count] = (struct actor){ churn, count, .step = step };
		prandom_seed_state(&actors[count].random, prandom_u32_state(random));
		actors[count].job = start_job(test, act, &actors[count]);
	}
}

static void stop_actors(struct actor *actors, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		WRITE_ONCE(actors[i].job->stop, true);
	for (i = 0; i < count; i++)
		flush_work(&actors[i].job->work);
}

static bool cache_is_true(const struct versions *now, u32 device, u32 port)
{
	ibt_hca_portinfo_t *info;
	uint_t i, nports, size;
	bool same;

	if (ibtl_cm_query_hca_ports_byguid(device_guid(device), port, &info, &nports, &size))
		return false;

	same = info->p_sm_lid == now->attr && info->p_pkey_tbl[0] == pkey_at(now->pkeys, 0) &&
	       (info->p_linkstate == IBT_PORT_ACTIVE) == active_at(device, port, now->attr);
	for (i = 0; i < NGIDS; i++) {
		u64 guid = gid_at(device, port, now->gids, i);
		ibtl_cm_hca_port_t found;

		same &= info->p_sgid_tbl[i].gid_guid == guid;
		same &= !ibtl_cm_get_hca_port(gid_of(SWHCA_PREFIX, guid), 0, &found) ==
			(guid && active_at(device, port, now->attr));
	}
	ibt_free_portinfo(info, size);
	return same;
}

static bool picture_is_true(struct watcher *watcher, const struct versions *now, u32 device,
			    u32 port)
{
	const struct picture *seen = &watcher->views[device].ports[port];
	struct ibt_port_ext ext;
	bool same;

	mutex_lock(&watcher->lock);
	same = !ibt_query_port_ext(watcher->views[device].handle, port, &ext) && !ext.stale &&
	       seen->active == active_at(device, port, now->attr) && seen->sm_lid == now->attr &&
	       seen->pkey == pkey_at(now->pkeys, 0) &&
	       seen->gid == gid_at(device, port, now->gids, 1);
	mutex_unlock(&watcher->lock);
	return same;
}

static void check_rest(struct churn *churn, u32 device)
{
	struct device_slot *slot = &churn->devices[device];
	u32 i, port;

	for (port = 1; slot->hca && port <= NPORTS && !churn->first_wrong; port++) {
		const struct versions *now = &slot->ports[port];

		CHECK(churn, COMES_TRUE(cache_is_true(now, device, port)));
		for (i = 0; i < NWATCHERS && !churn->first_wrong; i++)
			CHECK(churn, COMES_TRUE(picture_is_true(&churn->watchers[i], now, device,
								port)));
	}
}

static void run_spell(struct kunit *test, struct churn *churn, struct cast *cast,
		      struct rnd_state *random)
{
	u32 i;

	churn->lossy = !churn->lossy;
	WRITE_ONCE(churn->calm, false);
	CHECK(churn, !write_text(POLL_MS_FILE, churn->lossy ? "10" : "0"));
	start_actors(test, churn, cast->drivers, NDEVICES, drive, random);
	start_actors(test, churn, cast->callers, NCALLERS, call, random);
	schedule_timeout_idle(SPELL);

	/* The callers stop first, since their refreshes would hide one that is missing. */
	WRITE_ONCE(churn->calm, true);
	stop_actors(cast->callers, NCALLERS);
	stop_actors(cast->drivers, NDEVICES);
	for (i = 0; i < NDEVICES; i++)
		hardware_finish(churn, i, random);
	for (i = 0; i < NDEVICES; i++)
		check_rest(churn, i);
	for (i = 0; i < NFOLLOWERS && !churn->first_wrong; i++)
		CHECK(churn, COMES_TRUE(follower_is_true(&churn->followers[i])));
}

static void answers_are_whole_and_real_and_all_comes_to_rest(struct kunit *test)
{
	static const char *const names[NTALLIES] = {
		"changes", "removals", "events", "detaches", "calls", "hard interrupts", "files",
		"lists of sources",
	};
	struct churn *churn = kunit_kzalloc(test, sizeof(*churn), GFP_KERNEL);
	struct cast *cast = kunit_kzalloc(test, sizeof(*cast), GFP_KERNEL);
	unsigned long deadline = torture_deadline(55);
	struct rnd_state random;
	u32 i;

	KUNIT_ASSERT_TRUE(test, churn && cast);
	seed_random(test, &random);
	churn->calm = true;
	hardware_plug(churn, 0);
	for (i = 0; i < NWATCHERS; i++) {
		watcher_init(churn, i, &random);
		watcher_join(&churn->watchers[i]);
	}
	for (i = 0; i < NFOLLOWERS; i++)
		follower_init(&churn->followers[i], churn);
	for (i = 0; i < ARRAY_SIZE(cast->interrupters); i++)
		start_interrupts(&cast->interrupters[i], churn, &random);

	/* At least one spell of each kind. */
	while (!churn->first_wrong && (time_before(jiffies, deadline) || churn->lossy))
		run_spell(test, churn, cast, &random);

	for (i = 0; i < ARRAY_SIZE(cast->interrupters); i++) {
		timer_delete_sync(&cast->interrupters[i].timer);
		irq_work_sync(&cast->interrupters[i].work);
	}
	/* A removal waits for the handlers that are still at it. */
	for (i = NDEVICES; i--;)
		hardware_unplug(churn, i);
	for (i = 0; i < NWATCHERS; i++)
		watcher_leave(&churn->watchers[i]);
	for (i = 0; i < NFOLLOWERS; i++)
		follower_leave(&churn->followers[i]);
	ibtl_ibnex_unregister_callback();

	KUNIT_EXPECT_STREQ(test, churn->first_wrong ?: "", "");
	for (i = 0; i < NTALLIES; i++) {
		kunit_info(test, "%s: %d\n", names[i], atomic_read(&churn->tallies[i]));
		KUNIT_EXPECT_GT(test, atomic_read(&churn->tallies[i]), 0);
	}
}

static struct kunit_case churn_cases[] = {
	KUNIT_CASE(answers_are_whole_and_real_and_all_comes_to_rest),
	{}
};

TORTURE_SUITE(churn, fixture_init);
