// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work that tidies up after the caller has gone on. Only the unloading of a module waits for it: a
 * client may free things on a WQ_MEM_RECLAIM worker, which must not wait for ordinary work.
 */

#include "compat.h"
#include "resource/resource.h"

struct workqueue_struct *ibtl_cleanup_wq;
IBTL_EXPORT_INTERNAL(ibtl_cleanup_wq);

int ibtl_cleanup_init(void)
{
	ibtl_cleanup_wq = alloc_workqueue("ibtl_cleanup", WQ_UNBOUND, 0);
	return ibtl_cleanup_wq ? 0 : -ENOMEM;
}

void ibtl_cleanup_exit(void)
{
	destroy_workqueue(ibtl_cleanup_wq);
}
