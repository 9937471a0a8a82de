#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# What DKMS installed, and a build with other private structs, which is in /build/grown.

load ../guest

# bats file_tags=stock

@test "the module in use is the one that DKMS installed" {
	version=$(sed -n 's/^PACKAGE_VERSION=//p' /src/dkms.conf)
	[[ $(modinfo --filename ibtl) == */updates/dkms/ibtl.ko* ]]
	holds /sys/module/ibtl/version "$version"
	holds /sys/module/ibtl/parameters/poll_ms 1000
	[[ -d /sys/devices/ib ]]
	same "$(ibtlstat --version)" "loaded: $version"$'\n'"installed: $version"
}

@test "a consumer loads on a build with other private structs, and ibtl's own modules do not" {
	rmmod ibtl
	insmod /build/grown/ibtl/ibtl.ko
	add_device rxe0 rxe eth0
	load_sample
	logged "ibt_watch: $(guid_of rxe0) port 1: active"
	[[ $(ibtlstat --version) == *"reload ibtl"* ]]

	run ! modprobe ibtl_mad
	logged "ibtl: ibtl_mad is of build [0-9.]+\+[0-9a-f]+, but the loaded ibtl is .*; reload"
	insmod /build/grown/ibtl/ibtl_mad.ko
	for name in ibtl_dm ibtl_umad; do
		run ! modprobe $name
		logged "ibtl: $name is of build"
	done
	rmmod ibt_watch ibtl_mad ibtl
}
