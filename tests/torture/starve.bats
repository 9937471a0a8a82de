#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Each allocation fails in turn while a module loads, and nothing is left behind.

load ../subnet

readonly UNIT=/sys/class/ibtl_dm/0014050000000010 NODES=/sys/class/infiniband_mad

# SLUB loses a new cache's name if it has no memory for the cache's files in sysfs.
spare_slub() {
	local start end

	read -r start end < <(grep -A1 -w sysfs_slab_add /proc/kallsyms | cut -d' ' -f1 | xargs)
	echo "0x$start" >/sys/kernel/debug/failslab/reject-start
	echo "0x$end" >/sys/kernel/debug/failslab/reject-end
}

setup() {
	spare_slub
	dmesg --clear
}

# starve MODULE: MODULE_is_whole must hold if it has loaded, and then MODULE_is_gone.
starve() {
	local nth=/sys/module/ibtl_starver/parameters/nth module n said left=0 refused=0

	module=$(modinfo --filename "$1")
	load_helper starver
	for ((n = 1; !left; n++)); do
		echo $n >$nth
		said=$(insmod "$module" 2>&1) || refused=$((refused + 1))
		left=$(<$nth)
		echo 0 >$nth
		if [[ -d /sys/module/$1 ]]; then
			"$1_is_whole"
			rmmod "$1"
		else
			[[ $said == *"Cannot allocate memory" ]] || same "$said" "a lack of memory"
		fi
		"$1_is_gone"
	done
	rmmod ibtl_starver
	echo "# $1: $((n - 2)) allocations, of which $refused refuse the load" >&3
	((refused))
}

# serves_or_says MODULE COMMAND...: it has the HCA, or has said in one line that it has not.
serves_or_says() {
	local lines

	lines=$(dmesg --read-clear | grep -c "$1: not serving") || true
	if "${@:2}"; then same "$lines" 0; else same "$lines" 1; fi
}

ibtl_is_whole() {
	[[ -d /sys/class/ibtl && -d /sys/devices/ib ]]
}

ibtl_is_gone() {
	[[ ! -e /sys/class/ibtl && ! -e /sys/devices/ib ]]
}

@test "ibtl" {
	unload ibtl
	modprobe ib_core
	starve ibtl
}

ibtl_mad_is_whole() {
	modprobe ibtl_dm
	[[ -d $UNIT ]]
	rmmod ibtl_dm
}

ibtl_mad_is_gone() {
	[[ ! -e /sys/module/ibtl_mad ]]
}

@test "ibtl_mad" {
	plug active=1 hcas=1
	starve ibtl_mad
}

ibtl_sa_is_whole() {
	holds /sys/class/ibtl_sa/sa/groups ""
}

ibtl_sa_is_gone() {
	[[ ! -e /sys/class/ibtl_sa ]]
	holds /sys/class/ibtl/hca0/clients ""
}

@test "ibtl_sa" {
	plug active=1 hcas=1
	modprobe ibtl_mad
	starve ibtl_sa
}

ibtl_cm_is_whole() {
	holds /sys/class/ibtl_cm/cm/listeners ""
}

ibtl_cm_is_gone() {
	[[ ! -e /sys/class/ibtl_cm ]]
}

@test "ibtl_cm" {
	plug active=1 hcas=1
	modprobe -a rdma_cm ibtl_sa
	starve ibtl_cm
}

ibtl_dm_is_whole() {
	serves_or_says ibtl_dm test -d $UNIT
	if [[ -d $UNIT ]]; then eventually dm_bit_is swhca0 1; else dm_bit_is swhca0 0; fi
}

ibtl_dm_is_gone() {
	[[ ! -e /sys/class/ibtl_dm ]]
	holds /sys/class/ibtl/hca0/clients ""
	dm_bit_is swhca0 0
}

@test "ibtl_dm" {
	plug active=1 hcas=1
	modprobe ibtl_mad
	starve ibtl_dm
}

ibtl_umad_is_whole() {
	serves_or_says ibtl_umad test -d $NODES/umad0 -a -d $NODES/issm0
}

ibtl_umad_is_gone() {
	[[ ! -e $NODES ]]
	holds /sys/class/ibtl/hca0/clients ""
}

@test "ibtl_umad" {
	plug active=1 hcas=1
	modprobe ibtl_mad
	starve ibtl_umad
}
