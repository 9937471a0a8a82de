// SPDX-License-Identifier: GPL-2.0-only

#include <linux/rwsem.h>

#include "client/cm_hooks.h"
#include "compat.h"

static DECLARE_RWSEM(hooks_rwsem);	/* read while a hook runs */
static const struct ibtl_cm_hooks *cm_hooks;

BLOCKING_NOTIFIER_HEAD(ibtl_client_gone_chain);
IBTL_EXPORT_INTERNAL(ibtl_client_gone_chain);

/* @hooks may be NULL. On return none of the old ones is running. */
void ibtl_set_cm_hooks(const struct ibtl_cm_hooks *hooks)
{
	down_write(&hooks_rwsem);
	cm_hooks = hooks;
	up_write(&hooks_rwsem);
}

IBTL_EXPORT_INTERNAL(ibtl_set_cm_hooks);

void ibtl_cm_client_gone(struct ibtl_client *client)
{
	down_read(&hooks_rwsem);
	if (cm_hooks)
		cm_hooks->client_gone(client);
	up_read(&hooks_rwsem);
	blocking_notifier_call_chain(&ibtl_client_gone_chain, 0, client);
}

void ibtl_cm_first_packet(u32 connection)
{
	down_read(&hooks_rwsem);
	if (cm_hooks)
		cm_hooks->first_packet(connection);
	up_read(&hooks_rwsem);
}
