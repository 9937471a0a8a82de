#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# A kernel that clang has made, with its structures in a random order. Only its headers are built.

load ../root

readonly KDIR=/usr/src/clang-kernel
export KBUILD_MODPOST_WARN=1

setup_file() {
	local make=(make -j"$(nproc)" -C /cache/linux/source "O=$KDIR" LLVM=1)

	checkout /tmp/tree
	"${make[@]}" tinyconfig
	printf 'CONFIG_%s=y\n' 64BIT MODULES MODULE_UNLOAD SMP SYSFS NET INET INFINIBAND \
		INFINIBAND_ADDR_TRANS RANDSTRUCT_FULL >>$KDIR/.config
	"${make[@]}" olddefconfig modules_prepare
	grep -x CONFIG_RANDSTRUCT=y $KDIR/.config
}

setup() {
	RELEASE=$(<$KDIR/include/config/kernel.release)
}

@test "make builds it with no setting and no warning" {
	run -0 make -j"$(nproc)" -C /tmp/tree KDIR=$KDIR W=1
	lacks "warning:" echo "$output"
	grep -q "clang version" /tmp/tree/ibtl/ibtl.ko
}

@test "so does DKMS, and the samples build against that" {
	mkdir -p "/lib/modules/$RELEASE"
	ln -s $KDIR "/lib/modules/$RELEASE/build"
	# DKMS runs depmod only where that has been run before.
	touch "/lib/modules/$RELEASE/modules.dep"
	make -C /tmp/tree install KVER="$RELEASE"
	installed_for "$RELEASE"
	run -0 make -j"$(nproc)" -C $KDIR M=/tmp/tree/samples LLVM=1 W=1 modules
	lacks "warning:" echo "$output"
}
