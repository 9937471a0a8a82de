/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_PORT_WATCH_H
#define IBTL_PORT_WATCH_H

#include "port/port.h"

int ibtl_watch_init(void);
void ibtl_watch_exit(void);
void ibtl_watch_add(struct ibtl_port *port);
void ibtl_watch_remove(struct ibtl_port *port);

#endif /* IBTL_PORT_WATCH_H */
