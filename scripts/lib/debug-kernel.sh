# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The debug kernel: Debian's 6.12 source with KUnit and the checkers, built once and cached.

readonly DEBUG_ROOT=$CACHE/roots/debug

# Leaves the source at /cache/linux/source, as seen from a root.
unpack_linux() {
	local dir=$CACHE/linux version

	make_root debug
	version=$(dpkg-query --root="$DEBUG_ROOT" -Wf '${Version}' linux-source-6.12)
	[[ $(cat "$dir/source.key" 2>/dev/null) != "$version" ]] || return 0

	say "Unpacking Linux $version"
	rm -rf "$dir"
	mkdir -p "$dir/source"
	quietly linux-source in_root "$DEBUG_ROOT" tar -C /cache/linux/source --strip-components=1 \
		-I 'xz -T0' -xf /usr/src/linux-source-6.12.tar.xz
	echo "$version" >"$dir/source.key"
}

# Leaves the build at /cache/linux/debug. A new source version has removed the old build.
make_debug_kernel() {
	local dir=$CACHE/linux/debug key

	unpack_linux
	key=$(digest <"$TOP/scripts/lib/debug-kernel.config")
	[[ $(cat "$dir.key" 2>/dev/null) != "$key" ]] || return 0

	say "Building the debug kernel (a quarter of an hour on two cores);" \
		"$CACHE/logs/debug-kernel.log shows how far it is"
	rm -f "$dir.key"
	mkdir -p "$dir"
	# shellcheck disable=SC2016 # the inner shell expands it
	quietly debug-kernel in_root "$DEBUG_ROOT" sh -ec '
		cd /cache/linux/debug
		make -C ../source O="$PWD" tinyconfig
		../source/scripts/kconfig/merge_config.sh -m .config /src/scripts/lib/debug-kernel.config
		make olddefconfig
		make -j"$(nproc)" bzImage modules'
	echo "$key" >"$dir.key"
}
