# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# What "make install" and "make uninstall" both need.

die() {
	echo "ibtl: $*" >&2
	exit 1
}

# DKMS runs make itself, which must not inherit our variables.
unset MAKEFLAGS MAKELEVEL
umask 022

[ "$(id -u)" = 0 ] || die "this needs root"
command -v dkms >/dev/null || die "DKMS is missing: install the package dkms"
! dpkg-query --search '/usr/src/ibtl[-/]*' >/dev/null 2>&1 ||
	die "ibtl is installed as Debian packages; purge those first"
