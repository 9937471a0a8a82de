#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

@test "built without IB_CORE_DIR, ibtl is refused for its symbol versions" {
	[[ $(modinfo --filename ib_core) == */updates/ib_core.ko ]]
	rmmod ibtl
	run insmod /opt/plain/ibtl/ibtl.ko
	((status))
	logged "ibtl: disagrees about version of symbol ib_"
}

@test "built with it, ibtl and its consumer work" {
	add_device rxe0 rxe eth0
	insmod /opt/watch/ibt_watch.ko
	holds "$(hca_dir rxe0)/guid" "$(</sys/class/infiniband/rxe0/node_guid)"
	logged "ibt_watch: $(guid_of rxe0) port 1: active, LID 0, P_Key 0xffff"
	ip link set eth0 down
	eventually logged "ibt_watch: $(guid_of rxe0) port 1 is down"
}
