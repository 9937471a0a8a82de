/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of the subnet administrator (SA), in host order. Their members are in the order of
 * the wire. A component mask says which members of a query count; unlike Linux's IB_SA_ masks,
 * these are in host order too.
 */
#ifndef _IBTL_SA_RECORD_H
#define _IBTL_SA_RECORD_H

#include <ibtl/types.h>

#define SA_CLASSPORTINFO_ATTRID			0x1
#define SA_NOTICE_ATTRID			0x2
#define SA_INFORMINFO_ATTRID			0x3
#define SA_NODERECORD_ATTRID			0x11
#define SA_PORTINFORECORD_ATTRID		0x12
#define SA_SLTOVLRECORD_ATTRID			0x13
#define SA_SWITCHINFORECORD_ATTRID		0x14
#define SA_LINEARFDBRECORD_ATTRID		0x15
#define SA_RANDOMFDBRECORD_ATTRID		0x16
#define SA_MULTICASTFDBRECORD_ATTRID		0x17
#define SA_SMINFORECORD_ATTRID			0x18
#define SA_INFORMINFORECORD_ATTRID		0xf3
#define SA_LINKRECORD_ATTRID			0x20
#define SA_GUIDINFORECORD_ATTRID		0x30
#define SA_SERVICERECORD_ATTRID			0x31
#define SA_PARTITIONRECORD_ATTRID		0x33
#define SA_PATHRECORD_ATTRID			0x35
#define SA_VLARBRECORD_ATTRID			0x36
#define SA_MCMEMBERRECORD_ATTRID		0x38
#define SA_TRACERECORD_ATTRID			0x39
#define SA_MULTIPATHRECORD_ATTRID		0x3a
#define SA_SERVICEASSNRECORD_ATTRID		0x3b

typedef struct ibt_sa_path_record {
	u32 Reserved;
	u32 Reserved2;
	ib_gid_t DGID;
	ib_gid_t SGID;
	u16 DLID;
	u16 SLID;
	u32 RawTraffic:1;
	u32 Reserved3:3;
	u32 FlowLabel:20;
	u32 HopLimit:8;
	u8 TClass;
	u8 Reversible:1;
	u8 NumbPath:7;
	u16 P_Key;
	u16 Reserved4:12;
	u16 SL:4;
	u8 MtuSelector:2;
	u8 Mtu:6;
	u8 RateSelector:2;
	u8 Rate:6;
	u8 PacketLifeTimeSelector:2;
	u8 PacketLifeTime:6;
	u8 Preference;
	u8 Reserved5[6];
} sa_path_record_t;

#define SA_PR_COMPMASK_DGID			0x4ULL
#define SA_PR_COMPMASK_SGID			0x8ULL
#define SA_PR_COMPMASK_DLID			0x10ULL
#define SA_PR_COMPMASK_SLID			0x20ULL
#define SA_PR_COMPMASK_RAWTRAFFIC		0x40ULL
#define SA_PR_COMPMASK_FLOWLABEL		0x100ULL
#define SA_PR_COMPMASK_HOPLIMIT			0x200ULL
#define SA_PR_COMPMASK_TCLASS			0x400ULL
#define SA_PR_COMPMASK_REVERSIBLE		0x800ULL
#define SA_PR_COMPMASK_NUMBPATH			0x1000ULL
#define SA_PR_COMPMASK_PKEY			0x2000ULL
#define SA_PR_COMPMASK_SL			0x8000ULL
#define SA_PR_COMPMASK_MTUSELECTOR		0x10000ULL
#define SA_PR_COMPMASK_MTU			0x20000ULL
#define SA_PR_COMPMASK_RATESELECTOR		0x40000ULL
#define SA_PR_COMPMASK_RATE			0x80000ULL
#define SA_PR_COMPMASK_PKTLTSELECTOR		0x100000ULL
#define SA_PR_COMPMASK_PKTLT			0x200000ULL
#define SA_PR_COMPMASK_PREFERENCE		0x400000ULL

#define SA_PR_MTU_SEL_GREATER			0
#define SA_PR_MTU_SEL_LESS			0x1
#define SA_PR_MTU_SEL_EXACTLY			0x2
#define SA_PR_MTU_SEL_LARGEST_AVAIL		0x3
#define SA_PR_RATE_SEL_GREATER			0
#define SA_PR_RATE_SEL_LESS			0x1
#define SA_PR_RATE_SEL_EXACTLY			0x2
#define SA_PR_RATE_SEL_LARGEST_AVAIL		0x3
#define SA_PR_LT_SEL_GREATER			0
#define SA_PR_LT_SEL_LESS			0x1
#define SA_PR_LT_SEL_EXACTLY			0x2
#define SA_PR_LT_SEL_SMALLEST_AVAIL		0x3

/* ServiceData stays as it is on the wire. */
typedef struct ibt_sa_service_record {
	u64 ServiceID;
	ib_gid_t ServiceGID;
	u16 ServiceP_Key;
	u16 Reserved;
	u32 ServiceLease;
	u64 ServiceKey_hi;
	u64 ServiceKey_lo;
	u8 ServiceName[64];
	u8 ServiceData[64];
} sa_service_record_t;

#define SA_SR_INDEFINITE_SERVICE_LEASE		0xffffffff
#define SA_SR_COMPMASK_ID			0x1ULL
#define SA_SR_COMPMASK_GID			0x2ULL
#define SA_SR_COMPMASK_PKEY			0x4ULL
#define SA_SR_COMPMASK_LEASE			0x10ULL
#define SA_SR_COMPMASK_KEY			0x20ULL
#define SA_SR_COMPMASK_NAME			0x40ULL
#define SA_SR_COMPMASK_ALL_DATA			0x1fffffff80ULL

typedef struct ibt_sa_mcmember_record {
	ib_gid_t MGID;
	ib_gid_t PortGID;
	u32 Q_Key;
	ib_lid_t MLID;
	u8 MTUSelector:2;
	u8 MTU:6;
	u8 TClass;
	u16 P_Key;
	u8 RateSelector:2;
	u8 Rate:6;
	u8 PacketLifeTimeSelector:2;
	u8 PacketLifeTime:6;
	u32 SL:4;
	u32 FlowLabel:20;
	u32 HopLimit:8;
	u32 Scope:4;
	u32 JoinState:4;
	u32 ProxyJoin:1;
	u32 Reserved:23;
} sa_mcmember_record_t;

#define SA_MC_COMPMASK_MGID			0x1ULL
#define SA_MC_COMPMASK_PORTGID			0x2ULL
#define SA_MC_COMPMASK_QKEY			0x4ULL
#define SA_MC_COMPMASK_MLID			0x8ULL
#define SA_MC_COMPMASK_MTUSELECTOR		0x10ULL
#define SA_MC_COMPMASK_MTU			0x20ULL
#define SA_MC_COMPMASK_TCLASS			0x40ULL
#define SA_MC_COMPMASK_PKEY			0x80ULL
#define SA_MC_COMPMASK_RATESELECTOR		0x100ULL
#define SA_MC_COMPMASK_RATE			0x200ULL
#define SA_MC_COMPMASK_PKTLTSELECTOR		0x400ULL
#define SA_MC_COMPMASK_PKTLT			0x800ULL
#define SA_MC_COMPMASK_SL			0x1000ULL
#define SA_MC_COMPMASK_FLOWLABEL		0x2000ULL
#define SA_MC_COMPMASK_HOPLIMIT			0x4000ULL
#define SA_MC_COMPMASK_SCOPE			0x8000ULL
#define SA_MC_COMPMASK_JOINSTATE		0x10000ULL
#define SA_MC_COMPMASK_PROXYJOIN		0x20000ULL

typedef struct ibt_sm_nodeinfo {
	u8 BaseVersion;
	u8 ClassVersion;
	u8 NodeType;
	u8 NumPorts;
	ib_guid_t SystemImageGUID;
	ib_guid_t NodeGUID;
	ib_guid_t PortGUID;
	u16 PartitionCap;
	u16 DeviceID;
	u32 Revision;
	u32 LocalPortNum:8;
	u32 VendorID:24;
} sm_nodeinfo_t;

typedef struct ibt_sm_nodedesc {
	u8 NodeString[64];
} sm_nodedesc_t;

typedef struct ibt_sa_node_record {
	ib_lid_t LID;
	u16 Reserved;
	sm_nodeinfo_t NodeInfo;
	sm_nodedesc_t NodeDescription;
} sa_node_record_t;

#define SA_NODEINFO_COMPMASK_NODELID		0x1ULL
#define SA_NODEINFO_COMPMASK_BASEVERSION	0x4ULL
#define SA_NODEINFO_COMPMASK_CLASSVERSION	0x8ULL
#define SA_NODEINFO_COMPMASK_NODETYPE		0x10ULL
#define SA_NODEINFO_COMPMASK_NUMPORTS		0x20ULL
#define SA_NODEINFO_COMPMASK_SYSIMAGEGUID	0x40ULL
#define SA_NODEINFO_COMPMASK_NODEGUID		0x80ULL
#define SA_NODEINFO_COMPMASK_PORTGUID		0x100ULL
#define SA_NODEINFO_COMPMASK_PARTITIONCAP	0x200ULL
#define SA_NODEINFO_COMPMASK_DEVICEID		0x400ULL
#define SA_NODEINFO_COMPMASK_REVISION		0x800ULL
#define SA_NODEINFO_COMPMASK_LOCALPORTNUM	0x1000ULL
#define SA_NODEINFO_COMPMASK_VENDORID		0x2000ULL
#define SA_NODEINFO_COMPMASK_NODEDESCRIPTION	0x4000ULL

typedef struct ibt_sm_portinfo {
	u64 M_Key;
	ib_sn_prefix_t GidPrefix;
	ib_lid_t LID;
	ib_lid_t MasterSMLID;
	u32 CapabilityMask;
	u16 DiagCode;
	u16 M_KeyLeasePeriod;
	u8 LocalPortNum;
	u8 LinkWidthEnabled;
	u8 LinkWidthSupported;
	u8 LinkWidthActive;
	u8 LinkSpeedSupported:4;
	u8 PortState:4;
	u8 PortPhysicalState:4;
	u8 LinkDownDefaultState:4;
	u8 M_KeyProtectBits:2;
	u8 Reserved:3;
	u8 LMC:3;
	u8 LinkSpeedActive:4;
	u8 LinkSpeedEnabled:4;
	u8 NeighborMTU:4;
	u8 MasterSMSL:4;
	u8 VLCap:4;
	u8 InitType:4;
	u8 VLHighLimit;
	u8 VLArbitrationHighCap;
	u8 VLArbitrationLowCap;
	u8 InitTypeReply:4;
	u8 MTUCap:4;
	u8 VLStallCount:3;
	u8 HOQLife:5;
	u8 OperationalVLs:4;
	u8 PartitionChecks:4;
	u16 M_KeyViolations;
	u16 P_KeyViolations;
	u16 Q_KeyViolations;
	u8 GUIDCap;
	u8 ClientRereg:1;
	u8 Reserved2:2;
	u8 SubnetTimeOut:5;
	u8 Reserved3:3;
	u8 RespTimeValue:5;
	u8 LocalPhyErrors:4;
	u8 OverrunErrors:4;
} sm_portinfo_t;

#define SM_CAP_MASK_IS_SM			0x2
#define SM_CAP_MASK_IS_CM_SUPPD			0x10000
#define SM_CAP_MASK_IS_DM_SUPPD			0x80000
#define SM_CAP_MASK_IS_CLNT_REREG_SUPPD		0x2000000

typedef struct ibt_sa_portinfo_record {
	ib_lid_t EndportLID;
	u8 PortNum;
	u8 Reserved;
	sm_portinfo_t PortInfo;
} sa_portinfo_record_t;

#define SA_PORTINFO_COMPMASK_PORTLID		0x1ULL
#define SA_PORTINFO_COMPMASK_PORTNUM		0x2ULL
#define SA_PORTINFO_COMPMASK_GIDPREFIX		0x10ULL
#define SA_PORTINFO_COMPMASK_LID		0x20ULL
#define SA_PORTINFO_COMPMASK_CAPMASK		0x80ULL

#endif /* _IBTL_SA_RECORD_H */
