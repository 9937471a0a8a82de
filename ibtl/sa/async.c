// SPDX-License-Identifier: GPL-2.0-only
/* Lookups that do not wait. They may be asked for in any context. */

#include <linux/slab.h>

#include "client/client.h"
#include "sa/sa.h"

struct request {
	struct work_struct work;
	struct list_head node;		/* pending_lock */
	void *handler;			/* handler_lock; NULL once its module has gone */
	void *arg;
	struct module *pinned;		/* or NULL */
	u32 flags;
	u32 max;
	bool by_ip;
	union {
		struct ibt_path_attr gid_attr;
		struct ibt_ip_path_attr ip_attr;	/* with a reference on its namespace */
	};
	u64 destinations[];		/* what the attributes point to */
};

static DEFINE_MUTEX(handler_lock);
static DEFINE_SPINLOCK(pending_lock);	/* inside it, and in interrupts */
static LIST_HEAD(pending);
static struct workqueue_struct *lookup_wq;
static struct ibtl_callback callback;

/* False if there is no handler any more. */
static bool begin_call(struct request *request, struct ibtl_call *call)
{
	bool begun;

	mutex_lock(&handler_lock);
	spin_lock_irq(&pending_lock);
	list_del(&request->node);
	spin_unlock_irq(&pending_lock);
	begun = request->handler && ibtl_call_begin_function(call, &callback, 0, request->handler);
	mutex_unlock(&handler_lock);
	return begun;
}

static void look_up(struct work_struct *work)
{
	struct request *request = container_of(work, struct request, work);
	struct ibt_path_info *paths = kvcalloc(request->max, sizeof(*paths), GFP_KERNEL);
	ibt_status_t status = IBT_INSUFF_KERNEL_RESOURCE;
	struct ibt_path_ip_src *sources = NULL;
	struct ibtl_call call;
	bool begun;
	u8 count = 0;

	if (request->by_ip) {
		sources = kvcalloc(request->max, sizeof(*sources), GFP_KERNEL);
		if (paths && sources)
			status = sa_find_ip_paths(request->flags, &request->ip_attr, paths, &count,
						  sources);
		put_net(request->ip_attr.ipa_net);
	} else if (paths) {
		status = sa_find_gid_paths(request->flags, &request->gid_attr, request->max, paths,
					   &count);
	}

	begun = begin_call(request, &call);
	if (!begun || !count) {
		kvfree(paths);
		kvfree(sources);
		paths = NULL;
		sources = NULL;
	}
	if (begun) {
		if (request->by_ip)
			((ibt_ip_path_handler_t)call.function)(request->arg, status, paths, count,
							       sources);
		else
			((ibt_path_handler_t)call.function)(request->arg, status, paths, count);
		ibtl_call_end(&call);
	}
	module_put(request->pinned);
	kfree(request);
}

static struct request *alloc_request(u32 flags, u32 max, const void *destinations, size_t size)
{
	struct request *request = kzalloc(sizeof(*request) + size, GFP_ATOMIC | __GFP_NOWARN);

	if (!request)
		return NULL;

	INIT_WORK(&request->work, look_up);
	request->flags = flags;
	request->max = max;
	memcpy(request->destinations, destinations, size);
	return request;
}

static void submit(struct request *request, struct ibtl_client *client, void *handler, void *arg)
{
	struct module *mod = client->module;
	unsigned long flags;

	request->handler = handler;
	request->arg = arg;
	/* One whose init fails is freed in spite of a reference. module_gone() covers the rest. */
	if (mod && mod->state == MODULE_STATE_LIVE && try_module_get(mod))
		request->pinned = mod;

	spin_lock_irqsave(&pending_lock, flags);
	list_add(&request->node, &pending);
	spin_unlock_irqrestore(&pending_lock, flags);
	queue_work(lookup_wq, &request->work);
}

ibt_status_t ibt_aget_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			    u8 max, ibt_path_handler_t fn, void *arg)
{
	struct request *request;
	ibt_status_t status;

	status = clnt && fn ? sa_check_gid_request(flags, attr, max) : IBT_INVALID_PARAM;
	if (status)
		return status;
	request = alloc_request(flags, max, attr->pa_dgids, attr->pa_num_dgids * sizeof(ib_gid_t));
	if (!request)
		return IBT_INSUFF_KERNEL_RESOURCE;

	request->gid_attr = *attr;
	request->gid_attr.pa_dgids = (void *)request->destinations;
	request->gid_attr.pa_sname = NULL;
	submit(request, clnt, fn, arg);
	return IBT_SUCCESS;
}

ibt_status_t ibt_aget_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags,
			       ibt_ip_path_attr_t *attr, ibt_ip_path_handler_t fn, void *arg)
{
	ibt_status_t status = clnt && fn ? sa_check_ip_request(flags, attr) : IBT_INVALID_PARAM;
	struct request *request;

	if (status)
		return status;
	request = alloc_request(flags, attr->ipa_max_paths, attr->ipa_dst_ip,
				attr->ipa_ndst * sizeof(*attr->ipa_dst_ip));
	if (!request)
		return IBT_INSUFF_KERNEL_RESOURCE;

	request->by_ip = true;
	request->ip_attr = *attr;
	request->ip_attr.ipa_dst_ip = (void *)request->destinations;
	request->ip_attr.ipa_net = maybe_get_net(attr->ipa_net ?: &init_net);
	if (!request->ip_attr.ipa_net) {
		kfree(request);
		return IBT_INVALID_PARAM;
	}
	submit(request, clnt, fn, arg);
	return IBT_SUCCESS;
}

static void module_gone(struct module *mod)
{
	struct request *request;

	mutex_lock(&handler_lock);
	spin_lock_irq(&pending_lock);
	list_for_each_entry(request, &pending, node)
		if (ibtl_function_in_module(request->handler, mod))
			request->handler = NULL;
	spin_unlock_irq(&pending_lock);
	mutex_unlock(&handler_lock);
}

static struct ibtl_module_listener listener = {
	.module_gone = module_gone,
};

int sa_async_init(void)
{
	lookup_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!lookup_wq)
		return -ENOMEM;

	ibtl_callback_init(&callback, NULL, "path handler", NULL);
	ibtl_add_module_listener(&listener);
	return 0;
}

void sa_async_exit(void)
{
	destroy_workqueue(lookup_wq);
	ibtl_remove_module_listener(&listener);
}
