/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What ibtl_peer.ko and the program ibv_peer agree on. Each side in turn is the
 * caller, the program first:
 *
 *   1. It sends MESSAGE bytes with SEND_IMMEDIATE, on RC and then on UD.
 *   2. It writes BLOCK bytes to the other's THEIRS, and reads them back.
 *   3. It adds ADDEND to the other's COUNTER, and then swaps in SWAPPED.
 *   4. It writes nothing with WRITE_IMMEDIATE, and the other checks its memory.
 *
 * No value reads the same in both byte orders.
 */
#ifndef IBTL_PEER_PROTOCOL_H
#define IBTL_PEER_PROTOCOL_H

#include <linux/types.h>

#define PEER_QKEY	0x11223344
#define SEND_IMMEDIATE	0x01020304
#define WRITE_IMMEDIATE	0x05060708
#define INITIAL		0x00000000000000ffULL
#define ADDEND		0x0102030405060701ULL
#define SWAPPED		0x1112131415161718ULL

#define MESSAGE		100
#define BLOCK		5000

/* Offsets in each side's buffer. */
#define COUNTER		0
#define RESULT		8
#define RC_INBOX	256
#define UD_INBOX	512
#define OURS		1024
#define THEIRS		8192
#define READ_BACK	16384
#define PEER_BUFFER	32768

#define PATTERN(i)	((__u8)((i) % 251))

/* Read from the debugfs file ibtl_peer, and written to it. A second read gives the verdict. */
struct peer_card {
	__u8 gid[16];	/* as on the wire */
	__u64 buffer;
	__u32 rkey;
	__u32 rc_qpn;
	__u32 ud_qpn;
};

#endif /* IBTL_PEER_PROTOCOL_H */
