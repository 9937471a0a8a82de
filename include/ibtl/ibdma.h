/* SPDX-License-Identifier: GPL-2.0-only */
/* The Device Management agent: all that ibtl_dm.ko exports. The structures are big-endian. */
#ifndef _IBTL_IBDMA_H
#define _IBTL_IBDMA_H

#include <ibtl/types.h>

#define IB_DM_CLASS_VERSION_1		0x1
#define IB_DM_DEVMGT_METHOD_GET		0x01
#define IB_DM_DEVMGT_METHOD_SET		0x02
#define IB_DM_DEVMGT_METHOD_GET_RESP	0x81
#define IB_DM_DEVMGT_MAD_STAT_NORESP	0x0100
#define IB_DM_ATTR_CLASSPORTINFO	0x01
#define IB_DM_ATTR_IO_UNITINFO		0x10
#define IB_DM_ATTR_IOC_CTRL_PROFILE	0x11
#define IB_DM_ATTR_SERVICE_ENTRIES	0x12
#define IB_DM_IOU_OPTIONROM_ABSENT	0x0
#define IB_DM_IOC_ID_STRING_LEN		64
#define IB_DM_VENDORID_SHIFT		8
#define IB_DM_MAX_SVC_ENTS_PER_REQ	4
#define IB_DM_MAX_SVC_NAME_LEN		40
#define IB_DM_VENDORID_MASK		0xFFFFFF00

#define IBDMA_MAD_SIZE		256
#define IBDMA_DM_MAD_HDR_SIZE	40
#define IBDMA_DM_RESP_TIME	20
#define IBDMA_MAX_IOC		16

typedef enum {
	IBDMA_SUCCESS		= 0,
	IBDMA_IOC_DUPLICATE	= 1,
	IBDMA_IOU_FULL		= 2,
	IBDMA_BAD_IOC_PROFILE	= 3,
	IBDMA_BAD_PARAM		= 4,
} ibdma_status_t;

typedef enum {
	IBDMA_IOC_NOT_INSTALLED		= 0,
	IBDMA_IOC_PRESENT		= 1,
	IBDMA_IOC_DOES_NOT_EXIST	= 255,
} ibdma_ioc_state_t;

/* IOUnitInfo. The list has a nibble for each slot, and slot 1 is the high one of the first byte. */
typedef struct ibt_dm_io_unitinfo {
	__be16 iou_changeid;
	u8 iou_num_ctrl_slots;
	u8 iou_flag;
	u8 iou_ctrl_list[128];
} ib_dm_io_unitinfo_t;

/* IOControllerProfile. The two vendor IDs are shifted left by IB_DM_VENDORID_SHIFT. */
typedef struct ibt_dm_ioc_ctrl_profile {
	__be64 ioc_guid;
	__be32 ioc_vendorid;
	__be32 ioc_deviceid;
	__be16 ioc_device_ver;
	__be16 ioc_rsvd1;
	__be32 ioc_subsys_vendorid;
	__be32 ioc_subsys_id;
	__be16 ioc_io_class;
	__be16 ioc_io_subclass;
	__be16 ioc_protocol;
	__be16 ioc_protocol_ver;
	__be16 ioc_rsvd2;
	__be16 ioc_rsvd3;
	__be16 ioc_send_msg_qdepth;
	u8 ioc_rsvd4;
	u8 ioc_rdma_read_qdepth;
	__be32 ioc_send_msg_sz;
	__be32 ioc_rdma_xfer_sz;
	u8 ioc_ctrl_opcap_mask;
	u8 ioc_rsvd5;
	u8 ioc_service_entries;
	u8 ioc_rsvd6[9];
	u8 ioc_id_string[IB_DM_IOC_ID_STRING_LEN];
} ib_dm_ioc_ctrl_profile_t;

/* One of the ServiceEntries. */
typedef struct ibt_dm_srv {
	u8 srv_name[IB_DM_MAX_SVC_NAME_LEN];
	__be64 srv_id;
} ib_dm_srv_t;

typedef void *ibdma_hdl_t;

/**
 * ibdma_ioc_register() - put an I/O controller into the lowest free slot of an HCA
 * @hca_guid: the HCA, in host order
 * @profile: copied. As on illumos, the slot, counted from 0, is then ORed into the
 *	reserved low byte of the caller's ioc_vendorid
 * @services: as many as the profile's ioc_service_entries; copied
 *
 * The handle is void once the HCA has gone. Register again in the attach event, whose
 * handler may make this call.
 *
 * Context: Device.
 * Return: A handle. NULL for a NULL pointer, no services, an ioc_guid that the HCA has
 * already, %IBDMA_MAX_IOC controllers, no memory, or an HCA that the agent does not serve.
 */
ibdma_hdl_t ibdma_ioc_register(ib_guid_t hca_guid, ib_dm_ioc_ctrl_profile_t *profile,
			       ib_dm_srv_t *services);

/**
 * ibdma_ioc_update() - replace a controller's profile and services, both at one moment
 * @hdl: the controller
 * @profile: as for ibdma_ioc_register()
 * @services: likewise
 *
 * Context: Device.
 * Return: %IBDMA_SUCCESS, or %IBDMA_BAD_PARAM (a NULL pointer, an unknown handle, no
 * services, or the ioc_guid of another controller of the HCA).
 */
ibdma_status_t ibdma_ioc_update(ibdma_hdl_t hdl, ib_dm_ioc_ctrl_profile_t *profile,
				ib_dm_srv_t *services);

/**
 * ibdma_ioc_unregister() - empty a controller's slot
 * @hdl: the controller
 *
 * Context: Device.
 * Return: %IBDMA_SUCCESS, or %IBDMA_BAD_PARAM (an unknown handle).
 */
ibdma_status_t ibdma_ioc_unregister(ibdma_hdl_t hdl);

#endif /* _IBTL_IBDMA_H */
