// SPDX-License-Identifier: GPL-2.0-only
/*
 * An OFED replaces ib_core with one whose structures differ. A kernel without symbol versions would
 * let ibtl load over the wrong one, and corrupt memory.
 */

#include <linux/sizes.h>

#include "build.h"

/* For DKMS's hooks. It is empty for the kernel's own. */
MODULE_INFO(ib_core_dir, IB_CORE_DIR);

/* With room for whatever another ib_core has in it. */
struct padded_device {
	struct ib_device ibdev;
	u8 padding[SZ_16K];
};

/* The caller must be sure that ib_core stays, as one that uses its symbols is. */
static bool is_out_of_tree(void)
{
	struct kobject *found = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, "ib_core");
	struct module *mod = found ? container_of(found, struct module_kobject, kobj)->mod : NULL;

	kobject_put(found);
	return mod && test_bit(TAINT_OOT_MODULE, &mod->taints);
}

/* A new device points to itself near its start, in its middle, and near its end. */
static int check_layout(void)
{
	struct padded_device *padded = ib_alloc_device(padded_device, ibdev);
	struct ib_device *ibdev = &padded->ibdev;
	bool agrees;

	if (!padded)
		return -ENOMEM;

	agrees = list_empty(&ibdev->event_handler_list) && ibdev->coredev.owner == ibdev &&
		 list_empty(&ibdev->unreg_completion.wait.task_list);
	ib_dealloc_device(ibdev);
	return agrees ? 0 : -ENOEXEC;
}

int ibtl_check_ib_core(void)
{
	bool is_for_another = IB_CORE_DIR[0];
	int err = is_out_of_tree() == is_for_another ? check_layout() : -ENOEXEC;

	if (err == -ENOEXEC)
		pr_err("built for the ib_core of %s, but another is loaded; build ibtl again\n",
		       is_for_another ? IB_CORE_DIR : "the kernel");
	return err;
}
