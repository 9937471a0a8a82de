// SPDX-License-Identifier: GPL-2.0-only
/* Plugging the HCAs and the cable of the subnet in and out. */

#include <linux/module.h>
#include <linux/pci.h>

#include "node.h"

static bool active;
module_param(active, bool, 0644);
MODULE_PARM_DESC(active, "An HCA comes with its port active, and needs no subnet manager");

static bool user_verbs;
module_param(user_verbs, bool, 0444);
MODULE_PARM_DESC(user_verbs, "Let programs make queues, which carry nothing; excludes rdma_rxe");

static bool pci;
module_param(pci, bool, 0444);
MODULE_PARM_DESC(pci, "The HCAs do their DMA as the first of QEMU's pci-testdev devices");

static DEFINE_MUTEX(plug_lock);
static const struct subnet_model *model = subnet_models;
static int modify_error;
static struct pci_dev *dma_device;
static bool cable = true;
static uint hcas = BIT(SUBNET_SIDES) - 1;
static bool running;	/* kernel_param_lock(); parameters are also set before init */

struct subnet_node nodes[SUBNET_SIDES] = { { .side = 0 }, { .side = 1 } };

struct swhca *subnet_hca(u32 side)
{
	return nodes[side].hca;
}
EXPORT_SYMBOL_GPL(subnet_hca);

static void set_hca(struct subnet_node *node, struct swhca *hca)
{
	spin_lock_irq(&wire_lock);
	node->hca = hca;
	node->leaving = false;
	node->holds_sends = false;
	node->is_dead = false;
	spin_unlock_irq(&wire_lock);
}

/*
 * ib_mad uses an agent that it has freed if it answers a MAD while it lets go of the device. So
 * the port goes deaf first: after the clients that were loaded later than this module have left.
 */
static void go_deaf(struct ib_device *ibdev, void *data)
{
	struct subnet_node *node = data;
	struct node_qp *qp;
	unsigned long qpn;

	spin_lock_irq(&wire_lock);
	node->leaving = true;
	spin_unlock_irq(&wire_lock);
	xa_for_each_range(&node->qps, qpn, qp, 0, 1)
		flush_work(&qp->ibqp.recv_cq->work);
}

static struct ib_client client;

static int recognise(struct ib_device *ibdev)
{
	if (ibdev->ops.process_mad != sma_process_mad)
		return -EOPNOTSUPP;
	ib_set_client_data(ibdev, &client, node_of(ibdev));
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = recognise, .remove = go_deaf };

static void describe_device(struct swhca *hca, u32 side)
{
	snprintf(hca->ibdev.node_desc, sizeof(hca->ibdev.node_desc), "ibtl subnet %u", side);
	hca->ibdev.ops.driver_id = model->id;
	hca->ibdev.local_dma_lkey = NODE_DMA_LKEY;
	/* hfi1 and qib, on rdmavt, copy with the processor. */
	if (dma_device && !model->key_0_opens_all)
		hca->dma_device = &dma_device->dev;
	hca->attr = (struct ib_device_attr){
		.sys_image_guid = hca->ibdev.node_guid,
		.vendor_id = SUBNET_GUID(side) >> 40,
		.vendor_part_id = 0x1b71,
		.hw_ver = 1,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN,
		.max_pd = SZ_1M,
		.max_ah = SZ_1M,
		.max_qp = SZ_1M,
		.max_qp_wr = NODE_MAX_WR,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 16,
		.max_cq = SZ_1M,
		.max_cqe = NODE_MAX_CQE,
		.max_send_sge = NODE_MAX_SGE,
		.max_recv_sge = NODE_MAX_SGE,
		.max_sge_rd = NODE_MAX_SGE_RD,
		.max_srq = SZ_1M,
		.max_srq_wr = NODE_MAX_WR,
		.max_srq_sge = NODE_MAX_SGE,
		.max_mr = SZ_1M,
		.max_mr_size = U64_MAX,
		.max_fast_reg_page_list_len = model->max_pages,
		.page_size_cap = model->page_sizes,
		.atomic_cap = model->atomics,
		.max_mcast_grp = SZ_1K,
		.max_pkeys = NODE_PKEYS,
	};
	if (!model->dma_key_is_per_pd)
		set_kernel_cap(&hca->attr, LOCAL_DMA_LKEY);
	/* rdmavt offers this, and ibtl must not use it. */
	if (model->key_0_opens_all)
		hca->attr.device_cap_flags |= IB_DEVICE_SRQ_RESIZE;
	if (model->has_offloads) {
		hca->attr.device_cap_flags |= IB_DEVICE_UD_IP_CSUM;
		set_kernel_cap(&hca->attr, UD_TSO);
		hca->attr.cq_caps = (struct ib_cq_caps){ NODE_MAX_MODERATION, NODE_MAX_MODERATION };
	}
}

static void describe_ports(struct swhca *hca, u32 side, bool is_active)
{
	struct ib_port_attr *port = &hca->ports[hca->nports].attr;

	if (model->first_port_is_dead) {
		hca->ports[1].attr.state = IB_PORT_DOWN;
		hca->ports[1].attr.phys_state = IB_PORT_PHYS_STATE_POLLING;
		hca->ports[1].attr.lid = 0;
	}
	is_active |= model->is_roce;
	port->state = !cable ? IB_PORT_DOWN : is_active ? IB_PORT_ACTIVE : IB_PORT_INIT;
	port->phys_state = cable ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING;
	port->lid = is_active ? SUBNET_LID(side) : 0;
	port->sm_lid = is_active ? SUBNET_LID(0) : 0;
	port->port_cap_flags = IB_PORT_SYS_IMAGE_GUID_SUP | IB_PORT_CLIENT_REG_SUP;
	port->max_vl_num = 1;
	hca->ports[hca->nports].modify_error = modify_error;
}

static int plug_locked(struct subnet_node *node, bool is_active)
{
	static const enum swhca_link roce[] = { SWHCA_ROCE };
	struct swhca_config config = {
		.guid = SUBNET_GUID(node->side),
		.nports = 1 + model->first_port_is_dead,
		.links = model->is_roce ? roce : NULL,
		.npkeys = NODE_PKEYS,
		.ngids = NODE_GIDS,
	};
	struct swhca *hca;
	int err;

	if (node->hca)
		return 0;
	hca = swhca_alloc(&config);
	if (!hca)
		return -ENOMEM;

	describe_device(hca, node->side);
	describe_ports(hca, node->side, is_active);
	ib_set_device_ops(&hca->ibdev, &node_verbs);
	ib_set_device_ops(&hca->ibdev, &node_cq_verbs);
	ib_set_device_ops(&hca->ibdev, &node_memory_verbs);
	ib_set_device_ops(&hca->ibdev, &node_qp_verbs);
	ib_set_device_ops(&hca->ibdev, &node_post_verbs);
	node->model = model;
	node->port = config.nports;
	if (user_verbs)
		node_offer_user_verbs(&hca->ibdev);
	node->info = (struct ib_port_info){};

	set_hca(node, hca);
	err = swhca_register(hca);
	if (err) {
		set_hca(node, NULL);
		swhca_free(hca);
	}
	return err;
}

int subnet_plug(u32 side, bool is_active)
{
	int err;

	mutex_lock(&plug_lock);
	err = plug_locked(&nodes[side], is_active);
	mutex_unlock(&plug_lock);
	return err;
}
EXPORT_SYMBOL_GPL(subnet_plug);

/* The link stays up, as it does when a driver lets go of a card that has power. */
void subnet_unplug(u32 side)
{
	struct swhca *hca;

	mutex_lock(&plug_lock);
	hca = nodes[side].hca;
	if (hca) {
		swhca_unregister(hca);
		set_hca(&nodes[side], NULL);
		swhca_free(hca);
	}
	mutex_unlock(&plug_lock);
}
EXPORT_SYMBOL_GPL(subnet_unplug);

void subnet_set_cable(bool plugged)
{
	u32 side;

	mutex_lock(&plug_lock);
	for (side = 0; side < SUBNET_SIDES && cable != plugged; side++)
		if (nodes[side].hca)
			sma_set_link(&nodes[side], plugged);
	cable = plugged;
	mutex_unlock(&plug_lock);
}
EXPORT_SYMBOL_GPL(subnet_set_cable);

void subnet_set_model(const struct subnet_model *next)
{
	mutex_lock(&plug_lock);
	model = next;
	mutex_unlock(&plug_lock);
}
EXPORT_SYMBOL_GPL(subnet_set_model);

void subnet_set_modify_error(int err)
{
	mutex_lock(&plug_lock);
	modify_error = err;
	mutex_unlock(&plug_lock);
}
EXPORT_SYMBOL_GPL(subnet_set_modify_error);

void subnet_hold_sends(u32 side, bool held)
{
	struct node_qp *qp;
	unsigned long qpn;

	spin_lock_irq(&wire_lock);
	nodes[side].holds_sends = held;
	xa_for_each(&nodes[side].qps, qpn, qp)
		node_serve(qp);
	spin_unlock_irq(&wire_lock);
}
EXPORT_SYMBOL_GPL(subnet_hold_sends);

void subnet_kill(u32 side)
{
	spin_lock_irq(&wire_lock);
	nodes[side].is_dead = true;
	spin_unlock_irq(&wire_lock);
	swhca_event(nodes[side].hca, 0, IB_EVENT_DEVICE_FATAL);
}
EXPORT_SYMBOL_GPL(subnet_kill);

static int plug_as_asked(void)
{
	int err = 0;
	u32 side;

	for (side = 0; side < SUBNET_SIDES && !err; side++) {
		if (hcas & BIT(side))
			err = subnet_plug(side, active);
		else
			subnet_unplug(side);
	}
	return err;
}

static int set_hcas(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint_minmax(text, param, 0, BIT(SUBNET_SIDES) - 1);

	return err || !running ? err : plug_as_asked();
}

static const struct kernel_param_ops hcas_ops = { .set = set_hcas, .get = param_get_uint };
module_param_cb(hcas, &hcas_ops, &hcas, 0644);
MODULE_PARM_DESC(hcas, "A bit for each HCA that is plugged in");

static int set_cable(const char *text, const struct kernel_param *param)
{
	bool plugged;
	int err = kstrtobool(text, &plugged);

	if (!err)
		subnet_set_cable(plugged);
	return err;
}

static const struct kernel_param_ops cable_ops = { .set = set_cable, .get = param_get_bool };
module_param_cb(cable, &cable_ops, &cable, 0644);
MODULE_PARM_DESC(cable, "The cable is plugged in");

static int set_model(const char *text, const struct kernel_param *param)
{
	const struct subnet_model *named = subnet_find_model(text);

	if (!named)
		return -EINVAL;

	subnet_set_model(named);
	return 0;
}

static int list_models(char *text, const struct kernel_param *param)
{
	const struct subnet_model *each;
	int len = 0;

	for (each = subnet_models; each->name; each++)
		len += sysfs_emit_at(text, len, "%s\n", each->name);
	return len;
}

static const struct kernel_param_ops model_ops = { .set = set_model, .get = list_models };
module_param_cb(model, &model_ops, NULL, 0644);
MODULE_PARM_DESC(model, "The driver that new HCAs stand for; reading lists the choices");

/* It has no driver, and nothing but its identity is used. */
static int borrow_pci_device(void)
{
	dma_device = pci_get_device(PCI_VENDOR_ID_REDHAT, 0x0005, NULL);
	if (!dma_device)
		return -ENODEV;

	dma_set_max_seg_size(&dma_device->dev, SZ_2G);
	return dma_set_mask_and_coherent(&dma_device->dev, DMA_BIT_MASK(64));
}

static void subnet_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	running = false;
	hcas = 0;
	plug_as_asked();
	kernel_param_unlock(THIS_MODULE);
	ib_unregister_client(&client);
	pci_dev_put(dma_device);
}
module_exit(subnet_exit);

static int __init subnet_init(void)
{
	int side, err = pci ? borrow_pci_device() : 0;

	for (side = 0; side < SUBNET_SIDES; side++) {
		xa_init_flags(&nodes[side].qps, XA_FLAGS_ALLOC);
		xa_init_flags(&nodes[side].regions, XA_FLAGS_ALLOC);
	}
	if (!err)
		err = ib_register_client(&client);
	if (err) {
		pci_dev_put(dma_device);
		return err;
	}

	kernel_param_lock(THIS_MODULE);
	running = true;
	err = plug_as_asked();
	kernel_param_unlock(THIS_MODULE);
	if (err)
		subnet_exit();
	return err;
}
module_init(subnet_init);

MODULE_DESCRIPTION("Two software InfiniBand HCAs and a cable, for testing ibtl");
MODULE_LICENSE("GPL");
