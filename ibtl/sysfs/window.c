// SPDX-License-Identifier: GPL-2.0-only
/*
 * Files that can outgrow a page. A binary attribute hears of no open or close and keeps nothing
 * between two reads, so a bookmark for each reader says where it is: at which item, and in which
 * line. That keeps the cost linear and the lines whole, whatever changes between the reads.
 */

#include <linux/slab.h>

#include "compat.h"
#include "sysfs/window.h"

/* Of readers that have not come to the end. One whose bookmark was dropped counts bytes again. */
#define MAX_BOOKMARKS 256

struct ibtl_bookmark {
	struct list_head node;
	/* Only compared. The file may have been closed since, and another be at its address. */
	const struct file *file;
	const struct inode *inode;
	loff_t pos;

	unsigned long item;
	size_t line_pos;		/* what is left of the line, from here to line_len */
	size_t line_len;
	char line[IBTL_MAX_LINE];
};

static DEFINE_SPINLOCK(bookmarks_lock);	/* innermost */
static LIST_HEAD(bookmarks);		/* newest first; not those that a read is using */
static unsigned int bookmark_count;

static struct ibtl_bookmark *take_bookmark(const struct file *file)
{
	struct ibtl_bookmark *bookmark, *found = NULL;

	spin_lock(&bookmarks_lock);
	list_for_each_entry(bookmark, &bookmarks, node) {
		if (bookmark->file == file) {
			found = bookmark;
			list_del(&found->node);
			bookmark_count--;
			break;
		}
	}
	spin_unlock(&bookmarks_lock);
	return found;
}

static void keep_bookmark(struct ibtl_bookmark *bookmark)
{
	struct ibtl_bookmark *oldest = NULL;

	spin_lock(&bookmarks_lock);
	list_add(&bookmark->node, &bookmarks);
	if (++bookmark_count > MAX_BOOKMARKS) {
		oldest = list_last_entry(&bookmarks, struct ibtl_bookmark, node);
		list_del(&oldest->node);
		bookmark_count--;
	}
	spin_unlock(&bookmarks_lock);
	kfree(oldest);
}

static void copy_line(struct ibtl_window *window)
{
	struct ibtl_bookmark *bookmark = window->bookmark;
	size_t len = min_t(loff_t, window->to_skip, bookmark->line_len - bookmark->line_pos);

	window->to_skip -= len;
	bookmark->line_pos += len;

	len = min(bookmark->line_len - bookmark->line_pos, window->size - window->used);
	memcpy(window->buf + window->used, bookmark->line + bookmark->line_pos, len);
	window->used += len;
	bookmark->line_pos += len;
}

/* On success the caller puts lines from window->item on until the window is full, and closes it. */
int ibtl_window_open(struct ibtl_window *window, const struct file *file)
{
	struct ibtl_bookmark *bookmark = take_bookmark(file);
	bool goes_on = bookmark && window->start && bookmark->pos == window->start &&
		       bookmark->inode == file_inode(file);

	if (!bookmark)
		bookmark = kmalloc(sizeof(*bookmark), GFP_KERNEL);
	if (!bookmark)
		return -ENOMEM;

	if (!goes_on) {
		bookmark->file = file;
		bookmark->inode = file_inode(file);
		bookmark->item = 0;
		bookmark->line_pos = 0;
		bookmark->line_len = 0;
		window->to_skip = window->start;
	}
	window->bookmark = bookmark;
	window->item = bookmark->item;
	copy_line(window);
	return 0;
}

IBTL_EXPORT_INTERNAL(ibtl_window_open);

/* Where to write the next line. It has room for IBTL_MAX_LINE bytes. */
char *ibtl_window_line(struct ibtl_window *window)
{
	return window->bookmark->line;
}

IBTL_EXPORT_INTERNAL(ibtl_window_line);

/* The line of @item has been written, and is @len bytes long. */
void ibtl_window_put_line(struct ibtl_window *window, unsigned long item, size_t len)
{
	window->item = item + 1;
	window->bookmark->line_pos = 0;
	window->bookmark->line_len = len;
	copy_line(window);
}

IBTL_EXPORT_INTERNAL(ibtl_window_put_line);

/* Returns how much was read. */
size_t ibtl_window_close(struct ibtl_window *window)
{
	struct ibtl_bookmark *bookmark = window->bookmark;

	bookmark->pos = window->start + window->used;
	bookmark->item = window->item;
	if (window->used)
		keep_bookmark(bookmark);
	else
		kfree(bookmark);
	return window->used;
}

IBTL_EXPORT_INTERNAL(ibtl_window_close);

/* No file is left. */
void ibtl_free_bookmarks(void)
{
	struct ibtl_bookmark *bookmark, *next;

	list_for_each_entry_safe(bookmark, next, &bookmarks, node)
		kfree(bookmark);
}
