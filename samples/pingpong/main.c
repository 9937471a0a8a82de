// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves data between the two newest HCAs in each way that ibtl offers, and checks
 * every byte. It does all that while it loads, and refuses to load if any of it fails.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "endpoint.h"

#define MESSAGE		256
#define INBOX		SZ_4K	/* where messages arrive; they leave from offset 0 */
#define BLOCK		SZ_256K
#define BLOCKS		8

static uint rounds = 200;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "How many round trips and atomic requests of each kind");

static uint port = 1;
module_param(port, uint, 0444);
MODULE_PARM_DESC(port, "The port of both HCAs");

static ushort gid_index;
module_param(gid_index, ushort, 0444);
MODULE_PARM_DESC(gid_index, "The slot of the GID that both use");

static struct endpoint ping, pong;

static u8 pattern(size_t offset, u32 round)
{
	return offset * 7 + (offset >> 8) + round;
}

static void fill(u8 *data, size_t len, u32 round)
{
	while (len--)
		data[len] = pattern(len, round);
}

static ibt_status_t verify(const u8 *data, size_t len, u32 round)
{
	while (len--) {
		if (data[len] != pattern(len, round)) {
			pr_err("byte %zu is wrong in round %u\n", len, round);
			return IBT_FAILURE;
		}
	}
	return IBT_SUCCESS;
}

/* Adds the time from the post to the completion on @cq of @to. */
static ibt_status_t timed(struct endpoint *from, ibt_send_wr_t *wr, u32 len, struct endpoint *to,
			  ibt_cq_hdl_t cq, ibt_wc_t *wc, u64 *ns)
{
	u64 began = ktime_get_ns();
	ibt_status_t status = endpoint_post(from, wr, 0, len) ?: endpoint_wait(to, cq, wc);

	*ns += ktime_get_ns() - began;
	return status;
}

static ibt_status_t pass(struct endpoint *from, struct endpoint *to, ibt_tran_srv_t transport,
			 u32 round, u64 *ns)
{
	ibt_send_wr_t wr = { .wr_trans = transport, .wr_opcode = IBT_WRC_SEND };
	u32 header = transport == IBT_UD_SRV ? GRH_SIZE : 0;
	ibt_status_t status;
	ibt_wc_t wc, sent;

	if (transport == IBT_UD_SRV)
		wr.wr.ud.udwr_dest = from->dest;
	fill(from->buffer, MESSAGE, round);

	status = endpoint_receive(to, header ? to->ud : to->rc, INBOX, header + MESSAGE) ?:
		 timed(from, &wr, MESSAGE, to, to->recv_cq, &wc, ns) ?:
		 endpoint_wait(from, from->send_cq, &sent);
	if (status)
		return status;
	if (wc.wc_bytes_xfer != header + MESSAGE)
		return IBT_INSUFF_DATA;
	return verify(to->buffer + INBOX + header, MESSAGE, round);
}

static ibt_status_t ping_pong(const char *name, ibt_tran_srv_t transport)
{
	ibt_status_t status = IBT_SUCCESS;
	u64 ns = 0;
	u32 round;

	for (round = 0; round < rounds && !status; round++)
		status = pass(&ping, &pong, transport, 2 * round, &ns) ?:
			 pass(&pong, &ping, transport, 2 * round + 1, &ns);
	if (!status)
		pr_info("%s ping-pong: %u round trips of %u bytes, %llu us each\n", name, rounds,
			MESSAGE, div64_u64(ns, (u64)rounds * NSEC_PER_USEC));
	return status;
}

static ibt_status_t move_blocks(const char *name, ibt_wrc_opcode_t opcode)
{
	struct endpoint *from = opcode == IBT_WRC_RDMAW ? &ping : &pong;
	struct endpoint *to = opcode == IBT_WRC_RDMAW ? &pong : &ping;
	ibt_send_wr_t wr = {
		.wr_trans = IBT_RC_SRV,
		.wr_opcode = opcode,
		.wr.rc.rcwr.rdma = { ping.peer.buffer, ping.peer.rkey },
	};
	ibt_status_t status = IBT_SUCCESS;
	u64 ns = 1;
	ibt_wc_t wc;
	u32 round;

	for (round = 0; round < BLOCKS && !status; round++) {
		fill(from->buffer, BLOCK, round);
		memset(to->buffer, 0, BLOCK);
		status = timed(&ping, &wr, BLOCK, &ping, ping.send_cq, &wc, &ns) ?:
			 verify(to->buffer, BLOCK, round);
	}
	if (!status)
		pr_info("RDMA %s: %u blocks of %u KiB, %llu KiB/s\n", name, BLOCKS, BLOCK / SZ_1K,
			div64_u64((u64)BLOCKS * (BLOCK / SZ_1K) * NSEC_PER_SEC, ns));
	return status;
}

static ibt_status_t count_up(const char *name, ibt_wrc_opcode_t opcode)
{
	ibt_wr_atomic_t atomic = { .atom_raddr = ping.peer.buffer, .atom_rkey = ping.peer.rkey };
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = opcode };
	u64 *old = (u64 *)ping.buffer, *counter = (u64 *)pong.buffer, ns = 0, round;
	ibt_status_t status = IBT_SUCCESS;
	ibt_wc_t wc;

	wr.wr.rc.rcwr.atomic = &atomic;
	*counter = 0;
	for (round = 0; round < rounds && !status; round++) {
		atomic.atom_arg1 = opcode == IBT_WRC_FADD ? 1 : round;
		atomic.atom_arg2 = round + 1;
		status = timed(&ping, &wr, sizeof(*old), &ping, ping.send_cq, &wc, &ns);
		if (!status && (*old != round || *counter != round + 1))
			status = IBT_FAILURE;
	}
	if (status == IBT_CHAN_ATOMICS_NOT_SUPPORTED) {
		pr_info("%s: the device has no atomics for the kernel\n", name);
		return IBT_SUCCESS;
	}
	if (!status)
		pr_info("%s: %u requests, %llu us each\n", name, rounds,
			div64_u64(ns, (u64)rounds * NSEC_PER_USEC));
	return status;
}

static ibt_status_t open_end(ibt_clnt_hdl_t client, ib_guid_t guid, struct endpoint *ep)
{
	*ep = (struct endpoint){ .port = port, .gid_index = gid_index, .size = BLOCK };
	return ibt_open_hca(client, guid, &ep->hca) ?: endpoint_create(ep);
}

static void close_end(struct endpoint *ep)
{
	endpoint_destroy(ep);
	ibt_close_hca(ep->hca);
}

static ibt_status_t run(ibt_clnt_hdl_t client)
{
	ibt_status_t status = IBT_NO_HCAS_AVAILABLE;
	ib_guid_t *guids;
	uint_t count = ibt_get_hca_list(&guids);

	if (count >= 2)
		status = open_end(client, guids[0], &ping) ?: open_end(client, guids[1], &pong);
	ibt_free_hca_list(guids, count);

	status = status ?: endpoint_connect(&ping, &pong.self) ?:
		 endpoint_connect(&pong, &ping.self) ?:
		 ping_pong("RC", IBT_RC_SRV) ?: ping_pong("UD", IBT_UD_SRV) ?:
		 move_blocks("write", IBT_WRC_RDMAW) ?: move_blocks("read", IBT_WRC_RDMAR) ?:
		 count_up("fetch and add", IBT_WRC_FADD) ?:
		 count_up("compare and swap", IBT_WRC_CSWAP);

	close_end(&ping);
	close_end(&pong);
	return status;
}

static int __init pingpong_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, KBUILD_MODNAME };
	ibt_clnt_hdl_t client = NULL;
	ibt_status_t status;

	status = rounds ? ibt_attach(&modinfo, NULL, NULL, &client) : IBT_INVALID_PARAM;
	status = status ?: run(client);
	ibt_detach(client);

	if (status)
		pr_err("failed with %s\n", ibt_status_name(status));
	else
		pr_info("every byte was right\n");
	return ibt_status_to_errno(status);
}
module_init(pingpong_init);

static void __exit pingpong_exit(void)
{
}
module_exit(pingpong_exit);

MODULE_DESCRIPTION("Sends, reads, writes and counts between two HCAs, through ibtl alone");
MODULE_LICENSE("GPL");
