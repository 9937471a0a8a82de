// SPDX-License-Identifier: GPL-2.0-only
/* Logs whether each port can reach the default partition: with ibtl. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibtl.h>

static ibt_clnt_hdl_t client;

static void report(ibt_hca_hdl_t hca, u32 port)
{
	u16 index;
	bool usable = ibt_get_cached_port_state(hca, port, NULL, NULL) == IBT_SUCCESS &&
		      ibt_find_partition(hca, port, IB_PKEY_DEFAULT_FULL, &index) == IBT_SUCCESS;

	pr_info("%016llx port %u: %s\n", ibt_hca_handle_to_guid(hca), port,
		usable ? "usable" : "not usable");
}

static int add(void *priv, ibt_hca_hdl_t hca)
{
	struct ibt_port_ext ext;
	u32 port;

	for (port = 1; ibt_query_port_ext(hca, port, &ext) == IBT_SUCCESS; port++)
		report(hca, port);
	return 0;
}

static void port_change(void *priv, ibt_hca_hdl_t hca, u32 port, ibt_async_code_t code,
			ibt_port_change_t changes)
{
	report(hca, port);
}

static const struct ibt_managed_client partition_client = {
	.name = KBUILD_MODNAME,
	.add = add,
	.port_change = port_change,
};

static int __init partition_init(void)
{
	return ibt_status_to_errno(ibt_register_client(&partition_client, NULL, &client));
}
module_init(partition_init);

static void __exit partition_exit(void)
{
	ibt_unregister_client(client);
}
module_exit(partition_exit);

MODULE_DESCRIPTION("Watches a partition with ibtl");
MODULE_LICENSE("GPL");
