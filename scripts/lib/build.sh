# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Putting ibtl into a guest's root, and building the modules that use it. The checkout is only
# read: builds happen in a copy, /cache/build/KERNEL.

# use_kernel KERNEL: set KERNEL, its RELEASE, and the IMAGE to boot. ROOT must be its layer.
use_kernel() {
	KERNEL=$1
	if [[ $KERNEL == debug ]]; then
		RELEASE=$(<"$CACHE/linux/debug/include/config/kernel.release")
		IMAGE=$CACHE/linux/debug/arch/x86/boot/bzImage
	else
		IMAGE=$(echo "$CACHE/roots/$KERNEL"/boot/vmlinuz-*)
		RELEASE=${IMAGE##*/vmlinuz-}
	fi
}

# By content, so that make sees a new time on just the files that changed.
copy_tree() {
	mkdir -p "$CACHE/build/$KERNEL"
	in_root "$ROOT" rsync -rlp --checksum --delete --exclude=.git --exclude-from=/src/.gitignore \
		/src/ "/cache/build/$KERNEL/"
}

# kbuild DIRECTORY [MAKE ARGUMENT...]: build in the copy. A warning fails it.
kbuild() {
	local log=build-$KERNEL-${1//[\/.]/_}

	quietly "$log" in_root "$ROOT" make -j"$(nproc)" -C "/lib/modules/$RELEASE/build" W=1 \
		M="$(realpath -ms "/cache/build/$KERNEL/$1")" "${@:2}"
	if grep -i -B2 -A5 'warning\|error:' "$CACHE/logs/$log.log" >&2; then
		# Else the next build would find nothing to do, and pass.
		find "$CACHE/build/$KERNEL/$1" -name '*.o' -delete
		die "the build of $1 for $RELEASE has warnings"
	fi
}

shipped_digest() {
	(cd "$TOP" && find Kbuild Makefile dkms.conf ibtl include scripts/{dkms,ibtl*} docs/*.8 \
		-type f -print0 | sort -z | xargs -0 sha256sum) | digest
}

install_with_dkms() {
	local key

	key=$(shipped_digest)
	mount_layer "$1" ibtl "$key"
	use_kernel "$1"
	layer_is_sealed "$key" && return

	say "Installing ibtl with DKMS for Linux $RELEASE, in the guest's root"
	quietly "dkms-$KERNEL" in_root "$ROOT" make install KVER="$RELEASE"
	seal_layer "$key"
}

# DKMS would build everything each time. This leaves the same files, and compiles only what changed.
install_for_debug() {
	local key

	make_debug_kernel
	key=$(cat "$CACHE"/linux/{source,debug}.key | digest)
	mount_layer debug ibtl "$key"
	use_kernel debug
	if ! layer_is_sealed "$key"; then
		rm -rf "$CACHE/build/debug"
		quietly debug-modules in_root "$ROOT" make -C /cache/linux/debug modules_install
		seal_layer "$key"
	fi

	say "Building ibtl for the debug kernel"
	copy_tree
	kbuild . GCOV_PROFILE=y modules
	install -D -t "$ROOT/lib/modules/$RELEASE/updates" "$CACHE"/build/debug/ibtl/*.ko
	install -D -t "$ROOT/usr/src/ibtl/$RELEASE" "$CACHE/build/debug/Module.symvers"
	ln -sfn /cache/build/debug/include "$ROOT/usr/src/ibtl/include"
	in_root "$ROOT" depmod "$RELEASE"
}

# install_ibtl KERNEL: leave ROOT ready to boot, with ibtl installed and the tree copied.
install_ibtl() {
	if [[ $1 == debug ]]; then
		install_for_debug
	else
		install_with_dkms "$1"
		copy_tree
	fi
}

# build_programs TARGET: of kunit/programs.
build_programs() {
	quietly "programs-$KERNEL" in_root "$ROOT" make -j"$(nproc)" \
		-C "/cache/build/$KERNEL/kunit/programs" "$1"
}

# prepare KERNEL: leave ROOT with ibtl installed, and the samples and the tests built against it.
prepare() {
	install_ibtl "$1"
	kbuild kunit modules
	kbuild samples modules
	build_programs all
}
