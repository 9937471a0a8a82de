// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves a RAM disk to Linux's ib_srp, on every HCA. docs/srp.md shows how to log in.
 *
 *	insmod ibt_srp_disk.ko size_mib=64 port=5555 initiators=192.0.2.1,fe80::2:c903:a1:1
 */

#include <linux/module.h>
#include <linux/slab.h>

#include "target.h"

/* How the Device Management agent describes an SRP target. */
#define SRP_IO_SUBCLASS		0x609e
#define SRP_PROTOCOL		0x0108
#define SRP_PROTOCOL_VERSION	1
#define SRP_OPERATIONS		0x2b	/* it sends, receives, reads and writes */
#define SRP_READ_DEPTH		4

static ushort port;
module_param(port, ushort, 0444);
MODULE_PARM_DESC(port, "An IP port to listen on too, as RoCE needs; 0 for none");

static ibt_clnt_hdl_t client;
static ibt_srv_desc_t handlers = { .sd_handler = on_connection_event };
static ibt_srv_hdl_t ip_service;	/* or NULL */
ib_svc_id_t ip_sid;

/* So that ibsrpdm and srp_daemon find it. */
static void advertise(struct target *target, ib_svc_id_t sid)
{
	ib_dm_srv_t entry = { .srv_id = cpu_to_be64(sid) };
	ib_dm_ioc_ctrl_profile_t profile = {
		.ioc_guid = cpu_to_be64(target->guid),
		.ioc_vendorid = cpu_to_be32(target->guid >> 40 << IB_DM_VENDORID_SHIFT),
		.ioc_io_class = cpu_to_be16(SRP_REV16A_IB_IO_CLASS),
		.ioc_io_subclass = cpu_to_be16(SRP_IO_SUBCLASS),
		.ioc_protocol = cpu_to_be16(SRP_PROTOCOL),
		.ioc_protocol_ver = cpu_to_be16(SRP_PROTOCOL_VERSION),
		.ioc_send_msg_qdepth = cpu_to_be16(CREDITS),
		.ioc_rdma_read_qdepth = SRP_READ_DEPTH,
		.ioc_send_msg_sz = cpu_to_be32(MAX_MESSAGE),
		.ioc_rdma_xfer_sz = cpu_to_be32(MAX_TRANSFER),
		.ioc_ctrl_opcap_mask = SRP_OPERATIONS,
		.ioc_service_entries = 1,
		.ioc_id_string = "ibtl's RAM disk",
	};

	snprintf(entry.srv_name, sizeof(entry.srv_name), "SRP.T10:%016llx", target->guid);
	ibdma_ioc_unregister(target->controller);
	target->controller = ibdma_ioc_register(target->guid, &profile, &entry);
	pr_info("%016llx has the service ID %016llx%s\n", target->guid, sid,
		target->controller ? "" : ", but cannot advertise it");
}

/* With @sid 0, ibtl picks one. */
static ibt_status_t register_service(struct target *target, ib_svc_id_t sid)
{
	ibt_status_t status = ibt_register_service(client, &handlers, sid, 1, &target->service,
						   &sid);

	if (!status)
		advertise(target, sid);
	return status;
}

static ibt_status_t bind_own_service(struct target *target, ib_gid_t gid, ibt_sbind_hdl_t *binding)
{
	ibt_status_t status = ibt_bind_service(target->service, gid, NULL, target, binding);

	/* Another target of this host listens on that ID. Ours can go if it has no binding. */
	if (status != IBT_CM_SERVICE_EXISTS || ibt_deregister_service(client, target->service))
		return status;
	return register_service(target, 0) ?:
	       ibt_bind_service(target->service, gid, NULL, target, binding);
}

/* A binding needs an active port. From then on it serves all the port's addresses, for good. */
static void listen_on(struct target *target, u32 num)
{
	struct target_port *bound = &target->ports[num - 1];
	ibt_status_t own = IBT_SUCCESS, ip = IBT_SUCCESS;
	ib_gid_t gid;

	if (ibt_get_cached_port_state(target->hca, num, &gid, NULL) || !gid.gid_guid)
		return;
	if (!bound->own)
		own = bind_own_service(target, gid, &bound->own);
	if (!bound->ip && ip_service)
		ip = ibt_bind_service(ip_service, gid, NULL, target, &bound->ip);
	if (own || ip)
		pr_warn("%016llx cannot listen on port %u: %s\n", target->guid, num,
			ibt_status_name(own ?: ip));
}

static void on_port_change(void *priv, ibt_hca_hdl_t hca, u32 num, ibt_async_code_t code,
			   ibt_port_change_t changes)
{
	listen_on(ibt_get_hca_private(hca), num);
}

static void remove_hca(void *priv, ibt_hca_hdl_t hca)
{
	struct target *target = ibt_get_hca_private(hca);
	u32 i;

	/* No new login begins. Deregistering waits for those that have. */
	ibdma_ioc_unregister(target->controller);
	for (i = 0; i < target->nports; i++)
		ibt_unbind_service(ip_service, target->ports[i].ip);
	ibt_unbind_all_services(target->service);
	ibt_deregister_service(client, target->service);

	channels_destroy(target);
	disk_deregister(target);
	ibt_free_pd(hca, target->pd);
	kfree(target);
}

static int add_hca(void *priv, ibt_hca_hdl_t hca)
{
	struct target *target;
	ibt_hca_attr_t attr;
	ibt_status_t status;
	u32 num;

	if (ibt_query_hca(hca, &attr) || !attr.hca_max_chans)
		return -EOPNOTSUPP;
	target = kzalloc(struct_size(target, ports, attr.hca_nports), GFP_KERNEL);
	if (!target)
		return -ENOMEM;

	target->hca = hca;
	target->guid = attr.hca_node_guid;
	target->nports = attr.hca_nports;
	mutex_init(&target->regions_lock);
	ibt_set_hca_private(hca, target);

	status = ibt_alloc_pd(hca, IBT_PD_NO_FLAGS, &target->pd);
	/* A GUID that is made of a local MAC address falls among the IDs that Linux keeps. */
	if (!status && register_service(target, target->guid))
		status = register_service(target, 0);
	if (status) {
		pr_warn("%016llx is not served: %s\n", target->guid, ibt_status_name(status));
		remove_hca(priv, hca);
		return ibt_status_to_errno(status);
	}

	for (num = 1; num <= target->nports; num++)
		listen_on(target, num);
	return 0;
}

static const struct ibt_managed_client hca_callbacks = {
	.name = KBUILD_MODNAME,
	.add = add_hca,
	.remove = remove_hca,
	.port_change = on_port_change,
};

/*
 * The IP port belongs to the whole host, and must be claimed before the first HCA is added. So it
 * has a client of its own, which takes no HCA.
 */
static ibt_clnt_hdl_t ip_client;

static ibt_status_t claim_ip_port(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };

	ip_sid = ibt_get_ip_sid(IPPROTO_TCP, port);
	return ibt_attach(&modinfo, NULL, NULL, &ip_client) ?:
	       ibt_register_service(ip_client, &handlers, ip_sid, 1, &ip_service, NULL);
}

static void srp_disk_exit(void)
{
	/* First, so that no login by IP address is under way while the targets are freed. */
	do
		ibt_unbind_all_services(ip_service);
	while (ibt_deregister_service(ip_client, ip_service) == IBT_CM_SERVICE_BUSY);
	ibt_unregister_client(client);
	ibt_detach(ip_client);
	disk_destroy();
}
module_exit(srp_disk_exit);

static int __init srp_disk_init(void)
{
	int err = initiators_parse() ?: disk_create();
	ibt_status_t status;

	if (err)
		return err;

	status = port ? claim_ip_port() : IBT_SUCCESS;
	if (status)
		pr_err("cannot listen on the IP port %u: %s\n", port, ibt_status_name(status));
	else
		status = ibt_register_client(&hca_callbacks, NULL, &client);
	if (status)
		srp_disk_exit();
	return ibt_status_to_errno(status);
}
module_init(srp_disk_init);

MODULE_DESCRIPTION("An SRP target with one RAM disk");
MODULE_LICENSE("GPL");
