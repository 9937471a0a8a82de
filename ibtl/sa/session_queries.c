// SPDX-License-Identifier: GPL-2.0-only
/* The common questions of ibmf_saa, on ibmf_sa_access(). */

#include <linux/slab.h>

#include "sa/sa.h"

static int retrieve(ibmf_saa_handle_t hdl, u16 attr_id, void *template, u64 mask, uint_t *count,
		    size_t *length, void *result)
{
	struct ibmf_saa_access_args args = {
		.sq_attr_id = attr_id,
		.sq_access_type = IBMF_SAA_RETRIEVE,
		.sq_component_mask = mask,
		.sq_template = template,
	};
	int status;

	if (!count)
		return IBMF_INVALID_ARG;

	status = ibmf_sa_access(hdl, &args, 0, length, result);
	*count = status ? 0 : *length / sa_record_type(attr_id)->size;
	return status;
}

static u64 describe_paths(struct ibt_sa_path_record *like, struct ibt_gid sgid, u16 pkey,
			  bool reversible, u8 count)
{
	like->SGID = sgid;
	like->P_Key = pkey;
	like->Reversible = reversible;
	like->NumbPath = min_t(u8, count, SA_MAX_PATHS);
	return SA_PR_COMPMASK_SGID | SA_PR_COMPMASK_NUMBPATH | (pkey ? SA_PR_COMPMASK_PKEY : 0) |
	       (reversible ? SA_PR_COMPMASK_REVERSIBLE : 0);
}

int ibmf_saa_gid_to_pathrecords(ibmf_saa_handle_t hdl, ib_gid_t sgid, ib_gid_t dgid, ib_pkey_t pkey,
				ib_mtu_t mtu, bool reversible, u8 *count, uint_t flags,
				size_t *length, sa_path_record_t **result)
{
	struct ibt_sa_path_record like = { .DGID = dgid };
	uint_t found;
	int status;
	u64 mask;

	if (!count || !*count)
		return IBMF_INVALID_ARG;

	mask = describe_paths(&like, sgid, pkey, reversible, *count) | SA_PR_COMPMASK_DGID;
	if (mtu > IB_MTU_256) {
		like.MtuSelector = SA_PR_MTU_SEL_GREATER;
		like.Mtu = mtu - 1;
		mask |= SA_PR_COMPMASK_MTUSELECTOR | SA_PR_COMPMASK_MTU;
	}
	status = retrieve(hdl, SA_PATHRECORD_ATTRID, &like, mask, &found, length, result);
	*count = min_t(uint_t, found, *count);
	if (!status)
		*length = *count * sizeof(like);
	return status;
}

int ibmf_saa_paths_from_gid(ibmf_saa_handle_t hdl, ib_gid_t sgid, ib_pkey_t pkey, bool reversible,
			    uint_t flags, uint_t *count, size_t *length, sa_path_record_t **result)
{
	struct ibt_sa_path_record like = {};
	u64 mask = describe_paths(&like, sgid, pkey, reversible, 1);

	return retrieve(hdl, SA_PATHRECORD_ATTRID, &like, mask, count, length, result);
}

int ibmf_saa_name_to_service_record(ibmf_saa_handle_t hdl, char *name, ib_pkey_t pkey, uint_t flags,
				    uint_t *count, size_t *length, sa_service_record_t **result)
{
	u64 mask = SA_SR_COMPMASK_NAME | (pkey ? SA_SR_COMPMASK_PKEY : 0);
	struct ibt_sa_service_record like = { .ServiceP_Key = pkey };

	if (!name || !count || !length || !result)
		return IBMF_INVALID_ARG;
	if (strscpy_pad(like.ServiceName, name, sizeof(like.ServiceName)) >= 0)
		return retrieve(hdl, SA_SERVICERECORD_ATTRID, &like, mask, count, length, result);

	*count = 0;
	*length = 0;
	*result = NULL;
	return IBMF_REQ_INVALID;
}

int ibmf_saa_id_to_service_record(ibmf_saa_handle_t hdl, ib_svc_id_t id, ib_pkey_t pkey,
				  uint_t flags, uint_t *count, size_t *length,
				  sa_service_record_t **result)
{
	struct ibt_sa_service_record like = { .ServiceID = id, .ServiceP_Key = pkey };
	u64 mask = SA_SR_COMPMASK_ID | (pkey ? SA_SR_COMPMASK_PKEY : 0);

	return retrieve(hdl, SA_SERVICERECORD_ATTRID, &like, mask, count, length, result);
}

int ibmf_saa_update_service_record(ibmf_saa_handle_t hdl, sa_service_record_t *record,
				   ibmf_saa_access_type_t how, uint_t flags)
{
	struct ibmf_saa_access_args args = {
		.sq_attr_id = SA_SERVICERECORD_ATTRID,
		.sq_access_type = how,
		.sq_component_mask = SA_SERVICE_IDENTITY,
		.sq_template = record,
	};
	void *result = NULL;
	size_t length;
	int status;

	if (!record)
		return IBMF_INVALID_ARG;
	if (how == IBMF_SAA_RETRIEVE)
		return IBMF_REQ_INVALID;

	/* Without this bit, OpenSM makes any lease indefinite. */
	if (how == IBMF_SAA_UPDATE && record->ServiceLease)
		args.sq_component_mask |= SA_SR_COMPMASK_LEASE;
	status = ibmf_sa_access(hdl, &args, 0, &length, &result);
	kvfree(result);
	return status;
}
