#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../guest

@test "each allocation of ibtl's loading fails in turn, and leaves nothing behind" {
	is_whole() {
		[[ -d /sys/class/ibtl && -d /sys/devices/ib ]]
	}
	is_gone() {
		[[ ! -e /sys/class/ibtl && ! -e /sys/devices/ib ]]
	}

	rmmod ibtl
	starve ibtl is_whole is_gone
}
