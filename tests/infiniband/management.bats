#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The modules for management datagrams, as far as they need no tools of InfiniBand's.

load ../subnet

@test "none of them loads by itself, and ibtl needs none" {
	plug active=1
	for name in ibtl_{mad,dm,umad}; do
		[[ ! -d /sys/module/$name ]]
		is_silent modinfo -F alias "$name"
	done
	same "$(modinfo -F depends ibtl)" ib_core
	same "$(modinfo -F depends ibtl_umad | tr , '\n' | sort | xargs)" "ibtl ibtl_mad"
}

# bats test_tags=stock
@test "their sysfs files are the released ones, and each is documented" {
	plug active=1
	use_umad ibtl_umad
	modprobe ibtl_dm
	load_example controller
	cd /sys
	find class/ibtl_dm/0014050000000010/ class/infiniband_mad/{abi_version,umad0/,issm0/} \
		module/ibtl_{mad,umad}/parameters -type f -not -path '*/power/*' -not -name uevent \
		-not -name dev | released sysfs-management
	sed -n 's|^What:\t*/sys/||p' /src/docs/ABI/sysfs-class-{ibtl_dm,infiniband_mad} \
		/src/docs/ABI/sysfs-module-ibtl_mad | sed 's/<GUID>/0014050000000010/; s/<S>/1/; s/<N>/0/' |
		released sysfs-management
}

# bats test_tags=stock
@test "each port has its nodes, for root alone, also after hot-plug" {
	plug active=1 hcas=1
	modprobe ibtl_umad
	set_subnet hcas 3
	eventually test -c /dev/infiniband/umad1
	cd /sys/class/infiniband_mad
	holds abi_version 5
	same "$(cat {umad1,issm0}/{ibdev,port,vendor_id,device_id,hca_instance} | xargs)" \
		"swhca1 1 5125 7025 1 swhca0 1 5125 7025 0"
	same "$(stat -c '%A %U' /dev/infiniband/{umad,issm}[01] | uniq)" "crw------- root"

	rdma dev set swhca1 name far
	holds umad1/ibdev far
	set_subnet hcas 2
	same "$(echo /dev/infiniband/{umad,issm}*)" "/dev/infiniband/umad1 /dev/infiniband/issm1"
}

@test "RoCE has nodes too" {
	load_rxe
	modprobe ibtl_umad
	add_device rxe0 rxe eth0
	eventually holds /sys/class/infiniband_mad/umad0/ibdev rxe0
	rdma link delete rxe0
	ip link delete eth0
	[[ ! -e /dev/infiniband/umad0 ]]
}

# bats test_tags=stock
@test "only one of ib_umad and ibtl_umad loads" {
	plug active=1
	use_umad ib_umad
	modprobe ibtl_mad
	dmesg --clear
	run ! modprobe ibtl_umad
	same "$(dmesg --notime)" \
		"ibtl_umad: ib_umad is loaded, and only one of the two can have /dev/infiniband/umad*"
	: </dev/infiniband/umad0

	use_umad ibtl_umad
	run ! modprobe ib_umad
	[[ $output == *"Device or resource busy" ]]
	: </dev/infiniband/umad0
}

@test "another network namespace is shut out when ib_core says so" {
	plug active=1
	use_umad ibtl_umad
	eventually rdma system set netns exclusive
	for node in umad0 issm0; do
		run unshare --net cat /dev/infiniband/$node
		said+=("${output##*: }")
	done
	eventually rdma system set netns shared
	same "${said[*]}" "Operation not permitted Operation not permitted"
}

@test "the sample's controller comes back with its HCA" {
	plug active=1
	modprobe ibtl_dm
	load_example controller
	set_subnet hcas 2
	[[ ! -e /sys/class/ibtl_dm/0014050000000010 ]]
	set_subnet hcas 3
	eventually holds /sys/class/ibtl_dm/0014050000000010/ioc1/services \
		"0 0x0014050000000010 ibtl.sample"
}

# bats test_tags=smp
@test "a client of ibmf whose module goes is unregistered, with its messages and transactions" {
	plug active=1
	modprobe ibtl_mad
	# The second time shows that its class is free again.
	for _ in 1 2; do
		dmesg --clear
		load_helper forgetful_mad
		rmmod ibtl_forgetful_mad
		logged "ibtl_mad: module ibtl_forgetful_mad went without unregistering its client on port 1"
		holds "$(hca_dir swhca0)/clients" ""
	done
	rmmod ibtl_mad
	lacks "callback ran" dmesg
}
