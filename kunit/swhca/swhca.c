// SPDX-License-Identifier: GPL-2.0-only
/* The software HCA. See swhca.h. */

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/slab.h>
#include <rdma/ib_mad.h>

#include "compat.h"
#include "swhca.h"

static struct swhca *to_swhca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct swhca, ibdev);
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	*attr = to_swhca(ibdev)->attr;
	return 0;
}

static int query_port(struct ib_device *ibdev, PORT_NUMBER num, struct ib_port_attr *attr)
{
	struct swhca *hca = to_swhca(ibdev);
	struct swhca_port *port = &hca->ports[num];
	int err = 0;

	mutex_lock(&hca->lock);
	*attr = port->attr;
	if (port->spared_queries)
		port->spared_queries--;
	else
		err = port->query_error;
	mutex_unlock(&hca->lock);

	atomic_inc(&port->queries);
	if (READ_ONCE(hca->stalled)) {
		atomic_inc(&port->stalled_queries);
		wait_event(hca->resumed, !READ_ONCE(hca->stalled));
		atomic_dec(&port->stalled_queries);
	}
	return err;
}

static int query_pkey(struct ib_device *ibdev, PORT_NUMBER num, u16 index, u16 *pkey)
{
	struct swhca *hca = to_swhca(ibdev);

	mutex_lock(&hca->lock);
	*pkey = hca->ports[num].pkeys[index];
	mutex_unlock(&hca->lock);
	return 0;
}

static int query_gid(struct ib_device *ibdev, PORT_NUMBER num, int index, union ib_gid *gid)
{
	struct swhca *hca = to_swhca(ibdev);

	mutex_lock(&hca->lock);
	*gid = hca->ports[num].gids[index];
	mutex_unlock(&hca->lock);
	return hca->ports[num].gid_error;
}

static int get_port_immutable(struct ib_device *ibdev, PORT_NUMBER num,
			      struct ib_port_immutable *fixed)
{
	static const u32 protocols[] = {
		[SWHCA_IB] = RDMA_CORE_CAP_PROT_IB,
		[SWHCA_OPA] = RDMA_CORE_PORT_INTEL_OPA,
		[SWHCA_ROCE] = RDMA_CORE_CAP_PROT_ROCE | RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP,
		[SWHCA_IWARP] = RDMA_CORE_CAP_PROT_IWARP,
		[SWHCA_OTHER] = 0,
	};
	struct swhca_port *port = &to_swhca(ibdev)->ports[num];

	fixed->core_cap_flags = protocols[port->link];
	if (ibdev->ops.process_mad) {
		fixed->core_cap_flags = port->link == SWHCA_ROCE ? RDMA_CORE_PORT_IBA_ROCE :
								   RDMA_CORE_PORT_IBA_IB;
		fixed->max_mad_size = IB_MGMT_MAD_SIZE;
	}
	fixed->pkey_tbl_len = port->attr.pkey_tbl_len;
	fixed->gid_tbl_len = port->attr.gid_tbl_len;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, PORT_NUMBER num)
{
	struct swhca_port *port = &to_swhca(ibdev)->ports[num];

	if (port->link == SWHCA_OTHER)
		return IB_LINK_LAYER_UNSPECIFIED;
	return port->ndev ? IB_LINK_LAYER_ETHERNET : IB_LINK_LAYER_INFINIBAND;
}

static int modify_port(struct ib_device *ibdev, PORT_NUMBER num, int mask,
		       struct ib_port_modify *request)
{
	struct swhca *hca = to_swhca(ibdev);
	struct ib_port_attr *attr = &hca->ports[num].attr;

	if (hca->ports[num].modify_error)
		return hca->ports[num].modify_error;

	mutex_lock(&hca->lock);
	if (!hca->ignores_caps) {
		/* In this order, so that it is ibtl that must make a reset win. */
		attr->port_cap_flags &= ~request->clr_port_cap_mask;
		attr->port_cap_flags |= request->set_port_cap_mask;
	}
	if ((mask & IB_PORT_RESET_QKEY_CNTR) && !hca->ignores_qkey_reset)
		attr->qkey_viol_cntr = 0;
	if (mask & IB_PORT_SHUTDOWN)
		attr->state = IB_PORT_DOWN;
	mutex_unlock(&hca->lock);
	return 0;
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *request)
{
	struct swhca *hca = to_swhca(ibdev);

	if (!hca->modify_device_error && (mask & IB_DEVICE_MODIFY_SYS_IMAGE_GUID))
		hca->attr.sys_image_guid = cpu_to_be64(request->sys_image_guid);
	return hca->modify_device_error;
}

static int enable_driver(struct ib_device *ibdev)
{
	struct swhca *hca = to_swhca(ibdev);

	if (hca->before_clients)
		hca->before_clients(hca);
	return 0;
}

/* ib_core moves only a device with this to another namespace. There are no user contexts. */
static void disassociate_ucontext(struct ib_ucontext *context)
{
}

static const struct ib_device_ops swhca_ops = {
	.owner = THIS_MODULE,
	.disassociate_ucontext = disassociate_ucontext,
	.enable_driver = enable_driver,
	.get_link_layer = get_link_layer,
	.get_port_immutable = get_port_immutable,
	.modify_device = modify_device,
	.modify_port = modify_port,
	.query_device = query_device,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.query_port = query_port,
};

static netdev_tx_t drop_packet(struct sk_buff *skb, struct net_device *ndev)
{
	dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops swhca_netdev_ops = {
	.ndo_start_xmit = drop_packet,
};

static int add_netdev(struct swhca *hca, u32 num)
{
	struct net_device *ndev = alloc_netdev(0, "swnet%d", NET_NAME_ENUM, ether_setup);
	int err;

	if (!ndev)
		return -ENOMEM;

	ndev->netdev_ops = &swhca_netdev_ops;
	eth_hw_addr_random(ndev);
	err = register_netdev(ndev);
	if (err) {
		free_netdev(ndev);
		return err;
	}
	hca->ports[num].ndev = ndev;

	rtnl_lock();
	err = dev_open(ndev, NULL);
	rtnl_unlock();
	return err ?: ib_device_set_netdev(&hca->ibdev, ndev, num);
}

void swhca_set_gid(struct swhca *hca, u32 port, u16 index, u64 prefix, u64 guid)
{
	union ib_gid *gid = &hca->ports[port].gids[index];

	mutex_lock(&hca->lock);
	gid->global.subnet_prefix = cpu_to_be64(prefix);
	gid->global.interface_id = cpu_to_be64(guid);
	mutex_unlock(&hca->lock);
}
EXPORT_SYMBOL_GPL(swhca_set_gid);

static int init_port(struct swhca *hca, u32 num, const struct swhca_config *config)
{
	struct swhca_port *port = &hca->ports[num];
	u16 i;

	port->link = config->links && num ? config->links[num - 1] : SWHCA_IB;
	port->attr = (struct ib_port_attr){
		.state = IB_PORT_ACTIVE,
		.phys_state = IB_PORT_PHYS_STATE_LINK_UP,
		.max_mtu = IB_MTU_4096,
		.active_mtu = IB_MTU_2048,
		.lid = 0x10 + num,
		.sm_lid = 1,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_QDR,
		.pkey_tbl_len = port->link == SWHCA_IWARP ? 0 : config->npkeys,
		.gid_tbl_len = config->ngids,
	};

	port->pkeys = kcalloc(config->npkeys, sizeof(*port->pkeys), GFP_KERNEL);
	port->gids = kcalloc(config->ngids, sizeof(*port->gids), GFP_KERNEL);
	if (!port->pkeys || !port->gids)
		return -ENOMEM;

	if (config->npkeys)
		port->pkeys[0] = IB_DEFAULT_PKEY_FULL;
	/* As on real InfiniBand, an unused slot still holds the prefix. */
	for (i = 0; i < config->ngids; i++)
		if (!i || port->link == SWHCA_IB || port->link == SWHCA_OPA)
			swhca_set_gid(hca, num, i, SWHCA_PREFIX, i ? 0 : config->guid + num);

	return port->link == SWHCA_ROCE || port->link == SWHCA_IWARP ? add_netdev(hca, num) : 0;
}

/* Port 0 is there too, for a test that sets ibdev.is_switch. */
struct swhca *swhca_alloc(const struct swhca_config *config)
{
	struct swhca *hca = ib_alloc_device(swhca, ibdev);
	u32 num;

	if (!hca)
		return NULL;

	mutex_init(&hca->lock);
	init_waitqueue_head(&hca->resumed);
	hca->ibdev.node_type = RDMA_NODE_IB_CA;
	hca->ibdev.node_guid = cpu_to_be64(config->guid);
	hca->ibdev.phys_port_cnt = config->nports;
	hca->ibdev.num_comp_vectors = 1;
	ib_set_device_ops(&hca->ibdev, &swhca_ops);

	hca->ports = kvcalloc(config->nports + 1, sizeof(*hca->ports), GFP_KERNEL);
	if (!hca->ports) {
		ib_dealloc_device(&hca->ibdev);
		return NULL;
	}
	hca->nports = config->nports;

	for (num = 0; num <= config->nports; num++) {
		if (init_port(hca, num, config)) {
			swhca_free(hca);
			return NULL;
		}
	}
	return hca;
}
EXPORT_SYMBOL_GPL(swhca_alloc);

/* Once only. */
int swhca_register(struct swhca *hca)
{
	int err = ib_register_device(&hca->ibdev, "swhca%d", hca->dma_device);

	hca->registered = !err;
	return err;
}
EXPORT_SYMBOL_GPL(swhca_register);

void swhca_unregister(struct swhca *hca)
{
	if (hca->registered)
		ib_unregister_device(&hca->ibdev);
	hca->registered = false;
}
EXPORT_SYMBOL_GPL(swhca_unregister);

void swhca_free(struct swhca *hca)
{
	struct swhca_port *ports = hca->ports;
	u32 num, nports = hca->nports;

	swhca_unregister(hca);
	/* This drops ib_core's references to the netdevs. */
	ib_dealloc_device(&hca->ibdev);

	for (num = 0; num <= nports; num++) {
		if (ports[num].ndev) {
			unregister_netdev(ports[num].ndev);
			free_netdev(ports[num].ndev);
		}
		kfree(ports[num].pkeys);
		kfree(ports[num].gids);
	}
	kvfree(ports);
}
EXPORT_SYMBOL_GPL(swhca_free);

/* Returns when ib_core has updated its cache and told its clients, if it does tell them. */
void swhca_event(struct swhca *hca, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &hca->ibdev, .element.port_num = port, .event = type };

	ib_dispatch_event(&event);
	flush_workqueue(ib_wq);
}
EXPORT_SYMBOL_GPL(swhca_event);

/* While stalled, a port query takes its reading and then waits, as slow firmware would. */
void swhca_stall(struct swhca *hca, bool stalled)
{
	WRITE_ONCE(hca->stalled, stalled);
	wake_up_all(&hca->resumed);
}
EXPORT_SYMBOL_GPL(swhca_stall);

MODULE_DESCRIPTION("A scriptable software HCA, for testing ibtl");
MODULE_LICENSE("GPL");
