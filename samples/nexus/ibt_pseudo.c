// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client with a pseudo device under the nexus, and a nexus driver in small:
 * it logs each HCA's lists of clients, and is reprobed through its callback.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/platform_device.h>
#include <ibtl/ibtl.h>

static struct platform_device *pseudo;
static ibt_clnt_hdl_t client;

static int pseudo_probe(struct platform_device *pdev)
{
	pr_info("probing %s\n", dev_name(&pdev->dev));
	return 0;
}

static struct platform_driver pseudo_driver = {
	.probe = pseudo_probe,
	.driver.name = KBUILD_MODNAME,
};

static ibt_status_t nexus_callback(ibtl_ibnex_cb_args_t *args)
{
	if (args->cb_flag != IBTL_IBNEX_REPROBE_DEV_REQ || args->cb_dip != &pseudo->dev)
		return IBT_NOT_SUPPORTED;
	return device_reprobe(args->cb_dip) ? IBT_FAILURE : IBT_SUCCESS;
}

static void log_clients(ibt_hca_hdl_t hca, const char *title, int flag)
{
	char *text, *rest, *line;
	size_t size;

	if (ibtl_ibnex_get_hca_info(ibt_hca_handle_to_guid(hca), flag, &text, &size, NULL))
		return;

	for (rest = text; (line = strsep(&rest, "\n")) && *line;)
		pr_info("%s: %s\n", title, line);
	kvfree(text);
}

static int add(void *priv, ibt_hca_hdl_t hca)
{
	log_clients(hca, "clients", IBTL_IBNEX_LIST_CLNTS_FLAG);
	log_clients(hca, "would lose their only HCA", IBTL_IBNEX_UNCFG_CLNTS_FLAG);
	return 0;
}

static int __init pseudo_init(void)
{
	struct ibt_managed_client pseudo_client = {
		.name = KBUILD_MODNAME,
		.class = IBT_GENERIC_DEV,
		.add = add,
	};
	int err = platform_driver_register(&pseudo_driver);

	if (err)
		return err;

	pseudo = platform_device_register_data(ibt_nexus_device(), KBUILD_MODNAME, 0, NULL, 0);
	err = PTR_ERR_OR_ZERO(pseudo);
	if (err)
		goto unregister_driver;
	pseudo_client.dev = &pseudo->dev;
	err = ibt_status_to_errno(ibt_register_client(&pseudo_client, NULL, &client));
	if (err)
		goto unregister_device;

	ibtl_ibnex_register_callback(nexus_callback);
	pr_info("reprobe: %s\n", ibt_status_name(ibt_reprobe_dev(&pseudo->dev)));
	return 0;

unregister_device:
	platform_device_unregister(pseudo);
unregister_driver:
	platform_driver_unregister(&pseudo_driver);
	return err;
}
module_init(pseudo_init);

static void __exit pseudo_exit(void)
{
	ibtl_ibnex_unregister_callback();
	ibt_unregister_client(client);
	platform_device_unregister(pseudo);
	platform_driver_unregister(&pseudo_driver);
}
module_exit(pseudo_exit);

MODULE_DESCRIPTION("A pseudo device under ibtl's nexus");
MODULE_LICENSE("GPL");
