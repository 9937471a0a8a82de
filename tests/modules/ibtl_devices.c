// SPDX-License-Identifier: GPL-2.0-only
/* Software InfiniBand HCAs with full tables, for as long as it is loaded. It needs no ibtl. */

#include <linux/hash.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "swhca/swhca.h"

static uint count = 1;
module_param(count, uint, 0444);
MODULE_PARM_DESC(count, "How many HCAs");

static uint ports = 2;
module_param(ports, uint, 0444);
MODULE_PARM_DESC(ports, "Ports on each");

static ushort pkeys = 16;
module_param(pkeys, ushort, 0444);
MODULE_PARM_DESC(pkeys, "P_Keys on each port, up to 4096");

static ushort gids = 8;
module_param(gids, ushort, 0444);
MODULE_PARM_DESC(gids, "GIDs on each port");

static uint shift;
module_param(shift, uint, 0444);
MODULE_PARM_DESC(shift, "Unless scattered, the P_Keys count upwards from this bit");

static bool scattered = true;
module_param(scattered, bool, 0444);
MODULE_PARM_DESC(scattered, "The P_Keys follow no pattern");

static bool ports_down;
module_param_named(down, ports_down, bool, 0444);
MODULE_PARM_DESC(down, "The ports are down");

static struct swhca **hcas;

static int send_event(const char *text, const struct kernel_param *param)
{
	uint type;

	if (THIS_MODULE->state != MODULE_STATE_LIVE || !count || kstrtouint(text, 0, &type))
		return -EINVAL;
	swhca_event(hcas[0], 1, type);
	return 0;
}
module_param_call(event, send_event, NULL, NULL, 0200);
MODULE_PARM_DESC(event, "Write an ib_event_type to send it for the first port");

/* Each step can be undone, so no two numbers give one result, and only 0 gives 0. */
static u64 scatter(u64 number, unsigned int bits)
{
	int round;

	for (round = 0; round < 2; round++) {
		number = (number * GOLDEN_RATIO_64) & GENMASK_ULL(bits - 1, 0);
		number ^= number >> (bits / 2);
	}
	return number;
}

static u16 pkey_at(u16 index)
{
	if (scattered)
		return 0x8000 | scatter(index + 1, 15);
	return shift ? index << shift | 1 : 0x8001 + index;
}

static int plug(uint number)
{
	struct swhca_config config = { scatter(number + 1, 64), ports, NULL, pkeys, gids };
	struct swhca *hca = swhca_alloc(&config);
	u32 port, i;

	if (!hca)
		return -ENOMEM;
	hcas[number] = hca;

	for (port = 1; port <= ports; port++) {
		if (ports_down)
			hca->ports[port].attr.state = IB_PORT_DOWN;
		for (i = 0; i < pkeys; i++)
			hca->ports[port].pkeys[i] = pkey_at(i);
		for (i = 1; i < gids; i++)
			swhca_set_gid(hca, port, i, SWHCA_PREFIX, config.guid + port + (i << 16));
	}
	return swhca_register(hca);
}

static void unplug_all(void)
{
	uint i;

	for (i = 0; i < count && hcas[i]; i++)
		swhca_free(hcas[i]);
	kvfree(hcas);
}
module_exit(unplug_all);

static int __init devices_init(void)
{
	int err = 0;
	uint i;

	hcas = kvcalloc(count, sizeof(*hcas), GFP_KERNEL);
	if (!hcas)
		return -ENOMEM;

	for (i = 0; i < count && !err; i++)
		err = plug(i);
	if (err)
		unplug_all();
	return err;
}
module_init(devices_init);

MODULE_DESCRIPTION("Software HCAs for shell tests and benchmarks");
MODULE_LICENSE("GPL");
