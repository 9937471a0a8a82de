// SPDX-License-Identifier: GPL-2.0-only
/* Making channels, stepping them through their states, and the CM's helpers. */

#include "fixture/pair.h"

#define EXPECT_STATE(test, qp, want) \
	KUNIT_EXPECT_EQ(test, query_qp(test, qp)->qp_info.qp_state, want)

static ibt_qp_hdl_t make_qp(struct kunit *test, ibt_qp_type_t type)
{
	ibt_qp_alloc_attr_t attr = qp_attr(&near);
	ibt_qp_hdl_t qp;
	ib_qpn_t qpn;

	ASSERT_OK(test, ibt_alloc_qp(near.hca, type, &attr, NULL, &qpn, &qp));
	KUNIT_EXPECT_EQ(test, query_qp(test, qp)->qp_qpn, qpn);
	return qp;
}

/* Good for every step. What none of them reads is garbage. */
static void fill_rc_info(ibt_qp_info_t *info)
{
	ibt_qp_rc_attr_t *rc = &info->qp_transport.rc;

	memset(info, 0xa5, sizeof(*info));
	info->qp_trans = IBT_RC_SRV;
	info->qp_flags = quirks()->key_0_opens_all ? 0 : IBT_CEP_RDMA_RD | IBT_CEP_ATOMIC;
	rc->rc_sq_psn = 0x123456;
	rc->rc_rq_psn = 0x654321;
	rc->rc_dst_qpn = 77;
	rc->rc_rnr_retry_cnt = IBT_RNR_RETRY_3;
	rc->rc_retry_cnt = 5;
	rc->rc_rdma_ra_out = 2;
	rc->rc_rdma_ra_in = 8;
	rc->rc_min_rnr_nak = IBT_RNR_NAK_10ms;
	rc->rc_path_mtu = IB_MTU_512;
	rc->rc_path = (ibt_cep_path_t){ endpoint_vector(&near), 0, near.port, { 14 } };
	rc->rc_path.cep_adds_vect.av_port_num = 99;
}

static ibt_qp_hdl_t rc_qp_in(struct kunit *test, ibt_cep_state_t state, ibt_qp_info_t *info)
{
	ibt_qp_hdl_t qp = make_qp(test, IBT_RC_RQP);
	u32 step;

	fill_rc_info(info);
	for (step = 0; step < state; step++)
		ASSERT_OK(test, ibt_modify_qp(qp, IBT_CEP_SET_RESET_INIT << step, info, NULL));
	EXPECT_STATE(test, qp, state);
	return qp;
}

static ibt_status_t try_qp(ibt_qp_type_t type, ibt_qp_alloc_attr_t attr)
{
	ibt_qp_hdl_t qp;

	return ibt_alloc_qp(near.hca, type, &attr, NULL, NULL, &qp) ?: ibt_free_qp(qp);
}

#define EXPECT_ALLOC(test, want, change)				\
do {									\
	ibt_qp_alloc_attr_t attr = qp_attr(&near);			\
									\
	(change);							\
	EXPECT_STATUS(test, try_qp(IBT_RC_RQP, attr), want);		\
} while (0)

static void bad_queue_pairs_are_refused(struct kunit *test)
{
	ibt_qp_alloc_attr_t shared = qp_attr(&near);
	ibt_srq_sizes_t sizes = {};
	ibt_pd_hdl_t other;

	NEED_UD(test);
	EXPECT_STATUS(test, try_qp(IBT_UC_RQP, shared), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, try_qp(IBT_RD_RQP, shared), IBT_NOT_SUPPORTED);
	EXPECT_STATUS(test, try_qp(9, shared), IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_ALLOC(test, IBT_PD_HDL_INVALID, attr.qp_pd_hdl = NULL);
	EXPECT_ALLOC(test, IBT_CQ_HDL_INVALID, attr.qp_rcq_hdl = far.recv_cq);
	EXPECT_ALLOC(test, IBT_SRQ_HDL_INVALID, attr.qp_alloc_flags = IBT_QP_USES_SRQ);
	EXPECT_ALLOC(test, IBT_NOT_SUPPORTED, attr.qp_alloc_flags = IBT_QP_USER_MAP);
	EXPECT_ALLOC(test, IBT_HCA_WR_EXCEEDED, attr.qp_sizes.cs_rq = INT_MAX);
	EXPECT_ALLOC(test, IBT_HCA_SGL_EXCEEDED, attr.qp_sizes.cs_sq_sgl = IBT_MAX_SGL + 1);
	EXPECT_ALLOC(test, IBT_SUCCESS, attr.qp_srq_hdl = ERR_PTR(-1));

	ASSERT_OK(test, ibt_alloc_pd(near.hca, 0, &other));
	ASSERT_OK(test, ibt_alloc_srq(near.hca, 0, other, &sizes, &shared.qp_srq_hdl, NULL));
	shared.qp_alloc_flags = IBT_QP_USES_SRQ;
	shared.qp_sizes.cs_rq = INT_MAX;
	EXPECT_STATUS(test, try_qp(IBT_UD_RQP, shared), IBT_PD_HDL_INVALID);
	shared.qp_pd_hdl = other;
	EXPECT_OK(test, try_qp(IBT_UD_RQP, shared));
	EXPECT_OK(test, ibt_free_srq(shared.qp_srq_hdl));
	EXPECT_OK(test, ibt_free_pd(near.hca, other));
}

static u16 first_bad_pkey_index(struct kunit *test)
{
	return cached_port(test, pair_guid(0), near.port)->p_pkey_tbl_sz;
}

static void bad_channels_are_refused(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t rc = rc_args(&near);
	ibt_ud_chan_alloc_args_t ud = ud_args(&near);
	ibt_channel_hdl_t chan;

	NEED_UD(test);
	EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_USES_SRQ, &rc, &chan, NULL),
		      IBT_INVALID_PARAM);
	EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_CLONE, &rc, &chan, NULL),
		      IBT_INVALID_PARAM);
	rc.rc_clone_chan = far.rc;
	EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_CLONE, &rc, &chan, NULL),
		      IBT_INVALID_PARAM);
	rc.rc_clone_chan = near.ud;
	EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_CLONE, &rc, &chan, NULL),
		      IBT_CHAN_SRV_TYPE_INVALID);
	rc.rc_hca_port_num = 3;
	EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, 0, &rc, &chan, NULL),
		      IBT_HCA_PORT_INVALID);

	EXPECT_STATUS(test, ibt_alloc_ud_channel(near.hca, IBT_ACHAN_DEFER_ALLOC, &ud, &chan, NULL),
		      IBT_NOT_SUPPORTED);
	ud.ud_pkey_ix = first_bad_pkey_index(test);
	EXPECT_STATUS(test, ibt_alloc_ud_channel(near.hca, 0, &ud, &chan, NULL),
		      IBT_PKEY_IX_ILLEGAL);
	ud.ud_hca_port_num = 0;
	EXPECT_STATUS(test, ibt_alloc_ud_channel(near.hca, 0, &ud, &chan, NULL),
		      IBT_HCA_PORT_INVALID);
	KUNIT_EXPECT_NULL(test, chan);
}

static void clones_take_after_their_originals(struct kunit *test)
{
	ibt_rc_chan_alloc_args_t rc_from = { .rc_clone_chan = near.rc };
	ibt_ud_chan_alloc_args_t ud_from = { .ud_clone_chan = near.ud };
	ibt_rc_chan_query_attr_t rc;
	ibt_ud_chan_query_attr_t ud;
	ibt_channel_hdl_t chan;

	NEED_UD(test);
	NEED_RDMA(test);
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, IBT_ACHAN_CLONE, &rc_from, &chan, NULL));
	EXPECT_OK(test, ibt_query_rc_channel(chan, &rc));
	EXPECT_STATUS(test, ibt_query_ud_channel(chan, &ud), IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_STATUS(test, ibt_query_rc_channel(chan, NULL), IBT_INVALID_PARAM);
	EXPECT_OK(test, ibt_free_channel(chan));
	KUNIT_EXPECT_EQ(test, rc.rc_state, IBT_STATE_INIT);
	KUNIT_EXPECT_EQ(test, rc.rc_hca_guid, pair_guid(0));
	KUNIT_EXPECT_TRUE(test, rc.rc_pd == near.pd && rc.rc_scq == near.send_cq);
	KUNIT_EXPECT_TRUE(test, rc.rc_rcq == near.recv_cq && !rc.rc_srq);
	KUNIT_EXPECT_GE(test, rc.rc_chan_sizes.cs_rq, ENDPOINT_DEPTH);
	KUNIT_EXPECT_EQ(test, rc.rc_control, IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR | IBT_CEP_ATOMIC);
	KUNIT_EXPECT_EQ(test, rc.rc_prim_path.cep_hca_port_num, near.port);

	ASSERT_OK(test, ibt_alloc_ud_channel(near.hca, IBT_ACHAN_CLONE, &ud_from, &chan, NULL));
	EXPECT_OK(test, ibt_query_ud_channel(chan, &ud));
	EXPECT_STATUS(test, ibt_query_rc_channel(chan, &rc), IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_OK(test, ibt_free_channel(chan));
	KUNIT_EXPECT_EQ(test, ud.ud_state, IBT_STATE_RTS);
	KUNIT_EXPECT_EQ(test, ud.ud_qkey, ENDPOINT_QKEY);
	KUNIT_EXPECT_EQ(test, ud.ud_hca_port_num, near.port);
	KUNIT_EXPECT_NE(test, ud.ud_qpn, near.self.ud_qpn);
	KUNIT_EXPECT_GE(test, ud.ud_chan_sizes.cs_sq_sgl, ENDPOINT_SEGMENTS);
}

static u8 peer_mac[ETH_ALEN];

/* rxe needs no MAC address, but hardware does. */
static int note_mac(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	if (mask & IB_QP_AV)
		memcpy(peer_mac, attr->ah_attr.roce.dmac, ETH_ALEN);
	return real_ops.modify_qp(qp, attr, mask, udata);
}

static void each_step_reads_its_fields(struct kunit *test)
{
	ibt_qp_info_t info;
	const ibt_qp_rc_attr_t *rc = &info.qp_transport.rc;
	const ibt_adds_vect_t *av = &rc->rc_path.cep_adds_vect;
	struct ib_qp_init_attr unused;
	struct ib_qp_attr driver;
	ibt_qp_hdl_t qp;

	NEED_RDMA(test);
	driver_ops()->modify_qp = note_mac;
	qp = rc_qp_in(test, IBT_STATE_RTS, &info);
	info = query_qp(test, qp)->qp_info;
	KUNIT_EXPECT_EQ(test, (u32)rc->rc_sq_psn, 0x123456);
	KUNIT_EXPECT_EQ(test, (u32)rc->rc_rq_psn, 0x654321);
	KUNIT_EXPECT_EQ(test, rc->rc_dst_qpn, 77);
	KUNIT_EXPECT_EQ(test, rc->rc_rnr_retry_cnt, IBT_RNR_RETRY_3);
	KUNIT_EXPECT_EQ(test, (u32)rc->rc_retry_cnt, 5);
	KUNIT_EXPECT_EQ(test, rc->rc_rdma_ra_out, 2);
	KUNIT_EXPECT_EQ(test, rc->rc_rdma_ra_in, 8);
	KUNIT_EXPECT_EQ(test, rc->rc_min_rnr_nak, IBT_RNR_NAK_10ms);
	KUNIT_EXPECT_EQ(test, rc->rc_path_mtu, IB_MTU_512);
	KUNIT_EXPECT_EQ(test, rc->rc_path.cep_cm_opaque1, 14);
	KUNIT_EXPECT_EQ(test, av->av_port_num, near.port);
	KUNIT_EXPECT_EQ(test, av->av_dgid.gid_guid, far.self.gid.gid_guid);
	KUNIT_EXPECT_EQ(test, av->av_sgid.gid_guid, near.self.gid.gid_guid);

	/* Each flag copies its own bit alone. */
	info.qp_flags = IBT_CEP_RDMA_WR;
	EXPECT_OK(test, ibt_modify_qp(qp, IBT_CEP_SET_RDMA_W | IBT_CEP_SET_ATOMIC, &info, NULL));
	KUNIT_EXPECT_EQ(test, query_qp(test, qp)->qp_info.qp_flags,
			IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR);
	KUNIT_EXPECT_EQ(test, ib_query_qp(driver_qp(test, qp), &driver,
					  IB_QP_ACCESS_FLAGS | IB_QP_AV, &unused), 0);
	KUNIT_EXPECT_EQ(test, driver.qp_access_flags,
			IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE);
	KUNIT_EXPECT_EQ(test, driver.timeout, 14);
	if (!pair_model)
		KUNIT_EXPECT_EQ(test, memcmp(peer_mac, "\2\0\0\0\0\2", ETH_ALEN), 0);
	EXPECT_OK(test, ibt_free_qp(qp));
}

#define SET(name) IBT_CEP_SET_##name

static const struct move {
	const char *name;
	ibt_cep_state_t from;
	u32 flags;
	ibt_cep_state_t to;
	ibt_status_t want;
} moves[] = {
	{ "by state to INIT", IBT_STATE_RESET, SET(STATE), IBT_STATE_INIT },
	{ "INIT to INIT", IBT_STATE_INIT, SET(STATE) | SET(PKEY_IX) | SET(QKEY), IBT_STATE_INIT },
	{ "by both to RTR", IBT_STATE_INIT, SET(STATE) | SET(INIT_RTR) | SET(PORT) | SET(ADDS_VECT),
	  IBT_STATE_RTR },
	{ "by state to RTS", IBT_STATE_RTR, SET(STATE) | SET(TIMEOUT), IBT_STATE_RTS },
	{ "nothing in RTR", IBT_STATE_RTR, SET(NOTHING), IBT_STATE_RTR },
	{ "RESET to ERROR", IBT_STATE_RESET, SET(STATE), IBT_STATE_ERROR },
	{ "RTS to RESET", IBT_STATE_RTS, SET(STATE), IBT_STATE_RESET },
	{ "RESET to RTR", IBT_STATE_RESET, SET(STATE), IBT_STATE_RTR, IBT_CHAN_STATE_INVALID },
	{ "another state's step", IBT_STATE_INIT, SET(RTR_RTS), IBT_STATE_RTS,
	  IBT_CHAN_STATE_INVALID },
	{ "flag and state disagree", IBT_STATE_INIT, SET(STATE) | SET(INIT_RTR), IBT_STATE_ERROR,
	  IBT_CHAN_STATE_INVALID },
	{ "no such state", IBT_STATE_INIT, SET(STATE), IBT_STATE_NUM, IBT_CHAN_STATE_INVALID },
	{ "the MTU's flag", IBT_STATE_INIT, SET(INIT_RTR) | SET(MTU), 0, IBT_CHAN_ATTR_RO },
	{ "resizing", IBT_STATE_RTS, SET(SQ_SIZE), 0, IBT_CHAN_ATTR_RO },
	{ "the port in RTS", IBT_STATE_RTS, SET(PORT), 0, IBT_CHAN_ATTR_RO },
	{ "an alternate path on RoCE", IBT_STATE_RTS, SET(ALT_PATH), 0, IBT_APM_NOT_SUPPORTED },
};

NAMED_PARAMS(moves);

static void move_is_made_or_changes_nothing(struct kunit *test)
{
	const struct move *row = test->param_value;
	ibt_queue_sizes_t sizes = {};
	ibt_qp_info_t info;
	ibt_qp_hdl_t qp;

	NEED(test, row->want || row->to || !quirks()->cannot_restart, "a reset");
	qp = rc_qp_in(test, row->from, &info);
	info.qp_state = row->to;
	info.qp_current_state = row->from;
	EXPECT_STATUS(test, ibt_modify_qp(qp, row->flags, &info, &sizes), row->want);
	EXPECT_STATE(test, qp, row->want ? row->from : row->to);
	KUNIT_EXPECT_EQ(test, sizes.qs_sq >= 8, !row->want);
	EXPECT_OK(test, ibt_free_qp(qp));
}

#define EXPECT_STEP(test, qp, step, want, change)				\
do {										\
	fill_rc_info(&info);							\
	(change);								\
	EXPECT_STATUS(test, ibt_modify_qp(qp, step, &info, NULL), want);	\
} while (0)

static void bad_values_are_refused(struct kunit *test)
{
	ibt_qp_info_t info;
	ibt_qp_hdl_t qp = rc_qp_in(test, IBT_STATE_RESET, &info);
	ibt_qp_rc_attr_t *rc = &info.qp_transport.rc;
	ibt_adds_vect_t *av = &rc->rc_path.cep_adds_vect;
	u32 mtu = cached_port(test, pair_guid(0), near.port)->p_mtu;
	u32 step = SET(RESET_INIT), bad_index = first_bad_pkey_index(test);

	EXPECT_STATUS(test, ibt_modify_qp(qp, step, NULL, NULL), IBT_INVALID_PARAM);
	EXPECT_STEP(test, qp, step, IBT_CHAN_SRV_TYPE_INVALID, info.qp_trans = IBT_UD_SRV);
	EXPECT_STEP(test, qp, step, IBT_HCA_PORT_INVALID, rc->rc_path.cep_hca_port_num = 3);
	EXPECT_STEP(test, qp, step, IBT_PKEY_IX_ILLEGAL, rc->rc_path.cep_pkey_ix = bad_index);
	EXPECT_STEP(test, qp, step, IBT_SUCCESS, rc->rc_path_mtu = 99);

	step = SET(INIT_RTR);
	EXPECT_STEP(test, qp, step, IBT_HCA_PORT_MTU_EXCEEDED, rc->rc_path_mtu = mtu + 1);
	EXPECT_STEP(test, qp, step, IBT_HCA_PORT_MTU_EXCEEDED, rc->rc_path_mtu = 0);
	EXPECT_STEP(test, qp, step, IBT_INVALID_PARAM, rc->rc_rdma_ra_in = 255);
	EXPECT_STEP(test, qp, step, IBT_INVALID_PARAM, rc->rc_dst_qpn = BIT(24));
	EXPECT_STEP(test, qp, step, IBT_STATIC_RATE_INVALID, av->av_srate = 1);
	EXPECT_STEP(test, qp, step, IBT_SGID_INVALID, av->av_sgid_ix = 200);
	EXPECT_STEP(test, qp, step, IBT_SGID_INVALID, av->av_sgid_ix = 256);
	if (!pair_model) {
		EXPECT_STEP(test, qp, step, IBT_SGID_INVALID,
			    av->av_dgid = gid_of(0, 0xffffc0000202));
		EXPECT_STEP(test, qp, step, IBT_DEST_IP_GID_NOT_FOUND, av->av_dgid.gid_guid += 9);
	}
	EXPECT_STEP(test, qp, step, IBT_SUCCESS, av->av_send_grh = false);

	EXPECT_STEP(test, qp, SET(RTR_RTS), IBT_INVALID_PARAM, rc->rc_rdma_ra_out = 255);
	EXPECT_STEP(test, qp, SET(RTR_RTS), IBT_INVALID_PARAM, rc->rc_rnr_retry_cnt = 8);
	EXPECT_STEP(test, qp, SET(STATE), IBT_CHAN_STATE_INVALID, info.qp_state = IBT_STATE_RTS);
	EXPECT_STATE(test, qp, IBT_STATE_RTR);
	EXPECT_OK(test, ibt_free_qp(qp));
}

static void initializing_takes_rc_to_init_and_ud_to_rts(struct kunit *test)
{
	ibt_qp_info_t info, ud_info = { .qp_trans = IBT_UD_SRV, .qp_transport.ud = { 7, 9 } };
	ibt_qp_hdl_t rc, ud;

	NEED_UD(test);
	rc = rc_qp_in(test, IBT_STATE_RESET, &info);
	ud = make_qp(test, IBT_UD_RQP);
	EXPECT_OK(test, ibt_initialize_qp(rc, &info));
	KUNIT_EXPECT_EQ(test, info.qp_state, IBT_STATE_INIT);
	EXPECT_STATUS(test, ibt_initialize_qp(rc, &info), IBT_CHAN_STATE_INVALID);
	EXPECT_STATUS(test, ibt_initialize_qp(rc, &ud_info), IBT_CHAN_SRV_TYPE_INVALID);

	ud_info.qp_transport.ud.ud_port = near.port;
	EXPECT_OK(test, ibt_initialize_qp(ud, &ud_info));
	KUNIT_EXPECT_EQ(test, ud_info.qp_state, IBT_STATE_RTS);
	ud_info.qp_transport.ud.ud_qkey = 8;
	EXPECT_OK(test, ibt_modify_qp(ud, SET(QKEY), &ud_info, NULL));
	info = query_qp(test, ud)->qp_info;
	KUNIT_EXPECT_EQ(test, info.qp_transport.ud.ud_qkey, 8);
	KUNIT_EXPECT_EQ(test, (u32)info.qp_transport.ud.ud_sq_psn, 9);

	EXPECT_OK(test, ibt_free_qp(rc));
	EXPECT_OK(test, ibt_free_qp(ud));
}

static int claim_sqe(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
		     struct ib_qp_init_attr *init)
{
	attr->qp_state = IB_QPS_SQE;
	return 0;
}

/* rxe never enters SQE, so the test says that it has. */
static void ud_channel_recovers_from_sqe_alone(struct kunit *test)
{
	NEED_UD(test);
	EXPECT_STATUS(test, ibt_recover_ud_channel(near.rc), IBT_CHAN_SRV_TYPE_INVALID);
	EXPECT_STATUS(test, ibt_recover_ud_channel(near.ud), IBT_CHAN_STATE_INVALID);
	driver_ops()->query_qp = claim_sqe;
	EXPECT_STATE(test, near.ud, IBT_STATE_SQE);
	EXPECT_OK(test, ibt_recover_ud_channel(near.ud));
	driver_ops()->query_qp = real_ops.query_qp;
	EXPECT_STATE(test, near.ud, IBT_STATE_RTS);
}

static void remote_rights_are_refused_where_key_0_opens_all(struct kunit *test)
{
	static const u32 rights[] = { IBT_CEP_RDMA_RD, IBT_CEP_RDMA_WR, IBT_CEP_ATOMIC };
	ibt_rc_chan_alloc_args_t args = rc_args(&near);
	ibt_qp_info_t info = { .qp_trans = IBT_RC_SRV };
	ibt_channel_hdl_t chan;
	size_t i;

	NEED_RXE(test);
	for (i = 0; i < 2 * ARRAY_SIZE(rights); i++) {
		driver_ops()->driver_id = i % 2 ? RDMA_DRIVER_HFI1 : RDMA_DRIVER_QIB;
		args.rc_control = rights[i / 2];
		EXPECT_STATUS(test, ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL),
			      IBT_NOT_SUPPORTED);
	}

	args.rc_control = IBT_CEP_NO_FLAGS;
	ASSERT_OK(test, ibt_alloc_rc_channel(near.hca, 0, &args, &chan, NULL));
	info.qp_flags = IBT_CEP_RDMA_WR;
	EXPECT_STATUS(test, ibt_modify_qp(chan, IBT_CEP_SET_RDMA_W, &info, NULL),
		      IBT_NOT_SUPPORTED);
	EXPECT_OK(test, ibt_free_channel(chan));
}

/* rxe has no alternate paths, so these two keep the state of migration for it. */
static enum ib_mig_state mig_state;

static int modify_with_migration(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
				 struct ib_udata *udata)
{
	if (mask & IB_QP_PATH_MIG_STATE)
		mig_state = attr->path_mig_state == IB_MIG_REARM ? IB_MIG_ARMED : IB_MIG_MIGRATED;
	return 0;
}

static int query_with_migration(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
				struct ib_qp_init_attr *init)
{
	int err = real_ops.query_qp(qp, attr, mask, init);

	attr->path_mig_state = mig_state;
	return err;
}

static u8 timeout_in_use(struct kunit *test)
{
	return query_qp(test, near.rc)->qp_info.qp_transport.rc.rc_path.cep_timeout;
}

static void arm_with_timeout(struct kunit *test, u8 timeout)
{
	ibt_qp_info_t info = query_qp(test, near.rc)->qp_info;
	struct ibt_qp_rc_attr *rc = &info.qp_transport.rc;

	rc->rc_alt_path = rc->rc_path;
	rc->rc_alt_path.cep_timeout = timeout;
	rc->rc_alt_path.cep_adds_vect = (ibt_adds_vect_t){ .av_dlid = timeout };
	rc->rc_mig_state = IBT_STATE_REARMED;
	EXPECT_OK(test, ibt_modify_qp(near.rc, IBT_CEP_SET_ALT_PATH | IBT_CEP_SET_MIG,
				      &info, NULL));
}

static void query_gives_the_path_in_use_after_a_migration(struct kunit *test)
{
	struct ib_port_immutable *port = &ibt_hca_ib_device(near.hca)->port_data[1].immutable;
	ibt_qp_info_t forced = { .qp_trans = IBT_RC_SRV };
	u32 real_caps = port->core_cap_flags;
	const struct ibt_qp_rc_attr *rc;

	NEED_RXE(test);
	driver_ops()->modify_qp = modify_with_migration;
	driver_ops()->query_qp = query_with_migration;
	port->core_cap_flags = RDMA_CORE_PORT_IBA_IB;

	arm_with_timeout(test, 5);
	KUNIT_EXPECT_EQ(test, timeout_in_use(test), 18);
	mig_state = IB_MIG_MIGRATED;
	rc = &query_qp(test, near.rc)->qp_info.qp_transport.rc;
	KUNIT_EXPECT_EQ(test, rc->rc_path.cep_adds_vect.av_dlid, 5);
	KUNIT_EXPECT_EQ(test, rc->rc_alt_path.cep_hca_port_num, 0);

	arm_with_timeout(test, 6);
	KUNIT_EXPECT_EQ(test, timeout_in_use(test), 5);
	forced.qp_transport.rc.rc_mig_state = IBT_STATE_MIGRATED;
	EXPECT_OK(test, ibt_modify_qp(near.rc, IBT_CEP_SET_MIG, &forced, NULL));
	KUNIT_EXPECT_EQ(test, timeout_in_use(test), 6);
	port->core_cap_flags = real_caps;
}

static long wait_for_cm(struct job *job)
{
	ibtl_cm_wait_chan_private(job->data);
	return (long)ibtl_cm_get_chan_private(job->data);
}

static long clear_cm(struct job *job)
{
	ibtl_cm_set_chan_private(job->data, NULL);
	return 0;
}

static void cm_pointer_is_held_until_released(struct kunit *test)
{
	struct job *waiters[2], *clearer;

	NEED_UD(test);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_chan_type(near.rc), IBT_RC_SRV);
	KUNIT_EXPECT_EQ(test, ibtl_cm_get_chan_type(near.ud), IBT_UD_SRV);
	KUNIT_EXPECT_NULL(test, ibtl_cm_get_chan_private(near.rc));
	ibtl_cm_set_chan_private(near.rc, test);
	KUNIT_EXPECT_NULL(test, ibt_get_chan_private(near.rc));

	waiters[0] = start_job(test, wait_for_cm, near.rc);
	waiters[1] = start_job(test, wait_for_cm, near.rc);
	WAIT_FOR(test, is_asleep(waiters[0]) && is_asleep(waiters[1]));
	KUNIT_EXPECT_PTR_EQ(test, ibtl_cm_get_chan_private(near.rc), (void *)test);
	clearer = start_job(test, clear_cm, near.rc);
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(is_asleep(clearer)));
	KUNIT_EXPECT_FALSE(test, waiters[0]->done || waiters[1]->done);

	ibtl_cm_release_chan_private(near.rc);
	KUNIT_EXPECT_EQ(test, finish_job(test, waiters[0]), 0);
	KUNIT_EXPECT_EQ(test, finish_job(test, waiters[1]), 0);
}

static struct kunit_case channels_cases[] = {
	KUNIT_CASE(bad_queue_pairs_are_refused),
	KUNIT_CASE(remote_rights_are_refused_where_key_0_opens_all),
	KUNIT_CASE(query_gives_the_path_in_use_after_a_migration),
	KUNIT_CASE(bad_channels_are_refused),
	KUNIT_CASE(clones_take_after_their_originals),
	KUNIT_CASE(each_step_reads_its_fields),
	KUNIT_CASE_PARAM(move_is_made_or_changes_nothing, moves_gen_params),
	KUNIT_CASE(bad_values_are_refused),
	KUNIT_CASE(initializing_takes_rc_to_init_and_ud_to_rts),
	KUNIT_CASE(ud_channel_recovers_from_sqe_alone),
	KUNIT_CASE(cm_pointer_is_held_until_released),
	{}
};

PAIR_SUITE("ibtl_verbs_", channels);
