#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The Device Management agent, judged by what was not written here.

load ../subnet

# Method, attribute and modifier. ib_srpt answers these rightly.
readonly AGREED=(1 0x01 0 1 0x12 0x10000 1 0x11 0 1 0x11 3 1 0x11 16 1 0x11 17 1 0x12 0 1 0x12 0x30000
	1 0x12 0x110000 1 0x13 0 1 0xffff 1 2 0x01 0 2 0x11 1)

load_srpt() {
	modprobe ib_srpt srpt_service_guid=0x0014050000000099 srp_max_req_size=4096
}

load_target() {
	modprobe ibtl_dm
	load_helper target
}

ask() {
	dm_client swhca0 8 "$@"
}

# with OFFSET HEX: the reply on standard input, with other bytes there.
with() {
	sed -E "s/^(.{$((2 * $1))}).{${#2}}/\1$2/"
}

status_of() {
	ask "$@" | cut -c9-12 | xargs
}

@test "each byte of the replies is ib_srpt's, but where that is wrong" {
	plug active=1
	use_umad ib_umad
	load_srpt
	agreed=$(ask "${AGREED[@]}")
	unit=$(ask 1 0x10 0)
	profile=$(ask 1 0x11 1)
	same "$(status_of 1 0x11 2 1 0x12 0x10001 1 0x12 0x10100)" "0000 0100 0000"
	rmmod ib_srpt

	load_target
	same "$(ask "${AGREED[@]}")" "$agreed"
	# Registering was a change.
	same "$(ask 1 0x10 0)" "$(with 64 0002 <<<"$unit")"
	# ib_srpt does not shift the vendor IDs.
	same "$(ask 1 0x11 1)" "$(with 72 00140500 <<<"$profile" | with 84 00140500)"
	# An empty slot, a range that is upside down, and one past the end.
	same "$(status_of 1 0x11 2 1 0x12 0x10001 1 0x12 0x10100)" "0100 001c 001c"
}

# bats test_tags=slow
@test "tshark reads the replies as they were meant" {
	plug active=1
	use_umad ib_umad
	load_target
	# Local route, base transport and datagram headers; the MAD; two checksums.
	ask 1 0x10 0 1 0x11 1 1 0x12 0x10000 1 0x11 5 2 0x10 0 |
		sed 's/.*/00020004004800086400ffff00000001000000008001000000000001&000000000000/;
			s/../& /g; s/^/000000 /' | text2pcap -q -l 147 - /tmp/replies.pcap

	fields=(_ws.malformed infiniband.mad.{mgmtclass,method,status,attributeid,attributemodifier})
	tshark -r /tmp/replies.pcap -o 'uat:user_dlts:"User 0 (DLT=147)","infiniband","0","","0",""' \
		-T fields -E separator=, "${fields[@]/#/-e}" >/tmp/fields
	diff /tmp/fields - <<-END
		,0x06,0x81,0x0000,0x0010,0x00000000
		,0x06,0x81,0x0000,0x0011,0x00000001
		,0x06,0x81,0x0000,0x0012,0x00010000
		,0x06,0x81,0x0100,0x0011,0x00000005
		,0x06,0x81,0x000c,0x0010,0x00000000
	END
}

@test "ibsrpdm finds the controller through the subnet administrator" {
	modprobe -a ib_uverbs scsi_mod
	plug user_verbs=1
	use_umad ibtl_umad
	load_target
	start_sm
	same "$(ibsrpdm -c -d /dev/infiniband/umad0)" \
		"id_ext=0014050000000099,ioc_guid=0014050000000099,dgid=fe800000000000000014050000000021,pkey=ffff,service_id=0014050000000099"
	[[ $(ibsrpdm -d /dev/infiniband/umad0) == *"vendor ID: 001405"*"Linux SRP target"* ]]
}

@test "ibtlstat lists the sample's controllers and services" {
	plug active=1
	load_target
	load_example controller 'service="two words"'
	same "$(ibtlstat controllers --json | jq -c 'map([.ibdev, .slot, .io_class, .id_string])')" \
		'[["swhca0",1,"0xffff","ibtl'\''s sample"],["swhca1",1,"0x0100","Linux SRP target"],["swhca1",2,"0xffff","ibtl'\''s sample"]]'
	same "$(ibtlstat services swhca1 --json | jq -c 'map([.change_id, .service_id, .name])')" \
		'[[3,"0x0014050000000099","SRP.T10:0014050000000099"],[3,"0x0014050000000020","two words"]]'
}

@test "after ib_srpt, the agent says so in one line and leaves it working" {
	plug active=1 hcas=2
	load_srpt
	modprobe ibtl_mad
	dmesg --clear
	modprobe ibtl_dm
	same "$(dmesg --notime | grep ibtl)" \
		"ibtl_dm: not serving swhca0: ib_srpt holds the Device Management class, unless a program does; try 'modprobe -r ib_srpt'"
	run ! load_helper target
	[[ $output == *"ibtl_target.ko: No such device" ]] || same "$output" "no such device"
	rmmod ibtl_dm
	dm_bit_is swhca0 1

	rmmod ibtl_subnet
	modprobe ibtl_dm
	plug_subnet active=1
	use_umad ib_umad
	eventually logged "not serving swhca1: ib_srpt holds"
	dm_bit_is swhca1 1
	same "$(status_of 1 0x11 2)" 0000
}

@test "before ib_srpt, the agent keeps answering, and takes its bit back" {
	plug active=1
	use_umad ib_umad
	load_target
	dm_bit_is swhca1 1
	load_srpt
	logged "MAD agent registration failed"
	same "$(status_of 1 0x11 1 1 0x11 2)" "0000 0100"
	within 3 dm_bit_is swhca1 1

	# It tries again when a port comes up.
	dmesg --clear
	set_subnet cable 0
	set_subnet cable 1
	start_sm
	eventually logged "swhca1-1: MAD agent registration failed"
	within 3 dm_bit_is swhca1 1
	rmmod ibtl_target ibtl_dm
	dm_bit_is swhca1 0
}

@test "an ib_srpt that is an empty module, as an OFED's can be, stops nothing" {
	plug active=1 hcas=1
	insmod /build/tests/modules/ib_srpt.ko
	modprobe ibtl_dm
	set_subnet hcas 3
	use_umad ib_umad
	load_helper target
	same "$(status_of 1 0x11 1)" 0000
	dm_bit_is swhca0 1
}

@test "an HCA whose class a program held is served once a controller needs it" {
	plug active=1
	use_umad ib_umad
	start /tmp/holder dm_client swhca1 0
	eventually grep holding /tmp/holder
	modprobe ibtl_dm
	logged "not serving swhca1: another module or a program holds the Device Management class"
	dm_bit_is swhca1 0

	stop_background
	load_helper target
	same "$(status_of 1 0x11 1)" 0000
}
