#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Unmodified programs on ibtl_umad, beside ib_umad.

load ../subnet

# Without what differs from run to run: the SM's count of its activity, process IDs and the time.
diagnose() {
	local command

	while read -r command; do
		echo "# $command"
		# shellcheck disable=SC2086 # it has arguments
		$command 2>&1 </dev/null || echo "status $?"
	done <<-END | sed 's/activity count [0-9]*//; s/^ibwarn: [^ ]*//; /generated on/d'
		smpquery nodeinfo 2
		smpquery portinfo 1
		smpquery -C swhca1 -D portinfo 0,1
		smpquery -G nodedesc 0x0014050000000021
		smpquery pkeys 2
		saquery
		saquery -C swhca1 PortInfoRecord
		saquery -C swhca1 -p
		saquery -C swhca1 --smkey 1 PKeyTableRecord
		saquery -c
		sminfo
		sminfo -C swhca1
		ibnetdiscover
		ibnetdiscover -C swhca1 -p
		ibaddr
		ibaddr -C swhca1 -g 1
		smpquery -t 20 nodeinfo 77
	END
}

@test "opensm runs on it, and the diagnostics print what they do on ib_umad" {
	for driver in ib_umad ibtl_umad; do
		plug
		use_umad $driver
		start_sm
		diagnose >/out/diagnosis-$driver.txt
		teardown
	done
	diff /out/diagnosis-{ib_umad,ibtl_umad}.txt
	# Only the last, to a LID that nobody has, may fail.
	same "$(grep -n '^status' /out/diagnosis-ibtl_umad.txt | cut -d: -f1)" \
		"$(wc -l </out/diagnosis-ibtl_umad.txt)"
	grep "SMINFO_MASTER" /out/diagnosis-ibtl_umad.txt
}

# bats test_tags=slow
@test "the same calls give the same results on both drivers" {
	compare_drivers 100
}

# bats test_tags=slow
@test "a program meets the default limits, and its memory comes back" {
	unreclaimable_mib() {
		awk '/^SUnreclaim/ { print int($2 / 1024) }' /proc/meminfo
	}
	is_back() {
		# That takes freed memory out of KASAN's quarantine.
		tee /sys/kernel/slab/kmalloc-*/shrink <<<1 >/dev/null
		(($(unreclaimable_mib) < before + 16))
	}

	plug active=1
	use_umad ibtl_umad
	same "$(cat /sys/module/ibtl_umad/parameters/max_{sends,queued,bytes} | xargs)" \
		"65536 200000 268435456"
	before=$(unreclaimable_mib)
	umad_limits sends
	umad_limits queue
	eventually is_back
}

# bats test_tags=slow
@test "there are nodes for 192 ports, with numbers that nobody else has" {
	load_rxe
	modprobe ibtl_umad
	for i in {0..192}; do echo "link add null$i group 7 type dummy"; done | ip -batch -
	for i in {0..192}; do echo "link add rxe$i type rxe netdev null$i"; done | rdma -b /dev/stdin
	eventually logged "ibtl_umad: not serving rxe[0-9]+: the limit is 192 ports"
	same "$(stat -c %t:%T /dev/infiniband/{umad,issm,uverbs}* | sort -u | wc -l)" \
		"$(find /dev/infiniband -type c -not -name rdma_cm | wc -l)"
	same "$(find /dev/infiniband -name 'umad*' | wc -l)" 192
	for i in 63 64 191; do
		read -r ibdev <"/sys/class/infiniband_mad/umad$i/ibdev"
		exec 4<"/dev/infiniband/umad$i" 5<"/dev/infiniband/issm$i"
		read -r mask <"/sys/class/infiniband/$ibdev/ports/1/cap_mask"
		((mask & 2))
		exec 4<&- 5<&-
	done
	ip link delete group 7
	eventually test ! -e /dev/infiniband/umad191
}

# bats test_tags=stock
@test "the manual's lines switch for good, and open the nodes to a group" {
	need_udev
	plug active=1
	grep '^install ib_umad' /src/docs/umad.md >/tmp/switch.conf
	mkdir -p /run/modprobe.d /run/udev/rules.d
	cp /tmp/switch.conf /run/modprobe.d
	grep ^SUBSYSTEM /src/docs/umad.md | sed s/rdma/users/ >/run/udev/rules.d/90-umad.rules
	busybox mount -t tmpfs tmpfs /lib/udev/rules.d
	start /dev/null /lib/systemd/systemd-udevd
	eventually udevadm control --ping

	modprobe ib_umad
	rm /run/modprobe.d/switch.conf
	[[ -d /sys/module/ibtl_umad && ! -d /sys/module/ib_umad ]]
	udevadm settle
	same "$(stat -c '%a %G' /dev/infiniband/{umad0,issm0} | xargs)" "660 users 600 root"
}
