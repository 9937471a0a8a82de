// SPDX-License-Identifier: GPL-2.0-only
/*
 * The clients by handle, and their HCAs. A handle is a number, so a stale one is
 * never dereferenced. An HCA is open for as long as it has clients, which its
 * private pointer counts.
 */

#include <linux/module.h>
#include <linux/slab.h>

#include "mad/client.h"

static ibt_clnt_hdl_t ibtl_client;
static DEFINE_MUTEX(registry_lock);
static DEFINE_XARRAY_ALLOC1(clients);	/* read under RCU */

/* On success @client has a reference. */
int mad_client_get(ibmf_handle_t hdl, ibmf_qp_handle_t qp, struct mad_client **client)
{
	if (!hdl)
		return IBMF_INVALID_ARG;

	rcu_read_lock();
	*client = xa_load(&clients, (unsigned long)hdl);
	if (*client && !kref_get_unless_zero(&(*client)->ref))
		*client = NULL;
	rcu_read_unlock();
	if (!*client)
		return IBMF_BAD_HANDLE;

	if (qp == IBMF_QP_HANDLE_DEFAULT)
		return IBMF_SUCCESS;
	mad_client_put(*client);
	return IBMF_BAD_QP_HANDLE;
}

/* The first client from *@id on, with a reference, or NULL. *@id becomes its id. */
struct mad_client *mad_get_next_client(unsigned long *id)
{
	struct mad_client *client;

	mutex_lock(&registry_lock);
	client = xa_find(&clients, id, ULONG_MAX, XA_PRESENT);
	if (client)
		kref_get(&client->ref);
	mutex_unlock(&registry_lock);
	return client;
}

static void release_client(struct kref *ref)
{
	struct mad_client *client = container_of(ref, struct mad_client, ref);

	kfree_rcu(client, rcu);
}

void mad_client_put(struct mad_client *client)
{
	kref_put(&client->ref, release_client);
}

int mad_check_handles(ibmf_handle_t hdl, ibmf_qp_handle_t qp)
{
	struct mad_client *client;
	int status = mad_client_get(hdl, qp, &client);

	if (!status)
		mad_client_put(client);
	return status;
}

static unsigned long count_clients(ibt_hca_hdl_t hca, int change)
{
	unsigned long count = (unsigned long)ibt_get_hca_private(hca) + change;

	lockdep_assert_held(&registry_lock);
	ibt_set_hca_private(hca, (void *)count);
	return count;
}

/* Once this has succeeded, the HCA's removal will find the client. */
static int join_hca(struct mad_client *client, u64 guid)
{
	ibt_status_t status = ibt_open_hca(ibtl_client, guid, &client->hca);

	if (status == IBT_INSUFF_KERNEL_RESOURCE)
		return IBMF_NO_RESOURCES;
	if (status != IBT_SUCCESS && status != IBT_HCA_IN_USE)
		return IBMF_BAD_NODE;

	count_clients(client->hca, 1);
	return IBMF_SUCCESS;
}

static void leave_hca(struct mad_client *client)
{
	if (!count_clients(client->hca, -1))
		ibt_close_hca(client->hca);
	client->hca = NULL;
}

static int check_port(const struct mad_client *client)
{
	struct mad_client *other;
	unsigned long id;

	if (!client->port || !rdma_is_port_valid(ibt_hca_ib_device(client->hca), client->port))
		return IBMF_BAD_PORT;
	if (!client->type)
		return IBMF_SUCCESS;

	xa_for_each(&clients, id, other)
		if (other->hca == client->hca && other->port == client->port &&
		    other->type == client->type)
			return IBMF_PORT_IN_USE;
	return IBMF_SUCCESS;
}

static int add_locked(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags)
{
	static u32 next_id;
	int status = join_hca(client, info->guid);

	if (status)
		return status;

	status = check_port(client);
	if (status)
		goto leave;
	status = mad_start_agents(client, info, flags);
	if (status)
		goto leave;
	if (xa_alloc_cyclic(&clients, &client->id, client, xa_limit_31b, &next_id, GFP_KERNEL) >= 0)
		return IBMF_SUCCESS;

	status = IBMF_NO_RESOURCES;
	mad_stop_agents(client);
leave:
	leave_hca(client);
	return status;
}

/* Puts it on its port, and gives it a handle. */
int mad_client_add(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags,
		   ibmf_handle_t *hdlp)
{
	int status;

	mutex_lock(&registry_lock);
	status = add_locked(client, info, flags);
	if (!status) {
		/* For a client whose module is not known, and that nothing else would end. */
		__module_get(THIS_MODULE);
		*hdlp = mad_handle(client);
	}
	mutex_unlock(&registry_lock);
	return status;
}

void mad_client_remove(struct mad_client *client)
{
	mutex_lock(&registry_lock);
	xa_erase(&clients, client->id);
	mutex_unlock(&registry_lock);
	module_put(THIS_MODULE);
}

/* On return the client no longer uses its device, whichever thread saw to that. */
void mad_client_shut_down(struct mad_client *client)
{
	mutex_lock(&client->shutdown_lock);
	if (!client->offline) {
		/* ib_mad would not cancel what is posted after it has begun. */
		down_write(&client->send_rwsem);
		client->offline = true;
		up_write(&client->send_rwsem);
		mad_stop_agents(client);

		mutex_lock(&registry_lock);
		leave_hca(client);
		mutex_unlock(&registry_lock);
	}
	mutex_unlock(&client->shutdown_lock);
}

static void remove_hca(ibt_hca_hdl_t hca)
{
	struct mad_client *client, *next;
	LIST_HEAD(affected);
	unsigned long id;

	mutex_lock(&registry_lock);
	xa_for_each(&clients, id, client) {
		if (client->hca == hca) {
			kref_get(&client->ref);
			list_add_tail(&client->removal_node, &affected);
		}
	}
	mutex_unlock(&registry_lock);

	/* All first, since one's callback may wait for a thread in another's transaction. */
	list_for_each_entry(client, &affected, removal_node)
		mad_client_shut_down(client);
	list_for_each_entry_safe(client, next, &affected, removal_node) {
		mad_call_event(client);
		mad_client_put(client);
	}
}

static void handle_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
			 ibt_async_event_t *event)
{
	if (code == IBT_HCA_DETACH_EVENT)
		remove_hca(hca);
}

int __init mad_registry_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_IBMA, handle_event, NULL, KBUILD_MODNAME };
	ibt_status_t status = ibt_attach(&modinfo, NULL, NULL, &ibtl_client);

	if (status == IBT_INVALID_PARAM)
		pr_err("another client of ibtl has the class IBT_IBMA\n");
	return ibt_status_to_errno(status);
}

void __exit mad_registry_exit(void)
{
	ibt_detach(ibtl_client);
}
