// SPDX-License-Identifier: GPL-2.0-only
/*
 * A driver that is written as it would be for illumos, on <ibtl/ddi.h>. It makes several
 * connections at once to an echo server, such as ../connect, and times a message on each. Only the
 * includes and the last part are Linux's.
 *
 *	insmod ibt_ported.ko peer=192.0.2.2 probes=4
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/module.h>
#include <ibtl/ddi.h>

#define ECHO_PORT	7471
#define ECHO_POOL_SIZE	(16 * PAGESIZE)
#define ECHO_THREADS	4
#define ECHO_PATIENCE	20000000	/* microseconds */

struct echo_message {
#ifdef _BIT_FIELDS_LTOH
	uchar_t em_kind:4, em_version:4;
#else
	uchar_t em_version:4, em_kind:4;
#endif
	uchar_t em_sent_at[8];
	uchar_t em_reserved[7];
};

struct echo_hca {
	list_node_t eh_node;
	ib_guid_t eh_guid;
	ibt_hca_hdl_t eh_hdl;
	ibt_pd_hdl_t eh_pd;
	void *eh_pool;
	ibt_mr_hdl_t eh_mr;
	ibt_mr_desc_t eh_desc;
	vmem_t *eh_arena;		/* shares out the pool */
};

struct echo_probe {
	kmutex_t ep_lock;
	kcondvar_t ep_cv;
	boolean_t ep_over;		/* ep_lock */
	boolean_t ep_answered;		/* ep_lock */
	struct echo_hca *ep_hca;
	struct echo_message *ep_messages;	/* the one that goes, and the one that comes */
	ibt_cq_hdl_t ep_cq;
	ibt_channel_hdl_t ep_chan;
};

static ibt_clnt_hdl_t echo_client;
static krwlock_t echo_hcas_lock;	/* a probe is a reader for as long as it uses its HCA */
static list_t echo_hcas;
static boolean_t echo_stopping;		/* echo_hcas_lock */
static kmem_cache_t *echo_probe_cache;
static u32 echo_answers;

static struct echo_hca *echo_find_hca(ib_guid_t guid)
{
	struct echo_hca *hca;

	ASSERT(rw_lock_held(&echo_hcas_lock));
	for (hca = list_head(&echo_hcas); hca; hca = list_next(&echo_hcas, hca))
		if (hca->eh_guid == guid)
			break;
	return hca;
}

static void echo_free_hca(struct echo_hca *hca)
{
	list_remove(&echo_hcas, hca);
	vmem_destroy(hca->eh_arena);
	ibt_deregister_mr(hca->eh_hdl, hca->eh_mr);
	ibt_free_pd(hca->eh_hdl, hca->eh_pd);
	ibt_close_hca(hca->eh_hdl);
	kmem_free(hca->eh_pool, ECHO_POOL_SIZE);
	kmem_free(hca, sizeof(*hca));
}

static void echo_add_hca(ib_guid_t guid)
{
	ibt_mr_attr_t attr = { .mr_len = ECHO_POOL_SIZE, .mr_flags = IBT_MR_ENABLE_LOCAL_WRITE };
	struct echo_hca *hca;
	ibt_status_t status;

	if (echo_stopping || echo_find_hca(guid))
		return;

	hca = kmem_zalloc(sizeof(*hca), KM_SLEEP);
	hca->eh_guid = guid;
	hca->eh_pool = kmem_zalloc(ECHO_POOL_SIZE, KM_SLEEP);
	hca->eh_arena = vmem_create("echo", hca->eh_pool, ECHO_POOL_SIZE, 64, NULL, NULL, NULL, 0,
				    VM_SLEEP);
	list_insert_tail(&echo_hcas, hca);

	attr.mr_vaddr = (uintptr_t)hca->eh_pool;
	status = ibt_open_hca(echo_client, guid, &hca->eh_hdl) ?:
		 ibt_alloc_pd(hca->eh_hdl, IBT_PD_NO_FLAGS, &hca->eh_pd) ?:
		 ibt_register_mr(hca->eh_hdl, hca->eh_pd, &attr, &hca->eh_mr, &hca->eh_desc);
	if (status == IBT_SUCCESS) {
		cmn_err(CE_NOTE, "!using HCA %016llx", (u_longlong_t)guid);
	} else {
		cmn_err(CE_WARN, "cannot use HCA %016llx: %d", (u_longlong_t)guid, status);
		echo_free_hca(hca);
	}
}

static void echo_async_handler(void *arg, ibt_hca_hdl_t hdl, ibt_async_code_t code,
			       ibt_async_event_t *event)
{
	struct echo_hca *hca;

	_NOTE(ARGUNUSED(arg, hdl))
	if (code != IBT_HCA_ATTACH_EVENT && code != IBT_HCA_DETACH_EVENT)
		return;

	rw_enter(&echo_hcas_lock, RW_WRITER);
	hca = echo_find_hca(event->ev_hca_guid);
	if (code == IBT_HCA_ATTACH_EVENT)
		echo_add_hca(event->ev_hca_guid);
	else if (hca)
		echo_free_hca(hca);
	rw_exit(&echo_hcas_lock);
}

static struct ibt_clnt_modinfo_s echo_modinfo = {
	IBTI_V_CURR, IBT_GENERIC, echo_async_handler, NULL, "ibt_ported"
};

static int echo_construct(void *object, void *arg, int flags)
{
	struct echo_probe *probe = object;

	bzero(probe, sizeof(*probe));
	mutex_init(&probe->ep_lock, NULL, MUTEX_DRIVER, NULL);
	cv_init(&probe->ep_cv, NULL, CV_DRIVER, NULL);
	return 0;
}

static void echo_destruct(void *object, void *arg)
{
	struct echo_probe *probe = object;

	cv_destroy(&probe->ep_cv);
	mutex_destroy(&probe->ep_lock);
}

static void echo_end_wait(struct echo_probe *probe, boolean_t answered)
{
	mutex_enter(&probe->ep_lock);
	probe->ep_over = B_TRUE;
	probe->ep_answered |= answered;
	cv_signal(&probe->ep_cv);
	mutex_exit(&probe->ep_lock);
}

static void echo_give_up(void *probe)
{
	echo_end_wait(probe, B_FALSE);
}

/* A connection that ends flushes the receive, so this hears of that too. */
static void echo_cq_handler(ibt_cq_hdl_t cq, void *probe)
{
	ibt_wc_t wc;

	ibt_enable_cq_notify(cq, IBT_NEXT_COMPLETION);
	while (ibt_poll_cq(cq, &wc, 1, NULL) == IBT_SUCCESS)
		if (wc.wc_status != IBT_WC_SUCCESS || wc.wc_type == IBT_WRC_RECV)
			echo_end_wait(probe, wc.wc_status == IBT_WC_SUCCESS);
}

static ibt_cm_status_t echo_cm_handler(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				       void *data, ibt_priv_data_len_t room)
{
	return IBT_CM_ACCEPT;
}

static ibt_wr_ds_t echo_segment(struct echo_probe *probe, struct echo_message *message)
{
	return (ibt_wr_ds_t){ (uintptr_t)message, probe->ep_hca->eh_desc.md_lkey,
			      sizeof(*message) };
}

static ibt_status_t echo_make_channel(struct echo_probe *probe, uint_t port)
{
	ibt_rc_chan_alloc_args_t args = { .rc_hca_port_num = port, .rc_sizes = { 1, 1, 1, 1 } };
	ibt_wr_ds_t segment = echo_segment(probe, &probe->ep_messages[1]);
	ibt_recv_wr_t wr = { .wr_nds = 1, .wr_sgl = &segment };
	ibt_hca_hdl_t hdl = probe->ep_hca->eh_hdl;
	ibt_cq_attr_t cq_attr = { .cq_size = 2 };
	ibt_status_t status;

	status = ibt_alloc_cq(hdl, &cq_attr, &probe->ep_cq, NULL);
	if (status != IBT_SUCCESS)
		return status;

	ibt_set_cq_handler(probe->ep_cq, echo_cq_handler, probe);
	args.rc_scq = probe->ep_cq;
	args.rc_rcq = probe->ep_cq;
	args.rc_pd = probe->ep_hca->eh_pd;
	return ibt_enable_cq_notify(probe->ep_cq, IBT_NEXT_COMPLETION) ?:
	       ibt_alloc_rc_channel(hdl, IBT_ACHAN_NO_FLAGS, &args, &probe->ep_chan, NULL) ?:
	       ibt_post_recv(probe->ep_chan, &wr, 1, NULL);
}

static noinline_for_stack ibt_status_t
echo_connect(struct echo_probe *probe, ibt_path_info_t *path, ibt_ip_cm_info_t *addresses)
{
	uchar_t header[IBT_IP_HDR_PRIV_DATA_SZ];
	ibt_chan_open_args_t args = {
		.oc_path = path,
		.oc_cm_handler = echo_cm_handler,
		.oc_path_retry_cnt = 6,
		.oc_priv_data = header,
		.oc_priv_data_len = sizeof(header),
	};
	ibt_rc_returns_t outcome = {};

	path->pi_sid = ibt_get_ip_sid(IPPROTO_TCP, ECHO_PORT);
	return ibt_format_ip_private_data(addresses, sizeof(header), header) ?:
	       ibt_open_rc_channel(probe->ep_chan, IBT_OCHAN_NO_FLAGS, IBT_BLOCKING, &args,
				   &outcome);
}

static noinline_for_stack ibt_status_t echo_exchange(struct echo_probe *probe)
{
	struct echo_message *out = &probe->ep_messages[0], *in = &probe->ep_messages[1];
	ibt_wr_ds_t segment = echo_segment(probe, out);
	ibt_send_wr_t wr = { 0, IBT_WR_NO_FLAGS, IBT_RC_SRV, IBT_WRC_SEND, 1, &segment };
	timeout_id_t watchdog;
	ibt_status_t status;
	boolean_t answered;

	out->em_version = 1;
	BE_OUT64(out->em_sent_at, gethrtime());
	status = ibt_post_send(probe->ep_chan, &wr, 1, NULL);
	if (status != IBT_SUCCESS)
		return status;

	watchdog = timeout(echo_give_up, probe, drv_usectohz(ECHO_PATIENCE));
	mutex_enter(&probe->ep_lock);
	while (!probe->ep_over)
		cv_wait(&probe->ep_cv, &probe->ep_lock);
	answered = probe->ep_answered;
	mutex_exit(&probe->ep_lock);
	untimeout(watchdog);
	if (!answered || bcmp(in, out, sizeof(*in)) != 0)
		return IBT_FAILURE;

	DTRACE_PROBE1(echo__answer, struct echo_probe *, probe);
	cmn_err(CE_NOTE, "!answer %u came after %lld ns", atomic_inc_32_nv(&echo_answers),
		gethrtime() - (hrtime_t)BE_IN64(in->em_sent_at));
	return IBT_SUCCESS;
}

static noinline_for_stack ibt_status_t
echo_probe_on(struct echo_hca *hca, ibt_path_info_t *path, ibt_ip_cm_info_t *addresses)
{
	struct echo_probe *probe = kmem_cache_alloc(echo_probe_cache, KM_SLEEP);
	size_t size = 2 * sizeof(struct echo_message);
	ibt_status_t status;

	probe->ep_hca = hca;
	probe->ep_messages = vmem_alloc(hca->eh_arena, size, VM_SLEEP | VM_FIRSTFIT);
	status = echo_make_channel(probe, path->pi_prim_cep_path.cep_hca_port_num) ?:
		 echo_connect(probe, path, addresses) ?: echo_exchange(probe);

	ibt_close_rc_channel(probe->ep_chan, IBT_BLOCKING, NULL, 0, NULL, NULL, NULL);
	ibt_free_channel(probe->ep_chan);
	ibt_free_cq(probe->ep_cq);
	vmem_free(hca->eh_arena, probe->ep_messages, size);
	kmem_cache_free(echo_probe_cache, probe);
	return status;
}

static void echo_task(void *peer)
{
	ibt_ip_path_attr_t attr = { .ipa_dst_ip = peer, .ipa_ndst = 1, .ipa_max_paths = 1 };
	ibt_ip_cm_info_t addresses = { .dst_addr = *attr.ipa_dst_ip };
	ibt_path_ip_src_t source;
	struct echo_hca *hca;
	ibt_path_info_t path;
	ibt_status_t status;

	status = ibt_get_ip_paths(echo_client, IBT_PATH_NO_FLAGS, &attr, &path, NULL, &source);
	if (status == IBT_SUCCESS) {
		addresses.src_addr = source.ip_primary;
		rw_enter(&echo_hcas_lock, RW_READER);
		hca = echo_find_hca(path.pi_hca_guid);
		status = hca ? echo_probe_on(hca, &path, &addresses) : IBT_HCA_INVALID;
		rw_exit(&echo_hcas_lock);
	}
	if (status != IBT_SUCCESS)
		cmn_err(CE_WARN, "a probe failed: %s", ibt_status_name(status));
}

static int echo_run(ibt_ip_addr_t *peer, uint_t count)
{
	ddi_taskq_t *taskq = ddi_taskq_create(NULL, "echo", ECHO_THREADS, TASKQ_DEFAULTPRI, 0);
	uint_t i;

	if (!taskq)
		return DDI_FAILURE;

	echo_probe_cache = kmem_cache_create("echo_probe", sizeof(struct echo_probe), 0,
					     echo_construct, echo_destruct, NULL, NULL, NULL, 0);
	for (i = 0; i < count; i++)
		VERIFY(ddi_taskq_dispatch(taskq, echo_task, peer, DDI_SLEEP) == DDI_SUCCESS);
	ddi_taskq_destroy(taskq);
	kmem_cache_destroy(echo_probe_cache);
	return echo_answers == count ? DDI_SUCCESS : DDI_FAILURE;
}

static int echo_attach(void)
{
	ib_guid_t *guids;
	uint_t i, count;

	rw_init(&echo_hcas_lock, NULL, RW_DRIVER, NULL);
	list_create(&echo_hcas, sizeof(struct echo_hca), offsetof(struct echo_hca, eh_node));
	if (ibt_attach(&echo_modinfo, NULL, NULL, &echo_client) != IBT_SUCCESS)
		return DDI_FAILURE;

	count = ibt_get_hca_list(&guids);
	rw_enter(&echo_hcas_lock, RW_WRITER);
	for (i = 0; i < count; i++)
		echo_add_hca(guids[i]);
	rw_exit(&echo_hcas_lock);
	ibt_free_hca_list(guids, count);
	return DDI_SUCCESS;
}

static void echo_detach(void)
{
	rw_enter(&echo_hcas_lock, RW_WRITER);
	echo_stopping = B_TRUE;
	while (!list_is_empty(&echo_hcas))
		echo_free_hca(list_head(&echo_hcas));
	rw_exit(&echo_hcas_lock);

	VERIFY(ibt_detach(echo_client) == IBT_SUCCESS);
	list_destroy(&echo_hcas);
	rw_destroy(&echo_hcas_lock);
}

/* In place of _init(), _fini() and driver.conf. */

static char *peer = "";
static uint probes = 4;
module_param(peer, charp, 0444);
MODULE_PARM_DESC(peer, "The IPv4 address of the echo server");
module_param(probes, uint, 0444);
MODULE_PARM_DESC(probes, "How many connections to make");

static int __init echo_init(void)
{
	ibt_ip_addr_t address = { .family = AF_INET };

	if (!in4_pton(strim(peer), -1, (u8 *)&address.un, '\0', NULL)) {
		cmn_err(CE_WARN, "peer must be an IPv4 address");
		return -EINVAL;
	}
	if (echo_attach() != DDI_SUCCESS)
		return -ENOMEM;
	if (echo_run(&address, probes) == DDI_SUCCESS)
		return 0;
	echo_detach();
	return -EIO;
}
module_init(echo_init);

static void __exit echo_exit(void)
{
	echo_detach();
}
module_exit(echo_exit);

MODULE_DESCRIPTION("A driver in the manner of illumos, which times an echo server");
MODULE_LICENSE("GPL");
