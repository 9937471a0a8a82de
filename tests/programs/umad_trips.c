// SPDX-License-Identifier: GPL-2.0-only
/* umad_trips umad|dm: times requests across the cable, and prints "NAME NANOSECONDS". */

#include <time.h>

#include "umad.h"

#define TRIPS		200
#define BATCHES		9
#define IOC_PROFILE	0x11

static int near, far;

static void ask(int agent, __u8 mgmt_class, __u8 method)
{
	struct message message;

	compose(&message, agent, LID(FAR), mgmt_class, method);
	message.hdr.timeout_ms = WAIT_MS;
	message.mad.attribute = htobe16(IOC_PROFILE);
	message.mad.modifier = htobe32(mgmt_class == CLASS_DM);
	REQUIRE(write(near, &message, ONE_MAD) == ONE_MAD);
}

static void take_reply(ssize_t size)
{
	struct message message;

	REQUIRE(read(near, &message, sizeof(message)) == size);
	REQUIRE(!message.hdr.status && !message.mad.status && (message.mad.method & RESPONSE));
}

static void reply(ssize_t size)
{
	struct message message;

	REQUIRE(read(far, &message, sizeof(message)) == ONE_MAD);
	message.mad.method |= RESPONSE;
	message.mad.rmpp_flags = size > (ssize_t)ONE_MAD;
	REQUIRE(write(far, &message, size) == size);
}

static void to_driver(void)
{
	ask(0, CLASS_SMP, GET);
	take_reply(ONE_MAD);
}

static void to_program(void)
{
	ask(1, CLASS_SA, GET);
	reply(ONE_MAD);
	take_reply(ONE_MAD);
}

static void for_table(void)
{
	ask(1, CLASS_SA, GET);
	reply(sizeof(struct message));
	take_reply(sizeof(struct message));
}

static void to_agent(void)
{
	ask(2, CLASS_DM, GET);
	take_reply(ONE_MAD);
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static int by_size(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static void measure(const char *name, void (*trip)(void))
{
	double means[BATCHES], began;
	int batch, i;

	for (batch = 0; batch < BATCHES; batch++) {
		began = now_ns();
		for (i = 0; i < TRIPS; i++)
			trip();
		means[batch] = (now_ns() - began) / TRIPS;
	}
	qsort(means, BATCHES, sizeof(*means), by_size);
	printf("%s %.0f\n", name, means[BATCHES / 2]);
}

int main(int argc, char **argv)
{
	near = open_port(NEAR);
	far = open_port(FAR);
	REQUIRE(argc == 2 && !fcntl(near, F_SETFL, 0) && !fcntl(far, F_SETFL, 0));
	add_agent(near, CLASS_SMP, 0);
	add_agent(near, CLASS_SA, 0);
	add_agent(near, CLASS_DM, 0);
	add_agent(far, CLASS_SA, 1 << GET);

	if (!strcmp(argv[1], "dm")) {
		measure("trip", to_agent);
		return 0;
	}
	measure("to_driver", to_driver);
	measure("to_program", to_program);
	measure("for_table", for_table);
	return 0;
}
