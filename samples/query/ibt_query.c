// SPDX-License-Identifier: GPL-2.0-only
/* Asks the subnet administrator (SA) for the table of nodes, and for a path to each. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_smi.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

struct node_record {
	__be16 lid;
	__be16 reserved;
	struct ib_node_info info;
	char description[IB_DEVICE_NODE_DESC_MAX];
} __packed;

struct path_record {
	__be64 service_id;
	union ib_gid dgid;
	union ib_gid sgid;
	__be16 dlid;
	__be16 slid;
	__be32 flow_and_hops;
	u8 tclass;
	u8 count;
	__be16 pkey;
	__be16 qos_and_sl;
	u8 mtu;
	u8 rate;
} __packed;

/* One port's dealings with its SA. */
struct asker {
	const ibt_hca_portinfo_t *port;
	ibmf_handle_t client;
	u64 last_tid;
};

/* Leaves the reply in @msg. The records that are wanted equal @like in the fields of @mask. */
static int ask(struct asker *asker, ibmf_msg_t *msg, u8 method, u16 attribute,
	       ib_sa_comp_mask mask, void *like, size_t size)
{
	ibmf_retrans_t retrans = { .retrans_retries = 2 };
	struct ib_sa_hdr sa_hdr = { .comp_mask = mask };
	struct ib_mad_hdr hdr = {
		.base_version = MAD_CLASS_BASE_VERS_1,
		.mgmt_class = MAD_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.method = method,
		.tid = cpu_to_be64(++asker->last_tid),
		.attr_id = cpu_to_be16(attribute),
	};
	const struct ib_mad_hdr *reply;
	int status;

	msg->im_local_addr = (ibmf_addr_info_t){
		.ia_remote_lid = asker->port->p_sm_lid,
		.ia_remote_qno = 1,
		.ia_p_key = IB_PKEY_DEFAULT_LIMITED,
		.ia_q_key = IB_QP1_QKEY,
		.ia_service_level = asker->port->p_sm_sl,
	};
	/* Linux's header has the layout of ib_mad_hdr_t. */
	msg->im_msgbufs_send = (ibmf_msg_bufs_t){ (void *)&hdr, &sa_hdr, sizeof(sa_hdr),
						  like, size };

	status = ibmf_msg_transport(asker->client, IBMF_QP_HANDLE_DEFAULT, msg, &retrans, NULL,
				    NULL, IBMF_MSG_TRANS_FLAG_SEQ);
	if (status)
		return status;
	reply = (void *)msg->im_msgbufs_recv.im_bufs_mad_hdr;
	return reply->status ? IBMF_FAILURE : IBMF_SUCCESS;
}

static int show_path(struct asker *asker, __be16 dlid)
{
	struct path_record like = { .dlid = dlid, .slid = cpu_to_be16(asker->port->p_base_lid) };
	const struct path_record *path;
	ibmf_msg_t *msg;
	int status = ibmf_alloc_msg(asker->client, IBMF_ALLOC_SLEEP, &msg);

	if (status)
		return status;

	status = ask(asker, msg, MAD_METHOD_GET, IB_SA_ATTR_PATH_REC,
		     IB_SA_PATH_REC_DLID | IB_SA_PATH_REC_SLID, &like, sizeof(like));
	if (!status && msg->im_msgbufs_recv.im_bufs_cl_data_len < sizeof(*path))
		status = IBMF_BAD_SIZE;
	if (!status) {
		path = msg->im_msgbufs_recv.im_bufs_cl_data;
		pr_info("path slid=%u dlid=%u dgid=%pI6c pkey=0x%X sl=0x%X mtu=0x%X rate=0x%X\n",
			be16_to_cpu(path->slid), be16_to_cpu(path->dlid), &path->dgid,
			be16_to_cpu(path->pkey), be16_to_cpu(path->qos_and_sl) & 0xf, path->mtu,
			path->rate);
	}
	ibmf_free_msg(asker->client, &msg);
	return status;
}

static int show_table(struct asker *asker, const ibmf_msg_bufs_t *table)
{
	const struct ib_sa_hdr *sa_hdr = table->im_bufs_cl_hdr;
	size_t at, stride = 8 * be16_to_cpu(sa_hdr->attr_offset);
	int status = stride < sizeof(struct node_record) ? IBMF_BAD_SIZE : IBMF_SUCCESS;

	for (at = 0; !status && at + stride <= table->im_bufs_cl_data_len; at += stride) {
		const struct node_record *node = table->im_bufs_cl_data + at;

		pr_info("node lid=%u port_guid=0x%016llx description=%*pE\n",
			be16_to_cpu(node->lid), be64_to_cpu(node->info.port_guid),
			(int)strnlen(node->description, sizeof(node->description)),
			node->description);
		status = show_path(asker, node->lid);
	}
	return status;
}

static int query_port(ib_guid_t guid, const ibt_hca_portinfo_t *port)
{
	ibmf_register_info_t info = { guid, port->p_port_num, SUBN_ADM_MANAGER };
	struct asker asker = { port };
	ibmf_impl_caps_t caps;
	ibmf_msg_t *msg;
	/* Two nodes are already more than one MAD holds, so the table needs RMPP. */
	int status = ibmf_register(&info, IBMF_VERSION, IBMF_REG_FLAG_RMPP, NULL, NULL,
				   &asker.client, &caps);

	if (status)
		return status;

	status = ibmf_alloc_msg(asker.client, IBMF_ALLOC_SLEEP, &msg);
	if (!status) {
		status = ask(&asker, msg, IB_SA_METHOD_GET_TABLE, IB_SA_ATTR_NODE_REC, 0, NULL, 0);
		if (!status)
			status = show_table(&asker, &msg->im_msgbufs_recv);
		ibmf_free_msg(asker.client, &msg);
	}
	ibmf_unregister(&asker.client, 0);
	return status;
}

static void query_hca(ib_guid_t guid)
{
	ibt_hca_portinfo_t *ports, *port;
	uint_t count, size;
	int status;

	if (ibt_query_hca_ports_byguid(guid, 0, &ports, &count, &size))
		return;

	for (port = ports; port < ports + count; port++) {
		if (port->p_linkstate != IBT_PORT_ACTIVE || !port->p_sm_lid)
			continue;
		pr_info("%016llx port %u asks LID %u\n", guid, port->p_port_num, port->p_sm_lid);
		status = query_port(guid, port);
		if (status)
			pr_warn("that failed with status %d\n", status);
	}
	ibt_free_portinfo(ports, size);
}

static int __init query_init(void)
{
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = 0; i < count; i++)
		query_hca(guids[i]);
	ibt_free_hca_list(guids, count);
	return 0;
}
module_init(query_init);

static void __exit query_exit(void)
{
}
module_exit(query_exit);

MODULE_DESCRIPTION("Logs the nodes and paths that the subnet administrator knows, through ibmf");
MODULE_LICENSE("GPL");
