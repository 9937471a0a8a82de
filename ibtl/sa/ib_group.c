// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memberships on InfiniBand. The SA keeps one for a whole port, and ib_core counts it for IPoIB,
 * rdma_cm and all others. So joins and leaves go through ib_core, and never straight to the SA.
 */

#include "port/gid_table.h"
#include "sa/group.h"

#define RETRY_DELAY (HZ / 10)

/* A join names these even if they are 0. OpenSM picks a GID only if it is sent one of zeros. */
#define ALWAYS_SENT (SA_MC_COMPMASK_MGID | SA_MC_COMPMASK_PORTGID | SA_MC_COMPMASK_QKEY | \
		     SA_MC_COMPMASK_TCLASS | SA_MC_COMPMASK_FLOWLABEL | SA_MC_COMPMASK_SL)

struct ib_sa_client sa_group_client;

/* On ib_core's threads. It comes again with -ENETRESET when the SA may have lost the member. */
static int on_outcome(int error, struct ib_sa_multicast *multicast)
{
	struct sa_member *member = multicast->context;
	struct sa_port *port = member->port;

	if (!error)
		WRITE_ONCE(member->mlid, be16_to_cpu(multicast->rec.mlid));
	/* Pairs with has_outcome(), whose caller reads the record. */
	smp_store_release(&member->error, error);
	wake_up_all(&port->wait);
	if (error)
		sa_renew_later(port, &port->groups);
	return 0;
}

static struct ib_sa_mcmember_rec to_ib_core(const struct ibt_sa_mcmember_record *rec)
{
	return (struct ib_sa_mcmember_rec){
		.mgid = ibtl_wire_gid(rec->MGID),
		.port_gid = ibtl_wire_gid(rec->PortGID),
		.qkey = cpu_to_be32(rec->Q_Key),
		.mlid = cpu_to_be16(rec->MLID),
		.mtu_selector = rec->MTUSelector,
		.mtu = rec->MTU,
		.traffic_class = rec->TClass,
		.pkey = cpu_to_be16(rec->P_Key),
		.rate_selector = rec->RateSelector,
		.rate = rec->Rate,
		.packet_life_time_selector = rec->PacketLifeTimeSelector,
		.packet_life_time = rec->PacketLifeTime,
		.sl = rec->SL,
		.flow_label = cpu_to_be32(rec->FlowLabel),
		.hop_limit = rec->HopLimit,
		.scope = rec->Scope,
		.join_state = rec->JoinState,
	};
}

/* As far as sa_describe_group() reads it. */
static struct ibt_sa_mcmember_record from_ib_core(const struct ib_sa_mcmember_rec *rec)
{
	return (struct ibt_sa_mcmember_record){
		.MGID = ibtl_host_gid(&rec->mgid),
		.Q_Key = be32_to_cpu(rec->qkey),
		.MLID = be16_to_cpu(rec->mlid),
		.MTU = rec->mtu,
		.TClass = rec->traffic_class,
		.P_Key = be16_to_cpu(rec->pkey),
		.Rate = rec->rate,
		.PacketLifeTime = rec->packet_life_time,
		.SL = rec->sl,
		.FlowLabel = be32_to_cpu(rec->flow_label),
		.HopLimit = rec->hop_limit,
		.Scope = rec->scope,
	};
}

void sa_leave_ib_group(struct sa_member *member)
{
	if (member->multicast)
		ib_sa_free_multicast(member->multicast);
	member->multicast = NULL;
}

/* The outcome comes to be in member->error. */
static void start_joining(struct sa_member *member)
{
	struct sa_port *port = member->port;
	struct ibt_sa_mcmember_record wanted;
	struct ib_sa_multicast *multicast;
	struct ib_sa_mcmember_rec rec;
	u64 mask = sa_describe_wanted_group(&member->attr, &wanted) | ALWAYS_SENT;

	wanted.MGID = member->mgid;
	wanted.PortGID = member->gid;
	/* The subnet may have a new prefix. */
	wanted.PortGID.gid_prefix = sa_port_state(port).gid.gid_prefix;
	rec = to_ib_core(&wanted);

	sa_leave_ib_group(member);
	WRITE_ONCE(member->error, -EINPROGRESS);
	multicast = ib_sa_join_multicast(&sa_group_client, sa_port_device(port), port->num, &rec,
					 (__force ib_sa_comp_mask)cpu_to_be64(mask), GFP_KERNEL,
					 on_outcome, member);
	if (IS_ERR(multicast))
		WRITE_ONCE(member->error, PTR_ERR(multicast));
	else
		member->multicast = multicast;
}

static bool has_outcome(const struct sa_member *member, int *error)
{
	/* Pairs with on_outcome(). */
	*error = smp_load_acquire(&member->error);
	return *error != -EINPROGRESS;
}

static ibt_status_t join_and_wait(struct sa_member *member)
{
	unsigned long deadline = jiffies + SA_PATIENCE;
	struct sa_port *port = member->port;
	int error = -EINPROGRESS;
	long left;

	while ((left = deadline - jiffies) > 0) {
		if (sa_port_is_going(port))
			return IBT_HCA_BUSY_DETACHING;
		if (!sa_port_state(port).active)
			return IBT_HCA_PORT_NOT_ACTIVE;

		start_joining(member);
		wait_event_timeout(port->wait,
				   has_outcome(member, &error) || sa_port_is_going(port), left);
		if (!error)
			return IBT_SUCCESS;
		if (error == -EINVAL)
			return IBT_MCG_RECORDS_NOT_FOUND;
		if (error == -ENOMEM)
			return IBT_INSUFF_KERNEL_RESOURCE;
		/* Silence, a reset, or no address of the subnet manager yet. */
		wait_event_timeout(port->wait, sa_port_is_going(port), RETRY_DELAY);
	}
	sa_give_up(port);
	return IBT_IBMF_TIMEOUT;
}

/* The member is not listed yet. After a failure it must still leave. */
ibt_status_t sa_join_ib_group(struct sa_member *member, const struct ibtl_gid_slot *slot, u64 began,
			      struct ibt_mcg_info *info)
{
	struct sa_port *port = member->port;
	struct ibt_sa_mcmember_record group;
	ibt_status_t status;

	if (!port->agent || !rdma_cap_ib_mcast(sa_port_device(port), port->num))
		return IBT_NOT_SUPPORTED;
	if (sa_was_given_up(port, began))
		return IBT_IBMF_TIMEOUT;
	status = join_and_wait(member);
	if (status)
		return status;

	group = from_ib_core(&member->multicast->rec);
	if (!sa_group_is_valid(&group) ||
	    (!ibtl_gid_is_zero(&member->mgid) && !ibtl_gid_equal(&member->mgid, &group.MGID)))
		return sa_status(IBMF_FAILURE);

	member->mgid = group.MGID;
	/* A group that is made again may get any LID. */
	member->attr.mc_mlid = 0;
	sa_describe_group(&group, member->gid, slot, info);
	return IBT_SUCCESS;
}

void sa_join_again(struct work_struct *work)
{
	struct sa_port *port = container_of(work, struct sa_port, groups.work.work);
	struct sa_member *member;
	int error;

	if (!sa_port_state(port).active)
		return;

	mutex_lock(&sa_members_lock);
	list_for_each_entry(member, &sa_members, node) {
		if (member->port != port || !has_outcome(member, &error) || !error)
			continue;
		start_joining(member);
		if (!member->multicast)
			sa_renew_later(port, &port->groups);
	}
	mutex_unlock(&sa_members_lock);
}
