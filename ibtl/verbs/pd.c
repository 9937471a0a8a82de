// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains. */

#include "verbs/address.h"

static int destroy_pd(struct ibtl_resource *res)
{
	struct ibtl_pd *pd = container_of(res, struct ibtl_pd, res);
	int err;

	/* Its destinations and channels have gone, so every address is unused. */
	ibtl_destroy_unused_addresses(pd);
	err = ibtl_reg_qp_stop(pd);
	if (err)
		return err;
	return res->pinned ? -EBUSY : ib_dealloc_pd_user(pd->ibpd, NULL);
}

static const struct ibtl_resource_ops pd_ops = {
	.kind = IBTL_PD,
	.invalid = IBT_PD_HDL_INVALID,
	.busy = IBT_PD_IN_USE,
	.destroy = destroy_pd,
};

ibt_status_t ibt_alloc_pd(ibt_hca_hdl_t hca, ibt_pd_flags_t flags, ibt_pd_hdl_t *result)
{
	struct ibtl_pd *pd;
	ibt_status_t status;

	status = ibtl_check_making(hca, result, true) ?:
		 ibtl_check_flags(flags, 0, IBT_PD_USER_MAP | IBT_PD_DEFER_ALLOC);
	if (status)
		return status;

	pd = kzalloc(sizeof(*pd), GFP_KERNEL);
	status = ibtl_begin_resource(ibtl_res(pd), &pd_ops, hca);
	if (status)
		return status;

	ibtl_reg_qp_init(pd);
	ibtl_addresses_init(pd);
	/* "rdma resource" shows this name, for the domain's regions and SRQs too. */
	pd->ibpd = __ib_alloc_pd(ibtl_resource_device(&pd->res), 0, hca->owner.name);

	status = ibtl_resource_finish(&pd->res, ibtl_made_status(pd->ibpd));
	if (!status)
		*result = pd;
	return status;
}

ibt_status_t ibt_free_pd(ibt_hca_hdl_t hca, ibt_pd_hdl_t pd)
{
	return ibtl_free_owned(hca, ibtl_res(pd), IBT_PD_HDL_INVALID);
}
