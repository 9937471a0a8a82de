// SPDX-License-Identifier: GPL-2.0-only
/* The ibtl side of protocol.h, on the newest HCA. It serves one conversation. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "pingpong/endpoint.h"
#include "protocol.h"

static_assert(PEER_QKEY == ENDPOINT_QKEY);

static bool forget;
module_param(forget, bool, 0444);
MODULE_PARM_DESC(forget, "Leave everything to ibtl when unloaded");

static ibt_clnt_hdl_t client;
static struct endpoint ep = { .port = 1, .size = PEER_BUFFER };
static struct dentry *file;
static ibt_status_t verdict;
static bool started;

#define REQUIRE(right) ((right) ? IBT_SUCCESS : (pr_err("not so: %s\n", #right), IBT_FAILURE))

static u64 word_at(size_t offset)
{
	return *(u64 *)(ep.buffer + offset);
}

static ibt_status_t expect(u8 type, u32 immediate, u32 len, ibt_wc_t *wc)
{
	return endpoint_wait(&ep, ep.recv_cq, wc) ?: REQUIRE(wc->wc_type == type) ?:
	       REQUIRE(wc->wc_flags & IBT_WC_IMMED_DATA_PRESENT) ?:
	       REQUIRE(wc->wc_immed_data == immediate) ?: REQUIRE(wc->wc_bytes_xfer == len);
}

static ibt_status_t answer(void)
{
	const u8 *ours = ep.buffer + OURS;
	ibt_wc_t wc;

	return expect(IBT_WRC_RECV, SEND_IMMEDIATE, MESSAGE, &wc) ?:
	       REQUIRE(!memcmp(ep.buffer + RC_INBOX, ours, MESSAGE)) ?:
	       expect(IBT_WRC_RECV, SEND_IMMEDIATE, GRH_SIZE + MESSAGE, &wc) ?:
	       REQUIRE(!memcmp(ep.buffer + UD_INBOX + GRH_SIZE, ours, MESSAGE)) ?:
	       ibt_modify_reply_ud_dest(ep.ud, ep.dest, 0, &wc, ep.self.buffer + UD_INBOX) ?:
	       expect(IBT_WRC_RECV_RDMAWI, WRITE_IMMEDIATE, 0, &wc) ?:
	       REQUIRE(!memcmp(ep.buffer + THEIRS, ours, BLOCK)) ?:
	       REQUIRE(word_at(COUNTER) == SWAPPED);
}

static ibt_status_t perform(ibt_send_wr_t wr, size_t offset, u32 len)
{
	ibt_wc_t wc;

	return endpoint_post(&ep, &wr, offset, len) ?: endpoint_wait(&ep, ep.send_cq, &wc);
}

static ibt_status_t remote(u8 opcode, u8 flags, size_t offset, u32 len)
{
	ibt_send_wr_t wr = { 0, flags, IBT_RC_SRV, opcode };

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ ep.peer.buffer + THEIRS, ep.peer.rkey,
					      WRITE_IMMEDIATE };
	return perform(wr, offset, len);
}

static ibt_status_t count(u8 opcode, u64 first, u64 second)
{
	ibt_wr_atomic_t atomic = { ep.peer.buffer + COUNTER, first, second, ep.peer.rkey };

	return perform((ibt_send_wr_t){ 0, 0, IBT_RC_SRV, opcode, .wr.rc.rcwr.atomic = &atomic },
		       RESULT, sizeof(u64));
}

static ibt_status_t call(void)
{
	ibt_send_wr_t rc = { 0, IBT_WR_SEND_IMMED, IBT_RC_SRV, IBT_WRC_SEND };
	ibt_send_wr_t ud = { 0, IBT_WR_SEND_IMMED, IBT_UD_SRV, IBT_WRC_SEND };

	rc.wr.rc.rcwr.send_immed = SEND_IMMEDIATE;
	ud.wr.ud = (ibt_wr_ud_t){ SEND_IMMEDIATE, ep.dest };
	return perform(rc, OURS, MESSAGE) ?: perform(ud, OURS, MESSAGE) ?:
	       remote(IBT_WRC_RDMAW, 0, OURS, BLOCK) ?:
	       remote(IBT_WRC_RDMAR, 0, READ_BACK, BLOCK) ?:
	       REQUIRE(!memcmp(ep.buffer + READ_BACK, ep.buffer + OURS, BLOCK)) ?:
	       count(IBT_WRC_FADD, ADDEND, 0) ?: REQUIRE(word_at(RESULT) == INITIAL) ?:
	       count(IBT_WRC_CSWAP, INITIAL + ADDEND, SWAPPED) ?:
	       REQUIRE(word_at(RESULT) == INITIAL + ADDEND) ?:
	       remote(IBT_WRC_RDMAW, IBT_WR_SEND_IMMED, OURS, 0);
}

static void converse(struct work_struct *work)
{
	verdict = answer() ?: call();
	pr_info("%s\n", ibt_status_name(verdict));
}

static DECLARE_WORK(conversation, converse);

static ssize_t read_card(struct file *from, char __user *to, size_t size, loff_t *pos)
{
	__be64 gid[] = { cpu_to_be64(ep.self.gid.gid_prefix), cpu_to_be64(ep.self.gid.gid_guid) };
	struct peer_card card = { {}, ep.self.buffer, ep.self.rkey, ep.self.rc_qpn,
				  ep.self.ud_qpn };

	if (started) {
		flush_work(&conversation);
		return ibt_status_to_errno(verdict);
	}
	memcpy(card.gid, gid, sizeof(card.gid));
	return simple_read_from_buffer(to, size, pos, &card, sizeof(card));
}

static ssize_t write_card(struct file *to, const char __user *from, size_t size, loff_t *pos)
{
	struct endpoint_address peer = { .mtu = ep.self.mtu };
	struct peer_card card;
	ibt_status_t status;
	__be64 gid[2];

	if (started || size != sizeof(card) || copy_from_user(&card, from, size))
		return -EINVAL;

	memcpy(gid, card.gid, sizeof(gid));
	peer.gid.gid_prefix = be64_to_cpu(gid[0]);
	peer.gid.gid_guid = be64_to_cpu(gid[1]);
	peer.buffer = card.buffer;
	peer.rkey = card.rkey;
	/* The UD number stays 0, so only the reply to the program's datagram can reach it. */
	peer.rc_qpn = card.rc_qpn;

	status = endpoint_connect(&ep, &peer) ?: endpoint_receive(&ep, ep.rc, RC_INBOX, MESSAGE) ?:
		 endpoint_receive(&ep, ep.rc, RC_INBOX, 0) ?:
		 endpoint_receive(&ep, ep.ud, UD_INBOX, GRH_SIZE + MESSAGE);
	if (status)
		return ibt_status_to_errno(status);

	started = true;
	queue_work(system_long_wq, &conversation);
	return size;
}

static const struct file_operations peer_fops = {
	.owner = THIS_MODULE,
	.read = read_card,
	.write = write_card,
};

static void peer_exit(void)
{
	debugfs_remove(file);
	flush_work(&conversation);
	if (forget) {
		vfree(ep.buffer);
		return;
	}
	endpoint_destroy(&ep);
	ibt_close_hca(ep.hca);
	ibt_detach(client);
}
module_exit(peer_exit);

static int __init peer_init(void)
{
	ibt_clnt_modinfo_t modinfo = { IBTI_V_CURR, IBT_GENERIC, NULL, NULL, "a peer" };
	ib_guid_t *guids;
	uint_t i, hcas = ibt_get_hca_list(&guids);
	ibt_status_t status;

	status = ibt_attach(&modinfo, NULL, NULL, &client) ?:
		 ibt_open_hca(client, hcas ? guids[0] : 0, &ep.hca) ?: endpoint_create(&ep);
	ibt_free_hca_list(guids, hcas);
	if (status) {
		peer_exit();
		return ibt_status_to_errno(status);
	}

	*(u64 *)(ep.buffer + COUNTER) = INITIAL;
	for (i = 0; i < BLOCK; i++)
		ep.buffer[OURS + i] = PATTERN(i);
	file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &peer_fops);
	return 0;
}
module_init(peer_init);

MODULE_DESCRIPTION("Talks through ibtl to a program on libibverbs");
MODULE_LICENSE("GPL");
