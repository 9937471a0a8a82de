// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaching UD channels to groups. ib_core counts every attach, but drivers keep one for each GID
 * and refuse a second detach, which leaves a queue pair that cannot be destroyed. So a channel has
 * at most one attachment for each GID.
 */

#include <rdma/ib_addr.h>

#include "gid.h"
#include "verbs/channel.h"

struct attachment {
	struct list_head node;
	union ib_gid gid;
	u16 lid;			/* 0 on RoCE */
};

static struct attachment *find_attachment(struct ibtl_channel *chan, const union ib_gid *gid)
{
	struct attachment *attachment;

	list_for_each_entry(attachment, &chan->groups, node)
		if (!memcmp(&attachment->gid, gid, sizeof(*gid)))
			return attachment;
	return NULL;
}

static int detach(struct ibtl_channel *chan, struct attachment *attachment)
{
	int err = ib_detach_mcast(chan->qp, &attachment->gid, attachment->lid);

	if (err)
		return err;
	list_del(&attachment->node);
	kfree(attachment);
	return 0;
}

/* Before the queue pair is destroyed. */
int ibtl_channel_detach_all(struct ibtl_channel *chan)
{
	struct attachment *attachment, *next;
	int err = 0;

	list_for_each_entry_safe(attachment, next, &chan->groups, node)
		if (detach(chan, attachment))
			err = -EBUSY;
	return err;
}

static ibt_status_t attach(struct ibtl_channel *chan, struct attachment *wanted)
{
	struct attachment *new, *old = find_attachment(chan, &wanted->gid);
	int err;

	if (old && old->lid == wanted->lid)
		return IBT_SUCCESS;
	new = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL);
	if (!new)
		return IBT_INSUFF_KERNEL_RESOURCE;

	err = old ? detach(chan, old) : 0;
	if (!err)
		err = ib_attach_mcast(chan->qp, &new->gid, new->lid);
	if (err)
		kfree(new);
	else
		list_add(&new->node, &chan->groups);
	return ibtl_verb_status(err);
}

static ibt_status_t detach_if_current(struct ibtl_channel *chan, struct attachment *wanted)
{
	struct attachment *found = find_attachment(chan, &wanted->gid);

	if (!found)
		return IBT_MC_MGID_INVALID;
	if ((!wanted->lid || found->lid == wanted->lid) && detach(chan, found))
		return IBT_FAILURE;
	return IBT_SUCCESS;
}

/* A queue pair in RESET has no port yet. */
static bool is_on_roce(const struct ibtl_channel *chan)
{
	return rdma_protocol_roce(chan->qp->device, chan->path.cep_hca_port_num ?: 1);
}

static ibt_status_t read_group(struct ibtl_channel *chan, const struct ibt_adds_vect *av,
			       struct attachment *group)
{
	struct in6_addr address;

	if (chan->transport != IBT_UD_SRV)
		return IBT_CHAN_SRV_TYPE_INVALID;
	if (!(chan->res.owner->hca->attr.hca_flags & IBT_HCA_UD_MULTICAST))
		return IBT_NOT_SUPPORTED;

	group->gid = ibtl_wire_gid(av->av_dgid);
	group->lid = is_on_roce(chan) ? 0 : av->av_dlid;
	if (!is_on_roce(chan) && (group->lid < IB_LID_MC_FIRST || group->lid > IB_LID_MC_LAST))
		return IBT_MC_MLID_INVALID;
	memcpy(&address, &group->gid, sizeof(address));
	return rdma_is_multicast_addr(&address) ? IBT_SUCCESS : IBT_MC_MGID_INVALID;
}

static ibt_status_t change_group(struct ibtl_channel *chan, const struct ibt_mcg_info *info,
				 ibt_status_t (*change)(struct ibtl_channel *, struct attachment *))
{
	struct attachment group = {};
	ibt_status_t status = IBT_INVALID_PARAM;

	if (!ibtl_resource_lock(ibtl_res(chan)))
		return IBT_CHAN_HDL_INVALID;

	if (info)
		status = read_group(chan, &info->mc_adds_vect, &group);
	if (!status)
		status = change(chan, &group);
	ibtl_resource_unlock(&chan->res);
	return status;
}

ibt_status_t ibt_attach_mcg(ibt_channel_hdl_t chan, ibt_mcg_info_t *info)
{
	return change_group(chan, info, attach);
}

ibt_status_t ibt_detach_mcg(ibt_channel_hdl_t chan, ibt_mcg_info_t *info)
{
	return change_group(chan, info, detach_if_current);
}
