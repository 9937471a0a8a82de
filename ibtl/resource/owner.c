// SPDX-License-Identifier: GPL-2.0-only
/* All the resources of one client on one HCA. */

#include "resource/resource.h"

const char *const ibtl_kind_names[IBTL_NKINDS] = {
	[IBTL_PD] = "pd",
	[IBTL_CQ] = "cq",
	[IBTL_MR] = "mr",
	[IBTL_SRQ] = "srq",
	[IBTL_UD_DEST] = "ud_dest",
	[IBTL_CHANNEL] = "channel",
};

/* @owner is zeroed. @name must last until @release has run, which may be in any context. */
void ibtl_owner_init(struct ibtl_owner *owner, struct ibtl_hca *hca, const char *name,
		     void (*release)(struct kref *ref))
{
	owner->hca = hca;
	owner->guid = hca->guid;
	owner->name = name;
	owner->release = release;
	ibtl_callback_init(&owner->events, NULL, "event handler", name);
	kref_init(&owner->ref);
	init_rwsem(&owner->device_rwsem);
	spin_lock_init(&owner->lock);
	INIT_LIST_HEAD(&owner->resources);
	spin_lock_init(&owner->mappings_lock);
	INIT_LIST_HEAD(&owner->mappings);
}

void ibtl_owner_put(struct ibtl_owner *owner)
{
	kref_put(&owner->ref, owner->release);
}

bool ibtl_owner_is_empty(struct ibtl_owner *owner)
{
	bool empty;

	spin_lock(&owner->lock);
	empty = list_empty(&owner->resources);
	spin_unlock(&owner->lock);
	return empty && !ibtl_owner_has_mappings(owner);
}

static void log_counts(const struct ibtl_owner *owner, const char *what)
{
	int kind;

	lockdep_assert_held(&owner->lock);

	for (kind = 0; kind < IBTL_NKINDS; kind++)
		if (owner->counts[kind])
			pr_warn("client '%s' %s %016llx with %s=%u\n", owner->name, what,
				owner->guid, ibtl_kind_names[kind], owner->counts[kind]);
}

/* Lets no more resources be made. If a driver's object is left, it logs that and fails. */
bool ibtl_owner_close(struct ibtl_owner *owner)
{
	bool had_ended, closed;

	spin_lock(&owner->lock);
	had_ended = owner->ended;
	closed = had_ended || list_empty(&owner->resources);
	if (closed)
		WRITE_ONCE(owner->ended, true);
	else
		log_counts(owner, "cannot close");
	spin_unlock(&owner->lock);

	/* Else a removal does it, when it has destroyed the channels. */
	if (closed && !had_ended)
		ibtl_owner_end_mappings(owner);
	return closed;
}

static void destroy_in_order(struct ibtl_owner *owner)
{
	struct ibtl_resource *res;
	int kind;

	list_for_each_entry(res, &owner->resources, node)
		WRITE_ONCE(res->usable, false);
	synchronize_rcu();

	for (kind = IBTL_NKINDS; kind--;)
		list_for_each_entry(res, &owner->resources, node)
			if (res->ops->kind == kind && res->ops->destroy(res))
				ibtl_resource_leak(res);
}

/*
 * Destroys the driver's objects, and lets no more be made. It waits for calls in flight, but for no
 * handler. The resources stay, so that the client's handles are safe to use.
 */
void ibtl_owner_destroy_objects(struct ibtl_owner *owner)
{
	bool any;

	down_write(&owner->device_rwsem);
	spin_lock(&owner->lock);
	any = !owner->ended && !list_empty(&owner->resources);
	if (any)
		log_counts(owner, "leaves");
	WRITE_ONCE(owner->ended, true);
	spin_unlock(&owner->lock);

	if (any)
		destroy_in_order(owner);
	ibtl_owner_end_mappings(owner);
	up_write(&owner->device_rwsem);
}

static struct ibtl_resource *first_resource(struct ibtl_owner *owner)
{
	struct ibtl_resource *res;

	spin_lock(&owner->lock);
	res = list_first_entry_or_null(&owner->resources, struct ibtl_resource, node);
	spin_unlock(&owner->lock);
	return res;
}

/* The objects have ended, and the client has gone. */
void ibtl_owner_free_resources(struct ibtl_owner *owner)
{
	struct ibtl_resource *res;

	while ((res = first_resource(owner)))
		ibtl_resource_free(res);
	ibtl_owner_free_mappings(owner);
}
