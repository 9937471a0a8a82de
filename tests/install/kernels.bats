#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Starts on 6.1, and installs 6.12 from the mirror.

load ../root

setup_file() {
	checkout /tmp/tree
	export DEBIAN_FRONTEND=noninteractive INITRD=No
}

new_release() {
	basename /lib/modules/6.12*
}

@test "a new kernel gets ibtl, and then the package that depends on it" {
	make -C /tmp/tree install KVER="$RELEASE"
	cp -r /src/samples/watch /tmp/watch
	dkms install /tmp/watch -k "$RELEASE"

	apt-get update
	apt-get install --yes --no-install-recommends linux-{image,headers}-6.12-amd64
	installed_for "$(new_release)"
	installed_for "$RELEASE"
	[[ $(modinfo -k "$(new_release)" -F depends ibt_watch) == ibtl ]]
}

@test "a tree that does not build leaves the installed one alone" {
	cp -r /tmp/tree /tmp/broken
	echo '#error' >>/tmp/broken/ibtl/main.c
	run -2 make -C /tmp/broken install KVER="$RELEASE"
	[[ $output == *"the build for kernel $RELEASE failed; nothing was changed"* ]]
	installed_for "$RELEASE"
	installed_for "$(new_release)"
}

@test "a new version replaces the old one on every kernel" {
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION=99.0/' /tmp/tree/dkms.conf
	run -0 make -C /tmp/tree install KVER="$RELEASE"
	for kernel in "$RELEASE" "$(new_release)"; do
		[[ $output == *"rebuilding its consumer ibt_watch/1 for kernel $kernel"* ]]
		installed_for "$kernel"
		[[ $(modinfo -k "$kernel" -F version ibtl) == 99.0 ]]
	done
	dkms remove ibt_watch/1 --all
	[[ $(echo /usr/src/ibtl-*) == /usr/src/ibtl-99.0 ]]
}

@test "removing a kernel removes its symbols and no other's" {
	kernel=$(new_release)
	apt-get purge --yes "linux-image-$kernel"
	[[ ! -e /usr/src/ibtl/$kernel ]]
	installed_for "$RELEASE"

	make -C /tmp/tree uninstall
	nothing_is_left
}
