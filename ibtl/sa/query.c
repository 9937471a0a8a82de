// SPDX-License-Identifier: GPL-2.0-only
/* One question to a port's SA, with its retries. Nothing in a reply is trusted. */

#include <linux/slab.h>

#include "sa/sa.h"

#define FIRST_TIMEOUT		HZ
#define MAX_REDIRECTIONS	3
#define MAD_STATUS_CODE		0x1c

/* Beside ibmf's statuses, which are negative: the SA wants the question elsewhere, or later. */
#define REDIRECTED		1
#define BUSY			2

struct transaction {
	struct sa_port *port;
	const struct sa_request *request;
	const struct sa_record_type *type;
	ibmf_msg_t *msg;
	struct ib_mad_hdr hdr;
	struct ib_sa_hdr sa_hdr;
	u8 data[IB_MGMT_SA_DATA];
};

static atomic_t last_tid;
static atomic64_t times_given_up;

/*
 * A clock that ticks whenever an SA is given up. A call does not ask one that has been given up
 * since the call began, so it waits once for each port, also if it had to queue for a thread.
 */
u64 sa_now(void)
{
	return atomic64_read(&times_given_up);
}

void sa_give_up(struct sa_port *port)
{
	atomic64_set(&port->given_up, atomic64_inc_return(&times_given_up));
}

bool sa_was_given_up(struct sa_port *port, u64 since)
{
	return atomic64_read(&port->given_up) > since && !sa_port_is_going(port);
}

/* The subnet manager may have moved since the last try. */
static int aim_at_sm(struct sa_port *port, struct ibmf_route *route)
{
	struct sa_port_state state = sa_port_state(port);

	*route = (struct ibmf_route){ .qpn = 1, .lid = state.sm_lid, .sl = state.sm_sl };
	if (!state.active || !state.sm_lid ||
	    ibt_find_partition_byguid(port->guid, port->num, IB_PKEY_DEFAULT_FULL,
				      &route->pkey_index))
		return IBMF_BAD_PORT_STATE;

	if (rdma_is_grh_required(sa_port_device(port), port->num)) {
		state.gid.gid_guid = IB_SA_WELL_KNOWN_GUID;
		route->has_grh = true;
		route->gid = ibtl_wire_gid(state.gid);
	}
	return IBMF_SUCCESS;
}

static bool follow_redirection(struct transaction *t, struct ibmf_route *route)
{
	const struct ibmf_msg_bufs *reply = &t->msg->im_msgbufs_recv;
	struct ib_class_port_info to;

	if (reply->im_bufs_cl_data_len < sizeof(to))
		return false;

	memcpy(&to, reply->im_bufs_cl_data, sizeof(to));
	if (to.redirect_lid)
		route->lid = be16_to_cpu(to.redirect_lid);
	route->qpn = be32_to_cpu(to.redirect_qp) & IB_QPN_MASK;
	route->sl = be32_to_cpu(to.redirect_tcslfl) >> 20 & 0xf;
	/* ib_mad sends with QP1's Q_Key alone. */
	return route->qpn && be32_to_cpu(to.redirect_qkey) == IB_QP1_QKEY &&
	       !ibt_find_partition_byguid(t->port->guid, t->port->num,
					  be16_to_cpu(to.redirect_pkey), &route->pkey_index);
}

static int outcome_of(u16 status)
{
	static const int refusals[] = {
		IBMF_REQ_INVALID, IBMF_NO_RESOURCES, IBMF_REQ_INVALID, IBMF_NO_RECORDS,
		IBMF_TOO_MANY_RECORDS, IBMF_INVALID_GID, IBMF_INSUFF_COMPS,
	};

	if (!status)
		return IBMF_SUCCESS;
	if (status & IB_MGMT_MAD_STATUS_BUSY)
		return BUSY;
	if (status & IB_MGMT_MAD_STATUS_REDIRECT_REQD)
		return REDIRECTED;

	switch (status & MAD_STATUS_CODE) {
	case MAD_STATUS_UNSUPP_METHOD:
		return IBMF_UNSUPP_METHOD;
	case MAD_STATUS_UNSUPP_METHOD_ATTR:
		return IBMF_UNSUPP_METHOD_ATTR;
	case MAD_STATUS_INVALID_FIELD:
		return IBMF_INVALID_FIELD;
	default:
		return status >> 8 < ARRAY_SIZE(refusals) ? refusals[status >> 8] :
							    IBMF_REQ_INVALID;
	}
}

static int try_once(struct transaction *t, const struct ibmf_route *route, unsigned long timeout)
{
	struct ibmf_retrans retrans = {
		.retrans_rtv = jiffies_to_usecs(timeout),
		.retrans_rttv = 1,
	};
	const struct ib_mad_hdr *reply;
	int status;

	t->hdr.tid = cpu_to_be64((u32)atomic_inc_return(&last_tid));
	t->msg->im_route = *route;
	status = ibmf_msg_transport(t->port->agent, IBMF_QP_HANDLE_DEFAULT, t->msg, &retrans, NULL,
				    NULL, IBMF_MSG_TRANS_FLAG_SEQ | IBMF_MSG_TRANS_FLAG_ROUTE);
	if (status)
		return status;

	reply = (void *)t->msg->im_msgbufs_recv.im_bufs_mad_hdr;
	status = outcome_of(be16_to_cpu(reply->status));
	/* ib_mad gives the last for a subnet manager that has exited. */
	if (status != BUSY && status != REDIRECTED && status != IBMF_UNSUPP_METHOD_ATTR)
		atomic64_set(&t->port->given_up, 0);
	return !status && reply->attr_id != t->hdr.attr_id ? IBMF_BAD_SIZE : status;
}

/* Short tries make up for a lost packet. One is long, since a large table must come within it. */
static unsigned long timeout_of_try(u32 timeouts, long left)
{
	if (timeouts == 2 && left > 2 * FIRST_TIMEOUT)
		return left - FIRST_TIMEOUT;
	return min_t(long, left, FIRST_TIMEOUT);
}

static int ask(struct transaction *t)
{
	unsigned long deadline = jiffies + SA_PATIENCE;
	u32 timeouts = 0, redirections = 0;
	struct sa_port *port = t->port;
	struct ibmf_route route;
	int status = 0;
	long left;

	while ((left = deadline - jiffies) > 0 && !sa_port_is_going(port)) {
		if (status != REDIRECTED && aim_at_sm(port, &route))
			return IBMF_BAD_PORT_STATE;

		status = try_once(t, &route, timeout_of_try(timeouts, left));
		if (status == REDIRECTED) {
			if (++redirections > MAX_REDIRECTIONS || !follow_redirection(t, &route))
				return IBMF_TRANS_FAILURE;
		} else if (status == BUSY) {
			left = clamp_t(long, deadline - jiffies, 0, HZ);
			wait_event_timeout(port->wait, sa_port_is_going(port), left);
		} else if (status == IBMF_TRANS_TIMEOUT) {
			timeouts++;
		} else {
			return status;
		}
	}
	sa_give_up(port);
	return IBMF_TRANS_TIMEOUT;
}

static int copy_bytes(const struct ibmf_msg_bufs *reply, struct sa_table *table)
{
	if (!reply->im_bufs_cl_data_len)
		return IBMF_SUCCESS;

	table->records = kvmalloc(reply->im_bufs_cl_data_len, GFP_KERNEL | __GFP_NOWARN);
	if (!table->records)
		return IBMF_NO_MEMORY;
	table->size = reply->im_bufs_cl_data_len;
	memcpy(table->records, reply->im_bufs_cl_data, table->size);
	return IBMF_SUCCESS;
}

static int unpack_reply(struct transaction *t, struct sa_table *table)
{
	const struct ibmf_msg_bufs *reply = &t->msg->im_msgbufs_recv;
	const struct ib_sa_hdr *sa_hdr = reply->im_bufs_cl_hdr;
	size_t stride = 8 * be16_to_cpu(sa_hdr->attr_offset), len = reply->im_bufs_cl_data_len;
	bool is_table = t->request->method == IB_SA_METHOD_GET_TABLE;
	const struct sa_record_type *type = t->type;
	u32 i, count = 1;

	if (is_table && (!stride || !len))
		return IBMF_SUCCESS;
	if (!type)
		return copy_bytes(reply, table);
	if (len < type->wire_size || (is_table && stride < type->wire_size))
		return IBMF_BAD_SIZE;

	/* The last record need not be padded. */
	if (is_table)
		count += (len - type->wire_size) / stride;
	table->records = kvcalloc(count, type->size, GFP_KERNEL | __GFP_NOWARN);
	if (!table->records)
		return IBMF_NO_MEMORY;

	table->count = count;
	table->size = count * type->size;
	for (i = 0; i < count; i++) {
		sa_unpack_record(type, table->records + i * type->size,
				 reply->im_bufs_cl_data + i * stride);
		cond_resched();
	}
	return IBMF_SUCCESS;
}

static void compose(struct transaction *t)
{
	const struct sa_request *request = t->request;

	t->hdr.base_version = IB_MGMT_BASE_VERSION;
	t->hdr.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	t->hdr.class_version = IB_SA_CLASS_VERSION;
	t->hdr.method = request->method;
	t->hdr.attr_id = cpu_to_be16(request->attr_id);
	t->sa_hdr.sm_key = cpu_to_be64(request->sm_key);
	t->sa_hdr.comp_mask = (__force ib_sa_comp_mask)cpu_to_be64(request->mask);
	if (request->template && t->type)
		sa_pack_record(t->type, request->template, t->data);
	else if (request->template)
		memcpy(t->data, request->template, request->template_size);

	t->msg->im_msgbufs_send = (struct ibmf_msg_bufs){
		(void *)&t->hdr, &t->sa_hdr, sizeof(t->sa_hdr), t->data, sizeof(t->data)
	};
}

/* Gives a status of ibmf, which is IBMF_BAD_NODE if the HCA is going. @table may be NULL. */
int sa_transact(struct sa_port *port, const struct sa_request *request, struct sa_table *table)
{
	struct transaction t = { port, request, sa_record_type(request->attr_id) };
	int status;

	if (table)
		*table = (struct sa_table){};
	if (!port->agent)
		return IBMF_NOT_SUPPORTED;
	if (sa_was_given_up(port, request->began))
		return IBMF_TRANS_TIMEOUT;
	if (ibmf_alloc_msg(port->agent, IBMF_ALLOC_SLEEP, &t.msg))
		return IBMF_NO_MEMORY;

	compose(&t);
	status = ask(&t);
	if (!status && table)
		status = unpack_reply(&t, table);
	ibmf_free_msg(port->agent, &t.msg);
	return status && sa_port_is_going(port) ? IBMF_BAD_NODE : status;
}

ibt_status_t sa_status(int ibmf_status)
{
	switch (ibmf_status) {
	case IBMF_SUCCESS:
		return IBT_SUCCESS;
	case IBMF_TRANS_TIMEOUT:
		return IBT_IBMF_TIMEOUT;
	case IBMF_BAD_NODE:
		return IBT_HCA_BUSY_DETACHING;
	case IBMF_BAD_PORT_STATE:
		return IBT_HCA_PORT_NOT_ACTIVE;
	case IBMF_NOT_SUPPORTED:
		return IBT_NOT_SUPPORTED;
	case IBMF_NO_MEMORY:
		return IBT_INSUFF_KERNEL_RESOURCE;
	default:
		return ibt_get_module_failure(IBT_FAILURE_IBMF, 0);
	}
}

/* For a lookup, in which a request that the SA calls invalid has found nothing. */
ibt_status_t sa_query(struct sa_port *port, const struct sa_request *request,
		      struct sa_table *table)
{
	int status = sa_transact(port, request, table);

	if (status == IBMF_NO_RECORDS || status == IBMF_REQ_INVALID)
		return IBT_SUCCESS;
	return sa_status(status);
}
