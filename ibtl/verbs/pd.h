/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_PD_H
#define IBTL_VERBS_PD_H

#include <linux/llist.h>

#include "verbs/verbs.h"

/* The queue pair on which a domain's regions are registered. */
struct ibtl_reg_qp {
	struct mutex lock;		/* all of it */
	struct ib_cq *cq;
	struct ib_qp *qp;		/* NULL while there is none */
	struct ib_cqe cqe;
	enum ib_wc_status result;
	struct completion done;
	struct delayed_work expiry;	/* holds a reference on the domain while queued */
};

struct ibtl_pd {
	struct ibtl_resource res;
	struct ib_pd *ibpd;
	struct ibtl_reg_qp reg_qp;

	/* Their last use may end where nothing can sleep. */
	struct llist_head unused_addresses;
	struct mutex address_lock;	/* held while they are destroyed */
	struct work_struct address_work;	/* holds a reference while queued */
};

/* reg_qp.c */
void ibtl_reg_qp_init(struct ibtl_pd *pd);
int ibtl_reg_qp_stop(struct ibtl_pd *pd);
ibt_status_t ibtl_reg_qp_register(struct ibtl_pd *pd, struct ib_mr *mr, int access);

#endif /* IBTL_VERBS_PD_H */
