/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SYSFS_VIEW_H
#define IBTL_SYSFS_VIEW_H

#include "compat.h"
#include "hca/hca.h"

/* hca_view.c */
int ibtl_sysfs_init(void);
void ibtl_sysfs_exit(void);
int ibtl_view_add(struct ibtl_hca *hca);
void ibtl_view_remove(struct ibtl_hca *hca);
void ibtl_view_report(struct ibtl_hca *hca, const struct ibtl_news *news);

/* port_view.c */
struct kobject *ibtl_port_view_add(struct ibtl_port *port, struct kobject *parent);
const char *ibtl_state_name(const struct ibtl_snapshot *snap);

/* uevent.c */
void ibtl_send_uevent(struct device *dev, struct ibtl_hca *hca, const struct ibtl_news *news);

/* Where the last read of a file ended. It starts zeroed. */
struct ibtl_bookmark {
	u64 version;		/* of the text; no other has these lines at these places */
	loff_t pos;
	unsigned long item;	/* whose line starts at @pos */
};

/* The part of a text of any length that one read() asks for. */
struct ibtl_window {
	char *buf;
	size_t size;
	loff_t start;

	size_t used;
	loff_t pos;		/* of the text that comes next */
	struct ibtl_bookmark last;
};

/* window.c */
unsigned long ibtl_window_open(struct ibtl_window *window, const struct ibtl_bookmark *bookmark,
			       u64 version);
void ibtl_window_item(struct ibtl_window *window, unsigned long item);
void ibtl_window_puts(struct ibtl_window *window, const char *text);
size_t ibtl_window_close(struct ibtl_window *window, struct ibtl_bookmark *bookmark);

static inline bool ibtl_window_full(const struct ibtl_window *window)
{
	return window->used == window->size;
}

#endif /* IBTL_SYSFS_VIEW_H */
