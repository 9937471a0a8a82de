/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A client of ibmf. Locks, outermost first:
 *
 *   client->shutdown_lock	held while ib_mad ends the transactions
 *     client->gate
 *     registry lock
 *       client->lock
 *
 * ib_mad's handlers may take only the gate, for reading, and client->lock.
 */
#ifndef IBTL_MAD_CLIENT_H
#define IBTL_MAD_CLIENT_H

#include <linux/hashtable.h>
#include <linux/kref.h>
#include <rdma/ib_mad.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

struct mad_client {
	struct kref ref;		/* the registry's, and one for each call in progress */
	struct rcu_head rcu;
	u32 id;				/* its handle */
	u32 type;			/* 0 if from ibmf_register_agent() */
	u32 port;
	u32 qpn;
	u32 max_unsolicited;		/* 0 for the module's */
	struct workqueue_struct *wq;	/* NULL without offload */
	ibmf_async_event_cb_t event_cb;
	void *event_arg;

	atomic_t messages;		/* that exist; -1 once there can be no more */
	atomic_t unsolicited;		/* how much of the bound they use */

	struct mutex shutdown_lock;	/* so that each caller waits for the end */
	struct rw_semaphore gate;	/* readers send; a writer sets offline */
	bool offline;
	/* Good in ib_mad's handlers, and inside the gate unless offline. */
	struct ib_mad_agent *agent;
	struct ib_mad_agent *directed;	/* or NULL; only there to get directed-route requests */
	ibt_hca_hdl_t hca;		/* registry lock; NULL once the agents are gone */
	struct list_head removal_node;

	spinlock_t lock;		/* guards the rest */
	ibmf_msg_cb_t receive_cb;
	void *receive_arg;
	u64 receive_serial;		/* tells one installation from the next */
	bool unregistering;
	struct list_head calls;		/* the message callbacks that are running */
	wait_queue_head_t call_ended;
	DECLARE_HASHTABLE(sent, 7);	/* the transactions that ib_mad matches by their ID */
};

static inline ibmf_handle_t mad_handle(const struct mad_client *client)
{
	return (ibmf_handle_t)(unsigned long)client->id;
}

/* registry.c */
int mad_registry_init(void);
void mad_registry_exit(void);
int mad_client_enlist(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags,
		      ibmf_handle_t *hdlp);
void mad_client_delist(struct mad_client *client);
void mad_client_shut_down(struct mad_client *client);
int mad_client_get(ibmf_handle_t hdl, ibmf_qp_handle_t qp, struct mad_client **client);
void mad_client_put(struct mad_client *client);
int mad_check_handles(ibmf_handle_t hdl, ibmf_qp_handle_t qp);

/* agent.c */
int mad_type_to_agent(const struct ibmf_register_info *type, struct ibmf_agent_info *info);
int mad_start_agents(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags);
void mad_stop_agents(struct mad_client *client);

/* callback.c */
bool mad_in_message_callback(struct mad_client *client);

/* offline.c */
extern struct notifier_block mad_module_notifier;
void mad_call_event(struct mad_client *client);
bool mad_event_may_deadlock(struct mad_client *client);
void mad_cancel_event(struct mad_client *client);

static inline bool mad_class_has_oui(u8 mgmt_class)
{
	return mgmt_class >= MAD_MGMT_CLASS_VENDOR2_START &&
	       mgmt_class <= MAD_MGMT_CLASS_VENDOR2_END;
}

#endif /* IBTL_MAD_CLIENT_H */
