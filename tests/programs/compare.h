/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PROGRAMS_COMPARE_H
#define IBTL_PROGRAMS_COMPARE_H

#include "umad.h"

/* Prints a call's result, or its errno, and passes it on. */
long note(const char *what, long result);

void play_scenes(void);

#endif /* IBTL_PROGRAMS_COMPARE_H */
