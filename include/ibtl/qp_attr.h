/* SPDX-License-Identifier: GPL-2.0-only */
/* What channels and queue pairs have in common. They are one thing under two names. */
#ifndef _IBTL_QP_ATTR_H
#define _IBTL_QP_ATTR_H

#include <ibtl/address.h>

typedef enum {
	IBT_ALL_SIGNALED	= 0,
	IBT_WR_SIGNALED		= 0x1,
	IBT_FAST_REG_RES_LKEY	= 0x2,
	IBT_USES_LSO		= 0x4,
} ibt_attr_flags_t;

typedef enum {
	IBT_CEP_NO_FLAGS	= 0,
	IBT_CEP_RDMA_RD		= 0x1,
	IBT_CEP_RDMA_WR		= 0x2,
	IBT_CEP_ATOMIC		= 0x4,
} ibt_cep_flags_t;

typedef enum {
	IBT_STATE_RESET		= 0,
	IBT_STATE_INIT		= 1,
	IBT_STATE_RTR		= 2,
	IBT_STATE_RTS		= 3,
	IBT_STATE_SQD		= 4,
	IBT_STATE_SQE		= 5,
	IBT_STATE_ERROR		= 6,
	IBT_STATE_SQDRAIN	= 7,
	IBT_STATE_NUM		= 8,
} ibt_cep_state_t;

typedef enum {
	IBT_STATE_NOT_SUPPORTED	= 0,
	IBT_STATE_MIGRATED	= 1,
	IBT_STATE_REARMED	= 2,
	IBT_STATE_ARMED		= 3,
} ibt_cep_cmstate_t;

typedef enum {
	IBT_RNR_NO_RETRY	= 0,
	IBT_RNR_RETRY_1		= 1,
	IBT_RNR_RETRY_2		= 2,
	IBT_RNR_RETRY_3		= 3,
	IBT_RNR_RETRY_4		= 4,
	IBT_RNR_RETRY_5		= 5,
	IBT_RNR_RETRY_6		= 6,
	IBT_RNR_INFINITE_RETRY	= 7,
} ibt_rnr_retry_cnt_t;

typedef enum {
	IBT_RNR_NAK_655ms	= 0,
	IBT_RNR_NAK_10us	= 1,
	IBT_RNR_NAK_20us	= 2,
	IBT_RNR_NAK_30us	= 3,
	IBT_RNR_NAK_40us	= 4,
	IBT_RNR_NAK_60us	= 5,
	IBT_RNR_NAK_80us	= 6,
	IBT_RNR_NAK_120us	= 7,
	IBT_RNR_NAK_160us	= 8,
	IBT_RNR_NAK_240us	= 9,
	IBT_RNR_NAK_320us	= 10,
	IBT_RNR_NAK_480us	= 11,
	IBT_RNR_NAK_640us	= 12,
	IBT_RNR_NAK_960us	= 13,
	IBT_RNR_NAK_1280us	= 14,
	IBT_RNR_NAK_1920us	= 15,
	IBT_RNR_NAK_2560us	= 16,
	IBT_RNR_NAK_3840us	= 17,
	IBT_RNR_NAK_5120us	= 18,
	IBT_RNR_NAK_7680us	= 19,
	IBT_RNR_NAK_10ms	= 20,
	IBT_RNR_NAK_15ms	= 21,
	IBT_RNR_NAK_20ms	= 22,
	IBT_RNR_NAK_31ms	= 23,
	IBT_RNR_NAK_41ms	= 24,
	IBT_RNR_NAK_61ms	= 25,
	IBT_RNR_NAK_82ms	= 26,
	IBT_RNR_NAK_123ms	= 27,
	IBT_RNR_NAK_164ms	= 28,
	IBT_RNR_NAK_246ms	= 29,
	IBT_RNR_NAK_328ms	= 30,
	IBT_RNR_NAK_492ms	= 31,
} ibt_rnr_nak_time_t;

/**
 * struct ibt_chan_sizes - the size of a channel; a 0 is raised to 1
 * @cs_sq: the requests of its send queue
 * @cs_rq: those of its receive queue; ignored with an SRQ
 * @cs_sq_sgl: the segments of a send request, up to %IBT_MAX_SGL
 * @cs_rq_sgl: those of a receive request, likewise; ignored with an SRQ
 * @cs_inline: ignored, and 0 in results
 */
struct ibt_chan_sizes {
	uint_t cs_sq;
	uint_t cs_rq;
	uint_t cs_sq_sgl;
	uint_t cs_rq_sgl;
	uint_t cs_inline;
};

typedef struct ibt_chan_sizes ibt_chan_sizes_t;

#endif /* _IBTL_QP_ATTR_H */
