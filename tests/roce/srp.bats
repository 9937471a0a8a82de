#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Linux's ib_srp at 192.0.2.1 on rxe0 uses the SRP sample at 192.0.2.2 on rxe1.

load ../guest
load ../srp

setup() {
	add_addressed_pair
	ip link set eth0 group 7
	dmesg --clear
}

# shellcheck disable=SC2120 # srp.bash gives it options
connect() {
	log_in rxe0 "$(by_address rxe1 192.0.2.2:5555),src=192.0.2.1${1-}"
}

@test "data and a filesystem come back, and the sample uses only ibtl" {
	serve_disk size_mib=16 port=5555 'initiators="fd00::1, 192.0.2.1"'
	check_data
	check_filesystem
	same "$(modinfo -F depends /build/samples/srp/ibt_srp_disk.ko | tr , '\n' | sort | xargs)" \
		"ibtl ibtl_cm ibtl_dm"
}

@test "it lets in only those on its list, and names what is wrong with the list" {
	serve_disk size_mib=8 port=5555
	run ! connect
	logged "ibt_srp_disk: refused 192.0.2.1, which is not in 'initiators'"
	rmmod ibt_srp_disk

	run ! serve_disk initiators=192.0.2.1,example
	logged "'example' is not an IP address, a GID or 'any'"
	run ! serve_disk size_mib=0
	logged "size_mib must be from 1 to 16384"
	run ! serve_disk size_mib=16384
	logged "no memory for a disk of 16384 MiB"
	serve_disk size_mib=8 port=5555 initiators=ANY
	connect
}

@test "the HCA and the module go under I/O" {
	serve_disk size_mib=8 port=5555 initiators=any
	connect_unregistered
	start_io
	rmmod ibt_srp_disk
	io_fails

	serve_disk size_mib=8 port=5555 initiators=any
	connect_unregistered
	start_io
	rdma link delete rxe1
	io_fails
	lacks "ibtl: .*ibt_srp_disk" dmesg
}

@test "malformed logins and commands are refused, and a false IP header does not help" {
	echo "# seed $SEED" >&3
	serve_disk size_mib=8 port=5555 initiators=192.0.2.9
	load_helper initiator "guid=0x$(guid_of rxe1)" stranger=1
	unload ibtl_initiator ibt_srp_disk

	serve_disk size_mib=8 port=5555 initiators=192.0.2.1
	load_helper initiator "guid=0x$(guid_of rxe1)" "seed=$SEED" || { dmesg | tail && false; }
	connect
	disk_io check "$DISK" "$SEED" 5
}
