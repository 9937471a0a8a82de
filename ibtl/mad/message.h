/* SPDX-License-Identifier: GPL-2.0-only */
/* A message. It is its holder's, or while busy ibmf's, and needs no lock. */
#ifndef IBTL_MAD_MESSAGE_H
#define IBTL_MAD_MESSAGE_H

#include "hca/roce.h"
#include "mad/client.h"

/* What the receive buffers point into: ib_mad's buffer, or a copy of several. */
struct mad_received {
	struct ib_mad_recv_wc *wc;
	void *joined;
};

struct mad_transaction {
	ibmf_msg_cb_t cb;
	void *arg;
	struct completion *done;	/* in place of a callback */
	u32 flags;
	int reply_status;
	__be64 own_tid;			/* to show in the reply */

	struct hlist_node node;		/* in client->sent, whose lock guards these */
	struct ib_mad_hdr hdr;		/* as sent */
	struct ibmf_route route;
};

struct mad_message {
	struct ibmf_msg public;
	struct mad_client *client;	/* cannot unregister while this exists */
	struct list_head node;		/* in client->message_list */
	unsigned long busy;		/* bit 0 */
	u32 charge;			/* its part of client->unsolicited */
	struct mad_received received;
	struct mad_transaction sent;

	struct work_struct work;
	void (*call)(struct mad_message *msg);
	refcount_t memory;		/* its holder's, and each work item's */
};

/* Where a class keeps its own header. Its data follows. */
struct mad_layout {
	u8 hdr_offset;
	u8 hdr_len;
};

/* message.c */
int mad_messages_init(void);
void mad_messages_exit(void);
struct mad_layout mad_layout_of(u8 mgmt_class);
struct mad_message *mad_message_create(struct mad_client *client, gfp_t gfp);
void mad_message_destroy(struct mad_message *msg);
void mad_destroy_messages(struct mad_client *client);
void mad_cancel_outcomes_in(struct mad_client *client, const struct module *mod);
void mad_message_put(struct mad_message *msg);
struct mad_message *mad_message_of(ibmf_handle_t hdl, struct ibmf_msg *public);
void mad_received_free(struct mad_received *received);

/* Makes the message busy, unless it is. */
static inline bool mad_message_claim(struct mad_message *msg)
{
	return !test_and_set_bit_lock(0, &msg->busy);
}

static inline void mad_message_release(struct mad_message *msg)
{
	clear_bit_unlock(0, &msg->busy);
}

/* route.c */
int mad_route_from_address(struct mad_client *client, const struct ibmf_msg *msg, bool answered,
			   struct ibmf_route *route);
int mad_route_to_sender(struct ib_mad_agent *agent, const struct ib_mad_recv_wc *wc,
			struct ibmf_route *route, union ib_gid *own_gid);
void mad_address_of_sender(struct mad_client *client, struct ibmf_msg *msg,
			   const union ib_gid *own_gid);
struct ib_ah *mad_create_ah(struct ib_mad_agent *agent, const struct ibmf_route *route);

/* pack.c */
struct ib_mad_send_buf *mad_pack(struct ib_mad_agent *agent, const struct ibmf_msg_bufs *bufs,
				 const struct ibmf_route *route, u32 flags);

/* send.c */
void mad_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

/* receive.c */
void mad_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		      struct ib_mad_recv_wc *wc);

/* callback.c */
void mad_deliver_unsolicited(struct mad_message *msg);
void mad_deliver_outcome(struct mad_message *msg);

#endif /* IBTL_MAD_MESSAGE_H */
