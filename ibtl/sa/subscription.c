// SPDX-License-Identifier: GPL-2.0-only
/*
 * A port's subscription to the subnet's traps, and the reports that come of it. A port has one
 * owner of the Report method, so ibtl claims it only while somebody listens.
 */

#include "sa/notice.h"

#define PRODUCERS	4	/* channel adapter, switch, router and subnet manager, from 1 */
#define RESPONSE_TIME	19	/* 2 s */
#define IS_GENERIC	0x80

enum {
	TRAP_GID_IN_SERVICE = 64,
	TRAP_GID_OUT_OF_SERVICE,
	TRAP_GROUP_CREATED,
	TRAP_GROUP_DELETED,
	TRAP_CAPABILITIES = 144,
	TRAP_SYSTEM_IMAGE,
};

struct inform_info {
	u8 gid[16];
	__be16 first_lid;
	__be16 last_lid;
	__be16 reserved;
	u8 is_generic;
	u8 subscribe;
	__be16 type;
	__be16 trap;
	__be32 qpn_and_response_time;
	__be32 producer;
};

/* As far as those traps use it. */
struct wire_notice {
	u8 type;
	u8 producer[3];
	__be16 trap;
	u8 unused[6];
	__be16 lid;
	__be16 reserved;
	union {
		union ib_gid gid;
		__be32 capabilities;
		__be64 image_guid;
	};
};

static void pass_on(struct sa_port *port, const struct wire_notice *notice)
{
	struct ibmf_saa_event_details details = {};
	u16 trap = be16_to_cpu(notice->trap);
	ibmf_saa_subnet_event_t event;

	if (!(notice->type & IS_GENERIC))
		return;

	switch (trap) {
	case TRAP_GID_IN_SERVICE ... TRAP_GROUP_DELETED:
		event = IBMF_SAA_EVENT_GID_AVAILABLE + trap - TRAP_GID_IN_SERVICE;
		details.ie_gid = ibtl_host_gid(&notice->gid);
		break;
	case TRAP_CAPABILITIES:
		event = IBMF_SAA_EVENT_CAP_MASK_CHG;
		details.ie_lid = be16_to_cpu(notice->lid);
		details.ie_capability_mask = be32_to_cpu(notice->capabilities);
		break;
	case TRAP_SYSTEM_IMAGE:
		event = IBMF_SAA_EVENT_SYS_IMG_GUID_CHG;
		details.ie_lid = be16_to_cpu(notice->lid);
		details.ie_sysimg_guid = be64_to_cpu(notice->image_guid);
		break;
	default:
		return;
	}
	sa_tell_listeners(port, event, &details);
}

/* The port's removal waits for this. */
static void receive_report(ibmf_handle_t agent, ibmf_msg_t *msg, void *arg)
{
	struct ibmf_msg_bufs *report = &msg->im_msgbufs_recv;
	struct ib_mad_hdr *hdr = (void *)report->im_bufs_mad_hdr;
	struct wire_notice notice;
	struct sa_port *port = arg;

	if (hdr->method == IB_MGMT_METHOD_REPORT && hdr->attr_id == htons(SA_NOTICE_ATTRID) &&
	    msg->im_route.lid == sa_port_state(port).sm_lid &&
	    report->im_bufs_cl_data_len >= sizeof(notice)) {
		memcpy(&notice, report->im_bufs_cl_data, sizeof(notice));
		pass_on(port, &notice);

		hdr->method = IB_MGMT_METHOD_REPORT_RESP;
		msg->im_msgbufs_send = *report;
		ibmf_msg_transport(agent, IBMF_QP_HANDLE_DEFAULT, msg, NULL, NULL, NULL,
				   IBMF_MSG_TRANS_FLAG_ROUTE);
	}
	ibmf_free_msg(agent, &msg);
}

static bool claim_reports(struct sa_port *port)
{
	struct ibmf_agent_info info = {
		.guid = port->guid,
		.port = port->num,
		.qpn = 1,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
	};

	if (port->report_agent)
		return true;

	__set_bit(IB_MGMT_METHOD_REPORT, info.methods);
	if (ibmf_register_agent(&info, IBMF_REG_FLAG_SINGLE_OFFLOAD, NULL, NULL,
				&port->report_agent))
		return false;
	ibmf_setup_async_cb(port->report_agent, IBMF_QP_HANDLE_DEFAULT, receive_report, port, 0);
	return true;
}

void sa_release_reports(struct sa_port *port)
{
	if (!port->report_agent)
		return;

	ibmf_shutdown(port->report_agent);
	ibmf_tear_down_async_cb(port->report_agent, IBMF_QP_HANDLE_DEFAULT, 0);
	ibmf_unregister(&port->report_agent, 0);
}

/* Returns those of @producers for which the SA has agreed. */
static u8 inform(struct sa_port *port, u8 producers, bool subscribe)
{
	struct inform_info info = {
		.first_lid = htons(U16_MAX),
		.is_generic = true,
		.subscribe = subscribe,
		.type = htons(U16_MAX),
		.trap = htons(U16_MAX),
		.qpn_and_response_time = htonl(1 << 8 | RESPONSE_TIME),
	};
	const struct sa_request request = {
		.method = IB_MGMT_METHOD_SET,
		.attr_id = SA_INFORMINFO_ATTRID,
		.template = &info,
		.template_size = sizeof(info),
		.began = sa_now(),
	};
	int i;

	/* The subnet manager's traps come first, since they are all that clients get. */
	for (i = PRODUCERS - 1; i >= 0; i--) {
		info.producer = htonl(i + 1);
		if ((producers & BIT(i)) && sa_transact(port, &request, NULL))
			producers &= ~BIT(i);
	}
	return producers;
}

void sa_update_subscription(struct work_struct *work)
{
	struct sa_port *port = container_of(work, struct sa_port, subscription.work.work);
	u8 missing;

	if (!sa_has_listener(port)) {
		/* The next listener then hears only of a subscription that fails. */
		sa_announce_producers(port, SA_ALL_PRODUCERS);
		inform(port, port->subscribed, false);
		port->subscribed = 0;
		sa_release_reports(port);
		return;
	}

	if (atomic_xchg(&port->forgotten, false))
		port->subscribed = 0;
	missing = SA_ALL_PRODUCERS & ~port->subscribed;
	if (missing && claim_reports(port))
		port->subscribed |= inform(port, missing, true);
	sa_announce_producers(port, port->subscribed);
	if (port->subscribed != SA_ALL_PRODUCERS && sa_port_state(port).active)
		sa_renew_later(port, &port->subscription);
}
