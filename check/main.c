// SPDX-License-Identifier: GPL-2.0-only
/* Reading /proc/ibtl_check tries each port, and gives a report. It changes no setting. */

#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>

#include "check.h"

static char device[IB_DEVICE_NAME_MAX];
module_param_string(device, device, sizeof(device), 0444);
MODULE_PARM_DESC(device, "The RDMA device to try; all if empty");

/* Behind an IOMMU a region can be of any length, if the device has large pages. */
static bool may_refuse_lengths(struct check *check)
{
	struct ib_device *ibdev = ibt_hca_ib_device(check->hca);
	struct iommu_domain *domain = NULL;

	if (ibdev && ibdev->dma_device)
		domain = iommu_get_domain_for_dev(ibdev->dma_device);
	return !domain || domain->type == IOMMU_DOMAIN_IDENTITY ||
	       check->attr.hca_page_sz == PAGE_SIZE >> 10;
}

/* A limit of the device that ibtl knows is no failure, nor is a subnet manager that has exited. */
void check_report(struct check *check, const char *what, ibt_status_t status)
{
	bool is_refusal = status == IBT_NOT_SUPPORTED ||
			  ibt_check_failure(status, NULL) == IBT_FAILURE_IBMF ||
			  (status == IBT_MR_LEN_INVALID && may_refuse_lengths(check));

	seq_printf(check->out, "  %-24s", what);
	if (status)
		seq_printf(check->out, "%s: %s\n", is_refusal ? "refused" : "FAILED",
			   check->detail ?: ibt_status_name(status));
	else
		seq_puts(check->out, "ok\n");
	check->detail = NULL;
}

/* The cache agrees with itself and with the driver. */
static ibt_status_t check_lookups(struct check *check)
{
	const struct ibt_source *source = &check->source;
	ibtl_cm_hca_port_t found;
	ibt_hca_portinfo_t *info;
	ibt_status_t status;
	uint_t count, size;
	u16 slot;

	status = ibt_query_hca_ports(check->hca, source->port, &info, &count, &size);
	if (status)
		return status;
	if (memcmp(&info->p_sgid_tbl[source->gid_index], &source->gid, sizeof(source->gid)))
		status = IBT_SGID_INVALID;
	ibt_free_portinfo(info, size);

	if (!status && source->pkey)
		status = ibt_pkey2index(check->hca, source->port, source->pkey, &slot);
	return status ?: ibtl_cm_get_hca_port(source->gid, source->hca_guid, &found);
}

static void check_port(struct check *check, u32 port)
{
	struct ibt_source_filter filter = {
		.hca_guid = ibt_hca_handle_to_guid(check->hca),
		.port = port,
	};
	struct ibt_source *source = &check->source;
	uint_t count = 0;

	ibt_get_sources(&filter, source, 1, &count);
	if (!count) {
		seq_printf(check->out, " port %u: not tried, since it is not active\n", port);
		return;
	}

	seq_printf(check->out, " port %u: %s, %u Mb/s, MTU %u\n", port,
		   source->link_layer == IBT_LINK_LAYER_ROCE ? "RoCE" :
		   source->link_layer == IBT_LINK_LAYER_INFINIBAND ? "InfiniBand" : "other",
		   source->rate, source->mtu);
	check_report(check, "lookups", check_lookups(check));
	check_traffic(check);
}

static void check_hca(struct check *check)
{
	const ibt_hca_attr_t *attr = &check->attr;
	char name[IB_DEVICE_NAME_MAX];
	u32 port;

	if (ibt_get_hca_name(check->hca, name) || (*device && strcmp(device, name)) ||
	    ibt_query_hca(check->hca, &check->attr))
		return;

	seq_printf(check->out, "%*pE: vendor %#x, part %#x, firmware %u.%u.%u\n", (int)strlen(name),
		   name, attr->hca_vendor_id, attr->hca_device_id, attr->hca_fw_major_version,
		   attr->hca_fw_minor_version, attr->hca_fw_micro_version);
	for (port = 1; port <= attr->hca_nports; port++)
		check_port(check, port);
}

static void check_hcas(struct check *check)
{
	ibt_status_t status;
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);

	for (i = count; i--;) {
		status = ibt_open_hca(check->client, guids[i], &check->hca);
		if (status) {
			check_report(check, "opening an HCA", status);
			continue;
		}
		check_hca(check);
		ibt_close_hca(check->hca);
	}
	ibt_free_hca_list(guids, count);
}

static int report_show(struct seq_file *out, void *unused)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	struct check *check = kzalloc(sizeof(*check), GFP_KERNEL);
	ibt_status_t status;

	if (!check)
		return -ENOMEM;

	check->out = out;
	status = ibt_attach(&modinfo, NULL, NULL, &check->client);
	if (!status)
		check_hcas(check);
	ibt_detach(check->client);
	kfree(check);
	return ibt_status_to_errno(status);
}

static int __init check_init(void)
{
	return proc_create_single(KBUILD_MODNAME, 0400, NULL, report_show) ? 0 : -ENOMEM;
}
module_init(check_init);

static void __exit check_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
}
module_exit(check_exit);

MODULE_DESCRIPTION("Tries ibtl on this host's RDMA devices");
MODULE_LICENSE("GPL");
