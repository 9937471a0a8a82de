#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The installed ibtlstat on the real sysfs.

load ../guest

@test "it agrees with ib_core, and needs no privilege" {
	add_device rxe0 rxe eth0
	ip address add 192.0.2.1/24 dev eth0
	load_sample
	ibtlstat wait rxe0 --active --address 192.0.2.1 --pkey ffff

	index=$(ibtlstat find-gid 192.0.2.1 --json | jq '.[0].index')
	holds "/sys/class/infiniband/rxe0/ports/1/gids/$index" "$(ipv4_gid 192.0.2.1)"
	core=/sys/class/infiniband/rxe0
	same "$(ibtlstat --json | jq -r '.[0] | "\(.rate / 1000) \(.cap_mask) \(.phys_state)"')" \
		"$(cut -d' ' -f1 $core/ports/1/rate) $(<$core/ports/1/cap_mask) UP"
	holds $core/sys_image_guid "$(ibtlstat hcas --json | jq -r '.[0].sys_image_guid')"
	guid=$(ibv_devices | awk '$1 == "rxe0" { print $2 }')
	[[ $(setpriv --reuid=65534 ibtlstat "$guid") == *"rxe0 "*" ACTIVE  RoCE "*" Gb/s "*" eth0" ]]
	same "$(ibtlstat clients --json | jq -r '.[] | .client, .module')" $'ibt_watch\nibt_watch'
	same "$(readlink -f "$(hca_dir rxe0)/infiniband")" "$(readlink -f $core)"

	limits=$(ibtlstat limits eth0 | awk 'NR > 1 { print $1, $2 }')
	same "$(ibv_devinfo -v -d rxe0 | awk '{ print $1, $2 }' | grep -xF "$limits")" "$limits"
}

@test "wait lasts until the module, the device and the address have come" {
	rmmod ibtl
	run ibtlstat
	same "$status $output" "3 ibtlstat: ibtl is not loaded: there is no /sys/class/ibtl"

	start /tmp/wait ibtlstat wait rxe0 --any-address --timeout 100
	waiter=$!
	eventually grep -w "$waiter" /proc/net/netlink
	modprobe ibtl
	add_device rxe0 rxe eth0
	run ibtlstat wait rxe0 --any-address --timeout 0
	same "$status" 1
	kill -0 $waiter

	ip address add 192.0.2.1/24 dev eth0
	wait $waiter
	grep rxe0 /tmp/wait
}

@test "watch prints changes as they happen" {
	start /tmp/watch ibtlstat watch
	eventually grep watching /tmp/watch

	add_device rxe0 rxe eth0
	eventually grep "rxe0: hca added" /tmp/watch
	ip address add 192.0.2.1/24 dev eth0
	eventually grep -E "rxe0 port 1: gid added: [0-9]+ 192.0.2.1 RoCEv2 eth0" /tmp/watch
	ip link set eth0 down
	eventually grep "rxe0 port 1: state ACTIVE -> DOWN" /tmp/watch
	eventually grep "rxe0 port 1: event down" /tmp/watch
	load_sample
	eventually grep "rxe0: client added: ibt_watch" /tmp/watch
	rdma dev set rxe0 name roce0
	eventually grep "roce0: ibdev rxe0 -> roce0" /tmp/watch
	rdma link delete roce0
	eventually grep "roce0: hca removed" /tmp/watch
}

# bats test_tags=smp
@test "devices that come and go during reads give no traceback" {
	add_device rxe0 rxe eth0
	start /tmp/watch ibtlstat watch
	watcher=$!
	eventually grep watching /tmp/watch

	for _ in {1..15}; do
		add_device rxe1 rxe eth1
		rdma link delete rxe1
	done
	rdma link delete rxe0
	eventually grep "rxe0: hca removed" /tmp/watch
	kill -0 $watcher
}

@test "odd names stay one line of text in sysfs, uevents, the log and JSON" {
	odd=$'a"b\'\n\e[2J\\%n' shown='a"b'\''\x0a\x1b[2J\x5c%n'
	start /tmp/uevents udevadm monitor --kernel --property --subsystem-match=ibtl
	eventually grep "^KERNEL - " /tmp/uevents
	ip link add $'e"\e' group 7 up type veth
	rdma link add rxe0 type rxe netdev $'e"\e'
	rdma dev set rxe0 name "${odd%\%n}"
	load_helper forgetful 'name=a\x22b\x27\x0a\x1b[2J\x5c%n'

	holds /sys/class/ibtl/hca0/ibdev "${shown%\%n}"
	holds /sys/class/ibtl/hca0/clients "$shown"
	eventually grep -xF "IBTL_IBDEV=${shown%\%n}" /tmp/uevents
	same "$(ibtlstat clients --json | jq -r '.[] | .ibdev, .client')" "${shown%\%n}"$'\n'"$shown"
	eventually grep -F ' e"\x1b ' /sys/class/ibtl/hca0/ports/1/sgids
	same "$(ibtlstat gids --json | jq -r '.[0].interface')" 'e"\x1b'

	rmmod ibtl_forgetful
	dmesg --raw | grep -F "went without detaching client 'a\"b'" | grep -F "[2J" | grep -F "%n';"
	rdma link delete "${odd%\%n}"
}
