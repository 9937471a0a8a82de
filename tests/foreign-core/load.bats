#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

# is_refused NAME TEXT
is_refused() {
	dmesg --clear
	run ! insmod "/opt/$1.ko"
	same "$(dmesg --notime | grep -v taint)" \
		"ibtl: built for the ib_core of $2, but another is loaded; build ibtl again"
}

@test "a build for another ib_core is refused in one line, also without symbol versions" {
	[[ $(modinfo --filename ib_core) == */updates/ib_core.ko ]]
	rmmod ibtl
	is_refused kernel "the kernel"
	is_refused older "/usr/src/ofa_kernel/x86_64/$(uname -r)"
	insmod /opt/newer.ko

	rmmod ibtl rdma_rxe ib_uverbs ib_core
	insmod "/lib/modules/$(uname -r)"/kernel/drivers/infiniband/core/ib_core.ko*
	run ! insmod /opt/newer.ko
	logged "ibtl: built for the ib_core of /usr/src/ofa_kernel"
	rmmod ib_core
	load_rxe
}

@test "the build that DKMS made works, with its consumer" {
	add_device rxe0 rxe eth0
	insmod /opt/watch/ibt_watch.ko
	holds "$(hca_dir rxe0)/guid" "$(</sys/class/infiniband/rxe0/node_guid)"
	logged "ibt_watch: $(guid_of rxe0) port 1: active, LID 0, P_Key 0xffff"
	ip link set eth0 down
	eventually logged "ibt_watch: $(guid_of rxe0) port 1 is down"
}
