// SPDX-License-Identifier: GPL-2.0-only
/* The ib_client, which starts and stops the layers in order. docs/architecture.md has the locks. */

#include <linux/module.h>

#include "build.h"
#include "client/hca_clients.h"
#include "hca/registry.h"
#include "nexus/nexus.h"
#include "port/watch.h"
#include "source/source.h"
#include "sysfs/view.h"

static struct ib_client ibtl_ib_client;

static void report(struct ibtl_port_owner *owner, const struct ibtl_port_update *update)
{
	struct ibtl_hca *hca = ibtl_owner_hca(owner);

	if (update->events) {
		ibtl_post_update(hca, update);
		/* A uevent takes long to make, so let the clients' handlers go first. */
		cond_resched();
	}
	ibtl_sources_changed();
	ibtl_view_report(hca, update);
}

static int add_hca(struct ib_device *ibdev)
{
	struct ibtl_hca *hca;
	int err;

	hca = ibtl_hca_create(ibdev, report);
	if (!hca)
		return -ENOMEM;
	err = ibtl_hca_clients_create(hca);
	if (err)
		goto destroy_hca;

	ibtl_hca_start(hca);
	err = ibtl_view_add(hca);
	if (err)
		goto stop_hca;

	ib_set_client_data(ibdev, &ibtl_ib_client, hca);
	ibtl_registry_list(hca);
	ibtl_announce_hca(hca);
	ibtl_sources_changed();
	return 0;

stop_hca:
	ibtl_hca_stop(hca);
	ibtl_hca_clients_destroy(hca);
destroy_hca:
	ibtl_hca_destroy(hca);
	return err;
}

static int add_device(struct ib_device *ibdev)
{
	char name[IBTL_HCA_NAME_SIZE];
	int err;

	ibtl_escape(name, sizeof(name), ibdev->name);
	/* Its only port is 0, which clients use for "all". */
	if (rdma_cap_ib_switch(ibdev)) {
		pr_notice("skipping %s, which is a switch\n", name);
		return -EOPNOTSUPP;
	}

	/* ib_core neither reports a failure nor tries again. */
	err = add_hca(ibdev);
	if (err)
		pr_err("cannot list %s (%d)\n", name, err);
	return err;
}

static void remove_device(struct ib_device *ibdev, void *data)
{
	struct ibtl_watchdog watchdog;
	struct ibtl_hca *hca = data;

	ibtl_watchdog_start(&watchdog, hca);
	/* A client that looks for another source in its detach handler must not get this one. */
	WRITE_ONCE(hca->leaving, true);
	ibtl_sources_changed();
	/* Detach handlers can still query the HCA; afterwards no handle leads to it. */
	ibtl_evict_clients(hca);
	/* Nor does a GUID or a file. */
	ibtl_registry_unlist(hca);
	ibtl_view_remove(hca);
	/* That leaves calls and work in flight, and then RCU readers alone. */
	ibtl_hca_stop(hca);
	ibtl_watchdog_stop(&watchdog);
	ibtl_hca_clients_destroy(hca);
	ibtl_hca_destroy(hca);
}

static void rename_device(struct ib_device *ibdev, void *data)
{
	struct ibtl_port_update update = { .other_changes = IBTL_CHANGE_NAME };

	ibtl_hca_update_name(data);
	ibtl_sources_changed();
	ibtl_view_report(data, &update);
}

static struct ib_client ibtl_ib_client = {
	.name = "ibtl",
	.add = add_device,
	.remove = remove_device,
	.rename = rename_device,
	.no_kverbs_req = true,
};

static const struct {
	int (*init)(void);
	void (*exit)(void);
} layers[] = {
	{ .init = ibtl_cleanup_init, .exit = ibtl_cleanup_exit },
	{ .init = ibtl_module_notifier_init, .exit = ibtl_module_notifier_exit },
	{ .init = ibtl_timeouts_init, .exit = ibtl_timeouts_exit },
	{ .init = ibtl_ports_init, .exit = ibtl_ports_exit },
	{ .init = ibtl_watch_init, .exit = ibtl_watch_exit },
	{ .init = ibtl_events_init, .exit = ibtl_events_exit },
	{ .init = ibtl_nexus_init, .exit = ibtl_nexus_exit },
	{ .init = ibtl_teardown_init, .exit = ibtl_teardown_exit },
	{ .init = ibtl_source_watches_init, .exit = ibtl_source_watches_exit },
	{ .init = ibtl_sysfs_init, .exit = ibtl_sysfs_exit },
};

static void stop_layers(size_t count)
{
	while (count--)
		layers[count].exit();
}

static int __init ibtl_init(void)
{
	size_t started;
	int err;

	err = ibtl_check_ib_core();
	if (err)
		return err;

	for (started = 0; started < ARRAY_SIZE(layers); started++) {
		err = layers[started].init();
		if (err)
			goto stop;
	}

	err = ib_register_client(&ibtl_ib_client);
	if (!err)
		return 0;
stop:
	stop_layers(started);
	return err;
}
module_init(ibtl_init);

static void __exit ibtl_exit(void)
{
	ib_unregister_client(&ibtl_ib_client);
	stop_layers(ARRAY_SIZE(layers));
}
module_exit(ibtl_exit);

MODULE_DESCRIPTION("The illumos InfiniBand transport interface on ib_core");
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
