// SPDX-License-Identifier: GPL-2.0-only
/* Logs whether each port can reach the default partition: with ib_core alone. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

struct watched {
	struct ib_event_handler handler;
	struct work_struct work;
};

static struct ib_client client;

static void report(struct work_struct *work)
{
	struct ib_device *ibdev = container_of(work, struct watched, work)->handler.device;
	struct ib_port_attr attr;
	u16 index;
	u32 port;

	rdma_for_each_port(ibdev, port) {
		bool usable = !ib_query_port(ibdev, port, &attr) && attr.state == IB_PORT_ACTIVE &&
			      !ib_find_cached_pkey(ibdev, port, IB_DEFAULT_PKEY_FULL, &index);

		pr_info("%016llx port %u: %s\n", be64_to_cpu(ibdev->node_guid), port,
			usable ? "usable" : "not usable");
	}
}

/* May run under RTNL, which ib_query_port() takes on Ethernet. */
static void handle_event(struct ib_event_handler *handler, struct ib_event *event)
{
	queue_work(ib_wq, &container_of(handler, struct watched, handler)->work);
}

static int add_device(struct ib_device *ibdev)
{
	struct watched *watched = kzalloc(sizeof(*watched), GFP_KERNEL);

	if (!watched)
		return -ENOMEM;

	INIT_WORK(&watched->work, report);
	INIT_IB_EVENT_HANDLER(&watched->handler, ibdev, handle_event);
	ib_set_client_data(ibdev, &client, watched);
	ib_register_event_handler(&watched->handler);
	queue_work(ib_wq, &watched->work);
	return 0;
}

static void remove_device(struct ib_device *ibdev, void *data)
{
	struct watched *watched = data;

	ib_unregister_event_handler(&watched->handler);
	cancel_work_sync(&watched->work);
	kfree(watched);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
	.no_kverbs_req = true,
};

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Watches a partition with an ib_client");
MODULE_LICENSE("GPL");
