// SPDX-License-Identifier: GPL-2.0-only
/* Management datagrams for programs. It stands in for ib_umad, on ibtl's public calls alone. */

#include <linux/module.h>

#include "build.h"
#include "text.h"
#include "umad/file.h"

static DEFINE_MUTEX(plug_lock);	/* serialises the coming and going of ports */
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

static int add_hca(void *priv, ibt_hca_hdl_t hca)
{
	int added;

	mutex_lock(&plug_lock);
	added = umad_add_ports(hca);
	mutex_unlock(&plug_lock);

	if (added < 0)
		say_not_served(hca, added);
	return added > 0 ? 0 : -ENODEV;
}

static void remove_hca(void *priv, ibt_hca_hdl_t hca)
{
	mutex_lock(&plug_lock);
	umad_remove_ports(hca);
	mutex_unlock(&plug_lock);
}

static const struct ibt_managed_client umad_client = {
	.name = KBUILD_MODNAME,
	.class = IBT_USER,
	.add = add_hca,
	.remove = remove_hca,
};

static int open_node(struct inode *inode, struct file *filp)
{
	const struct file_operations *fops = umad_is_issm(inode) ? &issm_fops : &umad_fops;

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

	err = umad_register_numbers(&node_fops);
	if (err)
		return err;

	err = umad_packets_init();
	if (err)
		goto free_numbers;
	err = umad_class_register();
	if (err)
		goto free_cache;
	err = ibt_status_to_errno(ibt_register_client(&umad_client, NULL, &client));
	if (!err)
		return 0;

	umad_class_unregister();
free_cache:
	umad_packets_exit();
free_numbers:
	umad_unregister_numbers();
	return err;
}
module_init(umad_init);

static void __exit umad_exit(void)
{
	ibt_unregister_client(client);
	umad_class_unregister();
	umad_packets_exit();
	umad_unregister_numbers();
}
module_exit(umad_exit);

MODULE_DESCRIPTION("Management datagrams for programs, through ibtl; replaces ib_umad");
IBTL_IMPORT_INTERNAL;
MODULE_LICENSE("GPL");
MODULE_VERSION(IBTL_VERSION);
