// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows lockdep each handler as a lock, which its calls hold for reading and a wait takes for
 * writing. So a wait under a lock that the handler takes is reported before it hangs. Each function
 * has a class of its own, or the locks of all clients would seem to depend on each other.
 */

#include <linux/slab.h>

#include "callback/callback.h"
#include "callback/lockdep.h"

struct handler_class {
	struct list_head node;
	void *function;
	struct lock_class_key key;
	struct lockdep_map map;
	char name[64];
};

static DEFINE_MUTEX(classes_lock);
static LIST_HEAD(classes);	/* classes_lock to write, RCU to read */

static struct handler_class *find_class_rcu(void *function)
{
	struct handler_class *class;

	list_for_each_entry_rcu(class, &classes, node, lockdep_is_held(&classes_lock))
		if (class->function == function)
			return class;
	return NULL;
}

/* It lasts as long as the function's module. NULL for no function, or without memory. */
struct lockdep_map *ibtl_lockdep_map_of(void *function)
{
	struct handler_class *class, *fresh;

	if (!function)
		return NULL;

	rcu_read_lock();
	class = find_class_rcu(function);
	rcu_read_unlock();
	if (class)
		return &class->map;

	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return NULL;

	mutex_lock(&classes_lock);
	class = find_class_rcu(function);
	if (!class) {
		swap(class, fresh);
		class->function = function;
		snprintf(class->name, sizeof(class->name), "(ibtl handler)%ps", function);
		lockdep_register_key(&class->key);
		lockdep_init_map(&class->map, class->name, &class->key, 0);
		list_add_rcu(&class->node, &classes);
	}
	mutex_unlock(&classes_lock);
	kfree(fresh);
	return &class->map;
}

static bool in_a_handler(void)
{
	struct handler_class *class;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(class, &classes, node)
		found |= lock_is_held(&class->map) == LOCK_STATE_HELD;
	rcu_read_unlock();
	return found;
}

/* Handlers may wait for each other, because a wait that would close a circle is not made. */
void ibtl_lockdep_note_wait(void *function)
{
	struct handler_class *class;

	if (in_a_handler())
		return;

	/* The function's module may be going. */
	rcu_read_lock();
	class = find_class_rcu(function);
	if (class) {
		lock_map_acquire(&class->map);
		lock_map_release(&class->map);
	}
	rcu_read_unlock();
}

/* No function of @mod is installed or running. NULL stands for every module. */
void ibtl_lockdep_forget(const struct module *mod)
{
	struct handler_class *class;

	for (;;) {
		struct handler_class *found = NULL;

		mutex_lock(&classes_lock);
		list_for_each_entry(class, &classes, node)
			if (!mod || ibtl_function_in_module(class->function, mod))
				found = class;
		if (found)
			list_del_rcu(&found->node);
		mutex_unlock(&classes_lock);
		if (!found)
			return;

		synchronize_rcu_expedited();
		lockdep_unregister_key(&found->key);
		kfree(found);
	}
}
