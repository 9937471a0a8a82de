/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is behind timeout() and untimeout(). It cannot be inline: all the files of a driver share
 * the ids, and the code that frees a timeout may still run when the driver has gone.
 */
#ifndef _IBTL_TIMEOUT_H
#define _IBTL_TIMEOUT_H

unsigned long __ibt_timeout(void (*function)(void *), void *arg, long ticks);
long __ibt_untimeout(unsigned long id);

#endif /* _IBTL_TIMEOUT_H */
