/* SPDX-License-Identifier: GPL-2.0-only */
/* What ibtl_cm.ko publishes through ibtl_sa.ko. */
#ifndef IBTL_SA_SERVICE_H
#define IBTL_SA_SERVICE_H

#include <ibtl/service.h>

/* The records of one binding: one for each of its service IDs. */
struct sa_service;

ibt_status_t ibtl_sa_service_create(u64 guid, u32 port, struct ibt_gid gid,
				    const struct ibt_srv_bind *record, u64 first_sid, u32 count,
				    struct sa_service **service);
ibt_status_t ibtl_sa_service_publish(struct sa_service *service, bool (*is_stale)(u64 sid));
void ibtl_sa_service_put(struct sa_service *service);
void ibtl_sa_service_retire(struct sa_service *service, struct list_head *retired);
void ibtl_sa_services_withdraw(struct list_head *retired);

#endif /* IBTL_SA_SERVICE_H */
