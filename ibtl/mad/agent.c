// SPDX-License-Identifier: GPL-2.0-only
/* A client's agents in ib_mad, and which requests a type of illumos claims there. */

#include "mad/message.h"

enum { ROLE_AGENT = 1, ROLE_MANAGER, ROLE_BOTH };

static bool type_exists(u32 role, u32 mgmt_class)
{
	if (mgmt_class >= MAD_MGMT_CLASS_COMM_MGT)
		return role == ROLE_BOTH && mgmt_class <= MAD_MGMT_CLASS_VENDOR2_END;
	return (role == ROLE_AGENT || role == ROLE_MANAGER) &&
	       (mgmt_class == MAD_MGMT_CLASS_SUBN_LID_ROUTED ||
		mgmt_class >= MAD_MGMT_CLASS_SUBN_ADM);
}

static void claim_methods(unsigned long *methods, u32 type)
{
	switch (type) {
	case SUBN_MANAGER:
		/* The driver is the agent, so Get and Set come only for SMInfo. */
		__set_bit(MAD_METHOD_GET, methods);
		__set_bit(MAD_METHOD_SET, methods);
		fallthrough;
	case BM_MANAGER:
	case DEV_MGT_MANAGER:
		__set_bit(MAD_METHOD_TRAP, methods);
		break;
	case SUBN_AGENT:
	case SUBN_ADM_MANAGER:
	case PERF_MANAGER:
		break;
	case BM_AGENT:
	case DEV_MGT_AGENT:
		bitmap_fill(methods, IB_MGMT_MAX_METHODS);
		__clear_bit(MAD_METHOD_TRAP, methods);
		break;
	default:
		bitmap_fill(methods, IB_MGMT_MAX_METHODS);
	}
}

int mad_type_to_agent(const struct ibmf_register_info *type, struct ibmf_agent_info *info)
{
	u32 mgmt_class = type->ir_client_class & 0xffff;

	if (!type_exists((u32)type->ir_client_class >> 16, mgmt_class))
		return IBMF_BAD_CLASS;

	*info = (struct ibmf_agent_info){
		.guid = type->ir_ci_guid,
		.port = type->ir_port_num,
		.qpn = mgmt_class != MAD_MGMT_CLASS_SUBN_LID_ROUTED,
		/* Without an OUI it can only send. */
		.mgmt_class = mad_class_has_oui(mgmt_class) ? 0 : mgmt_class,
		.class_version = 1,
	};
	if (mgmt_class == MAD_MGMT_CLASS_SUBN_ADM || mgmt_class == MAD_MGMT_CLASS_COMM_MGT)
		info->class_version = 2;
	claim_methods(info->methods, type->ir_client_class);
	return IBMF_SUCCESS;
}

bool ibmf_has_qp(ibt_hca_hdl_t hca, u32 port, u32 qpn)
{
	struct ib_device *ibdev = ibt_hca_ib_device(hca);

	if (!ibdev || !ibdev->kverbs_provider || !port || !rdma_is_port_valid(ibdev, port) ||
	    !rdma_cap_ib_mad(ibdev, port))
		return false;
	return qpn ? qpn == 1 && rdma_cap_ib_cm(ibdev, port) : rdma_cap_ib_smi(ibdev, port);
}

static struct ib_mad_agent *register_agent(struct mad_client *client,
					   struct ib_mad_reg_req *claim, u32 flags)
{
	return ib_register_mad_agent(ibt_hca_ib_device(client->hca), client->port,
				     client->qpn ? IB_QPT_GSI : IB_QPT_SMI,
				     claim->mgmt_class ? claim : NULL,
				     flags & IBMF_REG_FLAG_RMPP ? IB_MGMT_RMPP_VERSION : 0,
				     mad_send_handler, mad_recv_handler, client,
				     flags & IBMF_REG_FLAG_OWN_RMPP ? IB_MAD_USER_RMPP : 0);
}

/* ib_mad says -EINVAL both of a bad argument and of a method that is taken. */
static int explain_refusal(struct mad_client *client, struct ib_mad_reg_req claim, u32 flags)
{
	struct ib_mad_agent *trial;

	if (client->type)
		return IBMF_PORT_IN_USE;

	bitmap_zero(claim.method_mask, IB_MGMT_MAX_METHODS);
	trial = register_agent(client, &claim, flags);
	if (IS_ERR(trial))
		return PTR_ERR(trial) == -ENOMEM ? IBMF_NO_RESOURCES : IBMF_INVALID_ARG;
	ib_unregister_mad_agent(trial);
	return IBMF_PORT_IN_USE;
}

static int start_agent(struct mad_client *client, struct ib_mad_reg_req *claim, u32 flags,
		       struct ib_mad_agent **agent)
{
	*agent = register_agent(client, claim, flags);

	switch (PTR_ERR_OR_ZERO(*agent)) {
	case 0:
		return IBMF_SUCCESS;
	case -EINVAL:
		return explain_refusal(client, *claim, flags);
	case -ENODEV:
	case -EPROTONOSUPPORT:
		return IBMF_NOT_SUPPORTED;
	case -EBUSY:
	case -ENOMEM:
		return IBMF_NO_RESOURCES;
	default:
		return IBMF_FAILURE;
	}
}

int mad_start_agents(struct mad_client *client, const struct ibmf_agent_info *info, u32 flags)
{
	struct ib_mad_reg_req claim = {
		.mgmt_class = info->mgmt_class,
		.mgmt_class_version = info->class_version,
	};
	int status;

	memcpy(claim.oui, info->oui, sizeof(claim.oui));
	bitmap_copy(claim.method_mask, info->methods, IB_MGMT_MAX_METHODS);
	status = start_agent(client, &claim, flags, &client->agent);
	if (status || client->type != SUBN_MANAGER)
		return status;

	claim.mgmt_class = MAD_MGMT_CLASS_SUBN_DIRECT_ROUTE;
	status = start_agent(client, &claim, flags, &client->directed);
	if (status)
		ib_unregister_mad_agent(client->agent);
	return status;
}

/* Ends the transactions, and waits for ib_mad's handlers. */
void mad_stop_agents(struct mad_client *client)
{
	if (client->directed)
		ib_unregister_mad_agent(client->directed);
	ib_unregister_mad_agent(client->agent);
}
