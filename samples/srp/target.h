/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An SRP target with one RAM disk. Read the files in this order:
 *
 *   main.c		follows the HCAs, and listens and advertises on each
 *   login.c		answers a request for a connection; initiators.c says who may
 *   channel.c		makes and ends the channel of one login
 *   command.c		takes a command from a channel, moves its data and responds
 *   scsi.c		decides what a command means
 *   disk.c		has the memory, and registers it with each HCA
 */
#ifndef SRP_TARGET_H
#define SRP_TARGET_H

#include <linux/sizes.h>
#include <scsi/srp.h>
#include <ibtl/ibdma.h>
#include <ibtl/ibtl.h>

#define DISK_BLOCK	512
#define MAX_TRANSFER	SZ_1M
#define MAX_DESCRIPTORS	32	/* of the initiator's memory, in one command */
#define MAX_MESSAGE	8260	/* what Linux asks for: a command, and 8 KiB of immediate data */
#define MAX_ANSWER	36	/* the longest data that is not the disk's */
#define SENSE_SIZE	18

/* An initiator may get a response before we hear that it was sent, so there are spare commands. */
#define CREDITS		32
#define COMMANDS	(2 * CREDITS)

/* One for each descriptor, one where the data crosses into the next region, and the response. */
#define MAX_REQUESTS	(MAX_DESCRIPTORS + 2)

struct disk_region {
	ibt_mr_hdl_t mr;
	ibt_lkey_t lkey;
};

struct target_port {
	ibt_sbind_hdl_t own;		/* of the target's service, or NULL */
	ibt_sbind_hdl_t ip;		/* of the IP port's, or NULL */
};

/* The disk as one HCA serves it. */
struct target {
	ibt_hca_hdl_t hca;
	ib_guid_t guid;
	ibt_pd_hdl_t pd;
	struct mutex regions_lock;	/* logins come side by side */
	struct disk_region *regions;	/* NULL until the first login */

	/* Only the client's callbacks use these, and those of one HCA never overlap. */
	ibt_srv_hdl_t service;
	ibdma_hdl_t controller;
	u32 nports;
	struct target_port ports[];
};

/* What the HCA reads and writes for one command, from its receive until its response has gone. */
struct command {
	u8 message[MAX_MESSAGE] __aligned(8);
	u8 response[sizeof(struct srp_rsp) + SENSE_SIZE] __aligned(8);
	u8 answer[MAX_ANSWER];
};

/* One login. */
struct channel {
	struct target *target;
	ib_gid_t remote_gid;
	u8 initiator_id[16];
	u16 immediate_offset;		/* 0 without immediate data */
	struct list_head node;		/* channel.c's lock */

	ibt_channel_hdl_t chan;
	ibt_cq_hdl_t cq;
	ibt_mr_hdl_t mr;
	ibt_lkey_t lkey;
	struct command *commands;

	/* For the completion handler, whose calls never overlap. */
	ibt_send_wr_t requests[MAX_REQUESTS];
	ibt_wr_ds_t segments[MAX_REQUESTS];
	u32 nrequests;
};

/* What a SCSI command comes to. */
struct task {
	u8 *data;			/* on the disk, or in the command's answer */
	u32 len;
	bool is_on_disk;
	bool is_write;
	u8 refusal;			/* 0, or an additional sense code */
};

#define ASC_INVALID_OPERATION	0x20
#define ASC_OUT_OF_RANGE	0x21
#define ASC_INVALID_FIELD	0x24
#define ASC_NO_SUCH_UNIT	0x25

/* main.c */
extern ib_svc_id_t ip_sid;

/* login.c */
ibt_cm_status_t on_connection_event(void *target, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				    void *buf, ibt_priv_data_len_t room);

/* initiators.c */
int initiators_parse(void);
bool initiator_is_allowed(ib_gid_t gid);

/* channel.c */
struct channel *channel_create(struct target *target, const ibt_cm_req_rcv_t *request,
			       const struct srp_login_req *login);
void channel_close(struct channel *channel);
void channel_ended(ibt_channel_hdl_t chan);
void channels_close_older(const struct target *target, ib_gid_t remote_gid, const u8 *initiator_id);
void channels_destroy(const struct target *target);

/* command.c */
ibt_status_t command_receive(struct channel *channel, u32 index);
void on_completion(ibt_cq_hdl_t cq, void *channel);

/* scsi.c */
struct task scsi_interpret(const struct srp_cmd *cmd, u8 *answer);

/* disk.c */
extern u8 *disk;
int disk_create(void);
void disk_destroy(void);
u64 disk_blocks(void);
ibt_status_t disk_register(struct target *target, void *session);
void disk_deregister(struct target *target);
ibt_wr_ds_t disk_segment(const struct target *target, const u8 *start, u32 len);

#endif /* SRP_TARGET_H */
