/* SPDX-License-Identifier: GPL-2.0-only */
/* A port with the nodes umadN and issmN. */
#ifndef IBTL_UMAD_PORT_H
#define IBTL_UMAD_PORT_H

#include <linux/fs.h>
#include <linux/kref.h>
#include <ibtl/ibtl.h>

/* libibumad looks no further. */
#define UMAD_MAX_PORTS	192

struct umad_port {
	struct kref ref;		/* its HCA's, and one for each open file */
	u32 index;			/* N */
	u64 guid;
	u32 num;
	u32 vendor_id;
	u32 device_id;
	u32 hca_instance;

	struct mutex lock;		/* held across calls of ibtl and ibmf; guards the rest */
	ibt_hca_hdl_t hca;		/* good until gone is set, and in sysfs */
	bool gone;
	struct list_head files;
	bool is_sm;			/* issmN is open */
	wait_queue_head_t sm_closed;
};

/* numbers.c */
int umad_register_numbers(const struct file_operations *fops);
void umad_unregister_numbers(void);
dev_t umad_device_number(u32 index, bool is_issm);
u32 umad_index_of(const struct inode *inode);
bool umad_is_issm(const struct inode *inode);

/* port.c */
int umad_add_ports(ibt_hca_hdl_t hca);
void umad_remove_ports(ibt_hca_hdl_t hca);
struct umad_port *umad_port_get(const struct inode *inode);
void umad_port_put(struct umad_port *port);
int umad_port_check_access(struct umad_port *port);

/* sysfs.c */
int umad_class_register(void);
void umad_class_unregister(void);
int umad_create_nodes(struct umad_port *port);
void umad_destroy_nodes(struct umad_port *port);

/* file.c */
extern const struct file_operations umad_fops;
void umad_wake_files(struct umad_port *port);

/* issm.c */
extern const struct file_operations issm_fops;
void issm_give_up(struct umad_port *port);

#endif /* IBTL_UMAD_PORT_H */
