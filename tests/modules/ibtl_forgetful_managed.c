// SPDX-License-Identifier: GPL-2.0-only
/* A managed client that leaves a domain on each HCA, and may forget to end itself and its watch. */

#include <linux/module.h>
#include <ibtl/ibtl.h>

static bool tidy;
module_param(tidy, bool, 0444);
MODULE_PARM_DESC(tidy, "Unregister, and end the watch");

static ibt_clnt_hdl_t client;
static struct ibt_source_watch *watch;

static int add(void *priv, ibt_hca_hdl_t hca)
{
	ibt_pd_hdl_t pd;

	return ibt_status_to_errno(ibt_alloc_pd(hca, IBT_PD_NO_FLAGS, &pd));
}

static void on_sources(void *priv, const struct ibt_source *sources, uint_t count)
{
	pr_info("%s: %u sources\n", KBUILD_MODNAME, count);
}

static int __init forgetful_init(void)
{
	const struct ibt_managed_client forgetful = { .name = "forgetful", .add = add };

	return ibt_status_to_errno(ibt_register_client(&forgetful, NULL, &client) ?:
				   ibt_watch_sources(NULL, on_sources, NULL, &watch));
}
module_init(forgetful_init);

static void __exit forgetful_exit(void)
{
	if (tidy) {
		ibt_unwatch_sources(watch);
		ibt_unregister_client(client);
	}
}
module_exit(forgetful_exit);

MODULE_DESCRIPTION("A managed client of ibtl that does not tidy up");
MODULE_LICENSE("GPL");
