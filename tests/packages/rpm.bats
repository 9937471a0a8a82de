#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The RPM packages, as Debian's rpm builds and installs them.

load ../root

setup_file() {
	export DEBIAN_FRONTEND=noninteractive
	mkdir /tmp/work
	checkout /tmp/work/tree
	apt-get update
	apt-get install --yes --no-install-recommends rpm
	apt-get build-dep --yes --no-install-recommends /tmp/work/tree
	cd /tmp/work/tree || return
	rpmbuild --build-in-place --define "_rpmdir /tmp/work" -bb rpm/ibtl.spec
	dpkg-buildpackage --no-sign -b
}

# files_in DIRECTORY: but for the licence and the changelog, which each system has a place for.
files_in() {
	find "$1" -path '*/doc/*' -name '*.gz' -exec gunzip {} +
	env -C "$1" find . ! -type d -printf '%p %m %s %l\n' |
		grep -viE '/(copyright|changelog|LICENSE)[^/]* ' | sort
}

@test "each has the files of the Debian package of its name" {
	for name in ibtl-{dkms,dev,tools}; do
		mkdir -p /tmp/{deb,rpm}/"$name"
		dpkg-deb --extract /tmp/work/"$name"_*.deb /tmp/deb/"$name"
		rpm2cpio /tmp/work/noarch/"$name-$(version)"-*.rpm | cpio -idD /tmp/rpm/"$name"
		[[ $(files_in /tmp/rpm/"$name") ]]
		diff <(files_in /tmp/deb/"$name") <(files_in /tmp/rpm/"$name")
	done
}

@test "they install, keep make away, and leave nothing" {
	rpm --install --nodeps --force-debian /tmp/work/noarch/*.rpm
	installed_for "$RELEASE"
	run -3 ibtlstat --sysfs /nowhere
	refuses "installed as RPM packages" -C /tmp/work/tree install KVER="$RELEASE"
	rpm --erase --nodeps --force-debian ibtl-{dkms,dev,tools}
	nothing_is_left
}
