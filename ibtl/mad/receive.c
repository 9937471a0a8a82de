// SPDX-License-Identifier: GPL-2.0-only
/* What ib_mad has received becomes the reply of a transaction, or a message of its own. */

#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "driver.h"
#include "mad/message.h"

#define MAX_UNSOLICITED_LIMIT SZ_1G	/* so that the count cannot wrap */

static uint max_unsolicited = 1024;
module_param(max_unsolicited, uint, 0644);
MODULE_PARM_DESC(max_unsolicited, "How many unsolicited MADs a client may hold (default: 1024)");

static atomic_long_t dropped;

static int get_dropped(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%lu\n", atomic_long_read(&dropped));
}

static int refuse_to_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops dropped_ops = { .set = refuse_to_set, .get = get_dropped };
module_param_cb(dropped, &dropped_ops, NULL, 0444);
MODULE_PARM_DESC(dropped, "Counts the unsolicited messages that were not kept; read-only");

/* The first segment whole, and then the data of the others. */
static void *join_segments(struct ib_mad_recv_wc *wc)
{
	size_t headers = ib_get_mad_data_offset(wc->recv_buf.mad->mad_hdr.mgmt_class);
	void *joined = kvmalloc(wc->mad_len, GFP_KERNEL | __GFP_NOWARN);
	struct ib_mad_recv_buf *segment;
	size_t done = 0;

	if (!joined)
		return NULL;

	list_for_each_entry(segment, &wc->rmpp_list, list) {
		size_t skipped = done ? headers : 0;
		size_t part = min(wc->mad_len - done, wc->mad_seg_size - skipped);

		memcpy(joined + done, (void *)segment->mad + skipped, part);
		done += part;
	}
	return joined;
}

static void point_into(struct ibmf_msg *msg, void *block, size_t size)
{
	struct mad_layout layout = mad_layout_of(((struct ib_mad_hdr *)block)->mgmt_class);
	size_t data_offset = layout.hdr_offset + layout.hdr_len;

	msg->im_recv_size = size;
	msg->im_msgbufs_recv = (struct ibmf_msg_bufs){
		.im_bufs_mad_hdr = block,
		.im_bufs_cl_hdr = layout.hdr_len ? block + layout.hdr_offset : NULL,
		.im_bufs_cl_hdr_len = layout.hdr_len,
		.im_bufs_cl_data = block + data_offset,
		/* RMPP lets a sender claim less than the headers. The block is a whole MAD. */
		.im_bufs_cl_data_len = max(size, data_offset) - data_offset,
	};
}

/* ib_mad counts what an earlier MAD left in the buffer. False without a whole header. */
static bool pad_short_mad(struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc)
{
	const struct ibtl_driver *driver = ibtl_driver_of(agent->device);
	size_t grh = driver->gsi_length_lacks_grh ? 0 : sizeof(struct ib_grh);
	size_t arrived = wc->wc->byte_len - grh;

	/* It never was on the wire. */
	if (!wc->recv_buf.grh)
		return true;
	if (wc->wc->byte_len < grh + IB_MGMT_MAD_HDR)
		return false;
	if (arrived < wc->mad_len)
		memset((void *)wc->recv_buf.mad + arrived, 0, wc->mad_len - arrived);
	return true;
}

/* On success @wc is the message's, or freed. */
static int take(struct mad_message *msg, struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc,
		union ib_gid *own_gid)
{
	size_t size = wc->mad_len;
	struct ibmf_route route;

	if (size > IBMF_MAX_MSG_SIZE || size > (msg->public.im_msg_sz_limit ?: SIZE_MAX))
		return IBMF_BAD_SIZE;
	if (mad_route_to_sender(agent, wc, &route, own_gid))
		return IBMF_TRANSPORT_FAILURE;

	/* Not by its size: a short message may come with segments that are no part of it. */
	if (list_is_singular(&wc->rmpp_list)) {
		if (!pad_short_mad(agent, wc))
			return IBMF_BAD_SIZE;
		msg->received.wc = wc;
		point_into(&msg->public, wc->recv_buf.mad, size);
	} else {
		msg->received.joined = join_segments(wc);
		if (!msg->received.joined)
			return IBMF_NO_MEMORY;
		ib_free_recv_mad(wc);
		point_into(&msg->public, msg->received.joined, size);
	}
	msg->public.im_route = route;
	return IBMF_SUCCESS;
}

static bool take_reply(struct mad_message *msg, struct ib_mad_agent *agent,
		       struct ib_mad_recv_wc *wc)
{
	union ib_gid own_gid;

	wc->recv_buf.mad->mad_hdr.tid = msg->sent.own_tid;
	msg->sent.reply_status = take(msg, agent, wc, &own_gid);
	return !msg->sent.reply_status;
}

/* A message counts once for each MAD's worth of its size. One may overshoot the bound. */
static struct mad_message *admit(struct mad_client *client, size_t size)
{
	u32 bound = min_t(u32, client->max_unsolicited ?: READ_ONCE(max_unsolicited),
			  MAX_UNSOLICITED_LIMIT);
	u32 charge = DIV_ROUND_UP(size, IBMF_MAD_SIZE);
	struct mad_message *msg = NULL;

	if (atomic_fetch_add(charge, &client->unsolicited) < bound)
		msg = mad_message_create(client, GFP_KERNEL);
	if (msg)
		msg->charge = charge;
	else
		atomic_sub(charge, &client->unsolicited);
	return msg;
}

static bool take_unsolicited(struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc)
{
	struct mad_client *client = agent->context;
	struct mad_message *msg;
	union ib_gid own_gid;

	if (!ibtl_callback_is_installed(&client->receive_callback) ||
	    (client->type && ib_response_mad(&wc->recv_buf.mad->mad_hdr)))
		return false;

	msg = admit(client, wc->mad_len);
	if (msg && !take(msg, agent, wc, &own_gid)) {
		mad_address_of_sender(client, &msg->public, &own_gid);
		mad_deliver_unsolicited(msg);
		return true;
	}

	if (msg)
		mad_message_destroy(msg);
	atomic_long_inc(&dropped);
	return false;
}

/* With a directed route that ends here, @sent is whatever was sent, and may be another agent's. */
static struct mad_message *awaiting(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
				    const struct ib_mad_hdr *hdr)
{
	if (!sent || sent->mad_agent != agent || !sent->timeout_ms || !ib_response_mad(hdr) ||
	    ib_response_mad(sent->mad))
		return NULL;
	return sent->context[0];
}

void mad_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		      struct ib_mad_recv_wc *wc)
{
	struct mad_message *msg = awaiting(agent, sent, &wc->recv_buf.mad->mad_hdr);

	if (!(msg ? take_reply(msg, agent, wc) : take_unsolicited(agent, wc)))
		ib_free_recv_mad(wc);
}
