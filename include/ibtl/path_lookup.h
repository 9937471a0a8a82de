/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the way to a peer. ibtl_sa.ko has these calls. */
#ifndef _IBTL_PATH_LOOKUP_H
#define _IBTL_PATH_LOOKUP_H

#include <ibtl/address.h>
#include <ibtl/status.h>

#define IBT_MAX_SPECIAL_PATHS	2
#define IB_SVC_NAME_LEN		64
#define IB_SVC_DATA_LEN		64

/* Zone 0 is the initial network namespace, whichever thread asks. */
typedef int zoneid_t;
#define GLOBAL_ZONEID	0
#define ALL_ZONES	(-1)

/**
 * struct ibt_path_info - a path
 * @pi_hca_guid: the HCA on which it starts
 * @pi_sid: the service, if the path was found by one. Else set it before opening a channel
 * @pi_sdata: that service's data, or zero
 * @pi_prim_cep_path: the port, the P_Key and the address vector
 * @pi_alt_cep_path: zero, and ignored
 * @pi_path_mtu: the MTU
 * @pi_prim_pkt_lt: how long a packet may live
 * @pi_alt_pkt_lt: 0
 */
struct ibt_path_info {
	ib_guid_t pi_hca_guid;
	ib_svc_id_t pi_sid;
	ibt_srv_data_t pi_sdata;
	ibt_cep_path_t pi_prim_cep_path;
	ibt_cep_path_t pi_alt_cep_path;
	ib_mtu_t pi_path_mtu;
	ib_time_t pi_prim_pkt_lt;
	ib_time_t pi_alt_pkt_lt;
};

typedef struct ibt_path_info ibt_path_info_t;

struct ibt_alt_path_info {
	ibt_cep_path_t ap_alt_cep_path;
	ib_time_t ap_alt_pkt_lt;
};

typedef struct ibt_alt_path_info ibt_alt_path_info_t;

/**
 * struct ibt_ip_path_attr - a request for paths to IP addresses; a zero field asks for nothing
 * @ipa_dst_ip: the destinations, all of one family. A link-local one needs its
 *	ip6_scope_id, or a source
 * @ipa_src_ip: the source; with the family AF_UNSPEC the route chooses it
 * @ipa_hca_guid: the HCA that must have the source
 * @ipa_hca_port_num: and the port
 * @ipa_max_paths: how many paths are wanted
 * @ipa_ndst: how many destinations there are
 * @ipa_sl: the service level
 * @ipa_mtu: what the MTU must satisfy
 * @ipa_srate: ignored on RoCE
 * @ipa_pkt_lt: ignored on RoCE
 * @ipa_flow: the flow label
 * @ipa_hop: counts with %IBT_PATH_HOP, but not on RoCE, where the route decides
 * @ipa_tclass: the traffic class
 * @ipa_zoneid: %GLOBAL_ZONEID
 * @ipa_net: the network namespace; NULL for the initial one
 */
struct ibt_ip_path_attr {
	ibt_ip_addr_t *ipa_dst_ip;
	ibt_ip_addr_t ipa_src_ip;
	ib_guid_t ipa_hca_guid;
	u32 ipa_hca_port_num;
	u8 ipa_max_paths;
	u8 ipa_ndst;
	u8 ipa_sl:4;
	ibt_mtu_req_t ipa_mtu;
	ibt_srate_req_t ipa_srate;
	ibt_pkt_lt_req_t ipa_pkt_lt;
	uint_t ipa_flow:20;
	u8 ipa_hop;
	u8 ipa_tclass;
	zoneid_t ipa_zoneid;
	struct net *ipa_net;
};

typedef struct ibt_ip_path_attr ibt_ip_path_attr_t;

/* The local address of a path. The alternate one is always zero. */
struct ibt_path_ip_src {
	ibt_ip_addr_t ip_primary;
	ibt_ip_addr_t ip_alternate;
};

typedef struct ibt_path_ip_src ibt_path_ip_src_t;

/**
 * ibt_get_ip_paths() - find paths to IP addresses
 * @clnt: the client
 * @flags: %IBT_PATH_APM needs an HCA that can migrate paths, and finds no alternate
 * @attr: the request
 * @paths: receives ipa_max_paths at most. RoCE has one for each destination that answers
 * @count: receives their number; may be NULL
 * @sources: receives the local address of each; may be NULL
 *
 * On InfiniBand the source must be an address of an IPoIB interface that is up. The paths start
 * at that interface's port, and are in its partition.
 *
 * Context: Sleeps, for up to 3 s for each destination that is silent, and as ibt_get_paths().
 * Return: %IBT_SUCCESS; %IBT_INSUFF_DATA (fewer than were wanted, which are valid);
 * %IBT_SRC_IP_NOT_FOUND (no usable port has the source); %IBT_DEST_IP_GID_NOT_FOUND (no route,
 * or no answer); %IBT_PATH_RECORDS_NOT_FOUND (another HCA, port or MTU); %IBT_APM_NOT_SUPPORTED;
 * %IBT_NOT_SUPPORTED (a loopback or wildcard address); %IBT_INVALID_PARAM; or a failure of a
 * query, as for ibt_get_paths().
 */
ibt_status_t ibt_get_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_ip_path_attr_t *attr,
			      ibt_path_info_t *paths, u8 *count, ibt_path_ip_src_t *sources);

/**
 * ibt_get_paths() - find paths to GIDs, or to a service
 * @clnt: the client
 * @flags: %IBT_PATH_PKEY and %IBT_PATH_HOP make pa_pkey and pa_hop count. %IBT_PATH_PERF asks for
 *	the best MTU, rate and lifetime. %IBT_PATH_AVAIL prefers two paths that share no port.
 *	%IBT_PATH_MULTI_SVC_DEST uses up to @max records of a service, and not only one, for which a
 *	remote one is preferred. %IBT_PATH_APM needs an HCA that can migrate paths, and finds no
 *	alternate
 * @attr: the request. It names GIDs in pa_dgids; or a service by pa_sname, pa_sid or both, whose
 *	data must equal pa_sdata where pa_sd_flags says; or a service at those GIDs
 * @max: how many paths are wanted. They are shared out among the destinations
 * @paths: receives them. RoCE has one for each destination that answers
 * @count: receives their number; may be NULL
 *
 * A pa_sgid that is local is the only source, unless %IBT_PATH_APM or %IBT_PATH_AVAIL is set.
 * Otherwise it tries those of ibtl_cm_get_active_plist() in turn: on InfiniBand if they have the
 * destination's prefix, and on RoCE if the IP stack would send from them.
 *
 * Context: Sleeps, for up to 10 s for each port whose subnet administrator is silent or busy, and
 * on RoCE for up to 3 s for each pair that is silent.
 * Return: %IBT_SUCCESS; %IBT_INSUFF_DATA; %IBT_PATH_RECORDS_NOT_FOUND;
 * %IBT_SERVICE_RECORDS_NOT_FOUND; %IBT_NOT_SUPPORTED (iWARP, or a service off InfiniBand);
 * %IBT_INVALID_PARAM; or as ibtl_cm_get_active_plist(). A query fails with %IBT_IBMF_TIMEOUT,
 * %IBT_HCA_PORT_NOT_ACTIVE, %IBT_HCA_BUSY_DETACHING, %IBT_INSUFF_KERNEL_RESOURCE, or a status that
 * ibt_check_failure() blames on %IBT_FAILURE_IBMF, as when the subnet manager has exited.
 */
ibt_status_t ibt_get_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			   u8 max, ibt_path_info_t *paths, u8 *count);

typedef void (*ibt_path_handler_t)(void *arg, ibt_status_t status, ibt_path_info_t *paths,
				   u8 count);
typedef void (*ibt_ip_path_handler_t)(void *arg, ibt_status_t status, ibt_path_info_t *paths,
				      u8 count, ibt_path_ip_src_t *sources);

/**
 * ibt_aget_paths() - ibt_get_paths() without waiting
 * @clnt: the client. Its module cannot be unloaded until @fn has returned
 * @flags: as there
 * @attr: as there; it is copied
 * @max: as there
 * @fn: after success it is called once, in a thread, where it may sleep. It must kvfree() the
 *	array, which is NULL unless the status is %IBT_SUCCESS or %IBT_INSUFF_DATA
 * @arg: passed to it
 *
 * Context: It does not sleep.
 * Return: %IBT_SUCCESS, %IBT_INSUFF_KERNEL_RESOURCE, or a fault of the arguments.
 */
ibt_status_t ibt_aget_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags, ibt_path_attr_t *attr,
			    u8 max, ibt_path_handler_t fn, void *arg);

/**
 * ibt_aget_ip_paths() - ibt_get_ip_paths() without waiting
 * @clnt: the client
 * @flags: as there
 * @attr: as there; it is copied, and its namespace is held
 * @fn: as for ibt_aget_paths(), with two arrays to free
 * @arg: passed to it
 *
 * Context: It does not sleep.
 * Return: As ibt_aget_paths().
 */
ibt_status_t ibt_aget_ip_paths(ibt_clnt_hdl_t clnt, ibt_path_flags_t flags,
			       ibt_ip_path_attr_t *attr, ibt_ip_path_handler_t fn, void *arg);

#define IBT_IPADDR_NO_FLAGS	0
#define IBT_IPADDR_DUPLICATE	1

/**
 * struct ibt_srcip_attr - a question for the addresses of a GID
 * @sip_gid: a GID of an active port
 * @sip_zoneid: %GLOBAL_ZONEID, or %ALL_ZONES for every namespace
 * @sip_pkey: the partition of the addresses, or 0
 * @sip_family: the family that is wanted, or 0
 */
struct ibt_srcip_attr {
	ib_gid_t sip_gid;
	zoneid_t sip_zoneid;
	ib_pkey_t sip_pkey;
	sa_family_t sip_family;
};

typedef struct ibt_srcip_attr ibt_srcip_attr_t;

struct ibt_srcip_info {
	ibt_ip_addr_t ip_addr;
	zoneid_t ip_zoneid;
	uint_t ip_flag;
};

typedef struct ibt_srcip_info ibt_srcip_info_t;

/**
 * ibt_get_src_ip() - list the IP addresses of a local GID
 * @attr: the question
 * @list: receives an array for ibt_free_srcip_info(), or NULL. On RoCE it has the one in the GID,
 *	and on InfiniBand those of the port's IPoIB interfaces that are up
 * @count: receives its length
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_SRC_IP_NOT_FOUND, %IBT_NOT_SUPPORTED (iWARP),
 * %IBT_INSUFF_KERNEL_RESOURCE, or %IBT_INVALID_PARAM.
 */
ibt_status_t ibt_get_src_ip(ibt_srcip_attr_t *attr, ibt_srcip_info_t **list, uint_t *count);

/**
 * ibt_free_srcip_info() - free the result of ibt_get_src_ip()
 * @list: the array, or NULL
 * @count: ignored
 *
 * Context: Sleeps.
 */
void ibt_free_srcip_info(ibt_srcip_info_t *list, uint_t count);

typedef struct ibt_alt_path_attr {
	ib_gid_t apa_sgid;
	ib_gid_t apa_dgid;
	ibt_srate_req_t apa_srate;
	ibt_pkt_lt_req_t apa_pkt_lt;
	uint_t apa_flow:20;
	u8 apa_sl:4;
	u8 apa_hop;
	u8 apa_tclass;
} ibt_alt_path_attr_t;

typedef struct ibt_alt_ip_path_attr {
	ibt_ip_addr_t apa_dst_ip;
	ibt_ip_addr_t apa_src_ip;
	ibt_srate_req_t apa_srate;
	ibt_pkt_lt_req_t apa_pkt_lt;
	uint_t apa_flow:20;
	u8 apa_sl:4;
	u8 apa_hop;
	u8 apa_tclass;
	zoneid_t apa_zoneid;
	struct net *apa_net;
} ibt_alt_ip_path_attr_t;

/**
 * ibt_get_alt_path() - refuse to find an alternate path, which Linux's CM could not load
 * @chan: ignored
 * @flags: ignored
 * @attr: ignored
 * @alt: ignored
 *
 * Context: Any.
 * Return: %IBT_APM_NOT_SUPPORTED.
 */
ibt_status_t ibt_get_alt_path(ibt_channel_hdl_t chan, ibt_path_flags_t flags,
			      ibt_alt_path_attr_t *attr, ibt_alt_path_info_t *alt);

/**
 * ibt_get_ip_alt_path() - the same refusal, for IP addresses
 * @chan: ignored
 * @flags: ignored
 * @attr: ignored
 * @alt: ignored
 *
 * Context: Any.
 * Return: %IBT_APM_NOT_SUPPORTED.
 */
ibt_status_t ibt_get_ip_alt_path(ibt_channel_hdl_t chan, ibt_path_flags_t flags,
				 ibt_alt_ip_path_attr_t *attr, ibt_alt_path_info_t *alt);

#endif /* _IBTL_PATH_LOOKUP_H */
