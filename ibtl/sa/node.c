// SPDX-License-Identifier: GPL-2.0-only
/* What the SA knows of nodes. */

#include <linux/slab.h>

#include "sa/sa.h"
#include "source/source.h"

/* Asks the active ports in turn, until one finds something. */
struct node_search {
	struct ibt_gid gid;		/* or zero */
	struct ibt_sa_node_record like;
	u64 mask;
	u64 began;

	struct sa_table table;
	u64 prefix;			/* of the port that found it */
};

static ibt_status_t fetch_nodes(struct sa_port *port, struct node_search *search)
{
	const struct sa_request request = {
		.method = IB_SA_METHOD_GET_TABLE,
		.attr_id = SA_NODERECORD_ATTRID,
		.mask = search->mask,
		.template = &search->like,
		.began = search->began,
	};

	return sa_query(port, &request, &search->table);
}

/* By way of a path, which also finds a GID that is not a port's first. */
static ibt_status_t fetch_node_of_gid(struct sa_port *port, struct node_search *search)
{
	struct ibt_sa_path_record like = { .DGID = search->gid, .NumbPath = 1 }, *path;
	const struct sa_request request = {
		.method = IB_MGMT_METHOD_GET,
		.attr_id = SA_PATHRECORD_ATTRID,
		.mask = SA_PR_COMPMASK_SGID | SA_PR_COMPMASK_DGID | SA_PR_COMPMASK_NUMBPATH,
		.template = &like,
		.began = search->began,
	};
	struct sa_table paths;
	ibt_status_t status;

	like.SGID = sa_port_state(port).gid;
	if (like.SGID.gid_prefix != search->gid.gid_prefix)
		return IBT_SUCCESS;
	status = sa_query(port, &request, &paths);
	if (!paths.count)
		return status;

	path = paths.records;
	search->like.LID = path->DLID;
	search->mask = SA_NODEINFO_COMPMASK_NODELID;
	kvfree(paths.records);
	return fetch_nodes(port, search);
}

static ibt_status_t search_subnets(struct node_search *search,
				   ibt_status_t (*fetch)(struct sa_port *, struct node_search *))
{
	ibt_status_t status, failure = IBT_SUCCESS, nothing = IBT_NO_HCAS_AVAILABLE;
	struct sa_port_state state;
	struct sa_port *port;
	unsigned long id;

	search->table = (struct sa_table){};
	sa_add_present_ports();
	sa_for_each_port(port, id) {
		state = sa_port_state(port);
		if (!state.active || search->table.count)
			continue;
		if (!port->agent) {
			if (nothing == IBT_NO_HCAS_AVAILABLE)
				nothing = IBT_NOT_SUPPORTED;
			continue;
		}

		nothing = IBT_NODE_RECORDS_NOT_FOUND;
		search->prefix = state.gid.gid_prefix;
		status = fetch(port, search);
		if (!failure)
			failure = status;
	}
	if (search->table.count)
		return IBT_SUCCESS;
	return failure ?: nothing;
}

static ibt_status_t describe_node(struct node_search *search, struct ibt_node_info *info,
				  ibt_status_t (*fetch)(struct sa_port *, struct node_search *))
{
	ibt_status_t status = search_subnets(search, fetch);
	const struct ibt_sa_node_record *node = search->table.records;

	if (status)
		return status;

	*info = (struct ibt_node_info){
		.n_sys_img_guid = node->NodeInfo.SystemImageGUID,
		.n_node_guid = node->NodeInfo.NodeGUID,
		.n_port_guid = node->NodeInfo.PortGUID,
		.n_dev_id = node->NodeInfo.DeviceID,
		.n_revision = node->NodeInfo.Revision,
		.n_vendor_id = node->NodeInfo.VendorID,
		.n_num_ports = node->NodeInfo.NumPorts,
		.n_port_num = node->NodeInfo.LocalPortNum,
		.n_node_type = node->NodeInfo.NodeType,
	};
	memcpy(info->n_description, node->NodeDescription.NodeString,
	       sizeof(info->n_description) - 1);
	kvfree(node);
	return IBT_SUCCESS;
}

static noinline_for_stack void describe_own_node(struct sa_port *port, struct ibt_node_info *info)
{
	struct ibt_hca_attr attr = {};

	ibt_query_hca_byguid(port->guid, &attr);
	*info = (struct ibt_node_info){
		.n_sys_img_guid = attr.hca_si_guid,
		.n_node_guid = port->guid,
		.n_port_guid = sa_port_state(port).gid.gid_guid,
		.n_dev_id = attr.hca_device_id,
		.n_revision = attr.hca_version_id,
		.n_vendor_id = attr.hca_vendor_id,
		.n_num_ports = min_t(u32, attr.hca_nports, U8_MAX),
		.n_port_num = min_t(u32, port->num, U8_MAX),
		.n_node_type = IBT_NODE_TYPE_CHANNEL_ADAPTER,
	};
	memcpy(info->n_description, sa_port_device(port)->node_desc,
	       sizeof(info->n_description) - 1);
}

ibt_status_t ibt_gid_to_node_info(ib_gid_t gid, ibt_node_info_t *info)
{
	struct node_search search = { .gid = gid, .began = sa_now() };
	struct ibtl_gid_slot slot;
	struct sa_port *port;
	ibt_status_t status;

	might_sleep();
	if (!info || ibtl_gid_is_zero(&gid))
		return IBT_INVALID_PARAM;
	if (!ibtl_locate_gid(gid, 0, &slot) || slot.link_layer == IBT_LINK_LAYER_INFINIBAND)
		return describe_node(&search, info, fetch_node_of_gid);

	status = sa_enter_port(slot.guid, slot.port, &port);
	if (status)
		return status;
	describe_own_node(port, info);
	sa_port_leave(port);
	return IBT_SUCCESS;
}

ibt_status_t ibt_lid_to_node_info(ib_lid_t lid, ibt_node_info_t *info)
{
	struct node_search search = {
		.like.LID = lid,
		.mask = SA_NODEINFO_COMPMASK_NODELID,
		.began = sa_now(),
	};

	might_sleep();
	return lid && info ? describe_node(&search, info, fetch_nodes) : IBT_INVALID_PARAM;
}

static ibt_status_t list_port_gids(const struct node_search *search, struct ibt_gid **gids,
				   uint_t *count)
{
	const struct ibt_sa_node_record *nodes = search->table.records;
	struct ibt_gid gid = { .gid_prefix = search->prefix };
	u32 i;

	*gids = kvmalloc_array(search->table.count, sizeof(gid), GFP_KERNEL);
	if (!*gids)
		return IBT_INSUFF_KERNEL_RESOURCE;

	for (i = 0; i < search->table.count; i++) {
		gid.gid_guid = nodes[i].NodeInfo.PortGUID;
		if (gid.gid_guid != search->gid.gid_guid)
			(*gids)[(*count)++] = gid;
	}
	if (*count)
		return IBT_SUCCESS;

	kvfree(*gids);
	*gids = NULL;
	return IBT_GIDS_NOT_FOUND;
}

static ibt_status_t ask_for_companions(struct node_search *search, u64 node_guid, u64 image_guid,
				       struct ibt_gid **gids, uint_t *count)
{
	struct ibt_sa_node_record *node;
	ibt_status_t status;

	if (!node_guid && !image_guid) {
		status = search_subnets(search, fetch_node_of_gid);
		if (status)
			return status;
		node = search->table.records;
		node_guid = node->NodeInfo.NodeGUID;
		kvfree(node);
	}

	search->like.NodeInfo.NodeGUID = node_guid;
	search->like.NodeInfo.SystemImageGUID = image_guid;
	search->mask = node_guid ? SA_NODEINFO_COMPMASK_NODEGUID :
				   SA_NODEINFO_COMPMASK_SYSIMAGEGUID;
	status = search_subnets(search, fetch_nodes);
	if (!status)
		status = list_port_gids(search, gids, count);
	kvfree(search->table.records);
	return status;
}

ibt_status_t ibt_get_companion_port_gids(ib_gid_t gid, ib_guid_t node_guid, ib_guid_t image_guid,
					 ib_gid_t **gids, uint_t *count)
{
	struct node_search search = { .gid = gid, .began = sa_now() };
	struct ibtl_cm_hca_port local;
	ibt_status_t status;

	might_sleep();
	if (!gids || !count)
		return IBT_INVALID_PARAM;

	*gids = NULL;
	*count = 0;
	if (ibtl_gid_is_zero(&gid) && !node_guid && !image_guid)
		return IBT_INVALID_PARAM;
	if (!ibtl_cm_get_hca_port(gid, 0, &local)) {
		if (node_guid && node_guid != local.hp_hca_guid)
			return IBT_INVALID_PARAM;
		node_guid = local.hp_hca_guid;
	}

	status = ibtl_cm_get_local_comp_gids(node_guid, gid, gids, count);
	if (status != IBT_NO_HCAS_AVAILABLE)
		return status;
	status = ask_for_companions(&search, node_guid, image_guid, gids, count);
	return status == IBT_NODE_RECORDS_NOT_FOUND ? IBT_GIDS_NOT_FOUND : status;
}
