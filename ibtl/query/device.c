// SPDX-License-Identifier: GPL-2.0-only
/* How Linux knows an HCA: by its name, and in which network namespaces. */

#include <ibtl/ibtl.h>

#include "client/client.h"
#include "hca/registry.h"
#include "query/query.h"

static ibt_status_t get_name(struct ibtl_hca *hca, char *name)
{
	if (!name)
		return IBT_INVALID_PARAM;
	ibtl_hca_name(hca, name);
	return IBT_SUCCESS;
}

ibt_status_t ibt_get_hca_name(ibt_hca_hdl_t hca, char name[IB_DEVICE_NAME_MAX])
{
	return IBTL_WITH_HANDLE(hca, get_name, name);
}

bool ibt_hca_in_netns(ibt_hca_hdl_t hca, const struct net *net)
{
	struct ibtl_hca *found;
	bool visible;

	might_sleep();
	found = ibtl_handle_get_hca(hca);
	visible = found && net && rdma_dev_access_netns(found->owner.ibdev, net);
	ibtl_hca_put(found);
	return visible;
}
