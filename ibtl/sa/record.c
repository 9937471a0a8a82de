// SPDX-License-Identifier: GPL-2.0-only
/* Between records in host order and the wire. One function for each kind serves both ways. */

#include "sa/record.h"

struct wire {
	u8 *bytes;
	u32 bit;			/* the next, counted from the highest of the first byte */
	bool packing;
};

static __always_inline u64 transfer_64(u8 *bytes, u64 value, bool packing)
{
	__be64 swapped = cpu_to_be64(value);

	if (packing)
		memcpy(bytes, &swapped, sizeof(swapped));
	else
		memcpy(&swapped, bytes, sizeof(swapped));
	return be64_to_cpu(swapped);
}

/*
 * Gives the field's value in either direction. One of more than 56 bits starts at a byte. It is
 * inline so that each field's position becomes a constant.
 */
static __always_inline u64 transfer(struct wire *wire, u64 value, u32 bits)
{
	u8 *first = wire->bytes + wire->bit / BITS_PER_BYTE, *end;
	u32 spare;
	u64 rest;

	wire->bit += bits;
	end = wire->bytes + BITS_TO_BYTES(wire->bit);
	spare = -wire->bit % BITS_PER_BYTE;
	if (bits == 64)
		return transfer_64(first, value, wire->packing);
	if (wire->packing) {
		for (rest = value << spare; rest; rest >>= BITS_PER_BYTE)
			*--end |= rest;
		return value;
	}

	for (value = 0; first < end; first++)
		value = value << BITS_PER_BYTE | *first;
	return value >> spare & GENMASK_ULL(bits - 1, 0);
}

static __always_inline void transfer_bytes(struct wire *wire, u8 *field, size_t size)
{
	u8 *bytes = wire->bytes + wire->bit / BITS_PER_BYTE;

	if (wire->packing)
		memcpy(bytes, field, size);
	else
		memcpy(field, bytes, size);
	wire->bit += size * BITS_PER_BYTE;
}

/* Macros, since a bit field has no address. */
#define FIELD(wire, field, bits)	((field) = transfer(wire, field, bits))
#define BYTES(wire, field)		transfer_bytes(wire, field, sizeof(field))

static __always_inline void transfer_gid(struct wire *wire, struct ibt_gid *gid)
{
	FIELD(wire, gid->gid_prefix, 64);
	FIELD(wire, gid->gid_guid, 64);
}

static void transfer_path(u8 *bytes, bool packing, void *record)
{
	struct wire *wire = &(struct wire){ bytes, 0, packing };
	struct ibt_sa_path_record *rec = record;

	FIELD(wire, rec->Reserved, 32);
	FIELD(wire, rec->Reserved2, 32);
	transfer_gid(wire, &rec->DGID);
	transfer_gid(wire, &rec->SGID);
	FIELD(wire, rec->DLID, 16);
	FIELD(wire, rec->SLID, 16);
	FIELD(wire, rec->RawTraffic, 1);
	FIELD(wire, rec->Reserved3, 3);
	FIELD(wire, rec->FlowLabel, 20);
	FIELD(wire, rec->HopLimit, 8);
	FIELD(wire, rec->TClass, 8);
	FIELD(wire, rec->Reversible, 1);
	FIELD(wire, rec->NumbPath, 7);
	FIELD(wire, rec->P_Key, 16);
	FIELD(wire, rec->Reserved4, 12);
	FIELD(wire, rec->SL, 4);
	FIELD(wire, rec->MtuSelector, 2);
	FIELD(wire, rec->Mtu, 6);
	FIELD(wire, rec->RateSelector, 2);
	FIELD(wire, rec->Rate, 6);
	FIELD(wire, rec->PacketLifeTimeSelector, 2);
	FIELD(wire, rec->PacketLifeTime, 6);
	FIELD(wire, rec->Preference, 8);
	BYTES(wire, rec->Reserved5);
}

static void transfer_service(u8 *bytes, bool packing, void *record)
{
	struct wire *wire = &(struct wire){ bytes, 0, packing };
	struct ibt_sa_service_record *rec = record;

	FIELD(wire, rec->ServiceID, 64);
	transfer_gid(wire, &rec->ServiceGID);
	FIELD(wire, rec->ServiceP_Key, 16);
	FIELD(wire, rec->Reserved, 16);
	FIELD(wire, rec->ServiceLease, 32);
	FIELD(wire, rec->ServiceKey_hi, 64);
	FIELD(wire, rec->ServiceKey_lo, 64);
	BYTES(wire, rec->ServiceName);
	BYTES(wire, rec->ServiceData);
}

static void transfer_member(u8 *bytes, bool packing, void *record)
{
	struct wire *wire = &(struct wire){ bytes, 0, packing };
	struct ibt_sa_mcmember_record *rec = record;

	transfer_gid(wire, &rec->MGID);
	transfer_gid(wire, &rec->PortGID);
	FIELD(wire, rec->Q_Key, 32);
	FIELD(wire, rec->MLID, 16);
	FIELD(wire, rec->MTUSelector, 2);
	FIELD(wire, rec->MTU, 6);
	FIELD(wire, rec->TClass, 8);
	FIELD(wire, rec->P_Key, 16);
	FIELD(wire, rec->RateSelector, 2);
	FIELD(wire, rec->Rate, 6);
	FIELD(wire, rec->PacketLifeTimeSelector, 2);
	FIELD(wire, rec->PacketLifeTime, 6);
	FIELD(wire, rec->SL, 4);
	FIELD(wire, rec->FlowLabel, 20);
	FIELD(wire, rec->HopLimit, 8);
	FIELD(wire, rec->Scope, 4);
	FIELD(wire, rec->JoinState, 4);
	FIELD(wire, rec->ProxyJoin, 1);
	FIELD(wire, rec->Reserved, 23);
}

static __always_inline void transfer_node_info(struct wire *wire, struct ibt_sm_nodeinfo *rec)
{
	FIELD(wire, rec->BaseVersion, 8);
	FIELD(wire, rec->ClassVersion, 8);
	FIELD(wire, rec->NodeType, 8);
	FIELD(wire, rec->NumPorts, 8);
	FIELD(wire, rec->SystemImageGUID, 64);
	FIELD(wire, rec->NodeGUID, 64);
	FIELD(wire, rec->PortGUID, 64);
	FIELD(wire, rec->PartitionCap, 16);
	FIELD(wire, rec->DeviceID, 16);
	FIELD(wire, rec->Revision, 32);
	FIELD(wire, rec->LocalPortNum, 8);
	FIELD(wire, rec->VendorID, 24);
}

static void transfer_node(u8 *bytes, bool packing, void *record)
{
	struct wire *wire = &(struct wire){ bytes, 0, packing };
	struct ibt_sa_node_record *rec = record;

	FIELD(wire, rec->LID, 16);
	FIELD(wire, rec->Reserved, 16);
	transfer_node_info(wire, &rec->NodeInfo);
	BYTES(wire, rec->NodeDescription.NodeString);
}

static __always_inline void transfer_port_info(struct wire *wire, struct ibt_sm_portinfo *rec)
{
	FIELD(wire, rec->M_Key, 64);
	FIELD(wire, rec->GidPrefix, 64);
	FIELD(wire, rec->LID, 16);
	FIELD(wire, rec->MasterSMLID, 16);
	FIELD(wire, rec->CapabilityMask, 32);
	FIELD(wire, rec->DiagCode, 16);
	FIELD(wire, rec->M_KeyLeasePeriod, 16);
	FIELD(wire, rec->LocalPortNum, 8);
	FIELD(wire, rec->LinkWidthEnabled, 8);
	FIELD(wire, rec->LinkWidthSupported, 8);
	FIELD(wire, rec->LinkWidthActive, 8);
	FIELD(wire, rec->LinkSpeedSupported, 4);
	FIELD(wire, rec->PortState, 4);
	FIELD(wire, rec->PortPhysicalState, 4);
	FIELD(wire, rec->LinkDownDefaultState, 4);
	FIELD(wire, rec->M_KeyProtectBits, 2);
	FIELD(wire, rec->Reserved, 3);
	FIELD(wire, rec->LMC, 3);
	FIELD(wire, rec->LinkSpeedActive, 4);
	FIELD(wire, rec->LinkSpeedEnabled, 4);
	FIELD(wire, rec->NeighborMTU, 4);
	FIELD(wire, rec->MasterSMSL, 4);
	FIELD(wire, rec->VLCap, 4);
	FIELD(wire, rec->InitType, 4);
	FIELD(wire, rec->VLHighLimit, 8);
	FIELD(wire, rec->VLArbitrationHighCap, 8);
	FIELD(wire, rec->VLArbitrationLowCap, 8);
	FIELD(wire, rec->InitTypeReply, 4);
	FIELD(wire, rec->MTUCap, 4);
	FIELD(wire, rec->VLStallCount, 3);
	FIELD(wire, rec->HOQLife, 5);
	FIELD(wire, rec->OperationalVLs, 4);
	FIELD(wire, rec->PartitionChecks, 4);
	FIELD(wire, rec->M_KeyViolations, 16);
	FIELD(wire, rec->P_KeyViolations, 16);
	FIELD(wire, rec->Q_KeyViolations, 16);
	FIELD(wire, rec->GUIDCap, 8);
	FIELD(wire, rec->ClientRereg, 1);
	FIELD(wire, rec->Reserved2, 2);
	FIELD(wire, rec->SubnetTimeOut, 5);
	FIELD(wire, rec->Reserved3, 3);
	FIELD(wire, rec->RespTimeValue, 5);
	FIELD(wire, rec->LocalPhyErrors, 4);
	FIELD(wire, rec->OverrunErrors, 4);
}

static void transfer_port(u8 *bytes, bool packing, void *record)
{
	struct wire *wire = &(struct wire){ bytes, 0, packing };
	struct ibt_sa_portinfo_record *rec = record;

	FIELD(wire, rec->EndportLID, 16);
	FIELD(wire, rec->PortNum, 8);
	FIELD(wire, rec->Reserved, 8);
	transfer_port_info(wire, &rec->PortInfo);
}

#define TYPE(id, on_wire, record, function) \
	{ .attr_id = (id), .wire_size = (on_wire), .size = sizeof(record), .transfer = (function) }

static const struct sa_record_type types[] = {
	TYPE(SA_PATHRECORD_ATTRID, 64, struct ibt_sa_path_record, transfer_path),
	TYPE(SA_SERVICERECORD_ATTRID, 176, struct ibt_sa_service_record, transfer_service),
	TYPE(SA_MCMEMBERRECORD_ATTRID, 52, struct ibt_sa_mcmember_record, transfer_member),
	TYPE(SA_NODERECORD_ATTRID, 108, struct ibt_sa_node_record, transfer_node),
	TYPE(SA_PORTINFORECORD_ATTRID, 58, struct ibt_sa_portinfo_record, transfer_port),
};

/* NULL for a kind that travels as the bytes of the wire. */
const struct sa_record_type *sa_record_type(u16 attr_id)
{
	const struct sa_record_type *type;

	for (type = types; type < types + ARRAY_SIZE(types); type++)
		if (type->attr_id == attr_id)
			return type;
	return NULL;
}

/* @bytes are zero. */
void sa_pack_record(const struct sa_record_type *type, const void *record, u8 *bytes)
{
	union sa_template copy;

	memcpy(&copy, record, type->size);
	type->transfer(bytes, true, &copy);
}

void sa_unpack_record(const struct sa_record_type *type, void *record, u8 *bytes)
{
	type->transfer(bytes, false, record);
}

static void transfer_service_data(struct wire *wire, struct ibt_srv_data *data)
{
	int i;

	BYTES(wire, data->s_data8);
	for (i = 0; i < ARRAY_SIZE(data->s_data16); i++)
		FIELD(wire, data->s_data16[i], 16);
	for (i = 0; i < ARRAY_SIZE(data->s_data32); i++)
		FIELD(wire, data->s_data32[i], 32);
	for (i = 0; i < ARRAY_SIZE(data->s_data64); i++)
		FIELD(wire, data->s_data64[i], 64);
}

/* The record's data is zero. */
void sa_set_service_data(struct ibt_sa_service_record *record, struct ibt_srv_data data)
{
	transfer_service_data(&(struct wire){ record->ServiceData, .packing = true }, &data);
}

void sa_get_service_data(struct ibt_sa_service_record *record, struct ibt_srv_data *data)
{
	transfer_service_data(&(struct wire){ record->ServiceData }, data);
}
