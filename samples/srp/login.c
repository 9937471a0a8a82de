// SPDX-License-Identifier: GPL-2.0-only
/* A login is the private data of a request for a connection, and its answer that of the reply. */

#include "target.h"

#define FORMATS (SRP_BUF_FORMAT_DIRECT | SRP_BUF_FORMAT_INDIRECT)

/* By IP address it follows the IP header, in a shorter form. */
static void read_login(const ibt_cm_event_t *event, struct srp_login_req *login)
{
	struct srp_login_req_rdma by_ip;

	if (event->cm_event.req.req_service_id != ip_sid) {
		memcpy(login, event->cm_priv_data, sizeof(*login));
		return;
	}

	memcpy(&by_ip, event->cm_priv_data + IBT_IP_HDR_PRIV_DATA_SZ, sizeof(by_ip));
	*login = (struct srp_login_req){
		.opcode = by_ip.opcode,
		.tag = by_ip.tag,
		.req_it_iu_len = by_ip.req_it_iu_len,
		.req_buf_fmt = by_ip.req_buf_fmt,
		.req_flags = by_ip.req_flags,
		.imm_data_offset = by_ip.imm_data_offset,
	};
	memcpy(login->initiator_port_id, by_ip.initiator_port_id, sizeof(by_ip.initiator_port_id));
	memcpy(login->target_port_id, by_ip.target_port_id, sizeof(by_ip.target_port_id));
}

/* Returns 0, or the reason for refusing. */
static u32 judge(const struct target *target, const ibt_cm_req_rcv_t *request,
		 const struct srp_login_req *login)
{
	const __be64 own_id[] = { cpu_to_be64(target->guid), cpu_to_be64(target->guid) };
	u32 message_size = be32_to_cpu(login->req_it_iu_len);

	/* The connection leads to that GID, whatever the login and its IP header say. */
	if (!initiator_is_allowed(request->req_prim_addr.av_dgid) ||
	    login->opcode != SRP_LOGIN_REQ || message_size < sizeof(struct srp_cmd))
		return SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL;
	if (memcmp(login->target_port_id, own_id, sizeof(own_id)))
		return SRP_LOGIN_REJ_UNABLE_ASSOCIATE_CHANNEL;
	if (message_size > MAX_MESSAGE)
		return SRP_LOGIN_REJ_REQ_IT_IU_LENGTH_TOO_LARGE;
	if (be16_to_cpu(login->req_buf_fmt) & ~FORMATS)
		return SRP_LOGIN_REJ_UNSUPPORTED_DESCRIPTOR_FMT;
	return 0;
}

static ibt_cm_status_t refuse(const struct srp_login_req *login, u32 reason,
			      ibt_cm_return_args_t *ret, struct srp_login_rej *answer)
{
	answer->opcode = SRP_LOGIN_REJ;
	answer->reason = cpu_to_be32(reason);
	answer->tag = login->tag;
	answer->buf_fmt = cpu_to_be16(FORMATS);
	ret->cm_ret_len = sizeof(*answer);
	return IBT_CM_REJECT;
}

static ibt_cm_status_t accept(const struct srp_login_req *login, const struct channel *channel,
			      ibt_cm_return_args_t *ret, struct srp_login_rsp *answer)
{
	answer->opcode = SRP_LOGIN_RSP;
	answer->req_lim_delta = cpu_to_be32(CREDITS);
	answer->tag = login->tag;
	answer->max_it_iu_len = cpu_to_be32(MAX_MESSAGE);
	answer->max_ti_iu_len = cpu_to_be32(sizeof_field(struct command, response));
	answer->buf_fmt = cpu_to_be16(FORMATS);
	answer->rsp_flags = channel->immediate_offset ? SRP_LOGIN_RSP_IMMED_SUPP : 0;
	ret->cm_ret_len = sizeof(*answer);
	ret->cm_ret.rep.cm_channel = channel->chan;
	ret->cm_ret.rep.cm_rnr_retry_cnt = IBT_RNR_RETRY_6;
	return IBT_CM_ACCEPT;
}

static ibt_cm_status_t log_in(struct target *target, ibt_cm_event_t *event,
			      ibt_cm_return_args_t *ret, void *answer)
{
	const ibt_cm_req_rcv_t *request = &event->cm_event.req;
	struct channel *channel = NULL;
	struct srp_login_req login;
	u32 reason;

	read_login(event, &login);
	reason = judge(target, request, &login);
	if (reason)
		return refuse(&login, reason, ret, answer);

	/* An initiator that starts afresh must not be overtaken by the writes that it gave up. */
	if (!(login.req_flags & SRP_MULTICHAN_MULTI))
		channels_close_older(target, request->req_prim_addr.av_dgid,
				     login.initiator_port_id);

	if (!disk_register(target, event->cm_session_id))
		channel = channel_create(target, request, &login);
	if (!channel)
		return refuse(&login, SRP_LOGIN_REJ_INSUFFICIENT_RESOURCES, ret, answer);

	return accept(&login, channel, ret, answer);
}

ibt_cm_status_t on_connection_event(void *target, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				    void *buf, ibt_priv_data_len_t room)
{
	if (event->cm_type == IBT_CM_EVENT_REQ_RCV)
		return log_in(target, event, ret, buf);

	/* Each request that was accepted ends with one of these, also if the HCA goes. */
	if (event->cm_type == IBT_CM_EVENT_CONN_CLOSED || event->cm_type == IBT_CM_EVENT_FAILURE)
		channel_ended(event->cm_channel);
	return IBT_CM_ACCEPT;
}
