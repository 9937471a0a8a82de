/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_SA_RECORD_H
#define IBTL_SA_RECORD_H

#include <rdma/ib_mad.h>
#include <ibtl/path.h>
#include <ibtl/sa_record.h>

#define SA_FULL_MEMBER	0x8000
#define SA_MAX_PATHS	127	/* that one query can ask for */

/* What names a service record. */
#define SA_SERVICE_IDENTITY \
	(SA_SR_COMPMASK_ID | SA_SR_COMPMASK_GID | SA_SR_COMPMASK_PKEY | SA_SR_COMPMASK_KEY)

/* Room for the template of any request. */
union sa_template {
	struct ibt_sa_path_record path;
	struct ibt_sa_service_record service;
	struct ibt_sa_mcmember_record member;
	struct ibt_sa_node_record node;
	struct ibt_sa_portinfo_record port;
	u8 bytes[IB_MGMT_SA_DATA];
};

struct sa_record_type {
	u16 attr_id;
	u16 wire_size;
	size_t size;
	void (*transfer)(u8 *bytes, bool packing, void *record);
};

const struct sa_record_type *sa_record_type(u16 attr_id);
void sa_pack_record(const struct sa_record_type *type, const void *record, u8 *bytes);
void sa_unpack_record(const struct sa_record_type *type, void *record, u8 *bytes);
void sa_set_service_data(struct ibt_sa_service_record *record, struct ibt_srv_data data);
void sa_get_service_data(struct ibt_sa_service_record *record, struct ibt_srv_data *data);

/* The least exponent whose time, 4.096 us times 2 to that power, is not shorter. */
static inline u8 sa_lifetime(clock_t us)
{
	u64 ns = (u64)clamp_t(clock_t, us, 1, INT_MAX) * NSEC_PER_USEC;

	return fls64((ns - 1) / SZ_4K);
}

#endif /* IBTL_SA_RECORD_H */
