# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Putting ibtl into a guest's root, and building the modules that use it. The checkout is only
# read: builds happen in a copy, /cache/build/KERNEL. Each is done once in a run.

is_debug_kernel() {
	[[ $1 == uml || $1 == smp ]]
}

# use_kernel KERNEL: set KERNEL, its RELEASE, and the IMAGE to boot.
use_kernel() {
	KERNEL=$1
	case $KERNEL in
	uml) IMAGE=$CACHE/linux/uml/vmlinux ;;
	smp) IMAGE=$CACHE/linux/smp/arch/x86/boot/bzImage ;;
	*) IMAGE=$(echo "$CACHE/roots/$KERNEL"/boot/vmlinuz-*) ;;
	esac
	if is_debug_kernel "$KERNEL"; then
		RELEASE=$(<"$CACHE/linux/$KERNEL/include/config/kernel.release")
	else
		RELEASE=${IMAGE##*/vmlinuz-}
	fi
}

# By content, so that make sees a new time on just the files that changed.
copy_tree() {
	mkdir -p "$CACHE/build/$KERNEL"
	in_root "$ROOT" rsync -rlp --checksum --delete --exclude=.git --exclude=/{exports,grown,tutorial} \
		--exclude-from=/src/.gitignore /src/ "/cache/build/$KERNEL/"
}

# kbuild DIRECTORY [MAKE ARGUMENT...]: build in the copy. A warning fails it.
kbuild() {
	local log=build-$KERNEL-${1//[\/.]/_} arch=()

	[[ $KERNEL != uml ]] || arch=(ARCH=um)
	quietly "$log" in_root "$ROOT" make -j"$(nproc)" -C "/lib/modules/$RELEASE/build" W=1 \
		CFLAGS_MODULE=-Werror "${arch[@]}" M="$(realpath -ms "/cache/build/$KERNEL/$1")" "${@:2}"
	if grep -i -B2 -A5 'warning\|error:' "$CACHE/logs/$log.log" >&2; then
		# Else the next build would find nothing to do, and pass.
		find "$CACHE/build/$KERNEL/$1" -name '*.o' -delete
		die "the build of $1 for $RELEASE has warnings"
	fi
}

shipped_digest() {
	(cd "$TOP" && find Kbuild Makefile dkms.conf ibtl include scripts/{dkms,ibtl*,probe-headers,tools} docs/*.8 \
		-type f -print0 | sort -z | xargs -0 sha256sum) | digest
}

install_with_dkms() {
	local key

	key=$(shipped_digest)
	mount_layer "$1" ibtl "$key"
	use_kernel "$1"
	copy_tree
	layer_is_sealed "$key" && return

	say "Installing ibtl with DKMS for Linux $RELEASE, in the guest's root"
	quietly "dkms-$KERNEL" in_root "$ROOT" make install KVER="$RELEASE"
	seal_layer "$key"
}

# DKMS would build everything each time. This leaves the same files, and compiles only what changed.
install_for_debug() {
	local key options=()

	make_debug_kernel "$1"
	key=$(cat "$CACHE"/linux/{source,"$1"}.key | digest)
	mount_layer debug "$1" "$key"
	use_kernel "$1"
	if ! layer_is_sealed "$key"; then
		rm -rf "$CACHE/build/$1"
		quietly "modules-$1" in_root "$ROOT" make -C "/cache/linux/$1" ARCH="$(arch_of "$1")" \
			modules_install
		seal_layer "$key"
	fi

	copy_tree
	[[ $1 != uml ]] || options=(GCOV_PROFILE=y "${SPARSE[@]}")
	kbuild . "${options[@]}" modules
	install -D -t "$ROOT/lib/modules/$RELEASE/updates" "$CACHE/build/$1"/ibtl/*.ko
	install -p -D -t "$ROOT/usr/src/ibtl/$RELEASE" "$CACHE/build/$1/Module.symvers"
	ln -sfn "/cache/build/$1/include" "$ROOT/usr/src/ibtl/include"
	in_root "$ROOT" depmod "$RELEASE"
	quietly "tools-$1" in_root "$ROOT" make install-tools
}

# sparse sees each file of the modules and the samples as it is compiled for uml.
readonly SPARSE=(C=1 CF=-Wsparse-error)

# install_ibtl KERNEL: leave ROOT ready to boot, with ibtl installed and the tree copied.
install_ibtl() {
	if is_debug_kernel "$1"; then
		once install_for_debug "$1"
		ROOT=$(layer_of debug "$1")
	else
		once install_with_dkms "$1"
		ROOT=$(layer_of "$1" ibtl)
	fi
	use_kernel "$1"
}

# build_folder KERNEL FOLDER
build_folder() {
	local programs=on-libc

	install_ibtl "$1"
	case $1:$2 in
	*:tests/programs)
		[[ ! -d $ROOT/usr/include/infiniband ]] || programs=all
		quietly "programs-$1" in_root "$ROOT" make -j"$(nproc)" -C "/cache/build/$1/$2" $programs
		;;
	*:tutorial)
		mkdir -p "$CACHE/build/$1/$2"
		"$TOP/tests/code-blocks" c "$TOP/docs/tutorial.md" >"$CACHE/build/$1/$2/ibt_read.c"
		"$TOP/tests/code-blocks" make "$TOP/docs/tutorial.md" >"$CACHE/build/$1/$2/Makefile"
		kbuild "$2" modules
		;;
	uml:samples) kbuild "$2" "${SPARSE[@]}" modules ;;
	*) kbuild "$2" modules ;;
	esac
}

# prepare KERNEL [FOLDER...]: leave ROOT with ibtl installed, and those folders built against it.
prepare() {
	local folder folders=("${@:2}")

	(($# > 1)) || folders=(check kunit samples tests/modules tests/programs tutorial)
	install_ibtl "$1"
	for folder in "${folders[@]}"; do
		once build_folder "$1" "$folder"
	done
}
