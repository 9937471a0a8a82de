// SPDX-License-Identifier: GPL-2.0-only
/* Which events come, to whom, and in what order. */

#include "fixture/fixture.h"

#define UP(port)		{ IBT_EVENT_PORT_UP, port }
#define DOWN(port)		{ IBT_ERROR_PORT_DOWN, port }
#define REREG(port)		{ IBT_CLNT_REREG_EVENT, port }
#define CHANGE(port, flags)	{ IBT_PORT_CHANGE_EVENT, port, flags }

static void note_cached_state(struct listener *listener, const struct heard *event)
{
	*(bool *)listener->data = is_active(event->handle, 1);
}

static void cache_shows_the_change_before_the_event(struct kunit *test)
{
	static bool active;
	struct fixture *f = test->priv;

	f->client->data = &active;
	f->client->react = note_cached_state;

	active = true;
	set_state(f->hca, 1, IB_PORT_DOWN);
	KUNIT_EXPECT_PTR_EQ(test, next_event(test, f->client)->handle, f->handle);
	KUNIT_EXPECT_FALSE(test, active);

	set_state(f->hca, 1, IB_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_EVENT_PORT_UP);
	KUNIT_EXPECT_TRUE(test, active);
}

static void repeated_events_tell_nothing_twice(struct kunit *test)
{
	struct fixture *f = test->priv;
	u64 generation = port_ext(test, f->handle, 1).generation;

	swhca_event(f->hca, 1, IB_EVENT_PORT_ACTIVE);
	swhca_event(f->hca, 1, IB_EVENT_PKEY_CHANGE);
	swhca_event(f->hca, 1, IB_EVENT_LID_CHANGE);
	EXPECT_NO_EVENT(test, f->client, f->hca);
	KUNIT_EXPECT_EQ(test, port_ext(test, f->handle, 1).generation, generation);

	set_state(f->hca, 1, IB_PORT_DOWN);
	set_state(f->hca, 1, IB_PORT_DOWN);
	set_state(f->hca, 1, IB_PORT_INIT);
	EXPECT_EVENTS(test, f->client, f->hca, DOWN(1));
}

static void flap_that_no_snapshot_saw_gives_an_up_event(struct kunit *test)
{
	struct fixture *f = test->priv;

	swhca_event(f->hca, 1, IB_EVENT_PORT_ERR);
	EXPECT_EVENTS(test, f->client, f->hca, UP(1));
}

static const struct change_row {
	const char *name;
	struct ib_port_attr attr;	/* added to the port's */
	enum ib_event_type event;
	u32 flags;
} changes[] = {
	{ "LID", { .lid = 1 }, IB_EVENT_LID_CHANGE, IBT_PORT_CHANGE_LID },
	{ "LMC", { .lmc = 1 }, IB_EVENT_LID_CHANGE, IBT_PORT_CHANGE_LID },
	{ "SM's LID", { .sm_lid = 1 }, IB_EVENT_SM_CHANGE, IBT_PORT_CHANGE_SM_LID },
	{ "SM's SL", { .sm_sl = 1 }, IB_EVENT_SM_CHANGE, IBT_PORT_CHANGE_SM_SL },
	{ "timeout", { .subnet_timeout = 1 }, IB_EVENT_SM_CHANGE, IBT_PORT_CHANGE_SUB_TIMEOUT },
	{ "active MTU", { .active_mtu = 1 }, IB_EVENT_PORT_ACTIVE, IBT_PORT_CHANGE_MTU },
	{ "is SM", { .port_cap_flags = IB_PORT_SM }, IB_EVENT_SM_CHANGE, IBT_PORT_CHANGE_SM_FLAG },
	{ "SM disabled", { .port_cap_flags = IB_PORT_SM_DISABLED }, IB_EVENT_SM_CHANGE,
	  IBT_PORT_CHANGE_SM_FLAG },
	{ "can re-register", { .port_cap_flags = IB_PORT_CLIENT_REG_SUP }, IB_EVENT_SM_CHANGE,
	  IBT_PORT_CHANGE_REREG },
	{ "two at once", { .lid = 1, .sm_sl = 1 }, IB_EVENT_LID_CHANGE,
	  IBT_PORT_CHANGE_LID | IBT_PORT_CHANGE_SM_SL },
	{ "event of a later kernel", { .lid = 1 }, 1000, IBT_PORT_CHANGE_LID },
};

NAMED_PARAMS(changes);

static void change_has_its_flag(struct kunit *test)
{
	const struct change_row *row = test->param_value;
	struct fixture *f = test->priv;
	struct ib_port_attr *attr = &f->hca->ports[2].attr;

	attr->lid += row->attr.lid;
	attr->lmc += row->attr.lmc;
	attr->sm_lid += row->attr.sm_lid;
	attr->sm_sl += row->attr.sm_sl;
	attr->subnet_timeout += row->attr.subnet_timeout;
	attr->active_mtu += row->attr.active_mtu;
	attr->port_cap_flags += row->attr.port_cap_flags;
	swhca_event(f->hca, 2, row->event);
	EXPECT_EVENTS(test, f->client, f->hca, CHANGE(2, row->flags));
}

static void tables_have_their_flags(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[1].pkeys[3] = 0x8003;
	swhca_event(f->hca, 1, IB_EVENT_PKEY_CHANGE);
	EXPECT_EVENTS(test, f->client, f->hca, CHANGE(1, IBT_PORT_CHANGE_PKEY));

	swhca_set_gid(f->hca, 1, 0, 0xfec0ULL << 48, GUID + 1);
	swhca_event(f->hca, 1, IB_EVENT_GID_CHANGE);
	swhca_event(f->hca, 1, IB_EVENT_CLIENT_REREGISTER);
	EXPECT_EVENTS(test, f->client, f->hca, CHANGE(1, IBT_PORT_CHANGE_SGID), REREG(1));
}

static void lid_that_shows_without_an_up_event_is_a_change(struct kunit *test)
{
	struct fixture *f = test->priv;

	set_state(f->hca, 1, IB_PORT_INIT);
	EXPECT_EVENTS(test, f->client, f->hca, DOWN(1));
	set_state(f->hca, 1, IB_PORT_ARMED);
	EXPECT_EVENTS(test, f->client, f->hca, CHANGE(1, IBT_PORT_CHANGE_LID));

	f->hca->ports[1].attr.lid = 0x99;
	set_state(f->hca, 1, IB_PORT_ACTIVE);
	EXPECT_EVENTS(test, f->client, f->hca, UP(1), CHANGE(1, IBT_PORT_CHANGE_LID));
}

static void event_without_a_port_refreshes_all(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->hca->ports[2].attr.sm_lid = 9;
	swhca_event(f->hca, 0, IB_EVENT_SM_CHANGE);
	EXPECT_EVENTS(test, f->client, f->hca, CHANGE(2, IBT_PORT_CHANGE_SM_LID));
}

/* Leaves the handler inside an event, so that those that follow stay pending. */
static void hold_delivery(struct kunit *test, struct listener *listener, struct swhca *hca)
{
	block_on(listener, guid_of(hca));
	swhca_event(hca, 1, IB_EVENT_CLIENT_REREGISTER);
	next_event(test, listener);
}

static void pending_events_go_by_rank_then_port(struct kunit *test)
{
	struct swhca *hca = make_hca(test, (struct swhca_config){ OTHER_GUID, 5, NULL, 1, 1 });
	struct listener *listener;
	ibt_hca_hdl_t handle;

	hca->ports[3].attr.state = IB_PORT_DOWN;
	plug(test, hca);
	listener = listen_as(test, IBT_GENERIC);
	handle = open_hca(test, listener, OTHER_GUID);
	hold_delivery(test, listener, hca);

	swhca_event(hca, 1, IB_EVENT_CLIENT_REREGISTER);
	swhca_event(hca, 1, IB_EVENT_CLIENT_REREGISTER);
	hca->ports[2].attr.sm_lid = 7;
	refresh(test, handle);
	hca->ports[2].attr.sm_sl = 7;
	hca->ports[3].attr.state = IB_PORT_ACTIVE;
	hca->ports[5].attr.state = IB_PORT_DOWN;
	refresh(test, handle);
	hca->ports[4].attr.state = IB_PORT_DOWN;
	refresh(test, handle);

	block_on(listener, 0);
	EXPECT_EVENTS(test, listener, hca, DOWN(4), DOWN(5), UP(3),
		      CHANGE(2, IBT_PORT_CHANGE_SM_LID | IBT_PORT_CHANGE_SM_SL), REREG(1));
}

static void up_cancels_what_is_pending_but_keeps_its_flags(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ib_port_attr *attr = &f->hca->ports[1].attr;

	hold_delivery(test, f->client, f->hca);
	attr->state = IB_PORT_DOWN;
	attr->sm_lid = 7;
	swhca_event(f->hca, 1, IB_EVENT_CLIENT_REREGISTER);
	refresh(test, f->handle);
	attr->state = IB_PORT_ACTIVE;
	refresh(test, f->handle);

	block_on(f->client, 0);
	EXPECT_EVENTS(test, f->client, f->hca, UP(1));

	attr->sm_sl = 1;
	swhca_event(f->hca, 1, IB_EVENT_SM_CHANGE);
	EXPECT_EVENTS(test, f->client, f->hca,
		      CHANGE(1, IBT_PORT_CHANGE_SM_LID | IBT_PORT_CHANGE_SM_SL));
}

static void blocked_handler_delays_neither_cache_nor_other_hca(struct kunit *test)
{
	struct swhca *other = plug_hca(test, OTHER_GUID);
	struct fixture *f = test->priv;

	next_event(test, f->client);
	open_hca(test, f->client, OTHER_GUID);
	hold_delivery(test, f->client, f->hca);

	set_state(f->hca, 2, IB_PORT_DOWN);
	WAIT_FOR(test, !is_active(f->handle, 2));
	set_state(other, 1, IB_PORT_DOWN);
	EXPECT_EVENTS(test, f->client, other, DOWN(1));
}

/* Each listener's next event is @code, and they got it in this order. */
static void expect_stages(struct kunit *test, u32 code, struct listener **listeners,
			  const ibt_hca_hdl_t *handles, int count)
{
	int i, order = 0;

	for (i = 0; i < count; i++) {
		const struct heard *event = next_event(test, listeners[i]);

		KUNIT_EXPECT_EQ_MSG(test, event->code, code, "stage %d", i);
		KUNIT_EXPECT_EQ_MSG(test, event->guid, OTHER_GUID, "stage %d", i);
		KUNIT_EXPECT_PTR_EQ_MSG(test, event->handle, handles[i], "stage %d", i);
		KUNIT_EXPECT_GT_MSG(test, event->order, order, "stage %d", i);
		order = event->order;
	}
}

static void managers_and_clients_hear_in_stages(struct kunit *test)
{
	struct listener *ordinary = listen_as(test, IBT_DM_AGENT), *cm = listen_as(test, IBT_CM);
	struct listener *dm = listen_as(test, IBT_DM), *ibma = listen_as(test, IBT_IBMA);
	struct listener *arrival[] = { ibma, dm, cm, ordinary };
	struct listener *removal[] = { ordinary, dm, cm, ibma };
	struct swhca *hca = plug_hca(test, OTHER_GUID);
	ibt_hca_hdl_t handles[4] = {};
	ibt_hca_hdl_t own;

	expect_stages(test, IBT_HCA_ATTACH_EVENT, arrival, handles, 4);

	own = open_hca(test, ordinary, OTHER_GUID);
	open_hca(test, cm, OTHER_GUID);
	handles[3] = own;
	set_state(hca, 1, IB_PORT_DOWN);
	expect_stages(test, IBT_ERROR_PORT_DOWN, arrival, handles, 4);

	handles[0] = own;
	handles[1] = open_hca(test, dm, OTHER_GUID);
	handles[3] = open_hca(test, ibma, OTHER_GUID);
	swhca_unregister(hca);
	expect_stages(test, IBT_HCA_DETACH_EVENT, removal, handles, 4);
}

static void without_the_hca_open_only_managers_hear(struct kunit *test)
{
	struct listener *ordinary = listen_as(test, IBT_GENERIC), *cm = listen_as(test, IBT_CM);
	struct listener *dm = listen_as(test, IBT_DM), *ibma = listen_as(test, IBT_IBMA);
	struct fixture *f = test->priv;

	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);
	swhca_unregister(f->hca);

	KUNIT_EXPECT_EQ(test, atomic_read(&ordinary->count), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&dm->count), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&ibma->count), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&cm->count), 2);
	KUNIT_EXPECT_EQ(test, cm->heard[1].code, IBT_HCA_DETACH_EVENT);
}

static void client_with_a_managers_handler_hears_no_port_event(struct kunit *test)
{
	struct listener *twin = listen_as(test, IBT_TEST_DEV);
	struct fixture *f = test->priv;

	listen_as(test, IBT_CM);
	open_hca(test, twin, GUID);
	set_state(f->hca, 1, IB_PORT_DOWN);
	next_event(test, f->client);
	swhca_unregister(f->hca);

	KUNIT_EXPECT_EQ(test, atomic_read(&twin->count), 1);
	KUNIT_EXPECT_EQ(test, twin->heard[0].code, IBT_HCA_DETACH_EVENT);
}

static void open_on_attach(struct listener *listener, const struct heard *event)
{
	ibt_hca_hdl_t handle;

	if (event->code == IBT_HCA_ATTACH_EVENT &&
	    ibt_open_hca(listener->clnt, event->guid, &handle) == IBT_SUCCESS &&
	    is_active(handle, 2))
		listener->data = handle;
}

static void attach_event_comes_first_and_only_to_earlier_clients(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct listener *late;
	struct swhca *hca;

	f->client->react = open_on_attach;
	block_on(f->client, OTHER_GUID);
	hca = plug_hca(test, OTHER_GUID);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_HCA_ATTACH_EVENT);
	KUNIT_ASSERT_NOT_NULL(test, f->client->data);

	late = listen_as(test, IBT_GENERIC);
	open_hca(test, late, OTHER_GUID);
	set_state(hca, 1, IB_PORT_DOWN);
	refresh(test, f->client->data);
	KUNIT_EXPECT_EQ(test, atomic_read(&late->count), 0);

	block_on(f->client, 0);
	EXPECT_EVENTS(test, late, hca, DOWN(1));
}

static void count_live_ports(struct listener *listener, const struct heard *event)
{
	if (event->code == IBT_ERROR_LOCAL_CATASTROPHIC)
		*(int *)listener->data = is_active(event->handle, 1) + is_active(event->handle, 2);
}

static void fatal_error_ends_all_ports_for_good(struct kunit *test)
{
	static const u32 codes[] = {
		IBT_ERROR_LOCAL_CATASTROPHIC, IBT_ERROR_PORT_DOWN, IBT_ERROR_PORT_DOWN,
	};
	static int live;
	struct fixture *f = test->priv;
	int i, before = queries(f->hca, 2);

	live = -1;
	f->client->data = &live;
	f->client->react = count_live_ports;
	swhca_event(f->hca, 1, IB_EVENT_DEVICE_FATAL);
	for (i = 0; i < ARRAY_SIZE(codes); i++) {
		KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, codes[i]);
		KUNIT_EXPECT_EQ(test, f->client->heard[i].port, i);
	}
	KUNIT_EXPECT_EQ(test, live, 0);

	swhca_event(f->hca, 0, IB_EVENT_DEVICE_FATAL);
	swhca_event(f->hca, 2, IB_EVENT_SM_CHANGE);
	refresh(test, f->handle);
	EXPECT_STATUS(test, ibt_get_port_state(f->handle, 2, NULL, NULL), IBT_HCA_PORT_NOT_ACTIVE);
	KUNIT_EXPECT_TRUE(test, port_ext(test, f->handle, 2).stale);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 2)->p_linkstate, IBT_PORT_DOWN);
	KUNIT_EXPECT_EQ(test, cached_port(test, GUID, 2)->p_base_lid, 0);
	EXPECT_STATUS(test, ibt_modify_port(f->handle, 2, IBT_PORT_SET_SM, 0), IBT_FAILURE);
	EXPECT_STATUS(test, ibt_modify_system_image(f->handle, 1), IBT_FAILURE);
	KUNIT_EXPECT_EQ(test, queries(f->hca, 2), before);

	swhca_unregister(f->hca);
	KUNIT_EXPECT_EQ(test, next_event(test, f->client)->code, IBT_HCA_DETACH_EVENT);
}

static void fatal_error_is_heard_although_removal_follows_at_once(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct ib_event fatal = { .device = &f->hca->ibdev, .event = IB_EVENT_DEVICE_FATAL };

	ib_dispatch_event(&fatal);
	swhca_unregister(f->hca);
	KUNIT_ASSERT_EQ(test, atomic_read(&f->client->count), 4);
	KUNIT_EXPECT_EQ(test, f->client->heard[0].code, IBT_ERROR_LOCAL_CATASTROPHIC);
	KUNIT_EXPECT_EQ(test, f->client->heard[3].code, IBT_HCA_DETACH_EVENT);
}

static struct kunit_case events_cases[] = {
	KUNIT_CASE(cache_shows_the_change_before_the_event),
	KUNIT_CASE(repeated_events_tell_nothing_twice),
	KUNIT_CASE(flap_that_no_snapshot_saw_gives_an_up_event),
	KUNIT_CASE_PARAM(change_has_its_flag, changes_gen_params),
	KUNIT_CASE(tables_have_their_flags),
	KUNIT_CASE(lid_that_shows_without_an_up_event_is_a_change),
	KUNIT_CASE(event_without_a_port_refreshes_all),
	KUNIT_CASE(pending_events_go_by_rank_then_port),
	KUNIT_CASE(up_cancels_what_is_pending_but_keeps_its_flags),
	KUNIT_CASE(blocked_handler_delays_neither_cache_nor_other_hca),
	KUNIT_CASE(managers_and_clients_hear_in_stages),
	KUNIT_CASE(without_the_hca_open_only_managers_hear),
	KUNIT_CASE(client_with_a_managers_handler_hears_no_port_event),
	KUNIT_CASE(attach_event_comes_first_and_only_to_earlier_clients),
	KUNIT_CASE(fatal_error_ends_all_ports_for_good),
	KUNIT_CASE(fatal_error_is_heard_although_removal_follows_at_once),
	{}
};

IBTL_SUITE(events, fixture_init_open);
