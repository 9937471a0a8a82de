/* SPDX-License-Identifier: GPL-2.0-only */
/* The common header of a management datagram (MAD), as it is on the wire. */
#ifndef _IBTL_MAD_H
#define _IBTL_MAD_H

#include <linux/types.h>

#define MAD_SIZE_IN_BYTES			256
#define MAD_CLASS_BASE_VERS_1			1
#define MAD_MGMT_CLASS_SUBN_LID_ROUTED		0x01
#define MAD_MGMT_CLASS_SUBN_DIRECT_ROUTE	0x81
#define MAD_MGMT_CLASS_SUBN_ADM			0x03
#define MAD_MGMT_CLASS_PERF			0x04
#define MAD_MGMT_CLASS_BM			0x05
#define MAD_MGMT_CLASS_DEV_MGT			0x06
#define MAD_MGMT_CLASS_COMM_MGT			0x07
#define MAD_MGMT_CLASS_SNMP			0x08
#define MAD_MGMT_CLASS_VENDOR_START		0x09
#define MAD_MGMT_CLASS_VENDOR_END		0x0F
#define MAD_MGMT_CLASS_APPLICATION_START	0x10
#define MAD_MGMT_CLASS_APPLICATION_END		0x2F
#define MAD_MGMT_CLASS_VENDOR2_START		0x30
#define MAD_MGMT_CLASS_VENDOR2_END		0x4F
#define MAD_RESPONSE_BIT			0x80
#define MAD_METHOD_MASK				0x7F
#define MAD_METHOD_GET				0x01
#define MAD_METHOD_SET				0x02
#define MAD_METHOD_SEND				0x03
#define MAD_METHOD_TRAP				0x05
#define MAD_METHOD_TRAP_REPRESS			0x07
#define MAD_METHOD_GET_RESPONSE			0x81
#define MAD_STATUS_BAD_VERSION			0x04
#define MAD_STATUS_UNSUPP_METHOD		0x08
#define MAD_STATUS_UNSUPP_METHOD_ATTR		0x0C
#define MAD_STATUS_INVALID_FIELD		0x1C

/* Laid out as Linux's struct ib_mad_hdr. */
typedef struct ibt_mad_hdr {
	u8 BaseVersion;
	u8 MgmtClass;
	u8 ClassVersion;
	u8 R_Method;
	__be16 Status;
	__be16 ClassSpecific;
	__be64 TransactionID;
	__be16 AttributeID;
	__be16 Reserved;
	__be32 AttributeModifier;
} ib_mad_hdr_t;

#endif /* _IBTL_MAD_H */
