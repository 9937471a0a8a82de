#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# An OFED comes, and is then upgraded. load.bats gets /opt/NAME.ko, which was built for the ib_core
# of that name and has no symbol versions.

load ../root

ofed=/usr/src/ofa_kernel/x86_64/$RELEASE

setup_file() {
	checkout /tmp/tree
}

built_for() {
	modinfo -k "$RELEASE" -F ib_core_dir "$1"
}

# keep NAME FILE. The kernel then takes the module as one without CONFIG_MODVERSIONS would.
keep() {
	busybox xzcat "$2" >"/opt/$1.ko"
	objcopy --remove-section=__versions "/opt/$1.ko"
}

@test "an OFED that comes after ibtl has it built again" {
	make -C /tmp/tree install KVER="$RELEASE"
	is_silent "/usr/src/ibtl-$(version)/scripts/dkms/follow-ib-core"
	keep kernel "$(modinfo -k "$RELEASE" --filename ibtl)"

	tests/foreign-core/install-core "$RELEASE" 24
	run -0 "/usr/src/ibtl-$(version)/scripts/dkms/follow-ib-core"
	[[ $output == *"ibtl: built for the ib_core in $ofed"* ]]
	same "$(built_for ibtl)" "$ofed"
	keep older "$(modinfo -k "$RELEASE" --filename ibtl)"
}

@test "so does its upgrade, once" {
	tests/foreign-core/install-core "$RELEASE" 8
	run -0 "/usr/src/ibtl-$(version)/scripts/dkms/follow-ib-core"
	[[ $output == *"has another ib_core now"* ]]
	installed_for "$RELEASE"
	is_silent "/usr/src/ibtl-$(version)/scripts/dkms/follow-ib-core"
	keep newer "$(modinfo -k "$RELEASE" --filename ibtl)"

	cp -r /src/samples/watch /opt/watch
	make -C "/lib/modules/$RELEASE/build" M=/opt/watch modules
}

@test "make says that it builds for the OFED, unless IB_CORE_DIR says otherwise" {
	run -0 make -j"$(nproc)" -C /tmp/tree KVER="$RELEASE"
	same "$(grep ^ibtl: <<<"$output")" "ibtl: building for the ib_core in $ofed"
	same "$(built_for /tmp/tree/ibtl/ibtl.ko)" "$ofed"
	make -j"$(nproc)" -C /tmp/tree KVER="$RELEASE" IB_CORE_DIR=
	run -0 built_for /tmp/tree/ibtl/ibtl.ko
	[[ -z $output ]]
}

@test "DKMS is told to build another ib_core first" {
	mkdir -p /tmp/dkms/an-ofed/1/"$RELEASE"/x86_64/module
	touch /tmp/dkms/an-ofed/1/"$RELEASE"/x86_64/module/ib_core.ko.xz
	# shellcheck disable=SC2016 # the inner shell expands it
	depends() {
		dkms_tree=/tmp/dkms action=$1 bash -c '. /src/dkms.conf; echo "${BUILD_DEPENDS[*]}"'
	}
	same "$(depends autoinstall)" an-ofed
	is_silent depends install
}

@test "an OFED whose headers alone have gone keeps its build" {
	mv "$ofed" /tmp/headers
	is_silent "/usr/src/ibtl-$(version)/scripts/dkms/follow-ib-core"
	mv /tmp/headers "$ofed"
	same "$(built_for ibtl)" "$ofed"
}
