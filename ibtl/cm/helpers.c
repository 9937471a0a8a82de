// SPDX-License-Identifier: GPL-2.0-only
/* Single facts about an HCA or a client that a connection manager needs. */

#include <ibtl/cm.h>

#include "client/client.h"
#include "hca/registry.h"

u16 ibtl_cm_get_1st_full_pkey_ix(ib_guid_t guid, u32 port)
{
	struct ibtl_port *found;
	struct ibtl_hca *hca;
	u16 index;

	rcu_read_lock();
	hca = ibtl_hca_find_rcu(guid);
	found = hca ? ibtl_hca_port(hca, port) : NULL;
	index = found ? ibtl_port_snapshot(found)->info.p_def_pkey_ix : 0;
	rcu_read_unlock();
	return index;
}

int ibtl_cm_is_multi_sm(ib_guid_t guid)
{
	struct ibtl_hca *hca;
	int multi_sm;

	rcu_read_lock();
	hca = ibtl_hca_find_rcu(guid);
	multi_sm = hca ? ibtl_hca_multi_sm(hca) : -1;
	rcu_read_unlock();
	return multi_sm;
}

void ibtl_cm_change_service_cnt(ibt_clnt_hdl_t clnt, int delta)
{
	mutex_lock(&ibtl_clients_lock);
	if (ibtl_client_is_attached(clnt)) {
		clnt->services += delta;
		if (clnt->services < 0) {
			pr_warn("client '%s' gave up more services than it had\n", clnt->name);
			clnt->services = 0;
		}
	}
	mutex_unlock(&ibtl_clients_lock);
}

char *ibtl_cm_get_clnt_name(ibt_clnt_hdl_t clnt)
{
	return clnt ? clnt->short_name : NULL;
}
