// SPDX-License-Identifier: GPL-2.0-only

#include <linux/umh.h>

#include "link.h"

struct endpoint near, far;
typeof(real_ops) real_ops;
static bool has_cable;

int shell(const char *command)
{
	return call_usermodehelper("/bin/sh", (char *[]){ "sh", "-ec", (char *)command, NULL },
				   (char *[]){ "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL },
				   UMH_WAIT_PROC);
}

/* From the MAC addresses below. */
u64 rxe_guid(u32 side)
{
	return 0x000000fffe000001ULL + side;
}

int add_rxe(u32 side)
{
	return shell(side ? "exec rdma link add far type rxe netdev far0" :
			    "exec rdma link add near type rxe netdev near0");
}

int delete_rxe(u32 side)
{
	return shell(side ? "exec rdma link delete far" : "exec rdma link delete near");
}

static int lay_cable(void)
{
	return shell("modprobe -a rdma_rxe veth\n"
		     "cd /proc/sys/net\n"
		     "echo 0 >ipv6/conf/default/accept_dad\n"
		     "echo 1 >ipv4/conf/all/accept_local\n"
		     "ip -batch - <<END\n"
		     "link add near0 address 02:00:00:00:00:01 type veth peer far0\n"
		     "link set far0 address 02:00:00:00:00:02\n"
		     "address add 192.0.2.1/24 dev near0\n"
		     "address add 192.0.2.2/24 dev far0\n"
		     "link set near0 up\n"
		     "link set far0 up\n"
		     "END\n");
}

void link_suite_exit(struct kunit_suite *suite)
{
	shell("rdma link delete near || :; rdma link delete far || :; ip link delete near0");
	has_cable = false;
}

static bool has_gid(struct endpoint *ep)
{
	struct ibt_sgid_info slot;

	return is_active(ep->hca, 1) && !ibt_query_sgid(ep->hca, 1, 0, &slot);
}

static void open_end(struct kunit *test, struct endpoint *ep, u32 side)
{
	struct fixture *f = test->priv;

	*ep = (struct endpoint){ .port = 1, .size = BUFFER_SIZE };
	ep->hca = open_hca(test, f->client, rxe_guid(side));
	WAIT_FOR(test, has_gid(ep));
}

/* New endpoints, since a failed request leaves its channels in ERROR. */
void reconnect(struct kunit *test)
{
	ASSERT_OK(test, endpoint_destroy(&near) ?: endpoint_destroy(&far));
	ASSERT_OK(test, endpoint_create(&near) ?: endpoint_create(&far));
	ASSERT_OK(test, endpoint_connect(&near, &far.self) ?: endpoint_connect(&far, &near.self));
}

int link_init(struct kunit *test)
{
	int side, err = fixture_init(test);
	struct fixture *f = test->priv;

	if (err)
		return err;

	if (!has_cable)
		KUNIT_ASSERT_EQ(test, lay_cable(), 0);
	has_cable = true;
	for (side = 0; side < 2; side++)
		if (!ibtl_ibnex_hcaguid2dip(rxe_guid(side)))
			KUNIT_ASSERT_EQ(test, add_rxe(side), 0);

	f->client = listen_as(test, IBT_GENERIC);
	open_end(test, &near, 0);
	real_ops = *driver_ops();
	open_end(test, &far, 1);
	reconnect(test);
	return 0;
}

/* What a test forgot keeps its handle open. That fails it, and the device's removal tidies up. */
void link_exit(struct kunit *test)
{
	struct endpoint *ends[] = { &near, &far };
	int side;

	fixture_let_go(test);
	if (ibt_hca_ib_device(near.hca))
		*driver_ops() = real_ops;

	for (side = 0; side < 2; side++) {
		if (!ends[side]->hca)
			continue;
		if (endpoint_destroy(ends[side]) || ibt_close_hca(ends[side]->hca)) {
			KUNIT_FAIL(test, "resources are left");
			delete_rxe(side);
		}
		ends[side]->hca = NULL;
	}
	fixture_exit(test);
}

ibt_rc_chan_alloc_args_t rc_args(const struct endpoint *ep)
{
	return (ibt_rc_chan_alloc_args_t){
		.rc_hca_port_num = 1,
		.rc_sizes = { 8, 8, 2, 2 },
		.rc_scq = ep->send_cq,
		.rc_rcq = ep->recv_cq,
		.rc_pd = ep->pd,
	};
}

ibt_ud_chan_alloc_args_t ud_args(const struct endpoint *ep)
{
	return (ibt_ud_chan_alloc_args_t){
		.ud_hca_port_num = 1,
		.ud_sizes = { 8, 8, 2, 2 },
		.ud_qkey = ENDPOINT_QKEY,
		.ud_scq = ep->send_cq,
		.ud_rcq = ep->recv_cq,
		.ud_pd = ep->pd,
	};
}

ibt_qp_alloc_attr_t qp_attr(const struct endpoint *ep)
{
	return (ibt_qp_alloc_attr_t){
		.qp_scq_hdl = ep->send_cq,
		.qp_rcq_hdl = ep->recv_cq,
		.qp_pd_hdl = ep->pd,
		.qp_sizes = { 8, 8, 2, 2 },
	};
}

/* Good until the test ends. */
const ibt_qp_query_attr_t *query_qp(struct kunit *test, ibt_qp_hdl_t qp)
{
	ibt_qp_query_attr_t *attr = kunit_kmalloc(test, sizeof(*attr), GFP_KERNEL);

	ASSERT_OK(test, ibt_query_qp(qp, attr));
	return attr;
}

static struct ib_qp *last_queried;

static int note_query(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
		      struct ib_qp_init_attr *init)
{
	last_queried = qp;
	return real_ops.query_qp(qp, attr, mask, init);
}

/* Of a channel at near. */
struct ib_qp *driver_qp(struct kunit *test, ibt_channel_hdl_t chan)
{
	driver_ops()->query_qp = note_query;
	query_qp(test, chan);
	driver_ops()->query_qp = real_ops.query_qp;
	return last_queried;
}

void connect_pair(struct kunit *test, ibt_channel_hdl_t at_near, ibt_channel_hdl_t at_far)
{
	ASSERT_OK(test, endpoint_connect_channel(&near, at_near, query_qp(test, at_far)->qp_qpn));
	ASSERT_OK(test, endpoint_connect_channel(&far, at_far, query_qp(test, at_near)->qp_qpn));
}

ibt_mr_hdl_t register_mr(struct kunit *test, struct endpoint *ep, void *start, size_t len,
			 u32 rights, ibt_mr_desc_t *desc)
{
	ibt_mr_attr_t attr = { (uintptr_t)start, len, NULL, rights };
	ibt_mr_hdl_t mr;

	ASSERT_OK(test, ibt_register_mr(ep->hca, ep->pd, &attr, &mr, desc));
	return mr;
}

ibt_wc_t next_completion(struct kunit *test, ibt_cq_hdl_t cq)
{
	ibt_wc_t wc;

	WAIT_FOR(test, !ibt_poll_cq(cq, &wc, 1, NULL));
	return wc;
}

u8 rdma(struct kunit *test, u8 opcode, ibt_wr_ds_t local, u64 remote, u32 rkey)
{
	ibt_send_wr_t wr = { 0, 0, IBT_RC_SRV, opcode, 1, &local };

	wr.wr.rc.rcwr.rdma = (ibt_wr_rdma_t){ remote, rkey };
	ASSERT_OK(test, ibt_post_send(near.rc, &wr, 1, NULL));
	return next_completion(test, near.send_cq).wc_status;
}
