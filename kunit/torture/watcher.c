// SPDX-License-Identifier: GPL-2.0-only
/* The clients of the churn. They come and go, also from each other's handlers. */

#include "churn.h"

#define EVERYTHING (IBT_PORT_CHANGE_SM_LID | IBT_PORT_CHANGE_PKEY | IBT_PORT_CHANGE_SGID)

/* Reads no more than it was told of, so that a missing event or flag leaves the picture wrong. */
static void look(struct view *view, u32 port, bool at_state, u32 changes)
{
	struct picture *picture = &view->ports[port];
	ibt_hca_portinfo_t *info;
	uint_t nports, size;

	if (ibtl_cm_query_hca_ports_byguid(ibt_hca_handle_to_guid(view->handle), port, &info,
					   &nports, &size))
		return;

	if (at_state)
		picture->active = info->p_linkstate == IBT_PORT_ACTIVE;
	if (changes & IBT_PORT_CHANGE_SM_LID)
		picture->sm_lid = info->p_sm_lid;
	if (changes & IBT_PORT_CHANGE_PKEY)
		picture->pkey = info->p_pkey_tbl[0];
	if (changes & IBT_PORT_CHANGE_SGID)
		picture->gid = info->p_sgid_tbl[1].gid_guid;
	ibt_free_portinfo(info, size);
}

static void replace_handle(struct watcher *watcher, u32 device, ibt_hca_hdl_t handle)
{
	spin_lock_irq(&watcher->irq_lock);
	swap(watcher->views[device].handle, handle);
	spin_unlock_irq(&watcher->irq_lock);
	CHECK(watcher->churn, !handle || !ibt_close_hca(handle));
}

static void open_device(struct watcher *watcher, u32 device)
{
	struct view *view = &watcher->views[device];
	ibt_hca_hdl_t handle, found;
	ibt_status_t status;
	u32 port;

	if (watcher->leaving)
		return;

	status = ibt_open_hca(watcher->clnt, device_guid(device), &handle);
	if (status == IBT_HCA_IN_USE) {
		CHECK(watcher->churn, handle == view->handle);
		return;
	}
	if (status != IBT_SUCCESS) {
		CHECK(watcher->churn, status == IBT_HCA_INVALID ||
		      status == IBT_HCA_BUSY_DETACHING);
		CHECK(watcher->churn, device && !handle);
		return;
	}

	ibt_hca_guid_to_handle(watcher->clnt, device_guid(device), &found);
	CHECK(watcher->churn, found == handle || (device && !found));
	ibt_set_hca_private(handle, view);
	replace_handle(watcher, device, handle);
	for (port = 1; port <= NPORTS; port++)
		look(view, port, true, EVERYTHING);
}

static void keep_picture(struct watcher *watcher, u32 code, const ibt_async_event_t *ev)
{
	u32 device = device_of(ev->ev_hca_guid);
	struct view *view = &watcher->views[device];

	switch (code) {
	case IBT_HCA_ATTACH_EVENT:
		open_device(watcher, device);
		break;
	case IBT_HCA_DETACH_EVENT:
		/* Else it keeps a dead handle, and goes on using it. */
		if (!one_in(&watcher->random, 16))
			replace_handle(watcher, device, NULL);
		break;
	case IBT_EVENT_PORT_UP:
	case IBT_ERROR_PORT_DOWN:
		look(view, ev->ev_port, true, EVERYTHING);
		break;
	case IBT_PORT_CHANGE_EVENT:
		look(view, ev->ev_port, false, ev->ev_port_flags);
		break;
	}
}

static void on_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	struct watcher *watcher = priv;
	struct churn *churn = watcher->churn;
	struct rnd_state random;

	if (!CHECK(churn, device_of(ev->ev_hca_guid) < NDEVICES && ev->ev_port <= NPORTS))
		return;
	CHECK(churn, !hca || ibt_hca_handle_to_guid(hca) == ev->ev_hca_guid);
	atomic_inc(&churn->tallies[EVENTS]);

	mutex_lock(&watcher->lock);
	if (CHECK(churn, watcher->clnt))
		keep_picture(watcher, code, ev);
	prandom_seed_state(&random, prandom_u32_state(&watcher->random));
	mutex_unlock(&watcher->lock);

	if (!READ_ONCE(churn->calm) && one_in(&random, 8))
		watcher_step(&churn->watchers[below(&random, NWATCHERS)], &random);
}

/* ibtl passes over an ordinary client that has a manager's handler. */
static noinline void on_manager_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
				      ibt_async_event_t *ev)
{
	struct watcher *watcher = priv;

	CHECK(watcher->churn, !hca || code == IBT_HCA_DETACH_EVENT);
	on_event(priv, hca, code, ev);
}

void watcher_join(struct watcher *watcher)
{
	ibt_clnt_modinfo_t modinfo = {
		IBTI_V_CURR, watcher->class,
		watcher->class == IBT_GENERIC ? on_event : on_manager_event, NULL, "watcher",
	};
	u32 device;

	mutex_lock(&watcher->lock);
	watcher->leaving = false;
	if (!watcher->clnt)
		CHECK(watcher->churn, !ibt_attach(&modinfo, NULL, watcher, &watcher->clnt));
	for (device = 0; device < NDEVICES; device++)
		open_device(watcher, device);
	mutex_unlock(&watcher->lock);
}

/* From a handler it may be refused, and then stays attached with nothing open. */
void watcher_leave(struct watcher *watcher)
{
	ibt_status_t status;
	u32 device;

	mutex_lock(&watcher->lock);
	watcher->leaving = true;
	for (device = 0; device < NDEVICES; device++)
		replace_handle(watcher, device, NULL);
	mutex_unlock(&watcher->lock);

	status = ibt_detach(watcher->clnt);
	if (!CHECK(watcher->churn, !status || status == IBT_ILLEGAL_OP) || status)
		return;

	mutex_lock(&watcher->lock);
	watcher->clnt = NULL;
	mutex_unlock(&watcher->lock);
	atomic_inc(&watcher->churn->tallies[DETACHES]);
}

void watcher_step(struct watcher *watcher, struct rnd_state *random)
{
	u32 device = below(random, NDEVICES);

	if (one_in(random, 8) && mutex_trylock(&watcher->life)) {
		ibtl_cm_change_service_cnt(watcher->clnt, 1);
		CHECK(watcher->churn, !strcmp(ibtl_cm_get_clnt_name(watcher->clnt), "watcher"));
		ibtl_cm_change_service_cnt(watcher->clnt, -1);
		watcher_leave(watcher);
		watcher_join(watcher);
		mutex_unlock(&watcher->life);
		return;
	}

	mutex_lock(&watcher->lock);
	if (one_in(random, 8))
		replace_handle(watcher, device, NULL);
	open_device(watcher, device);
	make_sleeping_call(watcher->churn, device, watcher->views[device].handle, random);
	mutex_unlock(&watcher->lock);
}

void watcher_init(struct churn *churn, u32 number, struct rnd_state *random)
{
	static const ibt_clnt_class_t managers[] = { IBT_IBMA, IBT_DM, IBT_CM };
	struct watcher *watcher = &churn->watchers[number];

	watcher->churn = churn;
	watcher->class = number < ARRAY_SIZE(managers) ? managers[number] : IBT_GENERIC;
	mutex_init(&watcher->life);
	mutex_init(&watcher->lock);
	spin_lock_init(&watcher->irq_lock);
	prandom_seed_state(&watcher->random, prandom_u32_state(random));
}
