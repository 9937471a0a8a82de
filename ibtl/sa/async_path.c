// SPDX-License-Identifier: GPL-2.0-only
/* Lookups of paths that do not wait. */

#include <linux/slab.h>

#include "client/client.h"
#include "sa/path.h"

struct lookup {
	struct sa_job job;
	u32 flags;
	u32 max;
	bool by_ip;
	union {
		struct ibt_path_attr gid_attr;
		struct ibt_ip_path_attr ip_attr;	/* with a reference on its namespace */
	};
	char name[IB_SVC_NAME_LEN];	/* this and the next are what the attributes point to */
	u64 destinations[];
};

static void look_up(struct work_struct *work)
{
	struct lookup *request = container_of(work, struct lookup, job.work);
	struct ibt_path_info *paths = kvcalloc(request->max, sizeof(*paths), GFP_KERNEL);
	ibt_status_t status = IBT_INSUFF_KERNEL_RESOURCE;
	struct ibt_path_ip_src *sources = NULL;
	struct ibtl_call call;
	bool begun;
	u8 count = 0;

	if (request->by_ip) {
		sources = kvcalloc(request->max, sizeof(*sources), GFP_KERNEL);
		if (paths && sources)
			status = sa_find_ip_paths(request->flags, &request->ip_attr,
						  request->job.began, paths, &count, sources);
		put_net(request->ip_attr.ipa_net);
	} else if (paths) {
		status = sa_find_gid_paths(request->flags, &request->gid_attr, request->max,
					   request->job.began, paths, &count);
	}

	begun = sa_job_begin_call(&request->job, &call, &sa_job_callback);
	if (!begun || !count) {
		kvfree(paths);
		kvfree(sources);
		paths = NULL;
		sources = NULL;
	}
	if (begun) {
		if (request->by_ip)
			((ibt_ip_path_handler_t)call.function)(request->job.arg, status, paths,
							       count, sources);
		else
			((ibt_path_handler_t)call.function)(request->job.arg, status, paths, count);
		ibtl_call_end(&call);
	}
	sa_job_end(&request->job);
	kfree(request);
}

static struct lookup *alloc_request(u32 flags, u32 max, const void *destinations, size_t size)
{
	struct lookup *request = kzalloc(sizeof(*request) + size, GFP_ATOMIC | __GFP_NOWARN);

	if (!request)
		return NULL;

	request->flags = flags;
	request->max = max;
	if (size)
		memcpy(request->destinations, destinations, size);
	return request;
}

ibt_status_t ibt_aget_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			    u8 max, ibt_path_handler_t fn, void *arg)
{
	struct lookup *request;
	ibt_status_t status;

	status = clnt && fn ? sa_check_gid_request(flags, attr, max) : IBT_INVALID_PARAM;
	if (status)
		return status;
	request = alloc_request(flags, max, attr->pa_dgids, attr->pa_num_dgids * sizeof(ib_gid_t));
	if (!request)
		return IBT_INSUFF_KERNEL_RESOURCE;

	request->gid_attr = *attr;
	request->gid_attr.pa_dgids = (void *)request->destinations;
	request->gid_attr.pa_sname = request->name;
	strscpy(request->name, attr->pa_sname ?: "", sizeof(request->name));
	sa_job_submit(&request->job, look_up, clnt->module, fn, arg);
	return IBT_SUCCESS;
}

ibt_status_t ibt_aget_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags,
			       ibt_ip_path_attr_t *attr, ibt_ip_path_handler_t fn, void *arg)
{
	ibt_status_t status = clnt && fn ? sa_check_ip_request(flags, attr) : IBT_INVALID_PARAM;
	struct lookup *request;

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
	sa_job_submit(&request->job, look_up, clnt->module, fn, arg);
	return IBT_SUCCESS;
}
