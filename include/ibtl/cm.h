/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for a connection manager. Any module may call them. */
#ifndef _IBTL_CM_H
#define _IBTL_CM_H

#include <ibtl/path.h>
#include <ibtl/port_attr.h>
#include <ibtl/status.h>
#include <ibtl/types.h>

/**
 * struct ibtl_cm_hca_port - where a GID was found
 * @hp_hca_guid: the HCA
 * @hp_port_guid: the GUID half of the port's GID slot 0
 * @hp_base_lid: the port's base LID
 * @hp_port: the port
 * @hp_sgid_ix: the slot that holds the GID
 * @hp_lmc: the port's LMC
 * @hp_mtu: the port's p_mtu
 */
struct ibtl_cm_hca_port {
	ib_guid_t hp_hca_guid;
	ib_guid_t hp_port_guid;
	ib_lid_t hp_base_lid;
	u32 hp_port;
	u16 hp_sgid_ix;
	u8 hp_lmc:3;
	ib_mtu_t hp_mtu;
};

typedef struct ibtl_cm_hca_port ibtl_cm_hca_port_t;

/**
 * ibtl_cm_get_hca_port() - find a GID on the active ports
 * @gid: the GID; an IPv4 address is ::ffff:a.b.c.d
 * @guid: the HCA to search, or 0 for all
 * @out: receives the match
 *
 * It answers for the initial network namespace, and passes over a GID whose interface
 * is down. Of several matches the newest HCA wins, then the lowest port, then RoCE v2
 * before v1, then the lowest slot.
 *
 * Context: Any.
 * Return: %IBT_SUCCESS, or %IBT_INVALID_PARAM (no match, or @out is NULL).
 */
ibt_status_t ibtl_cm_get_hca_port(ib_gid_t gid, ib_guid_t guid, ibtl_cm_hca_port_t *out);

/**
 * ibtl_cm_query_hca_ports_byguid() - ibt_query_hca_ports_byguid() from the cache alone
 * @guid: the HCA
 * @port: the port, or 0 for all in order
 * @info: receives an array, for ibt_free_portinfo()
 * @nports: receives the length of the array
 * @size: receives the size of the allocation
 *
 * Context: Sleeps.
 * Return: As ibt_query_hca_ports_byguid().
 */
ibt_status_t ibtl_cm_query_hca_ports_byguid(ib_guid_t guid, u32 port, ibt_hca_portinfo_t **info,
					    uint_t *nports, uint_t *size);

#define IBTL_CM_SIMPLE_SETUP	0
#define IBTL_CM_MULTI_SM	0x1
#define IBTL_CM_MULTI_HCA	0x2

/**
 * struct ibtl_cm_port_list - a GID of an active port, from which a path could start
 * @p_hca_guid: the HCA
 * @p_sgid: the GID
 * @p_base_lid: the port's base LID
 * @p_mtu: the port's p_mtu
 * @p_sgid_ix: the slot that holds the GID
 * @p_port_num: the port
 * @p_count: the length of the whole list
 * @p_multism: as ibtl_cm_is_multi_sm() of the HCA
 * @p_multi: %IBTL_CM_MULTI_SM likewise, and %IBTL_CM_MULTI_HCA if the list spans HCAs
 * @p_saa_hdl: NULL, and the caller's to use
 * @p_src_ip: zero, and the caller's to use
 */
struct ibtl_cm_port_list {
	ib_guid_t p_hca_guid;
	ib_gid_t p_sgid;
	ib_lid_t p_base_lid;
	ib_mtu_t p_mtu;
	u16 p_sgid_ix;
	u32 p_port_num;
	u32 p_count;
	u8 p_multism;
	u8 p_multi;
	void *p_saa_hdl;
	ibt_ip_addr_t p_src_ip;
};

typedef struct ibtl_cm_port_list ibtl_cm_port_list_t;

/**
 * ibtl_cm_get_active_plist() - list the possible sources of a path
 * @attr: pa_hca_guid and pa_hca_port_num narrow the search, unless they are 0. A
 *	pa_mtu that is not 0 requires a port MTU above it (%IBT_GT), or at least
 *	equal to it (%IBT_EQU)
 * @flags: %IBT_PATH_APM and %IBT_PATH_AVAIL matter; the other path flags are ignored
 * @list: receives an array for ibtl_cm_free_active_plist(), or NULL
 *
 * Each GID of an active port is an entry, if it is for the initial network namespace and
 * its interface is up. The newest HCA comes first, and then the lowest port. Within a RoCE
 * port, v2 comes before v1; then IPv4, other IPv6 and link-local addresses. The lowest slot
 * breaks a tie.
 *
 * With %IBT_PATH_APM, all entries come from one HCA that can migrate paths, and
 * pa_hca_guid receives its GUID. It is the first with two entries, else the
 * first with one.
 *
 * Without it, larger MTUs move to the front if the selector is %IBT_GT or
 * %IBT_PATH_AVAIL is set. %IBT_PATH_AVAIL then makes each entry the first
 * remaining one on another HCA than the entry before, while there is one.
 *
 * Last, the first entry that equals pa_sgid, or else has its GUID half, changes
 * places with the head of the list.
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (a NULL
 * argument or an undefined flag). With no entry, the last reason for passing
 * something over, %IBT_APM_NOT_SUPPORTED or %IBT_HCA_PORT_NOT_ACTIVE; else
 * %IBT_NO_HCAS_AVAILABLE.
 */
ibt_status_t ibtl_cm_get_active_plist(ibt_path_attr_t *attr, ibt_path_flags_t flags,
				      ibtl_cm_port_list_t **list);

/**
 * ibtl_cm_free_active_plist() - free the result of ibtl_cm_get_active_plist()
 * @list: the array, or NULL
 *
 * Context: Sleeps.
 */
void ibtl_cm_free_active_plist(ibtl_cm_port_list_t *list);

/**
 * ibtl_cm_get_local_comp_gids() - list an HCA's other GIDs
 * @guid: the HCA
 * @gid: the GID to leave out
 * @gids: receives those that ibtl_cm_get_active_plist() lists, for kvfree(); or NULL
 * @count: receives their number
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_GIDS_NOT_FOUND, %IBT_NO_HCAS_AVAILABLE (unknown GUID),
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM (a NULL output).
 */
ibt_status_t ibtl_cm_get_local_comp_gids(ib_guid_t guid, ib_gid_t gid, ib_gid_t **gids,
					 uint_t *count);

/**
 * ibtl_cm_get_1st_full_pkey_ix() - read a port's p_def_pkey_ix
 * @guid: the HCA
 * @port: the port
 *
 * Context: Any.
 * Return: The slot of the first full member. It is 0 if there is none, if the
 * port is not active, and for a bad GUID or port.
 */
u16 ibtl_cm_get_1st_full_pkey_ix(ib_guid_t guid, u32 port);

/**
 * ibtl_cm_is_multi_sm() - tell whether an HCA is on several subnets
 * @guid: the HCA
 *
 * Context: Any.
 * Return: 1 if its active InfiniBand ports differ in the prefix of GID slot 0,
 * else 0; -1 for an unknown GUID.
 */
int ibtl_cm_is_multi_sm(ib_guid_t guid);

/**
 * ibtl_cm_change_service_cnt() - count a client's services
 * @clnt: the client, which cannot detach while its count is not 0
 * @delta: added to the count; going below 0 is logged, and stops there
 *
 * Context: Sleeps.
 */
void ibtl_cm_change_service_cnt(ibt_clnt_hdl_t clnt, int delta);

/**
 * ibtl_cm_get_clnt_name() - get a client's short name
 * @clnt: the client
 *
 * Context: Any.
 * Return: The first 7 bytes of its name, unescaped and good until it detaches;
 * NULL if @clnt is NULL.
 */
char *ibtl_cm_get_clnt_name(ibt_clnt_hdl_t clnt);

/**
 * ibtl_cm_get_chan_type() - tell a channel's transport
 * @chan: the channel
 *
 * Context: Any.
 * Return: %IBT_RC_SRV or %IBT_UD_SRV; 0, which is the former, if @chan is NULL.
 */
ibt_tran_srv_t ibtl_cm_get_chan_type(ibt_channel_hdl_t chan);

/**
 * ibtl_cm_set_chan_private() - keep the CM's pointer with a channel
 * @chan: the channel
 * @priv: apart from the client's. NULL ends every ibtl_cm_wait_chan_private()
 *
 * Context: Sleeps, and takes the channel's CM lock.
 */
void ibtl_cm_set_chan_private(ibt_channel_hdl_t chan, void *priv);

/**
 * ibtl_cm_get_chan_private() - read the CM's pointer, and hold it
 * @chan: the channel
 *
 * Context: Sleeps, and takes the channel's CM lock.
 * Return: The pointer. Unless it is NULL, the lock stays held until the same
 * thread calls ibtl_cm_release_chan_private().
 */
void *ibtl_cm_get_chan_private(ibt_channel_hdl_t chan);

/**
 * ibtl_cm_release_chan_private() - end the hold of ibtl_cm_get_chan_private()
 * @chan: the channel
 *
 * Context: Sleeps.
 */
void ibtl_cm_release_chan_private(ibt_channel_hdl_t chan);

/**
 * ibtl_cm_wait_chan_private() - wait until the CM's pointer is NULL and nobody holds it
 * @chan: the channel
 *
 * Context: Sleeps.
 */
void ibtl_cm_wait_chan_private(ibt_channel_hdl_t chan);

#endif /* _IBTL_CM_H */
