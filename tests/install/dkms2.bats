#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# DKMS 2.8, as Ubuntu 22.04 has it, runs "make mrproper" in headers that it is told of.

load ../root

setup_file() {
	checkout /tmp/tree
	sed -n '1s/ bookworm / bullseye /p' /etc/apt/sources.list >/etc/apt/sources.list.d/bullseye.list
	apt-get update
	apt-get install --yes --no-install-recommends --allow-downgrades dkms/bullseye
	[[ $(dkms --version) == *2.8* ]]
	cp -a "$(realpath "/lib/modules/$RELEASE/build")" /usr/src/other-headers
}

@test "make install leaves the default headers whole" {
	before=$(contents "/lib/modules/$RELEASE/build/")
	make -C /tmp/tree install KVER="$RELEASE"
	installed_for "$RELEASE"
	same "$(contents "/lib/modules/$RELEASE/build/")" "$before"
}

@test "and those in KDIR, also when it rebuilds a consumer" {
	add_consumers
	before=$(contents /usr/src/other-headers)
	run -0 make -C /tmp/tree install KDIR=/usr/src/other-headers
	[[ $output == *"rebuilding its consumer ibt_watch/1"* && $output != *"could not rebuild"* ]]
	installed_for "$RELEASE"
	same "$(contents /usr/src/other-headers)" "$before"
}

@test "make uninstall leaves nothing" {
	dkms remove ibt_watch/1 --all
	rm "/lib/modules/$RELEASE/extra/ibt_pseudo.ko"
	make -C /tmp/tree uninstall
	nothing_is_left
}
