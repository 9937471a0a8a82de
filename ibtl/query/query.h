/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_QUERY_QUERY_H
#define IBTL_QUERY_QUERY_H

#include <ibtl/status.h>

#include "hca/hca.h"

/* Needs an RCU read-side section. */
static __always_inline ibt_status_t ibtl_cached_port_state(struct ibtl_hca *hca, u32 num,
							   struct ibt_gid *sgid, u16 *lid)
{
	struct ibtl_port *port = ibtl_hca_port(hca, num);
	const struct ibtl_snapshot *snap;

	if (!port)
		return IBT_HCA_PORT_INVALID;

	snap = ibtl_port_snapshot(port);
	if (sgid)
		*sgid = snap->gid0;
	if (lid)
		*lid = snap->info.p_base_lid;
	return ibtl_snapshot_active(snap) ? IBT_SUCCESS : IBT_HCA_PORT_NOT_ACTIVE;
}

/* The ports that a call means by @num, where 0 is all. Returns their count; 0 for a bad @num. */
static inline u32 ibtl_select_ports(struct ibtl_hca *hca, u32 num, struct ibtl_port **first)
{
	*first = ibtl_hca_port(hca, num ?: 1);
	if (!*first)
		return 0;
	return num ? 1 : hca->nports;
}

/*
 * Runs lookup(hca, ...), which must not sleep, and takes no reference. Gives @not_found for NULL.
 * rcu_read_lock_sched() is inline even on kernels where rcu_read_lock() is a call.
 */
#define IBTL_LOOK_UP(find_hca, not_found, lookup, ...)			\
({									\
	struct ibtl_hca *__hca;						\
	ibt_status_t __status;						\
									\
	rcu_read_lock_sched();						\
	__hca = (find_hca);						\
	__status = __hca ? lookup(__hca, __VA_ARGS__) : (not_found);	\
	rcu_read_unlock_sched();					\
	__status;							\
})

#define IBTL_BY_HANDLE(handle, ...) \
	IBTL_LOOK_UP(ibtl_handle_hca_rcu(handle), IBT_HCA_HDL_INVALID, __VA_ARGS__)
#define IBTL_BY_GUID(guid, ...) IBTL_LOOK_UP(ibtl_hca_find_rcu(guid), IBT_HCA_INVALID, __VA_ARGS__)

/*
 * Runs call(hca, ...) on an HCA that comes with a reference, and drops that.
 * Gives @not_found for NULL.
 */
#define IBTL_WITH_HCA(get_hca, not_found, call, ...)			\
({									\
	struct ibtl_hca *__hca;						\
	ibt_status_t __status;						\
									\
	might_sleep();							\
	__hca = (get_hca);						\
	__status = __hca ? call(__hca, __VA_ARGS__) : (not_found);	\
	ibtl_hca_put(__hca);						\
	__status;							\
})

#define IBTL_WITH_HANDLE(handle, ...) \
	IBTL_WITH_HCA(ibtl_handle_get_hca(handle), IBT_HCA_HDL_INVALID, __VA_ARGS__)
#define IBTL_WITH_GUID(guid, ...) IBTL_WITH_HCA(ibtl_hca_get(guid), IBT_HCA_INVALID, __VA_ARGS__)

#endif /* IBTL_QUERY_QUERY_H */
