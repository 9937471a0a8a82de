# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The debug kernels, uml and smp: Debian's 6.12 source with KUnit and the checkers, built once.

readonly DEBUG_ROOT=$CACHE/roots/debug

# Leaves the source at /cache/linux/source, as seen from a root.
unpack_linux() {
	once unpack_source
}

unpack_source() {
	local dir=$CACHE/linux patch version key

	make_root debug
	version=$(dpkg-query --root="$DEBUG_ROOT" -Wf '${Version}' linux-source-6.12)
	key=$version-$(cat "$TOP"/tests/kernels/*.patch | digest)
	[[ $(cat "$dir/source.key" 2>/dev/null) != "$key" ]] || return 0

	say "Unpacking Linux $version"
	rm -rf "$dir"
	mkdir -p "$dir/source"
	quietly linux-source in_root "$DEBUG_ROOT" tar -C /cache/linux/source --strip-components=1 \
		-I 'xz -T0' -xf /usr/src/linux-source-6.12.tar.xz
	for patch in "$TOP"/tests/kernels/*.patch; do
		quietly linux-patch in_root "$DEBUG_ROOT" env -C /cache/linux/source \
			busybox patch -p1 -i "/src/${patch#"$TOP"/}"
	done
	echo "$key" >"$dir/source.key"
}

# arch_of KERNEL
arch_of() {
	if [[ $1 == uml ]]; then echo um; else echo x86_64; fi
}

# make_debug_kernel uml|smp: leaves the build at /cache/linux/NAME. A new source has removed it.
make_debug_kernel() {
	local dir=$CACHE/linux/$1 image=bzImage key

	unpack_linux
	key=$(cat "$TOP"/tests/kernels/{build,common.config,"$1".config} | digest)
	[[ $(cat "$dir.key" 2>/dev/null) != "$key" ]] || return 0

	say "Building the $1 kernel (minutes); $CACHE/logs/kernel-$1.log shows how far it is"
	rm -f "$dir.key"
	mkdir -p "$dir"
	[[ $1 != uml ]] || image=vmlinux
	quietly "kernel-$1" in_root "$DEBUG_ROOT" env ARCH="$(arch_of "$1")" tests/kernels/build "$1" $image
	echo "$key" >"$dir.key"
}
