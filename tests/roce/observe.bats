#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# uevents, tracepoints, the log, and the samples.

load ../guest

# heard KEY=VALUE...: udevadm has printed one uevent with all of these, as regular expressions.
heard() {
	awk -v RS= -v wanted="$(printf '%s\n' "$@")" '
		BEGIN { count = split(wanted, pairs, "\n") }
		{ for (i = 1; i <= count; i++) if ($0 "\n" !~ "\n" pairs[i] "\n") next; found = 1 }
		END { exit !found }' "$BATS_TEST_TMPDIR/uevents"
}

# bats test_tags=stock
@test "udevadm monitor sees arrival, port changes, a rename and removal" {
	start "$BATS_TEST_TMPDIR/uevents" udevadm monitor --kernel --property --subsystem-match=ibtl
	eventually grep "^KERNEL - " "$BATS_TEST_TMPDIR/uevents"

	add_device rxe0 rxe eth0
	guid=IBTL_GUID=$(<"$(hca_dir rxe0)/guid")
	eventually heard ACTION=add IBTL_IBDEV=rxe0 "$guid" DEVPATH=/devices/virtual/ibtl/hca0
	eventually heard ACTION=change IBTL_PORT=1 IBTL_STATE=ACTIVE IBTL_EVENTS=up IBTL_CHANGES=state

	ip link set eth0-peer down
	eventually heard ACTION=change IBTL_PORT=1 IBTL_STATE=DOWN IBTL_EVENTS=down "IBTL_CHANGES=state.*"
	ip link set eth0-peer up
	eventually heard IBTL_PORT=1 IBTL_STATE=ACTIVE IBTL_EVENTS=up "$guid" "IBTL_CHANGES=state sgid"
	ip address add 192.0.2.1/24 dev eth0
	eventually heard IBTL_PORT=1 IBTL_CHANGES=sgid
	ip link set eth0 mtu 9000
	eventually heard IBTL_PORT=1 "IBTL_CHANGES=(sgid )?mtu"

	rdma dev set rxe0 name $'odd\nname'
	eventually heard IBTL_CHANGES=name 'IBTL_IBDEV=odd.x0aname'
	rdma link delete $'odd\nname'
	eventually heard ACTION=remove "$guid"
	grep -o '^IBTL_[A-Z]*' "$BATS_TEST_TMPDIR/uevents" | released uevent
}

@test "udevadm monitor sees a request to register again, and a catastrophic error" {
	start "$BATS_TEST_TMPDIR/uevents" udevadm monitor --kernel --property --subsystem-match=ibtl
	eventually grep "^KERNEL - " "$BATS_TEST_TMPDIR/uevents"
	insmod /build/kunit/ibtl_swhca.ko
	load_helper devices

	eventually heard IBTL_PORT=2 IBTL_STATE=ACTIVE IBTL_EVENTS=up
	client_reregister=17 device_fatal=8
	echo $client_reregister >/sys/module/ibtl_devices/parameters/event
	eventually heard IBTL_PORT=1 IBTL_EVENTS=reregister
	echo $device_fatal >/sys/module/ibtl_devices/parameters/event
	eventually heard IBTL_EVENTS=catastrophic
	eventually heard IBTL_PORT=2 IBTL_EVENTS=down "IBTL_CHANGES=state stale"
}

# bats test_tags=stock
@test "the example rule runs for a port that is up, that comes up, and at a coldplug" {
	need_udev
	install -D -t /run/udev/rules.d /src/samples/90-ibtl-example.rules
	# The system's own rules would rename the interfaces.
	busybox mount -t tmpfs tmpfs /lib/udev/rules.d
	start /dev/null /lib/systemd/systemd-udevd
	eventually udevadm control --ping

	add_device rxe0 rxe eth0
	mark=/run/ibtl-up-$(<"$(hca_dir rxe0)/guid")-1
	eventually rm "$mark"
	ip link set eth0 down
	eventually holds "$(hca_dir rxe0)/ports/1/state" DOWN
	ip link set eth0 up
	eventually rm "$mark"
	udevadm trigger --action=add --subsystem-match=ibtl
	eventually rm "$mark"
	udevadm control --exit
}

# bats test_tags=stock
@test "tracepoints follow an event from ib_core to the client" {
	tracing=/sys/kernel/tracing
	busybox mount -t tracefs tracefs $tracing
	echo 1 >$tracing/events/ibtl/enable
	add_device rxe0 rxe eth0
	guid=$(guid_of rxe0)
	load_sample
	ip link set eth0 down

	eventually grep -E "ibtl_deliver: guid=$guid port=1 code=0x200 ns=[1-9][0-9]* client=ibt_watch" \
		$tracing/trace
	rmmod ibt_watch
	echo 0 >$tracing/events/ibtl/enable
	grep "ibtl_ib_event: hca=0 port=1 event=10 (port error)" $tracing/trace
	grep -E "ibtl_refresh: hca=0 port=1 generation=[0-9]+ err=0 events=0x(100)?200 " $tracing/trace
	grep "ibtl_open: guid=$guid status=0 client=ibt_watch" $tracing/trace
	grep "ibtl_close: guid=$guid status=0 client=ibt_watch" $tracing/trace
}

@test "a handler that blocks a removal for 10 s is named" {
	add_device rxe0 rxe eth0
	load_helper forgetful
	start /dev/null rdma link delete rxe0
	eventually logged "hca0: removal has waited 10 s; linger .* for client 'forgetful'"
	rmmod ibtl_forgetful
	eventually test ! -e /sys/class/infiniband/rxe0
}

@test "the nexus sample shows in both lists, and is reprobed through its callback" {
	add_device rxe0 rxe eth0
	insmod /build/samples/nexus/ibt_pseudo.ko
	[[ -d /sys/devices/ib/ibt_pseudo.0 ]]
	same "$(dmesg --notime | sed -n 's/^ibt_pseudo: //p' | grep -v 'taint\|verification')" \
		"probing ibt_pseudo.0
clients: Client=ibt_pseudo
clients: Alt_HCA=no
clients: ApID=ibt_pseudo.0
would lose their only HCA: ApID=ibt_pseudo.0
would lose their only HCA: devpath=/devices/ib/ibt_pseudo.0
probing ibt_pseudo.0
reprobe: IBT_SUCCESS"
}

@test "the two partition samples say the same" {
	add_device rxe0 rxe eth0
	for kind in ibtl native; do
		insmod /build/samples/partition/partition_$kind.ko
		eventually logged "partition_$kind: $(guid_of rxe0) port 1: usable"
	done
	ip link set eth0 down
	for kind in ibtl native; do
		eventually logged "partition_$kind: $(guid_of rxe0) port 1: not usable"
	done
}

# bats test_tags=stock
@test "the names in sysfs are the released ones, and each is documented" {
	add_device rxe0 rxe eth0
	cd /sys
	find class/ibtl/hca0/ module/ibtl/parameters -not -type d -not -path '*/power/*' \
		-not -name uevent -not -name subsystem | released sysfs
	sed -n 's|^What:\t*/sys/||p' /src/docs/ABI/sysfs-class-ibtl | sed 's/<N>/0/; s/<P>/1/' |
		released sysfs
}
