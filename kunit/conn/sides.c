// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "sides.h"

struct side client, server;
ibt_clnt_hdl_t clnt;
ibt_srv_hdl_t service;
ibt_path_info_t path;
ibt_chan_open_args_t open_args;
ibt_chan_open_flags_t open_flags;
ibt_rc_returns_t returns;
u8 returned[IBT_MAX_PRIV_DATA_SZ];
u8 pattern[256];

static DEFINE_SPINLOCK(text_lock);

void note(struct side *side, const char *word)
{
	spin_lock(&text_lock);
	strlcat(side->text, word, sizeof(side->text));
	spin_unlock(&text_lock);
}

bool has_heard(struct side *side, const char *text)
{
	bool same;

	spin_lock(&text_lock);
	same = !strcmp(side->text, text);
	spin_unlock(&text_lock);
	return same;
}

static void note_event(struct side *side, const ibt_cm_event_t *event)
{
	static const char *const names[] = { "", "REQ ", "REP ", "MRA ", "LAP ", "APR ", "EST " };
	static const char *const hows[] = { "", "DREP", "DREQ", "REJ", "TIMEOUT", "DUP", "ABORT",
					    "STALE" };
	static const char *const codes[] = { "sent", "got", "timeout" };
	static const char *const messages[] = { "REQ", "REP", "?" };
	const ibt_cm_conn_failed_t *failed = &event->cm_event.failed;
	char word[64];

	if (event->cm_type == IBT_CM_EVENT_CONN_CLOSED)
		snprintf(word, sizeof(word), "CLOSED(%s) ", hows[event->cm_event.closed]);
	else if (event->cm_type == IBT_CM_EVENT_FAILURE)
		snprintf(word, sizeof(word), "FAILED(%s,%s,%s) ", codes[failed->cf_code],
			 messages[failed->cf_msg],
			 ibt_cm_reason_name(failed->cf_reason) + strlen("IBT_CM_"));
	else
		strscpy(word, names[event->cm_type], sizeof(word));
	note(side, word);
}

ibt_cm_status_t side_handler(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret, void *buf,
			     ibt_priv_data_len_t room)
{
	struct side *side = arg;
	ibt_cm_status_t answer = side->answers[event->cm_type];
	u32 blocked_in;

	atomic_inc(&side->running);
	side->events[event->cm_type] = *event;
	if (event->cm_priv_data)
		memcpy(side->data[event->cm_type], event->cm_priv_data, event->cm_priv_data_len);
	if (event->cm_type == IBT_CM_EVENT_REQ_RCV && answer == IBT_CM_ACCEPT)
		ret->cm_ret.rep.cm_channel = side->chan;
	if (room) {
		memcpy(buf, pattern, min(side->answer_len, room));
		ret->cm_ret_len = side->answer_len;
	}
	if (side->react)
		side->react(side, event, ret);

	note_event(side, event);
	/* For longer than the test waits for anything, since it may block many in turn. */
	if (read_poll_timeout(READ_ONCE, blocked_in, blocked_in != event->cm_type, 1000,
			      6 * WAIT_US, false, side->blocked_in))
		note(side, "stuck ");
	atomic_dec(&side->running);
	return answer;
}

void expect_data(struct kunit *test, struct side *side, u32 event, u8 len, u8 size)
{
	KUNIT_EXPECT_EQ(test, side->events[event].cm_priv_data_len, size);
	KUNIT_EXPECT_EQ(test, memcmp(side->data[event], pattern, len), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(side->data[event] + len, 0, size - len));
}

ibt_status_t find_path(ibt_ip_addr_t from, ibt_ip_addr_t to, ibt_path_info_t *found)
{
	ibt_ip_path_attr_t attr = {
		.ipa_dst_ip = &to,
		.ipa_src_ip = from,
		.ipa_ndst = 1,
		.ipa_max_paths = 1,
	};

	return ibt_get_ip_paths(clnt, IBT_PATH_NO_FLAGS, &attr, found, NULL, NULL);
}

ibt_status_t open_blocking(void)
{
	memset(returned, 0xee, sizeof(returned));
	returns = (ibt_rc_returns_t){
		.rc_priv_data = returned,
		.rc_priv_data_len = IBT_REP_PRIV_DATA_SZ,
	};
	return ibt_open_rc_channel(client.chan, open_flags, IBT_BLOCKING, &open_args, &returns);
}

ibt_status_t open_nonblocking(void)
{
	return ibt_open_rc_channel(client.chan, open_flags, IBT_NONBLOCKING, &open_args, NULL);
}

ibt_status_t close_side(struct side *side, ibt_execution_mode_t mode, u8 *how)
{
	return ibt_close_rc_channel(side->chan, mode, NULL, 0, how, NULL, NULL);
}

ibt_status_t accept_later(void)
{
	ibt_cm_proceed_reply_t reply = { .rep.cm_channel = server.chan };

	return ibt_cm_proceed(IBT_CM_EVENT_REQ_RCV, session_of(&server, IBT_CM_EVENT_REQ_RCV),
			      IBT_CM_ACCEPT, &reply, pattern, server.answer_len);
}

void establish(struct kunit *test)
{
	ASSERT_OK(test, open_blocking());
	KUNIT_ASSERT_STREQ(test, (char *)client.text, "REP EST ");
	EXPECT_HEARD(test, &server, "REQ EST ");
}

static void send_one(struct kunit *test, struct side *from, struct side *to)
{
	ibt_wr_ds_t local = segment(from->ep, 0, sizeof(pattern));
	ibt_send_wr_t wr = rc_send(0);

	wr.wr_nds = 1;
	wr.wr_sgl = &local;
	memcpy(from->ep->buffer, pattern, sizeof(pattern));
	memset(to->ep->buffer + SZ_4K, 0, sizeof(pattern));
	ASSERT_OK(test, endpoint_receive(to->ep, to->chan, SZ_4K, sizeof(pattern)));
	ASSERT_OK(test, ibt_post_send(from->chan, &wr, 1, NULL));
	EXPECT_COMPLETION(test, to->ep->recv_cq, IBT_WC_SUCCESS);
	EXPECT_COMPLETION(test, from->ep->send_cq, IBT_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, memcmp(to->ep->buffer + SZ_4K, pattern, sizeof(pattern)), 0);
}

void exchange_data(struct kunit *test)
{
	send_one(test, &client, &server);
	send_one(test, &server, &client);
}

u32 state_of(struct kunit *test, ibt_channel_hdl_t chan)
{
	return query_qp(test, chan)->qp_info.qp_state;
}

/* Good until the next call. */
const char *cm_file(struct kunit *test, const char *name)
{
	static char text[PAGE_SIZE];
	char file[64];

	snprintf(file, sizeof(file), "/sys/class/ibtl_cm/cm/%s", name);
	KUNIT_EXPECT_GE(test, read_text(file, text, sizeof(text)), 0);
	return text;
}

void be_quick(u32 retries)
{
	path.pi_prim_pkt_lt = 10;
	open_flags = IBT_OCHAN_CM_RETRY | IBT_OCHAN_LOCAL_CM_TM | IBT_OCHAN_REMOTE_CM_TM;
	open_args.oc_cm_retry_cnt = retries;
	open_args.oc_local_cm_time = 50 * USEC_PER_MSEC;
	open_args.oc_remote_cm_time = 50 * USEC_PER_MSEC;
}

static void free_side(struct kunit *test, struct side *side)
{
	WRITE_ONCE(side->blocked_in, 0);
	if (side->chan) {
		close_side(side, IBT_NOCALLBACKS, NULL);
		EXPECT_OK(test, ibt_free_channel(side->chan));
	}
	side->chan = NULL;
	KUNIT_EXPECT_TRUE(test, COMES_TRUE(!atomic_read(&side->running)));
}

static void make_side(struct kunit *test, struct side *side, struct endpoint *ep)
{
	ibt_rc_chan_alloc_args_t args = rc_args(ep);

	memset(side, 0, sizeof(*side));
	side->ep = ep;
	ASSERT_OK(test, ibt_alloc_rc_channel(ep->hca, 0, &args, &side->chan, NULL));
}

/* New channels, and nothing heard. Neither side's handler is called for the old ones any more. */
void renew_sides(struct kunit *test)
{
	free_side(test, &client);
	free_side(test, &server);
	make_side(test, &client, &near);
	make_side(test, &server, &far);
}

int sides_init(struct kunit *test)
{
	ibt_srv_desc_t desc = { .sd_handler = side_handler };
	int i, err = pair_init(test);
	struct fixture *f = test->priv;

	if (err)
		return err;

	for (i = 0; i < sizeof(pattern); i++)
		pattern[i] = i % 255 + 1;
	clnt = f->client->clnt;
	watch_the_wire();
	renew_sides(test);
	WAIT_FOR(test, !find_path(ipv4(NEAR_IP), ipv4(FAR_IP), &path));
	path.pi_sid = SID;
	open_flags = IBT_OCHAN_NO_FLAGS;
	open_args = (ibt_chan_open_args_t){
		.oc_path = &path,
		.oc_cm_handler = side_handler,
		.oc_cm_clnt_private = &client,
		.oc_path_retry_cnt = 7,
		.oc_path_rnr_retry_cnt = IBT_RNR_INFINITE_RETRY,
		.oc_priv_data = pattern,
	};

	ASSERT_OK(test, ibt_register_service(clnt, &desc, SID, 1, &service, NULL));
	WAIT_FOR(test, !ibt_bind_service(service, ipv4_gid(FAR_IP), NULL, &server, NULL));
	return 0;
}

void sides_exit(struct kunit *test)
{
	leave_the_wire();
	WRITE_ONCE(server.blocked_in, 0);
	ibt_unbind_all_services(service);
	ibt_deregister_service(clnt, service);
	free_side(test, &client);
	free_side(test, &server);
	pair_exit(test);
}

MODULE_DESCRIPTION("KUnit suites for ibtl_cm and ibtl_sa");
MODULE_LICENSE("GPL");
