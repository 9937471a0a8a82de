// SPDX-License-Identifier: GPL-2.0-only
/* Who has which service IDs. */

#include <linux/slab.h>

#include "conn/service.h"

/* Linux's CM picks from those with 2, a different one for each device. */
#define PICKED_SIDS 0x1f00000000000000ULL

DEFINE_MUTEX(conn_services_lock);	/* guards every service and binding */
static LIST_HEAD(services);

bool conn_service_is_registered(const struct ibtl_service *service)
{
	struct ibtl_service *other;

	list_for_each_entry(other, &services, node)
		if (other == service)
			return true;
	return false;
}

bool conn_sids_are_taken(u64 first, u32 count)
{
	struct ibtl_service *other;

	list_for_each_entry(other, &services, node)
		if (first - other->first_sid < other->count || other->first_sid - first < count)
			return true;
	return false;
}

static void release_service(struct kref *ref)
{
	struct ibtl_service *service = container_of(ref, struct ibtl_service, ref);

	conn_client_put(service->client);
	kvfree(service);
}

void conn_service_put(struct ibtl_service *service)
{
	kref_put(&service->ref, release_service);
}

static void release_ports(struct ibtl_service *service)
{
	u32 i;

	for (i = 0; i < service->count; i++)
		conn_release_port(service->reservations[i]);
}

static ibt_status_t claim_sids(struct ibtl_service *service, u64 sid)
{
	ibt_status_t status = IBT_SUCCESS;
	u32 i;

	if (sid && conn_sids_are_taken(sid, service->count))
		return IBT_CM_SERVICE_EXISTS;
	while (!sid || conn_sids_are_taken(sid, service->count))
		sid = PICKED_SIDS | get_random_u64() >> 9;

	service->first_sid = sid;
	for (i = 0; i < service->count && !status; i++)
		status = conn_reserve_port(sid + i, &service->reservations[i]);
	if (status)
		release_ports(service);
	else
		list_add(&service->node, &services);
	return status;
}

static bool sids_are_valid(u64 first, int count)
{
	u64 last = first + count - 1;

	return count > 0 && count <= IBT_MAX_SERVICE_IDS && last >= first &&
	       (first & IB_SID_AGN_MASK) != IB_SID_AGN_LOCAL &&
	       (last & IB_SID_AGN_MASK) != IB_SID_AGN_LOCAL;
}

ibt_status_t ibt_register_service(ibt_clnt_hdl_t clnt, ibt_srv_desc_t *desc, ib_svc_id_t sid,
				  int count, ibt_srv_hdl_t *srvp, ib_svc_id_t *ret_sid)
{
	struct ibtl_service *service;
	ibt_status_t status;

	if (srvp)
		*srvp = NULL;
	if (!clnt || !desc || (!desc->sd_handler && !desc->sd_ud_handler) || !srvp ||
	    (!sid && !ret_sid) || !sids_are_valid(sid, count))
		return IBT_INVALID_PARAM;

	service = kvzalloc(struct_size(service, reservations, count), GFP_KERNEL);
	if (!service)
		return IBT_INSUFF_KERNEL_RESOURCE;
	status = conn_get_client(clnt, &service->client);
	if (status) {
		kvfree(service);
		return status;
	}
	service->desc = *desc;
	service->count = count;
	service->sids_were_picked = !sid;
	kref_init(&service->ref);
	ibtl_callback_init(&service->callback, NULL, "service", conn_client_name(service->client));
	INIT_LIST_HEAD(&service->bindings);

	/* First, so that the client cannot detach while it has the service. */
	ibtl_cm_change_service_cnt(clnt, 1);
	mutex_lock(&conn_services_lock);
	status = service->client->has_gone ? IBT_INVALID_PARAM : claim_sids(service, sid);
	if (!status && ret_sid)
		*ret_sid = service->first_sid;
	mutex_unlock(&conn_services_lock);
	if (status) {
		ibtl_cm_change_service_cnt(clnt, -1);
		conn_service_put(service);
		return status;
	}
	*srvp = service;
	return IBT_SUCCESS;
}

static void give_up_sids(struct ibtl_service *service)
{
	list_del(&service->node);
	release_ports(service);
}

/* No new request can find a binding of it any more. */
static void finish_deregistering(struct ibtl_service *service)
{
	ibtl_callback_set(&service->callback, NULL, NULL);
	ibtl_cm_change_service_cnt(service->client->client, -1);
	conn_service_put(service);
}

ibt_status_t ibt_deregister_service(ibt_clnt_hdl_t clnt, ibt_srv_hdl_t srv)
{
	ibt_status_t status = IBT_SUCCESS;

	mutex_lock(&conn_services_lock);
	if (!conn_service_is_registered(srv) || srv->client->client != clnt)
		status = IBT_INVALID_PARAM;
	else if (!list_empty(&srv->bindings))
		status = IBT_CM_SERVICE_BUSY;
	else
		give_up_sids(srv);
	mutex_unlock(&conn_services_lock);

	if (!status)
		finish_deregistering(srv);
	return status;
}

static bool is_left(const struct ibtl_service *service, const struct conn_client *client,
		    const struct module *mod)
{
	if (!mod)
		return service->client == client;
	return ibtl_function_in_module(service->desc.sd_handler, mod) ||
	       ibtl_function_in_module(service->desc.sd_ud_handler, mod);
}

/* Those of a client that has gone, or else those with a handler in @mod. */
void conn_abandon_services(struct conn_client *client, const struct module *mod)
{
	struct ibtl_service *service, *next;
	LIST_HEAD(retired);
	LIST_HEAD(left);

	mutex_lock(&conn_services_lock);
	if (client)
		client->has_gone = true;
	list_for_each_entry_safe(service, next, &services, node) {
		if (!is_left(service, client, mod))
			continue;
		conn_unbind_all(service, &retired);
		give_up_sids(service);
		list_add(&service->node, &left);
	}
	mutex_unlock(&conn_services_lock);

	ibtl_sa_services_withdraw(&retired);
	list_for_each_entry_safe(service, next, &left, node)
		finish_deregistering(service);
}
