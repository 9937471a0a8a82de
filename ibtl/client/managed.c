// SPDX-License-Identifier: GPL-2.0-only
/*
 * Clients for which ibtl opens and closes the HCAs. An HCA's events, the thread that registers and
 * the one that unregisters all take turns at a handle's callback, and its state says what is left
 * to do. So whichever comes first tells the client, and the others find that done.
 */

#include <linux/slab.h>
#include <ibtl/hca.h>

#include "client/hca_clients.h"
#include "client/managed.h"
#include "compat.h"
#include "hca/registry.h"
#include "trace.h"

static const struct ibt_async_event no_details;

static void *function_for(const struct ibtl_managed *managed, u32 code)
{
	if (code == IBT_HCA_ATTACH_EVENT)
		return managed->ops.add;
	if (code == IBT_HCA_DETACH_EVENT)
		return managed->ops.remove;
	if (code & IBT_PORT_EVENTS)
		return managed->ops.port_change;
	return managed->ops.event;
}

/* During the turn, so that a removal does not find the handle still open. */
static void end_handle(struct ibtl_handle *handle)
{
	handle->state = IBTL_HANDLE_REMOVED;
	ibtl_handle_destroy(handle);
}

static void take_turn(struct ibtl_handle *handle, u32 code, struct ibt_async_event *event)
{
	const struct ibt_managed_client *ops = &handle->client->managed->ops;
	void *priv = handle->client->managed->priv;

	if (code == IBT_HCA_ATTACH_EVENT) {
		if (handle->state != IBTL_HANDLE_NEW)
			return;
		handle->state = IBTL_HANDLE_ADDED;
		if (ops->add && ops->add(priv, handle))
			end_handle(handle);
	} else if (code == IBT_HCA_DETACH_EVENT) {
		if (handle->state == IBTL_HANDLE_ADDED && ops->remove)
			ops->remove(priv, handle);
		end_handle(handle);
	} else if (handle->state == IBTL_HANDLE_ADDED) {
		/* Before that, the add callback is still to come, and will find the cache new. */
		if ((code & IBT_PORT_EVENTS) && ops->port_change)
			ops->port_change(priv, handle, event->ev_port, code, event->ev_port_flags);
		else if (!(code & IBT_PORT_EVENTS) && ops->event)
			ops->event(priv, handle, code, event);
	}
}

/*
 * The caller has a reference. It fails as ibtl_call_begin_alone() does. The thread of an HCA's
 * events is in no call, so it closes no circle.
 */
int ibtl_managed_tell(struct ibtl_handle *handle, u32 code, const struct ibt_async_event *event)
{
	struct ibtl_client *client = handle->client;
	struct ibt_async_event copy = *event;
	u64 began, guid = handle->owner.guid;
	struct ibtl_call call;
	int err;

	err = ibtl_call_begin_alone(&call, &handle->callback, guid,
				    function_for(client->managed, code));
	if (err)
		return err;

	began = ktime_get_ns();
	take_turn(handle, code, &copy);
	trace_ibtl_deliver(client->name, guid, event->ev_port, code, ktime_get_ns() - began);
	ibtl_call_end(&call);
	return 0;
}

/* With a reference. NULL if either of them is going. */
static struct ibtl_handle *get_handle(struct ibtl_client *client, struct ibtl_hca *hca)
{
	struct ibtl_handle *handle = NULL;
	ibt_status_t status;

	mutex_lock(&ibtl_clients_lock);
	if (!client->managed->unregistering) {
		/* Nothing could tell the client of a failure, and a handle is small. */
		status = ibtl_handle_open(client, hca, GFP_KERNEL | __GFP_NOFAIL, &handle);
		trace_ibtl_open(client->name, hca->guid, status);
	}
	ibtl_handle_get(handle);
	mutex_unlock(&ibtl_clients_lock);
	return handle;
}

/* @handle may be NULL. This drops its reference. */
static void add_handle(struct ibtl_handle *handle)
{
	if (handle)
		ibtl_managed_tell(handle, IBT_HCA_ATTACH_EVENT, &no_details);
	ibtl_handle_put(handle);
}

/* For the attach event. */
void ibtl_managed_add(struct ibtl_client *client, struct ibtl_hca *hca)
{
	add_handle(get_handle(client, hca));
}

static void add_if_older(struct ibtl_client *client, u64 guid, u64 serial)
{
	struct ibtl_hca *hca = ibtl_hca_get(guid);
	struct ibtl_handle *handle = NULL;

	if (hca && hca->serial < serial)
		handle = get_handle(client, hca);
	ibtl_hca_put(hca);
	add_handle(handle);
}

/* Does not wait for the attach event, and offers the HCA again if the client declined it. */
void ibtl_add_hca_now(ibt_clnt_hdl_t clnt, ib_guid_t guid)
{
	add_if_older(clnt, guid, U64_MAX);
}

IBTL_EXPORT_INTERNAL(ibtl_add_hca_now);

/* Newer ones get an attach event. */
static void add_present_hcas(struct ibtl_client *client)
{
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = count; i--;)
		add_if_older(client, guids[i], client->first_serial);
	ibt_free_hca_list(guids, count);
}

/* -EDEADLK if it must go on in another thread. Other errors say that its module is going. */
static int remove_and_detach(struct ibtl_client *client)
{
	struct ibtl_handle *handle;
	int err;

	if (ibtl_callback_would_deadlock(&client->callback))
		return -EDEADLK;

	while ((handle = ibtl_get_first_handle(client))) {
		err = ibtl_managed_tell(handle, IBT_HCA_DETACH_EVENT, &no_details);
		ibtl_handle_put(handle);
		if (err)
			return err;
	}
	return ibtl_detach_regardless(client);
}

/* Takes over a reference. */
static void unregister(struct ibtl_client *client)
{
	if (remove_and_detach(client) == -EDEADLK)
		ibtl_events_queue(&client->managed->unregister_work);
	else
		ibtl_client_put(client);
}

static void unregister_work(struct work_struct *work)
{
	unregister(container_of(work, struct ibtl_managed, unregister_work)->client);
}

ibt_status_t __ibt_register_client(const struct ibt_managed_client *ops, void *priv,
				   ibt_clnt_hdl_t *clnt, struct module *owner)
{
	struct ibt_clnt_modinfo modinfo = { .mi_ibt_version = IBTI_V_CURR };
	struct ibtl_managed *managed;
	ibt_status_t status;

	if (!ops)
		return IBT_INVALID_PARAM;

	managed = kzalloc(sizeof(*managed), GFP_KERNEL);
	if (!managed)
		return IBT_INSUFF_KERNEL_RESOURCE;
	managed->ops = *ops;
	managed->priv = priv;
	INIT_WORK(&managed->unregister_work, unregister_work);

	modinfo.mi_clnt_class = ops->class ?: IBT_GENERIC;
	modinfo.mi_async_handler = ops->event;
	modinfo.mi_clnt_name = (char *)ops->name;
	status = ibtl_attach(&modinfo, ops->dev, priv, clnt, owner, managed, false);
	if (status) {
		kfree(managed);
		return status;
	}

	add_present_hcas(managed->client);
	ibtl_client_put(managed->client);
	return IBT_SUCCESS;
}

/* For callers that go through a pointer. Their module is known by the callbacks alone. */
#undef ibt_register_client
ibt_status_t ibt_register_client(const struct ibt_managed_client *ops, void *priv,
				 ibt_clnt_hdl_t *clnt)
{
	return __ibt_register_client(ops, priv, clnt, NULL);
}

/* Without dereferencing it, since it may have gone. */
static bool is_listed(const struct ibtl_client *client)
{
	struct ibtl_client *other;
	unsigned long id;

	xa_for_each(&ibtl_clients, id, other)
		if (other == client)
			return true;
	return false;
}

/* Takes over a reference. */
static void wait_for_other_thread(struct ibtl_client *client)
{
	struct ibtl_wait wait;

	if (!ibtl_callback_begin_waiting(&client->callback, &wait)) {
		ibtl_wait_until_gone(client);
		ibtl_callback_end_waiting(&wait);
	}
	ibtl_client_put(client);
}

void ibt_unregister_client(ibt_clnt_hdl_t clnt)
{
	bool ours = false, waits = false;

	mutex_lock(&ibtl_clients_lock);
	if (ibtl_client_is_attached(clnt) && !clnt->managed) {
		pr_warn("client '%s' is not managed, and must call ibt_detach()\n", clnt->name);
	} else if (is_listed(clnt) && clnt->managed) {
		ours = ibtl_client_is_attached(clnt) && !clnt->managed->unregistering;
		waits = !ours;
		clnt->managed->unregistering = true;
		ibtl_client_get(clnt);
	}
	mutex_unlock(&ibtl_clients_lock);

	if (ours)
		unregister(clnt);
	else if (waits)
		wait_for_other_thread(clnt);
}
