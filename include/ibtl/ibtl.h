/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every ibt_* call. A header says so if its calls are in another module than ibtl.ko.
 *
 * Every value is in host byte order. Ports count from 1. Each call names one
 * of four contexts:
 *
 * Any		It takes no lock, allocates nothing and works in hard interrupts.
 * Atomic	It does not sleep, and allocates nothing unless it says so. It
 *		works wherever ib_post_send() does on that device.
 * Sleeps	Process context.
 * Device	It sleeps and asks the driver, which may take RTNL. The caller
 *		must not hold RTNL.
 */
#ifndef _IBTL_IBTL_H
#define _IBTL_IBTL_H

#include <ibtl/address.h>
#include <ibtl/channel.h>
#include <ibtl/client.h>
#include <ibtl/cm.h>
#include <ibtl/cm_event.h>
#include <ibtl/connection.h>
#include <ibtl/cq.h>
#include <ibtl/event.h>
#include <ibtl/hca.h>
#include <ibtl/hca_attr.h>
#include <ibtl/iov.h>
#include <ibtl/ip_cm.h>
#include <ibtl/managed.h>
#include <ibtl/mr.h>
#include <ibtl/multicast.h>
#include <ibtl/nexus.h>
#include <ibtl/path.h>
#include <ibtl/path_lookup.h>
#include <ibtl/pd.h>
#include <ibtl/pkey.h>
#include <ibtl/port.h>
#include <ibtl/port_attr.h>
#include <ibtl/qp.h>
#include <ibtl/qp_attr.h>
#include <ibtl/reject.h>
#include <ibtl/service.h>
#include <ibtl/sidr.h>
#include <ibtl/source.h>
#include <ibtl/srq.h>
#include <ibtl/status.h>
#include <ibtl/subnet.h>
#include <ibtl/types.h>
#include <ibtl/ud_dest.h>
#include <ibtl/work.h>

#endif /* _IBTL_IBTL_H */
