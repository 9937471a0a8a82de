// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ports, which this module follows as a managed client. ib_core's own SA client is older than
 * ibtl.ko, and so lets go of a device only after every membership has ended here.
 */

#include <linux/slab.h>

#include "client/managed.h"
#include "hca/registry.h"
#include "sa/group.h"
#include "sa/notice.h"

#define FIRST_DELAY	(HZ / 4)
#define LAST_DELAY	(8 * HZ)

static ibt_clnt_hdl_t client;
static DEFINE_XARRAY_ALLOC(ports);	/* a reference each */
static DEFINE_SPINLOCK(going_lock);	/* so that a port that is going gets no new renewal */
static struct workqueue_struct *renewal_wq;

struct sa_port *sa_port_get(struct sa_port *port)
{
	kref_get(&port->ref);
	return port;
}

static void release_port(struct kref *ref)
{
	kfree(container_of(ref, struct sa_port, ref));
}

void sa_port_put(struct sa_port *port)
{
	kref_put(&port->ref, release_port);
}

/* False if its HCA has gone. */
bool sa_port_enter(struct sa_port *port)
{
	return refcount_inc_not_zero(&port->entered);
}

void sa_port_leave(struct sa_port *port)
{
	if (refcount_dec_and_test(&port->entered))
		complete(&port->all_left);
}

/* It has been entered. Other clients may hear of the removal first, and wait for a call here. */
bool sa_port_is_going(const struct sa_port *port)
{
	return READ_ONCE(port->going) || READ_ONCE(port->hca->leaving);
}

struct ib_device *sa_port_device(const struct sa_port *port)
{
	return port->hca->owner.ibdev;
}

struct sa_port_state sa_port_state(const struct sa_port *port)
{
	const struct ibtl_snapshot *snap;
	struct sa_port_state state;

	rcu_read_lock();
	snap = ibtl_port_snapshot(ibtl_hca_port(port->hca, port->num));
	state = (struct sa_port_state){
		.active = ibtl_snapshot_active(snap),
		.gid = snap->gid0,
		.base_lid = snap->info.p_base_lid,
		.lmc = snap->info.p_lmc,
		.sm_lid = snap->info.p_sm_lid,
		.sm_sl = snap->info.p_sm_sl,
	};
	rcu_read_unlock();
	return state;
}

/* The first from *@id on, or NULL. */
struct sa_port *sa_enter_next_port(unsigned long *id)
{
	struct sa_port *port;

	xa_lock(&ports);
	port = xa_find(&ports, id, ULONG_MAX, XA_PRESENT);
	if (port)
		refcount_inc(&port->entered);
	xa_unlock(&ports);
	return port;
}

static struct sa_port *find_and_enter(u64 guid, u32 num)
{
	struct sa_port *port;
	unsigned long id;

	xa_lock(&ports);
	xa_for_each(&ports, id, port) {
		if (port->guid == guid && port->num == num) {
			refcount_inc(&port->entered);
			break;
		}
	}
	xa_unlock(&ports);
	return port;
}

/* The caller has just seen that port in the cache. */
ibt_status_t sa_enter_port(u64 guid, u32 num, struct sa_port **port)
{
	struct ibtl_hca *hca;
	bool leaving;

	*port = find_and_enter(guid, num);
	if (*port)
		return IBT_SUCCESS;

	/* A client may hear of a new HCA before this module does. */
	ibtl_add_hca_now(client, guid);
	*port = find_and_enter(guid, num);
	if (*port)
		return IBT_SUCCESS;

	hca = ibtl_hca_get(guid);
	leaving = !hca || READ_ONCE(hca->leaving);
	ibtl_hca_put(hca);
	return leaving ? IBT_HCA_BUSY_DETACHING : IBT_INSUFF_KERNEL_RESOURCE;
}

/* For a caller that is about to walk all ports, and may have heard of an HCA first. */
void sa_add_present_ports(void)
{
	struct sa_port *port;
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = 0; i < count; i++)
		if (!sa_enter_port(guids[i], 1, &port))
			sa_port_leave(port);
	ibt_free_hca_list(guids, count);
}

/* Something has changed, so it is worth trying at once. */
void sa_renew_now(struct sa_port *port, struct sa_renewal *renewal)
{
	spin_lock(&going_lock);
	renewal->delay = FIRST_DELAY;
	if (port->agent && !port->going)
		mod_delayed_work(renewal_wq, &renewal->work, 0);
	spin_unlock(&going_lock);
}

/* A try has failed. A subnet manager that has just started ignores requests for a while. */
void sa_renew_later(struct sa_port *port, struct sa_renewal *renewal)
{
	spin_lock(&going_lock);
	if (!port->going && queue_delayed_work(renewal_wq, &renewal->work, renewal->delay))
		renewal->delay = min_t(unsigned long, 2 * renewal->delay, LAST_DELAY);
	spin_unlock(&going_lock);
}

static void init_renewal(struct sa_renewal *renewal, work_func_t renew)
{
	INIT_DELAYED_WORK(&renewal->work, renew);
	renewal->delay = FIRST_DELAY;
}

static int add_port(ibt_hca_hdl_t handle, struct ibtl_hca *hca, u32 num)
{
	struct ibmf_agent_info agent = { .guid = hca->guid, .port = num, .qpn = 1 };
	struct sa_port *port = kzalloc(sizeof(*port), GFP_KERNEL);

	if (!port)
		return -ENOMEM;

	port->guid = hca->guid;
	port->num = num;
	port->hca = hca;
	port->announced = SA_ALL_PRODUCERS;
	kref_init(&port->ref);
	refcount_set(&port->entered, 1);
	init_completion(&port->all_left);
	init_waitqueue_head(&port->wait);
	init_renewal(&port->groups, sa_join_again);
	init_renewal(&port->services, sa_publish_again);
	init_renewal(&port->subscription, sa_update_subscription);

	if (rdma_cap_ib_sa(hca->owner.ibdev, num) && ibmf_has_qp(handle, num, 1) &&
	    ibmf_register_agent(&agent, IBMF_REG_FLAG_RMPP | IBMF_REG_FLAG_NO_OFFLOAD, NULL, NULL,
				&port->agent))
		goto free_port;
	if (xa_alloc(&ports, &port->id, port, xa_limit_31b, GFP_KERNEL))
		goto unregister;

	sa_renew_now(port, &port->subscription);
	return 0;

unregister:
	ibmf_unregister(&port->agent, 0);
free_port:
	kfree(port);
	return -ENOMEM;
}

static void remove_port(struct sa_port *port)
{
	ibmf_handle_t agent = port->agent;

	/* Nobody finds it any more, and whatever waits on it ends. */
	xa_erase(&ports, port->id);
	spin_lock(&going_lock);
	WRITE_ONCE(port->going, true);
	spin_unlock(&going_lock);
	wake_up_all(&port->wait);
	ibmf_shutdown(agent);

	/* The renewals use the port without entering it. */
	cancel_delayed_work_sync(&port->groups.work);
	cancel_delayed_work_sync(&port->services.work);
	cancel_delayed_work_sync(&port->subscription.work);
	sa_port_leave(port);
	wait_for_completion(&port->all_left);

	/* No join is under way, so no member can be added after these have ended. */
	sa_end_memberships_on(port);
	sa_release_reports(port);
	ibmf_unregister(&agent, 0);
	sa_port_put(port);
}

static void remove_hca(void *priv, ibt_hca_hdl_t handle)
{
	struct sa_port *port;
	u32 num;

	for (num = 1; num <= (unsigned long)ibt_get_hca_private(handle); num++) {
		port = find_and_enter(ibt_hca_handle_to_guid(handle), num);
		if (!port)
			continue;
		sa_port_leave(port);
		remove_port(port);
	}
}

/* The handle's private pointer is the number of ports. */
static int add_hca(void *priv, ibt_hca_hdl_t handle)
{
	struct ibtl_hca *hca = ibtl_hca_get(ibt_hca_handle_to_guid(handle));
	int err = 0;
	u32 num;

	if (!hca)
		return -ENODEV;

	ibt_set_hca_private(handle, (void *)(unsigned long)hca->nports);
	for (num = 1; num <= hca->nports && !err; num++)
		err = add_port(handle, hca, num);
	if (err)
		remove_hca(priv, handle);
	/* The record outlasts the remove callback. */
	ibtl_hca_put(hca);
	return err;
}

static void port_change(void *priv, ibt_hca_hdl_t handle, u32 num, ibt_async_code_t code,
			ibt_port_change_t changes)
{
	const u32 relevant = IBT_PORT_CHANGE_SM_LID | IBT_PORT_CHANGE_LID | IBT_PORT_CHANGE_PKEY |
			     IBT_PORT_CHANGE_SGID | IBT_PORT_CHANGE_REREG;
	struct sa_port *port;

	if (code == IBT_PORT_CHANGE_EVENT && !(changes & relevant))
		return;
	port = find_and_enter(ibt_hca_handle_to_guid(handle), num);
	if (!port)
		return;

	atomic_set(&port->forgotten, true);
	sa_renew_now(port, &port->groups);
	sa_renew_now(port, &port->services);
	sa_renew_now(port, &port->subscription);
	sa_port_leave(port);
}

static const struct ibt_managed_client sa_client = {
	.name = KBUILD_MODNAME,
	.add = add_hca,
	.remove = remove_hca,
	.port_change = port_change,
};

int sa_ports_init(void)
{
	ibt_status_t status;

	renewal_wq = alloc_workqueue("ibtl_sa_renewal", WQ_UNBOUND, 0);
	if (!renewal_wq)
		return -ENOMEM;

	status = ibt_register_client(&sa_client, NULL, &client);
	if (status)
		destroy_workqueue(renewal_wq);
	return ibt_status_to_errno(status);
}

void sa_ports_exit(void)
{
	ibt_unregister_client(client);
	destroy_workqueue(renewal_wq);
}
