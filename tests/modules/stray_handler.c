// SPDX-License-Identifier: GPL-2.0-only
/* Leaves its CQ handler, running and due again, with a client that belongs to no module. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "pingpong/endpoint.h"

static bool wait_under_lock;
module_param(wait_under_lock, bool, 0444);
MODULE_PARM_DESC(wait_under_lock, "Drop the handler under a lock that it has taken");

static DEFINE_MUTEX(handler_lock);
static DECLARE_COMPLETION(entered);
static struct endpoint ep = { .port = 1, .size = PAGE_SIZE };
static bool exited;

static void take_lock(ibt_cq_hdl_t cq, void *arg)
{
	mutex_lock(&handler_lock);
	mutex_unlock(&handler_lock);
	complete(&entered);
}

static void linger(ibt_cq_hdl_t cq, void *arg)
{
	unsigned long deadline = jiffies + 60 * HZ;

	pr_info("handler entered\n");
	complete(&entered);
	while (!READ_ONCE(exited) && time_before(jiffies, deadline))
		msleep(20);
	/* Not a wait: time for an unloading that does not wait to get ahead. */
	msleep(500);
	/* Even this must not outlast the module. */
	ibt_set_cq_handler(cq, linger, NULL);
	pr_info("handler left\n");
}

/* The channel is flushed, so a receive completes at once. */
static ibt_status_t notify(void)
{
	ibt_status_t status = ibt_enable_cq_notify(ep.recv_cq, IBT_NEXT_COMPLETION);

	return status ? status : endpoint_receive(&ep, ep.rc, 0, 8);
}

static ibt_status_t open_newest_hca(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "nobody's" };
	ibt_clnt_hdl_t client;
	ibt_status_t status;
	ib_guid_t *guids;
	uint_t count;

	status = (ibt_attach)(&modinfo, NULL, NULL, &client);
	if (status)
		return status;

	count = ibt_get_hca_list(&guids);
	status = ibt_open_hca(client, count ? guids[0] : 0, &ep.hca);
	ibt_free_hca_list(guids, count);
	return status;
}

static int __init stray_init(void)
{
	if (open_newest_hca() || endpoint_create(&ep) || ibt_flush_channel(ep.rc))
		return -ENODEV;

	ibt_set_cq_handler(ep.recv_cq, wait_under_lock ? take_lock : linger, NULL);
	if (notify() || !wait_for_completion_timeout(&entered, 60 * HZ))
		return -EIO;
	if (!wait_under_lock)
		return ibt_status_to_errno(notify());

	mutex_lock(&handler_lock);
	ibt_set_cq_handler(ep.recv_cq, NULL, NULL);
	mutex_unlock(&handler_lock);
	return 0;
}
module_init(stray_init);

static void __exit stray_exit(void)
{
	if (!ibt_deregister_mr(ep.hca, ep.mr))
		vfree(ep.buffer);
	WRITE_ONCE(exited, true);
}
module_exit(stray_exit);

MODULE_DESCRIPTION("Forgets a CQ handler, or waits for it under its own lock");
MODULE_LICENSE("GPL");
