# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the scripts around DKMS share.
set -euo pipefail
shopt -s nullglob
umask 022

# DKMS runs make itself, which must not inherit our variables, and it does not quote TMPDIR.
unset MAKEFLAGS MAKELEVEL TMPDIR PREFIX DESTDIR

dkms_tree=/var/lib/dkms
source_tree=/usr/src
for settings in /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf; do
	set +u
	# shellcheck source=/dev/null
	[[ ! -r $settings ]] || . "$settings"
	set -u
done

# Where consumers find the headers and the symbols.
readonly PUBLIC=/usr/src/ibtl

warn() {
	echo "ibtl: $*" >&2
}

die() {
	warn "$@"
	exit 1
}

check_host() {
	local added

	((EUID == 0)) || die "this needs root"
	command -v dkms >/dev/null || die "DKMS is missing: install the package dkms"
	! dpkg-query --search '/usr/src/ibtl[-/]*' &>/dev/null ||
		die "ibtl is installed as Debian packages; purge those first"
	! rpm --query ibtl-dkms &>/dev/null || die "ibtl is installed as RPM packages; remove those first"
	for added in "$dkms_tree"/ibtl/*/source; do
		[[ -d $added ]] || die "DKMS can do nothing with ibtl until $(readlink "$added") is put back"
	done
}

# A line "VERSION KERNEL" for each kernel that has ibtl installed.
installed_builds() {
	local link version kernel

	for link in "$dkms_tree"/ibtl/kernel-*; do
		[[ -d $link ]] || continue
		IFS=/ read -r version kernel _ <<<"$(readlink "$link")"
		echo "$version $kernel"
	done
}

# release_of KDIR. In Debian's headers, "make kernelrelease" does not say what uname does.
release_of() {
	sed -n 's/^#define UTS_RELEASE "\(.*\)"$/\1/p' "$1/include/generated/utsrelease.h"
}

# dkms_for KERNEL ARGUMENT...: with the headers in KDIR, if they are that kernel's.
dkms_for() {
	local options=(-k "$1")

	if [[ ${KDIR:-} && ! $KDIR -ef /lib/modules/$1/build && $(release_of "$KDIR") == "$1" ]]; then
		options+=(--kernelsourcedir "$KDIR")
		# Before version 3, DKMS would run "make mrproper" there.
		[[ $(dkms --help 2>&1) != *--no-prepare-kernel* ]] ||
			options+=(--no-prepare-kernel --no-clean-kernel)
	fi
	# A consumer's Makefile may read the same variables.
	env -u KDIR -u KVER dkms "${@:2}" "${options[@]}"
}

public_is_a_checkout() {
	[[ -e $PUBLIC/dkms.conf || -e $PUBLIC/.git ]]
}

remove_if_empty() {
	local dir

	for dir; do
		[[ ! -d $dir || -L $dir ]] || rmdir --ignore-fail-on-non-empty "$dir"
	done
}

# withdraw_headers TREE: remove those that were published from it.
withdraw_headers() {
	local header

	! public_is_a_checkout || return 0
	for header in "$1"/include/ibtl/*.h; do
		rm -f "$PUBLIC/include/ibtl/${header##*/}"
	done
	remove_if_empty "$PUBLIC"/include{/ibtl,}
}

# manifest_of TREE: the checksum of each file, and the name of anything else but a directory.
manifest_of() {
	env -C "$1" find . ! -type d ! -path ./MANIFEST \( -type f -exec sha256sum {} + -o -print \) |
		LC_ALL=C sort
}

# is_our_copy VERSION: its sources are there, and nothing is lost if they are removed.
is_our_copy() {
	local tree=$source_tree/ibtl-$1 added=$dkms_tree/ibtl/$1/source differences

	[[ -d $tree && ! -L $tree && ! $tree -ef . && ! -e $tree/.git ]] || return 1
	grep -qsxE "PACKAGE_VERSION=\"?$1\"?" "$tree/dkms.conf" || return 1
	if [[ -e $tree/MANIFEST ]]; then
		[[ $(manifest_of "$tree") == "$(<"$tree/MANIFEST")" ]]
	elif [[ -e $tree/README.md ]]; then
		# "dkms install ." copies all of a checkout. This one must still have all of that.
		differences=$(LC_ALL=C diff -rq "$tree" . 2>&1) || true
		[[ -L $added ]] && ! grep -qvE '^$|^Only in \.[/:]' <<<"$differences"
	else
		# Version 0.1.0 made no manifest. Nothing may have been written since DKMS was given it.
		[[ $1 == 0.1.0 && -L $added && -z $(find "$tree" ! -type d -newer "$added") ]] &&
			! grep -qvxE "$STAGED" <<<"$(find "$tree" ! -type d -printf '%P\n')"
	fi
}

# The paths of the files that DKMS needs.
readonly STAGED='Makefile|Kbuild|dkms\.conf'\
'|scripts/probe-headers|scripts/dkms/(common\.sh|follow-ib-core|keep-symvers|publish|rebuild-consumers)'\
'|(ibtl|include)/([a-z]+/)?(Kbuild|[a-z0-9_]+\.[ch])'
