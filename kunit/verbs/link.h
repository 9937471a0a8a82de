/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture of the suites that need verbs: two rxe devices on a veth pair, which
 * it makes with the programs ip and rdma, and a connected endpoint on each.
 */
#ifndef IBTL_KUNIT_LINK_H
#define IBTL_KUNIT_LINK_H

#include "pingpong/endpoint.h"
#include "suites/fixture.h"

#define BUFFER_SIZE	SZ_64K
#define ALL_RIGHTS	(IBT_MR_ENABLE_LOCAL_WRITE | IBT_MR_ENABLE_REMOTE_READ | \
			 IBT_MR_ENABLE_REMOTE_WRITE | IBT_MR_ENABLE_REMOTE_ATOMIC)

/* The listener f->client owns both. Tests run one at a time. */
extern struct endpoint near, far;

/* The calls of near's driver, which a test may replace until it ends. */
#define driver_ops() (&ibt_hca_ib_device(near.hca)->ops)
extern typeof(*driver_ops()) real_ops;

int link_init(struct kunit *test);
void link_exit(struct kunit *test);
void link_suite_exit(struct kunit_suite *suite);

#define LINK_SUITE(prefix, suite)				\
static struct kunit_suite suite##_suite = {			\
	.name = prefix #suite,					\
	.init = link_init,					\
	.exit = link_exit,					\
	.suite_exit = link_suite_exit,				\
	.test_cases = suite##_cases,				\
};								\
kunit_test_suite(suite##_suite)

int shell(const char *command);
int add_rxe(u32 side);
int delete_rxe(u32 side);
u64 rxe_guid(u32 side);

ibt_rc_chan_alloc_args_t rc_args(const struct endpoint *ep);
ibt_ud_chan_alloc_args_t ud_args(const struct endpoint *ep);
ibt_qp_alloc_attr_t qp_attr(const struct endpoint *ep);
const ibt_qp_query_attr_t *query_qp(struct kunit *test, ibt_qp_hdl_t qp);
struct ib_qp *driver_qp(struct kunit *test, ibt_channel_hdl_t chan);
void reconnect(struct kunit *test);
void connect_pair(struct kunit *test, ibt_channel_hdl_t at_near, ibt_channel_hdl_t at_far);

ibt_mr_hdl_t register_mr(struct kunit *test, struct endpoint *ep, void *start, size_t len,
			 u32 rights, ibt_mr_desc_t *desc);

/* Waits for one, whatever its status. It polls, so the CQ may have any handler. */
ibt_wc_t next_completion(struct kunit *test, ibt_cq_hdl_t cq);
#define EXPECT_COMPLETION(test, cq, want) \
	KUNIT_EXPECT_EQ(test, next_completion(test, cq).wc_status, want)

/* A read or write by near, and the status of its completion. */
u8 rdma(struct kunit *test, u8 opcode, ibt_wr_ds_t local, u64 remote, u32 rkey);

static inline ibt_wr_ds_t segment(const struct endpoint *ep, size_t offset, u32 len)
{
	return (ibt_wr_ds_t){ ep->self.buffer + offset, ep->lkey, len };
}

static inline ibt_send_wr_t rc_send(u64 id)
{
	return (ibt_send_wr_t){ .wr_id = id, .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_SEND };
}

static inline ibt_send_wr_t ud_send(ibt_ud_dest_hdl_t dest)
{
	return (ibt_send_wr_t){
		.wr_trans = IBT_UD_SRV,
		.wr_opcode = IBT_WRC_SEND,
		.wr.ud.udwr_dest = dest,
	};
}

#endif /* IBTL_KUNIT_LINK_H */
