// SPDX-License-Identifier: GPL-2.0-only
/* Which callbacks are installed, which calls are running, and who waits for them. */

#include <linux/sched.h>
#include <linux/wait.h>

#include "callback/callback.h"
#include "callback/lockdep.h"
#include "compat.h"

#define SLOW_WAIT_S 10

static DEFINE_SPINLOCK(calls_lock);
static LIST_HEAD(installed);		/* calls_lock, as are the next four */
static LIST_HEAD(calls);		/* oldest first */
static LIST_HEAD(waits);
static LIST_HEAD(going_modules);
static u64 next_serial;
static DECLARE_WAIT_QUEUE_HEAD(call_ended);

/* Before its memory goes, it must have no function and no running call. */
void ibtl_callback_init(struct ibtl_callback *callback, struct ibtl_callback *parent,
			const char *kind, const char *client)
{
	*callback = (struct ibtl_callback){ .parent = parent, .kind = kind, .client = client };
	INIT_LIST_HEAD(&callback->node);
}

IBTL_EXPORT_INTERNAL(ibtl_callback_init);

static bool belongs_to(const struct ibtl_call *call, const struct ibtl_callback *callback)
{
	return call->callback == callback || call->callback->parent == callback;
}

static bool is_going(void *function)
{
	struct ibtl_going_module *going;

	list_for_each_entry(going, &going_modules, node)
		if (ibtl_function_in_module(function, going->mod))
			return true;
	return false;
}

static __always_inline bool may_begin(const struct ibtl_callback *callback, void *function)
{
	return !callback->disabled && !(callback->parent && callback->parent->disabled) &&
	       !is_going(function);
}

static __always_inline void list_call(struct ibtl_call *call, struct ibtl_callback *callback,
				      u64 guid)
{
	call->guid = guid;
	call->callback = callback;
	call->task = current;
	call->serial = next_serial++;
	call->began = jiffies;
	call->awaited = false;
	list_add_tail(&call->node, &calls);
}

static __always_inline bool begin(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
				  bool use_installed)
{
	bool begun;

	spin_lock(&calls_lock);
	if (use_installed) {
		call->function = callback->function;
		call->arg = callback->arg;
		call->dep_map = callback->dep_map;
	}
	begun = (call->function || !use_installed) && may_begin(callback, call->function);
	if (begun)
		list_call(call, callback, guid);
	spin_unlock(&calls_lock);

	if (begun && call->dep_map)
		lock_map_acquire_read(call->dep_map);
	return begun;
}

/*
 * False if @callback is disabled, or has no function, or one whose module is going. Otherwise the
 * caller must call call->function, with call->arg, and then ibtl_call_end().
 */
bool ibtl_call_begin(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid)
{
	return begin(call, callback, guid, true);
}

IBTL_EXPORT_INTERNAL(ibtl_call_begin);

/* The same for a function that was given for this one call. It may be NULL. */
bool ibtl_call_begin_function(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
			      void *function)
{
	call->function = function;
	call->dep_map = NULL;
	return begin(call, callback, guid, false);
}

IBTL_EXPORT_INTERNAL(ibtl_call_begin_function);

/* The callback may be gone on return. */
void ibtl_call_end(struct ibtl_call *call)
{
	if (call->dep_map)
		lock_map_release(call->dep_map);

	spin_lock(&calls_lock);
	list_del(&call->node);
	spin_unlock(&calls_lock);
	if (call->awaited)
		wake_up_all(&call_ended);
}

IBTL_EXPORT_INTERNAL(ibtl_call_end);

/* A thread never waits for its own call. */
static bool holds_up(const struct ibtl_call *call, const struct ibtl_wait *wait)
{
	return belongs_to(call, wait->callback) && call->serial < wait->serial &&
	       call->task != wait->task;
}

static bool waits_for_task(const struct ibtl_wait *wait, const struct task_struct *task)
{
	struct ibtl_call *call;

	list_for_each_entry(call, &calls, node)
		if (call->task == task && holds_up(call, wait))
			return true;
	return false;
}

/* Adds the waits that @task holds up to @found, unless they are there. */
static void find_waits_for(const struct task_struct *task, struct list_head *found)
{
	struct ibtl_call *call;
	struct ibtl_wait *wait;

	list_for_each_entry(call, &calls, node) {
		if (call->task != task)
			continue;
		list_for_each_entry(wait, &waits, node)
			if (list_empty(&wait->search_node) && holds_up(call, wait))
				list_add_tail(&wait->search_node, found);
	}
}

/* Whether @new waits for a thread that waits for this one, directly or through others. */
static bool closes_circle(const struct ibtl_wait *new)
{
	struct ibtl_wait *wait, *next;
	bool closes = false;
	LIST_HEAD(found);

	find_waits_for(current, &found);
	list_for_each_entry(wait, &found, search_node) {
		closes |= waits_for_task(new, wait->task);
		find_waits_for(wait->task, &found);
	}
	list_for_each_entry_safe(wait, next, &found, search_node)
		list_del_init(&wait->search_node);
	return closes;
}

static bool is_running(const struct ibtl_callback *callback, bool here)
{
	struct ibtl_call *call;

	lockdep_assert_held(&calls_lock);

	list_for_each_entry(call, &calls, node)
		if (belongs_to(call, callback) &&
		    (here ? call->task == current : call->task != current))
			return true;
	return false;
}

static void prepare_wait(struct ibtl_wait *wait, struct ibtl_callback *callback)
{
	wait->callback = callback;
	wait->task = current;
	wait->function = callback->function;
	wait->serial = next_serial;
	INIT_LIST_HEAD(&wait->node);
	INIT_LIST_HEAD(&wait->search_node);
}

static void install(struct ibtl_callback *callback, void *function, void *arg,
		    struct lockdep_map *dep_map)
{
	WRITE_ONCE(callback->function, function);
	callback->arg = arg;
	callback->dep_map = dep_map;
	if (function)
		list_move(&callback->node, &installed);
	else
		list_del_init(&callback->node);
}

/*
 * Installs @function, which may be NULL. Unless @wait is NULL, the caller must go on to
 * ibtl_callback_wait(), which waits for the calls so far if that closes no circle.
 */
void ibtl_callback_replace(struct ibtl_callback *callback, void *function, void *arg,
			   struct ibtl_wait *wait)
{
	struct lockdep_map *dep_map = ibtl_lockdep_map_of(function);

	spin_lock(&calls_lock);
	if (wait) {
		prepare_wait(wait, callback);
		if (is_running(callback, false) && !closes_circle(wait))
			list_add(&wait->node, &waits);
	}
	install(callback, function, arg, dep_map);
	spin_unlock(&calls_lock);
}

IBTL_EXPORT_INTERNAL(ibtl_callback_replace);

/* Installs @function and waits for the calls so far, if that closes no circle. */
void ibtl_callback_set(struct ibtl_callback *callback, void *function, void *arg)
{
	struct ibtl_wait wait;

	ibtl_callback_replace(callback, function, arg, &wait);
	ibtl_callback_wait(&wait);
}

IBTL_EXPORT_INTERNAL(ibtl_callback_set);

/*
 * Lets no more calls begin, and the caller must go on to ibtl_callback_wait(). If that wait could
 * never end, since the caller is such a call or one waits for it, this gives -EDEADLK instead.
 */
int ibtl_callback_disable(struct ibtl_callback *callback, struct ibtl_wait *wait)
{
	int err = 0;

	spin_lock(&calls_lock);
	prepare_wait(wait, callback);
	if (is_running(callback, true) || closes_circle(wait)) {
		err = -EDEADLK;
	} else {
		callback->disabled++;
		if (is_running(callback, false))
			list_add(&wait->node, &waits);
	}
	spin_unlock(&calls_lock);
	return err;
}

IBTL_EXPORT_INTERNAL(ibtl_callback_disable);

void ibtl_callback_enable(struct ibtl_callback *callback)
{
	spin_lock(&calls_lock);
	callback->disabled--;
	spin_unlock(&calls_lock);
}

/*
 * For a caller that sleeps in its own way, on something that calls of @callback hold up, also those
 * still to come. It lets the search for circles see that. -EDEADLK if it would close one now.
 */
int ibtl_callback_begin_waiting(struct ibtl_callback *callback, struct ibtl_wait *wait)
{
	int err = 0;

	spin_lock(&calls_lock);
	prepare_wait(wait, callback);
	wait->serial = U64_MAX;
	if (is_running(callback, true) || closes_circle(wait))
		err = -EDEADLK;
	else
		list_add(&wait->node, &waits);
	spin_unlock(&calls_lock);
	return err;
}

IBTL_EXPORT_INTERNAL(ibtl_callback_begin_waiting);

void ibtl_callback_end_waiting(struct ibtl_wait *wait)
{
	spin_lock(&calls_lock);
	list_del(&wait->node);
	spin_unlock(&calls_lock);
}

IBTL_EXPORT_INTERNAL(ibtl_callback_end_waiting);

/* Whether ibtl_callback_disable() would fail now. */
bool ibtl_callback_would_deadlock(struct ibtl_callback *callback)
{
	struct ibtl_wait wait;
	bool would;

	spin_lock(&calls_lock);
	prepare_wait(&wait, callback);
	would = is_running(callback, true) || closes_circle(&wait);
	spin_unlock(&calls_lock);
	return would;
}

/* Whether the caller is inside one of its calls. */
bool ibtl_callback_is_current(const struct ibtl_callback *callback)
{
	bool found;

	spin_lock(&calls_lock);
	found = is_running(callback, true);
	spin_unlock(&calls_lock);
	return found;
}

IBTL_EXPORT_INTERNAL(ibtl_callback_is_current);

bool ibtl_callback_runs_elsewhere(const struct ibtl_callback *callback)
{
	bool found;

	spin_lock(&calls_lock);
	found = is_running(callback, false);
	spin_unlock(&calls_lock);
	return found;
}

IBTL_EXPORT_INTERNAL(ibtl_callback_runs_elsewhere);

static void log_call(const char *prefix, const struct ibtl_call *call)
{
	const struct ibtl_callback *callback = call->callback;
	unsigned long seconds = (jiffies - call->began) / HZ;

	if (callback->client)
		pr_warn("%s; %ps has run for %lu s for client '%s'\n", prefix, call->function,
			seconds, callback->client);
	else
		pr_warn("%s; %ps has run for %lu s as the %s\n", prefix, call->function, seconds,
			callback->kind);
}

/* Logs the oldest call of @callback, or with NULL of the HCA @guid. False if there is none. */
bool ibtl_log_calls(const char *prefix, u64 guid, const struct ibtl_callback *callback)
{
	struct ibtl_call *call;
	bool found = false;

	spin_lock(&calls_lock);
	list_for_each_entry(call, &calls, node) {
		found = callback ? belongs_to(call, callback) : call->guid == guid;
		if (found) {
			log_call(prefix, call);
			break;
		}
	}
	spin_unlock(&calls_lock);
	return found;
}

IBTL_EXPORT_INTERNAL(ibtl_log_calls);

/* What to wait for: the calls that hold up @wait, or with NULL those of functions in @mod. */
struct awaited {
	const struct ibtl_wait *wait;
	const struct module *mod;
};

/* If not, the end of the oldest will wake us. That one is logged unless @prefix is NULL. */
static bool have_ended(const struct awaited *what, const char *prefix)
{
	struct ibtl_call *call;
	bool found = false;

	spin_lock(&calls_lock);
	list_for_each_entry(call, &calls, node) {
		found = what->wait ? holds_up(call, what->wait) :
				     ibtl_function_in_module(call->function, what->mod);
		if (found) {
			call->awaited = true;
			if (prefix)
				log_call(prefix, call);
			break;
		}
	}
	spin_unlock(&calls_lock);
	return !found;
}

static void wait_for_calls(const struct awaited *what)
{
	unsigned int seconds = 0;
	char prefix[48];

	while (!wait_event_timeout(call_ended, have_ended(what, NULL), SLOW_WAIT_S * HZ)) {
		seconds += SLOW_WAIT_S;
		snprintf(prefix, sizeof(prefix), "task %d has waited %u s", task_pid_nr(current),
			 seconds);
		have_ended(what, prefix);
	}
}

/* The caller must hold no lock that the function takes. */
void ibtl_callback_wait(struct ibtl_wait *wait)
{
	might_sleep();
	ibtl_lockdep_note_wait(wait->function);
	/* Only this thread adds or removes the entry, whatever happens to its neighbours. */
	if (list_empty(&wait->node))
		return;

	wait_for_calls(&(struct awaited){ .wait = wait });
	spin_lock(&calls_lock);
	list_del(&wait->node);
	spin_unlock(&calls_lock);
}

IBTL_EXPORT_INTERNAL(ibtl_callback_wait);

/* -EBUSY says that the caller must go on to ibtl_callback_wait(). */
static int try_begin_alone(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
			   struct ibtl_wait *wait)
{
	int err = 0;

	spin_lock(&calls_lock);
	prepare_wait(wait, callback);
	if (!may_begin(callback, call->function)) {
		err = -ENOENT;
	} else if (is_running(callback, true) || closes_circle(wait)) {
		err = -EDEADLK;
	} else if (is_running(callback, false)) {
		list_add(&wait->node, &waits);
		err = -EBUSY;
	} else {
		list_call(call, callback, guid);
	}
	spin_unlock(&calls_lock);
	return err;
}

/*
 * As ibtl_call_begin_function(), but first waits until no other call of @callback runs. It gives
 * -ENOENT where that gives false, and -EDEADLK if the wait could never end.
 */
int ibtl_call_begin_alone(struct ibtl_call *call, struct ibtl_callback *callback, u64 guid,
			  void *function)
{
	struct ibtl_wait wait;
	int err;

	call->function = function;
	call->dep_map = NULL;
	while ((err = try_begin_alone(call, callback, guid, &wait)) == -EBUSY)
		ibtl_callback_wait(&wait);
	return err;
}

/* From here no call into the module begins. ibtl_drop_callbacks_in() must follow. */
void ibtl_refuse_calls_in(struct ibtl_going_module *going)
{
	spin_lock(&calls_lock);
	list_add(&going->node, &going_modules);
	spin_unlock(&calls_lock);
}

bool ibtl_function_is_going(void *function)
{
	bool going;

	spin_lock(&calls_lock);
	going = is_going(function);
	spin_unlock(&calls_lock);
	return going;
}

void ibtl_wait_for_calls_in(const struct module *mod)
{
	wait_for_calls(&(struct awaited){ .mod = mod });
}

/* None of the module's functions is running, so none can install itself again. */
void ibtl_drop_callbacks_in(struct ibtl_going_module *going)
{
	const struct module *mod = going->mod;
	struct ibtl_callback *callback, *next;
	const char *logged = NULL;

	spin_lock(&calls_lock);
	list_for_each_entry_safe(callback, next, &installed, node) {
		if (!ibtl_function_in_module(callback->function, mod))
			continue;
		/* There may be thousands of one kind. */
		if (callback->kind != logged)
			pr_warn("module %s went without unregistering the %s\n", mod->name,
				callback->kind);
		logged = callback->kind;
		install(callback, NULL, NULL, NULL);
	}
	list_del(&going->node);
	spin_unlock(&calls_lock);
}
