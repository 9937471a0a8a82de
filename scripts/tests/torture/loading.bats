#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

@test "each allocation of ibtl's loading fails in turn, and leaves nothing behind" {
	nth=/sys/module/ibtl_starver/parameters/nth module=$(modinfo --filename ibtl) refused=0
	rmmod ibtl
	load_helper starver

	for ((n = 1; ; n++)); do
		echo $n >$nth
		if said=$(insmod "$module" 2>&1); then
			[[ -d /sys/class/ibtl && -d /sys/devices/ib ]]
			rmmod ibtl
		else
			[[ $said == *"Cannot allocate memory" ]] || same "$said" "a lack of memory"
			refused=$((refused + 1))
		fi
		[[ ! -e /sys/class/ibtl && ! -e /sys/devices/ib ]]
		[[ $(<$nth) == 0 ]] || break
	done
	rmmod ibtl_starver
	echo "# $((n - 1)) allocations, of which $refused refuse the load" >&3
	((refused))
}
