// SPDX-License-Identifier: GPL-2.0-only

#include "agent.h"

#define UNCLAIMED_CLASS APPLICATION_2F_MANAGER_AGENT

static struct agent agents[8];
static int nagents;
static DECLARE_WAIT_QUEUE_HEAD(unblocked);
static DEFINE_SPINLOCK(kept_lock);
static unsigned long lost_mads;
atomic_t on_wire[SUBNET_SIDES];

static u32 count_and_lose(u32 side, struct ib_mad *mad)
{
	int number = atomic_fetch_inc(&on_wire[side]);

	if (side == NEAR && number < BITS_PER_LONG && (lost_mads & BIT(number)))
		return 0;
	return sizeof(*mad);
}

void lose(unsigned long lost)
{
	lost_mads = lost;
	atomic_set(&on_wire[NEAR], 0);
	atomic_set(&on_wire[FAR], 0);
	subnet_set_tap(count_and_lose);
}

void set_blocked(struct agent *agent, bool blocked)
{
	WRITE_ONCE(agent->blocked, blocked);
	wake_up_all(&unblocked);
}

static void enter(struct agent *agent)
{
	might_sleep();
	atomic_inc(&agent->entered);
	wait_event(unblocked, !READ_ONCE(agent->blocked));
}

static void on_message(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct agent *agent = arg;

	enter(agent);
	agent->react(agent, msg);
	atomic_fetch_inc(&agent->received);
}

static void on_outcome(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct agent *agent = arg;

	enter(agent);
	atomic_fetch_inc(&agent->outcomes);
}

static void on_event(ibmf_handle_t hdl, void *arg, ibmf_async_event_t event)
{
	struct agent *agent = arg;

	WARN_ON(event != IBMF_CI_OFFLINE || hdl != agent->hdl);
	if (agent->on_offline)
		agent->on_offline(agent);
	atomic_fetch_inc(&agent->offline);
}

/* It counts only once it has registered. */
static struct agent *next_agent(void)
{
	struct agent *agent = &agents[min_t(int, nagents, ARRAY_SIZE(agents) - 1)];

	WARN_ON(nagents == ARRAY_SIZE(agents));
	memset(agent, 0, sizeof(*agent));
	INIT_LIST_HEAD(&agent->packets);
	return agent;
}

int try_join(u64 guid, u32 type, u32 flags, struct agent **agent)
{
	ibmf_register_info_t info = { guid, 1, type };
	ibmf_impl_caps_t caps;
	int status;

	*agent = next_agent();
	status = ibmf_register(&info, IBMF_VERSION, flags, on_event, *agent, &(*agent)->hdl, &caps);
	nagents += !status;
	return status;
}

int try_join_as_agent(const struct ibmf_agent_info *info, u32 flags, struct agent **agent)
{
	int status;

	*agent = next_agent();
	status = ibmf_register_agent(info, flags, on_event, *agent, &(*agent)->hdl);
	nagents += !status;
	return status;
}

struct agent *join(struct kunit *test, u32 side, u32 type, u32 flags)
{
	struct agent *agent;

	ASSERT_MF(test, try_join(SUBNET_GUID(side), type, flags, &agent));
	return agent;
}

struct agent *serve(struct kunit *test, struct agent *agent, typeof(agent->react) react)
{
	agent->react = react;
	ASSERT_MF(test, ibmf_setup_async_cb(agent->hdl, DEFAULT_QP, on_message, agent, 0));
	return agent;
}

void keep(struct agent *agent, ibmf_msg_t *msg)
{
	spin_lock(&kept_lock);
	if (!WARN_ON(atomic_read(&agent->nkept) == ARRAY_SIZE(agent->kept))) {
		agent->kept[atomic_read(&agent->nkept)] = msg;
		atomic_fetch_inc(&agent->nkept);
	}
	spin_unlock(&kept_lock);
}

ibmf_msg_t *kept(struct kunit *test, struct agent *agent, int index)
{
	WAIT_FOR(test, atomic_read_acquire(&agent->nkept) > index);
	return agent->kept[index];
}

void discard(struct agent *agent, ibmf_msg_t *msg)
{
	WARN_ON(ibmf_free_msg(agent->hdl, &msg));
}

static void free_answer(ibmf_handle_t hdl, ibmf_msg_t *msg, void *agent)
{
	discard(agent, msg);
}

void echo(struct agent *agent, ibmf_msg_t *msg)
{
	struct ib_mad_hdr *hdr = (void *)received_hdr(msg);
	ibmf_retrans_t retrans = { .retrans_retries = 3 };
	bool segments = hdr->mgmt_class == MAD_MGMT_CLASS_SUBN_ADM &&
			(ib_get_rmpp_flags((void *)(hdr + 1)) & IB_MGMT_RMPP_FLAG_ACTIVE);

	hdr->method = MAD_METHOD_GET_RESPONSE;
	msg->im_msgbufs_send = msg->im_msgbufs_recv;
	swap(msg->im_global_addr.ig_sender_gid, msg->im_global_addr.ig_recver_gid);
	if (ibmf_msg_transport(agent->hdl, DEFAULT_QP, msg, &retrans, free_answer, agent,
			       segments ? RMPP : 0))
		discard(agent, msg);
}

struct packet *make_packet(struct kunit *test, struct agent *from, u8 mgmt_class, size_t len)
{
	struct packet *packet = kunit_kzalloc(test, struct_size(packet, data, len), GFP_KERNEL);
	bool is_smp = (mgmt_class & 0x7f) == MAD_MGMT_CLASS_SUBN_LID_ROUTED;
	static u64 last_tid = 0x8765432100000000;
	size_t i;

	KUNIT_ASSERT_NOT_NULL(test, packet);
	ASSERT_MF(test, ibmf_alloc_msg(from->hdl, IBMF_ALLOC_SLEEP, &packet->msg));
	list_add(&packet->node, &from->packets);
	packet->agent = from;
	packet->retrans.retrans_rtv = WAIT_US;
	packet->hdr = (struct ib_mad_hdr){
		.base_version = MAD_CLASS_BASE_VERS_1,
		.mgmt_class = mgmt_class,
		.class_version = mgmt_class == MAD_MGMT_CLASS_SUBN_ADM ? 2 : 1,
		.method = MAD_METHOD_GET,
		.tid = cpu_to_be64(++last_tid),
	};
	for (i = 0; i < len; i++)
		packet->data[i] = (last_tid + i) % 251 + 1;

	packet->msg->im_local_addr = (ibmf_addr_info_t){
		.ia_remote_lid = SUBNET_LID(FAR),
		.ia_remote_qno = !is_smp,
		.ia_p_key = IB_PKEY_DEFAULT_FULL,
		.ia_q_key = IB_QP1_QKEY,
	};
	packet->msg->im_msgbufs_send = (ibmf_msg_bufs_t){ (void *)&packet->hdr, NULL, 0,
							  packet->data, len };
	return packet;
}

int send_and_wait(struct packet *packet, u32 flags)
{
	return ibmf_msg_transport(packet->agent->hdl, DEFAULT_QP, packet->msg, &packet->retrans,
				  NULL, NULL, flags);
}

int send_with_callback(struct packet *packet, u32 flags)
{
	return ibmf_msg_transport(packet->agent->hdl, DEFAULT_QP, packet->msg, &packet->retrans,
				  on_outcome, packet->agent, flags);
}

/* @offset is where the packet's data stands in a MAD. */
void expect_echo(struct kunit *test, const struct packet *packet, size_t offset)
{
	size_t len = packet->msg->im_msgbufs_send.im_bufs_cl_data_len;
	const struct ib_mad_hdr *hdr = received_hdr(packet->msg);

	EXPECT_MF(test, packet->msg->im_msg_status, IBMF_SUCCESS);
	KUNIT_ASSERT_GE(test, packet->msg->im_recv_size, offset + len);
	KUNIT_EXPECT_EQ(test, hdr->method, MAD_METHOD_GET_RESPONSE);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(hdr->tid), be64_to_cpu(packet->hdr.tid));
	KUNIT_EXPECT_EQ(test, memcmp((void *)hdr + offset, packet->data, len), 0);
}

/* ib_mad itself refuses a Get that nobody has claimed, and takes a port's MADs in order. */
void drain_wire(struct kunit *test)
{
	struct agent *agent = join(test, NEAR, UNCLAIMED_CLASS, 0);
	struct packet *packet = make_packet(test, agent, (u8)UNCLAIMED_CLASS, 0);

	ASSERT_MF(test, send_and_wait(packet, SEQ));
	ASSERT_MF(test, ibmf_free_msg(agent->hdl, &packet->msg));
	ASSERT_MF(test, ibmf_unregister(&agent->hdl, 0));
	nagents--;
}

static void dismiss(struct kunit *test, struct agent *agent)
{
	struct packet *packet;
	int i;

	ibmf_tear_down_async_cb(agent->hdl, DEFAULT_QP, 0);
	ibmf_shutdown(agent->hdl);
	list_for_each_entry(packet, &agent->packets, node)
		KUNIT_EXPECT_TRUE(test, COMES_TRUE(ibmf_free_msg(agent->hdl, &packet->msg) !=
						   IBMF_BUSY));
	for (i = 0; i < atomic_read(&agent->nkept); i++)
		ibmf_free_msg(agent->hdl, &agent->kept[i]);
	EXPECT_MF(test, ibmf_unregister(&agent->hdl, 0), IBMF_SUCCESS);
}

void unregister_agents(struct kunit *test)
{
	int i;

	for (i = 0; i < nagents; i++)
		set_blocked(&agents[i], false);
	for (i = 0; i < nagents; i++)
		if (agents[i].hdl)
			dismiss(test, &agents[i]);
	nagents = 0;
}

int agents_init(struct kunit *test)
{
	lose(0);
	return fixture_init(test) ?: subnet_plug(NEAR, true) ?: subnet_plug(FAR, true);
}

void agents_exit(struct kunit *test)
{
	unregister_agents(test);
	fixture_let_go(test);
	subnet_set_tap(NULL);
	subnet_unplug(NEAR);
	subnet_unplug(FAR);
	subnet_set_cable(true);
	fixture_exit(test);
}
