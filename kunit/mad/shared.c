// SPDX-License-Identifier: GPL-2.0-only
/* These suites are a module of their own, since ibtl_mad takes a class that the others test. */

#include "pingpong/endpoint.c"
#include "suites/files.c"
#include "suites/fixture.c"
#include "verbs/link.c"
