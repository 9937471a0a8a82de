/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A software HCA whose "hardware" is plain memory. It registers with the real
 * ib_core, so events take the path that a driver's do. It has no verbs;
 * ../subnet adds them.
 *
 * Change a field, then call swhca_event(); leave that out to lose the event.
 */
#ifndef IBTL_SWHCA_H
#define IBTL_SWHCA_H

#include <linux/wait.h>
#include <rdma/ib_verbs.h>

#define SWHCA_PREFIX 0xfe80000000000000ULL

enum swhca_link { SWHCA_IB, SWHCA_OPA, SWHCA_ROCE, SWHCA_IWARP, SWHCA_OTHER };

struct swhca_config {
	u64 guid;
	u32 nports;
	const enum swhca_link *links;	/* one a port; NULL for InfiniBand throughout */
	u16 npkeys;
	u16 ngids;
};

/*
 * It starts active, with LID 0x10 plus its number, P_Key 0xffff in slot 0, and
 * the HCA's GUID plus its number in GID slot 0. ib_core fills a RoCE GID table.
 */
struct swhca_port {
	enum swhca_link link;
	struct ib_port_attr attr;
	u16 *pkeys;
	union ib_gid *gids;
	struct net_device *ndev;	/* RoCE and iWARP */
	int query_error;
	unsigned int spared_queries;	/* so many more work in spite of query_error */
	int gid_error;
	int modify_error;
	atomic_t queries;		/* that have begun */
	atomic_t stalled_queries;
};

struct swhca {
	struct ib_device ibdev;
	struct mutex lock;		/* hold it to change several fields at once */
	struct ib_device_attr attr;	/* read once, at registration */
	struct swhca_port *ports;	/* from 1 */
	u32 nports;
	bool registered;
	struct device *dma_device;	/* or NULL, and then DMA addresses are the kernel's */

	bool ignores_caps;		/* modify_port reports success and does nothing */
	bool ignores_qkey_reset;
	int modify_device_error;
	bool stalled;			/* see swhca_stall() */
	wait_queue_head_t resumed;

	/* Runs when ib_core has made its own queries, just before it tells its clients. */
	void (*before_clients)(struct swhca *hca);
};

struct swhca *swhca_alloc(const struct swhca_config *config);
int swhca_register(struct swhca *hca);
void swhca_unregister(struct swhca *hca);
void swhca_free(struct swhca *hca);

void swhca_set_gid(struct swhca *hca, u32 port, u16 index, u64 prefix, u64 guid);
void swhca_event(struct swhca *hca, u32 port, enum ib_event_type type);
void swhca_stall(struct swhca *hca, bool stalled);

#endif /* IBTL_SWHCA_H */
