#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Leaves the packages in /cache/packages.

load ../root

setup_file() {
	export DEBIAN_FRONTEND=noninteractive
	rm -rf /cache/packages
	mkdir /tmp/work /cache/packages
	checkout /tmp/work/tree
	apt-get update
	apt-get install --yes --no-install-recommends git lintian
	apt-get build-dep --yes --no-install-recommends /tmp/work/tree
}

@test "dpkg-buildpackage makes three packages, with the version of dkms.conf" {
	cd /tmp/work/tree
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION=7.8.9/' dkms.conf
	touch ibtl/main.c{.orig,.rej,.bak,\~} TAGS
	dpkg-buildpackage --no-sign
	ls ibtl/main.c{.orig,.rej,.bak,\~} TAGS
	cp ../ibtl-{dkms,dev,tools}_7.8.9_all.deb /cache/packages
}

@test "so it does for the last release" {
	mkdir /tmp/released /cache/packages/released
	cp -r /cache/run/released /tmp/released/tree
	cd /tmp/released/tree
	dpkg-buildpackage --no-sign -b
	cp ../*.deb /cache/packages/released
}

@test "lintian finds no error" {
	lintian --allow-root --fail-on error /tmp/work/*.changes
}

@test "make install works from a clone of a git URL" {
	checkout /tmp/origin
	git -C /tmp/origin init --quiet
	git -C /tmp/origin add --all
	git -C /tmp/origin -c user.name=test -c user.email=test@localhost commit --quiet -m Test
	git clone --quiet file:///tmp/origin /tmp/clone

	make -C /tmp/clone install KVER="$RELEASE"
	installed_for "$RELEASE"
	is_silent git -C /tmp/clone status --porcelain --ignored
	make -C /tmp/clone uninstall
	nothing_is_left
}
