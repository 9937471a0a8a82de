// SPDX-License-Identifier: GPL-2.0-only
/* Names the clients that the removal of an HCA is waiting for. */

#include "client/hca_clients.h"

#define WATCHDOG_S 10

/* Not on the queue of events, which blocked handlers may have used up. */
static void arm_watchdog(struct ibtl_watchdog *watchdog)
{
	queue_delayed_work(ibtl_cleanup_wq, &watchdog->work, WATCHDOG_S * HZ);
}

static void log_blockers(struct work_struct *work)
{
	struct ibtl_watchdog *watchdog = container_of(work, struct ibtl_watchdog, work.work);
	struct ibtl_hca *hca = watchdog->hca;
	struct ibtl_handle *handle;
	unsigned long id;
	char prefix[48];

	watchdog->seconds += WATCHDOG_S;
	snprintf(prefix, sizeof(prefix), "hca%u: removal has waited %u s", hca->owner.id,
		 watchdog->seconds);
	ibtl_log_calls(prefix, hca->guid, NULL);

	mutex_lock(&ibtl_clients_lock);
	xa_for_each(&hca->clients->handles, id, handle)
		if (ibtl_client_is_detaching(handle->client) &&
		    !ibtl_log_calls(prefix, 0, &handle->client->callback))
			pr_warn("%s for client '%s' to detach\n", prefix, handle->client->name);
	mutex_unlock(&ibtl_clients_lock);
	arm_watchdog(watchdog);
}

/* @watchdog is on the caller's stack. */
void ibtl_watchdog_start(struct ibtl_watchdog *watchdog, struct ibtl_hca *hca)
{
	watchdog->hca = hca;
	watchdog->seconds = 0;
	INIT_DELAYED_WORK_ONSTACK(&watchdog->work, log_blockers);
	arm_watchdog(watchdog);
}

void ibtl_watchdog_stop(struct ibtl_watchdog *watchdog)
{
	cancel_delayed_work_sync(&watchdog->work);
	destroy_delayed_work_on_stack(&watchdog->work);
}
