/* SPDX-License-Identifier: GPL-2.0-only */
/* The same connected pair of RC queue pairs twice: through ibtl, and through ib_core alone. */
#ifndef IBTL_BENCH_PAIR_H
#define IBTL_BENCH_PAIR_H

#include "bench.h"
#include "pingpong/endpoint.h"

#define BATCH		16
#define MAX_MESSAGE	SZ_32K

enum pair_cq { SENDS, RECEIVES };

/* Each side is 0 or 1. A message goes from the side's first buffer into the other's second. */
struct pair_ops {
	/* Builds the requests beforehand, so that only the calls are timed. */
	void (*prepare)(void *pair, int side, u32 count, u32 len);
	bool (*post_send)(void *pair, int side, u32 count);
	bool (*post_recv)(void *pair, int side, u32 count);
	/* Returns the count; the completions wait for verify(). */
	int (*poll)(void *pair, int side, enum pair_cq cq, u32 count);
	bool (*verify)(void *pair, enum pair_cq cq, u32 count, u32 len);
	/* The handler runs on a workqueue, and completes the pair's woken. */
	bool (*arm)(void *pair, int side);
};

/* What both kinds start with. */
struct pair {
	const struct pair_ops *ops;
	struct completion woken;
	struct ib_device *devices[2];
	u8 *buffers[2];			/* two of MAX_MESSAGE each */
	u64 mapped[2];
};

/* traffic.c */
bool pair_map(struct pair *pair, int side, struct ib_device *ibdev);
void pair_unmap(struct pair *pair, int side);

/* These give NULL on failure. The native one takes its devices and addresses from the other. */
struct pair *ibtl_pair_create(struct bench *bench, struct endpoint **ends);
void ibtl_pair_destroy(struct pair *pair);
struct pair *native_pair_create(const struct endpoint *ends);
bool native_pair_register(struct pair *pair, void *start, size_t len);
void native_pair_destroy(struct pair *pair);

#endif /* IBTL_BENCH_PAIR_H */
