// SPDX-License-Identifier: GPL-2.0-only
/* What a file holds, its limits, and how ibmf's messages join its queue. */

#include <linux/moduleparam.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "umad/file.h"

static uint max_sends = 65536;
module_param(max_sends, uint, 0644);
MODULE_PARM_DESC(max_sends, "A file's sends in flight or with an unread outcome (default: 65536)");

static uint max_queued = 200000;
module_param(max_queued, uint, 0644);
MODULE_PARM_DESC(max_queued, "A file's unread unsolicited messages (default: 200000)");

static uint max_bytes = 2 * IBMF_MAX_MSG_SIZE;
module_param(max_bytes, uint, 0644);
MODULE_PARM_DESC(max_bytes, "A file's bytes in flight, and its unread bytes (default: 256 MiB)");

/* In kmalloc's slabs they would mix with ib_mad's long-lived buffers, and miss the fast path. */
static struct kmem_cache *packet_cache;

int __init umad_packets_init(void)
{
	size_t size = sizeof(struct umad_packet), shown = offsetof(struct umad_packet, hdr);

	packet_cache = kmem_cache_create_usercopy("ibtl_umad_packet", size, 0, 0, shown,
						  size - shown, NULL);
	return packet_cache ? 0 : -ENOMEM;
}

void umad_packets_exit(void)
{
	kmem_cache_destroy(packet_cache);
}

struct umad_packet *umad_packet_alloc(void)
{
	return kmem_cache_zalloc(packet_cache, GFP_KERNEL);
}

static bool has_room(size_t held, size_t more)
{
	return (u64)held + more <= READ_ONCE(max_bytes);
}

static int admit_locked(struct umad_file *file, struct umad_packet *packet, size_t len)
{
	u32 id = array_index_nospec(packet->hdr.id, UMAD_MAX_AGENTS);
	struct umad_agent *agent = file->agents[id];

	if (!agent || READ_ONCE(file->port->gone))
		return -EIO;
	if (len > IBMF_MAX_MSG_SIZE)
		return agent->rmpp ? -EMSGSIZE : -EINVAL;
	if (file->written >= READ_ONCE(max_sends) || !has_room(file->bytes_out, len))
		return -ENOBUFS;

	kref_get(&agent->ref);
	packet->agent = agent;
	packet->was_written = true;
	packet->bytes_out = len;
	file->written++;
	file->bytes_out += len;
	return 0;
}

/* Gives the packet its agent and its share of the file. */
int umad_admit_write(struct umad_file *file, struct umad_packet *packet, size_t len)
{
	int err;

	spin_lock(&file->lock);
	err = admit_locked(file, packet, len);
	spin_unlock(&file->lock);
	return err;
}

static void leave_file(struct umad_packet *packet)
{
	struct umad_agent *agent = packet->agent;
	struct umad_file *file = agent->file;

	spin_lock(&file->lock);
	if (packet->was_written)
		file->written--;
	else
		file->unsolicited--;
	file->bytes_out -= packet->bytes_out;
	file->bytes_in -= packet->bytes_in;
	spin_unlock(&file->lock);

	if (packet->msg)
		ibmf_free_msg(agent->mad, &packet->msg);
	umad_agent_put(agent);
}

void umad_packet_free(struct umad_packet *packet)
{
	if (packet->agent)
		leave_file(packet);
	kmem_cache_free(packet_cache, packet);
}

/* False if its agent is ending, or there is no room. After true, a reader may have freed it. */
static bool enqueue(struct umad_file *file, struct umad_packet *packet, size_t size)
{
	bool queued;

	spin_lock(&file->lock);
	file->bytes_out -= packet->bytes_out;
	packet->bytes_out = 0;
	queued = file->agents[packet->agent->id] == packet->agent &&
		 (!size || has_room(file->bytes_in, size));
	if (queued) {
		packet->bytes_in = size;
		file->bytes_in += size;
		list_add_tail(&packet->node, &file->queue);
	}
	spin_unlock(&file->lock);

	if (queued)
		wake_up_interruptible(&file->readable);
	return queued;
}

/* To a program that waits for it, a reply that cannot be kept is one that never came. */
static bool is_timeout(const ibmf_msg_t *msg)
{
	return msg->im_recv_size || msg->im_msg_status == IBMF_TRANS_TIMEOUT ||
	       msg->im_msg_status == IBMF_BAD_SIZE || msg->im_msg_status == IBMF_NO_MEMORY;
}

void umad_queue_outcome(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct umad_packet *packet = arg;
	struct umad_file *file = packet->agent->file;

	if (msg->im_recv_size && enqueue(file, packet, msg->im_recv_size))
		return;

	if (is_timeout(msg)) {
		ibmf_free_msg(hdl, &packet->msg);
		packet->hdr.status = ETIMEDOUT;
		if (enqueue(file, packet, 0))
			return;
	}
	umad_packet_free(packet);
}

static bool admit_unsolicited(struct umad_file *file, size_t size)
{
	bool admitted, first_loss;

	spin_lock(&file->lock);
	admitted = file->unsolicited < READ_ONCE(max_queued) && has_room(file->bytes_in, size);
	first_loss = !admitted && !file->overflowed;
	file->unsolicited += admitted;
	file->overflowed |= !admitted;
	spin_unlock(&file->lock);

	if (first_loss)
		pr_warn_ratelimited("umad%u: a file is full; dropping what its program does not read\n",
				    file->port->index);
	return admitted;
}

void umad_queue_unsolicited(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct umad_packet *packet = umad_packet_alloc();
	struct umad_agent *agent = arg;

	if (!packet || !admit_unsolicited(agent->file, msg->im_recv_size)) {
		if (packet)
			umad_packet_free(packet);
		ibmf_free_msg(hdl, &msg);
		return;
	}

	kref_get(&agent->ref);
	packet->agent = agent;
	packet->msg = msg;
	if (!enqueue(agent->file, packet, msg->im_recv_size))
		umad_packet_free(packet);
}
