#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../root

@test "the packages install in a clean root" {
	# The test bed's roots leave out /usr/share/doc, where the samples go.
	dpkg --path-include='/usr/share/doc/ibtl*' --install /cache/packages/*.deb
	installed_for "$RELEASE"
	[[ $(modinfo -k "$RELEASE" -F version ibtl) == 7.8.9 ]]
	[[ -z $(dpkg --verify ibtl-dkms ibtl-dev ibtl-tools) ]]
}

@test "the packaged sample builds against them" {
	cp -r /usr/share/doc/ibtl*/examples/watch /opt/watch
	make -C "/lib/modules/$RELEASE/build" M=/opt/watch modules
}

@test "make uninstall leaves the packages' files alone" {
	run -2 make -C /src uninstall
	[[ $output == *"installed as Debian packages"* ]]
	installed_for "$RELEASE"
}
