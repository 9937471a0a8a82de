/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that clients and administrators choose must stay text wherever ibtl shows them. */
#ifndef IBTL_TEXT_H
#define IBTL_TEXT_H

#include "compat.h"

/* The room that a name of @len bytes may need, with its NUL. */
#define IBTL_ESCAPED_SIZE(len) (4 * (len) + 1)

/* Writes a backslash, and any byte that is not printable ASCII, as \xNN. Returns the length. */
static inline size_t ibtl_escape(char *dst, size_t size, const char *name)
{
	size_t len = string_escape_str(name, dst, size, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND,
				       "\\");

	if (len < size)
		dst[len] = '\0';
	return len;
}

#endif /* IBTL_TEXT_H */
