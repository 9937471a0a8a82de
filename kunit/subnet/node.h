/* SPDX-License-Identifier: GPL-2.0-only */
/* One end of the subnet, as its files share it. */
#ifndef IBTL_SUBNET_NODE_H
#define IBTL_SUBNET_NODE_H

#include <linux/kfifo.h>
#include <rdma/ib_smi.h>

#include "subnet.h"

#define NODE_PORT	1
#define NODE_PKEYS	64
#define NODE_GIDS	16

struct node_cq {
	struct ib_cq ibcq;
	DECLARE_KFIFO_PTR(entries, struct ib_wc);
	bool armed;
};

struct node_receive {
	struct ib_cqe *cqe;
	void *buffer;
};

struct node_qp {
	struct ib_qp ibqp;
	DECLARE_KFIFO_PTR(receives, struct node_receive);
};

struct node_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

struct subnet_node {
	u32 side;
	struct swhca *hca;		/* wire_lock, and main.c's mutex */
	struct node_qp *qps[2];		/* wire_lock */
	bool leaving;			/* wire_lock; it takes no more MADs */
	struct ib_port_info info;	/* hca->lock; for what ib_core has no field for */
};

/* Guards the queues of both nodes. The wire reads a port's attributes without hca->lock. */
extern spinlock_t wire_lock;
extern struct subnet_node nodes[SUBNET_SIDES];

static inline struct subnet_node *node_of(struct ib_device *ibdev)
{
	return &nodes[ibdev->node_guid == cpu_to_be64(SUBNET_GUID(1))];
}

static inline struct swhca_port *node_port(const struct subnet_node *node)
{
	return &node->hca->ports[NODE_PORT];
}

/* verbs.c */
extern const struct ib_device_ops node_verbs;
void node_complete(struct ib_cq *cq, const struct ib_wc *wc);

/* user.c */
void node_offer_user_verbs(struct ib_device *ibdev);
int node_answer_user(struct ib_udata *udata);

/* wire.c */
void wire_carry(struct subnet_node *from, u32 qpn, const struct ib_ud_wr *wr);

/* sma.c */
int sma_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index);
void sma_set_link(struct subnet_node *node, bool up);

#endif /* IBTL_SUBNET_NODE_H */
