// SPDX-License-Identifier: GPL-2.0-only
/* Logs every HCA with its ports, and then what happens to them. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibtl.h>

static ibt_clnt_hdl_t client;

static int add(void *priv, ibt_hca_hdl_t hca)
{
	ib_guid_t guid = ibt_hca_handle_to_guid(hca);
	ibt_hca_portinfo_t *ports, *p;
	uint_t count, size;

	pr_info("%016llx arrived\n", guid);
	if (ibt_query_hca_ports(hca, 0, &ports, &count, &size) != IBT_SUCCESS)
		return 0;

	for (p = ports; p < ports + count; p++)
		pr_info("%016llx port %u: %s, LID %u, P_Key %#06x\n", guid, p->p_port_num,
			p->p_linkstate == IBT_PORT_ACTIVE ? "active" : "not active", p->p_base_lid,
			p->p_pkey_tbl_sz ? p->p_pkey_tbl[p->p_def_pkey_ix] : 0);
	ibt_free_portinfo(ports, size);
	return 0;
}

static void remove(void *priv, ibt_hca_hdl_t hca)
{
	pr_info("%016llx is leaving\n", ibt_hca_handle_to_guid(hca));
}

static void port_change(void *priv, ibt_hca_hdl_t hca, u32 port, ibt_async_code_t code,
			ibt_port_change_t changes)
{
	ib_guid_t guid = ibt_hca_handle_to_guid(hca);

	if (code == IBT_EVENT_PORT_UP)
		pr_info("%016llx port %u is up\n", guid, port);
	else if (code == IBT_ERROR_PORT_DOWN)
		pr_info("%016llx port %u is down\n", guid, port);
	else if (code == IBT_PORT_CHANGE_EVENT)
		pr_info("%016llx port %u changed: %#x\n", guid, port, changes);
	else
		pr_info("%016llx port %u: event %#x\n", guid, port, code);
}

static void other_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code, ibt_async_event_t *ev)
{
	pr_info("%016llx: %s\n", ev->ev_hca_guid, ibt_async_code_name(code));
}

static const struct ibt_managed_client watch_client = {
	.name = KBUILD_MODNAME,
	.add = add,
	.remove = remove,
	.port_change = port_change,
	.event = other_event,
};

static int __init watch_init(void)
{
	return ibt_status_to_errno(ibt_register_client(&watch_client, NULL, &client));
}
module_init(watch_init);

static void __exit watch_exit(void)
{
	ibt_unregister_client(client);
}
module_exit(watch_exit);

MODULE_DESCRIPTION("Logs the HCAs, ports and events that ibtl reports");
MODULE_LICENSE("GPL");
