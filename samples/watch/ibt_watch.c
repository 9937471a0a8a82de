// SPDX-License-Identifier: GPL-2.0-only
/* Logs every HCA with its ports, and then what happens to them. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibtl.h>

static ibt_clnt_hdl_t client;
static DEFINE_MUTEX(lock);	/* the handler runs beside init and exit */
static bool exiting;

static void watch(ib_guid_t guid)
{
	ibt_hca_portinfo_t *ports, *p;
	uint_t count, size;
	ibt_hca_hdl_t hca;

	/* An HCA that comes during init is both listed and announced; one open succeeds. */
	if (exiting || ibt_open_hca(client, guid, &hca) != IBT_SUCCESS ||
	    ibt_query_hca_ports(hca, 0, &ports, &count, &size) != IBT_SUCCESS)
		return;

	for (p = ports; p < ports + count; p++)
		pr_info("%016llx port %u: %s, LID %u, P_Key %#06x\n", guid, p->p_port_num,
			p->p_linkstate == IBT_PORT_ACTIVE ? "active" : "not active", p->p_base_lid,
			p->p_pkey_tbl_sz ? p->p_pkey_tbl[p->p_def_pkey_ix] : 0);
	ibt_free_portinfo(ports, size);
}

static void handler(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	mutex_lock(&lock);
	if (code == IBT_HCA_ATTACH_EVENT) {
		pr_info("%016llx arrived\n", ev->ev_hca_guid);
		watch(ev->ev_hca_guid);
	} else if (code == IBT_HCA_DETACH_EVENT) {
		pr_info("%016llx is leaving\n", ev->ev_hca_guid);
		ibt_close_hca(hca);
	} else if (code == IBT_EVENT_PORT_UP || code == IBT_ERROR_PORT_DOWN) {
		pr_info("%016llx port %u is %s\n", ev->ev_hca_guid, ev->ev_port,
			code == IBT_EVENT_PORT_UP ? "up" : "down");
	} else if (code == IBT_PORT_CHANGE_EVENT) {
		pr_info("%016llx port %u changed: %#x\n", ev->ev_hca_guid, ev->ev_port,
			ev->ev_port_flags);
	} else {
		pr_info("%016llx port %u: event %#x\n", ev->ev_hca_guid, ev->ev_port, code);
	}
	mutex_unlock(&lock);
}

static int __init watch_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, handler, NULL, KBUILD_MODNAME };
	ibt_status_t status = ibt_attach(&modinfo, NULL, NULL, &client);
	ib_guid_t *guids;
	uint_t i, count;

	if (status != IBT_SUCCESS)
		return ibt_status_to_errno(status);

	mutex_lock(&lock);
	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		watch(guids[i]);
	ibt_free_hca_list(guids, count);
	mutex_unlock(&lock);
	return 0;
}
module_init(watch_init);

static void __exit watch_exit(void)
{
	ibt_hca_hdl_t hca;
	ib_guid_t *guids;
	uint_t i, count;

	mutex_lock(&lock);
	exiting = true;
	count = ibt_get_hca_list(&guids);
	for (i = 0; i < count; i++)
		if (ibt_hca_guid_to_handle(client, guids[i], &hca) == IBT_SUCCESS)
			ibt_close_hca(hca);
	ibt_free_hca_list(guids, count);
	mutex_unlock(&lock);
	ibt_detach(client);	/* waits for the handler, so not under the lock */
}
module_exit(watch_exit);

MODULE_DESCRIPTION("Logs the HCAs, ports and events that ibtl reports");
MODULE_LICENSE("GPL");
