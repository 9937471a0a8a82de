// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows shell tests what the calls say, from the cache alone, in the debugfs
 * file ibtl_probe. Each line starts with its HCA's GUID, and its keys are those
 * of ibv_devinfo. With spin=1 a thread also loops over lookups on a handle of
 * the newest HCA, and keeps that through a removal.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <ibtl/ibtl.h>

static bool spin;
module_param(spin, bool, 0444);
MODULE_PARM_DESC(spin, "Loop over lookups on the newest HCA");

static ibt_clnt_hdl_t client;
static struct dentry *file;
static struct task_struct *spinner;
static ibt_hca_hdl_t spun;

static void show_gid(struct seq_file *out, ibt_hca_hdl_t hca, u32 port, u16 index)
{
	struct ibt_sgid_info slot;
	ibtl_cm_hca_port_t found;
	__be64 raw[2];

	if (ibt_query_sgid(hca, port, index, &slot) != IBT_SUCCESS)
		return;

	raw[0] = cpu_to_be64(slot.gid.gid_prefix);
	raw[1] = cpu_to_be64(slot.gid.gid_guid);
	seq_printf(out, "%016llx gid %u %pI6 %d %d %u\n", ibt_hca_handle_to_guid(hca), index, raw,
		   slot.type, slot.ifindex, slot.netns);
	if (ibtl_cm_get_hca_port(slot.gid, ibt_hca_handle_to_guid(hca), &found) == IBT_SUCCESS)
		seq_printf(out, "%016llx found %pI6 %u\n", found.hp_hca_guid, raw,
			   found.hp_sgid_ix);
}

static void show_port(struct seq_file *out, ibt_hca_hdl_t hca, const ibt_hca_portinfo_t *port)
{
	u64 guid = ibt_hca_handle_to_guid(hca);
	uint_t i;
	u16 pkey;

	seq_printf(out, "%016llx port state=%d mtu=%d port_lid=%u port_lmc=%u sm_lid=%u\n", guid,
		   port->p_linkstate, port->p_mtu, port->p_base_lid, port->p_lmc, port->p_sm_lid);
	seq_printf(out, "%016llx port pkey_tbl_len=%u gid_tbl_len=%u max_msg_sz=%u\n", guid,
		   port->p_pkey_tbl_sz, port->p_sgid_tbl_sz, port->p_msg_sz);

	for (i = 0; i < port->p_pkey_tbl_sz; i++)
		if (ibt_index2pkey(hca, port->p_port_num, i, &pkey) == IBT_SUCCESS)
			seq_printf(out, "%016llx pkey %u 0x%04x\n", guid, i, pkey);
	for (i = 0; i < port->p_sgid_tbl_sz; i++)
		show_gid(out, hca, port->p_port_num, i);
}

static void show_hca(struct seq_file *out, ibt_hca_hdl_t hca, u64 guid)
{
	ibt_hca_portinfo_t *ports;
	uint_t i, count, size;
	ibt_hca_attr_t attr;

	if (ibt_query_hca(hca, &attr) != IBT_SUCCESS ||
	    ibtl_cm_query_hca_ports_byguid(guid, 0, &ports, &count, &size) != IBT_SUCCESS)
		return;

	seq_printf(out, "%016llx hca vendor_id=%u vendor_part_id=%u phys_port_cnt=%u max_qp=%u\n",
		   guid, attr.hca_vendor_id, attr.hca_device_id, attr.hca_nports, attr.hca_max_qp);
	seq_printf(out, "%016llx hca max_qp_wr=%u max_cq=%u max_cqe=%u max_mr=%u max_pd=%u\n", guid,
		   attr.hca_max_qp_sz, attr.hca_max_cq, attr.hca_max_cq_sz, attr.hca_max_memr,
		   attr.hca_max_pd);
	for (i = 0; i < count; i++)
		show_port(out, hca, &ports[i]);
	ibt_free_portinfo(ports, size);
}

static int probe_show(struct seq_file *out, void *unused)
{
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = 0; i < count; i++) {
		ibt_hca_hdl_t hca;
		ibt_status_t status = ibt_open_hca(client, guids[i], &hca);

		if (hca)
			show_hca(out, hca, guids[i]);
		if (status == IBT_SUCCESS)
			ibt_close_hca(hca);
	}
	ibt_free_hca_list(guids, count);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(probe);

static int spin_on_lookups(void *unused)
{
	ibt_status_t status, last = IBT_FAILURE;
	ibtl_cm_hca_port_t found;
	ibt_hca_portinfo_t *info;
	unsigned int round = 0;
	ib_gid_t gid = {};
	uint_t count, size;
	u16 index;

	while (!kthread_should_stop()) {
		ibt_get_cached_port_state(spun, 1, &gid, NULL);
		ibtl_cm_get_hca_port(gid, 0, &found);
		if (!(round++ % 64) && !ibt_query_hca_ports(spun, 0, &info, &count, &size))
			ibt_free_portinfo(info, size);

		status = ibt_pkey2index(spun, 1, IB_PKEY_DEFAULT_FULL, &index);
		if (status != last)
			pr_info("lookups give %s\n", ibt_status_name(status));
		last = status;
		cond_resched();
	}
	return 0;
}

static int start_spinner(void)
{
	ib_guid_t *guids;
	uint_t count = ibt_get_hca_list(&guids);
	ibt_status_t status = ibt_open_hca(client, count ? guids[0] : 0, &spun);

	ibt_free_hca_list(guids, count);
	if (status != IBT_SUCCESS)
		return ibt_status_to_errno(status);

	spinner = kthread_run(spin_on_lookups, NULL, KBUILD_MODNAME);
	if (IS_ERR(spinner))
		ibt_close_hca(spun);
	return PTR_ERR_OR_ZERO(spinner);
}

static int __init probe_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	int err = ibt_status_to_errno(ibt_attach(&modinfo, NULL, NULL, &client));

	if (!err && spin)
		err = start_spinner();
	if (err)
		ibt_detach(client);
	else
		file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &probe_fops);
	return err;
}
module_init(probe_init);

static void __exit probe_exit(void)
{
	debugfs_remove(file);
	if (spin) {
		kthread_stop(spinner);
		WARN_ON(ibt_close_hca(spun) != IBT_SUCCESS);
	}
	WARN_ON(ibt_detach(client) != IBT_SUCCESS);
}
module_exit(probe_exit);

MODULE_DESCRIPTION("Shows ibtl's answers to shell tests");
MODULE_LICENSE("GPL");
