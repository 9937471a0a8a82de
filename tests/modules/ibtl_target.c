// SPDX-License-Identifier: GPL-2.0-only
/* Offers, on the subnet's far HCA, the controller that ib_srpt would. Nothing stands behind it. */

#include <linux/module.h>
#include <ibtl/ibdma.h>

#include "subnet/subnet.h"

#define IOC_GUID	0x0014050000000099ULL
#define VENDOR		(0x001405 << IB_DM_VENDORID_SHIFT)

static ibdma_hdl_t handle;

static int __init target_init(void)
{
	ib_dm_srv_t service = { "SRP.T10:0014050000000099", cpu_to_be64(IOC_GUID) };
	ib_dm_ioc_ctrl_profile_t profile = {
		.ioc_guid = cpu_to_be64(IOC_GUID),
		.ioc_vendorid = cpu_to_be32(VENDOR),
		.ioc_deviceid = cpu_to_be32(0x1b71),
		.ioc_device_ver = cpu_to_be16(1),
		.ioc_subsys_vendorid = cpu_to_be32(VENDOR),
		.ioc_io_class = cpu_to_be16(0x0100),
		.ioc_io_subclass = cpu_to_be16(0x609e),
		.ioc_protocol = cpu_to_be16(0x0108),
		.ioc_protocol_ver = cpu_to_be16(1),
		.ioc_send_msg_qdepth = cpu_to_be16(128),
		.ioc_rdma_read_qdepth = 4,
		.ioc_send_msg_sz = cpu_to_be32(4096),
		.ioc_rdma_xfer_sz = cpu_to_be32(65536),
		.ioc_ctrl_opcap_mask = 0x2b,
		.ioc_service_entries = 1,
		.ioc_id_string = "Linux SRP target",
	};

	handle = ibdma_ioc_register(SUBNET_GUID(1), &profile, &service);
	return handle ? 0 : -ENODEV;
}
module_init(target_init);

static void __exit target_exit(void)
{
	ibdma_ioc_unregister(handle);
}
module_exit(target_exit);

MODULE_DESCRIPTION("Offers an SRP controller through ibdma, for comparing with ib_srpt");
MODULE_LICENSE("GPL");
