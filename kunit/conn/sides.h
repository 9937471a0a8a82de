/* SPDX-License-Identifier: GPL-2.0-only */
/* On the pair of rxe devices: a client at near, and a server at far that is bound to SID. */
#ifndef IBTL_KUNIT_CONN_SIDES_H
#define IBTL_KUNIT_CONN_SIDES_H

#include <rdma/ib_cm.h>

#include "fixture/pair.h"

#define SID		0x1122334455ULL
#define NEAR_IP		0xc0000201
#define FAR_IP		0xc0000202
#define EVENT_TYPES	(IBT_CM_EVENT_FAILURE + 1)

/* It writes down its events, such as "REQ EST CLOSED(2) ", and answers as it is told to. */
struct side {
	struct endpoint *ep;
	ibt_channel_hdl_t chan;		/* in INIT at first; the fixture frees it */

	ibt_cm_status_t answers[EVENT_TYPES];
	u8 answer_len;			/* of the pattern */
	u32 blocked_in;			/* an event, whose handler waits while this names it */
	void (*react)(struct side *side, ibt_cm_event_t *event, ibt_cm_return_args_t *ret);
	ibt_status_t status;		/* for that function */

	char text[256];
	ibt_cm_event_t events[EVENT_TYPES];	/* the last of each type */
	u8 data[EVENT_TYPES][IBT_MAX_PRIV_DATA_SZ];
	atomic_t running;
};

extern struct side client, server;
extern ibt_clnt_hdl_t clnt;
extern ibt_srv_hdl_t service;
extern ibt_path_info_t path;		/* from near to the service */
extern ibt_chan_open_args_t open_args;
extern ibt_chan_open_flags_t open_flags;
extern ibt_rc_returns_t returns;
extern u8 returned[IBT_MAX_PRIV_DATA_SZ];
extern u8 pattern[256];			/* no byte is 0 */

int sides_init(struct kunit *test);
void sides_exit(struct kunit *test);

#define CONN_SUITE(suite) PAIR_SUITE_ON("ibtl_", suite, sides_init, sides_exit, pair_suite_exit)
#define CONN_TORTURE_SUITE(suite) \
	PAIR_SUITE_ON("torture_", suite, sides_init, sides_exit, pair_suite_exit)

ibt_cm_status_t side_handler(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret, void *buf,
			     ibt_priv_data_len_t room);
void renew_sides(struct kunit *test);
void note(struct side *side, const char *word);
bool has_heard(struct side *side, const char *text);

#define EXPECT_HEARD(test, side, want)				\
do {								\
	(void)COMES_TRUE(has_heard(side, want));		\
	KUNIT_ASSERT_STREQ(test, (char *)(side)->text, want);	\
} while (0)

/* The event brought the whole field: @len bytes of the pattern, and then zeros. */
void expect_data(struct kunit *test, struct side *side, u32 event, u8 len, u8 size);

static inline ibt_ip_addr_t ipv4(u32 address)
{
	return (ibt_ip_addr_t){ .family = AF_INET, .un.ip4addr = htonl(address) };
}

static inline ib_gid_t ipv4_gid(u32 address)
{
	return gid_of(0, 0xffff00000000ULL | address);
}

static inline void *session_of(struct side *side, u32 event)
{
	return side->events[event].cm_session_id;
}

ibt_status_t find_path(ibt_ip_addr_t from, ibt_ip_addr_t to, ibt_path_info_t *found);
ibt_status_t open_blocking(void);
ibt_status_t open_nonblocking(void);
ibt_status_t close_side(struct side *side, ibt_execution_mode_t mode, u8 *how);
ibt_status_t accept_later(void);
void establish(struct kunit *test);
void exchange_data(struct kunit *test);
u32 state_of(struct kunit *test, ibt_channel_hdl_t chan);
const char *cm_file(struct kunit *test, const char *name);

/* Repeats each message so often, 67 ms apart, and has a time-wait to match. */
void be_quick(u32 retries);

/* wire.c */
void watch_the_wire(void);
void leave_the_wire(void);
/* Loses the next @count messages of this kind, from either side. */
void drop(__be16 attr_id, int count);
int still_to_drop(__be16 attr_id);
void drop_at_random(u32 one_in);

/* Sends the CM at far a MAD that no CM made. */
void prepare_forging(struct kunit *test);
void forge(struct kunit *test, const void *mad);
void last_message(__be16 attr_id, void *mad);

#endif /* IBTL_KUNIT_CONN_SIDES_H */
