// SPDX-License-Identifier: GPL-2.0-only

#include "sa/responder.h"
#include "subnet/subnet.h"

atomic_t responder_requests;
u64 responder_ns;
static ibmf_handle_t agent;
static void (*edit_reply)(struct reply *reply);

static void complete_record(u16 attr_id, u8 *record)
{
	static const u8 lids[] = { 0, SUBNET_LID(0), 0, SUBNET_LID(1) };
	static const u8 path_rest[] = { 0xff, 0xff, 0, 0, 0x84, 0x83, 0x92 };
	static const u8 member_rest[] = { RESPONDER_MLID >> 8, (u8)RESPONDER_MLID, 0x84 };

	if (attr_id == SA_PATHRECORD_ATTRID) {
		memcpy(record + 40, lids, sizeof(lids));
		memcpy(record + 50, path_rest, sizeof(path_rest));
	} else if (attr_id == SA_MCMEMBERRECORD_ATTRID) {
		record[0] = 0xff;
		memcpy(record + 36, member_rest, sizeof(member_rest));
	}
}

static void free_message(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	ibmf_free_msg(hdl, &msg);
}

static void send(ibmf_msg_t *msg, struct reply *reply)
{
	u32 flags = IBMF_MSG_TRANS_FLAG_ROUTE | (reply->is_table ? IBMF_MSG_TRANS_FLAG_RMPP : 0);

	msg->im_msgbufs_send = (ibmf_msg_bufs_t){
		(void *)&reply->hdr, &reply->sa_hdr, sizeof(reply->sa_hdr), reply->data, reply->len
	};
	if (reply->is_lost ||
	    ibmf_msg_transport(agent, IBMF_QP_HANDLE_DEFAULT, msg, NULL, free_message, NULL, flags))
		ibmf_free_msg(agent, &msg);
}

static void answer(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct ib_sa_mad *request = (void *)msg->im_msgbufs_recv.im_bufs_mad_hdr;
	struct reply reply = { request->mad_hdr, request->sa_hdr, request->data, IB_MGMT_SA_DATA };
	u8 method = request->mad_hdr.method;
	u64 began = ktime_get_ns();

	if (method & IB_MGMT_METHOD_RESP) {
		ibmf_free_msg(hdl, &msg);
		return;
	}

	reply.hdr.method = (method == IB_MGMT_METHOD_SET ? IB_MGMT_METHOD_GET : method) |
			   IB_MGMT_METHOD_RESP;
	reply.sa_hdr.attr_offset = htons(IB_MGMT_SA_DATA / 8);
	reply.is_table = method == IB_SA_METHOD_GET_TABLE;
	complete_record(ntohs(reply.hdr.attr_id), reply.data);
	if (edit_reply)
		edit_reply(&reply);
	atomic_inc(&responder_requests);
	send(msg, &reply);
	responder_ns += ktime_get_ns() - began;
}

/* To the second HCA. */
void responder_report(const void *notice, size_t len)
{
	struct reply report = {
		.hdr = { IB_MGMT_BASE_VERSION, IB_MGMT_CLASS_SUBN_ADM, IB_SA_CLASS_VERSION,
			 IB_MGMT_METHOD_REPORT, .attr_id = htons(SA_NOTICE_ATTRID) },
		.data = (void *)notice,
		.len = len,
	};
	ibmf_msg_t *msg;

	if (ibmf_alloc_msg(agent, IBMF_ALLOC_SLEEP, &msg))
		return;
	msg->im_route = (struct ibmf_route){ .qpn = 1, .lid = SUBNET_LID(1) };
	send(msg, &report);
}

int responder_start(void (*edit)(struct reply *reply))
{
	struct ibmf_agent_info info = {
		SUBNET_GUID(0), 1, 1, IB_MGMT_CLASS_SUBN_ADM, IB_SA_CLASS_VERSION,
	};

	info.methods[0] = BIT(IB_MGMT_METHOD_GET) | BIT(IB_MGMT_METHOD_SET) |
			  BIT(IB_SA_METHOD_GET_TABLE) | BIT(IB_SA_METHOD_DELETE);
	responder_stop();
	edit_reply = edit;
	atomic_set(&responder_requests, 0);
	return ibmf_register_agent(&info, IBMF_REG_FLAG_RMPP | IBMF_REG_FLAG_NO_OFFLOAD, NULL, NULL,
				   &agent) ?:
	       ibmf_setup_async_cb(agent, IBMF_QP_HANDLE_DEFAULT, answer, NULL, 0);
}

void responder_stop(void)
{
	ibmf_shutdown(agent);
	ibmf_tear_down_async_cb(agent, IBMF_QP_HANDLE_DEFAULT, 0);
	ibmf_unregister(&agent, 0);
}
