// SPDX-License-Identifier: GPL-2.0-only
/*
 * An id that is destroyed after ib_cm has let go of its device can spin for ever. ibtl.ko may be
 * older than ib_cm and then hears of a removal too late, so this module is an ib_client too. It is
 * newer than both: it hears of a removal before them, and of a new device after them.
 */

#include <linux/slab.h>

#include "conn/service.h"

#define SLOW_REMOVAL_S	10
#define LOOK_AGAIN_MS	10

static DEFINE_SPINLOCK(devices_lock);
static LIST_HEAD(devices);
static DECLARE_WAIT_QUEUE_HEAD(device_added);
static struct ib_client conn_ib_client;

void conn_device_put(struct conn_device *device)
{
	if (refcount_dec_and_test(&device->refs))
		complete(&device->unused);
}

/* False if it is not listed. If it is going, *@result is left alone. */
static bool try_to_get(const struct ib_device *ibdev, struct conn_device **result)
{
	struct conn_device *device;
	bool listed = false;

	spin_lock(&devices_lock);
	list_for_each_entry(device, &devices, node) {
		listed = device->ibdev == ibdev;
		if (listed && !device->going) {
			refcount_inc(&device->refs);
			*result = device;
		}
		if (listed)
			break;
	}
	spin_unlock(&devices_lock);
	return listed;
}

/*
 * With a reference, or NULL if it is being removed. @hca has a port with a CM. If the device is not
 * listed, then either add_device() is about to run, or ibtl.ko is about to hear of the removal.
 */
struct conn_device *conn_get_device(struct ibtl_hca *hca)
{
	struct conn_device *device = NULL;

	while (!wait_event_timeout(device_added,
				   READ_ONCE(hca->leaving) || try_to_get(hca->owner.ibdev, &device),
				   msecs_to_jiffies(LOOK_AGAIN_MS)))
		;
	return device;
}

static int add_device(struct ib_device *ibdev)
{
	/* conn_get_device() relies on this to succeed. */
	struct conn_device *device = kzalloc(sizeof(*device), GFP_KERNEL | __GFP_NOFAIL);

	device->ibdev = ibdev;
	refcount_set(&device->refs, 1);
	init_completion(&device->unused);
	ib_set_client_data(ibdev, &conn_ib_client, device);

	spin_lock(&devices_lock);
	list_add(&device->node, &devices);
	spin_unlock(&devices_lock);
	wake_up_all(&device_added);
	return 0;
}

static void abort_connections(struct conn_device *device)
{
	struct connection *conn;
	unsigned long number;

	for (number = 0; (conn = conn_find_next(&number)); number++) {
		mutex_lock(&conn->lock);
		if (conn->device == device) {
			conn_abort(conn);
			conn_settle(conn);
		}
		mutex_unlock(&conn->lock);
		conn_put(conn);
	}
}

static void remove_device(struct ib_device *ibdev, void *data)
{
	struct conn_device *device = data;

	spin_lock(&devices_lock);
	WRITE_ONCE(device->going, true);
	spin_unlock(&devices_lock);

	conn_stop_listening(device);
	abort_connections(device);
	conn_device_put(device);
	/* Each connection lets go when the handler of its last event has returned. */
	while (!wait_for_completion_timeout(&device->unused, SLOW_REMOVAL_S * HZ))
		ibtl_log_calls("a removal waits for a connection", be64_to_cpu(ibdev->node_guid),
			       NULL);

	spin_lock(&devices_lock);
	list_del(&device->node);
	spin_unlock(&devices_lock);
	kfree(device);
}

static struct ib_client conn_ib_client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int conn_devices_init(void)
{
	return ib_register_client(&conn_ib_client);
}

void conn_devices_exit(void)
{
	ib_unregister_client(&conn_ib_client);
}
