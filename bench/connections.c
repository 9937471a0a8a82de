// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connects 192.0.2.1 to 192.0.2.2, with ibtl and with rdma_cm. A figure is all that the one CPU
 * does for both ends, without its waits, until time-wait is over. Both make and free the queue
 * pairs.
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/tick.h>
#include <rdma/rdma_cm.h>

#include "bench.h"

#define ROUNDS		400
#define MAX_OPEN	5000
#define TIMEWAIT_MS	2500
#define CLIENT_IP	0xc0000201
#define SERVER_IP	0xc0000202
#define PORT		4711

/* The client's, and then the server's. */
static struct {
	ibt_hca_hdl_t hca;
	ibt_rc_chan_alloc_args_t args;
	struct ib_pd *pd;
	struct ib_cq *cq;
} ends[2];

static ibt_clnt_hdl_t client;
static ibt_channel_hdl_t chans[MAX_OPEN];
static atomic_t served;
static DECLARE_COMPLETION(native_event);
static int native_status;

static u64 busy_ns(void)
{
	return ktime_get_ns() - get_cpu_idle_time_us(0, NULL) * NSEC_PER_USEC;
}

/* The next measurement must not pay for this one's time-wait. */
static u64 busy_until_quiet(u64 began)
{
	msleep(TIMEWAIT_MS);
	return busy_ns() - began;
}

static ibt_cm_status_t on_event(void *is_server, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				void *buf, ibt_priv_data_len_t room)
{
	if (event->cm_type == IBT_CM_EVENT_REQ_RCV)
		ibt_alloc_rc_channel(ends[1].hca, 0, &ends[1].args, &ret->cm_ret.rep.cm_channel,
				     NULL);
	else if (is_server && event->cm_type == IBT_CM_EVENT_CONN_EST)
		atomic_inc(&served);
	else if (is_server && event->cm_type >= IBT_CM_EVENT_CONN_CLOSED)
		ibt_free_channel(event->cm_channel);
	return IBT_CM_ACCEPT;
}

static ibt_ip_addr_t ip_address(u32 address)
{
	return (ibt_ip_addr_t){ .family = AF_INET, .un.ip4addr = htonl(address) };
}

static ibt_status_t connect_with_ibtl(ibt_channel_hdl_t *chan)
{
	ibt_ip_cm_info_t info = { ip_address(CLIENT_IP), ip_address(SERVER_IP) };
	ibt_ip_path_attr_t attr = { &info.dst_addr, info.src_addr, .ipa_max_paths = 1,
				    .ipa_ndst = 1 };
	u8 header[IBT_IP_HDR_PRIV_DATA_SZ];
	ibt_rc_returns_t outcome = {};
	ibt_path_info_t path;
	ibt_chan_open_args_t args = {
		.oc_path = &path,
		.oc_cm_handler = on_event,
		.oc_priv_data = header,
		.oc_priv_data_len = sizeof(header),
	};
	ibt_status_t status = ibt_get_ip_paths(client, 0, &attr, &path, NULL, NULL);

	path.pi_sid = ibt_get_ip_sid(IPPROTO_TCP, PORT);
	return status ?: ibt_format_ip_private_data(&info, sizeof(header), header) ?:
	       ibt_alloc_rc_channel(ends[0].hca, 0, &ends[0].args, chan, NULL) ?:
	       ibt_open_rc_channel(*chan, 0, IBT_BLOCKING, &args, &outcome);
}

static ibt_status_t close_with_ibtl(ibt_channel_hdl_t chan)
{
	ibt_status_t status = ibt_close_rc_channel(chan, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL);

	return ibt_free_channel(chan) ?: status;
}

static bool cycle_with_ibtl(void)
{
	ibt_channel_hdl_t chan = NULL;
	ibt_status_t status = connect_with_ibtl(&chan);

	return !close_with_ibtl(chan) && !status;
}

static int create_native_qp(struct rdma_cm_id *id, int end)
{
	struct ib_qp_init_attr attr = {
		.send_cq = ends[end].cq,
		.recv_cq = ends[end].cq,
		.cap = { 1, 1, 1, 1 },
		.qp_type = IB_QPT_RC,
	};

	return rdma_create_qp(id, ends[end].pd, &attr);
}

static int on_native_server_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return create_native_qp(id, 1) ?: rdma_accept(id, &(struct rdma_conn_param){});
	if (event->event != RDMA_CM_EVENT_DISCONNECTED)
		return 0;

	rdma_disconnect(id);
	rdma_destroy_qp(id);
	/* rdma_cm destroys the id. */
	return -ECONNRESET;
}

static int on_native_client_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	native_status = event->status;
	complete(&native_event);
	return 0;
}

static int wait_native(int err)
{
	if (!err)
		wait_for_completion(&native_event);
	return err ?: native_status;
}

static bool cycle_natively(void)
{
	struct sockaddr_in from = { AF_INET, 0, { htonl(CLIENT_IP) } };
	struct sockaddr_in to = { AF_INET, htons(PORT + 1), { htonl(SERVER_IP) } };
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(&init_net, on_native_client_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return false;

	err = wait_native(rdma_resolve_addr(id, (void *)&from, (void *)&to, 2000)) ?:
	      wait_native(rdma_resolve_route(id, 2000)) ?: create_native_qp(id, 0) ?:
	      wait_native(rdma_connect(id, &(struct rdma_conn_param){})) ?:
	      wait_native(rdma_disconnect(id));
	if (id->qp)
		rdma_destroy_qp(id);
	rdma_destroy_id(id);
	return !err;
}

static bool time_cycles(struct seq_file *out, const char *name, bool (*cycle)(void))
{
	u64 began, idle;
	int i;

	/* The first finds the neighbour, and makes the workqueues. */
	if (!cycle())
		return false;
	busy_until_quiet(0);
	idle = busy_until_quiet(busy_ns());

	began = busy_ns();
	for (i = 0; i < ROUNDS; i++)
		if (!cycle())
			return false;
	seq_printf(out, "%s %llu\n", name, div_u64(busy_until_quiet(began) - idle, ROUNDS));
	return true;
}

static bool time_many(struct seq_file *out, int count)
{
	long free_pages = global_zone_page_state(NR_FREE_PAGES);
	ibt_status_t status = IBT_SUCCESS;
	u64 began = busy_ns();
	int i, made;

	atomic_set(&served, 0);
	for (made = 0; made < count && !status; made++)
		status = connect_with_ibtl(&chans[made]);
	if (!COMES_TRUE(atomic_read(&served) == count))
		status = IBT_FAILURE;
	seq_printf(out, "bytes%d %ld\n", count,
		   (free_pages - global_zone_page_state(NR_FREE_PAGES)) * PAGE_SIZE);

	for (i = 0; i < made; i++)
		status |= close_with_ibtl(chans[i]);
	seq_printf(out, "open%d %llu\n", count, busy_until_quiet(began));
	return !status;
}

static bool open_end(int end, u32 address)
{
	struct ibt_source_filter filter = { .subnet = ip_address(address), .prefix_len = 32 };
	ibt_rc_chan_alloc_args_t *args = &ends[end].args;
	ibt_cq_attr_t attr = { .cq_size = 16 };
	struct ibt_source source;
	struct ib_device *ibdev;
	uint_t count;

	*args = (ibt_rc_chan_alloc_args_t){ .rc_hca_port_num = 1, .rc_sizes = { 1, 1, 1, 1 } };
	if (ibt_get_sources(&filter, &source, 1, &count) || !count ||
	    ibt_open_hca(client, source.hca_guid, &ends[end].hca) ||
	    ibt_alloc_pd(ends[end].hca, 0, &args->rc_pd) ||
	    ibt_alloc_cq(ends[end].hca, &attr, &args->rc_scq, NULL))
		return false;

	args->rc_rcq = args->rc_scq;
	ibdev = ibt_hca_ib_device(ends[end].hca);
	ends[end].pd = ib_alloc_pd(ibdev, 0);
	ends[end].cq = ib_alloc_cq(ibdev, NULL, attr.cq_size, 0, IB_POLL_DIRECT);
	return !IS_ERR(ends[end].pd) && !IS_ERR(ends[end].cq);
}

static void close_end(int end)
{
	if (!IS_ERR_OR_NULL(ends[end].cq))
		ib_free_cq(ends[end].cq);
	if (!IS_ERR_OR_NULL(ends[end].pd))
		ib_dealloc_pd(ends[end].pd);
	ibt_free_cq(ends[end].args.rc_scq);
	ibt_free_pd(ends[end].hca, ends[end].args.rc_pd);
	ibt_close_hca(ends[end].hca);
	memset(&ends[end], 0, sizeof(ends[end]));
}

static int connections_show(struct seq_file *out, void *unused)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	struct sockaddr_in address = { AF_INET, htons(PORT + 1), { htonl(SERVER_IP) } };
	ibt_ip_addr_t server = ip_address(SERVER_IP);
	ibt_srv_desc_t desc = { .sd_handler = on_event };
	ibt_srv_hdl_t service = NULL;
	struct rdma_cm_id *listener;
	bool right;

	listener = rdma_create_id(&init_net, on_native_server_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(listener))
		return PTR_ERR(listener);

	right = !ibt_attach(&modinfo, NULL, NULL, &client) && open_end(0, CLIENT_IP) &&
		open_end(1, SERVER_IP) && !rdma_bind_addr(listener, (void *)&address) &&
		!rdma_listen(listener, 8) &&
		!ibt_register_service(client, &desc, ibt_get_ip_sid(IPPROTO_TCP, PORT), 1, &service,
				      NULL) &&
		!ibt_bind_service(service, ibt_ip_to_gid(&server), NULL, &service, NULL) &&
		time_cycles(out, "cycle", cycle_with_ibtl) &&
		time_cycles(out, "cycle.peer", cycle_natively) && time_many(out, MAX_OPEN / 10) &&
		time_many(out, MAX_OPEN);

	rdma_destroy_id(listener);
	ibt_unbind_all_services(service);
	ibt_deregister_service(client, service);
	close_end(0);
	close_end(1);
	ibt_detach(client);
	return right ? 0 : -EIO;
}
DEFINE_SHOW_ATTRIBUTE(connections);

static struct dentry *file;

static int __init conn_bench_init(void)
{
	file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &connections_fops);
	return PTR_ERR_OR_ZERO(file);
}
module_init(conn_bench_init);

static void __exit conn_bench_exit(void)
{
	debugfs_remove(file);
}
module_exit(conn_bench_exit);

MODULE_DESCRIPTION("Measures ibtl_cm beside rdma_cm");
MODULE_LICENSE("GPL");
