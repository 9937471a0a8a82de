#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Moving data.

load ../guest

# pingpong [PARAMETER...]
pingpong() {
	local atomics=" fetch and add compare and swap"

	[[ $(uname -r) != 5.* ]] || atomics=
	insmod /build/samples/pingpong/ibt_pingpong.ko rounds=20 "$@" || { dmesg && false; }
	rmmod ibt_pingpong
	same "$(dmesg --notime | sed -n 's/^ibt_pingpong: \([^:]*\): [1-9].*, [0-9].*/\1/p' | xargs)" \
		"RC ping-pong UD ping-pong RDMA write RDMA read$atomics"
	logged "ibt_pingpong: every byte was right"
	dmesg --clear
}

# bats test_tags=stock
@test "the sample moves data in every way, over IPv6 and IPv4" {
	add_cabled_pair
	ip link set eth0 group 7
	pingpong

	echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
	ip address add 192.0.2.1/24 dev eth0
	ip address add 192.0.2.2/24 dev eth0-peer
	eventually gid_line rxe0 192.0.2.1
	eventually gid_line rxe1 192.0.2.2
	pingpong "gid_index=$(gid_line rxe0 192.0.2.1 | cut -d' ' -f1)"
	timeout 60 rdma link delete rxe1
}

@test "sysfs and rdma resource show what a client holds, until its module goes without a word" {
	add_device rxe0 rxe eth0
	eventually grep . "$(hca_dir rxe0)/ports/1/sgids"
	insmod /build/tests/modules/ibtl_peer.ko forget=1
	holds "$(hca_dir rxe0)/resources" "pd=1 cq=2 mr=1 srq=0 ud_dest=1 channel=2 client=a peer"

	held() {
		local listed

		listed=$(rdma resource show "$1") && { grep -cF "[a peer]" <<<"$listed" || true; }
	}
	same "$(held pd) $(held cq) $(held mr) $(held qp)" "1 2 1 2"

	rmmod ibtl_peer
	logged "ibtl: client 'a peer' leaves $(guid_of rxe0) with channel=2"
	same "$(held pd) $(held cq) $(held mr) $(held qp)" "0 0 0 0"
	holds "$(hca_dir rxe0)/resources" ""
}
