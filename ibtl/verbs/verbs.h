/* SPDX-License-Identifier: GPL-2.0-only */
/* What all kinds of resource share. */
#ifndef IBTL_VERBS_VERBS_H
#define IBTL_VERBS_VERBS_H

#include <linux/slab.h>
#include <ibtl/ibtl.h>

#include "client/client.h"
#include "driver.h"

/* Of a call into the driver whose arguments ibtl has checked. */
static inline ibt_status_t ibtl_verb_status(int err)
{
	switch (err) {
	case 0:
		return IBT_SUCCESS;
	case -EOPNOTSUPP:
		return IBT_NOT_SUPPORTED;
	case -EINVAL:
		return IBT_INVALID_PARAM;
	case -ENOMEM:
	case -ENOSPC:
	case -ENFILE:
	case -EAGAIN:
	case -EBUSY:
		return IBT_INSUFF_RESOURCE;
	default:
		return IBT_FAILURE;
	}
}

/* Of a pointer that a driver made. rxe and some firmware say EINVAL when they have no more. */
static inline ibt_status_t ibtl_made_status(const void *object)
{
	int err = PTR_ERR_OR_ZERO(object);

	return err == -EINVAL ? IBT_INSUFF_RESOURCE : ibtl_verb_status(err);
}

static inline ibt_status_t ibtl_check_flags(u32 flags, u32 supported, u32 unsupported)
{
	if (flags & ~(supported | unsupported))
		return IBT_INVALID_PARAM;
	return flags & unsupported ? IBT_NOT_SUPPORTED : IBT_SUCCESS;
}

/* The first checks of a call that makes a resource. *@result is NULL afterwards. */
#define ibtl_check_making(handle, result, has_arguments)			\
({										\
	might_sleep();								\
	if (result)								\
		*(result) = NULL;						\
	!(handle) ? IBT_HCA_HDL_INVALID :					\
	(result) && (has_arguments) ? IBT_SUCCESS : IBT_INVALID_PARAM;		\
})

/* For the calls that name the owner too. @handle is not dereferenced. */
static inline ibt_status_t ibtl_free_owned(struct ibtl_handle *handle, struct ibtl_resource *res,
					   ibt_status_t invalid)
{
	might_sleep();
	if (!handle)
		return IBT_HCA_HDL_INVALID;
	if (!res || res->owner != &handle->owner)
		return invalid;
	return ibtl_resource_free(res);
}

#endif /* IBTL_VERBS_VERBS_H */
