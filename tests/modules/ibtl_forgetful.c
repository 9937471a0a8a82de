// SPDX-License-Identifier: GPL-2.0-only
/* A client that opens every HCA, takes the nexus callback, and undoes none of it. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/string_helpers.h>
#include <ibtl/ibtl.h>

static bool fail_init;
module_param(fail_init, bool, 0444);
MODULE_PARM_DESC(fail_init, "Attach and open, and then refuse to load");

static bool by_pointer;
module_param(by_pointer, bool, 0444);
MODULE_PARM_DESC(by_pointer, "Attach in a way that does not name the module");

static bool hold;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "The handler does not return while this is set");

static char name[SZ_1K] = "forgetful";
module_param_string(name, name, sizeof(name), 0444);
MODULE_PARM_DESC(name, "The client's name, in which \\xNN stands for a byte");

static bool exited;

static ibt_status_t nexus_callback(ibtl_ibnex_cb_args_t *args)
{
	return IBT_SUCCESS;
}

/* Once called, it is still running when the module's exit has returned. */
static void linger(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	unsigned long deadline = jiffies + 120 * HZ;
	ibt_hca_hdl_t found;

	pr_info("handler entered\n");
	while (time_before(jiffies, deadline) &&
	       (READ_ONCE(hold) ||
		ibt_hca_guid_to_handle(*(ibt_clnt_hdl_t *)priv, 0, &found) != IBT_INVALID_PARAM))
		msleep(20);
	pr_info("handler left %s exit\n", READ_ONCE(exited) ? "after" : "before");
}

static int __init forgetful_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, linger, NULL, name };
	static ibt_clnt_hdl_t client;
	ibt_status_t status;
	ibt_hca_hdl_t hca;
	ib_guid_t *guids;
	uint_t i, count;

	string_unescape_inplace(name, UNESCAPE_HEX);
	status = by_pointer ? (ibt_attach)(&modinfo, NULL, &client, &client) :
			      ibt_attach(&modinfo, NULL, &client, &client);
	if (status != IBT_SUCCESS)
		return ibt_status_to_errno(status);

	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		ibt_open_hca(client, guids[i], &hca);
	ibt_free_hca_list(guids, count);
	ibtl_ibnex_register_callback(nexus_callback);
	return fail_init ? -EIO : 0;
}
module_init(forgetful_init);

static void __exit forgetful_exit(void)
{
	WRITE_ONCE(exited, true);
	pr_info("leaving\n");
}
module_exit(forgetful_exit);

MODULE_DESCRIPTION("A client of ibtl that forgets to detach");
MODULE_LICENSE("GPL");
