// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who hears an event, and in what order. No lock is held across a handler, so a client or a handle
 * may come or go between two calls.
 */

#include "client/hca_clients.h"
#include "trace.h"

/* The caller has a reference on both. @handle may be NULL. */
void ibtl_call_handler(struct ibtl_client *client, struct ibtl_handle *handle, u32 code,
		       const struct ibt_async_event *event)
{
	u64 guid = handle ? handle->owner.guid : event->ev_hca_guid;
	struct ibt_async_event copy = *event;
	struct ibtl_call call;
	u64 began;

	/* A removal waits for the events of the HCA, which alone name it. */
	if (!ibtl_call_begin(&call, &client->callback, event->ev_hca_guid))
		return;

	began = ktime_get_ns();
	client->handler(call.arg, handle, code, &copy);
	trace_ibtl_deliver(client->name, guid, event->ev_port, code, ktime_get_ns() - began);
	ibtl_call_end(&call);
}

/* Without having opened it. @client may be NULL. */
static bool hears_of(const struct ibtl_client *client, const struct ibtl_hca *hca)
{
	return client && (!client->only_usable || ibtl_hca_is_usable(hca));
}

/* @client may be NULL. */
static void announce_to(struct ibtl_client *client, struct ibtl_hca *hca,
			const struct ibt_async_event *event)
{
	if (!hears_of(client, hca) || client->first_serial > hca->serial)
		return;

	if (client->managed)
		ibtl_managed_add(client, hca);
	else
		ibtl_call_handler(client, NULL, IBT_HCA_ATTACH_EVENT, event);
}

static void deliver_attach(struct ibtl_hca *hca, const struct ibt_async_event *event)
{
	struct ibtl_client *client;
	enum ibtl_role role;
	unsigned long id;

	for (role = 0; role < IBTL_ROLE_ORDINARY; role++) {
		client = ibtl_get_manager(role);
		announce_to(client, hca, event);
		ibtl_client_put(client);
	}

	for (id = 0; (client = ibtl_get_next_client(&id)); id++) {
		if (client->role == IBTL_ROLE_ORDINARY)
			announce_to(client, hca, event);
		ibtl_client_put(client);
	}
}

static void deliver_detach_to(struct ibtl_client *client, struct ibtl_hca *hca,
			      const struct ibt_async_event *event)
{
	struct ibtl_handle *handle;

	mutex_lock(&ibtl_clients_lock);
	handle = ibtl_handle_get(xa_load(&hca->clients->handles, client->id));
	mutex_unlock(&ibtl_clients_lock);

	if (client->role == IBTL_ROLE_CM && hears_of(client, hca))
		ibtl_call_handler(client, NULL, IBT_HCA_DETACH_EVENT, event);
	else if (handle && client->managed)
		ibtl_managed_tell(handle, IBT_HCA_DETACH_EVENT, event);
	else if (handle)
		ibtl_call_handler(client, handle, IBT_HCA_DETACH_EVENT, event);

	if (handle)
		WRITE_ONCE(handle->ibdev, NULL);
	ibtl_handle_put(handle);
}

static void deliver_detach(struct ibtl_hca *hca, const struct ibt_async_event *event)
{
	static const enum ibtl_role order[] = { IBTL_ROLE_DM, IBTL_ROLE_CM, IBTL_ROLE_IBMA };
	struct ibtl_handle *handle;
	struct ibtl_client *client;
	unsigned long id;
	size_t i;

	for (id = 0; (handle = ibtl_get_next_handle(hca, &id)); id++) {
		if (handle->client->role == IBTL_ROLE_ORDINARY)
			deliver_detach_to(handle->client, hca, event);
		ibtl_handle_put(handle);
	}

	for (i = 0; i < ARRAY_SIZE(order); i++) {
		client = ibtl_get_manager(order[i]);
		if (client)
			deliver_detach_to(client, hca, event);
		ibtl_client_put(client);
	}
}

static void deliver_port_event(struct ibtl_hca *hca, u32 code, const struct ibt_async_event *event)
{
	ibt_async_handler_t managers[IBTL_ROLE_ORDINARY] = {};
	struct ibtl_handle *handle;
	struct ibtl_client *client;
	enum ibtl_role role;
	unsigned long id;

	for (role = 0; role < IBTL_ROLE_ORDINARY; role++) {
		client = ibtl_get_manager(role);
		if (hears_of(client, hca)) {
			managers[role] = client->handler;
			ibtl_call_handler(client, NULL, code, event);
		}
		ibtl_client_put(client);
	}

	for (id = 0; (handle = ibtl_get_next_handle(hca, &id)); id++) {
		bool has_heard = false;

		/* A handler that is also a manager's hears of it once. */
		client = handle->client;
		for (role = 0; role < IBTL_ROLE_ORDINARY; role++)
			has_heard |= client->handler == managers[role];
		if (client->managed)
			ibtl_managed_tell(handle, code, event);
		else if (client->role == IBTL_ROLE_ORDINARY && !has_heard)
			ibtl_call_handler(client, handle, code, event);
		ibtl_handle_put(handle);
	}
}

/* Returns when every handler has. Calls for one HCA must not overlap. */
void ibtl_deliver(struct ibtl_hca *hca, u32 code, u32 port, u32 changes)
{
	const struct ibt_async_event event = {
		.ev_hca_guid = hca->guid,
		.ev_port = port,
		.ev_port_flags = changes,
	};

	if (code == IBT_HCA_ATTACH_EVENT)
		deliver_attach(hca, &event);
	else if (code == IBT_HCA_DETACH_EVENT)
		deliver_detach(hca, &event);
	else
		deliver_port_event(hca, code, &event);
}
