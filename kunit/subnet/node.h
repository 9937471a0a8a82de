/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One end of the subnet, as its files share it. There are no packets: a request is carried out at
 * once, by copying between the two queue pairs. What a real device would punish with lost or
 * corrupt data gives a warning, which fails the test.
 */
#ifndef IBTL_SUBNET_NODE_H
#define IBTL_SUBNET_NODE_H

#include <linux/irq_work.h>
#include <linux/xarray.h>
#include <rdma/ib_smi.h>

#include "compat.h"
#include "subnet.h"

#define NODE_PKEYS	64
#define NODE_GIDS	16
#define NODE_MAX_WR	SZ_32K
#define NODE_MAX_SGE	32
#define NODE_MAX_SGE_RD	30
#define NODE_MAX_CQE	SZ_64K
#define NODE_DMA_LKEY	0x100
#define NODE_MAX_MTU	SZ_4K
#define NODE_MAX_HEADER	124
#define NODE_MAX_MODERATION 60000

struct node_completion {
	struct ib_wc wc;
	struct node_qp *sender;		/* whose slots it frees when it is polled; or NULL */
	u32 sends_over;
};

struct node_cq {
	struct ib_cq ibcq;
	struct node_completion *ring;
	u32 first;
	u32 count;
	enum ib_cq_notify_flags armed;
	struct irq_work interrupt;
	u16 moderation_count;
	u16 moderation_usec;
	struct delayed_work moderation;	/* interrupts when that time is over */
};

/* A copy of a send or a receive. */
struct node_request {
	struct list_head node;
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
		struct ib_reg_wr reg;
	};
	u32 number;			/* of a send, from 1 */
	u32 tries;
	u8 header[NODE_MAX_HEADER];	/* for LSO */
	struct ib_sge segments[];
};

struct node_receives {
	struct list_head list;
	u32 count;
	u32 depth;
	u32 max_segments;
};

struct node_srq {
	struct ib_srq ibsrq;
	struct node_receives receives;
	u32 limit;
};

struct node_qp {
	struct ib_qp ibqp;
	struct ib_qp_attr attr;
	bool signals_all;
	bool has_lso;
	bool has_run;			/* it has left RESET before */
	bool has_heard;			/* a request has come in RTR */
	struct node_receives receives;
	struct list_head sends;
	u32 posted;
	u32 polled;			/* sends up to this number have given up their slots */
	struct delayed_work retry;
	struct list_head groups;
};

struct node_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
	u32 queued;			/* sends */
};

/* Memory as one side of a transfer sees it. */
struct node_buffer {
	struct node_qp *qp;
	const struct ib_sge *segments;
	int count;
	u64 offset;
};

struct subnet_node {
	u32 side;
	const struct subnet_model *model;	/* as it was plugged in */
	u32 port;			/* that has the cable */
	struct swhca *hca;		/* wire_lock, and main.c's mutex */
	struct xarray qps;		/* by number; wire_lock to use one */
	struct xarray regions;		/* by the upper bits of the key; likewise */
	bool leaving;			/* wire_lock; it takes no more MADs */
	bool holds_sends;		/* wire_lock */
	bool is_dead;			/* wire_lock */
	struct ib_port_info info;	/* hca->lock; for what ib_core has no field for */
};

/* Guards the queues of both nodes. The wire reads a port's attributes without hca->lock. */
extern spinlock_t wire_lock;
extern struct subnet_node nodes[SUBNET_SIDES];

static inline struct subnet_node *node_of(struct ib_device *ibdev)
{
	return &nodes[ibdev->node_guid == cpu_to_be64(SUBNET_GUID(1))];
}

static inline const struct subnet_model *model_of(struct ib_device *ibdev)
{
	return node_of(ibdev)->model;
}

static inline struct swhca_port *node_port(const struct subnet_node *node)
{
	return &node->hca->ports[node->port];
}

static inline struct node_qp *to_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct node_qp, ibqp);
}

static inline struct node_ah *to_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct node_ah, ibah);
}

/* Each file's share of the verbs. */
extern const struct ib_device_ops node_verbs, node_cq_verbs, node_memory_verbs, node_qp_verbs,
	node_post_verbs;

/* cq.c; under wire_lock */
struct ib_wc node_junk_completion(struct node_qp *qp, const struct node_request *request,
				  enum ib_wc_status status);
void node_complete(struct ib_cq *cq, const struct ib_wc *wc, u32 send_number, bool solicited);
void node_forget_completions(struct node_qp *qp);

/* memory.c; likewise */
bool node_may_access(const struct node_buffer *buffer, int access);
u64 node_buffer_length(const struct node_buffer *buffer);
void node_read(struct node_buffer *from, void *data, size_t len);
void node_write(struct node_buffer *to, const void *data, size_t len);
void node_copy(struct node_buffer *to, struct node_buffer *from, u64 len);
bool node_register(struct node_qp *qp, const struct ib_reg_wr *wr);
bool node_invalidate(struct node_qp *qp, u32 key);

/* offload.c, on packets of IPoIB */
void node_fill_checksums(u8 *packet, u32 len);
bool node_checksums_are_right(u8 *packet, u32 len);
void node_adjust_headers(u8 *packet, u32 len, u32 index, u32 mss);

/* qp.c; under wire_lock */
void node_raise(struct node_qp *qp, enum ib_event_type type);
void node_break(struct node_qp *qp);
bool node_is_in_group(const struct node_qp *qp, const union ib_gid *gid, u16 lid);

/* post.c; likewise, but for the last */
struct node_request *node_peek_receive(struct node_qp *qp);
void node_end_receive(struct node_qp *qp, struct node_request *receive, const struct ib_wc *wc,
		      bool solicited);
void node_serve(struct node_qp *qp);
void node_drop_requests(struct node_qp *qp);
void node_drop_receives(struct node_receives *receives);
void node_retry_work(struct work_struct *work);

/* rc.c; it gives NODE_LATER if the request must wait, and then *@wait_us says how long */
#define NODE_LATER ((enum ib_wc_status)-1)
enum ib_wc_status node_carry_rc(struct node_qp *qp, struct node_request *send, u64 *wait_us);

/* user.c */
void node_offer_user_verbs(struct ib_device *ibdev);
int node_answer_user(struct ib_udata *udata);

/* wire.c; under wire_lock */
struct subnet_node *wire_destination(struct subnet_node *from, u32 qpn,
				     const struct rdma_ah_attr *route);
bool wire_pkeys_match(const struct node_qp *from, u16 index, const struct node_qp *to, u16 *slot);
enum ib_wc_status wire_carry(struct node_qp *qp, const struct ib_ud_wr *wr);

/* sma.c */
int sma_process_mad(struct ib_device *ibdev, int flags, PORT_NUMBER port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index);
void sma_set_link(struct subnet_node *node, bool up);

#endif /* IBTL_SUBNET_NODE_H */
