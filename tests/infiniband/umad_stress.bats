#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# ibtl_umad under programs that race, flood it or find no memory.

load ../subnet

@test "the same calls give the same results on ib_umad and ibtl_umad" {
	compare_drivers 12
}

# bats test_tags=smp,stock
@test "many threads share a file until its device goes" {
	plug active=1
	use_umad ibtl_umad
	umad_threads "${SEED:-1}" 6
}

@test "a program that never reads, writes without end or finds no memory" {
	plug active=1
	modprobe ibtl_umad max_sends=100 max_queued=150 max_bytes=100000
	for limit in sends queue bytes memory; do
		umad_limits $limit
	done
	logged "ibtl_umad: umad1: a file is full"
}

@test "its sysfs files name the port" {
	plug active=1
	use_umad ibtl_umad
	same "$(cat /sys/class/infiniband_mad/umad1/{ibdev,port,vendor_id,device_id,hca_instance} | xargs)" \
		"swhca1 1 5125 7025 1"
}
