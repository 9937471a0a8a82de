// SPDX-License-Identifier: GPL-2.0-only
/* issmN: one open at a time, and meanwhile the port says that it has a subnet manager. */

#include <linux/module.h>

#include "umad/port.h"

static int try_to_become_sm(struct umad_port *port)
{
	int err;

	mutex_lock(&port->lock);
	err = port->is_sm ? -EAGAIN : umad_port_check_access(port);
	if (!err)
		err = ibt_status_to_errno(ibt_modify_port(port->hca, port->num, IBT_PORT_SET_SM,
							  0));
	if (!err)
		WRITE_ONCE(port->is_sm, true);
	mutex_unlock(&port->lock);
	return err;
}

void issm_give_up(struct umad_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->is_sm)
		return;

	ibt_modify_port(port->hca, port->num, IBT_PORT_RESET_SM, 0);
	WRITE_ONCE(port->is_sm, false);
	wake_up_interruptible_all(&port->sm_closed);
}

static int issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_get(inode);
	int err;

	if (!port)
		return -ENXIO;

	while ((err = try_to_become_sm(port)) == -EAGAIN && !(filp->f_flags & O_NONBLOCK)) {
		err = wait_event_interruptible(port->sm_closed, !READ_ONCE(port->is_sm));
		if (err)
			break;
	}
	if (err) {
		umad_port_put(port);
		return err;
	}
	filp->private_data = port;
	return nonseekable_open(inode, filp);
}

static int issm_release(struct inode *inode, struct file *filp)
{
	struct umad_port *port = filp->private_data;

	mutex_lock(&port->lock);
	issm_give_up(port);
	mutex_unlock(&port->lock);
	umad_port_put(port);
	return 0;
}

const struct file_operations issm_fops = {
	.owner = THIS_MODULE,
	.open = issm_open,
	.release = issm_release,
};
