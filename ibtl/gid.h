/* SPDX-License-Identifier: GPL-2.0-only */
/* A GID is two numbers in host order for clients, and 16 bytes for ib_core. */
#ifndef IBTL_GID_H
#define IBTL_GID_H

#include <ibtl/types.h>

static inline struct ibt_gid ibtl_host_gid(const union ib_gid *raw)
{
	return (struct ibt_gid){
		.gid_prefix = be64_to_cpu(raw->global.subnet_prefix),
		.gid_guid = be64_to_cpu(raw->global.interface_id),
	};
}

static inline union ib_gid ibtl_wire_gid(struct ibt_gid gid)
{
	return (union ib_gid){
		.global = { cpu_to_be64(gid.gid_prefix), cpu_to_be64(gid.gid_guid) },
	};
}

static inline bool ibtl_gid_is_zero(const struct ibt_gid *gid)
{
	return !gid->gid_prefix && !gid->gid_guid;
}

/* ::ffff:a.b.c.d */
static inline bool ibtl_gid_is_ipv4(const struct ibt_gid *gid)
{
	return !gid->gid_prefix && upper_32_bits(gid->gid_guid) == 0xffff;
}

/* fe80::/10 */
static inline bool ibtl_gid_is_link_local(const struct ibt_gid *gid)
{
	return gid->gid_prefix >> 54 == IB_GID_DEFAULT_PREFIX >> 54;
}

#endif /* IBTL_GID_H */
