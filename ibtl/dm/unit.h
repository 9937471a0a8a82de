/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An HCA as an I/O unit. dm_lock guards the list of units, and serialises changes to their
 * controllers. Replies and sysfs reads take only unit->lock, inside it.
 */
#ifndef IBTL_DM_UNIT_H
#define IBTL_DM_UNIT_H

#include <ibtl/ibdma.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

struct dm_controller {
	struct kobject kobj;		/* owns it */
	struct dm_unit *unit;
	u32 id;				/* its handle */
	u32 slot;			/* from 0 */
	struct ibt_dm_ioc_ctrl_profile profile;	/* unit->lock */
	struct ibt_dm_srv services[U8_MAX];	/* unit->lock; so an update needs no memory */
};

struct dm_port {
	ibmf_handle_t mad;		/* NULL if the port has no QP1 */
	bool had_cap;			/* it has had the capability bit, so it can have it again */
	u8 refusals;			/* of the bit, before it has had it */
	bool set_cap;			/* the bit is ours to clear */
};

struct dm_unit {
	struct device dev;		/* owns it */
	struct list_head node;
	ibt_hca_hdl_t hca;
	u64 guid;

	spinlock_t lock;		/* guards these two, and the controllers' data */
	u16 change_id;
	struct dm_controller *slots[IBDMA_MAX_IOC];

	struct delayed_work check;	/* has all of a port but mad, while it may run */
	u32 nports;
	struct dm_port ports[];
};

extern struct mutex dm_lock;

/* main.c */
void dm_serve_now(u64 guid);
struct dm_unit *dm_find_unit(u64 guid);

/* capability.c */
bool dm_srpt_is_loaded(void);
void dm_start_advertising(struct dm_unit *unit);
void dm_stop_advertising(struct dm_unit *unit);

/* controller.c */
void dm_remove_controllers(struct dm_unit *unit);

/* reply.c */
void dm_answer(ibmf_handle_t hdl, ibmf_msg_t *msg, void *unit);

/* sysfs.c */
extern struct class dm_class;
extern const struct kobj_type dm_controller_type;

#endif /* IBTL_DM_UNIT_H */
