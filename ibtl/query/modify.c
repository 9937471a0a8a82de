// SPDX-License-Identifier: GPL-2.0-only
/* Changing an HCA or a port, and checking that the driver did it. */

#include <rdma/ib_mad.h>
#include <ibtl/ibtl.h>

#include "client/client.h"
#include "hca/registry.h"
#include "query/query.h"

#define ALL_MODIFY_FLAGS (2 * IBT_PORT_SET_INIT_TYPE - 1)

static const struct {
	u32 set_flag;
	u32 reset_flag;
	u32 cap;	/* as clients see it */
	u32 ib_cap;	/* as ib_core does */
} cap_bits[] = {
	{ IBT_PORT_SET_SM, IBT_PORT_RESET_SM, IBT_PORT_CAP_SM, IB_PORT_SM },
	{ IBT_PORT_SET_SNMP, IBT_PORT_RESET_SNMP, IBT_PORT_CAP_SNMP_TUNNEL,
	  IB_PORT_SNMP_TUNNEL_SUP },
	{ IBT_PORT_SET_DEVMGT, IBT_PORT_RESET_DEVMGT, IBT_PORT_CAP_DM, IB_PORT_DEVICE_MGMT_SUP },
	{ IBT_PORT_SET_VENDOR, IBT_PORT_RESET_VENDOR, IBT_PORT_CAP_VENDOR,
	  IB_PORT_VENDOR_CLASS_SUP },
};

struct port_reading {
	u32 ib_caps;	/* of those in cap_bits */
	u16 qkey_violations;
	bool stale;
};

static ibt_status_t driver_status(int err)
{
	switch (err) {
	case 0:
		return IBT_SUCCESS;
	case -EOPNOTSUPP:
		return IBT_NOT_SUPPORTED;
	case -ENOMEM:
		return IBT_INSUFF_KERNEL_RESOURCE;
	default:
		return IBT_FAILURE;
	}
}

static struct port_reading read_back(struct ibtl_port *port)
{
	struct port_reading reading = {};
	const struct ibtl_snapshot *snap;
	size_t i;

	ibtl_port_refresh(port);

	rcu_read_lock();
	snap = ibtl_port_snapshot(port);
	for (i = 0; i < ARRAY_SIZE(cap_bits); i++)
		if (snap->info.p_capabilities & cap_bits[i].cap)
			reading.ib_caps |= cap_bits[i].ib_cap;
	reading.qkey_violations = snap->info.p_qkey_violations;
	reading.stale = snap->stale;
	rcu_read_unlock();
	return reading;
}

static struct ib_port_modify cap_request(u32 flags)
{
	struct ib_port_modify request = {};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cap_bits); i++) {
		if (flags & cap_bits[i].reset_flag)
			request.clr_port_cap_mask |= cap_bits[i].ib_cap;
		else if (flags & cap_bits[i].set_flag)
			request.set_port_cap_mask |= cap_bits[i].ib_cap;
	}
	return request;
}

static bool took_effect(u32 flags, const struct port_reading *before,
			const struct port_reading *after)
{
	struct ib_port_modify request = cap_request(flags);

	if ((request.set_port_cap_mask & ~after->ib_caps) ||
	    (request.clr_port_cap_mask & after->ib_caps))
		return false;

	/* New violations may have come since the reset. */
	return !(flags & IBT_PORT_RESET_QKEY) || !after->qkey_violations ||
	       after->qkey_violations < before->qkey_violations;
}

/* Only the bits of this request: ib_umad and ib_srpt set others at any time. */
static void restore_caps(struct ibtl_port *port, u32 flags, const struct port_reading *before,
			 const struct port_reading *after)
{
	struct ib_port_modify request = cap_request(flags);
	u32 flipped = before->ib_caps ^ after->ib_caps;
	struct ib_port_modify undo = {
		.set_port_cap_mask = request.clr_port_cap_mask & flipped,
		.clr_port_cap_mask = request.set_port_cap_mask & flipped,
	};

	if (before->stale || !(undo.set_port_cap_mask | undo.clr_port_cap_mask))
		return;

	ib_modify_port(port->owner->ibdev, port->num, 0, &undo);
	ibtl_port_refresh(port);
}

static ibt_status_t modify_one_port(struct ibtl_port *port, u32 flags)
{
	int mask = (flags & IBT_PORT_SHUTDOWN ? IB_PORT_SHUTDOWN : 0) |
		   (flags & IBT_PORT_RESET_QKEY ? IB_PORT_RESET_QKEY_CNTR : 0);
	struct ib_port_modify request = cap_request(flags);
	struct port_reading before, after;
	int err;

	before = read_back(port);
	err = ib_modify_port(port->owner->ibdev, port->num, mask, &request);
	after = read_back(port);

	/* With nothing to check it against, the driver's word stands. */
	if (after.stale)
		return driver_status(err);

	if (!err && !took_effect(flags, &before, &after))
		err = -EOPNOTSUPP;
	if (err)
		restore_caps(port, flags, &before, &after);
	return driver_status(err);
}

static ibt_status_t modify_ports(struct ibtl_hca *hca, u32 num, u32 flags)
{
	ibt_status_t status = IBT_SUCCESS;
	struct ibtl_port *ports;
	u32 i, count;

	if (flags & ~ALL_MODIFY_FLAGS)
		return IBT_INVALID_PARAM;
	count = ibtl_select_ports(hca, num, &ports);
	if (!count)
		return IBT_HCA_PORT_INVALID;

	/* Neither can be read back, and drivers that lack them say "done". */
	if ((flags & IBT_PORT_SET_INIT_TYPE) ||
	    ((flags & IBT_PORT_SHUTDOWN) && !(hca->attr.hca_flags & IBT_HCA_SHUTDOWN_PORT)))
		return IBT_NOT_SUPPORTED;

	mutex_lock(&hca->modify_lock);
	for (i = 0; i < count && status == IBT_SUCCESS; i++)
		status = ibtl_hca_is_dead(hca) ? IBT_FAILURE : modify_one_port(&ports[i], flags);
	mutex_unlock(&hca->modify_lock);
	return status;
}

ibt_status_t ibt_modify_port(ibt_hca_hdl_t hca, u32 port, ibt_port_modify_flags_t flags,
			     u8 init_type)
{
	return IBTL_WITH_HANDLE(hca, modify_ports, port, flags);
}

ibt_status_t ibt_modify_port_byguid(ib_guid_t guid, u32 port, ibt_port_modify_flags_t flags,
				    u8 init_type)
{
	return IBTL_WITH_GUID(guid, modify_ports, port, flags);
}

static ibt_status_t modify_system_image(struct ibtl_hca *hca, u64 image)
{
	struct ib_device_modify request = { .sys_image_guid = image };
	int err;

	if (ibtl_hca_is_dead(hca))
		return IBT_FAILURE;

	mutex_lock(&hca->modify_lock);
	err = ib_modify_device(hca->owner.ibdev, IB_DEVICE_MODIFY_SYS_IMAGE_GUID, &request);
	if (!err)
		atomic64_set(&hca->si_guid, image);
	mutex_unlock(&hca->modify_lock);
	return driver_status(err);
}

ibt_status_t ibt_modify_system_image(ibt_hca_hdl_t hca, ib_guid_t image)
{
	return IBTL_WITH_HANDLE(hca, modify_system_image, image);
}

ibt_status_t ibt_modify_system_image_byguid(ib_guid_t guid, ib_guid_t image)
{
	return IBTL_WITH_GUID(guid, modify_system_image, image);
}
