/* SPDX-License-Identifier: GPL-2.0-only */
/* A stand-in for a subnet administrator, whose answers a test or a benchmark decides. */
#ifndef IBTL_KUNIT_SA_RESPONDER_H
#define IBTL_KUNIT_SA_RESPONDER_H

#include <rdma/ib_sa.h>
#include <ibtl/ibmf.h>

#define RESPONDER_MLID 0xc005

/* It starts as a plausible answer to the request, which is the request's own record. */
struct reply {
	struct ib_mad_hdr hdr;
	struct ib_sa_hdr sa_hdr;
	u8 *data;
	size_t len;
	bool is_table;
	bool is_lost;
};

/* It answers on the subnet's first HCA. @edit may be NULL, and must not sleep for long. */
int responder_start(void (*edit)(struct reply *reply));
void responder_stop(void);
void responder_report(const void *notice, size_t len);

extern atomic_t responder_requests;
extern u64 responder_ns;		/* spent on answering them; right with one CPU */

#endif /* IBTL_KUNIT_SA_RESPONDER_H */
