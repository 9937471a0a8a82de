#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# siw beside rxe, and clients whose module goes first.

load ../guest

@test "siw is an iWARP HCA beside rxe on one interface" {
	modprobe siw
	add_device rxe0 rxe eth0
	add_device siw0 siw eth0
	load_helper probe
	dir=$(hca_dir siw0)

	holds "$dir/node_guid" "$(</sys/class/infiniband/siw0/node_guid)"
	[[ $(guid_of siw0) != "$(guid_of rxe0)" ]]
	holds "$dir/ports/1/link_layer" iWARP
	holds "$dir/ports/1/state" ACTIVE
	holds "$dir/ports/1/pkeys" ""
	gids_agree siw0 1
	same "$(probe siw0 found)" "$(</sys/class/infiniband/siw0/ports/1/gids/0) 0"
	attributes_agree siw0 0

	# siw sends no event for this.
	ip link set eth0-peer down
	eventually holds "$dir/ports/1/state" DOWN

	rdma dev set siw0 name iwp0
	holds "$dir/ibdev" iwp0
	rmmod ibtl_probe ibtl
}

# bats test_tags=smp
@test "a client that forgot to detach is found by its handler alone" {
	unload_forgetful_client by_pointer=1
}

@test "a client whose module fails to load is detached" {
	add_device rxe0 rxe eth0
	run load_helper forgetful fail_init=1
	((status))
	logged "ibtl: module ibtl_forgetful went without detaching client 'forgetful'"
	holds "$(hca_dir rxe0)/clients" ""
	rmmod ibtl
}

# bats test_tags=smp
@test "a device outlasts the handler of a client that is being reaped" {
	add_device rxe0 rxe eth0
	add_device rxe1 rxe eth1
	load_helper forgetful hold=1
	ip link set eth0 down
	eventually logged "handler entered"
	start /dev/null rmmod ibtl_forgetful
	eventually logged "ibtl: module ibtl_forgetful went without detaching"

	start /dev/null rdma link delete rxe1
	eventually logged "ibtl: hca1: removal has waited 10 s; linger .* client 'forgetful'"
	echo 0 >/sys/module/ibtl_forgetful/parameters/hold
	eventually test ! -e /sys/class/infiniband/rxe1 -a ! -e /sys/module/ibtl_forgetful
	rmmod ibtl
}

# bats test_tags=smp
@test "a CQ handler whose module goes is waited for and dropped, though the client stays" {
	add_device rxe0 rxe eth0
	eventually grep . "$(hca_dir rxe0)/ports/1/sgids"
	load_helper stray_handler
	rmmod ibtl_stray_handler
	logged "ibtl: module ibtl_stray_handler went without unregistering the CQ handler"
	logged "handler left"
	holds "$(hca_dir rxe0)/clients" "nobody's"

	rmmod ibtl
	logged "client 'nobody's' never detached"
	same "$(dmesg | grep -c "handler entered")" 1
}

@test "what a managed client leaves is logged and destroyed, and so are it and its watch" {
	add_device rxe0 rxe eth0
	add_device rxe1 rxe eth1
	guids=("$(guid_of rxe0)" "$(guid_of rxe1)")
	load_helper forgetful_managed tidy=1
	rdma link delete rxe1
	logged "client 'forgetful' leaves ${guids[1]} with pd=1"
	rmmod ibtl_forgetful_managed
	logged "client 'forgetful' leaves ${guids[0]} with pd=1"
	lacks "went without|has it open" dmesg

	load_helper forgetful_managed
	rmmod ibtl_forgetful_managed
	logged "ibtl_forgetful_managed went without detaching client 'forgetful'"
	logged "ibtl_forgetful_managed went without unregistering the watch of sources"
	lacks forgetful rdma resource show pd
	rdma link delete rxe0
}
