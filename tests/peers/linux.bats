#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Linux's own drivers show that the software HCAs are good enough for real work.

load ../subnet

readonly LIO=/sys/kernel/config/target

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

disk() {
	local path

	for path in /sys/class/scsi_disk/*/device/block/*; do
		head -c 512 "/dev/${path##*/}" >/dev/null && echo "/dev/${path##*/}" && return
	done
	false
}

@test "ib_srp uses a disk of ib_srpt's" {
	local near=fe800000000000000014050000000011 far=fe800000000000000014050000000021
	local id=0014050000000099 ram=$LIO/core/rd_mcp_0/ram tpg=$LIO/srpt/0x$far/tpgt_1
	local acl=$tpg/acls/0x0000000000000000${near:16}

	start_subnet
	modprobe -a sd_mod ib_srp
	modprobe ib_srpt srpt_service_guid=0x$id
	busybox mount -t configfs none /sys/kernel/config
	mkdir -p $ram "$tpg/lun/lun_0" "$acl/lun_0"
	echo rd_pages=4096 >$ram/control
	echo 1 >$ram/enable
	ln -s $ram "$tpg/lun/lun_0/ram"
	ln -s "$tpg/lun/lun_0" "$acl/lun_0/ram"
	echo 1 >"$tpg/enable"
	echo "id_ext=$id,ioc_guid=$id,dgid=$far,pkey=ffff,service_id=$id" \
		>/sys/class/infiniband_srp/srp-swhca0-1/add_target

	eventually disk
	head -c 4M /dev/urandom >/tmp/data
	dd if=/tmp/data of="$(disk)" bs=512K oflag=direct
	dd if="$(disk)" bs=64K count=64 iflag=direct | cmp - /tmp/data

	rmmod ib_srp
	rm "$acl/lun_0/ram" "$tpg/lun/lun_0/ram"
	rmdir "$acl/lun_0" "$acl" "$tpg/lun/lun_0" "$tpg" "${tpg%/*}" $LIO/srpt
}
