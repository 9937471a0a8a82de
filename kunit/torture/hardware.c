// SPDX-License-Identifier: GPL-2.0-only
/* The devices of the churn, and the drivers that report their changes badly. */

#include "churn.h"

enum part { ATTR, PKEYS, GIDS, NPARTS };

static void load_port(struct device_slot *slot, u32 device, u32 num)
{
	struct swhca_port *port = &slot->hca->ports[num];
	const struct versions *now = &slot->ports[num];
	u16 i;

	mutex_lock(&slot->hca->lock);
	port->attr.state = active_at(device, num, now->attr) ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	port->attr.sm_lid = now->attr;
	port->attr.lid = lid_at(now->attr);
	port->attr.lmc = lmc_at(now->attr);
	port->attr.max_mtu = mtu_at(now->attr);
	port->attr.active_mtu = mtu_at(now->attr);
	for (i = 0; i < NPKEYS; i++)
		port->pkeys[i] = pkey_at(now->pkeys, i);
	mutex_unlock(&slot->hca->lock);

	for (i = 0; i < NGIDS; i++)
		swhca_set_gid(slot->hca, num, i, SWHCA_PREFIX, gid_at(device, num, now->gids, i));
}

static void change(struct churn *churn, u32 device, u32 port, enum part part)
{
	struct device_slot *slot = &churn->devices[device];
	struct versions *now = &slot->ports[port];
	u16 *version = part == ATTR ? &now->attr : part == PKEYS ? &now->pkeys : &now->gids;

	/* ib_core reads P_Keys a slot at a time too, and must not be given a mixture. */
	if (part == PKEYS)
		flush_workqueue(ib_wq);
	WRITE_ONCE(*version, min(*version + 1, MAX_VERSION));
	smp_wmb(); /* whoever sees the value sees the version; pairs with is_real() */
	load_port(slot, device, port);
	atomic_inc(&churn->tallies[CHANGES]);
}

/* Does not wait, so events overlap and overtake each other. */
static void send(struct swhca *hca, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &hca->ibdev, .element.port_num = port, .event = type };

	ib_dispatch_event(&event);
}

static enum ib_event_type some_event(struct rnd_state *random)
{
	static const enum ib_event_type types[] = {
		IB_EVENT_PORT_ACTIVE, IB_EVENT_PORT_ERR, IB_EVENT_LID_CHANGE, IB_EVENT_SM_CHANGE,
		IB_EVENT_PKEY_CHANGE, IB_EVENT_CLIENT_REREGISTER,
	};

	return types[below(random, ARRAY_SIZE(types))];
}

static enum ib_event_type event_for(struct churn *churn, enum part part, struct rnd_state *random)
{
	if (part == ATTR)
		return some_event(random);
	if (part == PKEYS)
		return IB_EVENT_PKEY_CHANGE;
	/* ib_core keeps the first to itself, so that only the timer finds the change. */
	return churn->lossy ? IB_EVENT_GID_CHANGE : IB_EVENT_CLIENT_REREGISTER;
}

void hardware_plug(struct churn *churn, u32 device)
{
	struct swhca_config config = { device_guid(device), NPORTS, NULL, NPKEYS, NGIDS };
	struct device_slot *slot = &churn->devices[device];
	u32 port;

	slot->hca = swhca_alloc(&config);
	if (!CHECK(churn, slot->hca))
		return;
	for (port = 1; port <= NPORTS; port++)
		load_port(slot, device, port);
	CHECK(churn, !swhca_register(slot->hca) && guid_of(slot->hca) == config.guid);
}

void hardware_unplug(struct churn *churn, u32 device)
{
	struct device_slot *slot = &churn->devices[device];

	if (!slot->hca)
		return;
	swhca_free(slot->hca);
	slot->hca = NULL;
	CHECK(churn, ibtl_cm_is_multi_sm(device_guid(device)) == -1);
	atomic_inc(&churn->tallies[REMOVALS]);
}

void hardware_step(struct churn *churn, u32 device, struct rnd_state *random)
{
	struct swhca *hca = churn->devices[device].hca;
	u32 port = 1 + below(random, NPORTS);
	enum part part = below(random, NPARTS);
	int sends;

	if (!hca) {
		hardware_plug(churn, device);
		return;
	}
	if (device && one_in(random, 12)) {
		if (one_in(random, 4))
			send(hca, 0, IB_EVENT_DEVICE_FATAL);
		hardware_unplug(churn, device);
		return;
	}

	if (churn->lossy)
		WRITE_ONCE(hca->ports[port].query_error, one_in(random, 8) ? -EIO : 0);
	if (one_in(random, 4))
		send(hca, 1 + below(random, NPORTS), some_event(random));
	change(churn, device, port, part);
	for (sends = below(random, 3) + !churn->lossy; sends; sends--)
		send(hca, port, event_for(churn, part, random));
}

/* The last change comes when a refresh has taken its reading, and no other event follows. */
static void change_during_refresh(struct churn *churn, u32 device, u32 port)
{
	struct swhca *hca = churn->devices[device].hca;

	/* ib_core would be stalled too, and it does not ask the driver after this kind of event. */
	flush_workqueue(ib_wq);
	swhca_stall(hca, true);
	send(hca, port, IB_EVENT_SM_CHANGE);
	CHECK(churn, COMES_TRUE(atomic_read(&hca->ports[port].stalled_queries)));
	change(churn, device, port, ATTR);
	swhca_event(hca, port, IB_EVENT_SM_CHANGE);
	swhca_stall(hca, false);
}

/* From here the cache must catch up by itself, within the limits that the manual states. */
void hardware_finish(struct churn *churn, u32 device, struct rnd_state *random)
{
	struct swhca *hca = churn->devices[device].hca;
	u32 port;

	for (port = 1; hca && port <= NPORTS; port++) {
		WRITE_ONCE(hca->ports[port].query_error, 0);
		if (churn->lossy) {
			change(churn, device, port, GIDS);
			if (one_in(random, 2))
				swhca_event(hca, port, IB_EVENT_GID_CHANGE);
			if (one_in(random, 2))
				change(churn, device, port, ATTR);
		} else if (one_in(random, 2)) {
			change_during_refresh(churn, device, port);
		}
	}
}
