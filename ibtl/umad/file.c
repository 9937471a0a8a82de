// SPDX-License-Identifier: GPL-2.0-only
/* Opening, polling and closing umadN. */

#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "umad/file.h"

static int join_port(struct umad_file *file, struct umad_port *port)
{
	int err;

	file->port = port;
	file->hdr_size = sizeof(struct ib_user_mad_hdr_old);
	mutex_init(&file->ioctl_lock);
	spin_lock_init(&file->lock);
	INIT_LIST_HEAD(&file->queue);
	init_waitqueue_head(&file->readable);

	mutex_lock(&port->lock);
	err = umad_port_check_access(port);
	if (!err)
		list_add(&file->node, &port->files);
	mutex_unlock(&port->lock);
	return err;
}

static int umad_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_get(inode);
	struct umad_file *file;
	int err;

	if (!port)
		return -ENXIO;

	file = kzalloc(sizeof(*file), GFP_KERNEL);
	err = file ? join_port(file, port) : -ENOMEM;
	if (err) {
		kfree(file);
		umad_port_put(port);
		return err;
	}
	filp->private_data = file;
	return stream_open(inode, filp);
}

static int umad_release(struct inode *inode, struct file *filp)
{
	struct umad_file *file = filp->private_data;
	struct umad_packet *packet, *next;
	u32 id;

	for (id = 0; id < UMAD_MAX_AGENTS; id++)
		if (file->agents[id])
			umad_end_agent(file->agents[id]);
	list_for_each_entry_safe(packet, next, &file->queue, node) {
		umad_packet_free(packet);
		cond_resched();
	}

	mutex_lock(&file->port->lock);
	list_del(&file->node);
	mutex_unlock(&file->port->lock);
	umad_port_put(file->port);
	kfree(file);
	return 0;
}

static __poll_t umad_poll(struct file *filp, poll_table *wait)
{
	struct umad_file *file = filp->private_data;
	__poll_t events = EPOLLOUT | EPOLLWRNORM;

	poll_wait(filp, &file->readable, wait);
	spin_lock(&file->lock);
	if (READ_ONCE(file->port->gone))
		events = EPOLLERR;
	else if (!list_empty(&file->queue))
		events |= EPOLLIN | EPOLLRDNORM;
	spin_unlock(&file->lock);
	return events;
}

void umad_wake_files(struct umad_port *port)
{
	struct umad_file *file;

	lockdep_assert_held(&port->lock);
	list_for_each_entry(file, &port->files, node)
		wake_up_interruptible_all(&file->readable);
}

const struct file_operations umad_fops = {
	.owner = THIS_MODULE,
	.open = umad_open,
	.release = umad_release,
	.read = umad_read,
	.write = umad_write,
	.poll = umad_poll,
	.unlocked_ioctl = umad_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
