#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../root

@test "purging the packages leaves nothing" {
	ibtlstat --help
	dpkg --purge ibtl-dkms ibtl-dev ibtl-tools
	nothing_is_left
}
