/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, assertions and probes. */
#ifndef _IBTL_DDI_LOG_H
#define _IBTL_DDI_LOG_H

#include <linux/bug.h>
#include <linux/kernel.h>
#include <linux/printk.h>

#define CE_CONT	0
#define CE_NOTE	1
#define CE_WARN	2

static inline __printf(2, 0) void vcmn_err(int level, const char *format, va_list arguments)
{
	va_list copy;
	struct va_format text = { format, &copy };

	/* On illumos these choose between the console and the log. */
	if (*format == '!' || *format == '?' || *format == '^')
		text.fmt++;

	va_copy(copy, arguments);
	if (level == CE_CONT)
		pr_cont("%pV", &text);
	else if (level == CE_NOTE)
		pr_notice("%pV\n", &text);
	else
		pr_warn("%pV\n", &text);
	va_end(copy);
}

static inline __printf(2, 3) void cmn_err(int level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcmn_err(level, format, arguments);
	va_end(arguments);
}

/* Both are always checked. A failure gives a warning with a backtrace, and the kernel goes on. */
#undef ASSERT
#define ASSERT(condition) ((void)WARN_ONCE(!(condition), "assertion failed: %s\n", #condition))
#define VERIFY(condition) ASSERT(condition)

#define _NOTE(...)
#define DTRACE_PROBE(...)
#define DTRACE_PROBE1(...)
#define DTRACE_PROBE2(...)
#define DTRACE_PROBE3(...)

#endif /* _IBTL_DDI_LOG_H */
