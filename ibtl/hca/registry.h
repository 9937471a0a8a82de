/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_HCA_REGISTRY_H
#define IBTL_HCA_REGISTRY_H

#include <linux/hashtable.h>

#include "hca/hca.h"

/* Few chains are longer than one with 640 HCAs. */
#define IBTL_GUID_HASH_BITS 12

extern DECLARE_HASHTABLE(ibtl_hcas_by_guid, IBTL_GUID_HASH_BITS);
extern struct list_head ibtl_listed_hcas;

#define ibtl_for_each_hca_rcu(hca) list_for_each_entry_rcu(hca, &ibtl_listed_hcas, listed_node)

int ibtl_registry_reserve(struct ibtl_hca *hca);
void ibtl_registry_list(struct ibtl_hca *hca);
void ibtl_registry_unlist(struct ibtl_hca *hca);
void ibtl_registry_release(struct ibtl_hca *hca);
u64 ibtl_registry_next_serial(void);
void ibtl_registry_for_each(void (*visit)(struct ibtl_hca *hca, void *data), void *data);

void ibtl_hca_update_name(struct ibtl_hca *hca);
void ibtl_hca_name(struct ibtl_hca *hca, char name[IB_DEVICE_NAME_MAX]);
void ibtl_hca_escaped_name(struct ibtl_hca *hca, char name[IBTL_HCA_NAME_SIZE]);

struct ibtl_hca *ibtl_hca_get(u64 guid);
struct ibtl_hca *ibtl_hca_of_device_rcu(const struct device *dev);
u64 ibtl_device_to_guid(const struct device *dev);
bool ibtl_is_client_parent(const struct device *dev);

/* Takes no reference: the result is good until the caller's RCU read-side section ends. */
static inline struct ibtl_hca *ibtl_hca_find_rcu(u64 guid)
{
	struct ibtl_hca *hca;

	hash_for_each_possible_rcu(ibtl_hcas_by_guid, hca, guid_node, guid)
		if (hca->guid == guid)
			return hca;
	return NULL;
}

#endif /* IBTL_HCA_REGISTRY_H */
