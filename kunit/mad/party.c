// SPDX-License-Identifier: GPL-2.0-only

#include "party.h"

#define UNCLAIMED_CLASS APPLICATION_2F_MANAGER_AGENT

static struct party parties[8];
static int nparties;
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

void set_blocked(struct party *party, bool blocked)
{
	WRITE_ONCE(party->blocked, blocked);
	wake_up_all(&unblocked);
}

static void enter(struct party *party)
{
	might_sleep();
	atomic_inc(&party->entered);
	wait_event(unblocked, !READ_ONCE(party->blocked));
}

static void on_message(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct party *party = arg;

	enter(party);
	party->react(party, msg);
	atomic_fetch_inc(&party->received);
}

static void on_outcome(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	struct party *party = arg;

	enter(party);
	atomic_fetch_inc(&party->outcomes);
}

static void on_event(ibmf_handle_t hdl, void *arg, ibmf_async_event_t event)
{
	struct party *party = arg;

	WARN_ON(event != IBMF_CI_OFFLINE || hdl != party->hdl);
	if (party->on_offline)
		party->on_offline(party);
	atomic_fetch_inc(&party->offline);
}

/* It counts only once it has registered. */
static struct party *next_party(void)
{
	struct party *party = &parties[min_t(int, nparties, ARRAY_SIZE(parties) - 1)];

	WARN_ON(nparties == ARRAY_SIZE(parties));
	memset(party, 0, sizeof(*party));
	INIT_LIST_HEAD(&party->letters);
	return party;
}

int try_join(u64 guid, u32 type, u32 flags, struct party **party)
{
	ibmf_register_info_t info = { guid, 1, type };
	ibmf_impl_caps_t caps;
	int status;

	*party = next_party();
	status = ibmf_register(&info, IBMF_VERSION, flags, on_event, *party, &(*party)->hdl, &caps);
	nparties += !status;
	return status;
}

int try_join_as_agent(const struct ibmf_agent_info *info, u32 flags, struct party **party)
{
	int status;

	*party = next_party();
	status = ibmf_register_agent(info, flags, on_event, *party, &(*party)->hdl);
	nparties += !status;
	return status;
}

struct party *join(struct kunit *test, u32 side, u32 type, u32 flags)
{
	struct party *party;

	ASSERT_MF(test, try_join(SUBNET_GUID(side), type, flags, &party));
	return party;
}

struct party *serve(struct kunit *test, struct party *party, typeof(party->react) react)
{
	party->react = react;
	ASSERT_MF(test, ibmf_setup_async_cb(party->hdl, DEFAULT_QP, on_message, party, 0));
	return party;
}

void keep(struct party *party, ibmf_msg_t *msg)
{
	spin_lock(&kept_lock);
	if (!WARN_ON(atomic_read(&party->nkept) == ARRAY_SIZE(party->kept))) {
		party->kept[atomic_read(&party->nkept)] = msg;
		atomic_fetch_inc(&party->nkept);
	}
	spin_unlock(&kept_lock);
}

ibmf_msg_t *kept(struct kunit *test, struct party *party, int index)
{
	WAIT_FOR(test, atomic_read_acquire(&party->nkept) > index);
	return party->kept[index];
}

void discard(struct party *party, ibmf_msg_t *msg)
{
	WARN_ON(ibmf_free_msg(party->hdl, &msg));
}

static void free_answer(ibmf_handle_t hdl, ibmf_msg_t *msg, void *party)
{
	discard(party, msg);
}

void echo(struct party *party, ibmf_msg_t *msg)
{
	struct ib_mad_hdr *hdr = (void *)received_hdr(msg);
	ibmf_retrans_t retrans = { .retrans_retries = 3 };
	bool segments = hdr->mgmt_class == MAD_MGMT_CLASS_SUBN_ADM &&
			(ib_get_rmpp_flags((void *)(hdr + 1)) & IB_MGMT_RMPP_FLAG_ACTIVE);

	hdr->method = MAD_METHOD_GET_RESPONSE;
	msg->im_msgbufs_send = msg->im_msgbufs_recv;
	swap(msg->im_global_addr.ig_sender_gid, msg->im_global_addr.ig_recver_gid);
	if (ibmf_msg_transport(party->hdl, DEFAULT_QP, msg, &retrans, free_answer, party,
			       segments ? RMPP : 0))
		discard(party, msg);
}

struct letter *write_letter(struct kunit *test, struct party *from, u8 mgmt_class, size_t len)
{
	struct letter *letter = kunit_kzalloc(test, struct_size(letter, data, len), GFP_KERNEL);
	bool is_smp = (mgmt_class & 0x7f) == MAD_MGMT_CLASS_SUBN_LID_ROUTED;
	static u64 last_tid = 0x8765432100000000;
	size_t i;

	KUNIT_ASSERT_NOT_NULL(test, letter);
	ASSERT_MF(test, ibmf_alloc_msg(from->hdl, IBMF_ALLOC_SLEEP, &letter->msg));
	list_add(&letter->node, &from->letters);
	letter->party = from;
	letter->retrans.retrans_rtv = WAIT_US;
	letter->hdr = (struct ib_mad_hdr){
		.base_version = MAD_CLASS_BASE_VERS_1,
		.mgmt_class = mgmt_class,
		.class_version = mgmt_class == MAD_MGMT_CLASS_SUBN_ADM ? 2 : 1,
		.method = MAD_METHOD_GET,
		.tid = cpu_to_be64(++last_tid),
	};
	for (i = 0; i < len; i++)
		letter->data[i] = (last_tid + i) % 251 + 1;

	letter->msg->im_local_addr = (ibmf_addr_info_t){
		.ia_remote_lid = SUBNET_LID(FAR),
		.ia_remote_qno = !is_smp,
		.ia_p_key = IB_PKEY_DEFAULT_FULL,
		.ia_q_key = IB_QP1_QKEY,
	};
	letter->msg->im_msgbufs_send = (ibmf_msg_bufs_t){ (void *)&letter->hdr, NULL, 0,
							  letter->data, len };
	return letter;
}

int send_and_wait(struct letter *letter, u32 flags)
{
	return ibmf_msg_transport(letter->party->hdl, DEFAULT_QP, letter->msg, &letter->retrans,
				  NULL, NULL, flags);
}

int send_with_callback(struct letter *letter, u32 flags)
{
	return ibmf_msg_transport(letter->party->hdl, DEFAULT_QP, letter->msg, &letter->retrans,
				  on_outcome, letter->party, flags);
}

/* @offset is where the letter's data stands in a MAD. */
void expect_echo(struct kunit *test, const struct letter *letter, size_t offset)
{
	size_t len = letter->msg->im_msgbufs_send.im_bufs_cl_data_len;
	const struct ib_mad_hdr *hdr = received_hdr(letter->msg);

	EXPECT_MF(test, letter->msg->im_msg_status, IBMF_SUCCESS);
	KUNIT_ASSERT_GE(test, letter->msg->im_recv_size, offset + len);
	KUNIT_EXPECT_EQ(test, hdr->method, MAD_METHOD_GET_RESPONSE);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(hdr->tid), be64_to_cpu(letter->hdr.tid));
	KUNIT_EXPECT_EQ(test, memcmp((void *)hdr + offset, letter->data, len), 0);
}

/* ib_mad itself refuses a Get that nobody has claimed, and takes a port's MADs in order. */
void drain_wire(struct kunit *test)
{
	struct party *party = join(test, NEAR, UNCLAIMED_CLASS, 0);
	struct letter *letter = write_letter(test, party, (u8)UNCLAIMED_CLASS, 0);

	ASSERT_MF(test, send_and_wait(letter, SEQ));
	ASSERT_MF(test, ibmf_free_msg(party->hdl, &letter->msg));
	ASSERT_MF(test, ibmf_unregister(&party->hdl, 0));
	nparties--;
}

static void dismiss(struct kunit *test, struct party *party)
{
	struct letter *letter;
	int i;

	ibmf_tear_down_async_cb(party->hdl, DEFAULT_QP, 0);
	ibmf_shutdown(party->hdl);
	list_for_each_entry(letter, &party->letters, node)
		KUNIT_EXPECT_TRUE(test, COMES_TRUE(ibmf_free_msg(party->hdl, &letter->msg) !=
						   IBMF_BUSY));
	for (i = 0; i < atomic_read(&party->nkept); i++)
		ibmf_free_msg(party->hdl, &party->kept[i]);
	EXPECT_MF(test, ibmf_unregister(&party->hdl, 0), IBMF_SUCCESS);
}

void dismiss_parties(struct kunit *test)
{
	int i;

	for (i = 0; i < nparties; i++)
		set_blocked(&parties[i], false);
	for (i = 0; i < nparties; i++)
		if (parties[i].hdl)
			dismiss(test, &parties[i]);
	nparties = 0;
}

int parties_init(struct kunit *test)
{
	lose(0);
	return fixture_init(test) ?: subnet_plug(NEAR, true) ?: subnet_plug(FAR, true);
}

void parties_exit(struct kunit *test)
{
	dismiss_parties(test);
	fixture_let_go(test);
	subnet_set_tap(NULL);
	subnet_unplug(NEAR);
	subnet_unplug(FAR);
	subnet_set_cable(true);
	fixture_exit(test);
}
