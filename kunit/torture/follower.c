// SPDX-License-Identifier: GPL-2.0-only
/* The managed clients and the watches of the churn. */

#include <linux/jhash.h>

#include "churn.h"

#define MAX_SOURCES (NDEVICES * NPORTS * NGIDS)

/* Its LID and MTU follow from one version, at which the port was active. */
static void check_source(struct churn *churn, const struct ibt_source *source)
{
	u32 device = device_of(source->hca_guid);
	u16 version = source->lid - lid_at(0);

	CHECK(churn, active_at(device, source->port, version));
	CHECK(churn, source->mtu == ib_mtu_enum_to_int(mtu_at(version)));
	CHECK(churn, source->gid.gid_guid == gid_at(device, source->port, (u16)source->gid.gid_guid,
						    source->gid_index));
	CHECK(churn, source->pkey == IB_PKEY_DEFAULT_FULL && source->pkey_index);
}

/* In any context. */
void check_best_source(struct churn *churn)
{
	struct ibt_source best;
	uint_t count;

	if (CHECK(churn, !ibt_get_sources(NULL, &best, 1, &count)) && count)
		check_source(churn, &best);
}

static u32 digest(const struct ibt_source *sources, uint_t count)
{
	return jhash(sources, count * sizeof(*sources), count);
}

static void on_sources(void *priv, const struct ibt_source *sources, uint_t count)
{
	struct follower *follower = priv;
	uint_t i;

	CHECK(follower->churn, atomic_inc_return(&follower->in_handler) == 1);
	for (i = 0; i < count; i++)
		check_source(follower->churn, &sources[i]);
	cond_resched();
	WRITE_ONCE(follower->digest, digest(sources, count));
	atomic_inc(&follower->churn->tallies[LISTS]);
	atomic_dec(&follower->in_handler);
}

static void take_turn(struct follower *follower, ibt_hca_hdl_t hca, bool before, bool after)
{
	u32 device = device_of(ibt_hca_handle_to_guid(hca));
	struct ibt_port_ext ext;

	CHECK(follower->churn, !test_and_set_bit(device, &follower->in_callback));
	CHECK(follower->churn, test_bit(device, &follower->added) == before);
	cond_resched();
	CHECK(follower->churn, !ibt_query_port_ext(hca, 1, &ext));
	assign_bit(device, &follower->added, after);
	clear_bit(device, &follower->in_callback);
}

static int on_add(void *priv, ibt_hca_hdl_t hca)
{
	take_turn(priv, hca, false, true);
	return 0;
}

static void on_remove(void *priv, ibt_hca_hdl_t hca)
{
	take_turn(priv, hca, true, false);
}

static void on_port_change(void *priv, ibt_hca_hdl_t hca, u32 port, ibt_async_code_t code,
			   ibt_port_change_t changes)
{
	take_turn(priv, hca, true, true);
}

static const struct ibt_managed_client follower_client = {
	.name = "follower",
	.add = on_add,
	.remove = on_remove,
	.port_change = on_port_change,
};

void follower_leave(struct follower *follower)
{
	ibt_unwatch_sources(follower->watch);
	ibt_unregister_client(follower->clnt);
	CHECK(follower->churn, !follower->added && !atomic_read(&follower->in_handler));
}

void follower_rejoin(struct follower *follower)
{
	mutex_lock(&follower->life);
	follower_leave(follower);
	CHECK(follower->churn, !ibt_register_client(&follower_client, follower, &follower->clnt));
	CHECK(follower->churn, test_bit(0, &follower->added));
	CHECK(follower->churn, !ibt_watch_sources(NULL, on_sources, follower, &follower->watch));
	mutex_unlock(&follower->life);
}

/* When all is at rest. */
bool follower_is_true(struct follower *follower)
{
	static struct ibt_source sources[MAX_SOURCES];
	uint_t device, count;

	for (device = 0; device < NDEVICES; device++)
		if (test_bit(device, &follower->added) != !!follower->churn->devices[device].hca)
			return false;
	return !ibt_get_sources(NULL, sources, MAX_SOURCES, &count) &&
	       READ_ONCE(follower->digest) == digest(sources, count);
}

void follower_init(struct follower *follower, struct churn *churn)
{
	follower->churn = churn;
	mutex_init(&follower->life);
	follower_rejoin(follower);
}
