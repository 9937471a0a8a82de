/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An InfiniBand subnet: two software HCAs with one port each, joined by a cable.
 * They carry RC and UD, and can stand for real drivers. The module's parameters
 * do what these calls do.
 */
#ifndef IBTL_SUBNET_H
#define IBTL_SUBNET_H

#include <rdma/ib_mad.h>

#include "subnet/model.h"
#include "swhca/swhca.h"

#define SUBNET_SIDES		2
#define SUBNET_GUID(side)	(0x0014050000000010ULL + 0x10 * (side))
#define SUBNET_PORT_GUID(side)	(SUBNET_GUID(side) + 1)
#define SUBNET_LID(side)	(4 + 4 * (side))	/* until a subnet manager sets another */

/* NULL while that side is unplugged. */
struct swhca *subnet_hca(u32 side);

/* @active: the port needs no subnet manager. */
int subnet_plug(u32 side, bool active);
void subnet_unplug(u32 side);
void subnet_set_cable(bool plugged);

/* For the HCAs that are plugged in from now on. */
void subnet_set_model(const struct subnet_model *model);
void subnet_set_modify_error(int err);
/* While they are held, sends stay on their queues. */
void subnet_hold_sends(u32 side, bool held);
/* A catastrophic error, which lasts until it is unplugged. */
void subnet_kill(u32 side);

/* Sees each MAD that @side sends, with interrupts off. Returns how much arrives; 0 loses it. */
void subnet_set_tap(u32 (*tap)(u32 side, struct ib_mad *mad));

#endif /* IBTL_SUBNET_H */
