// SPDX-License-Identifier: GPL-2.0-only
/* Offers an I/O controller on every HCA, through ibdma. Nothing stands behind its service. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibdma.h>
#include <ibtl/ibtl.h>

#define VENDOR_SPECIFIC 0xffff

static char service[IB_DM_MAX_SVC_NAME_LEN] = "ibtl.sample";
module_param_string(service, service, sizeof(service), 0444);
MODULE_PARM_DESC(service, "The name of the service");

static ibt_clnt_hdl_t client;

static int offer(void *priv, ibt_hca_hdl_t hca)
{
	ib_guid_t guid = ibt_hca_handle_to_guid(hca);
	ib_dm_srv_t entry = { .srv_id = cpu_to_be64(guid) };
	ib_dm_ioc_ctrl_profile_t profile = {
		.ioc_guid = cpu_to_be64(guid),
		.ioc_vendorid = cpu_to_be32(guid >> 40 << IB_DM_VENDORID_SHIFT),
		.ioc_io_class = cpu_to_be16(VENDOR_SPECIFIC),
		.ioc_io_subclass = cpu_to_be16(VENDOR_SPECIFIC),
		.ioc_protocol = cpu_to_be16(VENDOR_SPECIFIC),
		.ioc_service_entries = 1,
		.ioc_id_string = "ibtl's sample",
	};
	ibdma_hdl_t handle;

	strscpy(entry.srv_name, service, sizeof(entry.srv_name));
	handle = ibdma_ioc_register(guid, &profile, &entry);
	if (!handle)
		return -ENODEV;

	ibt_set_hca_private(hca, handle);
	pr_info("%016llx offers the service %*pE\n", guid, (int)strlen(service), service);
	return 0;
}

static void withdraw(void *priv, ibt_hca_hdl_t hca)
{
	ibdma_ioc_unregister(ibt_get_hca_private(hca));
}

static const struct ibt_managed_client controller_client = {
	.name = KBUILD_MODNAME,
	.add = offer,
	.remove = withdraw,
};

static int __init controller_init(void)
{
	return ibt_status_to_errno(ibt_register_client(&controller_client, NULL, &client));
}
module_init(controller_init);

static void __exit controller_exit(void)
{
	ibt_unregister_client(client);
}
module_exit(controller_exit);

MODULE_DESCRIPTION("Offers an I/O controller on every HCA, through ibdma");
MODULE_LICENSE("GPL");
