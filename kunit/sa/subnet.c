// SPDX-License-Identifier: GPL-2.0-only

#include <linux/module.h>

#include "sa/subnet.h"

struct endpoint ends[SUBNET_SIDES];
ibt_clnt_hdl_t clnt;

static ibmf_saa_handle_t sessions[SUBNET_SIDES];
static ibt_srv_hdl_t service;
static bool has_opensm;
static DEFINE_SPINLOCK(heard_lock);
static char heard[1024];

void note(const char *format, ...)
{
	va_list args;
	size_t len;

	va_start(args, format);
	spin_lock(&heard_lock);
	len = strlen(heard);
	vscnprintf(heard + len, sizeof(heard) - len, format, args);
	spin_unlock(&heard_lock);
	va_end(args);
}

int times_heard(const char *word)
{
	const char *at;
	int count = 0;

	spin_lock(&heard_lock);
	for (at = strstr(heard, word); at; at = strstr(at + 1, word))
		count++;
	spin_unlock(&heard_lock);
	return count;
}

void forget_heard(void)
{
	spin_lock(&heard_lock);
	*heard = '\0';
	spin_unlock(&heard_lock);
}

const char *run(struct kunit *test, const char *format, ...)
{
	static char script[1024], output[PAGE_SIZE];
	struct va_format command = { .fmt = format };
	va_list args;
	int status;

	va_start(args, format);
	command.va = &args;
	snprintf(script, sizeof(script),
		 "bash -e >/tmp/output 2>&1 <<'END'\n"
		 ". /src/tests/guest/rdma.sh; . /src/tests/guest/subnet.sh\n%pV\nEND\n",
		 &command);
	va_end(args);
	status = shell(script);
	KUNIT_EXPECT_GE(test, read_text("/tmp/output", output, sizeof(output)), 0);
	KUNIT_EXPECT_EQ_MSG(test, status, 0, "%s%s", script, output);
	return output;
}

static void wait_for_ports(struct kunit *test)
{
	WAIT_FOR(test, is_active(ends[0].hca, 1) && is_active(ends[1].hca, 1));
}

void start_opensm(struct kunit *test)
{
	has_opensm = true;
	run(test, "start_sm --lmc 1 </dev/null; echo $opensm >/tmp/opensm/pid");
	wait_for_ports(test);
}

/* When it has closed its files, the port is no subnet manager's any more. */
void stop_opensm(struct kunit *test)
{
	if (has_opensm)
		run(test, "pid=$(</tmp/opensm/pid); kill -KILL $pid\n"
			  "eventually eval '! ls /proc/$pid/task/*/fd/*'");
	has_opensm = false;
}

void replug_cable(struct kunit *test)
{
	subnet_set_cable(false);
	WAIT_FOR(test, !is_active(ends[0].hca, 1) && !is_active(ends[1].hca, 1));
	subnet_set_cable(true);
	run(test, "opensm=$(</tmp/opensm/pid); sweep");
	wait_for_ports(test);
}

ibt_status_t get_path(ibt_path_info_t *path)
{
	ib_gid_t to = gid_at(0);
	ibt_path_attr_t attr = { .pa_dgids = &to, .pa_num_dgids = 1, .pa_sgid = gid_at(1) };

	attr.pa_hca_guid = SUBNET_GUID(1);
	return ibt_get_paths(clnt, IBT_PATH_NO_FLAGS, &attr, 1, path, NULL);
}

ibmf_saa_handle_t open_session(struct kunit *test, u32 side, ibmf_saa_subnet_event_args_t *events)
{
	KUNIT_ASSERT_EQ(test, ibmf_sa_session_open(SUBNET_PORT_GUID(side), 0, events, IBMF_VERSION,
						   0, &sessions[side]), IBMF_SUCCESS);
	return sessions[side];
}

static ibt_cm_status_t on_connection(void *arg, ibt_cm_event_t *event, ibt_cm_return_args_t *ret,
				     void *buf, ibt_priv_data_len_t room)
{
	const ibt_cm_req_rcv_t *request = &event->cm_event.req;

	if (event->cm_type == IBT_CM_EVENT_REQ_RCV) {
		note("request for %s; ", (char *)arg ?: "nobody");
		ret->cm_ret.rep.cm_channel = ends[request->req_hca_guid == SUBNET_GUID(1)].rc;
	} else if (event->cm_type == IBT_CM_EVENT_CONN_EST) {
		note("established; ");
	}
	return IBT_CM_ACCEPT;
}

ibt_srv_hdl_t serve(struct kunit *test, ib_svc_id_t *sid)
{
	ibt_srv_desc_t desc = { .sd_handler = on_connection };

	ASSERT_OK(test,
		  ibt_register_service(clnt, &desc, *sid, *sid == SID ? 2 : 1, &service, sid));
	return service;
}

void connect_on(struct kunit *test, u32 side, ibt_path_info_t *path, void *data, u8 len)
{
	ibt_chan_open_args_t args = {
		.oc_path = path,
		.oc_cm_handler = on_connection,
		.oc_path_retry_cnt = 3,
		.oc_priv_data = data,
		.oc_priv_data_len = len,
	};
	ibt_rc_returns_t outcome = {};

	EXPECT_OK(test, ibt_open_rc_channel(ends[side].rc, 0, IBT_BLOCKING, &args, &outcome));
	KUNIT_ASSERT_STREQ(test, ibt_cm_reason_name(outcome.rc_status), "IBT_CM_SUCCESS");
}

static int plug_subnet(struct kunit *test, bool with_opensm)
{
	int side, err = fixture_init(test);
	struct fixture *f = test->priv;

	if (err)
		return err;

	forget_heard();
	f->client = listen_as(test, IBT_GENERIC);
	clnt = f->client->clnt;
	for (side = 0; side < SUBNET_SIDES; side++) {
		KUNIT_ASSERT_EQ(test, subnet_plug(side, !with_opensm), 0);
		ends[side] = (struct endpoint){ .port = 1, .size = SZ_16K };
		ends[side].hca = open_hca(test, f->client, SUBNET_GUID(side));
	}
	if (with_opensm) {
		run(test, "modprobe ib_umad; rm -rf /tmp/opensm; mkdir /tmp/opensm\n"
			  "echo 'Default=0x7fff,ipoib: ALL=full; five=0x5,ipoib: ALL=full;\n"
			  "six=0x6: 0x%llx=full, 0x%llx=limited;' >/tmp/opensm/partitions",
		    SUBNET_PORT_GUID(0), SUBNET_PORT_GUID(1));
		start_opensm(test);
	} else {
		KUNIT_ASSERT_EQ(test, responder_start(NULL), 0);
	}
	wait_for_ports(test);
	ASSERT_OK(test, endpoint_create(&ends[0]) ?: endpoint_create(&ends[1]));
	return 0;
}

int opensm_init(struct kunit *test)
{
	return plug_subnet(test, true);
}

int responder_init(struct kunit *test)
{
	return plug_subnet(test, false);
}

void subnet_exit(struct kunit *test)
{
	int side;

	fixture_let_go(test);
	ibt_unbind_all_services(service);
	ibt_deregister_service(clnt, xchg(&service, NULL));
	ibt_register_subnet_notices(clnt, NULL, NULL);
	for (side = 0; side < SUBNET_SIDES; side++) {
		ibmf_sa_session_close(&sessions[side], 0);
		ibt_close_rc_channel(ends[side].rc, IBT_NOCALLBACKS, NULL, 0, NULL, NULL, NULL);
		if (ends[side].hca)
			EXPECT_OK(test,
				  endpoint_destroy(&ends[side]) ?: ibt_close_hca(ends[side].hca));
	}
	/* First, while somebody still answers ib_core's leaves. */
	subnet_unplug(1);
	stop_opensm(test);
	responder_stop();
	subnet_unplug(0);
	subnet_set_cable(true);
	memset(ends, 0, sizeof(ends));
	fixture_exit(test);
}

MODULE_DESCRIPTION("KUnit suites for ibtl_sa on InfiniBand");
MODULE_LICENSE("GPL");
