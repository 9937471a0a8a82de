#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The test bed has built the module of docs/tutorial.md in /build/tutorial, from the page alone.

load ../guest

# bats test_tags=stock
@test "the tutorial's commands print what it says" {
	ip link set lo up
	cd /build/tutorial
	# shellcheck disable=SC2317 # the page calls them
	{
		sudo() { "$@"; }
		make() { :; }
	}
	# shellcheck source=/dev/null
	. <(/src/tests/code-blocks sh /src/docs/tutorial.md) >"$BATS_TEST_TMPDIR/output"
	grep -F "$(/src/tests/code-blocks text /src/docs/tutorial.md | grep .)" "$BATS_TEST_TMPDIR/output"
	lacks "ibtl.*: .*ibt_read" dmesg
}
