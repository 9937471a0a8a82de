#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Each allocation fails in turn while a module for management datagrams loads and meets an HCA.

load subnet

readonly UNIT=/sys/class/ibtl_dm/0014050000000010

# SLUB loses a new cache's name if it has no memory for the cache's files in sysfs.
spare_slub() {
	local start end

	read -r start end < <(grep -A1 -w sysfs_slab_add /proc/kallsyms | cut -d' ' -f1 | xargs)
	echo "0x$start" >/sys/kernel/debug/failslab/reject-start
	echo "0x$end" >/sys/kernel/debug/failslab/reject-end
}

setup() {
	spare_slub
	plug active=1 hcas=1
	dmesg --clear
}

# serves_or_says MODULE COMMAND...: it has the HCA, or has said in one line that it has not.
serves_or_says() {
	local lines

	lines=$(dmesg --read-clear | grep -c "$1: not serving") || true
	if "${@:2}"; then same "$lines" 0; else same "$lines" 1; fi
}

@test "ibtl_mad" {
	is_whole() {
		modprobe ibtl_dm
		[[ -d $UNIT ]]
		rmmod ibtl_dm
	}
	is_gone() {
		[[ ! -e /sys/module/ibtl_mad ]]
	}

	starve ibtl_mad is_whole is_gone
}

@test "ibtl_dm" {
	serves() {
		[[ -d $UNIT ]] && has_capability swhca0 $DM_BIT
	}
	is_whole() {
		serves_or_says ibtl_dm serves
	}
	is_gone() {
		[[ ! -e /sys/class/ibtl_dm && -z $(</sys/class/ibtl/hca0/clients) ]]
		run ! has_capability swhca0 $DM_BIT
	}

	modprobe ibtl_mad
	starve ibtl_dm is_whole is_gone
}

@test "ibtl_umad" {
	is_whole() {
		serves_or_says ibtl_umad test -d /sys/class/infiniband_mad/umad0 \
			-a -d /sys/class/infiniband_mad/issm0
	}
	is_gone() {
		[[ ! -e /sys/class/infiniband_mad && -z $(</sys/class/ibtl/hca0/clients) ]]
	}

	modprobe ibtl_mad
	starve ibtl_umad is_whole is_gone
}
