/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture of the suites for management datagrams: the subnet with both ports active,
 * and clients of ibmf that record what they get. Tests run one at a time.
 */
#ifndef IBTL_KUNIT_AGENT_H
#define IBTL_KUNIT_AGENT_H

#include <ibtl/ibmf.h>

#include "subnet/subnet.h"
#include "fixture/fixture.h"

#define NEAR		0
#define FAR		1
#define DEFAULT_QP	IBMF_QP_HANDLE_DEFAULT
#define SEQ		IBMF_MSG_TRANS_FLAG_SEQ
#define RMPP		IBMF_MSG_TRANS_FLAG_RMPP

/* A class with no header of its own, and no agent in the kernel. */
#define PLAIN_CLASS	0x09
#define PLAIN		VENDOR_09_MANAGER_AGENT
#define PLAIN_DATA	232

struct agent {
	ibmf_handle_t hdl;
	void (*react)(struct agent *agent, ibmf_msg_t *msg);	/* gets each unsolicited message */
	void (*on_offline)(struct agent *agent);
	long result;			/* for those two */
	bool blocked;			/* message callbacks do not go on */

	atomic_t entered;		/* message callbacks */
	atomic_t received;		/* those that have ended, of each kind */
	atomic_t outcomes;
	atomic_t offline;

	ibmf_msg_t *kept[64];		/* by keep(); the fixture frees them */
	atomic_t nkept;
	struct list_head packets;
};

/* A message with its send buffers. */
struct packet {
	ibmf_msg_t *msg;
	struct list_head node;
	struct agent *agent;
	ibmf_retrans_t retrans;
	struct ib_mad_hdr hdr;
	u8 data[];
};

int agents_init(struct kunit *test);
void agents_exit(struct kunit *test);
void unregister_agents(struct kunit *test);

#define MAD_SUITE(suite) MAD_SUITE_ON(suite, agents_init, agents_exit, NULL)
#define MAD_SUITE_ON(suite, init_fn, exit_fn, suite_exit_fn)	\
static struct kunit_suite suite##_suite = {			\
	.name = "ibtl_" #suite,					\
	.init = init_fn,					\
	.exit = exit_fn,					\
	.suite_exit = suite_exit_fn,				\
	.test_cases = suite##_cases,				\
};								\
kunit_test_suite(suite##_suite)

#define EXPECT_MF(test, call, want)	KUNIT_EXPECT_EQ(test, (int)(call), want)
#define ASSERT_MF(test, call)		KUNIT_ASSERT_EQ(test, (int)(call), IBMF_SUCCESS)

int try_join(u64 guid, u32 type, u32 flags, struct agent **agent);
int try_join_as_agent(const struct ibmf_agent_info *info, u32 flags, struct agent **agent);
struct agent *join(struct kunit *test, u32 side, u32 type, u32 flags);
struct agent *serve(struct kunit *test, struct agent *agent, typeof(agent->react) react);
void set_blocked(struct agent *agent, bool blocked);

/* Ways to react. echo() answers with the request's own data. */
void keep(struct agent *agent, ibmf_msg_t *msg);
void discard(struct agent *agent, ibmf_msg_t *msg);
void echo(struct agent *agent, ibmf_msg_t *msg);
ibmf_msg_t *kept(struct kunit *test, struct agent *agent, int index);

/* A Get with a new ID, to the far side. Its data is a pattern, led by any class header. */
struct packet *make_packet(struct kunit *test, struct agent *from, u8 mgmt_class, size_t len);
int send_and_wait(struct packet *packet, u32 flags);
int send_with_callback(struct packet *packet, u32 flags);
void expect_echo(struct kunit *test, const struct packet *packet, size_t offset);

/* Returns once the far side has dealt with all that the near side has sent. */
void drain_wire(struct kunit *test);

/* Each side's MADs on the wire. The near side's with a number in @lost are lost. */
extern atomic_t on_wire[SUBNET_SIDES];
void lose(unsigned long lost);

static inline const struct ib_mad_hdr *received_hdr(const ibmf_msg_t *msg)
{
	return (void *)msg->im_msgbufs_recv.im_bufs_mad_hdr;
}

#endif /* IBTL_KUNIT_AGENT_H */
