// SPDX-License-Identifier: GPL-2.0-only
/* The subnet management agent, and the events that a driver raises for what it is told. */

#include "node.h"

#define PKEYS_A_BLOCK		32
#define GUIDS_A_BLOCK		8
#define CLIENT_REREGISTER	0x80
#define SPEEDS_UP_TO_QDR	7
#define WIDTHS_UP_TO_4X		3
#define RESPONSE_TIME		16	/* 0.27 s */

#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define INVALID		IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE

/* One SMP, while the node's lock is held. */
struct smp_request {
	struct subnet_node *node;
	struct swhca_port *port;
	bool is_set;
	u32 modifier;
	void *data;		/* what was sent, to be replaced by the answer */
	unsigned long events;
};

static void raise_events(struct subnet_node *node, unsigned long events)
{
	struct ib_event event = { .device = &node->hca->ibdev, .element.port_num = node->port };
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		ib_dispatch_event(&event);
	}
}

/* Reaching INIT or ARMED is no event. */
static unsigned long enter_state(struct ib_port_attr *attr, enum ib_port_state state)
{
	bool was_active = attr->state == IB_PORT_ACTIVE;

	WRITE_ONCE(attr->state, state);
	if (state == IB_PORT_ACTIVE)
		return was_active ? 0 : BIT(IB_EVENT_PORT_ACTIVE);
	return was_active || state == IB_PORT_DOWN ? BIT(IB_EVENT_PORT_ERR) : 0;
}

void sma_set_link(struct subnet_node *node, bool up)
{
	struct ib_port_attr *attr = &node_port(node)->attr;
	unsigned long events;

	mutex_lock(&node->hca->lock);
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING;
	events = enter_state(attr, up ? IB_PORT_INIT : IB_PORT_DOWN);
	mutex_unlock(&node->hca->lock);
	raise_events(node, events);
}

static u16 node_description(struct smp_request *request)
{
	memcpy(request->data, request->node->hca->ibdev.node_desc, IB_SMP_DATA_SIZE);
	return request->is_set ? UNSUPPORTED : 0;
}

static u16 node_info(struct smp_request *request)
{
	const struct swhca *hca = request->node->hca;
	u32 vendor = hca->attr.vendor_id;

	*(struct ib_node_info *)request->data = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = hca->attr.sys_image_guid,
		.node_guid = hca->ibdev.node_guid,
		.port_guid = request->port->gids[0].global.interface_id,
		.partition_cap = cpu_to_be16(NODE_PKEYS),
		.device_id = cpu_to_be16(hca->attr.vendor_part_id),
		.revision = cpu_to_be32(hca->attr.hw_ver),
		.local_port_num = request->node->port,
		.vendor_id = { vendor >> 16, (u8)(vendor >> 8), (u8)vendor },
	};
	return request->is_set ? UNSUPPORTED : 0;
}

/* Stores @value, and notes @event if that is a change. */
#define UPDATE(request, field, value, event)			\
do {								\
	if ((field) != (value))					\
		(request)->events |= BIT(event);		\
	(field) = (value);					\
} while (0)

static u16 set_port_info(struct smp_request *request)
{
	struct ib_port_attr *attr = &request->port->attr;
	const struct ib_port_info *info = request->data;
	u8 state = info->linkspeed_portstate & 0xf;
	u8 mtu = info->neighbormtu_mastersmsl >> 4;
	int i;

	if (state > IB_PORT_DOWN && (state == IB_PORT_INIT || state != attr->state + 1))
		return INVALID;

	request->node->info = *info;
	for (i = 0; i < NODE_GIDS; i++)
		UPDATE(request, request->port->gids[i].global.subnet_prefix, info->gid_prefix,
		       IB_EVENT_GID_CHANGE);
	UPDATE(request, attr->lid, be16_to_cpu(info->lid), IB_EVENT_LID_CHANGE);
	UPDATE(request, attr->lmc, info->mkeyprot_resv_lmc & 7, IB_EVENT_LID_CHANGE);
	UPDATE(request, attr->sm_lid, be16_to_cpu(info->sm_lid), IB_EVENT_SM_CHANGE);
	UPDATE(request, attr->sm_sl, info->neighbormtu_mastersmsl & 0xf, IB_EVENT_SM_CHANGE);
	attr->subnet_timeout = info->clientrereg_resv_subnetto & 0x1f;
	if (mtu >= IB_MTU_256 && mtu <= attr->max_mtu)
		attr->active_mtu = mtu;
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		request->events |= BIT(IB_EVENT_CLIENT_REREGISTER);

	/* A link that is sent down trains again at once. */
	if (state && attr->state != IB_PORT_DOWN)
		request->events |= enter_state(attr, max_t(u8, state, IB_PORT_INIT));
	return 0;
}

static u16 port_info(struct smp_request *request)
{
	const struct ib_port_attr *attr = &request->port->attr;
	struct ib_port_info *info = request->data;
	u16 status = request->modifier > request->node->port ? INVALID : 0;

	if (request->is_set && !status)
		status = set_port_info(request);

	memset(info, 0, IB_SMP_DATA_SIZE);
	*info = request->node->info;
	info->gid_prefix = request->port->gids[0].global.subnet_prefix;
	info->lid = cpu_to_be16(attr->lid);
	info->sm_lid = cpu_to_be16(attr->sm_lid);
	info->cap_mask = cpu_to_be32(attr->port_cap_flags);
	info->local_port_num = request->node->port;
	info->link_width_enabled = WIDTHS_UP_TO_4X;
	info->link_width_supported = WIDTHS_UP_TO_4X;
	info->link_width_active = attr->active_width;
	info->linkspeed_portstate = SPEEDS_UP_TO_QDR << 4 | attr->state;
	info->portphysstate_linkdown = attr->phys_state << 4 | IB_PORT_PHYS_STATE_POLLING;
	info->mkeyprot_resv_lmc = attr->lmc;
	info->linkspeedactive_enabled = attr->active_speed << 4 | SPEEDS_UP_TO_QDR;
	info->neighbormtu_mastersmsl = attr->active_mtu << 4 | attr->sm_sl;
	info->vlcap_inittype = attr->max_vl_num << 4;
	info->inittypereply_mtucap = attr->max_mtu;
	info->operationalvl_pei_peo_fpi_fpo = attr->max_vl_num << 4;
	info->guid_cap = NODE_GIDS;
	info->clientrereg_resv_subnetto = attr->subnet_timeout;
	info->resv_resptimevalue = RESPONSE_TIME;
	return status;
}

static u16 pkey_table(struct smp_request *request)
{
	u32 i, first = (request->modifier & 0xffff) * PKEYS_A_BLOCK;
	u16 *pkeys = request->port->pkeys;
	__be16 *block = request->data;

	if (first >= NODE_PKEYS)
		return INVALID;
	for (i = 0; i < PKEYS_A_BLOCK; i++) {
		if (request->is_set)
			UPDATE(request, pkeys[first + i], be16_to_cpu(block[i]),
			       IB_EVENT_PKEY_CHANGE);
		block[i] = cpu_to_be16(pkeys[first + i]);
	}
	return 0;
}

static u16 guid_info(struct smp_request *request)
{
	u32 i, first = request->modifier * GUIDS_A_BLOCK;
	__be64 *block = request->data;

	if (request->modifier >= NODE_GIDS / GUIDS_A_BLOCK)
		return INVALID;
	for (i = 0; i < GUIDS_A_BLOCK; i++) {
		union ib_gid *gid = &request->port->gids[first + i];

		/* The port's own GUID is for reading only. */
		if (request->is_set && first + i)
			UPDATE(request, gid->global.interface_id, block[i], IB_EVENT_GID_CHANGE);
		block[i] = gid->global.interface_id;
	}
	return 0;
}

static u16 answer(struct smp_request *request, __be16 attribute)
{
	switch (attribute) {
	case IB_SMP_ATTR_NODE_DESC:
		return node_description(request);
	case IB_SMP_ATTR_NODE_INFO:
		return node_info(request);
	case IB_SMP_ATTR_PORT_INFO:
		return port_info(request);
	case IB_SMP_ATTR_PKEY_TABLE:
		return pkey_table(request);
	case IB_SMP_ATTR_GUID_INFO:
		return guid_info(request);
	default:
		return UNSUPPORTED;
	}
}

static bool is_for_agent(const struct ib_mad_hdr *hdr)
{
	return (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) &&
	       (hdr->method == IB_MGMT_METHOD_GET || hdr->method == IB_MGMT_METHOD_SET) &&
	       hdr->attr_id != IB_SMP_ATTR_SM_INFO;
}

int sma_process_mad(struct ib_device *ibdev, int flags, PORT_NUMBER port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index)
{
	struct ib_smp *smp = (struct ib_smp *)out;
	struct subnet_node *node = node_of(ibdev);
	struct smp_request request;

	if (!is_for_agent(&in->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	request = (struct smp_request){ node, node_port(node), smp->method == IB_MGMT_METHOD_SET,
				    be32_to_cpu(smp->attr_mod), smp->data };
	mutex_lock(&node->hca->lock);
	smp->status = cpu_to_be16(answer(&request, smp->attr_id));
	mutex_unlock(&node->hca->lock);
	raise_events(node, request.events);

	smp->method = IB_MGMT_METHOD_GET_RESP;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
