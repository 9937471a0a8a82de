/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the suites share. All that a test makes through it is undone afterwards,
 * also when an assertion ends the test early. It uses only the KUnit of 6.1.
 */
#ifndef IBTL_KUNIT_FIXTURE_H
#define IBTL_KUNIT_FIXTURE_H

#include <kunit/test.h>
#include <linux/iopoll.h>
#include <linux/kmsg_dump.h>
#include <linux/prandom.h>
#include <rdma/ib_mad.h>
#include <ibtl/ibtl.h>

#include "swhca/swhca.h"

#define GUID		0x0002c90300a10000ULL
#define OTHER_GUID	0x0002c90300b20000ULL
#define UNKNOWN_GUID	0x0002c90300ee0000ULL
#define NPKEYS		16
#define NGIDS		8

/* An event, as a handler got it. Expectations name the first three members. */
struct heard {
	u32 code;
	u32 port;
	u32 flags;
	u64 guid;
	ibt_hca_hdl_t handle;
	int order;		/* among the events of all listeners */
	void *object;		/* the channel, CQ or SRQ */
};

/* A client that records its events. */
struct listener {
	ibt_clnt_hdl_t clnt;
	struct heard heard[128];
	atomic_t count;		/* of entries that are complete */
	int checked;		/* by expect_events() */
	spinlock_t lock;
	u64 blocked_on;		/* the handler does not return from events of this HCA */
	wait_queue_head_t unblocked;
	void (*react)(struct listener *listener, const struct heard *event);
	void *data;
	struct list_head node;
};

/* A function that runs beside the test. */
struct job {
	struct work_struct work;
	long (*run)(struct job *job);
	void *data;
	struct task_struct *task;
	long result;
	bool stop;
	bool done;
	struct list_head node;
};

struct fixture {
	/* From fixture_init_open(): two InfiniBand ports, opened by a listener. */
	struct swhca *hca;
	struct listener *client;
	ibt_hca_hdl_t handle;

	struct swhca *hcas[80];
	int nhcas;
	struct device *device;	/* a root device, or NULL */
	struct list_head listeners;
	struct list_head jobs;
	struct kmsg_dump_iter log;
	char poll_ms[16];	/* to restore; tests start with the timer off */
};

int fixture_init(struct kunit *test);
int fixture_init_open(struct kunit *test);
void fixture_let_go(struct kunit *test);
void fixture_exit(struct kunit *test);

#define IBTL_SUITE(suite, init_fn) NAMED_SUITE("ibtl_", suite, init_fn)
#define NAMED_SUITE(prefix, suite, init_fn)			\
static struct kunit_suite suite##_suite = {			\
	.name = prefix #suite,					\
	.init = init_fn,					\
	.exit = fixture_exit,					\
	.test_cases = suite##_cases,				\
};								\
kunit_test_suite(suite##_suite)

/* For KUNIT_CASE_PARAM(fn, table_gen_params), from an array of structs with a name. */
#define NAMED_PARAMS(table)						\
static void table##_name(const typeof(table[0]) *row, char *desc)	\
{									\
	strscpy(desc, row->name, KUNIT_PARAM_DESC_SIZE);		\
}									\
KUNIT_ARRAY_PARAM(table, table, table##_name)

#define WAIT_US (20 * USEC_PER_SEC)
#define COMES_TRUE(condition)							\
({										\
	bool __held;								\
										\
	!read_poll_timeout((bool), __held, __held, 1000, WAIT_US, false, condition);\
})
#define WAIT_FOR(test, condition) \
	KUNIT_ASSERT_TRUE_MSG(test, COMES_TRUE(condition), "never came true: %s", #condition)

#define EXPECT_STATUS(test, call, want) \
	KUNIT_EXPECT_STREQ(test, ibt_status_name(call), ibt_status_name(want))
#define EXPECT_OK(test, call) EXPECT_STATUS(test, call, IBT_SUCCESS)
#define ASSERT_OK(test, call) KUNIT_ASSERT_STREQ(test, ibt_status_name(call), "IBT_SUCCESS")

void seed_random(struct kunit *test, struct rnd_state *random);

struct swhca *make_hca(struct kunit *test, struct swhca_config config);
void plug(struct kunit *test, struct swhca *hca);
struct swhca *plug_hca(struct kunit *test, u64 guid);
ibt_hca_hdl_t plug_and_open(struct kunit *test, struct swhca *hca);
u64 guid_of(struct swhca *hca);
void set_state(struct swhca *hca, u32 port, enum ib_port_state state);

struct listener *listen_as(struct kunit *test, ibt_clnt_class_t class);
ibt_status_t try_listen_as(struct kunit *test, ibt_clnt_class_t class, struct listener **listener);
void listener_handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev);
ibt_hca_hdl_t open_hca(struct kunit *test, struct listener *listener, u64 guid);
void block_on(struct listener *listener, u64 guid);
const struct heard *next_event(struct kunit *test, struct listener *listener);
void expect_events(struct kunit *test, struct listener *listener, struct swhca *hca,
		   const struct heard *want, int count);

/* The listener hears these events, and no more. */
#define EXPECT_EVENTS(test, listener, hca, ...)					\
	expect_events(test, listener, hca, (struct heard[]){ __VA_ARGS__ },	\
		      sizeof((struct heard[]){ __VA_ARGS__ }) / sizeof(struct heard))
#define EXPECT_NO_EVENT(test, listener, hca) expect_events(test, listener, hca, NULL, 0)

struct job *start_job(struct kunit *test, long (*run)(struct job *job), void *data);
long finish_job(struct kunit *test, struct job *job);
bool is_asleep(struct job *job);
long unregister_job(struct job *job);

void refresh(struct kunit *test, ibt_hca_hdl_t handle);
struct ibt_port_ext port_ext(struct kunit *test, ibt_hca_hdl_t handle, u32 port);
ibt_hca_portinfo_t *cached_port(struct kunit *test, u64 guid, u32 port);
bool is_active(ibt_hca_hdl_t handle, u32 port);

static inline int queries(struct swhca *hca, u32 port)
{
	return atomic_read(&hca->ports[port].queries);
}

static inline ib_gid_t gid_of(u64 prefix, u64 guid)
{
	return (ib_gid_t){ .gid_prefix = prefix, .gid_guid = guid };
}

/* files.c */
ssize_t read_file(const char *path, char *buf, size_t size);
int write_file(const char *path, const char *text);
int count_log_lines(struct kunit *test, const char *text);
void set_poll_ms(struct kunit *test, const char *value);
const char *hca_dir(struct kunit *test, u64 guid);
const char *hca_file(struct kunit *test, u64 guid, const char *name);

#define POLL_MS_FILE "/sys/module/ibtl/parameters/poll_ms"

#endif /* IBTL_KUNIT_FIXTURE_H */
