// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random and malformed requests to the Device Management agent, while controllers come and
 * go. Each reply, as it is on the wire, must equal in all 256 bytes what a model makes of
 * one of the states that the unit had meanwhile. The model uses offsets, not ibtl's types.
 */

#include <linux/module.h>
#include <linux/poison.h>
#include <ibtl/ibdma.h>

#include "agent.h"
#include "torture/torture.h"

#define SLOTS		16
#define HISTORY		64

static uint requests = 4000;
module_param(requests, uint, 0444);
MODULE_PARM_DESC(requests, "How many to send to the Device Management agent");

/* All that a controller holds follows from its seed. 0 is an empty slot. */
struct unit_state {
	u32 seeds[SLOTS];
};

static struct {
	struct unit_state states[HISTORY];	/* by the count of changes */
	atomic_t begun, ended;			/* changes */
	struct completion changes_due;
	struct rnd_state random;		/* the changer's */
	ibdma_hdl_t handles[SLOTS];
	u8 profile[128], services[U8_MAX][48];

	u32 length;				/* of the request, on the wire */
	struct completion replied;
	atomic_t replies;
	u8 reply[256], want[256];
} fuzz;

static u8 service_count(u32 seed)
{
	static const u8 counts[] = { 1, 2, 4, 5, 8, 254, 255, 255 };

	return counts[seed % ARRAY_SIZE(counts)];
}

static void fill(u8 *to, size_t len, u64 seed)
{
	struct rnd_state random;

	prandom_seed_state(&random, seed);
	prandom_bytes_state(&random, to, len);
}

static void model_profile(u8 *to, u32 seed)
{
	fill(to, 128, seed);
	to[54] = service_count(seed);
}

static void model_service(u8 *to, u32 seed, u32 index)
{
	size_t i;

	for (i = 0; i < 48; i++)
		to[i] = (seed >> i % 24) + index * (i + 1);
}

static u16 model_attribute(u8 *data, u32 changes, u16 attribute, u32 modifier)
{
	const u32 *seeds = fuzz.states[changes % HISTORY].seeds;
	u32 i, slot = attribute == 0x12 ? modifier >> 16 : modifier;
	u32 first = modifier & 0xff, last = modifier >> 8 & 0xff;

	switch (attribute) {
	case 0x01:
		memcpy_and_pad(data, 72, (u8[]){ 1, 1, 0, 0, 0, 0, 0, 20 }, 8, 0);
		return 0;
	case 0x10:
		memcpy_and_pad(data, 132, (u8[]){ (changes + 1) >> 8, changes + 1, SLOTS }, 3, 0);
		for (i = 0; i < SLOTS; i += 2)
			data[4 + i / 2] = !!seeds[i] << 4 | !!seeds[i + 1];
		return 0;
	case 0x11:
	case 0x12:
		break;
	default:
		return 0x000c;
	}

	if (slot < 1 || slot > SLOTS)
		return 0x001c;
	if (!seeds[slot - 1])
		return 0x0100;
	if (attribute == 0x11) {
		model_profile(data, seeds[slot - 1]);
		return 0;
	}
	if (first > last || last > first + 3 || last >= service_count(seeds[slot - 1]))
		return 0x001c;
	memset(data, 0, 192);
	for (i = first; i <= last; i++)
		model_service(data + 48 * (i - first), seeds[slot - 1], i);
	return 0;
}

/* ib_mad drops other base versions and responses, and answers for other class versions. */
static bool gets_reply(const struct ib_mad_hdr *hdr)
{
	if (fuzz.length < 24 || hdr->base_version != 1 || hdr->method >= 0x80 ||
	    hdr->method == 5 || hdr->method == 7)
		return false;
	return hdr->class_version == 1 || hdr->method == 1 || hdr->method == 2;
}

static void model_reply(u8 *reply, const struct ib_mad_hdr *request, u32 changes)
{
	u16 status = 0x0008;

	memcpy_and_pad(reply, 256, (const void *)request, fuzz.length, 0);
	if (request->class_version != 1 || request->method == 2)
		status = 0x000c;
	else if (request->method == 1)
		status = model_attribute(reply + 64, changes, be16_to_cpu(request->attr_id),
					 be32_to_cpu(request->attr_mod));
	reply[3] = 0x81;
	reply[4] = status >> 8;
	reply[5] = status;
}

static bool apply(u32 slot, u32 old_seed, u32 seed)
{
	void *profile = fuzz.profile, *services = fuzz.services;
	u32 i;

	if (!seed)
		return !ibdma_ioc_unregister(fuzz.handles[slot]);

	model_profile(profile, seed);
	for (i = 0; i < service_count(seed); i++)
		model_service(fuzz.services[i], seed, i);
	if (old_seed)
		return !ibdma_ioc_update(fuzz.handles[slot], profile, services);
	fuzz.handles[slot] = ibdma_ioc_register(SUBNET_GUID(FAR), profile, services);
	return fuzz.handles[slot];
}

static bool change_one(void)
{
	u32 changes = atomic_read(&fuzz.ended), slot = below(&fuzz.random, SLOTS), old_seed;
	struct unit_state *next = &fuzz.states[(changes + 1) % HISTORY];
	bool done;

	*next = fuzz.states[changes % HISTORY];
	old_seed = next->seeds[slot];
	if (!old_seed)
		for (slot = 0; next->seeds[slot]; slot++)
			;
	next->seeds[slot] = old_seed && one_in(&fuzz.random, 4) ? 0 :
			    prandom_u32_state(&fuzz.random) | BIT(31);

	atomic_fetch_inc(&fuzz.begun);
	done = apply(slot, old_seed, next->seeds[slot]);
	atomic_fetch_inc(&fuzz.ended);
	return done;
}

static long keep_changing(struct job *job)
{
	while (!READ_ONCE(job->stop))
		if (wait_for_completion_timeout(&fuzz.changes_due, HZ / 10) && !change_one())
			return -EINVAL;
	return 0;
}

#define PICK(random, ...) ({				\
	const u32 options[] = { __VA_ARGS__ };		\
	options[below(random, ARRAY_SIZE(options))];	\
})

static u32 random_modifier(struct rnd_state *random, u16 attribute)
{
	u32 any = prandom_u32_state(random), usual = 1 + below(random, SLOTS);
	u32 slot = PICK(random, 0, 1, 16, 17, 0x101, 0xffff, 0x10001, any, usual, usual, usual,
			usual, usual, usual);
	u8 first = PICK(random, 0, 0, 1, 3, 4, 7, 250, 251, 252, 253, 254, 255, any >> 8);
	u8 last = first + PICK(random, -1, 0, 1, 2, 3, 3, 4, 5, any >> 16);

	return attribute == 0x12 ? slot << 16 | last << 8 | first : slot;
}

static void randomise(struct packet *packet, struct rnd_state *random)
{
	struct ib_mad_hdr *hdr = &packet->hdr;

	prandom_bytes_state(random, hdr, sizeof(*hdr));
	prandom_bytes_state(random, packet->data, PLAIN_DATA);
	hdr->mgmt_class = MAD_MGMT_CLASS_DEV_MGT;
	/* ib_mad logs each of another base version. */
	if (!one_in(random, 500))
		hdr->base_version = 1;
	if (!one_in(random, 20))
		hdr->class_version = 1;
	if (!one_in(random, 10))
		hdr->method = one_in(random, 10) ? below(random, 8) : 1;
	if (!one_in(random, 20))
		hdr->attr_id = cpu_to_be16(PICK(random, 0x01, 0x10, 0x11, 0x11, 0x12, 0x12, 0x12,
						0x12, 0x12, 0x13, 0x1200, 0));
	hdr->attr_mod = cpu_to_be32(random_modifier(random, be16_to_cpu(hdr->attr_id)));
	/* ib_mad's own answers would show the rest of the buffer. */
	fuzz.length = hdr->class_version == 1 && one_in(random, 20) ? 1 + below(random, 255) : 256;
}

static u32 capture(u32 side, struct ib_mad *mad)
{
	if (side == NEAR)
		return fuzz.length;

	memcpy(fuzz.reply, mad, sizeof(fuzz.reply));
	atomic_inc(&fuzz.replies);
	complete(&fuzz.replied);
	return 0;
}

/* A reply that should not have come would be taken for the next one's. Returns its status. */
static int exchange(struct kunit *test, struct packet *packet)
{
	u32 changes = atomic_read_acquire(&fuzz.ended);

	ASSERT_MF(test, send_and_wait(packet, IBMF_MSG_TRANS_FLAG_VERBATIM));
	if (!gets_reply(&packet->hdr))
		return -1;
	KUNIT_ASSERT_GT_MSG(test, wait_for_completion_timeout(&fuzz.replied, 20 * HZ), 0,
			    "no reply to %24phN", &packet->hdr);

	for (; changes <= atomic_read_acquire(&fuzz.begun); changes++) {
		model_reply(fuzz.want, &packet->hdr, changes);
		if (!memcmp(fuzz.want, fuzz.reply, sizeof(fuzz.reply)))
			return fuzz.reply[4] << 8 | fuzz.reply[5];
	}
	print_hex_dump(KERN_INFO, "got  ", DUMP_PREFIX_OFFSET, 32, 1, fuzz.reply, 256, false);
	print_hex_dump(KERN_INFO, "want ", DUMP_PREFIX_OFFSET, 32, 1, fuzz.want, 256, false);
	KUNIT_ASSERT_TRUE_MSG(test, false, "a wrong reply to %24phN", &packet->hdr);
	return -1;
}

/* Else memory that nobody has written could pass for zeros. */
static void need_poison(struct kunit *test)
{
	u8 *fresh = kunit_kmalloc(test, 256, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, fresh);
	/* User Mode Linux cannot have both poison and KASAN, so that is left to the run in QEMU. */
	if (IS_ENABLED(CONFIG_UML))
		return;
	KUNIT_ASSERT_EQ_MSG(test, fresh[128], POISON_FREE, "boot with slub_debug=P");
}

/* The kernel takes a case of two minutes for a hung task. */
static const struct part {
	const char *name;
} parts[] = { { "a" }, { "b" }, { "c" }, { "d" } };
NAMED_PARAMS(parts);

static void every_reply_is_the_models(struct kunit *test)
{
	u32 i, part = (const struct part *)test->param_value - parts;
	u32 count = DIV_ROUND_UP(requests, ARRAY_SIZE(parts));
	struct packet *packet = make_packet(test, join(test, NEAR, DEV_MGT_MANAGER, 0),
					     MAD_MGMT_CLASS_DEV_MGT, PLAIN_DATA);
	u32 answered = 0, good = 0, empty = 0;
	struct rnd_state random;
	struct job *changer;
	int status = 0;

	need_poison(test);
	memset(&fuzz, 0, sizeof(fuzz));
	init_completion(&fuzz.changes_due);
	init_completion(&fuzz.replied);
	seed_random(test, &random);
	prandom_seed_state(&random, prandom_u32_state(&random) + part);
	prandom_seed_state(&fuzz.random, prandom_u32_state(&random));
	KUNIT_ASSERT_TRUE(test, change_one());
	subnet_set_tap(capture);
	changer = start_job(test, keep_changing, NULL);

	for (i = 0; i < count || status < 0; i++) {
		/* The changer must not lap the history. */
		if (one_in(&random, 4) && !completion_done(&fuzz.changes_due))
			complete(&fuzz.changes_due);
		randomise(packet, &random);
		status = exchange(test, packet);
		answered += status >= 0;
		good += !status;
		empty += status == IB_DM_DEVMGT_MAD_STAT_NORESP;
	}

	KUNIT_EXPECT_EQ(test, finish_job(test, changer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&fuzz.replies), answered);
	KUNIT_EXPECT_GE(test, good, count / 10);
	kunit_info(test, "%u requests, %u replies, %u good, %u for an empty slot, %d changes\n", i,
		   answered, good, empty, atomic_read(&fuzz.ended));
}

static struct kunit_case mad_fuzz_cases[] = {
	KUNIT_CASE_PARAM(every_reply_is_the_models, parts_gen_params),
	{}
};

MAD_SUITE(mad_fuzz);
