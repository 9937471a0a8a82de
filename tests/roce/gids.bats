#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# RoCE GID tables as addresses come and go.

load ../guest

# add_address ADDRESS NETDEV [IP OPTION...]: print the slot that it gets.
add_address() {
	ip "${@:3}" address add "$1/32" dev "$2"
	eventually gid_line rxe0 "$1"
	gid_line rxe0 "$1" | cut -d' ' -f1
}

found_at() {
	same "$(probe rxe0 found | sed -n "s/^$(ipv4_gid "$1") //p")" "$2"
}

@test "after a flap the addresses come back late and in another order" {
	add_device rxe0 rxe eth0
	load_helper probe
	first=$(add_address 192.0.2.1 eth0)
	second=$(add_address 192.0.2.2 eth0)

	ip link set eth0 down
	ip address flush dev eth0
	eventually lacks_gid rxe0 192.0.2.1
	eventually lacks_gid rxe0 192.0.2.2
	ip link set eth0 up
	eventually holds "$(hca_dir rxe0)/ports/1/state" ACTIVE
	lacks "^$(ipv4_gid 192.0.2.1) " probe rxe0 found

	same "$(add_address 192.0.2.2 eth0)" "$first"
	same "$(add_address 192.0.2.1 eth0)" "$second"
	found_at 192.0.2.2 "$first"
	found_at 192.0.2.1 "$second"
	eventually gids_agree rxe0
}

@test "entries past the hole of a deleted macvlan keep their index and show their namespace" {
	add_device rxe0 rxe eth0
	load_helper probe
	for name in one two; do
		ip netns add $name
		ip link add "mv$name" link eth0 netns $name type macvlan
		ip -n $name link set "mv$name" addrgenmode none up
	done
	hole=$(add_address 192.0.2.1 mvone -n one)
	index=$(add_address 192.0.2.2 mvtwo -n two)
	((hole < index))

	ip -n one link delete mvone
	eventually lacks_gid rxe0 192.0.2.1

	gid=$(ipv4_gid 192.0.2.2)
	where="$(ip -n two -j link show mvtwo | jq '.[0].ifindex') $(stat -c %i /run/netns/two)"
	same "$(gid_line rxe0 192.0.2.2)" "$index $gid RoCEv2 mvtwo $where"
	same "$(probe rxe0 gid | grep "$gid")" "$index $gid 2 $where"
	lacks "^$gid " probe rxe0 found
	grep -x "$index other-netns" "$(hca_dir rxe0)/ports/1/sgid_states"
	eventually gids_agree rxe0
}

# bats test_tags=stock
@test "a new MAC replaces the default GID and leaves the GUID" {
	add_device rxe0 rxe eth0
	load_helper probe
	guid=$(guid_of rxe0)

	for last in 01 02 03 04 05; do
		ip link set eth0 address "02:00:00:00:00:$last"
		eventually grep "^0 fe80:.*:00$last " "$(hca_dir rxe0)/ports/1/sgids"
	done
	eventually gids_agree rxe0
	same "$(guid_of rxe0)" "$guid"
}
