// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls. Each agent of a program is a client of ibmf. */

#include <linux/compat.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "umad/file.h"

/* What the two ioctls that register have in common. */
struct umad_request {
	struct ibmf_agent_info info;
	u8 rmpp_version;
	bool own_rmpp;
	bool bad_oui;
	bool wants_pkey_index;
};

static void release_agent(struct kref *ref)
{
	struct umad_agent *agent = container_of(ref, struct umad_agent, ref);

	/* It has no callback and no message left, so this neither fails nor waits for one. */
	ibmf_unregister(&agent->mad, 0);
	kfree(agent);
}

void umad_agent_put(struct umad_agent *agent)
{
	kref_put(&agent->ref, release_agent);
}

/* Cancels its sends. What it has queued stays readable. */
void umad_end_agent(struct umad_agent *agent)
{
	struct umad_file *file = agent->file;

	spin_lock(&file->lock);
	file->agents[agent->id] = NULL;
	spin_unlock(&file->lock);

	ibmf_tear_down_async_cb(agent->mad, IBMF_QP_HANDLE_DEFAULT, 0);
	ibmf_shutdown(agent->mad);
	umad_agent_put(agent);
}

static int errno_of(int status)
{
	switch (status) {
	case IBMF_SUCCESS:
		return 0;
	case IBMF_BAD_NODE:
		return -EPIPE;
	case IBMF_NO_RESOURCES:
		return -ENOMEM;
	case IBMF_NOT_SUPPORTED:
		return -EPROTONOSUPPORT;
	case IBMF_FAILURE:
		return -EACCES;
	default:
		return -EINVAL;
	}
}

static int start_agent(struct umad_agent *agent, struct umad_request *request)
{
	struct umad_port *port = agent->file->port;
	/* The callbacks only queue, and a thread between would cost more than they do. */
	u32 flags = IBMF_REG_FLAG_NO_OFFLOAD;
	int status = IBMF_BAD_NODE;

	if (request->rmpp_version)
		flags |= IBMF_REG_FLAG_RMPP;
	if (request->own_rmpp)
		flags |= IBMF_REG_FLAG_OWN_RMPP;
	request->info.guid = port->guid;
	request->info.port = port->num;
	/* The file has the bound, for all its agents together. */
	request->info.max_unsolicited = U32_MAX;

	/* Once the port has gone, its GUID may be another device's. */
	mutex_lock(&port->lock);
	if (!port->gone)
		status = ibmf_register_agent(&request->info, flags, NULL, NULL, &agent->mad);
	mutex_unlock(&port->lock);
	return errno_of(status);
}

static int add_agent(struct umad_file *file, struct umad_request *request, u32 __user *idp)
{
	struct umad_agent *agent;
	u32 id = 0;
	int err;

	while (id < UMAD_MAX_AGENTS && file->agents[id])
		id++;
	if (id == UMAD_MAX_AGENTS)
		return -ENOMEM;
	if (request->rmpp_version > 1 || request->bad_oui)
		return -EINVAL;

	agent = kzalloc(sizeof(*agent), GFP_KERNEL);
	if (!agent)
		return -ENOMEM;
	kref_init(&agent->ref);
	agent->file = file;
	agent->id = id;
	agent->rmpp = request->rmpp_version && !request->own_rmpp;

	err = start_agent(agent, request);
	if (err) {
		kfree(agent);
		return err;
	}
	if (put_user(id, idp)) {
		umad_agent_put(agent);
		return -EFAULT;
	}

	if (request->wants_pkey_index && !file->had_agent)
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	file->had_agent = true;
	spin_lock(&file->lock);
	file->agents[id] = agent;
	spin_unlock(&file->lock);
	ibmf_setup_async_cb(agent->mad, IBMF_QP_HANDLE_DEFAULT, umad_queue_unsolicited, agent, 0);
	return 0;
}

static int register_agent(struct umad_file *file, struct ib_user_mad_reg_req __user *arg)
{
	struct umad_request request = {};
	struct ib_user_mad_reg_req req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > 1)
		return -EINVAL;

	request.info.qpn = req.qpn;
	request.info.mgmt_class = req.mgmt_class;
	request.info.class_version = req.mgmt_class_version;
	request.rmpp_version = req.rmpp_version;
	memcpy(request.info.oui, req.oui, sizeof(req.oui));
	/* The mask is made of the program's longs. */
	if (in_compat_syscall())
		bitmap_from_arr32(request.info.methods, (u32 *)req.method_mask, 128);
	else
		memcpy(request.info.methods, req.method_mask, sizeof(req.method_mask));
	return add_agent(file, &request, &arg->id);
}

static int register_agent2(struct umad_file *file, struct ib_user_mad_reg_req2 __user *arg)
{
	struct umad_request request = { .wants_pkey_index = true };
	struct ib_user_mad_reg_req2 req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > 1)
		return -EINVAL;
	if (req.flags & ~IB_USER_MAD_USER_RMPP)
		return put_user(IB_USER_MAD_USER_RMPP, &arg->flags) ?: -EINVAL;

	request.info.qpn = req.qpn;
	request.info.mgmt_class = req.mgmt_class;
	request.info.class_version = req.mgmt_class_version;
	request.info.oui[0] = req.oui >> 16;
	request.info.oui[1] = req.oui >> 8;
	request.info.oui[2] = req.oui;
	request.bad_oui = req.mgmt_class && req.oui >> 24;
	request.rmpp_version = req.rmpp_version;
	request.own_rmpp = req.flags;
	bitmap_from_arr64(request.info.methods, req.method_mask, 128);
	return add_agent(file, &request, &arg->id);
}

static int unregister_agent(struct umad_file *file, u32 __user *arg)
{
	struct umad_agent *agent;
	u32 id;

	if (get_user(id, arg))
		return -EFAULT;
	if (id >= UMAD_MAX_AGENTS || READ_ONCE(file->port->gone))
		return -EINVAL;

	agent = file->agents[array_index_nospec(id, UMAD_MAX_AGENTS)];
	if (!agent)
		return -EINVAL;
	umad_end_agent(agent);
	return 0;
}

static int ioctl_locked(struct umad_file *file, unsigned int cmd, void __user *arg)
{
	bool gone = READ_ONCE(file->port->gone);

	switch (cmd) {
	case IB_USER_MAD_REGISTER_AGENT:
		return gone ? -EPIPE : register_agent(file, arg);
	case IB_USER_MAD_REGISTER_AGENT2:
		return gone ? -EPIPE : register_agent2(file, arg);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister_agent(file, arg);
	case IB_USER_MAD_ENABLE_PKEY:
		if (file->had_agent)
			return -EINVAL;
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
		return 0;
	default:
		return -ENOTTY;
	}
}

long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;
	int err = mutex_lock_killable(&file->ioctl_lock);

	if (err)
		return err;
	err = ioctl_locked(file, cmd, (void __user *)arg);
	mutex_unlock(&file->ioctl_lock);
	return err;
}
