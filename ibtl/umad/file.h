/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An open umadN. Locks, outermost first:
 *
 *   file->ioctl_lock	held across copies from and to the program
 *     port->lock
 *     file->lock	the only one that ibmf's callbacks take
 */
#ifndef IBTL_UMAD_FILE_H
#define IBTL_UMAD_FILE_H

#include <rdma/ib_user_mad.h>
#include <ibtl/ibmf.h>

#include "umad/port.h"

#define UMAD_MAX_AGENTS 32

/* It outlives its slot until its packets have been read. */
struct umad_agent {
	struct kref ref;	/* the slot's, which outlasts all callbacks, and each packet's */
	struct umad_file *file;
	ibmf_handle_t mad;
	u32 id;
	bool rmpp;		/* the kernel makes and joins its segments */
};

/* A message that was written, until its outcome is read; or an unsolicited one, until it is. */
struct umad_packet {
	struct list_head node;
	struct umad_agent *agent;	/* NULL until it is admitted */
	ibmf_msg_t *msg;		/* NULL once it is a timeout */
	bool was_written;
	size_t bytes_out;		/* its part of the file's */
	size_t bytes_in;

	/* What a timeout shows. From here on, the cache allows copies to and from programs. */
	struct ib_user_mad_hdr hdr;
	struct ibt_mad_hdr mad_hdr;
};

struct umad_file {
	struct umad_port *port;
	struct list_head node;		/* port->lock */

	struct mutex ioctl_lock;	/* for changing these two */
	size_t hdr_size;		/* final before the first agent is in its slot */
	bool had_agent;

	spinlock_t lock;		/* guards the rest */
	struct umad_agent *agents[UMAD_MAX_AGENTS];	/* written under ioctl_lock too */
	struct list_head queue;
	wait_queue_head_t readable;
	u32 written;			/* packets of each kind */
	u32 unsolicited;
	size_t bytes_out;
	size_t bytes_in;
	bool overflowed;
};

/* agent.c */
long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);
void umad_end_agent(struct umad_agent *agent);
void umad_agent_put(struct umad_agent *agent);

/* packet.c */
int umad_packets_init(void);
void umad_packets_exit(void);
struct umad_packet *umad_packet_alloc(void);
int umad_admit_write(struct umad_file *file, struct umad_packet *packet, size_t len);
void umad_packet_free(struct umad_packet *packet);
void umad_queue_outcome(ibmf_handle_t hdl, ibmf_msg_t *msg, void *packet);
void umad_queue_unsolicited(ibmf_handle_t hdl, ibmf_msg_t *msg, void *agent);

/* read.c */
ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos);

/* write.c */
ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos);

#endif /* IBTL_UMAD_FILE_H */
