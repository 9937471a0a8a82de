#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# TORTURE_ROUNDS rounds of what an administrator can do, drawn from SEED.

load ../guest

# A few changes of the interface, in one run of ip.
disturb_link() {
	local i

	for ((i = 0; i < 6; i++)); do
		case $((RANDOM % 7)) in
		0) printf 'link set eth0 %s\n' down up ;;
		1) printf 'link set eth0-peer %s\n' down up ;;
		2) echo "address replace 192.0.2.$((RANDOM % 3 + 1))/32 dev eth0" ;;
		3) echo "address flush dev eth0 scope global" ;;
		4) printf 'link set eth0 address 02:00:00:00:00:%02x\n' $((RANDOM % 256)) ;;
		5) echo "link set eth0 mtu $((mtu = 1500 + RANDOM % 2 * 7500))" ;;
		6) printf 'link set %s\n' "eth0 down" "eth0 name lan0" "lan0 name eth0" "eth0 up" ;;
		esac
	done >"$BATS_TEST_TMPDIR/batch"
	((RANDOM % 4)) && peer=up || peer=down
	echo "link set eth0-peer $peer" >>"$BATS_TEST_TMPDIR/batch"
	ip -batch "$BATS_TEST_TMPDIR/batch"
}

# disturb_devices ROUND
disturb_devices() {
	local type=${types[RANDOM % 2]}

	case $(($1 % 3)) in
	0)
		rdma dev set "${names[$type]}" name "$type$1r"
		names[$type]=$type$1r
		;;
	1)
		rdma link delete "${names[$type]}"
		rdma link add "${names[$type]}" type "$type" netdev eth0
		;;
	2)
		rmmod ibt_watch ibtl
		modprobe ibtl
		load_sample
		;;
	esac
}

# agrees IBDEV SLOTS
agrees() {
	local dir index gid state cached=() wanted=()

	for dir in /sys/class/ibtl/hca*; do
		read -r gid <"$dir/ibdev"
		[[ $gid != "$1" ]] || break
	done
	while read -r index gid _; do
		cached+=("$index $gid")
	done <"$dir/ports/1/sgids" || return
	# The driver's word, since rxe calls a port active when it comes up without a carrier.
	read -r _ state <"/sys/class/infiniband/$1/ports/1/state"
	mapfile -t wanted < <(core_gids "$@")
	holds "$dir/ibdev" "$1" && holds "$dir/ports/1/state" "$state" &&
		holds "$dir/ports/1/mtu" $((mtu > 4096 ? 4096 : 1024)) &&
		holds "$dir/clients" ibt_watch && same "GIDs: ${cached[*]}" "GIDs: ${wanted[*]}"
}

both_agree() {
	agrees "${names[rxe]}" 8 && agrees "${names[siw]}" 1
}

contend() {
	while :; do
		printf 'link set other0 %s\n' down up
	done | ip -batch -
}

@test "rxe and siw stay true through flaps, new addresses, renames, removals and reloads" {
	declare -A names=([rxe]=rxe0 [siw]=siw0)
	types=(rxe siw) mtu=1500
	RANDOM=$SEED
	echo "# seed $SEED, $TORTURE_ROUNDS rounds" >&3

	modprobe siw
	add_device rxe0 rxe eth0
	add_device siw0 siw eth0
	load_sample
	ip link add other0 group 7 type dummy
	start /dev/null contend
	contender=$!

	for ((round = 0; round < TORTURE_ROUNDS; round++)); do
		disturb_link
		# A new device or module reads everything afresh, which would hide a missed event.
		((round % 2)) || eventually both_agree
		disturb_devices $round
		eventually both_agree
	done
	kill -0 $contender
	ip link delete other0
}

@test "each move between namespaces is one removal and one arrival" {
	rdma system set netns exclusive
	insmod /build/kunit/ibtl_swhca.ko
	load_sample
	load_helper devices ports=1
	guid=$(guid_of swhca0)

	# heard ARRIVALS
	heard() {
		same "$(dmesg | grep -oE "ibt_watch: $guid (arrived|is leaving)" | cut -d' ' -f3 | xargs)" \
			"$1" && same "$(cat /sys/class/ibtl/*/ibdev)" swhca0
	}
	ip netns add other
	rdma dev set swhca0 netns other
	[[ ! -e /sys/class/infiniband/swhca0 ]]
	eventually heard "arrived is arrived"

	ip netns delete other
	eventually test -e /sys/class/infiniband/swhca0
	eventually heard "arrived is arrived is arrived"
	same "$(guid_of swhca0)" "$guid"

	rmmod ibtl_devices
	eventually rdma system set netns shared
}
