// SPDX-License-Identifier: GPL-2.0-only
/* Calls that do not wait. They may be made in any context, and their handlers run once. */

#include "sa/sa.h"

struct workqueue_struct *sa_handler_wq;
struct ibtl_callback sa_job_callback;

static DEFINE_MUTEX(handler_lock);
static DEFINE_SPINLOCK(pending_lock);	/* inside it, and in interrupts */
static LIST_HEAD(pending);

/* @run must call sa_job_begin_call(), and then sa_job_end(). @mod may be NULL. */
void sa_job_submit(struct sa_job *job, work_func_t run, struct module *mod, void *handler,
		   void *arg)
{
	unsigned long flags;

	INIT_WORK(&job->work, run);
	job->handler = handler;
	job->arg = arg;
	job->began = sa_now();
	if (mod && try_module_get(mod))
		job->pinned = mod;

	spin_lock_irqsave(&pending_lock, flags);
	list_add(&job->node, &pending);
	spin_unlock_irqrestore(&pending_lock, flags);
	queue_work(sa_handler_wq, &job->work);
}

/* False if there is no handler any more. Else ibtl_call_end() must follow. */
bool sa_job_begin_call(struct sa_job *job, struct ibtl_call *call, struct ibtl_callback *callback)
{
	bool begun;

	mutex_lock(&handler_lock);
	begun = job->handler && ibtl_call_begin_function(call, callback, 0, job->handler);
	mutex_unlock(&handler_lock);
	return begun;
}

void sa_job_end(struct sa_job *job)
{
	spin_lock_irq(&pending_lock);
	list_del(&job->node);
	module_put(job->pinned);
	spin_unlock_irq(&pending_lock);
}

/* A module whose init fails is freed in spite of any reference. */
void sa_cancel_handlers_in(const struct module *mod)
{
	struct sa_job *job;

	mutex_lock(&handler_lock);
	spin_lock_irq(&pending_lock);
	list_for_each_entry(job, &pending, node) {
		if (ibtl_function_in_module(job->handler, mod))
			job->handler = NULL;
		if (job->pinned == mod)
			job->pinned = NULL;
	}
	spin_unlock_irq(&pending_lock);
	mutex_unlock(&handler_lock);
}

int sa_jobs_init(void)
{
	ibtl_callback_init(&sa_job_callback, NULL, "handler of a lookup or join", NULL);
	sa_handler_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, WQ_MAX_ACTIVE);
	return sa_handler_wq ? 0 : -ENOMEM;
}

void sa_jobs_exit(void)
{
	destroy_workqueue(sa_handler_wq);
}
