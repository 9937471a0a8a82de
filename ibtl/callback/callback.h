/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every call from ibtl into another module's code goes through here, so that it can be waited for.
 * One spinlock guards all of it. That lock is innermost, and is never held across a call.
 */
#ifndef IBTL_CALLBACK_CALLBACK_H
#define IBTL_CALLBACK_CALLBACK_H

#include <linux/list.h>
#include <linux/module.h>
#include <asm/sections.h>

/* An object embeds one for each function that a client can give it. */
struct ibtl_callback {
	/* These never change. */
	struct ibtl_callback *parent;	/* or NULL; what disables it or waits for it covers this */
	const char *kind;		/* for the log, such as "CQ handler" */
	const char *client;		/* likewise; may be NULL */

	void *function;			/* NULL if none is installed */
	void *arg;
	struct lockdep_map *dep_map;	/* of the function; may be NULL */
	struct list_head node;		/* in the list of those with a function */
	unsigned int disabled;
};

/* A call that is running, on the stack of the thread that makes it. */
struct ibtl_call {
	void *function;
	void *arg;
	u64 guid;			/* of an HCA whose removal waits for it, or 0 */

	struct ibtl_callback *callback;
	struct task_struct *task;
	struct lockdep_map *dep_map;
	struct list_head node;
	u64 serial;
	unsigned long began;		/* jiffies */
	bool awaited;
};

/* A wait for the calls of a callback that have begun, on the stack of the thread that waits. */
struct ibtl_wait {
	struct ibtl_callback *callback;
	struct task_struct *task;
	void *function;			/* the one that was installed, for lockdep */
	struct list_head node;		/* empty if there is nothing to wait for */
	struct list_head search_node;
	u64 serial;			/* calls with a lower one count */
};

/* Tidies up after a module that has gone: after its exit function, and before its code is freed. */
struct ibtl_module_listener {
	/* Optional: ends what its running callbacks may be waiting for. Frees nothing. */
	void (*module_going)(struct module *mod);
	/* No callback of the module runs any more. */
	void (*module_gone)(struct module *mod);
	struct list_head node;
};

/* On the stack of the thread that unloads it. */
struct ibtl_going_module {
	const struct module *mod;
	struct list_head node;
};

static inline bool ibtl_function_in_module(void *function, const struct module *mod)
{
	return function &&
	       within_module((unsigned long)dereference_function_descriptor(function), mod);
}

static inline bool ibtl_callback_is_installed(const struct ibtl_callback *callback)
{
	return READ_ONCE(callback->function);
}

/* callback.c */
void ibtl_callback_init(struct ibtl_callback *callback, struct ibtl_callback *parent,
			const char *kind, const char *client);
void ibtl_callback_replace(struct ibtl_callback *callback, void *function, void *arg,
			   struct ibtl_wait *wait);
void ibtl_callback_set(struct ibtl_callback *callback, void *function, void *arg);
int ibtl_callback_disable(struct ibtl_callback *callback, struct ibtl_wait *wait);
void ibtl_callback_enable(struct ibtl_callback *callback);
void ibtl_callback_wait(struct ibtl_wait *wait);
int ibtl_callback_begin_waiting(struct ibtl_callback *callback, struct ibtl_wait *wait);
void ibtl_callback_end_waiting(struct ibtl_wait *wait);
bool ibtl_callback_would_deadlock(struct ibtl_callback *callback);
bool ibtl_callback_is_current(const struct ibtl_callback *callback);
bool ibtl_callback_runs_elsewhere(const struct ibtl_callback *callback);
bool ibtl_call_begin(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid);
bool ibtl_call_begin_function(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
			      void *function);
int ibtl_call_begin_alone(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
			  void *function);
void ibtl_call_end(struct ibtl_call *call);
bool ibtl_log_calls(const char *prefix, u64 guid, const struct ibtl_callback *callback);
void ibtl_refuse_calls_in(struct ibtl_going_module *going);
bool ibtl_function_is_going(void *function);
void ibtl_wait_for_calls_in(const struct module *mod);
void ibtl_drop_callbacks_in(struct ibtl_going_module *going);

/* module.c */
int ibtl_module_notifier_init(void);
void ibtl_module_notifier_exit(void);
void ibtl_add_module_listener(struct ibtl_module_listener *listener);
void ibtl_remove_module_listener(struct ibtl_module_listener *listener);

/* timeout.c */
int ibtl_timeouts_init(void);
void ibtl_timeouts_exit(void);

#endif /* IBTL_CALLBACK_CALLBACK_H */
