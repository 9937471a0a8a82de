/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_CHECK_H
#define IBTL_CHECK_H

#include <linux/seq_file.h>
#include <ibtl/ibtl.h>

/* One port, which talks to itself. */
struct check {
	struct seq_file *out;
	ibt_clnt_hdl_t client;
	ibt_hca_hdl_t hca;
	ibt_hca_attr_t attr;
	struct ibt_source source;
	const char *detail;		/* of a failure, where the status does not say it */

	ibt_pd_hdl_t pd;
	ibt_cq_hdl_t cq;
	ibt_channel_hdl_t chans[2];
	u8 *buffer;			/* what leaves, and then what arrives */
	ibt_mr_hdl_t mr;
	ibt_mr_desc_t desc;
};

void check_report(struct check *check, const char *what, ibt_status_t status);
void check_traffic(struct check *check);

#endif /* IBTL_CHECK_H */
