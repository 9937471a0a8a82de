#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The rails sample and ibtlstat choose a source among rxe devices, and the cache stays fresh.

load ../guest

# slot_of IBDEV ADDRESS [NETDEV]
slot_of() {
	eventually grep " $(ipv4_gid "$2") RoCEv2 ${3:-}" "$(hca_dir "$1")/ports/1/sgids"
	gid_line "$1" "$2" | grep " RoCEv2 ${3:-}" | cut -d' ' -f1
}

# best_has IBDEV ADDRESS [NETDEV]: the sample and ibtlstat agree on it.
best_has() {
	local wanted

	wanted="$1 1 $(slot_of "$@") 0"
	best_is "$wanted"
	same "$(ibtlstat sources --subnet 192.0.2.0/24 -j |
		jq -r '.[0] | "\(.ibdev) \(.port) \(.index) \(.pkey_index)"')" "$wanted"
}

# upper_interface_goes_down IP-LINK-ARGUMENT...
upper_interface_goes_down() {
	add_device rxe0 rxe eth0
	ip link add upper link eth0 type "$@"
	ip link set upper addrgenmode none
	ip link set upper up
	ip address add 192.0.2.1/24 dev upper
	load_rails subnet=192.0.2.0/24
	load_helper probe
	best_has rxe0 192.0.2.1
	load_sample

	ip link set upper down
	best_is none
	eventually logged "ibt_watch: .* port 1 changed: 0x1$"
	gid_line rxe0 192.0.2.1
	lacks "^$(ipv4_gid 192.0.2.1) " probe rxe0 found
	run -1 ibtlstat wait --address 192.0.2.1 --timeout 0
	[[ $output == *"rxe0/1: has 192.0.2.1 on upper, which is down" ]]

	ip link set upper up
	best_has rxe0 192.0.2.1
}

# bats test_tags=stock
@test "the sample follows flaps, a moved address and a removal" {
	load_rails subnet=192.0.2.0/24
	holds /sys/module/ibt_rails/parameters/best none
	for side in 0 1; do
		add_link eth$side
		ip link set eth$side group 7 address 02:00:00:00:00:0$side
		add_device rxe$side rxe eth$side
	done
	ip address add 198.51.100.1/24 dev eth0
	ip address add 192.0.2.2/24 dev eth1
	best_has rxe1 192.0.2.2
	ip address add 192.0.2.1/24 dev eth0
	best_has rxe0 192.0.2.1

	for _ in 1 2; do
		ip link set eth0-peer down
		best_is "rxe1 1 $(slot_of rxe1 192.0.2.2) 0"
		ip link set eth0-peer up
		best_is "rxe0 1 $(slot_of rxe0 192.0.2.1) 0"
	done
	eventually holds "$(hca_dir rxe0)/ports/1/downs" 2

	ip -4 address flush dev eth0
	eventually lacks_gid rxe0 198.51.100.1
	ip address add 192.0.2.1/24 dev eth0
	best_has rxe0 192.0.2.1
	rdma dev set rxe0 name roce0
	best_has roce0 192.0.2.1
	rdma link delete roce0
	best_has rxe1 192.0.2.2
	rdma link delete rxe1
	best_is none
}

@test "an address on a macvlan that is down is no source, and clients hear" {
	upper_interface_goes_down macvlan
}

# bats test_tags=stock
@test "nor is one on a VLAN that is down" {
	need_module 8021q
	upper_interface_goes_down vlan id 5
}

@test "a container's address is no source, also if the host has the same" {
	add_device rxe0 rxe eth0
	load_helper probe
	load_rails subnet=192.0.2.0/24
	ip netns add one
	ip link add mv link eth0 netns one type macvlan
	ip -n one link set mv up
	ip -n one address add 192.0.2.1/24 dev mv
	eventually gid_line rxe0 192.0.2.1
	run -1 ibtlstat wait --any-address --timeout 0
	run -1 ibtlstat wait --address 192.0.2.1 --timeout 0
	[[ $output == *"only in another network namespace" ]]
	best_is none

	ip address add 192.0.2.1/24 dev eth0
	best_has rxe0 192.0.2.1 eth0
	same "$(probe rxe0 found | sed -n "s/^$(ipv4_gid 192.0.2.1) //p" | uniq)" \
		"$(slot_of rxe0 192.0.2.1 eth0)"
}

@test "the sample takes its parameters as people type them, and names a bad one" {
	add_device rxe0 rxe eth0
	ip address add 192.0.2.1/24 dev eth0
	ip address add fd00::5/64 dev eth0 nodad
	wanted="rxe0 1 $(slot_of rxe0 192.0.2.1) 0"
	for parameter in subnet=192.0.2.77/24 subnet=192.0.2.1 'subnet=" 192.0.2.0/24 "' pkey=0xFFFF \
		pkey=7fff; do
		load_rails "$parameter"
		best_is "$wanted"
	done
	load_rails subnet=FD00::/8
	eventually grep "^rxe0 1 [1-9]" /sys/module/ibt_rails/parameters/best

	for parameter in subnet=192.0.2.0/33 subnet=192.0.2/24 subnet=eth0 pkey=8000 pkey=storage; do
		dmesg --clear
		run ! load_rails "$parameter"
		logged "ibt_rails: ${parameter%=*} must be"
	done
}

@test "the rate follows a bond that loses a leg" {
	modprobe bonding max_bonds=0 || skip "only User Mode Linux has bonding"
	ip link add bond9 group 7 type bond mode balance-rr miimon 100
	for leg in leg0 leg1; do
		ip link add $leg group 7 type veth peer name $leg-peer
		ip link set $leg master bond9
		ip link set $leg-peer up
	done
	ip link set bond9 up
	add_device rxe0 rxe bond9
	eventually holds "$(hca_dir rxe0)/ports/1/rate" 20000
	ip link set leg0-peer down
	eventually holds "$(hca_dir rxe0)/ports/1/rate" 10000
}

# bats test_tags=stock
@test "the timer logs nothing for an interface whose speed is unknown" {
	ip link add dummy9 group 7 up type dummy
	add_device rxe0 rxe dummy9
	add_device rxe1 rxe eth1
	ip link set eth1 down
	eventually is_settled dummy9
	clock=$(hca_dir rxe1)/ports/1/refreshes

	echo 10 >/sys/module/ibtl/parameters/poll_ms
	for _ in settling idling; do
		dmesg --clear
		until=$(($(<"$clock") + 100))
		eventually awk "{ exit \$1 < $until }" "$clock"
	done
	echo 1000 >/sys/module/ibtl/parameters/poll_ms
	is_silent dmesg
}
