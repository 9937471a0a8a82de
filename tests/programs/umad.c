// SPDX-License-Identifier: GPL-2.0-only

#include "umad.h"

#define NODE_INFO	0x11
#define PERMISSIVE_LID	0xffff
#define DIRECTED_LIDS	32	/* where they stand in the MAD */

int open_node(const char *kind, int side, int flags)
{
	char path[32];

	sprintf(path, "/dev/infiniband/%s%d", kind, side);
	return open(path, O_RDWR | flags);
}

int open_port(int side)
{
	int fd = open_node("umad", side, O_NONBLOCK);

	REQUIRE(fd >= 0 && !ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	return fd;
}

static __u8 version_of(__u8 mgmt_class)
{
	return mgmt_class == CLASS_SA ? 2 : 1;
}

static bool is_smp(__u8 mgmt_class)
{
	return mgmt_class == CLASS_SMP || mgmt_class == CLASS_DIRECTED;
}

/* The SA's class gets RMPP. Returns the agent, or -1. */
int try_to_register(int fd, __u8 mgmt_class, __u64 methods)
{
	struct ib_user_mad_reg_req request = {
		.method_mask = { methods },
		.qpn = !is_smp(mgmt_class),
		.mgmt_class = mgmt_class,
		.mgmt_class_version = version_of(mgmt_class),
		.rmpp_version = mgmt_class == CLASS_SA,
	};

	return ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &request) ? -1 : (int)request.id;
}

int add_agent(int fd, __u8 mgmt_class, __u64 methods)
{
	int agent = try_to_register(fd, mgmt_class, methods);

	REQUIRE(agent >= 0);
	return agent;
}

/* With a new ID. It waits for no reply, and a directed route ends at its own port. */
void compose(struct message *message, int agent, int lid, __u8 mgmt_class, __u8 method)
{
	static __u32 last_tid;

	memset(message, 0, ONE_MAD);
	message->hdr.id = agent;
	message->hdr.lid = htobe16(lid);
	message->hdr.qpn = htobe32(!is_smp(mgmt_class));
	message->mad.base_version = 1;
	message->mad.mgmt_class = mgmt_class;
	message->mad.class_version = version_of(mgmt_class);
	message->mad.method = method;
	message->mad.tid = __atomic_add_fetch(&last_tid, 1, __ATOMIC_RELAXED);
	message->mad.attribute = htobe16(NODE_INFO);
	if (mgmt_class == CLASS_DIRECTED) {
		message->hdr.lid = PERMISSIVE_LID;
		memset((char *)&message->mad + DIRECTED_LIDS, 0xff, 4);
	}
}

short await(int fd, short events, int timeout_ms)
{
	struct pollfd waiter = { fd, events };

	REQUIRE(poll(&waiter, 1, timeout_ms) >= 0);
	return waiter.revents;
}

ssize_t receive(int fd, struct message *message)
{
	REQUIRE(await(fd, POLLIN, WAIT_MS));
	return read(fd, message, sizeof(*message));
}

int open_barrier(int side)
{
	int fd = open_port(side);

	REQUIRE(add_agent(fd, CLASS_UNCLAIMED, 0) == 0 && add_agent(fd, CLASS_DIRECTED, 0) == 1);
	return fd;
}

/*
 * ib_mad itself answers both requests. It takes in order what crosses the cable, and likewise
 * the directed routes that end at their own port.
 */
void pass_barrier(int fd, int side)
{
	struct message message;
	int agent;

	for (agent = 0; agent < 2; agent++) {
		compose(&message, agent, LID(!side), agent ? CLASS_DIRECTED : CLASS_UNCLAIMED, GET);
		message.hdr.timeout_ms = WAIT_MS;
		REQUIRE(write(fd, &message, ONE_MAD) == ONE_MAD);
		REQUIRE(receive(fd, &message) == ONE_MAD);
	}
}

long get_parameter(const char *path)
{
	FILE *file = fopen(path, "r");
	long value;

	REQUIRE(file && fscanf(file, "%ld", &value) == 1 && !fclose(file));
	return value;
}

void set_parameter(const char *path, long value)
{
	FILE *file = fopen(path, "w");

	REQUIRE(file && fprintf(file, "%ld", value) > 0 && !fclose(file));
}

/* ibtl makes its nodes a little later than ib_umad does. */
void set_near_plugged(bool plugged)
{
	int tries = 0;

	set_parameter("/sys/module/ibtl_subnet/parameters/hcas", plugged << NEAR | 1 << FAR);
	while (plugged && access("/dev/infiniband/umad0", F_OK))
		REQUIRE(tries++ < WAIT_MS && !poll(NULL, 0, 1));
}

/* Until it sleeps in a way that a signal would end. It must have only one call that does. */
void wait_until_asleep(pid_t task)
{
	char path[32], text[64] = "";
	int fd, tries = 0;

	sprintf(path, "/proc/%d/stat", task);
	fd = open(path, O_RDONLY);
	REQUIRE(fd >= 0);
	while (pread(fd, text, sizeof(text) - 1, 0) < 0 || !strstr(text, ") S "))
		REQUIRE(tries++ < WAIT_MS && !poll(NULL, 0, 1));
	close(fd);
}
