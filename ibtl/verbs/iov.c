// SPDX-License-Identifier: GPL-2.0-only
/* Cuts a client's memory into the segments of a request. resource/mapping.c maps them. */

#include <linux/mm.h>

#include "verbs/memory.h"

struct segment_list {
	struct ibtl_segment *segments;	/* NULL to count them only */
	u32 count;
	u32 room;
};

static ibt_status_t add_segment(struct segment_list *list, struct page *page, u32 offset, u32 len)
{
	if (list->count == list->room)
		return IBT_SGL_TOO_SMALL;
	if (list->segments)
		list->segments[list->count] = (struct ibtl_segment){
			.page = page, .offset = offset, .len = len,
		};
	list->count++;
	return IBT_SUCCESS;
}

static ibt_status_t add_piece(struct segment_list *list, const struct ibt_iov *piece)
{
	unsigned long address = (unsigned long)piece->iov_addr;
	ibt_status_t status = IBT_SUCCESS;
	size_t left = piece->iov_len, len;
	struct page *page;

	if (left > SZ_2G)
		return IBT_MR_LEN_INVALID;
	if (left && (left - 1 > ULONG_MAX - address || !ibtl_page_at(address + left - 1)))
		return IBT_MR_VA_INVALID;

	for (; left && !status; address += len, left -= len) {
		page = ibtl_page_at(address);
		if (!page)
			return IBT_MR_VA_INVALID;
		len = left;
		if (is_vmalloc_addr(piece->iov_addr))
			len = min_t(size_t, left, PAGE_SIZE - offset_in_page(address));
		status = add_segment(list, page, offset_in_page(address), len);
	}
	return status;
}

static ibt_status_t add_table(struct segment_list *list, const struct sg_table *table)
{
	ibt_status_t status = IBT_SUCCESS;
	struct scatterlist *sg;
	unsigned int i;

	if (!table)
		return IBT_INVALID_PARAM;

	for_each_sgtable_sg(table, sg, i) {
		if (sg->length > SZ_2G)
			return IBT_MR_LEN_INVALID;
		if (sg->length)
			status = add_segment(list, sg_page(sg), sg->offset, sg->length);
		if (status)
			break;
	}
	return status;
}

static ibt_status_t add_all(struct segment_list *list, const struct ibt_iov_attr *attr)
{
	ibt_status_t status = IBT_SUCCESS;
	u32 i;

	if (attr->iov_flags & IBT_IOV_BUF)
		return add_table(list, attr->iov_buf);
	if (attr->iov_as)
		return IBT_NOT_SUPPORTED;
	if (attr->iov_list_len && !attr->iov)
		return IBT_INVALID_PARAM;

	for (i = 0; i < attr->iov_list_len && !status; i++)
		status = add_piece(list, &attr->iov[i]);
	return status;
}

static ibt_status_t make_mapping(struct ibtl_handle *handle, const struct ibt_iov_attr *attr,
				 struct ibtl_mapping **result)
{
	struct segment_list list = { .room = attr->iov_wr_nds };
	ibt_status_t status = add_all(&list, attr);
	struct ibtl_mapping *mapping;

	if (status)
		return status;

	/* Clients ask to sleep from their transmit routine, which is atomic on Linux. */
	mapping = kmalloc(struct_size(mapping, segments, list.count), GFP_ATOMIC | __GFP_NOWARN);
	if (!mapping)
		return IBT_INSUFF_RESOURCE;

	list = (struct segment_list){ .segments = mapping->segments, .room = list.count };
	status = add_all(&list, attr);
	mapping->count = list.count;
	if (!status)
		status = ibtl_mapping_add(mapping, &handle->owner);
	if (status)
		kfree(mapping);
	else
		*result = mapping;
	return status;
}

static ibt_status_t read_reserved_lkey(const struct ibtl_handle *handle, u32 *key)
{
	ibt_status_t status = IBT_HCA_HDL_INVALID;
	const struct ibtl_hca *hca;

	rcu_read_lock();
	hca = ibtl_handle_hca_rcu(handle);
	if (hca) {
		status = hca->attr.hca_flags2 & IBT_HCA2_RES_LKEY ? IBT_SUCCESS : IBT_NOT_SUPPORTED;
		*key = hca->attr.hca_reserved_lkey;
	}
	rcu_read_unlock();
	return status;
}

ibt_status_t ibt_map_mem_iov(ibt_hca_hdl_t hca, ibt_iov_attr_t *attr, ibt_all_wr_t *wr,
			     ibt_mi_hdl_t *mi)
{
	const struct ibtl_segment *segment;
	struct ibt_wr_ds *sgl;
	ibt_status_t status;
	u32 i, key, *count;

	if (mi)
		*mi = NULL;
	status = read_reserved_lkey(hca, &key);
	if (status)
		return status;
	if (!attr || !wr || !mi)
		return IBT_INVALID_PARAM;

	sgl = attr->iov_flags & IBT_IOV_RECV ? wr->recv.wr_sgl : wr->send.wr_sgl;
	count = attr->iov_flags & IBT_IOV_RECV ? &wr->recv.wr_nds : &wr->send.wr_nds;
	status = sgl ? make_mapping(hca, attr, mi) : IBT_INVALID_PARAM;
	if (status)
		return status;

	if (attr->iov_flags & IBT_IOV_ALT_LKEY)
		key = attr->iov_alt_lkey;
	*count = (*mi)->count;
	for (i = 0; i < *count; i++) {
		segment = &(*mi)->segments[i];
		sgl[i] = (struct ibt_wr_ds){ segment->dma_address, key, segment->len };
	}
	return IBT_SUCCESS;
}

ibt_status_t ibt_unmap_mem_iov(ibt_hca_hdl_t hca, ibt_mi_hdl_t mi)
{
	if (!hca)
		return IBT_HCA_HDL_INVALID;
	if (!mi || mi->owner != &hca->owner)
		return IBT_MI_HDL_INVALID;

	ibtl_mapping_free(mi);
	return IBT_SUCCESS;
}
