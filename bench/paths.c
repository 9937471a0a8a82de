// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks the tests' stand-in for a subnet administrator, across the software subnet. Reading
 * ibtl_sa_bench in debugfs times a path, or with the parameter "records" a table of so many nodes.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>
#include <ibtl/ibtl.h>

#include "sa/responder.h"
#include "subnet/subnet.h"

#define ROUNDS		201
#define NODE_STRIDE	112

static uint records;
module_param(records, uint, 0644);
MODULE_PARM_DESC(records, "The size of the table; 0 for a path");

static ibt_clnt_hdl_t client;
static struct ib_sa_client native_client;
static struct ib_device *ibdev;
static u8 *table;

struct native_answer {
	struct completion done;
	int status;
};

static bool get_path(void)
{
	ib_gid_t to = { .gid_prefix = IB_GID_DEFAULT_PREFIX, .gid_guid = SUBNET_PORT_GUID(0) };
	ibt_path_attr_t attr = { &to, to, .pa_num_dgids = 1 };
	ibt_path_info_t path;

	attr.pa_sgid.gid_guid = SUBNET_PORT_GUID(1);
	return !ibt_get_paths(client, IBT_PATH_NO_FLAGS, &attr, 1, &path, NULL);
}

static void on_native_path(int status, struct sa_path_rec *path, unsigned int count, void *context)
{
	struct native_answer *answer = context;

	answer->status = status;
	complete(&answer->done);
}

static bool get_path_natively(void)
{
	const __be64 prefix = cpu_to_be64(IB_GID_DEFAULT_PREFIX);
	struct sa_path_rec like = {
		.dgid.global = { prefix, cpu_to_be64(SUBNET_PORT_GUID(0)) },
		.sgid.global = { prefix, cpu_to_be64(SUBNET_PORT_GUID(1)) },
		.reversible = 1,
		.numb_path = 1,
		.rec_type = SA_PATH_REC_TYPE_IB,
	};
	struct native_answer answer;
	struct ib_sa_query *query;

	init_completion(&answer.done);
	if (ib_sa_path_rec_get(&native_client, ibdev, 1, &like,
			       IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
			       IB_SA_PATH_REC_REVERSIBLE | IB_SA_PATH_REC_NUMB_PATH,
			       1000, GFP_KERNEL, on_native_path, &answer, &query) < 0)
		return false;
	wait_for_completion(&answer.done);
	return !answer.status;
}

static void send_table(struct reply *reply)
{
	reply->data = table;
	reply->len = records * NODE_STRIDE;
	reply->sa_hdr.attr_offset = htons(NODE_STRIDE / 8);
}

static bool get_table(void)
{
	ibmf_saa_access_args_t args = { SA_NODERECORD_ATTRID, IBMF_SAA_RETRIEVE };
	ibmf_saa_handle_t session;
	size_t length = 0;
	void *nodes = NULL;

	if (ibmf_sa_session_open(SUBNET_PORT_GUID(1), 0, NULL, IBMF_VERSION, 0, &session))
		return false;
	ibmf_sa_access(session, &args, 0, &length, &nodes);
	kvfree(nodes);
	ibmf_sa_session_close(&session, 0);
	return length == records * sizeof(sa_node_record_t);
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* The median, less the time in the responder's callback. */
static bool report(struct seq_file *out, const char *name, bool (*call)(void), u32 rounds)
{
	static int samples[ROUNDS];
	u64 began;
	u32 i;

	for (i = 0; i < rounds; i++) {
		began = ktime_get_ns() - responder_ns;
		if (!call())
			return false;
		samples[i] = ktime_get_ns() - responder_ns - began;
	}
	sort(samples, rounds, sizeof(*samples), compare, NULL);
	seq_printf(out, "%s %d\n", name, samples[rounds / 2]);
	return true;
}

static int paths_show(struct seq_file *out, void *unused)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	bool right;

	ibdev = &subnet_hca(1)->ibdev;
	table = vzalloc(records * NODE_STRIDE + 1);
	ib_sa_register_client(&native_client);
	right = table && !ibt_attach(&modinfo, NULL, NULL, &client) &&
		!responder_start(records ? send_table : NULL);
	if (right && records)
		right = report(out, "table", get_table, 1);
	else if (right)
		right = report(out, "path", get_path, ROUNDS) &&
			report(out, "path.peer", get_path_natively, ROUNDS);

	responder_stop();
	ibt_detach(client);
	ib_sa_unregister_client(&native_client);
	vfree(table);
	return right ? 0 : -EIO;
}
DEFINE_SHOW_ATTRIBUTE(paths);

static struct dentry *file;

static int __init sa_bench_init(void)
{
	file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &paths_fops);
	return PTR_ERR_OR_ZERO(file);
}
module_init(sa_bench_init);

static void __exit sa_bench_exit(void)
{
	debugfs_remove(file);
}
module_exit(sa_bench_exit);

MODULE_DESCRIPTION("Measures ibtl_sa beside ib_core's client of the subnet administrator");
MODULE_LICENSE("GPL");
