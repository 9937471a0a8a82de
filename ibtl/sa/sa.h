/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ports, and questions to their subnet administrators (SA). Each file of this folder has a lock
 * of its own. None is held across a client's code, and only a service's across a question.
 */
#ifndef IBTL_SA_SA_H
#define IBTL_SA_SA_H

#include <rdma/ib_sa.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

#include "callback/callback.h"
#include "gid.h"
#include "sa/record.h"

/* How long an SA may be silent or busy. It leaves a margin to the 10 s that clients are told. */
#define SA_PATIENCE (9 * HZ)

/* Work that restores what the SA has forgotten, and is repeated more and more slowly. */
struct sa_renewal {
	struct delayed_work work;
	unsigned long delay;
};

/*
 * A reference keeps the memory of a port. Only a thread that has entered it may use the HCA,
 * and the HCA's removal waits for those.
 */
struct sa_port {
	/* These never change. */
	u64 guid;
	u32 num;
	u32 id;
	struct ibtl_hca *hca;
	ibmf_handle_t agent;		/* NULL if it has no SA */

	struct kref ref;
	refcount_t entered;
	struct completion all_left;
	bool going;			/* set once, under the lock of port.c */
	wait_queue_head_t wait;		/* woken by that, and by the outcome of a join */

	atomic64_t given_up;		/* see sa_now(); 0 if the SA has answered since */

	struct sa_renewal groups;
	struct sa_renewal services;
	struct sa_renewal subscription;

	/* subscription.c's */
	ibmf_handle_t report_agent;	/* or NULL */
	u8 subscribed;			/* the producers that the SA has accepted */
	atomic_t forgotten;		/* the SA may have lost those */
	u8 announced;			/* what listeners take them to be; notice.c's lock */
};

/* From the cache. */
struct sa_port_state {
	bool active;
	struct ibt_gid gid;		/* slot 0 */
	u16 base_lid;
	u8 lmc;
	u16 sm_lid;
	u8 sm_sl;
};

struct sa_request {
	u8 method;
	u16 attr_id;
	u64 mask;
	const void *template;		/* in host order if its kind has a type; may be NULL */
	size_t template_size;		/* if it has not */
	u64 sm_key;
	u64 began;			/* sa_now() at the start of the client's call */
};

struct sa_table {
	void *records;			/* for kvfree(); NULL if there are none */
	u32 count;
	size_t size;
};

/* A call that does not wait, and goes on in a thread. */
struct sa_job {
	struct work_struct work;
	struct list_head node;		/* job.c's locks guard this and the next */
	void *handler;			/* NULL once its module has gone */
	void *arg;
	struct module *pinned;		/* or NULL */
	u64 began;
};

static inline bool sa_is_multicast(struct ibt_gid gid)
{
	if (ibtl_gid_is_ipv4(&gid))
		return ipv4_is_multicast(cpu_to_be32(lower_32_bits(gid.gid_guid)));
	return gid.gid_prefix >> 56 == 0xff;
}

/* port.c */
int sa_ports_init(void);
void sa_ports_exit(void);
ibt_status_t sa_enter_port(u64 guid, u32 num, struct sa_port **port);
void sa_add_present_ports(void);
struct sa_port *sa_enter_next_port(unsigned long *id);
bool sa_port_enter(struct sa_port *port);
void sa_port_leave(struct sa_port *port);
struct sa_port *sa_port_get(struct sa_port *port);
void sa_port_put(struct sa_port *port);
bool sa_port_is_going(const struct sa_port *port);
struct ib_device *sa_port_device(const struct sa_port *port);
struct sa_port_state sa_port_state(const struct sa_port *port);
void sa_renew_now(struct sa_port *port, struct sa_renewal *renewal);
void sa_renew_later(struct sa_port *port, struct sa_renewal *renewal);

/* Each is entered for its turn. To stop early, leave it first. */
#define sa_for_each_port(port, id) \
	for (id = 0; (port = sa_enter_next_port(&id)); sa_port_leave(port), id++)

/* query.c; all need the port entered */
u64 sa_now(void);
void sa_give_up(struct sa_port *port);
bool sa_was_given_up(struct sa_port *port, u64 since);
int sa_transact(struct sa_port *port, const struct sa_request *request, struct sa_table *table);
ibt_status_t sa_status(int ibmf_status);
ibt_status_t sa_query(struct sa_port *port, const struct sa_request *request,
		      struct sa_table *table);

/* job.c */
extern struct workqueue_struct *sa_handler_wq;
extern struct ibtl_callback sa_job_callback;
int sa_jobs_init(void);
void sa_jobs_exit(void);
void sa_job_submit(struct sa_job *job, work_func_t run, struct module *mod, void *handler,
		   void *arg);
bool sa_job_begin_call(struct sa_job *job, struct ibtl_call *call, struct ibtl_callback *callback);
void sa_job_end(struct sa_job *job);
void sa_cancel_handlers_in(const struct module *mod);

/* session.c */
void sa_close_sessions_of(const struct module *mod);

/* service.c */
void sa_publish_again(struct work_struct *work);

/* sysfs.c */
int sa_sysfs_init(void);
void sa_sysfs_exit(void);

#endif /* IBTL_SA_SA_H */
