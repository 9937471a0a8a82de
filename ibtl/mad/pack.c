// SPDX-License-Identifier: GPL-2.0-only
/* Copies the pieces of a message into a send buffer of ib_mad. */

#include "mad/message.h"

/* @offset counts from the start of the MAD, as if it were one block. */
static void put(struct ib_mad_send_buf *buf, size_t offset, const void *from, size_t len)
{
	while (len) {
		size_t part = len;
		void *to;

		if (!buf->seg_count) {
			to = buf->mad + offset;
		} else if (offset < buf->hdr_len) {
			to = buf->mad + offset;
			part = min_t(size_t, len, buf->hdr_len - offset);
		} else {
			size_t within = (offset - buf->hdr_len) % buf->seg_size;

			to = ib_get_rmpp_segment(buf, (offset - buf->hdr_len) / buf->seg_size + 1);
			to += within;
			part = min_t(size_t, len, buf->seg_size - within);
		}
		memcpy(to, from, part);
		offset += part;
		from += part;
		len -= part;
	}
}

/* Gives -EMSGSIZE if the pieces do not make a MAD. With RMPP the class must have it. */
struct ib_mad_send_buf *mad_pack(struct ib_mad_agent *agent, const struct ibmf_msg_bufs *bufs,
				 const struct ibmf_route *route, u32 flags)
{
	const struct ib_mad_hdr *hdr = (void *)bufs->im_bufs_mad_hdr;
	size_t class_len = bufs->im_bufs_cl_hdr ? bufs->im_bufs_cl_hdr_len : 0;
	size_t headers = ib_get_mad_data_offset(hdr->mgmt_class);
	bool verbatim = flags & IBMF_MSG_TRANS_FLAG_VERBATIM;
	bool rmpp = flags & IBMF_MSG_TRANS_FLAG_RMPP;
	struct mad_layout layout = { IB_MGMT_MAD_HDR };
	struct ib_mad_send_buf *buf;
	struct ib_rmpp_hdr rmpp_hdr;
	struct ib_rmpp_mad *mad;
	size_t data_offset, size;

	if (!verbatim)
		layout = mad_layout_of(hdr->mgmt_class);
	data_offset = layout.hdr_offset;
	if (class_len)
		data_offset = size_add(data_offset, max_t(size_t, class_len, layout.hdr_len));
	size = size_add(data_offset, bufs->im_bufs_cl_data_len);

	if (size > IBMF_MAX_MSG_SIZE || (verbatim && size < headers) ||
	    (bufs->im_bufs_cl_data_len && !bufs->im_bufs_cl_data))
		return ERR_PTR(-EMSGSIZE);

	/* What fits without RMPP depends on the port, so that is left to ib_mad. */
	buf = ib_create_send_mad(agent, route->qpn, route->pkey_index, rmpp, headers,
				 max(size, headers) - headers, GFP_KERNEL, hdr->base_version);
	if (IS_ERR(buf))
		return PTR_ERR(buf) == -EINVAL ? ERR_PTR(-EMSGSIZE) : buf;

	mad = buf->mad;
	rmpp_hdr = mad->rmpp_hdr;
	mad->mad_hdr = *hdr;
	put(buf, layout.hdr_offset, bufs->im_bufs_cl_hdr, class_len);
	put(buf, data_offset, bufs->im_bufs_cl_data, bufs->im_bufs_cl_data_len);
	/* Given another, ib_mad could take the buffer for its own, and never hand it back. */
	if (ib_mad_kernel_rmpp_agent(agent))
		mad->rmpp_hdr = rmpp_hdr;
	return buf;
}
