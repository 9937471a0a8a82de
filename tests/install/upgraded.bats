#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The next boot after upgrade.bats.

load ../guest

@test "the consumer that was built for the last release, and then rebuilt, works" {
	add_device rxe0 rxe eth0
	modprobe ibt_watch
	eventually logged "ibt_watch: $(guid_of rxe0) port 1: active"
}
