// SPDX-License-Identifier: GPL-2.0-only
/* It goes with a session, a group and a join under way, on the subnet's second HCA. */

#include <linux/module.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

#define PORT_GUID 0x0014050000000021ULL

static bool fail;
module_param(fail, bool, 0444);
MODULE_PARM_DESC(fail, "Its init fails, so it goes at once");

static void on_join(void *arg, ibt_status_t status, ibt_mcg_info_t *info)
{
	pr_info(KBUILD_MODNAME ": joined: %s\n", ibt_status_name(status));
}

static int __init forgetful_init(void)
{
	ib_gid_t gid = { .gid_prefix = IB_GID_DEFAULT_PREFIX, .gid_guid = PORT_GUID };
	ibt_mcg_attr_t attr = { .mc_pkey = IB_PKEY_DEFAULT_FULL, .mc_join_state = 1 };
	static ibt_mcg_info_t info;
	ibmf_saa_handle_t session;

	if (ibmf_sa_session_open(PORT_GUID, 0, NULL, IBMF_VERSION, 0, &session) ||
	    ibt_join_mcg(gid, &attr, &info, NULL, NULL) ||
	    ibt_join_mcg(gid, &attr, &info, on_join, NULL))
		return -EIO;
	return fail ? -ENOTTY : 0;
}
module_init(forgetful_init);

static void __exit forgetful_exit(void)
{
}
module_exit(forgetful_exit);

MODULE_DESCRIPTION("A client of ibtl_sa that tidies nothing up");
MODULE_LICENSE("GPL");
