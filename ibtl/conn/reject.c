// SPDX-License-Identifier: GPL-2.0-only
/* Refusals: their reasons, and the information that comes with each. */

#include <linux/bitfield.h>
#include <rdma/ib_mad.h>

#include "conn/connection.h"
#include "gid.h"

#define REDIRECT_TCLASS	GENMASK(31, 24)
#define REDIRECT_SL	GENMASK(23, 20)
#define REDIRECT_FLOW	GENMASK(19, 0)
#define REDIRECT_QPN	GENMASK(23, 0)

/* In the first byte of information, for an IP service: the application refused, not the CM. */
#define REJECTED_BY_APPLICATION 1

#define NAME(reason) { reason, #reason }

const char *ibt_cm_reason_name(ibt_cm_reason_t reason)
{
	static const struct {
		ibt_cm_reason_t reason;
		const char *name;
	} names[] = {
		NAME(IBT_CM_SUCCESS),
		NAME(IBT_CM_NO_CHAN),
		NAME(IBT_CM_NO_EEC),
		NAME(IBT_CM_NO_RESC),
		NAME(IBT_CM_TIMEOUT),
		NAME(IBT_CM_NOT_SUPPORTED),
		NAME(IBT_CM_INVALID_CID),
		NAME(IBT_CM_INVALID_COMM_INS),
		NAME(IBT_CM_INVALID_SID),
		NAME(IBT_CM_INVALID_SRV_TYPE),
		NAME(IBT_CM_CONN_STALE),
		NAME(IBT_CM_INVALID_RDC),
		NAME(IBT_CM_PRIM_GID),
		NAME(IBT_CM_PRIM_LID),
		NAME(IBT_CM_INVALID_PRIM_SL),
		NAME(IBT_CM_INVALID_PRIM_TC),
		NAME(IBT_CM_INVALID_PRIM_HOP),
		NAME(IBT_CM_INVALID_PRIM_RATE),
		NAME(IBT_CM_ALT_GID),
		NAME(IBT_CM_ALT_LID),
		NAME(IBT_CM_INVALID_ALT_SL),
		NAME(IBT_CM_INVALID_ALT_TC),
		NAME(IBT_CM_INVALID_ALT_HOP),
		NAME(IBT_CM_INVALID_ALT_RATE),
		NAME(IBT_CM_REDIRECT_CM),
		NAME(IBT_CM_PORT_REDIRECT),
		NAME(IBT_CM_INVALID_MTU),
		NAME(IBT_CM_INSUFF_RESOURCE),
		NAME(IBT_CM_CONSUMER),
		NAME(IBT_CM_RNR_RETRY_CNT_REJ),
		NAME(IBT_CM_DUP_COM_ID),
		NAME(IBT_CM_CLASS_NO_SUPPORT),
		NAME(IBT_CM_INVALID_PRIM_FLOW),
		NAME(IBT_CM_INVALID_ALT_FLOW),
		NAME(IBT_CM_DUP_CONN_REQ),
		NAME(IBT_CM_ABORT),
		NAME(IBT_CM_CI_FAILURE),
		NAME(IBT_CM_CHAN_INVALID_STATE),
		NAME(IBT_CM_RDMA_IP),
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].reason == reason)
			return names[i].name;
	return "unknown";
}

void conn_write_redirect(const struct ibt_redirect_info *redirect, struct ib_class_port_info *wire)
{
	union ib_gid gid = ibtl_wire_gid(redirect->rdi_gid);

	*wire = (struct ib_class_port_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 2,
		.redirect_tcslfl = cpu_to_be32(FIELD_PREP(REDIRECT_TCLASS, redirect->rdi_tclass) |
					       FIELD_PREP(REDIRECT_SL, (u32)redirect->rdi_sl) |
					       FIELD_PREP(REDIRECT_FLOW, (u32)redirect->rdi_flow)),
		.redirect_lid = cpu_to_be16(redirect->rdi_dlid),
		.redirect_pkey = cpu_to_be16(redirect->rdi_pkey),
		.redirect_qp = cpu_to_be32(redirect->rdi_qpn & REDIRECT_QPN),
		.redirect_qkey = cpu_to_be32(redirect->rdi_qkey),
	};
	memcpy(wire->redirect_gid, &gid, sizeof(gid));
}

void conn_read_redirect(const struct ib_class_port_info *wire, struct ibt_redirect_info *redirect)
{
	u32 route = be32_to_cpu(wire->redirect_tcslfl);
	union ib_gid gid;

	memcpy(&gid, wire->redirect_gid, sizeof(gid));
	*redirect = (struct ibt_redirect_info){
		.rdi_gid = ibtl_host_gid(&gid),
		.rdi_tclass = FIELD_GET(REDIRECT_TCLASS, route),
		.rdi_sl = FIELD_GET(REDIRECT_SL, route),
		.rdi_flow = FIELD_GET(REDIRECT_FLOW, route),
		.rdi_dlid = be16_to_cpu(wire->redirect_lid),
		.rdi_qpn = be32_to_cpu(wire->redirect_qp) & REDIRECT_QPN,
		.rdi_qkey = be32_to_cpu(wire->redirect_qkey),
		.rdi_pkey = be16_to_cpu(wire->redirect_pkey),
	};
}

/* The information is aligned, and padded with zeros. Returns whether @info has been filled in. */
bool conn_read_rej_info(const struct ib_cm_rej_event_param *rej, union ibt_arej_info *info)
{
	const u8 *bytes = rej->ari;

	if (!rej->ari_length)
		return false;

	switch ((ibt_cm_reason_t)rej->reason) {
	case IBT_CM_PRIM_GID:
	case IBT_CM_ALT_GID:
	case IBT_CM_PORT_REDIRECT:
		info->ari_gid = ibtl_host_gid(rej->ari);
		return true;
	case IBT_CM_PRIM_LID:
	case IBT_CM_ALT_LID:
		info->ari_lid = be16_to_cpup(rej->ari);
		return true;
	case IBT_CM_INVALID_PRIM_SL:
	case IBT_CM_INVALID_ALT_SL:
		info->ari_sl = bytes[0] >> 4;
		return true;
	case IBT_CM_INVALID_PRIM_TC:
	case IBT_CM_INVALID_ALT_TC:
		info->ari_tclass = bytes[0];
		return true;
	case IBT_CM_INVALID_PRIM_HOP:
	case IBT_CM_INVALID_ALT_HOP:
		info->ari_hop = bytes[0];
		return true;
	case IBT_CM_INVALID_PRIM_FLOW:
	case IBT_CM_INVALID_ALT_FLOW:
		info->ari_flow = be32_to_cpup(rej->ari) >> 12;
		return true;
	case IBT_CM_INVALID_PRIM_RATE:
	case IBT_CM_INVALID_ALT_RATE:
		info->ari_rate = bytes[0] >> 2;
		return true;
	case IBT_CM_INVALID_MTU:
		info->ari_mtu = bytes[0] >> 4;
		return true;
	case IBT_CM_REDIRECT_CM:
		conn_read_redirect(rej->ari, &info->ari_redirect);
		return true;
	case IBT_CM_CONSUMER:
		info->ari_consumer.rej_ari_len = rej->ari_length;
		memcpy(info->ari_consumer.rej_ari, bytes, rej->ari_length);
		return true;
	default:
		return false;
	}
}

/*
 * For an answer that could not be carried out. ibtl's own reasons become the nearest of the
 * wire's.
 */
void conn_send_rej(struct connection *conn, ibt_cm_reason_t reason)
{
	if (reason == IBT_CM_CHAN_INVALID_STATE)
		reason = IBT_CM_NO_CHAN;
	else if (reason == IBT_CM_CI_FAILURE)
		reason = IBT_CM_NO_RESC;
	if (conn->id)
		ib_send_cm_rej(conn->id, (enum ib_cm_rej_reason)reason, NULL, 0, NULL, 0);
}

/* Returns its length. */
static u8 write_consumer_info(const struct connection *conn, const struct conn_answer *answer,
			      u8 *info)
{
	const struct ibt_ari_con *given = &answer->reply.rej.ari_consumer;
	/* With any other answer the union holds what came filled in, to accept. */
	u8 len = answer->status == IBT_CM_REJECT ? given->rej_ari_len : 0;

	if (len > sizeof(given->rej_ari)) {
		pr_warn_ratelimited("client '%s' refused with %u bytes of information; %zu fit\n",
				    conn_client_name(conn->client), len, sizeof(given->rej_ari));
		len = 0;
	}
	memcpy(info, given->rej_ari, len);
	if (!conn->is_passive || !conn_is_ip_sid(conn->sid))
		return len;

	info[0] = REJECTED_BY_APPLICATION;
	return len ?: 1;
}

/* Sends the REJ, if there still is an id. */
ibt_cm_reason_t conn_refuse(struct connection *conn, const struct conn_answer *answer)
{
	union {
		u8 bytes[IB_CM_REJ_ARI_LENGTH];
		union ib_gid gid;
		struct ib_class_port_info redirect;
	} info;
	ibt_cm_reason_t reason;
	u8 len = 0;

	switch (answer->status) {
	case IBT_CM_NO_CHANNEL:
		reason = IBT_CM_NO_CHAN;
		break;
	case IBT_CM_NO_RESOURCE:
		reason = IBT_CM_NO_RESC;
		break;
	case IBT_CM_REDIRECT_PORT:
		reason = IBT_CM_PORT_REDIRECT;
		info.gid = ibtl_wire_gid(answer->reply.rej.ari_gid);
		len = sizeof(info.gid);
		break;
	case IBT_CM_REDIRECT:
		reason = IBT_CM_REDIRECT_CM;
		conn_write_redirect(&answer->reply.rej.ari_redirect, &info.redirect);
		len = sizeof(info.redirect);
		break;
	default:
		reason = IBT_CM_CONSUMER;
		len = write_consumer_info(conn, answer, info.bytes);
		break;
	}

	if (conn->id)
		ib_send_cm_rej(conn->id, (enum ib_cm_rej_reason)reason, &info, len, answer->data,
			       answer->len);
	return reason;
}
