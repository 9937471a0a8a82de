// SPDX-License-Identifier: GPL-2.0-only
/* Answers requests, which anyone on the subnet can send. A reply is written over its request. */

#include <rdma/ib_mad.h>

#include "dm/unit.h"

static_assert(sizeof(struct ibt_dm_io_unitinfo) == 132);
static_assert(sizeof(struct ibt_dm_ioc_ctrl_profile) == 128);
static_assert(IB_DM_MAX_SVC_ENTS_PER_REQ * sizeof(struct ibt_dm_srv) == IB_MGMT_DEVICE_DATA);

static u16 get_class_port_info(struct ib_class_port_info *info)
{
	memset(info, 0, sizeof(*info));
	info->base_version = MAD_CLASS_BASE_VERS_1;
	info->class_version = IB_DM_CLASS_VERSION_1;
	ib_set_cpi_resp_time(info, IBDMA_DM_RESP_TIME);
	return 0;
}

static u16 get_unit_info(const struct dm_unit *unit, struct ibt_dm_io_unitinfo *info)
{
	u32 slot;

	memset(info, 0, sizeof(*info));
	info->iou_changeid = cpu_to_be16(unit->change_id);
	info->iou_num_ctrl_slots = IBDMA_MAX_IOC;
	for (slot = 0; slot < IBDMA_MAX_IOC; slot++)
		if (unit->slots[slot])
			info->iou_ctrl_list[slot / 2] |= IBDMA_IOC_PRESENT << (slot % 2 ? 0 : 4);
	return 0;
}

/* @slot counts from 1, as on the wire. */
static u16 find_controller(const struct dm_unit *unit, u32 slot, const struct dm_controller **ioc)
{
	if (!slot || slot > IBDMA_MAX_IOC)
		return MAD_STATUS_INVALID_FIELD;
	*ioc = unit->slots[slot - 1];
	return *ioc ? 0 : IB_DM_DEVMGT_MAD_STAT_NORESP;
}

static u16 get_profile(const struct dm_unit *unit, u32 slot, struct ibt_dm_ioc_ctrl_profile *to)
{
	const struct dm_controller *ioc;
	u16 status = find_controller(unit, slot, &ioc);

	if (!status)
		*to = ioc->profile;
	return status;
}

static u16 get_services(const struct dm_unit *unit, u32 modifier, struct ibt_dm_srv *to)
{
	u8 first = modifier, last = modifier >> 8;
	const struct dm_controller *ioc;
	u16 status = find_controller(unit, modifier >> 16, &ioc);

	if (status)
		return status;
	if (first > last || last - first >= IB_DM_MAX_SVC_ENTS_PER_REQ ||
	    last >= ioc->profile.ioc_service_entries)
		return MAD_STATUS_INVALID_FIELD;

	memcpy_and_pad(to, IB_MGMT_DEVICE_DATA, &ioc->services[first],
		       (last - first + 1) * sizeof(*to), 0);
	return 0;
}

static u16 status_of(const struct dm_unit *unit, const struct ib_mad_hdr *hdr, void *data)
{
	if (hdr->method == IB_DM_DEVMGT_METHOD_SET)
		return MAD_STATUS_UNSUPP_METHOD_ATTR;
	if (hdr->method != IB_DM_DEVMGT_METHOD_GET)
		return MAD_STATUS_UNSUPP_METHOD;

	switch (be16_to_cpu(hdr->attr_id)) {
	case IB_DM_ATTR_CLASSPORTINFO:
		return get_class_port_info(data);
	case IB_DM_ATTR_IO_UNITINFO:
		return get_unit_info(unit, data);
	case IB_DM_ATTR_IOC_CTRL_PROFILE:
		return get_profile(unit, be32_to_cpu(hdr->attr_mod), data);
	case IB_DM_ATTR_SERVICE_ENTRIES:
		return get_services(unit, be32_to_cpu(hdr->attr_mod), data);
	default:
		return MAD_STATUS_UNSUPP_METHOD_ATTR;
	}
}

static void free_reply(ibmf_handle_t hdl, ibmf_msg_t *msg, void *unused)
{
	ibmf_free_msg(hdl, &msg);
}

/* ibmf passes only requests of our class and version, each a whole MAD. */
void dm_answer(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct ib_mad_hdr *hdr = (void *)msg->im_msgbufs_recv.im_bufs_mad_hdr;
	struct dm_unit *unit = arg;

	spin_lock(&unit->lock);
	hdr->status = cpu_to_be16(status_of(unit, hdr, msg->im_msgbufs_recv.im_bufs_cl_data));
	spin_unlock(&unit->lock);
	hdr->method = IB_DM_DEVMGT_METHOD_GET_RESP;

	msg->im_msgbufs_send = msg->im_msgbufs_recv;
	if (ibmf_msg_transport(hdl, IBMF_QP_HANDLE_DEFAULT, msg, NULL, free_reply, NULL,
			       IBMF_MSG_TRANS_FLAG_ROUTE))
		free_reply(hdl, msg, NULL);
}
