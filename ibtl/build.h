/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_BUILD_H
#define IBTL_BUILD_H

#include "compat.h"

/* Each of ibtl's other modules calls this first, with the IBTL_BUILD that Kbuild gives it. */
int ibtl_check_build(const struct module *module, const char *build);

/* Fails, with a line in the log, unless the loaded ib_core is the one that ibtl was built for. */
int ibtl_check_ib_core(void);

#endif /* IBTL_BUILD_H */
