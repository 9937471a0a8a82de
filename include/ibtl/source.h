/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing where to send from. These need no client and no handle. */
#ifndef _IBTL_SOURCE_H
#define _IBTL_SOURCE_H

#include <linux/if.h>
#include <ibtl/address.h>
#include <ibtl/port_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

struct ibt_source_watch;

/**
 * struct ibt_source_filter - what a source must be; a field that is zero asks for nothing
 * @net: its network namespace; NULL for the initial one. ibtl takes no reference, so end a
 *	watch before the namespace is freed
 * @subnet: an IPv4 or IPv6 subnet that holds its address. Only RoCE's GIDs are addresses
 * @prefix_len: how many bits of @subnet count
 * @pkey: a partition, whatever its membership bit
 * @full_member: the port must be a full member: of @pkey, or else of some partition
 * @hca_guid: the HCA
 * @port: the port
 */
struct ibt_source_filter {
	const struct net *net;
	ibt_ip_addr_t subnet;
	u8 prefix_len;
	ib_pkey_t pkey;
	bool full_member;
	ib_guid_t hca_guid;
	u32 port;
};

/**
 * struct ibt_source - a GID and a P_Key to send with, and their port, all of one moment
 * @hca_guid: the HCA
 * @gid: the GID
 * @port: the port
 * @link_layer: its kind
 * @gid_type: InfiniBand, RoCE v1 or RoCE v2
 * @gid_index: the GID's slot
 * @pkey_index: the P_Key's slot. With no partition asked for, that of the first full
 *	member, or else of the first limited one
 * @pkey: the P_Key, with its membership bit; 0 on a port that has no table, as on iWARP
 * @lid: the base LID
 * @mtu: in bytes: the port's active MTU, or on RoCE less if the interface carries less
 * @rate: in Mb/s; 0 if unknown
 * @ifindex: the GID's interface, or 0
 * @ifname: its name, or empty
 * @ibdev_name: ib_core's name for the HCA. Neither name is escaped
 */
struct ibt_source {
	ib_guid_t hca_guid;
	ib_gid_t gid;
	u32 port;
	enum ibt_link_layer link_layer;
	enum ib_gid_type gid_type;
	u16 gid_index;
	u16 pkey_index;
	ib_pkey_t pkey;
	u32 lid;
	u32 mtu;
	u32 rate;
	int ifindex;
	char ifname[IFNAMSIZ];
	char ibdev_name[IB_DEVICE_NAME_MAX];
};

/**
 * ibt_get_sources() - list the usable sources, best first
 * @filter: what they must be; NULL for all in the initial namespace
 * @sources: receives the best
 * @max: the room in @sources
 * @count: receives how many were stored, which may be 0. At @max there may be more
 *
 * A source is usable if its port is active and not stale, its interface is up, and its HCA
 * is not being removed. Full members come first, and then higher rates. Next, RoCE v1 comes
 * after all else. Then IPv4 addresses and InfiniBand's GIDs come before other IPv6 addresses,
 * and those before link-local ones. Ties go to the lowest HCA GUID, port and slot, so the order
 * does not depend on when an HCA came.
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, or %IBT_INVALID_PARAM (a NULL output, another address family, a prefix
 * that is longer than the address, or the P_Key 0x8000).
 */
ibt_status_t ibt_get_sources(const struct ibt_source_filter *filter, struct ibt_source *sources,
			     uint_t max, uint_t *count);

/**
 * typedef ibt_source_handler_t - hears of a watch's sources
 * @priv: as given to ibt_watch_sources()
 * @sources: all of them, best first; good until the handler returns
 * @count: how many, which may be 0
 *
 * The calls for one watch never overlap. Changes that come close together may be told as one.
 *
 * Context: A thread that holds no lock of ibtl. It may sleep, and end its own watch.
 */
typedef void (*ibt_source_handler_t)(void *priv, const struct ibt_source *sources, uint_t count);

/**
 * ibt_watch_sources() - follow the list that ibt_get_sources() gives
 * @filter: as there; it is copied
 * @handler: called with the present list before this returns, in this thread, and then
 *	whenever anything in the list changes
 * @priv: passed to the handler
 * @watch: receives the watch, before the handler runs, and only on success
 *
 * If the handler's module is unloaded first, ibtl logs that and ends the watch.
 *
 * Context: Sleeps. The caller must not hold a lock that the handler takes.
 * Return: %IBT_SUCCESS, %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (as there, or no
 * handler).
 */
ibt_status_t ibt_watch_sources(const struct ibt_source_filter *filter, ibt_source_handler_t handler,
			       void *priv, struct ibt_source_watch **watch);

/**
 * ibt_unwatch_sources() - end a watch
 * @watch: the watch, or NULL
 *
 * Context: Sleeps, and waits for the handler, unless that is the caller or waits for it. The
 * caller must not hold a lock that the handler takes.
 */
void ibt_unwatch_sources(struct ibt_source_watch *watch);

/**
 * ibt_source_to_av() - make an address vector from a source to a peer
 * @source: the source
 * @dgid: the peer's GID. On InfiniBand it may be zero, and needs a GRH if its prefix differs
 * @dlid: the peer's LID; 0 on RoCE
 * @av: receives the vector, with service level, rate, class and flow label 0
 *
 * On RoCE the vector stays right if the address moves to another slot. That holds only in the
 * initial namespace: for any other, make the vector again when the watch reports a change.
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, or %IBT_INVALID_PARAM (a NULL argument).
 */
ibt_status_t ibt_source_to_av(const struct ibt_source *source, ib_gid_t dgid, ib_lid_t dlid,
			      ibt_adds_vect_t *av);

/**
 * ibt_ip_to_gid() - give the GID that an IP address has on RoCE
 * @ip: the address
 *
 * Context: Any.
 * Return: The GID; zero if @ip is NULL, or neither IPv4 nor IPv6.
 */
ib_gid_t ibt_ip_to_gid(const ibt_ip_addr_t *ip);

/**
 * ibt_gid_to_ip() - give the IP address of a RoCE GID
 * @gid: the GID
 *
 * Context: Any.
 * Return: An IPv4 address for ::ffff:a.b.c.d, and else an IPv6 one, without a scope.
 */
ibt_ip_addr_t ibt_gid_to_ip(ib_gid_t gid);

#endif /* _IBTL_SOURCE_H */
