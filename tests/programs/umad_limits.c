// SPDX-License-Identifier: GPL-2.0-only
/* umad_limits sends|queue|bytes|memory: meets that limit of ibtl_umad, as it is set now. */

#include "umad.h"

#define PARAMETERS	"/sys/module/ibtl_umad/parameters/"
#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define LARGEST		(128 << 20)
#define LONG_MAD	4000

static int near, far, barriers[2];

/* Returns how many were taken. */
static long write_until_refused(int agent, int lid, __u8 mgmt_class, size_t len, int timeout_ms)
{
	struct message message;
	long count;

	for (count = 0; ; count++) {
		compose(&message, agent, lid, mgmt_class, GET);
		message.hdr.timeout_ms = timeout_ms;
		message.hdr.retries = timeout_ms == FOREVER_MS ? 1000 : 0;
		message.mad.rmpp_flags = len > MAD_SIZE;
		if (write(near, &message, HDR_SIZE + len) < 0)
			break;
	}
	REQUIRE(errno == ENOBUFS);
	return count;
}

static long count_unread(int fd)
{
	struct message message;
	long count = 0;

	while (read(fd, &message, sizeof(message)) > 0)
		count++;
	REQUIRE(errno == EAGAIN);
	return count;
}

static void sends(void)
{
	long limit = get_parameter(PARAMETERS "max_sends");
	__u32 id = add_agent(near, CLASS_PLAIN, 0);
	struct message message;

	REQUIRE(write_until_refused(id, ABSENT_LID, CLASS_PLAIN, MAD_SIZE, FOREVER_MS) == limit);
	REQUIRE(!ioctl(near, IB_USER_MAD_UNREGISTER_AGENT, &id));

	/* An outcome counts until it is read. */
	id = add_agent(near, CLASS_PLAIN, 0);
	REQUIRE(write_until_refused(id, ABSENT_LID, CLASS_PLAIN, MAD_SIZE, 1) == limit);
	REQUIRE(receive(near, &message) > 0 && message.hdr.status == ETIMEDOUT);
	REQUIRE(write_until_refused(id, ABSENT_LID, CLASS_PLAIN, MAD_SIZE, 1) == 1);
}

static void settle(void)
{
	int trip;

	for (trip = 0; trip < 4; trip++)
		pass_barrier(barriers[trip & 1], trip & 1);
}

static void flood(int agent, __u8 mgmt_class, size_t len, long count)
{
	struct message message;

	while (count--) {
		compose(&message, agent, LID(FAR), mgmt_class, SEND);
		message.mad.rmpp_flags = len > MAD_SIZE;
		REQUIRE(write(near, &message, HDR_SIZE + len) > 0);
		/* The wire loses what the far port has no buffer for. */
		if (len > MAD_SIZE || !(count % 64))
			settle();
	}
}

static void queue(void)
{
	long limit = get_parameter(PARAMETERS "max_queued");
	int agent = add_agent(near, CLASS_PLAIN, 0);
	struct message message;

	add_agent(far, CLASS_PLAIN, 1 << SEND);
	flood(agent, CLASS_PLAIN, MAD_SIZE, limit + 50);

	/* A full file still gets its replies. */
	compose(&message, 0, LID(NEAR), CLASS_PLAIN, GET);
	message.hdr.timeout_ms = WAIT_MS;
	REQUIRE(write(far, &message, ONE_MAD) == ONE_MAD);
	settle();
	REQUIRE(count_unread(far) == limit + 1);
	/* These are for the close to free. */
	flood(agent, CLASS_PLAIN, MAD_SIZE, 50);
	REQUIRE(await(far, POLLIN, 0));
}

static void bytes(void)
{
	struct message *huge = mmap(NULL, 2 * LARGEST, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	long fitting = get_parameter(PARAMETERS "max_bytes") / LONG_MAD;
	int agent = add_agent(near, CLASS_SA, 1 << GET);
	struct message message;

	REQUIRE(huge != MAP_FAILED);
	compose(huge, agent, LID(FAR), CLASS_SA, SEND);
	huge->mad.rmpp_flags = RMPP_ACTIVE;
	FAILS_WITH(write(near, huge, HDR_SIZE + LARGEST + 1), EMSGSIZE);

	add_agent(far, CLASS_SA, 1 << SEND);
	flood(agent, CLASS_SA, LONG_MAD, fitting + 3);

	/* A reply for which there is no room reads as a timeout. */
	compose(&message, 0, LID(NEAR), CLASS_SA, GET);
	message.hdr.timeout_ms = WAIT_MS;
	REQUIRE(write(far, &message, ONE_MAD) == ONE_MAD && receive(near, &message) == ONE_MAD);
	message.mad.method |= RESPONSE;
	message.mad.rmpp_flags = RMPP_ACTIVE;
	REQUIRE(write(near, &message, HDR_SIZE + LONG_MAD) > 0);
	settle();
	for (long i = 0; i < fitting; i++)
		REQUIRE(read(far, &message, sizeof(message)) == HDR_SIZE + LONG_MAD);
	REQUIRE(receive(far, &message) > 0 && message.hdr.status == ETIMEDOUT);

	REQUIRE(write_until_refused(agent, ABSENT_LID, CLASS_SA, LONG_MAD, FOREVER_MS) == fitting);
}

/* Returns whether all went well. */
static bool whole_life(void)
{
	int fd = open_node("umad", NEAR, O_NONBLOCK);
	struct message message;
	bool well;

	compose(&message, 0, ABSENT_LID, CLASS_SA, GET);
	message.mad.rmpp_flags = RMPP_ACTIVE;
	well = fd >= 0 && !ioctl(fd, IB_USER_MAD_ENABLE_PKEY) &&
	       !try_to_register(fd, CLASS_SA, 0) && write(fd, &message, HDR_SIZE + 500) > 0;
	REQUIRE(well || errno == ENOMEM);
	close(fd);
	return well;
}

/* Fails each allocation in turn. What is left of the count shows when there was none to fail. */
static void memory(void)
{
	int control = open(FAIL_NTH, O_RDWR), nth, failures = 0;
	char left[16] = "0";

	for (nth = 1; left[0] == '0'; nth++) {
		REQUIRE(dprintf(control, "%d", nth) > 0);
		failures += !whole_life();
		REQUIRE(pread(control, left, sizeof(left), 0) > 0 && write(control, "0", 1) == 1);
	}
	REQUIRE(failures >= 8 && whole_life());
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	near = open_port(NEAR);
	far = open_port(FAR);
	barriers[NEAR] = open_barrier(NEAR);
	barriers[FAR] = open_barrier(FAR);

	if (!strcmp(argv[1], "sends"))
		sends();
	else if (!strcmp(argv[1], "queue"))
		queue();
	else if (!strcmp(argv[1], "bytes"))
		bytes();
	else if (!strcmp(argv[1], "memory"))
		memory();
	else
		errx(2, "no such limit: %s", argv[1]);
	return 0;
}
