#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Linux's ib_srp at swhca0 uses the SRP sample at swhca1, under opensm.

load ../subnet
load ../srp

readonly ID=0014050000000020 OWN_GID=fe800000000000000014050000000011
readonly TARGET=id_ext=$ID,ioc_guid=$ID,dgid=fe800000000000000014050000000021,pkey=ffff,service_id=$ID

setup() {
	dmesg --clear
	modprobe -a ib_uverbs scsi_mod
	plug user_verbs=1
	use_umad ib_umad
	serve_disk size_mib=16 initiators=$OWN_GID
	start_sm
}

# shellcheck disable=SC2120 # srp.bash gives it options
connect() {
	log_in swhca0 "$TARGET${1-}"
}

@test "ibsrpdm finds it, and what is written at any size and offset comes back" {
	same "$(ibsrpdm -c -d /dev/infiniband/umad0 | grep $ID)" $TARGET
	check_data
	[[ $(</sys/block/"${DISK#/dev/}"/size) == 32768 ]]
}

@test "an ext4 filesystem outlives a logout" {
	check_filesystem
}

@test "I/O outlasts the cable and the subnet manager, and no write is lost" {
	connect_with reconnect_delay=1 fast_io_fail_tmo=off
	start_io
	set_subnet cable 0
	eventually logged "scsi host.*: ib_srp: .*(failed|reconnect)"
	set_subnet cable 1
	sweep
	io_goes_on
	stop_sm
	start_sm
	io_goes_on
	io_was_right
}

@test "the HCA and the module go under I/O, and come back" {
	connect_unregistered
	start_io
	set_subnet hcas 1
	io_fails
	set_subnet hcas 3
	sweep
	connect_unregistered

	start_io
	rmmod ibt_srp_disk
	io_fails
	lacks "ibtl: .*ibt_srp_disk" dmesg
}

@test "it takes another service ID if ib_srpt has its own" {
	unload ibt_srp_disk ibtl_dm
	modprobe ib_srpt srpt_service_guid=0x$ID
	serve_disk size_mib=8 initiators=any
	sid=$(dmesg | sed -nE "s/.*$ID has the service ID (1f[0-9a-f]+), but cannot advertise.*/\1/p")
	log_in swhca0 "${TARGET%=*}=$sid"
}
