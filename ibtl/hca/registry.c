// SPDX-License-Identifier: GPL-2.0-only
/* The list of HCAs: their numbers, GUIDs and names, and finding one. */

#include <linux/idr.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <ibtl/hca.h>

#include "compat.h"
#include "hca/registry.h"

#define EUI64_GROUP	BIT_ULL(56)
#define EUI64_LOCAL	BIT_ULL(57)

static DEFINE_MUTEX(registry_lock);	/* innermost */
static LIST_HEAD(hcas);			/* registry_lock; the listed ones are newest first */
static unsigned int listed_count;	/* registry_lock to write */
static unsigned int usable_count;	/* likewise; of the listed ones */
static u64 next_serial;			/* registry_lock */
static DEFINE_IDA(hca_ids);

/* The listed HCAs: RCU to read, registry_lock to write. */
DEFINE_HASHTABLE(ibtl_hcas_by_guid, IBTL_GUID_HASH_BITS);
static DEFINE_HASHTABLE(hcas_by_device, 8);
LIST_HEAD(ibtl_listed_hcas);

static bool guid_is_free(u64 guid)
{
	struct ibtl_hca *hca;

	list_for_each_entry(hca, &hcas, registry_node)
		if (hca->guid == guid)
			return false;
	return guid;
}

/* Gives the HCA its number, GUID and name, which nobody can look up yet. */
int ibtl_registry_reserve(struct ibtl_hca *hca)
{
	u64 node_guid = be64_to_cpu(hca->owner.ibdev->node_guid);
	int id = ida_alloc(&hca_ids, GFP_KERNEL);

	if (id < 0)
		return id;
	hca->owner.id = id;
	ibtl_hca_update_name(hca);

	mutex_lock(&registry_lock);
	/* A random one, so that a GUID which a client remembers does not lead to another HCA. */
	for (hca->guid = node_guid; !guid_is_free(hca->guid);)
		hca->guid = (get_random_u64() & ~EUI64_GROUP) | EUI64_LOCAL;
	list_add(&hca->registry_node, &hcas);
	mutex_unlock(&registry_lock);

	if (hca->guid != node_guid)
		pr_notice("hca%d: node GUID %016llx is %s; using %016llx\n", id, node_guid,
			  node_guid ? "in use" : "zero", hca->guid);
	return 0;
}

void ibtl_registry_list(struct ibtl_hca *hca)
{
	mutex_lock(&registry_lock);
	hca->serial = next_serial++;
	list_move(&hca->registry_node, &hcas);
	hash_add_rcu(ibtl_hcas_by_guid, &hca->guid_node, hca->guid);
	hash_add_rcu(hcas_by_device, &hca->device_node, (unsigned long)hca->attr.hca_dip);
	list_add_rcu(&hca->listed_node, &ibtl_listed_hcas);
	/* Pairs with the search by GID, which does not come through these tables. */
	smp_store_release(&hca->listed, true);
	WRITE_ONCE(listed_count, listed_count + 1);
	WRITE_ONCE(usable_count, usable_count + ibtl_hca_is_usable(hca));
	mutex_unlock(&registry_lock);
}

void ibtl_registry_unlist(struct ibtl_hca *hca)
{
	mutex_lock(&registry_lock);
	WRITE_ONCE(listed_count, listed_count - 1);
	WRITE_ONCE(usable_count, usable_count - ibtl_hca_is_usable(hca));
	WRITE_ONCE(hca->listed, false);
	list_del_rcu(&hca->listed_node);
	hash_del_rcu(&hca->device_node);
	hash_del_rcu(&hca->guid_node);
	mutex_unlock(&registry_lock);
}

void ibtl_registry_release(struct ibtl_hca *hca)
{
	struct ibtl_hca_name *name = rcu_dereference_protected(hca->name, true);

	mutex_lock(&registry_lock);
	list_del(&hca->registry_node);
	mutex_unlock(&registry_lock);
	kfree_rcu(name, rcu);
	ida_free(&hca_ids, hca->owner.id);
}

/* Every HCA that is listed after this call has at least this serial. */
u64 ibtl_registry_next_serial(void)
{
	u64 serial;

	mutex_lock(&registry_lock);
	serial = next_serial;
	mutex_unlock(&registry_lock);
	return serial;
}

/* Only from ib_core's add and rename, during which the name holds still. */
void ibtl_hca_update_name(struct ibtl_hca *hca)
{
	/* A rename cannot be refused, and this is small. */
	struct ibtl_hca_name *name = kzalloc(sizeof(*name), GFP_KERNEL | __GFP_NOFAIL);

	strscpy_pad(name->text, dev_name(&hca->owner.ibdev->dev), sizeof(name->text));
	mutex_lock(&registry_lock);
	name = rcu_replace_pointer(hca->name, name, lockdep_is_held(&registry_lock));
	mutex_unlock(&registry_lock);
	if (name)
		kfree_rcu(name, rcu);
}

/* In any context. */
void ibtl_hca_name(struct ibtl_hca *hca, char name[IB_DEVICE_NAME_MAX])
{
	rcu_read_lock();
	memcpy(name, rcu_dereference(hca->name)->text, IB_DEVICE_NAME_MAX);
	rcu_read_unlock();
}

void ibtl_hca_escaped_name(struct ibtl_hca *hca, char name[IBTL_HCA_NAME_SIZE])
{
	char raw[IB_DEVICE_NAME_MAX];

	ibtl_hca_name(hca, raw);
	ibtl_escape(name, IBTL_HCA_NAME_SIZE, raw);
}

/* A listed HCA with a reference, or NULL. */
struct ibtl_hca *ibtl_hca_get(u64 guid)
{
	struct ibtl_hca *hca;

	rcu_read_lock();
	hca = ibtl_hca_tryget(ibtl_hca_find_rcu(guid));
	rcu_read_unlock();
	return hca;
}

IBTL_EXPORT_INTERNAL(ibtl_hca_get);

/* Visits the listed HCAs, newest first. @visit runs under registry_lock. */
void ibtl_registry_for_each(void (*visit)(struct ibtl_hca *hca, void *data), void *data)
{
	struct ibtl_hca *hca;

	mutex_lock(&registry_lock);
	list_for_each_entry(hca, &hcas, registry_node)
		if (hca->listed)
			visit(hca, data);
	mutex_unlock(&registry_lock);
}

/* As ibtl_hca_find_rcu(). @dev is not dereferenced. */
struct ibtl_hca *ibtl_hca_of_device_rcu(const struct device *dev)
{
	struct ibtl_hca *hca;

	hash_for_each_possible_rcu(hcas_by_device, hca, device_node, (unsigned long)dev)
		if (hca->attr.hca_dip == dev)
			return hca;
	return NULL;
}

/* 0 unless @dev is a listed HCA's. */
u64 ibtl_device_to_guid(const struct device *dev)
{
	struct ibtl_hca *hca;
	u64 guid;

	rcu_read_lock();
	hca = ibtl_hca_of_device_rcu(dev);
	guid = hca ? hca->guid : 0;
	rcu_read_unlock();
	return guid;
}

bool ibtl_is_client_parent(const struct device *dev)
{
	const char *name;

	if (!dev)
		return false;
	if (ibtl_device_to_guid(dev))
		return true;

	name = dev_name(dev);
	return name && (strstarts(name, "ib") || strstarts(name, "eibnx"));
}

static unsigned int list_hcas(u64 **list, bool only_usable)
{
	unsigned int count, i = 0;
	struct ibtl_hca *hca;

	mutex_lock(&registry_lock);
	count = only_usable ? usable_count : listed_count;
	/* The call has no way to say that it failed, and the list is small. */
	*list = count ? kvmalloc_array(count, sizeof(**list), GFP_KERNEL | __GFP_NOFAIL) : NULL;
	list_for_each_entry(hca, &hcas, registry_node)
		if (hca->listed && (!only_usable || ibtl_hca_is_usable(hca)))
			(*list)[i++] = hca->guid;
	mutex_unlock(&registry_lock);
	return count;
}

uint_t ibt_get_hca_list(ib_guid_t **list)
{
	might_sleep();
	return list ? list_hcas(list, false) : READ_ONCE(listed_count);
}

uint_t ibt_get_usable_hca_list(ib_guid_t **list)
{
	return list ? list_hcas(list, true) : READ_ONCE(usable_count);
}

void ibt_free_hca_list(ib_guid_t *list, uint_t count)
{
	might_sleep();
	kvfree(list);
}

int ibt_hw_is_present(void)
{
	return !!READ_ONCE(listed_count);
}

ib_guid_t ibt_ib_device_to_guid(struct ib_device *ibdev)
{
	return ibdev ? ibtl_device_to_guid(&ibdev->dev) : 0;
}
