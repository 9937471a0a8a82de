// SPDX-License-Identifier: GPL-2.0-only
/* The part of umad_compare that is too rare for chance, or needs a second process. */

#include <signal.h>
#include <sys/wait.h>

#include "compare.h"

#define IS_SM 0x2

static void note_sm_bit(void)
{
	FILE *file = fopen("/sys/class/infiniband/swhca0/ports/1/cap_mask", "r");
	unsigned int mask;

	REQUIRE(file && fscanf(file, "%x", &mask) == 1 && !fclose(file));
	note("the SM bit", mask & IS_SM);
}

static void ignore(int signal)
{
	(void)signal;
}

static long open_issm(int inherited)
{
	close(inherited);
	return open_node("issm", NEAR, 0) < 0 ? -1 : 0;
}

static long read_one(int fd)
{
	struct message message;

	return read(fd, &message, sizeof(message)) < 0 ? -1 : 0;
}

/* Returns once the child sleeps in that call. Its exit status is the errno. */
static pid_t start_waiter(long (*call)(int fd), int fd)
{
	pid_t child = fork();

	REQUIRE(child >= 0);
	if (!child) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
		_exit(call(fd) ? errno : 0);
	}
	wait_until_asleep(child);
	return child;
}

static void note_end(const char *what, pid_t child, int signal)
{
	int status;

	REQUIRE(!kill(child, signal) && waitpid(child, &status, 0) == child);
	errno = WEXITSTATUS(status);
	note(what, errno ? -1 : WTERMSIG(status));
}

static void busy_issm(void)
{
	int fd = open_node("issm", NEAR, O_NONBLOCK);
	pid_t child;
	char byte;

	REQUIRE(fd >= 0);
	note_sm_bit();
	note("a second issm", open_node("issm", NEAR, O_NONBLOCK));
	note("the other port's", close(open_node("issm", FAR, O_NONBLOCK)));
	note("read issm", read(fd, &byte, 1));
	note("write issm", write(fd, "", 1));
	note("ioctl issm", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	note("seek issm", lseek(fd, 0, SEEK_SET));
	note("poll issm", await(fd, POLLIN | POLLOUT, 0));

	note_end("issm, interrupted", start_waiter(open_issm, fd), SIGUSR1);
	note_end("issm, killed", start_waiter(open_issm, fd), SIGKILL);
	note_sm_bit();
	child = start_waiter(open_issm, fd);
	close(fd);
	note_end("issm, in its turn", child, 0);
	note_sm_bit();
}

static void waiting_reader(void)
{
	int fd = open_port(NEAR), agent = add_agent(fd, CLASS_PLAIN, 0);
	struct message message;
	pid_t child;

	REQUIRE(!fcntl(fd, F_SETFL, 0));
	note("seek", lseek(fd, 0, SEEK_SET));
	note("pread", pread(fd, &message, sizeof(message), 0));
	note_end("read, interrupted", start_waiter(read_one, fd), SIGUSR1);
	note_end("read, killed", start_waiter(read_one, fd), SIGKILL);

	child = start_waiter(read_one, fd);
	compose(&message, agent, LID(FAR), CLASS_PLAIN, GET);
	message.hdr.timeout_ms = WAIT_MS;
	note("write", write(fd, &message, ONE_MAD));
	note_end("read, woken", child, 0);
	close(fd);
}

static void long_message(void)
{
	int near = open_port(NEAR), far = open_port(FAR);
	struct message message = {};

	add_agent(far, CLASS_SA, 1 << GET);
	compose(&message, add_agent(near, CLASS_SA, 0), LID(FAR), CLASS_SA, GET);
	message.mad.rmpp_flags = RMPP_ACTIVE;
	note("write", write(near, &message, sizeof(message)));
	note("poll", await(far, POLLIN, WAIT_MS));
	note("read", read(far, &message, sizeof(message) - 1));
	note("its length", message.hdr.length);
	note("read", read(far, &message, sizeof(message)));
	close(near);
	close(far);
}

static void all_the_agents(void)
{
	int fd = open_port(NEAR);
	__u32 id = 7;

	while (note("one more agent", try_to_register(fd, CLASS_PLAIN, 0)) >= 0)
		;
	note("unregister", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	note("one more agent", try_to_register(fd, CLASS_PLAIN, 0));
	close(fd);
}

static void use_removed(int fd, const struct message *message)
{
	struct ib_user_mad_reg_req2 request = { .qpn = 1 };
	__u32 id = 0;

	note("poll, removed", await(fd, POLLIN | POLLOUT, 0));
	note("read, removed", read_one(fd));
	note("write, removed", write(fd, message, ONE_MAD));
	note("register, removed", try_to_register(fd, CLASS_PLAIN, 0));
	note("register2, removed", ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request));
	note("unregister, removed", ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	note("enable_pkey, removed", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
}

static long poll_for_error(int fd)
{
	errno = EPROTO;
	return await(fd, POLLIN, WAIT_MS) != POLLERR;
}

/* One file has a reply to read and a request in flight. The old files stay dead. */
static void pull_the_card(void)
{
	int busy = open_port(NEAR), idle = open_port(NEAR), issm = open_node("issm", NEAR, 0), lid;
	int agent = add_agent(busy, CLASS_PLAIN, 1 << GET);
	struct message message;
	pid_t child;

	for (lid = LID(FAR); lid <= LID(FAR) + 1; lid++) {
		compose(&message, agent, lid, CLASS_PLAIN, GET);
		message.hdr.timeout_ms = FOREVER_MS;
		note("write", write(busy, &message, ONE_MAD));
	}
	note("poll", await(busy, POLLIN, WAIT_MS));
	child = start_waiter(poll_for_error, idle);

	set_near_plugged(false);
	note_end("poll, woken by the removal", child, 0);
	note("open, removed", open_node("umad", NEAR, 0));
	use_removed(busy, &message);
	set_near_plugged(true);
	use_removed(idle, &message);
	note("the method is free", try_to_register(open_port(NEAR), CLASS_PLAIN, 1 << GET));
	note("so is issm", open_node("issm", NEAR, O_NONBLOCK) < 0 ? -1 : 0);
	note("close, removed", close(busy) || close(idle) || close(issm));
	note_sm_bit();
}

void play_scenes(void)
{
	busy_issm();
	waiting_reader();
	long_message();
	all_the_agents();
	pull_the_card();
}
