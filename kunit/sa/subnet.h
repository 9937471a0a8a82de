/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The two HCAs of the software subnet, with an endpoint on each. Either opensm or the responder is
 * on the first. Under opensm the LMC is 1, both are full members of 0x7fff and 5, and in 6 the
 * second is a limited member.
 */
#ifndef IBTL_KUNIT_SA_SUBNET_H
#define IBTL_KUNIT_SA_SUBNET_H

#include "fixture/pair.h"
#include "sa/responder.h"

#define SID 0x5566778899ULL

extern struct endpoint ends[SUBNET_SIDES];
extern ibt_clnt_hdl_t clnt;

int opensm_init(struct kunit *test);
int responder_init(struct kunit *test);
void subnet_exit(struct kunit *test);

#define OPENSM_SUITE(suite)	IBTL_SUITE_ON(suite, opensm_init, subnet_exit)
#define RESPONDER_SUITE(suite)	IBTL_SUITE_ON(suite, responder_init, subnet_exit)

static inline ib_gid_t gid_at(u32 side)
{
	return gid_of(IB_GID_DEFAULT_PREFIX, SUBNET_PORT_GUID(side));
}

static inline bool is_same_gid(ib_gid_t a, ib_gid_t b)
{
	return !memcmp(&a, &b, sizeof(a));
}

/* A group that a full member can create. */
static inline ibt_mcg_attr_t group(u64 number)
{
	return (ibt_mcg_attr_t){
		.mc_mgid = gid_of(0xff12000000000000ULL, number),
		.mc_qkey = ENDPOINT_QKEY,
		.mc_pkey = IB_PKEY_DEFAULT_FULL,
		.mc_join_state = IB_MC_JSTATE_FULL,
	};
}

static inline ibt_status_t leave(u32 side, const ibt_mcg_attr_t *attr)
{
	return ibt_leave_mcg(gid_at(side), attr->mc_mgid, gid_of(0, 0), attr->mc_join_state);
}

/* From the second HCA to the first. */
ibt_status_t get_path(ibt_path_info_t *path);
ibmf_saa_handle_t open_session(struct kunit *test, u32 side,
			       ibmf_saa_subnet_event_args_t *events);

/* What bash prints, with the functions of tests/guest/subnet.sh. Good until the next call. */
__printf(2, 3) const char *run(struct kunit *test, const char *format, ...);
void start_opensm(struct kunit *test);
void stop_opensm(struct kunit *test);
void replug_cable(struct kunit *test);

/* A service, not yet bound, that accepts with an endpoint's channel. SID has the next ID too. */
ibt_srv_hdl_t serve(struct kunit *test, ib_svc_id_t *sid);
void connect_on(struct kunit *test, u32 side, ibt_path_info_t *path, void *data, u8 len);

/* What handlers have heard, as words. */
__printf(1, 2) void note(const char *format, ...);
int times_heard(const char *word);
void forget_heard(void);

#endif /* IBTL_KUNIT_SA_SUBNET_H */
