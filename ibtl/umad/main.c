// SPDX-License-Identifier: GPL-2.0-only
/* Management datagrams for programs. It stands in for ib_umad, on ibtl's public calls alone. */

#include <linux/module.h>

#include "build.h"
#include "text.h"
#include "umad/file.h"

#define REGION_NAME "infiniband_mad"

static DEFINE_MUTEX(plug_lock);	/* serialises the coming and going of ports */
static bool exiting;
static ibt_clnt_hdl_t client;

static void say_not_served(ibt_hca_hdl_t hca, int err)
{
	char name[IB_DEVICE_NAME_MAX] = "", shown[IBTL_ESCAPED_SIZE(IB_DEVICE_NAME_MAX)];

	ibt_get_hca_name(hca, name);
	ibtl_escape(shown, sizeof(shown), name);
	if (err == -EBUSY)
		pr_warn("not serving %s: the limit is %u ports\n", shown, UMAD_MAX_PORTS);
	else
		pr_warn("not serving %s: %pe\n", shown, ERR_PTR(err));
}

/* An HCA is open, and has a private pointer, for as long as it has nodes. */
static void add_hca(u64 guid)
{
	ibt_hca_hdl_t hca;
	ibt_status_t status = exiting ? IBT_HCA_INVALID : ibt_open_hca(client, guid, &hca);
	int added;

	if (status == IBT_INSUFF_KERNEL_RESOURCE)
		pr_warn("not serving %016llx: %pe\n", guid, ERR_PTR(-ENOMEM));
	if (status)
		return;

	added = umad_add_ports(hca);
	if (added < 0)
		say_not_served(hca, added);
	if (added > 0)
		ibt_set_hca_private(hca, hca);
	else
		ibt_close_hca(hca);
}

static void remove_hca(ibt_hca_hdl_t hca)
{
	umad_remove_ports(hca);
	/* A detach event may be waiting for plug_lock. */
	ibt_set_hca_private(hca, NULL);
	ibt_close_hca(hca);
}

static void handle_event(void *priv, ibt_hca_hdl_t hca, ibt_async_code_t code,
			 ibt_async_event_t *event)
{
	if (code != IBT_HCA_ATTACH_EVENT && code != IBT_HCA_DETACH_EVENT)
		return;

	mutex_lock(&plug_lock);
	if (code == IBT_HCA_ATTACH_EVENT)
		add_hca(event->ev_hca_guid);
	else if (ibt_get_hca_private(hca))
		remove_hca(hca);
	mutex_unlock(&plug_lock);
}

static int start_client(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_USER, handle_event, NULL, KBUILD_MODNAME };
	int err = ibt_status_to_errno(ibt_attach(&modinfo, NULL, NULL, &client));
	ib_guid_t *guids;
	uint_t i, count;

	if (err)
		return err;

	mutex_lock(&plug_lock);
	count = ibt_get_hca_list(&guids);
	/* The oldest gets umad0. */
	for (i = count; i--;)
		add_hca(guids[i]);
	ibt_free_hca_list(guids, count);
	mutex_unlock(&plug_lock);
	return 0;
}

static void stop_client(void)
{
	ibt_hca_hdl_t hca;

	mutex_lock(&plug_lock);
	exiting = true;
	while ((hca = umad_any_hca()))
		remove_hca(hca);
	mutex_unlock(&plug_lock);
	ibt_detach(client);
}

static int open_node(struct inode *inode, struct file *filp)
{
	bool is_issm = iminor(inode) >= UMAD_MAX_PORTS;
	const struct file_operations *fops = is_issm ? &issm_fops : &umad_fops;

	replace_fops(filp, fops_get(fops));
	return filp->f_op->open(inode, filp);
}

static const struct file_operations node_fops = {
	.owner = THIS_MODULE,
	.open = open_node,
};

static int __init umad_init(void)
{
	int err;

	err = ibtl_check_build(THIS_MODULE, IBTL_BUILD);
	if (err)
		return err;

	/* ib_umad takes these numbers first too, so whichever comes second fails cleanly. */
	err = __register_chrdev(UMAD_MAJOR, 0, 2 * UMAD_MAX_PORTS, REGION_NAME, &node_fops);
	if (err == -EBUSY)
		pr_err("ib_umad is loaded, and only one of the two can have /dev/infiniband/umad*\n");
	if (err)
		return err;

	err = umad_packets_init();
	if (err)
		goto free_numbers;
	err = umad_class_register();
	if (err)
		goto free_cache;
	err = start_client();
	if (!err)
		return 0;

	umad_class_unregister();
free_cache:
	umad_packets_exit();
free_numbers:
	__unregister_chrdev(UMAD_MAJOR, 0, 2 * UMAD_MAX_PORTS, REGION_NAME);
	return err;
}
module_init(umad_init);

static void __exit umad_exit(void)
{
	stop_client();
	umad_class_unregister();
	umad_packets_exit();
	__unregister_chrdev(UMAD_MAJOR, 0, 2 * UMAD_MAX_PORTS, REGION_NAME);
}
module_exit(umad_exit);

MODULE_DESCRIPTION("Management datagrams for programs, through ibtl; replaces ib_umad");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
