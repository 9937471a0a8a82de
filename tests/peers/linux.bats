#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Linux's own drivers show that the software HCAs are good enough for real work.

load ../subnet
load ../guest/srp.sh

start_subnet() {
	plug
	use_umad ib_umad
	start_sm
}

@test "ib_ipoib pings and joins groups across the cable" {
	start_subnet
	add_ipoib
	busybox ping -c 3 -s 9000 192.0.2.2

	ip netns exec far sh -c 'echo 0 >/proc/sys/net/ipv4/icmp_echo_ignore_broadcasts'
	ip -n far address add 239.1.2.3/32 dev ib1 autojoin
	ip route add 239.0.0.0/8 dev ib0
	eventually busybox ping -c 1 -W 1 239.1.2.3
	[[ $(saquery -g) == *ff12:401b:ffff::f01:203* ]]
	remove_ipoib
}

@test "ib_srp uses a disk of ib_srpt's" {
	local id=0014050000000020

	start_subnet
	serve_with_srpt swhca1 swhca0
	log_in swhca0 "id_ext=$id,ioc_guid=$id,dgid=fe800000000000000014050000000021,pkey=ffff,service_id=$id"
	disk_io check "$DISK" "$SEED" 50
	log_out
	stop_srpt
}
