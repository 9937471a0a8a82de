/* SPDX-License-Identifier: GPL-2.0-only */
/* What ibtl.ko tells ibtl_cm.ko, which so need not take the class IBT_CM from a client. */
#ifndef IBTL_CLIENT_CM_HOOKS_H
#define IBTL_CLIENT_CM_HOOKS_H

#include <linux/notifier.h>

struct ibtl_client;

/* Both may sleep, and wait for no client's code. */
struct ibtl_cm_hooks {
	/* None of its code runs any more, and its resources are about to go. */
	void (*client_gone)(struct ibtl_client *client);
	/* A packet has come for the channel of this connection, which was not known to be up. */
	void (*first_packet)(u32 connection);
};

/* For ibtl_sa.ko. It is called with the client, just after that first hook. */
extern struct blocking_notifier_head ibtl_client_gone_chain;

void ibtl_set_cm_hooks(const struct ibtl_cm_hooks *hooks);
void ibtl_cm_client_gone(struct ibtl_client *client);
void ibtl_cm_first_packet(u32 connection);

#endif /* IBTL_CLIENT_CM_HOOKS_H */
