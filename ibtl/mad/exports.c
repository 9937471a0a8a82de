// SPDX-License-Identifier: GPL-2.0-only
/* Apart from the code, so that symbol versions cover public types alone: see ../exports.c. */

#include <linux/export.h>
#include <ibtl/ibmf.h>

EXPORT_SYMBOL_GPL(ibmf_register);
EXPORT_SYMBOL_GPL(__ibmf_register);
EXPORT_SYMBOL_GPL(ibmf_register_agent);
EXPORT_SYMBOL_GPL(__ibmf_register_agent);
EXPORT_SYMBOL_GPL(ibmf_has_qp);
EXPORT_SYMBOL_GPL(ibmf_shutdown);
EXPORT_SYMBOL_GPL(ibmf_unregister);
EXPORT_SYMBOL_GPL(ibmf_setup_async_cb);
EXPORT_SYMBOL_GPL(ibmf_tear_down_async_cb);
EXPORT_SYMBOL_GPL(ibmf_alloc_msg);
EXPORT_SYMBOL_GPL(ibmf_free_msg);
EXPORT_SYMBOL_GPL(ibmf_msg_transport);
