// SPDX-License-Identifier: GPL-2.0-only
/*
 * An SRP initiator at 192.0.2.1 that does things wrong, against a disk of 8 MiB at 192.0.2.2:5555.
 * Its IP header claims 192.0.2.9. It loads only if each mistake was refused.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/prandom.h>
#include <scsi/scsi_proto.h>
#include <scsi/srp.h>

#include "pingpong/endpoint.h"

#define BLOCKS		16384
#define IMMEDIATE	68
#define RESPONSE_AT	SZ_16K
#define DATA_AT		SZ_32K
#define CLOSED		(-1)

static u64 guid;
module_param(guid, ullong, 0444);
static uint seed;
module_param(seed, uint, 0444);
static bool stranger;
module_param(stranger, bool, 0444);
MODULE_PARM_DESC(stranger, "It expects a right login to be refused");

static ibt_clnt_hdl_t client;
static struct endpoint ep = { .port = 1, .size = SZ_2M };
static ibt_path_info_t path;
static int failures;

#define EXPECT(got, wanted)						\
do {									\
	int __got = (got);						\
									\
	if (__got != (wanted)) {					\
		pr_err("line %d: %s gave %#x\n", __LINE__, #got, __got);	\
		failures++;						\
	}								\
} while (0)

static ibt_cm_status_t on_event(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				void *buf, ibt_priv_data_len_t room)
{
	return IBT_CM_ACCEPT;
}

static ibt_ip_addr_t address(u8 last)
{
	return (ibt_ip_addr_t){ .family = AF_INET, .un.ip4addr = htonl(0xc0000200 + last) };
}

static struct srp_login_req_rdma good_login(void)
{
	const __be64 id[] = { cpu_to_be64(guid), cpu_to_be64(guid) };
	struct srp_login_req_rdma login = {
		.req_flags = SRP_IMMED_REQUESTED,
		.req_it_iu_len = cpu_to_be32(8260),
		.imm_data_offset = cpu_to_be16(IMMEDIATE),
	};

	memcpy(login.target_port_id, id, sizeof(id));
	return login;
}

static void log_out(void)
{
	ibt_close_rc_channel(ep.rc, IBT_NOCALLBACKS, NULL, 0, NULL, NULL, NULL);
	endpoint_destroy(&ep);
}

/* Returns 0, the target's reason, or -1. */
static int log_in(struct srp_login_req_rdma login)
{
	ibt_ip_cm_info_t info = { address(9), address(2) };
	u8 data[IBT_REQ_PRIV_DATA_SZ];
	struct srp_login_rej rej = {};
	ibt_rc_returns_t outcome = { .rc_priv_data = &rej, .rc_priv_data_len = sizeof(rej) };
	ibt_chan_open_args_t args = {
		&path, on_event, NULL, IBT_RNR_RETRY_6, 3, 0, 4, sizeof(data), data
	};

	log_out();
	memcpy(data + IBT_IP_HDR_PRIV_DATA_SZ, &login, sizeof(login));
	if (endpoint_create(&ep) || ibt_format_ip_private_data(&info, sizeof(data), data))
		return -1;
	if (!ibt_open_rc_channel(ep.rc, 0, IBT_BLOCKING, &args, &outcome))
		return 0;
	return rej.opcode == SRP_LOGIN_REJ ? be32_to_cpu(rej.reason) : -1;
}

#define LOG_IN_WITH(field, value)					\
({									\
	struct srp_login_req_rdma __login = good_login();		\
									\
	__login.field = (value);					\
	log_in(__login);						\
})

static void try_logins(void)
{
	EXPECT(LOG_IN_WITH(opcode, SRP_CMD), SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL);
	EXPECT(LOG_IN_WITH(req_it_iu_len, 0), SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL);
	EXPECT(LOG_IN_WITH(req_it_iu_len, htonl(SZ_1M)), SRP_LOGIN_REJ_REQ_IT_IU_LENGTH_TOO_LARGE);
	EXPECT(LOG_IN_WITH(req_buf_fmt, htons(0x80)), SRP_LOGIN_REJ_UNSUPPORTED_DESCRIPTOR_FMT);
	EXPECT(LOG_IN_WITH(target_port_id[0], 0xfd), SRP_LOGIN_REJ_UNABLE_ASSOCIATE_CHANNEL);
}

/* Returns 0, the additional sense code, or CLOSED. */
static int send_message(u32 len)
{
	ibt_send_wr_t wr = { .wr_trans = IBT_RC_SRV, .wr_opcode = IBT_WRC_SEND };
	struct srp_rsp *rsp = (void *)ep.buffer + RESPONSE_AT;
	ibt_wc_t wc;

	if (endpoint_receive(&ep, ep.rc, RESPONSE_AT, SZ_1K) || endpoint_post(&ep, &wr, 0, len) ||
	    endpoint_wait(&ep, ep.send_cq, &wc) || endpoint_wait(&ep, ep.recv_cq, &wc)) {
		EXPECT(log_in(good_login()), 0);
		return CLOSED;
	}
	return rsp->status ? rsp->data[12] : 0;
}

/* A command with one direct descriptor, of @len bytes. With immediate data that is its length. */
static struct srp_cmd *compose(u8 opcode, u32 first, u16 blocks, u8 formats, u32 len)
{
	struct srp_cmd *cmd = (void *)ep.buffer;
	struct srp_direct_buf *desc = (void *)cmd->add_data;

	memset(cmd, 0, SZ_1K);
	cmd->opcode = SRP_CMD;
	cmd->buf_fmt = formats;
	cmd->cdb[0] = opcode;
	memcpy(&cmd->cdb[2], &(__be32){ htonl(first) }, 4);
	memcpy(&cmd->cdb[7], &(__be16){ htons(blocks) }, 2);
	*desc = (struct srp_direct_buf){
		cpu_to_be64(ep.self.buffer + DATA_AT), htonl(ep.self.rkey), htonl(len)
	};
	if (formats == SRP_DATA_DESC_IMM << 4)
		*(__be32 *)desc = htonl(len);
	return cmd;
}

/* Returns the response's code. */
static int manage_tasks(u8 function)
{
	struct srp_tsk_mgmt *request = (void *)ep.buffer;
	struct srp_rsp *rsp = (void *)ep.buffer + RESPONSE_AT;

	*request = (struct srp_tsk_mgmt){ .opcode = SRP_TSK_MGMT, .tsk_mgmt_func = function };
	return send_message(sizeof(*request)) ?: rsp->data[3];
}

static int try(u8 opcode, u32 first, u16 blocks, u8 formats, u32 len, u32 size)
{
	compose(opcode, first, blocks, formats, len);
	return send_message(size);
}

static void try_commands(void)
{
	EXPECT(try(WRITE_10, BLOCKS - 1, 1, 0x10, 512, 64), 0);
	EXPECT(try(READ_10, 1, 2048, 0x01, SZ_1M, 64), 0);
	EXPECT(try(WRITE_10, 0, 1, 0x30, 512, IMMEDIATE + 512), 0);

	EXPECT(try(WRITE_10, BLOCKS - 1, 2, 0x10, 1024, 64), 0x21);
	EXPECT(try(READ_10, U32_MAX, 2, 0x01, 1024, 64), 0x21);
	EXPECT(try(READ_10, 0, 2049, 0x01, SZ_1M + 512, 64), 0x24);
	EXPECT(try(READ_10, 0, 2, 0x01, 512, 64), 0x24);
	EXPECT(try(READ_10, 0, 1, 0x10, 512, 64), 0x24);
	EXPECT(try(READ_10, 0, 1, 0x01, 512, 63), 0x24);
	EXPECT(try(WRITE_10, 0, 1, 0x30, 512, IMMEDIATE + 511), 0x24);
	EXPECT(try(WRITE_10, 0, 1, 0x30, U32_MAX, IMMEDIATE + 512), 0x24);
	EXPECT(try(WRITE_10, 0, 1, 0x50, 512, 64), 0x24);
	EXPECT(try(FORMAT_UNIT, 0, 0, 0, 0, 64), 0x20);
	compose(READ_10, 0, 1, 0x02, 512)->data_in_desc_cnt = 255;
	EXPECT(send_message(SZ_8K), 0x24);
	compose(READ_10, 0, 1, 0x01, 512)->lun.scsi_lun[1] = 1;
	EXPECT(send_message(64), 0x25);
	EXPECT(manage_tasks(SRP_TSK_ABORT_TASK), 0);
	EXPECT(manage_tasks(SRP_TSK_LUN_RESET), 4);

	EXPECT(try(READ_10, 0, 1, 0x01, 512, 20), CLOSED);
	compose(0, 0, 0, 0, 0)->opcode = 0x55;
	EXPECT(send_message(64), CLOSED);
}

/* KASAN and the regions' bounds are the judges. */
static void try_at_random(void)
{
	static const u8 formats[] = { 0x01, 0x10, 0x02, 0x20, 0x30 };
	struct rnd_state state;
	u32 i, changes, bits;

	prandom_seed_state(&state, seed);
	for (i = 0; i < 500 && !failures; i++) {
		bits = prandom_u32_state(&state);
		compose(bits & 1 ? READ_10 : WRITE_10, BLOCKS - (bits >> 1 & 3), bits >> 3 & 3,
			formats[(bits >> 8) % ARRAY_SIZE(formats)], 1024);
		for (changes = bits >> 5 & 3; changes; changes--) {
			bits = prandom_u32_state(&state);
			ep.buffer[(bits >> 8) % 48] = bits;
		}
		send_message(48 + prandom_u32_state(&state) % SZ_2K);
	}
}

static int __init initiator_init(void)
{
	const struct ibt_managed_client ops = { .name = KBUILD_MODNAME };
	ibt_ip_addr_t to = address(2);
	ibt_ip_path_attr_t attr = { &to, address(1), .ipa_max_paths = 1, .ipa_ndst = 1 };

	EXPECT(ibt_register_client(&ops, NULL, &client) ?:
	       ibt_get_ip_paths(client, 0, &attr, &path, NULL, NULL) ?:
	       ibt_hca_guid_to_handle(client, path.pi_hca_guid, &ep.hca), 0);
	path.pi_sid = ibt_get_ip_sid(IPPROTO_TCP, 5555);
	if (!failures && !stranger)
		try_logins();
	EXPECT(log_in(good_login()), stranger ? SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL : 0);
	if (!failures && !stranger) {
		try_commands();
		try_at_random();
	}
	log_out();
	ibt_unregister_client(client);
	return failures ? -EPROTO : 0;
}
module_init(initiator_init);

static void __exit initiator_exit(void)
{
}
module_exit(initiator_exit);

MODULE_DESCRIPTION("An SRP initiator that does things wrong");
MODULE_LICENSE("GPL");
