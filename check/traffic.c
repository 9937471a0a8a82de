// SPDX-License-Identifier: GPL-2.0-only
/* Registers memory, and moves it from a port to itself. */

#include <linux/iopoll.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "check.h"

#define HALF		SZ_8K		/* of the buffer */
#define DATAGRAM	200
#define GRH_SIZE	40
#define QKEY		0x1b71
#define SAMPLES		8
#define PATIENCE_US	(5 * USEC_PER_SEC)

#define RDMA_RIGHTS	(IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR)

static ibt_wr_ds_t own_part(const struct check *check, u32 offset, u32 len)
{
	return (ibt_wr_ds_t){ check->desc.md_vaddr + offset, check->desc.md_lkey, len };
}

static ibt_status_t wait_for_completions(struct check *check, int count)
{
	ibt_status_t status = IBT_SUCCESS;
	ibt_wc_t wc;

	while (count-- && !status) {
		read_poll_timeout(ibt_poll_cq, status, status != IBT_CQ_EMPTY, 100, PATIENCE_US,
				  false,
				  check->cq, &wc, 1, NULL);
		if (status == IBT_CQ_EMPTY)
			check->detail = "no completion came";
		if (!status && wc.wc_status != IBT_WC_SUCCESS) {
			check->detail = ibt_wc_status_name(wc.wc_status);
			status = IBT_FAILURE;
		}
	}
	return status;
}

static ibt_status_t compare(struct check *check, const void *sent, u32 offset, u32 len)
{
	if (!memcmp(sent, check->buffer + HALF + offset, len))
		return IBT_SUCCESS;
	check->detail = "other data arrived";
	return IBT_FAILURE;
}

/* From the first channel into the second half of the buffer. @data is what @segment names. */
static ibt_status_t send(struct check *check, ibt_send_wr_t wr, ibt_wr_ds_t segment, void *data)
{
	ibt_wr_ds_t room = own_part(check, HALF, HALF);
	u32 header = wr.wr_trans == IBT_UD_SRV ? GRH_SIZE : 0;

	get_random_bytes(data, segment.ds_len);
	wr.wr_opcode = IBT_WRC_SEND;
	wr.wr_nds = 1;
	wr.wr_sgl = &segment;
	return ibt_post_recv(check->chans[1], &(ibt_recv_wr_t){ 0, 1, &room }, 1, NULL) ?:
	       ibt_post_send(check->chans[0], &wr, 1, NULL) ?: wait_for_completions(check, 2) ?:
	       compare(check, data, header, segment.ds_len);
}

static ibt_status_t send_connected(struct check *check, ibt_wr_ds_t segment, void *data)
{
	return send(check, (ibt_send_wr_t){ .wr_trans = IBT_RC_SRV }, segment, data);
}

static void free_channels(struct check *check)
{
	ibt_wc_t wc;
	int i;

	for (i = 0; i < ARRAY_SIZE(check->chans); i++) {
		ibt_close_rc_channel(check->chans[i], IBT_NOCALLBACKS, NULL, 0, NULL, NULL, NULL);
		ibt_free_channel(check->chans[i]);
		check->chans[i] = NULL;
	}
	while (!ibt_poll_cq(check->cq, &wc, 1, NULL))
		;
}

static ibt_status_t make_rc_channels(struct check *check, u32 rights)
{
	ibt_rc_chan_alloc_args_t args = {
		.rc_control = rights,
		.rc_hca_port_num = check->source.port,
		.rc_sizes = { 2, 2, 1, 1 },
		.rc_scq = check->cq,
		.rc_rcq = check->cq,
		.rc_pd = check->pd,
	};

	free_channels(check);
	return ibt_alloc_rc_channel(check->hca, 0, &args, &check->chans[0], NULL) ?:
	       ibt_alloc_rc_channel(check->hca, 0, &args, &check->chans[1], NULL);
}

static noinline_for_stack ib_qpn_t qpn_of(ibt_channel_hdl_t chan)
{
	ibt_qp_query_attr_t attr = {};

	ibt_query_qp(chan, &attr);
	return attr.qp_qpn;
}

static ibt_status_t connect_by_hand(struct check *check, u32 rights)
{
	const struct ibt_source *source = &check->source;
	ibt_qp_info_t info = {
		.qp_trans = IBT_RC_SRV,
		.qp_transport.rc = {
			.rc_rnr_retry_cnt = IBT_RNR_RETRY_6,
			.rc_retry_cnt = 3,
			.rc_rdma_ra_out = 1,
			.rc_rdma_ra_in = 1,
			.rc_path_mtu = IB_MTU_1K,
			.rc_path.cep_timeout = 17,
		},
	};
	ibt_qp_rc_attr_t *rc = &info.qp_transport.rc;
	ibt_status_t status;
	int i;

	status = make_rc_channels(check, rights) ?:
		 ibt_source_to_av(source, source->gid, source->lid, &rc->rc_path.cep_adds_vect);
	for (i = 0; i < ARRAY_SIZE(check->chans) && !status; i++) {
		rc->rc_dst_qpn = qpn_of(check->chans[!i]);
		status = ibt_modify_qp(check->chans[i], IBT_CEP_SET_INIT_RTR, &info, NULL) ?:
			 ibt_modify_qp(check->chans[i], IBT_CEP_SET_RTR_RTS, &info, NULL);
	}
	return status;
}

static ibt_status_t check_rc(struct check *check)
{
	return connect_by_hand(check, 0) ?:
	       send_connected(check, own_part(check, 0, HALF), check->buffer);
}

static ibt_status_t check_rdma(struct check *check, u8 opcode)
{
	u32 local = opcode == IBT_WRC_RDMAR ? HALF : 0;
	ibt_wr_ds_t segment = own_part(check, local, HALF);
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, opcode, 1, &segment };

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ check->desc.md_vaddr + HALF - local,
					      check->desc.md_rkey };
	get_random_bytes(check->buffer, HALF);
	return connect_by_hand(check, RDMA_RIGHTS) ?:
	       ibt_post_send(check->chans[0], &wr, 1, NULL) ?:
	       wait_for_completions(check, 1) ?: compare(check, check->buffer, 0, HALF);
}

static ibt_status_t check_region(struct check *check, u8 *start, size_t len)
{
	ibt_mr_attr_t attr = { (uintptr_t)start, len };
	ibt_status_t status;
	ibt_mr_desc_t desc;
	ibt_mr_hdl_t mr;
	size_t offset;
	int i;

	status = ibt_register_mr(check->hca, check->pd, &attr, &mr, &desc);
	if (status)
		return status;

	for (i = 0; i <= SAMPLES && !status; i++) {
		offset = mult_frac(len - HALF, i, SAMPLES);
		status = send_connected(check,
					(ibt_wr_ds_t){ desc.md_vaddr + offset, desc.md_lkey, HALF },
					start + offset);
	}
	/* No send may be left that reads it. */
	if (status)
		free_channels(check);
	return ibt_deregister_mr(check->hca, mr) ?: status;
}

/* At several offsets, since where it lies decides which pages can list it. */
static ibt_status_t check_scattered(struct check *check, size_t len)
{
	u8 *block = __vmalloc(len + SZ_1M, GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	ibt_status_t status = block ? connect_by_hand(check, 0) : IBT_INSUFF_KERNEL_RESOURCE;
	size_t offset;

	for (offset = 0; offset < SZ_1M && !status; offset += SZ_256K + SZ_4K + 1)
		status = check_region(check, block + offset, len);
	vfree(block);
	return status;
}

static ibt_status_t check_ud(struct check *check)
{
	const struct ibt_source *source = &check->source;
	ibt_ud_chan_alloc_args_t args = {
		.ud_hca_port_num = source->port,
		.ud_pkey_ix = source->pkey_index,
		.ud_sizes = { 2, 2, 1, 1 },
		.ud_qkey = QKEY,
		.ud_scq = check->cq,
		.ud_rcq = check->cq,
		.ud_pd = check->pd,
	};
	ibt_send_wr_t wr = { .wr_trans = IBT_UD_SRV };
	ibt_ud_dest_hdl_t *dest = &wr.wr.ud.udwr_dest;
	ibt_status_t status;
	ibt_adds_vect_t av;

	free_channels(check);
	status = ibt_alloc_ud_channel(check->hca, 0, &args, &check->chans[0], NULL) ?:
		 ibt_alloc_ud_channel(check->hca, 0, &args, &check->chans[1], NULL) ?:
		 ibt_alloc_ud_dest(check->hca, 0, check->pd, dest) ?:
		 ibt_source_to_av(source, source->gid, source->lid, &av) ?:
		 ibt_modify_ud_dest(*dest, QKEY, qpn_of(check->chans[1]), &av) ?:
		 send(check, wr, own_part(check, 0, DATAGRAM), check->buffer);
	ibt_free_ud_dest(*dest);
	return status;
}

/* Another host could ask too, and the one channel is not for it. */
static ibt_cm_status_t on_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				void *buf, ibt_priv_data_len_t room)
{
	const ibt_adds_vect_t *av = &event->cm_event.req.req_prim_addr;
	struct check *check = arg;

	if (event->cm_type != IBT_CM_EVENT_REQ_RCV)
		return IBT_CM_ACCEPT;
	if (memcmp(&av->av_dgid, &check->source.gid, sizeof(av->av_dgid)))
		return IBT_CM_REJECT;
	ret->cm_ret.rep.cm_channel = check->chans[1];
	return IBT_CM_ACCEPT;
}

static ibt_status_t check_connection(struct check *check)
{
	ib_gid_t gid = check->source.gid;
	ibt_path_attr_t attr = { .pa_dgids = &gid, .pa_num_dgids = 1, .pa_sgid = gid };
	ibt_srv_desc_t desc = { .sd_handler = on_event };
	ibt_rc_returns_t outcome = {};
	ibt_srv_hdl_t service = NULL;
	ibt_path_info_t path;
	ibt_chan_open_args_t args = {
		.oc_path = &path,
		.oc_cm_handler = on_event,
		.oc_path_retry_cnt = 3,
		.oc_path_rnr_retry_cnt = IBT_RNR_RETRY_6,
	};
	ibt_status_t status;

	attr.pa_hca_guid = check->source.hca_guid;
	status = make_rc_channels(check, 0) ?:
		ibt_get_paths(check->client, 0, &attr, 1, &path, NULL) ?:
		 ibt_register_service(check->client, &desc, 0, 1, &service, &path.pi_sid) ?:
		 ibt_bind_service(service, gid, NULL, check, NULL) ?:
		 ibt_open_rc_channel(check->chans[0], 0, IBT_BLOCKING, &args, &outcome) ?:
		 send_connected(check, own_part(check, 0, HALF), check->buffer);
	if (status == IBT_CM_FAILURE)
		check->detail = ibt_cm_reason_name(outcome.rc_status);
	ibt_unbind_all_services(service);
	ibt_deregister_service(check->client, service);
	return status;
}

static ibt_status_t set_up(struct check *check)
{
	ibt_mr_attr_t attr = {
		.mr_len = 2 * HALF,
		.mr_flags = IBT_MR_ENABLE_LOCAL_WRITE | IBT_MR_ENABLE_REMOTE_READ |
			    IBT_MR_ENABLE_REMOTE_WRITE,
	};
	ibt_cq_attr_t cq_attr = { .cq_size = 8 };

	check->pd = NULL;
	check->cq = NULL;
	check->mr = NULL;
	check->buffer = kzalloc(2 * HALF, GFP_KERNEL);
	if (!check->buffer)
		return IBT_INSUFF_KERNEL_RESOURCE;

	attr.mr_vaddr = (uintptr_t)check->buffer;
	return ibt_alloc_pd(check->hca, 0, &check->pd) ?:
	       ibt_alloc_cq(check->hca, &cq_attr, &check->cq, NULL) ?:
	       ibt_register_mr(check->hca, check->pd, &attr, &check->mr, &check->desc);
}

void check_traffic(struct check *check)
{
	ibt_status_t status = set_up(check);

	check_report(check, "registration", status);
	if (!status) {
		check_report(check, "RC send", check_rc(check));
		check_report(check, "RDMA write", check_rdma(check, IBT_WRC_RDMAW));
		check_report(check, "RDMA read", check_rdma(check, IBT_WRC_RDMAR));
		check_report(check, "1 MiB of vmalloc", check_scattered(check, SZ_1M));
		check_report(check, "128 MiB of vmalloc", check_scattered(check, SZ_128M));
		check_report(check, "UD send", check_ud(check));
		check_report(check, "connection", check_connection(check));
		free_channels(check);
	}

	/* Else the device may still reach it. */
	if (!check->mr || !ibt_deregister_mr(check->hca, check->mr))
		kfree(check->buffer);
	ibt_free_cq(check->cq);
	ibt_free_pd(check->hca, check->pd);
}
