#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# From the last release to this tree. upgraded.bats then boots the root.

load ../root

setup_file() {
	checkout /tmp/tree
	cp -r /cache/run/released /tmp/released
}

@test "make install replaces the last release, rebuilds DKMS's consumers and names the others" {
	make -C /tmp/released install KVER="$RELEASE"
	add_consumers
	touch /usr/src/ibtl/include/mine.h

	run -0 make -C /tmp/tree install KVER="$RELEASE"
	consumers_were_tended "$output"
	rm /usr/src/ibtl/include/mine.h
	installed_for "$RELEASE"
	same "$(echo /usr/src/ibtl-*)" "/usr/src/ibtl-$(version)"
	diff -r /src/scripts/ibtl_stat /usr/local/share/ibtl/ibtl_stat -x __pycache__
}

@test "a consumer that no longer builds is named, and keeps its old build" {
	module=$(modinfo -k "$RELEASE" --filename ibt_watch)
	before=$(sha256sum <"$module")
	echo '#error' >>/usr/src/ibt_watch-1/ibt_watch.c

	run -0 "/usr/src/ibtl-$(version)/scripts/dkms/rebuild-consumers" "$(version)"
	[[ $output == *"could not rebuild ibt_watch/1 for kernel $RELEASE; its old build stays"* ]]
	dkms status ibt_watch -k "$RELEASE" | grep ': installed$'
	same "$(sha256sum <"$module")" "$before"
}
