// SPDX-License-Identifier: GPL-2.0-only
/*
 * umad_threads SEED ROUNDS: many threads use one file and its issm, until the device goes under
 * them. The far side echoes. Each message must be whole, and each errno one that the race explains.
 * Threads replace the agents at random, all but one, which must get an outcome for each request.
 */

#include <pthread.h>
#include <stdatomic.h>

#include "umad.h"

#define THREADS		8
#define ECHOES_A_ROUND	60
#define LONG_MAD	1000
#define WINDOW		16
#define STEADY_AGENT	4

/*
 * How many more requests may be sent before the far side reads one. Without this bound, a slow
 * machine's far side falls ever further behind, until each reply comes after its agent has gone.
 */
static atomic_int credits = WINDOW;

static atomic_int echoes, timeouts;
static atomic_int outstanding;	/* requests of the steady agent */
static atomic_bool draining, removing, finished;
static atomic_int sleepers[2];	/* their thread IDs */
static int shared;

static __u8 pattern(const struct mad *mad, size_t at)
{
	return mad->tid * 7 + at;
}

static void *echo(void *unused)
{
	int fd = open_port(FAR);
	struct message message;
	ssize_t size;

	add_agent(fd, CLASS_SA, 1 << GET);
	while (!finished) {
		size = await(fd, POLLIN, 100) ? read(fd, &message, sizeof(message)) : 0;
		/* Replacing an agent cancels requests, whose credits would never come back. */
		if (!size)
			credits = WINDOW;
		if (size <= 0 || message.hdr.status)
			continue;
		credits++;
		message.mad.method |= RESPONSE;
		/* A request that was sent again may come while its first reply is under way. */
		REQUIRE(write(fd, &message, size) == size || errno == EINVAL);
	}
	close(fd);
	return unused;
}

static void send_request(unsigned int choice)
{
	size_t at, len = choice & 4 ? LONG_MAD : MAD_SIZE;
	struct message message;
	int agent = choice & 3;

	/* Counted before the look at draining, so that play_round() cannot miss it. */
	if (!(choice & 0xc0)) {
		outstanding++;
		if (draining)
			outstanding--;
		else
			agent = STEADY_AGENT;
	}
	if (choice & 0x38)
		credits--;

	compose(&message, agent, choice & 0x38 ? LID(FAR) : ABSENT_LID, CLASS_SA, GET);
	message.hdr.timeout_ms = choice & 0x38 ? 2000 : 1;
	message.mad.rmpp_flags = len > MAD_SIZE;
	for (at = 0; at < len - offsetof(struct mad, data); at++)
		message.mad.data[at] = pattern(&message.mad, at);
	REQUIRE(write(shared, &message, HDR_SIZE + len) > 0 ||
		(errno == EIO && agent != STEADY_AGENT));
}

static void take_reply(size_t room)
{
	struct message message;
	ssize_t size = await(shared, POLLIN, 10) ? read(shared, &message, room) : 0;
	size_t at;

	REQUIRE(size >= 0 || errno == EAGAIN || (errno == ENOSPC && room == ONE_MAD) ||
		(errno == EIO && removing));
	if (size <= 0)
		return;
	if (message.hdr.id == STEADY_AGENT)
		REQUIRE(outstanding-- > 0);
	if (message.hdr.status) {
		REQUIRE(message.hdr.status == ETIMEDOUT);
		timeouts++;
		return;
	}

	REQUIRE(size == ONE_MAD || size == HDR_SIZE + LONG_MAD);
	REQUIRE(message.hdr.length == size && message.mad.method == (GET | RESPONSE));
	for (at = 0; at < size - offsetof(struct message, mad.data); at++)
		REQUIRE(message.mad.data[at] == pattern(&message.mad, at));
	echoes++;
}

static void replace_agent(__u32 id)
{
	if (ioctl(shared, IB_USER_MAD_UNREGISTER_AGENT, &id))
		REQUIRE(errno == EINVAL);
	else
		REQUIRE(try_to_register(shared, CLASS_SA, 0) >= 0 || (errno == EPIPE && removing));
}

static void visit(const char *kind, int side)
{
	int fd = open_node(kind, side, O_NONBLOCK);

	REQUIRE(fd >= 0 || errno == EAGAIN || ((errno == ENXIO || errno == ENOENT) && removing));
	close(fd);
}

static void *work(void *seed)
{
	while (await(shared, POLLOUT, 0) != POLLERR) {
		unsigned int choice = rand_r(seed) >> 4;

		/* Agents are replaced in step with the requests, so that some outlive their own. */
		switch (credits > 0 ? rand_r(seed) % 32 : -1) {
		case 0:
			replace_agent(choice & 3);
			break;
		case 1:
			visit(choice & 1 ? "issm" : "umad", choice >> 1 & 1);
			break;
		case 2 ... 9:
			send_request(choice);
			break;
		default:
			take_reply(choice & 1 ? ONE_MAD : sizeof(struct message));
		}
	}
	return NULL;
}

static void *sleep_in_read(void *unused)
{
	int fd = open_node("umad", NEAR, 0);
	struct message message;

	sleepers[0] = gettid();
	FAILS_WITH(read(fd, &message, sizeof(message)), EIO);
	close(fd);
	return unused;
}

static void *sleep_in_open(void *unused)
{
	int fd = open_node("issm", NEAR, 0);

	sleepers[1] = gettid();
	FAILS_WITH(open_node("issm", NEAR, 0), ENXIO);
	close(fd);
	return unused;
}

static void play_round(void)
{
	int i, tries = 0, goal = echoes + 1 + random() % (2 * ECHOES_A_ROUND);
	pthread_t threads[THREADS + 2];
	unsigned int seeds[THREADS];

	shared = open_port(NEAR);
	for (i = 0; i <= STEADY_AGENT; i++)
		add_agent(shared, CLASS_SA, 0);
	for (i = 0; i < 2; i++) {
		sleepers[i] = 0;
		REQUIRE(!pthread_create(&threads[THREADS + i], NULL,
					i ? sleep_in_open : sleep_in_read, NULL));
		while (!sleepers[i])
			REQUIRE(tries++ < WAIT_MS && !poll(NULL, 0, 1));
		wait_until_asleep(sleepers[i]);
	}
	for (i = 0; i < THREADS; i++) {
		seeds[i] = random();
		REQUIRE(!pthread_create(&threads[i], NULL, work, &seeds[i]));
	}

	while (echoes < goal || !timeouts)
		REQUIRE(tries++ < WAIT_MS && !poll(NULL, 0, 1));
	draining = true;
	while (outstanding)
		REQUIRE(tries++ < WAIT_MS && !poll(NULL, 0, 1));

	removing = true;
	set_near_plugged(false);
	for (i = 0; i < THREADS + 2; i++)
		pthread_join(threads[i], NULL);
	removing = false;
	draining = false;

	set_near_plugged(true);
	close(shared);
}

int main(int argc, char **argv)
{
	pthread_t far;
	int round;

	REQUIRE(argc == 3 && !pthread_create(&far, NULL, echo, NULL));
	srandom(atoi(argv[1]));
	for (round = 0; round < atoi(argv[2]); round++)
		play_round();
	finished = true;
	pthread_join(far, NULL);
	printf("seed %s: %d echoes, %d timeouts\n", argv[1], echoes, timeouts);
	return 0;
}
