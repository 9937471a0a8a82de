/* SPDX-License-Identifier: GPL-2.0-only */
/* The real drivers that the subnet's HCAs can stand for. Each rule was read in Linux 6.12. */
#ifndef IBTL_SUBNET_MODEL_H
#define IBTL_SUBNET_MODEL_H

#include <rdma/ib_verbs.h>

struct subnet_model {
	const char *name;
	enum rdma_driver_id id;
	bool is_roce;
	bool first_port_is_dead;	/* the cable is in port 2, and port 1 serves no queue */

	u32 max_pages;			/* as advertised; 0 without fast registration */
	u32 safe_pages;			/* a longer list fails the test; 0 for any */
	u64 page_sizes;			/* another fails the test */
	u32 offset_alignment;		/* of the offset into a scatterlist; 0 for any */
	bool has_fixed_page_size;	/* it reads every list as the kernel's pages */
	bool keeps_first_iova;		/* a region whose address was changed fails the test */
	bool registers_silently;	/* without IB_SEND_SIGNALED, whatever the queue pair says */
	bool key_0_opens_all;
	bool ignores_qp_rights;

	enum ib_atomic_cap atomics;
	bool refuses_atomic_requests;
	bool has_no_ud;
	bool rounds_in_bytes;		/* and grants the slack */
	u32 overfill;			/* it takes so many times the sends that it granted; or 0 */
	bool blames_first_request;	/* of a chain, for a full send queue */
	bool einval_when_full;		/* for receives */
	bool keeps_completions;		/* of a queue pair that is destroyed or reset */
	bool cannot_restart;		/* it refuses INIT after RESET */
	bool fails_when_dead;		/* even the steps to ERR and RESET */
	bool ud_lacks_grh_flag;
	bool gsi_length_lacks_grh;

	bool has_offloads;		/* checksums, LSO and the moderation of interrupts */
	bool checksum_needs_lso;	/* and on RoCE it refuses a queue pair for LSO */
	bool lso_lacks_opcode;		/* its completion keeps the one that the caller had there */
	bool lso_lacks_room;		/* a request must fit the room for inline data */
	bool dma_key_is_per_pd;
};

/* The first stands for none, and is as kind as a device can be. The list ends with no name. */
extern const struct subnet_model subnet_models[];

/* NULL if there is none of that name. */
const struct subnet_model *subnet_find_model(const char *name);

#endif /* IBTL_SUBNET_MODEL_H */
