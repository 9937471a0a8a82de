/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_HISTORY_H
#define IBTL_VERBS_HISTORY_H

#include "verbs/address.h"

struct ibtl_send_history;

struct ibtl_send_history *ibtl_history_create(u32 depth);
void ibtl_history_destroy(struct ibtl_send_history *history);
void ibtl_history_clear(struct ibtl_send_history *history);

/* These work in any context. */
void ibtl_history_expect(struct ibtl_send_history *history, int completions);
void ibtl_history_add(struct ibtl_send_history *history, struct ibtl_address *address,
		      bool signaled, u32 signaled_after);
void ibtl_history_complete(struct ibtl_send_history *history);

#endif /* IBTL_VERBS_HISTORY_H */
