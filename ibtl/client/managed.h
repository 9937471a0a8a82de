/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CLIENT_MANAGED_H
#define IBTL_CLIENT_MANAGED_H

#include <ibtl/managed.h>

/* For ibtl's own modules. */
void ibtl_add_hca_now(ibt_clnt_hdl_t clnt, ib_guid_t guid);

#endif /* IBTL_CLIENT_MANAGED_H */
