/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A client of ibmf. Locks, outermost first:
 *
 *   client->shutdown_lock	held while ib_mad ends the transactions
 *     client->send_rwsem
 *     registry lock
 *       client->callback_lock, client->lock or client->message_lock
 *
 * ib_mad's handlers may take only send_rwsem, for reading, and the three innermost.
 */
#ifndef IBTL_MAD_CLIENT_H
#define IBTL_MAD_CLIENT_H

#include <linux/hashtable.h>
#include <linux/kref.h>
#include <rdma/ib_mad.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

#include "callback/callback.h"

struct mad_client {
	struct kref ref;		/* the registry's, and one for each call in progress */
	struct rcu_head rcu;
	u32 id;				/* its handle */
	u32 type;			/* 0 if from ibmf_register_agent() */
	u32 port;
	u32 qpn;
	u32 max_unsolicited;		/* 0 for the module's */
	struct workqueue_struct *wq;	/* NULL without offload */
	struct work_struct wq_work;	/* destroys it */
	struct module *module;		/* no reference; may be NULL */

	struct ibtl_callback event_callback;
	struct ibtl_callback message_callback;	/* the outcomes, and the parent of the next */
	struct ibtl_callback receive_callback;
	struct mutex callback_lock;	/* to change the last, or this flag; never across a call */
	bool unregistering;

	atomic_t messages;		/* that exist; -1 once there can be no more */
	atomic_t unsolicited;		/* how much of the bound they use */
	spinlock_t message_lock;
	struct list_head message_list;	/* message_lock */

	struct mutex shutdown_lock;	/* so that each caller waits for the end */
	struct rw_semaphore send_rwsem;	/* readers send; a writer sets offline */
	bool offline;
	/* Good in ib_mad's handlers, and under send_rwsem unless offline. */
	struct ib_mad_agent *agent;
	struct ib_mad_agent *directed;	/* or NULL; only there to get directed-route requests */
	ibt_hca_hdl_t hca;		/* registry lock; NULL once the agents are gone */
	struct list_head removal_node;

	spinlock_t lock;		/* guards the table */
	DECLARE_HASHTABLE(sent, 7);	/* the transactions that ib_mad matches by their ID */
};

static inline ibmf_handle_t mad_handle(const struct mad_client *client)
{
	return (ibmf_handle_t)(unsigned long)client->id;
}

/* registry.c */
int mad_registry_init(void);
void mad_registry_exit(void);
int mad_client_add(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags,
		   ibmf_handle_t *hdlp);
struct mad_client *mad_get_next_client(unsigned long *id);
void mad_client_remove(struct mad_client *client);
void mad_client_shut_down(struct mad_client *client);
int mad_client_get(ibmf_handle_t hdl, ibmf_qp_handle_t qp, struct mad_client **client);
void mad_client_put(struct mad_client *client);
int mad_check_handles(ibmf_handle_t hdl, ibmf_qp_handle_t qp);

/* agent.c */
int mad_type_to_agent(const struct ibmf_register_info *type, struct ibmf_agent_info *info);
int mad_start_agents(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags);
void mad_stop_agents(struct mad_client *client);

/* callback.c */
extern struct ibtl_callback mad_event_callbacks;
void mad_init_callbacks(struct mad_client *client);
void mad_call_event(struct mad_client *client);

/* unregister.c */
extern struct ibtl_module_listener mad_module_listener;
void mad_client_destroy(struct mad_client *client);

static inline bool mad_class_has_oui(u8 mgmt_class)
{
	return mgmt_class >= MAD_MGMT_CLASS_VENDOR2_START &&
	       mgmt_class <= MAD_MGMT_CLASS_VENDOR2_END;
}

#endif /* IBTL_MAD_CLIENT_H */
