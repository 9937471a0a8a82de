/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IBTL_VERBS_CHANNEL_H
#define IBTL_VERBS_CHANNEL_H

#include <linux/hashtable.h>

#include "verbs/address.h"
#include "verbs/cq.h"
#include "verbs/history.h"
#include "verbs/queue.h"

struct ibtl_srq {
	struct ibtl_resource res;
	struct ib_srq *ibsrq;
	struct ibtl_pd *pd;
	struct ibtl_queue queue;
	bool is_broken;			/* set for good by its event */
};

struct ibtl_dest {
	struct ibtl_resource res;
	struct ibt_ud_dest public;
	struct ibtl_pd *pd;
	struct ibtl_address __rcu *address;	/* a reference, or NULL; res.lock to write */
	struct ibt_adds_vect vector;		/* res.lock */
};

enum ibtl_connection_state {
	IBTL_UNCONNECTED,
	IBTL_CONNECTING,	/* it cannot be freed */
	IBTL_CONNECTED,		/* nor flushed */
	IBTL_DISCONNECTED,
};

struct ibtl_channel {
	struct ibtl_resource res;

	/* These never change. */
	struct ib_qp *qp;
	u32 qpn;
	u8 transport;
	bool has_checksums;
	u32 flags;			/* ibt_attr_flags_t */
	struct ibtl_pd *pd;
	struct ibtl_cq *send_cq;
	struct ibtl_cq *recv_cq;
	struct ibtl_srq *srq;		/* or NULL */
	struct ibtl_queue sends;
	struct ibtl_queue receives;	/* zero with an SRQ */
	struct ibtl_send_history *history;	/* UD only */
	struct hlist_node qp_node;

	/* As ibtl last set or saw them; res.lock to write. Drivers report some of them badly. */
	enum ib_qp_state state;
	u32 control;			/* ibt_cep_flags_t */
	u32 qkey;
	struct ibt_cep_path path;	/* on UD, the port and the P_Key alone */
	struct ibt_cep_path alt_path;
	bool on_roce;			/* its port is */
	struct list_head groups;	/* that it is attached to */
	bool armed;			/* the device may migrate to @alt_path */

	/* ibtl_cm.ko's; owner->lock */
	enum ibtl_connection_state connection_state;
	u32 connection;			/* its number, which may outlast it; or 0 */

	struct mutex cm_lock;		/* the CM keeps it while it uses its pointer */
	void *cm_priv;			/* cm_lock to write */
	wait_queue_head_t cm_gone;
};

static inline struct ibtl_dest *ibtl_dest_of(struct ibt_ud_dest *public)
{
	return public ? container_of(public, struct ibtl_dest, public) : NULL;
}

/* channel.c */
#define IBTL_QP_HASH_BITS 12
extern DECLARE_HASHTABLE(ibtl_channels_by_qp, IBTL_QP_HASH_BITS);
void ibtl_channel_sizes(const struct ibtl_channel *chan, struct ibt_chan_sizes *sizes);

/* The queue pair may have been destroyed since the poll, so @qp is not dereferenced. */
static __always_inline struct ibtl_channel *ibtl_channel_of_qp_rcu(const struct ib_qp *qp,
								   const struct ibtl_cq *cq)
{
	struct ibtl_channel *chan;

	hash_for_each_possible_rcu(ibtl_channels_by_qp, chan, qp_node, (unsigned long)qp)
		if (chan->qp == qp && (chan->recv_cq == cq || chan->send_cq == cq))
			return chan;
	return NULL;
}

/* connect.c */
enum ibtl_connection_state ibtl_channel_connection(struct ibtl_channel *chan, u32 *connection);
ibt_status_t ibtl_channel_claim(struct ibtl_channel *chan, u32 connection, u32 port,
				u16 pkey_index);
void ibtl_channel_set_connection_state(struct ibtl_channel *chan, enum ibtl_connection_state state);
ibt_status_t ibtl_channel_connect(struct ibtl_channel *chan, struct ib_qp_attr *attr);
void ibtl_channel_break(struct ibtl_channel *chan);
ibt_status_t ibtl_channel_check_recycling(struct ibtl_channel *chan, u8 transport, u32 port);
ibt_status_t ibtl_channel_recycle_rc(struct ibtl_channel *chan, u32 control, u32 port);

/* modify_qp.c; inside the resource, or while it is being made */
ibt_status_t ibtl_channel_query(struct ibtl_channel *chan, struct ib_qp_attr *attr, int mask);
ibt_status_t ibtl_channel_initialize(struct ibtl_channel *chan, const struct ibt_qp_info *info);
ibt_status_t ibtl_channel_update_state(struct ibtl_channel *chan);
ibt_status_t ibtl_channel_move(struct ibtl_channel *chan, enum ib_qp_state to);
ibt_status_t ibtl_channel_flush(struct ibtl_channel *chan);

/* multicast.c; likewise */
int ibtl_channel_detach_all(struct ibtl_channel *chan);

/* qp_attr.c; likewise */
ibt_status_t ibtl_channel_transition(struct ibtl_channel *chan, enum ib_qp_state to, u32 flags,
				     const struct ibt_qp_info *info);
ibt_status_t ibtl_channel_apply(struct ibtl_channel *chan, const struct ib_qp_attr *attr);
void ibtl_channel_migrated(struct ibtl_channel *chan);

/* send.c */
bool ibtl_send_queue_init(struct ibtl_channel *chan, u32 depth, u32 max_segments);

#endif /* IBTL_VERBS_CHANNEL_H */
