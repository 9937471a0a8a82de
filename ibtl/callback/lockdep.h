/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CALLBACK_LOCKDEP_H
#define IBTL_CALLBACK_LOCKDEP_H

#include <linux/lockdep.h>
#include <linux/module.h>

#ifdef CONFIG_LOCKDEP
struct lockdep_map *ibtl_lockdep_map_of(void *function);
void ibtl_lockdep_note_wait(void *function);
void ibtl_lockdep_forget(const struct module *mod);
#else
static inline struct lockdep_map *ibtl_lockdep_map_of(void *function)
{
	return NULL;
}

static inline void ibtl_lockdep_note_wait(void *function)
{
}

static inline void ibtl_lockdep_forget(const struct module *mod)
{
}
#endif

#endif /* IBTL_CALLBACK_LOCKDEP_H */
