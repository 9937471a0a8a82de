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

	# A kernel with symbol versions may see it first, in what the modules export to each other.
	is_refused() {
		local by_ibtl="ibtl: $1 is of build [0-9.]+\+[0-9a-f]+, but the loaded ibtl is .*; reload"

		run ! modprobe "$1"
		logged "$by_ibtl|$1: disagrees about version of symbol ibtl_"
	}
	is_refused ibtl_mad
	insmod /build/grown/ibtl/ibtl_mad.ko
	is_refused ibtl_dm
	is_refused ibtl_umad
	is_refused ibtl_sa
	insmod /build/grown/ibtl/ibtl_sa.ko
	is_refused ibtl_cm
	rmmod ibt_watch ibtl_sa ibtl_mad ibtl
}
