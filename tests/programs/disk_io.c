// SPDX-License-Identifier: GPL-2.0-only
/*
 * Direct I/O on a disk of at least 8 MiB, whose data it destroys.
 *
 *   disk_io check DEVICE SEED ROUNDS	random writes and reads, beside a copy in memory
 *   disk_io keep DEVICE SEED PAUSE	the same until SIGTERM, with a pause in ms after each round
 *   disk_io time DEVICE		the median ns of each kind of call
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BLOCK	512
#define KIB	1024
#define SIZE	(8 * KIB * KIB)
#define LONGEST	(KIB * KIB)
#define TURNS	51

static alignas(4096) char copy[SIZE];
static alignas(4096) char buffer[2 * LONGEST];
static atomic_bool stopped, reported;
static int disk;

static void on_signal(int number)
{
	if (number == SIGTERM)
		stopped = true;
	else
		reported = false;
}

static void transfer(bool is_write, void *data, size_t len, off_t at)
{
	ssize_t done = is_write ? pwrite(disk, data, len, at) : pread(disk, data, len, at);

	if (done != (ssize_t)len)
		err(1, "%s of %zu bytes at %lld", is_write ? "write" : "read", len, (long long)at);
}

static void compare(char *data, size_t len, off_t at)
{
	transfer(false, data, len, at);
	if (memcmp(data, copy + at, len))
		errx(2, "wrong data in %zu bytes at %lld", len, (long long)at);
}

/* Short ones are as likely as long ones, and the memory starts anywhere in a page. */
static void use_at_random(bool is_write)
{
	size_t i, len = BLOCK * (1 + random() % (1 << random() % 12));
	off_t at = BLOCK * (random() % ((SIZE - len) / BLOCK + 1));
	char *data = buffer + BLOCK * (random() % 8);

	if (!is_write) {
		compare(data, len, at);
		return;
	}
	for (i = 0; i < len; i += sizeof(int))
		*(int *)(data + i) = random();
	transfer(true, data, len, at);
	memcpy(copy + at, data, len);
}

/* With 0 @rounds it says "busy" when the first has succeeded, and again after each SIGUSR1. */
static void check(unsigned int seed, long rounds, long pause_ms)
{
	long round;
	off_t at;

	srandom(seed);
	transfer(false, copy, SIZE, 0);
	for (round = 0; rounds ? round < rounds : !stopped; round++) {
		bool must_report = !rounds && !atomic_exchange(&reported, true);

		use_at_random(true);
		use_at_random(false);
		if (must_report)
			dprintf(STDOUT_FILENO, "busy\n");
		if (pause_ms)
			usleep(pause_ms * 1000);
	}
	for (at = 0; at < SIZE; at += LONGEST)
		compare(buffer, LONGEST, at);
}

static int compare_times(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static void time_calls(bool is_write, size_t kib)
{
	struct timespec began, ended;
	long times[TURNS];
	int i;

	for (i = 0; i < TURNS; i++) {
		clock_gettime(CLOCK_MONOTONIC, &began);
		transfer(is_write, buffer, kib * KIB, 0);
		clock_gettime(CLOCK_MONOTONIC, &ended);
		times[i] = (ended.tv_sec - began.tv_sec) * 1000000000;
		times[i] += ended.tv_nsec - began.tv_nsec;
	}
	qsort(times, TURNS, sizeof(*times), compare_times);
	printf("%s%zu %ld\n", is_write ? "write" : "read", kib, times[TURNS / 2]);
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 5)
		errx(3, "usage: disk_io check|keep DEVICE SEED NUMBER | time DEVICE");
	disk = open(argv[2], O_RDWR | O_DIRECT);
	if (disk < 0)
		err(3, "%s", argv[2]);

	signal(SIGTERM, on_signal);
	signal(SIGUSR1, on_signal);
	if (argc == 5) {
		bool keeps = !strcmp(argv[1], "keep");

		check(atoi(argv[3]), keeps ? 0 : atol(argv[4]), keeps ? atol(argv[4]) : 0);
		return 0;
	}
	memset(buffer, 1, sizeof(buffer));
	time_calls(true, 4);
	time_calls(false, 4);
	time_calls(true, 512);
	time_calls(false, 512);
	return 0;
}
