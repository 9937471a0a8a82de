// SPDX-License-Identifier: GPL-2.0-only
/* write() sends one message, and does not wait for what comes of it. */

#include <linux/slab.h>
#include <linux/uaccess.h>
#include <rdma/ib_mad.h>

#include "umad/file.h"

/* A write has at least this much after the common header, whatever its class. */
#define LEAST_BODY	sizeof(struct ib_rmpp_hdr)
#define MAX_TIMEOUT_MS	(U32_MAX / USEC_PER_MSEC)

static void set_route(struct ibmf_route *route, const struct ib_user_mad_hdr *hdr)
{
	route->qpn = be32_to_cpu(hdr->qpn);
	route->lid = be16_to_cpu(hdr->lid);
	route->pkey_index = hdr->pkey_index;
	route->sl = hdr->sl;
	route->path_bits = hdr->path_bits;
	route->has_grh = hdr->grh_present;
	route->gid_index = hdr->gid_index;
	route->hop_limit = hdr->hop_limit;
	route->tclass = hdr->traffic_class;
	route->flow_label = be32_to_cpu(hdr->flow_label);
	memcpy(&route->gid, hdr->gid, sizeof(route->gid));
}

/* After success the packet may be gone. */
static int transport(struct umad_packet *packet, void *body, size_t body_len, u32 flags)
{
	const struct ib_user_mad_hdr *hdr = &packet->hdr;
	ibmf_handle_t mad = packet->agent->mad;
	/* ibmf adds the two times, and takes 0 for its default. */
	struct ibmf_retrans retrans = {
		.retrans_retries = hdr->retries,
		.retrans_rtv = min_t(u32, hdr->timeout_ms, MAX_TIMEOUT_MS) * USEC_PER_MSEC - 1,
		.retrans_rttv = 1,
	};
	int status;

	if (ibmf_alloc_msg(mad, IBMF_ALLOC_SLEEP, &packet->msg))
		return -ENOMEM;

	set_route(&packet->msg->im_route, hdr);
	packet->msg->im_msgbufs_send = (struct ibmf_msg_bufs){
		.im_bufs_mad_hdr = &packet->mad_hdr,
		.im_bufs_cl_data = body,
		.im_bufs_cl_data_len = body_len,
	};
	flags |= IBMF_MSG_TRANS_FLAG_ROUTE | IBMF_MSG_TRANS_FLAG_VERBATIM;
	if (hdr->timeout_ms)
		flags |= IBMF_MSG_TRANS_FLAG_SEQ;

	status = ibmf_msg_transport(mad, IBMF_QP_HANDLE_DEFAULT, packet->msg, &retrans,
				    umad_queue_outcome, packet, flags);
	switch (status) {
	case IBMF_SUCCESS:
		return 0;
	case IBMF_BAD_NODE:
		return -EIO;
	case IBMF_BAD_SIZE:
		return -EINVAL;
	default:
		return packet->msg->im_errno;
	}
}

static int send_body(struct umad_packet *packet, const char __user *from, size_t len,
		     struct ib_rmpp_hdr *rmpp_hdr)
{
	bool rmpp = packet->agent->rmpp && (ib_get_rmpp_flags(rmpp_hdr) & IB_MGMT_RMPP_FLAG_ACTIVE);
	u32 flags = rmpp ? IBMF_MSG_TRANS_FLAG_RMPP : 0;
	u8 one_mad[IBMF_MAD_SIZE - sizeof(packet->mad_hdr)];
	void *body;
	int err;

	if (len <= sizeof(one_mad))
		return copy_from_user(one_mad, from, len) ? -EFAULT :
		       transport(packet, one_mad, len, flags);
	if (!rmpp && len > sizeof(struct opa_mad) - sizeof(packet->mad_hdr))
		return -EINVAL;

	body = vmemdup_user(from, len);
	if (IS_ERR(body))
		return PTR_ERR(body);
	err = transport(packet, body, len, flags);
	kvfree(body);
	return err;
}

static int copy_headers(struct umad_packet *packet, struct ib_rmpp_hdr *rmpp_hdr,
			const char __user *buf, size_t hdr_size)
{
	struct {
		struct ibt_mad_hdr common;
		struct ib_rmpp_hdr rmpp;
	} __packed start;

	/* A constant size spares the copy a search for its object's bounds. */
	if (hdr_size == sizeof(packet->hdr) ?
	    copy_from_user(&packet->hdr, buf, sizeof(packet->hdr)) :
	    copy_from_user(&packet->hdr, buf, sizeof(struct ib_user_mad_hdr_old)))
		return -EFAULT;
	if (packet->hdr.id >= UMAD_MAX_AGENTS)
		return -EINVAL;
	if (copy_from_user(&start, buf + hdr_size, sizeof(start)))
		return -EFAULT;

	packet->mad_hdr = start.common;
	*rmpp_hdr = start.rmpp;
	return 0;
}

ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	size_t hdr_size = READ_ONCE(file->hdr_size);
	size_t body_offset = hdr_size + sizeof(struct ibt_mad_hdr);
	struct ib_rmpp_hdr rmpp_hdr;
	struct umad_packet *packet;
	int err;

	if (count < body_offset + LEAST_BODY)
		return -EINVAL;
	packet = umad_packet_alloc();
	if (!packet)
		return -ENOMEM;

	err = copy_headers(packet, &rmpp_hdr, buf, hdr_size);
	if (err)
		goto free_packet;
	err = umad_admit_write(file, packet, count - hdr_size);
	if (err)
		goto free_packet;
	err = send_body(packet, buf + body_offset, count - body_offset, &rmpp_hdr);
	if (err)
		goto free_packet;
	return count;

free_packet:
	umad_packet_free(packet);
	return err;
}
