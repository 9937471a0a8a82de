#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../root

@test "the packages refuse to write over a checkout" {
	for dir in /usr/src/ibtl{,-7.8.9}; do
		checkout "$dir"
		before=$(contents "$dir")
		run -1 dpkg --install /cache/packages/ibtl-{dkms,dev}_*.deb
		[[ $output == *"$dir is in the way"* ]]
		same "$(contents "$dir")" "$before"
		rm -r "$dir"
	done
}

@test "the packages upgrade those of the last release, and its consumers" {
	dpkg --install /cache/packages/released/*.deb
	add_consumers
	# The test bed's roots leave out /usr/share/doc, where the samples go.
	run -0 apt-get install --yes -o 'Dpkg::Options::=--path-include=/usr/share/doc/ibtl*' \
		/cache/packages/*.deb
	consumers_were_tended "$output"
	dkms remove ibt_watch/1 --all
	rm "/lib/modules/$RELEASE/extra/ibt_pseudo.ko"
	installed_for "$RELEASE"
	[[ $(modinfo -k "$RELEASE" -F version ibtl) == 7.8.9 ]]
	is_silent dpkg --verify ibtl-dkms ibtl-dev ibtl-tools
}

@test "the packaged sample builds against them" {
	cp -r /usr/share/doc/ibtl*/examples/watch /opt/watch
	make -C "/lib/modules/$RELEASE/build" M=/opt/watch modules
}

@test "make uninstall leaves the packages' files alone" {
	run -2 make -C /src uninstall
	[[ $output == *"installed as Debian packages"* ]]
	installed_for "$RELEASE"
	refuses "is in the way" -C /src install-tools PREFIX=/usr
}
