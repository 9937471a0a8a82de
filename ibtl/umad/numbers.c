// SPDX-License-Identifier: GPL-2.0-only
/*
 * The nodes' device numbers, laid out as ib_umad's are. The first 64 ports have fixed ones. Further
 * ones would run into ib_uverbs', which start at minor 192, so those ports get a major of their
 * own. Each range has its umad nodes first, and then its issm nodes.
 */

#include "umad/port.h"

#define REGION_NAME	"infiniband_mad"
#define FIXED_MAJOR	231
#define FIXED_PORTS	64
#define DYNAMIC_PORTS	(UMAD_MAX_PORTS - FIXED_PORTS)

static int dynamic_major;

dev_t umad_device_number(u32 index, bool is_issm)
{
	if (index < FIXED_PORTS)
		return MKDEV(FIXED_MAJOR, index + (is_issm ? FIXED_PORTS : 0));
	return MKDEV(dynamic_major, index - FIXED_PORTS + (is_issm ? DYNAMIC_PORTS : 0));
}

u32 umad_index_of(const struct inode *inode)
{
	if (imajor(inode) == FIXED_MAJOR)
		return iminor(inode) % FIXED_PORTS;
	return FIXED_PORTS + iminor(inode) % DYNAMIC_PORTS;
}

bool umad_is_issm(const struct inode *inode)
{
	return iminor(inode) >= (imajor(inode) == FIXED_MAJOR ? FIXED_PORTS : DYNAMIC_PORTS);
}

int umad_register_numbers(const struct file_operations *fops)
{
	/* ib_umad takes these numbers first too, so whichever comes second fails cleanly. */
	int err = __register_chrdev(FIXED_MAJOR, 0, 2 * FIXED_PORTS, REGION_NAME, fops);

	if (err == -EBUSY)
		pr_err("ib_umad is loaded, and only one of the two can have /dev/infiniband/umad*\n");
	if (err)
		return err;

	dynamic_major = __register_chrdev(0, 0, 2 * DYNAMIC_PORTS, REGION_NAME, fops);
	if (dynamic_major >= 0)
		return 0;
	__unregister_chrdev(FIXED_MAJOR, 0, 2 * FIXED_PORTS, REGION_NAME);
	return dynamic_major;
}

void umad_unregister_numbers(void)
{
	__unregister_chrdev(dynamic_major, 0, 2 * DYNAMIC_PORTS, REGION_NAME);
	__unregister_chrdev(FIXED_MAJOR, 0, 2 * FIXED_PORTS, REGION_NAME);
}
