/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SYSFS_WINDOW_H
#define IBTL_SYSFS_WINDOW_H

#include <linux/fs.h>
#include <linux/sysfs.h>

/* The longest line: that of a client with its counts, and a name that is all escapes. */
#define IBTL_MAX_LINE 1200

/* The part of a text of any length that one read() asks for. Its lines are numbered items. */
struct ibtl_window {
	char *buf;
	size_t size;
	loff_t start;

	size_t used;
	loff_t to_skip;
	unsigned long item;		/* the text goes on with the first line from this one */
	struct ibtl_bookmark *bookmark;
};

int ibtl_window_open(struct ibtl_window *window, const struct file *file);
void ibtl_window_put_line(struct ibtl_window *window, unsigned long item, size_t len);
char *ibtl_window_line(struct ibtl_window *window);
size_t ibtl_window_close(struct ibtl_window *window);
void ibtl_free_bookmarks(void);

static inline bool ibtl_window_full(const struct ibtl_window *window)
{
	return window->used == window->size;
}

#endif /* IBTL_SYSFS_WINDOW_H */
