// SPDX-License-Identifier: GPL-2.0-only
/* The ports by their N. The caller serialises adding and removing. */

#include <linux/nsproxy.h>
#include <linux/slab.h>
#include <linux/xarray.h>
#include <ibtl/ibmf.h>

#include "umad/port.h"

static DEFINE_XARRAY_ALLOC(ports);

/* NULL, or the port of this node with a reference. */
struct umad_port *umad_port_get(const struct inode *inode)
{
	struct umad_port *port;

	xa_lock(&ports);
	port = xa_load(&ports, umad_index_of(inode));
	if (port)
		kref_get(&port->ref);
	xa_unlock(&ports);
	return port;
}

static void release_port(struct kref *ref)
{
	kfree(container_of(ref, struct umad_port, ref));
}

void umad_port_put(struct umad_port *port)
{
	kref_put(&port->ref, release_port);
}

int umad_port_check_access(struct umad_port *port)
{
	lockdep_assert_held(&port->lock);
	if (port->gone)
		return -ENXIO;
	return ibt_hca_in_netns(port->hca, current->nsproxy->net_ns) ? 0 : -EPERM;
}

/* Its files stay open, and fail from now on. */
static void remove_port(struct umad_port *port)
{
	mutex_lock(&port->lock);
	issm_give_up(port);
	WRITE_ONCE(port->gone, true);
	umad_wake_files(port);
	mutex_unlock(&port->lock);

	xa_erase(&ports, port->index);
	umad_port_put(port);
}

static int add_port(ibt_hca_hdl_t hca, const ibt_hca_attr_t *attr, u32 instance, u32 num)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return -ENOMEM;

	kref_init(&port->ref);
	port->guid = ibt_hca_handle_to_guid(hca);
	port->num = num;
	port->vendor_id = attr->hca_vendor_id;
	port->device_id = attr->hca_device_id;
	port->hca_instance = instance;
	mutex_init(&port->lock);
	port->hca = hca;
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->sm_closed);

	err = xa_alloc(&ports, &port->index, port, XA_LIMIT(0, UMAD_MAX_PORTS - 1), GFP_KERNEL);
	if (err) {
		kfree(port);
		return err;
	}
	err = umad_create_nodes(port);
	if (err)
		remove_port(port);
	return err;
}

static u32 lowest_free_instance(void)
{
	DECLARE_BITMAP(taken, UMAD_MAX_PORTS) = {};
	struct umad_port *port;
	unsigned long index;

	xa_for_each(&ports, index, port)
		__set_bit(port->hca_instance, taken);
	return find_first_zero_bit(taken, UMAD_MAX_PORTS);
}

/* All that carry MADs, or none. Returns their count, or an errno: -EBUSY if there are too many. */
int umad_add_ports(ibt_hca_hdl_t hca)
{
	u32 num, instance = lowest_free_instance();
	ibt_hca_attr_t attr;
	int added = 0;
	int err = ibt_status_to_errno(ibt_query_hca(hca, &attr));

	for (num = 1; !err && num <= attr.hca_nports; num++) {
		if (ibmf_has_qp(hca, num, 0) || ibmf_has_qp(hca, num, 1)) {
			err = add_port(hca, &attr, instance, num);
			added++;
		}
	}
	if (err)
		umad_remove_ports(hca);
	return err ?: added;
}

void umad_remove_ports(ibt_hca_hdl_t hca)
{
	struct umad_port *port;
	unsigned long index;

	xa_for_each(&ports, index, port) {
		if (port->hca == hca) {
			umad_destroy_nodes(port);
			remove_port(port);
		}
	}
}
