// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who hears an event, and in what order.
 *
 * Each call of a handler drops ibtl_clients_lock, so the loops here keep only
 * an id across it. A client or handle may come or go between two calls.
 */

#include "client/users.h"

static void deliver_attach(struct ibtl_users *users, const struct ibt_async_event *event)
{
	struct ibtl_client *client;
	enum ibtl_role role;
	unsigned long id;

	for (role = 0; role < IBTL_ROLE_ORDINARY; role++) {
		client = ibtl_manager(role);
		if (client && client->first_serial <= users->hca->serial)
			ibtl_call_handler(client, NULL, IBT_HCA_ATTACH_EVENT, event);
	}

	xa_for_each(&ibtl_clients, id, client)
		if (client->role == IBTL_ROLE_ORDINARY &&
		    client->first_serial <= users->hca->serial)
			ibtl_call_handler(client, NULL, IBT_HCA_ATTACH_EVENT, event);
}

static void detach_client(struct ibtl_users *users, struct ibtl_client *client,
			  const struct ibt_async_event *event)
{
	struct ibtl_handle *handle = xa_load(&users->handles, client->id);

	if (client->role == IBTL_ROLE_CM)
		ibtl_call_handler(client, NULL, IBT_HCA_DETACH_EVENT, event);
	else if (handle)
		ibtl_call_handler(client, handle, IBT_HCA_DETACH_EVENT, event);

	handle = xa_load(&users->handles, client->id);
	if (handle)
		WRITE_ONCE(handle->ibdev, NULL);
}

static void deliver_detach(struct ibtl_users *users, const struct ibt_async_event *event)
{
	static const enum ibtl_role order[] = { IBTL_ROLE_DM, IBTL_ROLE_CM, IBTL_ROLE_IBMA };
	struct ibtl_handle *handle;
	unsigned long id;
	size_t i;

	xa_for_each(&users->handles, id, handle)
		if (handle->client->role == IBTL_ROLE_ORDINARY)
			detach_client(users, handle->client, event);

	for (i = 0; i < ARRAY_SIZE(order); i++)
		if (ibtl_manager(order[i]))
			detach_client(users, ibtl_manager(order[i]), event);
}

static bool shares_handler_with_manager(const struct ibtl_client *client)
{
	enum ibtl_role role;

	for (role = 0; role < IBTL_ROLE_ORDINARY; role++)
		if (ibtl_manager(role) && ibtl_manager(role)->handler == client->handler)
			return true;
	return false;
}

static void deliver_port_event(struct ibtl_users *users, u32 code,
			       const struct ibt_async_event *event)
{
	struct ibtl_handle *handle;
	enum ibtl_role role;
	unsigned long id;

	for (role = 0; role < IBTL_ROLE_ORDINARY; role++)
		if (ibtl_manager(role))
			ibtl_call_handler(ibtl_manager(role), NULL, code, event);

	xa_for_each(&users->handles, id, handle)
		if (handle->client->role == IBTL_ROLE_ORDINARY &&
		    !shares_handler_with_manager(handle->client))
			ibtl_call_handler(handle->client, handle, code, event);
}

/* Returns when every handler has. Calls for one HCA must not overlap. */
void ibtl_deliver(struct ibtl_users *users, u32 code, u32 port, u32 changes)
{
	const struct ibt_async_event event = {
		.ev_hca_guid = users->hca->guid,
		.ev_port = port,
		.ev_port_flags = changes,
	};

	mutex_lock(&ibtl_clients_lock);
	if (code == IBT_HCA_ATTACH_EVENT)
		deliver_attach(users, &event);
	else if (code == IBT_HCA_DETACH_EVENT)
		deliver_detach(users, &event);
	else
		deliver_port_event(users, code, &event);
	mutex_unlock(&ibtl_clients_lock);
}
