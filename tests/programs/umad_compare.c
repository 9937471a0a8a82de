// SPDX-License-Identifier: GPL-2.0-only
/*
 * umad_compare SEED ROUNDS: makes good and bad calls, and prints all that comes of them. That
 * must not depend on the driver, so nothing may depend on timing: a barrier follows each write,
 * and what could be sent again later goes to a LID that nobody has.
 */

#include "compare.h"

#define CALLS_A_ROUND	60
#define AGENTS		32
#define AREA		16384
#define UNTOUCHED	0xa5
#define ONE_SEGMENT	0x07	/* active, first and last */
#define VENDOR_OUI	0x001405

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define BELOW(limit)	((size_t)random() % (limit))
#define ONE_IN(count)	(!BELOW(count))
#define ONE_OF(...)	({ long options[] = { __VA_ARGS__ }; \
			   options[BELOW(ARRAY_SIZE(options))]; })

struct file {
	int fd;
	int side;
	size_t hdr_size;
	bool had_agent;
	struct agent {
		bool exists;
		bool rmpp;
		__u8 mgmt_class;
	} agents[AGENTS];
};

/* The last one keeps the agents that RMPP goes to. */
static struct file files[4] = { { .side = NEAR }, { .side = NEAR }, { .side = FAR },
				{ .side = FAR } };
static struct file *const server = &files[3];
static int barriers[2];
static char *area_end;	/* what follows cannot be read or written */
static const char *read_only;

long note(const char *what, long result)
{
	if (result < 0)
		printf("%s: %s\n", what, strerrorname_np(errno));
	else
		printf("%s: %ld\n", what, result);
	return result;
}

/* RMPP takes a trip for the first segment, and one for the rest. */
static void settle(void)
{
	int trip;

	for (trip = 0; trip < 4; trip++)
		pass_barrier(barriers[trip & 1], trip & 1);
}

static void reopen(struct file *file)
{
	if (file->fd)
		note("close", close(file->fd));
	*file = (struct file){ open_node("umad", file->side, O_NONBLOCK), file->side,
			       sizeof(struct ib_user_mad_hdr_old) };
	REQUIRE(file->fd > 0);
}

static void enable_pkey(struct file *file)
{
	if (!note("enable_pkey", ioctl(file->fd, IB_USER_MAD_ENABLE_PKEY)))
		file->hdr_size = HDR_SIZE;
}

static void register_as(struct file *file, struct ib_user_mad_reg_req2 *new, bool old_call)
{
	struct ib_user_mad_reg_req old = {
		.method_mask = { new->method_mask[0], new->method_mask[1] },
		.qpn = new->qpn,
		.mgmt_class = new->mgmt_class,
		.mgmt_class_version = new->mgmt_class_version,
		.oui = { new->oui >> 16, new->oui >> 8, new->oui },
		.rmpp_version = new->rmpp_version,
	};
	long result = old_call ? ioctl(file->fd, IB_USER_MAD_REGISTER_AGENT, &old) :
				 ioctl(file->fd, IB_USER_MAD_REGISTER_AGENT2, new);

	printf("class %#x version %u qp %u rmpp %u oui %#x flags %#x ", new->mgmt_class,
	       new->mgmt_class_version, new->qpn, new->rmpp_version, new->oui, new->flags);
	result = note(old_call ? "register" : "register2", result ?: old_call ? old.id : new->id);
	if (result < 0)
		return;

	file->agents[result] = (struct agent){ true, new->rmpp_version && (old_call || !new->flags),
					       new->mgmt_class };
	if (!old_call && !file->had_agent)
		file->hdr_size = HDR_SIZE;
	file->had_agent = true;
}

static void register_agent(struct file *file)
{
	__u8 mgmt_class = ONE_OF(0, CLASS_SMP, CLASS_DIRECTED, CLASS_SA, CLASS_SA, CLASS_DM,
				 CLASS_PLAIN, CLASS_PLAIN, CLASS_VENDOR);
	struct ib_user_mad_reg_req2 request = {
		.qpn = (mgmt_class & 0x7f) != CLASS_SMP,
		.mgmt_class = mgmt_class,
		.mgmt_class_version = mgmt_class == CLASS_SA ? 2 : 1,
		.flags = ONE_IN(6),
		.oui = VENDOR_OUI,
		.rmpp_version = (mgmt_class == CLASS_SA || mgmt_class == CLASS_VENDOR) && BELOW(4),
	};

	request.method_mask[0] = ONE_OF(0, 1 << GET, 1 << SEND, 1 << TRAP, 0xff);
	switch (BELOW(28)) {
	case 0:
		request.qpn = BELOW(4);
		break;
	case 1:
		request.mgmt_class = ONE_OF(0x02, 0x4f, 0x50, 0x80, 0xff);
		break;
	case 2:
		request.mgmt_class_version = ONE_OF(0, 7, 0x82, 0x83, 0xff);
		break;
	case 3:
		request.rmpp_version = ONE_OF(1, 2, 0xff);
		break;
	case 4:
		request.oui = ONE_OF(0, 0x1000000);
		break;
	case 5:
		request.flags = ONE_OF(2, 3, 0x80000000);
		break;
	}
	register_as(file, &request, ONE_IN(2));
}

/* Most often one that exists. */
static __u32 some_agent(const struct file *file)
{
	__u32 id, tries;

	if (ONE_IN(16))
		return ONE_OF(0, AGENTS - 1, AGENTS, -1);
	for (tries = 0; !file->agents[id = BELOW(8)].exists && tries < 32; tries++)
		;
	return id;
}

static void unregister_agent(struct file *file)
{
	__u32 id = some_agent(file);

	if (!note("unregister", ioctl(file->fd, IB_USER_MAD_UNREGISTER_AGENT, &id)))
		file->agents[id].exists = false;
}

static void bad_ioctl(struct file *file)
{
	unsigned long command = ONE_OF(IB_USER_MAD_REGISTER_AGENT, IB_USER_MAD_REGISTER_AGENT2,
				       IB_USER_MAD_UNREGISTER_AGENT, _IO(IB_IOCTL_MAGIC, 9));
	/* Zeros make a good request, whose answer cannot be stored. */
	bool readable = command != IB_USER_MAD_UNREGISTER_AGENT && ONE_IN(2);

	note("bad ioctl", ioctl(file->fd, command, readable ? read_only : area_end - BELOW(4)));
}

/* The last @missing bytes are at a bad address. */
static long write_out(struct file *file, const struct message *message, size_t len, size_t missing)
{
	size_t size = file->hdr_size + len;
	char whole[sizeof(*message)], *start = area_end - size + missing;
	long result;

	memcpy(whole, &message->hdr, file->hdr_size);
	memcpy(whole + file->hdr_size, &message->mad, sizeof(message->mad));
	memcpy(start, whole, size - missing);
	printf("agent %d class %#x method %#x rmpp %#x lid %u size %zu-%zu ", message->hdr.id,
	       message->mad.mgmt_class, message->mad.method, message->mad.rmpp_flags,
	       be16toh(message->hdr.lid), size, missing);
	result = note("write", write(file->fd, start, size));
	settle();
	return result;
}

/* Returns the result, and leaves in @message what was read. */
static long read_in(struct file *file, struct message *message, size_t size, size_t missing)
{
	__u8 *start = (__u8 *)area_end - size + missing;
	size_t hdr_size = file->hdr_size, i;
	long result;

	memset(start, UNTOUCHED, size - missing);
	printf("size %zu-%zu ", size, missing);
	result = note("read", read(file->fd, start, size));
	if (result < 0 && errno != ENOSPC)
		return result;

	memset(&message->hdr, 0, HDR_SIZE);
	memcpy(&message->hdr, start, hdr_size);
	memcpy(&message->mad, start + hdr_size, (result < 0 ? MAD_SIZE : result - hdr_size));
	/* It tells how many agents the kernel has seen. */
	memset(start + hdr_size + offsetof(struct mad, kernel_tid), 0, 4);
	for (size -= missing; size && start[size - 1] == UNTOUCHED; size--)
		;
	for (i = 0; i < size; i++)
		printf("%02x", start[i]);
	printf("\n");
	return result;
}

/* As libibumad's users do: with room for one MAD, and again if that was too little. */
static long read_whole(struct file *file, struct message *message)
{
	long result = read_in(file, message, file->hdr_size + MAD_SIZE, 0);

	return result < 0 && errno == ENOSPC ? read_in(file, message, sizeof(*message), 0) : result;
}

static void read_some(struct file *file)
{
	size_t size = ONE_IN(2) ? sizeof(struct message) :
		      file->hdr_size + ONE_OF(-56, -1, 0, 23, 24, MAD_SIZE - 1, MAD_SIZE, 300);
	struct message message;

	read_in(file, &message, size, size && ONE_IN(12) ? size - BELOW(size < 70 ? size : 70) : 0);
}

static size_t make_segmented(struct message *message, const struct file *file)
{
	message->mad.rmpp_flags = RMPP_ACTIVE;
	message->hdr.retries = 1000000;
	if (file->side == FAR || message->mad.mgmt_class != CLASS_SA || message->mad.method != GET)
		message->hdr.lid = htobe16(ABSENT_LID);
	return ONE_OF(SA_HEADERS, SA_HEADERS + 1, MAD_SIZE, MAD_SIZE + 1, 456, 457, 3000);
}

static void vary_route(struct ib_user_mad_hdr *hdr, int side)
{
	hdr->sl = BELOW(16);
	hdr->path_bits = BELOW(4);
	hdr->qkey = random();
	hdr->length = random();
	hdr->grh_present = ONE_IN(2);
	hdr->gid_index = ONE_OF(0, 0, 0, 200);
	hdr->hop_limit = random();
	hdr->traffic_class = random();
	hdr->flow_label = htobe32(BELOW(1 << 20));
	memcpy(hdr->gid, "\xfe\x80\0\0\0\0\0\0\0\x14\x05\0\0\0\0", 15);
	hdr->gid[15] = side == NEAR ? 0x21 : 0x11;
}

static void write_some(struct file *file)
{
	__u32 id = some_agent(file);
	struct agent agent = id < AGENTS ? file->agents[id] : (struct agent){};
	size_t i, len = MAD_SIZE, missing = 0;
	struct message message;

	compose(&message, id, LID(!file->side), agent.mgmt_class ?: CLASS_PLAIN,
		ONE_OF(GET, GET, GET, SEND, TRAP, GET | RESPONSE));
	for (i = 4; i < sizeof(message.mad.data); i++)
		message.mad.data[i] = agent.mgmt_class == CLASS_DIRECTED ? 0 : random();
	if (agent.mgmt_class == CLASS_VENDOR)
		memcpy(message.mad.data, "\0\0\x14\x05", 4);
	message.hdr.timeout_ms = ONE_OF(0, FOREVER_MS);
	if (ONE_IN(4))
		vary_route(&message.hdr, file->side);

	switch (BELOW(14)) {
	case 0:
		len = ONE_OF(0, 24, 35, 36, 39, 55, 56, 63, 64, 100, MAD_SIZE + 1, 2048, 3000);
		break;
	case 1:
		/* Of two faults, either may be reported. */
		message.hdr.gid_index = 0;
		missing = agent.exists ? 1 + BELOW(file->hdr_size + len) : 0;
		break;
	case 2:
		message.mad.mgmt_class = ONE_OF(CLASS_SA, CLASS_PLAIN, CLASS_DM, 0, 0xff);
		break;
	case 3:
		message.mad.base_version = ONE_OF(0, 2, 0x80);
		break;
	case 4:
		/* The far port, or a route that cannot be. */
		if (agent.mgmt_class == CLASS_DIRECTED) {
			message.mad.hops = htobe16(ONE_OF(1, 1, 0x0501, 64));
			((__u8 *)&message.mad)[129] = 1;
		}
		break;
	case 5 ... 9:
		if (agent.rmpp && agent.exists && !(message.mad.method & RESPONSE))
			len = make_segmented(&message, file);
		break;
	}
	/* A second of the same is refused while the first waits for its reply. */
	if (write_out(file, &message, len, missing) > 0 && len == MAD_SIZE &&
	    !message.mad.rmpp_flags && ONE_IN(6))
		write_out(file, &message, len, 0);
}

static void write_own_segment(struct file *file)
{
	__u32 id = some_agent(file);
	struct message message;

	if (id >= AGENTS || file->agents[id].rmpp || file->agents[id].mgmt_class != CLASS_SA)
		return;
	compose(&message, id, LID(!file->side), CLASS_SA, GET);
	message.mad.rmpp_version = 1;
	message.mad.rmpp_type = 1;
	message.mad.rmpp_flags = ONE_SEGMENT;
	message.mad.segment = htobe32(1);
	message.mad.payload = htobe32(ONE_OF(20, 100, 220));
	write_out(file, &message, MAD_SIZE, 0);
}

/* Only a request that came in segments is sure to take its reply so. */
static void answer(struct file *file)
{
	struct message message = {};
	long size = read_whole(file, &message);
	bool segmented = message.mad.rmpp_flags & RMPP_ACTIVE;

	if (size < 0 || message.hdr.status || (message.mad.method & RESPONSE) ||
	    message.mad.mgmt_class == CLASS_DIRECTED)
		return;
	message.mad.method |= RESPONSE;
	message.hdr.retries = 1000000;
	write_out(file, &message, segmented ? size - file->hdr_size : MAD_SIZE, 0);
}

static void time_out(struct file *file)
{
	__u32 id = some_agent(file);
	struct message message;

	if (id >= AGENTS || file->agents[id].mgmt_class == CLASS_DIRECTED)
		return;
	while (read_whole(file, &message) > 0)
		;
	compose(&message, id, ABSENT_LID, file->agents[id].mgmt_class ?: CLASS_PLAIN, GET);
	message.hdr.timeout_ms = 1 + BELOW(3);
	message.hdr.retries = BELOW(3);
	if (write_out(file, &message, MAD_SIZE, 0) > 0)
		note("poll for the timeout", await(file->fd, POLLIN, WAIT_MS));
}

static void poll_once(struct file *file)
{
	note("poll", await(file->fd, POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM | POLLPRI, 0));
}

static void serve(struct file *unused)
{
	(void)unused;
	answer(server);
}

static void (*const calls[])(struct file *file) = {
	register_agent, register_agent, register_agent, unregister_agent, enable_pkey, bad_ioctl,
	write_some, write_some, write_some, write_some, write_some, write_some, write_own_segment,
	read_some, read_some, read_some, answer, serve, serve, time_out, poll_once,
};

static void play_round(void)
{
	struct ib_user_mad_reg_req2 sa = {
		.qpn = 1,
		.mgmt_class = CLASS_SA,
		.mgmt_class_version = 2,
		.method_mask = { 1 << GET },
		.rmpp_version = 1,
	};
	struct message message;
	struct file *file;
	int i;

	for (file = files; file <= server; file++)
		reopen(file);
	register_as(server, &sa, false);
	for (file = files; file < server; file++) {
		if (ONE_IN(2))
			enable_pkey(file);
		register_agent(file);
	}

	for (i = 0; i < CALLS_A_ROUND; i++) {
		file = &files[ONE_OF(0, 0, 1, 2)];
		printf("file %td: ", file - files);
		calls[BELOW(ARRAY_SIZE(calls))](file);
	}
	for (file = files; file <= server; file++)
		while (read_whole(file, &message) > 0)
			;
}

int main(int argc, char **argv)
{
	char *area = mmap(NULL, 2 * AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct file *file;
	int round;

	REQUIRE(argc == 3 && area != MAP_FAILED);
	area_end = area + AREA;
	read_only = mmap(NULL, AREA, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(!mprotect(area_end, AREA, PROT_NONE) && read_only != MAP_FAILED);
	srandom(atoi(argv[1]));
	barriers[NEAR] = open_barrier(NEAR);
	barriers[FAR] = open_barrier(FAR);

	for (round = 0; round < atoi(argv[2]); round++) {
		printf("seed %s, round %d\n", argv[1], round);
		play_round();
	}
	for (file = files; file <= server; file++)
		close(file->fd);
	play_scenes();
	return 0;
}
