// SPDX-License-Identifier: GPL-2.0-only
/*
 * A command becomes one chain of work requests: RDMA between the disk and the initiator's memory,
 * and then the response. When that has been sent, the command's buffer receives again.
 */

#include <scsi/scsi_proto.h>

#include "target.h"

#define POLL_BATCH		8
#define SENSE_FIXED_FORMAT	0x70
#define TASK_RESPONSE_SIZE	4
#define TASK_NOT_SUPPORTED	4

/* The initiator's side of a command's data. */
struct buffer {
	const struct srp_direct_buf *descriptors;
	u32 count;
	const u8 *immediate;		/* or NULL */
	u64 len;
	bool is_out;			/* the data goes to the target */
};

static ibt_wr_ds_t own_segment(const struct channel *channel, const void *start, u32 len)
{
	return (ibt_wr_ds_t){ (uintptr_t)start, channel->lkey, len };
}

ibt_status_t command_receive(struct channel *channel, u32 index)
{
	ibt_wr_ds_t segment = own_segment(channel, channel->commands[index].message, MAX_MESSAGE);
	ibt_recv_wr_t wr = { .wr_id = index, .wr_nds = 1, .wr_sgl = &segment };

	return ibt_post_recv(channel->chan, &wr, 1, NULL);
}

static ibt_send_wr_t *add_request(struct channel *channel, u8 opcode, ibt_wr_ds_t segment)
{
	u32 i = channel->nrequests++;

	channel->segments[i] = segment;
	channel->requests[i] = (ibt_send_wr_t){
		.wr_trans = IBT_RC_SRV,
		.wr_opcode = opcode,
		.wr_nds = 1,
		.wr_sgl = &channel->segments[i],
	};
	return &channel->requests[i];
}

/* False unless all that it describes lies within the @size bytes that came. */
static bool read_buffer(const struct channel *channel, const struct srp_cmd *cmd, u32 size,
			struct buffer *buffer)
{
	/* The longer part of a long CDB comes before the descriptors. */
	u32 i, at = sizeof(*cmd) + (cmd->add_cdb_len & ~3);
	u8 out = cmd->buf_fmt >> 4, in = cmd->buf_fmt & 0xf;
	const void *message = cmd;

	*buffer = (struct buffer){ .is_out = out };
	if (out && in)
		return false;

	switch (out | in) {
	case SRP_NO_DATA_DESC:
		return true;
	case SRP_DATA_DESC_DIRECT:
		buffer->count = 1;
		break;
	case SRP_DATA_DESC_INDIRECT:
		buffer->count = out ? cmd->data_out_desc_cnt : cmd->data_in_desc_cnt;
		at += sizeof(struct srp_indirect_buf);
		break;
	case SRP_DATA_DESC_IMM:
		at += sizeof(struct srp_imm_buf);
		if (!out || at > size || channel->immediate_offset < at)
			return false;
		buffer->len = be32_to_cpup(message + at - sizeof(struct srp_imm_buf));
		buffer->immediate = message + channel->immediate_offset;
		return channel->immediate_offset + buffer->len <= size;
	default:
		return false;
	}

	if (buffer->count > MAX_DESCRIPTORS ||
	    at + buffer->count * sizeof(struct srp_direct_buf) > size)
		return false;
	buffer->descriptors = message + at;
	for (i = 0; i < buffer->count; i++)
		buffer->len += be32_to_cpu(buffer->descriptors[i].len);
	return true;
}

/* The buffer is at least as long as the task. */
static void add_transfers(struct channel *channel, const struct task *task,
			  const struct buffer *buffer)
{
	u8 opcode = task->is_write ? IBT_WRC_RDMAR : IBT_WRC_RDMAW;
	const struct srp_direct_buf *next = buffer->descriptors;
	ibt_wr_rdma_t remote = {};
	u32 done = 0, room = 0, len;
	struct srp_direct_buf desc;
	ibt_wr_ds_t local;

	while (done < task->len) {
		if (!room) {
			/* In an indirect list it is not aligned. */
			memcpy(&desc, next++, sizeof(desc));
			remote = (ibt_wr_rdma_t){ be64_to_cpu(desc.va), be32_to_cpu(desc.key) };
			room = be32_to_cpu(desc.len);
			continue;
		}

		len = min(room, task->len - done);
		if (task->is_on_disk)
			local = disk_segment(channel->target, task->data + done, len);
		else
			local = own_segment(channel, task->data + done, len);
		add_request(channel, opcode, local)->wr.rc.rcwr.rdma = remote;
		remote.rdma_raddr += local.ds_len;
		room -= local.ds_len;
		done += local.ds_len;
	}
}

/* Returns how much data follows the response. */
static u32 refuse(struct srp_rsp *rsp, u8 additional_sense_code)
{
	u8 *sense = rsp->data;

	rsp->status = SAM_STAT_CHECK_CONDITION;
	rsp->flags |= SRP_RSP_FLAG_SNSVALID;
	rsp->sense_data_len = cpu_to_be32(SENSE_SIZE);
	sense[0] = SENSE_FIXED_FORMAT;
	sense[2] = ILLEGAL_REQUEST;
	sense[7] = SENSE_SIZE - 8;
	sense[12] = additional_sense_code;
	return SENSE_SIZE;
}

static void report_residue(struct srp_rsp *rsp, const struct buffer *buffer, u32 moved)
{
	__be32 residue = cpu_to_be32(min_t(u64, buffer->len - moved, U32_MAX));

	if (residue && buffer->is_out) {
		rsp->flags |= SRP_RSP_FLAG_DOUNDER;
		rsp->data_out_res_cnt = residue;
	} else if (residue) {
		rsp->flags |= SRP_RSP_FLAG_DIUNDER;
		rsp->data_in_res_cnt = residue;
	}
}

/* Returns how much data follows the response. */
static u32 execute(struct channel *channel, struct command *command, u32 size, struct srp_rsp *rsp)
{
	const struct srp_cmd *cmd = (void *)command->message;
	struct task task = scsi_interpret(cmd, command->answer);
	struct buffer buffer;

	if (!read_buffer(channel, cmd, size, &buffer))
		return refuse(rsp, ASC_INVALID_FIELD);

	/* An answer may be cut short, but a part of a read or write would be a lie. */
	if (!task.is_on_disk)
		task.len = min_t(u64, task.len, buffer.len);
	if (task.len && (task.len > buffer.len || task.is_write != buffer.is_out))
		task.refusal = ASC_INVALID_FIELD;
	report_residue(rsp, &buffer, task.refusal ? 0 : task.len);
	if (task.refusal)
		return refuse(rsp, task.refusal);

	if (task.len && buffer.immediate)
		memcpy(task.data, buffer.immediate, task.len);
	else
		add_transfers(channel, &task, &buffer);
	return 0;
}

/*
 * The response to each earlier command of this channel is ahead of this one, so there is no task
 * left to abort. A reset would have to stop the other channels too, as a new login does.
 */
static u32 manage_tasks(const struct srp_tsk_mgmt *request, struct srp_rsp *rsp)
{
	if (request->tsk_mgmt_func != SRP_TSK_ABORT_TASK)
		rsp->data[TASK_RESPONSE_SIZE - 1] = TASK_NOT_SUPPORTED;
	rsp->flags = SRP_RSP_FLAG_RSPVALID;
	rsp->resp_data_len = cpu_to_be32(TASK_RESPONSE_SIZE);
	return TASK_RESPONSE_SIZE;
}

/* A failure ends the channel: there is no way to answer a logout, or what is no message of SRP. */
static ibt_status_t serve(struct channel *channel, u32 index, u32 size)
{
	struct command *command = &channel->commands[index];
	const struct srp_cmd *cmd = (void *)command->message;
	struct srp_rsp *rsp = (void *)command->response;
	u32 len = sizeof(*rsp);
	ibt_send_wr_t *send;

	/* A request for task management is as long as that too. */
	if (size < sizeof(*cmd) || (cmd->opcode != SRP_CMD && cmd->opcode != SRP_TSK_MGMT))
		return IBT_INVALID_PARAM;

	memset(command->response, 0, sizeof(command->response));
	rsp->opcode = SRP_RSP;
	rsp->req_lim_delta = cpu_to_be32(1);
	rsp->tag = cmd->tag;
	channel->nrequests = 0;
	if (cmd->opcode == SRP_CMD)
		len += execute(channel, command, size, rsp);
	else
		len += manage_tasks((void *)command->message, rsp);

	send = add_request(channel, IBT_WRC_SEND, own_segment(channel, rsp, len));
	send->wr_id = index;
	send->wr_flags = IBT_WR_SEND_SIGNAL;
	/* A send would overtake RDMA reads, and acknowledge data that has not come. */
	if (channel->requests[0].wr_opcode == IBT_WRC_RDMAR)
		send->wr_flags |= IBT_WR_SEND_FENCE;
	return ibt_post_send(channel->chan, channel->requests, channel->nrequests, NULL);
}

static ibt_status_t complete_request(struct channel *channel, const ibt_wc_t *wc)
{
	if (wc->wc_status != IBT_WC_SUCCESS)
		return IBT_FAILURE;
	if (wc->wc_type == IBT_WRC_RECV)
		return serve(channel, wc->wc_id, wc->wc_bytes_xfer);
	return command_receive(channel, wc->wc_id);
}

void on_completion(ibt_cq_hdl_t cq, void *channel)
{
	ibt_wc_t wc[POLL_BATCH];
	uint_t i, count, taken;

	/*
	 * What comes after the arming brings another call, and before it each command can have had
	 * one completion. So this call can stop at that many, and no initiator can hold up a close.
	 */
	ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION);
	for (taken = 0; taken < COMMANDS; taken += count) {
		if (ibt_poll_cq(cq, wc, POLL_BATCH, &count))
			return;
		for (i = 0; i < count; i++) {
			if (complete_request(channel, &wc[i])) {
				channel_close(channel);
				return;
			}
		}
	}
}
