// SPDX-License-Identifier: GPL-2.0-only
/* Each public call during the churn, and what any answer of it must satisfy. */

#include "churn.h"

struct call {
	struct churn *churn;
	struct rnd_state *random;
	u32 device;
	u32 port;
	u64 guid;
	ibt_hca_hdl_t handle;	/* NULL for the form that takes a GUID */
};

#define EITHER(c, name, ...) \
	((c)->handle ? name((c)->handle, __VA_ARGS__) : name##_byguid((c)->guid, __VA_ARGS__))

/* Whether there is an answer. Only a device that comes and goes may be missing. */
static bool answered(struct call *c, ibt_status_t status)
{
	CHECK(c->churn, !status ||
	      (c->device && (status == IBT_HCA_INVALID || status == IBT_HCA_HDL_INVALID)));
	return !status;
}

static const struct versions *latest(struct call *c)
{
	return &c->churn->devices[c->device].ports[c->port];
}

static bool is_real(u16 version, const u16 *newest)
{
	smp_rmb(); /* pairs with change() */
	return version <= READ_ONCE(*newest);
}

static void check_address(struct call *c, u16 lid, ib_mtu_t mtu)
{
	u16 version = lid - lid_at(0);

	CHECK(c->churn, is_real(version, &latest(c)->attr));
	CHECK(c->churn, active_at(c->device, c->port, version) && (!mtu || mtu == mtu_at(version)));
}

static void check_gid(struct call *c, ib_gid_t gid, u16 slot)
{
	u16 version = gid.gid_guid;

	CHECK(c->churn, gid.gid_prefix == SWHCA_PREFIX && is_real(version, &latest(c)->gids));
	CHECK(c->churn, gid.gid_guid == gid_at(c->device, c->port, version, slot));
}

static void check_pkeys(struct churn *churn, const u16 *pkeys)
{
	u16 i;

	for (i = 0; i < NPKEYS; i++)
		CHECK(churn, pkeys[i] == pkey_at(pkeys[0] & MAX_VERSION, i));
}

static void query_hca(struct call *c)
{
	ibt_hca_attr_t attr;

	if (answered(c, EITHER(c, ibt_query_hca, &attr)))
		CHECK(c->churn, attr.hca_node_guid == c->guid && attr.hca_nports == NPORTS);
}

static void find_default_pkey(struct call *c)
{
	u16 index;

	if (answered(c, EITHER(c, ibt_pkey2index, c->port, IB_PKEY_DEFAULT_FULL, &index)))
		CHECK(c->churn, index && index < NPKEYS);
	if (c->handle && answered(c, ibt_find_partition(c->handle, c->port, 0x7fff, &index)))
		CHECK(c->churn, index && index < NPKEYS);

	index = ibtl_cm_get_1st_full_pkey_ix(c->guid, c->port);
	CHECK(c->churn, index < NPKEYS && (index || c->device || c->port != 1));
}

static void read_pkey(struct call *c)
{
	u16 pkey;

	if (answered(c, EITHER(c, ibt_index2pkey, c->port, 0, &pkey)))
		CHECK(c->churn, pkey >> 14 == 1 && is_real(pkey & MAX_VERSION, &latest(c)->pkeys));
}

static void check_state(struct call *c, ibt_status_t status, const ib_gid_t *gid, const u16 *lid)
{
	if (status == IBT_HCA_PORT_NOT_ACTIVE)
		CHECK(c->churn, !*lid && (c->device || c->port != 1));
	else if (answered(c, status))
		check_address(c, *lid, 0);
	else
		return;
	check_gid(c, *gid, 0);
}

static void read_cached_state(struct call *c)
{
	struct ibt_port_ext ext;
	ib_gid_t gid;
	u16 lid;

	if (!c->handle)
		return;
	check_state(c, ibt_get_cached_port_state(c->handle, c->port, &gid, &lid), &gid, &lid);
	if (answered(c, ibt_query_port_ext(c->handle, c->port, &ext)) && ext.lid)
		check_address(c, ext.lid, ib_mtu_int_to_enum(ext.active_mtu));
}

static void read_gid(struct call *c)
{
	u16 slot = below(c->random, NGIDS);
	struct ibt_sgid_info info;
	ibt_status_t status;

	if (!c->handle)
		return;
	status = ibt_query_sgid(c->handle, c->port, slot, &info);
	if (status == IBT_SGID_INVALID)
		CHECK(c->churn, slot > 1 && slot < NGIDS - 1);
	else if (answered(c, status))
		check_gid(c, info.gid, slot);
}

static void find_gid(struct call *c)
{
	u16 slot = below(c->random, NGIDS), version = READ_ONCE(latest(c)->gids);
	ib_gid_t gid = gid_of(SWHCA_PREFIX, gid_at(c->device, c->port, version, slot));
	bool stays = !c->device && c->port == 1 && (!slot || slot == NGIDS - 1);
	ibtl_cm_hca_port_t found;

	if (ibtl_cm_get_hca_port(gid, c->handle ? c->guid : 0, &found)) {
		CHECK(c->churn, !stays);
		return;
	}
	CHECK(c->churn, found.hp_hca_guid == c->guid && found.hp_port == c->port);
	CHECK(c->churn, found.hp_sgid_ix == slot);
	CHECK(c->churn, found.hp_port_guid == gid_at(c->device, c->port, 0, 0));
	CHECK(c->churn, found.hp_lmc == lmc_at(found.hp_base_lid - lid_at(0)));
	check_address(c, found.hp_base_lid, found.hp_mtu);
}

static void ask_small_things(struct call *c)
{
	u64 guid = ibt_ib_device_to_guid(ibt_hca_ib_device(c->handle));
	int multi_sm = ibtl_cm_is_multi_sm(c->guid);

	/* The device may have gone between the two calls, and another have its address. */
	CHECK(c->churn, !c->handle || c->device || guid == c->guid);
	CHECK(c->churn, !c->handle || ibt_hca_handle_to_guid(c->handle) == c->guid);
	CHECK(c->churn, !c->handle || ibt_get_hca_private(c->handle));
	CHECK(c->churn, !multi_sm || (c->device && multi_sm == -1));
	CHECK(c->churn, ibt_hw_is_present() && ibt_nexus_device());
	CHECK(c->churn, ibt_status_to_errno(IBT_HCA_INVALID) == -ENODEV);
	CHECK(c->churn, !strcmp(ibt_status_name(IBT_FAILURE), "IBT_FAILURE"));
	CHECK(c->churn, ibt_check_failure(ibt_get_module_failure(IBT_FAILURE_CI, 0), NULL) == 1);
}

static void read_state(struct call *c)
{
	ib_gid_t gid;
	u16 lid;

	check_state(c, EITHER(c, ibt_get_port_state, c->port, &gid, &lid), &gid, &lid);
}

static void check_port(struct call *c, const ibt_hca_portinfo_t *info)
{
	u16 i, version = info->p_sm_lid;

	c->port = info->p_port_num;
	CHECK(c->churn, is_real(version, &latest(c)->attr));
	CHECK(c->churn, info->p_lmc == lmc_at(version) && info->p_mtu == mtu_at(version));
	if (info->p_linkstate == IBT_PORT_ACTIVE) {
		CHECK(c->churn, info->p_base_lid == lid_at(version));
		CHECK(c->churn, info->p_pkey_tbl[info->p_def_pkey_ix] == IB_PKEY_DEFAULT_FULL);
		check_address(c, info->p_base_lid, info->p_mtu);
	} else {
		/* Of any other device, it may be down after a catastrophic error. */
		CHECK(c->churn, c->device || !active_at(c->device, c->port, version));
	}

	check_pkeys(c->churn, info->p_pkey_tbl);
	for (i = 0; i < NGIDS; i++)
		if (info->p_sgid_tbl[i].gid_guid || i <= 1 || i == NGIDS - 1)
			check_gid(c, info->p_sgid_tbl[i], i);
}

static void read_ports(struct call *c)
{
	u32 port = one_in(c->random, 2) ? c->port : 0;
	ibt_hca_portinfo_t *info;
	uint_t i, nports, size;

	if (!answered(c, one_in(c->random, 2) ?
		      EITHER(c, ibt_query_hca_ports, port, &info, &nports, &size) :
		      ibtl_cm_query_hca_ports_byguid(c->guid, port, &info, &nports, &size)))
		return;

	CHECK(c->churn, nports == (port ? 1 : NPORTS));
	for (i = 0; i < nports; i++)
		check_port(c, &info[i]);
	ibt_free_portinfo(info, size);
}

static void modify(struct call *c)
{
	u32 flags = one_in(c->random, 2) ? IBT_PORT_SET_SM : IBT_PORT_RESET_SM;
	ibt_status_t status = one_in(c->random, 2) ?
			      EITHER(c, ibt_modify_port, c->port, flags, 0) :
			      EITHER(c, ibt_modify_system_image, c->guid);

	/* That is the status of a dead HCA. */
	if (!c->device || status != IBT_FAILURE)
		answered(c, status);
}

static void list_hcas(struct call *c)
{
	ib_guid_t *guids;
	uint_t i, count = ibt_get_hca_list(&guids);
	unsigned long seen = 0;

	for (i = 0; i < count; i++)
		CHECK(c->churn, device_of(guids[i]) < NDEVICES &&
		      !__test_and_set_bit(device_of(guids[i]), &seen));
	CHECK(c->churn, count && guids[count - 1] == device_guid(0));
	ibt_free_hca_list(guids, count);
}

static void list_sources(struct call *c)
{
	u32 flags = one_in(c->random, 2) ? IBT_PATH_AVAIL : 0;
	ibtl_cm_port_list_t *list, *entry;
	ibt_path_attr_t attr = {};
	int staying = 0;

	if (!CHECK(c->churn, !ibtl_cm_get_active_plist(&attr, flags, &list)))
		return;

	for (entry = list; entry < list + list->p_count; entry++) {
		c->device = device_of(entry->p_hca_guid);
		c->port = entry->p_port_num;
		check_gid(c, entry->p_sgid, entry->p_sgid_ix);
		check_address(c, entry->p_base_lid, entry->p_mtu);
		staying += entry->p_sgid.gid_guid == gid_at(0, 1, 0, NGIDS - 1);
	}
	CHECK(c->churn, staying == 1);
	ibtl_cm_free_active_plist(list);
}

static void list_companions(struct call *c)
{
	ib_gid_t *gids;
	uint_t count;

	CHECK(c->churn, !ibtl_cm_get_local_comp_gids(c->guid, gid_of(0, 0), &gids, &count) ||
	      c->device);
	while (count--) {
		c->port = (u8)(gids[count].gid_guid >> 24);
		check_gid(c, gids[count], (u8)(gids[count].gid_guid >> 16));
	}
	kvfree(gids);
}

static void describe(struct call *c)
{
	char *text, *path = kmalloc(IBTL_IBNEX_PATH_LEN, GFP_KERNEL), driver[16];
	ibt_hca_attr_t attr;
	int instance;
	size_t size;

	if (answered(c, ibtl_ibnex_get_hca_info(c->guid, IBTL_IBNEX_LIST_CLNTS_FLAG, &text, &size,
						NULL)))
		CHECK(c->churn, strlen(text) == size &&
		      (!size || strstarts(text, "Client=w") || strstarts(text, "Client=follower")));
	kvfree(text);
	if (answered(c, ibtl_ibnex_get_hca_verbose_data(c->guid, &text, &size)))
		CHECK(c->churn, strlen(text) == size && strstr(text, "port2 GUID"));
	kvfree(text);
	if (answered(c, ibtl_ibnex_query_hca_byguid(c->guid, &attr, driver, sizeof(driver),
						    &instance, path)))
		CHECK(c->churn, !strcmp(driver, "ibtl_swhca") && strstr(path, "/swhca"));
	kfree(path);
}

static ibt_status_t on_reprobe(ibtl_ibnex_cb_args_t *args)
{
	return ibt_get_hca_list(NULL) ? IBT_SUCCESS : IBT_FAILURE;
}

static void use_nexus(struct call *c)
{
	struct device *dev = ibtl_ibnex_hcaguid2dip(c->guid);
	static struct device child = { .init_name = "child" };
	ibt_status_t status;

	CHECK(c->churn, ibtl_ibnex_hcadip2guid(dev) == c->guid || c->device);
	CHECK(c->churn, c->device || !ibtl_ibnex_valid_hca_parent(dev));
	if (!ibtl_ibnex_phci_register(dev))
		ibtl_ibnex_phci_unregister(dev);

	if (one_in(c->random, 2))
		ibtl_ibnex_register_callback(on_reprobe);
	else
		ibtl_ibnex_unregister_callback();
	WRITE_ONCE(child.parent, ibt_nexus_device());
	status = ibt_reprobe_dev(&child);
	CHECK(c->churn, !status || status == IBT_ILLEGAL_OP);
}

/* The atomic ones first. */
static void (*const calls[])(struct call *c) = {
	query_hca, find_default_pkey, read_pkey, read_cached_state, read_gid, find_gid,
	ask_small_things,
	read_state, read_ports, read_ports, modify, list_hcas, list_sources, list_companions,
	describe, use_nexus,
};

#define ATOMIC_CALLS 7

static void make_call(struct churn *churn, u32 device, ibt_hca_hdl_t handle,
		      struct rnd_state *random, u32 choices)
{
	struct call call = {
		.churn = churn,
		.random = random,
		.device = device,
		.port = 1 + below(random, NPORTS),
		.guid = device_guid(device),
		.handle = one_in(random, 3) ? NULL : handle,
	};

	calls[below(random, choices)](&call);
	atomic_inc(&churn->tallies[CALLS]);
}

void make_atomic_call(struct churn *churn, u32 device, ibt_hca_hdl_t handle,
		      struct rnd_state *random)
{
	make_call(churn, device, handle, random, ATOMIC_CALLS);
}

void make_sleeping_call(struct churn *churn, u32 device, ibt_hca_hdl_t handle,
			struct rnd_state *random)
{
	make_call(churn, device, handle, random, ARRAY_SIZE(calls));
}

static void check_pkeys_file(struct churn *churn, char *text)
{
	u16 i, index, pkeys[NPKEYS];

	for (i = 0; i < NPKEYS; i++)
		if (!CHECK(churn, sscanf(strsep(&text, "\n") ?: "", "%hu %hx", &index,
					 &pkeys[i]) == 2 && index == i))
			return;
	check_pkeys(churn, pkeys);
}

/* Of all calls this spends most of its time inside a snapshot, so it meets one freed too soon. */
void dwell_in_snapshots(struct churn *churn)
{
	struct file *file = filp_open("/sys/class/ibtl/hca0/ports/1/sgids", O_RDONLY, 0);
	char text[512];
	int i;

	if (!CHECK(churn, !IS_ERR(file)))
		return;
	for (i = 0; i < 100; i++)
		CHECK(churn, kernel_read(file, text, sizeof(text), &(loff_t){ 0 }) > 0 &&
		      strstarts(text, "0 fe80:0000:0000:0000:0000:0000:0100:0000 "));
	filp_close(file, NULL);
}

void read_some_file(struct churn *churn, struct rnd_state *random)
{
	static const char *const names[] = {
		"ports/1/pkeys", "ports/2/pkeys", "ports/1/sgids", "ports/2/sgids", "ports/1/state",
		"ports/2/generation", "ports/1/refreshes", "ibdev", "node_guid", "clients",
		"multi_sm", "kernel_verbs", "uevent",
	};
	const char *name = names[below(random, ARRAY_SIZE(names))];
	u32 id = below(random, NDEVICES);
	char path[64], text[512];
	ssize_t len;

	snprintf(path, sizeof(path), "/sys/class/ibtl/hca%u/%s", id, name);
	len = read_text(path, text, sizeof(text));
	CHECK(churn, len >= 0 || (id && (len == -ENOENT || len == -ENODEV)));
	if (len >= 0 && strstr(name, "pkeys"))
		check_pkeys_file(churn, text);
	atomic_inc(&churn->tallies[FILES]);
}
