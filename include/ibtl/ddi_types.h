/* SPDX-License-Identifier: GPL-2.0-only */
/* Types and byte order. */
#ifndef _IBTL_DDI_TYPES_H
#define _IBTL_DDI_TYPES_H

#include <linux/string.h>
#include <linux/time64.h>
#include <ibtl/types.h>

typedef bool boolean_t;
#define B_FALSE	false
#define B_TRUE	true

typedef unsigned char uchar_t;
typedef unsigned short ushort_t;
typedef unsigned long ulong_t;
typedef long long longlong_t;
typedef unsigned long long u_longlong_t;
typedef long intptr_t;
typedef long long hrtime_t;
typedef struct timespec64 timespec_t;

#define DDI_SUCCESS	0
#define DDI_FAILURE	(-1)

/* Some compilers define the second of each pair themselves. */
#undef _LITTLE_ENDIAN
#undef _BIG_ENDIAN
#ifdef __LITTLE_ENDIAN
#define _BIT_FIELDS_LTOH 1
#define _LITTLE_ENDIAN 1
#else
#define _BIT_FIELDS_HTOL 1
#define _BIG_ENDIAN 1
#endif

/* The address need not be aligned. */
static inline u64 BE_IN64(const void *from)
{
	__be64 value;

	memcpy(&value, from, sizeof(value));
	return be64_to_cpu(value);
}

static inline void BE_OUT64(void *to, u64 value)
{
	__be64 swapped = cpu_to_be64(value);

	memcpy(to, &swapped, sizeof(swapped));
}

#endif /* _IBTL_DDI_TYPES_H */
