// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client and a server, by IP address and port. The client sends one message of 16 bytes, and the
 * server sends it back. So they also talk to rdma_server and rdma_client of rdma-core.
 *
 *	insmod ibt_connect.ko listen=192.0.2.1
 *	insmod ibt_connect.ko connect=192.0.2.2 message=hello
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <ibtl/ibtl.h>

#define MESSAGE_SIZE	16
#define PATIENCE	(20 * HZ)

static char *listen = "", *connect = "", *source = "", message[MESSAGE_SIZE + 1] = "hello";
static ushort port = 7471;
module_param(listen, charp, 0444);
MODULE_PARM_DESC(listen, "Serve on the RDMA port that has this IP address");
module_param(connect, charp, 0444);
MODULE_PARM_DESC(connect, "Send the message to the server at this IP address");
module_param(source, charp, 0444);
MODULE_PARM_DESC(source, "From this address; else the route chooses");
module_param(port, ushort, 0444);
MODULE_PARM_DESC(port, "The server's IP port");
module_param_string(message, message, sizeof(message), 0444);
MODULE_PARM_DESC(message, "Up to 16 bytes");

/* One end of a connection. */
struct peer {
	ibt_hca_hdl_t hca;
	ibt_pd_hdl_t pd;
	ibt_mr_hdl_t mr;
	ibt_cq_hdl_t cq;
	ibt_channel_hdl_t chan;
	ibt_lkey_t lkey;
	char *buffer;			/* what comes, and then what goes */
	bool echoes;
	struct completion answered;
	struct list_head node;		/* in served */
};

static ibt_clnt_hdl_t client;
static ibt_srv_hdl_t service;
static ibt_sbind_hdl_t binding;
static struct ibt_source_watch *watch;

static DEFINE_MUTEX(removal_lock);
static DEFINE_MUTEX(served_lock);
static LIST_HEAD(served);
static atomic_t served_count;		/* also those that are being freed */
static DECLARE_WAIT_QUEUE_HEAD(served_one);

static ibt_status_t send_from(struct peer *peer, char *text)
{
	ibt_wr_ds_t segment = { (uintptr_t)text, peer->lkey, MESSAGE_SIZE };
	ibt_send_wr_t wr = {
		.wr_trans = IBT_RC_SRV,
		.wr_opcode = IBT_WRC_SEND,
		.wr_nds = 1,
		.wr_sgl = &segment,
	};

	return ibt_post_send(peer->chan, &wr, 1, NULL);
}

static ibt_status_t receive(struct peer *peer)
{
	ibt_wr_ds_t segment = { (uintptr_t)peer->buffer, peer->lkey, MESSAGE_SIZE };
	ibt_recv_wr_t wr = { .wr_nds = 1, .wr_sgl = &segment };

	return ibt_post_recv(peer->chan, &wr, 1, NULL);
}

static void on_completion(ibt_cq_hdl_t cq, void *arg)
{
	struct peer *peer = arg;
	ibt_wc_t wc;

	/* First, so that nothing can come unnoticed after the last poll. */
	ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION);
	while (!ibt_poll_cq(cq, &wc, 1, NULL)) {
		if (wc.wc_status != IBT_WC_SUCCESS || wc.wc_type != IBT_WRC_RECV)
			continue;
		pr_info("received %u bytes: '%*pE'\n", wc.wc_bytes_xfer,
			(int)strnlen(peer->buffer, wc.wc_bytes_xfer), peer->buffer);
		if (peer->echoes)
			send_from(peer, peer->buffer);
		else
			complete(&peer->answered);
	}
}

/* Its connection has had its last event, or it never had one. */
static void free_peer(struct peer *peer)
{
	/* The handler uses the channel. */
	ibt_set_cq_handler(peer->cq, NULL, NULL);
	ibt_free_channel(peer->chan);
	ibt_free_cq(peer->cq);
	ibt_deregister_mr(peer->hca, peer->mr);
	ibt_free_pd(peer->hca, peer->pd);
	kfree(peer->buffer);
	kfree(peer);
}

static ibt_status_t set_up(struct peer *peer, u64 guid, u32 hca_port)
{
	ibt_mr_attr_t memory = {
		.mr_vaddr = (uintptr_t)peer->buffer,
		.mr_len = 2 * MESSAGE_SIZE,
		.mr_flags = IBT_MR_ENABLE_LOCAL_WRITE,
	};
	ibt_rc_chan_alloc_args_t args = { .rc_hca_port_num = hca_port, .rc_sizes = { 1, 1, 1, 1 } };
	ibt_cq_attr_t cq_attr = { .cq_size = 2 };
	ibt_mr_desc_t desc;
	ibt_status_t status;

	status = ibt_hca_guid_to_handle(client, guid, &peer->hca) ?:
		 ibt_alloc_pd(peer->hca, IBT_PD_NO_FLAGS, &peer->pd) ?:
		 ibt_register_mr(peer->hca, peer->pd, &memory, &peer->mr, &desc) ?:
		 ibt_alloc_cq(peer->hca, &cq_attr, &peer->cq, NULL);
	if (status)
		return status;

	peer->lkey = desc.md_lkey;
	ibt_set_cq_handler(peer->cq, on_completion, peer);
	args.rc_scq = peer->cq;
	args.rc_rcq = peer->cq;
	args.rc_pd = peer->pd;
	return ibt_enable_cq_notify(peer->cq, IBT_NEXT_COMPLETION) ?:
	       ibt_alloc_rc_channel(peer->hca, IBT_ACHAN_NO_FLAGS, &args, &peer->chan, NULL) ?:
	       receive(peer);
}

/* With a channel that is ready to connect, and to receive the first message. Or NULL. */
static struct peer *make_peer(u64 guid, u32 hca_port, bool echoes)
{
	struct peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL);
	ibt_status_t status;

	if (!peer)
		return NULL;

	peer->echoes = echoes;
	init_completion(&peer->answered);
	peer->buffer = kzalloc(2 * MESSAGE_SIZE, GFP_KERNEL);
	status = peer->buffer ? set_up(peer, guid, hca_port) : IBT_INSUFF_KERNEL_RESOURCE;
	if (!status)
		return peer;

	pr_err_ratelimited("cannot make a channel: %s\n", ibt_status_name(status));
	free_peer(peer);
	return NULL;
}

static ibt_cm_status_t accept_peer(const ibt_cm_req_rcv_t *request, ibt_cm_return_args_t *ret)
{
	struct peer *peer = make_peer(request->req_hca_guid, request->req_prim_hca_port, true);

	if (!peer)
		return IBT_CM_NO_RESOURCE;

	ibt_set_chan_private(peer->chan, peer);
	atomic_inc(&served_count);
	mutex_lock(&served_lock);
	list_add(&peer->node, &served);
	mutex_unlock(&served_lock);
	ret->cm_ret.rep.cm_channel = peer->chan;
	return IBT_CM_ACCEPT;
}

static void forget_peer(struct peer *peer)
{
	mutex_lock(&served_lock);
	list_del(&peer->node);
	mutex_unlock(&served_lock);
	free_peer(peer);
	if (atomic_dec_and_test(&served_count))
		wake_up(&served_one);
}

static ibt_cm_status_t on_server_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				       void *buf, ibt_priv_data_len_t room)
{
	if (event->cm_type == IBT_CM_EVENT_REQ_RCV)
		return accept_peer(&event->cm_event.req, ret);

	/* Each request that was accepted ends with one of these, also if the HCA goes. */
	if (event->cm_type == IBT_CM_EVENT_CONN_CLOSED || event->cm_type == IBT_CM_EVENT_FAILURE)
		forget_peer(ibt_get_chan_private(event->cm_channel));
	return IBT_CM_ACCEPT;
}

/*
 * The address may come later, move to another HCA, or come back with a new one. A path to itself
 * tells its GID on either link layer.
 */
static void on_sources(void *address, const struct ibt_source *sources, uint_t count)
{
	ibt_ip_path_attr_t attr = { address, *(ibt_ip_addr_t *)address, .ipa_ndst = 1 };
	ibt_sbind_hdl_t new = NULL;
	ibt_path_info_t path;
	ibt_status_t status;

	attr.ipa_max_paths = 1;
	status = ibt_get_ip_paths(client, IBT_PATH_NO_FLAGS, &attr, &path, NULL, NULL);
	if (!status)
		status = ibt_bind_service(service, path.pi_prim_cep_path.cep_adds_vect.av_sgid,
					  NULL, NULL, &new);
	if (status == IBT_CM_SERVICE_EXISTS && binding)
		return;

	ibt_unbind_service(service, binding);
	binding = new;
	pr_info("listening on port %u of %s: %s\n", port, listen, ibt_status_name(status));
}

static ibt_status_t start_server(ibt_ip_addr_t *address)
{
	ibt_srv_desc_t desc = { .sd_handler = on_server_event };

	return ibt_register_service(client, &desc, ibt_get_ip_sid(IPPROTO_TCP, port), 1, &service,
				    NULL) ?:
	       ibt_watch_sources(NULL, on_sources, address, &watch);
}

static void stop_server(void)
{
	struct peer *peer;

	ibt_unwatch_sources(watch);
	ibt_unbind_all_services(service);
	ibt_deregister_service(client, service);

	/* A close that waited could not hold the lock, which the handler takes. */
	mutex_lock(&served_lock);
	list_for_each_entry(peer, &served, node)
		ibt_close_rc_channel(peer->chan, IBT_NONBLOCKING, NULL, 0, NULL, NULL, NULL);
	mutex_unlock(&served_lock);
	wait_event(served_one, !atomic_read(&served_count));
}

static ibt_cm_status_t on_client_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				       void *buf, ibt_priv_data_len_t room)
{
	return IBT_CM_ACCEPT;
}

static ibt_status_t talk(struct peer *peer, ibt_path_info_t *path, ibt_ip_cm_info_t *addresses)
{
	u8 header[IBT_IP_HDR_PRIV_DATA_SZ];
	ibt_chan_open_args_t args = {
		.oc_path = path,
		.oc_cm_handler = on_client_event,
		.oc_path_retry_cnt = 6,	/* rxe takes 7 to mean for ever */
		.oc_path_rnr_retry_cnt = IBT_RNR_RETRY_6,
		.oc_priv_data = header,
		.oc_priv_data_len = sizeof(header),
	};
	ibt_rc_returns_t outcome = {};
	ibt_status_t status;

	path->pi_sid = ibt_get_ip_sid(IPPROTO_TCP, port);
	status = ibt_format_ip_private_data(addresses, sizeof(header), header) ?:
		 ibt_open_rc_channel(peer->chan, IBT_OCHAN_NO_FLAGS, IBT_BLOCKING, &args, &outcome);
	if (status == IBT_CM_FAILURE)
		pr_err("no connection to %s: %s\n", connect, ibt_cm_reason_name(outcome.rc_status));
	if (status)
		return status;

	memcpy(peer->buffer + MESSAGE_SIZE, message, MESSAGE_SIZE);
	status = send_from(peer, peer->buffer + MESSAGE_SIZE);
	if (!status && !wait_for_completion_timeout(&peer->answered, PATIENCE))
		status = IBT_FAILURE;
	ibt_close_rc_channel(peer->chan, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL);
	return status;
}

static ibt_status_t run_client(ibt_ip_addr_t *from, ibt_ip_addr_t *to)
{
	ibt_ip_path_attr_t attr = {
		.ipa_dst_ip = to,
		.ipa_src_ip = *from,
		.ipa_ndst = 1,
		.ipa_max_paths = 1,
	};
	ibt_path_ip_src_t chosen;
	struct peer *peer = NULL;
	ibt_path_info_t path;
	ibt_status_t status;

	/* A removal waits for the server's handler, but would know nothing of this thread. */
	mutex_lock(&removal_lock);
	status = ibt_get_ip_paths(client, IBT_PATH_NO_FLAGS, &attr, &path, NULL, &chosen);
	if (!status)
		peer = make_peer(path.pi_hca_guid, path.pi_prim_cep_path.cep_hca_port_num, false);
	mutex_unlock(&removal_lock);
	if (!peer)
		return status ?: IBT_INSUFF_RESOURCE;

	status = talk(peer, &path, &(ibt_ip_cm_info_t){ chosen.ip_primary, *to });
	free_peer(peer);
	return status;
}

/* ibtl closes the handle when this returns. From then on its resources keep it safe to use. */
static void on_removal(void *priv, ibt_hca_hdl_t hca)
{
	mutex_lock(&removal_lock);
	mutex_unlock(&removal_lock);
}

/* No text gives no family. */
static bool parse(const char *name, char *text, ibt_ip_addr_t *ip)
{
	text = strim(text);
	if (in4_pton(text, -1, (u8 *)&ip->un, '\0', NULL))
		ip->family = AF_INET;
	else if (in6_pton(text, -1, (u8 *)&ip->un, '\0', NULL))
		ip->family = AF_INET6;
	else if (*text)
		pr_err("%s must be an IPv4 or IPv6 address\n", name);
	return ip->family || !*text;
}

static void connect_exit(void)
{
	stop_server();
	ibt_unregister_client(client);
}
module_exit(connect_exit);

static int __init connect_init(void)
{
	const struct ibt_managed_client ops = { .name = KBUILD_MODNAME, .remove = on_removal };
	ibt_ip_addr_t from = {}, to = {};
	static ibt_ip_addr_t local;
	ibt_status_t status;

	if (!parse("listen", listen, &local) || !parse("connect", connect, &to) ||
	    !parse("source", source, &from))
		return -EINVAL;
	if (!local.family && !to.family) {
		pr_err("give listen=ADDRESS, connect=ADDRESS or both\n");
		return -EINVAL;
	}

	status = ibt_register_client(&ops, NULL, &client);
	if (!status && local.family)
		status = start_server(&local);
	if (!status && to.family)
		status = run_client(&from, &to);
	if (status) {
		pr_err("failed: %s\n", ibt_status_name(status));
		connect_exit();
	}
	return ibt_status_to_errno(status);
}
module_init(connect_init);

MODULE_DESCRIPTION("A client and a server that talk to rdma_cm programs");
MODULE_LICENSE("GPL");
