/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_PD_H
#define IBTL_VERBS_PD_H

#include <linux/llist.h>

#include "verbs/verbs.h"

/* The queue pair on which a domain's regions are registered. */
struct ibtl_registrar {
	struct mutex lock;		/* all of it; inside the handle's gate */
	struct ib_cq *cq;
	struct ib_qp *qp;		/* NULL while there is none */
	struct ib_cqe cqe;
	enum ib_wc_status result;
	struct completion done;
	struct delayed_work expiry;
};

struct ibtl_pd {
	struct ibtl_resource res;
	struct ib_pd *ibpd;
	struct ibtl_registrar registrar;

	/* Their last use may end where nothing can sleep. */
	struct llist_head unused_addresses;
	struct work_struct address_work;
};

/* registrar.c */
void ibtl_registrar_init(struct ibtl_registrar *registrar);
void ibtl_registrar_stop(struct ibtl_registrar *registrar);
ibt_status_t ibtl_registrar_register(struct ibtl_pd *pd, struct ib_mr *mr, int access);

#endif /* IBTL_VERBS_PD_H */
