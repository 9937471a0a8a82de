#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

@test "a program on libibverbs and an ibtl client understand each other" {
	add_cabled_pair
	insmod /build/tests/modules/ibtl_peer.ko
	/build/tests/programs/ibv_peer rxe0 /sys/kernel/debug/ibtl_peer || { dmesg && false; }
	logged "ibtl_peer: IBT_SUCCESS"

	same "$(ibtlstat resources --json | jq -c 'map([.ibdev, .client, .channel, .cq, .srq])')" \
		'[["rxe1","a peer",2,2,0]]'
}
