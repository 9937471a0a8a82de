// SPDX-License-Identifier: GPL-2.0-only
/* Apart from the code, so that symbol versions cover public types alone: see ../exports.c. */

#include <linux/export.h>
#include <ibtl/ibdma.h>

EXPORT_SYMBOL_GPL(ibdma_ioc_register);
EXPORT_SYMBOL_GPL(ibdma_ioc_update);
EXPORT_SYMBOL_GPL(ibdma_ioc_unregister);
