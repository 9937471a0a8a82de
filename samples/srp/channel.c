// SPDX-License-Identifier: GPL-2.0-only
/* The life of a channel. Whoever takes it off the list frees it. */

#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "target.h"

#define MAX_CHANNELS 256

static DEFINE_MUTEX(channels_lock);	/* the completion handlers never take it */
static LIST_HEAD(channels);
static atomic_t channel_count;

static void free_channel(struct channel *channel)
{
	/* This waits for the handler, which uses all the rest. */
	ibt_set_cq_handler(channel->cq, NULL, NULL);
	ibt_free_channel(channel->chan);
	ibt_free_cq(channel->cq);
	ibt_deregister_mr(channel->target->hca, channel->mr);
	vfree(channel->commands);
	kfree(channel);
	atomic_dec(&channel_count);
}

static ibt_status_t make_queues(struct channel *channel, u32 port)
{
	struct target *target = channel->target;
	ibt_cq_attr_t cq_attr = { .cq_size = COMMANDS * (MAX_REQUESTS + 1) };
	ibt_rc_chan_alloc_args_t args = {
		/* Of a command's requests, only the response completes. */
		.rc_flags = IBT_WR_SIGNALED,
		.rc_hca_port_num = port,
		.rc_sizes = { COMMANDS * MAX_REQUESTS, COMMANDS, 1, 1 },
		.rc_pd = target->pd,
	};
	ibt_status_t status = ibt_alloc_cq(target->hca, &cq_attr, &channel->cq, NULL);

	if (status)
		return status;

	args.rc_scq = channel->cq;
	args.rc_rcq = channel->cq;
	ibt_set_cq_handler(channel->cq, on_completion, channel);
	return ibt_alloc_rc_channel(target->hca, IBT_ACHAN_NO_FLAGS, &args, &channel->chan, NULL) ?:
	       ibt_enable_cq_notify(channel->cq, IBT_NEXT_COMPLETION);
}

/* A command can come as soon as the login is accepted. */
static ibt_status_t await_commands(struct channel *channel)
{
	ibt_mr_attr_t memory = {
		.mr_len = COMMANDS * sizeof(struct command),
		.mr_flags = IBT_MR_ENABLE_LOCAL_WRITE,
	};
	struct target *target = channel->target;
	ibt_mr_desc_t desc;
	ibt_status_t status;
	u32 i;

	channel->commands = vzalloc(memory.mr_len);
	if (!channel->commands)
		return IBT_INSUFF_KERNEL_RESOURCE;
	memory.mr_vaddr = (uintptr_t)channel->commands;
	status = ibt_register_mr(target->hca, target->pd, &memory, &channel->mr, &desc);
	if (status)
		return status;

	channel->lkey = desc.md_lkey;
	for (i = 0; i < COMMANDS && !status; i++)
		status = command_receive(channel, i);
	return status;
}

/* NULL if that fails. */
struct channel *channel_create(struct target *target, const ibt_cm_req_rcv_t *request,
			       const struct srp_login_req *login)
{
	struct channel *channel = kzalloc(sizeof(*channel), GFP_KERNEL);
	ibt_status_t status = IBT_INSUFF_RESOURCE;

	if (!channel)
		return NULL;

	channel->target = target;
	channel->remote_gid = request->req_prim_addr.av_dgid;
	memcpy(channel->initiator_id, login->initiator_port_id, sizeof(channel->initiator_id));
	if (login->req_flags & SRP_IMMED_REQUESTED)
		channel->immediate_offset = be16_to_cpu(login->imm_data_offset);

	if (atomic_inc_return(&channel_count) <= MAX_CHANNELS)
		status = make_queues(channel, request->req_prim_hca_port) ?:
			 await_commands(channel);
	if (status) {
		pr_warn_ratelimited("cannot make a channel: %s\n", ibt_status_name(status));
		free_channel(channel);
		return NULL;
	}

	mutex_lock(&channels_lock);
	list_add_tail(&channel->node, &channels);
	mutex_unlock(&channels_lock);
	return channel;
}

/* Its requests stop at once, and the last event comes later. A login under way is left alone. */
void channel_close(struct channel *channel)
{
	if (!ibt_close_rc_channel(channel->chan, IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL))
		ibt_set_cq_handler(channel->cq, NULL, NULL);
}

/*
 * From the last event. channels_destroy() may have freed the channel already, so @chan is only
 * compared. This frees under the lock, so that channels_destroy() waits for it.
 */
void channel_ended(ibt_channel_hdl_t chan)
{
	struct channel *channel;

	mutex_lock(&channels_lock);
	list_for_each_entry(channel, &channels, node) {
		if (channel->chan == chan) {
			list_del(&channel->node);
			free_channel(channel);
			break;
		}
	}
	mutex_unlock(&channels_lock);
}

void channels_close_older(const struct target *target, ib_gid_t remote_gid, const u8 *initiator_id)
{
	struct channel *older;

	mutex_lock(&channels_lock);
	list_for_each_entry(older, &channels, node)
		if (older->target == target &&
		    !memcmp(&older->remote_gid, &remote_gid, sizeof(remote_gid)) &&
		    !memcmp(older->initiator_id, initiator_id, sizeof(older->initiator_id)))
			channel_close(older);
	mutex_unlock(&channels_lock);
}

static struct channel *take_channel_of(const struct target *target)
{
	struct channel *channel, *found = NULL;

	mutex_lock(&channels_lock);
	list_for_each_entry(channel, &channels, node)
		if (channel->target == target)
			found = channel;
	if (found)
		list_del(&found->node);
	mutex_unlock(&channels_lock);
	return found;
}

/* No login to @target is under way. This waits for no initiator. */
void channels_destroy(const struct target *target)
{
	struct channel *channel;

	while ((channel = take_channel_of(target))) {
		/* It waits for the connection's handler, so the lock must be free. */
		ibt_close_rc_channel(channel->chan, IBT_NOCALLBACKS, NULL, 0, NULL, NULL, NULL);
		free_channel(channel);
	}
}
