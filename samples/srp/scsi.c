// SPDX-License-Identifier: GPL-2.0-only
/* The six SCSI commands that Linux needs of a disk. Nothing here touches the disk's memory. */

#include <scsi/scsi_proto.h>

#include "target.h"

#define NO_SUCH_UNIT		0x7f
#define SCSI_VERSION		5	/* SPC-3 */
#define RESPONSE_FORMAT		2
#define COMMAND_QUEUING		0x2
#define VITAL_PRODUCT_DATA	0x1

struct read_write_10 {
	u8 opcode;
	u8 flags;
	__be32 first_block;
	u8 group;
	__be16 blocks;
} __packed;

static struct task refused(u8 additional_sense_code)
{
	return (struct task){ .refusal = additional_sense_code };
}

static struct task inquire(const u8 *cdb, bool is_ours, u8 *answer)
{
	static const char vendor_model_revision[] = "ibtl    RAM disk        1   ";

	if ((cdb[1] & VITAL_PRODUCT_DATA) || cdb[2])
		return refused(ASC_INVALID_FIELD);

	answer[0] = is_ours ? TYPE_DISK : NO_SUCH_UNIT;
	answer[2] = SCSI_VERSION;
	answer[3] = RESPONSE_FORMAT;
	answer[4] = MAX_ANSWER - 5;
	answer[7] = COMMAND_QUEUING;
	memcpy(&answer[8], vendor_model_revision, MAX_ANSWER - 8);
	return (struct task){ answer, min(cdb[3] << 8 | cdb[4], MAX_ANSWER) };
}

/* The length of the list, and then unit 0. */
static struct task report_units(u8 *answer)
{
	answer[3] = sizeof(struct scsi_lun);
	return (struct task){ answer, 8 + sizeof(struct scsi_lun) };
}

static struct task report_capacity(u8 *answer)
{
	const __be32 last_block_and_size[] = {
		cpu_to_be32(disk_blocks() - 1), cpu_to_be32(DISK_BLOCK)
	};

	memcpy(answer, last_block_and_size, sizeof(last_block_and_size));
	return (struct task){ answer, sizeof(last_block_and_size) };
}

static struct task read_or_write(const struct read_write_10 *cdb)
{
	u64 first = be32_to_cpu(cdb->first_block);
	u32 blocks = be16_to_cpu(cdb->blocks);

	if (first + blocks > disk_blocks())
		return refused(ASC_OUT_OF_RANGE);
	if (blocks > MAX_TRANSFER / DISK_BLOCK)
		return refused(ASC_INVALID_FIELD);

	return (struct task){
		.data = disk + first * DISK_BLOCK,
		.len = blocks * DISK_BLOCK,
		.is_on_disk = true,
		.is_write = cdb->opcode == WRITE_10,
	};
}

/* @answer has room for MAX_ANSWER bytes. */
struct task scsi_interpret(const struct srp_cmd *cmd, u8 *answer)
{
	bool is_ours = !memchr_inv(&cmd->lun, 0, sizeof(cmd->lun));

	memset(answer, 0, MAX_ANSWER);
	if (cmd->cdb[0] == INQUIRY)
		return inquire(cmd->cdb, is_ours, answer);
	if (cmd->cdb[0] == REPORT_LUNS)
		return report_units(answer);
	if (!is_ours)
		return refused(ASC_NO_SUCH_UNIT);

	switch (cmd->cdb[0]) {
	case TEST_UNIT_READY:
		return (struct task){};
	case READ_CAPACITY:
		return report_capacity(answer);
	case READ_10:
	case WRITE_10:
		return read_or_write((const void *)cmd->cdb);
	default:
		return refused(ASC_INVALID_OPERATION);
	}
}
