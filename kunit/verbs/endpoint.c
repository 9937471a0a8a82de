// SPDX-License-Identifier: GPL-2.0-only
/* Kbuild cannot put one object in two modules. */

#include "pingpong/endpoint.c"
