/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_NEXUS_NEXUS_H
#define IBTL_NEXUS_NEXUS_H

int ibtl_nexus_init(void);
void ibtl_nexus_exit(void);

#endif /* IBTL_NEXUS_NEXUS_H */
