// SPDX-License-Identifier: GPL-2.0-only
/* Logs whether each port can reach the default partition: with ibtl. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibtl.h>

static ibt_clnt_hdl_t client;
static DEFINE_MUTEX(lock);	/* the handler runs beside init and exit */
static bool exiting;

static void report(ibt_hca_hdl_t hca, u32 port)
{
	u16 index;
	bool usable = ibt_get_cached_port_state(hca, port, NULL, NULL) == IBT_SUCCESS &&
		      ibt_find_partition(hca, port, IB_PKEY_DEFAULT_FULL, &index) == IBT_SUCCESS;

	pr_info("%016llx port %u: %s\n", ibt_hca_handle_to_guid(hca), port,
		usable ? "usable" : "not usable");
}

static void open_hca(ib_guid_t guid)
{
	struct ibt_port_ext ext;
	ibt_hca_hdl_t hca;
	u32 port;

	if (!exiting && ibt_open_hca(client, guid, &hca) == IBT_SUCCESS)
		for (port = 1; ibt_query_port_ext(hca, port, &ext) == IBT_SUCCESS; port++)
			report(hca, port);
}

static void close_hca(ib_guid_t guid)
{
	ibt_hca_hdl_t hca;

	if (ibt_hca_guid_to_handle(client, guid, &hca) == IBT_SUCCESS)
		ibt_close_hca(hca);
}

static void handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	mutex_lock(&lock);
	if (code == IBT_HCA_ATTACH_EVENT)
		open_hca(ev->ev_hca_guid);
	else if (code == IBT_HCA_DETACH_EVENT)
		close_hca(ev->ev_hca_guid);
	else if (code & IBT_PORT_EVENTS)
		report(hca, ev->ev_port);
	mutex_unlock(&lock);
}

static void visit_hcas(bool exit)
{
	ib_guid_t *guids;
	uint_t i, count;

	mutex_lock(&lock);
	exiting = exit;
	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		(exit ? close_hca : open_hca)(guids[i]);
	ibt_free_hca_list(guids, count);
	mutex_unlock(&lock);
}

static int __init partition_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, handler, NULL, KBUILD_MODNAME };
	ibt_status_t status = ibt_attach(&modinfo, NULL, NULL, &client);

	if (status == IBT_SUCCESS)
		visit_hcas(false);
	return ibt_status_to_errno(status);
}
module_init(partition_init);

static void __exit partition_exit(void)
{
	visit_hcas(true);
	ibt_detach(client);
}
module_exit(partition_exit);

MODULE_DESCRIPTION("Watches a partition with ibtl");
MODULE_LICENSE("GPL");
