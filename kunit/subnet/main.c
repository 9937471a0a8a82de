// SPDX-License-Identifier: GPL-2.0-only
/* Plugging the HCAs and the cable of the subnet in and out. */

#include <linux/module.h>

#include "node.h"

static bool active;
module_param(active, bool, 0644);
MODULE_PARM_DESC(active, "An HCA comes with its port active, and needs no subnet manager");

static bool user_verbs;
module_param(user_verbs, bool, 0444);
MODULE_PARM_DESC(user_verbs, "Let programs make queues, which carry nothing; excludes rdma_rxe");

static DEFINE_MUTEX(plug_lock);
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
	spin_unlock_irq(&wire_lock);
}

/*
 * ib_mad uses an agent that it has freed if it answers a MAD while it lets go of the device. So
 * the port goes deaf first: after the clients that were loaded later than this module have left.
 */
static void go_deaf(struct ib_device *ibdev, void *data)
{
	struct subnet_node *node = data;
	u32 qpn;

	spin_lock_irq(&wire_lock);
	node->leaving = true;
	spin_unlock_irq(&wire_lock);
	for (qpn = 0; qpn < ARRAY_SIZE(node->qps); qpn++)
		if (node->qps[qpn])
			flush_work(&node->qps[qpn]->ibqp.recv_cq->work);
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

static void describe(struct swhca *hca, u32 side, bool is_active)
{
	struct ib_port_attr *port = &hca->ports[NODE_PORT].attr;

	snprintf(hca->ibdev.node_desc, sizeof(hca->ibdev.node_desc), "ibtl subnet %u", side);
	hca->attr = (struct ib_device_attr){
		.sys_image_guid = hca->ibdev.node_guid,
		.vendor_id = SUBNET_GUID(side) >> 40,
		.vendor_part_id = 0x1b71,
		.hw_ver = 1,
		.max_qp_wr = SZ_4K,
		.max_cqe = SZ_16K,
		.max_send_sge = 2,
		.max_recv_sge = 1,
		.max_pkeys = NODE_PKEYS,
	};

	port->state = !cable ? IB_PORT_DOWN : is_active ? IB_PORT_ACTIVE : IB_PORT_INIT;
	port->phys_state = cable ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_POLLING;
	port->lid = is_active ? SUBNET_LID(side) : 0;
	port->sm_lid = is_active ? SUBNET_LID(0) : 0;
	port->port_cap_flags = IB_PORT_SYS_IMAGE_GUID_SUP | IB_PORT_CLIENT_REG_SUP;
	port->max_vl_num = 1;
}

static int plug_locked(struct subnet_node *node, bool is_active)
{
	struct swhca_config config = { SUBNET_GUID(node->side), 1, NULL, NODE_PKEYS, NODE_GIDS };
	struct swhca *hca;
	int err;

	if (node->hca)
		return 0;
	hca = swhca_alloc(&config);
	if (!hca)
		return -ENOMEM;

	describe(hca, node->side, is_active);
	ib_set_device_ops(&hca->ibdev, &node_verbs);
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

static void subnet_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	running = false;
	hcas = 0;
	plug_as_asked();
	kernel_param_unlock(THIS_MODULE);
	ib_unregister_client(&client);
}
module_exit(subnet_exit);

static int __init subnet_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;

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
