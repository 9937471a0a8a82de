// SPDX-License-Identifier: GPL-2.0-only
/* Offers an I/O controller on every HCA, through ibdma. Nothing stands behind its service. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/xarray.h>
#include <ibtl/ibdma.h>
#include <ibtl/ibtl.h>

#define VENDOR_SPECIFIC 0xffff

static char service[IB_DM_MAX_SVC_NAME_LEN] = "ibtl.sample";
module_param_string(service, service, sizeof(service), 0444);
MODULE_PARM_DESC(service, "The name of the service");

static ibt_clnt_hdl_t client;
static DEFINE_XARRAY(controllers);	/* by handle, which does no harm once its HCA has gone */

/* An HCA that comes during init is both listed and announced. ibdma refuses the second try. */
static void offer(ib_guid_t guid)
{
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
		return;

	if (xa_insert(&controllers, (unsigned long)handle, xa_mk_value(0), GFP_KERNEL))
		ibdma_ioc_unregister(handle);
	else
		pr_info("%016llx offers the service %*pE\n", guid, (int)strlen(service), service);
}

static void handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	if (code == IBT_HCA_ATTACH_EVENT)
		offer(ev->ev_hca_guid);
}

static int __init controller_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, handler, NULL, KBUILD_MODNAME };
	int err = ibt_status_to_errno(ibt_attach(&modinfo, NULL, NULL, &client));
	ib_guid_t *guids;
	uint_t i, count;

	if (err)
		return err;

	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		offer(guids[i]);
	ibt_free_hca_list(guids, count);
	return 0;
}
module_init(controller_init);

static void __exit controller_exit(void)
{
	unsigned long handle;
	void *unused;

	ibt_detach(client);
	xa_for_each(&controllers, handle, unused)
		ibdma_ioc_unregister((ibdma_hdl_t)handle);
	xa_destroy(&controllers);
}
module_exit(controller_exit);

MODULE_DESCRIPTION("Offers an I/O controller on every HCA, through ibdma");
MODULE_LICENSE("GPL");
