// SPDX-License-Identifier: GPL-2.0-only
/*
 * The other end for rdma-core's rping, ucmatose and udaddy, as their client or their server. It
 * logs its status when the talk is over. The server is at 192.0.2.2, and the client at 192.0.2.1.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/vmalloc.h>

#include "pingpong/endpoint.h"

#define MAX_CHANNELS	100
#define MESSAGES	3	/* each way, on each channel */
#define MESSAGE_SIZE	100
#define PING_SIZE	3000
#define UDP_QKEY	0x01234567
#define PATIENCE	(60 * HZ)

/* Offsets in the buffer. */
#define INCOMING	0
#define OUTGOING	SZ_1K
#define SOURCE		SZ_4K
#define SINK		SZ_8K

static char *program = "";
static bool serve, forget;
static unsigned int count = 1;
module_param(program, charp, 0444);
MODULE_PARM_DESC(program, "rping, ucmatose or udaddy");
module_param(serve, bool, 0444);
MODULE_PARM_DESC(serve, "Be its server, and not its client");
module_param(count, uint, 0444);
MODULE_PARM_DESC(count, "Of connections");
module_param(forget, bool, 0444);
MODULE_PARM_DESC(forget, "Unload without closing or freeing anything");

static ibt_clnt_hdl_t client;
static ibt_srv_hdl_t service;
static struct endpoint ep = { .port = 1, .size = SZ_16K };
static ibt_channel_hdl_t chans[MAX_CHANNELS];
static atomic_t accepted, established, ended;
static DECLARE_WAIT_QUEUE_HEAD(changed);
static ibt_path_info_t path;
static u8 request[IBT_IP_HDR_PRIV_DATA_SZ + 8];

struct rping_buffer {
	__be64 address;
	__be32 rkey;
	__be32 size;
};

static ibt_ip_addr_t address_of(bool server)
{
	return (ibt_ip_addr_t){ .family = AF_INET, .un.ip4addr = htonl(0xc0000201 + server) };
}

static ibt_status_t wait_for(atomic_t *counter)
{
	return wait_event_timeout(changed, atomic_read(counter) >= count, PATIENCE) ? IBT_SUCCESS :
										      IBT_FAILURE;
}

static ibt_status_t post_receives(ibt_channel_hdl_t chan, u32 size)
{
	ibt_status_t status = IBT_SUCCESS;
	int i;

	for (i = 0; i < 2 * MESSAGES && !status; i++)
		status = endpoint_receive(&ep, chan, INCOMING, size);
	return status;
}

static ibt_cm_status_t on_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				void *buf, ibt_priv_data_len_t room)
{
	u32 next;

	if (event->cm_type == IBT_CM_EVENT_REQ_RCV) {
		next = atomic_fetch_inc(&accepted);
		ret->cm_ret.rep.cm_channel = next < count ? chans[next] : NULL;
		ret->cm_ret.rep.cm_rnr_retry_cnt = IBT_RNR_INFINITE_RETRY;
		ret->cm_ret_len = sprintf(buf, "welcome");
	} else if (event->cm_type == IBT_CM_EVENT_CONN_EST) {
		atomic_inc(&established);
	} else if (event->cm_type != IBT_CM_EVENT_REP_RCV &&
		   event->cm_type != IBT_CM_EVENT_MRA_RCV) {
		atomic_inc(&ended);
	}
	wake_up(&changed);
	return IBT_CM_ACCEPT;
}

static ibt_cm_status_t on_question(void *arg, ibt_cm_ud_event_t *event,
				   ibt_cm_ud_return_args_t *ret, void *buf,
				   ibt_priv_data_len_t room)
{
	ret->ud_channel = ep.ud;
	return IBT_CM_ACCEPT;
}

static ibt_status_t connect_all(void)
{
	ibt_chan_open_args_t args = {
		.oc_path = &path,
		.oc_cm_handler = on_event,
		.oc_path_retry_cnt = 6,
		.oc_path_rnr_retry_cnt = IBT_RNR_INFINITE_RETRY,
		.oc_rdma_ra_in = 1,
		.oc_rdma_ra_out = 1,
		.oc_priv_data = request,
		.oc_priv_data_len = sizeof(request),
		.oc_starting_psn = 0xabcdef,
	};
	ibt_status_t status = IBT_SUCCESS;
	u32 i;

	for (i = 0; i < count && !serve && !status; i++)
		status = ibt_open_rc_channel(chans[i], IBT_OCHAN_STARTING_PSN, IBT_NONBLOCKING,
					     &args,
					     NULL);
	return status ?: wait_for(&established);
}

static ibt_status_t transfer(ibt_channel_hdl_t chan, ibt_send_wr_t wr, u32 offset, u32 len)
{
	ibt_wr_ds_t segment = { ep.self.buffer + offset, ep.lkey, len };
	ibt_wc_t wc;

	wr.wr_nds = 1;
	wr.wr_sgl = &segment;
	return ibt_post_send(chan, &wr, 1, NULL) ?: endpoint_wait(&ep, ep.send_cq, &wc);
}

static ibt_status_t send(ibt_channel_hdl_t chan, u32 len)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_SEND };

	return transfer(chan, wr, OUTGOING, len);
}

static ibt_status_t receive(u32 len, ibt_wc_t *wc)
{
	return endpoint_wait(&ep, ep.recv_cq, wc) ?: wc->wc_bytes_xfer == len ? IBT_SUCCESS :
										 IBT_FAILURE;
}

static ibt_status_t advertise(u32 offset)
{
	ibt_wc_t wc;

	*(struct rping_buffer *)(ep.buffer + OUTGOING) = (struct rping_buffer){
		cpu_to_be64(ep.self.buffer + offset), htonl(ep.self.rkey), htonl(PING_SIZE)
	};
	return send(chans[0], sizeof(struct rping_buffer)) ?:
	       receive(sizeof(struct rping_buffer), &wc);
}

/* The server reads the text, and writes it back. */
static ibt_status_t ping(int round)
{
	memset(ep.buffer + SOURCE, 'a' + round, PING_SIZE - 1);
	return advertise(SOURCE) ?: advertise(SINK) ?:
	       memcmp(ep.buffer + SOURCE, ep.buffer + SINK, PING_SIZE) ? IBT_FAILURE : IBT_SUCCESS;
}

static ibt_status_t use_advertised(u8 opcode)
{
	const struct rping_buffer *remote = (void *)(ep.buffer + INCOMING);
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = opcode };
	ibt_status_t status;
	ibt_wc_t wc;

	status = receive(sizeof(*remote), &wc);
	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ be64_to_cpu(remote->address), ntohl(remote->rkey) };
	return status ?: transfer(chans[0], wr, SOURCE, min_t(u32, ntohl(remote->size), SZ_4K)) ?:
	       send(chans[0], sizeof(*remote));
}

static ibt_status_t talk_to_rping(void)
{
	ibt_status_t status = connect_all();
	int i;

	for (i = 0; i < MESSAGES && !status; i++)
		status = serve ? use_advertised(IBT_WRC_RDMAR) ?: use_advertised(IBT_WRC_RDMAW) :
				 ping(i);
	if (status || serve)
		return status ?: wait_for(&ended);
	return ibt_close_rc_channel(chans[0], IBT_BLOCKING, "goodbye", 8, NULL, NULL, NULL);
}

static ibt_status_t send_or_receive_all(bool sends)
{
	ibt_status_t status = IBT_SUCCESS;
	ibt_wc_t wc;
	u32 i;

	for (i = 0; i < count * MESSAGES && !status; i++)
		status = sends ? send(chans[i % count], MESSAGE_SIZE) : receive(MESSAGE_SIZE, &wc);
	return status;
}

/* The server sends first, and closes. */
static ibt_status_t talk_to_ucmatose(void)
{
	ibt_status_t status = connect_all() ?: send_or_receive_all(serve) ?:
			      send_or_receive_all(!serve);
	u32 i;

	for (i = 0; i < count && serve && !status && !forget; i++)
		status = ibt_close_rc_channel(chans[i], IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL);
	return status || forget ? status : wait_for(&ended);
}

/* The client sends first, with the number of its queue pair as the immediate data. */
static ibt_status_t send_datagrams(void)
{
	ibt_send_wr_t wr = {
		.wr_flags = IBT_WR_SEND_IMMED,
		.wr_trans = IBT_UD_SRV,
		.wr_opcode = IBT_WRC_SEND,
		.wr.ud = { ep.self.ud_qpn, ep.dest },
	};
	ibt_status_t status = IBT_SUCCESS;
	int i;

	for (i = 0; i < MESSAGES && !status; i++)
		status = transfer(ep.ud, wr, OUTGOING, MESSAGE_SIZE);
	return status;
}

static ibt_status_t talk_to_udaddy(void)
{
	ibt_ud_dest_attr_t attr = {
		.ud_sid = path.pi_sid,
		.ud_addr = &path.pi_prim_cep_path.cep_adds_vect,
		.ud_priv_data = request,
		.ud_priv_data_len = sizeof(request),
	};
	ibt_status_t status = IBT_SUCCESS;
	ibt_ud_returns_t outcome = {};
	ibt_wc_t wc;
	int i;

	if (!serve)
		status = ibt_request_ud_dest(ep.dest, IBT_BLOCKING, &attr, &outcome) ?:
			 send_datagrams();
	for (i = 0; i < MESSAGES && !status; i++)
		status = receive(GRH_SIZE + MESSAGE_SIZE, &wc);
	if (status || !serve)
		return status;
	return ibt_modify_reply_ud_dest(ep.ud, ep.dest, UDP_QKEY, &wc, ep.self.buffer + INCOMING) ?:
	       send_datagrams();
}

static const struct protocol {
	const char *program;
	u8 number;
	u16 port;
	ibt_status_t (*talk)(void);
} protocols[] = {
	{ "rping", IPPROTO_TCP, 7174, talk_to_rping },
	{ "ucmatose", IPPROTO_TCP, 7471, talk_to_ucmatose },
	{ "udaddy", IPPROTO_UDP, 7174, talk_to_udaddy },
}, *protocol;

static void run(struct work_struct *work)
{
	pr_info("the talk gave %s\n", ibt_status_name(protocol->talk()));
}

static DECLARE_WORK(talk_work, run);

static ibt_status_t make_channels(void)
{
	ibt_rc_chan_alloc_args_t args = {
		.rc_control = IBT_CEP_RDMA_RD | IBT_CEP_RDMA_WR,
		.rc_hca_port_num = ep.port,
		.rc_sizes = { 1, 2 * MESSAGES, 1, 1 },
		.rc_scq = ep.send_cq,
		.rc_rcq = ep.recv_cq,
		.rc_pd = ep.pd,
	};
	ibt_status_t status;
	u32 i;

	status = ibt_flush_channel(ep.ud) ?: ibt_recycle_ud(ep.ud, ep.port, 0, UDP_QKEY) ?:
		 post_receives(ep.ud, GRH_SIZE + MESSAGE_SIZE);
	for (i = 0; i < count && !status; i++)
		status = ibt_alloc_rc_channel(ep.hca, 0, &args, &chans[i], NULL) ?:
			 post_receives(chans[i], MESSAGE_SIZE);
	return status;
}

static ibt_status_t set_up(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "a partner" };
	ibt_ip_cm_info_t info = { address_of(serve), address_of(!serve), (__force u16)htons(4711) };
	ibt_ip_path_attr_t attr = { &info.dst_addr, info.src_addr, .ipa_max_paths = 1,
				    .ipa_ndst = 1 };
	ibt_srv_desc_t desc = { on_question, on_event };
	ibt_status_t status;

	strscpy(request + IBT_IP_HDR_PRIV_DATA_SZ, "knock", 8);
	status = ibt_attach(&modinfo, NULL, NULL, &client) ?:
		 ibt_get_ip_paths(client, 0, &attr, &path, NULL, NULL) ?:
		 ibt_format_ip_private_data(&info, sizeof(request), request) ?:
		 ibt_open_hca(client, path.pi_hca_guid, &ep.hca) ?: endpoint_create(&ep) ?:
		 make_channels();
	path.pi_sid = ibt_get_ip_sid(protocol->number, protocol->port);
	if (status || !serve)
		return status;
	return ibt_register_service(client, &desc, path.pi_sid, 1, &service, NULL) ?:
	       ibt_bind_service(service, ibt_ip_to_gid(&info.src_addr), NULL, NULL, NULL);
}

static void partner_exit(void)
{
	u32 i;

	flush_work(&talk_work);
	if (forget) {
		/* No receive is left that the peer would fill. */
		vfree(ep.buffer);
		return;
	}

	ibt_unbind_all_services(service);
	ibt_deregister_service(client, service);
	for (i = 0; i < count; i++) {
		ibt_close_rc_channel(chans[i], IBT_NOCALLBACKS, NULL, 0, NULL, NULL, NULL);
		ibt_free_channel(chans[i]);
	}
	endpoint_destroy(&ep);
	ibt_close_hca(ep.hca);
	ibt_detach(client);
}
module_exit(partner_exit);

static int __init partner_init(void)
{
	ibt_status_t status;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(protocols); i++)
		if (!strcmp(program, protocols[i].program))
			protocol = &protocols[i];
	if (!protocol || count > MAX_CHANNELS)
		return -EINVAL;

	status = set_up();
	if (status) {
		pr_err("setting up gave %s\n", ibt_status_name(status));
		partner_exit();
		return ibt_status_to_errno(status);
	}
	queue_work(system_long_wq, &talk_work);
	return 0;
}
module_init(partner_init);

MODULE_DESCRIPTION("Talks to rping, ucmatose and udaddy");
MODULE_LICENSE("GPL");
