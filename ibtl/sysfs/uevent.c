// SPDX-License-Identifier: GPL-2.0-only
/* Tells udev what happened to an HCA. */

#include <linux/kobject.h>

#include "sysfs/view.h"

struct word {
	u32 bit;
	const char *text;
};

/* No word is part of another, so that a udev rule can match one with a pattern. */
static const struct word event_words[] = {
	{ IBT_ERROR_LOCAL_CATASTROPHIC, "catastrophic" },
	{ IBT_ERROR_PORT_DOWN, "down" },
	{ IBT_EVENT_PORT_UP, "up" },
	{ IBT_CLNT_REREG_EVENT, "reregister" },
	{}
};

static const struct word change_words[] = {
	{ IBTL_CHANGE_NAME, "name" },
	{ IBTL_CHANGE_STATE, "state" },
	{ IBTL_CHANGE_STALE, "stale" },
	{ IBTL_CHANGE_RATE, "rate" },
	{ IBT_PORT_CHANGE_SGID, "sgid" },
	{ IBT_PORT_CHANGE_PKEY, "pkey" },
	{ IBT_PORT_CHANGE_LID, "base_lid" },
	{ IBT_PORT_CHANGE_MTU, "mtu" },
	{ IBT_PORT_CHANGE_SM_LID, "sm_lid" },
	{ IBT_PORT_CHANGE_SM_SL, "sm_sl" },
	{ IBT_PORT_CHANGE_SUB_TIMEOUT, "subnet_timeout" },
	{ IBT_PORT_CHANGE_SM_FLAG, "sm_flag" },
	{ IBT_PORT_CHANGE_REREG, "rereg_flag" },
	{}
};

/* Returns whether there was a word to say. */
static bool spell(char *buf, size_t size, const char *key, const struct word *word, u32 bits)
{
	size_t len = scnprintf(buf, size, "%s=", key);
	bool any = false;

	for (; word->text; word++) {
		if (bits & word->bit) {
			len += scnprintf(buf + len, size - len, "%s%s", any ? " " : "", word->text);
			any = true;
		}
	}
	return any;
}

void ibtl_send_uevent(struct device *dev, struct ibtl_hca *hca,
		      const struct ibtl_port_update *update)
{
	char events[48], changes[128], number[24], state[24];
	struct ibtl_port *port = ibtl_hca_port(hca, update->port);
	char *env[5] = {}, **next = env;

	if (spell(events, sizeof(events), "IBTL_EVENTS", event_words, update->events))
		*next++ = events;
	if (spell(changes, sizeof(changes), "IBTL_CHANGES", change_words,
		  update->changes | update->other_changes))
		*next++ = changes;
	if (port) {
		snprintf(number, sizeof(number), "IBTL_PORT=%u", port->num);
		rcu_read_lock();
		snprintf(state, sizeof(state), "IBTL_STATE=%s",
			 ibtl_state_name(ibtl_port_snapshot(port)));
		rcu_read_unlock();
		*next++ = number;
		*next++ = state;
	}
	kobject_uevent_env(&dev->kobj, KOBJ_CHANGE, env);
}

/* What a rule would have heard if each port had come to its state after the HCA's arrival. */
void ibtl_send_port_states(struct device *dev, struct ibtl_hca *hca)
{
	struct ibtl_port_update update = { .other_changes = IBTL_CHANGE_STATE };
	struct ibtl_port *port;

	ibtl_for_each_port(port, hca) {
		bool active;

		rcu_read_lock();
		active = ibtl_snapshot_active(ibtl_port_snapshot(port));
		rcu_read_unlock();

		update.port = port->num;
		update.events = active ? IBT_EVENT_PORT_UP : 0;
		ibtl_send_uevent(dev, hca, &update);
	}
}
