#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Real rxe devices: arrival, identity and removal.

load ../guest

# bats test_tags=stock
@test "devices are listed whether they came before ibtl or after, and unloading leaves nothing" {
	add_device rxe0 rxe eth0
	rmmod ibtl
	[[ ! -e /sys/class/ibtl && ! -e /sys/devices/ib ]]

	modprobe ibtl
	add_device rxe1 rxe eth1
	same "$(cat /sys/class/ibtl/*/ibdev)" "$(ls /sys/class/infiniband)"
}

# bats test_tags=stock
@test "sysfs and the calls agree with ibv_devinfo, rdma link and /sys/class/infiniband" {
	add_device rxe0 rxe eth0
	ip address add 192.0.2.1/24 dev eth0
	load_helper probe
	dir=$(hca_dir rxe0) core=/sys/class/infiniband/rxe0

	eventually gid_line rxe0 192.0.2.1
	eventually gids_agree rxe0 1024
	attributes_agree rxe0
	holds "$dir/guid" "$(<$core/node_guid)"
	holds "$dir/node_guid" "$(<$core/node_guid)"
	holds "$dir/kernel_verbs" 1
	holds "$dir/ports/1/link_layer" RoCE
	holds "$dir/ports/1/mtu" 1024
	holds "$dir/ports/1/pkeys" "0 $(<$core/ports/1/pkeys/0)"
	same "$(probe rxe0 pkey)" "0 $(<$core/ports/1/pkeys/0)"
	holds "$dir/ports/1/state" "$(rdma -j link show rxe0/1 | jq -r '.[0].state')"
	same "$(realpath "$dir/../..")" "$(realpath "$(realpath $core)/../..")"

	ip link set eth0 down
	eventually holds "$dir/ports/1/state" DOWN
	holds "$dir/ports/1/state" "$(rdma -j link show rxe0/1 | jq -r '.[0].state')"
	eventually attributes_agree rxe0
}

@test "the sample hears of arrival, carrier loss and removal" {
	load_sample
	add_device rxe0 rxe eth0
	guid=$(guid_of rxe0)
	eventually logged "ibt_watch: $guid arrived"
	eventually logged "ibt_watch: $guid port 1: active, LID 0, P_Key 0xffff"
	holds "$(hca_dir rxe0)/clients" ibt_watch

	ip link set eth0-peer down
	eventually logged "ibt_watch: $guid port 1 is down"
	ip link set eth0-peer up
	eventually logged "ibt_watch: $guid port 1 is up"

	ip link delete eth0
	eventually logged "ibt_watch: $guid is leaving"
	eventually test ! -e /sys/class/infiniband/rxe0
	lacks "removed while" dmesg
}

@test "two interfaces with one MAC give two HCAs" {
	for i in 0 1; do
		ip link add "eth$i" address 02:00:00:00:00:01 group 7 up type veth
		add_device "rxe$i" rxe "eth$i"
	done
	same "$(<"$(hca_dir rxe1)/node_guid")" "$(<"$(hca_dir rxe0)/guid")"
	logged "ibtl: hca1: node GUID $(guid_of rxe0) is in use; using $(guid_of rxe1)"
	[[ $(guid_of rxe0) != "$(guid_of rxe1)" ]]
}

# bats test_tags=stock
@test "a device is renamed just after it appears, and its interface's MTU and name change" {
	load_sample
	add_device rxe0 rxe eth0
	rdma dev set rxe0 name rocep0s1
	dir=$(hca_dir rocep0s1)

	# Without the timer, only the netdev notifier can find these.
	echo 0 >/sys/module/ibtl/parameters/poll_ms
	ip link set eth0 mtu 9000
	eventually holds "$dir/ports/1/mtu" 4096
	eventually logged "ibt_watch: $(guid_of rocep0s1) port 1 changed: 0x20."
	load_helper probe
	attributes_agree rocep0s1

	ip link set eth0 down
	ip link set eth0 name lan0
	eventually grep " lan0 " "$dir/ports/1/sgids"
	echo 1000 >/sys/module/ibtl/parameters/poll_ms
}

# bats test_tags=stock
@test "another network namespace sees no HCA" {
	add_device rxe0 rxe eth0
	ip netns add other
	is_silent ip netns exec other find /sys/class/ibtl/ /sys/devices/virtual/ibtl/ -mindepth 1
	same "$(ls /sys/class/ibtl)" hca0
}

# bats test_tags=smp
@test "rdma link delete ends while a client loops over lookups and sysfs is read" {
	remove_under_load
}

# bats test_tags=stock
@test "a client that forgot to detach is unloaded safely" {
	unload_forgetful_client
}
