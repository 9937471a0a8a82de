// SPDX-License-Identifier: GPL-2.0-only
/* The libibverbs side of protocol.h: ibv_peer DEVICE FILE. It shares no code with ibtl. */

#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <infiniband/verbs.h>

#include "../modules/protocol.h"

#define GRH 40
#define ALL_ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
		    IBV_ACCESS_REMOTE_ATOMIC)
#define REQUIRE(right) ((right) ? (void)0 : err(1, "line %d: not so: %s", __LINE__, #right))

static union {
	__u8 bytes[PEER_BUFFER];
	__u64 words[PEER_BUFFER / 8];
} buffer;

static struct ibv_cq *send_cq, *recv_cq;
static struct ibv_qp *rc, *ud;
static struct peer_card peer;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_ah *ah;

static struct ibv_qp *make_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init = {
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.cap = { 4, 4, 1, 1 },
		.qp_type = type,
		.sq_sig_all = 1,
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &init);

	REQUIRE(qp);
	return qp;
}

static void set_up(const char *name, struct peer_card *card)
{
	struct ibv_device **device = ibv_get_device_list(NULL);
	struct ibv_context *context;
	union ibv_gid gid;

	while (device && *device && strcmp(ibv_get_device_name(*device), name))
		device++;
	REQUIRE(device && *device);
	context = ibv_open_device(*device);
	REQUIRE(context && !ibv_query_gid(context, 1, 0, &gid));
	pd = ibv_alloc_pd(context);
	send_cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	recv_cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	REQUIRE(pd && send_cq && recv_cq);
	mr = ibv_reg_mr(pd, &buffer, sizeof(buffer), ALL_ACCESS);
	REQUIRE(mr);
	rc = make_qp(IBV_QPT_RC);
	ud = make_qp(IBV_QPT_UD);

	*card = (struct peer_card){ {}, (uintptr_t)&buffer, mr->rkey, rc->qp_num, ud->qp_num };
	memcpy(card->gid, gid.raw, sizeof(card->gid));
}

static void connect_to_peer(void)
{
	struct ibv_qp_attr attr = {
		.path_mtu = IBV_MTU_1024,
		.qkey = PEER_QKEY,
		.dest_qp_num = peer.rc_qpn,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = { .grh.hop_limit = 64, .is_global = 1, .port_num = 1 },
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 12,
		.port_num = 1,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	int place = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;

	memcpy(attr.ah_attr.grh.dgid.raw, peer.gid, sizeof(peer.gid));
	attr.qp_state = IBV_QPS_INIT;
	REQUIRE(!ibv_modify_qp(rc, &attr, place | IBV_QP_ACCESS_FLAGS));
	REQUIRE(!ibv_modify_qp(ud, &attr, place | IBV_QP_QKEY));
	attr.qp_state = IBV_QPS_RTR;
	REQUIRE(!ibv_modify_qp(rc, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			       IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			       IBV_QP_MIN_RNR_TIMER));
	REQUIRE(!ibv_modify_qp(ud, &attr, IBV_QP_STATE));
	attr.qp_state = IBV_QPS_RTS;
	REQUIRE(!ibv_modify_qp(rc, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			       IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
	REQUIRE(!ibv_modify_qp(ud, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
	ah = ibv_create_ah(pd, &attr.ah_attr);
	REQUIRE(ah);
}

static struct ibv_wc await(struct ibv_cq *cq)
{
	time_t deadline = time(NULL) + 30;
	struct ibv_wc wc;

	while (!ibv_poll_cq(cq, 1, &wc))
		REQUIRE(time(NULL) < deadline);
	REQUIRE(wc.status == IBV_WC_SUCCESS);
	return wc;
}

static void receive(struct ibv_qp *qp, size_t offset, __u32 len)
{
	struct ibv_sge segment = { (uintptr_t)&buffer.bytes[offset], len, mr->lkey };
	struct ibv_recv_wr *bad, wr = { .sg_list = &segment, .num_sge = 1 };

	REQUIRE(!ibv_post_recv(qp, &wr, &bad));
}

static void perform(struct ibv_qp *qp, struct ibv_send_wr wr, size_t offset, __u32 len)
{
	struct ibv_sge segment = { (uintptr_t)&buffer.bytes[offset], len, mr->lkey };
	struct ibv_send_wr *bad;

	wr.sg_list = &segment;
	wr.num_sge = !!len;
	REQUIRE(!ibv_post_send(qp, &wr, &bad));
	await(send_cq);
}

static void remote(enum ibv_wr_opcode opcode, size_t offset, __u32 len)
{
	struct ibv_send_wr wr = { .opcode = opcode, .imm_data = htobe32(WRITE_IMMEDIATE) };

	wr.wr.rdma.remote_addr = peer.buffer + THEIRS;
	wr.wr.rdma.rkey = peer.rkey;
	perform(rc, wr, offset, len);
}

static __u64 count(enum ibv_wr_opcode opcode, __u64 first, __u64 second)
{
	struct ibv_send_wr wr = { .opcode = opcode };

	wr.wr.atomic = (typeof(wr.wr.atomic)){ peer.buffer + COUNTER, first, second, peer.rkey };
	perform(rc, wr, RESULT, 8);
	return buffer.words[RESULT / 8];
}

static int has_ours(size_t offset, size_t len)
{
	return !memcmp(&buffer.bytes[offset], &buffer.bytes[OURS], len);
}

static void call(void)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND_WITH_IMM };

	wr.imm_data = htobe32(SEND_IMMEDIATE);
	perform(rc, wr, OURS, MESSAGE);
	wr.wr.ud = (typeof(wr.wr.ud)){ ah, peer.ud_qpn, PEER_QKEY };
	perform(ud, wr, OURS, MESSAGE);

	remote(IBV_WR_RDMA_WRITE, OURS, BLOCK);
	remote(IBV_WR_RDMA_READ, READ_BACK, BLOCK);
	REQUIRE(has_ours(READ_BACK, BLOCK));
	REQUIRE(count(IBV_WR_ATOMIC_FETCH_AND_ADD, ADDEND, 0) == INITIAL);
	REQUIRE(count(IBV_WR_ATOMIC_CMP_AND_SWP, INITIAL + ADDEND, SWAPPED) == INITIAL + ADDEND);
	remote(IBV_WR_RDMA_WRITE_WITH_IMM, OURS, 0);
}

static void expect(enum ibv_wc_opcode opcode, __u32 immediate, __u32 len)
{
	struct ibv_wc wc = await(recv_cq);

	REQUIRE(wc.opcode == opcode && wc.byte_len == len);
	REQUIRE((wc.wc_flags & IBV_WC_WITH_IMM) && be32toh(wc.imm_data) == immediate);
}

static void answer(void)
{
	expect(IBV_WC_RECV, SEND_IMMEDIATE, MESSAGE);
	expect(IBV_WC_RECV, SEND_IMMEDIATE, GRH + MESSAGE);
	expect(IBV_WC_RECV_RDMA_WITH_IMM, WRITE_IMMEDIATE, 0);
	REQUIRE(has_ours(RC_INBOX, MESSAGE) && has_ours(UD_INBOX + GRH, MESSAGE));
	REQUIRE(has_ours(THEIRS, BLOCK));
	REQUIRE(buffer.words[COUNTER / 8] == SWAPPED);
}

int main(int argc, char **argv)
{
	struct peer_card card;
	int i, file;

	REQUIRE(argc == 3);
	buffer.words[COUNTER / 8] = INITIAL;
	for (i = 0; i < BLOCK; i++)
		buffer.bytes[OURS + i] = PATTERN(i);

	set_up(argv[1], &card);
	file = open(argv[2], O_RDWR);
	REQUIRE(read(file, &peer, sizeof(peer)) == sizeof(peer));
	connect_to_peer();
	receive(rc, RC_INBOX, MESSAGE);
	receive(rc, RC_INBOX, MESSAGE);
	receive(ud, UD_INBOX, GRH + MESSAGE);
	REQUIRE(write(file, &card, sizeof(card)) == sizeof(card));

	call();
	answer();
	REQUIRE(!read(file, &card, sizeof(card)));
	return 0;
}
