/* SPDX-License-Identifier: GPL-2.0-only */
/* The destinations of datagrams. */
#ifndef _IBTL_UD_DEST_H
#define _IBTL_UD_DEST_H

#include <ibtl/address.h>
#include <ibtl/status.h>
#include <ibtl/work.h>

typedef enum {
	IBT_UD_DEST_NO_FLAGS	= 0,
	IBT_UD_DEST_USER_MAP	= 0x1,
	IBT_UD_DEST_DEFER_ALLOC	= 0x2,
} ibt_ud_dest_flags_t;

/**
 * struct ibt_ud_dest - the part of a destination that clients may read
 * @ud_dst_qpn: the peer's channel
 * @ud_qkey: its Q_Key
 */
struct ibt_ud_dest {
	ib_qpn_t ud_dst_qpn;
	ib_qkey_t ud_qkey;
};

typedef struct ibt_ud_dest ibt_ud_dest_t;

/**
 * struct ibt_ud_dest_query_attr - all about a destination
 * @ud_hca_hdl: the handle that owns it
 * @ud_dst_qpn: the peer's channel
 * @ud_qkey: its Q_Key
 * @ud_addr_vect: its address; all zero until it has one
 * @ud_pd: the domain
 */
struct ibt_ud_dest_query_attr {
	ibt_hca_hdl_t ud_hca_hdl;
	ib_qpn_t ud_dst_qpn;
	ib_qkey_t ud_qkey;
	ibt_adds_vect_t ud_addr_vect;
	ibt_pd_hdl_t ud_pd;
};

typedef struct ibt_ud_dest_query_attr ibt_ud_dest_query_attr_t;

/**
 * ibt_alloc_ud_dest() - make a destination, with no address yet
 * @hca: an open handle, which owns the result
 * @flags: %IBT_UD_DEST_NO_FLAGS
 * @pd: the domain of the channels that will send to it
 * @dest: receives the destination, or NULL
 *
 * Context: Device.
 * Return: %IBT_PD_HDL_INVALID, or as ibt_alloc_pd().
 */
ibt_status_t ibt_alloc_ud_dest(ibt_hca_hdl_t hca, ibt_ud_dest_flags_t flags, ibt_pd_hdl_t pd,
			       ibt_ud_dest_hdl_t *dest);

/**
 * ibt_modify_ud_dest() - aim a destination
 * @dest: the destination
 * @qkey: the peer's Q_Key
 * @qpn: its channel
 * @av: its address, or NULL to keep that
 *
 * Sends that were posted earlier still go to the old address. On failure nothing changes.
 *
 * Context: Device. On RoCE it waits up to a second for the peer's MAC address.
 * Return: %IBT_SUCCESS, %IBT_UD_DEST_HDL_INVALID, %IBT_HCA_PORT_INVALID,
 * %IBT_SGID_INVALID, %IBT_STATIC_RATE_INVALID, %IBT_DEST_IP_GID_NOT_FOUND (no route or
 * no answer), %IBT_INSUFF_KERNEL_RESOURCE, %IBT_INSUFF_RESOURCE, or %IBT_FAILURE.
 */
ibt_status_t ibt_modify_ud_dest(ibt_ud_dest_hdl_t dest, ib_qkey_t qkey, ib_qpn_t qpn,
				ibt_adds_vect_t *av);

/**
 * ibt_modify_reply_ud_dest() - aim a destination at the sender of a datagram
 * @chan: the UD channel that received it
 * @dest: the destination
 * @qkey: the sender's Q_Key, or 0 for that of @chan
 * @wc: the completion, whole
 * @buf: the kernel address of the receive buffer, which starts with the GRH
 *
 * Context: As ibt_modify_ud_dest().
 * Return: %IBT_CHAN_HDL_INVALID, %IBT_CHAN_SRV_TYPE_INVALID, %IBT_INVALID_PARAM (no
 * @wc, or a GRH that is missing or makes no sense), or as ibt_modify_ud_dest().
 */
ibt_status_t ibt_modify_reply_ud_dest(ibt_channel_hdl_t chan, ibt_ud_dest_hdl_t dest,
				      ib_qkey_t qkey, ibt_wc_t *wc, ib_vaddr_t buf);

/**
 * ibt_query_ud_dest() - read a destination
 * @dest: the destination
 * @attr: receives it
 *
 * Context: Sleeps.
 * Return: %IBT_SUCCESS, %IBT_UD_DEST_HDL_INVALID, or %IBT_INVALID_PARAM (@attr is NULL).
 */
ibt_status_t ibt_query_ud_dest(ibt_ud_dest_hdl_t dest, ibt_ud_dest_query_attr_t *attr);

/**
 * ibt_free_ud_dest() - free a destination
 * @dest: the destination. Sends that were posted to it still arrive
 *
 * Context: Device.
 * Return: %IBT_SUCCESS or %IBT_UD_DEST_HDL_INVALID.
 */
ibt_status_t ibt_free_ud_dest(ibt_ud_dest_hdl_t dest);

#endif /* _IBTL_UD_DEST_H */
