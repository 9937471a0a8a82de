// SPDX-License-Identifier: GPL-2.0-only
/* Sessions of ibmf_saa. A handle is a number, so a stale one is never dereferenced. */

#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "sa/notice.h"
#include "source/source.h"

struct session {
	struct sa_listener listener;	/* counts the references, even if it never listens */

	/* These never change. */
	struct sa_port *port;		/* a reference */
	struct module *owner;		/* no reference; may be NULL */
	u64 sm_key;
	u32 id;

	struct ibtl_callback callback;	/* of its requests, and the parent of the listener's */
	atomic_t requests;		/* rises only while it is listed */
};

struct access {
	struct sa_job job;
	struct session *session;
	struct sa_request request;
	union sa_template template;
};

static DEFINE_MUTEX(sessions_lock);	/* to change the list; its own lock is enough to read */
static DEFINE_XARRAY_FLAGS(sessions, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);

static ibmf_saa_handle_t handle_of(const struct session *session)
{
	return (ibmf_saa_handle_t)(unsigned long)session->id;
}

static void release_session(struct kref *ref)
{
	struct session *session = container_of(ref, struct session, listener.ref);

	sa_port_put(session->port);
	kfree(session);
}

static void put_session(struct session *session)
{
	kref_put(&session->listener.ref, release_session);
}

static void tell(struct sa_listener *listener, struct ibtl_call *call, struct sa_notice *notice)
{
	ibmf_saa_subnet_event_cb_t callback = call->function;

	callback(handle_of(container_of(listener, struct session, listener)), notice->event,
		 &notice->details, call->arg);
}

static int enter_port_of(u64 port_guid, struct sa_port **port)
{
	struct ibtl_gid_slot slot;

	if (!ibtl_locate_port_guid(port_guid, &slot))
		return IBMF_BAD_PORT;

	switch (sa_enter_port(slot.guid, slot.port, port)) {
	case IBT_SUCCESS:
		return IBMF_SUCCESS;
	case IBT_INSUFF_KERNEL_RESOURCE:
		return IBMF_NO_MEMORY;
	default:
		return IBMF_BAD_PORT;
	}
}

static int list_session(struct session *session)
{
	static u32 next_id;
	struct session *other;
	unsigned long id;
	u32 count = 0;

	xa_for_each(&sessions, id, other)
		count += other->port == session->port;
	if (count >= IBMF_SAA_MAX_SESSIONS)
		return IBMF_BUSY;
	if (xa_alloc_cyclic_irq(&sessions, &session->id, session, xa_limit_31b, &next_id,
				GFP_KERNEL) < 0)
		return IBMF_NO_MEMORY;
	return IBMF_SUCCESS;
}

static int open_on(struct sa_port *port, u64 sm_key, struct ibmf_saa_subnet_event_args *events,
		   ibmf_saa_handle_t *hdlp, struct module *owner)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	int status;

	if (!session)
		return IBMF_NO_MEMORY;

	session->port = sa_port_get(port);
	session->owner = owner;
	session->sm_key = sm_key;
	ibtl_callback_init(&session->callback, NULL, "callback of an SA session", NULL);
	sa_listener_init(&session->listener, &session->callback, NULL);
	session->listener.port = port;
	session->listener.tell = tell;
	session->listener.release = release_session;

	mutex_lock(&sessions_lock);
	status = list_session(session);
	if (!status) {
		*hdlp = handle_of(session);
		if (events)
			sa_listen(&session->listener, events->is_event_callback,
				  events->is_event_callback_arg);
	}
	mutex_unlock(&sessions_lock);
	if (status)
		put_session(session);
	return status;
}

int __ibmf_sa_session_open(ib_guid_t port_guid, ib_smkey_t sm_key,
			   ibmf_saa_subnet_event_args_t *events, uint_t version, uint_t flags,
			   ibmf_saa_handle_t *hdlp, struct module *owner)
{
	struct sa_port *port;
	int status;

	if (version != IBMF_VERSION)
		return IBMF_BAD_VERSION;
	if (!hdlp)
		return IBMF_INVALID_ARG;
	status = enter_port_of(port_guid, &port);
	if (status)
		return status;

	status = port->agent ? open_on(port, sm_key, events, hdlp, owner) : IBMF_NOT_SUPPORTED;
	sa_port_leave(port);
	return status;
}

#undef ibmf_sa_session_open
int ibmf_sa_session_open(ib_guid_t port_guid, ib_smkey_t sm_key,
			 ibmf_saa_subnet_event_args_t *events, uint_t version, uint_t flags,
			 ibmf_saa_handle_t *hdlp)
{
	return __ibmf_sa_session_open(port_guid, sm_key, events, version, flags, hdlp, NULL);
}

int ibmf_sa_session_close(ibmf_saa_handle_t *hdlp, uint_t flags)
{
	int status = IBMF_SUCCESS;
	struct session *session;
	struct ibtl_wait wait;

	if (!hdlp || !*hdlp)
		return IBMF_INVALID_ARG;

	mutex_lock(&sessions_lock);
	session = xa_load(&sessions, (unsigned long)*hdlp);
	if (!session)
		status = IBMF_BAD_HANDLE;
	else if (ibtl_callback_begin_waiting(&session->callback, &wait))
		status = IBMF_BUSY;
	else
		xa_erase_irq(&sessions, session->id);
	mutex_unlock(&sessions_lock);
	if (status)
		return status;

	sa_listen(&session->listener, NULL, NULL);
	wait_var_event(&session->requests, !atomic_read(&session->requests));
	ibtl_callback_set(&session->callback, NULL, NULL);
	ibtl_callback_end_waiting(&wait);
	put_session(session);
	*hdlp = NULL;
	return IBMF_SUCCESS;
}

static ibmf_saa_handle_t next_session_of(const struct module *mod, unsigned long *id)
{
	ibmf_saa_handle_t found = NULL;
	struct session *session;

	mutex_lock(&sessions_lock);
	xa_for_each_start(&sessions, *id, session, *id + 1) {
		if (session->owner == mod) {
			found = handle_of(session);
			break;
		}
	}
	mutex_unlock(&sessions_lock);
	return found;
}

void sa_close_sessions_of(const struct module *mod)
{
	ibmf_saa_handle_t handle;
	unsigned long id = 0;

	while ((handle = next_session_of(mod, &id))) {
		if (mod)
			pr_warn("module %s went without closing its SA session\n", mod->name);
		ibmf_sa_session_close(&handle, 0);
	}
}

/* NULL if it is not open. */
static struct session *begin_request(ibmf_saa_handle_t handle)
{
	struct session *session;
	unsigned long flags;

	xa_lock_irqsave(&sessions, flags);
	session = xa_load(&sessions, (unsigned long)handle);
	if (session) {
		kref_get(&session->listener.ref);
		atomic_inc(&session->requests);
	}
	xa_unlock_irqrestore(&sessions, flags);
	return session;
}

static void end_request(struct session *session)
{
	if (atomic_dec_and_test(&session->requests))
		wake_up_var(&session->requests);
	put_session(session);
}

static int run_request(struct session *session, struct sa_request *request, struct sa_table *table)
{
	bool has_result = request->method != IB_SA_METHOD_DELETE;
	int status;

	*table = (struct sa_table){};
	if (!sa_port_enter(session->port))
		return IBMF_REQ_INVALID;

	request->sm_key = session->sm_key;
	status = sa_transact(session->port, request, has_result ? table : NULL);
	sa_port_leave(session->port);
	return status == IBMF_BAD_NODE ? IBMF_REQ_INVALID : status;
}

static void run_access(struct work_struct *work)
{
	struct access *access = container_of(work, struct access, job.work);
	struct session *session = access->session;
	struct sa_table table;
	struct ibtl_call call;
	int status = run_request(session, &access->request, &table);

	if (sa_job_begin_call(&access->job, &call, &session->callback)) {
		((ibmf_saa_cb_t)call.function)(access->job.arg, table.size, table.records, status);
		ibtl_call_end(&call);
	} else {
		kvfree(table.records);
	}
	end_request(session);
	sa_job_end(&access->job);
	kfree(access);
}

/* After success the job ends the request. */
static int submit(struct session *session, const struct sa_request *request,
		  const struct ibmf_saa_access_args *args)
{
	struct access *access = kzalloc(sizeof(*access), GFP_ATOMIC | __GFP_NOWARN);

	if (!access)
		return IBMF_NO_MEMORY;

	access->session = session;
	access->request = *request;
	access->request.template = &access->template;
	if (request->template)
		memcpy(&access->template, request->template, request->template_size);
	sa_job_submit(&access->job, run_access, session->owner, args->sq_callback,
		      args->sq_callback_arg);
	return IBMF_SUCCESS;
}

static int convert_request(const struct ibmf_saa_access_args *args, struct sa_request *request)
{
	static const u8 methods[] = {
		[IBMF_SAA_RETRIEVE] = IB_SA_METHOD_GET_TABLE,
		[IBMF_SAA_UPDATE] = IB_MGMT_METHOD_SET,
		[IBMF_SAA_DELETE] = IB_SA_METHOD_DELETE,
	};
	const struct sa_record_type *type = sa_record_type(args->sq_attr_id);

	if ((u32)args->sq_access_type >= ARRAY_SIZE(methods))
		return IBMF_REQ_INVALID;
	/* The SA keeps one membership for the whole port, and ib_core counts its users. */
	if (args->sq_attr_id == SA_MCMEMBERRECORD_ATTRID &&
	    args->sq_access_type != IBMF_SAA_RETRIEVE)
		return IBMF_REQ_INVALID;
	if (!type && args->sq_template_length > IB_MGMT_SA_DATA)
		return IBMF_BAD_SIZE;

	*request = (struct sa_request){
		.method = methods[args->sq_access_type],
		.attr_id = args->sq_attr_id,
		.mask = args->sq_component_mask,
		.template = args->sq_template,
		.template_size = type ? type->size : args->sq_template_length,
		.began = sa_now(),
	};
	return IBMF_SUCCESS;
}

int ibmf_sa_access(ibmf_saa_handle_t hdl, ibmf_saa_access_args_t *args, uint_t flags,
		   size_t *length, void **result)
{
	struct sa_request request;
	struct session *session;
	struct sa_table table;
	int status;

	if (!hdl || !args || !length || !result)
		return IBMF_INVALID_ARG;

	*length = 0;
	*result = NULL;
	status = convert_request(args, &request);
	if (status)
		return status;
	session = begin_request(hdl);
	if (!session)
		return IBMF_BAD_HANDLE;

	if (args->sq_callback) {
		status = submit(session, &request, args);
		if (!status)
			return status;
	} else {
		status = run_request(session, &request, &table);
		*length = table.size;
		*result = table.records;
	}
	end_request(session);
	return status;
}
