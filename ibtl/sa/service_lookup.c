// SPDX-License-Identifier: GPL-2.0-only
/* The service records that a search for paths leads to. */

#include <linux/slab.h>

#include "port/gid_table.h"
#include "sa/path.h"

#define FIRST_DATA_BIT 7	/* in the component mask */

static ibt_status_t fetch_services(struct sa_search *search, const struct ibt_path_attr *attr,
				   struct sa_port *port, struct sa_table *services)
{
	struct ibt_sa_service_record like = { .ServiceID = attr->pa_sid };
	struct sa_request request = {
		.method = IB_SA_METHOD_GET_TABLE,
		.attr_id = SA_SERVICERECORD_ATTRID,
		.mask = (u64)(attr->pa_sd_flags & IBT_SDATA_ALL) << FIRST_DATA_BIT,
		.template = &like,
		.began = search->began,
	};

	sa_set_service_data(&like, attr->pa_sdata);
	if (attr->pa_sid)
		request.mask |= SA_SR_COMPMASK_ID;
	if (attr->pa_sname && strscpy_pad(like.ServiceName, attr->pa_sname, IB_SVC_NAME_LEN) > 0)
		request.mask |= SA_SR_COMPMASK_NAME;
	if ((search->flags & IBT_PATH_PKEY) && attr->pa_pkey) {
		like.ServiceP_Key = attr->pa_pkey;
		request.mask |= SA_SR_COMPMASK_PKEY;
	}
	return sa_query(port, &request, services);
}

static bool is_wanted(const struct ibt_sa_service_record *service, const struct ibt_path_attr *attr,
		      const struct sa_port *port)
{
	u16 index;
	u32 i;

	if (!(service->ServiceP_Key & SA_FULL_MEMBER) || ibtl_gid_is_zero(&service->ServiceGID) ||
	    ibt_find_partition_byguid(port->guid, port->num, service->ServiceP_Key, &index))
		return false;

	for (i = 0; i < attr->pa_num_dgids; i++)
		if (ibtl_gid_equal(&service->ServiceGID, &attr->pa_dgids[i]))
			return true;
	return !attr->pa_num_dgids;
}

/* Moves those that are wanted to the front, remote ones first, and forgets the rest. */
static void choose(struct sa_table *services, const struct ibt_path_attr *attr,
		   const struct sa_port *port)
{
	struct ibt_sa_service_record *records = services->records;
	struct ibtl_cm_hca_port local;
	u32 i, kept = 0, remote = 0;

	for (i = 0; i < services->count; i++) {
		if (!is_wanted(&records[i], attr, port))
			continue;
		records[kept] = records[i];
		if (ibtl_cm_get_hca_port(records[kept].ServiceGID, 0, &local)) {
			swap(records[remote], records[kept]);
			remote++;
		}
		kept++;
	}
	services->count = kept;
}

/* The first port that finds any has its way. Only after success is there something to free. */
ibt_status_t sa_find_services(struct sa_search *search, const struct ibt_path_attr *attr,
			      const struct ibtl_cm_port_list *sources, u32 count,
			      struct sa_table *services)
{
	ibt_status_t status, failure = IBT_SUCCESS, nothing = IBT_NOT_SUPPORTED;
	struct sa_port *port;
	u32 i;

	for (i = 0; i < count; i++) {
		status = sa_enter_port(sources[i].p_hca_guid, sources[i].p_port_num, &port);
		if (status) {
			failure = failure ?: status;
			continue;
		}

		*services = (struct sa_table){};
		if (port->agent) {
			nothing = IBT_SERVICE_RECORDS_NOT_FOUND;
			status = fetch_services(search, attr, port, services);
			failure = failure ?: status;
			choose(services, attr, port);
		}
		sa_port_leave(port);
		if (services->count)
			return IBT_SUCCESS;
		kvfree(services->records);
	}
	return failure ?: nothing;
}
