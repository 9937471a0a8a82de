// SPDX-License-Identifier: GPL-2.0-only
/*
 * ibtl's modules are tested only with those of the same build. Symbol versions cannot keep others
 * out: they cover the public types alone, and not every kernel has them.
 */

#include <linux/string.h>

#include "build.h"

int ibtl_check_build(const struct module *module, const char *build)
{
	if (!strcmp(build, IBTL_BUILD))
		return 0;

	pr_err("%s is of build %s, but the loaded ibtl is %s; reload all of ibtl's modules\n",
	       module->name, build, IBTL_BUILD);
	return -ENOEXEC;
}

IBTL_EXPORT_INTERNAL(ibtl_check_build);
