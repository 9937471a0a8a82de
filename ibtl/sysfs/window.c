// SPDX-License-Identifier: GPL-2.0-only
/*
 * Files that can outgrow a page. A binary attribute keeps nothing between two
 * reads, so each one writes the text from its start and keeps its own part.
 */

#include "sysfs/view.h"

void ibtl_window_puts(struct ibtl_window *window, const char *text)
{
	size_t len = strlen(text);
	size_t skipped = min_t(loff_t, window->skip, len);
	size_t kept = min(len - skipped, window->size - window->used);

	memcpy(window->buf + window->used, text + skipped, kept);
	window->skip -= skipped;
	window->used += kept;
}
