// SPDX-License-Identifier: GPL-2.0-only
/* Asks each port's subnet administrator for the table of nodes, and for a path to each. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

static ibt_clnt_hdl_t client;

static void show_node(ib_gid_t own, const sa_node_record_t *node)
{
	const u8 *description = node->NodeDescription.NodeString;
	ib_gid_t gid = { .gid_prefix = own.gid_prefix, .gid_guid = node->NodeInfo.PortGUID };
	ibt_path_attr_t attr = { .pa_sgid = own, .pa_dgids = &gid, .pa_num_dgids = 1 };
	ibt_path_info_t path;
	ibt_adds_vect_t *av = &path.pi_prim_cep_path.cep_adds_vect;
	ibt_status_t status = ibt_get_paths(client, IBT_PATH_NO_FLAGS, &attr, 1, &path, NULL);

	pr_info("node lid=%u port_guid=0x%016llx description=%*pE\n", node->LID, gid.gid_guid,
		(int)strnlen(description, sizeof(node->NodeDescription)), description);
	if (status)
		pr_info("no path: %s\n", ibt_status_name(status));
	else
		pr_info("path dlid=%u sl=%u mtu=%d mbps=%d\n", av->av_dlid, av->av_srvl,
			ib_mtu_enum_to_int(path.pi_path_mtu),
			ib_rate_to_mbps((enum ib_rate)av->av_srate));
}

static int show_subnet(ib_gid_t own)
{
	ibmf_saa_access_args_t all_nodes = { SA_NODERECORD_ATTRID, IBMF_SAA_RETRIEVE };
	ibmf_saa_handle_t session;
	sa_node_record_t *nodes;
	size_t i, length;
	int status = ibmf_sa_session_open(own.gid_guid, 0, NULL, IBMF_VERSION, 0, &session);

	if (status)
		return status;

	status = ibmf_sa_access(session, &all_nodes, 0, &length, (void **)&nodes);
	for (i = 0; i < length / sizeof(*nodes); i++)
		show_node(own, &nodes[i]);
	kvfree(nodes);
	ibmf_sa_session_close(&session, 0);
	return status;
}

static int show_hca(void *priv, ibt_hca_hdl_t hca)
{
	ibt_status_t state;
	ib_gid_t own;
	u32 port;
	u16 lid;

	for (port = 1;; port++) {
		state = ibt_get_port_state(hca, port, &own, &lid);
		if (state && state != IBT_HCA_PORT_NOT_ACTIVE)
			return 0;
		/* Only InfiniBand has LIDs. */
		if (state || !lid)
			continue;
		pr_info("%016llx port %u asks\n", ibt_hca_handle_to_guid(hca), port);
		pr_info("that gave the status %d\n", show_subnet(own));
	}
}

static int __init query_init(void)
{
	const struct ibt_managed_client ops = { .name = KBUILD_MODNAME, .add = show_hca };

	return ibt_status_to_errno(ibt_register_client(&ops, NULL, &client));
}
module_init(query_init);

static void __exit query_exit(void)
{
	ibt_unregister_client(client);
}
module_exit(query_exit);

MODULE_DESCRIPTION("Logs the nodes and paths that the subnet administrator knows");
MODULE_LICENSE("GPL");
