/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_NEXUS_NEXUS_H
#define IBTL_NEXUS_NEXUS_H

/* nexus.c */
int ibtl_nexus_init(void);
void ibtl_nexus_exit(void);

/* reprobe.c */
int ibtl_reprobe_init(void);
void ibtl_reprobe_exit(void);

#endif /* IBTL_NEXUS_NEXUS_H */
