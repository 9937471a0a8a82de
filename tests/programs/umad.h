/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls on umad0 and umad1, which are the two ends of a subnet that is active. */
#ifndef IBTL_PROGRAMS_UMAD_H
#define IBTL_PROGRAMS_UMAD_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <rdma/ib_user_mad.h>

#define REQUIRE(right) \
	((right) ? (void)0 : err(1, "%s:%d: not so: %s", __FILE__, __LINE__, #right))
#define FAILS_WITH(call, error) REQUIRE((call) == -1 && errno == (error))

enum { NEAR, FAR };
#define LID(side)	(4 + 4 * (side))
#define ABSENT_LID	0x100

#define CLASS_SMP	0x01
#define CLASS_SA	0x03
#define CLASS_DM	0x06
#define CLASS_PLAIN	0x09
#define CLASS_UNCLAIMED	0x2f
#define CLASS_VENDOR	0x30
#define CLASS_DIRECTED	0x81

#define GET		0x01
#define SEND		0x03
#define TRAP		0x05
#define RESPONSE	0x80
#define RMPP_ACTIVE	0x01

#define MAD_SIZE	256
#define SA_HEADERS	56
#define HDR_SIZE	sizeof(struct ib_user_mad_hdr)
#define ONE_MAD		(HDR_SIZE + MAD_SIZE)
#define WAIT_MS		60000
#define FOREVER_MS	3000000

struct mad {
	__u8 base_version;
	__u8 mgmt_class;
	__u8 class_version;
	__u8 method;
	__be16 status;
	__be16 hops;
	__be32 kernel_tid;
	__u32 tid;
	__be16 attribute;
	__be16 reserved;
	__be32 modifier;

	__u8 rmpp_version;
	__u8 rmpp_type;
	__u8 rmpp_flags;
	__u8 rmpp_status;
	__be32 segment;
	__be32 payload;
	__u8 data[4060];
};

struct message {
	struct ib_user_mad_hdr hdr;
	struct mad mad;
};

int open_node(const char *kind, int side, int flags);
int open_port(int side);
int try_to_register(int fd, __u8 mgmt_class, __u64 methods);
int add_agent(int fd, __u8 mgmt_class, __u64 methods);
void compose(struct message *message, int agent, int lid, __u8 mgmt_class, __u8 method);
short await(int fd, short events, int timeout_ms);
ssize_t receive(int fd, struct message *message);

/* A file that finds out when the MADs that others have sent are dealt with. */
int open_barrier(int side);
void pass_barrier(int fd, int side);

long get_parameter(const char *path);
void set_parameter(const char *path, long value);
void set_near_plugged(bool plugged);
void wait_until_asleep(pid_t task);

#endif /* IBTL_PROGRAMS_UMAD_H */
