// SPDX-License-Identifier: GPL-2.0-only
/*
 * Files that can outgrow a page. A binary attribute keeps nothing between two
 * reads, so each one writes the text and keeps its own part. A bookmark saves
 * it from starting at the top, which would make a long file's cost quadratic.
 */

#include "sysfs/view.h"

static DEFINE_SPINLOCK(bookmark_lock);	/* guards every bookmark; innermost */

/* Returns the item at which the caller must start. */
unsigned long ibtl_window_open(struct ibtl_window *window, const struct ibtl_bookmark *bookmark,
			       u64 version)
{
	spin_lock(&bookmark_lock);
	if (bookmark->version == version && bookmark->pos <= window->start)
		window->last = *bookmark;
	spin_unlock(&bookmark_lock);

	window->last.version = version;
	window->pos = window->last.pos;
	return window->last.item;
}

/* The text of @item comes next. */
void ibtl_window_item(struct ibtl_window *window, unsigned long item)
{
	window->last.pos = window->pos;
	window->last.item = item;
}

void ibtl_window_puts(struct ibtl_window *window, const char *text)
{
	size_t len = strlen(text);
	size_t skipped = clamp_t(loff_t, window->start - window->pos, 0, len);
	size_t kept = min(len - skipped, window->size - window->used);

	memcpy(window->buf + window->used, text + skipped, kept);
	window->pos += len;
	window->used += kept;
}

/* Returns how much was read. */
size_t ibtl_window_close(struct ibtl_window *window, struct ibtl_bookmark *bookmark)
{
	/* The read that follows the end then finds nothing, even if the last line has grown. */
	if (!ibtl_window_full(window) && window->pos != window->last.pos)
		ibtl_window_item(window, window->last.item + 1);

	spin_lock(&bookmark_lock);
	*bookmark = window->last;
	spin_unlock(&bookmark_lock);
	return window->used;
}
