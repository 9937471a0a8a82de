// SPDX-License-Identifier: GPL-2.0-only
/* read() gives one message, or the head of a request that has timed out. */

#include <linux/uaccess.h>

#include "umad/file.h"

static struct umad_packet *try_to_take(struct umad_file *file)
{
	struct umad_packet *packet;

	if (READ_ONCE(file->port->gone))
		return ERR_PTR(-EIO);

	spin_lock(&file->lock);
	packet = list_first_entry_or_null(&file->queue, struct umad_packet, node);
	if (packet)
		list_del(&packet->node);
	spin_unlock(&file->lock);
	return packet;
}

static struct umad_packet *take(struct umad_file *file)
{
	struct umad_packet *packet;
	int err = wait_event_interruptible(file->readable, (packet = try_to_take(file)));

	return err ? ERR_PTR(err) : packet;
}

static void put_back(struct umad_file *file, struct umad_packet *packet)
{
	spin_lock(&file->lock);
	list_add(&packet->node, &file->queue);
	spin_unlock(&file->lock);
	/* Another reader may have found the queue empty meanwhile. */
	wake_up_interruptible(&file->readable);
}

static void describe(struct ib_user_mad_hdr *hdr, const struct umad_packet *packet, size_t size)
{
	const struct ibmf_route *route = &packet->msg->im_route;

	*hdr = (struct ib_user_mad_hdr){
		.id = packet->agent->id,
		.length = size,
		.qpn = cpu_to_be32(route->qpn),
		.lid = cpu_to_be16(route->lid),
		.sl = route->sl,
		.path_bits = route->path_bits,
		.grh_present = route->has_grh,
		.gid_index = route->gid_index,
		.hop_limit = route->hop_limit,
		.traffic_class = route->tclass,
		.flow_label = cpu_to_be32(route->flow_label),
		.pkey_index = route->pkey_index,
	};
	memcpy(hdr->gid, &route->gid, sizeof(hdr->gid));
}

/* A constant size spares the copy a search for its object's bounds. */
static bool copy_header(char __user *buf, const struct ib_user_mad_hdr *hdr, size_t hdr_size)
{
	if (hdr_size == sizeof(*hdr))
		return copy_to_user(buf, hdr, sizeof(*hdr));
	return copy_to_user(buf, hdr, sizeof(struct ib_user_mad_hdr_old));
}

/* With room for the first MAD of a longer message, the program gets that and learns the length. */
static ssize_t copy_out(struct umad_packet *packet, size_t hdr_size, char __user *buf, size_t count)
{
	size_t len = sizeof(packet->mad_hdr), part;
	const void *mad = &packet->mad_hdr;

	if (packet->msg) {
		mad = packet->msg->im_msgbufs_recv.im_bufs_mad_hdr;
		len = packet->msg->im_recv_size;
		describe(&packet->hdr, packet, hdr_size + len);
	}

	part = count >= hdr_size + len ? len : min_t(size_t, len, IBMF_MAD_SIZE);
	if (count < hdr_size + part)
		return -EINVAL;
	if (copy_header(buf, &packet->hdr, hdr_size) || copy_to_user(buf + hdr_size, mad, part))
		return -EFAULT;
	return part == len ? hdr_size + len : -ENOSPC;
}

ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	struct umad_packet *packet;
	ssize_t result;

	if (count < READ_ONCE(file->hdr_size))
		return -EINVAL;

	if (filp->f_flags & O_NONBLOCK)
		packet = try_to_take(file);
	else
		packet = take(file);
	if (!packet)
		return -EAGAIN;
	if (IS_ERR(packet))
		return PTR_ERR(packet);

	result = copy_out(packet, READ_ONCE(file->hdr_size), buf, count);
	if (result < 0)
		put_back(file, packet);
	else
		umad_packet_free(packet);
	return result;
}
